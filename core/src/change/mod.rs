//! What every edit becomes: a [`Change`], and all that is done with one.

pub(crate) mod abridge;
pub(crate) mod between;
mod blocks;
mod compose;
pub(crate) mod context;
pub(crate) mod endings;
mod identity;
#[cfg(feature = "workspace")]
pub(crate) mod inverses;
#[cfg(test)]
mod laws;
pub(crate) mod rebase;
pub(crate) mod result;
pub(crate) mod sequence;
mod splices;
pub(crate) mod unified;

#[cfg(feature = "host")]
pub use splices::Splice;
pub use splices::{AppliedEdit, Change};
