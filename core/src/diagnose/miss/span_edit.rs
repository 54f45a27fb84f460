//! Explains the misses of intents that name spans, with suggestions that do not conflict with each other.

use std::cell::OnceCell;
use std::ops::Range;

use super::range::History;
use super::{guarded, range};
use crate::change::context::insertion_guards;
use crate::diagnose::describe::quoted;
use crate::diagnose::finding::{Fact, Finding, candidates, keep, range_edit};
use crate::diagnose::verdict::{Verdict, with_endings_at};
use crate::edit::intent::{Guard, Miss, SpanIntent};
use crate::error::MAX_PROBLEMS;
use crate::text::Text;
use crate::text::lines::line_and_column;
use crate::text::offsets::{Offset, size};
use crate::{AnyEdit, Cause, Reason, TextEdit, Unit};

/// The findings for the first few `misses`. `edits` must be sorted by index.
pub(crate) fn spans(
    text: &str,
    edits: &[SpanIntent<'_>],
    misses: &[(usize, Miss)],
    unit: Unit,
    history: History<'_>,
) -> Vec<Finding> {
    let batch = Batch { text, unit, edits, misses };
    let is_fresh = batch.is_fresh();
    let by_text = guarded::GuardedDiagnoser { text, unit, folded: OnceCell::new(), is_fresh };
    let by_hash = range::RangeDiagnoser { text, unit, history, share: misses.len().clamp(1, 4), is_fresh };
    let examine = |&(index, miss): &(usize, Miss)| {
        let edit = batch.edit(index);
        let holds = batch.span(edit, unit).is_some_and(|span| edit.locator.holds(Text::Utf8(&text[span])));
        let verdict = match edit.locator.guard {
            _ if holds => Verdict::default(),
            Guard::Text(expected) => by_text.examine(edit, expected, batch.shift(edit)),
            Guard::Hash(_) => by_hash.examine(edit, batch.shift(edit)),
        };
        Entry { index, miss: Some(miss), verdict }
    };
    let mut entries: Vec<_> = misses.iter().take(MAX_PROBLEMS).map(examine).collect();
    batch.add_insertions(&mut entries);
    batch.keep_apart(&mut entries);
    entries.into_iter().map(|entry| batch.finding(entry)).collect()
}

struct Batch<'a> {
    text: &'a str,
    unit: Unit,
    edits: &'a [SpanIntent<'a>],
    misses: &'a [(usize, Miss)],
}

/// An edit to report: one that missed, or an insertion that is in doubt because of one.
struct Entry {
    index: usize,
    miss: Option<Miss>,
    verdict: Verdict,
}

/// For each entry, its index and the offsets of its suggestion.
type Suggested = [(usize, Option<Range<Offset>>)];

impl<'a> Batch<'a> {
    /// Whether the batch has certainly not been applied before: some guard holds, or some new text is absent.
    fn is_fresh(&self) -> bool {
        let guards = self.edits.iter().filter(|edit| edit.locator.length() > 0);
        let mut failing = self.misses.iter().take(MAX_PROBLEMS).map(|&(index, _)| self.edit(index));
        guards.count() > self.misses.len() || failing.any(|edit| !self.text.contains(edit.replacement))
    }

