//! Writes the hunks that a person accepted. Nothing is searched for: each is rebased from the text that was shown.

use crate::change::ChangeSet;
use crate::change::abridge::short_diff;
use crate::fs::tree::FileKind;
use crate::plan::over_one_save;
use crate::workspace::file_diff::{Accepted, FileDiff};
use crate::workspace::git_diff::{EXECUTABLE, LINK, git_mode, with_executable};
use crate::workspace::paths::resolve::{FollowLink, Form, Resolved};
use crate::workspace::refusals::{READ_AGAIN, about, changed};
use crate::workspace::results::FileAction;
use crate::workspace::transaction::{Content, PendingFile, Transaction};
use crate::{Error, Reason, Result};

fn outdated(path: &str, what: &str) -> Error {
    changed(path, format_args!("{what} since this change was proposed. {READ_AGAIN}"))
}

impl Transaction<'_> {
    pub(crate) fn perform_accepted(&mut self, accepted: &[Accepted<'_>]) -> Result<()> {
        // These paths are canonical, so none can be a model's misspelling.
        self.is_for_model = false;
        // All files leave their paths before any arrives, since one may take another's.
        let mut moving = Vec::new();
        self.each(
            accepted,
            |own| own.file.paths(),
            |transaction, own| {
                let moved = transaction.change_in_place(own)?;
                moving.extend(moved.map(|entry| (entry, own.file.path.clone())));
                Ok(())
            },
        )?;
        for (entry, to) in moving {
            self.resolve_shown(&to, FollowLink::Itself)?;
            self.relocate(entry, &to)?;
        }
        let mut created = accepted.iter().filter(|own| own.file.action == FileAction::Created);
        created.try_for_each(|own| self.create_shown(own.file))
    }

    /// Refuses a path that no longer leads where it did.
    fn resolve_shown(&self, path: &str, last: FollowLink) -> Result<Resolved> {
        let at = self.resolve_in(path, last, Form::Exact)?;
        if at.path == path { Ok(at) } else { Err(outdated(path, "has come to lead to another file")) }
    }

    /// Edits or deletes a file. If it is to move, takes it from its path and returns its entry.
    fn change_in_place(
        &mut self,
        own @ Accepted { file, has_file_hunk, change }: &Accepted<'_>,
    ) -> Result<Option<usize>> {
        let [Some(from), to] = file.paths() else { return Ok(None) };
        let last = if to == Some(from) { FollowLink::Target } else { FollowLink::Itself };
        let at = self.resolve_shown(from, last)?;
        if matches!(at.kind, FileKind::Absent | FileKind::Folder) {
            return Err(outdated(from, "has been deleted"));
        }
        let entry = self.open(from, &at, last)?;
        let [old_mode, new_mode] = file.modes();
        if self.entries[entry].found.is_link != (old_mode == LINK) {
            return Err(outdated(from, "has been replaced"));
        } else if to.is_none() {
            let is_same =
                self.is_as_shown(from, &self.entries[entry].original, &file.old_sha256, &file.old_text);
            return if is_same {
                self.delete(entry).map(|()| None)
            } else {
                Err(outdated(from, "has changed"))
            };
        } else if file.is_binary() {
            return Err(whole_only(from));
        } else if change.splices().len() > 0 {
            self.splice(entry, |transaction, now| {
                transaction.rebase_shown(own, Some(&transaction.entries[entry]), now)
            })?;
        }
        let pending = &mut self.entries[entry];
        if let Some(mode) = pending.found.mode.filter(|_| *has_file_hunk && old_mode != new_mode) {
            pending.new_mode =
                Some(with_executable(mode, new_mode == EXECUTABLE)).filter(|&wanted| wanted != mode);
        }
        let moves = *has_file_hunk && to != Some(from);
        Ok(moves.then(|| self.set_path(entry, None)).map(|()| entry))
    }

    fn create_shown(&mut self, file: &FileDiff) -> Result<()> {
        let at = self.resolve_shown(&file.path, FollowLink::Itself)?;
        if at.kind != FileKind::Absent {
            return Err(outdated(&file.path, "has been created"));
        }
        let text = file
            .new_text
            .as_ref()
            .filter(|_| file.modes()[1] != LINK)
            .ok_or_else(|| whole_only(&file.path))?;
        self.write_new(&file.path, &at, text)?;
        if file.modes()[1] == EXECUTABLE {
            let entry = self.open(&file.path, &at, FollowLink::Itself)?;
            self.entries[entry].found.mode.get_or_insert(0o755);
        }
        Ok(())
    }

    fn is_as_shown(
        &self,
        path: &str,
        content: &Content,
        sha256: &Option<String>,
        text: &Option<String>,
    ) -> bool {
        Some(content.sha256()) == sha256.as_deref()
            && text.as_ref().is_none_or(|shown| {
                self.inner.encodings.text(path, &content.bytes).is_ok_and(|now| now == **shown)
                    || **content.bytes == *shown.as_bytes()
            })
    }

    /// The accepted hunks as a change to `now`. With the file's `entry`, the history says what was written since.
    fn rebase_shown(
        &self,
        Accepted { file, change, .. }: &Accepted<'_>,
        entry: Option<&PendingFile>,
        now: &str,
    ) -> Result<ChangeSet> {
        let (path, then) =
            (file.paths()[0].unwrap_or_default(), file.old_text.as_deref().unwrap_or_default());
        if then != now && file.new_text.as_deref() == Some(now) {
            return Err(changed(path, "has this change already."));
        }
        self.carry(change, [then, now], entry.zip(file.old_sha256.as_deref()))?.ok_or_else(|| {
            outdated(path, "has changed in or near those lines").with_diff(short_diff(then, now, path))
        })
    }

    /// Moves hunks of whole lines from the text `then` to `now`; none if those collide. With the file's entry and the
    /// hash of `then`, the history says what was written between the two.
    pub(in crate::workspace) fn carry(
        &self,
        change: &ChangeSet,
        [then, now]: [&str; 2],
        file: Option<(&PendingFile, &str)>,
    ) -> Result<Option<ChangeSet>> {
        if then == now {
            return Ok(Some(change.clone()));
        }
        let history = file.map(|(entry, sha256)| self.file_history(entry, sha256)).transpose()?.flatten();
        let history = history.zip(file).filter(|(history, (entry, _))| {
            self.inner.encodings.text(entry.path(), &history.base).is_ok_and(|base| base == then)
        });
        for change in change.and_widened(then) {
            let rebased = match &history {
                Some((history, (entry, _))) => self.rebase(history, entry, vec![change])?,
                None => over_one_save([then, now], vec![change], ""),
            };
            if let Ok(mut changes) = rebased {
                return Ok(changes.pop());
            }
        }
        Ok(None)
    }

    /// Refuses unless the transaction, which repeated a proposal's request, does just what the proposal showed.
    pub(crate) fn expect_as_shown(&self, accepted: &[Accepted<'_>]) -> Result<()> {
        let mut shown: std::collections::HashMap<_, _> =
            accepted.iter().map(|own| (own.file.paths(), own)).collect();
        let is_changed = |entry: &&PendingFile| {
            entry.from != entry.to
                || entry.to.is_some()
                    && (entry.new_mode.is_some() || entry.now().bytes != entry.original.bytes)
        };
        for entry in self.entries.iter().filter(is_changed) {
            let path = entry.path();
            let Some(own @ Accepted { file, .. }) =
                shown.remove(&[entry.from.as_deref(), entry.to.as_deref()])
            else {
                return Err(outdated(path, "was not among its files, and has been put there"));
            };
            let text = |content: &'_ Content| {
                self.inner.encodings.text(path, &content.bytes).map(|text| text.into_owned())
            };
            let is_same = match (&entry.from, &entry.to) {
                (Some(_), Some(_)) if file.old_sha256 == file.new_sha256 => {
                    entry.now().bytes == entry.original.bytes
                }
                (Some(_), Some(_)) if !file.is_binary() => {
                    let now = text(&entry.original)?;
                    self.rebase_shown(own, None, &now)?.apply(&now) == text(entry.now())?
                }
                (from, to) => {
                    (from.is_none()
                        || self.is_as_shown(path, &entry.original, &file.old_sha256, &file.old_text))
                        && (to.is_none()
                            || self.is_as_shown(path, entry.now(), &file.new_sha256, &file.new_text))
                }
            };
            let modes = [entry.found.mode, entry.new_mode.or(entry.found.mode)]
                .map(|mode| git_mode(mode, entry.found.is_link));
            if !is_same || modes != file.modes() {
                return Err(outdated(path, "has changed"));
            }
        }
        shown
            .values()
            .map(|own| &own.file.path)
            .min()
            .map_or(Ok(()), |path| Err(outdated(path, "has changed")))
    }
}

/// The refusal to take a file's change without the rest of its proposal.
pub(crate) fn whole_only(path: &str) -> Error {
    about(
        Reason::InvalidInput,
        path,
        "is not written from its text alone, so accept all hunks of this proposal, or leave its hunk out.",
    )
}
