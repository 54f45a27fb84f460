//! All that the rules ask of where the files live: on disk, or in memory.

#[cfg(not(target_family = "wasm"))]
pub(super) mod disk;
pub(super) mod memory;
#[cfg(not(target_family = "wasm"))]
mod recovery;
#[cfg(not(target_family = "wasm"))]
pub(super) mod state_dir;

use std::io::{self, BufRead, Seek};
use std::path::{Path, PathBuf};

use super::history::index::Index;
use super::history::record::Record;
use crate::Result;
use crate::fs::tree::{Attributes, Bytes, FileData, FileId, FileKind};

/// What a walk does after an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WalkControl {
    Go,
    /// Not into this folder.
    Skip,
    Stop,
}

/// What a walk meets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EntryKind {
    File,
    Folder,
    /// It is not followed.
    Link,
    /// A pipe or a device.
    Other,
    /// A folder that cannot be read, or a name that is not Unicode.
    Unreadable,
}

/// Paths are as [`Root`](crate::fs::root::Root) takes them.
pub(super) trait Backend: Send + Sync {
    fn root(&self) -> Option<&Path>;
    /// The rest of an absolute path after the root, by whichever spelling it reaches that.
    fn inside(&self, path: &Path) -> Option<PathBuf>;
    fn node(&self, path: &str) -> io::Result<FileKind>;
    fn read(&self, path: &str) -> io::Result<FileData>;
    /// Of a file or a folder; none where the system has none, or they cannot be read.
    fn attributes(&self, _path: &str) -> Option<Attributes> {
        None
    }
    /// A file's size, and its identity if it has other names.
    fn stat(&self, path: &str) -> io::Result<(u64, Option<FileId>)>;
    /// A quick read of a file that a walk met, which stops early if `is_wanted` says so of its start.
    /// It gives the same identity.
    fn scan(
        &self,
        path: &str,
        bytes: &mut Vec<u8>,
        is_wanted: &dyn Fn(&[u8]) -> bool,
    ) -> io::Result<Option<FileId>>;
    /// Calls `visit` for what is under a folder, in any order and from any thread.
    fn walk(&self, folder: &str, visit: &(dyn Fn(&str, EntryKind) -> WalkControl + Sync));
    /// False if none is kept yet, or it is another user's.
    fn has_history(&self) -> bool {
        true
    }
    /// The history as it is, once any commit that was cut off is settled.
    fn look(&self) -> Result<Box<dyn HistoryReader + '_>>;
    /// The same, with every other writer kept out while it lives.
    fn lock(&self) -> Result<Box<dyn WriteLock + '_>>;
}

pub(super) trait Stored: BufRead + Seek {}

impl<T: BufRead + Seek> Stored for T {}

pub(super) trait HistoryReader {
    fn index(&self) -> &Index;
    fn open(&self, change: u64) -> io::Result<Box<dyn Stored>>;
    /// The bytes that stand at a path now.
    fn file_now(&self, path: &str) -> Option<Bytes>;
    /// In a turn, also keeps out those who write to this file under another name.
    fn hold(&self, _path: &str, _identity: FileId) -> io::Result<()> {
        Ok(())
    }
}

pub(super) trait WriteLock: HistoryReader {
    /// Makes the change, whole or not at all, and adds it to the history.
    fn commit(&mut self, record: &Record) -> Result<()>;
    /// Gives a settled change other bytes, whole or not at all.
    fn rewrite(&mut self, change: u64, stored: Vec<u8>) -> io::Result<()>;
}
