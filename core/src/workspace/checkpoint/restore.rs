//! Takes differences back, as one change that keeps later work.

use std::collections::HashSet;

use super::diff::Versions;
use super::differences::Differences;
use super::requests::{DiffSince, Restore};
use super::state::{File, State};
use crate::change::ChangeSet;
use crate::change::text_diff::by_lines;
use crate::fs::tree::{FileData, FileKind, ancestors};
use crate::json::name_of;
use crate::text::quote::quote_path;
use crate::workspace::file_diff::FileDiff;
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::options::{Syntax, WriteOptions};
use crate::workspace::paths::resolve::{FollowLink, Form, Resolved, probe};
use crate::workspace::refusals::{changed, unless_refused};
use crate::workspace::results::ChangeReceipt;
use crate::workspace::transaction::Transaction;
use crate::{Error, LineEndings, Result};

const MOST_WARNINGS: usize = 20;

/// What is taken back of one file's difference.
struct Reversal<'d> {
    path: &'d str,
    versions: Versions<'d>,
    reverts_mode: bool,
    text: TextReversal,
}

enum TextReversal {
    None,
    Whole,
    /// All but these hunks, as a change to the earlier text.
    Except(ChangeSet),
}

impl WorkspaceInner {
    pub(crate) fn restore(&self, request: &Restore, options: &WriteOptions) -> Result<ChangeReceipt> {
        let Restore { checkpoint, until, paths, hunks } = request.clone();
        // What was there must always be able to come back.
        let unchecked = Self { syntax: Syntax::Off, line_endings: LineEndings::Exact, ..self.clone() };
        unchecked.write(options, &("restore", request), |transaction| {
            let differences =
                self.differences(transaction.history, &DiffSince { checkpoint, until, paths })?;
            transaction.revert_all(
                &differences,
                &self.reversals(&differences, hunks.as_deref())?,
                hunks.is_none(),
            )
        })
    }

    fn reversals<'d>(
        &self,
        differences: &'d Differences,
        hunks: Option<&[String]>,
    ) -> Result<Vec<Reversal<'d>>> {
        let whole =
            |(path, versions)| Reversal { path, versions, reverts_mode: true, text: TextReversal::Whole };
        let Some(hunks) = hunks else { return Ok(differences.files().map(whole).collect()) };
        let mut files: Vec<_> = differences
            .files()
            .map(|(path, versions)| self.file_diff_of(differences, path, versions))
            .collect();
        let (diff, picked) = (FileDiff::add_hunks(&mut files), hunks.iter().collect::<HashSet<_>>());
        let others: Vec<_> = FileDiff::choose(&files, &diff, Some(hunks))?
            .rejected
            .iter()
            .map(|(_, hunk)| hunk.id.clone())
            .collect();
        let mut kept = FileDiff::choose(&files, &diff, Some(&others))?.accepted.into_iter().peekable();
        let reversal = |(own, file): (_, &FileDiff)| {
            let kept = kept.next_if(|kept| std::ptr::eq(kept.file, file));
            file.hunks.iter().any(|hunk| picked.contains(&hunk.id)).then_some(())?;
            let Some(kept) = kept else { return Some(whole(own)) };
            let reverts_text =
                file.hunks.iter().any(|hunk| picked.contains(&hunk.id) && hunk.diff.starts_with("@@"));
            let text = if reverts_text { TextReversal::Except(kept.change) } else { TextReversal::None };
            Some(Reversal { reverts_mode: !kept.has_file_hunk, text, ..whole(own) })
        };
        Ok(differences.files().zip(&files).filter_map(reversal).collect())
    }
}

fn collision(path: &str, what: &str) -> Error {
    changed(path, format_args!("{what}. Take that back first, or leave this file out of `paths`."))
}

