//! The path that every edit takes: its intent becomes a splice, or a miss that is diagnosed and reported.

mod buffer;
mod crlf;
mod execute;
pub(crate) mod explain;
mod functions;
mod guard;
#[cfg(feature = "workspace")]
mod hunks;
mod lsp;
mod rebase;
#[cfg(feature = "workspace")]
mod repeats;
mod spans;

#[cfg(feature = "workspace")]
pub(crate) use crlf::with_own_endings;
#[cfg(feature = "workspace")]
pub(crate) use execute::{ExecuteOptions, execute};
#[cfg(feature = "workspace")]
pub(crate) use explain::{RefusalContext, refuse};
#[cfg(feature = "store")]
pub(crate) use functions::check_edits;
pub use functions::{EditOptions, GuardOptions, apply_guarded_text_edits, edit_text, edits_between};
#[cfg(feature = "workspace")]
pub(crate) use functions::{check_any_edits, check_sha256};
#[cfg(feature = "host")]
pub use functions::{plan_edits, plan_guarded};
pub use guard::{GuardedSplices, Overlaps, SpliceOptions, TextSplice, guard_edits};
#[cfg(feature = "workspace")]
pub(crate) use hunks::{HunkRules, Layout, Numbers, plan_hunks};
#[cfg(feature = "workspace")]
pub(crate) use lsp::plan_lsp;
pub use lsp::{LspOptions, LspPosition, LspRange, LspTextEdit, edits_from_lsp};
pub use rebase::rebase_edits;
#[cfg(feature = "workspace")]
pub(crate) use rebase::{over_one_save, rebase};
#[cfg(feature = "workspace")]
pub(crate) use repeats::repeated_lines;
