//! Defines which ways of writing a character are equivalent: lookalikes, escapes, entities and Unicode forms.
//!
//! This is the only place that knows; search and merging build on it.

use unicode_normalization::char::{canonical_combining_class, decompose_canonical, is_combining_mark};

use crate::sort::sort_by_numbers;
use crate::text::quote::is_invisible;

/// What one character, escape or entity represents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Atom {
    Break,
    Space,
    /// A zero-width character, or a backslash that escapes nothing.
    Nothing,
    Visible(char),
}

/// The atom that starts `text`, which is not empty, and its length in bytes.
#[inline]
pub(super) fn read(text: &str) -> (Atom, usize) {
    match text.as_bytes() {
        [b'\r', b'\n', ..] => (Atom::Break, 2),
        [b'\\', ..] => escape(text),
        [b'&', ..] => {
            entity(text).map_or((Atom::Visible('&'), 1), |(character, length)| (classify(character), length))
        }
        _ => text.chars().next().map_or((Atom::Nothing, 0), |first| (classify(first), first.len_utf8())),
    }
}

/// Each atom with its source text.
pub(crate) fn atoms(mut text: &str) -> impl Iterator<Item = (Atom, &str)> {
    std::iter::from_fn(move || {
        let (atom, length) = (!text.is_empty()).then(|| read(text))?;
        let (spelling, rest) = text.split_at(length);
        text = rest;
        Some((atom, spelling))
    })
}

#[inline]
fn classify(character: char) -> Atom {
    match character {
        '\n' | '\r' => Atom::Break,
        ' ' | '\t' | '\x0B' | '\x0C' => Atom::Space,
        '\0'..='\x7F' | '\u{4E00}'..='\u{9FFF}' => Atom::Visible(character),
        '‘' | '’' | '‚' | '‛' | '′' | 'ʼ' => Atom::Visible('\''),
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' => Atom::Visible('"'),
        '‐'..='―' | '−' => Atom::Visible('-'),
        '。' => Atom::Visible('.'),
        '、' => Atom::Visible(','),
        // The full-width forms are in ASCII order.
        '！'..='～' => Atom::Visible(char::from((u32::from(character) - 0xFEE0) as u8)),
        _ if character.is_whitespace() => Atom::Space,
        _ if is_invisible(character) => Atom::Nothing,
        _ => Atom::Visible(character),
    }
}

/// Any number of backslashes reads as one, so a level more or less makes no difference.
fn escape(text: &str) -> (Atom, usize) {
    let rest = text.trim_start_matches('\\');
    let (atom, length) = match rest.chars().next() {
        Some('n') => (Atom::Break, 1),
        Some('r') => (Atom::Nothing, 1),
        Some('t') => (Atom::Space, 1),
        _ => match unicode_escape(rest) {
            Some((character, length)) => (classify(character), length),
            None => Some(read(rest))
                .filter(|(atom, _)| matches!(atom, Atom::Visible(_)))
                .unwrap_or((Atom::Nothing, 0)),
        },
    };
    (atom, text.len() - rest.len() + length)
}

/// Reads `uXXXX`, or a surrogate pair of such escapes, from just after a backslash.
pub(super) fn unicode_escape(text: &str) -> Option<(char, usize)> {
    let unit = |text: &str| {
        let digits = text.strip_prefix('u')?.get(..4).filter(|digits| crate::text::hash::is_hex(digits))?;
        u16::from_str_radix(digits, 16).ok()
    };
    let first = unit(text)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Some((character, 5));
    }
    let rest = text[5..].strip_prefix('\\')?.trim_start_matches('\\');
    Some((char::decode_utf16([first, unit(rest)?]).next()?.ok()?, text.len() - rest.len() + 5))
}

/// Reads an HTML entity, however often its `&` was escaped again.
pub(crate) fn entity(text: &str) -> Option<(char, usize)> {
    let rest = text.strip_prefix('&')?.trim_start_matches("amp;");
    let skipped = text.len() - rest.len();
    let named = || {
        let end = rest.bytes().take(32).position(|byte| !byte.is_ascii_alphanumeric() && byte != b'#')?;
        let spelled = format!("&{};", rest[end..].starts_with(';').then(|| &rest[..end])?);
        let decoded = html_escape::decode_html_entities(&spelled);
        let mut characters = decoded.chars();
        Some((characters.next().filter(|_| characters.next().is_none())?, skipped + end + 1))
    };
    named().or((skipped > 1).then_some(('&', skipped)))
}

/// Unicode's canonical decomposition. The crate's own also links the compatibility tables, which are 30 KB to download.
pub(crate) fn nfd(text: &str) -> Vec<char> {
    let mut parts = Vec::new();
    text.chars().for_each(|character| decompose_canonical(character, |part| parts.push(part)));
    for marks in parts.split_mut(|&part| canonical_combining_class(part) == 0) {
        sort_by_numbers(marks, |&mark| [canonical_combining_class(mark).into(), 0]);
    }
    parts
}

/// Appends a visible character's normalized form.
#[inline]
pub(super) fn push_key(character: char, key: &mut String) {
    match character {
        '\0'..='\u{BF}' | '\u{4E00}'..='\u{9FFF}' => key.push(character),
        '…' => key.push_str("..."),
        _ => decompose_canonical(character, |part| key.push(part)),
    }
}

/// Whether a space beside this character separates words.
#[inline]
pub(crate) fn is_wordy(character: char) -> bool {
    match character {
        '\0'..='\x7F' => character.is_ascii_alphanumeric() || character == '_',
        '\u{2E80}'..='\u{9FFF}' => false,
        _ => character.is_alphanumeric() || is_combining_mark(character),
    }
}

/// Whether a span of `text` would cut a word in two at `at`.
pub(crate) fn splits_word(text: &str, at: usize) -> bool {
    text[..at].ends_with(is_wordy) && text[at..].starts_with(is_wordy)
}
