//! The stored difference between a file's old and new bytes.

use std::ops::Range;

use crate::change::text_diff::by_lines;
use crate::change::{BeforeAfter, ChangeSet};
use crate::fs::tree::Bytes;
use crate::text::search::common_slice_ends;

/// Ascending spans, each with its replacement.
pub(super) struct Delta<'a>(Vec<(Range<usize>, &'a [u8])>);

impl<'a> Delta<'a> {
    /// Returns the splices and the bytes that they remove. A splice is its start, end and new length, in four bytes
    /// each, and then its new bytes.
    pub(crate) fn encode(
        BeforeAfter { before, after }: &BeforeAfter<Bytes>,
        exact: Option<&ChangeSet>,
    ) -> [Vec<u8>; 2] {
        let (mut splices, mut removed) = (Vec::new(), Vec::new());
        let mut add = |old: Range<usize>, new: &[u8]| {
            let numbers = [old.start, old.end, new.len()].map(|number| (number as u32).to_le_bytes());
            splices.extend_from_slice(numbers.as_flattened());
            splices.extend_from_slice(new);
            removed.extend_from_slice(&before[old]);
        };
        let text = |bytes| simdutf8::basic::from_utf8(bytes).ok().filter(|text| !text.is_empty());
        let found = exact.is_none().then(|| Some(by_lines(text(before)?, text(after)?))).flatten();
        match exact.or(found.as_ref()) {
            Some(change) => change.splices().for_each(|splice| add(splice.old, splice.new.as_bytes())),
            None => {
                let (start, kept) = common_slice_ends(before, after);
                add(start..before.len() - kept, &after[start..after.len() - kept]);
            }
        }
        [splices, removed]
    }

    pub(crate) fn decode(mut stored: &'a [u8]) -> Option<Self> {
        let (mut splices, mut from) = (Vec::new(), 0);
        while !stored.is_empty() {
            let mut number = || Some(u32::from_le_bytes(stored.split_off(..4)?.try_into().ok()?) as usize);
            let (start, end, length) = (number()?, number()?, number()?);
            (std::mem::replace(&mut from, end) <= start && start <= end).then_some(())?;
            splices.push((start..end, stored.split_off(..length)?));
        }
        Some(Self(splices))
    }

    pub(crate) fn apply(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let added: usize = self.0.iter().map(|(_, new)| new.len()).sum();
        let (mut result, mut from) = (Vec::with_capacity(bytes.len() + added), 0);
        for (old, new) in &self.0 {
            result.extend_from_slice(bytes.get(std::mem::replace(&mut from, old.end)..old.start)?);
            result.extend_from_slice(new);
        }
        result.extend_from_slice(bytes.get(from..)?);
        Some(result)
    }

    /// The inverse delta, given the bytes that this one removes.
    pub(crate) fn inverse<'r>(&self, mut removed: &'r [u8]) -> Option<Delta<'r>> {
        let (mut old_end, mut new_end) = (0, 0);
        let back = |(old, new): &(Range<usize>, &[u8])| {
            let start = new_end + (old.start - old_end);
            (old_end, new_end) = (old.end, start + new.len());
            Some((start..new_end, removed.split_off(..old.len())?))
        };
        self.0.iter().map(back).collect::<Option<_>>().map(Delta)
    }

    /// The same as a change set, unless it splits a character.
    pub(super) fn as_change(&self, before: &[u8]) -> Option<ChangeSet> {
        let (mut change, text) = (ChangeSet::default(), simdutf8::basic::from_utf8(before).ok()?);
        for (old, new) in &self.0 {
            text.get(old.clone())?;
            change.push(old.clone(), str::from_utf8(new).ok()?, 0);
        }
        Some(change)
    }
}
