//! Recognises a retry of a write that was already committed.

use std::collections::HashSet;

use super::{PendingFile, Transaction};
use crate::fs::tree::{FileData, FileKind};
use crate::idempotency::{Fingerprint, command_reused};
use crate::text::hash::sha256;
use crate::workspace::backend::Wanted;
use crate::workspace::backend::history::HistoryReader;
use crate::workspace::history::record::{FileHeader, Header, Record, Side};
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::paths::resolve::probe;
use crate::workspace::refusals::unless_refused;
use crate::{Error, Reason, Result};

/// A change's number, and the token that distinguishes it from the same number in another history.
pub(crate) type ChangeId = (u64, String);

/// How a retry is recognised.
#[derive(Clone, Copy)]
#[cfg_attr(
    not(feature = "tools"),
    expect(dead_code, reason = "only a model's calls have no id of their own")
)]
pub(crate) enum Resend<'a> {
    /// A `command_id` that its sender chose.
    Command,
    /// A provider's call id. Providers reuse ids, so the change must also still be in the files. If that is unclear,
    /// `was_warned` says whether the model was warned already. `is_local` is false for a replace-all.
    Call { was_warned: &'a dyn Fn(u64) -> bool, is_local: bool },
    /// No id. This gives the conversation's last change, if it was of the same request.
    Repeat(&'a dyn Fn() -> Option<ChangeId>),
    /// The id of a proposal, which is committed at most once.
    Proposal(&'a str),
}

impl WorkspaceInner {
    /// The earlier change that this write repeats, if any.
    pub(crate) fn find_replayed(
        &self,
        history: &dyn HistoryReader,
        header: &Header,
        resend: Resend<'_>,
    ) -> Result<Option<Record>> {
        let earlier = match (resend, &header.command) {
            (Resend::Repeat(last), _) => match last() {
                Some((change, token)) => {
                    unless_refused(history.header(change))?.filter(|own| own.token == token)
                }
                None => None,
            },
            (Resend::Proposal(proposal), Some((id, request))) => {
                with_command(history, id, request)?;
                let headers: Result<Vec<_>> =
                    history.index().with_command(id).map(|change| history.header(change)).collect();
                headers?.into_iter().find(|header| header.proposal.as_deref() == Some(proposal))
            }
            (_, Some((id, request))) => with_command(history, id, request)?,
            (_, None) => None,
        };
        let Some(earlier) = earlier else { return Ok(None) };
        let is_resend = match resend {
            Resend::Command | Resend::Proposal(_) => true,
            _ if self.files_match(&earlier, Side::After)? => true,
            Resend::Repeat(_) => false,
            _ if self.files_match(&earlier, Side::Before)?
                || history.index().undone().contains_key(&earlier.change) =>
            {
                false
            }
            Resend::Call { is_local: true, .. } if self.are_edits_in_place(history, &earlier)? => true,
            Resend::Call { was_warned, .. } if was_warned(earlier.change) => false,
            Resend::Call { .. } => {
                let message = format!(
                    "This same call was made before, as change {}, and what it wrote has changed since. Read that, and if the call is still needed, send it again.",
                    earlier.change
                );
                return Err(Error::unchanged(Reason::FileChanged, message));
            }
        };
        is_resend.then(|| history.record(earlier.change)).transpose()
    }

    /// Whether the files are now as they were on this side of a change.
    fn files_match(&self, header: &Header, side: Side) -> Result<bool> {
        let own: HashSet<_> = header.files.iter().filter_map(|file| file.path_on(side)).collect();
        let files = &Vec::from_iter(header.files.iter().flat_map(FileHeader::paths).flatten());
        self.files.prefetch(Wanted::Files { files, probes: &[] });
        for file in &header.files {
            let Some(path) = file.path_on(side) else { continue };
            let is_same = |now: FileData| {
                file.hash_on(side) == Some(&sha256(&now.bytes))
                    && (file.new_mode.is_none()
                        || now.mode == if side == Side::Before { file.mode } else { file.new_mode })
            };
            if !self.files.read_to_compare(path)?.is_some_and(is_same) {
                return Ok(false);
            }
        }
        let folders = header.removed_folders.iter().map(String::as_str).filter(|_| side == Side::After);
        for path in header.files.iter().filter_map(|file| file.path_on(side.other())).chain(folders) {
            if !own.contains(path) && probe(path, &|path| self.files.kind(path))? != FileKind::Absent {
                return Ok(false);
            }
        }
        Ok(!header.is_purged)
    }

    /// Whether a change only edited files, and its edits survive in each despite later work.
    fn are_edits_in_place(&self, history: &dyn HistoryReader, header: &Header) -> Result<bool> {
        let mut undone = Transaction::new(self, history);
        let is_edit = |file: &FileHeader| {
            file.is_exact
                && file.path_on(Side::Before) == file.path_on(Side::After)
                && file.new_mode.is_none()
        };
        let can_be_undone = !header.is_purged
            && header.files.iter().all(is_edit)
            && unless_refused(undone.undo(Some(header.change)))?.is_some();
        let changed = undone.entries.iter().filter(|entry| entry.now().bytes != entry.original.bytes);
        let changed: HashSet<_> = changed.map(PendingFile::path).collect();
        Ok(can_be_undone && header.files.iter().all(|file| changed.contains(file.path())))
    }
}

/// The latest change that this command made, if the history still has it.
fn with_command(history: &dyn HistoryReader, id: &str, request: &Fingerprint) -> Result<Option<Header>> {
    for change in history.index().with_command(id) {
        match history.header(change)? {
            header if header.command_id() != id => {}
            Header { command: Some((_, first)), .. } if first != *request => {
                return Err(command_reused(id, format_args!("change {change}")));
            }
            header => return Ok(Some(header)),
        }
    }
    Ok(None)
}
