//! The remote file system, for the length of one call.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use twox_hash::XxHash3_64;

use super::callbacks::Callbacks;
use super::commit::{self, Committer};
use super::known::{EXCLUDES, Entry, IGNORE_FILES, Known, Listing};
use super::literals::required_literals;
use super::plain::Plain;
use super::plain_commit::PlainCommit;
use super::queries::Shell;
use super::shell_commit::ShellCommit;
use crate::fs::journal::Journal;
use crate::fs::steps::{Applied, Outcome, Steps};
use crate::fs::tree::{Attributes, FileData, FileKind, Stamp, Stat, ancestors, join, locked, split};
use crate::json::to_json;
use crate::workspace::backend::{Capabilities, EntryKind, FileSystem, Purpose, Visitor, WalkControl, Wanted};

/// Many files are read in batches of this size, of which the last few are held.
const BATCH_BYTES: u64 = 16 << 20;
const BATCHES_HELD: usize = 3;
/// How many folders that a listing did not enter are then listed at once.
const MOST_STARTS: usize = 100;

pub(crate) struct Remote {
    callbacks: Arc<Callbacks>,
    known: Mutex<Known>,
    /// After a failure nothing more is asked, so that no caller can take it for a missing file or a short list.
    failure: OnceLock<(ErrorKind, String)>,
}

impl Remote {
    pub(crate) fn new(callbacks: Arc<Callbacks>) -> Self {
        Self { callbacks, known: Mutex::default(), failure: OnceLock::new() }
    }

    fn with<T>(&self, work: impl FnOnce(&mut Known) -> io::Result<T>) -> io::Result<T> {
        let known = &mut *locked(&self.known);
        self.failure()?;
        work(known).inspect_err(|error| _ = self.failure.set((error.kind(), error.to_string())))
    }

    fn for_each<T>(
        &self,
        paths: &[&str],
        fetch: impl FnOnce(&mut Known) -> io::Result<()>,
        each: impl Fn(&Known, &str) -> io::Result<T>,
    ) -> Vec<io::Result<T>> {
        let results =
            self.with(|known| fetch(known).map(|()| paths.iter().map(|path| each(known, path)).collect()));
        results.unwrap_or_else(|error| {
            paths.iter().map(|_| Err(io::Error::new(error.kind(), error.to_string()))).collect()
        })
    }

    fn entries(&self, paths: &[&str]) -> Vec<io::Result<Entry>> {
        let fetch = |known: &mut Known| match unknown(known, paths) {
            paths if self.callbacks.has.run => Shell { callbacks: &self.callbacks, known }.files(&[], &paths),
            paths => Plain { callbacks: &self.callbacks, known }.kinds(&paths),
        };
        self.for_each(paths, fetch, |known, path| known.entry(path).unwrap_or(Ok(Entry::default())))
    }

    fn fetch_files(&self, known: &mut Known, files: &[&str], others: &[&str]) -> io::Result<()> {
        let (callbacks, others) = (&*self.callbacks, unknown(known, others));
        let files: Vec<_> = files.iter().copied().filter(|path| known.lacks_contents(path)).collect();
        match callbacks.has.run {
            true => Shell { callbacks, known }.files(&files, &others),
            // A probe is never worth a round trip of its own.
            false if files.is_empty() => Ok(()),
            false => Plain { callbacks, known }.files(&files, &others),
        }
    }

    /// Also fetches the upcoming files that follow a missing one.
    fn fetch_contents(&self, known: &mut Known, paths: &[&str]) -> io::Result<()> {
        let mut missing: Vec<_> =
            paths.iter().filter(|path| known.lacks_contents(path)).map(|&path| path.to_owned()).collect();
        if let [only] = &missing[..]
            && let Ok(first) = known.upcoming.binary_search(only)
        {
            let mut bytes = 0;
            let fits = |path: &&String| {
                bytes += known.entries.get(*path).map_or(0, |entry| entry.size);
                bytes <= BATCH_BYTES
            };
            missing.extend(
                known.upcoming[first + 1..]
                    .iter()
                    .filter(|path| known.lacks_contents(path))
                    .take_while(fits)
                    .cloned(),
            );
            known.batches.push_back(missing.clone());
            if known.batches.len() > BATCHES_HELD {
                known
                    .batches
                    .pop_front()
                    .into_iter()
                    .flatten()
                    .for_each(|path| drop(known.contents.remove(&path)));
            }
        }
        let (callbacks, missing) = (&*self.callbacks, Vec::from_iter(missing.iter().map(String::as_str)));
        if callbacks.has.run {
            Shell { callbacks, known }.contents(&missing)
        } else {
            Plain { callbacks, known }.files(&missing, &[])
        }
    }

