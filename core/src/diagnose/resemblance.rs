//! Tells a place that was misremembered from another place that resembles it.

use std::collections::{HashMap, HashSet};

use super::atom::is_wordy;
use super::fold::{Folded, fold};
use super::locate::{DISTINCTIVE_BYTES, Fit};
use crate::text::lines::line_around;
use crate::text::offsets::{ceil_boundary, floor_boundary};

/// Words after which a definition has its name, in the usual languages.
const DEFINERS: [&str; 12] = [
    "def",
    "class",
    "fn",
    "func",
    "function",
    "struct",
    "enum",
    "impl",
    "interface",
    "trait",
    "module",
    "namespace",
];
/// Lines that are looked for in the rest of the text.
const MOST_LOOKUPS: usize = 16;

/// Whether a similar place is the one that the old text was written from.
pub(super) fn is_same_place(document: &Folded<'_>, fit: &Fit) -> bool {
    let (text, old) = (document.source, &fit.reading.old);
    let (found, there) = (&text[fit.span.clone()], fold(&text[fit.span.clone()]));
    let (shared, disputed): (Vec<_>, Vec<_>) = old.lines().map(fold).partition(|line| there.contains(line));
    let bytes = |lines: &[String]| lines.iter().map(String::len).sum::<usize>();
    let long = disputed.iter().filter(|line| line.len() >= 2 * DISTINCTIVE_BYTES).take(MOST_LOOKUPS);
    let elsewhere: usize = long.filter(|line| document.text.contains(*line)).map(String::len).sum();
    (fit.is_close() || bytes(&shared) >= bytes(&disputed))
        && definitions(old).is_subset(&definitions(found))
        && 4 * elsewhere <= bytes(&shared)
}

/// Each definer among a line's first words, with the name after it.
fn definitions(text: &str) -> HashSet<[&str; 2]> {
    fn defined(line: &str) -> Option<[&str; 2]> {
        let mut words = line.split_whitespace();
        let definer = words
            .by_ref()
            .take(3)
            .take_while(|word| word.starts_with(is_wordy))
            .find(|word| DEFINERS.contains(word))?;
        Some([definer, words.next()?.split(|character| !is_wordy(character)).next()?])
    }
    text.lines().filter_map(defined).collect()
}

/// Whether `merged` would repeat a line that the edit adds, since the place has it already.
pub(super) fn repeats_line(text: &str, fit: &Fit, merged: &str) -> bool {
    let counts = |text: &str| {
        let mut counts = HashMap::<_, usize>::new();
        text.lines().map(fold).for_each(|line| *counts.entry(line).or_default() += 1);
        counts
    };
    let reach = fit.reading.new.len();
    let around =
        floor_boundary(text, fit.span.start.saturating_sub(reach))..ceil_boundary(text, fit.span.end + reach);
    let around = line_around(text, around, reach);
    let result = [&text[around.start..fit.span.start], merged, &text[fit.span.end..around.end]].concat();
    let [old, new, result] = [&fit.reading.old, &fit.reading.new, &result].map(|text| counts(text));
    new.iter().any(|(line, &wanted)| {
        let is_telling = line.chars().filter(|&character| is_wordy(character)).count() > 5;
        is_telling && !old.contains_key(line) && result.get(line).is_some_and(|&count| count > wanted)
    })
}
