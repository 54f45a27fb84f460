//! Our own tools for files. Each takes more fields than its schema lists, since each listed field costs tokens in every call.

pub(super) mod anthropic;
pub(super) mod apply_patch;
pub(super) mod execute;
pub(super) mod guards;
pub(super) mod prepare;
pub(super) mod request;

use schemars::JsonSchema;
use serde::Deserialize;

use super::context::{Context, Output};
use super::reply::read::lines_of;
use crate::input::{self, Mode, Value, With, field_for};
use crate::workspace::{self, Cell, OnConflict, Operation, WriteOptions};
use crate::{AnyEdit, Edit, Error, Result, StringEdit, Unit};
use request::{ToolStyle, WriteRequest};

/// A model that must fill in every field sends "" or 0 for one that it does not use.
fn set<T: Default + PartialEq>(value: Option<T>) -> Option<T> {
    value.filter(|value| *value != T::default())
}

fn cell(cell: Option<Cell>, path: &str) -> Option<Cell> {
    let is_first = |cell: &Cell| *cell == Cell::Index(0) || *cell == Cell::Id("0".to_owned());
    cell.filter(|cell| *cell != Cell::Id(String::new()) && (path.ends_with(".ipynb") || !is_first(cell)))
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadFile {
    path: String,
    start_line: Option<usize>,
    #[schemars(with = "Option<usize>")]
    end_line: Option<i64>,
    /// In characters; only when told to.
    offset: Option<usize>,
    /// A notebook cell's id or index.
    #[schemars(with = "Option<String>")]
    cell: Option<Cell>,
    #[schemars(skip)]
    length: Option<usize>,
    #[schemars(skip)]
    node: Option<String>,
    /// A number of lines. Tools that take it count `offset` in lines too.
    #[schemars(skip)]
    limit: Option<usize>,
    #[schemars(skip)]
    view_range: Option<Vec<i64>>,
}

pub(super) fn read_file(context: &Context<'_>, request: ReadFile) -> Result<Output> {
    let ReadFile { path, start_line, end_line, offset, length, node, .. } = request;
    let cell = cell(request.cell, &path);
    let (mut start_line, mut offset) = (set(start_line), set(offset));
    let mut end_line = match (set(end_line), set(request.limit)) {
        (None | Some(-1), None) => None,
        (Some(line), None) => Some(
            usize::try_from(line)
                .map_err(|_| Error::invalid("`end_line` must be a line from 1, or -1 for the last."))?,
        ),
        (None, Some(count)) => {
            start_line = start_line.or(offset.take());
            Some(start_line.unwrap_or(1).saturating_add(count - 1))
        }
        (Some(_), Some(_)) => return Err(Error::invalid("Send `end_line` or `limit`, not both.")),
    };
    if let Some(range) = set(request.view_range).filter(|_| start_line.or(end_line).is_none()) {
        [start_line, end_line] = lines_of(&range)?;
    }
    let read =
        workspace::ReadFile { path, offset, length, start_line, end_line, node, cell, unit: Unit::Codepoint };
    context.show(read, ToolStyle::Native)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListFiles {
    /// A folder.
    path: Option<String>,
    /// Such as *.py
    glob: Option<String>,
    /// Go on after this path.
    after: Option<String>,
    #[schemars(skip)]
    limit: Option<usize>,
    #[schemars(skip)]
    recursive: Option<bool>,
}

pub(super) fn list_files(
    context: &Context<'_>,
    ListFiles { path, glob, after, limit, recursive }: ListFiles,
) -> Result<Output> {
    context.list(workspace::ListFiles { path, glob, after, limit: set(limit), recursive, ignored: false })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchFiles {
    query: Option<String>,
    /// A folder or file.
    path: Option<String>,
    glob: Option<String>,
    #[schemars(with = "Option<bool>")]
    regex: Option<Regex>,
    #[serde(default)]
    ignore_case: bool,
    #[schemars(skip)]
    limit: Option<usize>,
}

/// Roo sends the pattern itself under this name.
#[derive(Deserialize)]
#[serde(untagged, expecting = "`regex` must be true or false.")]
enum Regex {
    Flag(bool),
    Text(String),
}

pub(super) fn search_files(context: &Context<'_>, request: SearchFiles) -> Result<Output> {
    let SearchFiles { query, path, glob, regex, ignore_case, limit } = request;
    let (query, regex) = match (query, regex.unwrap_or(Regex::Flag(false))) {
        (Some(query), Regex::Flag(is_regex)) => (query, is_regex),
        (None, Regex::Text(pattern)) => (pattern, true),
        (Some(query), Regex::Text(word)) if word.is_empty() || word.eq_ignore_ascii_case("false") => {
            (query, false)
        }
        (Some(query), Regex::Text(word)) if word == query || word.eq_ignore_ascii_case("true") => {
            (query, true)
        }
        _ => return Err(Error::invalid("Send what to look for as `query`, and true or false as `regex`.")),
    };
    context.search(workspace::SearchFiles { query, path, glob, regex, ignore_case, limit: set(limit) })
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it is only the schema of the one form that a model is told of")]
struct Replacement {
    old_string: String,
    new_string: String,
    replace_all: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct EditFile {
    path: String,
    #[serde(default)]
    #[schemars(with = "Vec<Replacement>")]
    edits: Vec<AnyEdit>,
    #[schemars(with = "Option<String>")]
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

/// Other tools take the path in each edit, and an empty old text for an empty file.
pub(super) fn read_edit(sent: &Value<'_>, mode: Mode) -> Result<With<EditFile, WriteOptions>> {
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

pub(super) fn edit_file(
    context: &Context<'_>,
    With(request, options): With<EditFile, WriteOptions>,
) -> Result<Output> {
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
    context.execute_write(WriteRequest::Operation(Operation::Edit(edit)), ToolStyle::Native, options)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct WriteFile {
    path: String,
    text: String,
    #[schemars(skip)]
    expected_sha256: Option<String>,
    #[schemars(skip)]
    version: Option<String>,
}

pub(super) fn write_file(
    context: &Context<'_>,
    With(request, options): With<WriteFile, WriteOptions>,
) -> Result<Output> {
    let WriteFile { path, text, expected_sha256, version } = request;
    let expected_sha256 = set(expected_sha256).or(version);
    context.execute_write(
        WriteRequest::Operation(Operation::Write(workspace::WriteFile {
            path,
            text,
            expected_sha256: set(expected_sha256),
        })),
        ToolStyle::Native,
        options,
    )
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct MoveFile {
    path: String,
    to: String,
    #[schemars(skip)]
    expected_sha256: Option<String>,
}

pub(super) fn move_file(
    context: &Context<'_>,
    With(request, options): With<MoveFile, WriteOptions>,
) -> Result<Output> {
    let MoveFile { path, to, expected_sha256 } = request;
    context.execute_write(
        WriteRequest::Operation(Operation::Move(workspace::MoveFile {
            path,
            to,
            expected_sha256: set(expected_sha256),
        })),
        ToolStyle::Native,
        options,
    )
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct DeleteFile {
    path: String,
    #[schemars(skip)]
    expected_sha256: Option<String>,
    /// For frameworks whose own tool takes a folder too.
    #[serde(default)]
    #[schemars(skip)]
    recursive: bool,
}

pub(super) fn delete_file(
    context: &Context<'_>,
    With(request, options): With<DeleteFile, WriteOptions>,
) -> Result<Output> {
    let request = match request {
        DeleteFile { path, recursive: true, expected_sha256: None } => {
            WriteRequest::MoveOrDelete { path, to: None }
        }
        DeleteFile { path, expected_sha256, .. } => {
            WriteRequest::Operation(Operation::Delete(workspace::DeleteFile {
                path,
                expected_sha256: set(expected_sha256),
            }))
        }
    };
    context.execute_write(request, ToolStyle::Native, options)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct UndoChange {
    /// Default: your latest.
    change: Option<u64>,
}

pub(super) fn undo_change(
    context: &Context<'_>,
    With(request, options): With<UndoChange, WriteOptions>,
) -> Result<Output> {
    context.execute_write(
        WriteRequest::Undo { change: set(request.change), path: None },
        ToolStyle::Native,
        options,
    )
}