impl Transaction<'_> {
    /// With `is_whole`, folders that hold no file come and go too.
    fn revert_all(
        &mut self,
        differences: &Differences,
        reversals: &[Reversal<'_>],
        is_whole: bool,
    ) -> Result<()> {
        self.prefetch(reversals.iter().map(|own| [own.versions[1].map(|_| own.path), Some(own.path)]));
        // Files leave first, then folders, and then come those that take their places.
        let (arriving, there): (Vec<_>, Vec<_>) = reversals.iter().partition(|own| own.versions[1].is_none());
        let mut refusals: Vec<_> = there
            .iter()
            .filter_map(|own| self.revert(differences, own).err().map(|refusal| refusal.in_file(own.path)))
            .collect();
        let touched: HashSet<_> =
            reversals.iter().flat_map(|own| ancestors(own.path).chain([own.path])).collect();
        let files: HashSet<_> = arriving.iter().map(|own| own.path).collect();
        let is_needed =
            |path: &str| touched.contains(path) || ancestors(path).any(|above| files.contains(above));
        for (path, states) in differences.paths.iter().filter(|(path, _)| is_whole || is_needed(path)) {
            match (states, unless_refused(self.place(path))?) {
                ([_, State::Folder(_)], Some(Resolved { kind: FileKind::Folder, .. })) => {
                    self.removed_folders.insert(path.clone());
                }
                (
                    [State::Folder(metadata), _],
                    Some(Resolved { kind: FileKind::Absent, obstacle: None, .. }),
                ) => {
                    self.made_folders.insert(path.clone(), metadata.attributes.clone());
                }
                _ => {}
            }
        }
        refusals.extend(
            arriving.iter().filter_map(|own| {
                self.revert(differences, own).err().map(|refusal| refusal.in_file(own.path))
            }),
        );
        let left = differences.skipped.iter().map(|file| {
            format!(
                "{} stays as it is: it was not recorded ({}).",
                quote_path(&file.path),
                name_of(file.reason).replace('_', " ")
            )
        });
        self.warnings.extend(differences.warnings.iter().cloned().chain(left.take(MOST_WARNINGS)));
        let more = differences.skipped.len().saturating_sub(MOST_WARNINGS);
        self.warnings.extend((more > 0).then(|| format!("So do {more} more, which `diff_since` lists.")));
        Error::if_any(refusals)
    }

    /// No link is followed, since a restore must not write to another file than the one that was recorded.
    fn place(&self, path: &str) -> Result<Resolved> {
        for (end, _) in path.match_indices('/') {
            match probe(&path[..end], &|path| self.kind(path))? {
                FileKind::Folder => {}
                FileKind::Absent => break,
                _ => {
                    let (path, obstacle) = (path.to_owned(), Some(path[..end].to_owned()));
                    return Ok(Resolved { path, kind: FileKind::Absent, obstacle, new_from: end });
                }
            }
        }
        let at = self.resolve_in(path, FollowLink::Itself, Form::Exact)?;
        if at.path == path { Ok(at) } else { Err(collision(path, "is behind a link now")) }
    }

    fn revert(
        &mut self,
        differences: &Differences,
        own @ Reversal { path, versions, .. }: &Reversal<'_>,
    ) -> Result<()> {
        let at = self.place(path)?;
        let entry = matches!(at.kind, FileKind::File | FileKind::Link(_))
            .then(|| self.open(path, &at, FollowLink::Itself))
            .transpose()?;
        let holds = |file: &File| {
            entry.map(|entry| &self.entries[entry]).is_some_and(|own| {
                own.found.is_link == file.is_link && own.now().bytes == *differences.bytes(file)
            })
        };
        match (*versions, entry) {
            ([None, _], None) => Ok(()),
            ([None, Some(later)], Some(entry)) if holds(later) => {
                self.set_path(entry, None);
                Ok(())
            }
            // It is back already, in place of the link that replaced it, or the reverse.
            ([None, _], Some(_)) if differences.paths[*path][0].file().is_some_and(holds) => Ok(()),
            ([Some(then), None], Some(_)) if holds(then) => Ok(()),
            ([Some(then), None], None) if at.kind == FileKind::Absent && at.obstacle.is_none() => {
                let (bytes, attributes) = (differences.bytes(then).clone(), then.metadata.attributes.clone());
                self.create(
                    path,
                    FileData {
                        bytes,
                        is_link: then.is_link,
                        mode: then.mode(),
                        attributes,
                        ..FileData::default()
                    },
                )
                .map(drop)
            }
            ([Some(_), None], _) => {
                let by = quote_path(at.obstacle.as_deref().unwrap_or(path));
                Err(changed(
                    path,
                    format_args!(
                        "cannot come back: {by} is in its place, with something that this restore must keep. Move that away first."
                    ),
                ))
            }
            ([Some(_), Some(_)], None) => Err(collision(path, "has been deleted since")),
            ([Some(then), Some(later)], Some(entry)) if self.entries[entry].found.is_link == then.is_link => {
                let holds = [then, later].map(holds);
                let is_back = holds[0] && self.entries[entry].found.mode == then.mode();
                let entry = if is_back { entry } else { self.unlinked(path, entry)? };
                self.revert_in_place(differences, own, entry, [then, later], holds)
            }
            _ => Err(collision(path, "has changed since")),
        }
    }

    /// Replaces a file that has several hard links by a copy, so that its other names stay as they are.
    fn unlinked(&mut self, path: &str, entry: usize) -> Result<usize> {
        let file = &self.entries[entry];
        if !file.found.is_hard_linked() {
            return Ok(entry);
        }
        let (bytes, mode, attributes) = (file.now().bytes.clone(), file.found.mode, self.attributes(path)?);
        self.set_path(entry, None);
        self.create(path, FileData { bytes, mode, attributes, ..FileData::default() })
    }

    /// `holds` says whether the file has the earlier bytes, and the later ones.
    fn revert_in_place(
        &mut self,
        differences: &Differences,
        own: &Reversal<'_>,
        entry: usize,
        [then, later]: [&File; 2],
        holds: [bool; 2],
    ) -> Result<()> {
        let file = &mut self.entries[entry];
        // A shell may have made it read-only, which is among what is taken back.
        file.found.is_read_only &= !cfg!(unix);
        if own.reverts_mode && then.mode() != later.mode() && file.found.mode != then.mode() {
            if file.found.mode != later.mode() {
                return Err(collision(own.path, "has got another mode since"));
            }
            match (&mut file.found.attributes, then.mode()) {
                // It is a copy that is yet to be created.
                (Some(attributes), Some(mode)) => (attributes.mode, file.found.mode) = (mode, Some(mode)),
                _ => file.new_mode = then.mode(),
            }
        }
        let kept = match (&own.text, holds) {
            (TextReversal::None, _) | (TextReversal::Whole, [true, _]) => return Ok(()),
            _ if then.hash == later.hash => return Ok(()),
            (TextReversal::Whole, [_, true]) => {
                return self.replace(entry, differences.bytes(then).clone(), None);
            }
            (TextReversal::Whole, _) => &ChangeSet::default(),
            (TextReversal::Except(kept), _) => kept,
        };
        let conflict = || collision(own.path, "has changed since, in or near what would be taken back");
        let now = file.now().bytes.clone();
        let texts = [differences.bytes(then), differences.bytes(later), &now]
            .map(|bytes| self.inner.shown(own.path, bytes));
        let [Some(old), Some(new), Some(_)] = texts else { return Err(conflict()) };
        let forms =
            [then, later].map(|file| self.inner.encodings.codec(own.path, differences.bytes(file)).form);
        if forms[0] != forms[1] {
            return Err(changed(
                own.path,
                "has got another encoding, so it can only be taken back whole. Send neither `until` nor `hunks` for it.",
            ));
        }
        let reverse = by_lines(&new, &kept.apply(&old));
        self.splice_with(entry, true, |transaction, now| {
            // Some hunks may have been taken back already.
            let (since, mut rest) = (by_lines(&new, now), ChangeSet::default());
            let done: HashSet<_> = since.splices().map(|splice| (splice.old, splice.new)).collect();
            for splice in reverse.splices().filter(|splice| !done.contains(&(splice.old.clone(), splice.new)))
            {
                rest.push(splice.old, splice.new, 0);
            }
            transaction.carry(&rest, [&new, now], None)?.ok_or_else(conflict)
        })
    }
}
