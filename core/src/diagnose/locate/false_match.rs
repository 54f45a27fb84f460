//! Tells a misremembered copy of the intended place from a different place that merely resembles it.

use std::collections::{HashMap, HashSet};

use super::{DISTINCTIVE_BYTES, LocatedEdit};
use crate::change::token_diff::{each_word, hunks, place};
use crate::diagnose::merge::indent::indent_of;
use crate::diagnose::normalize::equivalence::{is_wordy, splits_word};
use crate::diagnose::normalize::fold::{Folded, fold};
use crate::text::lines::line_around;
use crate::text::offsets::{ceil_boundary, floor_boundary};

/// Keywords that precede a definition's name in common languages.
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

/// Whether a fuzzy match is the place that the old text was copied from.
pub(crate) fn is_same_place(document: &Folded<'_>, fit: &LocatedEdit) -> bool {
    let (text, old) = (document.source, &fit.reading.old);
    let (found, there) = (&text[fit.span.clone()], fold(&text[fit.span.clone()]));
    let (shared, disputed): (Vec<_>, Vec<_>) = old.lines().map(fold).partition(|line| there.contains(line));
    let bytes = |lines: &[String]| lines.iter().map(String::len).sum::<usize>();
    let long = disputed.iter().filter(|line| line.len() >= 2 * DISTINCTIVE_BYTES).take(MOST_LOOKUPS);
    let elsewhere: usize = long.filter(|line| document.text.contains(*line)).map(String::len).sum();
    (fit.is_close() || bytes(&shared) >= bytes(&disputed))
        && definitions(old).is_subset(&definitions(found))
        && 4 * elsewhere <= bytes(&shared)
        && !names_another(text, old, found)
}

/// Whether a word in which `old` differs from `found` names a sibling: it differs twice, occurs with the same
/// neighbours elsewhere in the text, or is the name of a block.
fn names_another(text: &str, old: &str, found: &str) -> bool {
    let is_word = |word: &&str| word.starts_with(is_wordy);
    let [sent, there] = [old, found].map(|text| each_word(text).filter(is_word).collect::<Vec<_>>());
    let known: HashSet<_> = there.iter().collect();
    let swaps = hunks(&sent, &there)
        .into_iter()
        .filter(|hunk| hunk.old.len() <= 3 && (1..=3).contains(&hunk.new.len()));
    let swaps = swaps.flat_map(|hunk| sent[hunk.old].iter().zip([there[hunk.new.start]].into_iter().cycle()));
    let mut seen = HashSet::new();
    swaps.filter(|(word, other)| !known.contains(word) && fold(word) != fold(other)).take(MOST_LOOKUPS).any(
        |(&word, other)| {
            let span = place(old, word);
            let line = line_around(old, span.clone(), 200);
            let (before, after) = (&old[line.start..span.start], &old[span.end..line.end]);
            let is_slip = [[word, other], [other, word]].iter().any(|[long, short]| {
                long.strip_prefix(short)
                    .is_some_and(|rest| rest.len() == 1 && rest.starts_with(char::is_lowercase))
            });
            let is_name = word.contains(char::is_alphabetic);
            is_name && (!seen.insert(word) && !is_slip || stands_so(text, before, word, after))
                || !is_slip && names_block(before, after, &old[line.end..], is_name)
        },
    )
}

/// Whether the word occurs in the text with the same word and punctuation just before it, or just after it.
fn stands_so(text: &str, before: &str, word: &str, after: &str) -> bool {
    let reach = |side: &mut dyn Iterator<Item = char>| -> usize {
        let mut has_word = false;
        side.take_while(|&c| !std::mem::replace(&mut has_word, is_wordy(c)) || is_wordy(c))
            .map(char::len_utf8)
            .sum()
    };
    let (left, right) = (
        before[before.len() - reach(&mut before.chars().rev())..].trim_start(),
        after[..reach(&mut after.chars())].trim_end(),
    );
    let is_whole = |phrase: &str| {
        let mut places = text.match_indices(phrase).take(MOST_LOOKUPS);
        phrase.len() > word.len()
            && places.any(|(at, _)| !splits_word(text, at) && !splits_word(text, at + phrase.len()))
    };
    is_whole(&[left, word].concat()) || is_whole(&[word, right].concat())
}

/// Whether the word between `before` and `after` on its line names a heading, a record or the block in `below`.
fn names_block(before: &str, after: &str, below: &str, is_name: bool) -> bool {
    let first =
        before.split(|character| !is_wordy(character)).find(|word| !word.is_empty()).unwrap_or_default();
    let is_quoted = before.matches(['"', '\'']).count() % 2 == 1;
    let next = below.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let is_statement =
        ["if", "elif", "else", "for", "while", "with", "return", "except", "switch"].contains(&first);
    let is_head =
        !is_statement && !before.contains(['(', '=', ':', '{']) || before.trim_start().starts_with(") ");
    indent_of(next).len() > indent_of(before).len() && (is_quoted || is_head || before.contains("=="))
        || before.starts_with(['#', '[']) && !before.starts_with("# ") && !before.starts_with("#!")
        || is_name && ["name", "id", "title", "key"].contains(&first) && after.len() < 8
}

/// Each definition keyword among a line's first words, with the name after it.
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

/// Whether `merged` would duplicate a line that the edit adds, because the text already has it nearby.
pub(crate) fn repeats_line(text: &str, fit: &LocatedEdit, merged: &str) -> bool {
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
