//! The history in a state folder. Each record is first the journal of its own commit.

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::time::Duration;

use super::FileSystem;
use super::history::{History, HistoryReader, RecordSource, WriteLock};
use super::recovery::{self, StateScan};
use super::state_dir::{Location, State};
use crate::fs::journal::Journal;
use crate::fs::lock::Lock;
use crate::fs::platform;
use crate::fs::root::Root;
use crate::fs::steps::{Applied, Failure, Steps};
use crate::fs::tree::FileId;
use crate::idempotency::Durability;
use crate::text::quote::quote_path;
use crate::workspace::history::index::{Bounds, Index};
use crate::workspace::history::record::{Header, Record};
use crate::workspace::options::WorkspaceOptions;
use crate::workspace::refusals;
use crate::{Error, Reason, Result};

pub(crate) struct DiskHistory {
    /// The local folder that writers lock, and that the state folder belongs to.
    pub(crate) root: Root,
    pub(crate) location: Location,
    pub(crate) is_read_only: bool,
    pub(crate) flushes: bool,
    pub(crate) timeout: Duration,
    pub(crate) bounds: Bounds,
    /// The blobs of a workspace that cannot write.
    #[cfg(feature = "tools")]
    pub(crate) unsaved: crate::blobs::MemoryBlobs,
}

struct View<'a> {
    history: &'a DiskHistory,
    files: &'a dyn FileSystem,
    state: Option<State>,
    index: Index,
    lock: Option<RefCell<Lock>>,
    /// The changes that are still in an earlier format.
    old: Vec<u64>,
}

impl DiskHistory {
    pub(crate) fn new(root: Root, location: Location, options: &WorkspaceOptions) -> Self {
        Self {
            root,
            location,
            is_read_only: options.read_only,
            flushes: options.sync == Durability::Full,
            timeout: options.timeout,
            bounds: options.bounds(),
            #[cfg(feature = "tools")]
            unsaved: Default::default(),
        }
    }

    pub(super) fn state_failed(&self, error: io::Error) -> Error {
        refusals::state_failed(&self.location.path, &error)
    }

    /// The committed history, and the number of any pending change.
    fn view<'a>(&'a self, files: &'a dyn FileSystem, lock: Option<Lock>) -> Result<(View<'a>, Option<u64>)> {
        let root = self.root.path.to_string_lossy();
        if !self.root.is_current().map_err(|error| refusals::io("open", &root, &error))? {
            let root = quote_path(&root);
            return Err(Error::unchanged(
                Reason::StoreUnavailable,
                format!("The root {root} has been removed or replaced. Open the workspace again."),
            ));
        }
        let failed = |error| self.state_failed(error);
        let state = self.location.open(&self.root).map_err(failed)?;
        let StateScan { index, pending, old } =
            state.as_ref().map(recovery::scan).transpose().map_err(failed)?.unwrap_or_default();
        Ok((View { history: self, files, state, index, old, lock: lock.map(RefCell::new) }, pending))
    }

    fn lock_and_recover<'a>(&'a self, files: &'a dyn FileSystem) -> Result<View<'a>> {
        let lock = Lock::take(&self.root, self.timeout)
            .map_err(|error| refusals::io("lock", &self.root.path.to_string_lossy(), &error))?;
        let (mut view, pending) = self.view(files, Some(lock))?;
        let (Some(state), Some(change)) = (&view.state, pending) else { return Ok(view) };
        let outcome = if self.is_read_only {
            let refused = || io::Error::other("a workspace with `read_only` cannot recover it");
            let is_consistent = recovery::inspect(state, &mut view.index, change);
            is_consistent
                .and_then(|is_consistent| is_consistent.then_some(()).ok_or_else(refused))
                .map_err(|error| Failure::io("", error))
        } else {
            recovery::migrate(state, &mut view.index, &view.old).map_err(|error| self.state_failed(error))?;
            recovery::recover(self.location.under(&self.root), state, &view, change).map(|committed| {
                committed.into_iter().for_each(|(header, size)| view.index.push(&header, size));
                state.save_index(&mut view.index, self.bounds)
            })
        };
        outcome.map_err(|failure| self.recovery_failed(change, failure)).map(|()| view)
    }

    fn recovery_failed(&self, change: u64, Failure { path, error, in_doubt, .. }: Failure) -> Error {
        if let Some(error) = error.as_ref().filter(|_| !in_doubt.is_empty()) {
            return refusals::unsettled(&in_doubt, error);
        }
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
        Error::unchanged(
            reason,
            format!("The journal {journal} cannot be recovered{place}: {cause}. {advice}"),
        )
    }
}

