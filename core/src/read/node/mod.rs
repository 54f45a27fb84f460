//! Finds the source span of a named HTML element, in the tree that a browser would build.
//!
//! html5gum's tokens, which have source positions, go to html5ever's tree builder. No tree is kept: only whether each
//! open element lies inside the named one.

mod search;
mod sink;
mod tokens;

use std::ops::Range;

use self::search::{Doubt, NAMING, Search};
use crate::text::lines::line_and_column;
use crate::text::quote::{nearest, quote};
use crate::{Error, Reason, Result};

const READ_OTHERWISE: &str = "Read by lines or offsets.";

pub(super) fn locate(html: &str, name: &str) -> Result<Range<usize>> {
    let Some(search) = tokens::parse(html, name) else {
        let message =
            format!("The HTML has too many elements open at once to find a node in. {READ_OTHERWISE}");
        return Err(Error::unchanged(Reason::LimitExceeded, message));
    };
    let Some(element) = &search.element else { return Err(not_found(html, name, &search)) };
    let places: Vec<_> =
        element.starts.iter().take(10).map(|&start| line_and_column(html, start).to_string()).collect();
    let doubt = match (element.starts.len(), element.end()) {
        (1, Ok(end)) => return Ok(element.starts[0]..end),
        (1, Err(doubt)) => {
            let why = match doubt {
                Doubt::NeverClosed => "is never closed, so its end is in doubt".to_owned(),
                Doubt::Tangled(at) => format!(
                    "is not one span of the text: its tags are misnested, and a browser rearranges them at {}",
                    line_and_column(html, at)
                ),
            };
            format!("The element {} at {} {why}", quote(name), places[0])
        }
        (count, _) => {
            format!("{count} elements have `{}` {}: {}", NAMING[element.rank], quote(name), places.join("; "))
        }
    };
    Err(Error::unchanged(Reason::NodeAmbiguous, format!("{doubt}. {READ_OTHERWISE}")))
}

fn not_found(html: &str, name: &str, search: &Search<'_>) -> Error {
    let advice = match (search.named_tag, nearest(name, search.other_names.iter().map(|name| &**name))) {
        (Some(start), _) => format!(
            "A browser ignores the tag with that name at {}, where it is not allowed. {READ_OTHERWISE}",
            line_and_column(html, start)
        ),
        (None, Some(near)) => format!("The nearest name is {}.", quote(near)),
        (None, None) if search.other_names.is_empty() => {
            "No element is named at all; read by lines or offsets.".to_owned()
        }
        (None, None) => {
            let names: Vec<_> = search.other_names.iter().take(10).map(|name| quote(name)).collect();
            format!("Names that are there: {}.", names.join(", "))
        }
    };
    let message = format!("No element has `data-oma-node` or `id` {}. {advice}", quote(name));
    Error::unchanged(Reason::NodeNotFound, message)
}
