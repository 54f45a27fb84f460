//! The parts of the two edit functions and of their result. A host builds the new text itself, in its own encoding.

use serde::Deserialize;

use super::arguments::Options;
use crate::change::unified::unified;
use crate::change::{ChangeSet, context};
use crate::input::Mode::Strict;
use crate::input::{Edits, Value, read, read_guarded};
use crate::json::to_json;
use crate::text::Text;
use crate::{DiffOptions, Edit, Result, TextEdit, Unit};

fn edits_argument(edits: Value<'_>) -> Value<'_> {
    Value::Object(vec![("edits".to_owned(), edits)])
}

/// Reads a list of guarded edits.
pub fn guarded_edits(edits: Value<'_>) -> Result<Vec<TextEdit>> {
    Ok(read_guarded::<Edits<TextEdit>>(&edits_argument(edits), Strict)?.edits)
}

/// Reads a list of RANGE and STRING edits.
pub fn mixed_edits(edits: Value<'_>) -> Result<Vec<Edit>> {
    Ok(read::<Edits<Edit>>(&edits_argument(edits), Strict)?.edits)
}

/// A result's `diff()`.
pub fn diff(original: Text<'_>, change: &ChangeSet, options: &DiffOptions) -> String {
    unified(&original.to_str(), &change.in_utf8(original), options)
}

/// A result's `applied`, as JSON.
pub fn applied(original: Text<'_>, change: &ChangeSet, unit: Unit) -> String {
    to_json(&change.applied(original, unit))
}

/// A result's `inverse()`, as JSON.
pub fn inverse(original: Text<'_>, change: &ChangeSet, unit: Unit) -> String {
    let (change, original) = (change.in_utf8(original), original.to_str());
    to_json(&context::guarded_edits(&change.apply(&original), &change.invert(&original), unit))
}

/// A result's `map_offset()`, from its `offset` and `unit`.
pub fn map_offset(original: Text<'_>, change: &ChangeSet, arguments: &Value<'_>) -> Result<usize> {
    #[derive(Deserialize)]
    struct MapOffset {
        offset: usize,
        #[serde(default)]
        unit: Unit,
    }
    let MapOffset { offset, unit } = Options::read(arguments)?;
    crate::change::result::map_offset(original, change, offset, unit)
}
