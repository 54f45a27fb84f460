//! Encodings, offsets, lines, search and hashes, with their CPU-specific code. Nothing here returns an `Error`.

pub(crate) mod cpu;
mod encoding;
pub(crate) mod hash;
pub(crate) mod lines;
pub(crate) mod offsets;
pub(crate) mod quote;
pub(crate) mod search;
pub(crate) mod transcode;

pub use encoding::Text;
