//! Ignore files, read as ripgrep reads them. But a `.gitignore` counts outside a repository too, and rules above the
//! root never hide the root.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::fs::tree::{FileKind, join, split};
use crate::workspace::backend::{Backend, EntryKind, WalkControl};

/// The strongest first. After these come a repository's own excludes, and the user's.
const FILES: [&str; 3] = [".rgignore", ".ignore", ".gitignore"];
/// The rank of the first kind that is git's, and so ends at a repository's top.
const GITS: usize = 2;

/// The rules of one file.
#[derive(Clone)]
struct IgnoreFile {
    rank: usize,
    globs: Arc<Gitignore>,
    /// A path from the root is one from this file's folder without so many bytes, or with this in front.
    below: usize,
    above: String,
}

impl IgnoreFile {
    fn new(rank: usize, bytes: &[u8], folder: &str, above: &str) -> Option<Self> {
        let mut builder = GitignoreBuilder::new(".");
        for line in String::from_utf8_lossy(bytes).trim_start_matches('\u{FEFF}').lines() {
            // As in ripgrep, a line that is no glob spoils only itself.
            let _ = builder.add_line(None, line);
        }
        let file = Self {
            rank,
            globs: builder.build().ok()?.into(),
            below: join(folder, "").len(),
            above: above.to_owned(),
        };
        // A home folder's repository ignores everything, and would hide every project in it.
        let hides_root =
            || file.globs.matched_path_or_any_parents(format!("{above}any-name"), false).is_ignore();
        (above.is_empty() || !hides_root()).then_some(file)
    }

    /// None if no rule is about the path.
    fn ignores(&self, path: &str, is_folder: bool) -> Option<bool> {
        let verdict = match self.above.is_empty() {
            true => self.globs.matched(&path[self.below..], is_folder),
            false => self.globs.matched([&self.above, path].concat(), is_folder),
        };
        (!verdict.is_none()).then(|| verdict.is_ignore())
    }
}

pub(crate) struct Ignores<'a> {
    backend: &'a dyn Backend,
    /// The files that count in each folder, the strongest first.
    folders: RwLock<HashMap<String, Arc<[IgnoreFile]>>>,
}

impl<'a> Ignores<'a> {
    pub(crate) fn new(backend: &'a dyn Backend) -> Self {
        Self { backend, folders: RwLock::default() }
    }

    /// Whether a rule names this very path. One in an ignored folder is met only by a walk that was sent there.
    pub(crate) fn hide(&self, path: &str, met: EntryKind) -> bool {
        let files = self.of_folder(split(path).0);
        files.iter().find_map(|file| file.ignores(path, met == EntryKind::Folder)).unwrap_or(false)
    }

    /// Walks what is not ignored.
    pub(crate) fn walk(&self, folder: &str, visit: &(dyn Fn(&str, EntryKind) -> WalkControl + Sync)) {
        self.backend.walk(folder, &|path, met| {
            if self.hide(path, met) { WalkControl::Skip } else { visit(path, met) }
        });
    }

    fn of_folder(&self, folder: &str) -> Arc<[IgnoreFile]> {
        if let Some(known) = self.folders.read().unwrap_or_else(PoisonError::into_inner).get(folder) {
            return known.clone();
        }
        let mut files =
            if folder.is_empty() { self.above_root() } else { self.of_folder(split(folder).0).to_vec() };
        if self.backend.node(&join(folder, ".git")).is_ok_and(|node| node != FileKind::Absent) {
            files.retain(|file| file.rank < GITS);
            files.extend(
                self.backend.root().into_iter().flat_map(|root| excludes(&root.join(folder), folder, "")),
            );
        }
        let read = |(rank, name)| {
            let file = self.backend.read(&join(folder, name)).ok().filter(|file| !file.is_link)?;
            IgnoreFile::new(rank, &file.bytes, folder, "")
        };
        files.splice(..0, FILES.into_iter().enumerate().filter_map(read));
        files.sort_by_key(|file| file.rank);
        let mut folders = self.folders.write().unwrap_or_else(PoisonError::into_inner);
        folders.entry(folder.to_owned()).or_insert(files.into()).clone()
    }

    /// The nearest first. Git's count only as far up as a repository that holds the root.
    fn above_root(&self) -> Vec<IgnoreFile> {
        let Some(root) = self.backend.root() else { return Vec::new() };
        let (mut files, top) =
            (Vec::new(), root.ancestors().skip(1).find(|folder| folder.join(".git").exists()));
        for folder in root.ancestors().skip(1) {
            let names = root.strip_prefix(folder).into_iter().flatten();
            let above: String = names.map(|name| format!("{}/", name.to_string_lossy())).collect();
            let kinds = if top.is_some_and(|top| folder.starts_with(top)) { FILES.len() } else { GITS };
            let read = |(rank, name)| IgnoreFile::new(rank, &read_plain(&folder.join(name))?, "", &above);
            files.extend(FILES.into_iter().enumerate().take(kinds).filter_map(read));
            files.extend((Some(folder) == top).then(|| excludes(folder, "", &above)).into_iter().flatten());
        }
        files
    }
}

/// A pipe in a file's place would block the read.
fn read_plain(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| std::fs::read(path).ok())?
}

/// A repository's `info/exclude` and the user's global file, also for a linked worktree.
fn excludes(top: &Path, folder: &str, above: &str) -> Vec<IgnoreFile> {
    let follow = |from: PathBuf, file: &Path, label: &str| {
        let text = read_plain(file).and_then(|bytes| String::from_utf8(bytes).ok());
        text.and_then(|text| Some(from.join(text.strip_prefix(label)?.trim())))
    };
    let own = follow(top.to_owned(), &top.join(".git"), "gitdir:").unwrap_or_else(|| top.join(".git"));
    let common = follow(own.clone(), &own.join("commondir"), "").unwrap_or(own);
    let paths = [Some(common.join("info/exclude")), ignore::gitignore::gitconfig_excludes_path()];
    (FILES.len()..)
        .zip(paths)
        .filter_map(|(rank, path)| IgnoreFile::new(rank, &read_plain(&path?)?, folder, above))
        .collect()
}
