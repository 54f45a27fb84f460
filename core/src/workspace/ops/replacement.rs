//! The new text for each match of a regular expression. The `regex` crate's own expansion would turn a misspelt group
//! into nothing, and write other tools' references out as they are.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::quote::quote;
use crate::{Error, Result};

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\$|\$\{([^{}]*)\}|\$(\w+|&|<\w+>)|\\([0-9])|\\g<(\w+)>").expect("the pattern is valid")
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
            parts.push(match (found[0].starts_with('$'), name.map(group)) {
                (true, None) => (&text[from..=span.start], None),
                (true, Some(Some(number))) => (&text[from..span.start], Some(number)),
                (false, Some(None)) => continue,
                _ => {
                    return Err(Error::invalid(format!(
                        "`replacement` has {}, which names no group of `query`. Write a group as `${{1}}` or `${{name}}`, the whole match as `${{0}}`, and a dollar sign as `$$`.",
                        quote(&found[0])
                    )));
                }
            });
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
