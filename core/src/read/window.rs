//! Reads part of a text together with what a RANGE edit needs to replace it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::node;
use crate::text::Text;
use crate::text::hash::span_hash;
use crate::text::lines::{LineCursor, line_starts};
use crate::text::offsets::{BadOffset, Offset, floor_boundary, size};
use crate::{Error, RangeEdit, Reason, Result, Unit, limits};

/// Which part to read: by offsets, by lines or by node. With none, the whole text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct WindowOptions {
    /// Where the window starts.
    pub offset: Option<usize>,
    /// Its greatest size.
    pub length: Option<usize>,
    /// Its first line, from 1.
    pub start_line: Option<usize>,
    /// Its last line, included with its ending.
    pub end_line: Option<usize>,
    /// The HTML element with this `data-oma-node`, or failing that this `id`.
    pub node: Option<String>,
    /// What offsets count, in and out.
    pub unit: Unit,
}

/// A part of a text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TextWindow {
    /// The part itself.
    pub text: String,
    /// Where it starts.
    pub offset: usize,
    /// Its size.
    pub returned: usize,
    /// The first 12 hex digits of its SHA-256.
    pub hash: String,
    /// The size of the whole text.
    pub total: usize,
    /// Where to read on; none at the end.
    pub next_offset: Option<usize>,
    /// The line of its first character.
    pub start_line: usize,
    /// The line of its last character.
    pub end_line: usize,
}

impl TextWindow {
    /// The edit that replaces this window.
    pub fn replace_with(&self, new: impl Into<String>) -> RangeEdit {
        RangeEdit {
            offset: self.offset,
            length: self.returned,
            expect_hash: self.hash.clone(),
            new_string: new.into(),
        }
    }
}

/// Reads a window of `text`. One that runs past the end is cut there.
///
/// # Errors
/// A window that is chosen in two ways, starts past the end, or names no single element.
pub fn read_window(text: &str, options: &WindowOptions) -> Result<TextWindow> {
    limits::check_text("The text", Text::Utf8(text))?;
    let span = choose(text, options)?;
    let part = &text[span.clone()];
    let (offset, returned) = (size(&text[..span.start], options.unit), size(part, options.unit));
    let mut lines = LineCursor::new(text, options.unit);
    let last = if span.is_empty() { span.start } else { floor_boundary(text, span.end - 1) };
    Ok(TextWindow {
        text: part.to_owned(),
        offset,
        returned,
        hash: span_hash(part),
        total: offset + returned + size(&text[span.end..], options.unit),
        next_offset: (span.end < text.len()).then_some(offset + returned),
        start_line: lines.advance(span.start).line,
        end_line: lines.advance(last).line,
    })
}

fn choose(text: &str, options: &WindowOptions) -> Result<Range<usize>> {
    let by_offsets = options.offset.or(options.length).is_some();
    let by_lines = options.start_line.or(options.end_line).is_some();
    match (by_offsets, by_lines, &options.node) {
        (_, false, None) => offsets(Text::Utf8(text), options),
        (false, true, None) => {
            lines(text, options.start_line.unwrap_or(1), options.end_line.unwrap_or(usize::MAX))
        }
        (false, false, Some(name)) => node::locate(text, name),
        _ => Err(Error::invalid(
            "Choose a window in one way only: `offset` and `length`, or `start_line` and `end_line`, or `node`.",
        )),
    }
}

fn offsets(text: Text<'_>, options: &WindowOptions) -> Result<Range<usize>> {
    let (offset, unit) = (options.offset.unwrap_or(0), options.unit);
    let start =
        text.position(Offset(offset), unit).map_err(|bad| Error::bad_offset(bad, offset, text, unit))?;
    let Some(length) = options.length else { return Ok(start..text.units()) };
    match text.slice(start..text.units()).position(Offset(length), unit) {
        Ok(taken) => Ok(start..start + taken),
        Err(BadOffset::PastEnd) => Ok(start..text.units()),
        Err(bad) => Err(Error::bad_offset(bad, offset + length, text, unit)),
    }
}

fn lines(text: &str, first: usize, last: usize) -> Result<Range<usize>> {
    if first == 0 || last == 0 {
        return Err(Error::invalid("Lines count from 1, so `start_line` and `end_line` cannot be 0."));
    }
    let refuse = |message| Error::unchanged(Reason::InvalidRange, message);
    if first > last {
        return Err(refuse(format!("`start_line` {first} is after `end_line` {last}.")));
    }
    let mut starts = line_starts(text);
    let start = starts.nth(first - 1).ok_or_else(|| {
        let count = line_starts(text).filter(|&start| start < text.len()).count().max(1);
        refuse(format!("`start_line` {first} is past the end of the text, whose last line is {count}."))
    })?;
    Ok(start..starts.nth(last - first).unwrap_or(text.len()))
}
