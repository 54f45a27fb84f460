//! The formats in which models write patches. Each parser is pure, and all give the same operations.

// Only a workspace applies the operations.
#![cfg_attr(not(feature = "workspace"), allow(dead_code))]

mod header;
mod hunk;
mod lines;
mod names;
mod operation;
mod parse;
mod search_replace;
mod unified;
mod v4a;

#[cfg(feature = "workspace")]
pub(crate) use hunk::{Line, Sign};
pub use hunk::{PatchFormat, PatchHunk};
pub use operation::{PatchAction, PatchOperation};
#[cfg(feature = "workspace")]
pub(crate) use parse::Patch;
pub use parse::{PatchOptions, parse_patch};
