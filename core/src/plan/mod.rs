//! The one route of an edit: its intent becomes a splice, or a miss that is explained and worded.

mod breaks;
mod draft;
mod execute;
mod functions;
mod guard;
mod lsp;
mod rebase;
mod refuse;
mod spans;

#[cfg(feature = "store")]
pub(crate) use execute::{Rules, execute};
#[cfg(feature = "store")]
pub(crate) use functions::check_edits;
pub use functions::{
    EditOptions, EditTextOptions, GuardOptions, apply_guarded_text_edits, edit_text, edit_text_with,
    edits_between,
};
#[cfg(feature = "host")]
pub use functions::{plan_edits, plan_guarded};
pub use guard::{GuardedSplices, Overlaps, SpliceOptions, TextSplice, guard_edits};
pub use lsp::{LspOptions, LspPosition, LspRange, LspTextEdit, edits_from_lsp};
#[cfg(feature = "store")]
pub(crate) use rebase::rebase;
pub use rebase::rebase_edits;
#[cfg(feature = "store")]
pub(crate) use refuse::{Source, refuse};
