//! The back end on a real folder.

use std::cell::RefCell;
use std::io::{self, ErrorKind, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::Duration;

use cap_fs_ext::{FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Metadata, OpenOptions};
use ignore::{WalkBuilder, WalkState};

use super::recovery::{self, Survey};
use super::state_dir::{Location, State};
use super::{Backend, EntryKind, HistoryReader, Stored, WalkControl, WriteLock};
use crate::fs::commit::Commit;
use crate::fs::journal::Journal;
use crate::fs::lock::Lock;
use crate::fs::platform;
use crate::fs::root::Root;
use crate::fs::steps::{Failure, Steps};
use crate::fs::tree::{Attributes, Bytes, FileData, FileId, FileKind, split};
use crate::idempotency::outcome_unknown;
use crate::text::quote::quote_path;
use crate::workspace::history::index::{Bounds, Index};
use crate::workspace::history::record::{Header, Record};
use crate::workspace::refusals;
use crate::{Error, Reason, Result, limits};

/// Bytes of a file that tell whether the rest is wanted.
const START_BYTES: u64 = 64 << 10;

pub(crate) struct Disk {
    pub(crate) root: Root,
    pub(crate) location: Location,
    pub(crate) is_read_only: bool,
    pub(crate) flushes: bool,
    pub(crate) timeout: Duration,
    pub(crate) bounds: Bounds,
}

struct View<'a> {
    disk: &'a Disk,
    state: Option<State>,
    index: Index,
    lock: Option<RefCell<Lock>>,
    /// The changes that are still in an earlier format.
    old: Vec<u64>,
}

impl Disk {
    fn state_failed(&self, error: io::Error) -> Error {
        refusals::state_failed(&self.location.path, &error)
    }

    /// The history as it stands, and the change that is still open.
    fn view(&self, lock: Option<Lock>) -> Result<(View<'_>, Option<u64>)> {
        if !self.root.is_current() {
            let root = quote_path(&self.root.path.to_string_lossy());
            return Err(Error::unchanged(
                Reason::StoreUnavailable,
                format!("The root {root} has been removed or replaced. Open the workspace again."),
            ));
        }
        let state = self.location.open(&self.root).map_err(|error| self.state_failed(error))?;
        let survey =
            state.as_ref().map(recovery::survey).transpose().map_err(|error| self.state_failed(error))?;
        let Survey { index, open, old } = survey.unwrap_or_default();
        Ok((View { disk: self, state, index, old, lock: lock.map(RefCell::new) }, open))
    }

    fn settled(&self) -> Result<View<'_>> {
        let lock = Lock::take(&self.root, self.timeout).map_err(|error| match error.kind() {
            ErrorKind::TimedOut => refusals::busy(),
            _ => refusals::io("lock", &self.root.path.to_string_lossy(), &error),
        })?;
        let (mut view, open) = self.view(Some(lock))?;
        let (Some(state), Some(change)) = (&view.state, open) else { return Ok(view) };
        let outcome = if self.is_read_only {
            let unsettled = || io::Error::other("a workspace with `read_only` cannot settle it");
            let is_whole = recovery::observe(state, &mut view.index, change);
            is_whole
                .and_then(|is_whole| is_whole.then_some(()).ok_or_else(unsettled))
                .map_err(|error| Failure::io("", error))
        } else {
            recovery::migrate(state, &mut view.index, &view.old).map_err(|error| self.state_failed(error))?;
            recovery::settle(&self.root, self.aside_in(), state, &view, change).map(|made| {
                made.into_iter().for_each(|(header, size)| view.index.push(&header, size));
                state.save_index(&mut view.index, self.bounds)
            })
        };
        outcome.map_err(|failure| self.unsettled(change, failure)).map(|()| view)
    }

    fn unsettled(&self, change: u64, Failure { path, error, .. }: Failure) -> Error {
        let journal = quote_path(&self.location.of_change(change).to_string_lossy());
        let (reason, advice) = match error.as_ref().map(io::Error::kind).filter(|_| path.is_empty()) {
            Some(ErrorKind::InvalidData) => {
                (Reason::StoreCorrupt, "Look over the files that it names, and remove it.")
            }
            Some(ErrorKind::Unsupported) => (Reason::StoreTooNew, "Upgrade guarded-edits."),
            _ => (Reason::IoError, "Remove the cause, and open the workspace again."),
        };
        let place = if path.is_empty() { String::new() } else { format!(" at {}", quote_path(&path)) };
        let cause = error.map_or("it has changed".to_owned(), |error| error.to_string());
        Error::unchanged(reason, format!("The journal {journal} cannot be settled{place}: {cause}. {advice}"))
    }

    /// Files wait in the state folder if that is under the root, where git neither cleans nor stashes them.
    fn aside_in(&self) -> Option<String> {
        Some(self.location.path.strip_prefix(&self.root.path).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/"))
    }

    fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root.path).unwrap_or(path).to_owned()
    }
}

