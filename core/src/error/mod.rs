//! Refusals: the one error type, its reasons and its problems.

#[cfg(feature = "workspace")]
mod files;
mod problem;
mod reason;
mod refusal;
mod report;

#[cfg(feature = "workspace")]
pub(crate) use problem::Subject;
pub use problem::{Candidate, Problem};
pub use reason::{Cause, ErrorKind, Reason};
pub(crate) use refusal::MAX_PROBLEMS;
#[cfg(feature = "tools")]
pub use refusal::catching;
pub use refusal::{Error, Result};
#[cfg(feature = "tools")]
pub(crate) use report::first_lines;
