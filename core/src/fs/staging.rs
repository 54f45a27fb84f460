//! A commit's temporary paths, and its individual file operations.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cap_std::fs::{Dir, OpenOptions};

use super::flush::Unflushed;
use super::platform;
use super::root::{self, Root};
use super::steps::{At, FileStep, OWN_PREFIX, Outcome, Steps};
use super::tree::{Bytes, if_present, locked, split};

/// How many folder handles are cached. Renaming a folder that is held open cannot strand a temporary file.
const MOST_OPEN: usize = 32;
/// The delay and the number of retries while another program has a file open.
const HELD_OPEN: (Duration, usize) = (Duration::from_millis(20), 50);

/// A name in a folder.
#[derive(Clone)]
pub(super) struct EntryPath<'a> {
    folder: &'a str,
    name: String,
}

/// What a temporary file holds.
#[derive(Clone, Copy)]
pub(super) enum TempKind {
    New,
    /// The original file, while it is being moved or deleted.
    SetAside,
    /// The old bytes, during a rollback.
    Restored,
    /// A copy of a moved file, beside its new path.
    Copy,
}

impl<'a> EntryPath<'a> {
    pub(super) fn of(path: &'a str) -> Self {
        let (folder, name) = split(path);
        Self { folder, name: name.to_owned() }
    }

    pub(super) fn with_suffix(&self, suffix: &str) -> Self {
        Self { folder: self.folder, name: format!("{}{suffix}", self.name) }
    }
}

pub(super) struct Staging<'a> {
    root: &'a Root,
    steps: &'a Steps,
    /// The folders that the commit makes or removes.
    transient: HashSet<&'a str>,
    open: Mutex<HashMap<&'a str, Arc<Dir>>>,
    /// The folders whose entries have changed since they were flushed.
    changed: Mutex<BTreeSet<&'a str>>,
}

impl<'a> Staging<'a> {
    pub(super) fn new(root: &'a Root, steps: &'a Steps) -> Self {
        let transient = steps.made_folders.iter().chain(&steps.removed_folders).map(String::as_str).collect();
        Self { root, steps, transient, open: Mutex::default(), changed: Mutex::default() }
    }

