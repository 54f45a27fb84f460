//! Why an intent missed, and the edit to send instead. It runs only for a refusal, applies no edit,
//! and words nothing: it gives [`Fact`]s.
//!
//! One mechanism serves every cause: [`fold`] away what is only spelling, [`locate`] the one place
//! that was meant, [`align`] it with the old text, and [`merge`] the caller's change into it.

mod align;
mod atom;
mod describe;
mod distance;
mod edges;
mod finding;
mod fold;
mod guarded;
mod locate;
mod merge;
mod nearest;
mod range;
mod reading;
mod spans;
mod strings;
mod style;
mod token;
mod verdict;

pub(crate) use finding::{Difference, Doubt, Fact, Finding};
pub(crate) use range::History;
#[cfg(feature = "store")]
pub(crate) use range::TracedSpan;
pub(crate) use spans::spans;
pub(crate) use strings::Searches;
