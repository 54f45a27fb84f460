//! Finds the state of every path as it is now.

use foldhash::{HashMap, HashSet};

use super::catalog::{Catalog, at};
use super::requests::SkipReason;
use super::scanner::Scanner;
use super::state::{File, Hash, Metadata, State, States, hash, state_of};
use super::walk::Found;
use crate::fs::tree::{Attributes, Bytes};
use crate::workspace::backend::history::HistoryReader;
use crate::workspace::backend::{Purpose, Wanted};
use crate::workspace::history::record::Side;
use crate::workspace::paths::hard_links::DeniedFiles;
use crate::workspace::refusals::unless_refused;
use crate::{Result, limits};

pub(super) struct Scan<'c> {
    pub(super) started_at: i64,
    pub(super) now: Tree<'c>,
    /// The ignored files that the workspace has changed since the latest checkpoint, as they were before that.
    pub(super) tracked: States,
    /// The contents of those.
    pub(super) earlier: HashMap<Hash, Bytes>,
}

/// All states, as changes to those of the latest checkpoint.
pub(super) struct Tree<'c> {
    catalog: &'c Catalog,
    pub(super) changes: HashMap<String, Option<State>>,
}

impl Tree<'_> {
    fn recorded(&self, path: &str) -> Option<&State> {
        self.changes.get(path).map_or_else(|| self.catalog.recorded(u64::MAX, path), Option::as_ref)
    }

    pub(super) fn state(&self, path: &str) -> &State {
        state_of(path, |path| self.recorded(path))
    }

    pub(super) fn states(&self) -> impl Iterator<Item = (&String, &State)> {
        let kept = self.catalog.versions.iter().filter(|(path, _)| !self.changes.contains_key(*path));
        let kept = kept.filter_map(|(path, versions)| Some((path, at(versions, u64::MAX)?)));
        kept.chain(self.changes.iter().filter_map(|(path, state)| Some((path, state.as_ref()?))))
    }

    /// Adds the paths that must be read to `unread`.
    fn add(&mut self, found: Vec<(Found<'_>, u64)>, unread: &mut Vec<(String, u64)>) {
        for (found, size) in found {
            match found {
                Found::Same(path) => drop(self.changes.remove(path)),
                Found::Changed(path, state) => drop(self.changes.insert(path, Some(*state))),
                Found::Unread(path) => {
                    self.changes.insert(path.clone(), Some(State::Skipped(SkipReason::Unreadable)));
                    unread.push((path, size));
                }
            }
        }
    }
}

