//! The state folder: a file for each change, and an index that can be rebuilt from those.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, OpenOptions};

use crate::fs::platform;
use crate::fs::root::{self, Root};
use crate::fs::steps::OWN_PREFIX;
use crate::fs::tree::if_present;
use crate::workspace::history::index::{Bounds, Index};

const INDEX: &str = "index";
const GITIGNORE: &str = ".gitignore";
/// In a `state_dir`, this file names the root that it belongs to.
const ROOT: &str = "root";
/// The temporary name of a record that is being rewritten.
const REWRITTEN: &str = "draft";
const ENDING: &str = ".change";

/// Where the state folder is, or will be.
pub(crate) struct Location {
    /// Absolute.
    pub(crate) path: PathBuf,
    is_named: bool,
}

pub(crate) struct State(Dir);

fn name(change: u64) -> String {
    format!("{change}{ENDING}")
}

fn names(folder: &Dir) -> io::Result<Vec<OsString>> {
    folder.entries()?.map(|entry| Ok(entry?.file_name())).collect()
}

impl Location {
    pub(crate) fn new(root: &Root, named: Option<&Path>) -> io::Result<Self> {
        let usual = root.path.join(OWN_PREFIX);
        let Some(named) = named.map(std::path::absolute).transpose()? else {
            return Ok(Self { path: usual, is_named: false });
        };
        let real = |above| Some(if_present(Path::canonicalize(above)).transpose()?.map(|real| (above, real)));
        let (above, real) = named.ancestors().find_map(real).ok_or(ErrorKind::NotFound)??;
        let path: PathBuf =
            real.components().chain(named.components().skip(above.components().count())).collect();
        if root.path.starts_with(&path) {
            return Err(io::Error::other("it holds the root"));
        }
        Ok(Self { is_named: path != usual, path })
    }

    /// Its path from the root, if it is under the root.
    pub(crate) fn under(&self, root: &Root) -> Option<String> {
        Some(self.path.strip_prefix(&root.path).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/"))
    }

    pub(super) fn of_change(&self, change: u64) -> PathBuf {
        self.path.join(name(change))
    }

    /// None if there is no history yet.
    pub(crate) fn open(&self, root: &Root) -> io::Result<Option<State>> {
        if !self.is_named {
            return Ok(if_present(root.dir().open_dir_nofollow(OWN_PREFIX))?.map(State));
        }
        let Some(folder) = if_present(Dir::open_ambient_dir(&self.path, cap_std::ambient_authority()))?
        else {
            return Ok(None);
        };
        // Another root's journal must never be replayed on this one.
        let read_owner =
            || Ok::<_, io::Error>(if_present(folder.read(ROOT))?.filter(|owner| !owner.is_empty()));
        let owner = match read_owner()? {
            None if names(&folder)?.iter().all(|name| name == ROOT) => return Ok(None),
            // Another process may have set the folder up since the first read.
            None => read_owner()?,
            owner => owner,
        };
        match owner {
            Some(owner) if owner == root.path.as_os_str().as_encoded_bytes() => Ok(Some(State(folder))),
            Some(owner) => Err(io::Error::other(format!(
                "it is that of {}. If the root has moved, put its new path into the file `root` there",
                String::from_utf8_lossy(&owner)
            ))),
            None => Err(io::Error::other("it holds other files")),
        }
    }

    /// Creates the folder. Also returns its parent, which the caller must flush.
    pub(crate) fn create(&self, root: &Root) -> io::Result<(State, Dir)> {
        let (above, own) =
            (self.path.parent().unwrap_or(&self.path), self.path.file_name().unwrap_or_default());
        let above = if self.is_named {
            std::fs::create_dir_all(above)?;
            Dir::open_ambient_dir(above, cap_std::ambient_authority())?
        } else {
            root.dir().try_clone()?
        };
        match platform::create_private_folder(&above, Path::new(own)) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let state = State(above.open_dir_nofollow(own)?);
        if self.is_named {
            let mut owner = state.file_to_write(ROOT)?;
            owner.write_all(root.path.as_os_str().as_encoded_bytes())?;
            platform::flush(&owner)?;
        }
        Ok((state, above))
    }

    /// Removes the folder after its first change has failed.
    pub(crate) fn remove(&self, state: Option<State>) {
        let is_unused = |folder: &Dir| {
            names(folder).is_ok_and(|all| all.iter().all(|name| name == GITIGNORE || name == ROOT))
        };
        if let Some(State(folder)) = state.filter(|state| is_unused(&state.0)) {
            [GITIGNORE, ROOT].into_iter().for_each(|name| drop(folder.remove_file(name)));
        }
        let _ = std::fs::remove_dir(&self.path);
    }
}

impl State {
    fn file_to_write(&self, name: &str) -> io::Result<File> {
        root::open(&self.0, name, platform::private(OpenOptions::new().write(true).create(true)))
    }

