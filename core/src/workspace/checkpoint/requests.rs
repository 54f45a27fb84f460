//! What the methods for checkpoints take and return.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::workspace::file_diff::FileDiff;

/// Shows how the files differ from a checkpoint.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DiffSince {
    /// Its id.
    pub checkpoint: String,
    /// The id of a later checkpoint. Default: the files as they are now.
    pub until: Option<String>,
    /// Only these files and folders.
    pub paths: Option<Vec<String>>,
}

/// Takes back the differences from a checkpoint, as one change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Restore {
    /// Its id.
    pub checkpoint: String,
    /// The id of a later checkpoint. Only what happened between the two is taken back.
    pub until: Option<String>,
    /// Only these files and folders.
    pub paths: Option<Vec<String>>,
    /// Only these hunks, by their ids in `diff_since`.
    pub hunks: Option<Vec<String>>,
}

/// Why a path was not recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SkipReason {
    /// It is over the size limit for a checkpoint.
    TooLarge,
    /// It cannot be read or listed, or its name is not Unicode.
    Unreadable,
    /// It is a pipe, a socket or a device.
    Special,
    /// It kept changing while it was read, or is part of a SQLite database that is open.
    InUse,
    /// A purge has removed it.
    Purged,
    /// It is older than the checkpoint, and came from a place that was not recorded. So it may be the only copy.
    MovedIn,
    /// It was recorded, and then ignored by a later checkpoint, or replaced by a folder that is ignored.
    Ignored,
}

/// A path that a checkpoint does not have, and that a restore leaves alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SkippedFile {
    /// From the root.
    pub path: String,
    /// Why.
    pub reason: SkipReason,
}

/// The files as they were at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Checkpoint {
    /// What `diff_since` and `restore` take.
    pub id: String,
    /// The text that it was given.
    pub label: Option<String>,
    /// When, as ISO 8601 in UTC.
    pub created_at: String,
    /// How many files and links it has.
    pub files: usize,
    /// What it could not record. Ignored and denied paths are not listed.
    pub skipped: Vec<SkippedFile>,
}

/// The net difference since a checkpoint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckpointDiff {
    /// All of it, as `git diff` writes it.
    pub diff: String,
    /// The files that differ, with the hunks that `restore` can pick.
    pub files: Vec<FileDiff>,
    /// The paths that could not be compared.
    pub skipped: Vec<SkippedFile>,
    /// Anything that a person may not expect, such as that git is on another branch.
    pub warnings: Vec<String>,
}
