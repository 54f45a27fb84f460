//! Lists and searches the files that neither ignore rules nor the policy hide.

use std::cell::RefCell;

use super::requests::{ListFiles, SearchFiles};
use super::walk::{Listing, Outcome};
use crate::fs::tree::FileKind;
use crate::read::find::Query;
use crate::text::quote::quote_path;
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::notebook::view::as_shown;
use crate::workspace::paths::hard_links::DeniedFiles;
use crate::workspace::refusals;
use crate::workspace::results::{FileList, FileMatch, FileMatches, FileSummary};
use crate::{FindOptions, LineEndings, Result};

impl WorkspaceInner {
    pub(crate) fn listing(&self, request: &ListFiles) -> Result<Listing> {
        Ok(self.gather(request, |_| Some(Outcome::Found(())))?.0)
    }

    /// The files that `after` and `limit` choose, with the links and folders that sort among them.
    pub(crate) fn page(
        &self,
        listing: &Listing,
        ListFiles { after, limit, .. }: &ListFiles,
    ) -> Result<FileList> {
        let is_later = |path: &&String| after.as_ref().is_none_or(|after| *path > after);
        let (mut rest, mut files) = (listing.files.iter().filter(is_later).map(String::as_str), Vec::new());
        // A file that was deleted since the walk leaves room for another.
        while let batch @ [_, ..] =
            &Vec::from_iter(rest.by_ref().take(limit.unwrap_or(usize::MAX) - files.len()))[..]
        {
            for (&path, stat) in batch.iter().zip(self.files.stat(batch)) {
                let stat = stat.map_err(|error| refusals::io("read", path, &error))?;
                files.extend(
                    (stat.kind != FileKind::Absent)
                        .then(|| FileSummary { path: path.to_owned(), size: stat.size }),
                );
            }
        }
        let last = files.last().map(|file| &file.path).filter(|_| Some(files.len()) == *limit);
        let is_among = |path: &&String| {
            *limit != Some(0) && last.is_none_or(|last| *path < last || Some(last) == listing.files.last())
        };
        let [links, folders] = [&listing.links, &listing.folders]
            .map(|paths| paths.iter().filter(is_later).filter(is_among).cloned().collect());
        Ok(FileList { total: listing.files.len(), files, links, folders, note: listing.note.clone() })
    }

    /// Counts matches in all files in parallel, then rereads the first few to collect them. For a model, a notebook is
    /// searched as its cells.
    pub(crate) fn search_files(&self, request: &SearchFiles, is_for_model: bool) -> Result<FileMatches> {
        thread_local!(static BYTES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        let SearchFiles { query, path, glob, regex, ignore_case, limit } = request;
        let counting =
            FindOptions { regex: *regex, ignore_case: *ignore_case, limit: 0, ..FindOptions::default() };
        let pattern =
            (self.line_endings == LineEndings::Document).then(|| over_line_breaks(query, *regex)).flatten();
        let query = match &pattern {
            Some(pattern) => Query::new(query, &counting)
                .and_then(|_| Query::new(pattern, &FindOptions { regex: true, ..counting.clone() }))?,
            None => Query::new(query, &counting)?,
        };
        let denied = DeniedFiles::default();
        let find = |path: &str, bytes: &[u8], options: &FindOptions| {
            let text = self.encodings.text(path, bytes)?;
            Ok(query.find(&if is_for_model { as_shown(path, text) } else { text }, options))
        };
        let count = |path: &str, bytes: &mut Vec<u8>| {
            let is_wanted = |start: &[u8]| !self.encodings.codec(path, start).is_binary(start);
            let Ok(stat) = self.files.scan(path, bytes, &is_wanted) else { return Some(Outcome::Unreadable) };
            match denied.include(self, stat.shared_id) {
                Err(_) => Some(Outcome::Unreadable),
                Ok(is_denied) if is_denied || stat.kind == FileKind::Absent || !is_wanted(bytes) => None,
                Ok(_) if self.is_secret(path, bytes) => Some(Outcome::Unreadable),
                Ok(_) => match find(path, bytes, &counting) {
                    Err::<_, crate::Error>(_) => Some(Outcome::Unreadable),
                    Ok(Ok(found)) if found.total == 0 => None,
                    Ok(found) => Some(Outcome::Found(found.map(|found| found.total))),
                },
            }
        };
        let files = ListFiles { path: path.clone(), glob: glob.clone(), ..ListFiles::default() };
        let gathered = self.gather(&files, |path| BYTES.with_borrow_mut(|bytes| count(path, bytes)));
        BYTES.take();
        let (Listing { files, links, note, .. }, counts) = gathered?;
        let hint = match links.first() {
            _ if !counts.is_empty() => None,
            _ if request.query.contains('\r') => {
                Some("A CR matches only a CR. A line break without one matches any line ending.".to_owned())
            }
            link => link.map(|link| {
                format!(
                    "Links such as {} are not followed. To search one, send it as `path`.",
                    quote_path(link)
                )
            }),
        };
        let note = note.into_iter().chain(hint).reduce(|note, hint| format!("{note} {hint}"));
        let (mut total, mut matches) = (0, Vec::new());
        for (path, counted) in files.into_iter().zip(counts) {
            let limit = limit.unwrap_or(FindOptions::default().limit) - matches.len();
            let counted = counted.map_err(|refusal| refusal.in_file(&path))?;
            if limit == 0 {
                total += counted;
                continue;
            }
            let file =
                self.files.read(&[&path]).remove(0).map_err(|error| refusals::io("read", &path, &error))?;
            // It may have been deleted or replaced since it was counted.
            let file = file.filter(|file| !file.is_link && !self.is_secret(&path, &file.bytes));
            let options = FindOptions { limit, ..counting.clone() };
            let Some(Ok(found)) = file.map(|file| find(&path, &file.bytes, &options)) else { continue };
            let found = found?;
            total += found.total;
            matches.extend(found.matches.into_iter().map(|found| FileMatch { path: path.clone(), found }));
        }
        Ok(FileMatches { total, matches, note })
    }
}

/// A pattern in which the query's line breaks match any line ending. None if it has none, or asks for a CR.
fn over_line_breaks(query: &str, is_regex: bool) -> Option<String> {
    const BREAK: &str = r"(?:\r\n|\n|\r)";
    if !is_regex {
        return (query.contains('\n') && !query.contains('\r'))
            .then(|| regex::escape(query).replace('\n', BREAK));
    }
    let (mut pattern, mut classes, mut characters) = (String::new(), 0usize, query.chars());
    while let Some(character) = characters.next() {
        let escaped = (character == '\\').then(|| characters.next()).flatten();
        classes = (classes + usize::from(character == '[')).saturating_sub(usize::from(character == ']'));
        match (character, escaped) {
            ('\r', _) | (_, Some('r')) => return None,
            ('\n', _) | (_, Some('n')) if classes == 0 => pattern += BREAK,
            _ => pattern.extend([character].into_iter().chain(escaped)),
        }
    }
    // In verbose mode a line break is only layout.
    (pattern != query && !query.contains("(?x")).then_some(pattern)
}
