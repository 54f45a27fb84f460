//! Our own tools for files. Each takes more than its schema shows, which would cost every call tokens.

use schemars::JsonSchema;
use serde::Deserialize;

use super::books::Offer;
use super::deed::{Deed, Voice, end_lines};
use super::operation::{Context, Output};
use super::store_tools;
use crate::input::With;
use crate::text::quote::quote;
use crate::workspace::{self, Cell, OnConflict, Operation, WriteOptions};
use crate::{AnyEdit, Edit, Error, Result, StringEdit, Unit};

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
    end_line: Option<usize>,
    /// In characters; only when told to.
    offset: Option<usize>,
    /// A notebook cell's id or index.
    #[schemars(with = "Option<String>")]
    cell: Option<Cell>,
    #[schemars(skip)]
    length: Option<usize>,
    #[schemars(skip)]
    node: Option<String>,
}

pub(super) fn read_file(context: &Context<'_>, request: ReadFile) -> Result<Output> {
    let ReadFile { path, start_line, end_line, offset, length, node, .. } = request;
    let cell = cell(request.cell, &path);
    let (start_line, end_line, offset) = (set(start_line), set(end_line), set(offset));
    let read =
        workspace::ReadFile { path, offset, length, start_line, end_line, node, cell, unit: Unit::Codepoint };
    context.show(read, Voice::Own)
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
}

pub(super) fn list_files(
    context: &Context<'_>,
    ListFiles { path, glob, after, limit }: ListFiles,
) -> Result<Output> {
    context.list(workspace::ListFiles { path, glob, after, limit: set(limit) })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchFiles {
    query: String,
    /// A folder or file.
    path: Option<String>,
    glob: Option<String>,
    #[serde(default)]
    regex: bool,
    #[serde(default)]
    ignore_case: bool,
    #[schemars(skip)]
    limit: Option<usize>,
}

pub(super) fn search_files(context: &Context<'_>, request: SearchFiles) -> Result<Output> {
    let SearchFiles { query, path, glob, regex, ignore_case, limit } = request;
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
    edits.iter_mut().for_each(end_lines);
    let (on_conflict, cell) = (on_conflict.unwrap_or_default(), cell(request.cell, &path));
    let edit = workspace::EditFile {
        path,
        edits,
        cell,
        expected_sha256: set(expected_sha256),
        on_conflict,
        unit: Unit::Codepoint,
    };
    context.act(Deed::Operation(Operation::Edit(edit)), Voice::Own, options)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct WriteFile {
    path: String,
    text: String,
    #[schemars(skip)]
    expected_sha256: Option<String>,
}

pub(super) fn write_file(
    context: &Context<'_>,
    With(request, options): With<WriteFile, WriteOptions>,
) -> Result<Output> {
    let WriteFile { path, text, expected_sha256 } = request;
    context.act(
        Deed::Operation(Operation::Write(workspace::WriteFile {
            path,
            text,
            expected_sha256: set(expected_sha256),
        })),
        Voice::Own,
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
    context.act(
        Deed::Operation(Operation::Move(workspace::MoveFile {
            path,
            to,
            expected_sha256: set(expected_sha256),
        })),
        Voice::Own,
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
    let deed = match request {
        DeleteFile { path, recursive: true, expected_sha256: None } => Deed::Shift { path, to: None },
        DeleteFile { path, expected_sha256, .. } => {
            Deed::Operation(Operation::Delete(workspace::DeleteFile {
                path,
                expected_sha256: set(expected_sha256),
            }))
        }
    };
    context.act(deed, Voice::Own, options)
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
    context.act(Deed::Undo { change: set(request.change), path: None }, Voice::Own, options)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct AcceptSuggestion {
    id: String,
}

pub(super) fn accept_suggestion(
    context: &Context<'_>,
    AcceptSuggestion { id }: AcceptSuggestion,
) -> Result<Output> {
    let offered = context.session()?.books().offered(id.trim());
    match offered {
        None => Err(Error::invalid(format!(
            "No recent refusal gave the id {}. Send your edit again.",
            quote(&id)
        ))),
        Some(Offer::App(request)) => Ok(Output::of_write(store_tools::edit_as_sent(context, &request)?)),
        Some(Offer::Files(mut job, guards)) => {
            job.options.command_id = context.command_id(None, &id);
            context.attempt(&job, &id, &guards, None)
        }
    }
}
