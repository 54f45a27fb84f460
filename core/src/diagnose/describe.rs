//! Picks out how the text differs from what was sent.

use std::ops::Range;

use super::finding::{Difference, Fact};
use super::locate::LocatedEdit;
use crate::Cause;
use crate::change::token_diff::{Hunk, text_hunks, words};
use crate::sort::sort_by_numbers;
use crate::text::lines::{line_and_column, line_around};
use crate::text::offsets::floor_boundary;
use crate::text::quote::{is_invisible, quote, quote_within};
use crate::text::search::common_prefix;

/// Bytes of unchanged text shown on each side of a difference.
const CONTEXT: usize = 20;

const COMPARED_BYTES: usize = 4096;

/// Quotes text that the reader may have to copy, so with a higher limit than [`quote`].
pub(super) fn quoted(text: &str) -> String {
    quote_within(text, 1200)
}

pub(super) fn difference(text: &str, fit: &LocatedEdit, sent: &str) -> Vec<Fact> {
    let found = &text[fit.span.clone()];
    let mut facts =
        vec![Fact::Nearest(line_and_column(text, fit.span.start), fit.causes.iter().copied().collect())];
    let is_similar = fit.cause() == Cause::Similar;
    let sent = if is_similar { &fit.reading.old } else { sent };
    // Only the first differences are shown, so a long text is compared from just before those.
    let from = line_around(sent, common_prefix(sent, found)..common_prefix(sent, found), CONTEXT).start;
    let [sent_part, found_part] =
        [sent, found].map(|text| &text[from..floor_boundary(text, from + COMPARED_BYTES)]);
    let mut hunks: Vec<_> =
        text_hunks(sent_part, found_part, words).into_iter().map(|hunk| hunk.shifted(from, from)).collect();
    hunks.retain(|hunk| {
        hunk.old.end.max(hunk.new.end) + 4 < from + COMPARED_BYTES || hunk.old.start <= from + CONTEXT
    });
    if is_similar {
        let is_spacing = |hunk: &Hunk| sent[hunk.old.clone()].trim() == found[hunk.new.clone()].trim();
        sort_by_numbers(&mut hunks, |hunk| [is_spacing(hunk).into(), 0]);
    }
    let mut shown: Option<Range<usize>> = None;
    let apart = hunks.into_iter().filter(|hunk| {
        let is_new =
            shown.as_ref().is_none_or(|last| !(last.start..last.end + CONTEXT).contains(&hunk.new.start));
        shown = if is_new { Some(hunk.new.clone()) } else { shown.take() };
        is_new
    });
    for hunk in apart.take(if is_similar { 3 } else { 1 }) {
        let place = line_and_column(text, fit.span.start + hunk.new.start);
        facts.push(Fact::Differs(Difference {
            place,
            found: snippet(found, hunk.new),
            sent: snippet(sent, hunk.old),
        }));
    }
    facts
}

/// Quotes a difference in its context, adding the code point if it is a single confusable character.
fn snippet(text: &str, span: Range<usize>) -> String {
    let mut context = line_around(text, span.clone(), CONTEXT);
    context.end += text[context.end..]
        .bytes()
        .take(2)
        .take_while(|byte| span.end == context.end && b"\r\n".contains(byte))
        .count();
    let mut characters = text[span].chars();
    match (characters.next(), characters.next()) {
        (Some(only), None) if !only.is_ascii() && !only.is_alphanumeric() && !is_invisible(only) => {
            format!("{} (U+{:04X})", quote(&text[context]), u32::from(only))
        }
        _ => quote(&text[context]),
    }
}
