//! The checks that a model's file write must pass, beyond those of a program's.

use super::request::{ToolStyle, WriteCall, WriteRequest};
use crate::text::quote::quote_path;
use crate::tools::artifacts::{self, Artifact};
use crate::tools::conversation::Conversation;
use crate::tools::file_view::FileView;
use crate::workspace::{Transaction, sources};
use crate::{Error, Reason, Result};

fn about(reason: Reason, path: &str, rest: impl std::fmt::Display) -> Error {
    Error::of_file(reason, path, format!("{} {rest}", quote_path(path)))
}

fn reader(style: ToolStyle, conversation: &Conversation) -> &'static str {
    style.terms(conversation.config.offers_read).reader
}

/// Checks a transaction, and adds any warnings to it.
pub(super) fn check_transaction(
    transaction: &mut Transaction<'_>,
    call: &WriteCall,
    conversation: &Conversation,
) -> Result<()> {
    if matches!(call.request, WriteRequest::Undo { .. }) {
        return Ok(());
    }
    let unseen = |(path, sha256, is_replaced): (&str, &str, bool)| {
        if is_replaced && conversation.config.is_shared {
            return Some(about(
                Reason::ExpectedSha256Required,
                path,
                "exists. Change it by hunks, or replace it with `write_file` and its `version`.",
            ));
        }
        let seen = conversation.state().files.get(path).filter(|seen| seen.was_read).cloned()?;
        let (reason, state) = match () {
            () if seen.sha256 != sha256 || seen.has_missed_changes => {
                (Reason::FileChanged, "has changed since you read it")
            }
            () if is_replaced && !seen.unread.is_empty() => {
                (Reason::ExpectedSha256Required, "has lines that you have not read")
            }
            () => return None,
        };
        Some(about(
            reason,
            path,
            format_args!("{state}. Read it with {} before you delete it.", reader(call.style, conversation)),
        ))
    };
    let mut refusals: Vec<_> = transaction.dropped().filter_map(unseen).collect();
    let mut warnings = Vec::new();
    for (path, old, new) in transaction.texts() {
        match artifacts::find(path, &sources(path, old), &sources(path, new)) {
            Some(Artifact::Certain(rest)) => refusals.push(about(Reason::InvalidInput, path, rest)),
            Some(Artifact::Possible(rest)) => warnings.push(format!("{} {rest}", quote_path(path))),
            None => {}
        }
    }
    transaction.warnings.extend(warnings);
    Error::if_any(refusals).and_then(|()| transaction.expect_whole_notebooks())
}

pub(super) fn may_replace(sent: &str, sha256: &str, seen: Option<&FileView>, style: ToolStyle) -> Result<()> {
    let [read, edit] =
        if style == ToolStyle::Native { ["`read_file`", "`edit_file`"] } else { ["`view`", "`str_replace`"] };
    let (reason, state) = match seen.filter(|seen| seen.was_read) {
        _ if style == ToolStyle::Memory => {
            let rest = "already exists. Change it with `str_replace` or `insert`, or `delete` it first.";
            return Err(about(Reason::AlreadyExists, sent, rest));
        }
        Some(seen) if seen.sha256 != sha256 => (Reason::FileChanged, "has changed since you read it"),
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
