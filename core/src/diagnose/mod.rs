//! Works out why an intent missed, and the edit to send instead. It runs only for a refusal. It applies no edit and
//! writes no message: it returns [`Fact`]s.
//!
//! One mechanism serves every cause: [`normalize`] away differences of form, [`locate`] the intended place, align it
//! with the old text, and [`merge`] the caller's edit into it. Added text is converted to the document's style only as
//! far as the kept text proves how, and if two interpretations fit, no edit is suggested.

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
