//! An item's fields: a JSON object kept as text, as a manifest is.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::store::Manifest;
use crate::{Result, json};

/// A JSON object whose key order and big numbers survive. It serializes as that object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fields(Manifest);

impl Fields {
    /// Reads JSON text.
    ///
    /// # Errors
    /// Anything but one JSON object, without a repeated key or a lone surrogate.
    pub fn parse(json: &str) -> Result<Self> {
        json::compact_object("`fields`", json).map(Self::of_compact)
    }

    /// The object as compact JSON text.
    pub fn as_json(&self) -> &str {
        self.0.as_json()
    }

    pub(in crate::store) fn of_compact(json: String) -> Self {
        Self(Manifest(json))
    }

    /// Takes each value as JSON text.
    pub(in crate::store) fn of_entries<'a>(entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| format!("{}:{value}", Value::from(key)));
        Self::of_compact(format!("{{{}}}", Vec::from_iter(entries).join(",")))
    }

    pub(in crate::store) fn entries(&self) -> Entries<'_> {
        serde_json::from_str(self.as_json()).unwrap_or_default()
    }

    /// With `changes` merged in. A null removes its key.
    pub(super) fn merged(&self, changes: &Self) -> Self {
        let (own, changes) = (self.entries(), changes.entries());
        let kept = own.iter().map(|(key, value)| (key, changes.find(key).unwrap_or(value)));
        let added = changes.iter().filter(|(key, _)| own.find(key).is_none());
        Self::of_entries(kept.chain(added).filter(|(key, _)| changes.find(key) != Some("null")))
    }

    /// Its values for the keys of `other`, and null where it has none.
    pub(super) fn picked(&self, other: &Self) -> Self {
        let own = self.entries();
        Self::of_entries(other.entries().iter().map(|(key, _)| (key, own.get(key))))
    }
}

impl Default for Fields {
    fn default() -> Self {
        Self::of_compact("{}".to_owned())
    }
}

#[cfg(feature = "tools")]
impl schemars::JsonSchema for Fields {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Fields".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Manifest::json_schema(generator)
    }
}

/// An object's keys in order, each with its value as JSON text.
#[derive(Default)]
pub(in crate::store) struct Entries<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Entries<'a> {
    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|&(ref key, value)| (key.as_str(), value.get()))
    }

    fn find(&self, key: &str) -> Option<&'a str> {
        self.iter().find(|(own, _)| *own == key).map(|(_, value)| value)
    }

    /// An absent key counts as null.
    pub(super) fn get(&self, key: &str) -> &'a str {
        self.find(key).unwrap_or("null")
    }

    pub(in crate::store) fn value(&self, key: &str) -> Value {
        // A number that is too large for a float stays text.
        serde_json::from_str(self.get(key)).unwrap_or_else(|_| self.get(key).into())
    }
}

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// Equality in which 1 and 1.0 are the same, as they are to an app.
pub(super) fn is_same(one: &Value, other: &Value) -> bool {
    one == other || (one.is_f64() || other.is_f64()) && one.as_f64() == other.as_f64()
}
