//! Compares a checkpoint with a later one, or with the files as they are.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::catalog::{Catalog, at, failed};
use super::requests::{DiffSince, SkipReason, SkippedFile};
use super::scan::Scan;
use super::scanner::Scanner;
use super::state::{File, Hash, State, hash};
use super::take::branch;
use crate::fs::tree::{Birth, Bytes, FileKind, ancestors, is_within};
use crate::text::quote::quote;
use crate::workspace::backend::history::HistoryReader;
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::paths::policy::{PathAccess, is_plain};
use crate::workspace::paths::resolve::{FollowLink, Form, is_git_folder};
use crate::workspace::refusals::{self, about, changed};
use crate::{Error, Reason, Result, limits};

#[derive(Default)]
pub(super) struct Differences {
    /// Each path that differs, with its earlier and its later state. Both are known.
    pub(super) paths: BTreeMap<String, [State; 2]>,
    pub(super) contents: HashMap<Hash, Bytes>,
    pub(super) skipped: Vec<SkippedFile>,
    pub(super) warnings: Vec<String>,
}

impl Differences {
    pub(super) fn bytes(&self, file: &File) -> &Bytes {
        &self.contents[&file.hash]
    }
}

/// The contents and the inodes of a checkpoint's files.
struct Recorded(HashSet<Hash>, HashSet<Option<u64>>);

impl Recorded {
    fn of<'f>(files: impl Iterator<Item = &'f File>) -> Self {
        let (hashes, inodes) = files.map(|file| (file.hash, file.birth.map(|birth| birth.inode))).unzip();
        Self(hashes, inodes)
    }

    fn has(&self, file: &File) -> bool {
        self.0.contains(&file.hash) || self.1.contains(&file.birth.map(|birth| birth.inode))
    }
}

fn are_alike(then: &State, later: &State) -> bool {
    match (then, later) {
        (State::File(a), State::File(b)) => (a.hash, a.is_link, a.mode()) == (b.hash, b.is_link, b.mode()),
        (State::Folder(_), State::Folder(_)) | (State::Absent, State::Absent) => true,
        _ => false,
    }
}

/// A path's state at a checkpoint or, if it was ignored then, before the workspace first changed it.
fn state_at<'c>(catalog: &'c Catalog, scan: Option<&'c Scan<'_>>, number: u64, path: &str) -> &'c State {
    let before = || match catalog.tracked.get(path) {
        Some((first, before)) => (number < *first).then_some(before),
        None => scan?.tracked.get(path),
    };
    // An ignored path has a state of its own only if it was there.
    let is_possible = |before: &&State| **before != State::Absent || catalog.recorded(number, path).is_none();
    match catalog.state(number, path) {
        State::Ignored => before().filter(is_possible).unwrap_or(&State::Ignored),
        state => state,
    }
}

