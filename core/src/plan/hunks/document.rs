//! A text as a patch sees it, and the searches among its lines. Only LF ends a line, and lines count from 0.

use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::HashMap;

use crate::LineEndings;
use crate::patch::PatchHunk;
use crate::text::lines::lf_lines;
use crate::text::quote::cut;

/// Git truncates a heading to 80 bytes, then to a whole character, and trims it. One this long may be truncated.
const CUT_HEADING: usize = 76;

/// Ascending line numbers, shared between hunks with the same old lines.
pub(super) type Starts = Rc<[usize]>;

pub(super) struct Document<'a> {
    pub(super) text: &'a str,
    /// Each with its ending.
    pub(super) lines: Vec<&'a str>,
    pub(super) is_exact: bool,
    /// Line numbers, sorted by the lines' trimmed text.
    sorted: OnceCell<Vec<usize>>,
}

impl<'a> Document<'a> {
    pub(super) fn new(text: &'a str, line_endings: LineEndings) -> Self {
        Self {
            text,
            lines: lf_lines(text),
            is_exact: line_endings == LineEndings::Exact,
            sorted: OnceCell::new(),
        }
    }

    /// A line in the form in which it is compared: without its ending.
    pub(super) fn key<'l>(&self, line: &'l str) -> &'l str {
        let line = line.strip_suffix('\n').unwrap_or(line);
        line.strip_suffix('\r').filter(|_| !self.is_exact).unwrap_or(line)
    }

    pub(super) fn offset(&self, line: usize) -> usize {
        self.lines.get(line).map_or(self.text.len(), |line| line.as_ptr().addr() - self.text.as_ptr().addr())
    }

    pub(super) fn holds(&self, hunk: &PatchHunk, start: usize) -> bool {
        let mut there = self.lines.get(start..).map(|lines| lines.iter());
        there.as_mut().is_some_and(|there| {
            hunk.old_lines().all(|line| there.next().is_some_and(|own| self.key(own) == self.key(line)))
        })
    }

    /// For each hunk, every line at which its old lines match. It compares rolling hashes, so repetitive text is no
    /// slower. Hashes can collide, so confirm the chosen start with [`Self::holds`].
    pub(super) fn matches(&self, hunks: &[PatchHunk]) -> Vec<Starts> {
        const BASE: u64 = 0x9E37_79B9_7F4A_7C15;
        let state = foldhash::fast::RandomState::default();
        let hash = |line: &str| state.hash_one(self.key(line));
        let roll = |sum: u64, line: u64| sum.wrapping_mul(BASE).wrapping_add(line);
        let (mut lengths, mut found) = (HashMap::<u64, Vec<usize>>::default(), HashMap::default());
        let register = |hunk: &PatchHunk| {
            let key =
                hunk.old_lines().fold((0, 0), |(length, sum), line| (length + 1, roll(sum, hash(line))));
            if let Some(own) = hunk.old_lines().next().map(|first| lengths.entry(hash(first)).or_default()) {
                own.extend((!own.contains(&key.0)).then_some(key.0));
            }
            found.insert(key, Vec::new());
            key
        };
        let keys: Vec<(usize, u64)> = hunks.iter().map(register).collect();
        let hashes: Vec<_> = self.lines.iter().map(|line| hash(line)).collect();
        let mut sums = vec![0; hashes.len() + 1];
        for (at, &line) in hashes.iter().enumerate() {
            sums[at + 1] = roll(sums[at], line);
        }
        for (at, first) in hashes.iter().enumerate() {
            for &length in lengths.get(first).into_iter().flatten().filter(|&length| at + length < sums.len())
            {
                let sum =
                    sums[at + length].wrapping_sub(sums[at].wrapping_mul(BASE.wrapping_pow(length as u32)));
                found.get_mut(&(length, sum)).into_iter().for_each(|starts| starts.push(at));
            }
        }
        let found: HashMap<_, Starts> = found.into_iter().map(|(key, starts)| (key, starts.into())).collect();
        keys.iter().map(|key| found[key].clone()).collect()
    }

    /// For each wanted text, the lines that equal it once trimmed.
    pub(super) fn whole_lines<'w>(
        &self,
        wanted: impl Iterator<Item = &'w str>,
    ) -> HashMap<&'w str, Vec<usize>> {
        let mut found: HashMap<_, Vec<_>> = wanted.map(|line| (line, Vec::new())).collect();
        for (at, line) in self.lines.iter().enumerate() {
            found.get_mut(line.trim()).into_iter().for_each(|lines| lines.push(at));
        }
        found
    }

    /// The lines that start with this text once trimmed, exact matches first.
    pub(super) fn starting(&self, start: &str) -> &[usize] {
        let sorted = self.sorted.get_or_init(|| {
            let mut trimmed: Vec<_> = self.lines.iter().map(|line| line.trim()).zip(0..).collect();
            trimmed.sort_unstable();
            trimmed.into_iter().map(|(_, at)| at).collect()
        });
        let from = &sorted[sorted.partition_point(|&at| self.lines[at].trim() < start)..];
        &from[..from.partition_point(|&at| self.lines[at].trim().starts_with(start))]
    }

    /// The lines that equal this text once trimmed, in ascending order.
    pub(super) fn equal_to(&self, text: &str) -> &[usize] {
        let all = self.starting(text);
        &all[..all.partition_point(|&at| self.lines[at].trim() == text)]
    }

    /// The lines that an anchor refers to: those equal to it, or else those that start with its words.
    pub(super) fn anchored(&self, anchor: &str) -> Vec<usize> {
        let mut lines = Some(self.equal_to(anchor))
            .filter(|whole| !whole.is_empty())
            .unwrap_or_else(|| self.starting(anchor))
            .to_vec();
        lines.retain(|&at| anchor.len() >= CUT_HEADING || starts_with_words(self.lines[at].trim(), anchor));
        lines.sort_unstable();
        lines
    }

    /// The lines that a heading may mean when no line equals it, as when a model writes it from memory. With
    /// `may_scan`, its name may occur anywhere in a line that opens a block.
    pub(super) fn headed(&self, heading: &str, may_scan: bool) -> Vec<usize> {
        let name = heading.split('(').next().unwrap_or_default().trim_end_matches([':', '{', ' ']);
        let mut lines = if name.contains(' ') { self.anchored(name) } else { Vec::new() };
        let has_name = |line: &str| {
            let mut places = line.match_indices(name).filter(|&(at, _)| line[..at].ends_with(' '));
            line.trim_end().ends_with([':', '{', '('])
                && places.any(|(at, _)| starts_with_words(&line[at..], name))
        };
        if lines.is_empty()
            && may_scan
            && (heading.contains('(') || !heading.contains(' '))
            && name.len() > 2
            && name != "func"
        {
            lines.extend((0..self.lines.len()).filter(|&at| has_name(self.lines[at])));
        }
        lines.sort_unstable();
        lines
    }
}

pub(super) fn starts_with_words(line: &str, words: &str) -> bool {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    line.strip_prefix(words).is_some_and(|rest| !(rest.starts_with(is_word) && words.ends_with(is_word)))
}

/// Whether one line could be the other after an edit.
pub(super) fn is_like(one: &str, other: &str) -> bool {
    strsim::normalized_levenshtein(&cut(one.trim(), 80), &cut(other.trim(), 80)) >= 0.5
}
