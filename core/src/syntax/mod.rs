//! What parsers know of a text: whether an edit stops it from parsing, and where its symbols are.

#[cfg(feature = "syntax")]
mod parsers;
mod symbols;

#[cfg(feature = "syntax")]
pub(crate) use parsers::{broken, is_known, only_warns, symbols};
pub(crate) use symbols::{Located, Symbols};
pub use symbols::{Outline, OutlineSymbol};

/// Without the parsers, no language is known.
#[cfg(not(feature = "syntax"))]
pub(crate) fn is_known(_path: &str) -> bool {
    false
}

#[cfg(not(feature = "syntax"))]
pub(crate) fn only_warns(_path: &str) -> bool {
    false
}

#[cfg(not(feature = "syntax"))]
pub(crate) fn broken(_path: &str, _old: &str, _new: &str) -> Option<String> {
    None
}

#[cfg(not(feature = "syntax"))]
pub(crate) fn symbols(_path: &str, _text: &str) -> crate::Result<Symbols> {
    Err(crate::Error::invalid("This build has no parsers, so only a notebook has symbols. Use line numbers."))
}

/// How a warning says that a text does not parse.
pub(crate) fn fails(is_new: bool) -> &'static str {
    if is_new { "does not parse" } else { "no longer parses" }
}