    fn fetch_tree(&self, known: &mut Known, folder: &str) -> io::Result<()> {
        let callbacks = &*self.callbacks;
        if known.listed.contains(folder)
            || known.entry(folder).is_some_and(|own| !own.is_ok_and(|own| own.kind == FileKind::Folder))
        {
            return Ok(());
        } else if !callbacks.has.run {
            return Plain { callbacks, known }.tree(folder);
        }
        // A folder that was not entered has others of its name, which will be wanted too.
        let is_alike = |(path, entry): &(&String, &Entry)| {
            entry.kind == FileKind::Folder
                && *path != folder
                && split(path).1 == split(folder).1
                && !known.listed.contains(*path)
                && known.listed.contains(split(path).0)
        };
        let others: Vec<_> =
            known.entries.iter().filter(is_alike).take(MOST_STARTS).map(|(path, _)| path.clone()).collect();
        Shell { callbacks, known }.trees(&Vec::from_iter(others.iter().map(String::as_str).chain([folder])))
    }

    /// The ignore files in and above a folder, at once.
    fn fetch_ignore_files(&self, known: &mut Known, folder: &str) -> io::Result<()> {
        let prefix = join(folder, "");
        let inside = known
            .entries
            .range(prefix.clone()..)
            .map(|(path, _)| path)
            .take_while(|path| path.starts_with(&prefix));
        let inside: Vec<_> = inside
            .filter(|path| {
                (IGNORE_FILES.contains(&split(path).1) || path.ends_with(EXCLUDES))
                    && known.lacks_contents(path)
            })
            .cloned()
            .collect();
        let names = || IGNORE_FILES.into_iter().chain([EXCLUDES, ".git"]);
        let above = ancestors(folder)
            .chain((!folder.is_empty()).then_some(""))
            .flat_map(|above| names().map(move |name| join(above, name)));
        let above: Vec<_> =
            above.filter(|path| known.lacks_contents(path) && known.entry(path).is_none()).collect();
        let [inside, above] = [&inside, &above].map(|paths| Vec::from_iter(paths.iter().map(String::as_str)));
        match self.callbacks.has.run {
            true => self.fetch_contents(known, &inside),
            false => Plain { callbacks: &self.callbacks, known }.files(&inside, &above),
        }
    }

    fn committer<T>(&self, work: impl FnOnce(&dyn Committer) -> T) -> T {
        self.forget();
        if self.callbacks.has.run {
            work(&ShellCommit(&self.callbacks))
        } else {
            work(&PlainCommit(&self.callbacks))
        }
    }

    /// Whether the walk is to go on.
    fn walk_in(&self, folder: &str, visit: Visitor<'_>) -> io::Result<bool> {
        for (path, entry) in
            self.with(|known| self.fetch_tree(known, folder).map(|()| known.children(folder)))?
        {
            let kind = match entry.kind {
                _ if entry.flaw == Some(ErrorKind::InvalidData) => {
                    Err(io::Error::new(ErrorKind::InvalidData, "its name or its target is not Unicode"))
                }
                FileKind::File => Ok(EntryKind::File),
                FileKind::Folder => Ok(EntryKind::Folder),
                FileKind::Link(_) => Ok(EntryKind::Link),
                _ => Ok(EntryKind::Special),
            };
            let is_folder = matches!(kind, Ok(EntryKind::Folder));
            let goes_on = match (visit(&path, kind), entry.flaw) {
                (WalkControl::Continue, Some(flaw)) if is_folder => {
                    visit(&path, Err(flaw.into())) != WalkControl::Stop
                }
                (WalkControl::Continue, _) if is_folder => self.walk_in(&path, visit)?,
                (control, _) => control != WalkControl::Stop,
            };
            if !goes_on {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn unknown<'p>(known: &Known, paths: &[&'p str]) -> Vec<&'p str> {
    paths.iter().copied().filter(|path| known.entry(path).is_none()).collect()
}

impl FileSystem for Remote {
    fn capabilities(&self) -> Capabilities {
        let has_shell = self.callbacks.has.run;
        Capabilities { symlinks: has_shell, hard_links: has_shell, attributes: has_shell, is_remote: true }
    }

    fn for_call(&self) -> Option<Arc<dyn FileSystem>> {
        Some(Arc::new(Self::new(self.callbacks.clone())))
    }

    fn forget(&self) {
        *locked(&self.known) = Known::default();
    }

    fn failure(&self) -> io::Result<()> {
        self.failure.get().map_or(Ok(()), |(kind, message)| Err(io::Error::new(*kind, message.clone())))
    }

    fn strip_root(&self, path: &Path) -> Option<PathBuf> {
        let under = |root: &Option<String>| Some(path.strip_prefix(root.as_ref()?).ok()?.to_owned());
        let learn = |known: &mut Known| {
            if self.callbacks.has.run && known.root.is_none() {
                Shell { callbacks: &self.callbacks, known }.files(&[], &[""])?;
            }
            Ok(under(&known.root))
        };
        under(&self.callbacks.has.root).or_else(|| self.with(learn).ok()?)
    }

    fn own_time(&self) -> Option<i64> {
        locked(&self.known).time
    }

    fn is_at_hand(&self, path: &str) -> bool {
        let known = locked(&self.known);
        known.listed.contains(path) || known.contents.contains_key(path)
    }

