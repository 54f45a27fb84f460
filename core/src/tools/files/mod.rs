//! Our own tools for files. Each takes more fields than its schema lists, since each listed field costs tokens in every call.

pub(super) mod anthropic;
pub(super) mod apply_patch;
pub(super) mod edit;
pub(super) mod execute;
mod fillers;
pub(super) mod guards;
pub(super) mod prepare;
pub(super) mod request;

use schemars::JsonSchema;
use serde::Deserialize;

use super::context::{Context, Output};
use super::reply::read::lines_of;
use crate::input::With;
use crate::workspace::{self, Cell, Operation, WriteOptions};
use crate::{Error, Result, Unit};
use fillers::{cell, set};
use request::{ToolStyle, WriteRequest};

#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadFile {
    path: String,
    start_line: Option<usize>,
    #[schemars(with = "Option<usize>")]
    end_line: Option<i64>,
    /// Only when told to.
    offset: Option<usize>,
    symbol: Option<String>,
    #[serde(default)]
    outline: bool,
    #[schemars(skip)]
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
    let symbol = set(request.symbol);
    let read = workspace::ReadFile {
        path,
        offset,
        length,
        start_line,
        end_line,
        node,
        symbol,
        cell,
        unit: Unit::Codepoint,
    };
    if request.outline { context.show_outline(read) } else { context.show(read, ToolStyle::Native) }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListFiles {
    path: Option<String>,
    glob: Option<String>,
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
    path: Option<String>,
    glob: Option<String>,
    #[schemars(with = "Option<bool>")]
    regex: Option<Regex>,
    #[serde(default)]
    ignore_case: bool,
    #[serde(default)]
    whole_word: bool,
    #[serde(default)]
    context: usize,
    #[serde(default)]
    files_only: bool,
    #[serde(default)]
    offset: usize,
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
    let SearchFiles { query, path, glob, regex, ignore_case, whole_word, files_only, offset, .. } = request;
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
    context.search(workspace::SearchFiles {
        query,
        path,
        glob,
        regex,
        ignore_case,
        whole_word,
        context: request.context,
        files_only,
        limit: set(request.limit),
        offset,
    })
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
pub(super) struct MoveLines {
    path: String,
    symbol: Option<String>,
    start_line: Option<usize>,
    end_line: Option<usize>,
    to: Option<String>,
    after_line: Option<usize>,
}

pub(super) fn move_lines(
    context: &Context<'_>,
    With(request, options): With<MoveLines, WriteOptions>,
) -> Result<Output> {
    let request = workspace::MoveLines {
        path: request.path,
        symbol: set(request.symbol),
        start_line: set(request.start_line),
        end_line: set(request.end_line),
        to: set(request.to),
        after_line: request.after_line,
        ..workspace::MoveLines::default()
    };
    context.execute_write(WriteRequest::Operation(Operation::MoveLines(request)), ToolStyle::Native, options)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ReplaceInFiles {
    query: String,
    replacement: String,
    path: Option<String>,
    glob: Option<String>,
    #[serde(default)]
    regex: bool,
    #[serde(default)]
    whole_word: bool,
    expected_count: Option<usize>,
}

pub(super) fn replace_in_files(
    context: &Context<'_>,
    With(request, options): With<ReplaceInFiles, WriteOptions>,
) -> Result<Output> {
    let ReplaceInFiles { query, replacement, path, glob, regex, whole_word, expected_count } = request;
    let request = workspace::ReplaceInFiles {
        query,
        replacement,
        path,
        glob,
        regex,
        whole_word,
        expected_count: set(expected_count),
    };
    context.execute_write(WriteRequest::Replace(request), ToolStyle::Native, options)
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
