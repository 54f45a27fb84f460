//! Explains searches that match nowhere or in several places.

use std::ops::Range;

use super::finding::{Fact, Finding, MOST_MATCHES, candidates, keep, range_edit};
use super::fold::{Folded, Kept, fold};
use super::locate::Hints;
use super::verdict::{Verdict, judge};
use crate::change::Change;
use crate::edit::intent::{Miss, Search, SearchIntent};
use crate::text::lines::line_around;
use crate::text::offsets::{ceil_boundary, floor_boundary};
use crate::text::search::occurrences;
use crate::{AnyEdit, Cause, Reason, StringEdit, Unit};

/// The most context, on each side, that is added to make a match unique.
const WIDEST_CONTEXT: usize = 2048;

/// What carries over from one miss of a call to the next.
pub(crate) struct Searches<'a> {
    unit: Unit,
    /// The last text that was folded, of which only what has changed is folded again.
    kept: Kept,
    /// The index and new text of each earlier edit that failed with no suggestion.
    left_out: Vec<(usize, &'a str)>,
}

impl<'a> Searches<'a> {
    pub(crate) fn new(unit: Unit) -> Self {
        Self { unit, kept: Kept::default(), left_out: Vec::new() }
    }

    pub(crate) fn left_out(&mut self, index: usize, new: &'a str) {
        self.left_out.push((index, new));
    }

    /// Explains a miss in `text`, the text so far. For a call's first search, `spans` is the original
    /// and the change that made `text` of it: a RANGE edit can stand in only for that one.
    pub(crate) fn explain(
        &mut self,
        text: &str,
        edit: &SearchIntent<'_>,
        miss: Miss,
        spans: Option<(&str, &Change)>,
    ) -> Finding {
        let finding = match miss {
            Miss::SeveralMatches => several(text, edit, |span| {
                let (original, change) = spans?;
                Some(range_edit(
                    original,
                    untouched(span, &change.invert(original))?,
                    edit.replacement,
                    self.unit,
                ))
            }),
            _ => {
                let folded = Folded::after(&self.kept, text);
                let finding = self.absent(&folded, edit);
                self.kept = folded.keep();
                finding
            }
        };
        Finding { sent: keep(edit.locator.old), ..finding }
    }

    fn absent(&self, folded: &Folded<'_>, edit: &SearchIntent<'_>) -> Finding {
        let (text, Search { old, all }, key) = (folded.source, edit.locator, fold(edit.locator.old));
        let mut verdict = judge(folded, old, edit.replacement, Hints { anchor: None, replace_all: all });
        let builds_on = |new: &&(usize, &str)| {
            let new = fold(new.1);
            !key.is_empty()
                && !new.is_empty()
                && (new.contains(&key) || verdict.cause == Some(Cause::Similar) && key.contains(&new))
        };
        if let Some(&(earlier, _)) = self.left_out.iter().find(builds_on) {
            verdict = Verdict { facts: vec![Fact::BuildsOn(earlier)], ..Verdict::default() };
        } else if verdict.facts.is_empty() {
            verdict.facts.push(Fact::NothingAlike);
        }
        let mut finding = verdict.finding(text, edit.index, (Reason::NoMatch, Fact::NoMatch));
        if let (Some(span), Some(new)) = (verdict.span, verdict.corrected) {
            let everywhere =
                || StringEdit { replace_all: true, ..StringEdit::new(&text[span.clone()], &new) };
            finding.suggestion =
                if all { Some(AnyEdit::Edit(everywhere().into())) } else { alone(text, span, &new) };
        }
        finding
    }
}

fn several(
    text: &str,
    edit: &SearchIntent<'_>,
    as_range: impl Fn(Range<usize>) -> Option<AnyEdit>,
) -> Finding {
    // Counting matches that overlap costs the needle's length each.
    let old = edit.locator.old;
    let most = (4 * text.len() / old.len()).clamp(MOST_MATCHES + 1, 1000);
    let starts = occurrences(text, old, most);
    let rule = Fact::SeveralMatches { count: starts.len(), may_be_more: starts.len() == most };
    let span_at = |start: usize| start..start + old.len();
    let mut verdict = Verdict { span: Some(span_at(starts[0])), ..Verdict::default() };
    let edit_at = |start| alone(text, span_at(start), edit.replacement).or_else(|| as_range(span_at(start)));
    Finding {
        matches: candidates(text, &starts, edit_at),
        ..verdict.finding(text, edit.index, (Reason::MultiMatch, rule))
    }
}

/// Where a span stands after `change`, if no splice touches it.
fn untouched(span: Range<usize>, change: &Change) -> Option<Range<usize>> {
    let is_clear = change.splices().all(|splice| splice.old.end < span.start || span.end < splice.old.start);
    is_clear.then(|| change.map_position(span.start)..change.map_position(span.end))
}

/// The STRING edit that replaces `span` alone, with as little context as makes it unique.
fn alone(text: &str, span: Range<usize>, new: &str) -> Option<AnyEdit> {
    let reaches =
        std::iter::successors(Some(16), |reach| Some(reach * 2).filter(|&reach| reach <= WIDEST_CONTEXT));
    let widened = reaches.map(|reach| {
        let rough =
            floor_boundary(text, span.start.saturating_sub(reach))..ceil_boundary(text, span.end + reach);
        line_around(text, rough, 40)
    });
    let mut contexts = [span.clone(), line_around(text, span.clone(), 40)].into_iter().chain(widened);
    let context = contexts
        .find(|context| !context.is_empty() && occurrences(text, &text[context.clone()], 2).len() == 1)?;
    let new = [&text[context.start..span.start], new, &text[span.end..context.end]].concat();
    Some(AnyEdit::Edit(StringEdit::new(&text[context], new).into()))
}
