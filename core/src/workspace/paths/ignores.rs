//! Ignore files, read as ripgrep reads them. But a `.gitignore` applies outside a repository too, and rules above
//! the root never hide the whole root.

use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::Result;
use crate::fs::tree::{if_present, join, split};
use crate::workspace::backend::{EntryKind, FileSystem, Purpose, WalkControl, Wanted};
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::refusals::{self, if_accessible};

/// Highest precedence first. After these come the repository's excludes, then the user's.
const FILES: [&str; 3] = [".rgignore", ".ignore", ".gitignore"];
/// Files of this rank and later are git's, so they apply only within their own repository.
const GITS: usize = 2;

/// The rules of one file.
#[derive(Clone)]
struct IgnoreFile {
    rank: usize,
    globs: Arc<Gitignore>,
    /// To make a path relative to this file's folder, strip `below` bytes or prepend `above`.
    below: usize,
    above: String,
}

impl IgnoreFile {
    fn new(rank: usize, bytes: &[u8], folder: &str, above: &str) -> Option<Self> {
        let mut builder = GitignoreBuilder::new(".");
        for line in String::from_utf8_lossy(bytes).trim_start_matches('\u{FEFF}').lines() {
            // As in ripgrep, an invalid line is skipped.
            let _ = builder.add_line(None, line);
        }
        let file = Self {
            rank,
            globs: builder.build().ok()?.into(),
            below: join(folder, "").len(),
            above: above.to_owned(),
        };
        // A repository in a home folder often ignores everything, which would hide every project under it.
        let hides_root =
            || file.globs.matched_path_or_any_parents(format!("{above}any-name"), false).is_ignore();
        (above.is_empty() || !hides_root()).then_some(file)
    }

    /// None if no rule matches.
    fn ignores(&self, path: &str, is_folder: bool) -> Option<bool> {
        let verdict = match self.above.is_empty() {
            true => self.globs.matched(&path[self.below..], is_folder),
            false => self.globs.matched([&self.above, path].concat(), is_folder),
        };
        (!verdict.is_none()).then(|| verdict.is_ignore())
    }
}

pub(crate) struct Ignores<'a> {
    files: &'a dyn FileSystem,
    /// Whether an ignore file counts only if it is at hand.
    is_for_hint: bool,
    /// The files that apply in each folder, highest precedence first.
    folders: RwLock<HashMap<String, Arc<[IgnoreFile]>>>,
}

impl<'a> Ignores<'a> {
    pub(crate) fn new(files: &'a dyn FileSystem) -> Self {
        Self { files, is_for_hint: false, folders: RwLock::default() }
    }

    /// Whether a rule matches this path itself. Its folders are not checked, since a walk may start in an ignored one.
    pub(crate) fn hide(&self, path: &str, is_folder: bool) -> Result<bool> {
        Ok(self
            .of_folder(split(path).0)?
            .iter()
            .find_map(|file| file.ignores(path, is_folder))
            .unwrap_or(false))
    }

