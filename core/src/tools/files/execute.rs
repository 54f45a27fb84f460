//! Runs a model's file write, with expected hashes from the conversation, and offers suggestions if it is refused.

use std::cell::RefCell;

use serde::Serialize;

use super::guards::check_transaction;
use super::prepare::prepare;
use super::request::{ToolStyle, WriteCall, WriteRequest};
use crate::idempotency::fingerprint;
use crate::text::quote::quote_path;
use crate::tools::context::{Context, Output};
use crate::tools::conversation::{Guard, PendingSuggestion};
use crate::tools::reply::write;
use crate::workspace::{Committed, Operation, Resend, Transaction, WriteOptions};
use crate::{Error, Reason, Result};

/// A suggestion that is being accepted.
pub(crate) struct Accepted<'a> {
    pub(crate) id: &'a str,
    pub(crate) guards: &'a [Guard],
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
        if call.style == ToolStyle::Patch && !self.conversation.config.offers_read {
            // This model reads through tools that are not ours, so its view can never be refreshed. It has been warned once.
            let changed = refusal.problems().iter().filter(|problem| problem.reason == Reason::FileChanged);
            for (path, _) in
                changed.filter_map(|problem| self.workspace().ok()?.locate(problem.path.as_ref()?).ok())
            {
                self.conversation.state().files.remove(&path);
            }
        }
        let corrected = call.request.corrected(&refusal).map(|request| WriteCall { request, ..call.clone() });
        let guard = |sent: &String| {
            self.version_of(sent).map(|(path, sha256)| Guard { path, base: sha256.clone(), sha256 })
        };
        self.retry_or_offer(
            refusal,
            corrected,
            |corrected, note| self.attempt(corrected, &call.request, None, Some(note)),
            |corrected, refusal| {
                // Without a guard for each file, the suggestion is not offered.
                let paths = refusal.problems().iter().filter_map(|problem| problem.path.as_ref());
                Some(PendingSuggestion::Files(corrected, paths.map(guard).collect::<Option<_>>()?))
            },
        )
    }

    /// Makes the write once. A later call with the same `identity` is a resend of it.
    pub(crate) fn attempt(
        &self,
        call: &WriteCall,
        identity: &impl Serialize,
        accepted: Option<&Accepted<'_>>,
        note: Option<String>,
    ) -> Result<Output> {
        let (workspace, conversation) = (self.workspace()?, self.conversation);
        let plan = |transaction: &mut Transaction<'_>| {
            self.check_cancelled()?;
            transaction.terms = call.style.terms(conversation.config.offers_read);
            // The memory tool knows nothing of the files outside its folder.
            if call.style == ToolStyle::Memory {
                transaction.search_budget.take();
            }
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
            check_transaction(transaction, call, conversation)
        };
        let (is_whole, surprising) =
            (matches!(call.request, WriteRequest::Operation(Operation::Write(_))), RefCell::new(Vec::new()));
        let (request, is_undo) = (fingerprint(identity), matches!(call.request, WriteRequest::Undo { .. }));
        let then = |committed: &Committed<'_>| {
            let mut state = conversation.state();
            accepted.into_iter().for_each(|accepted| state.accepted(accepted.id, committed));
            surprising.replace(state.wrote(committed, is_whole));
            state.last = Some((request, committed.id()));
            state.last_edit = Some(committed.id().0).filter(|_| !is_undo).or(state.last_edit);
        };
        // An undo without a number is never a resend across a new write: it then undoes that write.
        let is_open_undo = matches!(call.request, WriteRequest::Undo { change: None, .. });
        let command_id = match conversation.state().last_edit.filter(|_| is_open_undo) {
            Some(change) => self.command_id(call.options.command_id.clone(), &(identity, change)),
            None => self.command_id(call.options.command_id.clone(), identity),
        };
        let was_warned = |change| conversation.state().warned_of.replace(change) == Some(change);
        let repeated = || {
            conversation
                .state()
                .last
                .clone()
                .filter(|(last, _)| *last == request && !is_open_undo && accepted.is_none())
                .map(|(_, made)| made)
        };
        let resend = match (&call.options.command_id, &command_id) {
            (Some(_), _) => Resend::Command,
            (None, Some(_)) => {
                Resend::Call { was_warned: &was_warned, is_local: !call.request.replaces_all() }
            }
            (None, None) => Resend::Repeat(&repeated),
        };
        let options = WriteOptions { command_id: command_id.clone(), ..call.options.clone() };
        let mut written = workspace.execute_write(&options, &("tool", identity), resend, plan, then)?;
        let warn = |path: String| {
            format!(
                "{} had been changed by someone else since you read it, so its lines may have moved.",
                quote_path(&path)
            )
        };
        written.receipt.warnings.extend(note.into_iter().chain(surprising.take().into_iter().map(warn)));
        Ok(write::written(call, written, conversation.config.is_shared))
    }
}
