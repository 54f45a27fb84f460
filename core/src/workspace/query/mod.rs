//! The methods that change nothing: read, outline, list and search.

pub(super) mod outline;
mod read;
pub(super) mod requests;
mod search;
pub(super) mod walk;
