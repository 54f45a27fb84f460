//! Detects edits that stop a text from parsing.

#[cfg(feature = "syntax")]
mod html;
#[cfg(feature = "syntax")]
mod judge;
#[cfg(feature = "syntax")]
mod language;
#[cfg(feature = "syntax")]
mod nesting;

#[cfg(feature = "syntax")]
pub(crate) use judge::{broken, is_known};

/// Without the parsers, no language is known.
#[cfg(not(feature = "syntax"))]
pub(crate) fn is_known(_path: &str) -> bool {
    false
}

#[cfg(not(feature = "syntax"))]
pub(crate) fn broken(_path: &str, _old: &str, _new: &str) -> Option<String> {
    None
}

/// How a warning says that a text does not parse.
pub(crate) fn fails(is_new: bool) -> &'static str {
    if is_new { "does not parse" } else { "no longer parses" }
}
