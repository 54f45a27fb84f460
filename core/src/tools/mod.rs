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

mod act;
mod artifacts;
mod books;
mod catalog;
mod deed;
mod definition;
mod editor_tools;
mod file_guards;
mod file_tools;
mod file_writes;
mod listing;
mod numbered;
mod operation;
mod outcome;
mod patch_tool;
mod placeholder;
mod plain;
mod said;
mod schema;
mod seen;
mod show;
#[cfg(not(target_family = "wasm"))]
mod store_methods;
mod store_tools;
mod text_tools;
mod toolbox;
mod workspace_methods;

#[cfg(feature = "host")]
pub(crate) use catalog::OPERATIONS;
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) use catalog::{find, speaks_text, writes};
#[cfg(feature = "cli")]
pub(crate) use definition::LOADER;
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) use operation::Family;
#[cfg(feature = "cli")]
pub(crate) use operation::{Access, Reply};
#[cfg(feature = "host")]
pub(crate) use operation::{Caller, Context, Handler};
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) use outcome::Outcome;
pub use outcome::{Answer, ToolReply};
pub use schema::Format;
pub use toolbox::{Toolbox, ToolboxExtras, ToolboxOptions, edit_schema, parse_edits};
