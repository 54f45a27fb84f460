//! The operations that a change is made of. Their JSON is hashed to recognise a retry, so a new field must not be
//! serialised when it is unset.

#[cfg(feature = "tools")]
pub(super) mod accepted;
mod dispatch;
mod edit;
mod folders;
mod git_blob;
mod line_edits;
mod line_joins;
mod lines;
pub(super) mod lsp;
mod move_lines;
pub(super) mod patch;
pub(super) mod replace;
mod replacement;
mod undo;

use serde::{Deserialize, Serialize};

use super::query::requests::Cell;
use crate::idempotency::OnConflict;
use crate::{AnyEdit, Unit};

/// Changes part of a file, by all of the edits or none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EditFile {
    /// Relative to the root, or absolute inside it.
    pub path: String,
    /// Guarded edits; or RANGE and STRING edits, and edits of lines and symbols.
    #[cfg_attr(feature = "tools", schemars(with = "Vec<crate::edit::forms::AnyEditFields>"))]
    pub edits: Vec<AnyEdit>,
    /// In a notebook, the cell whose source is edited.
    pub cell: Option<Cell>,
    /// The `sha256` that a read or a write gave.
    pub expected_sha256: Option<String>,
    /// rebase: merge with later writes elsewhere in the file. Default: fail.
    #[serde(default)]
    pub on_conflict: OnConflict,
    /// What offsets count. Default: codepoint.
    #[serde(default)]
    pub unit: Unit,
}

/// Creates a file with its folders, or replaces one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WriteFile {
    /// Relative to the root, or absolute inside it.
    pub path: String,
    /// The whole text.
    pub text: String,
    /// The `sha256` that a read or a write gave; needed to replace a file.
    pub expected_sha256: Option<String>,
}

/// Moves a file to a path where there is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MoveFile {
    /// Where it is.
    pub path: String,
    /// Its new path, with its name.
    pub to: String,
    /// The `sha256` that a read or a write gave.
    pub expected_sha256: Option<String>,
}

/// Moves whole lines, within a file or to another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MoveLines {
    /// The file that has them.
    pub path: String,
    /// The symbol whose lines they are.
    pub symbol: Option<String>,
    /// Or else the first line, from 1.
    pub start_line: Option<usize>,
    /// And the last, included.
    pub end_line: Option<usize>,
    /// The file that they go to, which may be new. Default: the same.
    pub to: Option<String>,
    /// The line that they will follow, counted before the move; 0 is the top. Default: the end.
    pub after_line: Option<usize>,
    /// The `sha256` that a read or a write gave for `path`.
    pub expected_sha256: Option<String>,
    /// The same for `to`.
    pub to_sha256: Option<String>,
    /// rebase: follow the lines over later writes elsewhere in their file. Default: fail.
    #[serde(default)]
    pub on_conflict: OnConflict,
}

/// Deletes a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DeleteFile {
    /// Relative to the root, or absolute inside it.
    pub path: String,
    /// The `sha256` that a read or a write gave.
    pub expected_sha256: Option<String>,
}

/// The kind of a notebook's cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "a variant's doc comment would split the tools' schema into one branch each")]
#[non_exhaustive]
pub enum CellType {
    #[default]
    Code,
    Markdown,
    Raw,
}

/// Adds a cell to a notebook.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AddCell {
    /// The notebook.
    pub path: String,
    /// The cell's source.
    pub text: String,
    /// Default: code.
    #[serde(default)]
    pub cell_type: CellType,
    /// The cell that it goes before. Default: it goes last.
    pub before: Option<Cell>,
    /// The `sha256` that a read or a write gave.
    pub expected_sha256: Option<String>,
}

/// Removes a cell from a notebook.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RemoveCell {
    /// The notebook.
    pub path: String,
    /// The cell.
    pub cell: Cell,
    /// The `sha256` that a read or a write gave.
    pub expected_sha256: Option<String>,
}

impl EditFile {
    /// Makes these edits to the file as it is.
    pub fn new(path: impl Into<String>, edits: impl IntoIterator<Item = impl Into<AnyEdit>>) -> Self {
        Self { path: path.into(), edits: edits.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

impl WriteFile {
    /// Creates this file.
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into(), expected_sha256: None }
    }
}

impl MoveFile {
    /// Moves the file, whatever it holds.
    pub fn new(path: impl Into<String>, to: impl Into<String>) -> Self {
        Self { path: path.into(), to: to.into(), expected_sha256: None }
    }
}

impl MoveLines {
    /// Moves a symbol to the end of the file `to`.
    pub fn new(path: impl Into<String>, symbol: impl Into<String>, to: impl Into<String>) -> Self {
        Self { path: path.into(), symbol: Some(symbol.into()), to: Some(to.into()), ..Self::default() }
    }
}

impl DeleteFile {
    /// Deletes the file, whatever it holds.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), expected_sha256: None }
    }
}