    /// Takes a folder's entries, so that only those of its ignore files that exist are looked for.
    #[cfg(feature = "tools")]
    pub(crate) fn enter<'p>(&self, folder: &str, paths: impl Iterator<Item = &'p str>) -> Result<()> {
        let hidden: Vec<_> = paths.map(|path| split(path).1).filter(|name| name.starts_with('.')).collect();
        self.load(folder, &|name| hidden.iter().any(|own| own.eq_ignore_ascii_case(name))).map(drop)
    }

    fn of_folder(&self, folder: &str) -> Result<Arc<[IgnoreFile]>> {
        self.load(folder, &|name| !self.is_for_hint || self.files.is_at_hand(&join(folder, name)))
    }

    fn load(&self, folder: &str, may_have: &dyn Fn(&str) -> bool) -> Result<Arc<[IgnoreFile]>> {
        if let Some(known) = self.folders.read().unwrap_or_else(PoisonError::into_inner).get(folder) {
            return Ok(known.clone());
        }
        let mut files =
            if folder.is_empty() { self.above_root()? } else { self.of_folder(split(folder).0)?.to_vec() };
        let git = join(folder, ".git");
        let is_repository = match if may_have(".git") { self.files.stamp(&git) } else { Ok(None) } {
            // Nothing in this folder can be opened, which the walk reports for each entry.
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied && !folder.is_empty() => {
                return Ok(files.into());
            }
            stamp => stamp.map_err(|error| refusals::io("access", &git, &error))?.is_some(),
        };
        if is_repository {
            files.retain(|file| file.rank < GITS);
            if let Some(root) = self.files.root() {
                files.extend(excludes(&root.join(folder), folder, "")?);
            } else if !self.is_for_hint {
                let path = &join(&git, "info/exclude");
                let file = if_accessible(path, self.files.read(&[path]).remove(0))?
                    .flatten()
                    .filter(|file| !file.is_link);
                files.extend(file.and_then(|file| IgnoreFile::new(FILES.len(), &file.bytes, folder, "")));
            }
        }
        for (rank, name) in FILES.into_iter().enumerate().filter(|(_, name)| may_have(name)) {
            let path = &join(folder, name);
            // Few folders have one, and to look costs less than to open.
            let read = self
                .files
                .stamp(path)
                .and_then(|stamp| stamp.map_or(Ok(None), |_| self.files.read(&[path]).remove(0)));
            let file = read.map_err(|error| refusals::io("read", path, &error))?.filter(|file| !file.is_link);
            files.splice(..0, file.and_then(|file| IgnoreFile::new(rank, &file.bytes, folder, "")));
        }
        files.sort_by_key(|file| file.rank);
        let mut folders = self.folders.write().unwrap_or_else(PoisonError::into_inner);
        Ok(folders.entry(folder.to_owned()).or_insert(files.into()).clone())
    }

    /// Nearest first. Git's files apply only up to the top of a repository that contains the root.
    fn above_root(&self) -> Result<Vec<IgnoreFile>> {
        let Some(root) = self.files.root() else { return Ok(Vec::new()) };
        let (mut files, mut has_top) = (Vec::new(), false);
        for folder in root.ancestors().skip(1) {
            let names = root.strip_prefix(folder).into_iter().flatten();
            let above: String = names.map(|name| format!("{}/", name.to_string_lossy())).collect();
            for (rank, name) in FILES.into_iter().enumerate().take(if has_top { GITS } else { FILES.len() }) {
                files.extend(
                    read_local(&folder.join(name))?
                        .and_then(|bytes| IgnoreFile::new(rank, &bytes, "", &above)),
                );
            }
            if !has_top && local(&folder.join(".git"), |git| git.metadata())?.is_some() {
                has_top = true;
                files.extend(excludes(folder, "", &above)?);
            }
        }
        files.retain(|file| has_top || file.rank < GITS);
        Ok(files)
    }
}

impl WorkspaceInner {
    /// Collects from the accessible entries that neither ignore rules nor the policy hide. It is for hints, so of remote
    /// files it takes what one round trip brings.
    pub(crate) fn collect_visible<T: Send>(
        &self,
        folder: &str,
        visit: impl Fn(&str, EntryKind) -> (WalkControl, Option<T>) + Sync,
    ) -> Result<Vec<T>> {
        self.files.prefetch(Wanted::Tree { folder, purpose: Purpose::Hint });
        let ignores = Ignores { is_for_hint: true, ..Ignores::new(&*self.files) };
        self.files.collect(folder, |path, entry| {
            let Some(kind) = if_accessible(path, entry)? else { return Ok((WalkControl::Skip, None)) };
            let is_folder = kind == EntryKind::Folder;
            let is_hidden = ignores.hide(path, is_folder)?
                || self.policy.hides(path, is_folder)
                || is_folder && !self.files.is_at_hand(path);
            Ok(if is_hidden { (WalkControl::Skip, None) } else { visit(path, kind) })
        })
    }
}

/// Uses a path on this machine. As in git, one that is closed to this user, such as another's home, sets no rules.
fn local<T>(path: &Path, call: impl Fn(&Path) -> std::io::Result<T>) -> Result<Option<T>> {
    if_accessible(&path.to_string_lossy(), if_present(call(path))).map(Option::flatten)
}

/// Reads only a regular file, since a pipe would block.
fn read_local(path: &Path) -> Result<Option<Vec<u8>>> {
    local(path, |path| path.metadata()?.is_file().then(|| std::fs::read(path)).transpose())
        .map(Option::flatten)
}

/// A repository's `info/exclude` and the user's global file, also for a linked worktree.
fn excludes(top: &Path, folder: &str, above: &str) -> Result<Vec<IgnoreFile>> {
    let follow = |from: &Path, name: &str, label: &str| -> Result<Option<PathBuf>> {
        let text = read_local(&from.join(name))?.and_then(|bytes| String::from_utf8(bytes).ok());
        Ok(text.and_then(|text| Some(from.join(text.strip_prefix(label)?.trim()))))
    };
    let own = follow(top, ".git", "gitdir:")?.unwrap_or_else(|| top.join(".git"));
    let common = follow(&own, "commondir", "")?.unwrap_or(own);
    let paths = [common.join("info/exclude")].into_iter().chain(ignore::gitignore::gitconfig_excludes_path());
    let read = |(rank, path): (usize, PathBuf)| {
        Ok(read_local(&path)?.and_then(|bytes| IgnoreFile::new(rank, &bytes, folder, above)))
    };
    (FILES.len()..).zip(paths).map(read).filter_map(Result::transpose).collect()
}
