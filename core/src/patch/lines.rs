//! A patch as lines, and checks on the prose, fences and heredocs around it.

use std::fmt::Display;
use std::ops::Range;

use crate::text::quote::quote;
use crate::{Error, Reason};

pub(super) const BEGIN: &str = "*** Begin Patch";
pub(super) const END: &str = "*** End Patch";

pub(super) struct Lines<'a> {
    pub(super) text: &'a str,
    /// Each without its line break.
    pub(super) all: Vec<&'a str>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, all: text.split_terminator('\n').collect() }
    }

    pub(super) fn get(&self, at: usize) -> Option<&'a str> {
        self.all.get(at).copied()
    }

    /// The byte range of these lines.
    pub(super) fn span(&self, lines: Range<usize>) -> Range<usize> {
        let start = |at: usize| {
            self.get(at).map_or(self.text.len(), |line| line.as_ptr().addr() - self.text.as_ptr().addr())
        };
        start(lines.start)..start(lines.end)
    }

    /// Whether this is output of `git format-patch` or `git log`, whose commit messages may contain anything.
    pub(super) fn is_mail(&self) -> bool {
        self.get(0).is_some_and(starts_commit)
    }

    /// Fails if lines that are about to be skipped as prose look like part of a patch.
    pub(super) fn check_prose(&self, lines: Range<usize>) -> Result<(), Error> {
        let is_part =
            |&at: &usize| is_marker(self.all[at]) || self.looks_changed(at) || self.starts_whole_file(at);
        lines.into_iter().find(is_part).map_or(Ok(()), |at| Err(self.misplaced(at)))
    }

    /// Whether a lone path precedes a fence with no patch in it, which is how Aider sends a whole file.
    fn starts_whole_file(&self, at: usize) -> bool {
        let is_path = |line: &str| {
            is_file(line)
                && line.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c))
                && !line.ends_with('.')
        };
        is_path(self.all[at].trim())
            && self.get(at + 1).is_some_and(is_fence)
            && self.all[at + 2..]
                .iter()
                .position(|line| is_fence(line) || is_marker(line))
                .is_some_and(|length| length > 0 && !is_marker(self.all[at + 2 + length]))
    }

    fn misplaced(&self, at: usize) -> Error {
        let advice = "belongs to a patch, but not to the one around it. Send one format, with each hunk under its file \
            and its header, all at one indentation.";
        self.flaw(at, advice)
    }

    /// Whether a line looks removed or added, rather than like a list item, a horizontal rule or a command's option.
    pub(super) fn looks_changed(&self, at: usize) -> bool {
        let line = self.all[at].trim_end();
        let Some(rest) = line.trim_start().strip_prefix(['-', '+']) else { return false };
        let margin = line.len() - line.trim_start().len();
        let is_paired = line[margin..].starts_with('-')
            && self
                .get(at + 1)
                .and_then(|next| next.strip_prefix(&line[..margin]))
                .is_some_and(|next| next.starts_with('+'));
        let previous = self.all[..at].last().copied().unwrap_or_default();
        let is_after_kept =
            previous.strip_prefix(' ').is_some_and(|kept| kept.starts_with(char::is_alphanumeric));
        let is_item = !is_after_kept
            && !is_marker(previous)
            && (rest
                .strip_prefix(' ')
                .is_some_and(|text| !text.starts_with([' ', '\t']) && !text.starts_with("* "))
                || rest.strip_prefix("   ").is_some_and(|text| text.starts_with(char::is_uppercase))
                || rest.trim_start_matches('-').starts_with("> "));
        let is_rule = rest.chars().all(|mark| "-+|=: ".contains(mark));
        let is_option = rest.strip_prefix('-').is_some_and(|name| name.starts_with(char::is_alphabetic))
            || previous.ends_with(" \\") && !previous.starts_with(['-', '+']);
        is_paired || (margin == 0 || line[margin..].starts_with("+  ")) && !(is_item || is_rule || is_option)
    }

    /// The refusal of a hunk's line that has no sign.
    pub(super) fn unsigned(&self, at: usize) -> Error {
        self.flaw(at, "must start with \" \" to keep it, \"-\" to remove it or \"+\" to add it.")
    }

    /// A refusal that quotes the line at `at`. `rest` completes the sentence.
    pub(super) fn flaw(&self, at: usize, rest: impl Display) -> Error {
        invalid(format_args!(
            "Line {} of the patch, {}, {rest}",
            at + 1,
            quote(self.get(at).unwrap_or_default())
        ))
    }
}

pub(super) fn invalid(message: impl Display) -> Error {
    Error::unchanged(Reason::InvalidPatch, message)
}

pub(super) fn cut_off(sign: impl Display) -> Error {
    invalid(format_args!(
        "The patch was cut off: {sign}. Send all of it again, or send it in smaller patches."
    ))
}

