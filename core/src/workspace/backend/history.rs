//! Where a workspace keeps its history and its write lock. Either kind works with any [`FileSystem`].

use std::io::{self, BufRead, Seek};

use super::FileSystem;
use crate::Result;
use crate::fs::tree::FileId;
use crate::workspace::history::index::Index;
use crate::workspace::history::record::Record;

pub(crate) trait History: Send + Sync {
    /// False if there is none yet, or it belongs to another user.
    fn is_available(&self) -> bool {
        true
    }
    /// A snapshot, taken after recovering any interrupted commit.
    fn read_history<'a>(&'a self, files: &'a dyn FileSystem) -> Result<Box<dyn HistoryReader + 'a>>;
    /// The same, with other writers locked out until it is dropped.
    fn lock<'a>(&'a self, files: &'a dyn FileSystem) -> Result<Box<dyn WriteLock + 'a>>;
    /// What toolboxes keep beside the history.
    #[cfg(feature = "tools")]
    fn blobs(&self) -> &dyn crate::blobs::Blobs;
    #[cfg(feature = "tools")]
    fn evict_blobs(&self) -> io::Result<()>;
    #[cfg(feature = "tools")]
    fn checkpoints(&self) -> &dyn CheckpointFolder;
}

/// The files in which checkpoints are kept. Only whoever has the write lock changes them.
#[cfg(feature = "tools")]
pub(crate) trait CheckpointFolder: Sync {
    /// Each name with its size.
    fn list(&self) -> io::Result<Vec<(String, u64)>>;
    /// Fewer bytes if the file is shorter, and none if it is missing.
    fn read(&self, name: &str, offset: u64, length: u64) -> io::Result<Vec<u8>>;
    /// Replaces all from `offset` on, and creates the file if need be.
    fn write(&self, name: &str, offset: u64, bytes: &[u8]) -> io::Result<()>;
    /// Makes a file, and a name that is new, survive a power loss, if the workspace promises that.
    fn flush(&self, _name: &str, _is_new: bool) -> io::Result<()> {
        Ok(())
    }
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    fn remove(&self, name: &str) -> io::Result<()>;
}

pub(crate) trait RecordSource: BufRead + Seek {}

impl<T: BufRead + Seek> RecordSource for T {}

pub(crate) trait HistoryReader {
    fn index(&self) -> &Index;
    fn open(&self, change: u64) -> io::Result<Box<dyn RecordSource>>;
    /// The current files, from which a record's old bytes are often quickest to rebuild.
    fn files(&self) -> &dyn FileSystem;
    /// While the write lock is held, also locks this inode against writes through other hard links.
    fn lock_hard_link(&self, _path: &str, _id: FileId) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) trait WriteLock: HistoryReader {
    /// Applies the change to the files, whole or not at all, and adds it to the history.
    fn commit(&mut self, record: &Record) -> Result<()>;
    /// Atomically replaces the record of a committed change.
    fn rewrite(&mut self, change: u64, stored: Vec<u8>) -> io::Result<()>;
}
