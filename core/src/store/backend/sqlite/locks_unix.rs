//! Keeps a SQLite store's files locked even if SQLite's own locks are lost.
//!
//! SQLite uses POSIX locks, which belong to the process: it loses them all when any of its code closes any
//! descriptor of the file, as a backup or another copy of SQLite does. The next process to close the store then
//! believes that it is the last user, and deletes the write-ahead log that we are still writing to.
//!
//! So the two locks that mean "in use" are also taken as open file description (OFD) locks, which survive that,
//! and writers also exclude each other by `flock` on the log. Without OFD locks, the POSIX locks are taken
//! again for each statement, and a deleted log is detected.

use std::fs::{self, File, Metadata, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;

use crate::store::refusals::{busy, unavailable};
use crate::{Error, Result};

/// The start and length of the byte range that SQLite read-locks in the database, and in its `-shm` file.
const IN_USE: [(libc::off_t, libc::off_t); 2] = [(0x4000_0002, 510), (128, 1)];

/// One shared entry per open database, since closing a second set of descriptors would drop POSIX locks.
static OPEN: Mutex<Vec<Weak<Files>>> = Mutex::new(Vec::new());

type FileId = (u64, u64);

/// The database, its `-shm` and its `-wal`.
struct Files {
    files: [File; 3],
    ids: [FileId; 3],
    /// A forked child shares the locks, and must leave them to its parent.
    process: u32,
    has_ofd_locks: bool,
}

/// One connection's handle to the locks that this process has on a database.
pub(super) struct FileLocks {
    files: Arc<Files>,
    paths: [PathBuf; 3],
}

/// The `flock` on the write-ahead log, which excludes other writers until dropped.
pub(super) struct WalLock(File);

impl FileLocks {
    /// The locks that this process already has on a database, if any.
    pub(super) fn existing(database: &Path) -> Result<Option<Self>> {
        let (Ok(paths), Ok(file)) = (paths(database), fs::metadata(database)) else { return Ok(None) };
        let is_same = |files: &Arc<Files>| files.ids[0] == id(&file) && files.process == std::process::id();
        let files = OPEN
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .filter_map(Weak::upgrade)
            .find(is_same);
        files.map(|files| Self { files, paths }).map(|locks| locks.check().map(|()| locks)).transpose()
    }

    /// Locks a database that a connection has open in WAL mode.
    pub(super) fn take(database: &Path) -> Result<Option<Self>> {
        if let Some(locks) = Self::existing(database)? {
            return Ok(Some(locks));
        }
        let paths = paths(database).map_err(unavailable)?;
        let files = Arc::new(Files::open(&paths)?);
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|files| files.strong_count() > 0);
        open.push(Arc::downgrade(&files));
        Ok(Some(Self { files, paths }))
    }

    /// Refuses if the files at the store's paths are no longer those that are open.
    fn check(&self) -> Result<()> {
        if !self.files.has_ofd_locks {
            self.files.lock(|range| FcntlArg::F_SETLK(range), libc::F_RDLCK as _).map_err(refusal)?;
        }
        let is_there =
            |(path, opened): (&PathBuf, FileId)| fs::metadata(path).is_ok_and(|file| id(&file) == opened);
        if self.paths.iter().zip(self.files.ids).all(is_there) { Ok(()) } else { Err(files_moved()) }
    }

    /// Runs `check` if there are no OFD locks, since another process may then delete the log at any time.
    pub(super) fn check_unless_ofd(&self) -> Result<()> {
        if self.files.has_ofd_locks { Ok(()) } else { self.check() }
    }

    /// The log is opened for each write, so that a child forked earlier cannot keep its lock alive.
    pub(super) fn lock_wal(&self) -> Result<WalLock> {
        self.check()?;
        let log = File::open(&self.paths[2]).map_err(unavailable)?;
        match log.try_lock() {
            Err(TryLockError::WouldBlock) => Err(busy()),
            // On a file system without `flock`, SQLite's own lock is all there is.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(WalLock(log)),
        }
    }

    /// Whether SQLite may, on closing, checkpoint its log and delete the log file at that path.
    pub(super) fn may_clean_up(&self) -> bool {
        self.check().is_ok() || self.files.has_ofd_locks && !self.paths[2].exists()
    }
}

impl Files {
    fn open(paths: &[PathBuf; 3]) -> Result<Self> {
        let open =
            |path| File::open(path).and_then(|file| Ok((id(&file.metadata()?), file))).map_err(unavailable);
        let opened = [open(&paths[0])?, open(&paths[1])?, open(&paths[2])?];
        let ids = opened.each_ref().map(|(id, _)| *id);
        let mut files = Self {
            files: opened.map(|(_, file)| file),
            ids,
            process: std::process::id(),
            has_ofd_locks: false,
        };
        files.has_ofd_locks = match files.lock_ofd(libc::F_RDLCK as _) {
            Ok(()) => true,
            Err(Errno::EINVAL | Errno::ENOSYS | Errno::EOPNOTSUPP) => false,
            Err(error) => return Err(refusal(error)),
        };
        Ok(files)
    }

    fn lock_ofd(&self, kind: libc::c_short) -> nix::Result<()> {
        #[cfg(any(target_os = "linux", target_os = "android"))]
        if std::env::var_os("GUARDED_EDITS_PORTABLE").is_none() {
            return self.lock(|range| FcntlArg::F_OFD_SETLK(range), kind);
        }
        let _ = kind;
        Err(Errno::EINVAL)
    }

    fn lock(&self, command: fn(&libc::flock) -> FcntlArg<'_>, l_type: libc::c_short) -> nix::Result<()> {
        self.files.iter().zip(IN_USE).try_for_each(|(file, (l_start, l_len))| {
            let range = libc::flock {
                l_type,
                l_whence: libc::SEEK_SET as _,
                l_start,
                l_len,
                l_pid: 0,
                #[cfg(target_os = "freebsd")]
                l_sysid: 0,
            };
            fcntl(file, command(&range)).map(drop)
        })
    }
}

// Both unlock explicitly: closing is not enough while a forked child has the descriptor too.

impl Drop for Files {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            let _ = self.lock_ofd(libc::F_UNLCK as _);
        }
    }
}

impl Drop for WalLock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// The database, `-shm` and `-wal` paths. SQLite puts the last two beside a symlink's target.
fn paths(database: &Path) -> io::Result<[PathBuf; 3]> {
    let database = fs::canonicalize(database)?.into_os_string();
    Ok(["", "-shm", "-wal"].map(|suffix| [&database, std::ffi::OsStr::new(suffix)].join("".as_ref()).into()))
}

fn id(file: &Metadata) -> FileId {
    (file.dev(), file.ino())
}

fn refusal(error: Errno) -> Error {
    if matches!(error, Errno::EAGAIN | Errno::EACCES) { busy() } else { unavailable(error) }
}

fn files_moved() -> Error {
    unavailable(
        "its file, or the -wal or -shm beside it, was moved or removed while it was open, so nobody else would \
         see a write. Close it everywhere in this process, and open it again",
    )
}
