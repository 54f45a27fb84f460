//! Compares two sequences of tokens.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// A stretch of the old sequence, and the stretch of the new one that replaces it.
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

/// The same, but as one hunk where over `most` tokens lie between the first difference and the last.
/// Comparing many tokens of few kinds takes more than linear time.
pub(crate) fn hunks_within<T: Hash + Eq>(old: &[T], new: &[T], most: usize) -> Vec<Hunk> {
    let prefix = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[prefix..], &new[prefix..]);
    let suffix = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[..old.len() - suffix], &new[..new.len() - suffix]);
    if old.is_empty() && new.is_empty() {
        return Vec::new();
    }
    if old.is_empty() || new.is_empty() || old.len() + new.len() == 2 || old.len() + new.len() > most {
        return vec![Hunk { old: 0..old.len(), new: 0..new.len() }.shifted(prefix, prefix)];
    }
    let mut input = InternedInput {
        before: Vec::new(),
        after: Vec::new(),
        interner: imara_diff::Interner::new(old.len()),
    };
    input.update_before(old.iter());
    input.update_after(new.iter());
    let diff = Diff::compute(Algorithm::Myers, &input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks()
        .map(|hunk| Hunk { old: widen(hunk.before), new: widen(hunk.after) }.shifted(prefix, prefix))
        .collect()
}

/// Cuts a text into pieces that together are all of it.
pub(crate) type Split = fn(&str) -> Vec<&str>;

/// Where two texts differ, in bytes, compared in the pieces that `split` cuts them into.
pub(crate) fn text_hunks(old: &str, new: &str, split: Split) -> Vec<Hunk> {
    let (old_pieces, new_pieces) = (split(old), split(new));
    let bytes = |text: &str, pieces: &[&str], range: Range<usize>| {
        let at = |index| {
            pieces.get(index).map_or(text.len(), |piece: &&str| piece.as_ptr().addr() - text.as_ptr().addr())
        };
        at(range.start)..at(range.end)
    };
    let in_bytes =
        |hunk: Hunk| Hunk { old: bytes(old, &old_pieces, hunk.old), new: bytes(new, &new_pieces, hunk.new) };
    hunks(&old_pieces, &new_pieces).into_iter().map(in_bytes).collect()
}

/// Cuts after each `\n`, as `diff` does.
pub(crate) fn lines(text: &str) -> Vec<&str> {
    let mut from = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]);
    ends.map(|end| &text[std::mem::replace(&mut from, end)..end]).filter(|line| !line.is_empty()).collect()
}

/// Cuts into runs of letters and digits, and single other characters.
pub(crate) fn words(text: &str) -> Vec<&str> {
    // Scripts without spaces, from CJK on, are compared by the character.
    let joins = |character: char| character.is_alphanumeric() && character < '\u{2E80}';
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length =
            if joins(first) { rest.find(|c| !joins(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
        let (piece, after) = rest.split_at(length);
        pieces.push(piece);
        rest = after;
    }
    pieces
}
