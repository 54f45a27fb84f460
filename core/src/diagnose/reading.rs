//! Other ways to read an edit: without its line numbers, or with a level of escapes undone.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::atom::{entity, unicode_escape};
use crate::Cause;

/// An edit's old and new text, and what was taken out of both to read them so.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    pub(super) old: String,
    pub(super) new: String,
    pub(super) undone: Vec<Cause>,
}

impl Reading {
    /// The edit as it was sent and, if it has line numbers, without them.
    pub(super) fn all(old: &str, new: &str) -> Vec<Self> {
        let sent = Self { old: old.to_owned(), new: new.to_owned(), undone: Vec::new() };
        let unnumbered = numbering(old).map(|(first, separator)| {
            let (old_lines, new_lines) = (old.lines().count() as u64, new.lines().count() as u64);
            let strip =
                |text| unnumber(text, separator, first.saturating_sub(1)..=first + old_lines + new_lines);
            // The new text may have been written without numbers, and have lines of its own that start with one.
            let number = new.lines().find_map(prefix).map(|(number, ..)| number);
            let is_numbered =
                number.is_some_and(|number| (first.saturating_sub(1)..first + old_lines).contains(&number));
            Self {
                old: strip(old),
                new: if is_numbered { strip(new) } else { new.to_owned() },
                undone: vec![Cause::LineNumbers],
            }
        });
        [sent].into_iter().chain(unnumbered).collect()
    }

    /// This reading without the escapes that `found` does not have.
    pub(super) fn unescaped_like(&self, found: &str) -> Self {
        let backslashes = |text: &str| bytecount::count(text.as_bytes(), b'\\');
        let entities = |text: &str| -> usize {
            text.match_indices('&').filter_map(|(at, _)| entity(&text[at..])).map(|(_, length)| length).sum()
        };
        let mut best = self.clone();
        let mut try_each = |decoders: &[fn(&str) -> String], amount: &dyn Fn(&str) -> usize| {
            let distance = |reading: &Self| amount(&reading.old).abs_diff(amount(found));
            let start = best.clone();
            for decoded in decoders.iter().map(|&decode| start.undo(Cause::Escapes, decode)) {
                if distance(&decoded) < distance(&best) {
                    best = decoded;
                }
            }
        };
        if self.old.contains(['\\', '&']) {
            let mut decoders: [fn(&str) -> String; 2] =
                [unescape, |text| text.replace("\\\"", "\"").replace("\\'", "'")];
            // The first wins a tie, and real line breaks show that not everything was escaped.
            if self.old.contains('\n') || self.new.contains('\n') {
                decoders.reverse();
            }
            try_each(&decoders, &backslashes);
            try_each(&[|text| html_escape::decode_html_entities(text).into_owned()], &entities);
        }
        best
    }

    /// This reading with `indent` put back on each line.
    pub(super) fn indented(&self, indent: &str) -> Self {
        self.undo(Cause::Whitespace, |text| {
            text.split_inclusive('\n')
                .flat_map(|line| [if line.trim().is_empty() { "" } else { indent }, line])
                .collect()
        })
    }

    /// Whether a later line of the new text has the indent that the old text starts with.
    pub(super) fn repeats_first_indent(&self) -> bool {
        let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let has_it = |text: &str| {
            text.lines().skip(1).any(|line| !line.trim().is_empty() && indent(line) == indent(&self.old))
        };
        indent(&self.old) > 0 && has_it(&self.new) && !has_it(&self.old)
    }

    fn undo(&self, cause: Cause, decode: impl Fn(&str) -> String) -> Self {
        Self { old: decode(&self.old), new: decode(&self.new), undone: [&self.undone[..], &[cause]].concat() }
    }
}

/// A line's number, its separator, and the length of the whole prefix.
fn prefix(line: &str) -> Option<(u64, &str, usize)> {
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^ *L?([0-9]{1,9})(\t|→| ?[:|│] ?| {1,2})").expect("the pattern is valid")
    });
    let found = PREFIX.captures(line)?;
    Some((found[1].parse().ok()?, found.get(2)?.as_str(), found.get(0)?.end()))
}

/// The first number and what follows it, if the lines are numbered one after another.
fn numbering(old: &str) -> Option<(u64, &str)> {
    if !old
        .lines()
        .take(2)
        .any(|line| line.trim_start_matches([' ', 'L']).starts_with(|c: char| c.is_ascii_digit()))
    {
        return None;
    }
    // A copy may start in the middle of its first line, after the number.
    let lines = old.lines().enumerate().filter(|&(number, line)| number > 0 || prefix(line).is_some());
    let prefixes: Vec<_> =
        lines.map(|(_, line)| prefix(line).map(|found| (found, line.len()))).collect::<Option<_>>()?;
    if !prefixes.windows(2).all(|pair| pair[0].0.0 + 1 == pair[1].0.0) {
        return None;
    }
    // A space after the mark is part of the separator only if every line with text has it.
    let by_text =
        |&&((_, separator, length), line): &&((u64, &str, usize), usize)| (length == line, separator.len());
    let separator = prefixes.iter().min_by_key(by_text)?.0.1;
    (prefixes.len() > 1 || !separator.starts_with(' ') || !separator.trim().is_empty())
        .then_some((prefixes[0].0.0, separator))
}

fn unnumber(text: &str, separator: &str, numbers: RangeInclusive<u64>) -> String {
    let strip = |line| match prefix(line).filter(|(number, ..)| numbers.contains(number)) {
        Some((_, own, length)) if own.starts_with(separator) => length - own.len() + separator.len(),
        Some((_, own, length)) if own == separator.trim_end() && line[length..].trim().is_empty() => length,
        _ => 0,
    };
    text.split_inclusive('\n').map(|line| &line[strip(line)..]).collect()
}

/// Takes off one level of backslashes.
fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let (character, length) = match after.chars().next() {
            Some('n') => ('\n', 1),
            Some('r') => ('\r', 1),
            Some('t') => ('\t', 1),
            Some(mark) if mark.is_ascii_punctuation() => (mark, 1),
            _ => unicode_escape(after).unwrap_or(('\\', 0)),
        };
        plain.push(character);
        rest = &after[length..];
    }
    plain + rest
}
