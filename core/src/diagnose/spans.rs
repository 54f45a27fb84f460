//! Turns the faults of guarded and RANGE edits into problems, with mends that fit together.

use std::ops::Range;

use super::verdict::Verdict;
use super::{problem, shown};
use crate::edit::guard::{Fault, Guarded, span_of};
use crate::error::MAX_PROBLEMS;
use crate::text::Text;
use crate::text::offsets::size;
use crate::{Problem, Reason, Unit};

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
        let mut found: Vec<(usize, Fault, Verdict)> = Vec::new();
        for &(index, fault) in self.faults.iter().take(MAX_PROBLEMS) {
            let edit = self.edit(index);
            let holds = span_of(self.text, edit.offsets(), self.unit)
                .is_some_and(|span| edit.holds(Text::Utf8(&self.text[span])));
            found.push((
                index,
                fault,
                if holds { Verdict::default() } else { examine(edit, self.shift(edit)) },
            ));
        }
        let mends: Vec<_> =
            found.iter().map(|(index, _, verdict)| (*index, self.mended_offsets(verdict))).collect();
        let explain = |((index, fault, mut verdict), (_, offsets)): (
            (usize, Fault, Verdict),
            &(usize, Option<Range<usize>>),
        )| {
            if let Some(other) = offsets.as_ref().and_then(|offsets| self.clash(index, offsets, &mends)) {
                verdict.mended = None;
                verdict.message +=
                    &format!(" No edit is suggested, because that place overlaps edit {other}.");
            }
            let length = verdict.span.as_ref().map_or(0, Range::len);
            verdict.choices.retain(|&at| self.clash(index, &self.offsets(at..at + length), &mends).is_none());
            let (reason, lead) = self.lead(index, fault, mismatch, &verdict);
            (problem(self.text, index, reason, &lead, &verdict), verdict)
        };
        found.into_iter().zip(&mends).map(explain).collect()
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
        mended.or_else(|| sent.find(|&other| is_sound(other)))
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
