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

mod apps;
mod artifacts;
mod catalog;
mod conversation;
mod file_view;
mod files;
mod handler;
mod reply;
mod schema;
mod text;
mod toolbox;

#[cfg(feature = "host")]
pub(crate) use catalog::OPERATIONS;
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) use catalog::{find, speaks_text, writes};
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) use handler::Toolset;
#[cfg(feature = "cli")]
pub(crate) use handler::{Access, Reply};
#[cfg(feature = "host")]
pub(crate) use handler::{Caller, Context, Handler};
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) use reply::Outcome;
pub use reply::{Answer, ToolReply};
pub use schema::Format;
#[cfg(feature = "cli")]
pub(crate) use schema::definition::LOADER;
#[cfg(feature = "host")]
pub(crate) use text::UnitOptions;
pub use toolbox::{Toolbox, ToolboxExtras, ToolboxOptions, edit_schema, parse_edits};
