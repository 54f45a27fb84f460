//! The working copy of the text, to which searches are applied one after another.

use std::borrow::Cow;
use std::ops::Range;

use super::crlf::{LfView, has};
use crate::change::ChangeSet;
use crate::change::endings::{has_cr_endings, with_cr, with_lf};
use crate::edit::intent::{Miss, Search, SearchIntent};
use crate::text::search::{CodeUnit, Needle};
use crate::{Result, Unit, limits};

pub(super) struct Buffer<'a, T: CodeUnit> {
    text: Cow<'a, [T]>,
    /// The most UTF-8 bytes that the buffer may hold.
    limit: usize,
    /// An upper bound on its UTF-8 size; made exact only near the limit.
    bytes_bound: usize,
}

impl<'a, T: CodeUnit> Buffer<'a, T> {
    pub(super) fn new(original: &'a [T], change: &ChangeSet, limit: usize) -> Self {
        let mut draft = Self { text: original.into(), limit, bytes_bound: 0 };
        draft.apply(change);
        draft.bytes_bound = draft.text.len() * (size_of::<T>() + 1).min(4);
        draft
    }

    /// Like [`Self::step`], but a line break in the edit matches whichever ending the buffer has.
    pub(super) fn step_over_breaks(
        &mut self,
        intent: &SearchIntent<'_>,
        later: &[SearchIntent<'_>],
    ) -> Result<Result<ChangeSet, Miss>> {
        let (old, new) = (intent.locator.old, intent.replacement);
        let has_any = |character: char| old.contains(character) || new.contains(character);
        if has_any('\n') && !has(&self.text, "\n") && has_cr_endings(&T::text(&self.text).to_str()) {
            let (old, new) = (with_cr(old), if with_cr(new) == old { new.to_owned() } else { with_cr(new) });
            let locator = Search { old: &old, ..intent.locator };
            return self.step(&SearchIntent { index: intent.index, locator, replacement: &new }, later);
        } else if !has_any('\r') && (!has_any('\n') || !has(&self.text, "\r\n")) {
            return self.step(intent, later);
        }
        let (breaks, sought) = (LfView::new(&self.text), with_lf(old));
        // If old and new differ only in line endings, the edit is meant to change them.
        let is_exact = old != new && sought == with_lf(new);
        // If the old text has CRLFs that the buffer lacks, the caller writes every line break as CRLF.
        let new = if !is_exact && sought != old && !has(&self.text, old) { with_lf(new) } else { new.into() };
        let intent = SearchIntent {
            index: intent.index,
            locator: Search { old: &sought, ..intent.locator },
            replacement: &new,
        };
        let found = Buffer::new(&breaks.with_lf, &ChangeSet::default(), self.limit).step(&intent, later)?;
        let Ok(change) = found.as_ref().map(|change| breaks.restore(change, is_exact)) else {
            return Ok(found);
        };
        change.check_result(T::text(&self.text), self.limit)?;
        self.bytes_bound += change.inserted().len();
        Ok(Ok(change))
    }

    /// The change set that a search makes to the buffer, or its miss. The matches are counted first, so a result over
    /// the limit is refused before any of it is built.
    pub(super) fn step(
        &mut self,
        intent: &SearchIntent<'_>,
        later: &[SearchIntent<'_>],
    ) -> Result<Result<ChangeSet, Miss>> {
        let (search, old) = (intent.locator, T::encode(intent.locator.old));
        let growth = intent.replacement.len().saturating_sub(search.old.len());
        let room = self.room_for(growth, if search.all { self.text.len() / old.len() } else { 1 });
        let needle = Needle::new(&old, &self.text);
        let (starts, uncounted): (Vec<u32>, _) = if search.all {
            let mut found = needle.disjoint(&self.text).take(room.saturating_add(1));
            (found.by_ref().take(limits::EDITS).map(|start| start as u32).collect(), found.count())
        } else {
            (needle.overlapping(&self.text).take(2).map(|start| start as u32).collect(), 0)
        };
        let count = match starts.len() + uncounted {
            0 => return Ok(Err(Miss::NoMatch)),
            2.. if !search.all => return Ok(Err(Miss::SeveralMatches)),
            count if count > room || multiplies_past(self.limit, count, intent, later) => {
                return Err(limits::too_large("The edited text", self.limit));
            }
            count => count,
        };
        self.bytes_bound += growth * count;
        let span = |start: usize| start..start + old.len();
        Ok(Ok(match uncounted {
            0 => self.replacing(starts.into_iter().map(|start| span(start as usize)), count, intent),
            _ => self.replacing(needle.disjoint(&self.text).map(span), count, intent),
        }))
    }

    /// How many times the buffer can grow by `growth` bytes; `usize::MAX` if `most` times certainly fit.
    fn room_for(&mut self, growth: usize, most: usize) -> usize {
        if growth == 0 || self.bytes_bound.saturating_add(growth.saturating_mul(most)) <= self.limit {
            return usize::MAX;
        }
        self.bytes_bound = T::text(&self.text).measure(Unit::Utf8);
        self.limit.saturating_sub(self.bytes_bound) / growth
    }

    /// One splice for each span. If that would exceed the limit on edits, neighbouring spans share a splice.
    fn replacing(
        &self,
        spans: impl Iterator<Item = Range<usize>>,
        count: usize,
        intent: &SearchIntent<'_>,
    ) -> ChangeSet {
        let (group, mut from) = (count.div_ceil(limits::EDITS), 0);
        let mut change = ChangeSet::with_capacity(count.div_ceil(group), count * intent.replacement.len());
        for (number, span) in spans.enumerate() {
            let kept = std::mem::replace(&mut from, span.end)..span.start;
            if group == 1 || number % group == 0 {
                change.push(span, intent.replacement, intent.index);
            } else {
                change.extend_last(span.start, &T::text(&self.text[kept]).to_str(), intent.index);
                change.extend_last(span.end, intent.replacement, intent.index);
            }
        }
        change
    }

    pub(super) fn apply(&mut self, change: &ChangeSet) {
        let mut splices = change.splices();
        match (&mut self.text, splices.len(), splices.next()) {
            (_, _, None) => {}
            (Cow::Owned(text), 1, Some(only)) => replace_in_place(text, only.old, &T::encode(only.new)),
            _ => {
                let size = self.text.len() - change.removed() + change.inserted().len();
                let (mut text, mut from) = (Vec::with_capacity(size + size / 16), 0);
                for splice in change.splices() {
                    text.extend_from_slice(&self.text[from..splice.old.start]);
                    T::append(splice.new, &mut text);
                    from = splice.old.end;
                }
                text.extend_from_slice(&self.text[from..]);
                self.text = text.into();
            }
        }
    }
}

fn replace_in_place<T: CodeUnit>(text: &mut Vec<T>, old: Range<usize>, new: &[T]) {
    let length = text.len();
    let resized = length - old.len() + new.len();
    text.reserve_exact(resized.saturating_sub(length));
    text.resize(length.max(resized), T::zeroed());
    text.copy_within(old.end..length, old.start + new.len());
    text[old.start..old.start + new.len()].copy_from_slice(new);
    text.truncate(resized);
}

/// Whether the `later` searches are certain to multiply the new text of `intent`, which matches `count` times, past
/// `limit`. Predicting this avoids building the ever larger texts on the way there.
fn multiplies_past(
    limit: usize,
    mut count: usize,
    intent: &SearchIntent<'_>,
    later: &[SearchIntent<'_>],
) -> bool {
    let mut new = intent.replacement;
    for next in later.iter().take_while(|next| next.locator.all) {
        let factor = new.matches(next.locator.old).count();
        (count, new) = (count.saturating_mul(factor), next.replacement);
        if count.saturating_mul(new.len()) > limit {
            return true;
        } else if factor < 2 {
            break;
        }
    }
    false
}