impl History for DiskHistory {
    fn is_available(&self) -> bool {
        let probe =
            self.location.open(&self.root).and_then(|state| state.map(|state| state.has(1)).transpose());
        // `read_history` reports any other failure, and a root that was replaced.
        probe.map_or_else(|error| error.kind() != ErrorKind::PermissionDenied, |state| state.is_some())
            || !matches!(self.root.is_current(), Ok(true))
    }

    fn read_history<'a>(&'a self, files: &'a dyn FileSystem) -> Result<Box<dyn HistoryReader + 'a>> {
        let (view, pending) = self.view(files, None)?;
        if pending.is_none() {
            return Ok(Box::new(view));
        }
        match self.lock_and_recover(files) {
            // A live writer has the lock, so its journal needs no recovery.
            Err(error) if error.reason() == Reason::StoreBusy => Ok(Box::new(view)),
            view => Ok(Box::new(View { lock: None, ..view? })),
        }
    }

    fn lock<'a>(&'a self, files: &'a dyn FileSystem) -> Result<Box<dyn WriteLock + 'a>> {
        Ok(Box::new(self.lock_and_recover(files)?))
    }

    #[cfg(feature = "tools")]
    fn blobs(&self) -> &dyn crate::blobs::Blobs {
        self
    }

    #[cfg(feature = "tools")]
    fn evict_blobs(&self) -> io::Result<()> {
        self.evict_all()
    }

    #[cfg(feature = "tools")]
    fn checkpoints(&self) -> &dyn super::history::CheckpointFolder {
        self
    }
}

impl HistoryReader for View<'_> {
    fn index(&self) -> &Index {
        &self.index
    }

    fn open(&self, change: u64) -> io::Result<Box<dyn RecordSource>> {
        Ok(Box::new(self.state.as_ref().ok_or(ErrorKind::NotFound)?.open(change, false)?))
    }

    fn files(&self) -> &dyn FileSystem {
        self.files
    }

    fn lock_hard_link(&self, path: &str, id: FileId) -> io::Result<()> {
        self.lock.as_ref().map_or(Ok(()), |lock| lock.borrow_mut().add_file(&self.history.root, path, id))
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
        let DiskHistory { root, location, .. } = self.history;
        let journal =
            (self as &dyn HistoryReader).journal(record).map_err(|error| self.history.state_failed(error))?;
        if let Some(state) = self.state.take() {
            return self.commit_in(&state, None, record, journal);
        }
        let (state, above) = location.create(root).map_err(|error| {
            location.remove(None);
            self.history.state_failed(error)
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
        let (history, change) = (self.history, header.change);
        let steps = Steps { aside_folder: history.location.under(&history.root), ..record.steps() };
        let folders = [state.folder()].into_iter().chain(above).filter(|_| history.flushes);
        let folders = folders.filter_map(|folder| platform::folder_to_flush(folder).transpose());
        let failed = |error| history.state_failed(error);
        let folders = folders.collect::<io::Result<_>>().map_err(failed)?;
        let file = state.begin(change, &stored, self.index.last() == 0).map_err(failed)?;
        let size = stored.len() as u64;
        drop(stored);
        let journal = Journal { file: Some(file), folders, ..Journal::new(steps.files.len()) };
        let Applied { outcome, is_clean } = self.files.apply(&steps, journal);
        // A journal that is neither indexed nor removed is recovered by the next call.
        if is_clean && outcome.is_ok() {
            self.index.push(&header, size);
            state.save_index(&mut self.index, history.bounds);
        } else if is_clean {
            let _ = state.remove(change);
        }
        outcome.map_err(|failure| refusals::not_applied(failure, header.command_id(), failed))
    }
}
