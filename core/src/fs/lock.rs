//! The write lock, which works across threads, processes and nested roots.
//!
//! A writer takes an exclusive lock on its root and a shared lock on each ancestor. So writers exclude each other
//! only if one root contains the other. Locks are taken from the top down, which rules out deadlock, and the system
//! releases those of a dead process.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
#[cfg(unix)]
use std::os::fd::AsRawFd;
#[cfg(unix)]
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use cap_std::fs::OpenOptions;

use super::platform;
use super::root::{Root, open};
use super::tree::{FileId, split};

/// Held until dropped. Waiting too long is an error of kind `TimedOut`.
pub(crate) struct Lock {
    held: Vec<Held>,
    deadline: Instant,
}

/// A file that is locked, or is about to be.
struct Held(File);

/// The descriptors of all `Held` files; 0 is a free slot. A mutex could be left locked in a forked child.
#[cfg(unix)]
static HELD: [AtomicI32; 1024] = [const { AtomicI32::new(0) }; 1024];

/// The descriptors that a forked child must close, or it would keep its parent's locks after the parent dies.
#[cfg(all(unix, feature = "host"))]
pub(crate) fn inherited() -> Vec<i32> {
    HELD.iter().map(|slot| slot.swap(0, SeqCst)).filter(|&descriptor| descriptor != 0).collect()
}

impl Held {
    fn new(file: File) -> Self {
        #[cfg(unix)]
        swap_slot(0, file.as_raw_fd());
        Self(file)
    }
}

#[cfg(unix)]
fn swap_slot(old: i32, new: i32) {
    HELD.iter()
        .find(|slot| slot.load(SeqCst) == old && slot.compare_exchange(old, new, SeqCst, SeqCst).is_ok());
}

impl Drop for Held {
    fn drop(&mut self) {
        // Closing is not enough: a forked child may share the descriptor.
        let _ = self.0.unlock();
        #[cfg(unix)]
        swap_slot(self.0.as_raw_fd(), 0);
    }
}

impl Lock {
    fn new(timeout: Duration) -> Self {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        Self { held: Vec::new(), deadline: Instant::now() + timeout.min(YEAR) }
    }

    pub(crate) fn take(root: &Root, timeout: Duration) -> io::Result<Self> {
        let mut lock = Self::new(timeout);
        for above in root.path.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
            // An ancestor may be closed to us or lack locks. Skipping it is safe: files are compared before each write.
            match platform::folder_to_lock(above).and_then(|folder| lock.add(folder, true)) {
                Err(error) if error.kind() == ErrorKind::TimedOut => return Err(error),
                _ => {}
            }
        }
        lock.add(platform::folder_to_lock(&root.path)?, false)?;
        Ok(lock)
    }

    /// An exclusive lock on one file of our own.
    #[cfg(feature = "tools")]
    pub(crate) fn of_file(file: File, timeout: Duration) -> io::Result<Self> {
        let mut lock = Self::new(timeout);
        lock.add(file, false).map(|()| lock)
    }

    /// The file of [`Self::of_file`].
    #[cfg(feature = "tools")]
    pub(crate) fn file(&self) -> &File {
        &self.held[0].0
    }

    /// Also locks a hard-linked file, which may be under other roots too.
    pub(crate) fn add_file(&mut self, root: &Root, path: &str, id: FileId) -> io::Result<()> {
        let (folder, name) = split(path);
        let (folder, mut options) = (root.folder(folder)?, OpenOptions::new());
        let mut lock = |options: &mut OpenOptions| {
            self.add(platform::file_to_lock(open(&folder, name, options)?, id)?, false)
        };
        match lock(options.read(true)) {
            Err(error) if platform::needs_write_handle(&error) => lock(options.write(true)),
            outcome => outcome,
        }
    }

    fn add(&mut self, file: File, is_shared: bool) -> io::Result<()> {
        let file = Held::new(file);
        let held = match if is_shared { file.0.try_lock_shared() } else { file.0.try_lock() } {
            Ok(()) => file,
            Err(TryLockError::WouldBlock) => self.wait(file, is_shared)?,
            Err(TryLockError::Error(error)) => return Err(error),
        };
        self.held.push(held);
        Ok(())
    }

    /// Polling would starve behind a writer that relocks at once, and a blocking lock has no timeout.
    /// So a thread blocks, and releases the lock if it comes too late.
    fn wait(&self, file: Held, is_shared: bool) -> io::Result<Held> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(ErrorKind::TimedOut.into());
        }
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let outcome = loop {
                match if is_shared { file.0.lock_shared() } else { file.0.lock() } {
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    outcome => break outcome,
                }
            };
            drop(sender.send(outcome.map(|()| file)));
        })?;
        receiver.recv_timeout(left).unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()))
    }
}
