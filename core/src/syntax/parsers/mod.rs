//! The parsers, and what is read from their trees.

mod declarations;
mod grammars;
mod heredocs;
mod html;
mod javascript;
mod judge;
mod language;
mod markdown;
mod nesting;
mod outline;
mod python;
mod tree_sitter;

pub(crate) use judge::{broken, is_known, only_warns};
pub(crate) use outline::symbols;
