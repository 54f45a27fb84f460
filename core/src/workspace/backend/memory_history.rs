//! The history in memory.

use std::collections::HashMap;
use std::io::{self, Cursor, ErrorKind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::FileSystem;
use super::history::{History, HistoryReader, RecordSource, WriteLock};
use crate::Result;
use crate::fs::journal::{Journal, phase};
use crate::fs::steps::{Applied, Failure, Steps};
use crate::fs::tree::locked;
use crate::workspace::history::index::{Bounds, Index};
use crate::workspace::history::record::{Header, Record};
use crate::workspace::refusals;

pub(crate) struct MemoryHistory {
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
    /// A commit whose outcome is not known, with its record as it is stored.
    pending: Option<Arc<(Header, Vec<u8>, Steps)>>,
}

impl MemoryHistory {
    pub(crate) fn new(timeout: Duration, bounds: Bounds) -> Self {
        Self {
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
    fn read_history<'a>(&'a self, files: &'a dyn FileSystem) -> Result<Box<dyn HistoryReader + 'a>> {
        if locked(&self.state).pending.is_some() {
            self.lock(files)?;
        }
        Ok(Box::new(View { history: self, files, index: locked(&self.state).index.clone(), has_lock: false }))
    }

    fn lock<'a>(&'a self, files: &'a dyn FileSystem) -> Result<Box<dyn WriteLock + 'a>> {
        let mut state = locked(&self.state);
        // A timed wait always reads the clock, and WebAssembly has none.
        if state.is_locked {
            let waited = self.unlocked.wait_timeout_while(state, self.timeout, |state| state.is_locked);
            (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        }
        if std::mem::replace(&mut state.is_locked, true) {
            return Err(refusals::busy());
        }
        let (mut view, pending) = (
            View { history: self, files, index: state.index.clone(), has_lock: true },
            state.pending.clone(),
        );
        drop(state);
        if let Some((header, stored, steps)) = pending.as_deref() {
            let journal = Journal { marks: vec![phase::PLACING], ..Journal::new(0) };
            let unsettled = |failure: Failure| {
                refusals::unsettled(&failure.in_doubt, &failure.error.unwrap_or(ErrorKind::Other.into()))
            };
            if files.recover(steps, journal).map_err(unsettled)? {
                view.add(header, stored);
            }
            let mut state = locked(&self.state);
            (view.index, state.pending) = (state.index.clone(), None);
        }
        Ok(Box::new(view))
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
    files: &'a dyn FileSystem,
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
        self.files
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
        let steps = record.steps();
        let Applied { outcome, is_clean } = self.files.apply(&steps, Journal::new(header.files.len()));
        let outcome = outcome.map_err(|failure| refusals::not_applied(failure, header.command_id(), failed));
        match outcome {
            Ok(()) => self.add(&header, &stored),
            Err(_) if !is_clean => locked(&self.history.state).pending = Some((header, stored, steps).into()),
            Err(_) => {}
        }
        outcome
    }
}

impl View<'_> {
    fn add(&self, header: &Header, stored: &[u8]) {
        let state = &mut *locked(&self.history.state);
        state.index.push(header, stored.len() as u64);
        state.records.insert(header.change, stored.into());
        state.index.prune(self.history.bounds, |change| state.records.remove(&change).is_some());
    }
}
