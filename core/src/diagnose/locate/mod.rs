//! Finds the place that an old text was meant to match, when it has no exact match.

pub(super) mod already_applied;
mod distance;
pub(super) mod false_match;
mod fuzzy;
pub(super) mod history;
pub(super) mod partial_match;
pub(super) mod whitespace;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use super::merge::align::Alignment;
use super::merge::indent::indent_of;
use super::normalize::equivalence::{is_wordy, splits_word};
use super::normalize::fold::{Folded, fold};
use super::normalize::variants::EditVariant;
use crate::Cause;
use crate::sort::sort_by_numbers;
use crate::text::lines::line_around;
use crate::text::offsets::floor_boundary;
use crate::text::search::{common_ends, occurrences};
use fuzzy::{Near, nearest};
use whitespace::{margins, widen};

/// The most matches compared before the search gives up as ambiguous.
const MOST_PLACES: usize = 32;
/// An old text shorter than this, once normalized, is too short for fuzzy matching.
pub(super) const DISTINCTIVE_BYTES: usize = 10;
/// An edit whose old and new text together exceed this is not searched for.
const LARGEST_EDIT: usize = 1 << 20;

/// A fuzzy match whose first or last character differs is widened to its line's edge, if that is this close.
const EDGE_REACH: usize = 24;
const MOST_INDENT: usize = 200;

/// A match for an edit's old text, and the variant of the edit that matched.
#[derive(Clone, Debug)]
pub(super) struct LocatedEdit {
    pub(super) span: Range<usize>,
    pub(super) reading: EditVariant,
    pub(super) causes: BTreeSet<Cause>,
    /// The edit distance after normalizing, and the size of the normalized old text.
    pub(super) distance: usize,
    size: usize,
}

impl LocatedEdit {
    pub(super) fn cause(&self) -> Cause {
        self.causes.last().copied().unwrap_or(Cause::Moved)
    }

    /// A score: the normalized bytes that match, less those that differ.
    pub(super) fn weight(&self) -> usize {
        self.size.saturating_sub(2 * self.distance)
    }

    /// Similar enough to accept, provided that the lines being changed are as sent.
    pub(super) fn is_likely(&self) -> bool {
        self.distance == 0 || self.size >= DISTINCTIVE_BYTES && 5 * self.distance <= 2 * self.size
    }

    /// Similar enough to accept even if a line being changed differs.
    pub(super) fn is_close(&self) -> bool {
        8 * self.distance < self.size
    }
}

/// What is known of an edit besides its two texts.
#[derive(Clone, Copy)]
pub(super) struct Hints {
    /// The position that its offsets point to. A match that starts there wins ties.
    pub(super) anchor: Option<usize>,
    pub(super) replace_all: bool,
}

/// The matches that are about equally good, best first. There is only one if the place is certain.
pub(super) fn locate(document: &Folded<'_>, old: &str, new: &str, hints: Hints) -> Vec<LocatedEdit> {
    if old.is_empty() || old.len() + new.len() > LARGEST_EDIT {
        return Vec::new();
    }
    let hint = hints.anchor.and_then(|at| document.at_source(at)).map(|mark| mark.folded.start);
    let readings = EditVariant::all(old, new);
    let exact = readings
        .iter()
        .map(|reading| respelled(document, reading, hint, hints.replace_all))
        .find(|fits| !fits.is_empty());
    exact.unwrap_or_else(|| {
        let options =
            readings.iter().map(|reading| similar(document, reading, hint)).filter(|fits| !fits.is_empty());
        options.min_by_key(|fits| 1000 * fits[0].distance / fits[0].size).unwrap_or_default()
    })
}

