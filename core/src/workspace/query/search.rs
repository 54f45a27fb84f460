//! Lists and searches the files that neither ignore rules nor the policy hide.

use std::borrow::Cow;
use std::cell::RefCell;

use super::requests::{ListFiles, SearchFiles};
use super::walk::{Listing, Outcome};
use crate::fs::tree::FileKind;
use crate::read::find::{Query, as_whole_word};
use crate::text::lines::{line_starts, lines};
use crate::text::quote::{cut, quote_path};
use crate::workspace::backend::{Purpose, Wanted};
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::notebook::view::as_shown;
use crate::workspace::paths::hard_links::DeniedFiles;
use crate::workspace::refusals;
use crate::workspace::results::{FileCount, FileList, FileMatch, FileMatches, FileSummary};
use crate::{FindOptions, LineEndings, Result, TextMatch};

/// A longer line of context is cut.
const CONTEXT_BYTES: usize = 320;

impl WorkspaceInner {
    pub(crate) fn listing(&self, request: &ListFiles) -> Result<Listing> {
        Ok(self.gather(request, Purpose::List, |_| Some(Outcome::Found(())))?.0)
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

    /// Runs `inspect` on the text of each file that a search covers, in parallel. The files in which it finds
    /// something are listed, with those values in the same order. It may be spared the files in which `pattern` has no match.
    pub(crate) fn scan_texts<T: Send>(
        &self,
        path: &Option<String>,
        glob: &Option<String>,
        (pattern, ignore_case): (&str, bool),
        inspect: impl Fn(&str, Cow<'_, str>) -> Option<T> + Sync,
    ) -> Result<(Listing, Vec<T>)> {
        thread_local!(static BYTES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        let (denied, is_remote) = (DeniedFiles::default(), self.files.capabilities().is_remote);
        let named = path.as_deref().and_then(|sent| self.likely_path(sent));
        let scan = |path: &str, bytes: &mut Vec<u8>| {
            let is_wanted = |start: &[u8]| !self.encodings.codec(path, start).is_binary(start);
            let Ok(stat) = self.files.scan(path, bytes, &is_wanted) else { return Some(Outcome::Unreadable) };
            match denied.include(self, stat.shared_id) {
                Err(_) => Some(Outcome::Unreadable),
                Ok(is_denied) if is_denied || stat.kind == FileKind::Absent || !is_wanted(bytes) => None,
                // A remote file may be here only because it matches, so naming a secret would tell of its text.
                Ok(_) if self.is_secret(path, bytes) => {
                    (!is_remote || named.as_deref() == Some(path)).then_some(Outcome::Unreadable)
                }
                Ok(_) => match self.encodings.text(path, bytes) {
                    Err(_) => Some(Outcome::Unreadable),
                    Ok(text) => inspect(path, text).map(Outcome::Found),
                },
            }
        };
        let files = ListFiles { path: path.clone(), glob: glob.clone(), ..ListFiles::default() };
        // Bytes say nothing of a match in another encoding.
        let purpose =
            if self.encodings.are_named() { Purpose::List } else { Purpose::Search { pattern, ignore_case } };
        if is_remote {
            let listed = self.gather(&files, purpose, |_| Some(Outcome::Found(())))?.0.files;
            self.files.prefetch(Wanted::Upcoming(&Vec::from_iter(listed.iter().map(String::as_str))));
        }
        let gathered = self.gather(&files, purpose, |path| BYTES.with_borrow_mut(|bytes| scan(path, bytes)));
        BYTES.take();
        gathered
    }

    /// Counts matches in all files in parallel, then rereads those of one page to collect them. For a model, a notebook
    /// is searched as its cells.
    pub(crate) fn search_files(&self, request: &SearchFiles, is_for_model: bool) -> Result<FileMatches> {
        let SearchFiles { query: sent, regex, ignore_case, .. } = request;
        let counting =
            FindOptions { regex: *regex, ignore_case: *ignore_case, limit: 0, ..FindOptions::default() };
        let (mut query, latest) = (Query::new(sent, &counting)?, self.latest_change()?);
        let mut pattern =
            (self.line_endings == LineEndings::Document).then(|| over_line_breaks(sent, *regex)).flatten();
        if request.whole_word {
            pattern = Some(as_whole_word(pattern.as_ref().unwrap_or(sent), *regex || pattern.is_some()));
        }
        if let Some(pattern) = pattern {
            query = Query::Pattern(Query::compile(&pattern, *ignore_case, sent)?);
        }
        fn searched<'t>(path: &str, text: Cow<'t, str>, is_for_model: bool) -> Cow<'t, str> {
            if is_for_model { as_shown(path, text) } else { text }
        }
        let (Listing { files, links, note, .. }, counts) =
            self.scan_texts(&request.path, &request.glob, (&query.pattern(), *ignore_case), |path, text| {
                let count =
                    query.find(&searched(path, text, is_for_model), &counting).map(|found| found.total);
                (count != Ok(0)).then(|| count.map_err(|refusal| refusal.in_file(path)))
            })?;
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
        let files = files.into_iter().zip(counts).map(|(path, count)| Ok(FileCount { path, count: count? }));
        let files: Vec<_> = files.collect::<Result<_>>()?;
        let (offset, limit) = (request.offset, request.limit.unwrap_or(FindOptions::default().limit));
        let next = |taken: usize, all: usize| Some(offset.saturating_add(taken)).filter(|&next| next < all);
        let (mut total, mut matches) = (0, Vec::new());
        if request.files_only {
            let (total, all) = (files.iter().map(|file| file.count).sum(), files.len());
            let files: Vec<_> = files.into_iter().skip(offset).take(limit).collect();
            return Ok(FileMatches { total, matches, next_offset: next(files.len(), all), files, note });
        }
        for FileCount { path, count } in files {
            let (skipped, room) = (offset.saturating_sub(total), limit - matches.len());
            if room == 0 || count <= skipped {
                total += count;
                continue;
            }
            let file =
                self.files.read(&[&path]).remove(0).map_err(|error| refusals::io("read", &path, &error))?;
            // It may have been deleted or replaced since it was counted.
            let Some(file) = file.filter(|file| !file.is_link && !self.is_secret(&path, &file.bytes)) else {
                continue;
            };
            let Ok(text) = self.encodings.text(&path, &file.bytes) else { continue };
            let text = searched(&path, text, is_for_model);
            let found = query
                .find(&text, &FindOptions { limit: room.saturating_add(skipped), ..counting.clone() })?;
            total += found.total;
            let sha256 = is_for_model.then(|| self.remember_read(&file.bytes, latest));
            let lines: Vec<_> =
                if is_for_model || request.context > 0 { lines(&text).collect() } else { Vec::new() };
            let in_file = |found| FileMatch {
                sha256: sha256.clone(),
                ..with_context(&path, found, &lines, request.context)
            };
            matches.extend(found.matches.into_iter().skip(skipped).map(in_file));
        }
        Ok(FileMatches { total, next_offset: next(matches.len(), total), matches, files: Vec::new(), note })
    }
}

/// A match with `count` of its file's `lines` on each side.
fn with_context(path: &str, found: TextMatch, lines: &[&str], count: usize) -> FileMatch {
    let line = |number: usize| Some(lines.get(number - 1)?.trim_end_matches(['\r', '\n']));
    let cut_line = |number| Some(cut(line(number)?, CONTEXT_BYTES).into_owned());
    let first = found.line.saturating_sub(count).max(1);
    let next = found.line + line_starts(&found.context).count();
    let before: Vec<_> = (first..found.line).map_while(cut_line).collect();
    let after: Vec<_> = (next..).take(count).map_while(cut_line).collect();
    let own = crate::text::lines::lines(&found.context).map(|own| own.trim_end_matches(['\r', '\n']));
    let given = (first..).zip(before.iter().map(String::as_str)).chain((found.line..).zip(own));
    let given = given.chain((next..).zip(after.iter().map(String::as_str)));
    let whole_lines =
        given.filter(|&(number, given)| line(number) == Some(given)).map(|(number, _)| number).collect();
    FileMatch { path: path.to_owned(), found, before, after, whole_lines, sha256: None }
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
