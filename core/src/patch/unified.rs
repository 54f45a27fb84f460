//! Unified diffs, as git and `diff -u` write them, and as models do.
//!
//! ```text
//! file = ["diff --git" fact*] ["--- " name "+++ " name hunk*]
//! hunk = "@@" [numbers] "@@" ((" " | "-" | "+" | "\") text)+
//! ```
//!
//! Git's line counts are trusted. A model's only help to tell a removed line from a header, and to detect truncation.

use super::header::{GIT, Header, is_binary, names_at};
use super::hunk::{PatchHunk, Sign, numbers};
use super::lines::{Lines, Wrapper, cut_off, is_fence, margin_of, starts_commit};
use super::operation::{PatchAction, PatchOperation};
use crate::Result;

pub(super) fn starts(lines: &Lines<'_>, at: usize) -> bool {
    lines.all[at].starts_with(GIT) || names_at(lines, at) || is_binary(lines.all[at])
}

/// Like [`starts`], at any indentation.
pub(super) fn starts_indented(lines: &Lines<'_>, at: usize) -> bool {
    let (line, next) = (lines.all[at], lines.get(at + 1).unwrap_or_default());
    let next = next.strip_prefix(margin_of(line)).unwrap_or_default();
    starts(&Lines { text: "", all: vec![line.trim_start(), next] }, 0)
}

struct Parser<'a> {
    lines: &'a Lines<'a>,
    at: usize,
    wrapper: Wrapper<'a>,
    is_in_prose_file: bool,
}

pub(super) fn parse(lines: &Lines<'_>) -> Result<Vec<PatchOperation>> {
    let (mut parser, mut operations) =
        (Parser { lines, at: 0, wrapper: Wrapper::default(), is_in_prose_file: false }, Vec::new());
    let (is_mail, mut commits) = (lines.is_mail(), 0);
    while let Some(line) = lines.get(parser.at) {
        if if is_mail { line.starts_with(GIT) } else { starts(lines, parser.at) } {
            let start = parser.at;
            let header = Header::parse(lines, &mut parser.at)?;
            if commits > 1 && header.action == Some(PatchAction::Copy) {
                return Err(lines
                    .flaw(start, "copies a file in a later commit of a series. Send one commit at a time."));
            }
            operations.push(parser.file(header, start)?);
            continue;
        } else if line.starts_with("--- ") && parser.at + 1 == lines.all.len() {
            return Err(cut_off("it ends in a file's header"));
        } else if !is_mail || line.starts_with("diff --") {
            parser.wrapper.pass(lines, parser.at)?;
        }
        commits += usize::from(starts_commit(line));
        parser.at += 1;
    }
    parser.wrapper.check_closed().map(|()| operations)
}

