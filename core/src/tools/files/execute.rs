//! Runs a model's file write, with expected hashes from the conversation, and offers suggestions if it is refused.

use std::cell::{LazyCell, OnceCell, RefCell};

use serde::Serialize;

use super::guards::check_transaction;
use super::prepare::prepare;
use super::request::{ToolStyle, WriteCall, WriteRequest};
use crate::blobs::BlobAccess;
use crate::idempotency::{Fingerprint, WriteOrigin, fingerprint};
use crate::text::quote::quote_path;
use crate::tools::context::{Context, Output};
use crate::tools::conversation::file_view::FileView;
use crate::tools::conversation::state::{Event, LastWrite, State, Surprise, WriteEffect};
use crate::tools::conversation::suggestion::{Guard, PendingSuggestion};
use crate::tools::plan::{Captured, FilesPlan, Plan, PlanTarget};
use crate::tools::reply::write;
use crate::workspace::{
    Author, Committed, OnConflict, Operation, Proposed, Resend, Transaction, WriteOptions,
};
use crate::{AnyEdit, Error, Reason, Result};

/// A suggestion that is being accepted.
pub(crate) struct Accepted<'a> {
    pub(crate) id: &'a str,
    pub(crate) guards: &'a [Guard],
}

/// What the conversation records of a write, besides its change.
pub(crate) struct Recorded<'a> {
    /// What its reply is worded from.
    pub(crate) call: &'a WriteCall,
    pub(crate) request: Fingerprint,
    pub(crate) accepts: Option<&'a str>,
    pub(crate) effect: WriteEffect,
}