    pub(crate) fn has(&self, change: u64) -> io::Result<bool> {
        Ok(if_present(self.0.symlink_metadata(name(change)))?.is_some())
    }

    /// None if it cannot be trusted. It is never flushed, so a power loss may leave it torn or far behind.
    pub(super) fn read_index(&self) -> io::Result<Option<Index>> {
        let mut stored = Vec::new();
        if let Some(mut file) = if_present(root::open(&self.0, INDEX, OpenOptions::new().read(true)))? {
            file.read_to_end(&mut stored)?;
        }
        match Index::decode(&stored) {
            Some(index) if self.has(index.last())? => Ok(Some(index)),
            _ => Ok(None),
        }
    }

    /// Prunes to the bounds, and saves the index. A failure costs only a rebuild.
    pub(super) fn save_index(&self, index: &mut Index, bounds: Bounds) {
        index.prune(bounds, |change| self.remove(change).is_ok());
        let stored = index.encode();
        let _ = self.file_to_write(INDEX).and_then(|mut file| {
            file.write_all(&stored)?;
            if file.metadata()?.len() > stored.len() as u64 {
                file.set_len(stored.len() as u64)
            } else {
                Ok(())
            }
        });
    }

    /// The changes that have a file, oldest first.
    pub(crate) fn changes(&self) -> io::Result<Vec<u64>> {
        let number = |found: &OsString| {
            let change = found.to_str()?.strip_suffix(ENDING)?.parse::<u32>().ok()?.into();
            (*found == *name(change)).then_some(change)
        };
        let mut changes: Vec<_> = names(&self.0)?.iter().filter_map(number).collect();
        changes.sort_unstable();
        Ok(changes)
    }

    pub(crate) fn open(&self, change: u64, may_write: bool) -> io::Result<BufReader<File>> {
        root::open(&self.0, &name(change), OpenOptions::new().read(true).write(may_write)).map(BufReader::new)
    }

    pub(super) fn hide_from_git(&self) -> io::Result<()> {
        self.file_to_write(GITIGNORE)?.write_all(b"*\n")
    }

    /// Writes a change's journal.
    pub(super) fn begin(&self, change: u64, journal: &[u8], is_first: bool) -> io::Result<File> {
        if is_first {
            self.hide_from_git()?;
        }
        let mut file = root::open(
            &self.0,
            &name(change),
            platform::private(OpenOptions::new().write(true).create_new(true)),
        )?;
        file.write_all(journal).map(|()| file).inspect_err(|_| drop(self.remove(change)))
    }

    /// Atomically replaces a record.
    pub(crate) fn rewrite(&self, change: u64, stored: &[u8]) -> io::Result<()> {
        let mut file = self.file_to_write(REWRITTEN)?;
        file.set_len(0)?;
        file.write_all(stored)?;
        platform::flush(&file)?;
        drop(file);
        self.0.rename(REWRITTEN, &self.0, name(change))?;
        platform::folder_to_flush(&self.0)?.map_or(Ok(()), |folder| platform::flush(&folder))
    }

    pub(crate) fn remove(&self, change: u64) -> io::Result<()> {
        if_present(self.0.remove_file(name(change))).map(drop)
    }

    pub(crate) fn folder(&self) -> &Dir {
        &self.0
    }
}