impl Parser<'_> {
    fn file(&mut self, header: Header, start: usize) -> Result<PatchOperation> {
        let Header { path, to, other_paths, action, executable, blobs, is_exact, has_text, .. } = header;
        let has_names = self.at >= start + 2 && names_at(self.lines, self.at - 2);
        self.is_in_prose_file = path
            .as_ref()
            .is_some_and(|path| [".md", ".mdx", ".rst", ".txt"].iter().any(|end| path.ends_with(end)));
        let mut hunks = Vec::new();
        if has_names
            && !is_exact
            && self.is_signed(self.at)
            && !self.lines.all[self.at].is_empty()
            && !self.is_next_file(self.at)
        {
            hunks.push(self.hunk("@@", self.at, is_exact)?);
        }
        while let Some(next) =
            self.next_filled(self.at).filter(|&next| self.lines.all[next].starts_with("@@"))
        {
            self.at = next;
            hunks.push(self.hunk(self.lines.all[next], next + 1, is_exact)?);
        }
        let path = path.ok_or_else(|| {
            self.lines.flaw(start, "does not name one file. Add its \"--- \" and \"+++ \" lines.")
        })?;
        let op = action.unwrap_or(PatchAction::Edit);
        let needs_hunks = op == PatchAction::Edit && executable.is_none()
            || has_text
            || has_names && is_exact
            || op == PatchAction::Write && (has_names || !is_exact && self.next_filled(self.at).is_none());
        let ends_in_an_addition =
            |hunk: &PatchHunk| hunk.lines.last().is_some_and(|line| line.sign == Sign::Added) && !hunk.at_end;
        let is_unended = is_exact && self.at == self.lines.all.len() && !self.lines.text.ends_with('\n');
        let may_be_cut = hunks
            .last()
            .is_some_and(|hunk| hunk.promised.is_some() || is_unended && ends_in_an_addition(hunk));
        if hunks.is_empty() && needs_hunks {
            return Err(match self.next_filled(self.at) {
                None => cut_off("its last file has no hunk"),
                Some(next) => self.lines.flaw(next, "must be a hunk's first line, which starts with \"@@\"."),
            });
        } else if op != PatchAction::Write {
            return Ok(PatchOperation {
                to,
                hunks,
                executable,
                other_paths,
                blobs,
                may_be_cut,
                ..PatchOperation::new(op, path)
            });
        } else if hunks.iter().any(|hunk| hunk.old_lines().any(|line| !line.is_empty())) {
            return Err(self
                .lines
                .flaw(start, "starts a new file, so each of its lines must start with \"+\"."));
        }
        let text =
            hunks.iter().map(|hunk| &hunk.new[..hunk.new.len().saturating_sub(hunk.loose_lines)]).collect();
        Ok(PatchOperation { executable, blobs, may_be_cut, ..PatchOperation::write(path, text) })
    }

    fn next_filled(&self, from: usize) -> Option<usize> {
        (from..self.lines.all.len()).find(|&at| !self.lines.all[at].is_empty())
    }

    /// Parses the hunk whose lines start at `body`. `header` is passed in because models omit the first hunk's.
    fn hunk(&mut self, header: &str, body: usize, is_exact: bool) -> Result<PatchHunk> {
        let (start, counted) = (self.at, numbers(header));
        let by_counts = counted.and_then(|(_, counts)| self.counted_end(counts, is_exact));
        let is_body = |&at: &usize| self.is_signed(at) && !self.is_next_file(at);
        let end = by_counts.unwrap_or_else(|| (body..).find(|at| !is_body(at)).unwrap_or(body));
        let mut hunk = PatchHunk::under(header);
        for line in &self.lines.all[body..end] {
            if hunk.push_signed(line).is_none() {
                hunk.end_without_newline();
            }
        }
        self.at = end;
        if !hunk.old_lines().any(|line| !line.is_empty() || by_counts.is_some())
            && counted.is_some_and(|(_, [old, _])| old > 0)
            && hunk.old.len() == hunk.loose_lines
        {
            // Its header counts old lines that it does not have, so its line number is unreliable.
            hunk.line = None;
        }
        if by_counts.is_some() {
            hunk.loose_lines = 0;
        }
        // Leave out the trailing blank lines, so that they still follow a suggestion that replaces the hunk.
        hunk.source = self.lines.span(start..end - hunk.loose_lines);
        if !self.lines.is_mail() {
            let is_short = counted.is_some_and(|(_, [_, new])| {
                by_counts.is_none() && hunk.new.lines().count() < new + hunk.loose_lines
            });
            let ends_in = hunk.lines[..hunk.lines.len() - hunk.loose_lines].last().map(|line| line.sign);
            self.check_no_stray_line(
                by_counts.is_some(),
                is_short,
                self.is_in_prose_file && ends_in == Some(Sign::Added),
            )?;
        }
        match (self.next_filled(end), counted) {
            (None, _) if hunk.lines.is_empty() => Err(cut_off("its last hunk has no lines")),
            _ if hunk.lines.len() == hunk.loose_lines => {
                Err(self.lines.flaw(start, "has no lines after it."))
            }
            (None, Some((_, counts))) if by_counts.is_none() => self.last_hunk(hunk, counts, is_exact),
            _ => Ok(hunk),
        }
    }

    fn is_signed(&self, at: usize) -> bool {
        self.lines.get(at).is_some_and(|line| Sign::split(line).is_some() || line.starts_with("\\ "))
    }

    fn is_next_file(&self, at: usize) -> bool {
        let is_deleted = || self.lines.all[at + 1].starts_with("+++ /dev/null");
        names_at(self.lines, at)
            && (self.lines.get(at + 2).is_none_or(|line| line.starts_with("@@")) || is_deleted())
    }

    /// Where the hunk ends according to its line counts, unless the lines there show that the counts are wrong.
    fn counted_end(&self, mut left: [usize; 2], is_exact: bool) -> Option<usize> {
        let mut at = self.at + 1;
        while left != [0, 0] || self.lines.get(at).is_some_and(|line| line.starts_with("\\ ")) {
            if !self.is_signed(at) || !is_exact && self.is_next_file(at) {
                return None;
            } else if let Some((sign, _)) = Sign::split(self.lines.all[at]) {
                left = [
                    left[0].checked_sub(usize::from(sign != Sign::Added))?,
                    left[1].checked_sub(usize::from(sign != Sign::Removed))?,
                ];
            }
            at += 1;
        }
        // `git format-patch` signs off with "-- ".
        let goes_on = |next: usize| {
            let is_prose = self.lines.all[next] == "-- " && is_exact || next > at && self.is_bullet(next);
            self.is_signed(next) && !self.is_next_file(next) && !is_prose
        };
        self.next_filled(at).is_none_or(|next| !goes_on(next)).then_some(at)
    }

    fn is_bullet(&self, at: usize) -> bool {
        self.lines.all[at].starts_with(['-', '+']) && !self.lines.looks_changed(at)
    }

    /// Fails on a hunk line that has lost its sign, which would end the hunk and let the rest pass as prose. With
    /// `may_be_text`, a line that reads as prose could be content of the file.
    fn check_no_stray_line(&self, is_counted: bool, is_short: bool, may_be_text: bool) -> Result<()> {
        let Some(stray) = self.next_filled(self.at) else { return Ok(()) };
        let is_next_part = |at: usize| starts(self.lines, at) || self.lines.all[at].starts_with("@@");
        let is_prose = |&at: &usize| {
            let goes_on = at + 1 < self.lines.all.len() && self.lines.looks_changed(at + 1);
            !is_next_part(at) && (!is_fence(self.lines.all[at]) || goes_on && !is_next_part(at + 1))
        };
        let (line, is_set_off) = (self.lines.all[stray], self.lines.all[stray - 1].is_empty());
        let is_change = |at: usize| {
            self.lines.all[at].starts_with(['+', '-']) && !((is_counted || is_set_off) && self.is_bullet(at))
        };
        let is_label =
            self.next_filled(stray + 1).is_some_and(|next| starts(self.lines, next)) && line.contains('.');
        let is_about_files = ["diff ", "Index: ", "Only in ", "Common subdirectories: ", "-- "]
            .iter()
            .any(|start| line.starts_with(start));
        let rest = || {
            (stray..self.lines.all.len()).take_while(|&at| !is_next_part(at) && !is_fence(self.lines.all[at]))
        };
        let has_code = || rest().any(|at| is_code(self.lines.all[at]));
        let is_own = !(is_next_part(stray) || self.wrapper.is_closed_by(line) || is_about_files)
            && match (is_counted, is_set_off) {
                (true, true) => !is_label && has_code(),
                (true, false) => {
                    !(is_sentence(line) && !may_be_text
                        || is_label
                        || line.starts_with("</") && !self.wrapper.is_open())
                }
                (false, true) => {
                    is_short
                        || !is_label
                            && (self.wrapper.is_open() || !starts_as_prose(line) || has_code() || may_be_text)
                }
                (false, false) => true,
            };
        match is_own || (stray..self.lines.all.len()).take_while(is_prose).any(is_change) {
            true => Err(self.lines.unsigned(stray)),
            false => Ok(()),
        }
    }

    /// Checks a final hunk whose counts are wrong. Models miscount, but a truncated patch looks much the same.
    fn last_hunk(&self, hunk: PatchHunk, counts: [usize; 2], is_exact: bool) -> Result<PatchHunk> {
        let has = [Sign::Added, Sign::Removed]
            .map(|other| hunk.lines.iter().filter(|line| line.sign != other).count());
        if has[0] > counts[0] || has[1] > counts[1] {
            return Ok(hunk);
        }
        let ends_in = hunk.lines[hunk.lines.len() - hunk.loose_lines - 1].sign;
        let lacks_additions = counts[1] - has[1] > counts[0] - has[0];
        if is_exact
            || ends_in == Sign::Removed && lacks_additions
            || ends_in != Sign::Kept && !self.lines.text.ends_with('\n')
        {
            let [old, new] = counts;
            return Err(cut_off(format_args!(
                "its last hunk counts {old} old and {new} new lines, and has {} and {}",
                has[0], has[1]
            )));
        }
        Ok(PatchHunk { promised: Some(counts[0]), ..hunk })
    }
}

