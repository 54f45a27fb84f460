//! JSON objects kept as text, so that key order and big numbers survive.

use std::collections::HashSet;

use serde_json::value::RawValue;

use crate::text::quote::quote;
use crate::{Error, Reason, Result, limits};

/// The name of a serde newtype that takes any JSON object, as its compact text.
#[cfg(feature = "tools")]
pub(crate) const OBJECT_AS_TEXT: &str = "Manifest";

/// Validates a JSON object and strips the whitespace between its tokens. `what` names it in errors.
pub(crate) fn compact_object(what: &str, json: &str) -> Result<String> {
    let refuse = |cause: String| Error::invalid(format!("{what} {cause}."));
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
                return Err(too_deep(what));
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
        limits::check_bytes(what, compact.len(), limits::MANIFEST_BYTES)?;
    }
    Ok(compact)
}

/// In bytes.
#[cfg(feature = "store")]
pub(crate) fn longest_number(json: &str) -> usize {
    tokens(json).filter(|token| !token.starts_with('"')).map(str::len).max().unwrap_or(0)
}

pub(crate) fn too_deep(what: &str) -> Error {
    let message = format!("{what} is nested more than {} levels deep. Flatten it.", limits::MANIFEST_DEPTH);
    Error::unchanged(Reason::LimitExceeded, message)
}

#[cfg(feature = "tools")]
pub(crate) fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("results are plain data")
}

/// The name that a plain enum's variant has in JSON.
pub fn name_of(variant: impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| Some(name.as_str()?.to_owned())).unwrap_or_default()
}

/// Escapes the raw line breaks and tabs that models put inside JSON strings, where they are unambiguous.
#[cfg(feature = "tools")]
pub(crate) fn with_escaped_controls(json: &str) -> std::borrow::Cow<'_, str> {
    if memchr::memchr3(b'\n', b'\r', b'\t', json.as_bytes()).is_none() {
        return json.into();
    }
    let (mut repaired, mut from, mut in_string, mut is_escaped) = (String::new(), 0, false, false);
    for (at, byte) in json.bytes().enumerate() {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = true,
            b'"' => in_string ^= true,
            b'\n' | b'\r' | b'\t' if in_string => {
                repaired.extend([&json[std::mem::replace(&mut from, at + 1)..at], &format!("\\u{byte:04x}")]);
            }
            _ => {}
        }
    }
    if from == 0 { json.into() } else { (repaired + &json[from..]).into() }
}

/// Replaces each `NaN` and `Infinity`, which Python's `json` writes, with a 0 padded to the same length.
pub(crate) fn with_finite_numbers(json: &str) -> std::borrow::Cow<'_, str> {
    let mut finite = std::borrow::Cow::from(json);
    if json.contains("NaN") || json.contains("Infinity") {
        for token in tokens(json).filter(|token| ["NaN", "Infinity", "-Infinity"].contains(token)) {
            let start = token.as_ptr().addr() - json.as_ptr().addr();
            finite.to_mut().replace_range(start..start + token.len(), &format!("{:1$}", "0", token.len()));
        }
    }
    finite
}

/// Compact JSON with one value to a line, for files and diffs.
pub(crate) fn pretty(json: &str) -> String {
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

/// The tokens of JSON, stopping at an unterminated string.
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