/// The matches that equal the old text once both are normalized.
fn respelled(
    document: &Folded<'_>,
    reading: &EditVariant,
    hint: Option<usize>,
    replace_all: bool,
) -> Vec<LocatedEdit> {
    let needle = fold(&reading.old);
    if needle.is_empty() {
        return blank(document.source, reading)
            .into_iter()
            .take(if replace_all { 1 } else { MOST_PLACES })
            .collect();
    }
    let fit_at = |at: usize| {
        let span = at..at + needle.len();
        let whole = document.at_folded(at)?.folded.start == at
            && document.at_folded(span.end - 1)?.folded.end == span.end;
        let accented = document.text[span.end..].starts_with(is_combining_mark);
        (whole && !accented).then(|| fit(document, reading, &Near { span, distance: 0 }, needle.len()))?
    };
    if let Some(anchored) = hint.filter(|&at| document.text[at..].starts_with(&needle)).and_then(fit_at) {
        return vec![anchored];
    }
    let most = MOST_PLACES.min(2 + LARGEST_EDIT / 16 / needle.len());
    let starts = match replace_all {
        true => one_of_each_spelling(document, &needle, most),
        false => occurrences(&document.text, &needle, most),
    };
    let mut fits: Vec<LocatedEdit> = starts.iter().filter_map(|&at| fit_at(at)).collect();
    let cuts_word = |fit: &LocatedEdit| {
        splits_word(document.source, fit.span.start) || splits_word(document.source, fit.span.end)
    };
    fits.retain(|fit| {
        needle.len() >= DISTINCTIVE_BYTES || !cuts_word(fit) || !fit.causes.contains(&Cause::Whitespace)
    });
    sort_by_numbers(&mut fits, |fit| [fit.causes.len(), cuts_word(fit).into()]);
    if replace_all {
        // One edit can replace them all only if they are all written identically.
        fits.dedup_by_key(|fit| &document.source[fit.span.clone()]);
    }
    if starts.len() == most && fits.len() < 2 {
        // Matches that were not examined may be as good, so none of these is certain.
        return Vec::new();
    } else if replace_all || starts.len() == most {
        return fits;
    }
    if let Some(best) = fits.first().cloned() {
        // Drop a match that differs in all the ways that the best one does, and more.
        let is_worse = |fit: &LocatedEdit| {
            best.causes.is_subset(&fit.causes)
                && (fit.causes.len(), cuts_word(fit)) > (best.causes.len(), cuts_word(&best))
        };
        fits.retain(|fit| !is_worse(fit) || cuts_word(&best) && !cuts_word(fit));
    }
    fits
}

/// The first `most` occurrences of `needle` that differ in something that affects a match: their source text, the
/// whitespace around them, and whether they split a word or cut off an accent.
fn one_of_each_spelling(document: &Folded<'_>, needle: &str, most: usize) -> Vec<usize> {
    let (source, mut seen) = (document.source, HashSet::new());
    let is_new = |&at: &usize| {
        let span = document.gap_at(at).start..document.gap_at(at + needle.len()).end;
        let accented = document.text[at + needle.len()..].starts_with(is_combining_mark);
        let edges = [span.start == 0, span.end == source.len()];
        seen.insert((
            [span.start, span.end].map(|end| splits_word(source, end)),
            edges,
            accented,
            source.get(span),
        ))
    };
    document.text.match_indices(needle).map(|(at, _)| at).filter(is_new).take(most).collect()
}

/// An old text that is all whitespace can only be found with different line endings.
fn blank(text: &str, reading: &EditVariant) -> Vec<LocatedEdit> {
    let other = if reading.old.contains('\r') {
        reading.old.replace("\r\n", "\n")
    } else {
        reading.old.replace('\n', "\r\n")
    };
    let starts = if other == reading.old { Vec::new() } else { occurrences(text, &other, MOST_PLACES) };
    let causes = BTreeSet::from([Cause::LineEndings]);
    let fit = |at| LocatedEdit {
        span: at..at + other.len(),
        reading: reading.clone(),
        causes: causes.clone(),
        distance: 0,
        size: 1,
    };
    starts.into_iter().map(fit).collect()
}

/// The best fuzzy match for the old text, and any that are nearly as good.
fn similar(document: &Folded<'_>, reading: &EditVariant, hint: Option<usize>) -> Vec<LocatedEdit> {
    let needle = fold(&reading.old);
    let mut places = nearest(&document.text, &needle, hint);
    let Some(least) = places.first().map(|near| near.distance) else { return Vec::new() };
    if let Some(anchored) = places.iter().find(|near| Some(near.span.start) == hint && near.distance == least)
    {
        places = vec![anchored.clone()];
    }
    // The misremembered part may be just what tells two places apart, so the runner-up must be far behind.
    places.retain(|near| near.distance <= least + (needle.len() / 5).clamp(4, 48).max(least) + least.min(4));
    let fits = places.into_iter().filter_map(|near| {
        let span = whole_words(&document.text, to_outer_lines(&document.text, near.span, &reading.old));
        let mut fit = fit(document, reading, &Near { span, distance: near.distance.max(1) }, needle.len())?;
        fit.causes.insert(Cause::Similar);
        Some(fit)
    });
    fits.take(4).collect()
}

