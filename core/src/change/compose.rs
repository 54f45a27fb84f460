//! Composes two consecutive change sets into one.

use std::ops::Range;

use super::splices::ChangeSet;
use crate::Unit;
use crate::text::Text;
use crate::text::offsets::{Offset, size};

impl ChangeSet {
    /// The change set that applies this one and then `next`, whose positions are in this one's result. Overlapping
    /// splices are merged. `unit` is what the positions count.
    pub(crate) fn compose(&self, next: &Self, unit: Unit) -> Self {
        let (mut old_end, mut middle_end) = (0, 0);
        let placed = self.splices().map(|splice| {
            let start = middle_end + splice.old.start - old_end;
            (old_end, middle_end) = (splice.old.end, start + size(splice.new, unit));
            (start..middle_end, splice)
        });
        let (mut firsts, mut seconds) = (placed.peekable(), next.splices().peekable());
        let mut composed =
            Self::with_capacity(firsts.len() + seconds.len(), self.inserted().len() + next.inserted().len());
        // Where the last consumed splice of `self` ends: in the original, and in the middle text (`self`'s result).
        let mut behind = (0, 0);
        let mut new = String::new();
        loop {
            let starts = [
                firsts.peek().map(|(middle, _)| middle.start),
                seconds.peek().map(|second| second.old.start),
            ];
            let Some(start) = starts.into_iter().flatten().min() else { return composed };
            let (old_start, mut end, mut edit) = (behind.0 + start - behind.1, start, usize::MAX);
            let mut unread = Unread { text: "", span: start..start, replaced_to: start, unit };
            loop {
                let joins = |at: usize| at < end || edit == usize::MAX && at == start;
                let second_start = seconds.peek().map_or(usize::MAX, |second| second.old.start);
                if let Some((middle, first)) =
                    firsts.next_if(|(middle, _)| joins(middle.start) && middle.start <= second_start)
                {
                    new.push_str(unread.keep_to(usize::MAX));
                    (behind, end, edit) =
                        ((first.old.end, middle.end), end.max(middle.end), edit.min(first.edit));
                    (unread.text, unread.span) = (first.new, middle);
                } else if let Some(second) = seconds.next_if(|second| joins(second.old.start)) {
                    new.extend([unread.keep_to(second.old.start), second.new]);
                    (unread.replaced_to, end, edit) =
                        (second.old.end, end.max(second.old.end), edit.min(second.edit));
                } else {
                    break;
                }
            }
            new.push_str(unread.keep_to(usize::MAX));
            composed.push(old_start..behind.0 + end - behind.1, &new, edit);
            new.clear();
        }
    }
}

/// The unread part of the text that a splice of the first change set inserted, and its span in the middle text.
struct Unread<'a> {
    text: &'a str,
    span: Range<usize>,
    /// The second change set has replaced everything before this position.
    replaced_to: usize,
    unit: Unit,
}

impl<'a> Unread<'a> {
    /// Advances to `position`, and returns the text passed over that is not replaced.
    fn keep_to(&mut self, position: usize) -> &'a str {
        self.take_to(self.replaced_to);
        self.take_to(position)
    }

    fn take_to(&mut self, position: usize) -> &'a str {
        let to = position.clamp(self.span.start, self.span.end);
        let bytes = match to == self.span.end {
            true => self.text.len(),
            false => Text::Utf8(self.text)
                .position(Offset(to - self.span.start), self.unit)
                .expect("splices keep characters whole"),
        };
        let (taken, rest) = self.text.split_at(bytes);
        (self.text, self.span.start) = (rest, to);
        taken
    }
}
