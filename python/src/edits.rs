//! The two edit functions. They are called straight from Python, so their docs are here.

use guarded_edits::host::{self, Value};
use guarded_edits::{EditOptions, GuardOptions, TextEdit, limits};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyInt, PyList};

use crate::errors::run;
use crate::result::EditResult;
use crate::values::{self, GUARDED, MIXED, options};

/// From this many edits on, a call is worth releasing the GIL for.
const MANY_EDITS: usize = 10_000;

/// Apply all of the edits or none, and return an `EditResult`.
///
/// Each edit has `start`, `end`, `expected` and `replacement`. Its offsets address
/// the original text, and `expected` must equal the whole of that slice. Edits come
/// in any order, but may not overlap or share a start.
///
/// `unit` is what offsets count, in and out: "codepoint", "utf16" or "utf8".
/// `expected_sha256` guards the whole text, which an insertion cannot do by itself.
///
/// Raises `GuardMismatchError` or `InvalidInputError`. Its `problems` say, for each
/// failing edit, what is there and what to send instead.
#[pyfunction]
#[pyo3(signature = (text, edits, *, unit = None, expected_sha256 = None))]
#[pyo3(text_signature = "(text, edits, *, unit='codepoint', expected_sha256=None)")]
pub(crate) fn apply_guarded_text_edits(
    text: &Bound<'_, PyAny>,
    edits: &Bound<'_, PyAny>,
    unit: Option<&Bound<'_, PyAny>>,
    expected_sha256: Option<&Bound<'_, PyAny>>,
) -> PyResult<EditResult> {
    let (py, original) = (text.py(), values::text(text, "text")?);
    let options: GuardOptions = options(py, &[("unit", unit), ("expected_sha256", expected_sha256)])?;
    let change = match plain_edits(edits) {
        Some(edits) => {
            let is_long = original.is_long() || edits.len() >= MANY_EDITS;
            run(py, is_long, || host::plan_guarded(original.check()?, &edits, &options))?
        }
        None => {
            let edits = values::convert_edits(edits, GUARDED)?;
            run(py, original.is_long(), || {
                host::plan_guarded(original.check()?, &host::guarded_edits(edits)?, &options)
            })?
        }
    };
    EditResult::new(text, original, change, options.unit)
}

/// Apply RANGE and STRING edits, all or none, and return an `EditResult`.
///
/// A RANGE edit has `offset`, `length`, `expect_hash` and `new_string`; get one from
/// a window's or a match's `replace_with()`. A STRING edit has `old_string`, which
/// must match exactly once unless `replace_all` is set, and `new_string`.
///
/// RANGE edits apply first, to the original text. STRING edits then apply in order,
/// each to the result so far. `unit` is what offsets count, in and out. With
/// `line_endings="document"`, a STRING edit's line breaks match the text's LF or CRLF.
///
/// Raises `MatchError`, `GuardMismatchError` or `InvalidInputError`. Its `problems`
/// say, for each failing edit, what is there and what to send instead.
#[pyfunction]
#[pyo3(signature = (text, edits, *, unit = None, line_endings = None))]
#[pyo3(text_signature = "(text, edits, *, unit='codepoint', line_endings='exact')")]
pub(crate) fn edit_text(
    text: &Bound<'_, PyAny>,
    edits: &Bound<'_, PyAny>,
    unit: Option<&Bound<'_, PyAny>>,
    line_endings: Option<&Bound<'_, PyAny>>,
) -> PyResult<EditResult> {
    let (py, original) = (text.py(), values::text(text, "text")?);
    let options: EditOptions = options(py, &[("unit", unit), ("line_endings", line_endings)])?;
    let edits = values::convert_edits(edits, MIXED)?;
    let is_long = original.is_long() || matches!(&edits, Value::List(edits) if edits.len() >= 100);
    let change =
        run(py, is_long, || host::plan_edits(original.check()?, &host::mixed_edits(edits)?, &options))?;
    EditResult::new(text, original, change, options.unit)
}

/// The usual case without a copy: a list of dicts with just the four fields, of just the right
/// types. For anything else it gives up, and the core's reader accepts or refuses it.
fn plain_edits(edits: &Bound<'_, PyAny>) -> Option<Vec<TextEdit<PyBackedStr>>> {
    let (py, list) =
        (edits.py(), edits.cast_exact::<PyList>().ok().filter(|list| list.len() <= limits::EDITS)?);
    let keys =
        [intern!(py, "start"), intern!(py, "end"), intern!(py, "expected"), intern!(py, "replacement")];
    let mut plain = Vec::with_capacity(list.len());
    for edit in list {
        let edit = edit.cast_exact::<PyDict>().ok().filter(|edit| edit.len() == keys.len())?;
        let field = |index: usize| edit.get_item(keys[index]).ok().flatten();
        let offset = |index| field(index)?.cast_exact::<PyInt>().ok()?.extract().ok();
        let text =
            |index| PyBackedStr::try_from(field(index)?.cast_into::<pyo3::types::PyString>().ok()?).ok();
        plain.push(TextEdit {
            start: offset(0)?,
            end: offset(1)?,
            expected: text(2)?,
            replacement: text(3)?,
        });
    }
    Some(plain)
}
