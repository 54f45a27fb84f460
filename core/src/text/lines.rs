//! Lines and columns. For editors and models a line ends at `\n`, `\r\n` or a lone `\r`. For diffs and patches
//! only `\n` ends one.

use std::fmt;
use std::ops::Range;

use crate::Unit;
use crate::text::offsets::size;

/// The position after each line ending.
pub(crate) fn line_ends(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !starts_crlf(bytes, at)).map(|at| at + 1)
}

/// The position of each line, and the end of a text that ends with a line ending.
pub(crate) fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(line_ends(text))
}

/// Each line with its ending. A final ending starts no line.
#[cfg(feature = "workspace")]
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    split_at(text, line_ends(text))
}

/// The same, where only `\n` ends a line.
pub(crate) fn lf_lines(text: &str) -> Vec<&str> {
    split_at(text, memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect()
}

fn split_at(text: &str, ends: impl Iterator<Item = usize>) -> impl Iterator<Item = &str> {
    let mut from = 0;
    ends.chain([text.len()])
        .map(move |end| &text[std::mem::replace(&mut from, end)..end])
        .filter(|line| !line.is_empty())
}

fn starts_crlf(bytes: &[u8], at: usize) -> bool {
    bytes[at] == b'\r' && bytes.get(at + 1) == Some(&b'\n')
}

/// The part of the line around `span`, at most `reach` bytes to each side, without its ending.
pub(crate) fn line_around(text: &str, span: Range<usize>, reach: usize) -> Range<usize> {
    let from = super::offsets::ceil_boundary(text, span.start.saturating_sub(reach));
    let to = super::offsets::floor_boundary(text, span.end.saturating_add(reach));
    let bytes = text.as_bytes();
    let start = memchr::memrchr2(b'\n', b'\r', &bytes[from..span.start]).map_or(from, |at| from + at + 1);
    start..memchr::memchr2(b'\n', b'\r', &bytes[span.end..to]).map_or(to, |at| span.end + at)
}

/// Tracks the line and column of a position, both from 1. It only moves forward, so many lookups cost one pass.
pub(crate) struct LineCursor<'a> {
    text: &'a str,
    unit: Unit,
    position: usize,
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl<'a> LineCursor<'a> {
    pub(crate) fn new(text: &'a str, unit: Unit) -> Self {
        Self { text, unit, position: 0, line: 1, column: 1 }
    }

    pub(crate) fn advance(&mut self, position: usize) -> &Self {
        let bytes = self.text.as_bytes();
        let from = self.position;
        let passed = &bytes[from..position];
        let lone_returns = memchr::memchr_iter(b'\r', passed).filter(|at| !starts_crlf(bytes, from + at));
        self.line += bytecount::count(passed, b'\n') + lone_returns.count();
        let mut breaks = memchr::memchr2_iter(b'\n', b'\r', passed).rev().map(|at| from + at);
        self.column = match breaks.find(|&at| !starts_crlf(bytes, at)) {
            Some(at) => 1 + size(&self.text[at + 1..position], self.unit),
            None => self.column + size(&self.text[from..position], self.unit),
        };
        self.position = position;
        self
    }
}

/// A line and column, as messages show them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) line: usize,
    column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}, column {}", self.line, self.column)
    }
}

pub(crate) fn line_and_column(text: &str, position: usize) -> Place {
    let mut cursor = LineCursor::new(text, Unit::Codepoint);
    cursor.advance(position);
    Place { line: cursor.line, column: cursor.column }
}
