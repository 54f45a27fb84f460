//! The methods that change nothing: read, list and search.

mod read;
pub(super) mod requests;
mod search;
pub(super) mod walk;
