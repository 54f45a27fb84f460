//! Rewrites one file with the workspace's lock and commit, but with no state folder.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use super::commit::Commit;
use super::journal::Journal;
use super::lock::Lock;
use super::root::Root;
use super::steps::{FileStep, Steps};
use super::tree::{FileData, FileKind, if_present};
use crate::change::BeforeAfter;

/// A command has no `timeout`, and `xargs -P` may start many at once.
const TIMEOUT: Duration = Duration::from_secs(60);

/// A file that this library's other writers cannot change until this is dropped.
pub(crate) struct LockedFile {
    root: Root,
    name: String,
    /// None if there is no such file yet.
    pub(crate) read: Option<FileData>,
    _lock: Lock,
}

impl LockedFile {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let target =
            if_present(std::fs::canonicalize(path))?.map_or_else(|| std::path::absolute(path), Ok)?;
        let root = Root::open(target.parent().unwrap_or(&target))?;
        let name = target.file_name().and_then(|name| name.to_str());
        let name =
            name.ok_or_else(|| io::Error::other("its name is not a file's, or not Unicode"))?.to_owned();
        let mut lock = Lock::take(&root, TIMEOUT)?;
        let mut read = match root.stat(&name)?.kind {
            FileKind::Absent => None,
            FileKind::File => Some(root.read(&name)?),
            _ => return Err(io::Error::other("it is not a regular file")),
        };
        if let Some(id) = read.as_ref().and_then(FileData::shared_id) {
            lock.add_file(&root, &name, id)?;
            read = Some(root.read(&name)?);
        }
        Ok(Self { root, name, read, _lock: lock })
    }

    pub(crate) fn write(self, bytes: Vec<u8>) -> io::Result<()> {
        if self.read.as_ref().is_some_and(|read| read.is_read_only) {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
        }
        let step = FileStep {
            from: self.read.as_ref().map(|_| self.name.clone()),
            to: Some(self.name),
            contents: Some(BeforeAfter { before: self.read.unwrap_or_default().bytes, after: bytes.into() }),
            ..FileStep::default()
        };
        let steps = Steps { token: Steps::new_token(), files: vec![step], ..Steps::default() };
        Commit::new(&self.root, &steps, Journal::new(1), true).apply().outcome.map_err(|failure| {
            failure
                .error
                .unwrap_or_else(|| io::Error::other("another program changed it meanwhile. Run this again"))
        })
    }
}
