//! Refusals as the hosts raise them.

use crate::input::Value;
use crate::json::to_json;
use crate::{Error, Reason};

/// A refusal as the name of its exception class, its JSON, and its message without any diff.
pub fn describe(error: &Error) -> (&'static str, String, &str) {
    (
        class_of(error.reason()),
        to_json(error),
        if error.diff().is_some() { error.brief() } else { error.message() },
    )
}

pub(super) fn class_of(reason: Reason) -> &'static str {
    use crate::ErrorKind::*;
    match reason.kind() {
        InvalidInput => "InvalidInputError",
        GuardMismatch => "GuardMismatchError",
        Match => "MatchError",
        Conflict => "ConflictError",
        NotFound => "NotFoundError",
        Store => "StoreError",
        Internal => "GuardedEditsError",
    }
}

/// The refusal of an argument that should have been a well-formed string.
pub fn not_text(argument: &str, value: &Value<'_>) -> Error {
    match value.expand().as_ref().unwrap_or(value) {
        Value::Excess(excess) => excess.refuse(&format!("`{argument}`")),
        Value::BrokenText => Error::invalid(format!(
            "`{argument}` has a lone surrogate, which is half of a character. Send whole characters."
        )),
        other => Error::invalid(format!("`{argument}` must be a string, not {}.", other.describe())),
    }
}

/// A call that no user's argument can explain.
pub(super) fn binding_bug(what: &str) -> Error {
    Error::new(Reason::InternalError, format!("The binding sent {what}."))
}
