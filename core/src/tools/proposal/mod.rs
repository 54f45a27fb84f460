//! A write that is worked out first, shown to a person, and then made as it was shown.

mod capture;
mod commit;
#[cfg(feature = "store")]
mod commit_app;
mod commit_files;
#[cfg(feature = "store")]
mod commit_items;
mod decision;
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) mod held;
mod partial_json;
mod prepare;
mod types;

pub use decision::Decision;
pub use types::Proposal;
