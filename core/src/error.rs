//! The one error type: a refusal that says what to send next.

use std::fmt;

use serde::Serialize;
use serde::ser::SerializeMap;

use crate::AnyEdit;
use crate::text::quote::cut;

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How many problems a refusal lists.
pub(crate) const MAX_PROBLEMS: usize = 20;
/// Messages stay under 4,000 characters, also when counted in UTF-16 units or bytes.
const MESSAGE_BYTES: usize = 3_900;

/// Why a call was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// An argument or an edit is malformed.
    InvalidInput,
    /// An offset is past the end, inside a character, or after its span's end.
    InvalidRange,
    /// Two edits cover the same text.
    Overlap,
    /// Two edits start at one offset.
    SharedStart,
    /// A size or a count is over one of the [`limits`](crate::limits).
    LimitExceeded,
    /// `expected` is not the text at that span.
    GuardMismatch,
    /// `expect_hash` or `expected_sha256` is not the hash of the text.
    HashMismatch,
    /// `old_string` is not in the text.
    NoMatch,
    /// `old_string` is in the text more than once.
    MultiMatch,
    /// No HTML element has that name.
    NodeNotFound,
    /// Several HTML elements have that name, or its end is in doubt.
    NodeAmbiguous,
    /// The app has changed since `expected_version`.
    VersionConflict,
    /// The write needs `expected_version`.
    ExpectedVersionRequired,
    /// The `command_id` was used for another request.
    CommandIdReused,
    /// The destination holds different content.
    AlreadyExists,
    /// There is no such app, or it is deleted.
    AppNotFound,
    /// The app has no such version.
    VersionNotFound,
    /// A lock was held past the timeout.
    StoreBusy,
    /// The store cannot be reached or written, or is closed.
    StoreUnavailable,
    /// The store is damaged, or the file is not a store.
    StoreCorrupt,
    /// The store was written in a later format.
    StoreTooNew,
    /// The reply to a commit was lost. Resend with [`Error::command_id`].
    OutcomeUnknown,
    /// A fault in this library, caught before it reached the host.
    InternalError,
}

/// The family of a [`Reason`]; each is one exception class in Python and Node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request is wrong whatever the text says.
    InvalidInput,
    /// A guard does not hold.
    GuardMismatch,
    /// A search did not find exactly one place.
    Match,
    /// The request is at odds with what is stored.
    Conflict,
    /// The app or version does not exist.
    NotFound,
    /// The store itself failed.
    Store,
    /// The library itself failed.
    Internal,
}

impl Reason {
    /// The family that this reason belongs to.
    pub fn kind(self) -> ErrorKind {
        use Reason::*;
        match self {
            InvalidInput | InvalidRange | Overlap | SharedStart | LimitExceeded => ErrorKind::InvalidInput,
            GuardMismatch | HashMismatch => ErrorKind::GuardMismatch,
            NoMatch | MultiMatch | NodeNotFound | NodeAmbiguous => ErrorKind::Match,
            VersionConflict | ExpectedVersionRequired | CommandIdReused | AlreadyExists => {
                ErrorKind::Conflict
            }
            AppNotFound | VersionNotFound => ErrorKind::NotFound,
            StoreBusy | StoreUnavailable | StoreCorrupt | StoreTooNew | OutcomeUnknown => ErrorKind::Store,
            InternalError => ErrorKind::Internal,
        }
    }
}

/// How what was sent differs from the text. Of several, the last in this order is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The new text already stands in that place.
    AlreadyApplied,
    /// The offsets were counted in another unit.
    OffsetUnit,
    /// The guarded text stands at other offsets.
    Moved,
    /// LF against CRLF.
    LineEndings,
    /// Tabs, indentation, trailing spaces or a final newline.
    Whitespace,
    /// Curly quotes, dashes, no-break or zero-width characters.
    Lookalike,
    /// NFC against NFD.
    UnicodeForm,
    /// A level of backslashes, or HTML entities.
    Escapes,
    /// Prefixes copied from a numbered view.
    LineNumbers,
    /// Something else.
    Similar,
}

/// One place that an edit could mean.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its line, from 1.
    pub line: usize,
    /// Its column in code points, from 1.
    pub column: usize,
    /// The edit that changes this place alone.
    pub edit: AnyEdit,
}

