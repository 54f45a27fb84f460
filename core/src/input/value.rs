//! A value as it was sent, keeping anything that is wrong with it so that an error can describe it.

use std::fmt;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::text::quote::{cut, quote};
use crate::{Error, Result, json, limits};

/// The key of the placeholder object that the Node binding writes for a value that JSON cannot hold.
const FOREIGN_KEY: &str = "\0unsupported";

/// A limit that a value is over, noticed before it was converted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    /// A list with too many items.
    Items,
    /// Too many levels of nesting, or a cycle.
    Depth,
    /// Too long a string.
    Bytes,
}

/// An argument.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    /// `null`, `None` or `undefined`.
    Null,
    /// A boolean.
    Bool(bool),
    /// A whole number that is not negative.
    Count(u64),
    /// Any other finite number, as JSON text.
    Number(String),
    /// A string.
    Text(String),
    /// A string with a lone surrogate.
    BrokenText,
    /// A list.
    List(Vec<Self>),
    /// An object's fields, in order, repeated ones too.
    Object(Vec<(String, Self)>),
    /// Valid JSON that is parsed lazily, one level at a time.
    Json(&'a RawValue),
    /// Anything else, as a message would name it.
    Foreign(String),
    /// Something over a limit.
    Excess(Excess),
}

impl<'a> Value<'a> {
    /// Checks that `json` is valid JSON. `what` names it in the error.
    pub fn from_json(json: &'a str, what: &str) -> Result<Self> {
        let raw = serde_json::from_str(json.trim_start_matches('\u{FEFF}'));
        raw.map(Self::Json).map_err(|error| Error::invalid(format!("{what} is not valid JSON: {error}.")))
    }

    /// The outermost level of a `Json` value; `None` for any other.
    pub(crate) fn expand(&self) -> Option<Self> {
        let &Self::Json(raw) = self else { return None };
        let json = raw.get();
        Some(match json.as_bytes().first()? {
            b'n' => Self::Null,
            b't' | b'f' => Self::Bool(json == "true"),
            b'"' => serde_json::from_str(json).map_or(Self::BrokenText, Self::Text),
            // The JSON is valid, so only a list's length or a key's surrogate can stop these.
            b'[' => raw.deserialize_seq(Level).unwrap_or(Self::Excess(Excess::Items)),
            b'{' => raw.deserialize_map(Level).unwrap_or(Self::BrokenText),
            _ => json.parse().map_or_else(|_| Self::Number(json.to_owned()), Self::Count),
        })
    }

    /// An object's field of this name, if that is a string.
    pub(crate) fn text_field(&self, name: &str) -> Option<String> {
        let expanded = self.expand();
        let Self::Object(fields) = expanded.as_ref().unwrap_or(self) else { return None };
        let (_, value) = fields.iter().find(|(key, _)| key == name)?;
        if let Self::Text(text) = value.expand().as_ref().unwrap_or(value) {
            Some(text.clone())
        } else {
            None
        }
    }

    /// The value as a message names it.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Null => "null".to_owned(),
            Self::Bool(flag) => flag.to_string(),
            Self::Count(count) => count.to_string(),
            Self::Number(spelling) | Self::Foreign(spelling) => cut(spelling, 60).into_owned(),
            Self::Text(text) => format!("the string {}", quote(text)),
            Self::BrokenText => "a string with a lone surrogate".to_owned(),
            Self::List(_) | Self::Excess(_) => "a list".to_owned(),
            Self::Object(_) => "an object".to_owned(),
            Self::Json(_) => self.expand().map(|value| value.describe()).unwrap_or_default(),
        }
    }

    /// Appends the value as JSON. `what` names it in errors.
    pub(crate) fn write_json(&self, what: &str, json: &mut String) -> Result<()> {
        let string = |text: &str| serde_json::Value::from(text).to_string();
        match self {
            Self::Null | Self::Bool(_) | Self::Count(_) => *json += &self.describe(),
            Self::Number(spelling) => *json += spelling,
            Self::Text(text) => *json += &string(text),
            Self::List(items) => {
                json.push('[');
                for (index, item) in items.iter().enumerate() {
                    *json += if index > 0 { "," } else { "" };
                    item.write_json(what, json)?;
                }
                json.push(']');
            }
            Self::Object(fields) => {
                json.push('{');
                for (index, (key, value)) in fields.iter().enumerate() {
                    *json += &format!("{}{}:", if index > 0 { "," } else { "" }, string(key));
                    value.write_json(what, json)?;
                }
                json.push('}');
            }
            Self::Json(raw) => match raw.get().find("{\"\\u0000unsupported\":") {
                Some(at) => {
                    let mut rest = serde_json::Deserializer::from_str(&raw.get()[at..]);
                    return Err(rest.deserialize_map(Level).unwrap_or(Self::BrokenText).refuse_in_json(what));
                }
                None => *json += raw.get(),
            },
            other => return Err(other.refuse_in_json(what)),
        }
        Ok(())
    }

    fn refuse_in_json(&self, what: &str) -> Error {
        match self {
            Self::Excess(excess) => excess.refuse(what),
            _ => Error::invalid(format!("{what} holds {}, which JSON cannot keep.", self.describe())),
        }
    }
}

impl Excess {
    /// The refusal of `what`.
    pub fn refuse(self, what: &str) -> Error {
        match self {
            Self::Items => {
                let message =
                    format!("{what} has over {} items. Split them over several calls.", limits::EDITS);
                Error::unchanged(crate::Reason::LimitExceeded, message)
            }
            Self::Depth => json::too_deep(what),
            Self::Bytes => limits::too_large(what, limits::TEXT_BYTES),
        }
    }
}

/// Reads one level of a list or an object, and leaves its members as JSON.
struct Level;

impl<'a> Visitor<'a> for Level {
    type Value = Value<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Value<'a>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            if items.len() == limits::EDITS {
                return Err(serde::de::Error::custom("too many items"));
            }
            items.push(Value::Json(item));
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Value<'a>, A::Error> {
        let mut fields = Vec::new();
        while let Some((key, value)) = object.next_entry::<String, &RawValue>()? {
            if fields.len() <= limits::EDITS {
                fields.push((key, Value::Json(value)));
            }
        }
        if fields.len() > limits::EDITS {
            return Ok(Value::Excess(Excess::Items));
        }
        let foreign =
            fields.first().filter(|(key, _)| key == FOREIGN_KEY).and_then(|(_, what)| what.expand());
        Ok(match foreign {
            Some(Value::Text(what)) => match what.as_str() {
                "items" => Value::Excess(Excess::Items),
                "depth" => Value::Excess(Excess::Depth),
                "bytes" => Value::Excess(Excess::Bytes),
                _ => Value::Foreign(what),
            },
            _ => Value::Object(fields),
        })
    }
}
