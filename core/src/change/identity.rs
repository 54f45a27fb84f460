//! Tells whether a span is still the same place after a whole-text save.
//!
//! A diff only guesses what a save did: it takes two cards that swapped places for two cards that
//! were renamed. So it proposes where a span now stands, and the text itself must bear that out:
//!
//! 1. On each side, the unchanged text that runs on from the span reaches the text's end, or stands
//!    only once, before the save and after it.
//! 2. What is unique may be so by chance, as a price or a row's number is. So the nearest names on
//!    each side must have stayed too, up to one that is plainly another block's.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::between::word_hunks;
use super::sequence::{Hunk, Unique, each_word, gaps, joins, longest_in_order, uniques};

/// The most unchanged bytes on one side of a span that are searched for.
const PROBE_BYTES: usize = 4096;
/// The most names on one side of a span that are taken for those of its own block.
const OWN_NAMES: usize = 5;
/// Names with these bytes in common, before or after them, are taken for fields of like blocks.
const FRAME_BYTES: usize = 4;
/// Names with these bytes in common before them are taken for the same field of two blocks.
const LEAD_BYTES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    /// It stands in the other text too, but not in order with the names that were kept.
    Moved,
    /// It was changed, removed or added, and is a field of one of several like blocks.
    LostField,
    Lost,
}

/// Words that stand only once in their text.
struct Name {
    span: Range<usize>,
    fate: Fate,
}

impl Name {
    /// The bytes just before it and just after it, each with which of the two it is.
    fn frames<'t>(&self, text: &'t str) -> [(bool, &'t [u8]); 2] {
        let (text, Range { start, end }) = (text.as_bytes(), self.span.clone());
        [
            (true, &text[start.saturating_sub(FRAME_BYTES)..start]),
            (false, &text[end..text.len().min(end + FRAME_BYTES)]),
        ]
    }
}

/// The text before or after the save, and its names in order.
struct Side<'a> {
    text: &'a str,
    names: Vec<Name>,
}

pub(super) struct Save<'a> {
    old: Side<'a>,
    new: Side<'a>,
}

impl<'a> Save<'a> {
    /// Also gives where the texts differ. They are lined up by their names first, since the
    /// shortest diff would sooner rename many long cards than move one.
    pub(super) fn new(old: &'a str, new: &'a str) -> (Self, Vec<Hunk>) {
        let is_word = |piece: &&str| !matches!(piece.as_bytes(), [only] if !only.is_ascii_alphanumeric());
        let [old_words, new_words] =
            [old, new].map(|text| each_word(text).filter(is_word).collect::<Vec<_>>());
        let [in_old, in_new] = uniques(&old_words, &new_words);
        let kept = longest_in_order(&in_old).into_iter();
        let kept = kept.map(|(a, b)| Hunk { old: place(old, old_words[a]), new: place(new, new_words[b]) });
        let mut hunks = Vec::new();
        for gap in gaps(kept, old.len(), new.len()) {
            let (then, now) = (&old[gap.old.clone()], &new[gap.new.clone()]);
            if then != now {
                let parts = word_hunks(then, now).into_iter();
                hunks.extend(parts.map(|part| part.shifted(gap.old.start, gap.new.start)));
            }
        }
        let old = Side::new(old, &old_words, &in_old, hunks.iter().map(|hunk| &hunk.old));
        let new = Side::new(new, &new_words, &in_new, hunks.iter().map(|hunk| &hunk.new));
        (Self { old, new }, hunks)
    }

    /// Whether each span, which no hunk touches, is surely where the hunks put it.
    pub(super) fn identifies(&self, spans: &[Range<usize>], hunks: &[Hunk]) -> bool {
        let runs: Vec<Hunk> = gaps(hunks.iter().cloned(), self.old.text.len(), self.new.text.len()).collect();
        let mut trimmed = vec![None; runs.len()];
        // For each side of each run, the shortest text that must be unique; longer ones then are.
        let mut probes: HashMap<(usize, bool), Range<usize>> = HashMap::new();
        for span in spans {
            let number = runs.partition_point(|run| run.old.end < span.end);
            let run = &runs[number];
            let whole: &Range<usize> = trimmed[number].get_or_insert_with(|| self.whole_words(run));
            let start = run.new.start + span.start - run.old.start;
            if span.start < whole.start
                || span.end > whole.end
                || self.old.doubts(span)
                || self.new.doubts(&(start..start + span.len()))
            {
                return false;
            }
            let sides =
                [(whole.start..span.end, number == 0), (span.start..whole.end, number == hunks.len())];
            for ((probe, reaches_end), is_left) in sides.into_iter().zip([true, false]) {
                if !reaches_end && !self.old.has_kept_name(&probe) {
                    let shortest = probes.entry((number, is_left)).or_insert(probe.clone());
                    *shortest = shortest.start.max(probe.start)..shortest.end.min(probe.end);
                }
            }
        }
        self.are_unique(probes.into_iter().map(|((_, is_left), probe)| {
            let bytes = &self.old.text.as_bytes()[probe];
            let length = bytes.len().min(PROBE_BYTES);
            if is_left { &bytes[..length] } else { &bytes[bytes.len() - length..] }
        }))
    }

