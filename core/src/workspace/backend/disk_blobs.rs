//! Blobs in the state folder: a folder for each kind, and a file for each blob.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, OpenOptions};

use super::disk_history::DiskHistory;
use crate::Result;
use crate::blobs::{
    Blob, BlobAccess, BlobKind, BlobWork, Blobs, EVICTED, Key, NEW, beyond_bounds, eviction_bit,
};
use crate::fs::lock::Lock;
use crate::fs::tree::if_present;
use crate::fs::{platform, root};
use crate::idempotency::Fingerprint;

/// The set of evicted keys, one bit each. It is also the lock for creating and evicting.
const EVICTIONS: &str = "evicted";

fn name(id: Fingerprint) -> String {
    format!("{:032x}", u128::from_be_bytes(id))
}

pub(super) fn open(folder: &Dir, name: &str, creates: bool) -> io::Result<File> {
    root::open(folder, name, platform::private(OpenOptions::new().read(true).write(true).create(creates)))
}

fn first_byte(mut evictions: &File, key: Key) -> io::Result<u8> {
    let (bit, mut byte) = (eviction_bit(key.id), [0]);
    evictions.seek(SeekFrom::Start(bit as u64 / 8))?;
    let is_set = evictions.read(&mut byte)? == 1 && byte[0] >> (bit % 8) & 1 == 1;
    Ok(if is_set { EVICTED } else { NEW })
}

pub(super) fn flush_folder(folder: &Dir) -> io::Result<()> {
    platform::folder_to_flush(folder)?.map_or(Ok(()), |folder| platform::flush(&folder))
}

impl DiskHistory {
    /// A folder in the state folder.
    pub(super) fn folder_of(&self, name: &str) -> io::Result<Option<Dir>> {
        let Some(state) = self.location.open(&self.root)? else { return Ok(None) };
        if_present(state.folder().open_dir_nofollow(name))
    }

    pub(super) fn create_folder(&self, name: &str) -> io::Result<Dir> {
        let (state, above) = self.location.create(&self.root)?;
        state.hide_from_git()?;
        match platform::create_private_folder(state.folder(), Path::new(name)) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            // The first commit will find the state folder, and so will not flush its parent.
            _ if self.flushes => [state.folder(), &above].into_iter().try_for_each(flush_folder)?,
            _ => {}
        }
        state.folder().open_dir_nofollow(name)
    }

    fn lock_folder(&self, folder: &Dir) -> io::Result<Lock> {
        Lock::of_file(open(folder, EVICTIONS, true)?, self.timeout)
    }

    /// The locked file of a blob or, if there is none and `access` is to read, its first byte.
    fn open_blob(&self, key: Key, access: BlobAccess) -> io::Result<Result<Lock, u8>> {
        let folder = match self.folder_of(key.kind.name())? {
            Some(folder) => folder,
            None if access == BlobAccess::Read => return Ok(Err(NEW)),
            None => self.create_folder(key.kind.name())?,
        };
        if let Some(file) = if_present(open(&folder, &name(key.id), false))?
            && file.metadata()?.len() > 0
        {
            return Lock::of_file(file, self.timeout).map(Ok);
        }
        // An empty file may be one that is being created, which this lock waits for.
        let evictions = self.lock_folder(&folder)?;
        if let Some(file) = if_present(open(&folder, &name(key.id), false))? {
            drop(evictions);
            return Lock::of_file(file, self.timeout).map(Ok);
        }
        let first = first_byte(evictions.file(), key)?;
        if access == BlobAccess::Read {
            return Ok(Err(first));
        } else if key.evicts_others() {
            self.evict(&folder, key.kind, evictions.file(), beyond_bounds(list(&folder)?).collect())?;
        }
        let mut file = open(&folder, &name(key.id), true)?;
        file.write_all(&[first])?;
        drop(evictions);
        if self.flushes {
            flush_folder(&folder)?;
        }
        Lock::of_file(file, self.timeout).map(Ok)
    }

    /// Records the evictions before it removes anything, so that no interruption leaves a blob that looks new.
    fn evict(
        &self,
        folder: &Dir,
        kind: BlobKind,
        mut evictions: &File,
        ids: Vec<Fingerprint>,
    ) -> io::Result<()> {
        if kind == BlobKind::Conversation && !ids.is_empty() {
            let mut bits = Vec::new();
            evictions.rewind().and_then(|()| evictions.read_to_end(&mut bits))?;
            for bit in ids.iter().copied().map(eviction_bit) {
                bits.resize(bits.len().max(bit / 8 + 1), 0);
                bits[bit / 8] |= 1 << (bit % 8);
            }
            evictions.rewind().and_then(|()| evictions.write_all(&bits))?;
            if self.flushes {
                platform::flush(evictions)?;
            }
        }
        ids.into_iter().try_for_each(|id| if_present(folder.remove_file(name(id))).map(drop))
    }

    pub(super) fn evict_all(&self) -> io::Result<()> {
        for kind in BlobKind::ALL {
            if let Some(folder) = self.folder_of(kind.name())? {
                let evictions = self.lock_folder(&folder)?;
                self.evict(
                    &folder,
                    kind,
                    evictions.file(),
                    list(&folder)?.into_iter().map(|(id, ..)| id).collect(),
                )?;
                flush_folder(&folder)?;
            }
        }
        Ok(())
    }
}

