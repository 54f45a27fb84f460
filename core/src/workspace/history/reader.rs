//! Reads records from the history.

use std::collections::HashMap;
use std::io::{self, BufRead, ErrorKind, Seek, SeekFrom};

use super::record::{Contents, Header, Record, Side};
use crate::change::BeforeAfter;
use crate::fs::tree::Bytes;
use crate::workspace::backend::history::HistoryReader;
use crate::workspace::refusals::{no_change, other_history, unless_refused};
use crate::{Error, Reason, Result};

/// A record's header, with its files indexed by path.
pub(crate) struct RecordIndex {
    pub(crate) header: Header,
    by_path: BeforeAfter<HashMap<String, usize>>,
    /// Where each file's part of the body starts.
    pub(crate) starts: Vec<u64>,
}

impl RecordIndex {
    /// Reads the header, and leaves `source` at the body.
    pub(crate) fn read(source: &mut (impl BufRead + Seek)) -> io::Result<Self> {
        let (header, mut start) = (Header::read(source)?.1, source.stream_position()?);
        let by_path = |side| {
            let paths = header.files.iter().map(|file| file.path_on(side));
            paths.zip(0..).filter_map(|(path, at)| Some((path?.to_owned(), at))).collect()
        };
        let by_path = BeforeAfter { before: by_path(Side::Before), after: by_path(Side::After) };
        let next = |stored: [u64; 2]| {
            let end = stored.into_iter().fold(start, u64::saturating_add);
            std::mem::replace(&mut start, end)
        };
        Ok(Self { by_path, starts: header.files.iter().map(|file| file.stored).map(next).collect(), header })
    }

    /// The file that has `path` on this `side`, or else one that has it on the other side and is absent on this one.
    pub(super) fn file_at(&self, path: &str, side: Side) -> Option<usize> {
        let is_alone = |&&file: &&usize| self.header.files[file].path_on(side).is_none();
        self.by_path[side]
            .get(path)
            .or_else(|| self.by_path[side.other()].get(path).filter(is_alone))
            .copied()
    }
}

impl dyn HistoryReader + '_ {
    pub(crate) fn header(&self, change: u64) -> Result<Header> {
        let read = self.open(change).and_then(|mut source| Header::read(&mut source));
        read.map(|(_, header)| header).map_err(|error| self.unreadable(change, &error))
    }

    /// Refuses a number that now belongs to another change than the one with this token.
    pub(crate) fn expect_token(&self, change: u64, token: &str) -> Result<()> {
        let is_other = unless_refused(self.header(change))?.is_some_and(|header| header.token != token);
        if is_other { Err(other_history(change)) } else { Ok(()) }
    }

    pub(crate) fn record(&self, change: u64) -> Result<Record> {
        if !self.index().has(change) {
            return Err(no_change(change, self.index().range()));
        }
        let read = self.open(change).and_then(|mut source| {
            let header = Header::read(&mut source)?.1;
            let contents = |file| self.rebuild(file, &header.read_parts(file, &mut source)?.0, None);
            Ok(Record { contents: header.files.iter().map(contents).collect::<io::Result<_>>()?, header })
        });
        read.map_err(|error| self.unreadable(change, &error))
    }

    /// None if it is damaged or has just been dropped.
    pub(crate) fn record_index(&self, change: u64) -> Result<Option<RecordIndex>> {
        let read = self.open(change).and_then(|mut source| RecordIndex::read(&mut source));
        match read.map_err(|error| self.unreadable(change, &error)) {
            Err(error) if matches!(error.reason(), Reason::ChangeNotFound | Reason::StoreCorrupt) => Ok(None),
            read => read.map(Some),
        }
    }

    /// The contents of one file whose bytes the change altered. `known` may be either version.
    pub(crate) fn contents(
        &self,
        record_index: &RecordIndex,
        file: usize,
        known: Option<&Bytes>,
    ) -> Result<Contents> {
        let read = self.open(record_index.header.change).and_then(|mut source| {
            source.seek(SeekFrom::Start(record_index.starts[file]))?;
            let file = &record_index.header.files[file];
            self.rebuild(file, &record_index.header.read_parts(file, &mut source)?.0, known)?
                .ok_or(ErrorKind::InvalidData.into())
        });
        read.map_err(|error| self.unreadable(record_index.header.change, &error))
    }

    fn unreadable(&self, change: u64, error: &io::Error) -> Error {
        let reason = match error.kind() {
            ErrorKind::NotFound => return no_change(change, self.index().range()),
            ErrorKind::InvalidData => Reason::StoreCorrupt,
            ErrorKind::Unsupported => Reason::StoreTooNew,
            _ => Reason::IoError,
        };
        Error::unchanged(reason, format!("The record of change {change} cannot be read: {error}."))
    }
}
