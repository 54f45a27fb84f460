//! Shows part of a text as whole, numbered lines, for a reader to copy from.

use std::fmt::Write;
use std::ops::Range;

use crate::text::lines::{line_and_column, line_around, line_ends};
use crate::text::offsets::{ceil_boundary, floor_boundary};
use crate::text::quote::is_invisible;

/// Lines on each side of the place.
pub(super) const CONTEXT: usize = 2;
const MOST_BYTES: usize = 2400;
/// A longer line, as in minified code, is cut.
pub(super) const LINE_BYTES: usize = 400;
/// Lines that are shown before the first difference, where not all fit.
const LEAD: usize = 5;

/// The lines that `span` touches, plus `around` more above and below. If too long, it starts just before `focus`.
pub(super) fn excerpt(text: &str, span: Range<usize>, around: [usize; 2], focus: usize) -> String {
    let last = floor_boundary(text, span.end.saturating_sub(1)).max(span.start);
    let mut start = up(text, span.start, around[0]);
    let end = line_ends(&text[last..]).nth(around[1]).map_or(text.len(), |end| last + end);
    if end - start > MOST_BYTES {
        start = start.max(up(text, focus, LEAD));
    }
    let (mut shown, mut from) = (String::new(), start);
    let ends = line_ends(&text[start..end]).map(|at| start + at).chain([end]);
    for (number, to) in (line_and_column(text, start).line..).zip(ends) {
        let line = std::mem::replace(&mut from, to)..to;
        if text[line.start..end].trim().is_empty() || shown.is_empty() && text[line.clone()].trim().is_empty()
        {
            continue;
        }
        let written = numbered(text, line, number, focus);
        if shown.len() + written.len() > MOST_BYTES && !shown.is_empty() {
            return shown + "\n…";
        }
        shown += &written;
    }
    shown
}

/// The start of the line that is `count` above the one at `position`.
fn up(text: &str, position: usize, count: usize) -> usize {
    let start_of = |at: usize| line_around(text, at..at, at).start;
    (0..count).fold(start_of(position), |start, _| {
        let above = text[..start].strip_suffix("\r\n").or_else(|| text[..start].strip_suffix(['\r', '\n']));
        above.map_or(0, |above| start_of(above.len()))
    })
}

/// One line with its number, preceded by a line break. A long line is cut around `focus`.
fn numbered(text: &str, line: Range<usize>, number: usize, focus: usize) -> String {
    let end = line.start + text[line.clone()].trim_end_matches(['\r', '\n']).len();
    let from = focus.saturating_sub(LINE_BYTES / 4).min(end.saturating_sub(LINE_BYTES)).max(line.start);
    let part = ceil_boundary(text, from)..floor_boundary(text, end.min(from + LINE_BYTES));
    let mut written = format!("\n{number}\t{}", if part.start > line.start { "…" } else { "" });
    for character in text[part.clone()].chars() {
        if is_invisible(character) && character != '\t' {
            character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(written, "\\u{unit:04x}"));
        } else {
            written.push(character);
        }
    }
    written + if part.end < end { "…" } else { "" }
}
