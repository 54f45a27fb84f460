//! What a parser reports of a valid text, so that the next edit to it needs only a part parsed.

use std::hash::BuildHasher;
use std::ops::Range;

use super::declarations::SyntaxError;

/// A text's statements, or its first error.
pub(super) type Checked = Result<Vec<Statement>, SyntaxError>;

/// A Bloom filter of names.
pub(super) type Names = u64;

pub(super) fn name(name: &str) -> Names {
    1 << (foldhash::quality::FixedState::default().hash_one(name) % u64::from(Names::BITS))
}

/// An item of a list in which no item makes another valid or invalid, unless they have a name in common. Besides
/// statements, that holds for the members of a class or an object. A text's statements are sorted by where they start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Statement {
    pub(super) span: Range<u32>,
    /// The span of its list, without any brackets.
    pub(super) list: Range<u32>,
    /// Whether its list starts with `"use strict"`, which changes the rules for all of it.
    pub(super) is_strict: bool,
    pub(super) names: Names,
}
