//! A text normalized for matching, with a map back to its source positions.

use std::ops::Range;
use std::sync::LazyLock;

use super::equivalence::{self, Atom, is_wordy};
use crate::text::search::common_ends;

/// Bytes of source between checkpoints. Mapping a position normalizes at most about this much again.
const STRIDE: usize = 256;

/// A visible atom's span in the source and in the normalized text.
#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub(crate) source: Range<usize>,
    pub(crate) folded: Range<usize>,
}

/// `text` has the visible characters only, with one space wherever whitespace separated two words.
pub(crate) struct Folded<'a> {
    pub(crate) source: &'a str,
    pub(crate) text: String,
    checkpoints: Vec<(usize, usize)>,
}

/// An owned [`Folded`], kept for reuse after its source is edited.
#[derive(Default)]
pub(crate) struct Kept {
    source: String,
    text: String,
    checkpoints: Vec<(usize, usize)>,
}

impl<'a> Folded<'a> {
    /// Normalizes only the part of `source` that differs from the cached source.
    pub(crate) fn after(kept: &Kept, source: &'a str) -> Self {
        let (prefix, suffix) = common_ends(&kept.source, source);
        // One checkpoint is given up on each side, since an escape may reach across the difference.
        let first = kept.checkpoints.partition_point(|&(at, _)| at < prefix).saturating_sub(2);
        let last = kept.checkpoints.partition_point(|&(at, _)| at < kept.source.len() - suffix) + 1;
        let from = if first == 0 { (0, 0) } else { kept.checkpoints[first] };
        let to = kept.checkpoints.get(last).copied().unwrap_or((kept.source.len(), kept.text.len()));
        let moved = |at: usize| at + source.len() - kept.source.len();
        let middle = Self::new(&source[from.0..moved(to.0)]);
        let rest = &kept.text[kept.text[..to.1].trim_end_matches(' ').len()..];
        let text = [&kept.text[..from.1], &middle.text, rest].concat();
        let mut checkpoints = kept.checkpoints[..first].to_vec();
        checkpoints.extend(middle.checkpoints.iter().map(|&(at, folded)| (at + from.0, folded + from.1)));
        let later = kept.checkpoints.iter().skip(last);
        checkpoints.extend(later.map(|&(at, folded)| (moved(at), folded + text.len() - kept.text.len())));
        Self { source, text, checkpoints }
    }

    pub(crate) fn keep(self) -> Kept {
        Kept { source: self.source.to_owned(), text: self.text, checkpoints: self.checkpoints }
    }

    pub(crate) fn new(source: &'a str) -> Self {
        let mut checkpoints = Vec::with_capacity(source.len() / STRIDE + 1);
        let mut text = String::with_capacity(source.len());
        let mut due = 0;
        walk(source, &mut text, true, |mark| {
            if mark.source.start >= due {
                checkpoints.push((mark.source.start, mark.folded.start));
                due = mark.source.start + STRIDE;
            }
            true
        });
        Self { source, text, checkpoints }
    }

    /// The first visible atom that ends after a position in the normalized text.
    pub(crate) fn at_folded(&self, position: usize) -> Option<Mark> {
        let after = self.checkpoints.partition_point(|&(_, folded)| folded <= position);
        self.first_from(after, |mark| mark.folded.end > position)
    }

    /// The first visible atom that ends after a position in the source.
    pub(crate) fn at_source(&self, position: usize) -> Option<Mark> {
        let after = self.checkpoints.partition_point(|&(source, _)| source <= position);
        self.first_from(after, |mark| mark.source.end > position)
    }

    /// The source span for a non-empty span of the normalized text.
    pub(crate) fn source_span(&self, span: Range<usize>) -> Option<Range<usize>> {
        Some(self.at_folded(span.start)?.source.start..self.at_folded(span.end - 1)?.source.end)
    }

    /// The source span of the whitespace before a position in the normalized text, which may be its end.
    pub(crate) fn gap_at(&self, position: usize) -> Range<usize> {
        let visible_before = self.text[..position].trim_end_matches(' ').len().checked_sub(1);
        let start = visible_before.and_then(|at| self.at_folded(at)).map_or(0, |mark| mark.source.end);
        start..self.at_folded(position).map_or(self.source.len(), |mark| mark.source.start).max(start)
    }

