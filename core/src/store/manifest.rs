//! An app's manifest: a JSON object kept as text, so that key order and big numbers survive.

use std::collections::HashSet;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::text::quote::quote;
use crate::{Error, Result, limits};

/// A JSON object, without the whitespace between its tokens. It serializes as that object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest(pub(super) String);

impl Manifest {
    /// Reads JSON text, which may start with a BOM.
    ///
    /// # Errors
    /// Anything but one JSON object within the limits, without a repeated key or a lone surrogate.
    pub fn parse(json: &str) -> Result<Self> {
        let refuse = |cause: String| Error::invalid(format!("`manifest` {cause}."));
        let json = json.trim_start_matches('\u{FEFF}');
        let raw: &RawValue =
            serde_json::from_str(json).map_err(|error| refuse(format!("is not JSON: {error}")))?;
        if !raw.get().starts_with('{') {
            return Err(refuse(format!("must be a JSON object, not {}", quote(raw.get()))));
        }
        let mut compact = String::new();
        let mut keys: Vec<HashSet<String>> = Vec::new();
        let mut tokens = tokens(raw.get()).peekable();
        while let Some(token) = tokens.next() {
            match token {
                "{" | "[" if keys.len() == limits::MANIFEST_DEPTH => {
                    return Err(Self::too_deep("`manifest`"));
                }
                "{" | "[" => keys.push(HashSet::new()),
                "}" | "]" => drop(keys.pop()),
                _ => {}
            }
            if token.starts_with('"') {
                let text: String = serde_json::from_str(token)
                    .map_err(|_| refuse(format!("has a lone surrogate in {}", quote(token))))?;
                compact += &serde_json::Value::from(text.as_str()).to_string();
                if tokens.peek() == Some(&":") && keys.last_mut().is_some_and(|keys| !keys.insert(text)) {
                    return Err(refuse(format!("repeats the key {}", quote(token.trim_matches('"')))));
                }
            } else {
                compact += token;
            }
            limits::check_bytes("`manifest`", compact.len(), limits::MANIFEST_BYTES)?;
        }
        Ok(Self(compact))
    }

    /// The object as compact JSON text.
    pub fn as_json(&self) -> &str {
        &self.0
    }

    pub(crate) fn too_deep(what: &str) -> Error {
        let message =
            format!("{what} is nested more than {} levels deep. Flatten it.", limits::MANIFEST_DEPTH);
        Error::unchanged(crate::Reason::LimitExceeded, message)
    }
}

/// Compact JSON with one value to a line, for files and diffs.
pub(super) fn pretty(json: &str) -> String {
    let mut text = String::new();
    let (mut depth, mut previous) = (0, "");
    for token in tokens(json) {
        let (opened, closes) = (matches!(previous, "{" | "["), matches!(token, "}" | "]"));
        depth = (depth + usize::from(opened)).saturating_sub(usize::from(closes));
        if previous == "," || opened != closes {
            text += &format!("\n{}", "  ".repeat(depth));
        }
        text += if token == ":" { ": " } else { token };
        previous = token;
    }
    if text.is_empty() { text } else { text + "\n" }
}

/// The tokens of valid JSON.
fn tokens(mut json: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        json = json.trim_ascii_start();
        let mut escaped = false;
        let mut closes_string = |byte| {
            !std::mem::replace(&mut escaped, false) && {
                escaped = byte == b'\\';
                byte == b'"'
            }
        };
        let length = match json.as_bytes().first()? {
            b'"' => 2 + json.bytes().skip(1).position(&mut closes_string)?,
            b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
            _ => json.find([',', '}', ']', ' ', '\t', '\r', '\n']).unwrap_or(json.len()),
        };
        let (token, rest) = json.split_at(length);
        json = rest;
        Some(token)
    })
}

impl Serialize for Manifest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

/// From a string of JSON text, since a generic deserializer would round big numbers.
impl<'de> Deserialize<'de> for Manifest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(rename = "Manifest")]
        struct JsonText(String);
        Self::parse(&JsonText::deserialize(deserializer)?.0).map_err(serde::de::Error::custom)
    }
}

#[cfg(feature = "tools")]
impl schemars::JsonSchema for Manifest {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Manifest".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "object" })
    }
}
