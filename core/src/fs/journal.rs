//! A commit's progress, stored as marks at the start of its journal: one byte for the phase, and one for each file.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use super::steps::{At, Outcome};

/// Encodes a mark's letter as a byte that no text search matches.
pub(crate) const fn stored_mark(letter: u8) -> u8 {
    letter & 0x3F | 0x80
}

/// The commit's phases. These bytes are a stored format.
pub(crate) mod phase {
    /// No user file has changed, though temporary files may exist.
    pub(crate) const IDLE: u8 = super::stored_mark(b'i');
    /// Files get their new bytes.
    pub(crate) const REPLACING: u8 = super::stored_mark(b'r');
    /// Files to be moved or deleted are renamed to temporary names.
    pub(crate) const SETTING_ASIDE: u8 = super::stored_mark(b's');
    /// Folders are created, and moved and new files are renamed to their paths.
    pub(crate) const PLACING: u8 = super::stored_mark(b'p');
    pub(crate) const DONE: u8 = super::stored_mark(b'd');
    /// `PLACING` is being rolled back.
    pub(crate) const UNPLACING: u8 = super::stored_mark(b'u');
    /// The phases before `PLACING` are being rolled back.
    pub(crate) const RESTORING: u8 = super::stored_mark(b'b');
}

/// How a file gets its new bytes.
pub(super) mod method {
    pub(in crate::fs) const RENAME: u8 = super::stored_mark(b'.');
    /// In place, and not begun.
    pub(in crate::fs) const UNWRITTEN: u8 = super::stored_mark(b'o');
    /// In place, and perhaps half done.
    pub(in crate::fs) const WRITING: u8 = super::stored_mark(b'w');
    pub(in crate::fs) const WRITTEN: u8 = super::stored_mark(b'x');
}

pub(crate) struct Journal {
    /// None if nothing will recover the commit.
    pub(crate) file: Option<File>,
    /// The folders to flush with it, so that it is found after a power loss.
    pub(crate) folders: Vec<File>,
    /// The bytes that `file` starts with.
    pub(crate) marks: Vec<u8>,
}

impl Journal {
    /// For a commit of this many files that has not begun.
    pub(crate) fn new(files: usize) -> Self {
        let marks = std::iter::once(phase::IDLE).chain(std::iter::repeat_n(method::RENAME, files)).collect();
        Self { file: None, folders: Vec::new(), marks }
    }

    pub(crate) fn phase(&self) -> u8 {
        self.marks[0]
    }

    pub(super) fn method(&self, file: usize) -> u8 {
        self.marks[1 + file]
    }

    pub(crate) fn set_phase(&mut self, phase: u8) -> Outcome<()> {
        self.set(0, phase).at("")
    }

    /// Makes it survive a power loss, if it has folders to flush with it.
    #[cfg(feature = "host")]
    pub(crate) fn flush(&self) -> Outcome<()> {
        self.file
            .iter()
            .filter(|_| !self.folders.is_empty())
            .chain(&self.folders)
            .try_for_each(File::sync_all)
            .at("")
    }

    pub(super) fn set_method(&mut self, file: usize, method: u8) -> Outcome<()> {
        self.set(1 + file, method).at("")
    }

    fn set(&mut self, at: usize, mark: u8) -> io::Result<()> {
        if let Some(file) = self.file.as_mut().filter(|_| self.marks[at] != mark) {
            file.seek(SeekFrom::Start(at as u64))?;
            file.write_all(&[mark])?;
        }
        self.marks[at] = mark;
        Ok(())
    }
}
