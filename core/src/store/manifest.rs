//! An app's manifest: a JSON object kept as text, so that key order and big numbers survive.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::{Result, json};

/// A JSON object, without the whitespace between its tokens. It serializes as that object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest(pub(super) String);

impl Manifest {
    /// Reads JSON text, which may start with a BOM.
    ///
    /// # Errors
    /// Anything but one JSON object within the limits, without a repeated key or a lone surrogate.
    pub fn parse(json: &str) -> Result<Self> {
        json::compact_object("`manifest`", json).map(Self)
    }

    /// The object as compact JSON text.
    pub fn as_json(&self) -> &str {
        &self.0
    }
}

impl Serialize for Manifest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

/// From a string of JSON text, since a generic deserializer would round big numbers.
impl<'de> Deserialize<'de> for Manifest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The serde name must equal `json::OBJECT_AS_TEXT`.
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
