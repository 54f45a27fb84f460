//! File operations specific to Linux and macOS.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use cap_std::fs::{Dir, DirBuilder, DirBuilderExt, Metadata, OpenOptions, OpenOptionsExt};
use xattr::FileExt;

use super::tree::Attributes;

const ACL: &str = "system.posix_acl_access";

/// On macOS `sync_all` also flushes the drive, which SMB and exFAT refuse. Some file systems cannot flush a folder.
pub(crate) fn flush(file: &File) -> io::Result<()> {
    use rustix::io::Errno;
    let is_refused = |error: Errno| {
        [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY].contains(&error)
    };
    match file.sync_all() {
        Err(error) if Errno::from_io_error(&error).is_some_and(is_refused) => rustix::fs::fsync(file)
            .or_else(|error| if is_refused(error) { Ok(()) } else { Err(error.into()) }),
        outcome => outcome,
    }
}

/// Whether a lock was refused because the file is open only for reading, as NFS does.
pub(super) fn needs_write_handle(error: &io::Error) -> bool {
    error.raw_os_error() == Some(rustix::io::Errno::BADF.raw_os_error())
}

fn xattr_names(file: &File) -> io::Result<HashSet<OsString>> {
    match file.list_xattr() {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(HashSet::new()),
        names => names.map(HashSet::from_iter),
    }
}

pub(crate) fn attributes(folder: &Dir, name: &str) -> io::Result<Option<Attributes>> {
    let file = super::root::open(folder, name, OpenOptions::new().read(true))?;
    let (metadata, mut extended) = (file.metadata()?, BTreeMap::new());
    for name in xattr_names(&file)? {
        match file.get_xattr(&name) {
            // The system reserves it, so we could not restore it either.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
            value => extended.extend(name.into_string().ok().zip(value?)),
        }
    }
    Ok(Some(Attributes {
        owner: metadata.uid(),
        group: metadata.gid(),
        mode: metadata.mode() & 0o7777,
        extended,
    }))
}

/// Applies as many of the attributes as we may. Group permissions are dropped if they would go to another group, or
/// were only an ACL's mask. Anyone can forge a journal, so setuid bits and capabilities are never restored.
pub(super) fn set_attributes(file: &File, wanted: &Attributes) -> io::Result<()> {
    let _ = fchown(file, Some(wanted.owner), Some(wanted.group))
        .or_else(|_| fchown(file, None, Some(wanted.group)));
    let metadata = file.metadata()?;
    let mut has_group = metadata.gid() == wanted.group;
    let is_inherited = |name: &OsString| {
        name.to_str()
            .is_some_and(|name| name.starts_with("system.posix_acl") && !wanted.extended.contains_key(name))
    };
    xattr_names(file)?.into_iter().filter(is_inherited).try_for_each(|name| file.remove_xattr(name))?;
    for (name, value) in wanted.extended.iter().filter(|(name, _)| *name != "security.capability") {
        has_group &= file.set_xattr(name, value).is_ok() || name != ACL;
    }
    let group = if has_group { 0o070 } else { (wanted.mode & 0o007) << 3 };
    set_mode(file, wanted.mode & (group | if metadata.is_dir() { 0o3707 } else { 0o1707 }))
}

/// Its inode, its id if it has several hard links, and the time of its last change, which no program can set.
pub(super) fn identity(
    metadata: &std::fs::Metadata,
) -> io::Result<(u64, Option<super::tree::FileId>, std::time::Duration)> {
    let changed = std::time::Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    Ok((
        metadata.ino(),
        (metadata.is_file() && metadata.nlink() > 1).then(|| (metadata.dev(), metadata.ino())),
        changed,
    ))
}

pub(crate) fn mode(metadata: &Metadata) -> Option<u32> {
    Some(cap_std::fs::MetadataExt::mode(metadata) & 0o7777)
}

pub(super) fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

/// Makes a new file accessible only to its owner.
pub(crate) fn private(options: &mut OpenOptions) -> &mut OpenOptions {
    options.mode(0o600)
}

pub(crate) fn create_private_folder(parent: &Dir, name: &Path) -> io::Result<()> {
    parent.create_dir_with(name, DirBuilder::new().mode(0o700))
}

pub(super) fn create_link(folder: &Dir, name: &str, target: &str) -> io::Result<()> {
    folder.symlink_contents(target, name)
}

/// Copies the owner, mode and extended attributes, which on Linux include the ACL.
pub(super) fn copy_metadata(original: &File, replacement: &File) -> io::Result<()> {
    let (wanted, given) = (original.metadata()?, replacement.metadata()?);
    if (wanted.uid(), wanted.gid()) != (given.uid(), given.gid()) {
        fchown(replacement, Some(wanted.uid()), Some(wanted.gid()))?;
    }
    let (kept, inherited) = (xattr_names(original)?, xattr_names(replacement)?);
    inherited.difference(&kept).try_for_each(|name| replacement.remove_xattr(name))?;
    for name in kept {
        let value = original.get_xattr(&name)?.unwrap_or_default();
        if !inherited.contains(&name) || replacement.get_xattr(&name)?.as_ref() != Some(&value) {
            replacement.set_xattr(name, &value)?;
        }
    }
    replacement.set_permissions(wanted.permissions())
}

/// Whether the file is a mount point, like a container's single-file volume. If this fails, so does the rename over it.
pub(super) fn is_mounted(file: &File) -> bool {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, StatxAttributes, StatxFlags, statx};
        statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::empty())
            .is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
    }
    #[cfg(not(target_os = "linux"))]
    {
        let _ = file;
        false
    }
}

/// Renames atomically unless `to` exists. None if the file system cannot do that.
pub(super) fn rename_to_free(from: (&Dir, &str), to: (&Dir, &str)) -> Option<io::Result<()>> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(from.0, from.1, to.0, to.1, RenameFlags::NOREPLACE) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            outcome => return Some(outcome.map_err(Into::into)),
        }
    }
    None
}

/// The handle through which a folder's entries are flushed.
pub(crate) fn folder_to_flush(folder: &Dir) -> io::Result<Option<File>> {
    Ok(Some(folder.open(".")?.into_std()))
}

/// The handle that locks a folder. It is the folder itself, so no lock file is left behind.
pub(super) fn folder_to_lock(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// The handle that locks a file through all of its hard links.
pub(super) fn file_to_lock(file: File, _identity: (u64, u64)) -> io::Result<File> {
    Ok(file)
}

/// Whether the error comes from a symlink that was not followed.
pub(super) fn is_symlink_error(error: &io::Error) -> bool {
    error.raw_os_error() == Some(rustix::io::Errno::LOOP.raw_os_error())
}

/// Whether another program has the file open, so that a retry may work.
pub(super) fn is_held_open(_: &io::Error) -> bool {
    false
}
