//! A change set is a sorted list of disjoint splices against the original text.

use std::ops::Range;

use serde::Serialize;

use crate::text::hash::pair::PairHasher;
use crate::text::offsets::size;
use crate::text::transcode::Encoder;
use crate::text::{Text, hash};
use crate::{Result, Unit, limits};

/// One replaced span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice<'a> {
    /// Its positions in the original text.
    pub old: Range<usize>,
    /// What takes their place.
    pub new: &'a str,
    /// The lowest index of the edits that made it.
    pub edit: usize,
}

/// A splice as it is stored. The limit on text size keeps every number within 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Entry {
    start: u32,
    end: u32,
    inserted_end: u32,
    edit: u32,
}

/// Splices in rising order, whose positions count the original [`Text`]'s own code units.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangeSet {
    entries: Vec<Entry>,
    inserted: String,
}

/// Where an edit's new text is in the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AppliedEdit {
    /// The edit's place in the input.
    pub index: usize,
    /// Where its new text starts.
    pub result_start: usize,
    /// Where its new text ends.
    pub result_end: usize,
}

impl ChangeSet {
    /// An empty change set with room for `splices` that insert `bytes` in all.
    pub(crate) fn with_capacity(splices: usize, bytes: usize) -> Self {
        Self { entries: Vec::with_capacity(splices), inserted: String::with_capacity(bytes) }
    }

    /// Adds a splice after all the others.
    #[inline]
    pub fn push(&mut self, old: Range<usize>, new: &str, edit: usize) {
        debug_assert!(self.entries.last().is_none_or(|last| last.end as usize <= old.start));
        self.inserted.push_str(new);
        let inserted_end = self.inserted.len() as u32;
        self.entries.push(Entry {
            start: old.start as u32,
            end: old.end as u32,
            inserted_end,
            edit: edit as u32,
        });
    }

    /// Lengthens the last splice to `end`, with more new text.
    pub(crate) fn extend_last(&mut self, end: usize, new: &str, edit: usize) {
        self.inserted.push_str(new);
        if let Some(last) = self.entries.last_mut() {
            (last.end, last.inserted_end) = (end as u32, self.inserted.len() as u32);
            last.edit = last.edit.min(edit as u32);
        }
    }

    /// Replaces the splices' spans with `spans`, which must be sorted too.
    pub(super) fn move_to(&mut self, spans: Vec<Range<usize>>) {
        for (entry, span) in self.entries.iter_mut().zip(spans) {
            (entry.start, entry.end) = (span.start as u32, span.end as u32);
        }
    }

    /// The same spans, with `convert` applied to each replacement.
    #[cfg(feature = "workspace")]
    pub(crate) fn with_new(&self, respell: impl Fn(&str) -> String) -> Self {
        let mut change = Self::with_capacity(self.entries.len(), self.inserted.len());
        self.splices().for_each(|splice| change.push(splice.old, &respell(splice.new), splice.edit));
        change
    }

    /// This change set for the same text with `count` more units in front.
    #[cfg(feature = "workspace")]
    pub(crate) fn shifted(mut self, count: usize) -> Self {
        self.move_to(self.splices().map(|splice| splice.old.start + count..splice.old.end + count).collect());
        self
    }

    /// The inverse of [`Self::shifted`]. None if a splice starts within the first `count` units.
    #[cfg(feature = "workspace")]
    pub(crate) fn shifted_back(&self, count: usize) -> Option<Self> {
        let spans =
            self.splices().map(|splice| Some(splice.old.start.checked_sub(count)?..splice.old.end - count));
        let mut shifted = self.clone();
        shifted.move_to(spans.collect::<Option<_>>()?);
        Some(shifted)
    }

