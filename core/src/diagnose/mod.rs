//! Why an edit failed, and the edit to send instead. Nothing here runs unless a call is refused.
//!
//! One mechanism serves every cause: [`fold`] away what is only spelling, [`locate`] the one place
//! that was meant, [`align`] it with the old text, and [`merge`] the caller's change into it.

mod align;
mod atom;
mod describe;
mod distance;
mod edges;
mod fold;
mod guarded;
mod locate;
mod merge;
mod nearest;
mod range;
mod reading;
mod spans;
mod strings;
mod style;
mod token;
mod verdict;

use std::cell::LazyCell;
use std::ops::Range;

pub(crate) use range::Whereabouts;

use self::spans::Batch;
use self::verdict::{Verdict, with_endings_at};
use crate::change::Change;
use crate::edit::guard::{self, span_of};
use crate::text::Text;
use crate::text::hash::span_hash;
use crate::text::lines::{LineCursor, line_and_column};
use crate::text::offsets::size;
use crate::{
    AnyEdit, Candidate, Cause, Edit, Error, Problem, RangeEdit, Reason, TextEdit, Unit, limits, plan,
};

/// How many places a problem offers.
const MOST_MATCHES: usize = 10;
/// Longer text is left out of a problem rather than cut, so that nobody copies a part as the whole.
const LONGEST_FOUND: usize = 64 * 1024;

/// Where a text came from.
pub(crate) struct Source<'a> {
    pub(crate) unit: Unit,
    /// The most bytes that the edited text may have.
    pub(crate) limit: usize,
    /// The function that reads it.
    pub(crate) reader: &'static str,
    pub(crate) history: &'a dyn Fn(&RangeEdit) -> Option<Whereabouts>,
}

impl Source<'_> {
    pub(crate) fn plain(unit: Unit) -> Self {
        Self { unit, limit: limits::TEXT_BYTES, reader: "`read_window`", history: &|_| None }
    }
}

/// The refusal of guarded edits, at least one of which fails.
pub(crate) fn guarded<S: AsRef<str>>(text: &str, edits: &[TextEdit<S>], unit: Unit) -> Error {
    let faults = guard::check(Text::Utf8(text), edits.iter().enumerate(), unit).faults;
    let batch = Batch { text, unit, edits: edits.iter().enumerate().collect(), faults: &faults };
    let examiner = guarded::Examiner {
        text,
        unit,
        folded: LazyCell::new(|| fold::Folded::new(text)),
        is_fresh: batch.is_fresh(),
    };
    let found = batch.problems((Reason::GuardMismatch, "`expected` is not the text"), |edit, shift| {
        let (expected, replacement) = (edit.expected.as_ref(), edit.replacement.as_ref());
        examiner.examine(&TextEdit { start: edit.start, end: edit.end, expected, replacement }, shift)
    });
    let complete = |(mut problem, verdict): (Problem, Verdict)| {
        let edit = &edits[problem.index];
        let (expected, replacement) = (edit.expected.as_ref(), edit.replacement.as_ref());
        let there = || span_of(text, edit.start..edit.end, unit).and_then(|span| keep(&text[span]));
        problem.found = problem.found.or_else(there);
        problem.sent = keep(expected);
        problem.suggestion = verdict.span.zip(verdict.mended).map(|(span, new)| examiner.edit_at(span, &new));
        problem.matches = candidates(text, &verdict.choices, |at| {
            let span = at..at + expected.len();
            Some(examiner.edit_at(span.clone(), &with_endings_at(text, span, replacement)))
        });
        problem
    };
    let count = faults.len().max(found.len());
    Error::of_edits(found.into_iter().map(complete).collect(), count)
}

/// The refusal of RANGE and STRING edits, at least one of which fails.
pub(crate) fn mixed(text: &str, edits: &[Edit], source: &Source<'_>) -> Error {
    let checked = guard::check(Text::Utf8(text), plan::ranges(edits), source.unit);
    let batch =
        Batch { text, unit: source.unit, edits: plan::ranges(edits).collect(), faults: &checked.faults };
    let (share, is_fresh) = (checked.faults.len().clamp(1, 4), batch.is_fresh());
    let found = batch
        .problems((Reason::HashMismatch, "`expect_hash` is not the hash of the text"), |edit, shift| {
            range::examine(text, edit, source, shift, share, is_fresh)
        });

    let spans_failed = checked.faults.len().max(found.len());
    let mut splices: Vec<_> =
        checked.change.splices().map(|splice| (splice.old, splice.new.to_owned(), splice.edit)).collect();
    let (mut problems, mut unmended) = (Vec::new(), Vec::new());
    for (mut problem, verdict) in found {
        let Edit::Range(RangeEdit { new_string, .. }) = &edits[problem.index] else { continue };
        match verdict.span.zip(verdict.mended) {
            Some((span, new)) => {
                problem.suggestion = Some(range_edit(text, span.clone(), &new, source.unit));
                splices.retain(|splice| splice.2 != problem.index);
                splices.push((span, new, problem.index));
            }
            None if problem.cause == Some(Cause::AlreadyApplied) => {}
            None => unmended.push((problem.index, new_string.as_str())),
        }
        problems.push(problem);
    }
    splices.sort_by_key(|(span, ..)| (span.start, span.end));
    let (mut ranges, mut end) = (Change::default(), 0);
    for (span, new, index) in splices {
        if span.start >= end {
            end = span.end;
            ranges.push(span, &new, index);
        }
    }
    match strings::examine(text, edits, &ranges, source, unmended, &mut problems) {
        Ok(failed) => {
            // Bad ranges and overlaps stay in front; failed guards and matches go by their index.
            problems.sort_by_key(|problem| {
                (problem.reason.kind() != crate::ErrorKind::InvalidInput).then_some(problem.index)
            });
            Error::of_edits(problems, spans_failed + failed)
        }
        Err(too_large) => too_large,
    }
}

fn keep(text: &str) -> Option<String> {
    (text.len() <= LONGEST_FOUND).then(|| text.to_owned())
}

fn problem(text: &str, index: usize, reason: Reason, lead: &str, verdict: &Verdict) -> Problem {
    let message = format!("{lead} {}", verdict.message).trim_end().to_owned();
    let found = verdict.span.clone().and_then(|span| keep(&text[span]));
    Problem { cause: verdict.cause, found, ..Problem::new(index, reason, message) }
}

/// What stands at a span that nothing else explains.
fn shown(text: &str, span: Range<usize>) -> String {
    let place = line_and_column(text, span.start);
    format!(
        "At {place} the text is {}. Read it again and copy `expected` from that.",
        describe::excerpt(&text[span])
    )
}

fn range_edit(text: &str, span: Range<usize>, new: &str, unit: Unit) -> AnyEdit {
    let (offset, old) = (size(&text[..span.start], unit), &text[span]);
    AnyEdit::Edit(
        RangeEdit {
            offset,
            length: size(old, unit),
            expect_hash: span_hash(old),
            new_string: new.to_owned(),
        }
        .into(),
    )
}

/// The first places among `starts`, which rise, for which there is an edit.
fn candidates(text: &str, starts: &[usize], edit_at: impl Fn(usize) -> Option<AnyEdit>) -> Vec<Candidate> {
    let mut lines = LineCursor::new(text, Unit::Codepoint);
    let place = |&start: &usize| {
        lines.advance(start);
        Some(Candidate { line: lines.line, column: lines.column, edit: edit_at(start)? })
    };
    starts.iter().take(MOST_MATCHES).filter_map(place).collect()
}
