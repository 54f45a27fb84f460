//! The tool `edit_file`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::fillers::{cell, set};
use super::request::{ToolStyle, WriteRequest};
use crate::input::{self, Mode, Value, With, field_for};
use crate::tools::context::{Context, Output};
use crate::workspace::{self, AddCell, Cell, CellType, OnConflict, Operation, WriteOptions, is_notebook};
use crate::{AnyEdit, Edit, Error, Result, StringEdit, Unit};

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it is only the schema of the forms that a model is told of")]
struct Replacement {
    old_string: Option<String>,
    new_string: String,
    replace_all: Option<bool>,
    symbol: Option<String>,
    start_line: Option<usize>,
    end_line: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct EditFile {
    path: String,
    #[serde(default)]
    #[schemars(with = "Vec<Replacement>")]
    edits: Vec<AnyEdit>,
    /// code or markdown: a new cell, before symbol or last.
    add_cell: Option<String>,
    #[schemars(skip)]
    cell: Option<Cell>,
    #[schemars(skip)]
    old_string: Option<String>,
    #[schemars(skip)]
    new_string: Option<String>,
    #[schemars(skip)]
    replace_all: Option<bool>,
    #[schemars(skip)]
    expected_sha256: Option<String>,
    #[schemars(skip)]
    on_conflict: Option<OnConflict>,
}

/// The same call, where it adds a cell.
#[derive(Deserialize)]
pub(crate) struct NewCell {
    path: String,
    add_cell: CellType,
    #[serde(default)]
    edits: Vec<NewSource>,
    cell: Option<Cell>,
    new_string: Option<String>,
}

#[derive(Deserialize)]
struct NewSource {
    new_string: String,
    symbol: Option<Cell>,
    old_string: Option<String>,
    start_line: Option<usize>,
    end_line: Option<usize>,
    replace_all: Option<bool>,
}

pub(crate) enum EditCall {
    Edits(With<EditFile, WriteOptions>),
    NewCell(With<NewCell, WriteOptions>),
}

pub(crate) fn read(sent: &Value<'_>, mode: Mode) -> Result<EditCall> {
    match set(sent.text_field("add_cell")) {
        Some(_) if sent.text_field("path").is_none_or(|path| is_notebook(&path)) => {
            input::read_with::<NewSource, _, _>(sent, mode).map(EditCall::NewCell)
        }
        _ => read_edits(sent, mode).map(EditCall::Edits),
    }
}

pub(crate) fn edit_file(context: &Context<'_>, call: EditCall) -> Result<Output> {
    let (operation, options) = match call {
        EditCall::Edits(With(request, options)) => (edit(request)?, options),
        EditCall::NewCell(With(request, options)) => (add_cell(request)?, options),
    };
    context.execute_write(WriteRequest::Operation(operation), ToolStyle::Native, options)
}

fn add_cell(NewCell { path, add_cell, mut edits, cell: before, new_string }: NewCell) -> Result<Operation> {
    let is_plain = |own: &NewSource| {
        set(own.old_string.clone()).is_none()
            && set(own.start_line).or(set(own.end_line)).is_none()
            && own.replace_all != Some(true)
    };
    let (text, before) = match (edits.pop(), new_string) {
        (Some(only), None) if edits.is_empty() && is_plain(&only) => {
            (only.new_string, cell(only.symbol, &path).or(before))
        }
        (None, Some(text)) => (text, before),
        _ => {
            return Err(Error::invalid(
                "With `add_cell`, send one edit: the cell's source as `new_string`, and any cell that it goes before as `symbol`.",
            ));
        }
    };
    Ok(Operation::AddCell(AddCell {
        cell_type: add_cell,
        before: cell(before, &path),
        ..AddCell::new(path, text)
    }))
}

/// Other tools take the path in each edit, and an empty old text for an empty file.
fn read_edits(sent: &Value<'_>, mode: Mode) -> Result<With<EditFile, WriteOptions>> {
    fn expanded<'a>(value: &Value<'a>) -> Value<'a> {
        value.expand().unwrap_or_else(|| value.clone())
    }
    let is = |key: &str, field: &'static str| field_for(key, &[field], mode).is_some();
    let refusal = match input::read_with::<AnyEdit, _, _>(sent, mode) {
        Err(refusal) => refusal,
        read => return read,
    };
    let (Value::Object(mut fields), mut paths) = (expanded(sent), Vec::new()) else { return Err(refusal) };
    for (_, edits) in fields.iter_mut().filter(|(key, _)| is(key, "edits")) {
        let Value::List(mut items) = expanded(edits) else { continue };
        for item in &mut items {
            let Value::Object(mut own) = expanded(item) else { continue };
            paths.extend(own.extract_if(.., |(key, _)| is(key, "path")).map(|(_, path)| expanded(&path)));
            *item = Value::Object(own);
        }
        *edits = Value::List(items);
    }
    let only = fields.iter().enumerate().find_map(|(at, (key, edits))| match edits {
        Value::List(items) if is(key, "edits") && items.len() == 1 => Some((at, items[0].clone())),
        _ => None,
    });
    let is_empty = |(key, old): &(String, Value<'_>)| {
        is(key, "old_string") && matches!(expanded(old), Value::Text(old) if old.is_empty())
    };
    match only {
        Some((at, Value::Object(own))) if own.iter().any(is_empty) => _ = fields.splice(at..=at, own),
        _ if paths.is_empty() => return Err(refusal),
        _ => {}
    }
    paths.extend(fields.extract_if(.., |(key, _)| is(key, "path")).map(|(_, path)| expanded(&path)));
    paths.dedup_by(|a, b| matches!((a, b), (Value::Text(a), Value::Text(b)) if a == b));
    if paths.len() > 1 {
        return Err(Error::invalid("The edits name several files. Send one call for each, with its `path`."));
    }
    fields.extend(paths.pop().map(|path| ("path".to_owned(), path)));
    input::read_with::<AnyEdit, _, _>(&Value::Object(fields), mode)
}

fn edit(request: EditFile) -> Result<Operation> {
    if set(request.add_cell).is_some() && is_notebook(&request.path) {
        return Err(Error::invalid("Send `add_cell` as \"code\" or \"markdown\", under that very name."));
    }
    let EditFile {
        path, mut edits, old_string, new_string, replace_all, expected_sha256, on_conflict, ..
    } = request;
    match (old_string, new_string) {
        (old, new) if set(old.clone()).or(set(new.clone())).is_none() => {
            if let ([AnyEdit::Edit(Edit::String(only))], Some(true)) = (&mut edits[..], replace_all) {
                only.replace_all = true;
            }
        }
        (Some(old_string), Some(new_string)) if edits.is_empty() => {
            edits.push(
                StringEdit { old_string, new_string, replace_all: replace_all.unwrap_or(false) }.into(),
            );
        }
        _ => {
            return Err(Error::invalid(
                "Send each `old_string` with its `new_string`, as an item of `edits`.",
            ));
        }
    }
    let (on_conflict, cell) = (on_conflict.unwrap_or_default(), cell(request.cell, &path));
    let edit = workspace::EditFile {
        path,
        edits,
        cell,
        expected_sha256: set(expected_sha256),
        on_conflict,
        unit: Unit::Codepoint,
    };
    Ok(Operation::Edit(edit))
}
