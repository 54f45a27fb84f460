//! A serde deserializer over [`Value`] whose errors name the edit, the field and the mend.

use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::{Excess, Manner, Value};
use crate::error::MAX_PROBLEMS;
use crate::store::Manifest;
use crate::text::quote::{nearest, quote};
use crate::{Error, Problem, Reason, Result};

/// Names that models send for a field, where the request has no field of that name.
const ALIASES: [(&str, &str); 4] =
    [("name", "app"), ("app", "name"), ("returned", "length"), ("hash", "expect_hash")];

#[derive(Debug)]
pub(super) enum Failure {
    /// A sentence about one value, still to be placed.
    Flaw(String),
    Refusal(Error),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flaw(message) => message.fmt(formatter),
            Self::Refusal(error) => error.fmt(formatter),
        }
    }
}

impl std::error::Error for Failure {}

impl de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Flaw(message.to_string())
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Flaw(format!("`{field}` is missing or null, and is required."))
    }
}

type Outcome<T> = Result<T, Failure>;
/// Reads one edit and keeps only the verdict.
type EditCheck = fn(Reader<'_>) -> Outcome<()>;

#[derive(Clone, Copy)]
pub(super) struct Reader<'v> {
    value: &'v Value<'v>,
    /// The field that holds the value, empty at the top, and the value's index if that is a list.
    place: (&'static str, Option<usize>),
    manner: Manner,
    check_edit: EditCheck,
}

impl<'v> Reader<'v> {
    pub(super) fn new(value: &'v Value<'v>, manner: Manner, check_edit: EditCheck) -> Self {
        Self { value, place: ("", None), manner, check_edit }
    }

    pub(super) fn read<T: DeserializeOwned>(self) -> Result<T> {
        T::deserialize(self).map_err(|failure| match failure {
            Failure::Flaw(message) => Error::invalid(message),
            Failure::Refusal(error) => error,
        })
    }

    fn at<'w>(self, value: &'w Value<'w>, place: (&'static str, Option<usize>)) -> Reader<'w> {
        Reader { value, place, manner: self.manner, check_edit: self.check_edit }
    }

    fn is_lenient(self) -> bool {
        self.manner == Manner::Lenient
    }

    fn name(self) -> String {
        match self.place {
            ("", _) => "The arguments".to_owned(),
            ("edits", Some(_)) => "The edit".to_owned(),
            (field, Some(index)) => format!("`{field}[{index}]`"),
            (field, None) => format!("`{field}`"),
        }
    }

    /// Runs `read` on the value, taken apart if it is JSON.
    fn with<T>(self, read: impl FnOnce(&Value<'_>) -> Outcome<T>) -> Outcome<T> {
        match self.value.expand().as_ref().unwrap_or(self.value) {
            Value::Excess(excess @ (Excess::Items | Excess::Bytes)) => {
                Err(Failure::Refusal(excess.refuse(&self.name())))
            }
            Value::BrokenText => Err(Failure::Flaw(format!(
                "{} has a lone surrogate, which is half of a character. Send whole characters.",
                self.name()
            ))),
            value => read(value),
        }
    }

    /// The same, but a model's JSON text stands for the list or object that it spells.
    fn with_structure<T>(self, read: impl FnOnce(&Value<'_>) -> Outcome<T>) -> Outcome<T> {
        self.with(|value| match value {
            Value::Text(json) if self.is_lenient() && json.trim_start().starts_with(['[', '{']) => {
                let parsed = Value::from_json(json, &format!("{}, as text,", self.name()))
                    .map_err(Failure::Refusal)?;
                self.at(&parsed, self.place).with(read)
            }
            value => read(value),
        })
    }

    fn wrong<T>(self, wanted: &str, value: &Value<'_>) -> Outcome<T> {
        Err(Failure::Flaw(format!("{} must be {wanted}, not {}.", self.name(), value.describe())))
    }

    fn count(self) -> Outcome<u64> {
        // Too large to hold is past any end and any version, so it saturates and is refused there.
        let whole = |spelling: &str| {
            let (digits, fraction) =
                spelling.split_once('.').filter(|_| self.is_lenient()).unwrap_or((spelling, "0"));
            let is_whole = !digits.is_empty()
                && digits.bytes().all(|b| b.is_ascii_digit())
                && !fraction.is_empty()
                && fraction.bytes().all(|b| b == b'0');
            is_whole.then(|| digits.parse().unwrap_or(u64::MAX))
        };
        self.with(|value| {
            let count = match value {
                Value::Count(count) => Some(*count),
                Value::Number(spelling) => whole(spelling),
                Value::Text(spelling) if self.is_lenient() => whole(spelling),
                _ => None,
            };
            count.map_or_else(|| self.wrong("a whole number, 0 or more", value), Ok)
        })
    }

    /// The fields that are not null, under their own names.
    fn fields<'w>(
        self,
        sent: &'w [(String, Value<'w>)],
        known: &'static [&'static str],
    ) -> Outcome<Vec<(&'static str, Reader<'w>)>> {
        let mut fields: Vec<(&'static str, Reader<'w>)> = Vec::with_capacity(sent.len());
        for (index, (key, value)) in sent.iter().enumerate() {
            let own = |key: &str| known.iter().copied().find(|&field| field == key);
            let alias = || {
                ALIASES
                    .iter()
                    .find(|(alias, _)| alias == key && self.is_lenient())
                    .and_then(|(_, field)| own(field))
            };
            let Some(field) = own(key).or_else(alias) else {
                let near = nearest(key, known.iter().copied()).unwrap_or_default();
                return Err(Failure::Flaw(format!(
                    "{} is not a field here; the nearest is `{near}`. The fields are {}.",
                    quote(key),
                    known.join(", ")
                )));
            };
            if sent[..index].iter().any(|(earlier, _)| earlier == key) {
                return Err(Failure::Flaw(format!("`{key}` is sent twice. Send it once.")));
            } else if is_null(value) {
                continue;
            }
            let reader = self.at(value, (field, None));
            match fields.iter().find(|(other, _)| *other == field) {
                None => fields.push((field, reader)),
                Some((_, first)) if first.agrees_with(reader) => {}
                Some(_) => {
                    return Err(Failure::Flaw(format!(
                        "`{field}` is sent under two names, with different values. Send one."
                    )));
                }
            }
        }
        Ok(fields)
    }

    fn agrees_with(self, other: Self) -> bool {
        let text = |reader| <String as de::Deserialize>::deserialize(reader).ok();
        self.count().is_ok_and(|count| other.count().is_ok_and(|other| other == count))
            || text(self).is_some_and(|own| Some(own) == text(other))
    }

    /// The refusal that lists every malformed edit.
    fn malformed_edits(self, edits: &[Value<'_>]) -> Failure {
        let (mut problems, mut count) = (Vec::new(), 0);
        for (index, edit) in edits.iter().enumerate() {
            match (self.check_edit)(self.at(edit, ("edits", Some(index)))) {
                Ok(()) => continue,
                Err(Failure::Flaw(message)) if count < MAX_PROBLEMS => {
                    problems.push(Problem::new(index, Reason::InvalidInput, message))
                }
                Err(Failure::Flaw(_)) => {}
                Err(refusal) => return refusal,
            }
            count += 1;
        }
        Failure::Refusal(Error::of_edits(problems, count))
    }
}