impl<'c> Scanner<'c> {
    /// `also` names files to look at even if they are ignored.
    pub(super) fn scan(
        &self,
        history: &dyn HistoryReader,
        also: impl Iterator<Item = &'c String>,
    ) -> Result<Scan<'c>> {
        let (started_at, denied, catalog, mut unread) =
            (crate::clock::now(), DeniedFiles::default(), self.catalog, Vec::new());
        let files = &self.inner.files;
        files.prefetch(Wanted::Tree { folder: "", purpose: Purpose::Checkpoint });
        let (started_at, mut found) = (files.own_time().unwrap_or(started_at), self.walk(&denied)?);
        // Most paths are the same, and to compare addresses spares reading their names again.
        let mut same = HashSet::default();
        same.reserve(found.len());
        found.retain(
            |(found, _)| !matches!(found, Found::Same(path) if same.insert(std::ptr::from_ref(*path))),
        );
        let others = catalog.versions.iter().filter(|(path, versions)| {
            !same.contains(&std::ptr::from_ref(*path)) && at(versions, u64::MAX).is_some()
        });
        let mut now = Tree { catalog, changes: others.map(|(path, _)| (path.clone(), None)).collect() };
        now.add(found, &mut unread);
        let (tracked, earlier) = self.newly_tracked(history, &now)?;
        let named =
            also.map(|path| &**path).chain(catalog.tracked.keys().chain(tracked.keys()).map(|path| &**path));
        let ignored: HashSet<_> = named.filter(|path| *now.state(path) == State::Ignored).collect();
        files.prefetch(Wanted::Files { files: &[], probes: &Vec::from_iter(ignored.iter().copied()) });
        let found = ignored.into_iter().filter_map(|path| self.look_at_ignored(path, &denied).transpose());
        now.add(found.collect::<Result<_>>()?, &mut unread);
        let open = self.open_databases(&now);
        unread.retain(|(path, _)| !open.contains(path));
        now.changes.extend(open.into_iter().map(|path| (path, Some(State::Skipped(SkipReason::InUse)))));
        unread.sort_unstable();
        files.prefetch(Wanted::Upcoming(&Vec::from_iter(unread.iter().map(|(path, _)| &**path))));
        now.changes
            .extend(self.read_all(&unread)?.into_iter().map(|(path, state)| (path.to_owned(), Some(state))));
        now.changes.retain(|path, state| catalog.recorded(u64::MAX, path) != state.as_ref());
        self.inner.expect_reached().map(|()| Scan { started_at, now, tracked, earlier })
    }

    /// A database's log is part of it, and the two cannot be read at one moment.
    fn open_databases(&self, now: &Tree<'_>) -> HashSet<String> {
        let start = |path: &str| {
            let mut start = Vec::new();
            self.inner.files.scan(path, &mut start, &|_| false).map(|_| start).unwrap_or_default()
        };
        let is_database = |name: &str| start(name).starts_with(b"SQLite format 3\0");
        let is_log = |path: &str| matches!(*start(path), [] | [0x37, 0x7f, 0x06, ..]);
        let is_listed = |path: &str| {
            now.recorded(path)
                .is_some_and(|state| !matches!(state, State::Ignored | State::Folder(_) | State::Absent))
        };
        let database = |(path, _): (&String, _)| match path.strip_suffix("-journal") {
            Some(name) => (is_listed(name) && is_database(name)).then(|| name.to_owned()),
            // Closing the database would release this process's locks on it, so only its log is read.
            None => {
                path.strip_suffix("-wal").filter(|name| is_listed(name) && is_log(path)).map(str::to_owned)
            }
        };
        let parts = |name: String| ["", "-wal", "-shm", "-journal"].map(|ending| format!("{name}{ending}"));
        now.states().filter_map(database).flat_map(parts).filter(|path| is_listed(path)).collect()
    }

    /// The history says which ignored files the workspace has changed, and what they were before.
    fn newly_tracked(
        &self,
        history: &dyn HistoryReader,
        now: &Tree<'_>,
    ) -> Result<(States, HashMap<Hash, Bytes>)> {
        let (latest, mut tracked, mut contents) =
            (self.catalog.heads.last(), States::default(), HashMap::default());
        let since = latest.map_or(0, |latest| latest.change);
        let is_new = |path: &str| {
            let then = latest.map(|latest| self.catalog.state(latest.number, path));
            !self.catalog.tracked.contains_key(path)
                && [Some(now.state(path)), then].contains(&Some(&State::Ignored))
        };
        // If changes are missing, the oldest that is left may not be a file's first.
        let mut is_whole = latest.is_some() && history.index().has(since + 1);
        for change in history.index().changes().filter(|&change| change > since) {
            let files = history.record_index(change)?.map(|record| record.header.files);
            is_whole &= files.is_some();
            let mut paths: HashSet<_> =
                files.iter().flatten().flat_map(|file| file.paths()).flatten().collect();
            paths.retain(|path| !tracked.contains_key(*path) && is_new(path));
            let record = (is_whole && !paths.is_empty())
                .then(|| unless_refused(history.record(change)))
                .transpose()?
                .flatten();
            for path in paths {
                let source = record
                    .as_ref()
                    .map(|record| record.files().find(|(file, _)| file.path_on(Side::Before) == Some(path)));
                let state = match source {
                    Some(None) => State::Absent,
                    Some(Some((file, Some(own))))
                        if own.bytes.before.len() <= limits::CHECKPOINT_FILE_BYTES =>
                    {
                        let (hash, attributes) = (hash(&own.bytes.before), file.attributes.clone());
                        contents.insert(hash, own.bytes.before.clone());
                        let attributes = attributes.or_else(|| self.attributes_before_edit(path, file.mode?));
                        State::File(File {
                            hash,
                            is_link: file.is_link,
                            birth: None,
                            metadata: Metadata { stamp: 0, attributes },
                        })
                    }
                    _ => State::Ignored,
                };
                tracked.insert(path.to_owned(), state);
            }
        }
        Ok((tracked, contents))
    }

    /// An edit records only the mode. If the file is gone, it comes back as the root's owner's.
    fn attributes_before_edit(&self, path: &str, mode: u32) -> Option<Attributes> {
        let of = |path| self.inner.files.attributes(path).ok().flatten();
        let of_root = || Some(Attributes { mode: mode & 0o777, extended: <_>::default(), ..of(".")? });
        of(path).map(|own| Attributes { mode, ..own }).or_else(of_root)
    }
}
