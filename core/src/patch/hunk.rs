//! A hunk, whichever format it came in, and how each format writes one.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::change::token_diff::hunks;

/// OpenAI's `apply_patch`, a unified diff, or Aider's blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "a variant's doc comment would split the tools' schema into one branch each")]
#[non_exhaustive]
pub enum PatchFormat {
    V4a,
    Unified,
    SearchReplace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sign {
    Kept,
    Removed,
    Added,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Line {
    pub(crate) sign: Sign,
    /// Without its LF, but with any CR.
    pub(crate) text: String,
}

/// Whole lines to replace, and what is said of their place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PatchHunk {
    /// The kept and removed lines.
    pub old: String,
    /// The kept and added lines.
    pub new: String,
    /// The lines that it comes after, outermost first.
    pub anchors: Vec<String>,
    /// The line at which it says that it starts, from 1.
    pub line: Option<usize>,
    /// Whether it says that it reaches the end of the file.
    pub at_end: bool,
    #[serde(skip)]
    pub(crate) lines: Vec<Line>,
    /// The text after the numbers in its header: the enclosing function, or from git the nearest one above.
    #[serde(skip)]
    pub(crate) heading: Option<String>,
    /// Whether the old and the new side are marked as having no final newline.
    #[serde(skip)]
    pub(crate) is_unended: [bool; 2],
    /// How many trailing lines were sent empty, and so may be mere separators rather than context.
    #[serde(skip)]
    pub(crate) loose_lines: usize,
    /// The old line count in its header, if the patch ends before the hunk has all the lines counted.
    #[serde(skip)]
    pub(crate) promised: Option<usize>,
    /// Its byte range in the patch.
    #[serde(skip)]
    pub(crate) source: Range<usize>,
}

impl Sign {
    /// Splits a line into its sign and text. Editors and models drop the space of an empty context line.
    pub(super) fn split(line: &str) -> Option<(Self, &str)> {
        match line.as_bytes().first() {
            None => Some((Self::Kept, line)),
            Some(b'\r') if line.len() == 1 => Some((Self::Kept, line)),
            Some(b' ') => Some((Self::Kept, &line[1..])),
            Some(b'-') => Some((Self::Removed, &line[1..])),
            Some(b'+') => Some((Self::Added, &line[1..])),
            Some(_) => None,
        }
    }
}

impl PatchHunk {
    /// An empty hunk with the line number, heading or anchor of this `@@` line.
    pub(super) fn under(header: &str) -> Self {
        let (line, rest) =
            (numbers(header).map(|(line, _)| line), header.strip_prefix("@@").unwrap_or_default().trim());
        let named = |name: &str| {
            Some(name.trim_end_matches("@@").trim().to_owned()).filter(|name| !["", "..."].contains(&&**name))
        };
        // Models also write placeholders for the numbers, such as `-X,Y +X,Y`.
        let (place, after) = rest.split_once("@@").unwrap_or((rest, ""));
        let is_place = match place.split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["..."] => true,
            [old, new] => old.len() > 1 && old.starts_with('-') && new.starts_with('+'),
            _ => false,
        };
        match line {
            Some(_) => Self { line, heading: named(after), ..Self::default() },
            None => Self {
                anchors: named(if is_place { after } else { rest }).into_iter().collect(),
                ..Self::default()
            },
        }
    }

    /// The hunk that turns some whole lines into others.
    pub(crate) fn between(old: &[&str], new: &[&str]) -> Self {
        let (mut hunk, mut from) = (Self::default(), 0);
        let mut add = |sign, lines: &[&str]| lines.iter().for_each(|line| hunk.push(sign, line));
        for changed in hunks(old, new) {
            add(Sign::Kept, &old[std::mem::replace(&mut from, changed.old.end)..changed.old.start]);
            add(Sign::Removed, &old[changed.old]);
            add(Sign::Added, &new[changed.new]);
        }
        add(Sign::Kept, &old[from..]);
        hunk
    }

    pub(super) fn push(&mut self, sign: Sign, text: &str) {
        for (side, other) in [(&mut self.old, Sign::Added), (&mut self.new, Sign::Removed)] {
            side.extend((sign != other).then_some([text, "\n"]).into_iter().flatten());
        }
        self.lines.push(Line { sign, text: text.to_owned() });
    }

