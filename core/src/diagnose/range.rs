//! Explains a RANGE edit whose hash is not that of its span.

use std::ops::Range;

use super::Source;
use super::describe::excerpt;
use super::verdict::{Verdict, already_applied};
use crate::edit::guard::{Guarded, span_of};
use crate::text::Text;
use crate::text::hash::{has_hash, span_hash};
use crate::text::lines::{line_and_column, line_ends};
use crate::text::offsets::{ceil_boundary, floor_boundary, size};
use crate::text::search::occurrences;
use crate::{Cause, RangeEdit, Unit};

/// SHA-256 blocks that the search for a moved span may hash: a floor, and one per this many bytes.
const LEAST_BLOCKS: usize = 4_000;
const BYTES_PER_BLOCK: usize = 8;

/// What the history knows of a span that was read from an earlier version.
pub(crate) struct Whereabouts {
    /// The latest version in which the hash matched at the edit's offsets.
    pub(crate) version: u64,
    /// The span's positions now, with whatever has replaced parts of it.
    pub(crate) span: Range<usize>,
}

/// `shift` is how far the batch's earlier edits would have moved this one; `share` is how many
/// edits split the search's budget; `is_fresh` is as for a guarded edit.
pub(super) fn examine(
    text: &str,
    edit: &RangeEdit,
    source: &Source<'_>,
    shift: isize,
    share: usize,
    is_fresh: bool,
) -> Verdict {
    let unit = source.unit;
    let matches = |span: &Range<usize>| has_hash(Text::Utf8(&text[span.clone()]), &edit.expect_hash);
    let moved = |span, message| Verdict::relocated(text, span, &edit.new_string, message);
    let here = span_of(text, edit.offsets(), unit);

    if let Some(Whereabouts { version, span }) = (source.history)(edit) {
        let (place, now) = (line_and_column(text, span.start), &text[span.clone()]);
        if matches(&span) && (!span.is_empty() || edit.length == 0) {
            return moved(span, format!("The span that you read in version {version} has moved to {place}."));
        } else if !now.is_empty() && now == edit.new_string {
            return already_applied(text, span);
        }
        let message = format!(
            "The span that you read in version {version} has been changed since. {}",
            fresh_hash(text, &span, source)
        );
        return Verdict { span: Some(span), message, ..Verdict::default() };
    }
    let starts = [edit.offset.checked_add_signed(shift), Some(edit.offset)].into_iter().flatten();
    let mut starts = starts.filter_map(|offset| Text::Utf8(text).position(offset, unit).ok());
    if let Some(start) =
        starts.find(|&start| !edit.new_string.is_empty() && text[start..].starts_with(&edit.new_string))
    {
        return already_applied(text, start..start + edit.new_string.len());
    }
    let mut message = String::new();
    if edit.length > 0 {
        let mut recounted =
            Unit::ALL.into_iter().filter_map(|other| Some((other, span_of(text, edit.offsets(), other)?)));
        if let Some((other, span)) = recounted.find(|(_, span)| matches(span)) {
            return Verdict::recounted(text, span, &edit.new_string, other, unit);
        }
        let blocks = (LEAST_BLOCKS + text.len() / BYTES_PER_BLOCK) / share;
        if let Some(span) =
            spans_to_try(text, edit, unit).take(2 + blocks / (edit.length / 64 + 2)).find(matches)
        {
            let place = line_and_column(text, span.start);
            let straddles =
                here.as_ref().is_some_and(|here| span.start < here.start && here.start < span.end);
            let why = if occurrences(text, &text[span.clone()], 2).len() > 1 {
                "it stands in several places"
            } else if edit.new_string.is_empty() && !is_fresh && !straddles {
                "a deletion leaves no trace, and this may be a twin of what you have deleted already"
            } else {
                return moved(span, format!("The text with that hash stands at {place}."));
            };
            message = format!(
                "The text with that hash stands at {place}, but no edit is suggested, because {why}. "
            );
            message += &fresh_hash(text, &span, source);
            return Verdict { cause: Some(Cause::Moved), span: Some(span), message, ..Verdict::default() };
        }
    }
    match &here {
        Some(span) => message += &fresh_hash(text, span, source),
        None => message += &format!("Read the place again with {} and send what that gives.", source.reader),
    }
    Verdict { span: here, message, ..Verdict::default() }
}

/// Shows a span, with its hash only if all of it is shown.
fn fresh_hash(text: &str, span: &Range<usize>, source: &Source<'_>) -> String {
    let now = &text[span.clone()];
    let (offset, length) = (size(&text[..span.start], source.unit), size(now, source.unit));
    let shown = excerpt(now);
    let hash = if shown.ends_with('…') { String::new() } else { format!(", hash {}", span_hash(now)) };
    format!(
        "At {} (offset {offset}, length {length}{hash}) the text is now {shown}. Read the place again with {} and \
         send the `offset`, `returned` and `hash` that it gives.",
        line_and_column(text, span.start),
        source.reader
    )
}

/// Spans of the edit's length, likeliest first: close by, whole lines anywhere, then ever further.
///
/// A hash cannot be searched for, only tried, so a span that moved far may not be found.
fn spans_to_try<'a>(text: &'a str, edit: &'a RangeEdit, unit: Unit) -> impl Iterator<Item = Range<usize>> {
    const CLOSE_BY: usize = 128;
    let total = size(text, unit);
    let origin = edit.offset.min(total.saturating_sub(edit.length));
    let first = (0..4).find_map(|back| {
        span_of(
            text,
            origin.saturating_sub(back)..origin.saturating_sub(back).saturating_add(edit.length),
            unit,
        )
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
                if unit == Unit::Utf8 { ceil_boundary(text, start + edit.length) } else { step(span.end)? };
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
fn whole_lines(text: &str, edit: &RangeEdit, unit: Unit) -> Vec<Range<usize>> {
    let (mut from, mut offset) = (0, 0);
    let mut starts = Vec::new();
    for start in [0].into_iter().chain(line_ends(text)).take(1 << 20) {
        (offset, from) = (offset + size(&text[from..start], unit), start);
        let indent = text[start..].bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        starts.push((start, offset));
        starts.extend((indent > 0).then_some((start + indent, offset + indent)));
    }
    let ends: Vec<usize> = starts.iter().map(|&(_, offset)| offset.saturating_add(edit.length)).collect();
    let ends_line = |end: usize| {
        end == text.len() || text[end..].starts_with(['\r', '\n']) || text[..end].ends_with(['\r', '\n'])
    };
    let placed = starts.into_iter().zip(Text::Utf8(text).positions(&ends, unit));
    let mut spans: Vec<_> = placed
        .filter_map(|((start, offset), end)| Some((offset, start..end.ok().filter(|&end| ends_line(end))?)))
        .collect();
    spans.sort_by_key(|(offset, _)| offset.abs_diff(edit.offset));
    spans.into_iter().map(|(_, span)| span).collect()
}
