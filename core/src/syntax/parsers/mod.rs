//! The parsers, and what is read from their trees.

mod declarations;
mod grammars;
mod heredocs;
mod html;
mod incremental;
mod javascript;
mod javascript_statements;
mod judge;
mod language;
mod markdown;
mod nesting;
mod outline;
mod python;
mod statements;
mod tree_sitter;

pub(crate) use judge::{broken, is_known, only_warns};
pub(crate) use outline::symbols;
