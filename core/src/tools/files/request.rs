//! A model's file write in one form, whichever tool it called.

use serde::{Deserialize, Serialize};

use crate::messages::MessageTerms;
use crate::workspace::{ApplyPatch, Operation, ReplaceInFiles, WriteOptions};
use crate::{AnyEdit, Edit, Error};

/// Its JSON is hashed into the stored command ids that identify a resend, so its serialised names must not change.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum WriteRequest {
    Operation(Operation),
    /// The form in which a conversation's exported state has a suggestion.
    Operations(Vec<Operation>),
    Patch(ApplyPatch),
    Replace(ReplaceInFiles),
    Insert {
        path: String,
        after: usize,
        lines: String,
    },
    /// Moves a file or a whole folder, or deletes it if there is no `to`.
    #[serde(rename = "Shift")]
    MoveOrDelete {
        path: String,
        to: Option<String>,
    },
    Undo {
        change: Option<u64>,
        path: Option<String>,
    },
}

/// The family of the tool that was called, which decides the wording of its reply.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ToolStyle {
    Native,
    Editor,
    Memory,
    Patch,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WriteCall {
    pub(crate) request: WriteRequest,
    pub(crate) style: ToolStyle,
    pub(crate) options: WriteOptions,
}

impl ToolStyle {
    pub(crate) fn terms(self, offers_read: bool) -> MessageTerms {
        let own =
            MessageTerms { reader: "`read_file`", since: "you read it", or_rebase: "", ..MessageTerms::OWN };
        match self {
            Self::Editor | Self::Memory => {
                MessageTerms { old: "`old_str`", all: None, reader: "`view`", ..own }
            }
            Self::Patch if !offers_read => MessageTerms { reader: "your other tools", ..own },
            _ => own,
        }
    }
}

impl WriteRequest {
    pub(crate) fn replaces_all(&self) -> bool {
        let is_all = |edit: &AnyEdit| matches!(edit, AnyEdit::Edit(Edit::String(edit)) if edit.replace_all);
        matches!(self, Self::Operation(Operation::Edit(request)) if request.edits.iter().any(is_all))
            || matches!(self, Self::Replace(_))
    }

    pub(crate) fn moves_lines(&self) -> bool {
        matches!(self, Self::Operation(Operation::MoveLines(_)))
    }

    /// This request with each suggestion in its edit's place, if every problem has one.
    pub(crate) fn corrected(&self, refusal: &Error) -> Option<Self> {
        match self {
            Self::Patch(request) => {
                Some(Self::Patch(ApplyPatch { patch: refusal.patch()?.to_owned(), format: request.format }))
            }
            Self::Operation(Operation::Edit(request)) => {
                let mut request = request.clone();
                request.edits = with_suggestions(request.edits, refusal, Some)?;
                Some(Self::Operation(Operation::Edit(request)))
            }
            _ => None,
        }
    }
}

pub(crate) fn with_suggestions<E>(
    mut edits: Vec<E>,
    refusal: &Error,
    convert: fn(AnyEdit) -> Option<E>,
) -> Option<Vec<E>> {
    for problem in refusal.problems() {
        *edits.get_mut(problem.index)? = convert(problem.suggestion.clone()?)?;
    }
    (refusal.problem_count() > 0 && refusal.problem_count() == refusal.problems().len()).then_some(edits)
}
