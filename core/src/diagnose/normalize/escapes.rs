//! Undoes the escapes that a caller added, as far as its old text proves which those are.
//!
//! An escape in added text may be the caller's way to write a character, or be meant literally. It is decoded only if
//! the caller never sends that character bare, and kept literally only if it does.

use std::collections::{HashMap, HashSet};

use super::equivalence::unicode_escape;

/// A family of escapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Escapes {
    Backslashes,
    Entities,
}

/// An edit's texts without the caller's escapes.
pub(super) struct Unescaped {
    pub(crate) old: String,
    pub(crate) new: String,
    /// False if an added escape can be read both ways.
    pub(crate) is_certain: bool,
}

/// How often a text has a character.
#[derive(Clone, Copy, Default)]
struct Count {
    bare: usize,
    escaped: usize,
}

/// Represents all non-ASCII characters, since whoever escapes one of them as `\u` escapes them all.
const WIDE: char = '\u{80}';

impl Escapes {
    /// None if `old` has no such escape that `found` lacks.
    pub(super) fn undo(self, old: &str, new: &str, found: &str) -> Option<Unescaped> {
        if !old.contains(self.mark()) {
            return None;
        }
        let tallies = [old, new, found].map(|text| self.tally(text));
        let counts =
            |kind: char| tallies.each_ref().map(|tally| tally.get(&kind).copied().unwrap_or_default());
        let is_twice_escaped =
            self == Self::Entities && old.matches("&amp;amp;").count() > found.matches("&amp;amp;").count();
        let is_shown = |&kind: &char| {
            let [old, _, found] = counts(kind);
            match kind == self.mark() {
                true => old.escaped > found.escaped || is_twice_escaped,
                false => old.escaped > found.escaped && found.bare > old.bare,
            }
        };
        let shown: Vec<char> = tallies[0].keys().copied().filter(is_shown).collect();
        if shown.is_empty() {
            return None;
        }
        let family = self.family(&shown);
        let is_texts_own = |kind: char| counts(kind)[0].escaped > 0 && !shown.contains(&self.mark());
        let is_undone = |kind: char| {
            shown.contains(&kind)
                || family.contains(&kind) && counts(kind)[0].bare == 0 && !is_texts_own(kind)
        };
        let is_clear = |&kind: &char| {
            let [old, new, _] = counts(kind);
            let is_sent_bare = old.bare + new.bare > 0;
            new.escaped <= old.escaped
                || if is_undone(kind) {
                    !is_sent_bare
                } else {
                    is_texts_own(kind) || is_sent_bare && !self.is_doubled(&shown, kind)
                }
        };
        let [old, new] = [old, new].map(|text| self.decode(text, is_undone));
        let may_be_own =
            self == Self::Backslashes && counts('\\')[1].escaped == 0 && tears_string(&old, &new);
        Some(Unescaped { is_certain: tallies[1].keys().all(is_clear) && !may_be_own, old, new })
    }

    fn mark(self) -> char {
        if self == Self::Backslashes { '\\' } else { '&' }
    }

    /// The characters that a typical encoder escapes, given that it escapes those in `shown`.
    fn family(self, shown: &[char]) -> &'static [char] {
        let has = |kinds: &str| shown.iter().any(|&kind| kinds.contains(kind));
        match self {
            Self::Backslashes if has("\\\n\t\u{80}") => &['\\', '\n', '\r', '\t', '"', WIDE],
            Self::Entities if has("<>\"'") => &['&', '<', '>', '"', '\''],
            _ => &[],
        }
    }

    /// A caller that doubles its backslashes would have doubled this one too, had it meant it literally.
    fn is_doubled(self, shown: &[char], kind: char) -> bool {
        self == Self::Backslashes && kind != '\\' && shown.contains(&'\\')
    }

    fn kind(self, character: char) -> char {
        if self == Self::Backslashes && !character.is_ascii() { WIDE } else { character }
    }

    fn tally(self, text: &str) -> HashMap<char, Count> {
        let mut tally = HashMap::<char, Count>::new();
        for (character, spelling) in
            self.characters(text).filter(|(c, s)| !c.is_ascii_alphanumeric() || s.len() > 1)
        {
            let count = tally.entry(self.kind(character)).or_default();
            *if spelling.len() > character.len_utf8() { &mut count.escaped } else { &mut count.bare } += 1;
        }
        tally
    }

    fn decode(self, text: &str, is_undone: impl Fn(char) -> bool) -> String {
        let mut plain = String::with_capacity(text.len());
        for (character, spelling) in self.characters(text) {
            if spelling.len() > character.len_utf8() && !is_undone(self.kind(character)) {
                plain += spelling;
            } else {
                plain.push(character);
            }
        }
        plain
    }

    /// Each character with its source text, decoding one level of escapes.
    fn characters(self, mut rest: &str) -> impl Iterator<Item = (char, &str)> {
        std::iter::from_fn(move || {
            let first = rest.chars().next()?;
            let escape = match self {
                _ if first != self.mark() => None,
                Self::Backslashes => {
                    backslashed(&rest[1..]).map(|(character, length)| (character, length + 1))
                }
                Self::Entities if rest.starts_with("&amp;") => Some(('&', 5)),
                Self::Entities => super::equivalence::entity(rest),
            };
            let (character, length) = escape.unwrap_or((first, first.len_utf8()));
            let (spelling, after) = rest.split_at(length);
            rest = after;
            Some((character, spelling))
        })
    }
}

/// Decodes the escape that follows a backslash: its character and its length.
fn backslashed(text: &str) -> Option<(char, usize)> {
    match text.chars().next()? {
        'n' => Some(('\n', 1)),
        'r' => Some(('\r', 1)),
        't' => Some(('\t', 1)),
        mark if mark.is_ascii_punctuation() => Some((mark, 1)),
        _ => unicode_escape(text),
    }
}

/// Whether two added lines in a row each have half a pair of quotes, as when a string's own `\n` is read as a break.
fn tears_string(old: &str, new: &str) -> bool {
    let known: HashSet<_> = old.lines().collect();
    let is_torn = |line: &str, quote| line.matches(quote).count() % 2 == 1 && !known.contains(line);
    new.lines()
        .zip(new.lines().skip(1))
        .any(|(a, b)| ['"', '\''].into_iter().any(|quote| is_torn(a, quote) && is_torn(b, quote)))
}
