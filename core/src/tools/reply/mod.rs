//! How a call ended, as data and as text.

mod listing;
mod numbered;
mod outline;
pub(super) mod plain;
pub(super) mod read;
mod search;
pub(super) mod write;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct ToolReply {
    /// Short plain text, worded as that tool's replies usually are.
    pub text: String,
    /// Whether the call was refused.
    pub is_error: bool,
    /// The result or the refusal as a JSON object, which is what `call` gives.
    #[serde(serialize_with = "write_raw", deserialize_with = "read_raw")]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub data: String,
}

fn write_raw<S: Serializer>(json: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::from_str::<&RawValue>(json).map_err(serde::ser::Error::custom)?.serialize(serializer)
}

fn read_raw<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(Box::<RawValue>::deserialize(deserializer)?.get().to_owned())
}

impl From<Error> for ToolReply {
    fn from(error: Error) -> Self {
        Self { text: plain::refusal(&error), is_error: true, data: to_json(&error) }
    }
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

    /// What adapters and MCP show a model, and whether it is a refusal: the reply of a tool that words its own, and
    /// otherwise the data as JSON.
    #[cfg(any(feature = "cli", feature = "host"))]
    pub(crate) fn shown(self, replies_in_text: bool) -> (String, bool) {
        if replies_in_text {
            let ToolReply { text, is_error, .. } = self.reply();
            return (text, is_error);
        }
        let Answer { json, refusal } = self.answer();
        (json, refusal.is_some())
    }

    pub(crate) fn reply(self) -> ToolReply {
        self.0.map_or_else(ToolReply::from, |Output { json, text, .. }| {
            let text = text.map_or_else(
                || plain::data(&json),
                |mut text| {
                    text.truncate(text.strip_suffix('\n').unwrap_or(&text).len());
                    text
                },
            );
            ToolReply { text, is_error: false, data: json }
        })
    }
}
