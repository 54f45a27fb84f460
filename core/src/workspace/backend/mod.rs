//! Where a workspace keeps its files. The history is kept apart, in [`history`].

#[cfg(test)]
mod conformance;
#[cfg(not(target_family = "wasm"))]
pub(super) mod disk;
#[cfg(all(feature = "tools", not(target_family = "wasm")))]
mod disk_blobs;
#[cfg(all(feature = "tools", not(target_family = "wasm")))]
mod disk_checkpoints;
#[cfg(not(target_family = "wasm"))]
pub(super) mod disk_history;
#[cfg(test)]
mod faults;
pub(super) mod history;
pub(super) mod memory;
pub(super) mod memory_history;
#[cfg(not(target_family = "wasm"))]
mod recovery;
#[cfg(feature = "host")]
pub(crate) mod remote;
#[cfg(not(target_family = "wasm"))]
pub(super) mod state_dir;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::refusals;
use crate::Result;
use crate::fs::journal::{Journal, phase};
use crate::fs::steps::{Applied, Outcome, Steps};
use crate::fs::tree::{Attributes, FileData, FileKind, Stamp, Stat, locked};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WalkControl {
    Continue,
    /// Do not enter this folder.
    Skip,
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EntryKind {
    File,
    Folder,
    Link,
    /// A pipe, a socket or a device.
    Special,
}

/// Gets an error for a folder that cannot be listed, and `InvalidData` for a name that is not Unicode.
pub(super) type Visitor<'a> = &'a (dyn Fn(&str, io::Result<EntryKind>) -> WalkControl + Sync);

#[cfg(feature = "tools")]
pub(super) type Listed = (String, io::Result<(EntryKind, Stamp)>);

/// What a file system reports and preserves besides bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Capabilities {
    pub(super) symlinks: bool,
    pub(super) hard_links: bool,
    /// Modes, owners and extended attributes.
    pub(super) attributes: bool,
    /// Whether anything that is not at hand costs a round trip.
    pub(super) is_remote: bool,
}

/// What a call is about to ask for. Probes are paths that only matter if they are files.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "host"), expect(dead_code, reason = "only a host has remote files"))]
pub(super) enum Wanted<'a> {
    Files {
        files: &'a [&'a str],
        probes: &'a [&'a str],
    },
    /// What is at one path, and any contents. If it `is_expected` and is missing, the nearest paths will be wanted.
    Path {
        path: &'a str,
        probes: &'a [&'a str],
        is_expected: bool,
    },
    Tree {
        folder: &'a str,
        purpose: Purpose<'a>,
    },
    /// Files that will be read one by one, and are too many to hold at once.
    Upcoming(&'a [&'a str]),
}

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "host"), expect(dead_code, reason = "only a host has remote files"))]
pub(super) enum Purpose<'a> {
    List,
    /// Ignore files need not be read for it.
    Hint,
    Checkpoint,
    /// Walks may then leave out the files in which this regular expression cannot match.
    Search {
        pattern: &'a str,
        ignore_case: bool,
    },
}

