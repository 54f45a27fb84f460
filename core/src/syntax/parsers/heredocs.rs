//! Keeps the Ruby grammar's scanner from overflowing its buffer, which aborts the process.
//!
//! It does so on a heredoc's name of 256 letters, or when its state takes exactly 1,025 bytes. The state is 2 bytes, 5
//! for each open string, and 4 and the name for each open heredoc. With names of one letter it never has that size.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use regex::{Captures, Regex};

use crate::text::lines::lf_lines;

/// All that the scanner could take for the start of a heredoc.
static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(<<[-~]?)(?:"([^"<\n]+)"|'([^'<\n]+)'|`([^`<\n]+)`|([\w[:^ascii:]]+)|["'`])"#)
        .expect("the pattern is valid")
});

/// The same code at the same offsets, with a name of one letter for each heredoc. Where an opener is in fact a shift, or
/// part of a string or a comment, it stays one.
pub(super) fn with_short_heredoc_names(text: &str) -> Cow<'_, str> {
    let lines: HashSet<_> = text.lines().map(str::trim).collect();
    let mut letters = HashMap::<String, String>::default();
    let opened = OPENER.replace_all(text, |found: &Captures<'_>| {
        let name = found.iter().skip(2).flatten().next().map(|name| name.as_str());
        let short = match (name.filter(|name| lines.contains(name)), found.get(5)) {
            (Some(name), _) => {
                let next = char::from(b'A' + (letters.len() % 26) as u8).to_string();
                found[1].to_owned()
                    + &found[0][found[1].len()..].replacen(
                        name,
                        letters.entry(name.to_owned()).or_insert(next),
                        1,
                    )
            }
            // A heredoc without an end stays one, and a shift stays an operator.
            (None, Some(word)) if found[1].len() > 2 && !word.as_str().starts_with(char::is_numeric) => {
                format!("{}z", &found[1])
            }
            (None, Some(_)) if found[0].len() > 3 => "<< z".to_owned(),
            // A quote may well close a string, so all after it must stay.
            (None, _) => format!("+ {}", &found[0][2..]),
        };
        " ".repeat(found[0].len() - short.len()) + &short
    });
    if letters.is_empty() {
        return opened;
    }
    let closed = |line: &str| match letters.get(line.trim()) {
        Some(letter) => line.replacen(line.trim(), &(letter.clone() + &" ".repeat(line.trim().len() - 1)), 1),
        None => line.to_owned(),
    };
    lf_lines(&opened).into_iter().map(closed).collect()
}
