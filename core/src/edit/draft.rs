//! The text so far while STRING edits run one after another, and how it maps to the original.

use std::borrow::Cow;
use std::ops::Range;

use super::change::Change;
use crate::text::search::{CodeUnit, Needle};
use crate::{Error, StringEdit, Unit, limits};

/// A changed stretch: its positions in the original and in the draft.
#[derive(Clone, Debug)]
struct Region {
    old: Range<u32>,
    new: Range<u32>,
    edit: u32,
}

/// Why a STRING edit did not apply.
pub(crate) enum Miss {
    NoMatch,
    SeveralMatches,
    TooLarge(Error),
}

pub(crate) struct Draft<'a, T: CodeUnit> {
    text: Cow<'a, [T]>,
    regions: Vec<Region>,
    /// The most bytes that the draft may hold as UTF-8.
    limit: usize,
    /// No less than its bytes as UTF-8; made exact only when the limit comes near.
    bytes_bound: usize,
}

impl<'a, T: CodeUnit> Draft<'a, T> {
    /// The draft once `ranges`, which fit the limit, are applied.
    pub(crate) fn new(original: &'a [T], ranges: &Change, limit: usize) -> Self {
        let mut draft = Self { text: original.into(), regions: Vec::new(), limit, bytes_bound: 0 };
        if ranges.splices().len() > 0 {
            let mut text = Vec::with_capacity(original.len() + ranges.inserted().len());
            let mut from = 0;
            for splice in ranges.splices() {
                text.extend_from_slice(&original[from..splice.old.start]);
                let start = text.len() as u32;
                text.extend(T::encode(splice.new));
                from = splice.old.end;
                let old = splice.old.start as u32..from as u32;
                draft.regions.push(Region { old, new: start..text.len() as u32, edit: splice.edit as u32 });
            }
            text.extend_from_slice(&original[from..]);
            draft.text = text.into();
        }
        draft.bytes_bound = draft.text.len() * (size_of::<T>() + 1).min(4);
        draft
    }

    pub(crate) fn units(&self) -> &[T] {
        &self.text
    }

    /// Where the edit applies, if it does.
    fn matches(&mut self, old: &[T], edit: &StringEdit) -> Result<Vec<u32>, Miss> {
        let needle = Needle::new(old, &self.text);
        let growth = edit.new_string.len().saturating_sub(edit.old_string.len());
        let most = if edit.replace_all { self.text.len() / old.len() } else { 1 };
        let mut room = usize::MAX;
        if self.bytes_bound.saturating_add(growth.saturating_mul(most)) > self.limit && growth > 0 {
            self.bytes_bound = T::text(&self.text).measure(Unit::Utf8);
            room = self.limit.saturating_sub(self.bytes_bound) / growth;
        }
        let too_large = || Miss::TooLarge(limits::too_large("The edited text", self.limit));
        let starts: Vec<u32> = if edit.replace_all {
            if room < most && needle.disjoint(&self.text).nth(room).is_some() {
                return Err(too_large());
            }
            needle.disjoint(&self.text).map(|start| start as u32).collect()
        } else {
            needle.overlapping(&self.text).take(2).map(|start| start as u32).collect()
        };
        match starts.len() {
            0 => Err(Miss::NoMatch),
            2.. if !edit.replace_all => Err(Miss::SeveralMatches),
            _ if room == 0 => Err(too_large()),
            count => {
                self.bytes_bound += growth * count;
                Ok(starts)
            }
        }
    }