    /// An unchanged run in the old text, less what it has of a word that was changed.
    fn whole_words(&self, run: &Hunk) -> Range<usize> {
        let sides = [(self.old.text, &run.old), (self.new.text, &run.new)];
        let mut kept = &self.old.text[run.old.clone()];
        if sides.iter().any(|(text, run)| text[..run.start].ends_with(joins)) {
            kept = kept.trim_start_matches(joins);
        }
        if sides.iter().any(|(text, run)| text[run.end..].starts_with(joins)) {
            kept = kept.trim_end_matches(joins);
        }
        place(self.old.text, kept)
    }

    /// Each probe stands in both texts, so a match more than there are probes is one's second.
    fn are_unique(&self, probes: impl ExactSizeIterator<Item = &'a [u8]>) -> bool {
        let count = probes.len();
        count == 0
            || AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(probes).is_ok_and(
                |all| {
                    [&self.old, &self.new]
                        .iter()
                        .all(|side| all.find_overlapping_iter(side.text).nth(count).is_none())
                },
            )
    }
}

impl<'a> Side<'a> {
    fn new<'h>(
        text: &'a str,
        words: &[&str],
        uniques: &[Unique],
        changed: impl Iterator<Item = &'h Range<usize>>,
    ) -> Self {
        let mut changed = changed.peekable();
        let mut names: Vec<Name> = Vec::new();
        for unique in uniques {
            let span = place(text, words[unique.index]);
            while changed.next_if(|range| range.end <= span.start).is_some() {}
            let fate = match (changed.peek().is_some_and(|range| range.start < span.end), unique.other) {
                (false, Some(_)) => Fate::Kept,
                (false, None) => continue,
                (true, Some(_)) => Fate::Moved,
                (true, None) => Fate::Lost,
            };
            match names.last_mut() {
                Some(last) if last.fate == fate && matches!(&text[last.span.end..span.start], "" | " ") => {
                    last.span.end = span.end;
                }
                _ => names.push(Name { span, fate }),
            }
        }
        mark_fields(text, &mut names);
        Self { text, names }
    }

    fn within(&self, span: &Range<usize>) -> Range<usize> {
        let first = self.names.partition_point(|name| name.span.end <= span.start);
        first..first + self.names[first..].partition_point(|name| name.span.start < span.end)
    }

    /// For an unchanged span, in which any name is one that was kept.
    fn has_kept_name(&self, span: &Range<usize>) -> bool {
        !self.within(span).is_empty()
    }

    /// The second rule. A span with a name of its own outlasts a change to the names around it,
    /// but not their moving.
    fn doubts(&self, span: &Range<usize>) -> bool {
        let own = self.within(span);
        let is_named = !span.is_empty() && !own.is_empty();
        let is_suspect = |number: usize| match self.names[number].fate {
            Fate::Moved => true,
            Fate::LostField => !is_named,
            Fate::Kept | Fate::Lost => false,
        };
        let left: Vec<_> = (0..own.end).rev().take(OWN_NAMES).collect();
        [left, (own.start..self.names.len()).take(OWN_NAMES).collect()].iter().any(|nearest| {
            let suspect = nearest.iter().position(|&number| is_suspect(number));
            suspect.is_some_and(|rank| !self.repeats_a_field(&nearest[..=rank]))
        })
    }

    /// Whether a run of names reaches from one block into the next. Two alone must be more alike to
    /// show that, since all the cells of a row have one frame.
    fn repeats_a_field(&self, run: &[usize]) -> bool {
        let frames = |number: usize| self.names[number].frames(self.text);
        let are_alike = |a: usize, b: usize| match run.len() {
            2 => self.lead(a) == self.lead(b),
            _ => frames(a).iter().any(|frame| frames(b).contains(frame)),
        };
        (1..run.len()).any(|rank| run[..rank].iter().any(|&nearer| are_alike(nearer, run[rank])))
    }

    fn lead(&self, number: usize) -> &[u8] {
        let start = self.names[number].span.start;
        let previous = self.names[..number].last().map_or(0, |name| name.span.end);
        &self.text.as_bytes()[start.saturating_sub(LEAD_BYTES).max(previous)..start]
    }
}

/// Finds the lost names that are framed as another name is.
fn mark_fields(text: &str, names: &mut [Name]) {
    let frames = |name: &Name| name.frames(text);
    let lost = names.iter().filter(|name| name.fate == Fate::Lost);
    let mut counts: HashMap<_, usize> = lost.flat_map(frames).map(|frame| (frame, 0)).collect();
    for frame in names.iter().flat_map(frames) {
        counts.get_mut(&frame).into_iter().for_each(|count| *count += 1);
    }
    for name in names.iter_mut().filter(|name| name.fate == Fate::Lost) {
        if frames(name).iter().any(|frame| counts[frame] > 1) {
            name.fate = Fate::LostField;
        }
    }
}

/// Where a part that was cut from `text` stands in it.
fn place(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
