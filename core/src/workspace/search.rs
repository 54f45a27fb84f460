//! Lists and searches the files that ignore files and the policy leave in sight.

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use super::backend::{Met, Next};
use super::globs::Globs;
use super::paths::DeniedFiles;
use super::policy::Use;
use super::queries::{ListFiles, SearchFiles};
use super::results::{FileList, FileMatch, FileMatches, FileSummary};
use super::rules::Rules;
use crate::fs::tree::{Node, is_absent};
use crate::read::find::Query;
use crate::text::quote::quote_path;
use crate::{FindOptions, Result};

/// What a look at one file gave.
enum Found<T> {
    Nothing,
    Some(T),
    Unreadable,
}

/// What each file gave, by path, and a note on those that could not be read.
type Gathered<T> = (Vec<(String, T)>, Option<String>);

impl Rules {
    fn gather<T: Send>(
        &self,
        [sent, glob]: [Option<&str>; 2],
        look: impl Fn(&str) -> Found<T> + Sync,
    ) -> Result<Gathered<T>> {
        self.catch_up()?;
        let sent = sent.filter(|sent| !sent.is_empty()).unwrap_or(".");
        let start = self.resolve(sent, Use::Read)?;
        let glob = glob.filter(|glob| !glob.is_empty()).map(|glob| self.glob_from_root(glob));
        let glob = glob.as_deref();
        let globs = match glob {
            Some(glob) if glob.starts_with('!') => Some(Globs::new("glob", ["*", glob])?),
            glob => glob.map(|glob| Globs::new("glob", [glob])).transpose()?,
        };
        // A glob with a slash may be written from the root or from the folder.
        let is_chosen = |path: &str| {
            let mut spellings =
                [Some(path), path.strip_prefix(&start.path).and_then(|rest| rest.strip_prefix('/'))]
                    .into_iter()
                    .flatten();
            globs.as_ref().is_none_or(|globs| match glob.is_some_and(|glob| glob.starts_with('!')) {
                true => spellings.all(|path| globs.cover(path, false)),
                false => spellings.any(|path| globs.cover(path, false)),
            })
        };
        let gathered = Mutex::new((Vec::new(), Vec::new()));
        let visit = |path: &str, met: Met| {
            let found = match met {
                Met::Folder | Met::Other => Found::Nothing,
                Met::File if is_chosen(path) => look(path),
                Met::File => Found::Nothing,
                Met::Unreadable => Found::Unreadable,
            };
            let gathered = || gathered.lock().unwrap_or_else(PoisonError::into_inner);
            match found {
                Found::Nothing => {}
                Found::Some(value) => gathered().0.push((path.to_owned(), value)),
                Found::Unreadable => gathered().1.push(path.to_owned()),
            }
            Next::Go
        };
        let in_sight = |path: &str, met| {
            if self.policy.hides(path, met == Met::Folder) { Next::Skip } else { visit(path, met) }
        };
        match start.node {
            Node::Absent => return Err(self.not_found(sent, &start, true)),
            Node::Folder => self.backend.walk(&start.path, true, &in_sight),
            _ => _ = visit(&start.path, Met::File),
        }
        let (mut found, mut unread) = gathered.into_inner().unwrap_or_else(PoisonError::into_inner);
        found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        unread.sort_unstable();
        Ok((found, note(&unread)))
    }

    pub(super) fn list_files(&self, request: &ListFiles) -> Result<FileList> {
        let ListFiles { path, glob, limit, after } = request;
        let (found, note) = self.gather([path, glob].map(Option::as_deref), |_| Found::Some(()))?;
        let later = found.iter().filter(|(path, ())| after.as_ref().is_none_or(|after| path > after));
        let summary = |(path, ()): &(String, ())| {
            Some(FileSummary { size: self.backend.measure(path).ok()?.0, path: path.clone() })
        };
        Ok(FileList {
            total: found.len(),
            files: later.filter_map(summary).take(limit.unwrap_or(usize::MAX)).collect(),
            note,
        })
    }

    /// Counts in all files side by side, and then reads the first few again for their matches.
    pub(super) fn search_files(&self, request: &SearchFiles) -> Result<FileMatches> {
        thread_local!(static BYTES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        let SearchFiles { query, path, glob, regex, ignore_case, limit } = request;
        let counting =
            FindOptions { regex: *regex, ignore_case: *ignore_case, limit: 0, ..FindOptions::default() };
        let (query, denied) = (Query::new(query, &counting)?, DeniedFiles::default());
        let count = |path: &str, bytes: &mut Vec<u8>| {
            let is_wanted = |start: &[u8]| !self.encodings.codec(path, start).is_binary(start);
            match self.backend.scan(path, bytes, &is_wanted) {
                Err(error) if is_absent(&error) => Found::Nothing,
                Err(_) => Found::Unreadable,
                Ok(shared) if denied.include(self, shared) => Found::Nothing,
                Ok(_) if !is_wanted(bytes) => Found::Nothing,
                Ok(_) => match self.encodings.text(path, bytes).map(|text| query.find(&text, &counting)) {
                    Err(_) => Found::Unreadable,
                    Ok(Ok(found)) if found.total == 0 => Found::Nothing,
                    Ok(found) => Found::Some(found.map(|found| found.total)),
                },
            }
        };
        let gathered = self.gather([path, glob].map(Option::as_deref), |path| {
            BYTES.with_borrow_mut(|bytes| count(path, bytes))
        });
        BYTES.take();
        let (counts, note) = gathered?;
        let (mut total, mut matches) = (0, Vec::new());
        for (path, counted) in counts {
            let limit = limit.unwrap_or(FindOptions::default().limit) - matches.len();
            let counted = counted.map_err(|refusal| refusal.in_file(&path))?;
            if limit == 0 {
                total += counted;
                continue;
            }
            let Some(file) = self.backend.read(&path).ok().filter(|file| !file.is_link) else { continue };
            let Ok(text) = self.encodings.text(&path, &file.bytes) else { continue };
            let found = query.find(&text, &FindOptions { limit, ..counting.clone() })?;
            total += found.total;
            matches.extend(found.matches.into_iter().map(|found| FileMatch { path: path.clone(), found }));
        }
        Ok(FileMatches { total, matches, note })
    }
}

fn note(unread: &[String]) -> Option<String> {
    let first: Vec<_> = unread.iter().take(3).map(|path| quote_path(path)).collect();
    let more = if unread.len() > first.len() {
        format!(" and {} more", unread.len() - first.len())
    } else {
        String::new()
    };
    (!unread.is_empty()).then(|| {
        format!("Left out: {}{more}. `read_file` says why one cannot be read as text.", first.join(", "))
    })
}
