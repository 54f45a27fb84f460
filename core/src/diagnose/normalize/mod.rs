//! Removes differences that are only of form, such as quote style, whitespace and escapes.

pub(super) mod equivalence;
mod escapes;
pub(super) mod fold;
pub(super) mod token;
pub(super) mod variants;
