//! Windows needs no extra locks: SQLite's belong to its file handle, and an open file cannot be deleted.

use std::path::Path;

use crate::Result;

pub(super) enum FileLocks {}
pub(super) enum WalLock {}

impl FileLocks {
    pub(super) fn existing(_: &Path) -> Result<Option<Self>> {
        Ok(None)
    }

    pub(super) fn take(_: &Path) -> Result<Option<Self>> {
        Ok(None)
    }

    pub(super) fn check_unless_ofd(&self) -> Result<()> {
        match *self {}
    }

    pub(super) fn lock_wal(&self) -> Result<WalLock> {
        match *self {}
    }

    pub(super) fn may_clean_up(&self) -> bool {
        match *self {}
    }
}
