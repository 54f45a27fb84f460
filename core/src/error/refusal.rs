//! The one error type: a refusal that says what to send next.

use std::fmt;

use serde::Serialize;
use serde::ser::SerializeMap;

use super::problem::{Problem, Subject};
use super::reason::{ErrorKind, Reason};
use super::report::UNCHANGED;
use crate::text::Text;
use crate::text::offsets::{BadOffset, Unit};
use crate::text::quote::cut;

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How many problems a refusal lists.
pub(crate) const MAX_PROBLEMS: usize = 20;
/// Messages stay under 4,000 characters, also when counted in UTF-16 units or bytes.
const MESSAGE_BYTES: usize = 3_900;

/// A refused call. Unless the reason is [`Reason::OutcomeUnknown`], nothing was changed.
///
/// It serializes as `{"ok": false, "reason": ..., "note": ..., ...}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) Box<Refusal>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Refusal {
    pub(crate) reason: Reason,
    pub(crate) message: String,
    /// The message without its diff or advice, for contexts where those would not apply.
    pub(crate) brief: Option<String>,
    /// Whether the message says more than its problems do, and so must not be rebuilt from them.
    pub(crate) is_worded: bool,
    pub(crate) problems: Vec<Problem>,
    pub(crate) problem_count: usize,
    pub(crate) current_version: Option<u64>,
    pub(crate) diff: Option<String>,
    pub(crate) command_id: Option<String>,
    pub(crate) patch: Option<String>,
    /// What `accept_suggestion` takes, where a toolbox offers that.
    pub(crate) suggestion_id: Option<String>,
    /// On a conflict, the JSON of the item as it is now.
    pub(crate) item: Option<String>,
    /// Which command of a batch of writes to items was refused.
    pub(crate) failed_index: Option<usize>,
}

impl Error {
    pub(crate) fn new(reason: Reason, message: impl AsRef<str>) -> Self {
        Self(Box::new(Refusal {
            reason,
            message: cut(message.as_ref(), MESSAGE_BYTES).into_owned(),
            brief: None,
            is_worded: false,
            problems: Vec::new(),
            problem_count: 0,
            current_version: None,
            diff: None,
            command_id: None,
            patch: None,
            suggestion_id: None,
            item: None,
            failed_index: None,
        }))
    }

    /// A refusal whose message opens by saying that nothing was changed.
    pub(crate) fn unchanged(reason: Reason, message: impl fmt::Display) -> Self {
        Self::new(reason, format!("{UNCHANGED} {message}"))
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::unchanged(Reason::InvalidInput, message)
    }

    pub(crate) fn bad_offset(bad: BadOffset, offset: usize, text: Text<'_>, unit: Unit) -> Self {
        Self::unchanged(Reason::InvalidRange, format!("Offset {offset} {}.", bad.explain(text, unit)))
    }

    /// A refusal of a batch in which `count` edits failed. `problems` has the first of them.
    pub(crate) fn of_edits(problems: Vec<Problem>, count: usize) -> Self {
        let reason = problems.first().map_or(Reason::InvalidInput, |problem| problem.reason);
        let mut error = Self::new(reason, super::report::batch(&problems, count, MESSAGE_BYTES));
        error.0.problems = problems;
        error.0.problem_count = count;
        error
    }

    /// The same refusal, as that of a batch in which this command failed.
    #[cfg(feature = "store")]
    pub(crate) fn of_command(mut self, index: usize) -> Self {
        if self.reason().kind() != ErrorKind::Store {
            let message = format!("{UNCHANGED} Command {index}: {}", self.cause_alone());
            (self.0.message, self.0.failed_index) = (cut(&message, MESSAGE_BYTES).into_owned(), Some(index));
        }
        self
    }

    /// Attaches a diff of what has changed since the caller read the text.
    pub(crate) fn with_diff(mut self, diff: String) -> Self {
        if !diff.is_empty() {
            let message = cut(&format!("{self} Changed since:\n{diff}"), MESSAGE_BYTES).into_owned();
            self.0.brief = Some(std::mem::replace(&mut self.0.message, message));
        }
        self.0.diff = Some(diff);
        self
    }

    #[cfg(any(feature = "store", feature = "tools"))]
    pub(crate) fn brief(&self) -> &str {
        self.0.brief.as_deref().unwrap_or(self.message())
    }

    /// The message without its opening "Nothing was changed."
    #[cfg(feature = "workspace")]
    pub(crate) fn cause_alone(&self) -> &str {
        self.message().trim_start_matches(UNCHANGED).trim_start()
    }

    /// Why the call was refused.
    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    /// The whole explanation, under 4,000 characters.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The index in the input of the first failing edit.
    pub fn index(&self) -> Option<usize> {
        let of_edit = self.0.problems.first().filter(|problem| problem.subject != Subject::File);
        of_edit.map(|problem| problem.index).or(self.0.failed_index)
    }

    /// The first 20 failing edits. In a workspace, each further failing file has one too, up to 1,000.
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

    /// The whole patch with each failing hunk replaced by its suggestion, if every problem has one.
    pub fn patch(&self) -> Option<&str> {
        self.0.patch.as_deref()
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
        let shown = |problem: &Problem| {
            let mut shown = serde_json::to_value(problem).unwrap_or_default();
            problem.hunk.iter().for_each(|hunk| shown["suggestion"] = hunk.as_str().into());
            shown
        };
        map.serialize_entry("problems", &self.problems().iter().map(shown).collect::<Vec<_>>())?;
        map.serialize_entry("problem_count", &self.problem_count())?;
        if let Some(version) = self.current_version() {
            map.serialize_entry("current_version", &version)?;
            if self.reason().kind() == ErrorKind::Conflict {
                map.serialize_entry("expected_version", &version)?;
            }
        }
        let Refusal { diff, command_id, patch, suggestion_id, .. } = &*self.0;
        for (name, value) in
            [("diff", diff), ("command_id", command_id), ("patch", patch), ("suggestion_id", suggestion_id)]
        {
            value.iter().try_for_each(|value| map.serialize_entry(name, value))?;
        }
        if let Some(item) = &self.0.item {
            map.serialize_entry("item", &serde_json::from_str::<&serde_json::value::RawValue>(item).ok())?;
        }
        self.0.failed_index.iter().try_for_each(|index| map.serialize_entry("failed_index", index))?;
        map.end()
    }
}