impl Context<'_> {
    pub(crate) fn execute_write(
        &self,
        request: WriteRequest,
        style: ToolStyle,
        options: WriteOptions,
    ) -> Result<Output> {
        let call = WriteCall {
            request,
            style,
            options: WriteOptions { actor: self.actor(options.actor), ..options },
        };
        let refusal = match self.attempt(&call, &call.request, None, None) {
            Err(refusal) => refusal,
            done => return done,
        };
        let paths = |refusal: &Error, reason: Option<Reason>| -> Vec<String> {
            let problems = refusal
                .problems()
                .iter()
                .filter(|problem| reason.is_none_or(|reason| problem.reason == reason));
            problems.filter_map(|problem| problem.path.clone()).collect()
        };
        if call.style == ToolStyle::Patch && !self.config.offers_read && !self.is_preview() {
            // This model reads through tools that are not ours, so its view can never be refreshed. It has been warned once.
            for (path, sha256) in
                paths(&refusal, Some(Reason::FileChanged)).iter().filter_map(|sent| self.version_of(sent))
            {
                self.call
                    .conversation
                    .files
                    .record(&Event::File(path, Some(FileView::unread(sha256, None))))?;
            }
        }
        let corrected = call
            .request
            .corrected(&refusal)
            .map(|request| WriteCall { request: self.pinned(request), ..call.clone() });
        let guard = |sent: &String| {
            self.version_of(sent).map(|(path, sha256)| Guard { path, base: sha256.clone(), sha256 })
        };
        self.retry_or_offer(
            refusal,
            corrected,
            |corrected, note| self.attempt(corrected, &call.request, None, Some(note)),
            // Without a guard for each file, the suggestion is not offered.
            |corrected, refusal| {
                Some(PendingSuggestion::Files(
                    corrected,
                    paths(refusal, None).iter().map(guard).collect::<Option<_>>()?,
                ))
            },
        )
    }

    /// Ties a corrected request's lines to the version that they count in, since it may be accepted after another read.
    fn pinned(&self, mut request: WriteRequest) -> WriteRequest {
        if let WriteRequest::Operation(Operation::Edit(edit)) = &mut request
            && edit.expected_sha256.is_none()
            && edit.edits.iter().any(AnyEdit::is_of_lines)
            && let Some((path, _)) = self.version_of(&edit.path)
        {
            let seen = self.call.conversation.files.read(|state| state.numbered(&path, self.call.turn));
            (edit.expected_sha256, edit.on_conflict) = (seen.map(|seen| seen.sha256), OnConflict::Rebase);
        }
        request
    }

    /// Makes the write once. A later call with the same `identity` is a resend of it.
    pub(crate) fn attempt(
        &self,
        call: &WriteCall,
        identity: &impl Serialize,
        accepted: Option<&Accepted<'_>>,
        note: Option<String>,
    ) -> Result<Output> {
        let (workspace, files) = (self.workspace()?, &self.call.conversation.files);
        // Under the workspace's lock, no other process can change files and not yet have saved that.
        let refreshed = OnceCell::new();
        let refresh = || refreshed.get_or_init(|| files.refresh()).clone();
        let plan = |transaction: &mut Transaction<'_>| {
            refresh()?;
            self.begin(transaction, call.style)?;
            let guards = accepted.map_or(&[][..], |accepted| accepted.guards);
            for Guard { path, sha256, .. } in guards {
                if transaction.peek(path)?.is_none_or(|(_, now)| now != *sha256) {
                    let message = format!(
                        "{} has changed since that suggestion was made. Send your edit again.",
                        quote_path(path)
                    );
                    return Err(Error::of_file(Reason::FileChanged, path, message));
                }
            }
            prepare(self, transaction, call, guards)?;
            // Fetching remote files takes long enough for a caller to give up.
            self.call.cancel.check()?;
            check_transaction(
                self,
                transaction,
                call.style,
                matches!(call.request, WriteRequest::Undo { .. }),
                call.request.moves_lines(),
            )
        };
        // An undo without a number is never a resend across a new write: it then undoes that write.
        let is_open_undo = matches!(call.request, WriteRequest::Undo { change: None, .. });
        let last = || files.read(|state| state.last.clone());
        let command_id = match is_open_undo.then(|| files.refresh()).transpose()?.and_then(|()| last()?.edit)
        {
            Some(change) => self.command_id(call.options.command_id.clone(), &(identity, change)),
            None => self.command_id(call.options.command_id.clone(), identity),
        };
        let request = fingerprint(identity);
        let was_warned = |change| {
            let warn = |state: &mut State| {
                state.warned_of == Some(change) || {
                    state.record(Event::Warned(change));
                    false
                }
            };
            files.update(BlobAccess::Write, warn).unwrap_or(false)
        };
        let repeated = || {
            let last = refresh().ok().and_then(|()| last())?;
            (last.request == request && !is_open_undo && accepted.is_none()).then_some(last.change)
        };
        let resend = match (&call.options.command_id, &command_id) {
            (Some(_), _) => Resend::Command,
            (None, Some(_)) => {
                Resend::Call { was_warned: &was_warned, is_local: !call.request.replaces_all() }
            }
            (None, None) => Resend::Repeat(&repeated),
        };
        let mut origin = WriteOrigin::new(&command_id, &call.options.actor)?;
        origin.request = command_id.is_some().then(|| fingerprint(&("tool", identity)));
        let is_whole = matches!(call.request, WriteRequest::Operation(Operation::Write(_)));
        let (accepts, is_shared) = (accepted.map(|accepted| accepted.id), self.call.conversation.is_shared);
        if let Some(capture) = self.capture.filter(|_| !call.options.dry_run) {
            let planned = match workspace.propose(origin, (!capture.is_preview).then_some(resend), plan)? {
                Proposed::Replayed(written) => return Ok(write::written(call, written, is_shared)),
                Proposed::New(planned) => planned,
            };
            let repeatable = || {
                planned.undoes.map_or_else(
                    || call.request.clone(),
                    |change| WriteRequest::Undo { change: Some(change), path: None },
                )
            };
            let target = PlanTarget::Files(FilesPlan {
                history: (!capture.is_preview).then(|| workspace.history_id()).transpose()?,
                style: call.style,
                identity: request,
                request: (!planned.is_plain).then(|| repeatable().into()),
                is_whole,
                moves_lines: call.request.moves_lines(),
                replaced: call.request.replaces_all().then_some(planned.replaced),
                reads: files.read(|state| state.reads),
                note,
            });
            let plan = Plan::new(
                target,
                command_id.clone().zip(origin.request),
                call.options.actor.clone(),
                accepts,
            );
            capture.write.replace(Some(Captured { plan, files: planned.files, warnings: planned.warnings }));
            return Ok(Output::new((), None));
        }
        let effect = WriteEffect {
            is_whole,
            is_undo: matches!(call.request, WriteRequest::Undo { .. }),
            moves_lines: call.request.moves_lines(),
            turn: self.call.turn,
            proposed_at: None,
        };
        let recorded = Recorded { call, request, accepts, effect };
        let warnings = RefCell::new(Vec::from_iter(note));
        let then =
            |committed: &Committed<'_>| warnings.borrow_mut().extend(self.record_write(committed, &recorded));
        let mut written = workspace.execute_write(origin, call.options.dry_run, resend, plan, then)?;
        written.receipt.warnings.extend(warnings.take());
        Ok(write::written(call, written, is_shared))
    }

    /// Makes a transaction this model's.
    pub(crate) fn begin(&self, transaction: &mut Transaction<'_>, style: ToolStyle) -> Result<()> {
        let conversation = &self.call.conversation;
        let changes = || conversation.files.read(|state| state.changes.keys().copied().collect());
        transaction.author = conversation.id.clone().map(|id| Author { id, changes: changes() });
        transaction.terms = style.terms(self.config.offers_read);
        // The memory tool knows nothing of the files outside its folder.
        if style == ToolStyle::Memory {
            transaction.search_budget.take();
        }
        self.call.cancel.check()
    }

    /// Records a write in the conversation, and returns warnings for the model.
    pub(crate) fn record_write(&self, committed: &Committed<'_>, write: &Recorded<'_>) -> Vec<String> {
        let conversation = &self.call.conversation;
        let record = |state: &mut State| {
            let change = committed.id();
            // A process may have died between its commit and its record of that.
            let is_missing = committed.author().is_some()
                && committed.author() == conversation.id.as_deref()
                && !state.changes.contains_key(&change.0);
            if committed.is_replay && !is_missing {
                return Vec::new();
            }
            write.accepts.into_iter().for_each(|id| state.accepted(id, |other| follow(other, committed)));
            let edit = Some(change.0)
                .filter(|_| !write.effect.is_undo)
                .or(state.last.as_ref().and_then(|last| last.edit));
            state.record(Event::LastWrite(LastWrite { request: write.request, change, edit }));
            let snippets = LazyCell::new(|| write::snippets(write.call, committed.texts));
            let shown = |path: &str| {
                let own = snippets.iter().find(|(own, _)| *own == path);
                own.map(|(_, own)| (own.whole_lines.clone(), own.is_whole)).unwrap_or_default()
            };
            state.wrote(committed, write.effect, shown)
        };
        let warn = |surprise| match surprise {
            Surprise::ChangedByOthers(path) => format!(
                "{} had been changed by someone else since you read it, so its lines may have moved.",
                quote_path(&path)
            ),
            Surprise::ReadTooEarly(path) => format!(
                "Your last read of {} was made before this change was approved, and does not show it.",
                quote_path(&path)
            ),
        };
        // The change is made, so the call has succeeded. The history names its conversation, so a record that is lost
        // only leads to refusals, and need not be flushed.
        conversation
            .files
            .update(BlobAccess::Write, record)
            .unwrap_or_default()
            .into_iter()
            .map(warn)
            .collect()
    }
}

/// Moves a suggestion's guards past the change that another suggestion made, so that it can still be accepted.
fn follow(suggestion: &mut PendingSuggestion, committed: &Committed<'_>) -> bool {
    let mut has_moved = false;
    let guards = match suggestion {
        PendingSuggestion::Files(_, guards) => &mut guards[..],
        #[cfg(feature = "store")]
        PendingSuggestion::App(_) => &mut [],
    };
    for guard in guards {
        let own = committed.files().iter().find(|file| file.paths() == [Some(&*guard.path); 2]);
        if let Some([_, Some(after)]) =
            own.map(|file| file.hashes()).filter(|[before, _]| *before == Some(&guard.sha256))
        {
            after.clone_into(&mut guard.sha256);
            has_moved = true;
        }
    }
    has_moved
}