/// A tree of files. Paths are relative, with `/` between plain names, and no method follows a symlink.
///
/// A batch has one result for each path, in order. Absence is a value, so no error ever means "no such file".
pub(super) trait FileSystem: Send + Sync {
    fn capabilities(&self) -> Capabilities;
    /// The root's absolute path, if it is on this machine.
    fn root(&self) -> Option<&Path> {
        None
    }
    /// The rest of an absolute path after a root that is elsewhere.
    fn strip_root(&self, _path: &Path) -> Option<PathBuf> {
        None
    }
    /// The same files for one call, if they remember what they fetch. Nothing may be remembered for longer.
    fn for_call(&self) -> Option<Arc<dyn FileSystem>> {
        None
    }
    fn prefetch(&self, _wanted: Wanted<'_>) {}
    /// When this call first looked at the files, if their times are from another clock than ours.
    #[cfg_attr(not(feature = "tools"), expect(dead_code, reason = "it is for checkpoints"))]
    fn own_time(&self) -> Option<i64> {
        None
    }
    /// Drops what has been fetched.
    fn forget(&self) {}
    /// Whether a file can be read, or a folder listed, without a round trip.
    fn is_at_hand(&self, _path: &str) -> bool {
        true
    }
    /// Fails if the files as a whole could not be reached during this call.
    fn failure(&self) -> io::Result<()> {
        Ok(())
    }
    fn stat(&self, paths: &[&str]) -> Vec<io::Result<Stat>>;
    /// None where there is nothing. The default never settles, so a file is always read.
    fn stamp(&self, path: &str) -> io::Result<Option<Stamp>> {
        let Stat { kind, size, shared_id } = self.stat(&[path]).remove(0)?;
        Ok((kind != FileKind::Absent).then_some(Stamp {
            size,
            shared_id,
            value: 0,
            settles_at: i64::MAX,
            birth: None,
        }))
    }
    /// None where there is neither a file nor a symlink. A file over the size limit is `FileTooLarge`.
    fn read(&self, paths: &[&str]) -> Vec<io::Result<Option<FileData>>>;
    /// A read for searching, which may reuse `buffer`, and may stop early if `is_wanted` rejects the first bytes.
    fn scan(&self, path: &str, buffer: &mut Vec<u8>, _is_wanted: &dyn Fn(&[u8]) -> bool) -> io::Result<Stat> {
        let Some(file) = self.read(&[path]).remove(0)?.filter(|file| !file.is_link) else {
            return Ok(Stat::default());
        };
        buffer.clone_from(&file.bytes);
        Ok(Stat { kind: FileKind::File, size: buffer.len() as u64, shared_id: file.shared_id() })
    }
    /// Of a file or a folder, if there is one.
    fn attributes(&self, _path: &str) -> io::Result<Option<Attributes>> {
        Ok(None)
    }
    /// Visits everything under a folder, from any thread, each folder before its entries. A missing folder is
    /// empty. Fails if entries were missed and `visit` was not told where.
    fn walk(&self, folder: &str, visit: Visitor<'_>) -> io::Result<()>;
    /// The entries of one folder, each with its path. Errors are as in `walk`.
    #[cfg(feature = "tools")]
    fn list(&self, folder: &str) -> io::Result<Vec<Listed>> {
        let entries = Mutex::new(Vec::new());
        self.walk(folder, &|path, kind| {
            let stamped = kind.and_then(|kind| Ok(self.stamp(path)?.map(|stamp| (kind, stamp))));
            locked(&entries).extend(stamped.transpose().map(|entry| (path.to_owned(), entry)));
            WalkControl::Skip
        })?;
        Ok(entries.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
    /// Applies all steps or none, and records its progress in `journal`. Each file must still have its old
    /// bytes, and each new path must be free.
    fn apply(&self, steps: &Steps, journal: Journal) -> Applied;
    /// Finishes or rolls back an interrupted `apply`, and says whether it took effect. The default suits an atomic one.
    fn recover(&self, _steps: &Steps, journal: Journal) -> Outcome<bool> {
        Ok(journal.phase() == phase::DONE)
    }
}

impl dyn FileSystem + '_ {
    pub(super) fn kind(&self, path: &str) -> io::Result<FileKind> {
        Ok(self.stat(&[path]).remove(0)?.kind)
    }

    /// Reads a file to compare it with a known one, which a file over the size limit cannot be.
    pub(super) fn read_to_compare(&self, path: &str) -> Result<Option<FileData>> {
        match self.read(&[path]).remove(0) {
            Err(error) if error.kind() == ErrorKind::FileTooLarge => Ok(None),
            read => read.map_err(|error| refusals::io("read", path, &error)),
        }
    }

    /// Walks a folder and collects what `visit` returns, in any order. Its first error ends the walk.
    pub(super) fn collect<T: Send>(
        &self,
        folder: &str,
        visit: impl Fn(&str, io::Result<EntryKind>) -> Result<(WalkControl, Option<T>)> + Sync,
    ) -> Result<Vec<T>> {
        let items = Mutex::new(Vec::new());
        let walked = self.walk(folder, &|path, entry| {
            let (control, item) = visit(path, entry).map_or_else(
                |error| (WalkControl::Stop, Some(Err(error))),
                |(next, item)| (next, item.map(Ok)),
            );
            item.into_iter().for_each(|item| locked(&items).push(item));
            control
        });
        walked.map_err(|error| refusals::io("list", if folder.is_empty() { "." } else { folder }, &error))?;
        items.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect()
    }
}
