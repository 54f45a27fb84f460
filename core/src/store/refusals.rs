//! The store's own refusals, each saying what to send next.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::text::quote::{cut, quote};
use crate::{Error, Reason, Result};

/// How many bytes of a database's own error message `verify` reports.
const CAUSE_BYTES: usize = 3800;

pub(super) fn check_name(name: &str) -> Result<()> {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    if name.len() <= 64
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(allowed)
    {
        return Ok(());
    }
    let rule = "Use up to 64 lower-case letters, digits and hyphens, starting with a letter.";
    Err(Error::invalid(format!("{} cannot be an app's name. {rule}", quote(name))))
}

/// A refusal that also reports the app's latest version.
fn at_version(reason: Reason, message: String, latest: u64) -> Error {
    with_version(Error::unchanged(reason, message), latest)
}

fn with_version(mut error: Error, latest: u64) -> Error {
    error.0.current_version = Some(latest);
    error
}

pub(super) fn no_app(name: &str, nearest: Option<&str>) -> Error {
    let hint = nearest.map(|other| format!(" The nearest name is \"{other}\".")).unwrap_or_default();
    let advice =
        "`list_apps` shows what there is; `save_app` with `ui` and no `expected_version` creates one.";
    Error::unchanged(Reason::AppNotFound, format!("There is no app \"{name}\".{hint} {advice}"))
}

pub(super) fn deleted(name: &str, version: u64, oldest: u64) -> Error {
    let advice = match oldest < version {
        true => format!(
            "To bring it back, send `restore_app` with `version` {} and `expected_version` {version}.",
            version - 1
        ),
        false => "Its history is forgotten. `save_app` with `ui` creates it anew.".to_owned(),
    };
    let message = format!("\"{name}\" was deleted in version {version}. {advice}");
    at_version(Reason::AppNotFound, message, version)
}

pub(super) fn no_version(name: &str, version: u64, kept: RangeInclusive<u64>) -> Error {
    let (oldest, latest) = kept.into_inner();
    let message = match (1..oldest).contains(&version) {
        true => format!(
            "Version {version} of \"{name}\" has been pruned. The oldest that is kept is {oldest}, and the latest {latest}."
        ),
        false => format!("\"{name}\" has no version {version}. Its versions are {oldest} to {latest}."),
    };
    at_version(Reason::VersionNotFound, message, latest)
}

pub(super) fn is_a_delete(name: &str, version: u64, oldest: u64) -> Error {
    let advice = if oldest < version {
        format!("Use version {}.", version - 1)
    } else {
        "All before it are forgotten.".to_owned()
    };
    let message = format!("Version {version} of \"{name}\" is its delete and has no content. {advice}");
    Error::unchanged(Reason::VersionNotFound, message)
}

/// The advice for a conflict whose `expected_version` has been pruned.
pub(super) fn too_old(oldest: u64) -> String {
    format!(
        "The oldest version kept is {oldest}, so nothing can be merged, and a resend is too old to recognise. Read the app, \
         and make the change again only if it is not there."
    )
}

pub(super) fn command_pruned(command_id: &str, oldest: u64, latest: u64) -> Error {
    let message = format!(
        "`command_id` {} created this app once, before the oldest version kept, {oldest}. A resend is too old to replay, and \
         is not applied twice. If this is a new request, send it with a new `command_id`.",
        quote(command_id)
    );
    at_version(Reason::CommandIdReused, message, latest)
}

pub(super) fn nothing_before(name: &str, oldest: u64) -> Error {
    let message = format!(
        "An undo needs the version before, and of \"{name}\" the oldest that is kept is {oldest}. Make the change by edits."
    );
    Error::unchanged(Reason::VersionNotFound, message)
}

pub(super) fn undone_already(name: &str, version: u64, undo: u64, latest: u64) -> Error {
    let message = format!(
        "Version {version} of \"{name}\" was taken back already, by version {undo}. To redo it, undo version {undo}."
    );
    at_version(Reason::VersionConflict, message, latest)
}

pub(super) fn cannot_undo(name: &str, version: u64, latest: u64, why: &str, diff: Option<String>) -> Error {
    let message = format!(
        "Version {version} of \"{name}\" cannot be undone: {why}. Take that back first, or make the change by edits."
    );
    diff.into_iter().fold(at_version(Reason::VersionConflict, message, latest), Error::with_diff)
}

/// An error after part of the work was committed, so it must not say that nothing was changed.
pub(super) fn partial_failure(done: &str, error: &Error, advice: &str) -> Error {
    let cause = match error.reason() {
        Reason::StoreBusy => "Another connection kept the store locked past the timeout.",
        _ => error.cause_alone(),
    };
    Error::new(error.reason(), format!("{done}. {}. {advice}.", cause.trim_end_matches('.')))
}

pub(super) fn version_required(name: &str, latest: u64) -> Error {
    let message = format!(
        "\"{name}\" exists, so this write needs `expected_version`. Read the app, and send the version that you read; it is now {latest}."
    );
    at_version(Reason::ExpectedVersionRequired, message, latest)
}

/// `advice` says why nothing can be merged, or that merging can be asked for.
pub(super) fn conflict(name: &str, expected: u64, latest: u64, advice: &str, diff: Option<String>) -> Error {
    let message = format!("\"{name}\" is at version {latest}, not {expected}. {advice}");
    diff.into_iter().fold(at_version(Reason::VersionConflict, message, latest), Error::with_diff)
}

pub(super) fn command_reused(command_id: &str, version: u64, latest: u64) -> Error {
    with_version(crate::idempotency::command_reused(command_id, format_args!("version {version}")), latest)
}

/// Names the `command_id` in the refusal of a commit whose outcome is unknown.
pub(super) fn with_id_to_resend(error: Error, command_id: Option<&str>) -> Error {
    match command_id.filter(|_| error.reason() == Reason::OutcomeUnknown) {
        Some(id) => crate::idempotency::outcome_unknown("The connection was lost during the commit", id),
        None => error,
    }
}

pub(super) fn already_exists(what: String) -> Error {
    Error::unchanged(Reason::AlreadyExists, format!("{what}. Set `overwrite` to replace it."))
}

pub(super) fn damaged(name: &str, version: u64) -> Error {
    corrupt(format!("version {version} of \"{name}\" is missing or fails its checksum"))
}

pub(super) fn corrupt(cause: impl Display) -> Error {
    let message = format!("The store is damaged: {cause}. Run `verify`, and restore a backup.");
    let mut error = Error::unchanged(Reason::StoreCorrupt, message);
    error.0.brief = Some(cut(&cause.to_string(), CAUSE_BYTES).into_owned());
    error
}

pub(super) fn unavailable(cause: impl Display) -> Error {
    Error::unchanged(Reason::StoreUnavailable, format!("The store is unavailable: {cause}."))
}

pub(super) fn no_store(location: impl Display) -> Error {
    let message = format!("There is no store at {location}. Check the location; saving an app creates one.");
    Error::unchanged(Reason::StoreUnavailable, message)
}

pub(super) fn busy() -> Error {
    let message = "The store stayed locked past the timeout. Send the same request again.";
    Error::unchanged(Reason::StoreBusy, message)
}
