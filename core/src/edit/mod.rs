//! Edits, and the one thing that they all become: a [`Change`](change::Change).

pub(crate) mod abridge;
pub(crate) mod between;
pub(crate) mod change;
pub(crate) mod context;
pub(crate) mod draft;
pub(crate) mod forms;
pub(crate) mod guard;
#[cfg(feature = "store")]
mod identity;
#[cfg(feature = "store")]
pub(crate) mod rebase;
pub(crate) mod result;
pub(crate) mod sequence;
pub(crate) mod unified;
