//! Turns the faults of guarded and RANGE edits into problems, with mends that fit together.

use std::ops::Range;

use super::verdict::Verdict;
use super::{problem, shown};
use crate::change::context::insertion_guards;
use crate::edit::guard::{Fault, Guarded, span_of};
use crate::error::MAX_PROBLEMS;
use crate::text::Text;
use crate::text::offsets::size;
use crate::{Cause, Problem, Reason, Unit};

/// The edits of one call that name spans, each with its index, in the order of those.
pub(super) struct Batch<'a, G> {
    pub(super) text: &'a str,
    pub(super) unit: Unit,
    pub(super) edits: Vec<(usize, &'a G)>,
    pub(super) faults: &'a [(usize, Fault)],
}

impl<'a, G: Guarded> Batch<'a, G> {
    /// Whether the batch was surely not applied before: some guard holds, or some new text is nowhere.
    pub(super) fn is_fresh(&self) -> bool {
        let guards = self.edits.iter().filter(|(_, edit)| !edit.offsets().is_empty());
        let mut failing = self.faults.iter().take(MAX_PROBLEMS).map(|&(index, _)| self.edit(index));
        guards.count() > self.faults.len() || failing.any(|edit| !self.text.contains(edit.replacement()))
    }

    /// The first problems, each with its verdict. `examine` also gets the edit's shift.
    pub(super) fn problems(
        &self,
        mismatch: (Reason, &str),
        mut examine: impl FnMut(&'a G, isize) -> Verdict,
    ) -> Vec<(Problem, Verdict)> {
        let mut entries = Vec::new();
        for &(index, fault) in self.faults.iter().take(MAX_PROBLEMS) {
            let edit = self.edit(index);
            let span = span_of(self.text, edit.offsets(), self.unit);
            let holds = span.is_some_and(|span| edit.holds(Text::Utf8(&self.text[span])));
            entries.push((
                index,
                Some(fault),
                if holds { Verdict::default() } else { examine(edit, self.shift(edit)) },
            ));
        }
        self.add_insertions(&mut entries);
        let mut mends: Vec<_> =
            entries.iter().map(|(index, _, verdict)| (*index, self.mended_offsets(verdict))).collect();
        let mut problems = Vec::new();
        for (number, (index, fault, mut verdict)) in entries.into_iter().enumerate() {
            if let Some(other) =
                self.mended_offsets(&verdict).and_then(|offsets| self.clash(index, &offsets, &mends))
            {
                verdict.mended = None;
                verdict.message +=
                    &format!(" No edit is suggested, because that place overlaps edit {other}.");
            }
            self.guard_insertion(index, &mut verdict, &mends);
            mends[number].1 = self.mended_offsets(&verdict).or(mends[number].1.take());
            let length = verdict.span.as_ref().map_or(0, Range::len);
            verdict.choices.retain(|&at| self.clash(index, &self.offsets(at..at + length), &mends).is_none());
            let (reason, lead) = match fault {
                Some(fault) => self.lead(index, fault, mismatch, &verdict),
                None => (mismatch.0, "it is an insertion, so no guard checks its offset.".to_owned()),
            };
            problems.push((problem(self.text, index, reason, &lead, &verdict), verdict));
        }
        problems
    }

    /// An insertion's guard holds anywhere. Where another edit shows that the batch's offsets are
    /// off, mending that one alone would let the retry insert in the wrong place.
    fn add_insertions(&self, entries: &mut Vec<(usize, Option<Fault>, Verdict)>) {
        let recount = entries.iter().find_map(|(index, _, verdict)| Some((*index, verdict.counted_in?)));
        let moved = entries.iter().filter(|(.., verdict)| verdict.cause == Some(Cause::Moved)).find_map(
            |(index, _, verdict)| {
                Some((*index, self.edit(*index).offsets().start, self.mended_offsets(verdict)?.start))
                    .filter(|(_, sent, now)| sent != now)
            },
        );
        // A guard that holds further on shows that the text there has not moved.
        let is_sound =
            |index: usize| self.faults.iter().take(MAX_PROBLEMS).all(|&(faulty, _)| faulty != index);
        let guards = self.edits.iter().filter(|(index, edit)| !edit.offsets().is_empty() && is_sound(*index));
        let settled = guards.map(|(_, edit)| edit.offsets().end).max().unwrap_or(0);
        let insertions = self.edits.iter().filter(|(_, edit)| {
            edit.offsets().start == edit.offsets().end && edit.offsets().start >= settled
        });
        for &(index, edit) in insertions.take(MAX_PROBLEMS) {
            let (offset, here) = (edit.offsets().start, span_of(self.text, edit.offsets(), self.unit));
            let verdict = match (recount, moved) {
                (Some((_, unit)), _) => match span_of(self.text, edit.offsets(), unit) {
                    Some(span) if here != Some(span.clone()) => {
                        Verdict::recounted(self.text, span, edit.replacement(), unit, self.unit)
                    }
                    _ => continue,
                },
                (None, Some((other, sent, now))) if offset >= sent => {
                    let message = format!(
                        "The text of edit {other} has moved; if this place moved with it, its offset is now {}.",
                        offset - sent + now
                    );
                    Verdict { cause: Some(Cause::Moved), message, ..Verdict::default() }
                }
                _ => continue,
            };
            match entries.iter().position(|entry| entry.0 == index) {
                Some(listed) => entries[listed].2 = verdict,
                None if entries.len() < MAX_PROBLEMS => entries.push((index, None, verdict)),
                None => {}
            }
        }
    }

    /// Widens a suggested insertion by the text around it, as far as the other edits leave room.
    fn guard_insertion(&self, index: usize, verdict: &mut Verdict, mends: &[(usize, Option<Range<usize>>)]) {
        let (Some(span), Some(new)) =
            (verdict.span.as_mut().filter(|span| span.start == span.end), &mut verdict.mended)
        else {
            return;
        };
        let is_free = |guard: &Range<usize>| {
            !guard.is_empty() && self.clash(index, &self.offsets(guard.clone()), mends).is_none()
        };
        if let Some(guard) = insertion_guards(self.text, span.start).into_iter().find(is_free) {
            *new = [&self.text[guard.start..span.start], new, &self.text[span.end..guard.end]].concat();
            *span = guard;
        }
    }

    fn edit(&self, index: usize) -> &'a G {
        self.edits[self.edits.partition_point(|&(other, _)| other < index)].1
    }