impl AddCell {
    /// Adds a code cell at the end.
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into(), ..Self::default() }
    }
}

impl RemoveCell {
    /// Removes the cell, whatever it holds.
    pub fn new(path: impl Into<String>, cell: Cell) -> Self {
        Self { path: path.into(), cell, expected_sha256: None }
    }
}

/// One step of [`Workspace::apply`](super::Workspace::apply). In JSON it is `op` and that step's own fields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", try_from = "OperationFields")]
#[expect(missing_docs, reason = "each variant's one field says it")]
#[non_exhaustive]
pub enum Operation {
    Edit(EditFile),
    Write(WriteFile),
    Move(MoveFile),
    MoveLines(MoveLines),
    Delete(DeleteFile),
    AddCell(AddCell),
    RemoveCell(RemoveCell),
}

impl Operation {
    /// Its path and its `expected_sha256`.
    pub(super) fn target(&self) -> (&str, Option<&str>) {
        let (Self::Edit(EditFile { path, expected_sha256, .. })
        | Self::Write(WriteFile { path, expected_sha256, .. })
        | Self::Move(MoveFile { path, expected_sha256, .. })
        | Self::MoveLines(MoveLines { path, expected_sha256, .. })
        | Self::Delete(DeleteFile { path, expected_sha256 })
        | Self::AddCell(AddCell { path, expected_sha256, .. })
        | Self::RemoveCell(RemoveCell { path, expected_sha256, .. })) = self;
        (path, expected_sha256.as_deref())
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum Op {
    Edit,
    Write,
    Move,
    MoveLines,
    Delete,
    AddCell,
    RemoveCell,
}

/// The fields of all operations. Serde's own tagged enum would not say which field is wrong.
#[derive(Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct OperationFields {
    op: Op,
    path: String,
    expected_sha256: Option<String>,
    #[cfg_attr(feature = "tools", schemars(with = "Option<Vec<crate::edit::forms::AnyEditFields>>"))]
    edits: Option<Vec<AnyEdit>>,
    cell: Option<Cell>,
    on_conflict: Option<OnConflict>,
    unit: Option<Unit>,
    text: Option<String>,
    to: Option<String>,
    cell_type: Option<CellType>,
    before: Option<Cell>,
    symbol: Option<String>,
    start_line: Option<usize>,
    end_line: Option<usize>,
    after_line: Option<usize>,
    to_sha256: Option<String>,
}

impl TryFrom<OperationFields> for Operation {
    type Error = String;

    fn try_from(mut sent: OperationFields) -> Result<Self, String> {
        macro_rules! required {
            ($field:ident) => {
                sent.$field.take().ok_or(concat!(
                    "`",
                    stringify!($field),
                    "` is missing or null, and is required."
                ))?
            };
        }
        macro_rules! left_over {
            ($($field:ident),+) => { [$(sent.$field.map(|_| stringify!($field))),+].into_iter().flatten().next() };
        }
        let (path, expected_sha256) = (sent.path, sent.expected_sha256);
        let operation = match sent.op {
            Op::Edit => Self::Edit(EditFile {
                path,
                edits: required!(edits),
                cell: sent.cell.take(),
                expected_sha256,
                on_conflict: sent.on_conflict.take().unwrap_or_default(),
                unit: sent.unit.take().unwrap_or_default(),
            }),
            Op::Write => Self::Write(WriteFile { path, text: required!(text), expected_sha256 }),
            Op::Move => Self::Move(MoveFile { path, to: required!(to), expected_sha256 }),
            Op::MoveLines => Self::MoveLines(MoveLines {
                path,
                symbol: sent.symbol.take(),
                start_line: sent.start_line.take(),
                end_line: sent.end_line.take(),
                to: sent.to.take(),
                after_line: sent.after_line.take(),
                expected_sha256,
                to_sha256: sent.to_sha256.take(),
                on_conflict: sent.on_conflict.take().unwrap_or_default(),
            }),
            Op::Delete => Self::Delete(DeleteFile { path, expected_sha256 }),
            Op::AddCell => Self::AddCell(AddCell {
                path,
                text: required!(text),
                cell_type: sent.cell_type.take().unwrap_or_default(),
                before: sent.before.take(),
                expected_sha256,
            }),
            Op::RemoveCell => Self::RemoveCell(RemoveCell { path, cell: required!(cell), expected_sha256 }),
        };
        match left_over!(
            edits,
            cell,
            on_conflict,
            unit,
            text,
            to,
            cell_type,
            before,
            symbol,
            start_line,
            end_line,
            after_line,
            to_sha256
        ) {
            Some(field) => Err(format!("`{field}` does not go with this `op`. Leave it out.")),
            None => Ok(operation),
        }
    }
}