/// If the old text omits a line, the closest match may drop its first or last line instead. This extends the span to
/// such a line if it occurs close by.
fn to_outer_lines(folded: &str, span: Range<usize>, old: &str) -> Range<usize> {
    let mut lines = old.lines().map(fold).filter(|line| !line.is_empty());
    let (Some(first), Some(last)) = (lines.next(), lines.next_back()) else { return span };
    let (from, to) = (
        floor_boundary(folded, span.start.saturating_sub(span.len())),
        floor_boundary(folded, span.end + span.len()),
    );
    let is_lost = |line: &str| line.len() >= DISTINCTIVE_BYTES && !folded[span.clone()].contains(line);
    let start = is_lost(&first).then(|| folded[from..span.end].rfind(&first)).flatten().map(|at| from + at);
    let end = is_lost(&last)
        .then(|| folded[span.start..to].find(&last))
        .flatten()
        .map(|at| span.start + at + last.len());
    start.unwrap_or(span.start)..end.unwrap_or(span.end)
}

fn whole_words(folded: &str, span: Range<usize>) -> Range<usize> {
    let word = |characters: &mut dyn Iterator<Item = char>| -> usize {
        characters.take(40).take_while(|&character| is_wordy(character)).map(char::len_utf8).sum()
    };
    let before =
        if splits_word(folded, span.start) { word(&mut folded[..span.start].chars().rev()) } else { 0 };
    let after = if splits_word(folded, span.end) { word(&mut folded[span.end..].chars()) } else { 0 };
    span.start - before..span.end + after
}

/// Maps a match in the normalized text back to the source, including the whitespace that belongs to it.
fn fit(document: &Folded<'_>, reading: &EditVariant, near: &Near, size: usize) -> Option<LocatedEdit> {
    let text = document.source;
    let (mut before, mut after) = (document.gap_at(near.span.start), document.gap_at(near.span.end));
    let reading = reading.unescaped_like(text.get(before.start..after.end)?);
    let numbered = reading.undone.contains(&Cause::LineNumbers);
    if near.distance > 0 {
        // In a fuzzy match, the document's line may continue past the end of the old text's.
        let line = line_around(text, before.end..after.start.max(before.end), size);
        let (leading, trailing) = margins(&reading.old);
        let gap_at = |at| {
            document.gap_at(document.at_source(at).map_or(document.text.len(), |mark| mark.folded.start))
        };
        let (needle, there) = (fold(&reading.old), &document.text[near.span.clone()]);
        let (same_start, same_end) = common_ends(&needle, there);
        if numbered
            || leading.contains(['\r', '\n'])
            || same_start == 0 && before.end - line.start <= EDGE_REACH
        {
            before = gap_at(line.start);
        }
        if trailing.contains(['\r', '\n'])
            || same_end == 0 && line.end.saturating_sub(after.start) <= EDGE_REACH
        {
            after = gap_at(line.end);
        }
    } else if numbered
        && !reading.old.contains('\n')
        && before.start > 0
        && !text[before.clone()].contains(['\r', '\n'])
    {
        return None;
    }
    let attempt = |tight| {
        let span = match widen(text, before.clone(), after.clone(), &reading.old, tight) {
            (Some(start), Some(end)) => start..end,
            (start, end) if near.distance > 0 => start.unwrap_or(before.end)..end.unwrap_or(after.start),
            _ => return None,
        };
        let alignment = Alignment::new(&reading.old, text.get(span.clone())?);
        let mut causes = alignment.causes.clone();
        causes.extend(&reading.undone);
        let line = line_around(text, span.start..span.start, MOST_INDENT);
        let indent = &text[line.start..span.start];
        let whole_indent = indent_of(&text[line.start..span.end]);
        let starts_line = indent.len() <= whole_indent.len() && !reading.old.starts_with(['\r', '\n']);
        let is_unclear = starts_line
            && (reading.may_be_indented_apart(whole_indent)
                || reading.may_lack_margin(indent, alignment.indents().any(|pair| pair.token > 0)));
        let (span, mut reading) = match alignment.is_dedented_by(indent) {
            true => (line.start..span.end, reading.indented(indent)),
            false => (span, reading.clone()),
        };
        reading.is_certain &= !is_unclear;
        Some(LocatedEdit { span, reading, causes, distance: near.distance, size })
    };
    // An old text may start in the middle of an indent, unless the new text uses that part as a whole indent.
    let tight = (!numbered && !reading.repeats_first_indent()).then(|| attempt(true)).flatten();
    tight.filter(|fit| !fit.causes.contains(&Cause::Whitespace)).or_else(|| attempt(false))
}
