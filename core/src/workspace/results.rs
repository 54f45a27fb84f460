//! What each workspace method returns.

use serde::Serialize;

use crate::{TextMatch, TextWindow};

/// A window of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileWindow {
    /// The file, from the root and with links followed.
    pub path: String,
    /// The SHA-256 of all its bytes, to send as `expected_sha256`.
    pub sha256: String,
    /// The window.
    #[serde(flatten)]
    pub window: TextWindow,
}

/// One file in a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileSummary {
    /// From the root.
    pub path: String,
    /// In bytes.
    pub size: u64,
}

/// A page of files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileList {
    /// How many files there are, on all pages.
    pub total: usize,
    /// This page, by path.
    pub files: Vec<FileSummary>,
    /// The symlinks among them, which are not followed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<String>,
    /// The folders among them, if the list is not recursive.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<String>,
    /// Any folders that could not be read, and why a list is empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// One match in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileMatch {
    /// The file, from the root.
    pub path: String,
    /// The match.
    #[serde(flatten)]
    pub found: TextMatch,
    /// The lines before it, with `context`. A long one is cut.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    /// The lines after it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// For a model: the numbers of the lines that it gives uncut, and the hash of the file that was searched.
    #[serde(skip)]
    pub(crate) whole_lines: Vec<usize>,
    #[serde(skip)]
    pub(crate) sha256: Option<String>,
}

/// A file that has matches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileCount {
    /// From the root.
    pub path: String,
    /// How many.
    pub count: usize,
}

/// What a search of files found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileMatches {
    /// How many matches there are, also beyond the limit.
    pub total: usize,
    /// This page of them, by path and offset.
    pub matches: Vec<FileMatch>,
    /// With `files_only`, this page of the files instead.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileCount>,
    /// The `offset` of the next page, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    /// Any files that could not be searched, binary ones aside, and why nothing was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// What a change did to a file. One that moved may have been edited too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
#[non_exhaustive]
pub enum FileAction {
    Created,
    Edited,
    Moved,
    Deleted,
}

/// One file of a change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ChangedFile {
    /// Where it is after the change, or was until it was deleted.
    pub path: String,
    /// What became of it.
    pub action: FileAction,
    /// The SHA-256 of its bytes after the change; none if it was deleted.
    pub sha256: Option<String>,
    /// Where it was, if it moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
}

/// What a write to a workspace did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ChangeReceipt {
    /// Always true; a refusal has false.
    pub ok: bool,
    /// The change's number, or on a dry run the one that it would get.
    pub change: u64,
    /// Its files, in the order in which they were first named.
    pub files: Vec<ChangedFile>,
    /// The whole change, as `git diff` writes it.
    pub diff: String,
    /// Anything that the caller may not expect.
    pub warnings: Vec<String>,
    /// Whether this repeats the receipt of an earlier call with the same `command_id`.
    pub replayed: bool,
    /// True if nothing was written, because this was a dry run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
}

/// One change in a history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ChangeEntry {
    /// Its number.
    pub change: u64,
    /// Who made it, if they said.
    pub actor: Option<String>,
    /// When, as ISO 8601 in UTC.
    pub updated_at: String,
    /// Its files.
    pub files: Vec<ChangedFile>,
    /// The change that it took back, if it is an undo.
    pub undoes: Option<u64>,
}

/// A page of a workspace's history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ChangeHistory {
    /// The changes, newest first.
    pub history: Vec<ChangeEntry>,
}

/// What one change did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ChangeDiff {
    /// Its number.
    pub change: u64,
    /// The whole change, as `git diff` writes it.
    pub diff: String,
}

/// What a purge took out of the history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PurgedHistory {
    /// Each name under which the history had the files.
    pub paths: Vec<String>,
    /// How many changes had one.
    pub changes: usize,
}
