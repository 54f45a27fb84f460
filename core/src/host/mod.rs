//! What the bindings build on: one [`call`] that runs any method by its name, and one [`Callback`] type for calling back.
//!
//! This is not a stable interface. It changes with the bindings, which ship together with it.

mod arguments;
mod edits;
mod errors;
mod handle;
mod methods;
pub mod packed;
mod strings;
#[cfg(not(target_family = "wasm"))]
mod types;

pub use arguments::{Argument, Options};
pub use edits::{applied, diff, guarded_edits, inverse, map_offset, mixed_edits};
pub use errors::{describe, not_text};
pub use handle::{Callback, Handle, Returned};
pub use methods::{call, call_on_strings, is_quick};
pub use strings::{ucs2, utf16, utf32};
#[cfg(not(target_family = "wasm"))]
pub use types::types;

pub use crate::change::{ChangeSet, Splice};
#[cfg(target_family = "wasm")]
pub use crate::clock::lend_clock;
pub use crate::error::catching;
#[cfg(target_family = "wasm")]
pub use crate::fs::steps::seed_tokens;
pub use crate::input::{Excess, Value};
pub use crate::json::name_of;
pub use crate::plan::{plan_edits, plan_guarded};
pub use crate::text::Text;
pub use crate::text::hash::pair::{compress_pair, hashes_of_both};
