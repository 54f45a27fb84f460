//! A store in a folder that cannot be written, while nobody has it open.
//!
//! SQLite would need to make its log there, even to read. Told that the file never changes, it reads
//! without one, and without locks. So each answer counts only if the file is still as it was.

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
    /// None if part of the store is in a log or a journal.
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
