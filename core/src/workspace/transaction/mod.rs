//! An uncommitted change: the files as its operations so far have left them.

mod checks;
pub(super) mod commit;
pub(super) mod hints;
mod into_record;
mod prefetch;
pub(super) mod replay;
mod sqlite_guard;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::rc::Rc;
use std::sync::OnceLock;

use super::backend::history::HistoryReader;
use super::backend::{EntryKind, WalkControl};
use super::history::reader::RecordIndex;

use super::inner::WorkspaceInner;
use super::paths::hard_links::DeniedFiles;
use super::paths::policy::PathAccess;
use super::paths::resolve::{FollowLink, Form, Resolved, probe};
use super::refusals::{self, about};
use crate::change::ChangeSet;
use crate::fs::tree::{Attributes, Bytes, FileData, FileId, FileKind, Stat, join};
use crate::messages::MessageTerms;

use crate::text::hash::sha256;
use crate::text::quote::quote_path;
use crate::{Error, Reason, Result, Unit, limits};

/// What a call may still spend on searching other files for a hint.
#[derive(Clone, Copy, Default)]
pub(crate) struct SearchBudget {
    entries: usize,
    bytes: usize,
}

/// Bytes with a lazily computed hash.
#[derive(Clone, Default)]
pub(super) struct Content {
    pub(super) bytes: Bytes,
    sha256: OnceCell<String>,
}

impl Content {
    pub(super) fn new(bytes: Bytes) -> Self {
        Self { bytes, sha256: OnceCell::new() }
    }

    pub(super) fn sha256(&self) -> &str {
        self.sha256.get_or_init(|| sha256(&self.bytes))
    }
}

/// One file of a transaction.
#[derive(Default)]
pub(crate) struct PendingFile {
    /// Its old and its current path; none if it did not exist, or no longer does.
    pub(super) from: Option<String>,
    pub(super) to: Option<String>,
    /// Its metadata as it was read. The bytes are in `original`.
    pub(super) found: FileData,
    pub(super) original: Content,
    /// None while it has its original bytes.
    edited: Option<Content>,
    /// All its edits composed, as long as each one named its spans.
    pub(super) exact: Option<ChangeSet>,
    pub(super) new_mode: Option<u32>,
    /// Whether it was deleted without a guard on its text.
    pub(super) is_dropped: bool,
}

impl PendingFile {
    pub(super) fn now(&self) -> &Content {
        self.edited.as_ref().unwrap_or(&self.original)
    }

    pub(super) fn is_edited(&self) -> bool {
        self.edited.is_some()
    }

    pub(super) fn path(&self) -> &str {
        self.to.as_deref().or(self.from.as_deref()).unwrap_or_default()
    }
}

/// The version of a file that a model last saw, to which its line numbers refer.
pub(crate) struct Base {
    pub(crate) sha256: String,
    /// Whether the model was shown this version, rather than only editing it.
    pub(crate) was_read: bool,
    /// Whether the model has also seen the line numbers of an earlier version.
    pub(crate) is_in_doubt: bool,
}

/// The lines that an edit would replace, in the version that the model saw.
#[cfg_attr(not(feature = "tools"), expect(dead_code, reason = "only the tools know what was shown"))]
pub(crate) struct LineTarget {
    pub(crate) numbers: Range<usize>,
    /// In bytes of the text as it is shown.
    pub(crate) span: Range<usize>,
    /// Whether the edit gives a symbol's name, and not the numbers.
    pub(crate) is_named: bool,
}

pub(crate) type IsShown = Box<dyn Fn(&LineTarget) -> bool>;

/// The named conversation that makes a change.
pub(crate) struct Author {
    pub(crate) id: String,
    /// The changes that it knows it has made. After a crash the history may have more.
    pub(crate) changes: Vec<u64>,
}

