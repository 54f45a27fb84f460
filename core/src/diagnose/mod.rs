//! Why an intent missed, and the edit to send instead. It runs only for a refusal, applies no edit,
//! and words nothing: it gives [`Fact`]s.
//!
//! One mechanism serves every cause: [`fold`] away what is only spelling, [`locate`] the one place
//! that was meant, [`align`] it with the old text, and [`merge`] the caller's change into it.
//! Added text is respelled only as far as the kept text proves how, and two readings give no edit.

mod describe;
mod excerpt;
mod finding;
mod locate;
mod merge;
mod miss;
mod normalize;
mod verdict;

pub(crate) use finding::{Difference, Doubt, Fact, Finding};
pub(crate) use locate::history::Writer;
#[cfg(feature = "workspace")]
pub(crate) use locate::history::{LOOK_BACK, PastVersion};
pub(crate) use miss::range::History;
#[cfg(feature = "store")]
pub(crate) use miss::range::TracedSpan;
pub(crate) use miss::span_edit::spans;
pub(crate) use miss::string_edit::{MissContext, Searches};
