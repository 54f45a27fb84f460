//! Unified diffs, as git and `diff -u` write them, and as models do.
//!
//! ```text
//! file = ["diff --git" fact*] ["--- " name "+++ " name hunk*]
//! hunk = "@@" [numbers] "@@" ((" " | "-" | "+" | "\") text)+
//! ```
//!
//! Git's counts are trusted. A model's only tell a removed line from a header, and hint at a cut.

use super::hunk::{PatchHunk, Sign, anchor, numbers};
use super::lines::{Lines, Wrapper, cut_off, is_fence, starts_commit};
use super::names::{first_name, of_git_header, shared, side};
use super::operation::{PatchAction, PatchOperation};
use crate::Result;

const GIT: &str = "diff --git ";

pub(super) fn starts(lines: &Lines<'_>, at: usize) -> bool {
    lines.all[at].starts_with(GIT) || names_at(lines, at) || is_binary(lines.all[at])
}

fn names_at(lines: &Lines<'_>, at: usize) -> bool {
    lines.all[at].starts_with("--- ") && lines.get(at + 1).is_some_and(|next| next.starts_with("+++ "))
}

fn is_binary(line: &str) -> bool {
    line == "GIT binary patch" || line.starts_with("Binary files ") && line.ends_with(" differ")
}

/// What the lines before a file's hunks say.
#[derive(Default)]
struct Header {
    path: Option<String>,
    to: Option<String>,
    other_path: Option<String>,
    action: Option<PatchAction>,
    executable: Option<bool>,
    /// Whether git wrote it, as its `index` line shows.
    is_exact: bool,
    /// Whether git's lines say that the text differs.
    has_text: bool,
    is_git: bool,
}

struct Parser<'a> {
    lines: &'a Lines<'a>,
    at: usize,
}

pub(super) fn parse(lines: &Lines<'_>) -> Result<Vec<PatchOperation>> {
    let (mut parser, mut wrapper, mut operations) = (Parser { lines, at: 0 }, Wrapper::default(), Vec::new());
    let (is_mail, mut commits) = (lines.is_mail(), 0);
    while let Some(line) = lines.get(parser.at) {
        if if is_mail { line.starts_with(GIT) } else { starts(lines, parser.at) } {
            let start = parser.at;
            let header = parser.header()?;
            if commits > 1 && header.action == Some(PatchAction::Copy) {
                return Err(lines
                    .flaw(start, "copies a file in a later commit of a series. Send one commit at a time."));
            }
            operations.push(parser.file(header, start)?);
            continue;
        } else if line.starts_with("--- ") && parser.at + 1 == lines.all.len() {
            return Err(cut_off("it ends in a file's header"));
        } else if !is_mail || line.starts_with("diff --") {
            lines.check_prose(
                parser.at
                    ..parser.at + usize::from(!line.starts_with("diff -") || line.starts_with("diff --cc ")),
            )?;
            wrapper.pass(line);
        }
        commits += usize::from(starts_commit(line));
        parser.at += 1;
    }
    wrapper.check_closed().map(|()| operations)
}

