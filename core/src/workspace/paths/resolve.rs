//! Resolves a caller's path to a canonical one from the root, or refuses it. Symlinks are followed here, one name at
//! a time, so that every name on the way is checked.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::globs;
use super::hard_links::DeniedFiles;

use super::policy::{PathAccess, is_plain, unlikely_name};
use crate::fs::names::windows_flaw;
use crate::fs::tree::{FileData, FileKind, ancestors, if_present, join, split};
use crate::text::quote::{cut, quote, quote_path};

use crate::workspace::backend::Wanted;
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::refusals::{self, about, if_accessible, refused, unless_refused};
use crate::{Reason, Result};

const MOST_LINKS: usize = 40;
const PATH_BYTES: usize = 4096;
const NAME_BYTES: usize = 255;

/// Whether a symlink at the end of a path is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FollowLink {
    Target,
    Itself,
}

/// Whether a missing name may match an existing one in another Unicode normal form, which looks identical.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Any,
    Exact,
}

/// Says what is at a path.
type Lookup<'a> = &'a dyn Fn(&str) -> io::Result<FileKind>;

pub(crate) struct Resolved {
    /// From the root, with symlinks resolved.
    pub(crate) path: String,
    pub(crate) kind: FileKind,
    /// A file that is where this path needs a folder.
    pub(crate) obstacle: Option<String>,
    /// Where the names that do not exist yet start in `path`.
    pub(crate) new_from: usize,
}

impl WorkspaceInner {
    pub(crate) fn resolve(&self, sent: &str, usage: PathAccess) -> Result<Resolved> {
        self.resolve_with(sent, usage, (FollowLink::Target, Form::Any))
    }

    pub(crate) fn resolve_with(
        &self,
        sent: &str,
        usage: PathAccess,
        how: (FollowLink, Form),
    ) -> Result<Resolved> {
        self.resolve_in_tree(sent, usage, how, &|path| self.files.kind(path))
    }

    /// Resolves in the tree that `lookup` describes.
    pub(crate) fn resolve_in_tree(
        &self,
        sent: &str,
        usage: PathAccess,
        (last, form): (FollowLink, Form),
        lookup: Lookup<'_>,
    ) -> Result<Resolved> {
        check_spelling(sent)?;
        self.prefetch_path(sent, usage);
        let mut at =
            Resolved { path: String::new(), kind: FileKind::Folder, obstacle: None, new_from: usize::MAX };
        let (mut pending, mut hops) = (Vec::new(), 0);
        self.push_names(sent, Path::new(sent), &mut at, &mut pending)?;
        while let Some(name) = pending.pop() {
            let target = match (&*name, self.files.root()) {
                ("..", _) if at.kind != FileKind::Folder => return Err(self.not_found(sent, &at, false)),
                ("..", None) if at.path.is_empty() => return Err(self.outside(sent)),
                // The rest of the path may lead back into the root.
                ("..", Some(root)) if at.path.is_empty() => root
                    .parent()
                    .unwrap_or(root)
                    .iter()
                    .chain(std::mem::take(&mut pending).iter().rev().map(AsRef::as_ref))
                    .collect(),
                ("..", _) => {
                    at.path = split(&at.path).0.to_owned();
                    continue;
                }
                _ => {
                    let name = if form == Form::Any { existing_form(&at, name, lookup)? } else { name };
                    self.enter(sent, &mut at, &name, (usage, pending.is_empty()), lookup)?;
                    let FileKind::Link(target) = at.kind.clone() else { continue };
                    if pending.is_empty() && last == FollowLink::Itself {
                        break;
                    }
                    if self.model_policy.as_ref().is_some_and(|model_policy| !model_policy.follows_links) {
                        return Err(refused(
                            sent,
                            "leads through a symlink, which these tools do not follow. Send the file's own path.",
                        ));
                    }
                    let spelled = pending.iter().rev().fold(at.path.clone(), |path, name| join(&path, name));
                    self.policy.check(sent, &spelled, false, usage)?;
                    if self.is_secret(&spelled, b"") {
                        return Err(super::model_policy::hidden(sent));
                    }
                    (at.path, at.kind) = (split(&at.path).0.to_owned(), FileKind::Folder);
                    target
                }
            };
            hops += 1;
            if hops > MOST_LINKS {
                return Err(refused(sent, "leads through links that form a loop."));
            }
            self.push_names(sent, &target, &mut at, &mut pending)?;
        }
        match at.kind {
            FileKind::Special => Err(refused(sent, "is a pipe, a socket or a device, not a file.")),
            FileKind::File | FileKind::Link(_) if sent.ends_with(std::path::is_separator) => {
                Err(refused(sent, "ends in a slash, but is no folder. Leave the slash out."))
            }
            _ => Ok(at),
        }
    }

