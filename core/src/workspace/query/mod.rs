//! The methods that change nothing: read, list and search.

mod read;
pub(super) mod requests;
pub(super) mod search;
mod walk;
