//! A view of a text with its CRLFs as LFs, for searches in which a line break matches either.

use std::ops::Range;

use crate::change::ChangeSet;
use crate::change::endings::with_endings_of;
use crate::text::search::{CodeUnit, Needle};

pub(super) struct LfView<'a, T> {
    original: &'a [T],
    /// The text without the CR of each CRLF.
    pub(super) with_lf: Vec<T>,
    /// The position of each LF in `with_lf`, and how many CRs were left out up to it.
    ends: Vec<(u32, u32)>,
}

/// The change that `plan` makes to `text` with LF endings, mapped back to the text's own.
#[cfg(feature = "workspace")]
pub(crate) fn with_own_endings(text: &str, plan: impl FnOnce(&str) -> ChangeSet) -> ChangeSet {
    use crate::change::endings::{has_cr_endings, with_cr};
    if has_cr_endings(text) {
        return plan(&text.replace('\r', "\n")).with_new(with_cr);
    }
    let view = LfView::new(text.as_bytes());
    view.restore(&plan(&String::from_utf8_lossy(&view.with_lf)), false)
}

pub(super) fn has<T: CodeUnit>(text: &[T], part: &str) -> bool {
    Needle::new(&T::encode(part), text).disjoint(text).next().is_some()
}

impl<'a, T: CodeUnit> LfView<'a, T> {
    pub(super) fn new(original: &'a [T]) -> Self {
        let (lf, cr) = (T::encode("\n"), T::encode("\r"));
        let (mut with_lf, mut ends, mut from) = (Vec::with_capacity(original.len()), Vec::new(), 0);
        for at in Needle::new(&lf, original).disjoint(original) {
            let line = &original[from..at];
            let is_crlf = bytemuck::cast_slice::<T, u8>(line).ends_with(bytemuck::cast_slice(&cr));
            with_lf.extend_from_slice(&line[..line.len() - usize::from(is_crlf)]);
            ends.push((with_lf.len() as u32, (at - with_lf.len()) as u32));
            from = at;
        }
        with_lf.extend_from_slice(&original[from..]);
        Self { original, with_lf, ends }
    }

    /// Maps a change set on `with_lf` back to the original. New text gets the original's endings unless `is_exact`.
    pub(super) fn restore(&self, change: &ChangeSet, is_exact: bool) -> ChangeSet {
        let mut restored = ChangeSet::with_capacity(change.splices().len(), change.inserted().len());
        for splice in change.splices() {
            let old = self.span(&splice.old);
            let there = T::text(&self.original[old.clone()]).to_str();
            let new = if is_exact {
                splice.new.into()
            } else {
                with_endings_of(&there, self.beside(&splice.old), splice.new)
            };
            restored.push(old, &new, splice.edit);
        }
        restored
    }

    fn lines_before(&self, position: usize) -> usize {
        self.ends.partition_point(|&(at, _)| (at as usize) < position)
    }

    fn left_out(&self, lines: usize) -> usize {
        self.ends[..lines].last().map_or(0, |&(_, left_out)| left_out as usize)
    }

    /// Maps a span back to the original. It never splits a CRLF.
    fn span(&self, span: &Range<usize>) -> Range<usize> {
        let [start, end] = [span.start, span.end].map(|at| at + self.left_out(self.lines_before(at)));
        start..end
    }

    /// The ending of the line with the span's last character, or of the last line that has one.
    fn beside(&self, span: &Range<usize>) -> Option<&'static str> {
        let line = self.lines_before(span.end.saturating_sub(1)).min(self.ends.len().checked_sub(1)?);
        Some(if self.left_out(line + 1) > self.left_out(line) { "\r\n" } else { "\n" })
    }
}
