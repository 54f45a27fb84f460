//! The functions that read a text, so that nobody has to count characters.

pub(crate) mod convert;
pub(crate) mod find;
mod node;
pub(crate) mod window;