    fn first_from(&self, checkpoints_before: usize, wanted: impl Fn(&Mark) -> bool) -> Option<Mark> {
        let &(source, folded) = self.checkpoints.get(checkpoints_before.saturating_sub(1))?;
        let shift = |range: Range<usize>, by: usize| range.start + by..range.end + by;
        let mut found = None;
        walk(&self.source[source..], &mut String::new(), false, |mark| {
            found = Some(Mark { source: shift(mark.source, source), folded: shift(mark.folded, folded) })
                .filter(&wanted);
            found.is_none()
        });
        found
    }
}

pub(crate) fn fold(source: &str) -> String {
    Folded::new(source).text
}

/// Appends the normalized `source` to `folded` for as long as `visit` returns true. With `runs`, a run of plain ASCII
/// is visited as one atom, which is several times faster.
#[inline]
fn walk(source: &str, folded: &mut String, runs: bool, mut visit: impl FnMut(Mark) -> bool) {
    let bytes = source.as_bytes();
    let (mut at, mut spaced) = (0, false);
    while at < bytes.len() {
        if matches!(bytes[at], b' ' | b'\n' | b'\t') {
            (at, spaced) = (at + 1, true);
            continue;
        }
        let (atom, mut length) = equivalence::read(&source[at..]);
        match atom {
            Atom::Break | Atom::Space => spaced = true,
            Atom::Nothing => {}
            Atom::Visible(character) => {
                if std::mem::take(&mut spaced) && is_wordy(character) && folded.ends_with(is_wordy) {
                    folded.push(' ');
                }
                let start = folded.len();
                equivalence::push_key(character, folded);
                if runs && character.is_ascii() {
                    length += fold_plain(&bytes[at + length..], folded, &mut spaced);
                }
                if !visit(Mark { source: at..at + length, folded: start..folded.len() }) {
                    return;
                }
            }
        }
        at += length;
    }
}

/// Normalizes the plain ASCII that `source` starts with, without a branch for each word. Returns its length.
#[inline]
fn fold_plain(source: &[u8], folded: &mut String, spaced: &mut bool) -> usize {
    const OTHER: u8 = 0;
    const BLANK: u8 = 1;
    const MARK: u8 = 2;
    const WORD: u8 = 3;
    static CLASSES: LazyLock<[u8; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| match byte as u8 {
            b'\\' | b'&' | 0x80.. => OTHER,
            byte => match equivalence::read(char::from(byte).encode_utf8(&mut [0])).0 {
                Atom::Visible(character) => {
                    if is_wordy(character) {
                        WORD
                    } else {
                        MARK
                    }
                }
                _ => BLANK,
            },
        })
    });
    let classes = &*CLASSES;
    let (mut buffer, mut filled, mut read) = ([0; STRIDE + 2], 0, 0);
    let mut after_word = folded.ends_with(is_wordy);
    for &byte in source.iter().take(STRIDE) {
        let class = classes[usize::from(byte)];
        if class == OTHER {
            break;
        }
        buffer[filled] = b' ';
        filled += usize::from(*spaced & after_word & (class == WORD));
        buffer[filled] = byte;
        filled += usize::from(class != BLANK);
        after_word = (class == WORD) | (class == BLANK) & after_word;
        *spaced = class == BLANK;
        read += 1;
    }
    folded.push_str(std::str::from_utf8(&buffer[..filled]).expect("only ASCII was copied"));
    read
}

#[cfg(test)]
mod tests {
    use super::{Folded, Kept};

    #[test]
    fn refolding_a_part_equals_folding_the_whole() {
        let pieces = ["word", " ", "\r\n", "&", "amp;", "lt;", "\\", "n", "é", "\u{200b}", "…", "(", "    "];
        let mut random = fastrand::Rng::with_seed(1);
        let (mut source, mut kept) = (Vec::new(), Kept::default());
        for _ in 0..3000 {
            let start = random.usize(..=source.len());
            let end = source.len().min(start + random.usize(..source.len() / 50 + 2));
            source.splice(start..end, (0..random.usize(..20)).map(|_| pieces[random.usize(..pieces.len())]));
            let text = source.concat();
            let (part, whole) = (Folded::after(&kept, &text), Folded::new(&text));
            assert_eq!(part.text, whole.text);
            let at = random.usize(..=whole.text.len());
            assert_eq!(
                part.at_folded(at).map(|mark| mark.source),
                whole.at_folded(at).map(|mark| mark.source)
            );
            kept = part.keep();
        }
    }
}