    fn shift(&self, edit: &G) -> isize {
        let earlier = self.edits.iter().filter(|(_, other)| other.offsets().start < edit.offsets().start);
        let growth = earlier
            .map(|(_, other)| size(other.replacement(), self.unit).wrapping_sub(other.offsets().len()));
        growth.fold(0, usize::wrapping_add).cast_signed()
    }

    fn mended_offsets(&self, verdict: &Verdict) -> Option<Range<usize>> {
        verdict.span.clone().filter(|_| verdict.mended.is_some()).map(|span| self.offsets(span))
    }

    fn offsets(&self, span: Range<usize>) -> Range<usize> {
        let start = size(&self.text[..span.start], self.unit);
        start..start + size(&self.text[span], self.unit)
    }

    /// Another edit that would overlap these offsets once every mend is in.
    fn clash(
        &self,
        index: usize,
        offsets: &Range<usize>,
        mends: &[(usize, Option<Range<usize>>)],
    ) -> Option<usize> {
        let meets = |other: &Range<usize>| {
            other.start == offsets.start || other.start < offsets.end && offsets.start < other.end
        };
        let is_sound = |other: usize| self.faults.iter().all(|&(faulty, _)| faulty != other);
        let mended = mends
            .iter()
            .find(|(other, mend)| *other != index && mend.as_ref().is_some_and(meets))
            .map(|mend| mend.0);
        let mut sent = self
            .edits
            .iter()
            .filter(|(_, edit)| meets(&edit.offsets()))
            .take(MAX_PROBLEMS)
            .map(|edit| edit.0);
        mended.or_else(|| sent.find(|&other| other != index && is_sound(other)))
    }

    /// The reason, and the sentence that states the broken rule.
    fn lead(
        &self,
        index: usize,
        fault: Fault,
        (mismatch, rule): (Reason, &str),
        verdict: &Verdict,
    ) -> (Reason, String) {
        let Range { start, end } = self.edit(index).offsets();
        match fault {
            Fault::Backwards => (
                Reason::InvalidRange,
                format!("`start` {start} is after `end` {end}. `end` is an offset, not a length."),
            ),
            Fault::Offset(offset, bad) => (
                Reason::InvalidRange,
                format!("offset {offset} {}.", bad.explain(Text::Utf8(self.text), self.unit)),
            ),
            Fault::SharedStart { with } => (
                Reason::SharedStart,
                format!(
                    "it starts at offset {start}, as edit {with} does, so their order is unclear. Join the two into one edit."
                ),
            ),
            Fault::Overlap { with } => {
                let other = self.edit(with).offsets();
                (
                    Reason::Overlap,
                    format!(
                        "its span {start}..{end} overlaps edit {with} at {}..{}. Join the two into one edit.",
                        other.start, other.end
                    ),
                )
            }
            Fault::Guard if verdict.message.is_empty() => {
                let there = span_of(self.text, start..end, self.unit)
                    .map(|span| shown(self.text, span))
                    .unwrap_or_default();
                (mismatch, format!("{rule} at {start}..{end}. {there}"))
            }
            Fault::Guard => (mismatch, format!("{rule} at {start}..{end}.")),
        }
    }
}