    /// Adds a patch line that starts with its sign. None if it has no sign.
    pub(super) fn push_signed(&mut self, line: &str) -> Option<Sign> {
        let (sign, text) = Sign::split(line)?;
        self.loose_lines = if line.is_empty() { self.loose_lines + 1 } else { 0 };
        self.push(sign, text);
        Some(sign)
    }

    /// Applies git's `\ No newline at end of file` to the last line.
    pub(super) fn end_without_newline(&mut self) {
        // An empty line is nothing but its newline.
        let Some(sign) = self.lines.last().filter(|line| !line.text.is_empty()).map(|line| line.sign) else {
            return;
        };
        for (side, (text, other)) in
            [(&mut self.old, Sign::Added), (&mut self.new, Sign::Removed)].into_iter().enumerate()
        {
            if sign != other && !std::mem::replace(&mut self.is_unended[side], true) {
                text.pop();
            }
        }
        self.at_end = true;
    }

    /// Whether it has only context lines, and so only serves to locate the next hunk.
    pub(crate) fn is_context(&self) -> bool {
        self.lines.iter().all(|line| line.sign == Sign::Kept)
    }

    pub(crate) fn old_lines(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.lines.iter().filter(|line| line.sign != Sign::Added).map(|line| &*line.text)
    }

    /// A copy without the trailing empty lines. `trailing_blanks` keeps its value.
    pub(crate) fn tightened(&self) -> Self {
        let mut tight = Self { old: String::new(), new: String::new(), lines: Vec::new(), ..self.clone() };
        self.lines[..self.lines.len() - self.loose_lines]
            .iter()
            .for_each(|line| tight.push(line.sign, &line.text));
        tight
    }

    pub(crate) fn write(&self, format: PatchFormat) -> String {
        let signed = |line: &Line| format!("{}{}\n", [' ', '-', '+'][line.sign as usize], line.text);
        let mut body: Vec<_> = self.lines.iter().map(signed).collect();
        match format {
            PatchFormat::SearchReplace => {
                let has_marks = self
                    .lines
                    .iter()
                    .any(|line| ["<<<<<", "=====", ">>>>>"].iter().any(|marks| line.text.starts_with(marks)));
                let [start, divider, end] =
                    ["<", "=", ">"].map(|mark| mark.repeat(if has_marks { 9 } else { 7 }));
                format!("{start} SEARCH\n{}{divider}\n{}{end} REPLACE\n", self.old, self.new)
            }
            PatchFormat::V4a => {
                let anchors: String = self.anchors.iter().map(|anchor| format!("@@ {anchor}\n")).collect();
                let end = if self.at_end { "*** End of File\n" } else { "" };
                format!("{}{}{end}", if anchors.is_empty() { "@@\n" } else { &anchors }, body.concat())
            }
            PatchFormat::Unified => {
                let sides = [Sign::Added, Sign::Removed];
                let mut last = sides.map(|other| self.lines.iter().rposition(|line| line.sign != other));
                (0..2).filter(|&side| !self.is_unended[side]).for_each(|side| last[side] = None);
                for (_, line) in body.iter_mut().enumerate().filter(|(at, _)| last.contains(&Some(*at))) {
                    line.push_str("\\ No newline at end of file\n");
                }
                let [old, new] =
                    sides.map(|other| self.lines.iter().filter(|line| line.sign != other).count());
                let place = self.line.map_or("...".to_owned(), |line| format!("-{line},{old} +{line},{new}"));
                let name = self.heading.as_ref().or(self.anchors.last()).map(|name| format!(" {name}"));
                format!("@@ {place} @@{}\n{}", name.unwrap_or_default(), body.concat())
            }
        }
    }
}

/// Parses `@@ -line,old +line,new @@` into the old start line and both counts.
pub(super) fn numbers(header: &str) -> Option<(usize, [usize; 2])> {
    let mut words = header.strip_prefix("@@")?.split_whitespace();
    let mut side = |sign: char| {
        let range = words.next()?.strip_prefix(sign)?.trim_end_matches('@');
        let (line, count) = range.split_once(',').unwrap_or((range, "1"));
        Some((line.parse::<u32>().ok()? as usize, count.parse::<u32>().ok()? as usize))
    };
    let ((line, old), (_, new)) = (side('-')?, side('+')?);
    // With no old lines, the number is that of the line before.
    Some((line + usize::from(old == 0), [old, new]))
}
