//! Finds the source span of a named HTML element.

use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use super::lines::line_and_column;
use super::quote::{nearest, quote};
use crate::{Error, Reason, Result};

/// The attributes that name an element; the first outranks the second.
const NAMING: [&str; 2] = ["data-oma-node", "id"];

const VOID: &str = "area base br col embed hr img input link meta param source track wbr";
const CLOSES_P: &str = "address article aside blockquote dd details dialog div dl dt fieldset figcaption figure \
    footer form h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol p pre search section table ul";

/// For an element whose end tag may be left out: the start tags that end it, and the elements
/// inside it that shield it from them.
fn implied_end(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "p" => (CLOSES_P, "button object table template svg"),
        "li" => ("li", "ul ol menu template"),
        "dt" | "dd" => ("dt dd", "dl template"),
        "option" => ("option optgroup hr", ""),
        "optgroup" => ("optgroup hr", ""),
        "rt" | "rp" => ("rt rp", "ruby"),
        "td" | "th" => ("td th tr tbody thead tfoot", "table template"),
        "tr" => ("tr tbody thead tfoot", "table template"),
        "thead" | "tbody" | "tfoot" => ("tbody thead tfoot", "table template"),
        "caption" | "colgroup" => ("colgroup tr tbody thead tfoot", "table template"),
        "head" => ("body", "template"),
        "body" | "html" => ("", ""),
        _ => return None,
    })
}

fn is_among(name: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|other| other == name)
}

#[derive(Default)]
struct Tag {
    name: String,
    span: Range<usize>,
    is_end: bool,
    self_closing: bool,
    /// The values of the [`NAMING`] attributes.
    labels: [Option<String>; 2],
}

fn tags(html: &str) -> impl Iterator<Item = Tag> {
    let mut tag = Tag::default();
    let mut attribute = None;
    let owned = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let mut emitter = CallbackEmitter::new(move |event: CallbackEvent<'_>, span: Span<usize>| {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                tag = Tag { name: owned(name), span: span.start..span.end, ..Tag::default() };
            }
            CallbackEvent::AttributeName { name } => {
                // Of a repeated attribute, HTML keeps the first.
                attribute =
                    NAMING.iter().position(|n| n.as_bytes() == name).filter(|&n| tag.labels[n].is_none());
                if let Some(which) = attribute {
                    tag.labels[which] = Some(String::new());
                }
            }
            CallbackEvent::AttributeValue { value } => tag.labels[attribute.take()?] = Some(owned(value)),
            CallbackEvent::CloseStartTag { self_closing } => {
                return Some(Tag {
                    span: tag.span.start..span.end,
                    self_closing,
                    ..std::mem::take(&mut tag)
                });
            }
            CallbackEvent::EndTag { name } => {
                return Some(Tag {
                    name: owned(name),
                    span: span.start..span.end,
                    is_end: true,
                    ..Tag::default()
                });
            }
            _ => {}
        }
        None
    });
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).flatten()
}

pub(super) fn locate(html: &str, name: &str) -> Result<Range<usize>> {
    let mut starts = [Vec::new(), Vec::new()];
    let mut names = Vec::new();
    for tag in tags(html) {
        for (which, label) in tag.labels.into_iter().enumerate() {
            match label {
                Some(label) if label == name => starts[which].push(tag.span.start),
                Some(label) if names.len() < 1000 => names.push(label),
                _ => {}
            }
        }
    }
    let Some(which) = starts.iter().position(|starts| !starts.is_empty()) else {
        let advice = match nearest(name, names.iter().map(String::as_str)) {
            Some(near) => format!("The nearest name is {}.", quote(near)),
            None => "No element is named at all; read by lines or offsets.".to_owned(),
        };
        let message = format!("No element has `data-oma-node` or `id` {}. {advice}", quote(name));
        return Err(Error::unchanged(Reason::NodeNotFound, message));
    };
    let places: Vec<_> = starts[which].iter().take(10).map(|&start| line_and_column(html, start)).collect();
    let doubt = match starts[which][..] {
        [start] => match end_of(html, start) {
            Some(end) => return Ok(start..end),
            None => format!(
                "The element {} at {} is never closed, so its end is in doubt",
                quote(name),
                places[0]
            ),
        },
        ref all => {
            format!("{} elements have `{}` {}: {}", all.len(), NAMING[which], quote(name), places.join("; "))
        }
    };
    Err(Error::unchanged(Reason::NodeAmbiguous, format!("{doubt}. Read by lines or offsets.")))
}

/// Where the element that opens at `start` ends, if that is certain.
fn end_of(html: &str, start: usize) -> Option<usize> {
    let (mut outside, mut inside) = (OpenElements::default(), OpenElements::default());
    let mut tags = tags(html);
    let element = loop {
        let tag = tags.next()?;
        if tag.span.start == start {
            break tag;
        }
        outside.take(&tag, false);
    };
    if !outside.take(&element, false) {
        return Some(element.span.end);
    }
    let implied = implied_end(&element.name);
    for tag in tags {
        if tag.is_end && !inside.has(&tag.name) {
            if tag.name == element.name {
                return Some(tag.span.end);
            } else if outside.has(&tag.name) {
                return implied.map(|_| tag.span.start);
            }
        } else if let Some((enders, shields)) = implied
            && !tag.is_end
            && is_among(&tag.name, enders)
            && !shields.split_ascii_whitespace().any(|shield| inside.has(shield))
        {
            return Some(tag.span.start);
        }
        inside.take(&tag, outside.is_foreign());
    }
    implied.map(|_| html.len())
}

/// A stack of open elements that answers "is one of these open?" in constant time.
#[derive(Default)]
struct OpenElements {
    stack: Vec<String>,
    counts: std::collections::HashMap<String, usize>,
}

impl OpenElements {
    fn has(&self, name: &str) -> bool {
        self.counts.get(name).is_some_and(|&count| count > 0)
    }

    fn is_foreign(&self) -> bool {
        self.has("svg") || self.has("math")
    }

    /// Opens or closes an element, and says whether one was opened.
    fn take(&mut self, tag: &Tag, foreign: bool) -> bool {
        if tag.is_end {
            while self.has(&tag.name)
                && let Some(closed) = self.stack.pop()
            {
                self.counts.entry(closed.clone()).and_modify(|count| *count -= 1);
                if closed == tag.name {
                    break;
                }
            }
            return false;
        }
        // `/>` closes an element only in SVG and MathML.
        let closed = tag.self_closing && (foreign || self.is_foreign() || is_among(&tag.name, "svg math"));
        let opens = !closed && !is_among(&tag.name, VOID);
        if opens {
            self.stack.push(tag.name.clone());
            *self.counts.entry(tag.name.clone()).or_default() += 1;
        }
        opens
    }
}
