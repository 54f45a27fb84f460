//! Work on a whole store: copying, exporting, pruning and verifying it.

mod copy;
pub(crate) mod cutoff;
pub(super) mod folder;
mod prune;
mod verify;
