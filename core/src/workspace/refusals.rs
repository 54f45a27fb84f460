//! The workspace's own refusals, each naming its path and what to send next.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::fs::steps::Failure;
use crate::idempotency::outcome_unknown;
use crate::text::quote::{listed, quote_path};
use crate::{Error, Reason, Result, limits};

pub(super) const READ_AGAIN: &str = "Read it again, and make the change against what is there now.";

/// The message is the quoted path followed by `rest`.
pub(super) fn about(reason: Reason, path: &str, rest: impl Display) -> Error {
    Error::of_file(reason, path, format!("{} {rest}", quote_path(path)))
}

pub(super) fn refused(path: &str, rest: impl Display) -> Error {
    about(Reason::PathRefused, path, rest)
}

pub(super) fn changed(path: &str, rest: impl Display) -> Error {
    about(Reason::FileChanged, path, rest)
}

/// Why a commit failed. `of_journal` words a failure of its journal.
pub(super) fn not_applied(
    failure: Failure,
    command_id: &str,
    of_journal: impl Fn(io::Error) -> Error,
) -> Error {
    let Failure { path, error, rollback_failed, in_doubt } = failure;
    let refusal = match error {
        Some(error) if path.is_empty() => of_journal(error),
        Some(error) => io("write", &path, &error),
        None => changed(&path, format_args!("was changed by another program during this call. {READ_AGAIN}")),
    };
    if !rollback_failed {
        return refusal;
    }
    let cause =
        refusal.problems().first().map_or("The history cannot be written.", |problem| &problem.message);
    match &in_doubt[..] {
        [] => outcome_unknown(&format!("{cause} The rollback failed too"), command_id),
        paths => naming(
            outcome_unknown(
                &format!("{cause} {} until the next call settles that", unknown(paths)),
                command_id,
            ),
            paths,
        ),
    }
}

/// The refusal of any call, for as long as an earlier change to these remote files cannot be settled.
pub(super) fn unsettled(paths: &[String], error: &io::Error) -> Error {
    let message = format!(
        "{} after an earlier change, and cannot be settled: {error}. Send this again once the files can be reached.",
        unknown(paths)
    );
    naming(Error::unchanged(Reason::IoError, message), paths)
}

fn unknown(paths: &[String]) -> String {
    format!("The state of {} is unknown", listed(paths.iter().map(|path| quote_path(path)), 2500))
}

/// Adds a problem for each file, and keeps the message.
fn naming(mut refusal: Error, paths: &[String]) -> Error {
    let problems = paths
        .iter()
        .flat_map(|path| about(refusal.reason(), path, "is in an unknown state.").0.problems)
        .collect();
    (refusal.0.problems, refusal.0.problem_count, refusal.0.is_worded) = (problems, paths.len(), true);
    refusal
}

/// Turns a refusal into none, for a caller that only asks whether something works. An I/O error answers nothing.
pub(super) fn unless_refused<T>(result: Result<T>) -> Result<Option<T>> {
    let is_io = |error: &Error| {
        error.reason() == Reason::IoError
            || error.problems().iter().any(|problem| problem.reason == Reason::IoError)
    };
    result.map(Some).or_else(|error| if is_io(&error) { Err(error) } else { Ok(None) })
}

/// None for a path that no call can use: it is closed to this user, or its name is invalid.
pub(super) fn if_accessible<T>(path: &str, result: io::Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| match error.kind() {
        ErrorKind::PermissionDenied | ErrorKind::InvalidData | ErrorKind::InvalidFilename => Ok(None),
        _ => Err(io("read", path, &error)),
    })
}

pub(super) fn is_a_folder(path: &str) -> Error {
    refused(path, "is a folder. Name a file in it.")
}

pub(super) fn io(verb: &str, path: &str, error: &io::Error) -> Error {
    match error.kind() {
        ErrorKind::FileTooLarge if error.raw_os_error().is_none() => too_large(path),
        ErrorKind::InvalidFilename => {
            refused(path, "is too long or has a name that this system does not allow.")
        }
        ErrorKind::TimedOut if error.raw_os_error().is_none() => busy(),
        _ => Error::of_file(Reason::IoError, path, format!("Cannot {verb} {}: {error}.", quote_path(path))),
    }
}

pub(super) fn too_large(path: &str) -> Error {
    let most = limits::FILE_BYTES >> 20;
    about(Reason::LimitExceeded, path, format_args!("is over the limit of {most} MiB for a file."))
}

pub(super) fn busy() -> Error {
    let advice = "Another writer held these files for longer than `timeout`. Send the same request again.";
    Error::unchanged(Reason::StoreBusy, advice)
}

pub(super) fn state_failed(folder: &Path, error: &io::Error) -> Error {
    if error.kind() == ErrorKind::TimedOut && error.raw_os_error().is_none() {
        return busy();
    }
    let message = format!(
        "Cannot keep the history in {}: {error}. Make that possible, or name another folder as `state_dir`.",
        quote_path(&folder.to_string_lossy())
    );
    Error::unchanged(Reason::IoError, message)
}

pub(super) fn no_change(change: u64, kept: Option<(u64, u64)>) -> Error {
    let rest = match kept {
        Some((first, last)) => format!("The history has changes {first} to {last}."),
        None => "The history is empty.".to_owned(),
    };
    Error::unchanged(Reason::ChangeNotFound, format!("There is no change {change}. {rest}"))
}

pub(super) fn other_history(change: u64) -> Error {
    let message = format!(
        "Change {change} was part of a history that has been removed, and that number is another change's now. Make the change by edits."
    );
    Error::unchanged(Reason::ChangeNotFound, message)
}
