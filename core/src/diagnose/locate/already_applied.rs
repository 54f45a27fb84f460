//! Finds an edit's new text in the document, and judges whether that means the edit was already applied.

use std::collections::HashSet;
use std::ops::Range;

use super::whitespace::margins;
use super::{DISTINCTIVE_BYTES, LocatedEdit};
use crate::change::text_diff::fine_hunks;
use crate::change::token_diff::each_word;
use crate::diagnose::normalize::equivalence::{Atom, atoms, is_wordy, splits_word};
use crate::diagnose::normalize::fold::{Folded, fold};
use crate::diagnose::normalize::variants::EditVariant;
use crate::text::lines::line_around;
use crate::text::offsets::{ceil_boundary, floor_boundary};
use crate::text::search::{common_ends, occurrences};

/// Occurrences of the new text, such as applying the edit would have left.
pub(crate) struct AlreadyApplied {
    pub(crate) spans: Vec<Range<usize>>,
    /// How many normalized bytes the edit changes.
    change: usize,
    /// Whether the new text keeps enough of the old to identify the same place.
    pub(crate) keeps_context: bool,
    is_wrapped_alike: bool,
    /// Whether the new text is unlikely to be there unless the edit was applied.
    pub(crate) is_telling: bool,
}

impl AlreadyApplied {
    pub(crate) fn find(document: &Folded<'_>, old: &str, new: &str, replace_all: bool) -> Option<Self> {
        let text = document.source;
        let reading = EditVariant::all(old, new).pop()?;
        let (old_key, new_key) = (fold(&reading.old), fold(&reading.new));
        // If the old and new text normalize to the same string, only an exact search tells them apart.
        let spans: Vec<_> = if old_key == new_key || new_key.is_empty() {
            let starts = if new.is_empty() || new == old { Vec::new() } else { occurrences(text, new, 8) };
            starts.into_iter().map(|at| at..at + new.len()).collect()
        } else {
            let span = |at: usize| document.source_span(at..at + new_key.len());
            occurrences(&document.text, &new_key, 8).into_iter().filter_map(span).collect()
        };
        let (prefix, suffix) = common_ends(&old_key, &new_key);
        let keeps_context = !new_key.is_empty()
            && 3 * (prefix + suffix) >= old_key.len().min(new_key.len())
            && prefix + suffix > 1;
        let ends_alike = |span: &Range<usize>| {
            let mut rest = atoms(&text[span.end..]).map(|(atom, _)| atom);
            let goes_on = matches!(
                rest.find(|atom| !matches!(atom, Atom::Space | Atom::Nothing)),
                Some(Atom::Visible(_))
            );
            !goes_on || text[span.clone()].ends_with('\n') || breaks(margins(&reading.new).1) == 0
        };
        let spans: Vec<_> = spans
            .into_iter()
            .filter(|span| ends_alike(span) && (keeps_context || !cuts_word(text, span)))
            .collect();
        // A short, common new text such as `0` proves nothing.
        if spans.is_empty() || spans.len() > 1 && !replace_all && !keeps_context {
            return None;
        }
        let change =
            fine_hunks(&old_key, &new_key).iter().map(|hunk| hunk.old.len().max(hunk.new.len())).sum();
        let is_telling = (keeps_context || new_key.len() >= DISTINCTIVE_BYTES)
            && !cuts_word(text, &spans[0])
            && !(text[..spans[0].start].ends_with('-') && new_key.starts_with(is_wordy))
            && shows_change(text, &spans[0], &reading.old, &reading.new);
        let inner_breaks =
            |text: &str| breaks(text) - <[_; 2]>::from(margins(text)).map(breaks).iter().sum::<usize>();
        let is_wrapped_alike = inner_breaks(&text[spans[0].clone()]) == inner_breaks(&reading.new);
        Some(Self { spans, change, keeps_context, is_wrapped_alike, is_telling })
    }

    /// Whether the new text explains the miss better than `best`, the closest match for the old text.
    pub(crate) fn outranks(&self, best: Option<&LocatedEdit>) -> bool {
        let Some(fit) = best else { return true };
        match self.overlapping(fit) {
            Some(span) if fit.distance == 0 => {
                self.is_wrapped_alike && span.len() >= fit.span.len() + usize::from(self.change > 0)
            }
            // If the edit only trims its old text, the new text occurs inside that text even before the edit.
            Some(_) => 2 * fit.distance >= self.change || !fit.reading.old.contains(fit.reading.new.trim()),
            None => fit.distance > 0 && (fit.distance >= self.change || !fit.is_likely()),
        }
    }

