//! Works out a change without making it, and says which history that was in.

use serde::{Deserialize, Serialize};

use super::file_diff::FileDiff;
use super::git_diff::REGULAR;
use super::handle::Workspace;
use super::history::record::{Contents, FileHeader, Record, Side};
use super::inner::WorkspaceInner;
use super::options::Syntax;
use super::refusals::unless_refused;
use super::tool_support::Written;
use super::transaction::Transaction;
use super::transaction::replay::{ChangeId, Resend};
use crate::Result;
use crate::idempotency::WriteOrigin;
use crate::text::hash::sha256;
use crate::text::quote::quote_path;

pub(crate) enum Proposed {
    /// The call has been made already.
    Replayed(Written),
    New(Planned),
}

/// A change that has not been made.
pub(crate) struct Planned {
    pub(crate) files: Vec<FileDiff>,
    pub(crate) warnings: Vec<String>,
    /// Whether `files` say all of it. They do not for an undo, a folder, a restored mode or binary bytes.
    pub(crate) is_plain: bool,
    pub(crate) undoes: Option<u64>,
    /// How many places edits change.
    pub(crate) replaced: usize,
}

/// Names a workspace's history, for what is taken out of this process and may come back to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HistoryId {
    /// A hash of the root's path; none in memory.
    root: Option<String>,
    latest: Option<ChangeId>,
}

impl Workspace {
    /// Runs `plan` without the write lock. A preview skips the checks, and is never a resend.
    pub(crate) fn propose(
        &self,
        origin: WriteOrigin<'_>,
        resend: Option<Resend<'_>>,
        plan: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<Proposed> {
        let mut inner = self.inner()?;
        if resend.is_none() {
            inner = WorkspaceInner { syntax: Syntax::Off, check: None, ..(*inner).clone() }.into();
        }
        let (history, header) = (inner.read_history()?, super::transaction::commit::header(origin, &()));
        if let Some(earlier) =
            resend.map(|resend| inner.find_replayed(&*history, &header, resend)).transpose()?.flatten()
        {
            return Ok(Proposed::Replayed(inner.written(&earlier, true, 0)));
        }
        let mut replaced = 0;
        let record = inner.prepare(&*history, header, |transaction| {
            transaction.is_for_model = true;
            plan(transaction).map(|()| replaced = transaction.replaced.get())
        })?;
        Ok(Proposed::New(inner.planned(record, replaced)))
    }

    pub(crate) fn history_id(&self) -> Result<HistoryId> {
        let inner = self.inner()?;
        let latest = Some(inner.latest_change()?).filter(|&change| change > 0);
        let header = latest.map(|change| unless_refused(inner.read_history()?.header(change))).transpose()?;
        Ok(HistoryId {
            root: self.root_hash(),
            latest: header.flatten().map(|header| (header.change, header.token)),
        })
    }

    fn root_hash(&self) -> Option<String> {
        self.root().map(|root| sha256(root.as_os_str().as_encoded_bytes())[..16].to_owned())
    }

    /// Whether `id` names this history: by a change that both have or, if there can be none, by the root.
    pub(crate) fn has_history(&self, id: &HistoryId) -> Result<bool> {
        let inner = self.inner()?;
        let history = inner.read_history()?;
        match (&id.latest, history.index().range()) {
            (Some((change, token)), Some((first, _))) if *change >= first => {
                Ok(unless_refused(history.header(*change))?.is_some_and(|header| header.token == *token))
            }
            _ => Ok(id.root == self.root_hash()),
        }
    }
}

impl WorkspaceInner {
    fn planned(&self, record: Record, replaced: usize) -> Planned {
        let header = &record.header;
        let changed =
            || record.files().filter(|(file, _)| file.before != file.after || file.new_mode.is_some());
        let files: Vec<_> = changed()
            .map(|(file, contents)| self.file_diff(file, contents, header.undoes.is_some()))
            .collect();
        let is_written_from_text =
            |((file, contents), diff): ((&FileHeader, &Option<Contents>), &FileDiff)| {
                let (Some(Contents { bytes, .. }), false) =
                    (contents, file.after.is_none() || file.keeps_bytes())
                else {
                    return true;
                };
                let [old, new] =
                    [&bytes.before, &bytes.after].map(|bytes| self.encodings.codec(file.path(), bytes));
                let is_bom_kept = old.bom == new.bom || file.before.is_none() && new.is_utf8();
                diff.new_text.is_some()
                    && !diff.is_binary()
                    && is_bom_kept
                    && (file.before.is_some() || !file.is_link && matches!(file.mode, None | Some(0o755)))
            };
        let is_plain = header.undoes.is_none()
            && header.removed_folders.is_empty()
            && changed().zip(&files).all(is_written_from_text);
        let mut warnings = header.warnings.clone();
        // A diff does not show folders.
        let removed = header.removed_folders.first();
        warnings.extend(
            removed.map(|folder| format!("The folder {} will no longer be there.", quote_path(folder))),
        );
        Planned { files, warnings, is_plain, undoes: header.undoes, replaced }
    }

    fn file_diff(&self, file: &FileHeader, contents: &Option<Contents>, is_undo: bool) -> FileDiff {
        // A new file with a secret is shown, unless it comes from the history: its text is the model's own.
        let shown = if file.before.is_none() && !is_undo {
            contents.as_ref()
        } else {
            self.shown_contents(file, contents)
        };
        let texts =
            shown.and_then(|contents| Some((contents, self.encodings.texts(file.path(), &contents.bytes)?)));
        let texts = texts.map_or([None, None], |(contents, texts)| {
            let new = match file.before {
                // With its BOM, which the new file is to have too.
                None if self.encodings.codec(file.path(), &contents.bytes.after).is_utf8() => {
                    String::from_utf8_lossy(&contents.bytes.after)
                }
                _ => texts.after,
            };
            [
                file.before.as_ref().map(|_| texts.before.into_owned()),
                file.after.as_ref().map(|_| new.into_owned()),
            ]
        });
        let [old_sha256, new_sha256] = Side::BOTH.map(|side| file.hash_on(side).map(str::to_owned));
        let [old_mode, new_mode] = file.git_modes().map(|mode| (mode != REGULAR).then(|| mode.to_owned()));
        FileDiff { old_sha256, new_sha256, old_mode, new_mode, ..FileDiff::new(file.paths(), texts) }
    }
}
