//! Flushes files to disk, many at once.

use std::fs::File;

use super::steps::{At, Outcome};
use super::{parallel, platform};

/// macOS allows a process only 256 open files.
pub(super) const MOST_OPEN: usize = 64;

/// Files that are written and not yet flushed, each with the path to name in an error.
pub(super) struct Unflushed<'a> {
    files: Vec<(File, &'a str)>,
    pub(super) is_wanted: bool,
}

impl<'a> Unflushed<'a> {
    pub(super) fn new(is_wanted: bool) -> Self {
        Self { files: Vec::new(), is_wanted }
    }

    pub(super) fn add(&mut self, file: File, path: &'a str) -> Outcome<()> {
        if self.is_wanted {
            self.files.push((file, path));
        }
        if self.files.len() < MOST_OPEN { Ok(()) } else { self.flush() }
    }

    pub(super) fn flush(&mut self) -> Outcome<()> {
        let flush = |(file, path): &(File, &str)| platform::flush(file).at(path);
        parallel::each(&std::mem::take(&mut self.files), 1, flush).map(drop)
    }
}