pub(crate) struct Transaction<'a> {
    pub(super) inner: &'a WorkspaceInner,
    pub(super) history: &'a dyn HistoryReader,
    pub(crate) terms: MessageTerms,
    /// By path.
    pub(crate) bases: HashMap<String, Base>,
    /// Whether the model may have seen files that `bases` does not have.
    pub(crate) lacks_bases: bool,
    pub(crate) author: Option<Author>,
    /// Whether a model chose the paths.
    pub(crate) is_for_model: bool,
    /// Set if only lines that a model was shown may be replaced.
    pub(crate) is_shown: Option<IsShown>,
    /// How many places edits have changed.
    pub(super) replaced: Cell<usize>,
    pub(super) entries: Vec<PendingFile>,
    /// Entries by current path, by old path, and by inode.
    at: BTreeMap<String, usize>,
    origins: HashMap<String, usize>,
    ids: HashMap<FileId, usize>,
    /// What `prefetch` found, by path.
    stats: HashMap<String, Stat>,
    prefetched: HashMap<String, FileData>,
    denied: DeniedFiles,
    bytes: usize,
    /// How many more missing files get a hint of the nearest paths. Each hint walks the tree.
    hints: Cell<usize>,
    pub(crate) search_budget: Cell<SearchBudget>,
    pub(super) record_indexes: RefCell<HashMap<u64, Option<Rc<RecordIndex>>>>,
    /// Folders that are moved or restored, even if empty, with their attributes.
    pub(super) made_folders: BTreeMap<String, Option<Attributes>>,
    /// How many links each hard-linked file has under the root. Counted on the first write to one.
    links_inside: OnceCell<Result<HashMap<FileId, u64>>>,
    /// Folders to remove, if they end up empty.
    pub(super) removed_folders: BTreeSet<String>,
    pub(crate) warnings: Vec<String>,
    pub(super) undoes: Option<u64>,
}

impl<'a> Transaction<'a> {
    pub(super) fn new(inner: &'a WorkspaceInner, history: &'a dyn HistoryReader) -> Self {
        Self {
            inner,
            history,
            terms: MessageTerms { reader: "`read_file` or `search_files`", ..MessageTerms::OWN },
            bases: HashMap::new(),
            lacks_bases: false,
            author: None,
            is_for_model: false,
            is_shown: None,
            replaced: Cell::new(0),
            entries: Vec::new(),
            at: BTreeMap::new(),
            origins: HashMap::new(),
            ids: HashMap::new(),
            stats: HashMap::new(),
            prefetched: HashMap::new(),
            denied: DeniedFiles::default(),
            bytes: 0,
            hints: Cell::new(5),
            search_budget: Cell::new(match inner.files.capabilities().is_remote {
                true => SearchBudget::default(),
                false => SearchBudget { entries: 5000, bytes: 32 << 20 },
            }),
            record_indexes: RefCell::default(),
            made_folders: BTreeMap::new(),
            links_inside: OnceCell::new(),
            removed_folders: BTreeSet::new(),
            warnings: Vec::new(),
            undoes: None,
        }
    }

    pub(super) fn kind(&self, path: &str) -> io::Result<FileKind> {
        match self.at.get(path).map(|&entry| &self.entries[entry]) {
            Some(entry) if entry.found.is_link => {
                Ok(FileKind::Link(String::from_utf8_lossy(&entry.now().bytes).as_ref().into()))
            }
            Some(_) => Ok(FileKind::File),
            None if self.has_files_under(path) => Ok(FileKind::Folder),
            None if self.origins.contains_key(path) => Ok(FileKind::Absent),
            None => Ok(
                match self
                    .stats
                    .get(path)
                    .map_or_else(|| self.inner.files.kind(path), |stat| Ok(stat.kind.clone()))?
                {
                    FileKind::Folder if self.removed_folders.contains(path) && self.is_emptied(path)? => {
                        FileKind::Absent
                    }
                    kind => kind,
                },
            ),
        }
    }

    fn is_kind(&self, path: &str, kind: FileKind) -> Result<bool> {
        Ok(probe(path, &|path| self.kind(path))? == kind)
    }

    pub(super) fn attributes(&self, path: &str) -> Result<Option<Attributes>> {
        let files = &self.inner.files;
        let read = if files.capabilities().attributes { files.attributes(path) } else { Ok(None) };
        read.map_err(|error| refusals::io("read", path, &error))
    }

    fn has_files_under(&self, folder: &str) -> bool {
        self.files_under(folder).next().is_some()
    }

    /// Only the files that the transaction has read or created.
    pub(super) fn files_under(&self, folder: &str) -> impl Iterator<Item = &String> {
        let prefix = join(folder, "");
        self.at
            .range(prefix.clone()..)
            .map(|(path, _)| path)
            .take_while(move |path| path.starts_with(&prefix))
    }

    /// The entry of the file that had this path before the change, wherever it is now.
    pub(super) fn source_of_copy(&mut self, sent: &str) -> Result<usize> {
        let at = self.resolve(sent, FollowLink::Target)?;
        self.origins.get(&at.path).copied().map_or_else(|| self.open(sent, &at, FollowLink::Target), Ok)
    }

    #[cfg(feature = "tools")]
    pub(super) fn has_file_at(&self, path: &str) -> bool {
        self.at.contains_key(path)
    }

    pub(super) fn has_read(&self, path: &str) -> bool {
        self.origins.contains_key(path)
    }