    /// Where `sent` leads if it has no link in it, unless that is hidden or not plain to see.
    pub(crate) fn likely_path(&self, sent: &str) -> Option<String> {
        let inside = sent.starts_with('/').then(|| self.files.strip_root(Path::new(sent)));
        let relative = inside.as_ref().map_or(Some(sent), |inside| inside.as_ref()?.to_str())?;
        let path =
            relative.split('/').filter(|name| !matches!(*name, "" | ".")).collect::<Vec<_>>().join("/");
        let fits = sent.len() <= PATH_BYTES && path.split('/').all(|name| name.len() <= NAME_BYTES);
        let is_usable = fits && !sent.contains('\0') && (path.is_empty() || is_plain(&path));
        (is_usable && !self.policy.hides(&path, false)).then_some(path)
    }

    /// Fetches in one round trip what resolving a remote path will ask for, and the file there.
    fn prefetch_path(&self, sent: &str, usage: PathAccess) {
        if let Some(path) = self.files.capabilities().is_remote.then(|| self.likely_path(sent)).flatten() {
            let heads: Vec<_> = git_signs(&path).filter(|_| usage == PathAccess::Write).collect();
            let probes = &Vec::from_iter(heads.iter().map(String::as_str));
            self.files.prefetch(Wanted::Path { path: &path, probes, is_expected: usage == PathAccess::Read });
        }
    }

    /// Pushes the names of `target` onto `pending`, a stack with the next name on top.
    fn push_names(
        &self,
        sent: &str,
        target: &Path,
        at: &mut Resolved,
        pending: &mut Vec<String>,
    ) -> Result<()> {
        let inside;
        let rest = if matches!(target.components().next(), Some(Component::RootDir | Component::Prefix(_))) {
            inside = self.inside(target)?.ok_or_else(|| self.outside(sent))?;
            at.path.clear();
            &inside
        } else {
            target
        };
        for name in rest.components().rev().filter(|name| *name != Component::CurDir) {
            let name = name
                .as_os_str()
                .to_str()
                .ok_or_else(|| refused(sent, "leads to a name that is not Unicode."))?;
            pending.push(name.to_owned());
        }
        Ok(())
    }

    fn enter(
        &self,
        sent: &str,
        at: &mut Resolved,
        name: &str,
        (usage, is_last): (PathAccess, bool),
        lookup: Lookup<'_>,
    ) -> Result<()> {
        if let Some(flaw) = windows_flaw(name).filter(|_| cfg!(windows)) {
            return Err(refused(
                sent,
                format_args!("has the name {}, which on Windows {flaw}.", quote(name)),
            ));
        }
        let path = join(&at.path, name);
        // Before the lookup, so that a refusal does not reveal whether a denied file exists.
        self.policy.check(sent, &path, !is_last, usage)?;
        at.kind = match at.kind {
            FileKind::Folder => lookup(&path).map_err(|error| refusals::io("access", sent, &error))?,
            FileKind::Absent => FileKind::Absent,
            _ => {
                at.obstacle = Some(at.path.clone());
                FileKind::Absent
            }
        };
        match at.kind {
            FileKind::Folder if usage == PathAccess::Write && is_git_folder(&path, lookup)? => {
                return Err(refused(sent, "is inside a git directory, which only git may write to."));
            }
            FileKind::Folder if is_last => self.policy.check(sent, &path, true, usage)?,
            FileKind::Absent => at.new_from = at.new_from.min(path.len() - name.len()),
            _ => {}
        }
        at.path = path;
        Ok(())
    }

