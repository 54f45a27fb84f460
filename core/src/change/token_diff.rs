//! Diffs two sequences of tokens, in time roughly linear in their length.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, Interner, Token};

/// The most tokens given to Myers' algorithm, which is quadratic when few of them are distinct.
const COMPARED_TOKENS: usize = 4096;
/// How many times a longer input is split at its unique tokens before the rest is diffed in windows.
const CUTS: usize = 4;
/// Tokens of each sequence in a window.
const WINDOW: usize = 256;

/// A range of the old sequence, and the range of the new one that replaces it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hunk {
    pub(crate) old: Range<usize>,
    pub(crate) new: Range<usize>,
}

impl Hunk {
    pub(crate) fn shifted(self, old: usize, new: usize) -> Self {
        Self { old: self.old.start + old..self.old.end + old, new: self.new.start + new..self.new.end + new }
    }
}

/// Where the sequences differ, as indices of their tokens.
pub(crate) fn hunks<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Hunk> {
    hunks_within(old, new, usize::MAX)
}

/// Like [`hunks`], but gives up and returns one hunk if over `most` tokens lie between the first and last difference.
pub(crate) fn hunks_within<T: Hash + Eq>(old: &[T], new: &[T], most: usize) -> Vec<Hunk> {
    compare(old, new, most, CUTS)
}

fn compare<T: Hash + Eq>(old: &[T], new: &[T], most: usize, cuts: usize) -> Vec<Hunk> {
    let (prefix, suffix) = crate::text::search::common_slice_ends(old, new);
    let (old, new) = (&old[prefix..old.len() - suffix], &new[prefix..new.len() - suffix]);
    let (tokens, whole) = (old.len() + new.len(), || vec![Hunk { old: 0..old.len(), new: 0..new.len() }]);
    let found = match tokens {
        0 => Vec::new(),
        _ if old.is_empty() || new.is_empty() || tokens == 2 || tokens > most => whole(),
        1..=COMPARED_TOKENS => one_by_one(old, new),
        _ if cuts == 0 => by_windows(old, new),
        _ => {
            let kept = anchors(old, new);
            let cuts = if kept.is_empty() { 0 } else { cuts - 1 };
            let kept = kept.into_iter().map(|(old, new)| Hunk { old: old..old + 1, new: new..new + 1 });
            let within = |gap: Hunk| {
                let parts = compare(&old[gap.old.clone()], &new[gap.new.clone()], most, cuts);
                parts.into_iter().map(move |part| part.shifted(gap.old.start, gap.new.start))
            };
            gaps(kept, old.len(), new.len()).flat_map(within).collect()
        }
    };
    found.into_iter().map(|hunk| hunk.shifted(prefix, prefix)).collect()
}

fn interned<'a, T: Hash + Eq>(old: &'a [T], new: &'a [T]) -> InternedInput<&'a T> {
    let interner = Interner::new(old.len().min(COMPARED_TOKENS));
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner };
    input.update_before(old.iter());
    input.update_after(new.iter());
    input
}

fn one_by_one<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    let diff = Diff::compute(Algorithm::Myers, &interned(old, new));
    diff.hunks().map(|hunk| Hunk { old: widen(hunk.before), new: widen(hunk.after) }).collect()
}

/// Diffs one window at a time. A hunk that reaches a window's end is diffed again in the next window.
fn by_windows<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let (mut found, mut from) = (Vec::<Hunk>::new(), (0, 0));
    while from != (old.len(), new.len()) {
        let mut to = (old.len().min(from.0 + WINDOW), new.len().min(from.1 + WINDOW));
        let mut parts = compare(&old[from.0..to.0], &new[from.1..to.1], usize::MAX, 0);
        // A hunk at the window's end may be an artefact of the cut.
        let is_cut = |last: &mut Hunk| {
            (from.0 + last.old.end, from.1 + last.new.end) == to
                && last.old.start + last.new.start >= WINDOW / 2
        };
        if let Some(last) = parts.pop_if(is_cut) {
            to = (from.0 + last.old.start, from.1 + last.new.start);
        }
        found.extend(parts.into_iter().map(|part| part.shifted(from.0, from.1)));
        from = to;
    }
    found.dedup_by(|next, last| {
        let touches = (last.old.end, last.new.end) == (next.old.start, next.new.start);
        if touches {
            (last.old.end, last.new.end) = (next.old.end, next.new.end);
        }
        touches
    });
    found
}

