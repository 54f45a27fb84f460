//! Variants of an edit to try: without its line numbers, or with a level of escapes undone.

use std::ops::RangeInclusive;

use super::escapes::Escapes;
use crate::Cause;
use crate::diagnose::merge::indent::indent_of;

/// An edit's old and new text, and the kinds of difference that were undone in both.
#[derive(Clone, Debug)]
pub(crate) struct EditVariant {
    pub(crate) old: String,
    pub(crate) new: String,
    pub(crate) undone: Vec<Cause>,
    /// False if the added text has another possible interpretation.
    pub(crate) is_certain: bool,
}

impl EditVariant {
    /// The edit as it was sent and, if it has line numbers, without them.
    pub(crate) fn all(old: &str, new: &str) -> Vec<Self> {
        let sent = Self { old: old.to_owned(), new: new.to_owned(), undone: Vec::new(), is_certain: true };
        let unnumbered = numbering(old).map(|(first, separator)| {
            let (old_lines, new_lines) = (old.lines().count() as u64, new.lines().count() as u64);
            let strip =
                |text| unnumber(text, separator, first.saturating_sub(1)..=first + old_lines + new_lines);
            // The new text may have been written without numbers, and have lines of its own that start with one.
            let number = new.lines().find_map(prefix).map(|(number, ..)| number);
            let is_numbered =
                number.is_some_and(|number| (first.saturating_sub(1)..first + old_lines).contains(&number));
            let (plain_old, plain_new) = (strip(old), if is_numbered { strip(new) } else { new.to_owned() });
            let is_certain =
                !is_numbered || is_numbered_throughout(new, prefix(old).is_none(), &plain_old, &plain_new);
            Self { old: plain_old, new: plain_new, undone: vec![Cause::LineNumbers], is_certain }
        });
        [sent].into_iter().chain(unnumbered).collect()
    }

    /// This variant without the escapes that `found` does not have.
    pub(crate) fn unescaped_like(&self, found: &str) -> Self {
        [Escapes::Backslashes, Escapes::Entities].into_iter().fold(self.clone(), |reading, escapes| {
            let Some(plain) = escapes.undo(&reading.old, &reading.new, found) else { return reading };
            let undone = [&reading.undone[..], &[Cause::Escapes]].concat();
            Self {
                old: plain.old,
                new: plain.new,
                undone,
                is_certain: reading.is_certain && plain.is_certain,
            }
        })
    }

    /// Whether the new text may already be indented for the document, whose first matched line has `indent`, rather
    /// than like the old text.
    pub(crate) fn may_be_indented_apart(&self, indent: &str) -> bool {
        let first = self.new.lines().next().unwrap_or_default();
        let own = indent_of(&self.old);
        own != indent
            && indent_of(first) == indent
            && !first.trim().is_empty()
            && !self.old.lines().any(|line| line == first)
    }

    /// Whether later lines of the new text are indented less than the document's `indent` for the first line, with no
    /// later shared line to show whether that is intended.
    pub(crate) fn may_lack_margin(&self, indent: &str, has_later_line: bool) -> bool {
        // A line that the caller wrapped continues at a deeper indent than it starts.
        let least = indent.len() + usize::from(!indent.is_empty() && self.old.trim().contains('\n'));
        let lacks_it = |line: &str| {
            !line.trim().is_empty() && (!line.starts_with(indent) || indent_of(line).len() < least)
        };
        !has_later_line && self.new.lines().skip(1).any(lacks_it)
    }

    /// This variant with `indent` put back on each line.
    pub(crate) fn indented(&self, indent: &str) -> Self {
        let [old, new] = [&self.old, &self.new].map(|text| {
            text.split_inclusive('\n')
                .flat_map(|line| [if line.trim().is_empty() { "" } else { indent }, line])
                .collect()
        });
        Self { old, new, undone: [&self.undone[..], &[Cause::Whitespace]].concat(), ..*self }
    }

    /// Whether a later line of the new text has the indent that the old text starts with.
    pub(crate) fn repeats_first_indent(&self) -> bool {
        let indent = |line: &str| indent_of(line).len();
        let has_it = |text: &str| {
            text.lines().skip(1).any(|line| !line.trim().is_empty() && indent(line) == indent(&self.old))
        };
        indent(&self.old) > 0 && has_it(&self.new) && !has_it(&self.old)
    }
}

/// A line's number, its separator, and the length of the whole prefix.
fn prefix(line: &str) -> Option<(u64, &str, usize)> {
    const SEPARATORS: [&str; 16] =
        ["\t", "→", " : ", " :", ": ", ":", " | ", " |", "| ", "|", " │ ", " │", "│ ", "│", "  ", " "];
    let numbered = line.trim_start_matches(' ');
    let numbered = numbered.strip_prefix('L').unwrap_or(numbered);
    let (number, rest) = numbered.split_at(numbered.bytes().take(9).take_while(u8::is_ascii_digit).count());
    let separator = SEPARATORS.into_iter().find(|own| rest.starts_with(own))?;
    Some((number.parse().ok()?, separator, line.len() - rest.len() + separator.len()))
}

/// The first line number and its separator, if the lines are numbered consecutively.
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

/// Whether every number stripped from the new text was a line number: each line had one, they never decrease, and no
/// added line lost a number of the kind that the text's own lines start with.
fn is_numbered_throughout<'a>(
    new: &'a str,
    starts_mid_line: bool,
    plain_old: &'a str,
    plain_new: &'a str,
) -> bool {
    let lines = || new.lines().zip(plain_new.lines()).filter(|(sent, _)| !sent.trim().is_empty());
    let own_separator = |line| prefix(line).map(|(_, separator, _)| separator.trim_matches(' '));
    let lacks_own = |&(sent, plain): &(&'a str, &'a str)| {
        prefix(plain).is_none()
            && plain_old.lines().any(|line| own_separator(line) == own_separator(sent))
            && !plain_old.lines().any(|line| line == plain)
    };
    lines().skip(usize::from(starts_mid_line)).all(|(sent, plain)| sent.len() > plain.len())
        && new.lines().filter_map(prefix).map(|(number, ..)| number).is_sorted()
        && !lines().filter(|(sent, _)| prefix(sent).is_some()).any(|line| lacks_own(&line))
}