    /// The rest of an absolute path after the root, which it may name through symlinks.
    fn inside(&self, path: &Path) -> Result<Option<PathBuf>> {
        let Some(root) = self.files.root() else {
            let inside = self.files.strip_root(path);
            return self.expect_reached().map(|()| inside);
        };
        let mut prefix = root;
        for above in path.ancestors().filter(|_| !path.starts_with(root)) {
            let real = if_accessible(&above.to_string_lossy(), if_present(above.canonicalize()))?;
            prefix = if real.flatten().is_some_and(|real| real == root) { above } else { prefix };
        }
        Ok(path.strip_prefix(prefix).ok().map(Path::to_owned))
    }

    /// Rewrites a glob that starts with the root's absolute path as one anchored at the root.
    pub(crate) fn glob_from_root(&self, glob: &str) -> Result<String> {
        let anchored =
            |rest: PathBuf| format!("/{}", rest.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        let is_path = Path::new(glob).is_absolute() && !glob.contains('\0');
        Ok(if is_path { self.inside(Path::new(glob))? } else { None }.map_or(glob.to_owned(), anchored))
    }

    pub(crate) fn globs_from_root(&self, globs: &[String]) -> Result<Vec<String>> {
        globs.iter().map(|glob| self.glob_from_root(glob)).collect()
    }

    /// Denies these globs, and also the paths to which symlinks in their literal prefixes now lead.
    pub(crate) fn deny(mut self, globs: &[String]) -> Result<Self> {
        let sent = self.globs_from_root(globs)?;
        // No call can follow a link in a folder that is closed to this user.
        let lookup = |path: &str| match self.files.kind(path) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(FileKind::Absent),
            kind => kind,
        };
        let mut targets = Vec::new();
        fn prefixed(glob: &str) -> (&str, &str) {
            let spelled = glob.trim_start_matches("./").trim_start_matches('/');
            (
                spelled,
                spelled
                    .find(['*', '?', '[', '{', '!'])
                    .map_or(spelled.trim_end_matches('/'), |at| split(&spelled[..at]).0),
            )
        }
        let globs: Vec<_> =
            sent.iter().filter(|_| self.files.capabilities().symlinks).map(|glob| prefixed(glob)).collect();
        let probes = &Vec::from_iter(globs.iter().map(|&(_, plain)| plain).filter(|plain| is_plain(plain)));
        self.files.prefetch(Wanted::Files { files: &[], probes });
        for (spelled, plain) in globs {
            let target =
                self.resolve_in_tree(plain, PathAccess::Read, (FollowLink::Target, Form::Any), &lookup);
            let target = unless_refused(target)?.filter(|at| at.path != plain && !at.path.is_empty());
            targets
                .extend(target.map(|at| format!("/{}{}", globs::literal(&at.path), &spelled[plain.len()..])));
        }
        self.policy = self.policy.denying(sent.iter().chain(&targets))?.into();
        Ok(self)
    }

