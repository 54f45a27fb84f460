//! The checkpoints' files, in a folder of the state folder.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};

use cap_std::fs::{Dir, OpenOptions};

use super::disk_blobs::{flush_folder, open};
use super::disk_history::DiskHistory;
use super::history::CheckpointFolder;
use crate::fs::tree::if_present;
use crate::fs::{platform, root};

const FOLDER: &str = "checkpoints";

impl DiskHistory {
    fn checkpoint_folder(&self) -> io::Result<Dir> {
        self.folder_of(FOLDER)?.ok_or(ErrorKind::NotFound.into())
    }
}

impl CheckpointFolder for DiskHistory {
    fn list(&self) -> io::Result<Vec<(String, u64)>> {
        let Some(folder) = self.folder_of(FOLDER)? else { return Ok(Vec::new()) };
        let described = |entry: io::Result<cap_std::fs::DirEntry>| {
            entry.and_then(|entry| {
                Ok((entry.file_name().to_string_lossy().into_owned(), entry.metadata()?.len()))
            })
        };
        folder.entries()?.map(described).collect()
    }

    fn read(&self, name: &str, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let file = self
            .checkpoint_folder()
            .and_then(|folder| root::open(&folder, name, OpenOptions::new().read(true)));
        if let Some(mut file) = if_present(file)? {
            file.seek(SeekFrom::Start(offset))?;
            file.take(length).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    fn write(&self, name: &str, offset: u64, bytes: &[u8]) -> io::Result<()> {
        // If a `git clean` took the folder meanwhile, what was written before is gone, and the rest must not follow.
        let folder = self.folder_of(FOLDER)?.map_or_else(|| self.create_folder(FOLDER), Ok)?;
        let mut file = open(&folder, name, offset == 0)?;
        if file.seek(SeekFrom::End(0))? != offset {
            file.set_len(offset)?;
            file.seek(SeekFrom::Start(offset))?;
        }
        file.write_all(bytes)
    }

    fn flush(&self, name: &str, is_new: bool) -> io::Result<()> {
        let folder = self.checkpoint_folder()?;
        let file = open(&folder, name, false)?;
        if self.flushes {
            platform::flush(&file)?;
        }
        if self.flushes && is_new { flush_folder(&folder) } else { Ok(()) }
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.checkpoint_folder().and_then(|folder| folder.rename(from, &folder, to))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        if_present(self.checkpoint_folder().and_then(|folder| folder.remove_file(name))).map(drop)
    }
}