/// Whether a line starts as a sentence, a heading or a list's item does.
fn starts_as_prose(line: &str) -> bool {
    let word = line.split(' ').next().unwrap_or_default().trim_end_matches([',', '.', ':', '!', ')']);
    let is_word = word.starts_with(|first: char| !first.is_lowercase())
        && word.chars().all(|c| c.is_alphanumeric() || "'’".contains(c));
    (is_word || line.starts_with(['#', '*', '`', '>']) || !line.is_ascii()) && !line.contains(" = ")
}

/// Whether a line is certainly code. Prose would put code between backticks.
fn is_code(line: &str) -> bool {
    let (text, word) = (line.trim_end(), line.split(' ').next().unwrap_or_default());
    let is_keyword =
        word.len() > 2 && word.chars().all(|c| c.is_ascii_uppercase()) && text.ends_with([']', '"']);
    let is_statement =
        ["):", "{", "}", ");", "()"].iter().any(|end| text.ends_with(end)) || text.contains(" = ");
    !text.contains('`')
        && !text.starts_with(['-', '+', '*'])
        && (is_keyword || is_statement && !text.starts_with(char::is_uppercase))
}

fn is_sentence(line: &str) -> bool {
    starts_as_prose(line) && line.trim_end().ends_with(['.', ':', '!', '?', '。'])
}
