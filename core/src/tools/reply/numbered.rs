//! Lines with their numbers, as a model is shown them.

use std::fmt::Write;
use std::ops::Range;

use crate::text::lines::lines;
use crate::text::quote::cut;

/// Unchanged lines on each side of a change.
const CONTEXT: usize = 2;
const MOST_LINES: usize = 40;
const LINE_BYTES: usize = 200;

/// Adds a line as `cat -n` writes it, with its number `width` wide.
pub(crate) fn push(shown: &mut String, number: usize, width: usize, line: &str) {
    let _ = writeln!(shown, "{number:>width$}\t{}", line.trim_end_matches(['\r', '\n']));
}

pub(crate) struct Snippet {
    pub(crate) text: String,
    /// The numbers of the lines in it that are not cut.
    pub(crate) whole_lines: Vec<Range<usize>>,
    /// Whether it leaves out nothing that changed.
    pub(crate) is_whole: bool,
}

/// The lines that `spans` touch and a few around them, as many as fit.
pub(crate) fn around(text: &str, spans: &[Range<usize>], width: usize) -> Snippet {
    let all: Vec<_> = lines(text).collect();
    let line_at = |at: usize| all.partition_point(|line| line.as_ptr().addr() - text.as_ptr().addr() < at);
    let mut wanted: Vec<_> = spans
        .iter()
        .map(|span| line_at(span.start).saturating_sub(CONTEXT)..all.len().min(line_at(span.end) + CONTEXT))
        .collect();
    wanted.dedup_by(|next, last| (next.start <= last.end).then(|| last.end = next.end).is_some());
    let count: usize = wanted.iter().map(Range::len).sum();
    let (mut shown, mut numbers, mut previous) = (String::new(), wanted.into_iter().flatten(), None);
    let mut whole_lines = Vec::new();
    for at in numbers.by_ref().take(MOST_LINES) {
        shown.extend(previous.replace(at).filter(|previous| previous + 1 < at).map(|_| "...\n"));
        push(&mut shown, at + 1, width, &cut(all[at], LINE_BYTES));
        whole_lines.extend((all[at].len() <= LINE_BYTES).then_some(at + 1..at + 2));
    }
    shown.extend(numbers.next().map(|next| format!("[More was changed, from line {} on.]\n", next + 1)));
    Snippet { text: shown, is_whole: whole_lines.len() == count, whole_lines }
}