fn list(folder: &Dir) -> io::Result<Vec<(Fingerprint, cap_std::time::SystemTime, u64)>> {
    let mut blobs = Vec::new();
    for entry in folder.entries()? {
        let entry = entry?;
        if let Some(id) = entry.file_name().to_str().and_then(|name| u128::from_str_radix(name, 16).ok()) {
            let metadata = entry.metadata()?;
            blobs.push((id.to_be_bytes(), metadata.modified()?, metadata.len()));
        }
    }
    Ok(blobs)
}

impl Blobs for DiskHistory {
    fn with_blob(&self, key: Key, access: BlobAccess, work: BlobWork<'_>) -> Result<()> {
        // Whoever cannot write the state folder cannot change files either, but may still read them.
        let is_closed = |error: &io::Error| {
            matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
        };
        match (!self.is_read_only).then(|| self.open_blob(key, access)) {
            Some(Ok(Ok(lock))) => work(&mut FileBlob {
                history: self,
                file: lock.file(),
                flushes: self.flushes && access == BlobAccess::Flush,
            }),
            Some(Ok(Err(first))) if !self.unsaved.has(key) => work(&mut vec![first]),
            Some(Err(error)) if !is_closed(&error) => Err(self.state_failed(error)),
            _ => self.unsaved.with_blob(key, access, work),
        }
    }
}

struct FileBlob<'a> {
    history: &'a DiskHistory,
    file: &'a File,
    flushes: bool,
}

impl FileBlob<'_> {
    fn write(&mut self, at: SeekFrom, bytes: &[u8]) -> Result<()> {
        let mut write = || {
            self.file.seek(at)?;
            self.file.write_all(bytes)?;
            if at == SeekFrom::Start(0) {
                self.file.set_len(bytes.len() as u64)?;
            }
            if self.flushes { platform::flush(self.file) } else { Ok(()) }
        };
        write().map_err(|error| self.history.state_failed(error))
    }
}

impl Blob for FileBlob<'_> {
    fn read_from(&mut self, offset: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read =
            self.file.seek(SeekFrom::Start(offset as u64)).and_then(|_| self.file.read_to_end(&mut bytes));
        read.map(|_| bytes).map_err(|error| self.history.state_failed(error))
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.write(SeekFrom::End(0), bytes)
    }

    fn replace(&mut self, bytes: &[u8]) -> Result<()> {
        self.write(SeekFrom::Start(0), bytes)
    }
}