/// The index pairs of the tokens that occur exactly once in each sequence, in the old one's order.
fn unique_pairs<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let input = interned(old, new);
    // For each distinct token and each sequence: its count, and its last index.
    let mut seen = vec![[(0u32, 0u32); 2]; input.interner.num_tokens() as usize];
    for (side, tokens) in [&input.before, &input.after].into_iter().enumerate() {
        for (token, index) in tokens.iter().zip(0..) {
            let (count, last) = &mut seen[token.0 as usize][side];
            (*count, *last) = (*count + 1, index);
        }
    }
    let pair = |token: &Token| match seen[token.0 as usize] {
        [(1, old), (1, new)] => Some((old as usize, new as usize)),
        _ => None,
    };
    input.before.iter().filter_map(pair).collect()
}

/// The longest subsequence of [`unique_pairs`] that is in order in both sequences, as in patience diff.
pub(crate) fn anchors<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let pairs = unique_pairs(old, new);
    // `ends`: for each chain length, the pair that ends the lowest such chain. `previous`: each pair's predecessor.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (number, &(_, other)) in pairs.iter().enumerate() {
        let length = match ends.last() {
            Some(&last) if pairs[last].1 < other => ends.len(),
            _ => ends.partition_point(|&end| pairs[end].1 < other),
        };
        previous.push(ends[..length].last().copied());
        match ends.get_mut(length) {
            Some(end) => *end = number,
            None => ends.push(number),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&number| previous[number]);
    let mut chain: Vec<_> = backwards.map(|number| pairs[number]).collect();
    chain.reverse();
    chain
}

/// The ranges before, between and after `hunks`, in sequences of lengths `old` and `new`.
pub(crate) fn gaps(
    stretches: impl Iterator<Item = Hunk>,
    old: usize,
    new: usize,
) -> impl Iterator<Item = Hunk> {
    let mut from = (0, 0);
    stretches.chain([Hunk { old: old..old, new: new..new }]).map(move |next| {
        let (old, new) = std::mem::replace(&mut from, (next.old.end, next.new.end));
        Hunk { old: old..next.old.start, new: new..next.new.start }
    })
}

/// The byte range in `text` of `part`, which must be a subslice of it.
pub(crate) fn place(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Splits a text into consecutive pieces that cover all of it.
pub(crate) type Split = fn(&str) -> Vec<&str>;

/// Where two texts differ, in bytes, using the pieces from `split` as tokens.
pub(crate) fn text_hunks(old: &str, new: &str, split: Split) -> Vec<Hunk> {
    let (old_pieces, new_pieces) = (split(old), split(new));
    let bytes = |text: &str, pieces: &[&str], range: Range<usize>| {
        let at = |index| pieces.get(index).map_or(text.len(), |piece: &&str| place(text, piece).start);
        at(range.start)..at(range.end)
    };
    let in_bytes =
        |hunk: Hunk| Hunk { old: bytes(old, &old_pieces, hunk.old), new: bytes(new, &new_pieces, hunk.new) };
    hunks(&old_pieces, &new_pieces).into_iter().map(in_bytes).collect()
}

/// Whether a character can be part of a longer word. In scripts without spaces, from CJK on, each is its own word.
pub(crate) fn joins(character: char) -> bool {
    character.is_alphanumeric() && character < '\u{2E80}'
}

/// Splits into runs of letters and digits, and single other characters.
pub(crate) fn words(text: &str) -> Vec<&str> {
    each_word(text).collect()
}

pub(crate) fn each_word(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let length =
            if joins(first) { rest.find(|c| !joins(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
        let (piece, after) = rest.split_at(length);
        rest = after;
        Some(piece)
    })
}
