//! Detects what a model writes into a text by mistake: a placeholder for lines that it drops, the numbers and notices
//! of a read, the tags of its own tool call, and escapes for its line breaks.

mod placeholder;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::change::text_diff::line_hunks;
use crate::change::token_diff::{Hunk, place};
use crate::text::quote::quote;
use placeholder::stands_in;

const CALL_TAGS: [&str; 18] = [
    "text",
    "file",
    "patch",
    "arguments",
    "content",
    "invoke",
    "parameter",
    "function_calls",
    "function",
    "tool_call",
    "tool_use",
    "arg_value",
    "file_text",
    "new_str",
    "new_string",
    "write_to_file",
    "write_file",
    "replace_in_file",
];

static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *([0-9]{1,9})(\t|→| ?\| ?|: ?)(.*)"));
static NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(\[version [0-9a-f]{12}\]|\[Cut (at|inside) line [0-9]+ of [0-9]+\. .*\]|\[Cell [0-9]+: (code|markdown|raw)(, id ".*")?\]|Here's the result of running `cat -n` on .*:)$"#,
    )
});
static CLOSING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\S)(?:</((?:\w+:)?(\w+))>(?:</[\w:]+>)*|<\|\w*tool_call\w*\|>)\s*$"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Each is the end of a sentence about the text.
pub(super) enum Artifact {
    Certain(String),
    /// The text may be intended.
    Possible(String),
}

/// Some lines that a change removes, and those that it adds in their place.
struct Part<'a> {
    old: &'a str,
    new: &'a str,
    /// The number of its first line, before and after.
    lines: [usize; 2],
}

/// `path` tells the kind of text. `old` is empty for a new one.
pub(super) fn find(path: &str, old: &str, new: &str) -> Option<Artifact> {
    let extension = path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    // What is in a page's code fences is an example, and may show any of these.
    let examples = if ["md", "mdx", "markdown"].contains(&&*extension) { fenced(new) } else { Vec::new() };
    let is_own = |line: &str| {
        let at = place(new, line).start;
        examples
            .get(examples.partition_point(|example| example.end <= at))
            .is_none_or(|example| at < example.start)
    };
    let parts = parts(old, new);
    let added = || parts.iter().flat_map(|part| part.new.lines()).filter(|line| is_own(line));
    let found = stands_in(parts.iter().map(|part| [part.old, part.new]), &is_own);
    let placeholder = found.filter(|&(_, deleted)| deleted > 0).map(|(line, deleted)| {
        format!(
            "would have the placeholder {} in place of {deleted} of its lines. Nothing fills it in: write those lines out, or change only the part that differs. A comment that is meant so can be added by a call that removes nothing.",
            quote(line)
        )
    });
    let idle = || {
        Some(Artifact::Possible(format!("has the placeholder {}, which nothing fills in.", quote(found?.0))))
    };
    let copied = || {
        let numbers =
            parts.iter().filter_map(|part| numbered(part, old, &extension)).find(|line| is_own(line));
        let line = numbers.or_else(|| {
            added().find(|line| line.starts_with(['[', 'H']) && NOTICE.is_match(line) && !old.contains(line))
        })?;
        Some(format!(
            "would have {}, as a read shows it. Line numbers and notices are no part of a file: send the text without them. A table needs a heading.",
            quote(line)
        ))
    };
    let tag = || {
        let tag = stray_tag(
            parts.iter().flat_map(|part| last_lines(part.new)).filter(|line| is_own(line)),
            old,
            new,
        )?;
        Some(format!(
            "would have {tag}, which closes nothing in it and looks like the end of your tool call. Send the text without it."
        ))
    };
    let section = || {
        let line = added().find(|line| {
            ["*** Add File: ", "*** Update File: ", "*** End Patch"]
                .iter()
                .any(|start| line.starts_with(start))
        });
        let line = line.filter(|_| !new.contains("*** Begin Patch") && !old.contains("\n*** "))?;
        Some(format!(
            "would have {}, which is a line of your patch. Send it with no \"+\" before it.",
            quote(line)
        ))
    };
    let certain = placeholder.or_else(copied).or_else(tag).or_else(section).map(Artifact::Certain);
    certain
        .or_else(|| parts.iter().filter(|_| extension != "tex").find_map(|part| escaped(part, new, &is_own)))
        .or_else(idle)
}

/// Changes with only blank lines and brackets between them are merged.
fn parts<'a>(old: &'a str, new: &'a str) -> Vec<Part<'a>> {
    let mut hunks = line_hunks(old, new);
    hunks.dedup_by(|next, last| {
        let is_joined = !old[last.old.end..next.old.start].contains(char::is_alphanumeric);
        if is_joined {
            (last.old.end, last.new.end) = (next.old.end, next.new.end);
        }
        is_joined
    });
    let (mut lines, mut from) = ([1; 2], [0; 2]);
    let part = |hunk: Hunk| {
        for (side, (text, start)) in [(old, hunk.old.start), (new, hunk.new.start)].into_iter().enumerate() {
            lines[side] +=
                bytecount::count(&text.as_bytes()[std::mem::replace(&mut from[side], start)..start], b'\n');
        }
        Part { old: &old[hunk.old], new: &new[hunk.new], lines }
    };
    hunks.into_iter().map(part).collect()
}

