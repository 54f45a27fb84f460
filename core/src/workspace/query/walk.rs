//! Walks the files that a list or a search is about, and says why if none gave anything.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::Result;
use crate::fs::tree::FileKind;
use crate::text::quote::quote_path;
use crate::workspace::backend::{EntryKind, WalkControl};
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::paths::globs::Filter;
use crate::workspace::paths::ignores::Ignores;
use crate::workspace::paths::policy::PathAccess;

/// How far an empty answer looks into what is ignored: files, folders, and entries of one folder.
const MOST_IGNORED_FILES: usize = 1000;
const MOST_IGNORED_FOLDERS: usize = 16;
const MOST_IGNORED_ENTRIES: usize = 1000;

/// What a look at one file gave.
pub(crate) enum Found<T> {
    Nothing,
    Some(T),
    Unreadable,
}

#[derive(Clone, Copy)]
pub(crate) struct Walk<'a> {
    pub(crate) path: Option<&'a str>,
    pub(crate) glob: Option<&'a str>,
    pub(super) is_recursive: bool,
    pub(super) takes_ignored: bool,
}

/// Each list is sorted by path.
pub(crate) struct Gathered<T> {
    /// Where the walk started, from the root.
    pub(crate) start: String,
    pub(crate) found: Vec<(String, T)>,
    pub(crate) links: Vec<String>,
    /// Those that the walk did not go into, since it is not recursive.
    pub(crate) folders: Vec<String>,
    pub(crate) note: Option<String>,
}

/// What became of an entry.
enum Outcome<T> {
    Found(T),
    Link,
    Folder,
    Unreadable,
    Ignored(EntryKind),
}

impl WorkspaceInner {
    pub(crate) fn gather<T: Send>(
        &self,
        walk: Walk<'_>,
        look: impl Fn(&str) -> Found<T> + Sync,
    ) -> Result<Gathered<T>> {
        self.catch_up()?;
        let sent = walk.path.filter(|sent| !sent.is_empty()).unwrap_or(".");
        let start = self.resolve(sent, PathAccess::Read)?;
        let glob = walk.glob.filter(|glob| !glob.is_empty()).map(|glob| self.glob_from_root(glob));
        let filter = glob.as_deref().map(Filter::new).transpose()?;
        let is_chosen = |path: &str| filter.as_ref().is_none_or(|filter| filter.takes(path, &start.path));
        let (ignores, outcomes) = (Ignores::new(&*self.backend), Mutex::new(Vec::new()));
        let [chosen, passed] = [0; 2].map(AtomicUsize::new);
        let visit = |path: &str, met: EntryKind| {
            // What is named outright is taken, whatever hides it.
            let is_met = path != start.path;
            let outcome = match met {
                _ if is_met && self.policy.hides(path, met == EntryKind::Folder) => return WalkControl::Skip,
                _ if is_met && !walk.takes_ignored && ignores.hide(path, met) => Some(Outcome::Ignored(met)),
                EntryKind::Folder if walk.is_recursive => return WalkControl::Go,
                EntryKind::Unreadable => Some(Outcome::Unreadable),
                EntryKind::Other => None,
                _ if !is_chosen(path) => {
                    passed.fetch_add(1, Relaxed);
                    None
                }
                EntryKind::Folder => Some(Outcome::Folder),
                EntryKind::Link => Some(Outcome::Link),
                EntryKind::File => {
                    chosen.fetch_add(1, Relaxed);
                    match look(path) {
                        Found::Nothing => None,
                        Found::Some(value) => Some(Outcome::Found(value)),
                        Found::Unreadable => Some(Outcome::Unreadable),
                    }
                }
            };
            if let Some(outcome) = outcome {
                outcomes.lock().unwrap_or_else(PoisonError::into_inner).push((path.to_owned(), outcome));
            }
            if met == EntryKind::Folder { WalkControl::Skip } else { WalkControl::Go }
        };
        match start.node {
            FileKind::Absent => return Err(self.not_found(sent, &start, true)),
            FileKind::Folder => self.backend.walk(&start.path, &visit),
            _ => _ = visit(&start.path, EntryKind::File),
        }
        let mut outcomes = outcomes.into_inner().unwrap_or_else(PoisonError::into_inner);
        outcomes.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let (mut found, mut ignored) = (Vec::new(), Vec::new());
        let [mut links, mut folders, mut unread] = Default::default();
        for (path, outcome) in outcomes {
            match outcome {
                Outcome::Found(value) => found.push((path, value)),
                Outcome::Link => Vec::push(&mut links, path),
                Outcome::Folder => folders.push(path),
                Outcome::Unreadable => unread.push(path),
                Outcome::Ignored(met) => ignored.push((path, met)),
            }
        }
        let mut notes = Vec::new();
        if !unread.is_empty() {
            notes.push(format!("Left out: {}. `read_file` says why one cannot be shown.", named(&unread, 3)));
        }
        if found.is_empty() && folders.is_empty() {
            // A folder that the glob names comes first.
            ignored.sort_by_key(|(path, _)| !glob.as_ref().is_some_and(|glob| glob.contains(path)));
            let gives = |path: &str| is_chosen(path) && matches!(look(path), Found::Some(_));
            let hidden = self.among_ignored(&ignored, &gives);
            let passed = Some(passed.into_inner())
                .filter(|&passed| passed > 0 && chosen.into_inner() + links.len() == 0);
            notes.extend(passed.filter(|_| hidden.is_none()).map(|passed| {
                format!("The glob matches none of the {passed} files there. Write it like \"*.py\" or \"src/**/*.{{ts,tsx}}\".")
            }));
            notes.extend(hidden);
        }
        Ok(Gathered {
            start: start.path.clone(),
            found,
            links,
            folders,
            note: (!notes.is_empty()).then(|| notes.join(" ")),
        })
    }

    /// The ignored files that would have given something, or else the ignored folders that are too large to tell.
    fn among_ignored(
        &self,
        ignored: &[(String, EntryKind)],
        gives: &(dyn Fn(&str) -> bool + Sync),
    ) -> Option<String> {
        let of_kind =
            |kind: EntryKind| ignored.iter().filter(move |(_, met)| *met == kind).map(|(path, _)| path);
        let hits = Mutex::new(Vec::from_iter(
            of_kind(EntryKind::File).take(MOST_IGNORED_FILES).filter(|path| gives(path)).cloned(),
        ));
        let is_unfinished = |&(number, folder): &(usize, &String)| {
            let entries =
                AtomicUsize::new(if number < MOST_IGNORED_FOLDERS { 0 } else { MOST_IGNORED_ENTRIES + 1 });
            if number < MOST_IGNORED_FOLDERS {
                self.backend.walk(folder, &|path, met| match met {
                    _ if entries.fetch_add(1, Relaxed) >= MOST_IGNORED_ENTRIES => WalkControl::Stop,
                    _ if self.policy.hides(path, met == EntryKind::Folder) => WalkControl::Skip,
                    EntryKind::File if gives(path) => {
                        hits.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
                        WalkControl::Go
                    }
                    _ => WalkControl::Go,
                });
            }
            entries.into_inner() > MOST_IGNORED_ENTRIES
        };
        let unfinished: Vec<_> = of_kind(EntryKind::Folder)
            .enumerate()
            .filter(is_unfinished)
            .map(|(_, folder)| folder.clone())
            .collect();
        let mut hits = hits.into_inner().unwrap_or_else(PoisonError::into_inner);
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
