//! Reads arguments, from a host's values or from JSON, into any serde type.
//!
//! Every front end goes through here, so one wrong argument gets one refusal everywhere.

mod arguments;
mod failure;
mod names;
mod reader;
#[cfg(test)]
mod tests;
mod value;
mod with;

#[cfg(any(feature = "store", feature = "host"))]
pub(crate) use arguments::Edits;
#[cfg(feature = "cli")]
pub(crate) use arguments::as_edits_object;
#[cfg(any(feature = "store", feature = "host", test))]
pub(crate) use arguments::read_of;
pub(crate) use arguments::{parse_edits, read, read_guarded, read_with};
pub(crate) use names::{Mode, field_for};
#[cfg(feature = "host")]
pub use value::Excess;
pub use value::Value;
pub(crate) use with::With;
