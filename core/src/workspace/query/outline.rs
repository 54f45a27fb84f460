//! The symbols of a text of any kind, notebooks too.

use crate::syntax::{self, Outline};
use crate::text::Text;
use crate::workspace::notebook::{Notebook, is_notebook};
use crate::{Result, limits};

/// The symbols of `text`. Only the extension of `path` counts, which gives the language.
///
/// # Errors
/// A language that has no symbols, or a text that is too large or too deeply nested to parse.
pub fn outline(text: &str, path: &str) -> Result<Outline> {
    limits::check_text("The text", Text::Utf8(text))?;
    // A file's text has no BOM, but a caller's may.
    let text = text.trim_start_matches('\u{FEFF}');
    let symbols =
        if is_notebook(path) { Notebook::parse(text)?.symbols() } else { syntax::symbols(path, text)? };
    Ok(symbols.outline())
}