    pub(crate) fn replace(&mut self, edit: &StringEdit, index: usize) -> Result<(), Miss> {
        let (old, new) = (T::encode(&edit.old_string), T::encode(&edit.new_string));
        let starts = self.matches(&old, edit)?;
        self.regions = compose(&self.regions, &starts, old.len() as u32, new.len() as u32, index as u32);
        if let (Cow::Owned(text), &[start]) = (&mut self.text, &starts[..]) {
            let (start, length) = (start as usize, text.len());
            let resized = length - old.len() + new.len();
            text.reserve_exact(resized.saturating_sub(length));
            text.resize(length.max(resized), T::zeroed());
            text.copy_within(start + old.len()..length, start + new.len());
            text[start..start + new.len()].copy_from_slice(&new);
            text.truncate(resized);
            return Ok(());
        }
        let size = self.text.len() - starts.len() * old.len() + starts.len() * new.len();
        let mut text = Vec::with_capacity(size + size / 16);
        let mut from = 0;
        for start in starts {
            text.extend_from_slice(&self.text[from..start as usize]);
            text.extend_from_slice(&new);
            from = start as usize + old.len();
        }
        text.extend_from_slice(&self.text[from..]);
        self.text = text.into();
        Ok(())
    }

    /// Applies the last edit and gives the whole change. A lone edit never copies the text.
    pub(crate) fn finish(mut self, last: &StringEdit, index: usize) -> Result<Change, Miss> {
        let mut change = Change::default();
        if self.regions.is_empty() {
            let old = T::encode(&last.old_string);
            for start in self.matches(&old, last)? {
                change.push(start as usize..start as usize + old.len(), &last.new_string, index);
            }
            return Ok(change);
        }
        self.replace(last, index)?;
        for Region { old, new, edit } in &self.regions {
            let new = T::text(&self.text[new.start as usize..new.end as usize]).to_str();
            change.push(old.start as usize..old.end as usize, &new, *edit as usize);
        }
        Ok(change)
    }

    /// Where a span of the draft stands in the original, if no edit has touched it.
    pub(crate) fn untouched(&self, span: Range<usize>) -> Option<Range<usize>> {
        let before = self.regions.partition_point(|region| (region.new.end as usize) < span.start);
        if self.regions.get(before).is_some_and(|next| next.new.start as usize <= span.end) {
            return None;
        }
        let (old_end, new_end) =
            self.regions[..before].last().map_or((0, 0), |last| (last.old.end, last.new.end));
        let start = old_end as usize + span.start - new_end as usize;
        Some(start..start + span.len())
    }
}

/// The regions once each match, `old_length` long at one of `starts`, is `new_length` long.
/// Regions and matches that overlap become one.
fn compose(regions: &[Region], starts: &[u32], old_length: u32, new_length: u32, edit: u32) -> Vec<Region> {
    let mut composed = Vec::with_capacity(regions.len() + starts.len());
    let (mut regions, mut starts) = (regions.iter().peekable(), starts.iter().copied().peekable());
    // What turns a draft position into one in the original, and into one in the next draft.
    let (mut to_old, mut to_next) = (0u32, 0u32);
    loop {
        let start = match (regions.peek(), starts.peek()) {
            (None, None) => return composed,
            (region, found) => {
                region.map_or(u32::MAX, |r| r.new.start).min(found.copied().unwrap_or(u32::MAX))
            }
        };
        let (old_start, new_start) = (start.wrapping_add(to_old), start.wrapping_add(to_next));
        let (mut end, mut lowest, mut first) = (start, u32::MAX, true);
        loop {
            let joins = |at: u32| at < end || first && at == start;
            if let Some(region) = regions.next_if(|region| joins(region.new.start)) {
                (end, lowest) = (end.max(region.new.end), lowest.min(region.edit));
                to_old = region.old.end.wrapping_sub(region.new.end);
            } else if let Some(found) = starts.next_if(|&found| joins(found)) {
                (end, lowest) = (end.max(found + old_length), lowest.min(edit));
                to_next = to_next.wrapping_add(new_length).wrapping_sub(old_length);
            } else {
                break;
            }
            first = false;
        }
        let (old, new) = (old_start..end.wrapping_add(to_old), new_start..end.wrapping_add(to_next));
        composed.push(Region { old, new, edit: lowest });
    }
}
