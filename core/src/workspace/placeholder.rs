//! Notices a comment that stands in for the lines that an edit deletes.

use std::sync::LazyLock;

use regex::Regex;

use super::draft::Draft;
use super::refusals::about;
use crate::change::between::line_hunks;
use crate::text::quote::quote;
use crate::{Error, Reason, Result};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix) ^ (?: (?://+ | \#+ | \{?/\*+ | <!-- | -- | ;+ | % | \[ | \() \s* (?:
            (?:\.\.\.|…) \s* (?: \*/\}? | --> )? $
          | (?:\.\.\.|…) \s .{0,40} \b KEPT \b
          | [(\[]? (?:keep\s)? (?:the\s)? KEPT \b .{0,60} (?:\.\.\.|…)
          | [(\[]? (?:the\s)? (?:rest\sof|remaining|existing|previous|original|other) (?:\s\w+){1,4} \s
            (?:(?:goes\s)?here | unchanged | (?:remains?|stays?)\s(?:the\s)?same | omitted | as\sbefore) \W* $
          | [(\[]? (?:the\s)? rest\sof\s (?:the\s|your\s)? (?:code|file|function|class|method|implementation|page) \W* $
        ) | \(? (?:\.\.\.|…) \s+ \(? (?:the\s)? KEPT \s \w )";
    let kept = "(?:rest|remaining|remains|existing|unchanged|same|previous|original|other|omitted)";
    Regex::new(&pattern.replace("KEPT", kept)).expect("the pattern is valid")
});

/// The placeholder that `new` has in place of lines of `old`, and how many those are.
fn find<'a>(old: &str, new: &'a str) -> Option<(&'a str, usize)> {
    let is_one = |line: &&str| line.len() < 200 && PLACEHOLDER.is_match(line.trim());
    let hunks = line_hunks(old, new);
    let had = hunks.iter().any(|hunk| old[hunk.old.clone()].lines().any(|line| is_one(&line)));
    hunks.into_iter().filter(|_| !had).find_map(|hunk| {
        let line = new[hunk.new.clone()].lines().find(is_one)?;
        let deleted = old[hunk.old].lines().filter(|line| !line.trim().is_empty()).count();
        // Three dots alone are common in examples, and count only where the text shrinks.
        let least = if line.contains(char::is_alphabetic) { 0 } else { new[hunk.new].lines().count() };
        (deleted > least).then_some((line.trim(), deleted))
    })
}

impl Draft<'_> {
    /// Only a model writes these, so only the tools ask.
    pub(crate) fn refuse_placeholders(&self) -> Result<()> {
        let refusals = self.entries.iter().filter(|entry| entry.from.is_some() && entry.to.is_some() && entry.is_edited()).filter_map(|entry| {
            let [old, new] = [&entry.original, entry.now()].map(|content| self.rules.encodings.text(entry.path(), &content.bytes).ok());
            let (old, new) = (old?, new?);
            let (line, deleted) = find(&old, &new)?;
            let rest = format!(
                "would have the placeholder {} in place of {deleted} of its lines. Nothing fills it in: write those lines out, or change only the part that differs.",
                quote(line)
            );
            Some(about(Reason::InvalidInput, entry.path(), rest))
        });
        Error::if_any(refusals.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn a_placeholder_is_told_from_a_comment() {
        let stands_in = |line: &str| find("a\nb\nc\nd\n", &format!("a\n  {line}\nd\n")).is_some();
        let placeholders = [
            "// ... rest of the code unchanged",
            "# ... existing code ...",
            "/* ... */",
            "// ...",
            "<!-- Rest of the page remains the same -->",
            "/* rest of the styles unchanged */",
            "<!-- rest of the file -->",
            "// Rest of the function remains the same",
            "{/* existing JSX... */}",
            "... rest of code",
            "# (other methods unchanged)",
        ];
        for line in placeholders {
            assert!(stands_in(line), "{line}");
        }
        for line in [
            "...",
            "...rest,",
            "// Wait for the rest of the data.",
            "# Existing users keep their plan",
            "[...other]",
            "## Other methods",
            "// Loading...",
            "(...rest) => 1",
        ] {
            assert!(!stands_in(line), "{line}");
        }
        assert_eq!(find("a\nd\n", "a\n// ... existing code\nd\n"), None);
        assert_eq!(find("a\n// ... old\n// ... existing code\n", "b\n  // ... existing code\n"), None);
    }
}
