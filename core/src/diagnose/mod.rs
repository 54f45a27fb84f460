//! Why an intent missed, and the edit to send instead. It runs only for a refusal, applies no edit,
//! and words nothing: it gives [`Fact`]s.
//!
//! One mechanism serves every cause: [`fold`] away what is only spelling, [`locate`] the one place
//! that was meant, [`align`] it with the old text, and [`merge`] the caller's change into it.
//! Added text is respelled only as far as the kept text proves how, and two readings give no edit.

mod align;
mod atom;
mod describe;
mod distance;
mod edges;
mod escapes;
mod excerpt;
mod finding;
mod fold;
mod guarded;
mod hazards;
mod indent;
mod intended;
mod locate;
mod merge;
mod nearest;
mod past;
mod range;
mod reading;
mod remnant;
mod resemblance;
mod spans;
mod spellings;
mod strings;
mod style;
mod token;
mod trace;
mod verdict;

pub(crate) use finding::{Difference, Doubt, Fact, Finding};
pub(crate) use past::Writer;
#[cfg(feature = "workspace")]
pub(crate) use past::{Earlier, LOOK_BACK};
pub(crate) use range::History;
#[cfg(feature = "store")]
pub(crate) use range::TracedSpan;
pub(crate) use spans::spans;
pub(crate) use strings::{Searches, Surroundings};
