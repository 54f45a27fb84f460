//! Delta chains: a file's old bytes are stored only if no recent change produced them.
//!
//! Otherwise the record names that change as its base. Each chain of bases ends in a full copy.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Seek, SeekFrom};

use super::delta::Delta;
use super::format::Parts;
use super::reader::RecordIndex;
use super::record::{Base, Contents, FileHeader, Header, Record, Side};
use crate::armor::{damaged, packed, unpacked};
use crate::change::BeforeAfter;
use crate::fs::journal::Journal;
use crate::fs::tree::Bytes;
use crate::text::hash::sha256;
use crate::workspace::backend::history::HistoryReader;

/// A chain's limits: the changes that it spans, and the bytes copied to rebuild it.
const MOST_SPANNED: (usize, usize) = (256, 1 << 30);
/// A smaller file takes no more space as a full copy.
const SMALLEST: usize = 512;
/// How many records are opened to find one file's base.
const MOST_TRIED: usize = 8;

impl dyn HistoryReader + '_ {
    /// Serialises a change as the journal of a commit that has not begun. Also returns the header as stored.
    pub(crate) fn journal(&self, record: &Record) -> io::Result<(Header, Vec<u8>)> {
        let (mut header, mut body, mut record_indexes) = (record.header.clone(), Vec::new(), HashMap::new());
        for (file, contents) in header.files.iter_mut().zip(&record.contents) {
            let Some(contents) = contents.as_ref().filter(|_| file.before != file.after) else {
                body.push(Parts::default());
                continue;
            };
            let size = contents.bytes.before.len();
            let span = (MOST_SPANNED.1 / size.max(1)).min(MOST_SPANNED.0) as u64;
            // A deleted file gets a full copy, since it must outlive the changes before it.
            let wanted = file.before.as_ref().filter(|_| file.after.is_some() && size >= SMALLEST);
            let earlier =
                wanted.iter().flat_map(|side| self.index().with_result(&side.sha256)).take(MOST_TRIED);
            let base = earlier.into_iter().find_map(|change| {
                // Without a base the file is stored whole, so an unreadable record costs only space.
                let record_index = record_indexes
                    .entry(change)
                    .or_insert_with(|| self.record_index(change).ok().flatten())
                    .as_ref()?;
                let own = &record_index.header.files[record_index.base_of(file)?];
                Some(Base { change, first: own.base.map_or(change, |base| base.first) })
            });
            file.base = base.filter(|base| {
                record.header.change.saturating_sub(base.first) <= span && self.index().has(base.first)
            });
            file.is_exact = contents.exact.is_some() && file.after.is_some();
            let [splices, removed] =
                Delta::encode(&contents.bytes, contents.exact.as_ref().filter(|_| file.is_exact));
            body.push([
                packed(if file.base.is_some() { &removed } else { &contents.bytes.before }),
                packed(&splices),
            ]);
        }
        Ok((header.clone(), header.write(&Journal::new(body.len()).marks, &body)?))
    }

    /// A file's bytes before and after, checked against their hashes; none if the record does not store them.
    /// Passing either one as `known` saves walking the chain.
    pub(crate) fn rebuild(
        &self,
        file: &FileHeader,
        parts: &Parts,
        known: Option<&Bytes>,
    ) -> io::Result<Option<Contents>> {
        if file.keeps_bytes() && file.stored == [0; 2] && file.base.is_none() {
            return Ok(None);
        }
        let (old, splices) = (unpacked(&parts[0])?, unpacked(&parts[1])?);
        let delta = Delta::decode(&splices).ok_or_else(damaged)?;
        let from_either = |bytes: Bytes| match file.side_with(&sha256(&bytes))? {
            Side::Before => Some(bytes),
            Side::After => delta.inverse(&old)?.apply(&bytes).map(Bytes::from),
        };
        let rebuilt = || {
            let mut failure = None;
            let current = file.paths().into_iter().rev().flatten().filter_map(|path| {
                self.files().read_to_compare(path).map_err(|error| failure = Some(error)).ok()?
            });
            let found =
                known.cloned().into_iter().chain(current.map(|file| file.bytes)).find_map(from_either);
            // An unreadable file matters only if the chain cannot replace it.
            found.map_or_else(|| self.along_chain(file).map(Bytes::from), Ok).map_err(|error| {
                failure.map_or(error, |failure| io::Error::other(failure.cause_alone().trim_end_matches('.')))
            })
        };
        let before = if file.base.is_some() { rebuilt()? } else { old.clone().into() };
        let bytes = BeforeAfter { after: Bytes::from(delta.apply(&before).ok_or_else(damaged)?), before };
        let is_intact =
            |side| file.hash_on(side).map_or(bytes[side].is_empty(), |hash| sha256(&bytes[side]) == hash);
        let exact = file.is_exact.then(|| delta.as_change(&bytes.before)).flatten();
        Side::BOTH.into_iter().all(is_intact).then_some(Some(Contents { bytes, exact })).ok_or_else(damaged)
    }

    fn along_chain(&self, file: &FileHeader) -> io::Result<Vec<u8>> {
        let (mut file, mut deltas, mut later) = (file.clone(), Vec::new(), u64::MAX);
        while let Some(Base { change, .. }) = file.base.filter(|base| base.change < later) {
            let mut source = self
                .open(change)
                .map_err(|error| if error.kind() == ErrorKind::NotFound { damaged() } else { error })?;
            let record_index = RecordIndex::read(&mut source)?;
            let at = record_index.base_of(&file).ok_or_else(damaged)?;
            (file, later) = (record_index.header.files[at].clone(), change);
            source.seek(SeekFrom::Start(record_index.starts[at]))?;
            let ([old, splices], _) = record_index.header.read_parts(&file, &mut source)?;
            deltas.push(splices);
            if file.base.is_none() {
                let apply = |bytes: Vec<u8>, splices: &Vec<u8>| {
                    Delta::decode(&unpacked(splices)?)
                        .and_then(|delta| delta.apply(&bytes))
                        .ok_or_else(damaged)
                };
                return deltas.iter().rev().try_fold(unpacked(&old)?, apply);
            }
        }
        Err(damaged())
    }
}

impl RecordIndex {
    /// The file in this record whose stored result is the old version of `later`, at the same path.
    fn base_of(&self, later: &FileHeader) -> Option<usize> {
        let at = self.file_at(later.path_on(Side::Before)?, Side::After)?;
        let own = &self.header.files[at];
        (own.after == later.before && (own.stored != [0; 2] || own.base.is_some())).then_some(at)
    }
}
