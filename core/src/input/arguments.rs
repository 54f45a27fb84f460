//! The entry points for reading arguments.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::names::Mode;
use super::reader::Reader;
use super::value::Value;
use super::with::With;
use crate::json::with_escaped_controls;
use crate::{Edit, Error, Result, TextEdit};

/// Reads arguments whose `edits`, if they have any, are RANGE and STRING edits.
pub(crate) fn read<T: DeserializeOwned>(arguments: &Value<'_>, mode: Mode) -> Result<T> {
    read_of::<Edit, T>(arguments, mode)
}

/// Reads arguments whose `edits` are guarded edits.
pub(crate) fn read_guarded<T: DeserializeOwned>(arguments: &Value<'_>, mode: Mode) -> Result<T> {
    read_of::<TextEdit, T>(arguments, mode)
}

/// Reads arguments whose `edits` are each an `E`.
pub(crate) fn read_of<E: DeserializeOwned, T: DeserializeOwned>(
    arguments: &Value<'_>,
    mode: Mode,
) -> Result<T> {
    Reader::new(arguments, mode, |edit| E::deserialize(edit).map(drop)).read()
}

/// Reads a request whose `edits` are each an `E`, and its options.
pub(crate) fn read_with<E: DeserializeOwned, R: DeserializeOwned, O: DeserializeOwned>(
    arguments: &Value<'_>,
    mode: Mode,
) -> Result<With<R, O>> {
    let [request, options] = With::<R, O>::split(arguments, mode)?;
    let in_its_file = |error: Error| match request.text_field("path") {
        Some(path) if !error.problems().is_empty() => error.in_file(&path),
        _ => error,
    };
    Ok(With(read_of::<E, R>(&request, mode).map_err(in_its_file)?, read(&options, mode)?))
}

/// Arguments that are nothing but `edits`.
#[derive(Deserialize)]
pub(crate) struct Edits<E> {
    pub(crate) edits: Vec<E>,
}

/// Converts a list of edits, one edit or `{"edits": [...]}`, or any of those as JSON text, to the last form.
pub(crate) fn as_edits_object<'a>(raw: &'a Value<'a>) -> Result<Value<'a>> {
    let value = match raw {
        Value::Text(json) => Value::from_json(json, "The list of edits")?,
        other => other.clone(),
    };
    let value = value.expand().unwrap_or(value);
    Ok(match &value {
        Value::Object(fields) if fields.iter().any(|(key, _)| key == "edits") => value,
        _ => Value::Object(vec![("edits".to_owned(), value)]),
    })
}

pub(crate) fn parse_edits(raw: &Value<'_>) -> Result<Vec<Edit>> {
    let repaired = if let Value::Text(json) = raw {
        Some(Value::Text(with_escaped_controls(json).into_owned()))
    } else {
        None
    };
    Ok(read::<Edits<Edit>>(&as_edits_object(repaired.as_ref().unwrap_or(raw))?, Mode::Lenient)?.edits)
}