impl WorkspaceInner {
    pub(super) fn differences(
        &self,
        history: &dyn HistoryReader,
        request: &DiffSince,
    ) -> Result<Differences> {
        let catalog = &*self.catalog()?;
        let (since, until) = (
            catalog.find(&request.checkpoint)?,
            request.until.as_deref().map(|id| catalog.find(id)).transpose()?,
        );
        if until.is_some_and(|until| until.number < since.number) {
            return Err(Error::invalid("`until` is an earlier checkpoint than `checkpoint`. Swap the two."));
        }
        let is_file = |versions| at(versions, since.number).and_then(State::file).is_some();
        let recorded =
            catalog.versions.iter().filter(|(_, versions)| is_file(versions)).map(|(path, _)| path);
        let scan = until
            .is_none()
            .then(|| Scanner { inner: self, catalog, pack: None }.scan(history, recorded))
            .transpose()?;
        let later = |path: &str| match (&scan, until) {
            (Some(scan), _) => scan.now.state(path),
            (None, until) => catalog.state(until.unwrap_or(since).number, path),
        };
        let new = scan
            .iter()
            .flat_map(|scan| scan.now.changes.keys().chain(scan.tracked.keys()))
            .chain(catalog.tracked.keys());
        let new: HashSet<_> = new.filter(|path| !catalog.versions.contains_key(*path)).collect();
        let all = || catalog.versions.keys().chain(new.iter().copied());
        let places = request.paths.as_deref().map(|paths| self.places(paths, all())).transpose()?;
        let earlier = |path: &str| state_at(catalog, scan.as_ref(), since.number, path);
        let above: HashSet<_> = places.iter().flatten().flat_map(|place| ancestors(place)).collect();
        let is_chosen = |path: &str| {
            let is_in = |places: &HashSet<String>| {
                is_within(path, |place| places.contains(place))
                    // A folder that has to come back for them gets its own mode.
                    || above.contains(path) && matches!([earlier(path), later(path)], [State::Folder(_), State::Absent])
            };
            places.as_ref().is_none_or(is_in) && is_plain(path) && !self.policy.hides(path, false)
        };
        let recorded = LazyCell::new(|| Recorded::of(all().filter_map(|path| earlier(path).file())));
        let is_moved_in = |then: &State, later: &File| {
            // There an editor's new file may inherit the birth time of the one that it replaces. The time alone proves
            // nothing, since files that were unpacked together share one.
            let is_saved_anew = |birth: Birth| {
                cfg!(any(windows, target_vendor = "apple"))
                    && birth.written > since.started_at
                    && then.file().and_then(|then| then.birth).is_some_and(|own| own.by == birth.by)
            };
            later.birth.is_some_and(|birth| birth.by <= since.started_at && !is_saved_anew(birth))
                && !recorded.has(later)
        };
        let mut found = Differences::default();
        for path in all() {
            let mut skip = |reason| found.skipped.push(SkippedFile { path: path.clone(), reason });
            match [earlier(path), later(path)] {
                [then, later] if are_alike(then, later) || !is_chosen(path) => {}
                [then, State::File(later)] if then.is_known() && is_moved_in(then, later) => {
                    skip(SkipReason::MovedIn)
                }
                [then, later] if then.is_known() && later.is_known() => {
                    drop(found.paths.insert(path.clone(), [then.clone(), later.clone()]))
                }
                [&State::Skipped(reason), _] | [State::File(_) | State::Absent, &State::Skipped(reason)] => {
                    skip(reason)
                }
                [_, State::Ignored] if catalog.state(since.number, path).file().is_some() => {
                    skip(SkipReason::Ignored)
                }
                _ => {}
            }
        }
        // No change may write into a git directory, whatever its name.
        let folders: HashSet<_> =
            found.paths.keys().flat_map(|path| ancestors(path).chain([&**path])).map(str::to_owned).collect();
        for folder in folders {
            if is_git_folder(&folder, &|path| self.files.kind(path))? {
                found.paths.retain(|path, _| ancestors(path).chain([&**path]).all(|above| above != folder));
            }
        }
        found.skipped.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        if let Some((then, now)) =
            since.branch.as_deref().zip(self.files.root().and_then(branch)).filter(|(then, now)| then != now)
        {
            let [then, now] = [then, &now].map(quote);
            found.warnings.push(format!("Git was on {then} at the checkpoint, and is on {now} now. A restore changes the files, and not the branch."));
        }
        drop(recorded);
        found.contents =
            self.contents(catalog, &found.paths, scan.map(|scan| scan.earlier).unwrap_or_default())?;
        Ok(found)
    }

    /// Resolves the option `paths`. One that was never there is a mistake, and must not pass for "nothing changed".
    fn places<'p>(
        &self,
        sent: &[String],
        known: impl Iterator<Item = &'p String>,
    ) -> Result<HashSet<String>> {
        let known: HashSet<&str> = known.map(String::as_str).collect();
        let place = |sent: &String| {
            // A folder above it may have become a link.
            if known.contains(&**sent) && is_plain(sent) {
                return self.policy.check(sent, sent, false, PathAccess::Write).map(|()| sent.clone());
            }
            let at = self.resolve_with(sent, PathAccess::Write, (FollowLink::Itself, Form::Any))?;
            let is_known = at.kind != FileKind::Absent || known.contains(&*at.path);
            is_known
                .then_some(at.path)
                .ok_or_else(|| about(Reason::FileNotFound, sent, "does not exist, and is in no checkpoint."))
        };
        sent.iter().map(place).collect()
    }

    /// What is not stored must be a file as it is now.
    fn contents(
        &self,
        catalog: &Catalog,
        paths: &BTreeMap<String, [State; 2]>,
        mut contents: HashMap<Hash, Bytes>,
    ) -> Result<HashMap<Hash, Bytes>> {
        let (mut stored, mut total) = (HashSet::default(), 0);
        let mut count = |bytes: usize| {
            total += bytes;
            limits::check_bytes(
                "The size of the files that differ, of which `paths` can choose some,",
                total,
                limits::CHANGE_BYTES / 2,
            )
        };
        for (path, states) in paths {
            for (file, is_later) in states
                .iter()
                .zip([false, true])
                .filter_map(|(state, is_later)| Some((state.file()?, is_later)))
            {
                match catalog.places.get(&file.hash) {
                    _ if contents.contains_key(&file.hash) || stored.contains(&file.hash) => {}
                    None if is_later => {
                        let read = self
                            .files
                            .read(&[path])
                            .remove(0)
                            .map_err(|error| refusals::io("read", path, &error))?;
                        let read = read.filter(|read| hash(&read.bytes) == file.hash);
                        let read = read.ok_or_else(|| {
                            changed(path, "is being written by another program. Send this again.")
                        })?;
                        count(read.bytes.len())?;
                        contents.insert(file.hash, read.bytes);
                    }
                    place => {
                        let own = place.and_then(|&place| {
                            catalog.blocks[place].contents.iter().find(|(hash, _)| *hash == file.hash)
                        });
                        count(own.map_or(0, |&(_, size)| size as usize))?;
                        stored.insert(file.hash);
                    }
                }
            }
        }
        contents.extend(catalog.contents(self.history.checkpoints(), &stored).map_err(failed)?);
        Ok(contents)
    }
}
