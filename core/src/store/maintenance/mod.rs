//! Work on a whole store: copying, exporting, pruning and verifying it.

mod copy;
pub(crate) mod cutoff;
mod data;
mod data_file;
pub(super) mod folder;
mod prune;
mod verify;
