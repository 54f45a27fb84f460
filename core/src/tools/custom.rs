//! Helpers for an edit tool of the user's own.

use super::schema::{self, Format};
use crate::edit::forms::EditFields;
use crate::input::{self, Value};
use crate::{Edit, Result};

/// The JSON Schema of a list of RANGE and STRING edits, for a tool of your own.
pub fn edit_schema(format: Format) -> serde_json::Value {
    schema::input(schema::of_request(|generator| generator.subschema_for::<Vec<EditFields>>()), &[], format)
}

/// Reads RANGE and STRING edits as models send them: a list, one edit, or `{"edits": [...]}`.
///
/// # Errors
/// Every malformed edit, as one of [`Error::problems`](crate::Error::problems).
pub fn parse_edits(json: &str) -> Result<Vec<Edit>> {
    input::parse_edits(&Value::Text(json.to_owned()))
}