impl Parser<'_> {
    fn header(&mut self) -> Result<Header> {
        let mut header = Header::default();
        if let Some(rest) = self.lines.all[self.at].strip_prefix(GIT) {
            (header.path, header.is_git) = (of_git_header(rest.trim_end()), true);
            self.at += 1;
            while self.fact(&mut header)? {
                self.at += 1;
            }
        }
        if self.lines.get(self.at).is_some_and(is_binary) {
            let file = header
                .path
                .map(|path| format!(" of {}", crate::text::quote::quote_path(&path)))
                .unwrap_or_default();
            return Err(self.lines.flaw(
                self.at,
                format_args!("is a binary patch{file}, and only text can be patched. Leave that file out."),
            ));
        } else if self.at < self.lines.all.len() && names_at(self.lines, self.at) {
            let [old, new] = [0, 1].map(|next| side(&self.lines.all[self.at + next][4..]));
            header.name(old, new);
            self.at += 2;
        }
        Ok(header)
    }

    /// Takes one of git's extended header lines, if this is one.
    fn fact(&self, header: &mut Header) -> Result<bool> {
        const FACTS: [&str; 11] = [
            "old mode ",
            "new mode ",
            "new file mode ",
            "deleted file mode ",
            "index ",
            "rename from ",
            "rename to ",
            "copy from ",
            "copy to ",
            "similarity index ",
            "dissimilarity index ",
        ];
        let line = self.lines.get(self.at).unwrap_or_default();
        let Some((fact, rest)) =
            FACTS.iter().find_map(|fact| Some((fact.trim_end(), line.strip_prefix(fact)?)))
        else {
            return Ok(false);
        };
        if fact.ends_with("mode") || fact == "index" {
            match rest.trim_end().rsplit(' ').next() {
                Some("120000") => {
                    return Err(self
                        .lines
                        .flaw(self.at, "is of a symlink, which cannot be patched. Leave it out."));
                }
                Some("160000") => {
                    return Err(self
                        .lines
                        .flaw(self.at, "is of a submodule, which cannot be patched. Leave it out."));
                }
                _ => {}
            }
        }
        match fact {
            "new mode" => header.executable = Some(rest.starts_with("1007")),
            "new file mode" => {
                (header.action, header.executable) =
                    (Some(PatchAction::Write), rest.starts_with("1007").then_some(true))
            }
            "deleted file mode" => header.action = Some(PatchAction::Delete),
            // The hashes of the empty blob.
            "index" => {
                (header.is_exact, header.has_text) =
                    (true, !["..e69de29", "..473a0f4", "..0000000"].iter().any(|empty| rest.contains(empty)))
            }
            "similarity index" => header.has_text = rest.trim_end() != "100%",
            "rename from" | "copy from" => header.path = Some(first_name(rest).0),
            "rename to" => (header.action, header.to) = (Some(PatchAction::Move), Some(first_name(rest).0)),
            "copy to" => (header.action, header.to) = (Some(PatchAction::Copy), Some(first_name(rest).0)),
            _ => {}
        }
        Ok(true)
    }

    fn file(&mut self, header: Header, start: usize) -> Result<PatchOperation> {
        let Header { path, to, other_path, action, executable, is_exact, has_text, .. } = header;
        let has_names = self.at >= start + 2 && names_at(self.lines, self.at - 2);
        let mut hunks = Vec::new();
        while let Some(next) =
            self.next_filled(self.at).filter(|&next| self.lines.all[next].starts_with("@@"))
        {
            self.at = next;
            hunks.push(self.hunk(is_exact)?);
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
                other_path,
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
        Ok(PatchOperation { executable, may_be_cut, ..PatchOperation::write(path, text) })
    }

    fn next_filled(&self, from: usize) -> Option<usize> {
        (from..self.lines.all.len()).find(|&at| !self.lines.all[at].is_empty())
    }

    fn hunk(&mut self, is_exact: bool) -> Result<PatchHunk> {
        let (start, counted) = (self.at, numbers(self.lines.all[self.at]));
        let by_counts = counted.and_then(|(_, counts)| self.counted_end(counts, is_exact));
        let is_body = |&at: &usize| self.is_signed(at) && !self.is_next_file(at);
        let end = by_counts.unwrap_or_else(|| (start + 1..).find(|at| !is_body(at)).unwrap_or(start + 1));
        let mut hunk = PatchHunk {
            line: counted.map(|(line, _)| line),
            anchors: anchor(self.lines.all[start]).into_iter().collect(),
            source: self.lines.span(start..end),
            ..PatchHunk::default()
        };
        for line in &self.lines.all[start + 1..end] {
            if hunk.push_signed(line).is_none() {
                hunk.end_without_newline();
            }
        }
        self.at = end;
        if !hunk.old_lines().any(|line| !line.is_empty() || by_counts.is_some())
            && counted.is_some_and(|(_, [old, _])| old > 0)
            && hunk.old.len() == hunk.loose_lines
        {
            // Its header counts old lines that it does not have, so its number says nothing certain.
            hunk.line = None;
        }
        if by_counts.is_some() {
            hunk.loose_lines = 0;
        }
        if !self.lines.is_mail() {
            self.check_no_stray_line(by_counts.is_some())?;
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

    /// Where the hunk ends by its counts, unless what stands there shows that they are wrong.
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
            let is_prose =
                self.lines.all[next] == "-- " && is_exact || next > at && is_bullet(self.lines.all[next]);
            self.is_signed(next) && !self.is_next_file(next) && !is_prose
        };
        self.next_filled(at).is_none_or(|next| !goes_on(next)).then_some(at)
    }

    /// A kept line that has lost its space would end the hunk, and the changes after it would pass for prose.
    fn check_no_stray_line(&self, is_counted: bool) -> Result<()> {
        let Some(stray) = self.next_filled(self.at) else { return Ok(()) };
        let is_prose = |&at: &usize| {
            let goes_on =
                self.lines.get(at + 1).is_some_and(|next| next.starts_with(['+', '-']) && !is_bullet(next));
            !starts(self.lines, at)
                && (!is_fence(self.lines.all[at]) || goes_on)
                && !self.lines.all[at].starts_with("@@")
        };
        let is_set_off = is_counted || self.lines.all[stray - 1].is_empty();
        let is_change = |at: usize| {
            self.lines.all[at].starts_with(['+', '-']) && !(is_set_off && is_bullet(self.lines.all[at]))
        };
        match (stray..self.lines.all.len()).take_while(is_prose).any(is_change) {
            true => Err(self
                .lines
                .flaw(stray, "must start with \" \" to keep it, \"-\" to remove it or \"+\" to add it.")),
            false => Ok(()),
        }
    }

    /// A miscounted hunk that ends the patch. Models miscount, but a cut looks much the same.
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

fn is_bullet(line: &str) -> bool {
    line.strip_prefix("- ").or(line.strip_prefix("+ ")).is_some_and(|rest| !rest.starts_with(' '))
        || line.trim_end() == "---"
}

impl Header {
    /// Takes the names of the `---` and `+++` lines, where git's own lines have not said it all.
    fn name(&mut self, (old, existed): (String, bool), (new, exists): (String, bool)) {
        let [plain_old, plain_new] =
            [(&old, "a/"), (&new, "b/")].map(|(name, prefix)| name.strip_prefix(prefix).unwrap_or(name));
        let (path, other) = match shared(&old, &new) {
            // A first folder that is not one of git's letters may be real.
            Some(path) if existed && old.find('/') != Some(1) => (plain_old, Some(path)),
            Some(path) => (path, None),
            None if self.is_git && self.path.is_none() && existed && exists => {
                (self.action, self.to) = (Some(PatchAction::Move), Some(plain_new.to_owned()));
                (plain_old, None)
            }
            None if !exists => (plain_old, None),
            // The old side may be a backup, such as `main.c.orig`.
            None if !existed || plain_old.starts_with(plain_new) => (plain_new, None),
            None => (plain_old, Some(plain_new)),
        };
        self.action = self
            .action
            .or((!existed).then_some(PatchAction::Write))
            .or((!exists).then_some(PatchAction::Delete));
        if self.path.is_none() && (existed || exists) {
            (self.path, self.other_path) = (Some(path.to_owned()), other.map(str::to_owned));
        }
    }
}
