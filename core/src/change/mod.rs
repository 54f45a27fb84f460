//! The [`ChangeSet`] that every edit becomes, and its operations: apply, compose, invert, diff and rebase.

pub(crate) mod abridge;
mod blocks;
mod compose;
pub(crate) mod context;
pub(crate) mod endings;
pub(crate) mod rebase;
pub(crate) mod result;
mod same_span;
mod splices;
#[cfg(test)]
mod tests;
pub(crate) mod text_diff;
pub(crate) mod token_diff;
#[cfg(feature = "workspace")]
pub(crate) mod undo;
pub(crate) mod unified;

#[cfg(feature = "host")]
pub use splices::Splice;
pub use splices::{AppliedEdit, ChangeSet};

/// Something as it was before a write, and as it is after it.
#[cfg(feature = "workspace")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BeforeAfter<T> {
    pub(crate) before: T,
    pub(crate) after: T,
}
