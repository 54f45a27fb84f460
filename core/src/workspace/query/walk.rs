//! Walks the files of a list or a search, and explains an empty result.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::requests::ListFiles;
use crate::Result;
use crate::fs::tree::FileKind;
use crate::text::quote::quote_path;
use crate::workspace::backend::{EntryKind, Purpose, WalkControl, Wanted};
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::paths::globs::Filter;
use crate::workspace::paths::ignores::Ignores;
use crate::workspace::paths::policy::PathAccess;
use crate::workspace::refusals;

/// How much of what is ignored is examined to explain an empty result: files, folders, and entries per folder.
const MOST_IGNORED_FILES: usize = 1000;
const MOST_IGNORED_FOLDERS: usize = 16;
const MOST_IGNORED_ENTRIES: usize = 1000;

/// A whole list, on all pages. Each part is sorted.
#[derive(Default)]
pub(crate) struct Listing {
    /// The folder, from the root.
    #[cfg_attr(not(feature = "tools"), expect(dead_code, reason = "only the tools sum a list up"))]
    pub(crate) start: String,
    pub(crate) files: Vec<String>,
    pub(crate) links: Vec<String>,
    /// Empty if the list is recursive.
    pub(crate) folders: Vec<String>,
    pub(crate) note: Option<String>,
}

/// What became of an entry.
pub(super) enum Outcome<T> {
    Found(T),
    Link,
    Folder,
    Unreadable,
    Ignored(EntryKind),
}

impl WorkspaceInner {
    /// Lists the files in which `inspect` finds something, and returns those values in the same order.
    pub(super) fn gather<T: Send>(
        &self,
        request: &ListFiles,
        purpose: Purpose<'_>,
        inspect: impl Fn(&str) -> Option<Outcome<T>> + Sync,
    ) -> Result<(Listing, Vec<T>)> {
        self.latest_change()?;
        let sent = request.path.as_deref().filter(|sent| !sent.is_empty()).unwrap_or(".");
        let is_remote = self.files.capabilities().is_remote;
        if let Some(folder) = is_remote.then(|| self.likely_path(sent)).flatten() {
            self.files.prefetch(Wanted::Tree { folder: &folder, purpose });
        }
        let start = self.resolve(sent, PathAccess::Read)?;
        let glob = request
            .glob
            .as_deref()
            .filter(|glob| !glob.is_empty())
            .map(|glob| self.glob_from_root(glob))
            .transpose()?;
        let filter = glob.as_deref().map(Filter::new).transpose()?;
        let is_chosen = |path: &str| filter.as_ref().is_none_or(|filter| filter.takes(path, &start.path));
        let (ignores, [chosen, unmatched]) = (Ignores::new(&*self.files), [0; 2].map(AtomicUsize::new));
        let visit = |path: &str, entry: io::Result<EntryKind>| {
            // A file that the request names is taken, whatever hides it.
            let (may_hide, is_folder) = (path != start.path, matches!(entry, Ok(EntryKind::Folder)));
            let outcome = match entry {
                _ if may_hide && self.policy.hides(path, is_folder) => None,
                _ if may_hide && !request.ignored && ignores.hide(path, is_folder)? => {
                    entry.ok().map(Outcome::Ignored)
                }
                Err(_) => Some(Outcome::Unreadable),
                Ok(EntryKind::Folder) if request.recursive != Some(false) => {
                    return Ok((WalkControl::Continue, None));
                }
                Ok(EntryKind::Special) => None,
                _ if !is_chosen(path) => {
                    unmatched.fetch_add(1, Relaxed);
                    None
                }
                Ok(EntryKind::Folder) => Some(Outcome::Folder),
                Ok(EntryKind::Link) => Some(Outcome::Link),
                Ok(EntryKind::File) => {
                    chosen.fetch_add(1, Relaxed);
                    inspect(path)
                }
            };
            let control = if is_folder { WalkControl::Skip } else { WalkControl::Continue };
            Ok((control, outcome.map(|outcome| (path.to_owned(), outcome))))
        };
        let mut outcomes = match start.kind {
            FileKind::Absent => return Err(self.not_found(sent, &start, true)),
            FileKind::Folder => self.files.collect(&start.path, visit)?,
            _ => Vec::from_iter(visit(&start.path, Ok(EntryKind::File))?.1),
        };
        self.expect_reached()?;
        outcomes.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let (mut found, mut ignored) = (Vec::new(), Vec::new());
        let [mut files, mut links, mut folders, mut unread]: [Vec<_>; 4] = Default::default();
        for (path, outcome) in outcomes {
            match outcome {
                Outcome::Found(value) => {
                    files.push(path);
                    found.push(value);
                }
                Outcome::Link => links.push(path),
                Outcome::Folder => folders.push(path),
                Outcome::Unreadable => unread.push(path),
                Outcome::Ignored(kind) => ignored.push((path, kind)),
            }
        }
        let mut notes = Vec::new();
        if !unread.is_empty() {
            notes.push(format!("Left out: {}. `read_file` says why one cannot be shown.", named(&unread, 3)));
        }
        if found.is_empty() && folders.is_empty() {
            // A folder that the glob names comes first.
            ignored.sort_by_key(|(path, _)| !glob.as_ref().is_some_and(|glob| glob.contains(path)));
            let would_match =
                |path: &str| is_chosen(path) && matches!(inspect(path), Some(Outcome::Found(_)));
            let hidden = self.among_ignored(&ignored, &would_match);
            let unmatched = Some(unmatched.into_inner()).filter(|&unmatched| {
                !(is_remote && matches!(purpose, Purpose::Search { .. }))
                    && unmatched > 0
                    && chosen.into_inner() + links.len() == 0
            });
            notes.extend(unmatched.filter(|_| hidden.is_none()).map(|unmatched| {
                format!("The glob matches none of the {unmatched} files there. Write it like \"*.py\" or \"src/**/*.{{ts,tsx}}\".")
            }));
            notes.extend(hidden);
        }
        let note = (!notes.is_empty()).then(|| notes.join(" "));
        Ok((Listing { start: start.path.clone(), files, links, folders, note }, found))
    }

