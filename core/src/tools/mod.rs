//! The library's operations as tools for a model: their definitions, and one way to call them.
//!
//! ```
//! use guarded_edits::tools::{Format, Toolbox};
//!
//! let toolbox = Toolbox::new(None, Default::default())?;
//! assert_eq!(toolbox.definitions(Format::Anthropic)[1]["name"], "find_text");
//! let answer = toolbox.call("find_text", r#"{"text": "a b", "query": "b"}"#);
//! assert!(answer.refusal.is_none() && answer.json.contains(r#""offset":2"#));
//! # Ok::<(), guarded_edits::Error>(())
//! ```

mod accept;
mod access;
#[cfg(feature = "store")]
pub(crate) mod apps;
mod artifacts;
pub(crate) mod call;
pub(crate) mod catalog;
pub(crate) mod context;
mod conversation;
mod custom;
mod exported;
mod files;
mod plan;
pub(crate) mod proposal;
pub(crate) mod reply;
pub(crate) mod schema;
mod state;
mod suggestions;
mod text;
pub(crate) mod tool;
mod toolbox;

pub use custom::{edit_schema, parse_edits};
pub use proposal::{Decision, Proposal};
pub use reply::{Answer, ToolReply};
pub use schema::Format;
pub use toolbox::{Toolbox, ToolboxOptions};