    /// Whether the transaction removes everything that the file system has under a folder.
    fn is_emptied(&self, folder: &str) -> io::Result<bool> {
        let (origins, removed, answer) = (&self.origins, &self.removed_folders, OnceLock::new());
        self.inner.files.walk(folder, &|path, entry| {
            let is_emptied = match entry {
                Ok(EntryKind::Folder) if removed.contains(path) => return WalkControl::Continue,
                Ok(kind) if kind != EntryKind::Folder && origins.contains_key(path) => {
                    return WalkControl::Continue;
                }
                Err(error) if error.kind() != ErrorKind::InvalidData => Err(error),
                _ => Ok(false),
            };
            answer.get_or_init(|| is_emptied);
            WalkControl::Stop
        })?;
        answer.into_inner().unwrap_or(Ok(true))
    }

    pub(super) fn resolve(&self, sent: &str, last: FollowLink) -> Result<Resolved> {
        // An undo's paths come from the history, so they are exact.
        self.resolve_in(sent, last, if self.undoes.is_some() { Form::Exact } else { Form::Any })
    }

    pub(super) fn resolve_in(&self, sent: &str, last: FollowLink, form: Form) -> Result<Resolved> {
        self.inner.resolve_in_tree(sent, PathAccess::Write, (last, form), &|path| self.kind(path))
    }

    /// Refuses unless a file can be created at `at`. A model may start a path with a diff's prefix or the root's own
    /// path, which would duplicate the tree inside the root.
    pub(super) fn expect_creatable(&mut self, sent: &str, at: &Resolved) -> Result<()> {
        at.expect_creatable(sent)?;
        let prefixed = at
            .path
            .split_once('/')
            .filter(|(first, _)| self.is_for_model && ["a", "b", "c", "i", "o", "w"].contains(first));
        if let Some((first, rest)) = prefixed
            && sent.starts_with(first)
            && let Some((folder, _)) = rest.rsplit_once('/')
            && self.is_kind(first, FileKind::Absent)?
            && self.is_kind(folder, FileKind::Folder)?
        {
            let advice = format!(
                "starts with a diff's prefix. Send {}, or start with \"./\" if you mean a new folder.",
                quote_path(rest)
            );
            return Err(refusals::refused(sent, advice));
        }
        let is_relative = !std::path::Path::new(sent).is_absolute();
        let Some((rest, names)) = self.inner.strip_root_name(at).filter(|_| self.is_for_model && is_relative)
        else {
            return Ok(());
        };
        let first = rest.split('/').next().unwrap_or_default();
        if names == 1 && self.is_kind(first, FileKind::Absent)? {
            // A package often has its project's name.
            self.warnings.push(format!(
                "Paths are from the root, so {} is in a new folder of the root's own name.",
                quote_path(sent)
            ));
            return Ok(());
        }
        let advice = format!(
            "starts with the root's own path. Send {}, or an absolute path if you mean a new folder.",
            quote_path(rest)
        );
        Err(refusals::refused(sent, advice))
    }

    /// Whether `at` is an empty file, which can be overwritten without loss.
    pub(super) fn is_empty_file(&mut self, sent: &str, at: &Resolved) -> Result<bool> {
        Ok(at.kind == FileKind::File
            && self
                .open(sent, at, FollowLink::Itself)
                .map(|entry| self.entries[entry].now().bytes.is_empty())?)
    }

    /// The entry of the file at `at`, which is read on first use.
    pub(super) fn open(&mut self, sent: &str, at: &Resolved, last: FollowLink) -> Result<usize> {
        if let Some(&entry) = self.at.get(&at.path) {
            return Ok(entry);
        }
        let has_hint =
            self.hints.replace(self.hints.get().saturating_sub(usize::from(at.kind == FileKind::Absent))) > 0;
        self.inner.expect_file(sent, at, has_hint)?;
        let mut found = self.inner.read(sent, at, self.prefetched.remove(&at.path), &self.denied)?;
        match found.id.map(|id| (id, self.ids.get(&id))) {
            // Hard links can be moved or deleted separately, but share their content, as two spellings of a name do.
            Some((_, Some(&twin))) => {
                let PendingFile { from, to, edited, .. } = &self.entries[twin];
                match last {
                    FollowLink::Target if from == to => return Ok(twin),
                    FollowLink::Itself if found.is_hard_linked() && edited.is_none() => {}
                    _ => return Err(one_file(sent, from.as_deref().unwrap_or_default())),
                }
            }
            Some((id, None)) if found.is_hard_linked() => {
                self.history
                    .lock_hard_link(&at.path, id)
                    .map_err(|error| refusals::io("lock", sent, &error))?;
                found = self.inner.read(sent, at, None, &self.denied)?;
            }
            _ => {}
        }
        self.count(found.bytes.len())?;
        if let Some(id) = found.id {
            self.ids.entry(id).or_insert(self.entries.len());
        }
        self.origins.insert(at.path.clone(), self.entries.len());
        let (original, from) = (Content::new(std::mem::take(&mut found.bytes)), Some(at.path.clone()));
        let exact = Some(ChangeSet::default());
        self.add(PendingFile { from, found, original, exact, ..PendingFile::default() }, &at.path)
    }