    /// In the file's nearest ancestor that exists throughout the commit.
    pub(super) fn temporary(&self, index: usize, kind: TempKind) -> EntryPath<'a> {
        let step = &self.steps.files[index];
        let mut folder =
            split(step.to.as_deref().filter(|_| matches!(kind, TempKind::Copy)).unwrap_or(step.path())).0;
        while self.transient.contains(folder) {
            folder = split(folder).0;
        }
        let ending = ["new", "old", "back", "copy"][kind as usize];
        EntryPath { folder, name: format!("{OWN_PREFIX}-{}-{index}.{ending}", self.steps.token) }
    }

    /// Where a file may be set aside: in `aside_folder`, or else beside its old path.
    fn asides(&self, index: usize) -> impl Iterator<Item = EntryPath<'a>> + use<'a> {
        let beside = self.temporary(index, TempKind::SetAside);
        let apart = self.steps.aside_folder.as_deref().map(|folder| EntryPath { folder, ..beside.clone() });
        apart.into_iter().chain([beside])
    }

    pub(super) fn find_aside(&self, index: usize) -> io::Result<Option<EntryPath<'a>>> {
        self.asides(index)
            .find_map(|entry| self.exists(&entry).map(|exists| exists.then_some(entry)).transpose())
            .transpose()
    }

    pub(super) fn set_aside(&self, entry: &EntryPath<'a>, index: usize) -> io::Result<()> {
        let mut outcomes = self.asides(index).map(|aside| self.rename(entry, &aside));
        let is_final = |outcome: &io::Result<()>| {
            !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::CrossesDevices)
        };
        outcomes.find(is_final).unwrap_or(Err(ErrorKind::CrossesDevices.into()))
    }

    fn folder(&self, path: &'a str) -> io::Result<Arc<Dir>> {
        let mut open = locked(&self.open);
        if let Some(folder) = open.get(path) {
            return Ok(folder.clone());
        }
        let folder = self.root.folder(path)?;
        if open.len() < MOST_OPEN && !self.transient.contains(path) {
            open.insert(path, folder.clone());
        }
        Ok(folder)
    }

    pub(super) fn exists(&self, entry: &EntryPath<'a>) -> io::Result<bool> {
        Ok(if_present(self.folder(entry.folder).and_then(|folder| root::stat(&folder, &entry.name)))?
            .is_some())
    }

    /// The entry's bytes, if it is of the same kind as `step`: a file, or a symlink.
    pub(super) fn bytes(&self, entry: &EntryPath<'a>, step: &FileStep) -> io::Result<Option<Bytes>> {
        match if_present(self.folder(entry.folder).and_then(|folder| root::read(&folder, &entry.name))) {
            Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::FileTooLarge) => {
                Ok(None)
            }
            found => Ok(found?.filter(|found| found.is_link == step.is_link).map(|found| found.bytes)),
        }
    }

    pub(super) fn has_bytes(&self, entry: &EntryPath<'a>, step: &FileStep, bytes: &[u8]) -> io::Result<bool> {
        Ok(self.bytes(entry, step)?.is_some_and(|found| **found == *bytes))
    }

    fn open(&self, entry: &EntryPath<'a>, options: &mut OpenOptions) -> io::Result<File> {
        root::open(&*self.folder(entry.folder)?, &entry.name, options)
    }

    /// Writes a new file or link. Without a mode, the umask decides as for any file.
    pub(super) fn create(
        &self,
        entry: &EntryPath<'a>,
        step: &FileStep,
        bytes: &[u8],
    ) -> io::Result<Option<File>> {
        if step.is_link {
            let target = String::from_utf8_lossy(bytes);
            return platform::create_link(&*self.folder(entry.folder)?, &entry.name, &target).map(|()| None);
        }
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        let mut file = self.open(
            entry,
            if step.attributes.is_some() { platform::private(&mut options) } else { &mut options },
        )?;
        match (&step.attributes, step.mode) {
            (Some(attributes), _) => platform::set_attributes(&file, attributes)?,
            // We own the new file, so setuid and setgid would lend our rights to the old owner.
            (None, Some(mode)) => platform::set_mode(&file, mode & !0o6000)?,
            (None, None) => {}
        }
        file.write_all(bytes)?;
        Ok(Some(file))
    }

    /// Writes a file to rename over `original`. None if that would break its hard links or its mount, or lose its
    /// owner or attributes.
    pub(super) fn write_replacement(
        &self,
        entry: &EntryPath<'a>,
        original: &EntryPath<'a>,
        bytes: &[u8],
    ) -> io::Result<Option<File>> {
        use cap_fs_ext::MetadataExt;
        let original = self.open(original, OpenOptions::new().read(true))?;
        let kept = cap_std::fs::Metadata::from_file(&original)?;
        if kept.nlink() > 1 || platform::is_mounted(&original) {
            return Ok(None);
        }
        let mut replacement =
            match self.open(entry, platform::private(OpenOptions::new().write(true).create_new(true))) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(None),
                replacement => replacement?,
            };
        replacement.write_all(bytes)?;
        match platform::copy_metadata(&original, &replacement) {
            Ok(()) => Ok(Some(replacement)),
            Err(error) if IN_PLACE.contains(&error.kind()) => self.remove(entry).map(|()| None),
            Err(error) => Err(error),
        }
    }

    /// Appends first, so that a full disk fails before any old byte is overwritten.
    pub(super) fn write_in_place(&self, entry: &EntryPath<'a>, bytes: &[u8]) -> io::Result<File> {
        let mut file = self.open_to_write(entry)?;
        let (head, tail) = bytes.split_at(bytes.len().min(file.metadata()?.len() as usize));
        for (at, part) in [(head.len(), tail), (0, head)] {
            file.seek(SeekFrom::Start(at as u64))?;
            file.write_all(part)?;
        }
        file.set_len(bytes.len() as u64)?;
        Ok(file)
    }

    /// Returns the file to flush, if its mode changed.
    pub(super) fn set_mode(&self, entry: &EntryPath<'a>, mode: u32) -> io::Result<Option<File>> {
        let Some(file) = if_present(self.open(entry, OpenOptions::new().read(true)))? else {
            return Ok(None);
        };
        if platform::mode(&cap_std::fs::Metadata::from_file(&file)?) == Some(mode) {
            return Ok(None);
        }
        platform::set_mode(&file, mode).map(|()| Some(file))
    }

    pub(super) fn open_to_write(&self, entry: &EntryPath<'a>) -> io::Result<File> {
        self.open(entry, OpenOptions::new().write(true))
    }

    pub(super) fn rename_over(&self, from: &EntryPath<'a>, to: &EntryPath<'a>) -> io::Result<()> {
        let (source, target) = (self.folder(from.folder)?, self.folder(to.folder)?);
        locked(&self.changed).extend([from.folder, to.folder]);
        for _ in 0..HELD_OPEN.1 {
            match source.rename(&from.name, &target, &to.name) {
                Err(error) if platform::is_held_open(&error) => std::thread::sleep(HELD_OPEN.0),
                outcome => return outcome,
            }
        }
        Err(io::Error::new(ErrorKind::ResourceBusy, "another program holds it open"))
    }

    /// Fails with `AlreadyExists` rather than replace anything.
    pub(super) fn rename(&self, from: &EntryPath<'a>, to: &EntryPath<'a>) -> io::Result<()> {
        let (source, target) = (self.folder(from.folder)?, self.folder(to.folder)?);
        locked(&self.changed).extend([from.folder, to.folder]);
        platform::rename_to_free((&source, &from.name), (&target, &to.name)).unwrap_or_else(|| {
            if self.exists(to)? { Err(ErrorKind::AlreadyExists.into()) } else { self.rename_over(from, to) }
        })
    }

    pub(super) fn remove(&self, entry: &EntryPath<'a>) -> io::Result<()> {
        // On a read-only disk, removing even a missing file would fail.
        if self.exists(entry)? { self.folder(entry.folder)?.remove_file(&entry.name) } else { Ok(()) }
    }

    /// Removes the folders of `gone` that are empty, then creates those of `made` that are missing.
    pub(super) fn swap_folders(
        &self,
        gone: &'a [String],
        made: &'a [String],
        is_recovery: bool,
    ) -> Outcome<()> {
        for path in gone.iter().rev() {
            let (parent, name) = split(path);
            locked(&self.changed).insert(parent);
            match if_present(self.folder(parent).and_then(|parent| parent.remove_dir(name))) {
                Err(error) if error.kind() != ErrorKind::DirectoryNotEmpty => return Err(error).at(path),
                _ => {}
            }
        }
        for path in made {
            let (parent, name) = split(path);
            locked(&self.changed).insert(parent);
            let (parent, attributes) = (self.folder(parent).at(path)?, self.steps.folders.get(path));
            let made = if attributes.is_some() {
                platform::create_private_folder(&parent, name.as_ref())
            } else {
                parent.create_dir(name)
            };
            let set = |attributes| {
                platform::set_attributes(
                    &root::open(&parent, name, OpenOptions::new().read(true))?,
                    attributes,
                )
            };
            match made {
                Ok(()) => attributes.map_or(Ok(()), set).at(path)?,
                // A crash may have come before its attributes were set. That fails if the folder is someone else's.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    drop(attributes.filter(|_| is_recovery).map(set))
                }
                Err(error) => return Err(error).at(path),
            }
        }
        Ok(())
    }

    pub(super) fn add_changed_folders(&self, unflushed: &mut Unflushed<'a>) -> Outcome<()> {
        let changed = std::mem::take(&mut *locked(&self.changed));
        for path in changed {
            let handle = self.folder(path).and_then(|folder| platform::folder_to_flush(&folder));
            let shown = if path.is_empty() { "." } else { path };
            if let Some(handle) = if_present(handle).at(shown)?.flatten() {
                unflushed.add(handle, shown)?;
            }
        }
        Ok(())
    }
}

/// The errors that mean we may not give a file this owner or attribute.
const IN_PLACE: [ErrorKind; 3] =
    [ErrorKind::PermissionDenied, ErrorKind::InvalidInput, ErrorKind::Unsupported];
