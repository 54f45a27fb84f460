//! The file system on a local folder.

use std::io::{self, ErrorKind, Read};
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::OnceLock;

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::OpenOptions;
use ignore::{WalkBuilder, WalkState};

use super::{Capabilities, EntryKind, FileSystem, Visitor, WalkControl};
use crate::fs::commit::Commit;
use crate::fs::journal::Journal;
use crate::fs::platform;
use crate::fs::root::{Root, file_stat};
use crate::fs::steps::{Applied, Outcome, Steps};
use crate::fs::tree::{Attributes, FileData, FileKind, Stamp, Stat, if_present, is_absent, split};
use crate::limits;

/// How much `scan` reads before it asks whether the rest is wanted.
const START_BYTES: u64 = 64 << 10;

pub(crate) struct Disk {
    pub(crate) root: Root,
    pub(crate) flushes: bool,
}

impl FileSystem for Disk {
    fn capabilities(&self) -> Capabilities {
        Capabilities { symlinks: true, hard_links: true, attributes: cfg!(unix), is_remote: false }
    }

    fn root(&self) -> Option<&Path> {
        Some(&self.root.path)
    }

    fn stat(&self, paths: &[&str]) -> Vec<io::Result<Stat>> {
        paths.iter().map(|path| self.root.stat(path)).collect()
    }

    fn stamp(&self, path: &str) -> io::Result<Option<Stamp>> {
        self.root.stamp(path)
    }

    fn read(&self, paths: &[&str]) -> Vec<io::Result<Option<FileData>>> {
        // Each platform has its own errors for reading a folder or a socket.
        let read = |path: &&str| {
            if_present(self.root.read(path)).or_else(|error| match self.root.stat(path)?.kind {
                FileKind::File | FileKind::Link(_) => Err(error),
                _ => Ok(None),
            })
        };
        paths.iter().map(read).collect()
    }

    fn scan(&self, path: &str, buffer: &mut Vec<u8>, is_wanted: &dyn Fn(&[u8]) -> bool) -> io::Result<Stat> {
        let mut options = OpenOptions::new();
        options.read(true).follow(FollowSymlinks::No).nonblock(true);
        let Some(file) = if_present(self.root.dir().open_with(path, &options))? else {
            return Ok(Stat::default());
        };
        let (stat, mut file) = (file_stat(&file.metadata()?), file.into_std());
        let mut read_to = |size: u64, buffer: &mut Vec<u8>| {
            let left = size - buffer.len() as u64;
            buffer.reserve(left as usize);
            (&mut file).take(left).read_to_end(buffer)
        };
        buffer.clear();
        read_to(stat.size.min(START_BYTES), buffer)?;
        if stat.size > START_BYTES && is_wanted(buffer) {
            if stat.size > limits::FILE_BYTES as u64 {
                return Err(ErrorKind::FileTooLarge.into());
            }
            read_to(stat.size, buffer)?;
        }
        Ok(stat)
    }

    fn attributes(&self, path: &str) -> io::Result<Option<Attributes>> {
        let (folder, name) = split(path);
        if_present(self.root.folder(folder).and_then(|folder| platform::attributes(&folder, name)))
            .map(Option::flatten)
    }

    fn walk(&self, folder: &str, visit: Visitor<'_>) -> io::Result<()> {
        let (start, failure) = (self.root.path.join(folder), OnceLock::new());
        let report = |path: &Path, kind| {
            let path = path.strip_prefix(&self.root.path).unwrap_or(path);
            match path.to_str() {
                Some(path) => visit(&path.replace(MAIN_SEPARATOR, "/"), kind),
                None if visit(&path.to_string_lossy(), Err(not_unicode())) == WalkControl::Stop => {
                    WalkControl::Stop
                }
                None => WalkControl::Skip,
            }
        };
        let step = |entry: Result<ignore::DirEntry, ignore::Error>| match entry {
            Ok(entry) if entry.depth() == 0 => WalkControl::Continue,
            Ok(entry) => report(entry.path(), Ok(entry_kind(entry.file_type()))),
            Err(error) => {
                let path = error_path(&error).filter(|&path| path != start).map(Path::to_owned);
                match (path, error.into_io_error().unwrap_or(ErrorKind::Other.into())) {
                    // It was removed during the walk.
                    (_, error) if is_absent(&error) => WalkControl::Continue,
                    (Some(path), error) => report(&path, Err(error)),
                    (None, error) => {
                        failure.get_or_init(|| error);
                        WalkControl::Stop
                    }
                }
            }
        };
        WalkBuilder::new(&start).standard_filters(false).build_parallel().run(|| {
            Box::new(|entry| match step(entry) {
                WalkControl::Continue => WalkState::Continue,
                WalkControl::Skip => WalkState::Skip,
                WalkControl::Stop => WalkState::Quit,
            })
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Each entry is looked up in the open folder, which costs a third of what its whole path would.
    #[cfg(feature = "tools")]
    fn list(&self, folder: &str) -> io::Result<Vec<super::Listed>> {
        let mut entries = Vec::new();
        for entry in if_present(std::fs::read_dir(self.root.path.join(folder)))?.into_iter().flatten() {
            let (entry, mut path) = (entry?, crate::fs::tree::join(folder, ""));
            let name = entry.file_name();
            path += &name.to_string_lossy();
            let metadata = name.to_str().map_or_else(|| Err(not_unicode()), |_| entry.metadata());
            let stamped = metadata
                .and_then(|own| Ok((entry_kind(Some(own.file_type())), crate::fs::root::stamp_of(&own)?)));
            entries.extend(if_present(stamped).transpose().map(|entry| (path, entry)));
        }
        Ok(entries)
    }

    fn apply(&self, steps: &Steps, journal: Journal) -> Applied {
        Commit::new(&self.root, steps, journal, self.flushes).apply()
    }

    fn recover(&self, steps: &Steps, journal: Journal) -> Outcome<bool> {
        Commit::new(&self.root, steps, journal, true).recover()
    }
}

fn not_unicode() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "its name is not Unicode")
}

fn entry_kind(kind: Option<std::fs::FileType>) -> EntryKind {
    match kind {
        Some(kind) if kind.is_dir() => EntryKind::Folder,
        Some(kind) if kind.is_file() => EntryKind::File,
        Some(kind) if kind.is_symlink() => EntryKind::Link,
        _ => EntryKind::Special,
    }
}

fn error_path(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => error_path(err),
        _ => None,
    }
}
