//! The apps' data: collections of items, and a log of every change to them.

pub(super) mod declarations;
pub(super) mod fields;
mod matching;
#[cfg(any(feature = "cli", feature = "host"))]
pub(super) mod preferences;
pub(super) mod reach;
mod read;
pub(super) mod requests;
pub(super) mod results;
pub(super) mod tables;
pub(super) mod write;
pub(super) mod writer;