pub(super) fn starts_commit(line: &str) -> bool {
    let hash = line.strip_prefix("From ").or(line.strip_prefix("commit ")).and_then(|rest| rest.get(..40));
    hash.is_some_and(crate::text::hash::is_hex)
}

/// Whether a line is a marker of any patch format, even a slightly malformed or quoted one.
fn is_marker(line: &str) -> bool {
    const STARTS: [&str; 11] = [
        BEGIN,
        END,
        "*** Move to:",
        "@@",
        "diff --git",
        "diff --cc",
        "+++ ",
        "rename from ",
        "deleted file mode ",
        "<<<<<",
        ">>>>>",
    ];
    let line = line.trim().trim_start_matches("> ");
    STARTS.iter().any(|start| line.starts_with(start))
        || line.starts_with("*** ") && line.to_ascii_lowercase().contains(" file:")
        || line
            .strip_prefix("--- ")
            .is_some_and(|name| name.starts_with("a/") || is_file(name) && !name.contains(' '))
        || [">>>", "+++", "<<<", "---"].iter().any(|marks| line.starts_with(marks))
            && ["SEARCH", "REPLACE"].iter().any(|word| line.trim_end_matches('>').ends_with(word))
}

pub(super) fn is_file(word: &str) -> bool {
    let is_known = word.len() > 4 && word.ends_with("file")
        || ["LICENSE", "README", "NOTICE", "CODEOWNERS"].contains(&word);
    is_known || word.trim_end_matches('.').contains(['.', '/'])
}

/// Trims trailing whitespace, and the stars that models add at the end of V4A's `***` lines.
pub(super) fn starred(line: &str) -> &str {
    let line = line.trim_end();
    if line.trim_start().starts_with("*** ") { line.trim_end_matches('*').trim_end() } else { line }
}

/// Markdown's fences, and the tags that Aider uses instead for a file that contains such fences.
pub(super) fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    let tag = line.strip_prefix('<').and_then(|rest| rest.trim_start_matches('/').split_once('>'));
    ["```", "~~~"].iter().any(|fence| line.starts_with(fence))
        || tag.is_some_and(|(name, language)| {
            ["source", "sourcecode", "code", "codeblock", "pre"].contains(&name)
                && !language.trim_end().contains(['<', ' '])
        })
}

pub(super) fn margin_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// Tracks what may enclose a patch: a code fence, a heredoc, or V4A's begin and end markers.
#[derive(Default)]
pub(super) struct Wrapper<'a> {
    is_fenced: bool,
    /// Whether that fence says that it holds a diff.
    is_diff: bool,
    is_begun: bool,
    terminator: Option<&'a str>,
}

impl<'a> Wrapper<'a> {
    /// Consumes a line outside the patch. Fails if it looks like part of one.
    pub(super) fn pass(&mut self, lines: &Lines<'a>, at: usize) -> Result<(), Error> {
        let line = lines.all[at];
        let is_name = |word: &&str| {
            word.len() > 2
                && ["EOF", "END", "PATCH", "DIFF"].iter().any(|usual| word.contains(usual))
                && word.chars().all(|c| c.is_ascii_uppercase() || c == '_')
        };
        let opened = line
            .trim_end()
            .rsplit_once("<<")
            .map(|(_, word)| word.trim_matches([' ', '-', '\'', '"']))
            .filter(is_name);
        match self.terminator {
            _ if is_fence(line) => {
                self.is_fenced ^= true;
                self.is_diff = ["diff", "patch"].iter().any(|language| line.trim_end().ends_with(language));
            }
            _ if self.is_diff && line.starts_with(['-', '+']) => return Err(lines.misplaced(at)),
            _ if starred(line).trim_start() == [BEGIN, END][usize::from(self.is_begun)] => {
                self.is_begun ^= true
            }
            Some(word) if line.trim() == word => self.terminator = None,
            None if opened.is_some() => self.terminator = opened,
            _ => return lines.check_prose(at..at + 1),
        }
        Ok(())
    }

    pub(super) fn is_open(&self) -> bool {
        self.is_fenced || self.is_begun || self.terminator.is_some()
    }

    pub(super) fn is_closed_by(&self, line: &str) -> bool {
        is_fence(line) || starred(line).trim_start() == END || Some(line.trim()) == self.terminator
    }

    pub(super) fn check_closed(&self) -> Result<(), Error> {
        match self.terminator {
            _ if self.is_fenced => Err(cut_off("its code fence is never closed")),
            _ if self.is_begun => Err(cut_off(format_args!("it has no line \"{END}\""))),
            Some(word) => Err(cut_off(format_args!("its heredoc never reaches {word}"))),
            None => Ok(()),
        }
    }
}
