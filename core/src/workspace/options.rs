//! How to open a workspace, and what every write takes.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use crate::LineEndings;
use crate::idempotency::{Durability, TIMEOUT};

type CheckFunction = dyn Fn(&str, Option<&str>, Option<&str>) -> Option<String> + Send + Sync;

/// The caller's own validation of each file of a change, before anything is written.
#[derive(Clone)]
pub struct Check(pub(super) Arc<CheckFunction>);

impl Check {
    /// `check` gets a path with its old and new text, or none where no file is there, and refuses by
    /// returning a message. It runs under the workspace's lock, so it may read but not write.
    pub fn new(
        check: impl Fn(&str, Option<&str>, Option<&str>) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(check))
    }
}

impl fmt::Debug for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Check")
    }
}

/// Is told how many of the files that a checkpoint must read it has read, and how many those are.
#[cfg(feature = "tools")]
#[derive(Clone)]
pub(crate) struct Progress(pub(crate) Arc<dyn Fn(u64, u64) + Send + Sync>);

#[cfg(feature = "tools")]
impl fmt::Debug for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Progress")
    }
}

/// What to do about a change after which a file that parsed no longer does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Syntax {
    /// Make it, and say so in the receipt's `warnings`.
    #[default]
    Warn,
    /// Refuse it, unless it is an undo.
    Refuse,
    /// Do not check.
    Off,
}

/// How to open a workspace. A glob is written as in `.gitignore`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WorkspaceOptions {
    /// Refuse every write but a dry run.
    pub read_only: bool,
    /// Globs of the paths that may be neither read, listed nor written. Case is ignored.
    pub deny: Vec<String>,
    /// Allow writing to a file that has a hard link outside the root, which changes too.
    pub allow_outside_links: bool,
    /// Globs, each with the name of its files' encoding. The first match wins, and a BOM overrides it.
    pub encodings: Vec<(String, String)>,
    /// Whether line breaks in a request are converted to the file's own, as they are by default.
    pub line_endings: LineEndings,
    /// Without the cargo feature `syntax` nothing is checked, and `Refuse` is an error.
    pub syntax: Syntax,
    /// A function that may refuse a change.
    pub check: Option<Check>,
    /// A folder of its own for the history, in place of `.guarded-edits` under the root.
    pub state_dir: Option<PathBuf>,
    /// When a change is acknowledged.
    pub sync: Durability,
    /// How long to wait for another writer; 5 seconds by default.
    pub timeout: Duration,
    /// How many changes the history keeps; 1,000 by default.
    pub history_changes: usize,
    /// How many bytes it keeps; 256 MiB by default. The latest change is always kept.
    pub history_bytes: u64,
    /// How many bytes the checkpoints may take; 1 GiB by default. Beyond that the oldest are dropped.
    pub checkpoint_bytes: u64,
    #[cfg(feature = "tools")]
    pub(crate) progress: Option<Progress>,
}

impl Default for WorkspaceOptions {
    fn default() -> Self {
        Self {
            read_only: false,
            deny: Vec::new(),
            allow_outside_links: false,
            encodings: Vec::new(),
            line_endings: LineEndings::Document,
            syntax: Syntax::Warn,
            check: None,
            state_dir: None,
            sync: Durability::Full,
            timeout: TIMEOUT,
            history_changes: 1000,
            history_bytes: 256 << 20,
            checkpoint_bytes: 1 << 30,
            #[cfg(feature = "tools")]
            progress: None,
        }
    }
}

/// What every write of a workspace takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct WriteOptions {
    /// A new unique id for each write; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the history.
    pub actor: Option<String>,
    /// Return the diff and write nothing.
    pub dry_run: bool,
}

impl WorkspaceOptions {
    pub(super) fn bounds(&self) -> super::history::index::Bounds {
        super::history::index::Bounds { changes: self.history_changes, bytes: self.history_bytes }
    }
}
