//! Moves whole lines, within a file or to another.

use std::ops::Range;

use super::MoveLines;
use super::lines::Lines;
use crate::change::ChangeSet;
use crate::change::endings::{final_ending, with_only_lf};
use crate::fs::tree::FileKind;
use crate::plan::check_sha256;
use crate::text::lines::lines;
use crate::workspace::notebook::is_notebook;
use crate::workspace::paths::resolve::FollowLink;
use crate::workspace::refusals::about;
use crate::workspace::transaction::Transaction;
use crate::{Error, LineEndings, Reason, Result, syntax};

impl Transaction<'_> {
    pub(super) fn move_lines(&mut self, request: &MoveLines, expected: Option<&str>) -> Result<()> {
        check_sha256(request.to_sha256.as_deref())?;
        let (source, sent) = (
            self.file(&request.path, FollowLink::Target, None)?,
            request.to.as_ref().unwrap_or(&request.path),
        );
        let to = self.resolve(sent, FollowLink::Target)?;
        if let Some(path) = [self.entries[source].path(), &to.path].into_iter().find(|path| is_notebook(path))
        {
            return Err(about(
                Reason::InvalidInput,
                path,
                "is a notebook, which is changed by cell. Use `edit_file`.",
            ));
        }
        let span = self.moved_span(source, request, expected)?;
        let text = self.lines(source, None, request.on_conflict)?.text;
        let own_ending = lines(&text[..span.end]).filter_map(final_ending).last().unwrap_or("\n");
        let mut moved = text[span.clone()].to_owned();
        moved.extend(final_ending(&moved).is_none().then_some(own_ending));
        let removal = |text: &str, span: Range<usize>| Ok(only(without_lines(text, span), ""));
        if to.kind == FileKind::Absent {
            if request.after_line.is_some_and(|line| line > 0) || request.to_sha256.is_some() {
                return Err(about(
                    Reason::FileNotFound,
                    sent,
                    "does not exist. To create it, leave `after_line` and its hash out.",
                ));
            }
            return self
                .splice(source, |_, text| removal(text, span))
                .and_then(|()| self.write_new(sent, &to, &moved));
        }
        let target = self.open(sent, &to, FollowLink::Target)?;
        let hash = request
            .to_sha256
            .as_deref()
            .or(expected.filter(|_| target == source))
            .map(str::to_ascii_lowercase);
        let at =
            self.place_after(target, request, hash.as_deref()).map_err(|refusal| refusal.in_file(sent))?;
        if target == source && (span.start..=span.end).contains(&at) {
            return Err(Error::invalid(
                "That place is among the lines, or where they are already. Send another `after_line` or `to`.",
            ));
        }
        let mut after = span.clone();
        self.splice(target, |transaction, text| {
            let beside = final_ending(&text[..at]).or_else(|| lines(text).find_map(final_ending));
            if target != source && beside.is_some() && transaction.inner.line_endings == LineEndings::Document
            {
                moved = transaction.with_endings("", beside, &with_only_lf(&moved));
            }
            // A missing final line break stays missing.
            if at > 0 && final_ending(&text[..at]).is_none() {
                let ending = final_ending(&moved).unwrap_or_default();
                moved = [
                    ending,
                    moved
                        .strip_suffix(ending)
                        .filter(|rest| !rest.is_empty() && final_ending(rest).is_none())
                        .unwrap_or(&moved),
                ]
                .concat();
            }
            if target == source && at < span.start {
                after = span.start + moved.len()..span.end + moved.len();
            }
            Ok(only(at..at, &moved))
        })?;
        self.splice(source, |_, text| removal(text, after))
    }

    /// In the current text.
    fn moved_span(&self, entry: usize, request: &MoveLines, expected: Option<&str>) -> Result<Range<usize>> {
        let base = self.lines(entry, expected, request.on_conflict)?;
        let numbers = match (&request.symbol, request.start_line, request.end_line) {
            (Some(name), None, None) => {
                syntax::symbols(self.entries[entry].path(), &base.text)?.find_to_edit(name)?.lines.clone()
            }
            (None, Some(first), Some(last)) => base.numbers(first, last)?,
            _ => return Err(Error::invalid("Send either `symbol`, or both `start_line` and `end_line`.")),
        };
        self.follow(entry, &base, &numbers)
    }

    /// Where the lines go, in the current text.
    fn place_after(&self, entry: usize, request: &MoveLines, hash: Option<&str>) -> Result<usize> {
        let base = self.lines(entry, hash, request.on_conflict)?;
        match request.after_line {
            None => Ok(self.lines(entry, None, request.on_conflict)?.text.len()),
            Some(0) => Ok(0),
            Some(line) => Ok(self.follow(entry, &base, &base.numbers(line, line)?)?.end),
        }
    }

    /// Where some lines of an earlier version are now, if nothing has touched them.
    fn follow(&self, entry: usize, base: &Lines, numbers: &Range<usize>) -> Result<Range<usize>> {
        let span = base.span(numbers);
        let Some(since) = &base.since else { return Ok(span) };
        let now = self.lines(entry, None, Default::default())?.text;
        let rebased = self.rebase(since, &self.entries[entry], vec![only(span, "")])?;
        let is_edge = |at: usize| at == 0 || at == now.len() || final_ending(&now[..at]).is_some();
        let whole = |changes: Vec<ChangeSet>| {
            let span = changes.first().and_then(|change| change.splices().next()).map(|splice| splice.old);
            span.filter(|span| is_edge(span.start) && is_edge(span.end))
                .ok_or("their lines have been added to".to_owned())
        };
        rebased.and_then(whole).map_err(|why| self.conflict(entry, since, &why))
    }
}

fn only(span: Range<usize>, new: &str) -> ChangeSet {
    let mut change = ChangeSet::default();
    change.push(span, new, 0);
    change
}

/// What to delete for these lines to go. If they end the text without a line break, it ends without one afterwards too,
/// unless that would drop a blank line.
fn without_lines(text: &str, span: Range<usize>) -> Range<usize> {
    let ending = final_ending(&text[..span.start]).filter(|_| final_ending(&text[span.clone()]).is_none());
    let start = span.start - ending.map_or(0, str::len);
    if start == 0 || final_ending(&text[..start]).is_some() { span } else { start..span.end }
}
