//! When an old text has no fuzzy match as a whole, finds those of its lines that occur exactly once.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::DISTINCTIVE_BYTES;
use super::fuzzy::nearest;
use crate::change::token_diff::{each_word, place};
use crate::diagnose::normalize::fold::{Folded, fold};
use crate::sort::sort_by_numbers;
use crate::text::offsets::floor_boundary;
use crate::text::search::occurrences;

/// Bytes of the text that are searched, in all, for one edit's lines.
const SEARCHED_BYTES: usize = 16 << 20;
const FEWEST_LINES: usize = 8;
const MOST_LINES: usize = 200;
/// How many of the longest lines get a fuzzy search when no line matches exactly.
const LIKENED_LINES: usize = 2;

/// The most bytes searched for a sent text's words, and how often a word may occur and still be a useful clue.
const WORDS_BYTES: usize = 1 << 20;
const COMMON_WORD: usize = 12;

/// Lines of a sent text that occur close together in the document.
pub(crate) struct PartialMatch {
    pub(crate) span: Range<usize>,
    /// Their size in normalized bytes.
    pub(crate) weight: usize,
    /// How many lines the sent text has before them, and after.
    pub(crate) missing: [usize; 2],
}

/// The long lines of `sent` as (number, normalized, original), longest first.
fn long_lines(sent: &str) -> Vec<(usize, String, &str)> {
    let lines = sent.lines().enumerate().map(|(number, line)| (number, fold(line), line));
    let mut lines: Vec<_> = lines.filter(|(_, key, _)| key.len() >= DISTINCTIVE_BYTES).collect();
    sort_by_numbers(&mut lines, |(_, key, _)| [usize::MAX - key.len(), 0]);
    lines
}

impl PartialMatch {
    pub(crate) fn exact(document: &Folded<'_>, sent: &str) -> Option<Self> {
        let text = document.source;
        let once = |text: &str, line: &str| match occurrences(text, line, 2)[..] {
            [at] => Some(at..at + line.len()),
            _ => None,
        };
        let lines = long_lines(sent)
            .into_iter()
            .take((SEARCHED_BYTES / (text.len() + 1)).clamp(FEWEST_LINES, MOST_LINES));
        let place = |(number, key, line): (usize, String, &str)| {
            let span = once(&document.text, &key).and_then(|span| document.source_span(span));
            Some((span.or_else(|| once(text, line))?, key.len(), number))
        };
        let mut found: Vec<_> = lines.filter_map(place).collect();
        sort_by_numbers(&mut found, |(span, ..)| [span.start, 0]);
        let last = sent.lines().count().saturating_sub(1);
        let groups = found.chunk_by(|a, b| b.0.start <= a.0.end + sent.len()).map(|group| Self {
            span: group[0].0.start..group[group.len() - 1].0.end,
            weight: group.iter().map(|(_, weight, _)| weight).sum(),
            missing: [group[0].2, last - group[group.len() - 1].2],
        });
        groups.max_by_key(|group| group.weight)
    }

    /// The span with the most of the sent texts' rare words. A model that misremembers a place entirely still uses its
    /// identifiers.
    pub(crate) fn of_words(text: &str, sent: [&str; 2]) -> Option<Range<usize>> {
        let is_name = |word: &&str| {
            word.len() >= 4 && word.starts_with(|first: char| first.is_alphabetic() || first == '_')
        };
        let mut counts: HashMap<_, usize> =
            sent.into_iter().flat_map(each_word).filter(is_name).map(|word| (word, 0)).collect();
        let searched = &text[..floor_boundary(text, WORDS_BYTES)];
        let mut hits: Vec<_> = each_word(searched)
            .filter(|word| counts.get_mut(word).map(|count| *count += 1).is_some())
            .collect();
        hits.retain(|word| counts[word] <= COMMON_WORD);
        let reach = sent[0].len().clamp(200, 600);
        let weigh = |first: usize| {
            let start = place(text, hits[first]).start;
            let near = &hits[first..][..hits[first..]
                .iter()
                .take(64)
                .take_while(|word| place(text, word).end <= start + reach)
                .count()
                .max(1)];
            let words: HashSet<_> = near.iter().collect();
            (
                words.into_iter().map(|word| 1000 * word.len().min(12) / counts[word]).sum::<usize>(),
                start..place(text, near[near.len() - 1]).end,
            )
        };
        let (weight, span) = (0..hits.len().min(4096)).rev().map(weigh).max_by_key(|(weight, _)| *weight)?;
        (weight >= 4000).then_some(span)
    }

    /// The best fuzzy match for one of the longest lines of a multi-line text.
    pub(crate) fn alike(document: &Folded<'_>, sent: &str) -> Option<Self> {
        let last = sent.lines().count().checked_sub(1).filter(|&last| last > 0)?;
        let like = |(number, key, _): (usize, String, &str)| {
            let near = nearest(&document.text, &key, None).into_iter().next()?;
            let weight = key.len().checked_sub(3 * near.distance)?;
            Some(Self { span: document.source_span(near.span)?, weight, missing: [number, last - number] })
        };
        long_lines(sent).into_iter().take(LIKENED_LINES).filter_map(like).max_by_key(|like| like.weight)
    }
}
