//! The new text for each match of a regular expression. The `regex` crate's own expansion would turn a misspelt group
//! into nothing, and write other tools' references out as they are.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::quote::quote;
use crate::{Error, Result};

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\$|\$\{([^{}]*)\}|\$(\w+|&|<\w+>)|\\\\[nrt0-9]|\\([nrt0-9])|\\g<(\w+)>")
        .expect("the pattern is valid")
});

/// Texts, each followed by any group.
pub(super) struct Replacement<'a>(Vec<(&'a str, Option<usize>)>);

impl<'a> Replacement<'a> {
    pub(super) fn literal(text: &'a str) -> Self {
        Self(vec![(text, None)])
    }

    pub(super) fn with_groups(text: &'a str, regex: &Regex) -> Result<Self> {
        let group = |name: &str| match name.parse() {
            Ok(number) => (number < regex.captures_len()).then_some(number),
            Err(_) => regex.capture_names().position(|own| own == Some(name)),
        };
        let (mut parts, mut from) = (Vec::new(), 0);
        for found in REFERENCE.captures_iter(text) {
            let (span, name) =
                (found.get_match().range(), found.iter().skip(1).flatten().next().map(|name| name.as_str()));
            let part = match (found[0].starts_with('$'), name.map(group)) {
                (true, None) => (&text[from..=span.start], None),
                (true, Some(Some(number))) => (&text[from..span.start], Some(number)),
                (false, None) => {
                    parts.push((&text[from..=span.start], None));
                    (&text[span.end - 1..span.end], None)
                }
                (false, Some(None)) if !found[0].ends_with(['n', 'r', 't']) => continue,
                (false, Some(None)) => {
                    return Err(Error::invalid(format!(
                        "`replacement` has the escape {}, which may mean two things. Send the line break or the tab itself, or double the backslash to write one.",
                        quote(&found[0])
                    )));
                }
                _ => {
                    return Err(Error::invalid(format!(
                        "`replacement` has {}, which names no group of `query`. Write a group as `${{1}}` or `${{name}}`, the whole match as `${{0}}`, and a dollar sign as `$$`.",
                        quote(&found[0])
                    )));
                }
            };
            parts.push(part);
            from = span.end;
        }
        parts.push((&text[from..], None));
        Ok(Self(parts))
    }

    pub(super) fn parts<'s>(&'s self, found: &'s Captures<'s>) -> impl Iterator<Item = &'s str> {
        let group = |number| found.get(number).map(|group| group.as_str());
        self.0.iter().flat_map(move |&(text, number)| [text, number.and_then(group).unwrap_or_default()])
    }
}
