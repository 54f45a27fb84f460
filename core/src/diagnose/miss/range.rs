//! Explains a RANGE edit whose hash is not that of its span.

use std::ops::Range;

use crate::diagnose::describe::quoted;
use crate::diagnose::finding::{Doubt, Fact, MOST_MATCHES};
use crate::diagnose::locate::already_applied::is_framed_alike;
use crate::diagnose::normalize::equivalence::splits_word;
use crate::diagnose::verdict::{Verdict, already_applied};
use crate::edit::intent::{Span, SpanIntent};
use crate::sort::sort_by_numbers;
use crate::text::Text;
use crate::text::hash::span_hash;
use crate::text::lines::{line_and_column, line_starts};
use crate::text::offsets::{Offset, ceil_boundary, floor_boundary, size};
use crate::text::search::occurrences;
use crate::{Cause, Unit};

/// The budget for finding a moved span, in SHA-256 blocks: a base amount, plus one per this many bytes of text.
const LEAST_BLOCKS: usize = 4_000;
const BYTES_PER_BLOCK: usize = 8;

/// What the history knows of a span that was read from an earlier version.
pub(crate) struct TracedSpan {
    /// The latest version in which the hash matched at the edit's offsets.
    pub(crate) version: u64,
    /// The span's current positions, widened to cover whatever replaced parts of it.
    pub(crate) span: Range<usize>,
}

/// Looks a span up in the text's earlier versions.
pub(crate) type History<'a> = &'a dyn Fn(&Span<'_>) -> Option<TracedSpan>;

pub(super) struct RangeDiagnoser<'a> {
    pub(crate) text: &'a str,
    pub(crate) unit: Unit,
    pub(crate) history: History<'a>,
    /// How many edits split the search's budget.
    pub(super) share: usize,
    /// Whether the batch has certainly not been applied before.
    pub(super) is_fresh: bool,
}

impl RangeDiagnoser<'_> {
    /// `shift` is how far the batch's earlier edits would have moved this one.
    pub(super) fn examine(&self, edit: &SpanIntent<'_>, shift: isize) -> Verdict {
        let (text, sent, new) = (self.text, &edit.locator, edit.replacement);
        if let Some(traced) = (self.history)(sent) {
            return self.since(edit, traced);
        }
        let starts = [sent.offsets.start.shifted(shift), Some(sent.offsets.start)].into_iter().flatten();
        let mut starts = starts.filter_map(|offset| Text::Utf8(text).position(offset, self.unit).ok());
        if let Some(start) = starts.find(|&start| !new.is_empty() && text[start..].starts_with(new)) {
            // A replacement shorter than the span may be just the part that the edit keeps, which proves nothing.
            let span = start..start + new.len();
            let is_telling = size(new, self.unit) >= sent.length() && !splits_word(text, span.end);
            return if is_telling {
                already_applied(text, span)
            } else {
                Verdict::may_be_applied(text, span)
            };
        }
        let here = Text::Utf8(text).span(&sent.offsets, self.unit);
        (sent.length() > 0).then(|| self.elsewhere(edit, here.as_ref())).flatten().unwrap_or_else(|| {
            let facts = vec![here.as_ref().map_or(Fact::SpanGone, |span| self.now(span))];
            Verdict { span: here, facts, ..Verdict::default() }
        })
    }

    fn since(&self, edit: &SpanIntent<'_>, TracedSpan { version, span }: TracedSpan) -> Verdict {
        let (place, now) = (line_and_column(self.text, span.start), &self.text[span.clone()]);
        if edit.locator.holds(Text::Utf8(now)) && (!span.is_empty() || edit.locator.length() == 0) {
            return Verdict::relocated(
                self.text,
                span,
                edit.replacement,
                Fact::MovedSince { version, place },
            );
        } else if !now.is_empty() && now == edit.replacement {
            return already_applied(self.text, span);
        }
        Verdict {
            facts: vec![Fact::ChangedSince { version }, self.now(&span)],
            span: Some(span),
            ..Verdict::default()
        }
    }

    /// Looks for the hash at the same offsets in another unit, and then at other offsets.
    fn elsewhere(&self, edit: &SpanIntent<'_>, here: Option<&Range<usize>>) -> Option<Verdict> {
        let (text, sent, new) = (self.text, &edit.locator, edit.replacement);
        let matches = |span: &Range<usize>| sent.holds(Text::Utf8(&text[span.clone()]));
        let mut recounted = Unit::ALL
            .into_iter()
            .filter_map(|other| Some((other, Text::Utf8(text).span(&sent.offsets, other)?)));
        if let Some((other, span)) = recounted.find(|(_, span)| matches(span)) {
            return Some(Verdict::recounted(text, span, new, other, self.unit));
        }
        let blocks = (LEAST_BLOCKS + text.len() / BYTES_PER_BLOCK) / self.share;
        let span =
            spans_to_try(text, sent, self.unit).take(2 + blocks / (sent.length() / 64 + 2)).find(matches)?;
        let place = line_and_column(text, span.start);
        let straddles = here.is_some_and(|here| span.start < here.start && here.start < span.end);
        let choices = occurrences(text, &text[span.clone()], MOST_MATCHES);
        let doubt = if choices.len() > 1 {
            Doubt::OccursOften
        } else if new.is_empty() && !self.is_fresh && !straddles {
            Doubt::MayBeDeleted
        } else if here.is_some_and(|here| is_framed_alike(text, here.start, &span)) {
            Doubt::FramedAlike
        } else {
            return Some(Verdict::relocated(text, span, new, Fact::HashIsAt(place, None)));
        };
        let facts = vec![Fact::HashIsAt(place, Some(doubt)), self.now(&span)];
        Some(Verdict { cause: Some(Cause::Moved), span: Some(span), facts, choices, ..Verdict::default() })
    }

    fn now(&self, span: &Range<usize>) -> Fact {
        let (now, place) = (&self.text[span.clone()], line_and_column(self.text, span.start));
        let (shown, offsets) = (quoted(now), Text::Utf8(self.text).offsets(span.clone(), self.unit));
        Fact::SpanNow { place, offsets, hash: (!shown.ends_with('…')).then(|| span_hash(now)), shown }
    }
}