fn shared_identity(metadata: &Metadata) -> Option<FileId> {
    (metadata.nlink() > 1).then(|| (metadata.dev(), metadata.ino()))
}

impl Backend for Disk {
    fn root(&self) -> Option<&Path> {
        Some(&self.root.path)
    }

    fn inside(&self, path: &Path) -> Option<PathBuf> {
        let is_root = |above: &&Path| above.canonicalize().is_ok_and(|real| real == self.root.path);
        let spelled = || path.strip_prefix(path.ancestors().filter(is_root).last()?).ok();
        path.strip_prefix(&self.root.path).ok().or_else(spelled).map(Path::to_owned)
    }

    fn node(&self, path: &str) -> io::Result<FileKind> {
        self.root.node(path)
    }

    fn read(&self, path: &str) -> io::Result<FileData> {
        self.root.read(path)
    }

    fn attributes(&self, path: &str) -> Option<Attributes> {
        let (folder, name) = split(path);
        platform::attributes(&*self.root.folder(folder).ok()?, name)
    }

    fn stat(&self, path: &str) -> io::Result<(u64, Option<FileId>)> {
        let (folder, name) = split(path);
        let metadata = self.root.folder(folder)?.symlink_metadata(name)?;
        Ok((metadata.len(), shared_identity(&metadata)))
    }

    fn scan(
        &self,
        path: &str,
        bytes: &mut Vec<u8>,
        is_wanted: &dyn Fn(&[u8]) -> bool,
    ) -> io::Result<Option<FileId>> {
        let file = self
            .root
            .beneath()
            .open_with(path, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))?;
        let (metadata, mut file) = (file.metadata()?, file.into_std());
        let mut read_to = |size: u64, bytes: &mut Vec<u8>| {
            let left = size - bytes.len() as u64;
            bytes.reserve(left as usize);
            (&mut file).take(left).read_to_end(bytes)
        };
        bytes.clear();
        read_to(metadata.len().min(START_BYTES), bytes)?;
        if metadata.len() > START_BYTES && is_wanted(bytes) {
            if metadata.len() > limits::FILE_BYTES as u64 {
                return Err(ErrorKind::FileTooLarge.into());
            }
            read_to(metadata.len(), bytes)?;
        }
        Ok(shared_identity(&metadata))
    }

    fn walk(&self, folder: &str, visit: &(dyn Fn(&str, EntryKind) -> WalkControl + Sync)) {
        let mut builder = WalkBuilder::new(self.root.path.join(folder));
        builder.standard_filters(false);
        let meet = |entry: Result<ignore::DirEntry, ignore::Error>| {
            let (path, met) = match &entry {
                Ok(entry) if entry.depth() == 0 => return WalkControl::Go,
                Ok(entry) => match entry.file_type() {
                    Some(kind) if kind.is_dir() => (entry.path(), EntryKind::Folder),
                    Some(kind) if kind.is_file() => (entry.path(), EntryKind::File),
                    Some(kind) if kind.is_symlink() => (entry.path(), EntryKind::Link),
                    _ => (entry.path(), EntryKind::Other),
                },
                Err(error) => match unread_path(error) {
                    Some(path) => (path, EntryKind::Unreadable),
                    None => return WalkControl::Go,
                },
            };
            let path = self.relative(path);
            match path.to_str() {
                Some(path) => visit(&path.replace(MAIN_SEPARATOR, "/"), met),
                None if visit(&path.to_string_lossy(), EntryKind::Unreadable) == WalkControl::Stop => {
                    WalkControl::Stop
                }
                None => WalkControl::Skip,
            }
        };
        builder.build_parallel().run(|| {
            Box::new(|entry| match meet(entry) {
                WalkControl::Go => WalkState::Continue,
                WalkControl::Skip => WalkState::Skip,
                WalkControl::Stop => WalkState::Quit,
            })
        });
    }

    fn has_history(&self) -> bool {
        let can_be_entered = |state: State| state.has(1).is_ok();
        !self.root.is_current()
            || self.location.open(&self.root).is_ok_and(|state| state.is_some_and(can_be_entered))
    }

    fn look(&self) -> Result<Box<dyn HistoryReader + '_>> {
        let (view, open) = self.view(None)?;
        if open.is_none() {
            return Ok(Box::new(view));
        }
        match self.settled() {
            // A live writer has the lock, so its journal is not one that was cut off.
            Err(error) if error.reason() == Reason::StoreBusy => Ok(Box::new(view)),
            settled => Ok(Box::new(View { lock: None, ..settled? })),
        }
    }

    fn lock(&self) -> Result<Box<dyn WriteLock + '_>> {
        Ok(Box::new(self.settled()?))
    }
}

