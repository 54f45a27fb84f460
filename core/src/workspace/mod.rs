//! Real files under one root, changed many at once: whole or not at all, and with a history.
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

#[cfg(feature = "tools")]
mod agent;
mod armor;
mod backend;
mod bases;
mod blob;
mod cells;
mod checks;
mod codec;
mod databases;
mod delta;
mod diff;
#[cfg(not(target_family = "wasm"))]
mod disk;
mod draft;
mod edit;
mod gather;
mod globs;
mod handle;
mod hard_links;
mod ignores;
mod index;
mod joins;
mod lineage;
mod log;
mod lsp;
mod memory;
mod notebook;
#[cfg(not(target_family = "wasm"))]
mod open;
mod operations;
mod options;
mod patch;
mod paths;
mod perform;
mod policy;
mod purge;
mod queries;
#[cfg_attr(not(feature = "tools"), expect(dead_code, reason = "only a toolbox has one"))]
mod reach;
mod read;
mod record;
#[cfg(not(target_family = "wasm"))]
mod recovery;
mod refusals;
mod resend;
mod results;
mod rules;
mod search;
#[cfg(not(target_family = "wasm"))]
mod state;
mod stored;
mod surroundings;
mod trees;
mod undo;
mod write;

#[cfg(feature = "tools")]
pub(crate) use agent::{Committed, View, Written};
#[cfg(feature = "tools")]
pub(crate) use cells::sources;
#[cfg(feature = "tools")]
pub(crate) use draft::{Base, Draft};
pub use handle::Workspace;
pub use lsp::{ApplyLsp, LspWorkspaceEdit};
#[cfg(feature = "tools")]
pub(crate) use notebook::is_notebook;
#[cfg(feature = "tools")]
pub(crate) use operations::OperationFields;
pub use operations::{AddCell, CellType, DeleteFile, EditFile, MoveFile, Operation, RemoveCell, WriteFile};
pub use options::{Check, Syntax, WorkspaceOptions, WriteOptions};
pub use patch::ApplyPatch;
#[cfg(feature = "store")]
pub use queries::*;
#[cfg(feature = "tools")]
pub(crate) use reach::ReachOptions;
#[cfg(feature = "tools")]
pub(crate) use resend::{Made, Resend};
pub use results::*;
#[cfg(feature = "tools")]
pub(crate) use search::Listing;

pub use crate::writes::{Durability, OnConflict};
