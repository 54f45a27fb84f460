//! The workspace's own refusals, each naming its path and what to send next.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::text::quote::quote_path;
use crate::{Error, Reason, limits};

pub(super) const READ_AGAIN: &str = "Read it again, and make the change against what is there now.";

/// `rest` goes on from the path, as a sentence about it.
pub(super) fn about(reason: Reason, path: &str, rest: impl Display) -> Error {
    Error::of_file(reason, path, format!("{} {rest}", quote_path(path)))
}

pub(super) fn refused(path: &str, rest: impl Display) -> Error {
    about(Reason::PathRefused, path, rest)
}

pub(super) fn changed(path: &str, rest: impl Display) -> Error {
    about(Reason::FileChanged, path, rest)
}

pub(super) fn changed_meanwhile(path: &str) -> Error {
    changed(path, format_args!("was changed by another program during this call. {READ_AGAIN}"))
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
