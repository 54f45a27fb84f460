//! Turns a change set into guarded edits, each with enough context to match nowhere else nearby.

use std::ops::Range;

use super::splices::ChangeSet;
use crate::text::offsets::{ceil_boundary, floor_boundary, size};
use crate::text::search::occurrences;
use crate::{TextEdit, Unit, limits};

/// The least bytes of context on each side of a guard that needs any.
const LEAST_CONTEXT: usize = 16;
/// A shorter guard matches by chance too often: the `2` of a setting may match in a line added above it.
const SHORTEST_GUARD: usize = 4;
/// Bounds on the distance within which a guard must be unique. It shrinks as the number of guards grows, so that all
/// the searches together take linear time.
const REACH: Range<usize> = 512..4096;

/// One edit for each splice, merged where their guards overlap or there would be too many for one call.
pub(crate) fn guarded_edits(text: &str, change: &ChangeSet, unit: Unit) -> Vec<TextEdit> {
    let count = change.splices().len();
    let (reach, group) =
        ((8 * text.len() / count.max(1)).clamp(REACH.start, REACH.end), count.div_ceil(limits::EDITS));
    // Each guard, and how many splices it covers.
    let mut guards: Vec<(Range<usize>, usize)> = Vec::new();
    for splice in change.splices() {
        let is_covered = guards.last().is_some_and(|(last, _)| splice.old.end < last.end);
        let (mut guard, mut covered) =
            (if is_covered { splice.old } else { distinctive(text, splice.old, reach) }, 1);
        while let Some((last, more)) =
            guards.pop_if(|(last, more)| guard.start < last.end || last.start == guard.start || *more < group)
        {
            (guard, covered) = (last.start.min(guard.start)..last.end.max(guard.end), covered + more);
        }
        guards.push((guard, covered));
    }
    let (mut splices, mut position, mut offset) = (change.splices(), 0, 0);
    let edit = |(guard, covered): (Range<usize>, usize)| {
        let (mut replacement, mut from) = (String::new(), guard.start);
        for splice in splices.by_ref().take(covered) {
            replacement.extend([&text[from..splice.old.start], splice.new]);
            from = splice.old.end;
        }
        replacement.push_str(&text[from..guard.end]);
        let (start, expected) = (offset + size(&text[position..guard.start], unit), &text[guard.clone()]);
        (position, offset) = (guard.end, start + size(expected, unit));
        TextEdit { start, end: offset, expected: expected.to_owned(), replacement }
    };
    guards.into_iter().map(edit).collect()
}

/// Widens the span by the least context that makes it unique within `reach`. Where the text repeats for longer than
/// that, no context helps, and the span gets the minimum.
fn distinctive(text: &str, span: Range<usize>, reach: usize) -> Range<usize> {
    let nearby = &text[around(text, &span, reach)];
    let contexts = std::iter::successors(Some(LEAST_CONTEXT), |bytes| Some(2 * bytes));
    let widened = contexts.take_while(|&bytes| bytes <= reach / 2).map(|bytes| around(text, &span, bytes));
    let mut guards =
        Some(span.clone()).filter(|span| span.len() >= SHORTEST_GUARD).into_iter().chain(widened);
    let unique =
        guards.find(|guard| !guard.is_empty() && occurrences(nearby, &text[guard.clone()], 2).len() == 1);
    unique.unwrap_or_else(|| around(text, &span, LEAST_CONTEXT))
}

/// Spans that an insertion at `point` could be guarded by, the best first.
pub(crate) fn insertion_guards(text: &str, point: usize) -> [Range<usize>; 4] {
    let (best, least) =
        (distinctive(text, point..point, REACH.end), around(text, &(point..point), LEAST_CONTEXT));
    [best, least.clone(), point..least.end, least.start..point]
}

fn around(text: &str, span: &Range<usize>, bytes: usize) -> Range<usize> {
    floor_boundary(text, span.start.saturating_sub(bytes))..ceil_boundary(text, span.end + bytes)
}
