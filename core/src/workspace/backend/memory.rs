//! The back end with no disk.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Cursor, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{Backend, EntryKind, HistoryReader, Stored, WalkControl, WriteLock};
use crate::Result;
use crate::fs::tree::{Bytes, FileData, FileId, FileKind, join, split};
use crate::workspace::history::index::{Bounds, Index};
use crate::workspace::history::record::Record;
use crate::workspace::refusals;

pub(crate) struct Memory {
    state: Mutex<State>,
    is_free: Condvar,
    timeout: Duration,
    bounds: Bounds,
}

#[derive(Default)]
struct State {
    /// A folder has no bytes.
    tree: BTreeMap<String, Option<Bytes>>,
    index: Index,
    records: HashMap<u64, Kept>,
    is_locked: bool,
}

/// A change as it is stored.
#[derive(Clone)]
struct Kept(Bytes);

impl AsRef<[u8]> for Kept {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Memory {
    pub(crate) fn new(timeout: Duration, bounds: Bounds) -> Self {
        Self { state: Mutex::default(), is_free: Condvar::new(), timeout, bounds }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a file and its folders, outside the history.
    pub(crate) fn put(&self, path: &str, bytes: Vec<u8>) {
        let tree = &mut self.state().tree;
        tree.extend(path.match_indices('/').map(|(end, _)| (path[..end].to_owned(), None)));
        tree.insert(path.to_owned(), Some(bytes.into()));
    }

    pub(crate) fn files(&self) -> Vec<(String, Bytes)> {
        self.state().tree.iter().filter_map(|(path, bytes)| Some((path.clone(), bytes.clone()?))).collect()
    }

    fn bytes(&self, path: &str) -> io::Result<Bytes> {
        self.state().tree.get(path).cloned().flatten().ok_or_else(|| ErrorKind::NotFound.into())
    }
}

impl State {
    fn under(&self, folder: &str) -> impl Iterator<Item = (&String, &Option<Bytes>)> {
        let prefix = join(folder, "");
        self.tree.range(prefix.clone()..).take_while(move |(path, _)| path.starts_with(&prefix))
    }
}

impl Backend for Memory {
    fn root(&self) -> Option<&Path> {
        None
    }

    fn inside(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn node(&self, path: &str) -> io::Result<FileKind> {
        Ok(self.state().tree.get(path).map_or(FileKind::Absent, |bytes| {
            if bytes.is_some() { FileKind::File } else { FileKind::Folder }
        }))
    }

    fn read(&self, path: &str) -> io::Result<FileData> {
        Ok(FileData { bytes: self.bytes(path)?, ..FileData::default() })
    }

    fn stat(&self, path: &str) -> io::Result<(u64, Option<FileId>)> {
        Ok((self.bytes(path)?.len() as u64, None))
    }

    fn scan(&self, path: &str, bytes: &mut Vec<u8>, _: &dyn Fn(&[u8]) -> bool) -> io::Result<Option<FileId>> {
        bytes.clone_from(&*self.bytes(path)?);
        Ok(None)
    }

    fn walk(&self, folder: &str, visit: &(dyn Fn(&str, EntryKind) -> WalkControl + Sync)) {
        let entries: Vec<_> =
            self.state().under(folder).map(|(path, bytes)| (path.clone(), bytes.is_none())).collect();
        let mut entered = std::collections::HashSet::from([folder]);
        for (path, is_folder) in &entries {
            if entered.contains(split(path).0) {
                match visit(path, if *is_folder { EntryKind::Folder } else { EntryKind::File }) {
                    WalkControl::Stop => return,
                    WalkControl::Go if *is_folder => _ = entered.insert(path),
                    _ => {}
                }
            }
        }
    }

    fn look(&self) -> Result<Box<dyn HistoryReader + '_>> {
        Ok(Box::new(View { memory: self, index: self.state().index.clone(), is_turn: false }))
    }

    fn lock(&self) -> Result<Box<dyn WriteLock + '_>> {
        let mut state = self.state();
        // A wait reads the clock even if it need not wait, and WebAssembly has none.
        if state.is_locked {
            let waited = self.is_free.wait_timeout_while(state, self.timeout, |state| state.is_locked);
            (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        }
        if std::mem::replace(&mut state.is_locked, true) {
            return Err(refusals::busy());
        }
        Ok(Box::new(View { memory: self, index: state.index.clone(), is_turn: true }))
    }
}

struct View<'a> {
    memory: &'a Memory,
    index: Index,
    is_turn: bool,
}

impl Drop for View<'_> {
    fn drop(&mut self) {
        if self.is_turn {
            self.memory.state().is_locked = false;
            self.memory.is_free.notify_one();
        }
    }
}

impl HistoryReader for View<'_> {
    fn index(&self) -> &Index {
        &self.index
    }

    fn file_now(&self, path: &str) -> Option<Bytes> {
        self.memory.bytes(path).ok()
    }

    fn open(&self, change: u64) -> io::Result<Box<dyn Stored>> {
        Ok(Box::new(Cursor::new(
            self.memory.state().records.get(&change).ok_or(ErrorKind::NotFound)?.clone(),
        )))
    }
}

impl WriteLock for View<'_> {
    fn rewrite(&mut self, change: u64, stored: Vec<u8>) -> io::Result<()> {
        let mut state = self.memory.state();
        state.index.resize(change, stored.len() as u64);
        state.records.insert(change, Kept(stored.into()));
        Ok(())
    }

    fn commit(&mut self, record: &Record) -> Result<()> {
        let (header, stored) = (self as &dyn HistoryReader)
            .journal(record)
            .map_err(|error| refusals::io("write", ".", &error))?;
        let (steps, size) = (record.steps(), stored.len() as u64);
        let state = &mut *self.memory.state();
        for path in steps.files.iter().filter_map(|file| file.from.as_ref()) {
            state.tree.remove(path);
        }
        for folder in steps.removed_folders.iter().rev() {
            if state.under(folder).next().is_none() {
                state.tree.remove(folder);
            }
        }
        state.tree.extend(steps.made_folders.into_iter().map(|folder| (folder, None)));
        state.tree.extend(
            steps
                .files
                .into_iter()
                .filter_map(|file| Some((file.to?, file.contents.map(|[_, after]| after)))),
        );
        state.records.insert(record.header.change, Kept(stored.into()));
        state.index.push(&header, size);
        state.index.prune(self.memory.bounds, |change| state.records.remove(&change).is_some());
        Ok(())
    }
}
