//! File operations specific to Windows. `unix.rs` documents each function.

use std::fs::File;
use std::io;
use std::path::Path;

use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::tree::Attributes;
use crate::text::hash::span_hash;

const ACCESS_DENIED: i32 = 5;
const SHARING_VIOLATION: i32 = 32;
const STOPPED_ON_SYMLINK: i32 = 681;

pub(crate) fn flush(file: &File) -> io::Result<()> {
    file.sync_all()
}

pub(super) fn needs_write_handle(_: &io::Error) -> bool {
    false
}

pub(crate) fn attributes(_: &Dir, _: &str) -> io::Result<Option<Attributes>> {
    Ok(None)
}

pub(super) fn set_attributes(_: &File, _: &Attributes) -> io::Result<()> {
    Ok(())
}

/// Without opening a file, Windows gives neither its id nor its time of change.
pub(super) fn identity(
    metadata: &std::fs::Metadata,
) -> io::Result<(u64, Option<super::tree::FileId>, std::time::Duration)> {
    let modified = metadata.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
    Ok((std::os::windows::fs::MetadataExt::creation_time(metadata), None, modified))
}

pub(crate) fn mode(_: &Metadata) -> Option<u32> {
    None
}

pub(super) fn set_mode(_: &File, _: u32) -> io::Result<()> {
    Ok(())
}

pub(crate) fn private(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

pub(crate) fn create_private_folder(parent: &Dir, name: &Path) -> io::Result<()> {
    parent.create_dir(name)
}

pub(super) fn create_link(folder: &Dir, name: &str, target: &str) -> io::Result<()> {
    folder.symlink_file(target, name)
}

/// The replacement inherits its folder's ACL.
pub(super) fn copy_metadata(original: &File, replacement: &File) -> io::Result<()> {
    replacement.set_permissions(original.metadata()?.permissions())
}

pub(super) fn is_mounted(_: &File) -> bool {
    false
}

pub(super) fn rename_to_free(_: (&Dir, &str), _: (&Dir, &str)) -> Option<io::Result<()>> {
    None
}

pub(crate) fn folder_to_flush(_: &Dir) -> io::Result<Option<File>> {
    Ok(None)
}

/// A folder cannot be locked, so a file in the user's temporary folder is locked instead.
pub(super) fn folder_to_lock(path: &Path) -> io::Result<File> {
    lock_file(&span_hash(&path.to_string_lossy().to_lowercase()))
}

/// Locking the file itself would block its readers, including us.
pub(super) fn file_to_lock(_: File, (volume, index): (u64, u64)) -> io::Result<File> {
    lock_file(&format!("{volume}-{index}"))
}

fn lock_file(name: &str) -> io::Result<File> {
    let folder = std::env::temp_dir().join("guarded-edits-locks");
    std::fs::create_dir_all(&folder)?;
    File::options().create(true).truncate(false).write(true).open(folder.join(name))
}

pub(super) fn is_symlink_error(error: &io::Error) -> bool {
    error.raw_os_error() == Some(STOPPED_ON_SYMLINK)
}

/// An editor or a virus scanner that has a file open stops a rename with either error.
pub(super) fn is_held_open(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
}
