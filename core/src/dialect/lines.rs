//! A patch as lines, and what stands around it.

use std::fmt::Display;
use std::ops::Range;

use crate::text::quote::quote;
use crate::{Error, Reason};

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

    /// The bytes of these lines.
    pub(super) fn span(&self, lines: Range<usize>) -> Range<usize> {
        let start = |at: usize| {
            self.get(at).map_or(self.text.len(), |line| line.as_ptr().addr() - self.text.as_ptr().addr())
        };
        start(lines.start)..start(lines.end)
    }

    /// Whether this is what `git format-patch` or `git log` writes, whose messages may hold anything.
    pub(super) fn is_mail(&self) -> bool {
        self.get(0).is_some_and(starts_commit)
    }

    /// Refuses a part of a patch among lines that would be passed over as prose.
    pub(super) fn check_prose(&self, lines: Range<usize>) -> Result<(), Error> {
        const STARTS: [&str; 8] = [
            "*** Begin Patch",
            "*** End Patch",
            "*** Add File:",
            "*** Update File:",
            "*** Delete File:",
            "@@",
            "diff --",
            "+++ ",
        ];
        let is_part = |line: &str| {
            STARTS.iter().any(|start| line.starts_with(start))
                || line.trim_start().starts_with(">>>>>") && line.trim_end().ends_with("REPLACE")
        };
        let advice = "belongs to a patch, but not to the one around it. Send one format, with each hunk under its file.";
        lines.into_iter().find(|&at| is_part(self.all[at])).map_or(Ok(()), |at| Err(self.flaw(at, advice)))
    }

    /// `rest` goes on from the line, as a sentence about it.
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

pub(super) fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence))
}

/// Follows the Markdown fence or the heredoc that a patch may stand in.
#[derive(Default)]
pub(super) struct Wrapper<'a> {
    is_fenced: bool,
    terminator: Option<&'a str>,
}

impl<'a> Wrapper<'a> {
    /// Takes a line that is no part of the patch, and says whether it opens or closes the wrapper.
    pub(super) fn pass(&mut self, line: &'a str) -> bool {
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
            _ if is_fence(line) => self.is_fenced ^= true,
            Some(word) if line.trim() == word => self.terminator = None,
            None if opened.is_some() => self.terminator = opened,
            _ => return false,
        }
        true
    }

    pub(super) fn check_closed(&self) -> Result<(), Error> {
        match self.terminator {
            _ if self.is_fenced => Err(cut_off("its code fence is never closed")),
            Some(word) => Err(cut_off(format_args!("its heredoc never reaches {word}"))),
            None => Ok(()),
        }
    }
}