/// The bytes of Markdown's code fences.
fn fenced(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut open) = (Vec::new(), None);
    for line in text.lines() {
        let (at, line) = (place(text, line).start, line.trim());
        let marks = &line[..line.len() - line.trim_start_matches(['`', '~']).len()];
        match open {
            Some((start, fence)) if marks == line && marks.starts_with(fence) => {
                spans.push(start..at);
                open = None;
            }
            None if marks.len() >= 3 && !line[marks.len()..].contains('`') => open = Some((at, marks)),
            _ => {}
        }
    }
    spans
}

/// The first of some added lines that start with rising numbers, as in a read's output. Numbers may be data, so more evidence is
/// needed: they are the lines' own numbers, or every line has one, or the text after them is what the change removes.
fn numbered<'a>(part: &Part<'a>, old: &str, extension: &str) -> Option<&'a str> {
    let split = |line: &'a str| {
        let found = NUMBERED.captures(
            Some(line).filter(|line| line.trim_start().starts_with(|first: char| first.is_ascii_digit()))?,
        )?;
        let [number, mark, rest] = found.extract().1;
        Some((number.parse::<usize>().ok()?, mark, rest))
    };
    let lines: Vec<_> =
        part.new.lines().enumerate().filter_map(|(at, line)| Some((at, line, split(line)?))).collect();
    if lines.is_empty() || ["tsv", "tab", "csv", "psv", "dat"].contains(&extension) {
        return None;
    }
    let removed: HashSet<_> = part.old.lines().filter(|line| line.contains(char::is_alphanumeric)).collect();
    let runs = lines.chunk_by(|a, b| b.2.0 == a.2.0 + 1 && a.2.1.trim() == b.2.1.trim());
    let is_copied = |run: &&[(usize, &str, (usize, &str, &str))]| {
        let (at, _, (number, mark, _)) = run[0];
        let repeated = run.iter().filter(|(.., (.., rest))| removed.contains(rest)).count();
        let is_own = part.lines.contains(&number.wrapping_sub(at)) && (run.len() > 1 || !old.is_empty());
        let is_all = old.is_empty() && number > 0 && run.len() > 1 && run.len() == part.new.lines().count();
        let has_such =
            || old.lines().any(|line| NUMBERED.captures(line).is_some_and(|found| found[2] == *mark));
        let may_be_data =
            ["txt", "md", "log", "yaml", "yml"].contains(&extension) && !run[0].1.starts_with([' ', '0']);
        (repeated > 1
            || is_all && !may_be_data
            || matches!(mark, "\t" | "→") && (repeated > 0 || is_own || is_all))
            && !has_such()
    };
    runs.take(100).find(is_copied).map(|run| run[0].1)
}

/// The lines in which an argument's end may be: the last that does not start with a tag, and those after it.
fn last_lines(text: &str) -> impl Iterator<Item = &str> {
    let tags = text
        .lines()
        .rev()
        .take_while(|line| line.trim().is_empty() || line.trim_start().starts_with('<'))
        .count();
    text.lines().rev().take(tags + 1)
}

/// A tool call's tag that ends one of these lines, if the change leaves more of them unopened.
fn stray_tag<'a>(lines: impl Iterator<Item = &'a str>, old: &str, new: &str) -> Option<String> {
    let mut tried = HashSet::new();
    lines.filter(|line| line.contains('<')).filter_map(|line| CLOSING.captures(line)).find_map(|found| {
        let Some((tag, name)) =
            found.get(1).zip(found.get(2)).map(|(tag, name)| (tag.as_str(), name.as_str()))
        else {
            return found[0]
                .rfind("<|")
                .map(|at| found[0][at..].trim_end().to_owned())
                .filter(|token| !old.contains(token));
        };
        let closing = format!("</{tag}>");
        let unopened = |text: &str| {
            text.matches(&closing).count().saturating_sub(text.matches(&format!("<{tag}")).count())
        };
        (CALL_TAGS.contains(&name) && tried.insert(tag) && unopened(new) > unopened(old)).then_some(closing)
    })
}

/// A line that has `\n` outside any quotes, where the text had, or needs, line breaks.
fn escaped(part: &Part<'_>, whole: &str, is_own: &dyn Fn(&str) -> bool) -> Option<Artifact> {
    let mut lines = part.new.lines().filter(|line| line.contains("\\n") && is_own(line)).peekable();
    lines.peek()?;
    let removed: HashSet<_> =
        part.old.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)).collect();
    lines.filter(|_| !part.old.contains("\\n") || !whole.contains('\n')).find_map(|line| {
        let (breaks, start) = (bare_escapes(line), quote(line));
        let repeated = line.split("\\n").filter(|piece| removed.contains(piece.trim_end_matches("\\r").trim())).count();
        match breaks {
            0 => None,
            _ if repeated > 1 || breaks > 1 && line.len() == whole.len() => Some(Artifact::Certain(format!(
                "would have the one line {start}, with a backslash and an n for each line break. Send real line breaks; a line that is meant so must end in one."
            ))),
            _ => (repeated > 0 || breaks > 2)
                .then(|| Artifact::Possible(format!("has the escape \\n outside any string in {start}. If you meant line breaks, send real ones."))),
        }
    })
}

fn bare_escapes(line: &str) -> usize {
    let (mut count, mut quote, mut previous, mut characters) = (0, None, ' ', line.chars());
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) => count += usize::from(characters.next() == Some('n') && quote.is_none()),
            ('"' | '`', None) => quote = Some(character),
            // An apostrophe follows a word, and a string's prefix is one letter.
            ('\'', None) if !previous.is_alphanumeric() || "bfr".contains(previous) => {
                quote = Some(character)
            }
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        previous = character;
    }
    count
}
