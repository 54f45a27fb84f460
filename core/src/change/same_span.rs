//! Decides whether a span can be identified with certainty after a whole-text save.
//!
//! A diff only guesses what a save did: it reports two cards that swapped places as two cards that were renamed. So the
//! diff proposes the span's new position, and the text must confirm it:
//!
//! 1. On each side, the unchanged text that extends from the span either reaches the edge of the text, or occurs
//!    exactly once both before and after the save.
//! 2. Text such as a price or a row number can be unique by chance. So among similar blocks, no hunk may lie within a
//!    block's length of the span. If the span itself is unique, only hunks that moved something count.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::blocks::lies_within_a_block;
use super::token_diff::{Hunk, each_word, gaps, joins, place};
use crate::text::search::occurrences;

/// The most whole-text searches that are run one at a time. Without a cap the cost is spans times text length.
const SINGLE_SEARCHES: usize = 32;
/// The most bytes of each probe, when many are searched for at once.
const PROBE_BYTES: usize = 4096;

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

/// The texts before and after a save, and one guess at where they differ.
pub(super) struct Guess<'a> {
    old: &'a str,
    new: &'a str,
    hunks: &'a [Hunk],
    /// The unchanged text before each hunk, and after the last.
    runs: Vec<Hunk>,
    /// The hunks that remove a word which another adds, or add one which another removes.
    moves: OnceCell<Vec<usize>>,
    searches: Cell<usize>,
}

impl<'a> Guess<'a> {
    pub(super) fn new(old: &'a str, new: &'a str, hunks: &'a [Hunk]) -> Self {
        let runs = gaps(hunks.iter().cloned(), old.len(), new.len()).collect();
        Self { old, new, hunks, runs, moves: OnceCell::new(), searches: Cell::new(0) }
    }

    /// Whether the spans, which are sorted and touch no hunk, are certainly where the hunks map them.
    pub(super) fn identifies(&self, spans: &[Range<usize>]) -> bool {
        let mut probes = Vec::new();
        let run_of = |span: &Range<usize>| self.runs.partition_point(|run| run.old.end < span.end);
        for group in spans.chunk_by(|a, b| run_of(a) == run_of(b)) {
            let (run, first, last) = (run_of(&group[0]), &group[0], &group[group.len() - 1]);
            let whole = self.whole_words(&self.runs[run]);
            if first.start < whole.start || last.end > whole.end {
                return false;
            }
            // If the probe for the outermost span is unique, so are the longer probes for the others.
            if run > 0 {
                probes.push(&self.old[whole.start..first.end]);
            }
            if run < self.hunks.len() {
                probes.push(&self.old[last.start..whole.end]);
            }
            if self.doubts(group.iter(), run, Side::Left) || self.doubts(group.iter().rev(), run, Side::Right)
            {
                return false;
            }
        }
        self.are_unique(&probes)
    }

    /// An unchanged run in the old text, without any partial word at either end.
    fn whole_words(&self, run: &Hunk) -> Range<usize> {
        let sides = [(self.old, &run.old), (self.new, &run.new)];
        let mut kept = &self.old[run.old.clone()];
        if sides.iter().any(|(text, run)| text[..run.start].ends_with(joins)) {
            kept = kept.trim_start_matches(joins);
        }
        if sides.iter().any(|(text, run)| text[run.end..].starts_with(joins)) {
            kept = kept.trim_end_matches(joins);
        }
        place(self.old, kept)
    }

    /// Whether each probe, which is known to occur in both texts, occurs only once in each.
    fn are_unique(&self, probes: &[&str]) -> bool {
        let texts = [self.old, self.new];
        if probes.iter().any(|probe| probe.is_empty()) {
            return false;
        } else if probes.len() <= SINGLE_SEARCHES {
            return probes
                .iter()
                .all(|probe| texts.iter().all(|text| occurrences(text, probe, 2).len() == 1));
        }
        let starts = probes.iter().map(|probe| &probe.as_bytes()[..probe.len().min(PROBE_BYTES)]);
        let all = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(starts);
        all.is_ok_and(|all| {
            texts.iter().all(|text| all.find_overlapping_iter(text).nth(probes.len()).is_none())
        })
    }

    /// Whether rule 2 fails on one side of a run. `spans` are nearest to that side first.
    fn doubts<'s>(&self, spans: impl Iterator<Item = &'s Range<usize>>, run: usize, side: Side) -> bool {
        let next = match side {
            Side::Left => run.checked_sub(1),
            Side::Right => Some(run).filter(|&hunk| hunk < self.hunks.len()),
        };
        let is_near = |span: &Range<usize>, hunk: Option<usize>| {
            hunk.is_some_and(|hunk| self.is_near(span, run, hunk, side))
        };
        spans.take_while(|span| is_near(span, next)).any(|span| {
            self.searches.update(|count| count + 1);
            self.searches.get() > SINGLE_SEARCHES
                || !self.are_unique(&[&self.old[span.clone()]])
                || is_near(span, self.nearest_move(run, side))
        })
    }

    /// Whether a hunk may lie in the span's own block, before the save or after it.
    fn is_near(&self, span: &Range<usize>, run: usize, hunk: usize, side: Side) -> bool {
        let (run, hunk) = (&self.runs[run], &self.hunks[hunk]);
        let start = run.new.start + span.start - run.old.start;
        let sides = [(self.old, &hunk.old, span.clone()), (self.new, &hunk.new, start..start + span.len())];
        sides.into_iter().any(|(text, hunk, span)| match side {
            Side::Left => lies_within_a_block(text, hunk.end..span.start),
            Side::Right => lies_within_a_block(text, span.end..hunk.start),
        })
    }

    fn nearest_move(&self, run: usize, side: Side) -> Option<usize> {
        let moves = self.moves.get_or_init(|| self.find_moves());
        let (before, after) = moves.split_at(moves.partition_point(|&hunk| hunk < run));
        match side {
            Side::Left => before.last().copied(),
            Side::Right => after.first().copied(),
        }
    }

    fn find_moves(&self) -> Vec<usize> {
        let changed = |hunk: &Hunk| [words_at(self.old, &hunk.old), words_at(self.new, &hunk.new)];
        // For each word, the first and the last hunk that contain it, in the old text and in the new.
        let mut seen: HashMap<&str, [Option<(usize, usize)>; 2]> = HashMap::new();
        for (number, hunk) in self.hunks.iter().enumerate() {
            for (text, words) in changed(hunk).into_iter().enumerate() {
                words.for_each(|word| {
                    seen.entry(word).or_default()[text].get_or_insert((number, number)).1 = number
                });
            }
        }
        let moves = |&number: &usize| {
            changed(&self.hunks[number]).into_iter().zip([1, 0]).any(|(mut words, other)| {
                words.any(|word| seen[word][other].is_some_and(|hunks| hunks != (number, number)))
            })
        };
        (0..self.hunks.len()).filter(moves).collect()
    }
}

/// The words that overlap a span.
fn words_at<'t>(text: &'t str, span: &Range<usize>) -> impl Iterator<Item = &'t str> + use<'t> {
    const LONGEST: usize = 64;
    let bytes = |characters: &mut dyn Iterator<Item = char>| -> usize {
        characters.take(LONGEST).take_while(|&character| joins(character)).map(char::len_utf8).sum()
    };
    let start = span.start - bytes(&mut text[..span.start].chars().rev());
    let end = span.end + bytes(&mut text[span.end..].chars());
    each_word(&text[start..end]).filter(|word| word.starts_with(char::is_alphanumeric))
}
