//! Quotes text for messages: truncated, with invisible characters escaped.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_normalization::char::is_combining_mark;

use super::offsets::floor_boundary;

/// Whether a reader would not see this character, or would take it for a plain space.
pub(crate) fn is_invisible(character: char) -> bool {
    character.is_control()
        || character.is_whitespace() && character != ' '
        || matches!(character,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{180E}' | '\u{200B}'..='\u{200F}'
            | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}'
            | '\u{E0000}'..='\u{E01EF}')
}

/// At most `bytes` of the text, with `…` where it is cut.
pub(crate) fn cut(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        text.into()
    } else {
        format!("{}…", &text[..floor_boundary(text, bytes)]).into()
    }
}

/// The text as a JSON string, cut if it is long.
pub(crate) fn quote(text: &str) -> String {
    quote_within(text, 160)
}

/// A path as a JSON string, with a limit that realistic paths stay under.
pub(crate) fn quote_path(path: &str) -> String {
    quote_within(path, 1000)
}

/// The text as a JSON string of about `bytes` at most, with `…` after it if it is cut.
pub(crate) fn quote_within(text: &str, bytes: usize) -> String {
    let mut taken = bytes;
    loop {
        let part = &text[..floor_boundary(text, taken)];
        let quoted = visible_json(&serde_json::to_string(part).unwrap_or_default());
        if quoted.len() <= bytes + 2 {
            return if part.len() < text.len() { quoted + "…" } else { quoted };
        }
        taken = part.len() * 3 / 4;
    }
}

/// The same JSON, with every character that could be lost in copying as an escape.
pub(crate) fn visible_json(json: &str) -> String {
    let mut visible = String::with_capacity(json.len());
    let mut previous = ' ';
    for character in json.chars() {
        // An accent after an ASCII letter looks like its composed form. Other scripts' marks are ordinary text.
        if is_invisible(character) || previous.is_ascii() && is_combining_mark(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(visible, "\\u{unit:04x}");
            }
        } else {
            visible.push(character);
            previous = character;
        }
    }
    visible
}

/// As many items as fit in `bytes`, with commas, and then how many more there are.
#[cfg(feature = "workspace")]
pub(crate) fn listed(items: impl ExactSizeIterator<Item = String>, mut bytes: usize) -> String {
    let count = items.len();
    let shown: Vec<_> = items
        .take_while(|item| bytes.checked_sub(item.len() + 2).map(|left| bytes = left).is_some())
        .collect();
    match count - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The name in `known` closest to `name`, if `name` could be a typo for it: a few letters off, the same apart from case
/// and separators, or one a prefix or suffix of the other.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| cut(name, 64).to_lowercase().replace(['_', '-', ' '], "");
    let name = plain(name);
    let likeness = |other: &'a str| {
        let own = plain(other);
        let (shorter, longer) = if own.len() < name.len() { (&own, &name) } else { (&name, &own) };
        let is_near = 3 * strsim::damerau_levenshtein(&name, &own) <= longer.chars().count()
            || shorter.len() >= 3 && (longer.starts_with(shorter) || longer.ends_with(shorter));
        is_near.then(|| (strsim::jaro_winkler(&name, &own), other))
    };
    known.into_iter().filter_map(likeness).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}