    /// An insertion's guard holds anywhere. Where another edit shows that the batch's offsets are
    /// off, correcting that one alone would let the retry insert in the wrong place.
    fn add_insertions(&self, entries: &mut Vec<Entry>) {
        let recount = entries.iter().find_map(|entry| entry.verdict.counted_in);
        let moved =
            entries.iter().filter(|entry| entry.verdict.cause == Some(Cause::Moved)).find_map(|entry| {
                let (sent, now) =
                    (self.edit(entry.index).locator.offsets.start, self.suggested(&entry.verdict)?.start);
                (sent != now).then_some((entry.index, sent, now))
            });
        // A guard that holds further on shows that the text there has not moved.
        let is_sound =
            |index: usize| self.misses.iter().take(MAX_PROBLEMS).all(|&(missed, _)| missed != index);
        let guards = self.edits.iter().filter(|edit| edit.locator.length() > 0 && is_sound(edit.index));
        let last_end = guards.map(|edit| edit.locator.offsets.end).max().unwrap_or_default();
        let insertions = self.edits.iter().filter(|edit| {
            let Range { start, end } = edit.locator.offsets;
            start == end && start >= last_end
        });
        for edit in insertions.take(MAX_PROBLEMS) {
            let offset = edit.locator.offsets.start;
            let verdict = match (recount, moved) {
                (Some(unit), _) => match self.span(edit, unit) {
                    Some(span) if self.span(edit, self.unit) != Some(span.clone()) => {
                        Verdict::recounted(self.text, span, edit.replacement, unit, self.unit)
                    }
                    _ => continue,
                },
                (None, Some((other, sent, now))) if offset >= sent => {
                    let facts =
                        vec![Fact::MayHaveMovedWith { other, offset: now.span(offset.0 - sent.0).end }];
                    Verdict { cause: Some(Cause::Moved), facts, ..Verdict::default() }
                }
                _ => continue,
            };
            match entries.iter().position(|entry| entry.index == edit.index) {
                Some(listed) => entries[listed].verdict = verdict,
                None if entries.len() < MAX_PROBLEMS => {
                    entries.push(Entry { index: edit.index, miss: None, verdict })
                }
                None => {}
            }
        }
    }

    /// Withholds each suggestion and candidate that would overlap another edit in the retry.
    fn keep_apart(&self, entries: &mut [Entry]) {
        let mut suggested: Vec<_> =
            entries.iter().map(|entry| (entry.index, self.suggested(&entry.verdict))).collect();
        for (number, Entry { index, verdict, .. }) in entries.iter_mut().enumerate() {
            if let Some(other) =
                self.suggested(verdict).and_then(|offsets| self.clash(*index, &offsets, &suggested))
            {
                verdict.corrected = None;
                verdict.facts.push(Fact::ClashesWith(other));
            }
            self.guard_insertion(*index, verdict, &suggested);
            suggested[number].1 = self.suggested(verdict).or(suggested[number].1.take());
            let length = verdict.span.as_ref().map_or(0, Range::len);
            verdict
                .choices
                .retain(|&at| self.clash(*index, &self.offsets(at..at + length), &suggested).is_none());
        }
    }

    /// Widens a suggested insertion by the text around it, as far as the other edits leave room.
    fn guard_insertion(&self, index: usize, verdict: &mut Verdict, suggested: &Suggested) {
        let (Some(span), Some(new)) =
            (verdict.span.as_mut().filter(|span| span.start == span.end), &mut verdict.corrected)
        else {
            return;
        };
        let is_free = |guard: &Range<usize>| {
            !guard.is_empty() && self.clash(index, &self.offsets(guard.clone()), suggested).is_none()
        };
        if let Some(guard) = insertion_guards(self.text, span.start).into_iter().find(is_free) {
            *new = [&self.text[guard.start..span.start], new, &self.text[span.end..guard.end]].concat();
            *span = guard;
        }
    }

    /// Another edit that would overlap these offsets once every suggestion is applied.
    fn clash(&self, index: usize, offsets: &Range<Offset>, suggested: &Suggested) -> Option<usize> {
        let meets = |other: &Range<Offset>| {
            other.start == offsets.start || other.start < offsets.end && offsets.start < other.end
        };
        let is_sound = |other: usize| self.misses.iter().all(|&(missed, _)| missed != other);
        let moved =
            suggested.iter().find(|(other, offsets)| *other != index && offsets.as_ref().is_some_and(meets));
        let mut sent = self
            .edits
            .iter()
            .filter(|edit| meets(&edit.locator.offsets))
            .take(MAX_PROBLEMS)
            .map(|edit| edit.index);
        moved.map(|(other, _)| *other).or_else(|| sent.find(|&other| other != index && is_sound(other)))
    }