    /// Whether `at` is another spelling of the entry's own path, as on a case-insensitive file system.
    pub(super) fn is_same_file(&self, entry: usize, at: &Resolved) -> Result<bool> {
        let PendingFile { found, to, .. } = &self.entries[entry];
        Ok(found.id.is_some()
            && !found.is_hard_linked()
            && to.as_ref() != Some(&at.path)
            && !self.at.contains_key(&at.path)
            && self.inner.files.read_to_compare(&at.path)?.is_some_and(|other| other.id == found.id))
    }

    fn add(&mut self, entry: PendingFile, path: &str) -> Result<usize> {
        limits::check_count("files", self.entries.len() + 1, limits::CHANGE_FILES)?;
        self.entries.push(entry);
        self.set_path(self.entries.len() - 1, Some(path));
        Ok(self.entries.len() - 1)
    }

    fn count(&mut self, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        limits::check_bytes("The size of all files in this change", self.bytes, limits::CHANGE_BYTES)
    }

    /// Creates a file. If this transaction deleted a regular file at that path, the new one reuses its entry, and so
    /// keeps its owner and attributes.
    pub(super) fn create(&mut self, path: &str, file: FileData) -> Result<usize> {
        let is_revived = |&&entry: &&usize| {
            let PendingFile { to, found, .. } = &self.entries[entry];
            to.is_none()
                && self.undoes.is_none()
                && !found.is_link
                && !file.is_link
                && !found.is_read_only
                && !found.is_hard_linked()
        };
        let (bytes, revived) = (file.bytes.clone(), self.origins.get(path).filter(is_revived).copied());
        let entry = match revived {
            Some(entry) => entry,
            None => self.add(PendingFile { found: file, ..PendingFile::default() }, path)?,
        };
        self.set_path(entry, Some(path));
        self.replace(entry, bytes, None).map(|()| entry)
    }

    /// Moves a file, or with no path deletes it.
    pub(super) fn set_path(&mut self, entry: usize, path: Option<&str>) {
        if let Some(left) = std::mem::replace(&mut self.entries[entry].to, path.map(str::to_owned)) {
            self.at.remove(&left);
        }
        self.at.extend(path.map(|path| (path.to_owned(), entry)));
    }

    /// Sets a file's bytes. `exact` is the change to its UTF-8 that produced them, if edits named its spans.
    pub(super) fn replace(&mut self, entry: usize, bytes: Bytes, exact: Option<ChangeSet>) -> Result<()> {
        self.expect_writable(entry)?;
        self.expect_no_outside_link(entry)?;
        self.bytes -= self.entries[entry].edited.as_ref().map_or(0, |edited| edited.bytes.len());
        self.count(bytes.len())?;
        let entry = &mut self.entries[entry];
        let joined = |(so_far, next): (ChangeSet, ChangeSet)| {
            if entry.edited.is_none() { next } else { so_far.compose(&next, Unit::Utf8) }
        };
        entry.exact = entry.exact.take().zip(exact).map(joined);
        entry.edited = Some(Content::new(bytes));
        Ok(())
    }

    /// pnpm and uv link a package's files to a store that other projects share.
    fn expect_no_outside_link(&self, entry: usize) -> Result<()> {
        let entry = &self.entries[entry];
        let Some(id) = entry.found.shared_id().filter(|_| !self.inner.allows_outside_links) else {
            return Ok(());
        };
        let inside = self.links_inside.get_or_init(|| self.inner.hard_links(|_| true));
        match inside
            .as_ref()
            .map_err(Clone::clone)?
            .get(&id)
            .is_some_and(|&names| names > entry.found.other_links)
        {
            true => Ok(()),
            false => Err(refusals::refused(
                entry.path(),
                "has a hard link outside the root, which would change too. To change only this one, delete it and write it anew. `allow_outside_links` writes through.",
            )),
        }
    }

    /// A read-only file is respected, even where we could rename over it.
    pub(super) fn expect_writable(&self, entry: usize) -> Result<()> {
        match &self.entries[entry] {
            entry if entry.found.is_read_only => Err(about(
                Reason::IoError,
                entry.path(),
                "is read-only. Leave it alone, or make it writable first.",
            )),
            _ => Ok(()),
        }
    }
}

fn one_file(sent: &str, other: &str) -> Error {
    let rest = format!(
        "is the same file as {}, which this change has altered. Use one name for it.",
        quote_path(other)
    );
    about(Reason::InvalidInput, sent, rest)
}
