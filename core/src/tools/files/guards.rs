//! The checks that a model's file write must pass, beyond those of a program's.

use super::request::ToolStyle;
use crate::text::quote::quote_path;
use crate::tools::artifacts::{self, Artifact};
use crate::tools::context::Context;
use crate::tools::conversation::file_view::FileView;
use crate::workspace::{Dropped, Transaction, sources};
use crate::{Error, Reason, Result};

/// The workspace's folder that the model knows as `/memories`.
pub(super) const MEMORIES: &str = "memories";
/// Follows a path, where a conversation's saved state was too old, damaged, renamed or another workspace's.
const FORGOTTEN: &str = "may have changed: you have not read it, or the record of your read is gone";

/// Follows a path, where a model reads a file and changes it in one answer.
const READ_TOO_LATE: &str = "was read in the same turn as this call, so you had not seen its text yet";

fn about(reason: Reason, path: &str, rest: impl std::fmt::Display) -> Error {
    Error::of_file(reason, path, format!("{} {rest}", quote_path(path)))
}

/// Refuses a line number or a cell's index unless it is known which version of the file the model counted in.
pub(super) fn expect_known(transaction: &Transaction<'_>, sent: &str, seen: Option<&FileView>) -> Result<()> {
    match seen.filter(|seen| seen.is_forgotten()) {
        Some(_) => Err(about(
            Reason::FileChanged,
            sent,
            format_args!("{FORGOTTEN}. Read it with {}.", transaction.terms.reader),
        )),
        None => Ok(()),
    }
}

/// Checks a transaction, and adds any warnings to it.
pub(crate) fn check_transaction(
    context: &Context<'_>,
    transaction: &mut Transaction<'_>,
    style: ToolStyle,
    is_undo: bool,
    moves_lines: bool,
) -> Result<()> {
    let is_outside = |path: &&str| !path.strip_prefix(MEMORIES).is_some_and(|rest| rest.starts_with('/'));
    if let Some(path) = transaction.paths().find(is_outside).filter(|_| context.config.writes_only_memories) {
        return Err(about(Reason::PathRefused, path, format_args!("is not inside /{MEMORIES}.")));
    } else if is_undo || context.is_preview() {
        return Ok(());
    }
    let conversation = &context.call.conversation;
    let unseen = |Dropped { path, sha256, is_text, is_replaced }| {
        if is_replaced && conversation.is_shared {
            let rest = "exists. Change it by hunks, or replace it with `write_file` and its `version`.";
            return Some(about(Reason::ExpectedSha256Required, path, rest));
        }
        let seen = conversation.files.read(|state| state.view(path)).filter(|seen| seen.was_read)?;
        let can_be_read = is_text && (style != ToolStyle::Patch || context.config.offers_read);
        let (reason, state) = match () {
            () if seen.is_forgotten() => can_be_read.then_some((Reason::FileChanged, FORGOTTEN))?,
            () if seen.sha256 != sha256 || seen.has_missed_changes => {
                (Reason::FileChanged, "has changed since you read it")
            }
            () if conversation.files.read(|state| state.has_learnt(path, context.call.turn)) => {
                let rest = format_args!("{READ_TOO_LATE}. If you still mean to delete it, send this again.");
                return Some(about(Reason::FileChanged, path, rest));
            }
            () if is_replaced && !seen.unread.is_empty() => {
                (Reason::ExpectedSha256Required, "has lines that you have not read")
            }
            () => return None,
        };
        Some(about(
            reason,
            path,
            format_args!("{state}. Read it with {} before you delete it.", transaction.terms.reader),
        ))
    };
    let mut refusals: Vec<_> = transaction.dropped().filter_map(unseen).collect();
    let mut warnings = Vec::new();
    // Moved lines were not typed, so they have no slips.
    for (path, old, new) in transaction.texts().filter(|_| !moves_lines) {
        match artifacts::find(path, &sources(path, old), &sources(path, new)) {
            Some(Artifact::Certain(rest)) => refusals.push(about(Reason::InvalidInput, path, rest)),
            Some(Artifact::Possible(rest)) => warnings.push(format!("{} {rest}", quote_path(path))),
            None => {}
        }
    }
    transaction.warnings.extend(warnings);
    Error::if_any(refusals).and_then(|()| transaction.expect_whole_notebooks())
}

pub(super) fn may_replace(
    context: &Context<'_>,
    [sent, path]: [&str; 2],
    sha256: &str,
    style: ToolStyle,
) -> Result<()> {
    let (seen, has_learnt) = context
        .call
        .conversation
        .files
        .read(|state| (state.view(path), state.has_learnt(path, context.call.turn)));
    let [read, edit] =
        if style == ToolStyle::Native { ["`read_file`", "`edit_file`"] } else { ["`view`", "`str_replace`"] };
    let (reason, state) = match seen.filter(|seen| seen.was_read) {
        _ if style == ToolStyle::Memory => {
            let rest = "already exists. Change it with `str_replace` or `insert`, or `delete` it first.";
            return Err(about(Reason::AlreadyExists, sent, rest));
        }
        Some(seen) if seen.is_forgotten() => (Reason::ExpectedSha256Required, FORGOTTEN),
        Some(seen) if seen.sha256 != sha256 => (Reason::FileChanged, "has changed since you read it"),
        Some(seen) if seen.unread.is_empty() && has_learnt => {
            let rest = format_args!("{READ_TOO_LATE}. Check your text against it, and send this again.");
            return Err(about(Reason::FileChanged, sent, rest));
        }
        Some(seen) if seen.unread.is_empty() => return Ok(()),
        Some(_) => (Reason::ExpectedSha256Required, "exists, and you have not read all of it as it is now"),
        None => (Reason::ExpectedSha256Required, "exists, and you have not read it"),
    };
    Err(about(
        reason,
        sent,
        format_args!("{state}. Read it with {read} before you replace it, or change part of it with {edit}."),
    ))
}

/// The start of a file's SHA-256, by which an anonymous caller shows that it has read that text.
pub(crate) fn version(sha256: &str) -> &str {
    &sha256[..12]
}

pub(super) fn expect_version(path: &str, sha256: &str, sent: Option<&str>) -> Result<()> {
    let (reason, state) = match sent {
        Some(sent) if sent.trim() == version(sha256) => return Ok(()),
        Some(_) => (Reason::FileChanged, "is not at that version"),
        None => (Reason::ExpectedSha256Required, "exists"),
    };
    Err(about(
        reason,
        path,
        format_args!(
            "{state}. To replace it, read it to its end, and send the `version` that is shown there."
        ),
    ))
}
