//! A folder and the files under it. Paths are relative, with `/` between plain names. They are opened one name at a
//! time without following symlinks, so swapping one in cannot lead outside.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::platform;
use super::tree::{Birth, FileData, FileKind, Stamp, Stat, if_present, split};
use crate::limits;

#[derive(Clone)]
pub(crate) struct Root {
    /// Absolute, without links.
    pub(crate) path: PathBuf,
    folder: Arc<Dir>,
}

impl Root {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let path = std::fs::canonicalize(path)?;
        Ok(Self { folder: Dir::open_ambient_dir(&path, cap_std::ambient_authority())?.into(), path })
    }

    /// Whether its path still leads to the folder that was opened.
    pub(crate) fn is_current(&self) -> io::Result<bool> {
        let id = |folder: &Dir| folder.dir_metadata().map(|metadata| (metadata.dev(), metadata.ino()));
        let now = if_present(Dir::open_ambient_dir(&self.path, cap_std::ambient_authority()))?;
        now.map_or(Ok(false), |now| Ok(id(&now)? == id(&self.folder)?))
    }

    pub(crate) fn folder(&self, path: &str) -> io::Result<Arc<Dir>> {
        let mut names = path.split('/').filter(|name| !name.is_empty());
        names.try_fold(self.folder.clone(), |folder, name| Ok(folder.open_dir_nofollow(name)?.into()))
    }

    pub(crate) fn stat(&self, path: &str) -> io::Result<Stat> {
        let (folder, name) = split(path);
        if_present(self.folder(folder).and_then(|folder| stat(&folder, name))).map(Option::unwrap_or_default)
    }

    /// One system call. It follows a link among the folders, which is harmless since nothing is read.
    pub(crate) fn stamp(&self, path: &str) -> io::Result<Option<Stamp>> {
        if_present(std::fs::symlink_metadata(self.path.join(path)))?.as_ref().map(stamp_of).transpose()
    }

    /// A path opened through this stays under the root, but may follow symlinks.
    pub(crate) fn dir(&self) -> &Dir {
        &self.folder
    }

    pub(crate) fn read(&self, path: &str) -> io::Result<FileData> {
        let (folder, name) = split(path);
        read(&*self.folder(folder)?, name)
    }
}

pub(crate) fn stamp_of(metadata: &std::fs::Metadata) -> io::Result<Stamp> {
    let (id, shared_id, changed) = platform::identity(metadata)?;
    let modified = metadata.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
    let size = if metadata.is_dir() { 0 } else { metadata.len() };
    let parts = [id, size, changed.as_nanos() as u64, modified.as_nanos() as u64].map(u64::to_le_bytes);
    // FAT counts in steps of two seconds, and the others in the kernel's ticks at worst.
    let tick = if changed.subsec_nanos() == 0 { 2100 } else { 50 };
    let value = twox_hash::XxHash3_64::oneshot(parts.as_flattened());
    // A file system without birth times reports none, or zero.
    let created = metadata.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    let created = created.filter(|time| !time.is_zero()).unwrap_or(modified);
    let rounding = if created.subsec_nanos() == 0 && changed.subsec_nanos() == 0 { tick } else { 0 };
    let by = (created.as_millis() as i64).saturating_add(rounding);
    let birth = Some(Birth { by, inode: id, written: modified.as_millis() as i64 });
    Ok(Stamp { size, shared_id, value, settles_at: (changed.as_millis() as i64).saturating_add(tick), birth })
}

pub(super) fn stat(folder: &Dir, name: &str) -> io::Result<Stat> {
    let kind = match folder.symlink_metadata(name)? {
        metadata if metadata.is_file() => return Ok(file_stat(&metadata)),
        metadata if metadata.is_symlink() => FileKind::Link(folder.read_link_contents(name)?),
        metadata if metadata.is_dir() => FileKind::Folder,
        _ => FileKind::Special,
    };
    Ok(Stat { kind, ..Stat::default() })
}

pub(crate) fn file_stat(metadata: &Metadata) -> Stat {
    let shared_id = (metadata.nlink() > 1).then(|| (metadata.dev(), metadata.ino()));
    Stat { kind: FileKind::File, size: metadata.len(), shared_id }
}

/// Opens without following a symlink, and without blocking on a pipe.
pub(crate) fn open(folder: &Dir, name: &str, options: &mut OpenOptions) -> io::Result<File> {
    Ok(folder.open_with(name, options.follow(FollowSymlinks::No).nonblock(true))?.into_std())
}

/// Reads a file or a symlink. A file over the size limit is refused before it is read.
pub(crate) fn read(folder: &Dir, name: &str) -> io::Result<FileData> {
    let file = match open(folder, name, OpenOptions::new().read(true)) {
        Err(error) if platform::is_symlink_error(&error) => {
            let target = folder.read_link_contents(name)?.into_os_string().into_string();
            let bytes =
                target.map_err(|_| io::Error::other("its link's target is not Unicode"))?.into_bytes();
            return Ok(FileData { bytes: bytes.into(), is_link: true, ..FileData::default() });
        }
        file => file?,
    };
    let metadata = Metadata::from_file(&file)?;
    if !metadata.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if metadata.len() <= limits::FILE_BYTES as u64 {
        bytes.reserve_exact(metadata.len() as usize + 1);
        file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    }
    if metadata.len().max(bytes.len() as u64) > limits::FILE_BYTES as u64 {
        return Err(ErrorKind::FileTooLarge.into());
    }
    Ok(FileData {
        bytes: bytes.into(),
        is_link: false,
        is_read_only: metadata.permissions().readonly(),
        other_links: metadata.nlink().saturating_sub(1),
        attributes: None,
        mode: platform::mode(&metadata),
        id: Some((metadata.dev(), metadata.ino())),
    })
}
