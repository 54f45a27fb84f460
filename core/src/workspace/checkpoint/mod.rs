//! Records all files as they are, whoever wrote them, and takes the differences back later.
//!
//! A `scan` finds each path's `state`. The `catalog` keeps what differs from the checkpoint before, and `packs` keep
//! each content once. `differences` compares two sets of states, for `diff` and `restore`.

mod catalog;
mod diff;
mod differences;
mod limits;
mod packs;
mod prune;
mod reading;
mod requests;
mod restore;
mod scan;
mod scanner;
mod state;
mod take;
mod walk;

pub(super) use catalog::Catalog;
pub use requests::*;