    fn finding(&self, Entry { index, miss, mut verdict }: Entry) -> Finding {
        let (text, edit) = (self.text, self.edit(index));
        let here = self.span(edit, self.unit);
        if let Some(span) = here.clone().filter(|_| miss == Some(Miss::Guard) && verdict.facts.is_empty()) {
            verdict.facts.push(Fact::TextThere(line_and_column(text, span.start), quoted(&text[span])));
        }
        let mut finding = verdict.finding(text, index, self.broken_rule(edit, miss));
        let length = verdict.span.as_ref().map_or(0, Range::len);
        finding.correction = verdict.span.zip(verdict.corrected);
        finding.suggestion = finding.correction.clone().map(|(span, new)| self.in_form_of(edit, span, &new));
        if let Guard::Text(expected) = edit.locator.guard {
            finding.found = finding.found.or_else(|| keep(&text[here?]));
            finding.sent = keep(expected);
        }
        finding.matches = candidates(text, &verdict.choices, |at| {
            let span = at..at + length;
            let new = Some(with_endings_at(text, span.clone(), edit.replacement))
                .filter(|new| *new != text[span.clone()])?;
            Some(self.in_form_of(edit, span, &new))
        });
        finding
    }

    fn broken_rule(&self, edit: &SpanIntent<'_>, miss: Option<Miss>) -> (Reason, Fact) {
        let span = edit.locator.offsets.clone();
        let (mismatch, other_content) = match edit.locator.guard {
            Guard::Text(_) => (Reason::GuardMismatch, Fact::OtherText(span.clone())),
            Guard::Hash(_) => (Reason::HashMismatch, Fact::OtherHash(span.clone())),
        };
        match miss {
            None => (mismatch, Fact::UnguardedInsertion),
            Some(Miss::Backwards) => (Reason::InvalidRange, Fact::Backwards(span)),
            Some(Miss::Offset(offset, bad)) => {
                (Reason::InvalidRange, Fact::BadOffset(offset, bad.explain(Text::Utf8(self.text), self.unit)))
            }
            Some(Miss::SharedStart { with }) => {
                (Reason::SharedStart, Fact::SharedStart { start: span.start, with })
            }
            Some(Miss::Overlap { with }) => (
                Reason::Overlap,
                Fact::Overlap { span, with, other: self.edit(with).locator.offsets.clone() },
            ),
            Some(_) => (mismatch, other_content),
        }
    }

    /// The edit that puts `new` at `span`, with the same kind of guard as `sent`.
    fn in_form_of(&self, sent: &SpanIntent<'_>, span: Range<usize>, new: &str) -> AnyEdit {
        if let Guard::Hash(_) = sent.locator.guard {
            return range_edit(self.text, span, new, self.unit);
        }
        let (Range { start, end }, expected) = (self.offsets(span.clone()), self.text[span].to_owned());
        AnyEdit::Guarded(TextEdit { start: start.0, end: end.0, expected, replacement: new.to_owned() })
    }

    fn edit(&self, index: usize) -> &'a SpanIntent<'a> {
        &self.edits[self.edits.partition_point(|other| other.index < index)]
    }

    /// How far the batch's earlier edits would have moved this one.
    fn shift(&self, edit: &SpanIntent<'_>) -> isize {
        let earlier =
            self.edits.iter().filter(|other| other.locator.offsets.start < edit.locator.offsets.start);
        let growth =
            earlier.map(|other| size(other.replacement, self.unit).wrapping_sub(other.locator.length()));
        growth.fold(0, usize::wrapping_add).cast_signed()
    }

    fn suggested(&self, verdict: &Verdict) -> Option<Range<Offset>> {
        verdict.span.clone().filter(|_| verdict.corrected.is_some()).map(|span| self.offsets(span))
    }

    fn span(&self, edit: &SpanIntent<'_>, unit: Unit) -> Option<Range<usize>> {
        Text::Utf8(self.text).span(&edit.locator.offsets, unit)
    }

    fn offsets(&self, span: Range<usize>) -> Range<Offset> {
        Text::Utf8(self.text).offsets(span, self.unit)
    }
}
