//! Atomic changes to many files under one root, with a history.
//!
//! ```
//! use guarded_edits::StringEdit;
//! use guarded_edits::workspace::{EditFile, MoveFile, Operation, Workspace};
//!
//! let workspace = Workspace::in_memory([("a.py", "x = 1\r\n")], &Default::default())?;
//! let edit = EditFile::new("a.py", [StringEdit::new("x = 1\n", "x = 1\ny = 2\n")]);
//! let operations = [Operation::Edit(edit), Operation::Move(MoveFile::new("a.py", "src/a.py"))];
//! workspace.apply(&operations, &Default::default())?;
//! assert_eq!(workspace.files()?["src/a.py"], "x = 1\r\ny = 2\r\n");
//!
//! workspace.undo(None, &Default::default())?;
//! assert_eq!(workspace.files()?["a.py"], "x = 1\r\n");
//! # Ok::<(), guarded_edits::Error>(())
//! ```

mod backend;
#[cfg(feature = "tools")]
mod checkpoint;
mod encoding;
#[cfg(feature = "tools")]
pub(crate) mod file_diff;
mod git_diff;
mod handle;
mod history;
mod inner;
mod notebook;
#[cfg(not(target_family = "wasm"))]
mod open;
#[cfg(feature = "host")]
mod open_remote;
mod ops;
mod options;
mod paths;
#[cfg(feature = "tools")]
mod proposing;
mod query;
mod refusals;
mod results;
#[cfg(feature = "tools")]
mod tool_support;
mod transaction;

#[cfg(feature = "host")]
pub(crate) use backend::remote::Methods;
#[cfg(feature = "tools")]
pub use checkpoint::{Checkpoint, CheckpointDiff, DiffSince, Restore, SkipReason, SkippedFile};
#[cfg(feature = "tools")]
pub use file_diff::{DiffHunk, FileDiff};
pub use handle::Workspace;
#[cfg(feature = "tools")]
pub(crate) use notebook::is_notebook;
#[cfg(feature = "tools")]
pub(crate) use notebook::view::sources;
#[cfg(feature = "host")]
pub(crate) use ops::OperationFields;
#[cfg(feature = "tools")]
pub(crate) use ops::accepted::whole_only;
pub use ops::lsp::{ApplyLsp, LspWorkspaceEdit};
pub use ops::patch::ApplyPatch;
pub use ops::replace::ReplaceInFiles;
pub use ops::{
    AddCell, CellType, DeleteFile, EditFile, MoveFile, MoveLines, Operation, RemoveCell, WriteFile,
};
#[cfg(feature = "cli")]
pub(crate) use options::Progress;
pub use options::{Check, Syntax, WorkspaceOptions, WriteOptions};
#[cfg(feature = "tools")]
pub(crate) use paths::model_policy::ModelPolicyOptions;
#[cfg(feature = "tools")]
pub(crate) use proposing::{HistoryId, Proposed};
pub use query::outline::outline;
pub use query::requests::*;
#[cfg(feature = "tools")]
pub(crate) use query::walk::Listing;
pub use results::*;
#[cfg(feature = "tools")]
pub(crate) use tool_support::{ChangedText, Committed, Dropped, View, Written};
#[cfg(feature = "tools")]
pub(crate) use transaction::replay::{ChangeId, Resend};
#[cfg(feature = "tools")]
pub(crate) use transaction::{Author, Base, LineTarget, Transaction};

pub use crate::idempotency::{Durability, OnConflict};
