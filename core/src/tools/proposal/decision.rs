//! What a person decided, and how the model is told.

use serde::{Deserialize, Serialize};

use crate::change::abridge::abridge;
use crate::text::quote::{cut, quote_path};
use crate::workspace::file_diff::Choice;
use crate::{Error, Reason};

const NOTE_BYTES: usize = 2000;
/// Bytes of rejected hunks, after which only their count is given.
const SHOWN_BYTES: usize = 3000;

/// What a person decided about a proposal. The default accepts all of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    /// The ids of the hunks to write. An empty list rejects the proposal.
    pub hunks: Option<Vec<String>>,
    /// The person's word to the model.
    pub note: Option<String>,
}

impl Decision {
    pub(crate) fn rejects_all(&self) -> bool {
        self.hunks.as_ref().is_some_and(Vec::is_empty)
    }

    fn told(&self) -> Option<String> {
        let note = self.note.as_deref().map(str::trim).filter(|note| !note.is_empty())?;
        Some(format!("The person says: {}", cut(note, NOTE_BYTES)))
    }

    pub(super) fn rejection(&self) -> Error {
        let advice = self.told().unwrap_or("Do not send it again; ask what they want instead.".to_owned());
        Error::unchanged(Reason::Rejected, format!("The person rejected this change. {advice}"))
    }

    /// What follows the reply to a commit, if anything.
    pub(super) fn postscript(&self, choice: Option<&Choice<'_>>) -> Option<String> {
        let rejected = choice.map_or(&[][..], |choice| &choice.rejected);
        let (mut text, mut shown) = (String::new(), 0);
        for (file, hunk) in rejected {
            if text.len() < SHOWN_BYTES {
                text += &format!("In {}:\n{}", quote_path(&file.path), abridge(&hunk.diff, SHOWN_BYTES / 3));
                shown += 1;
            }
        }
        text.extend((shown < rejected.len()).then(|| format!("[and {} more]\n", rejected.len() - shown)));
        let heading = "The person accepted only part of your change. These parts were rejected, and were not written:\n";
        let parts =
            [(!rejected.is_empty()).then(|| [heading, text.trim_end_matches('\n')].concat()), self.told()];
        parts.into_iter().flatten().reduce(|first, second| format!("{first}\n{second}"))
    }
}