fn is_null(value: &Value<'_>) -> bool {
    matches!(value, Value::Null) || matches!(value, Value::Json(raw) if raw.get() == "null")
}

impl<'v> IntoDeserializer<'_, Failure> for Reader<'v> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Outcome<V::Value> {
        self.wrong("of a type that a request has", self.value)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_u64(self.count()?.min(usize::MAX as u64))
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_f64(self.with(|value| {
            let number = match value {
                Value::Count(count) => Some(*count as f64),
                Value::Number(spelling) => spelling.parse().ok().filter(|&number| number >= 0.0),
                _ => None,
            };
            number.map_or_else(|| self.wrong("a number, 0 or more", value), Ok)
        })?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_bool(self.with(|value| match value {
            Value::Bool(flag) => Ok(*flag),
            Value::Text(word) if self.is_lenient() && word.eq_ignore_ascii_case("true") => Ok(true),
            Value::Text(word) if self.is_lenient() && word.eq_ignore_ascii_case("false") => Ok(false),
            _ => self.wrong("true or false", value),
        })?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if let Some(Value::Text(text)) = self.value.expand() {
            return visitor.visit_string(text);
        }
        self.with(|value| match value {
            Value::Text(text) => visitor.visit_str(text),
            _ => self.wrong("a string", value),
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.with(|value| match value {
            Value::Text(name) if names.contains(&name.as_str()) => {
                visitor.visit_enum(name.as_str().into_deserializer())
            }
            _ => self.wrong(&format!("one of \"{}\"", names.join("\", \"")), value),
        })
    }

    /// The manifest is the one newtype that a request has.
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Outcome<V::Value> {
        let mut json = String::new();
        self.with(|value| match value {
            Value::Text(text) => {
                json.clone_from(text);
                Ok(())
            }
            _ => self.value.write_manifest(&mut json).map_err(Failure::Refusal),
        })?;
        let manifest = Manifest::parse(&json).map_err(Failure::Refusal)?;
        visitor.visit_newtype_struct(manifest.as_json().into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.with_structure(|value| {
            let items = match value {
                Value::List(items) => items,
                lone if self.is_lenient() => std::slice::from_ref(lone),
                _ => return self.wrong("a list", value),
            };
            let readers =
                items.iter().enumerate().map(|(index, item)| self.at(item, (self.place.0, Some(index))));
            visitor.visit_seq(SeqDeserializer::new(readers)).map_err(|failure| match failure {
                Failure::Flaw(_) if self.place.0 == "edits" => self.malformed_edits(items),
                failure => failure,
            })
        })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.with_structure(|value| {
            let sent = match value {
                Value::Object(sent) => &sent[..],
                Value::Null if self.place.0.is_empty() => &[],
                _ => return self.wrong("an object", value),
            };
            visitor.visit_map(MapDeserializer::new(self.fields(sent, known)?.into_iter()))
        })
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 char str bytes byte_buf unit unit_struct tuple tuple_struct map identifier ignored_any
    }
}
