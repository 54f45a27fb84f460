//! Diffs two texts, giving a small change set or its hunks.

use super::splices::ChangeSet;
use super::token_diff::{Hunk, text_hunks, words};
use crate::text::lines::lf_lines;
use crate::text::search::{common_ends, common_prefix, common_suffix};

/// A word diff is quadratic on dissimilar texts, so longer hunks are first diffed by chunks.
const WORD_DIFF_BYTES: usize = 4096;
/// An unchanged run shorter than this costs more to keep than to rewrite.
const SHORTEST_KEPT_RUN: usize = 8;

pub(crate) fn between(old: &str, new: &str) -> ChangeSet {
    of_hunks(fine_hunks(old, new), new)
}

/// Like [`between`], but by whole lines, which is all that a unified diff needs.
pub(crate) fn by_lines(old: &str, new: &str) -> ChangeSet {
    of_hunks(line_hunks(old, new), new)
}

fn of_hunks(hunks: Vec<Hunk>, new: &str) -> ChangeSet {
    let mut change = ChangeSet::default();
    for hunk in hunks {
        change.push(hunk.old, &new[hunk.new], 0);
    }
    change
}

/// [`word_hunks`], with hunks that are close together on one line merged.
pub(crate) fn fine_hunks(old: &str, new: &str) -> Vec<Hunk> {
    let mut hunks = word_hunks(old, new);
    hunks.dedup_by(|next, last| {
        let kept = &old[last.old.end..next.old.start];
        let is_close = kept.len() < SHORTEST_KEPT_RUN && !kept.contains('\n');
        if is_close {
            (last.old.end, last.new.end) = (next.old.end, next.new.end);
        }
        is_close
    });
    hunks
}

/// Where the texts differ, in bytes, down to the word and then the character.
pub(crate) fn word_hunks(old: &str, new: &str) -> Vec<Hunk> {
    // Whole added or removed lines stay whole: trimming would slide them into their neighbours.
    let parts = |hunk: Hunk| {
        if hunk.old.is_empty() || hunk.new.is_empty() { vec![hunk] } else { refine(old, new, hunk, true) }
    };
    line_hunks(old, new).into_iter().flat_map(parts).collect()
}

/// Like [`word_hunks`], but first aligns the texts on the word pairs that occur exactly once in each.
pub(crate) fn anchored_hunks(old: &str, new: &str) -> Vec<Hunk> {
    use super::token_diff::{anchors, each_word, gaps, place};

    let [old_words, new_words] = [old, new].map(|text| {
        each_word(text).filter(|word| word.starts_with(char::is_alphanumeric)).collect::<Vec<_>>()
    });
    let pairs = [&old_words, &new_words].map(|words| words.windows(2).collect::<Vec<_>>());
    let kept = anchors(&pairs[0], &pairs[1]).into_iter();
    let kept = kept.map(|(a, b)| Hunk { old: place(old, old_words[a]), new: place(new, new_words[b]) });
    let within = |gap: Hunk| {
        let parts = word_hunks(&old[gap.old.clone()], &new[gap.new.clone()]);
        parts.into_iter().map(move |part| part.shifted(gap.old.start, gap.new.start))
    };
    gaps(kept, old.len(), new.len())
        .filter(|gap| old[gap.old.clone()] != new[gap.new.clone()])
        .flat_map(within)
        .collect()
}

/// Where the texts differ, in bytes, by whole lines.
pub(crate) fn line_hunks(old: &str, new: &str) -> Vec<Hunk> {
    if old.is_empty() != new.is_empty() {
        return vec![Hunk { old: 0..old.len(), new: 0..new.len() }];
    }
    let mut hunks = Vec::new();
    let mut from = (0, 0);
    loop {
        let shared = common_prefix(&old[from.0..], &new[from.1..]);
        let skipped = memchr::memrchr(b'\n', &old.as_bytes()[from.0..from.0 + shared]).map_or(0, |at| at + 1);
        from = (from.0 + skipped, from.1 + skipped);
        let (old, new) = (&old[from.0..], &new[from.1..]);
        let rejoined = rejoin(old, new);
        let ends = rejoined.unwrap_or_else(|| {
            let shared = common_suffix(old, new);
            let suffix =
                memchr::memchr(b'\n', &old.as_bytes()[old.len() - shared..]).map_or(0, |at| shared - at - 1);
            (old.len() - suffix, new.len() - suffix)
        });
        hunks.extend(
            text_hunks(&old[..ends.0], &new[..ends.1], lf_lines)
                .into_iter()
                .map(|hunk| hunk.shifted(from.0, from.1)),
        );
        if rejoined.is_none() {
            return hunks;
        }
        from = (from.0 + ends.0, from.1 + ends.1);
    }
}

/// The nearest pair of line starts from which the texts share a long run, if there is one close by. Skipping such a run
/// is far cheaper than hashing its lines.
fn rejoin(old: &str, new: &str) -> Option<(usize, usize)> {
    const LINES: usize = 48;
    const RUN_BYTES: usize = 512;
    if old.len().min(new.len()) < RUN_BYTES {
        return None;
    }
    let [olds, news] = [old, new].map(|text| {
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        [0].into_iter().chain(ends).take(LINES).collect::<Vec<_>>()
    });
    let by_distance = (1..LINES).flat_map(|lines| (0..=lines).map(move |in_old| (in_old, lines - in_old)));
    let mut starts = by_distance.filter_map(|(a, b)| Some((*olds.get(a)?, *news.get(b)?)));
    starts.find(|&(a, b)| {
        old.as_bytes().get(a..a + RUN_BYTES).is_some_and(|run| new.as_bytes()[b..].starts_with(run))
    })
}

fn refine(old: &str, new: &str, hunk: Hunk, may_chunk: bool) -> Vec<Hunk> {
    let hunk = trim(old, new, hunk);
    let (old_part, new_part) = (&old[hunk.old.clone()], &new[hunk.new.clone()]);
    let split = |by| {
        text_hunks(old_part, new_part, by)
            .into_iter()
            .map(|part| part.shifted(hunk.old.start, hunk.new.start))
    };
    if old_part.is_empty() || new_part.is_empty() {
        vec![hunk]
    } else if old_part.len().max(new_part.len()) <= WORD_DIFF_BYTES {
        split(words).map(|part| trim(old, new, part)).collect()
    } else if may_chunk {
        split(chunks).flat_map(|part| refine(old, new, part, false)).collect()
    } else {
        vec![hunk]
    }
}

fn trim(old: &str, new: &str, hunk: Hunk) -> Hunk {
    let (prefix, suffix) = common_ends(&old[hunk.old.clone()], &new[hunk.new.clone()]);
    Hunk {
        old: hunk.old.start + prefix..hunk.old.end - suffix,
        new: hunk.new.start + prefix..hunk.new.end - suffix,
    }
}

/// Content-defined chunking: each cut depends on the last few bytes, so equal text is cut alike wherever it occurs.
fn chunks(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let (mut from, mut recent) = (0, 0u64);
    for (at, byte) in text.bytes().enumerate() {
        if recent.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 58 == 1
            && at >= from + 16
            && text.is_char_boundary(at)
        {
            pieces.push(&text[from..at]);
            from = at;
        }
        recent = recent << 8 | u64::from(byte);
    }
    pieces.push(&text[from..]);
    pieces
}
