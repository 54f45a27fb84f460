//! The history of changes: how each is stored, found, read and purged.

mod bases;
mod delta;
mod diff;
pub(super) mod file_history;
pub(super) mod format;
pub(super) mod index;
mod purge;
pub(super) mod reader;
pub(super) mod record;
