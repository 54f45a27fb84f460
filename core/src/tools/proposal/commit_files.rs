//! Commits a proposal to a workspace.

use std::cell::RefCell;

use super::decision::Decision;
use crate::idempotency::{OnConflict, WriteOrigin, fingerprint};
use crate::text::quote::quote_path;
use crate::tools::context::{Context, Output};
use crate::tools::conversation::state::WriteEffect;
use crate::tools::files::execute::Recorded;
use crate::tools::files::guards::check_transaction;
use crate::tools::files::prepare::prepare;
use crate::tools::files::request::{WriteCall, WriteRequest};
use crate::tools::plan::{FilesPlan, Plan};
use crate::tools::reply::write;
use crate::workspace::file_diff::Choice;
use crate::workspace::{
    Committed, EditFile, FileAction, Operation, Resend, Transaction, WriteFile, WriteOptions, whole_only,
};
use crate::{AnyEdit, Error, Reason, Result};

/// Also says whether the proposal had been committed before.
pub(super) fn commit(
    context: &Context<'_>,
    plan: &Plan,
    files: &FilesPlan,
    choice: &Choice<'_>,
    decision: &Decision,
    origin: WriteOrigin<'_>,
) -> Result<(Output, bool)> {
    let (workspace, conversation) = (context.workspace()?, &context.call.conversation);
    if files.history.as_ref().map(|id| workspace.has_history(id)).transpose()? != Some(true) {
        return Err(Error::invalid("This proposal was made for another workspace. Prepare the call again."));
    }
    let call_of = |request| WriteCall { request, style: files.style, options: WriteOptions::default() };
    let repeated = files.request.as_deref().cloned().filter(|_| choice.rejected.is_empty()).map(call_of);
    let is_undo = matches!(repeated, Some(WriteCall { request: WriteRequest::Undo { .. }, .. }));
    let build = |transaction: &mut Transaction<'_>| {
        if decision.rejects_all() {
            return Err(decision.rejection());
        }
        if files.moves_lines && !choice.rejected.is_empty() {
            return Err(Error::invalid(
                "A move of lines is accepted whole or not at all, since a part would lose or double them.",
            ));
        }
        conversation.files.refresh()?;
        context.begin(transaction, files.style)?;
        if context.config.on_conflict == Some(OnConflict::Fail) {
            expect_unchanged(transaction, choice)?;
        }
        if let Some(call) = &repeated {
            prepare(context, transaction, call, &[])?;
            transaction.expect_as_shown(&choice.accepted)?;
        } else if let Some(own) = choice
            .accepted
            .iter()
            .find(|own| files.request.is_some() && own.file.action == FileAction::Created)
        {
            // Written from its text, it would lose its owner and its mode.
            return Err(whole_only(&own.file.path));
        } else {
            transaction.perform_accepted(&choice.accepted)?;
        }
        check_transaction(context, transaction, files.style, is_undo, files.moves_lines)
    };
    let call = repeated.clone().unwrap_or_else(|| call_of(as_request(choice, files)));
    let warnings = RefCell::new(Vec::from_iter(files.note.clone()));
    let then = |committed: &Committed<'_>| {
        let shown = choice.accepted.iter().map(|own| own.file.new_sha256.as_deref());
        let is_as_sent =
            choice.rejected.is_empty() && committed.files().iter().map(|file| file.hashes()[1]).eq(shown);
        let effect = WriteEffect {
            is_whole: files.is_whole && is_as_sent,
            is_undo,
            moves_lines: files.moves_lines,
            turn: context.call.turn,
            proposed_at: Some(files.reads),
        };
        // After a part was rejected, the same call again is no mere repeat.
        let request = if choice.rejected.is_empty() { files.identity } else { fingerprint(&plan.id) };
        let recorded = Recorded { call: &call, request, accepts: plan.accepts.as_deref(), effect };
        warnings.borrow_mut().extend(context.record_write(committed, &recorded));
    };
    let mut written = workspace.execute_write(origin, false, Resend::Proposal(&plan.id), build, then)?;
    written.receipt.warnings.extend(warnings.take());
    written.spans = files.replaced.filter(|_| choice.rejected.is_empty()).unwrap_or(written.spans);
    let is_replay = written.receipt.replayed;
    Ok((write::written(&call, written, conversation.is_shared), is_replay))
}

fn expect_unchanged(transaction: &mut Transaction<'_>, choice: &Choice<'_>) -> Result<()> {
    for own in choice.accepted.iter().filter(|own| own.change.splices().len() > 0) {
        let path = own.file.paths()[0].unwrap_or_default();
        if transaction.peek(path)?.map(|(_, sha256)| sha256) != own.file.old_sha256 {
            let message =
                format!("{} has changed since this change was proposed. Read it again.", quote_path(path));
            return Err(Error::of_file(Reason::FileChanged, path, message));
        }
    }
    Ok(())
}

/// A request of the kind that was made, without its texts, from which the reply is worded.
fn as_request(choice: &Choice<'_>, plan: &FilesPlan) -> WriteRequest {
    let [own] = &choice.accepted[..] else { return WriteRequest::Operations(Vec::new()) };
    let path = own.file.path.clone();
    match own.file.action {
        FileAction::Deleted => WriteRequest::MoveOrDelete { path, to: None },
        FileAction::Moved => WriteRequest::MoveOrDelete {
            path: own.file.moved_from.clone().unwrap_or_default(),
            to: Some(path),
        },
        _ if plan.is_whole && choice.rejected.is_empty() => {
            WriteRequest::Operation(Operation::Write(WriteFile::new(path, "")))
        }
        _ => {
            let replace_all = plan.replaced.is_some() && choice.rejected.is_empty();
            let edit = AnyEdit::from(crate::StringEdit { replace_all, ..crate::StringEdit::new("", "") });
            WriteRequest::Operation(Operation::Edit(EditFile::new(path, [edit])))
        }
    }
}
