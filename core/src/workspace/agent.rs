//! What the tools need of a workspace beyond its public methods.

use std::ops::Range;

use serde::Serialize;

use super::draft::Draft;
use super::handle::Workspace;
use super::operations::EditFile;
use super::options::WriteOptions;
use super::paths::Last;
use super::policy::Use;
use super::record::{FileHeader, Record};
use super::refusals::{READ_AGAIN, about, changed};
use super::results::ChangeReceipt;
use super::rules::Rules;
use crate::change::between::line_hunks;
use crate::change::endings::with_lf;
use crate::fs::tree::Node;
use crate::text::lines::line_ends;
use crate::writes::OnConflict;
use crate::{LineEndings, Reason, Result, TextEdit, Unit};

/// How many of a change's files have their lines shown.
const MOST_SHOWN: usize = 10;

pub(crate) struct Written {
    pub(crate) receipt: ChangeReceipt,
    /// The first files whose text differs: the path, the new text, and its changed lines in bytes.
    pub(crate) texts: Vec<(String, String, Vec<Range<usize>>)>,
    /// How many spans edits named.
    pub(crate) spans: usize,
}

impl Workspace {
    pub(crate) fn is_read_only(&self) -> bool {
        self.rules().is_ok_and(|rules| rules.is_read_only)
    }

    /// The one path from the root that `sent` names, and what is there.
    pub(crate) fn locate(&self, sent: &str) -> Result<(String, Node)> {
        self.rules()?.resolve(sent, Use::Read).map(|at| (at.path, at.node))
    }

    /// Makes the change that `plan` drafts. `then` hears of its files before the next writer has its turn.
    pub(crate) fn act(
        &self,
        options: &WriteOptions,
        request: &impl Serialize,
        plan: impl FnOnce(&mut Draft<'_>) -> Result<()>,
        then: impl FnOnce(u64, &[FileHeader]),
    ) -> Result<Written> {
        let rules = self.rules()?;
        let (receipt, record) = rules
            .write_and(options, request, plan, |record| then(record.header.change, &record.header.files))?;
        let spans = record
            .contents
            .iter()
            .flatten()
            .filter_map(|contents| contents.exact.as_ref())
            .map(|exact| exact.splices().len());
        Ok(Written { receipt, spans: spans.sum(), texts: rules.changed_texts(&record) })
    }
}

impl Rules {
    fn changed_texts(&self, record: &Record) -> Vec<(String, String, Vec<Range<usize>>)> {
        let files = record
            .header
            .files
            .iter()
            .zip(&record.contents)
            .filter(|(file, _)| file.after.is_some() && !file.keeps_bytes());
        let texts = files.filter_map(|(file, contents)| {
            let [old, new] =
                contents.as_ref()?.bytes.each_ref().map(|bytes| self.encodings.text(file.path(), bytes).ok());
            let (old, new) = (old?, new?);
            let spans = line_hunks(&old, &new).into_iter().map(|hunk| hunk.new).collect();
            Some((file.path().to_owned(), new.into_owned(), spans))
        });
        texts.take(MOST_SHOWN).collect()
    }
}

impl Draft<'_> {
    /// A file's path and its SHA-256, if there is a file.
    pub(crate) fn peek(&mut self, sent: &str) -> Result<Option<(String, String)>> {
        let at = self.resolve(sent, Last::Target)?;
        if at.node == Node::Absent {
            return Ok(None);
        }
        let entry = self.open(sent, &at, Last::Target)?;
        Ok(Some((at.path, self.entries[entry].now().sha256().to_owned())))
    }

    /// The latest of these changes that still stands, is no undo, and touched `path` if there is one.
    pub(crate) fn latest_standing(
        &self,
        among: impl Fn(u64) -> bool,
        path: Option<&str>,
    ) -> Result<Option<u64>> {
        for change in self.log.index().standing().filter(|&change| among(change)) {
            if path.map(|path| self.link(change, path, 1)).transpose()?.is_none_or(|link| link.is_some()) {
                return Ok(Some(change));
            }
        }
        Ok(None)
    }

    /// Inserts whole lines after the line that had this number in the text with the hash `base`.
    pub(crate) fn insert_lines(
        &mut self,
        sent: &str,
        after: usize,
        lines: &str,
        base: Option<&str>,
    ) -> Result<()> {
        let entry = self.file(sent, Last::Target, None)?;
        let file = &self.entries[entry];
        let bytes = match base.map(|base| self.lineage(file, base)).transpose()? {
            Some(None) => {
                return Err(changed(sent, format_args!("has changed since you read it. {READ_AGAIN}")));
            }
            known => known.flatten().map_or_else(|| file.now().bytes.clone(), |lineage| lineage.base),
        };
        let text = self.rules.encodings.text(file.path(), &bytes)?;
        let mut starts: Vec<_> =
            std::iter::once(0).chain(line_ends(&text).filter(|&end| end < text.len())).collect();
        starts.extend((!text.is_empty()).then_some(text.len()));
        if after >= starts.len() {
            let rest = format!(
                "has {} lines, so `insert_line` must be from 0 to that, not {after}.",
                starts.len() - 1
            );
            return Err(about(Reason::InvalidRange, sent, rest));
        }
        // The line beside the place is its guard.
        let beside = starts[after.saturating_sub(1)]..starts.get(after.max(1)).copied().unwrap_or(0);
        let ending_at =
            |end: usize| ["\r\n", "\n", "\r"].into_iter().find(|ending| text[..end].ends_with(ending));
        let ending = ending_at(beside.end).or(ending_at(beside.start));
        let mut lines = if lines.ends_with('\n') { lines.to_owned() } else { format!("{lines}\n") };
        if let Some(ending) = ending.filter(|_| self.rules.line_endings == LineEndings::Document) {
            lines = with_lf(&lines).replace('\n', ending);
        }
        let (expected, ending) = (&text[beside.clone()], ending.unwrap_or("\n"));
        let replacement = match after {
            0 => [&lines, expected].concat(),
            _ if ending_at(beside.end).is_some() => [expected, &lines].concat(),
            _ => [
                expected,
                ending,
                lines.strip_suffix(ending).filter(|rest| !rest.is_empty()).unwrap_or(&lines),
            ]
            .concat(),
        };
        let edit =
            TextEdit { start: beside.start, end: beside.end, expected: expected.to_owned(), replacement };
        self.edit(
            entry,
            &EditFile { on_conflict: OnConflict::Rebase, unit: Unit::Utf8, ..EditFile::new(sent, [edit]) },
            base,
        )
    }
}
