//! The store's own refusals, each saying what to send next.

use std::fmt::Display;

use crate::text::quote::{cut, quote};
use crate::{Error, Reason, Result};

/// Bytes of a database's own complaint that `verify` lists.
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

fn at_version(mut error: Error, version: u64) -> Error {
    error.0.current_version = Some(version);
    error
}

pub(super) fn no_app(name: &str, nearest: Option<&str>) -> Error {
    let hint = nearest.map(|other| format!(" The nearest name is \"{other}\".")).unwrap_or_default();
    let advice =
        "`list_apps` shows what there is; `save_app` with `ui` and no `expected_version` creates one.";
    Error::unchanged(Reason::AppNotFound, format!("There is no app \"{name}\".{hint} {advice}"))
}

pub(super) fn deleted(name: &str, version: u64) -> Error {
    let advice = format!(
        "To bring it back, send `restore_app` with `version` {} and `expected_version` {version}.",
        version - 1
    );
    at_version(
        Error::unchanged(
            Reason::AppNotFound,
            format!("\"{name}\" was deleted in version {version}. {advice}"),
        ),
        version,
    )
}

pub(super) fn no_version(name: &str, version: u64, latest: u64) -> Error {
    let message = format!("\"{name}\" has no version {version}. Its versions are 1 to {latest}.");
    at_version(Error::unchanged(Reason::VersionNotFound, message), latest)
}

pub(super) fn is_a_delete(name: &str, version: u64) -> Error {
    let message = format!(
        "Version {version} of \"{name}\" is its delete and has no content. Use version {}.",
        version - 1
    );
    Error::unchanged(Reason::VersionNotFound, message)
}

pub(super) fn version_required(name: &str, latest: u64) -> Error {
    let message = format!(
        "\"{name}\" exists, so this write needs `expected_version`. Read the app, and send the version that you read; it is now {latest}."
    );
    at_version(Error::unchanged(Reason::ExpectedVersionRequired, message), latest)
}

/// `advice` says why nothing can be merged, or that merging can be asked for.
pub(super) fn conflict(name: &str, expected: u64, latest: u64, advice: &str, diff: Option<String>) -> Error {
    let message = format!("\"{name}\" is at version {latest}, not {expected}. {advice}");
    let error = at_version(Error::unchanged(Reason::VersionConflict, message), latest);
    diff.into_iter().fold(error, Error::with_diff)
}

pub(super) fn command_reused(command_id: &str, version: u64, latest: u64) -> Error {
    at_version(crate::writes::command_reused(command_id, format_args!("version {version}")), latest)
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

pub(super) fn cancelled() -> Error {
    Error::unchanged(Reason::StoreBusy, "The call was cancelled before it wrote. To make it, send it again.")
}

pub(super) fn busy() -> Error {
    Error::unchanged(
        Reason::StoreBusy,
        "The store stayed locked past the timeout. Send the same request again.",
    )
}
