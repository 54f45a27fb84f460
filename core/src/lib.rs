//! Text edits for AI agents that apply exactly or not at all.
//!
//! ```
//! use guarded_edits::{AnyEdit, StringEdit, edit_text};
//!
//! let text = "<p>we’re open</p>";
//! let near_miss = StringEdit::new("we're open", "we're closed");
//! let refusal = edit_text(text, &[near_miss.into()], &Default::default()).unwrap_err();
//!
//! // Nothing is guessed: the refusal hands back the edit to send.
//! let Some(AnyEdit::Edit(retry)) = refusal.problems()[0].suggestion.clone() else { panic!() };
//! assert_eq!(edit_text(text, &[retry], &Default::default())?.text(), "<p>we’re closed</p>");
//! # Ok::<(), guarded_edits::Error>(())
//! ```
//!
//! | Feature | Adds |
//! | --- | --- |
//! | none | the pure text functions |
//! | `workspace` (default) | the `workspace` module, for files |
//! | `store` (default) | the `store` module, on SQLite |
//! | `tools` (default) | the `tools` module, for models |
//! | `syntax` | outlines, and warnings about a change that stops a file or an app's script from parsing; it needs Rust 1.95 |
//! | `postgres` | `postgresql://` locations for the store |
//! | `cli` | `run_command`, the `guarded-edits` command with its server |

// What only the bindings use is `pub`, and reachable through `host` alone.
#![cfg_attr(not(feature = "host"), allow(unreachable_pub))]
// WebAssembly has no disk, and so leaves unused what only serves one.
#![cfg_attr(target_family = "wasm", allow(dead_code, unused_imports))]

#[cfg(feature = "workspace")]
mod armor;
#[cfg(feature = "tools")]
mod blobs;
#[cfg(feature = "workspace")]
mod cache;
#[cfg(any(feature = "store", feature = "tools"))]
mod cancel;
mod change;
mod clock;
mod diagnose;
mod edit;
mod error;
#[cfg(feature = "workspace")]
mod fs;
#[cfg(feature = "workspace")]
mod idempotency;
#[cfg(feature = "workspace")]
#[cfg_attr(not(feature = "store"), expect(dead_code, reason = "a workspace only reads notebooks"))]
mod json;
pub mod limits;
mod messages;
mod patch;
mod plan;
mod read;
mod sort;
#[cfg(feature = "workspace")]
mod syntax;
mod text;

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "host")]
#[doc(hidden)]
pub mod host;
#[cfg(feature = "tools")]
mod input;
#[cfg(feature = "cli")]
mod serve;
#[cfg(feature = "store")]
pub mod store;
#[cfg(feature = "tools")]
pub mod tools;
#[cfg(feature = "workspace")]
pub mod workspace;

pub use change::AppliedEdit;
pub use change::endings::LineEndings;
pub use change::result::EditResult;
pub use change::unified::DiffOptions;
#[cfg(feature = "cli")]
pub use cli::run_command;
pub use edit::forms::{AnyEdit, Edit, LineEdit, RangeEdit, StringEdit, SymbolEdit, TextEdit};
pub use error::{Candidate, Cause, Error, ErrorKind, Problem, Reason, Result};
pub use patch::{PatchAction, PatchFormat, PatchHunk, PatchOperation, PatchOptions, parse_patch};
pub use plan::{
    EditOptions, GuardOptions, GuardedSplices, LspOptions, LspPosition, LspRange, LspTextEdit, Overlaps,
    SpliceOptions, TextSplice, apply_guarded_text_edits, edit_text, edits_between, edits_from_lsp,
    guard_edits, rebase_edits,
};
pub use read::convert::convert_offsets;
pub use read::find::{FindOptions, FindResult, TextMatch, find_text};
pub use read::window::{TextWindow, WindowOptions, read_window};
#[cfg(feature = "workspace")]
pub use syntax::{Outline, OutlineSymbol};
pub use text::offsets::Unit;
#[cfg(feature = "workspace")]
pub use workspace::outline;
