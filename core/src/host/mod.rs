//! What the bindings build on: host values in, JSON or a [`ChangeSet`] out.
//!
//! This is not a stable interface. It changes with the bindings, which ship together with it.

mod calls;
mod open;
pub mod packed;
mod strings;
mod types;

pub use calls::*;
pub use open::*;
pub use strings::{ucs2, utf16, utf32};
pub use types::types;

pub use crate::cancel::Cancel;
pub use crate::change::{ChangeSet, Splice};
#[cfg(target_family = "wasm")]
pub use crate::clock::lend_clock;
pub use crate::error::catching;
pub use crate::input::{Excess, Value};
pub use crate::json::name_of;
pub use crate::plan::{plan_edits, plan_guarded};
pub use crate::store::sandbox::sandboxed;
pub use crate::text::Text;
pub use crate::text::hash::pair::compress_pair;
