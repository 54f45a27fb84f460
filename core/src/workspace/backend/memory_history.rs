//! The history in memory.

use std::collections::HashMap;
use std::io::{self, Cursor, ErrorKind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::FileSystem;
use super::history::{History, HistoryReader, RecordSource, WriteLock};
use crate::Result;
use crate::fs::journal::Journal;
use crate::fs::tree::locked;
use crate::workspace::history::index::{Bounds, Index};
use crate::workspace::history::record::Record;
use crate::workspace::refusals;

pub(crate) struct MemoryHistory {
    files: Arc<dyn FileSystem>,
    state: Mutex<State>,
    unlocked: Condvar,
    timeout: Duration,
    bounds: Bounds,
    #[cfg(feature = "tools")]
    blobs: crate::blobs::MemoryBlobs,
    #[cfg(feature = "tools")]
    checkpoints: Mutex<HashMap<String, Vec<u8>>>,
}

#[derive(Default)]
struct State {
    index: Index,
    records: HashMap<u64, Arc<[u8]>>,
    is_locked: bool,
}

impl MemoryHistory {
    pub(crate) fn new(files: Arc<dyn FileSystem>, timeout: Duration, bounds: Bounds) -> Self {
        Self {
            files,
            state: Mutex::default(),
            unlocked: Condvar::new(),
            timeout,
            bounds,
            #[cfg(feature = "tools")]
            blobs: Default::default(),
            #[cfg(feature = "tools")]
            checkpoints: Mutex::default(),
        }
    }
}

impl History for MemoryHistory {
    fn read_history(&self) -> Result<Box<dyn HistoryReader + '_>> {
        Ok(Box::new(View { history: self, index: locked(&self.state).index.clone(), has_lock: false }))
    }

    fn lock(&self) -> Result<Box<dyn WriteLock + '_>> {
        let mut state = locked(&self.state);
        // A timed wait always reads the clock, and WebAssembly has none.
        if state.is_locked {
            let waited = self.unlocked.wait_timeout_while(state, self.timeout, |state| state.is_locked);
            (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        }
        if std::mem::replace(&mut state.is_locked, true) {
            return Err(refusals::busy());
        }
        Ok(Box::new(View { history: self, index: state.index.clone(), has_lock: true }))
    }

    #[cfg(feature = "tools")]
    fn blobs(&self) -> &dyn crate::blobs::Blobs {
        &self.blobs
    }

    #[cfg(feature = "tools")]
    fn evict_blobs(&self) -> io::Result<()> {
        self.blobs.evict_all();
        Ok(())
    }

    #[cfg(feature = "tools")]
    fn checkpoints(&self) -> &dyn super::history::CheckpointFolder {
        &self.checkpoints
    }
}

#[cfg(feature = "tools")]
impl super::history::CheckpointFolder for Mutex<HashMap<String, Vec<u8>>> {
    fn list(&self) -> io::Result<Vec<(String, u64)>> {
        Ok(locked(self).iter().map(|(name, bytes)| (name.clone(), bytes.len() as u64)).collect())
    }

    fn read(&self, name: &str, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let files = locked(self);
        let rest = files.get(name).and_then(|bytes| bytes.get(offset as usize..)).unwrap_or_default();
        Ok(rest[..length.min(rest.len() as u64) as usize].to_vec())
    }

    fn write(&self, name: &str, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut files = locked(self);
        let file = files.entry(name.to_owned()).or_default();
        file.truncate(offset as usize);
        file.extend_from_slice(bytes);
        Ok(())
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let mut files = locked(self);
        let bytes = files.remove(from).ok_or(ErrorKind::NotFound)?;
        files.insert(to.to_owned(), bytes);
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        locked(self).remove(name);
        Ok(())
    }
}

struct View<'a> {
    history: &'a MemoryHistory,
    index: Index,
    has_lock: bool,
}

impl Drop for View<'_> {
    fn drop(&mut self) {
        if self.has_lock {
            locked(&self.history.state).is_locked = false;
            self.history.unlocked.notify_one();
        }
    }
}

impl HistoryReader for View<'_> {
    fn index(&self) -> &Index {
        &self.index
    }

    fn files(&self) -> &dyn FileSystem {
        &*self.history.files
    }

    fn open(&self, change: u64) -> io::Result<Box<dyn RecordSource>> {
        let record = locked(&self.history.state).records.get(&change).cloned();
        Ok(Box::new(Cursor::new(record.ok_or(ErrorKind::NotFound)?)))
    }
}

impl WriteLock for View<'_> {
    fn rewrite(&mut self, change: u64, stored: Vec<u8>) -> io::Result<()> {
        let mut state = locked(&self.history.state);
        state.index.resize(change, stored.len() as u64);
        state.records.insert(change, stored.into());
        Ok(())
    }

    fn commit(&mut self, record: &Record) -> Result<()> {
        let failed = |error| refusals::io("write", ".", &error);
        let (header, stored) = (self as &dyn HistoryReader).journal(record).map_err(failed)?;
        let applied = self.files().apply(&record.steps(), Journal::new(header.files.len()));
        applied.outcome.map_err(|failure| refusals::not_applied(failure, header.command_id(), failed))?;
        let state = &mut *locked(&self.history.state);
        state.index.push(&header, stored.len() as u64);
        state.records.insert(header.change, stored.into());
        state.index.prune(self.history.bounds, |change| state.records.remove(&change).is_some());
        Ok(())
    }
}