    fn prefetch(&self, wanted: Wanted<'_>) {
        // A failure is kept, and reported by what needs the files.
        let _ = self.with(|known| match wanted {
            Wanted::Files { files, probes } => self.fetch_files(known, files, probes),
            Wanted::Path { path, .. } if known.entry(path).is_some() => Ok(()),
            Wanted::Path { path, probes, is_expected } => {
                self.fetch_files(known, &[path], probes)?;
                // One list says if it is a folder, and which paths are like it.
                if is_expected && known.entry(path).is_none() { self.fetch_tree(known, "") } else { Ok(()) }
            }
            Wanted::Tree { folder, purpose } => {
                if self.callbacks.has.run && known.listed.is_empty() {
                    known.listing = match purpose {
                        Purpose::List | Purpose::Hint => Listing::All,
                        Purpose::Checkpoint => Listing::WithSums,
                        Purpose::Search { pattern, ignore_case } => {
                            required_literals(pattern, ignore_case).map_or(Listing::All, Listing::Narrowed)
                        }
                    };
                }
                self.fetch_tree(known, folder)?;
                if matches!(purpose, Purpose::Hint) { Ok(()) } else { self.fetch_ignore_files(known, folder) }
            }
            Wanted::Upcoming(paths) => {
                known.upcoming = paths.iter().map(|&path| path.to_owned()).collect();
                known.upcoming.sort_unstable();
                Ok(())
            }
        });
    }

    fn stat(&self, paths: &[&str]) -> Vec<io::Result<Stat>> {
        let stat = |entry: io::Result<Entry>| {
            entry.map(|Entry { kind, size, shared_id, .. }| Stat { kind, size, shared_id })
        };
        self.entries(paths).into_iter().map(stat).collect()
    }

    /// It is of a file's checksum, so no clock is trusted.
    fn stamp(&self, path: &str) -> io::Result<Option<Stamp>> {
        let Entry { kind, size, attributes, birth, shared_id, sum, .. } = self.entries(&[path]).remove(0)?;
        let content = match &kind {
            FileKind::Absent => return Ok(None),
            FileKind::File => sum,
            FileKind::Link(target) => Some(format!("link {}", target.display())),
            _ => Some(String::new()),
        };
        let settles_at = if content.is_some() { i64::MIN } else { i64::MAX };
        let value = XxHash3_64::oneshot(to_json(&(content, size, attributes)).as_bytes());
        Ok(Some(Stamp { size, shared_id, value, settles_at, birth }))
    }

    fn read(&self, paths: &[&str]) -> Vec<io::Result<Option<FileData>>> {
        let read = |known: &Known, path: &str| {
            let Entry { kind, size, attributes, flaw, shared_id: id, .. } =
                known.entry(path).unwrap_or(Ok(Entry::default()))?;
            let mode = attributes.map(|own| own.mode);
            match (kind, known.contents.get(path)) {
                (FileKind::Link(_), _) if flaw.is_some() => {
                    Err(io::Error::new(ErrorKind::InvalidData, "its target is not Unicode"))
                }
                (FileKind::Link(target), _) => {
                    let bytes = target.to_string_lossy().into_owned().into_bytes().into();
                    Ok(Some(FileData { bytes, is_link: true, ..FileData::default() }))
                }
                (FileKind::File, _) if size > crate::limits::FILE_BYTES as u64 => {
                    Err(ErrorKind::FileTooLarge.into())
                }
                (FileKind::File, Some(bytes)) => {
                    let is_read_only = mode.is_some_and(|mode| mode & 0o222 == 0);
                    Ok(Some(FileData {
                        bytes: bytes.clone(),
                        mode,
                        is_read_only,
                        id,
                        other_links: id.is_some().into(),
                        ..FileData::default()
                    }))
                }
                (FileKind::File, None) => flaw.map_or(Ok(None), |flaw| Err(flaw.into())),
                _ => Ok(None),
            }
        };
        self.for_each(paths, |known| self.fetch_contents(known, paths), read)
    }

    fn attributes(&self, path: &str) -> io::Result<Option<Attributes>> {
        Ok(self.entries(&[path]).remove(0)?.attributes)
    }

    fn walk(&self, folder: &str, visit: Visitor<'_>) -> io::Result<()> {
        let entry =
            self.with(|known| self.fetch_tree(known, folder).map(|()| known.entry(folder)))?.transpose()?;
        entry
            .filter(|own| own.kind == FileKind::Folder)
            .and_then(|own| own.flaw)
            .map_or(Ok(()), |flaw| Err(io::Error::from(flaw)))?;
        self.walk_in(folder, visit).and_then(|_| self.failure())
    }

    fn apply(&self, steps: &Steps, journal: Journal) -> Applied {
        match self.failure() {
            Ok(()) => self.committer(|committer| commit::apply(committer, steps, journal)),
            Err(error) => Applied {
                outcome: Err(crate::fs::steps::Failure::io(commit::first_path(steps), error)),
                is_clean: true,
            },
        }
    }

    fn recover(&self, steps: &Steps, journal: Journal) -> Outcome<bool> {
        let outcome = self.committer(|committer| commit::recover(committer, steps, journal));
        let error = outcome.as_ref().err().and_then(|failure| failure.error.as_ref());
        error.into_iter().for_each(|error| _ = self.failure.set((error.kind(), error.to_string())));
        outcome
    }
}
