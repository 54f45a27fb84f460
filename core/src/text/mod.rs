//! Reading text: encodings, offsets, lines, windows, search and hashes.

mod encoding;
pub(crate) mod find;
pub(crate) mod hash;
pub(crate) mod lines;
mod node;
pub(crate) mod offsets;
pub(crate) mod quote;
pub(crate) mod search;
pub(crate) mod transcode;
pub(crate) mod window;

pub use encoding::Text;
