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

mod catalog;
mod definition;
mod file_tools;
mod operation;
mod schema;
mod store_tools;
mod text_tools;
mod toolbox;

#[cfg(feature = "host")]
pub(crate) use catalog::OPERATIONS;
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) use catalog::find;
#[cfg(feature = "cli")]
pub(crate) use operation::{Access, Reply};
#[cfg(feature = "host")]
pub(crate) use operation::{Caller, Context, Handler};
pub use schema::Format;
pub use toolbox::{Answer, Toolbox, ToolboxOptions, edit_schema, parse_edits};
