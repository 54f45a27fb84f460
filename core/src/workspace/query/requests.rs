//! What each reading method takes.

use serde::{Deserialize, Serialize};

use crate::Unit;

/// A cell of a notebook: its id, or its index from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "A cell is named by its id, or by its index from 0.")]
#[non_exhaustive]
pub enum Cell {
    /// Its `id`.
    Id(String),
    /// Its place, from 0.
    Index(usize),
}

/// Reads a window of a file, chosen by offsets, by lines, by node or by symbol.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ReadFile {
    /// Relative to the root, or absolute inside it.
    pub path: String,
    /// Where the window starts.
    pub offset: Option<usize>,
    /// Its greatest size.
    pub length: Option<usize>,
    /// Its first line, from 1.
    pub start_line: Option<usize>,
    /// Its last line, included.
    pub end_line: Option<usize>,
    /// The HTML element with this data-oma-node or id.
    pub node: Option<String>,
    /// The symbol with this name in the outline, or with these last parts of one.
    pub symbol: Option<String>,
    /// In a notebook, the cell whose source is read.
    pub cell: Option<Cell>,
    /// What offsets count. Default: codepoint.
    #[serde(default)]
    pub unit: Unit,
}

impl ReadFile {
    /// Reads the whole file.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// The same request for the file at `path`, where a notebook's symbol is a cell.
    pub(crate) fn for_file(self, path: &str) -> Self {
        match self.symbol.clone().filter(|_| path.ends_with(".ipynb") && self.cell.is_none()) {
            Some(name) => Self { cell: Some(Cell::Id(name)), symbol: None, ..self },
            None => self,
        }
    }
}

/// Lists the files under a folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ListFiles {
    /// The folder. Default: the root.
    pub path: Option<String>,
    /// Only paths that match this, such as `*.py` or `src/**`.
    pub glob: Option<String>,
    /// Most files. Default: all.
    pub limit: Option<usize>,
    /// Go on after this path.
    pub after: Option<String>,
    /// False for the folder's own entries only, its folders among them. Default: true.
    pub recursive: Option<bool>,
    /// List ignored files too.
    #[serde(default)]
    pub ignored: bool,
}

/// Searches the files that a list would show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SearchFiles {
    /// The text to find.
    pub query: String,
    /// A folder or a file. Default: the root.
    pub path: Option<String>,
    /// Only paths that match this, such as `*.py` or `src/**`.
    pub glob: Option<String>,
    /// Read query as a regular expression.
    #[serde(default)]
    pub regex: bool,
    /// Match either case.
    #[serde(default)]
    pub ignore_case: bool,
    /// Only matches with no letter, digit or `_` on either side.
    #[serde(default)]
    pub whole_word: bool,
    /// How many lines to give before and after each match.
    #[serde(default)]
    pub context: usize,
    /// Give each file with its count, in place of the matches.
    #[serde(default)]
    pub files_only: bool,
    /// Most matches, or files. Default: 100.
    pub limit: Option<usize>,
    /// How many to skip, as `next_offset` gave it.
    #[serde(default)]
    pub offset: usize,
}

impl SearchFiles {
    /// Searches the whole root for this very text.
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), ..Self::default() }
    }
}

/// Lists changes, newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ListChanges {
    /// Only changes to this file, or under this folder.
    pub path: Option<String>,
    /// Most changes. Default: all.
    pub limit: Option<usize>,
    /// Go on below this change.
    pub before: Option<u64>,
}
