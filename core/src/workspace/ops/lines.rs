//! What the operations on whole lines share: a file's lines by number, in the version that the caller counted in.

use std::ops::Range;

use crate::change::endings::{with_cr, with_endings_of};
use crate::idempotency::OnConflict;
use crate::text::lines::line_starts;
use crate::workspace::history::file_history::FileHistory;
use crate::workspace::transaction::Transaction;
use crate::{Error, LineEndings, Reason, Result};

pub(super) struct Lines {
    pub(super) text: String,
    /// Where each line starts, and then the text's end.
    starts: Vec<usize>,
    /// What has been written since, unless this is the current version.
    pub(super) since: Option<FileHistory>,
}

impl Lines {
    pub(super) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The bytes of the lines with these numbers, which count from 1.
    pub(super) fn span(&self, numbers: &Range<usize>) -> Range<usize> {
        self.starts[numbers.start - 1]..self.starts[numbers.end - 1]
    }

    pub(super) fn line(&self, number: usize) -> Option<&str> {
        (1..=self.count()).contains(&number).then(|| &self.text[self.span(&(number..number + 1))])
    }

    /// The numbers from `first` to `last`, if there are such lines.
    pub(super) fn numbers(&self, first: usize, last: usize) -> Result<Range<usize>> {
        let flaw = match () {
            () if first == 0 => "Lines count from 1.".to_owned(),
            () if first > last => {
                format!(
                    "`start_line` {first} is after `end_line` {last}. To insert, take in a line beside the place."
                )
            }
            () if last > self.count() => {
                format!("There is no line {last}, since the last is {}.", self.count())
            }
            () => return Ok(first..last + 1),
        };
        Err(Error::unchanged(Reason::InvalidRange, flaw))
    }
}

impl Transaction<'_> {
    /// A file's lines in the version with this hash, or else as it is.
    pub(super) fn lines(&self, entry: usize, hash: Option<&str>, on_conflict: OnConflict) -> Result<Lines> {
        let file = &self.entries[entry];
        let stale = hash.filter(|&hash| hash != file.now().sha256());
        let since = stale.map(|hash| self.history_since(entry, hash, on_conflict)).transpose()?;
        let bytes = since.as_ref().map_or(&file.now().bytes, |since| &since.base);
        let text = self.inner.encodings.text(file.path(), bytes)?.into_owned();
        let starts = line_starts(&text).filter(|&start| start < text.len()).chain([text.len()]).collect();
        Ok(Lines { text, starts, since })
    }

    /// `new` with the endings of the lines `old` that it replaces, or else with the ending `beside` them.
    pub(in crate::workspace) fn with_endings(
        &self,
        old: &str,
        beside: Option<&'static str>,
        new: &str,
    ) -> String {
        match beside.filter(|_| self.inner.line_endings == LineEndings::Document) {
            None => new.to_owned(),
            Some("\r") => with_cr(new),
            beside => with_endings_of(old, beside, new).into_owned(),
        }
    }
}
