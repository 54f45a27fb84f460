//! A serde deserializer over [`Value`] whose errors name the edit, the field and what to send.
//!
//! Serde buffers the fields of a tagged or untagged enum and of a `flatten`, without saying their
//! types. Those are read as they were sent: a model's `"3"` does not become 3 there.

use std::collections::HashSet;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::failure::Failure;
use super::names::{Mode, field_for, is_remark};
use super::value::{Excess, Value};
use crate::error::MAX_PROBLEMS;
use crate::{Error, Problem, Reason, Result, json, limits};

type Outcome<T> = Result<T, Failure>;
/// Deserializes one edit, only to see whether it is valid.
type EditCheck = fn(Reader<'_>) -> Outcome<()>;

#[derive(Clone, Copy)]
pub(super) struct Reader<'v> {
    value: &'v Value<'v>,
    /// The field that holds the value, empty at the top, and the value's index if that is a list.
    place: (&'v str, Option<usize>),
    depth: usize,
    mode: Mode,
    check_edit: EditCheck,
}

impl<'v> Reader<'v> {
    pub(super) fn new(value: &'v Value<'v>, mode: Mode, check_edit: EditCheck) -> Self {
        Self { value, place: ("", None), depth: 0, mode, check_edit }
    }

    pub(super) fn read<T: DeserializeOwned>(self) -> Result<T> {
        T::deserialize(self).map_err(|failure| match failure {
            Failure::Flaw(message) => Error::invalid(message),
            Failure::Refusal(error) => error,
        })
    }

    fn at<'w>(self, value: &'w Value<'w>, place: (&'w str, Option<usize>)) -> Reader<'w> {
        Reader { value, place, depth: self.depth + 1, mode: self.mode, check_edit: self.check_edit }
    }

    fn is_lenient(self) -> bool {
        self.mode == Mode::Lenient
    }

    fn name(self) -> String {
        match self.place {
            ("", _) => "The arguments".to_owned(),
            ("edits", Some(_)) => "The edit".to_owned(),
            (field, Some(index)) => format!("`{field}[{index}]`"),
            (field, None) => format!("`{field}`"),
        }
    }

    /// Runs `read` on the value, expanded by one level if it is raw JSON.
    fn with<T>(self, read: impl FnOnce(&Value<'_>) -> Outcome<T>) -> Outcome<T> {
        match self.value.expand().as_ref().unwrap_or(self.value) {
            Value::Excess(excess @ (Excess::Items | Excess::Bytes)) => {
                Err(Failure::Refusal(excess.refuse(&self.name())))
            }
            _ if self.depth > limits::MANIFEST_DEPTH => {
                Err(Failure::Refusal(Excess::Depth.refuse(&self.name())))
            }
            Value::BrokenText => Err(Failure::Flaw(format!(
                "{} has a lone surrogate, which is half of a character. Send whole characters.",
                self.name()
            ))),
            value => read(value),
        }
    }

    /// Like [`Self::with`], but in lenient mode a string that holds a JSON list or object is parsed first.
    fn with_structure<T>(self, read: impl FnOnce(&Value<'_>) -> Outcome<T>) -> Outcome<T> {
        self.with(|value| match value {
            Value::Text(json) if self.is_lenient() && json.trim_start().starts_with(['[', '{']) => {
                let json = json::with_escaped_controls(json);
                let parsed = Value::from_json(&json, &format!("{}, as text,", self.name()))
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
        // A number too large to hold is past any offset or version, so it saturates and is refused later.
        let whole = |spelling: &str| {
            let digits = self.without_zero_fraction(spelling);
            let is_whole = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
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

    fn integer(self) -> Outcome<i64> {
        self.with(|value| {
            let number = match value {
                Value::Count(count) => i64::try_from(*count).ok(),
                Value::Number(spelling) => self.without_zero_fraction(spelling).parse().ok(),
                Value::Text(spelling) if self.is_lenient() => {
                    self.without_zero_fraction(spelling).parse().ok()
                }
                _ => None,
            };
            number.map_or_else(|| self.wrong("a whole number", value), Ok)
        })
    }

    /// A model's `3.0` is 3.
    fn without_zero_fraction(self, spelling: &str) -> &str {
        let is_zero = |fraction: &str| !fraction.is_empty() && fraction.bytes().all(|byte| byte == b'0');
        let parts = spelling.split_once('.').filter(|(_, fraction)| self.is_lenient() && is_zero(fraction));
        parts.map_or(spelling, |(digits, _)| digits)
    }

    /// The non-null entries of an object whose keys are not known beforehand.
    fn entries<'de, 'w>(
        self,
        sent: &'w [(String, Value<'w>)],
    ) -> Outcome<MapDeserializer<'de, impl Iterator<Item = (&'w str, Reader<'w>)>, Failure>> {
        let mut keys = HashSet::new();
        if let Some((repeated, _)) = sent.iter().find(|(key, _)| !keys.insert(key)) {
            return Err(Failure::twice(repeated));
        }
        let entries = sent.iter().filter(|(_, value)| !is_null(value));
        let entries: Vec<_> =
            entries.map(|(key, value)| (key.as_str(), self.at(value, (key, None)))).collect();
        Ok(MapDeserializer::new(entries.into_iter()))
    }

    /// The non-null fields, with aliases resolved.
    fn fields<'w>(
        self,
        sent: &'w [(String, Value<'w>)],
        known: &'static [&'static str],
    ) -> Outcome<Vec<(&'static str, Reader<'w>)>> {
        let mut fields: Vec<(&'static str, Reader<'w>)> = Vec::with_capacity(sent.len());
        for (index, (key, value)) in sent.iter().enumerate() {
            let Some(field) = field_for(key, known, self.mode) else {
                if is_remark(key, self.mode) {
                    continue;
                }
                return Err(de::Error::unknown_field(key, known));
            };
            if sent[..index].iter().any(|(earlier, _)| earlier == key) {
                return Err(Failure::twice(key));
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

    /// Adds to a failure which object of the list it is in.
    fn in_item(self, failure: Failure, items: &[Value<'_>], index: usize) -> Failure {
        let is_object =
            |item: &&Value<'_>| matches!(item.expand().as_ref().unwrap_or(item), Value::Object(_));
        match (failure, items.get(index).filter(is_object)) {
            (Failure::Flaw(message), Some(_)) => {
                Failure::Flaw(format!("In `{}[{index}]`: {message}", self.place.0))
            }
            (Failure::Refusal(error), Some(item)) if self.place.0 == "operations" => Failure::Refusal(
                error.in_file(&item.text_field("path").unwrap_or_default()).in_operation(index),
            ),
            (failure, _) => failure,
        }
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

/// Narrower types are read as the widest, and their own visitors check the range.
macro_rules! read_as {
    ($widest:ident: $($method:ident),+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
            self.$widest(visitor)
        }
    )+};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.with(|value| match value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Count(count) => visitor.visit_u64(*count),
            Value::Number(spelling) => match spelling.parse() {
                Ok(whole) => visitor.visit_i64(whole),
                Err(_) => self.deserialize_f64(visitor),
            },
            Value::Text(text) => visitor.visit_str(text),
            Value::List(_) => self.at(value, self.place).deserialize_seq(visitor),
            Value::Object(sent) => visitor.visit_map(self.entries(sent)?),
            _ => self.wrong("a value that JSON has", value),
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if is_null(self.value) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_i64(self.integer()?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_u64(self.count()?.min(usize::MAX as u64))
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_f64(self.with(|value| {
            let number = match value {
                Value::Count(count) => Some(*count as f64),
                Value::Number(spelling) => spelling.parse().ok(),
                _ => None,
            };
            number.map_or_else(|| self.wrong("a number", value), Ok)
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
            Value::Object(sent) if sent.len() == 1 && names.contains(&sent[0].0.as_str()) => {
                visitor.visit_enum(MapAccessDeserializer::new(self.entries(sent)?))
            }
            _ => self.wrong(&format!("one of \"{}\"", names.join("\", \"")), value),
        })
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Outcome<V::Value> {
        if name != json::OBJECT_AS_TEXT {
            return visitor.visit_newtype_struct(self);
        }
        let (what, mut text) = (self.name(), String::new());
        self.with(|value| match value {
            Value::Text(sent) => {
                text.clone_from(sent);
                Ok(())
            }
            _ => self.value.write_json(&what, &mut text).map_err(Failure::Refusal),
        })?;
        visitor.visit_newtype_struct(
            json::compact_object(&what, &text).map_err(Failure::Refusal)?.into_deserializer(),
        )
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.with_structure(|value| match value {
            Value::Object(sent) => visitor.visit_map(self.entries(sent)?),
            _ => self.wrong("an object", value),
        })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.with_structure(|value| {
            let items = match value {
                Value::List(items) => items,
                lone if self.is_lenient() => std::slice::from_ref(lone),
                _ => return self.wrong("a list", value),
            };
            let mut last = 0;
            let readers = items.iter().enumerate().map(|(index, item)| {
                last = index;
                self.at(item, (self.place.0, Some(index)))
            });
            SeqDeserializer::new(readers).deserialize_any(visitor).map_err(|failure| match failure {
                Failure::Flaw(_) if self.place.0 == "edits" => self.malformed_edits(items),
                failure => self.in_item(failure, items, last),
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
                _ if self.place.0.is_empty() && !self.is_lenient() && !known.is_empty() => {
                    return self.wrong(&format!("an object (with `{}`)", known.join("`, `")), value);
                }
                _ => return self.wrong("an object", value),
            };
            visitor.visit_map(MapDeserializer::new(self.fields(sent, known)?.into_iter()))
        })
    }

    read_as!(deserialize_u64: deserialize_u8, deserialize_u16, deserialize_u32, deserialize_u128);
    read_as!(deserialize_i64: deserialize_i8, deserialize_i16, deserialize_i32, deserialize_i128);
    read_as!(deserialize_f64: deserialize_f32);
    read_as!(deserialize_string: deserialize_str, deserialize_char, deserialize_identifier);

    serde::forward_to_deserialize_any! { bytes byte_buf unit unit_struct tuple tuple_struct ignored_any }
}
