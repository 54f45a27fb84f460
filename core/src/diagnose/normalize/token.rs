//! Splits text into the tokens that a merge keeps, drops or adds.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use super::equivalence::{self, Atom};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// An ASCII word, a run of dots, or any other single character with its accents.
    Visible,
    /// Whitespace inside a line.
    Space,
    /// The whitespace that starts a line; empty where a line has none.
    Indent,
    /// A line ending, with the whitespace before it.
    Break,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
    /// A visible token's normalized form.
    pub(crate) key: String,
}

pub(crate) fn tokenize(text: &str) -> Vec<Token<'_>> {
    let mut spans: Vec<(Kind, Range<usize>, String)> = Vec::new();
    let (mut at, mut gap_start, mut gap_is_empty) = (0, 0, true);
    let gap_kind = |spans: &[(Kind, _, _)], gap: &str| match spans.last() {
        Some((Kind::Break, ..)) => Some(Kind::Indent),
        _ if gap.is_empty() => None,
        None if gap.trim_start_matches([' ', '\t']).is_empty() => Some(Kind::Indent),
        _ => Some(Kind::Space),
    };
    for (atom, spelling) in equivalence::atoms(text) {
        let (start, end) = (at, at + spelling.len());
        at = end;
        match atom {
            Atom::Break if spelling.starts_with(['\r', '\n']) => {
                spans.push((Kind::Break, gap_start..end, String::new()))
            }
            // A variation selector is part of the emoji before it.
            Atom::Nothing
                if spelling == "\u{FE0F}"
                    && gap_start == start
                    && matches!(spans.last(), Some((Kind::Visible, ..))) =>
            {
                spans.last_mut().into_iter().for_each(|last| last.1.end = end);
            }
            Atom::Nothing => continue,
            Atom::Break | Atom::Space => {
                gap_is_empty = false;
                continue;
            }
            Atom::Visible(character) => {
                let mut key = String::new();
                equivalence::push_key(character, &mut key);
                let accented = !text[end..].is_empty()
                    && matches!(equivalence::read(&text[end..]).0, Atom::Visible(next) if is_combining_mark(next));
                match spans.last_mut() {
                    Some((Kind::Visible, span, last)) if gap_is_empty && continues(last, &key, accented) => {
                        span.end = end;
                        last.push_str(&key);
                    }
                    _ => {
                        let gap = gap_kind(&spans, &text[gap_start..start]);
                        spans.extend(gap.map(|kind| (kind, gap_start..start, String::new())));
                        spans.push((Kind::Visible, start..end, key));
                    }
                }
            }
        }
        (gap_start, gap_is_empty) = (end, true);
    }
    if gap_start < text.len() {
        let gap = gap_kind(&spans, &text[gap_start..]);
        spans.extend(gap.map(|kind| (kind, gap_start..text.len(), String::new())));
    }
    spans.into_iter().map(|(kind, span, key)| Token { kind, text: &text[span], key }).collect()
}

/// Whether `next` extends the token `last`. An accented letter is its own token in either Unicode form.
fn continues(last: &str, next: &str, accented: bool) -> bool {
    let plain = |character: char| character.is_ascii_alphanumeric() || character == '_';
    // Decomposed Hangul is a run of jamo; a vowel or a final one continues its syllable.
    next.starts_with(|first| is_combining_mark(first) || ('\u{1161}'..='\u{11FF}').contains(&first))
        || last.ends_with(plain) && next.ends_with(plain) && !accented
        || last.ends_with('.') && next.starts_with('.')
}

/// The indices of the visible tokens.
pub(crate) fn visible_tokens(tokens: &[Token<'_>]) -> Vec<usize> {
    (0..tokens.len()).filter(|&index| tokens[index].kind == Kind::Visible).collect()
}

pub(crate) fn spell(tokens: &[Token<'_>]) -> String {
    tokens.iter().map(|token| token.text).collect()
}
