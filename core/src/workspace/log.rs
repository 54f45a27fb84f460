//! Reads the history's changes.

use std::io::{self, ErrorKind, Seek, SeekFrom};

use super::backend::Log;
use super::record::{Contents, Header, Record};
use super::refusals::no_change;
use crate::{Error, Reason, Result};

impl dyn Log + '_ {
    pub(super) fn header(&self, change: u64) -> Result<Header> {
        let read = self.open(change).and_then(|mut source| Header::read(&mut source));
        read.map(|(_, header)| header).map_err(|error| self.unreadable(change, &error))
    }

    /// The headers of these changes, without any that is damaged or has just been dropped.
    pub(super) fn headers(&self, changes: impl Iterator<Item = u64>) -> impl Iterator<Item = Result<Header>> {
        let is_lost = |error: &Error| matches!(error.reason(), Reason::ChangeNotFound | Reason::StoreCorrupt);
        changes.map(|change| self.header(change)).filter(move |header| !header.as_ref().is_err_and(is_lost))
    }

    pub(super) fn record(&self, change: u64) -> Result<Record> {
        if !self.index().changes().any(|kept| kept == change) {
            return Err(no_change(change, self.index().range()));
        }
        let read =
            self.open(change).and_then(|mut source| Record::read(Header::read(&mut source)?.1, &mut source));
        read.map_err(|error| self.unreadable(change, &error))
    }

    /// The contents of one file of a change, which changed its bytes.
    pub(super) fn contents(&self, change: u64, file: usize) -> Result<Contents> {
        let read = self.open(change).and_then(|mut source| {
            let files = Header::read(&mut source)?.1.files;
            let (wanted, before) =
                files.get(..=file).and_then(<[_]>::split_last).ok_or(ErrorKind::InvalidData)?;
            let skipped = before.iter().flat_map(|file| file.stored).fold(0, u64::saturating_add);
            source.seek(SeekFrom::Current(i64::try_from(skipped).or(Err(ErrorKind::InvalidData))?))?;
            wanted.read_contents(&mut source)?.ok_or(ErrorKind::InvalidData.into())
        });
        read.map_err(|error| self.unreadable(change, &error))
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