/// Spans of the edit's length, likeliest first: close by, whole lines anywhere, then ever further.
///
/// A hash cannot be searched for, only tried, so a span that moved far may not be found.
fn spans_to_try<'a>(text: &'a str, edit: &'a Span<'_>, unit: Unit) -> impl Iterator<Item = Range<usize>> {
    const CLOSE_BY: usize = 128;
    let total = size(text, unit);
    let origin = edit.offsets.start.0.min(total.saturating_sub(edit.length()));
    let first = (0..4).find_map(|back| {
        Text::Utf8(text).span(&Offset(origin.saturating_sub(back)).span(edit.length()), unit)
    });
    let slide = move |from: Option<Range<usize>>, forwards: bool| {
        let step = move |at: usize| match forwards {
            true => (at < text.len()).then(|| ceil_boundary(text, at + 1)),
            false => at.checked_sub(1).map(|at| floor_boundary(text, at)),
        };
        std::iter::successors(from, move |span| {
            let start = step(span.start)?;
            // In code points both ends move by one character; in bytes, by the same number of bytes.
            let end =
                if unit == Unit::Utf8 { ceil_boundary(text, start + edit.length()) } else { step(span.end)? };
            Some(start..end)
        })
    };
    let (mut ahead, mut behind, mut turn) = (slide(first.clone(), true), slide(first, false), false);
    let mut outward = std::iter::from_fn(move || {
        turn = !turn;
        if turn { ahead.next().or_else(|| behind.next()) } else { behind.next().or_else(|| ahead.next()) }
    });
    let close_by: Vec<_> = outward.by_ref().take(CLOSE_BY).collect();
    let by_line = std::iter::once_with(move || whole_lines(text, edit, unit)).flatten();
    close_by.into_iter().chain(by_line).chain(outward)
}

/// Spans of the edit's length that start a line or its text and end one, nearest first.
fn whole_lines(text: &str, edit: &Span<'_>, unit: Unit) -> Vec<Range<usize>> {
    let (mut from, mut offset) = (0, 0);
    let mut starts = Vec::new();
    for start in line_starts(text).take(1 << 20) {
        (offset, from) = (offset + size(&text[from..start], unit), start);
        let indent = text[start..].bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        starts.push((start, offset));
        starts.extend((indent > 0).then_some((start + indent, offset + indent)));
    }
    let ends: Vec<_> = starts.iter().map(|&(_, offset)| Offset(offset).span(edit.length()).end).collect();
    let ends_line = |end: usize| {
        end == text.len() || text[end..].starts_with(['\r', '\n']) || text[..end].ends_with(['\r', '\n'])
    };
    let placed = starts.into_iter().zip(Text::Utf8(text).positions(&ends, unit));
    let mut spans: Vec<_> = placed
        .filter_map(|((start, offset), end)| Some((offset, start..end.ok().filter(|&end| ends_line(end))?)))
        .collect();
    sort_by_numbers(&mut spans, |(offset, _)| [offset.abs_diff(edit.offsets.start.0), 0]);
    spans.into_iter().map(|(_, span)| span).collect()
}
