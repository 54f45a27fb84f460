//! How a call ended, as data and as text.

mod listing;
mod numbered;
mod plain;
pub(super) mod read;
pub(super) mod write;

use serde::Serialize;

use super::context::Output;
use crate::json::to_json;
use crate::{Error, Reason, Result};

/// A tool's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answer {
    /// A JSON object with `ok`, to show to the model.
    pub json: String,
    /// Why the call was refused, if it was.
    pub refusal: Option<Reason>,
}

/// What a model should read of a call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct ToolReply {
    /// Short plain text, worded as that tool's replies usually are.
    pub text: String,
    /// Whether the call was refused.
    pub is_error: bool,
}

impl From<Error> for Answer {
    fn from(error: Error) -> Self {
        Self { json: to_json(&error), refusal: Some(error.reason()) }
    }
}

pub(crate) struct ToolOutcome(pub(crate) Result<Output>);

impl ToolOutcome {
    pub(crate) fn answer(self) -> Answer {
        self.0.map_or_else(Answer::from, |output| Answer { json: output.json, refusal: None })
    }

    /// What adapters and MCP show a model: the reply of a tool that words its own, and otherwise the data as JSON.
    #[cfg(any(feature = "cli", feature = "host"))]
    pub(crate) fn shown(self, replies_in_text: bool) -> ToolReply {
        if replies_in_text {
            return self.reply();
        }
        let Answer { json, refusal } = self.answer();
        ToolReply { text: json, is_error: refusal.is_some() }
    }

    pub(crate) fn reply(self) -> ToolReply {
        match self.0 {
            Ok(Output { text: Some(text), .. }) => {
                ToolReply { text: text.strip_suffix('\n').unwrap_or(&text).to_owned(), is_error: false }
            }
            Ok(Output { json, .. }) => ToolReply { text: plain::data(&json), is_error: false },
            Err(error) => ToolReply { text: plain::refusal(&error), is_error: true },
        }
    }
}
