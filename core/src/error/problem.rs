//! One failing edit of a refused call.

use serde::Serialize;

use super::reason::{Cause, Reason};
use crate::AnyEdit;

/// In the hosts' types, an edit in whichever form was sent.
#[cfg(feature = "host")]
#[derive(schemars::JsonSchema)]
struct Sent;

/// One place that an edit could mean.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Candidate {
    /// Its line, from 1.
    pub line: usize,
    /// Its column in code points, from 1.
    pub column: usize,
    /// The edit that changes this place alone.
    #[cfg_attr(feature = "host", schemars(with = "Sent"))]
    pub edit: AnyEdit,
}

/// One failing edit, or in a workspace one failing file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Problem {
    /// The edit's place in the input, or a hunk's in its file; 0 if the problem is the file's.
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
    #[cfg_attr(feature = "host", schemars(with = "Option<Sent>"))]
    pub suggestion: Option<AnyEdit>,
    /// The places to choose from, where the choice is the caller's.
    pub matches: Vec<Candidate>,
    /// The old text that was sent, for showing beside `found`.
    pub sent: Option<String>,
    /// In a workspace, the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// In a workspace's write, the operation's place in the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<usize>,
    /// For a patch, the hunk to send in this one's place, in the patch's own format. JSON has it as `suggestion`.
    #[serde(skip)]
    pub hunk: Option<String>,
    #[serde(skip)]
    pub(crate) subject: Subject,
    /// The length in bytes of the numbered excerpt that ends the message.
    #[serde(skip)]
    pub(crate) shown: usize,
}

/// What a problem is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "workspace"), expect(dead_code, reason = "only a workspace has files"))]
pub(crate) enum Subject {
    Edit,
    /// With the hunk's byte range in the patch.
    Hunk(std::ops::Range<usize>),
    File,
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
            path: None,
            operation: None,
            hunk: None,
            subject: Subject::Edit,
            shown: 0,
        }
    }

    /// The message's sentences, and the numbered lines after them.
    pub(crate) fn parts(&self) -> (&str, &str) {
        self.message.split_at(self.message.len() - self.shown)
    }

    /// Adds a sentence.
    #[cfg(feature = "workspace")]
    pub(crate) fn advise(&mut self, advice: &str) {
        self.message.insert_str(self.message.len() - self.shown, &format!(" {advice}"));
    }
}
