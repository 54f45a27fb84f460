//! Explains a guarded edit whose `expected` is not at its offsets.

use std::cell::OnceCell;
use std::ops::Range;

use crate::diagnose::finding::{Doubt, Fact, MOST_MATCHES};
use crate::diagnose::locate::already_applied::{is_framed_alike, shows_change};
use crate::diagnose::locate::{Hints, LocatedEdit, locate};
use crate::diagnose::normalize::fold::Folded;
use crate::diagnose::verdict::{Verdict, already_applied, judge};
use crate::edit::intent::SpanIntent;
use crate::text::Text;
use crate::text::lines::line_and_column;
use crate::text::offsets::floor_boundary;
use crate::text::search::{common_prefix, occurrences};
use crate::{Cause, Unit};

const AT_START: Hints = Hints { anchor: Some(0), replace_all: false };

pub(super) struct GuardedDiagnoser<'a> {
    pub(crate) text: &'a str,
    pub(crate) unit: Unit,
    pub(crate) folded: OnceCell<Folded<'a>>,
    /// Whether the batch has certainly not been applied before.
    pub(super) is_fresh: bool,
}

impl GuardedDiagnoser<'_> {
    /// `shift` is how far the batch's earlier edits would have moved this one.
    pub(super) fn examine(&self, edit: &SpanIntent<'_>, expected: &str, shift: isize) -> Verdict {
        let Self { text, unit, .. } = *self;
        let anchor = Text::Utf8(text).position(edit.locator.offsets.start, unit).ok();
        match self.applied_at(edit, expected, shift) {
            Some(span) if shows_change(text, &span, expected, edit.replacement) => {
                return already_applied(text, span);
            }
            Some(span) => return Verdict::may_be_applied(text, span),
            None => {}
        }
        if expected.is_empty() {
            return Verdict::default();
        }
        let moved = |span, fact| Verdict::relocated(text, span, edit.replacement, fact);
        let mut recounted = Unit::ALL
            .into_iter()
            .filter_map(|other| Some((other, Text::Utf8(text).span(&edit.locator.offsets, other)?)));
        if let Some((other, span)) = recounted.find(|(_, span)| &text[span.clone()] == expected) {
            return Verdict::recounted(text, span, edit.replacement, other, unit);
        }
        let span_at = |start: usize| start..start + expected.len();
        if let Some(start) = anchor.filter(|&start| text[start..].starts_with(expected)) {
            return moved(span_at(start), Fact::OnlyEndIsOff);
        }
        let starts = occurrences(text, expected, MOST_MATCHES);
        let Some(&first) = starts.first() else {
            return judge(
                self.folded.get_or_init(|| Folded::new(text)),
                expected,
                edit.replacement,
                Hints { anchor, replace_all: false },
            );
        };
        let place = line_and_column(text, first);
        let Some(doubt) = self.doubt_about_move(edit, expected, &starts, anchor) else {
            return moved(span_at(first), Fact::TextIsAt(place, None));
        };
        Verdict {
            cause: Some(Cause::Moved),
            span: Some(span_at(first)),
            facts: vec![Fact::TextIsAt(place, Some(doubt))],
            choices: starts,
            ..Verdict::default()
        }
    }

    /// The span of the replacement, if it is already where this edit would have put it.
    fn applied_at(&self, edit: &SpanIntent<'_>, expected: &str, shift: isize) -> Option<Range<usize>> {
        let text = self.text;
        let offsets = [edit.locator.offsets.start.shifted(shift), Some(edit.locator.offsets.start)];
        let starts = offsets
            .into_iter()
            .flatten()
            .filter_map(|offset| Text::Utf8(text).position(offset, self.unit).ok());
        let mut spans = starts
            .filter(|&start| text[start..].starts_with(edit.replacement))
            .map(|at| at..at + edit.replacement.len());
        // If the edit only trims its old text, the replacement is there even before the edit is applied.
        let is_pending = |span: &Range<usize>| {
            let there = &text[span.start..floor_boundary(text, span.start + 2 * expected.len())];
            let runs_on =
                |fit: &LocatedEdit| fit.is_likely() && fit.span.start == 0 && fit.span.end > span.len();
            expected.starts_with(edit.replacement)
                && locate(&Folded::new(there), expected, "", AT_START).iter().any(runs_on)
        };
        spans.find(|span| {
            !span.is_empty() && !expected.is_empty() && expected != edit.replacement && !is_pending(span)
        })
    }

    /// Why the match found elsewhere may be a duplicate of the intended text, if it may.
    fn doubt_about_move(
        &self,
        edit: &SpanIntent<'_>,
        expected: &str,
        starts: &[usize],
        anchor: Option<usize>,
    ) -> Option<Doubt> {
        let &[start] = starts else { return Some(Doubt::OccursOften) };
        let length = expected.len();
        if anchor.is_some_and(|anchor| start < anchor && anchor < start + length) {
            return None;
        }
        if edit.replacement.is_empty() && !self.is_fresh {
            return Some(Doubt::MayBeDeleted);
        }
        let (prefix, suffix) = crate::text::search::common_ends(expected, edit.replacement);
        let mut traces = if 3 * (prefix + suffix) >= length {
            occurrences(self.text, edit.replacement, 4)
        } else {
            Vec::new()
        };
        traces.retain(|&at| at + edit.replacement.len() <= start || start + length <= at);
        if !self.is_fresh && !traces.is_empty() {
            return Some(Doubt::MayBeEdited(None));
        }
        let anchor = anchor.filter(|anchor| anchor.abs_diff(start) >= length)?;
        if is_framed_alike(self.text, anchor, &(start..start + length)) {
            return Some(Doubt::FramedAlike);
        }
        let there = &self.text[anchor..floor_boundary(self.text, anchor + length + length / 4)];
        let fits = locate(&Folded::new(there), expected, "", AT_START);
        let alike = fits.first().is_some_and(|fit| {
            fit.is_likely() && (fit.span.start == 0 || common_prefix(there, expected) > 0)
        });
        alike.then_some(Doubt::AlikeAtOffsets)
    }
}