    /// If a new path starts with the last names of the root's own path: the rest of it, and how many names those are.
    pub(crate) fn strip_root_name<'p>(&self, at: &'p Resolved) -> Option<(&'p str, usize)> {
        let (root, ends) =
            (self.files.root().filter(|_| at.new_from == 0)?, at.path.match_indices('/').zip(1..));
        ends.filter(|((end, _), _)| root.ends_with(&at.path[..*end]))
            .last()
            .map(|((end, _), count)| (&at.path[end + 1..], count))
    }

    /// Refuses unless `at` is a file, or a symlink that was not followed.
    pub(crate) fn expect_file(&self, sent: &str, at: &Resolved, has_hint: bool) -> Result<()> {
        match at.kind {
            FileKind::Folder => Err(refusals::is_a_folder(sent)),
            FileKind::Absent => Err(self.not_found(sent, at, has_hint)),
            _ => Ok(()),
        }
    }

    /// Reads a resolved file, unless it was `prefetched`, and refuses it if its contents or links put it off limits.
    pub(crate) fn read(
        &self,
        sent: &str,
        at: &Resolved,
        prefetched: Option<FileData>,
        denied: &DeniedFiles,
    ) -> Result<FileData> {
        let read = || {
            self.files.read(&[&at.path]).remove(0)?.ok_or_else(|| io::Error::other("it is no longer a file"))
        };
        let read = prefetched.map_or_else(read, Ok).map_err(|error| refusals::io("read", sent, &error))?;
        if read.is_link != matches!(at.kind, FileKind::Link(_)) {
            return Err(refused(sent, "was swapped with a link during this call. Send it again."));
        } else if !read.is_link && self.is_secret(&at.path, &read.bytes) {
            return Err(super::model_policy::hidden(sent));
        } else if denied.include(self, read.shared_id())? {
            return Err(refused(
                sent,
                "is a hard link to a file that is denied in this workspace, or may hold secrets. Leave it alone.",
            ));
        }
        Ok(read)
    }

    /// Whether a model's tools may not show a file.
    pub(crate) fn is_secret(&self, path: &str, bytes: &[u8]) -> bool {
        self.model_policy.as_ref().is_some_and(|model_policy| model_policy.hides(path, bytes))
    }
}

impl Resolved {
    /// Refuses unless a file can be created here. The caller checks whether one exists already.
    pub(crate) fn expect_creatable(&self, sent: &str) -> Result<()> {
        if let Some(file) = &self.obstacle {
            let rest =
                format!("needs {} as a folder, but that is a file. Choose another path.", quote_path(file));
            return Err(about(Reason::AlreadyExists, sent, rest));
        } else if sent.trim_end_matches('.').ends_with(std::path::is_separator) {
            return Err(refused(sent, "ends in a slash. Send a file's path; its folders are made with it."));
        }
        let mut names = self.path.get(self.new_from..).unwrap_or_default().split('/');
        names.find_map(unlikely_name).map_or(Ok(()), |objection| Err(refused(sent, objection)))
    }
}

/// What is at a path that we derived, and that may therefore be too long to exist.
pub(crate) fn probe(path: &str, lookup: Lookup<'_>) -> Result<FileKind> {
    match lookup(path) {
        Err(error) if error.kind() == ErrorKind::InvalidFilename => Ok(FileKind::Absent),
        kind => kind.map_err(|error| refusals::io("access", path, &error)),
    }
}

/// The paths at which [`is_git_folder`] first looks, for each folder above a path.
pub(crate) fn git_signs(path: &str) -> impl Iterator<Item = String> {
    ancestors(path).map(|folder| join(folder, "HEAD"))
}

/// Whether a folder of any name is a git directory.
pub(crate) fn is_git_folder(folder: &str, lookup: Lookup<'_>) -> Result<bool> {
    let has = |name, kind| probe(&join(folder, name), lookup).map(|found| found == kind);
    Ok(has("HEAD", FileKind::File)? && has("objects", FileKind::Folder)? && has("refs", FileKind::Folder)?)
}

/// The name, or else its composed or decomposed form if that is in the folder.
fn existing_form(folder: &Resolved, name: String, lookup: Lookup<'_>) -> Result<String> {
    if !name.is_ascii() && folder.kind == FileKind::Folder {
        for form in [name.clone(), name.nfc().collect(), name.nfd().collect()] {
            if probe(&join(&folder.path, &form), lookup)? != FileKind::Absent {
                return Ok(form);
            }
        }
    }
    Ok(name)
}

fn check_spelling(sent: &str) -> Result<()> {
    match () {
        () if sent.is_empty() => {
            Err(about(Reason::InvalidInput, sent, "is no path. Send one from the root."))
        }
        () if sent.contains('\0') => Err(refused(sent, "has a NUL, which no path can have.")),
        () if sent.len() > PATH_BYTES
            || sent.split(std::path::is_separator).any(|name| name.len() > NAME_BYTES) =>
        {
            let rest = format!("is too long: a path may have {PATH_BYTES} bytes, and a name {NAME_BYTES}.");
            Err(refused(&cut(sent, PATH_BYTES), rest))
        }
        () => Ok(()),
    }
}