    /// The splices, in order.
    #[inline]
    pub fn splices(&self) -> impl ExactSizeIterator<Item = Splice<'_>> + Clone {
        let mut from = 0;
        self.entries.iter().map(move |entry| {
            let new = &self.inserted[from..entry.inserted_end as usize];
            from = entry.inserted_end as usize;
            Splice { old: entry.start as usize..entry.end as usize, new, edit: entry.edit as usize }
        })
    }

    /// All the replacements, concatenated.
    pub fn inserted(&self) -> &str {
        &self.inserted
    }

    /// The new text.
    pub fn apply(&self, original: &str) -> String {
        let mut result = String::with_capacity(original.len() + self.inserted.len() - self.removed());
        let mut from = 0;
        for splice in self.splices() {
            result.push_str(&original[from..splice.old.start]);
            result.push_str(splice.new);
            from = splice.old.end;
        }
        result.push_str(&original[from..]);
        result
    }

    /// How many of the original's code units are replaced.
    pub fn removed(&self) -> usize {
        self.entries.iter().map(|entry| (entry.end - entry.start) as usize).sum()
    }

    /// Fails if the result would be over `limit` bytes, without building that result.
    pub(crate) fn check_result(&self, original: Text<'_>, limit: usize) -> Result<()> {
        if 4 * original.units() + self.inserted.len() <= limit {
            return Ok(());
        }
        let removed: usize =
            self.splices().map(|splice| original.slice(splice.old).measure(Unit::Utf8)).sum();
        limits::check_bytes(
            "The edited text",
            original.measure(Unit::Utf8) - removed + self.inserted.len(),
            limit,
        )
    }

    /// The SHA-256 of the original and of the result, in hex. Untouched text is encoded once.
    pub fn hashes(&self, original: Text<'_>) -> [String; 2] {
        let mut hasher = PairHasher::new(original.units() + self.inserted.len());
        let mut from = 0;
        let mut encoder = Encoder::new();
        for splice in self.splices() {
            encoder.encode(original.slice(from..splice.old.start), |bytes| hasher.feed(bytes, true, true));
            from = splice.old.end;
            encoder.encode(original.slice(splice.old), |bytes| hasher.feed(bytes, true, false));
            hasher.feed(splice.new.as_bytes(), false, true);
        }
        encoder.encode(original.slice(from..original.units()), |bytes| hasher.feed(bytes, true, true));
        hasher.finish().each_ref().map(hash::hex)
    }

    /// Each splice's span in the result, counted in `unit`.
    pub fn applied(&self, original: Text<'_>, unit: Unit) -> Vec<AppliedEdit> {
        let (mut from, mut offset) = (0, 0);
        let place = |splice: Splice<'_>| {
            let result_start = offset + original.slice(from..splice.old.start).measure(unit);
            (from, offset) = (splice.old.end, result_start + size(splice.new, unit));
            AppliedEdit { index: splice.edit, result_start, result_end: offset }
        };
        self.splices().map(place).collect()
    }

    /// The change set that turns the result back into the original.
    pub(crate) fn invert(&self, original: &str) -> Self {
        let mut inverse = Self::with_capacity(self.entries.len(), self.removed());
        let (mut from, mut end) = (0, 0);
        for splice in self.splices() {
            let start = end + splice.old.start - from;
            (from, end) = (splice.old.end, start + splice.new.len());
            inverse.push(start..end, &original[splice.old], splice.edit);
        }
        inverse
    }

    /// Maps a UTF-8 position of the original to the result. It stays before text that is inserted at it, and a position
    /// inside a replaced span moves to the end of the replacement.
    pub(crate) fn map_position(&self, position: usize) -> usize {
        let (mut old_end, mut new_end) = (0, 0);
        for splice in self.splices().take_while(|splice| splice.old.start < position) {
            (old_end, new_end) = (splice.old.end, new_end + splice.old.start - old_end + splice.new.len());
        }
        new_end + position.saturating_sub(old_end)
    }

    /// This change set with its positions converted to UTF-8 bytes.
    pub(crate) fn in_utf8(&self, original: Text<'_>) -> Self {
        let (mut from, mut bytes) = (0, 0);
        let mut convert = |position: u32| {
            bytes += original.slice(from..position as usize).measure(Unit::Utf8);
            from = position as usize;
            bytes as u32
        };
        let entries = self.entries.iter().map(|&entry| Entry {
            start: convert(entry.start),
            end: convert(entry.end),
            ..entry
        });
        Self { entries: entries.collect(), inserted: self.inserted.clone() }
    }
}