    /// A note naming the ignored files that would match, or else the ignored folders that are too large to check.
    fn among_ignored(
        &self,
        ignored: &[(String, EntryKind)],
        would_match: &(dyn Fn(&str) -> bool + Sync),
    ) -> Option<String> {
        let of_kind =
            |wanted: EntryKind| ignored.iter().filter(move |(_, kind)| *kind == wanted).map(|(path, _)| path);
        let mut hits = Vec::from_iter(
            of_kind(EntryKind::File)
                .take(MOST_IGNORED_FILES)
                .filter(|path| self.files.is_at_hand(path) && would_match(path))
                .cloned(),
        );
        let mut unfinished = Vec::new();
        for (number, folder) in of_kind(EntryKind::Folder).enumerate() {
            let entries = AtomicUsize::new(0);
            let visit = |path: &str, entry: io::Result<EntryKind>| {
                Ok(match entry.map_err(|error| refusals::io("list", path, &error))? {
                    _ if entries.fetch_add(1, Relaxed) >= MOST_IGNORED_ENTRIES => (WalkControl::Stop, None),
                    kind if self.policy.hides(path, kind == EntryKind::Folder) => (WalkControl::Skip, None),
                    kind => (
                        WalkControl::Continue,
                        (kind == EntryKind::File && would_match(path)).then(|| path.to_owned()),
                    ),
                })
            };
            // A folder that cannot be read is named like one that is too large.
            let found = (number < MOST_IGNORED_FOLDERS && !self.files.capabilities().is_remote)
                .then(|| self.files.collect(folder, visit).ok())
                .flatten();
            unfinished.extend(
                (found.is_none() || entries.into_inner() > MOST_IGNORED_ENTRIES).then(|| folder.clone()),
            );
            hits.extend(found.into_iter().flatten());
        }
        hits.sort_unstable();
        match (hits.is_empty(), unfinished.is_empty()) {
            (false, _) => Some(format!(
                "Ignore rules hide {}, which would match. Send one as `path`.",
                named(&hits, 10)
            )),
            (true, false) => Some(format!(
                "Ignore rules hide {}. To look there, send one as `path`.",
                named(&unfinished, 3)
            )),
            (true, true) => None,
        }
    }
}

fn named(paths: &[String], most: usize) -> String {
    let first: Vec<_> = paths.iter().take(most).map(|path| quote_path(path)).collect();
    first.join(", ")
        + &paths.len().checked_sub(most + 1).map(|more| format!(" and {} more", more + 1)).unwrap_or_default()
}
