//! Widens a match of visible text over the whitespace that the old text starts and ends with.

use std::ops::Range;

use crate::diagnose::normalize::equivalence::{Atom, atoms, is_wordy};
use crate::text::lines::line_around;

/// The whitespace around a text's visible part.
pub(super) fn margins(text: &str) -> (&str, &str) {
    let (mut at, mut visible) = (0, None);
    for (atom, spelling) in atoms(text) {
        at += spelling.len();
        if let Atom::Visible(_) = atom {
            visible = Some((visible.map_or(at - spelling.len(), |(start, _)| start), at));
        }
    }
    visible.map_or((text, ""), |(start, end)| (&text[..start], &text[end..]))
}

/// Where in the gaps `before` and `after` the match for `old` starts and ends. `None` for a side on which `old` ends a
/// line or a word and the text does not.
///
/// With `tight`, the outermost run of spaces is taken only as far as `old` has it.
pub(super) fn widen(
    text: &str,
    before: Range<usize>,
    after: Range<usize>,
    old: &str,
    tight: bool,
) -> (Option<usize>, Option<usize>) {
    let outward = |gap: &str, backwards: bool| {
        let mut pieces: Vec<_> = atoms(gap).map(|(atom, spelling)| (atom, spelling.len())).collect();
        if backwards {
            pieces.reverse();
        }
        pieces
    };
    let (leading, trailing) = margins(old);
    let joined = |gap: &Range<usize>| {
        gap.is_empty() && text[..gap.start].ends_with(is_wordy) && text[gap.end..].starts_with(is_wordy)
    };
    let side = |margin: &str, gap: &Range<usize>, is_front: bool| {
        let is_text_edge = if is_front { gap.start == 0 } else { gap.end == text.len() };
        let reached =
            reach(&outward(margin, is_front), &outward(&text[gap.clone()], is_front), is_text_edge, tight);
        reached.filter(|_| margin.is_empty() || !joined(gap))
    };
    (
        side(leading, &before, true).map(|bytes| before.end - bytes),
        side(trailing, &after, false).map(|bytes| after.start + bytes),
    )
}

/// How many bytes of the gap correspond to the margin. Both are ordered outward from the visible text.
fn reach(margin: &[(Atom, usize)], gap: &[(Atom, usize)], is_text_edge: bool, tight: bool) -> Option<usize> {
    let breaks = |pieces: &[(Atom, usize)]| {
        (0..pieces.len()).filter(|&at| pieces[at].0 == Atom::Break).collect::<Vec<_>>()
    };
    let (wanted, there) = (breaks(margin), breaks(gap));
    if !wanted.is_empty() && there.is_empty() && !is_text_edge {
        return None;
    }
    let mut taken = there.iter().take(wanted.len()).next_back().map_or(0, |at| at + 1);
    let spaces = margin.len() - wanted.last().map_or(0, |at| at + 1);
    if spaces > 0 && there.len() >= wanted.len() {
        let run = gap[taken..].iter().take_while(|(atom, _)| *atom != Atom::Break).count();
        taken += if tight { run.min(spaces) } else { run };
    }
    Some(gap[..taken].iter().map(|(_, length)| length).sum())
}

/// Whether `old` treats part of a line as a whole line: it has an indent or trailing spaces on a line that `new`
/// changes, while the text at `span` is in the middle of a line and has fewer spaces there.
pub(crate) fn takes_part_for_line(text: &str, span: &Range<usize>, old: &str, new: &str) -> bool {
    let (sent, found) = (margins(old), margins(&text[span.clone()]));
    let spaces = |margin: &str| {
        atoms(margin).try_fold(0, |count, (atom, _)| {
            (atom != Atom::Break).then_some(count + usize::from(atom == Atom::Space))
        })
    };
    let is_short = |sent, found| spaces(sent).zip(spaces(found)).is_some_and(|(sent, found)| found < sent);
    let line = line_around(text, span.clone(), 200);
    old.lines().next() != new.lines().next()
        && is_short(sent.0, found.0)
        && !text[line.start..span.start].trim().is_empty()
        || old.lines().last() != new.lines().last()
            && is_short(sent.1, found.1)
            && !text[span.end..line.end].trim().is_empty()
}