fn unread_path(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, err } if err.is_io() => Some(path),
        ignore::Error::WithDepth { err, .. } => unread_path(err),
        _ => None,
    }
}

impl HistoryReader for View<'_> {
    fn index(&self) -> &Index {
        &self.index
    }

    fn open(&self, change: u64) -> io::Result<Box<dyn Stored>> {
        Ok(Box::new(self.state.as_ref().ok_or(ErrorKind::NotFound)?.open(change, false)?))
    }

    fn file_now(&self, path: &str) -> Option<Bytes> {
        self.disk.root.read(path).ok().map(|file| file.bytes)
    }

    fn hold(&self, path: &str, identity: FileId) -> io::Result<()> {
        self.lock.as_ref().map_or(Ok(()), |lock| lock.borrow_mut().add_file(&self.disk.root, path, identity))
    }
}

impl WriteLock for View<'_> {
    fn rewrite(&mut self, change: u64, stored: Vec<u8>) -> io::Result<()> {
        let state = self.state.as_ref().ok_or(ErrorKind::NotFound)?;
        state.rewrite(change, &stored)?;
        self.index.resize(change, stored.len() as u64);
        state.save_index(&mut self.index, Bounds { changes: usize::MAX, bytes: u64::MAX });
        Ok(())
    }

    fn commit(&mut self, record: &Record) -> Result<()> {
        let Disk { root, location, .. } = self.disk;
        let journal =
            (self as &dyn HistoryReader).journal(record).map_err(|error| self.disk.state_failed(error))?;
        if let Some(state) = self.state.take() {
            return self.commit_in(&state, None, record, journal);
        }
        let (state, above) = location.create(root).map_err(|error| {
            location.remove(None);
            self.disk.state_failed(error)
        })?;
        match self.commit_in(&state, Some(&above), record, journal) {
            Err(error) if state.has(record.header.change).is_ok_and(|has| !has) => {
                location.remove(Some(state));
                Err(error)
            }
            outcome => outcome,
        }
    }
}

impl View<'_> {
    fn commit_in(
        &mut self,
        state: &State,
        above: Option<&cap_std::fs::Dir>,
        record: &Record,
        (header, stored): (Header, Vec<u8>),
    ) -> Result<()> {
        let (disk, steps) = (self.disk, Steps { aside_in: self.disk.aside_in(), ..record.steps() });
        let folders = [state.folder()].into_iter().chain(above).filter(|_| disk.flushes);
        let folders = folders.filter_map(|folder| platform::folder_to_flush(folder).transpose());
        let folders = folders.collect::<io::Result<_>>().map_err(|error| disk.state_failed(error))?;
        let file = state
            .begin(header.change, &stored, self.index.last() == 0)
            .map_err(|error| disk.state_failed(error))?;
        let size = stored.len() as u64;
        drop(stored);
        let journal = Journal::new(Some(file), Journal::first_marks(steps.files.len()));
        let mut commit = Commit::new(&disk.root, &steps, journal, disk.flushes);
        let Err(Failure { path, error, is_unsettled }) = commit.run(folders) else {
            // Left out of the index, a change is finished by the next call.
            if commit.finish().is_ok() {
                self.index.push(&header, size);
                state.save_index(&mut self.index, disk.bounds);
            }
            return Ok(());
        };
        let refusal = match error {
            Some(error) if path.is_empty() => disk.state_failed(error),
            Some(error) => refusals::io("write", &path, &error),
            None => refusals::changed_meanwhile(&path),
        };
        if is_unsettled {
            let cause = refusal
                .problems()
                .first()
                .map_or("The history cannot be written.", |problem| &problem.message);
            return Err(outcome_unknown(
                &format!("{cause} Taking the change back failed too"),
                record.header.command_id(),
            ));
        }
        // While a temporary file is left, so is the journal that names it.
        if commit.backward().is_ok() {
            let _ = state.remove(record.header.change);
        }
        Err(refusal)
    }
}
