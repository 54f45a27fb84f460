//! Finds an old text in past versions of the document, and maps its span to the current version.

use std::ops::Range;

use crate::change::token_diff::{Hunk, text_hunks};
use crate::text::lines::lf_lines;
use crate::text::search::occurrences;

/// The most past versions, and the most bytes of them, that are searched for an old text.
#[cfg(feature = "workspace")]
pub(crate) const LOOK_BACK: (usize, usize) = (64, 4 << 20);

/// The write that turned one version into the next.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "store"), expect(dead_code, reason = "only a store has versions"))]
pub(crate) enum Writer {
    Version(u64),
    Change(u64),
    /// Whoever saved a file without the workspace.
    Outsider,
    ThisCall,
}

/// An earlier text, and what changed it.
pub(crate) struct PastVersion {
    pub(crate) text: String,
    pub(crate) writer: Writer,
}

/// What became of an old text.
pub(crate) struct Replaced {
    pub(crate) writer: Writer,
    /// The lines that replaced it.
    pub(crate) span: Range<usize>,
    /// Whether the writer made this very edit, and its result is still there.
    pub(crate) is_this_edit: bool,
}

/// Finds the write that replaced `old`. `past` is newest first.
pub(crate) fn replaced<'a>(
    now: &'a str,
    past: impl Iterator<Item = (&'a str, Writer)>,
    old: &str,
    new: &str,
) -> Option<Replaced> {
    let mut next = now;
    for (text, writer) in past {
        match occurrences(text, old, 2)[..] {
            [] => next = text,
            [at] => {
                let was_made = follows(text, next, at..at + old.len(), new);
                let is_this_edit = was_made && follows(text, now, at..at + old.len(), new);
                return Some(Replaced {
                    writer,
                    span: follow(&text_hunks(text, now, lf_lines), at..at + old.len()),
                    is_this_edit,
                });
            }
            _ => return None,
        }
    }
    None
}

/// Whether `later` has `new` in place of `span` of `text`, between the same two lines.
fn follows(text: &str, later: &str, span: Range<usize>, new: &str) -> bool {
    let start = text[..span.start].rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at);
    let end = text[span.end..].match_indices('\n').nth(1).map_or(text.len(), |(at, _)| span.end + at + 1);
    let result = [&text[start..span.start], new, &text[span.end..end]].concat();
    let count = |text: &str| occurrences(text, &result, 2).len();
    match (start == 0, end == text.len()) {
        (true, true) => later == result,
        (true, false) => later.starts_with(&result),
        (false, true) => later.ends_with(&result),
        (false, false) => count(later) > count(text),
    }
}

/// Maps a span through `hunks`, widened to cover whatever replaced parts of it.
fn follow(hunks: &[Hunk], span: Range<usize>) -> Range<usize> {
    let start = hunks.iter().rfind(|hunk| hunk.old.start <= span.start).map_or(span.start, |hunk| {
        span.start.checked_sub(hunk.old.end).map_or(hunk.new.start, |beyond| hunk.new.end + beyond)
    });
    let end = hunks.iter().rfind(|hunk| hunk.old.start < span.end);
    start..end.map_or(span.end, |hunk| hunk.new.end + span.end.saturating_sub(hunk.old.end)).max(start)
}
