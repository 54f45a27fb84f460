//! Reads a store in a read-only folder, while no other process has it open.
//!
//! SQLite needs to create its write-ahead log there, even to read. With `immutable=1` it reads without a log
//! and without locks, so a result is valid only if the file has not changed since it was opened.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

#[derive(PartialEq, Eq)]
pub(super) struct ImmutableFile {
    path: PathBuf,
    size: u64,
    modified: SystemTime,
}

impl ImmutableFile {
    /// Records the file's size and modification time. `None` if a log or journal has part of the store.
    pub(super) fn of(path: &Path) -> Option<Self> {
        let path = fs::canonicalize(path).ok()?;
        let has_log = ["-wal", "-journal"].iter().any(|suffix| {
            fs::metadata([path.as_os_str(), suffix.as_ref()].join("".as_ref()))
                .is_ok_and(|file| file.len() > 0)
        });
        let file = fs::metadata(&path).ok().filter(|_| !has_log)?;
        Some(Self { path, size: file.len(), modified: file.modified().ok()? })
    }

    pub(super) fn uri(&self) -> String {
        let path = percent_encode(self.path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        format!("file:{path}?immutable=1")
    }

    pub(super) fn has_changed(&self) -> bool {
        Self::of(&self.path).as_ref() != Some(self)
    }
}
