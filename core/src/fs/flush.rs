//! Flushes files to disk side by side, since a disk takes many flushes at once in little more than the time of one.

use std::fs::File;
use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::steps::{Failure, Outcome};

const THREADS: usize = 16;
/// Files that are kept open at once: macOS allows a process 256.
const MOST_OPEN: usize = 64;

/// Files that are written and not yet flushed, each with the path to blame.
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
        let (files, next) = (std::mem::take(&mut self.files), AtomicUsize::new(0));
        let work = || {
            while let Some((file, path)) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
                match file.sync_all() {
                    // Some file systems cannot flush a folder.
                    Err(error)
                        if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {}
                    outcome => outcome.map_err(|error| Failure::io(path, error))?,
                }
            }
            Ok(())
        };
        thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (1..files.len().min(THREADS)).map_while(spawn).collect();
            let joined = helpers.into_iter().map(|helper| helper.join().expect("a flush does not panic"));
            joined.fold(work(), Result::and)
        })
    }
}