/// One failing edit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The edit's place in the input.
    pub index: usize,
    /// Why it failed.
    pub reason: Reason,
    /// What is wrong, and where.
    pub message: String,
    /// How what was sent differs from the text, if that is known.
    pub cause: Option<Cause>,
    /// The text that is really there, or the nearest to what was sent.
    pub found: Option<String>,
    /// The edit to send in this one's place. It is never applied for the caller.
    pub suggestion: Option<AnyEdit>,
    /// The places to choose from, where the choice is the caller's.
    pub matches: Vec<Candidate>,
    /// The old text that was sent, for showing beside `found`.
    pub sent: Option<String>,
}

impl Problem {
    pub(crate) fn new(index: usize, reason: Reason, message: String) -> Self {
        Self {
            index,
            reason,
            message,
            cause: None,
            found: None,
            suggestion: None,
            matches: Vec::new(),
            sent: None,
        }
    }
}

/// A refused call. Unless the reason is [`Reason::OutcomeUnknown`], nothing was changed.
///
/// It serializes as `{"ok": false, "reason": ..., "note": ..., ...}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) Box<Refusal>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Refusal {
    pub(crate) reason: Reason,
    pub(crate) message: String,
    pub(crate) problems: Vec<Problem>,
    pub(crate) problem_count: usize,
    pub(crate) current_version: Option<u64>,
    pub(crate) diff: Option<String>,
    pub(crate) command_id: Option<String>,
}

impl Error {
    pub(crate) fn new(reason: Reason, message: impl AsRef<str>) -> Self {
        Self(Box::new(Refusal {
            reason,
            message: cut(message.as_ref(), MESSAGE_BYTES).into_owned(),
            problems: Vec::new(),
            problem_count: 0,
            current_version: None,
            diff: None,
            command_id: None,
        }))
    }

    /// A refusal whose message opens by saying that nothing was changed.
    pub(crate) fn unchanged(reason: Reason, message: impl fmt::Display) -> Self {
        Self::new(reason, format!("Nothing was changed. {message}"))
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::unchanged(Reason::InvalidInput, message)
    }

    /// A refusal of a batch: `problems` are the first of `count` failing edits.
    pub(crate) fn of_edits(problems: Vec<Problem>, count: usize) -> Self {
        let reason = problems.first().map_or(Reason::InvalidInput, |problem| problem.reason);
        let mut error = Self::new(reason, crate::report::batch(&problems, count, MESSAGE_BYTES));
        error.0.problems = problems;
        error.0.problem_count = count;
        error
    }

    /// Why the call was refused.
    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    /// The whole explanation, under 4,000 characters.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The first failing edit's place in the input.
    pub fn index(&self) -> Option<usize> {
        self.0.problems.first().map(|problem| problem.index)
    }

    /// The first 20 failing edits.
    pub fn problems(&self) -> &[Problem] {
        &self.0.problems
    }

    /// How many edits failed in all.
    pub fn problem_count(&self) -> usize {
        self.0.problem_count
    }

    /// The app's version now, on a conflict or for a deleted app.
    pub fn current_version(&self) -> Option<u64> {
        self.0.current_version
    }

    /// On a conflict, a short diff of what changed since the expected version.
    pub fn diff(&self) -> Option<&str> {
        self.0.diff.as_deref()
    }

    /// When the outcome is unknown, the id that makes resending safe.
    pub fn command_id(&self) -> Option<&str> {
        self.0.command_id.as_deref()
    }
}

/// Runs `work`, and turns a panic in it into a refusal.
#[cfg(feature = "tools")]
pub fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    const BUG: &str =
        "guarded-edits failed inside, which is a bug in it. Please report the call that caused this.";
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::new(Reason::InternalError, BUG)))
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.message())
    }
}

impl std::error::Error for Error {}

impl Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("ok", &false)?;
        map.serialize_entry("reason", &self.reason())?;
        map.serialize_entry("note", self.message())?;
        map.serialize_entry("index", &self.index())?;
        map.serialize_entry("problems", self.problems())?;
        map.serialize_entry("problem_count", &self.problem_count())?;
        if let Some(version) = self.current_version() {
            map.serialize_entry("current_version", &version)?;
            if self.reason().kind() == ErrorKind::Conflict {
                map.serialize_entry("expected_version", &version)?;
            }
        }
        if let Some(diff) = self.diff() {
            map.serialize_entry("diff", diff)?;
        }
        if let Some(command_id) = self.command_id() {
            map.serialize_entry("command_id", command_id)?;
        }
        map.end()
    }
}