    /// Whether this is evidence that the edit was applied, rather than just consistent with it.
    pub(crate) fn proves(&self, best: Option<&LocatedEdit>) -> bool {
        self.is_telling && best.is_none_or(|fit| !fit.is_likely() || self.overlapping(fit).is_some())
    }

    fn overlapping(&self, fit: &LocatedEdit) -> Option<&Range<usize>> {
        self.spans.iter().find(|span| span.start < fit.span.end && fit.span.start < span.end)
    }
}

fn breaks(text: &str) -> usize {
    atoms(text).filter(|(atom, _)| *atom == Atom::Break).count()
}

fn cuts_word(text: &str, span: &Range<usize>) -> bool {
    splits_word(text, span.start) || splits_word(text, span.end)
}

/// Whether `new`, found at `span`, has something that only the edit would have put there.
pub(crate) fn shows_change(text: &str, span: &Range<usize>, old: &str, new: &str) -> bool {
    let joins = |character: char| is_wordy(character) || matches!(character, '-' | '.');
    let (before, after) =
        (&text[line_around(text, span.start..span.start, 80).start..span.start], &text[span.end..]);
    // `30` in `300` may be an accident, unless the old text ends in the same part of a word.
    let starts_alike = !(before.ends_with(joins) && new.starts_with(is_wordy))
        || each_word(old).next() == each_word(new).next();
    let ends_alike = !(after.starts_with(is_wordy) && new.ends_with(is_wordy))
        || each_word(old).last() == each_word(new).last();
    let is_commented_out = matches!(before.trim(), "#" | "//" | "--" | ";" | "/*" | "<!--");
    starts_alike
        && ends_alike
        && !is_commented_out
        && !only_deletes(old, new)
        && !leaves_removed_line(text, span, old, new)
}

/// Whether `new` is just `old` with words removed. It may then be there even if the edit was never applied here.
fn only_deletes(old: &str, new: &str) -> bool {
    let mut words = each_word(old);
    each_word(new).all(|word| words.any(|other| other == word))
}

fn leaves_removed_line(text: &str, span: &Range<usize>, old: &str, new: &str) -> bool {
    let around =
        floor_boundary(text, span.start.saturating_sub(old.len()))..ceil_boundary(text, span.end + old.len());
    let kept: HashSet<_> = new.lines().map(str::trim).collect();
    let is_removed = |line: &&str| line.len() >= DISTINCTIVE_BYTES && !kept.contains(line);
    let removed: HashSet<_> = old.lines().map(str::trim).filter(is_removed).collect();
    text[around].lines().any(|line| removed.contains(line.trim()))
}

/// Whether the offsets that were sent have the same context as `span`, where the old text was found. If so, the
/// intended place may have been changed, and `span` may be a duplicate of it.
pub(crate) fn is_framed_alike(text: &str, sent_start: usize, span: &Range<usize>) -> bool {
    /// This many matching visible characters are no coincidence.
    const TELLING: usize = 3;
    const REACH: usize = 64;
    if sent_start.abs_diff(span.start) < span.len() {
        return false;
    }
    let before = |at: usize| &text[ceil_boundary(text, at.saturating_sub(REACH))..at];
    let after = |at: usize, bytes: usize| &text[floor_boundary(text, at)..floor_boundary(text, at + bytes)];
    let (left, visible_left) = shared(before(sent_start).chars().rev(), before(span.start).chars().rev());
    let next = after(span.end, REACH);
    let (right, visible_right) = shared(after(sent_start + span.len(), REACH).chars(), next.chars());
    // Whatever replaced the old text may have a different length.
    let room = (2 * span.len() + REACH).min(span.start.checked_sub(sent_start).unwrap_or(usize::MAX));
    let closing =
        next.char_indices().filter(|(_, c)| !c.is_whitespace()).nth(TELLING).map(|(end, _)| &next[..end]);
    let closes_alike = closing.is_some_and(|closing| after(sent_start, room).contains(closing));
    visible_left >= TELLING
        || left > 0 && right > 0 && visible_left + visible_right > 0
        || closes_alike && (visible_left > 0 || left > 0 && before(sent_start).ends_with('\n'))
}

/// The length in characters of the common prefix, and how many of those characters are visible.
fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> (usize, usize) {
    let alike = one.zip(other).take_while(|(a, b)| a == b);
    alike.fold((0, 0), |(all, visible), (character, _)| {
        (all + 1, visible + usize::from(!character.is_whitespace()))
    })
}
