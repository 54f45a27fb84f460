//! Explains a guarded edit whose `expected` is not at its offsets.

use std::cell::LazyCell;
use std::ops::Range;

use super::MOST_MATCHES;
use super::fold::Folded;
use super::locate::{Fit, Hints, locate};
use super::verdict::{Verdict, already_applied, judge};
use crate::edit::guard::span_of;
use crate::text::Text;
use crate::text::lines::line_and_column;
use crate::text::offsets::{floor_boundary, size};
use crate::text::search::{common_prefix, occurrences};
use crate::{AnyEdit, Cause, TextEdit, Unit};

const AT_START: Hints = Hints { anchor: Some(0), replace_all: false };

pub(super) struct Examiner<'a, F> {
    pub(super) text: &'a str,
    pub(super) unit: Unit,
    pub(super) folded: LazyCell<Folded<'a>, F>,
    /// Whether the batch was surely not applied before.
    pub(super) is_fresh: bool,
}

impl<'a, F: FnOnce() -> Folded<'a>> Examiner<'a, F> {
    /// `shift` is how far the batch's earlier edits would have moved this one.
    pub(super) fn examine(&self, edit: &TextEdit<&str>, shift: isize) -> Verdict {
        let Self { text, unit, .. } = *self;
        let anchor = Text::Utf8(text).position(edit.start, unit).ok();
        if let Some(span) = self.applied_at(edit, shift) {
            return already_applied(text, span);
        }
        if edit.expected.is_empty() {
            return Verdict::default();
        }
        let moved = |span, message| Verdict::relocated(text, span, edit.replacement, message);
        let mut recounted = Unit::ALL
            .into_iter()
            .filter_map(|other| Some((other, span_of(text, edit.start..edit.end, other)?)));
        if let Some((other, span)) = recounted.find(|(_, span)| &text[span.clone()] == edit.expected) {
            return Verdict::recounted(text, span, edit.replacement, other, unit);
        }
        let span_at = |start: usize| start..start + edit.expected.len();
        if let Some(start) = anchor.filter(|&start| text[start..].starts_with(edit.expected)) {
            return moved(span_at(start), "`expected` starts there, but `end` is not its end.".to_owned());
        }
        let starts = occurrences(text, edit.expected, MOST_MATCHES);
        let Some(&first) = starts.first() else {
            return judge(
                &self.folded,
                edit.expected,
                edit.replacement,
                Hints { anchor, replace_all: false },
            );
        };
        let place = line_and_column(text, first);
        let Some(why) = self.doubt_about_move(edit, &starts, anchor) else {
            return moved(span_at(first), format!("`expected` stands at {place}."));
        };
        let message = format!(
            "`expected` stands at {place}, but no edit is suggested, because {why}. Send the edit for the place that you mean."
        );
        Verdict {
            cause: Some(Cause::Moved),
            span: Some(span_at(first)),
            message,
            choices: starts,
            ..Verdict::default()
        }
    }

    pub(super) fn edit_at(&self, span: Range<usize>, replacement: &str) -> AnyEdit {
        let (start, expected) = (size(&self.text[..span.start], self.unit), self.text[span].to_owned());
        let end = start + size(&expected, self.unit);
        AnyEdit::Guarded(TextEdit { start, end, expected, replacement: replacement.to_owned() })
    }

    /// Where the replacement stands, if it is where this edit would have put it.
    fn applied_at(&self, edit: &TextEdit<&str>, shift: isize) -> Option<Range<usize>> {
        let text = self.text;
        let offsets = [edit.start.checked_add_signed(shift), Some(edit.start)];
        let starts = offsets
            .into_iter()
            .flatten()
            .filter_map(|offset| Text::Utf8(text).position(offset, self.unit).ok());
        let mut spans = starts
            .filter(|&start| text[start..].starts_with(edit.replacement))
            .map(|at| at..at + edit.replacement.len());
        // An edit that only trims its old text starts with its replacement before it is applied, too.
        let is_pending = |span: &Range<usize>| {
            let there = &text[span.start..floor_boundary(text, span.start + 2 * edit.expected.len())];
            let runs_on = |fit: &Fit| fit.is_likely() && fit.span.start == 0 && fit.span.end > span.len();
            edit.expected.starts_with(edit.replacement)
                && locate(&Folded::new(there), edit.expected, "", AT_START).iter().any(runs_on)
        };
        spans.find(|span| !span.is_empty() && !edit.expected.is_empty() && !is_pending(span))
    }

    /// Why the text that stands elsewhere may be a twin of the one that was meant.
    fn doubt_about_move(
        &self,
        edit: &TextEdit<&str>,
        starts: &[usize],
        anchor: Option<usize>,
    ) -> Option<&'static str> {
        let &[start] = starts else { return Some("it stands in several places") };
        let length = edit.expected.len();
        if anchor.is_some_and(|anchor| start < anchor && anchor < start + length) {
            return None;
        }
        if edit.replacement.is_empty() && !self.is_fresh {
            return Some(
                "a deletion leaves no trace, and this may be a twin of what you have deleted already",
            );
        }
        let (prefix, suffix) = crate::text::search::common_ends(edit.expected, edit.replacement);
        let mut traces = if 3 * (prefix + suffix) >= length {
            occurrences(self.text, edit.replacement, 4)
        } else {
            Vec::new()
        };
        traces.retain(|&at| at + edit.replacement.len() <= start || start + length <= at);
        if !self.is_fresh && !traces.is_empty() {
            return Some(
                "the replacement stands in the text too, so this may be a twin of a place that you have edited",
            );
        }
        let anchor = anchor.filter(|anchor| anchor.abs_diff(start) >= length)?;
        let there = &self.text[anchor..floor_boundary(self.text, anchor + length + length / 4)];
        let fits = locate(&Folded::new(there), edit.expected, "", AT_START);
        let alike = fits.first().is_some_and(|fit| {
            fit.is_likely() && (fit.span.start == 0 || common_prefix(there, edit.expected) > 0)
        });
        alike.then_some("the text at your offsets is much like it, and may be the place that you mean")
    }
}
