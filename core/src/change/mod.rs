//! What every edit becomes: a [`Change`], and all that is done with one.

#[cfg(feature = "store")]
pub(crate) mod abridge;
pub(crate) mod between;
#[cfg(feature = "store")]
mod blocks;
mod compose;
pub(crate) mod context;
pub(crate) mod endings;
#[cfg(feature = "store")]
mod identity;
#[cfg(all(test, feature = "store"))]
mod laws;
#[cfg(feature = "store")]
pub(crate) mod rebase;
pub(crate) mod result;
pub(crate) mod sequence;
mod splices;
pub(crate) mod unified;

#[cfg(feature = "host")]
pub use splices::Splice;
pub use splices::{AppliedEdit, Change};
