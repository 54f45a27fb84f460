//! Types shared by all file systems. Paths are relative, with `/` between plain names.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) type Bytes = Arc<Vec<u8>>;
/// A device and an inode.
pub(crate) type FileId = (u64, u64);

/// What is at a path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum FileKind {
    #[default]
    Absent,
    File,
    Folder,
    Link(PathBuf),
    /// A pipe, a socket or a device.
    Special,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Stat {
    pub(crate) kind: FileKind,
    pub(crate) size: u64,
    /// Set for a file with several hard links.
    pub(crate) shared_id: Option<FileId>,
}

/// What shows, without reading a file, that it has not changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    pub(crate) shared_id: Option<FileId>,
    /// A hash of its identity, its size and its times.
    pub(crate) value: u64,
    /// The time, in milliseconds since 1970, after which any write changes `value`.
    pub(crate) settles_at: i64,
    pub(crate) birth: Option<Birth>,
}

/// What a file keeps when it is renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Birth {
    /// When it was created, in milliseconds since 1970, rounded up if the file system counts whole seconds.
    pub(crate) by: i64,
    pub(crate) inode: u64,
    /// When it was last written, in milliseconds since 1970.
    pub(crate) written: i64,
}

/// A file or a symlink as it was read. A link's bytes are its target.
#[derive(Clone, Debug, Default)]
pub(crate) struct FileData {
    pub(crate) bytes: Bytes,
    pub(crate) is_link: bool,
    pub(crate) is_read_only: bool,
    /// How many hard links it has besides this one.
    pub(crate) other_links: u64,
    pub(crate) mode: Option<u32>,
    pub(crate) id: Option<FileId>,
    /// Set for a file that is to be restored as it was.
    pub(crate) attributes: Option<Attributes>,
}

impl FileData {
    pub(crate) fn is_hard_linked(&self) -> bool {
        self.other_links > 0
    }

    /// Its id, if it has several hard links.
    pub(crate) fn shared_id(&self) -> Option<FileId> {
        self.id.filter(|_| self.is_hard_linked())
    }
}

/// Ownership and permissions. On Linux the extended attributes include the ACL.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Attributes {
    pub(crate) owner: u32,
    pub(crate) group: u32,
    pub(crate) mode: u32,
    pub(crate) extended: std::collections::BTreeMap<String, Vec<u8>>,
}

/// A path's folder, which is empty for the root, and its last name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The folders above a path, nearest first.
pub(crate) fn ancestors(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.rmatch_indices('/').map(|(end, _)| &path[..end])
}

/// Whether a path is one of some places, or under one. The root's path is empty.
pub(crate) fn is_within(path: &str, is_place: impl FnMut(&str) -> bool) -> bool {
    ancestors(path).chain([path, ""]).any(is_place)
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// Whether the error means that nothing is at the path, unless a symlink is followed.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    #[cfg(not(target_family = "wasm"))]
    if super::platform::is_symlink_error(error) {
        return true;
    }
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// None if the error says that nothing is at the path.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| if is_absent(&error) { Ok(None) } else { Err(error) })
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
