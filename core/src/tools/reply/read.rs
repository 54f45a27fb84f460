//! Shows a model a file, a list or a search: bounded, and saying how to go on.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::listing::{Entry, Room, fitted};
use super::numbered;
use crate::blobs::BlobAccess;
use crate::text::lines::lines;
use crate::text::quote::quote_path;
use crate::tools::context::{Context, Output};
use crate::tools::files::guards::version;
use crate::tools::files::request::ToolStyle;
use crate::workspace::{FileMatches, FileWindow, ListFiles, Listing, ReadFile, SearchFiles, View};
use crate::{Error, Reason, Result, WindowOptions, read_window};

const MOST_FILES: usize = 500;
const MOST_MATCHES: usize = 100;

/// A window as `call` gives it.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Shown {
    #[serde(flatten)]
    window: FileWindow,
    /// The lines of the whole text.
    total_lines: usize,
    /// Whether the window is less than what was asked for. `next_offset` is where to read on.
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
}

impl Context<'_> {
    pub(crate) fn show(&self, request: ReadFile, style: ToolStyle) -> Result<Output> {
        let ReadFile { path: sent, offset, length, start_line, end_line, node, cell, unit } = request;
        let View { whole, size, start } = self.workspace()?.view(&sent, cell.as_ref())?;
        let (text, width) = (&whole.window.text, if style == ToolStyle::Native { 0 } else { 6 });
        let total_lines = lines(text).count();
        if let Some(start) = start_line.filter(|&start| start > total_lines.max(1)) {
            let message = format!("{} has {total_lines} lines, so none is line {start}.", quote_path(&sent));
            return Err(Error::of_file(Reason::InvalidRange, &sent, message));
        }
        let choose = |options| read_window(text, &options).map_err(|refusal| refusal.in_file(&sent));
        let mut window = choose(WindowOptions { offset, length, start_line, end_line, node, unit })?;
        let (mut shown, mut taken, mut room) = (String::new(), 0, self.config.max_characters);
        for (number, line) in (window.start_line..).zip(lines(&window.text)) {
            // Only a line that would not fit by itself is cut.
            let fitting = line.char_indices().nth(room).map_or(line.len(), |(at, _)| at);
            if fitting == line.len() || taken == 0 {
                numbered::push(&mut shown, number, width, &line[..fitting]);
                (taken, room) =
                    (taken + fitting, room.saturating_sub(line.chars().count() + width.max(4) + 1));
            }
            if fitting < line.len() {
                break;
            }
        }
        let truncated = (taken < window.text.len()).then_some(true);
        if truncated.is_some() {
            let ends_line = window.text[..taken].ends_with(['\n', '\r']);
            let length = Some(crate::text::offsets::size(&window.text[..taken], unit));
            window = choose(WindowOptions {
                offset: Some(window.offset),
                length,
                unit,
                ..WindowOptions::default()
            })?;
            let (line, offset) = (window.end_line, window.offset + window.returned);
            shown += &match (style, ends_line) {
                (ToolStyle::Native, true) => {
                    format!("[Cut at line {line} of {total_lines}. Read on with start_line {}.]\n", line + 1)
                }
                (ToolStyle::Native, false) => {
                    format!("[Cut inside line {line} of {total_lines}. Read on with offset {offset}.]\n")
                }
                (_, true) => format!(
                    "[Cut at line {line} of {total_lines}. View on with view_range [{}, -1].]\n",
                    line + 1
                ),
                (_, false) if line == total_lines => {
                    format!("[Line {line} is too long to show whole. `str_replace` works in all of it.]\n")
                }
                (_, false) => format!(
                    "[Line {line} of {total_lines} is too long to show whole. View any later ones with view_range [{}, -1].]\n",
                    line + 1
                ),
            };
        }
        let from = start + text.char_indices().nth(window.offset).map_or(text.len(), |(at, _)| at);
        self.record_shown(
            &[(whole.path.clone(), whole.sha256.clone())],
            Some((from..from + window.text.len(), size)),
        )?;
        if self.call.conversation.is_shared && from + window.text.len() >= size {
            shown += &format!("[version {}]\n", version(&whole.sha256));
        }
        if offset.is_some() {
            shown += "[offset counts characters. For a line, send start_line.]\n";
        }
        let text = match style {
            _ if total_lines == 0 => "(The file is empty.)\n".to_owned(),
            ToolStyle::Editor => format!("Here's the result of running `cat -n` on {sent}:\n{shown}"),
            ToolStyle::Memory => format!("Here's the content of /{sent} with line numbers:\n{shown}"),
            _ => shown,
        };
        Ok(Output::of_read(Shown { window: FileWindow { window, ..whole }, total_lines, truncated }, text))
    }

    /// Takes each file's path and SHA-256. The record is flushed: an older one would misplace the model's line numbers.
    fn record_shown(
        &self,
        files: &[(String, String)],
        range_and_size: Option<(Range<usize>, usize)>,
    ) -> Result<()> {
        if files.is_empty() || self.is_preview() {
            return Ok(());
        }
        self.call.conversation.files.update(BlobAccess::Flush, |state| {
            files.iter().for_each(|(path, sha256)| {
                state.showed(path, sha256, range_and_size.clone(), self.call.turn)
            });
        })
    }

    /// A file's canonical path and its SHA-256, if it can be read.
    pub(crate) fn version_of(&self, sent: &str) -> Option<(String, String)> {
        let read = self.workspace().ok()?.read_file(&ReadFile { length: Some(0), ..ReadFile::new(sent) });
        read.ok().map(|read| (read.path, read.sha256))
    }

    fn room(&self, lines: usize) -> Result<Room> {
        Ok(Room { lines, characters: self.config.max_characters })
    }

    pub(crate) fn list(&self, request: ListFiles) -> Result<Output> {
        let (limit, after) = (
            request.limit.unwrap_or(MOST_FILES).min(MOST_FILES),
            request.after.clone().filter(|after| !after.is_empty()),
        );
        let (mut list, listing) = self.workspace()?.listing(&ListFiles { limit: Some(limit), ..request })?;
        let folders: Vec<_> = listing.folders.iter().map(|folder| format!("{folder}/")).collect();
        let mut paths = sorted(&listing, &folders);
        paths.drain(..paths.partition_point(|path| after.as_deref().is_some_and(|after| *path <= after)));
        let mut room = self.config.max_characters;
        let fits = |path: &&&str| room.checked_sub(path.len() + 1).map(|left| room = left).is_some();
        let page = &paths[..paths.iter().take(limit).take_while(fits).count().max(1).min(paths.len())];
        let line = |path: &str| match listing.links.binary_search_by(|link| link.as_str().cmp(path)) {
            Ok(_) => format!("{path} (link)\n"),
            Err(_) => format!("{path}\n"),
        };
        let (mut lines, mut note): (String, _) =
            (page.iter().map(|path| line(path)).collect(), list.note.clone());
        if let Some(&last) = page.last().filter(|_| page.len() < paths.len()) {
            let cut = |last: &str| {
                format!(
                    "Cut: there are {} in all. Narrow path or glob, or go on with after {}.",
                    list.total,
                    quote_path(last)
                )
            };
            list.note = joined(&note, cut(last));
            note.clone_from(&list.note);
            if after.is_none() && folders.is_empty() {
                let (entries, is_cut) = fitted(&paths, inside(&listing), usize::MAX, self.room(limit)?);
                let own = |entry: &Entry<'_>| match entry.under.len() {
                    0 => line(entry.path),
                    count => format!("{} ({count} file{})\n", entry.path, if count == 1 { "" } else { "s" }),
                };
                lines = entries.iter().filter(|entry| !entry.is_open).map(own).collect();
                // From there on, a page has all that is not shown.
                let is_shown = |path: &&&str| entries.binary_search_by(|entry| entry.path.cmp(path)).is_ok();
                let last = match is_cut {
                    true => entries.iter().rfind(|entry| entry.under.is_empty()).map(|entry| entry.path),
                    false => paths.iter().take_while(is_shown).last().copied(),
                };
                note = joined(
                    &listing.note,
                    cut(last.or(entries.first().map(|entry| entry.path)).unwrap_or_default()),
                );
            }
            list.files.retain(|file| *file.path <= *last);
        }
        Ok(Output::of_read(list, noted(lines, "No files.", &note)))
    }

    /// A folder's first two levels, as Anthropic's tools show them. It need not exist yet if it is the memory's.
    pub(crate) fn survey(&self, sent: &str, exists: bool, style: ToolStyle) -> Result<Output> {
        let is_memory = style == ToolStyle::Memory;
        let request = ListFiles {
            path: Some(sent.to_owned()),
            limit: Some(MOST_FILES),
            ignored: is_memory,
            ..ListFiles::default()
        };
        let (list, listing) = if exists { self.workspace()?.listing(&request)? } else { Default::default() };
        let (prefix, from) =
            ([if is_memory { "/" } else { "" }, sent.trim_end_matches('/')].concat(), inside(&listing));
        let is_hidden = |path: &str, levels: usize| {
            !is_memory && path[from..].split('/').take(levels).any(|name| name.starts_with('.'))
        };
        let mut paths = sorted(&listing, &[]);
        paths.retain(|path| !is_hidden(path, 1));
        let (entries, is_cut) = fitted(&paths, from, 2, self.room(MOST_FILES)?);
        let line = |entry: &Entry<'_>| {
            let file = list
                .files
                .binary_search_by(|file| file.path.as_str().cmp(entry.path))
                .ok()
                .filter(|_| is_memory);
            format!(
                "{}{prefix}/{}\n",
                file.map(|at| format!("{}B\t", list.files[at].size)).unwrap_or_default(),
                &entry.path[from..]
            )
        };
        let is_closed = |entry: &Entry<'_>| {
            !entry.is_open && entry.path[from..].matches('/').count() == 1 && !entry.under.is_empty()
        };
        let note = match is_cut || entries.iter().any(is_closed) {
            true => joined(&list.note, "Cut. View a folder inside for the rest.".to_owned()),
            false => list.note.clone(),
        };
        let body = noted(
            entries.iter().filter(|entry| !is_hidden(entry.path, 2)).map(line).collect(),
            "(none)",
            &note,
        );
        let text = format!(
            "Here's the files and directories up to 2 levels deep in {prefix}, excluding hidden items:\n{body}"
        );
        Ok(Output::of_read(list, text))
    }

    pub(crate) fn search(&self, request: SearchFiles) -> Result<Output> {
        let has_any = |signs: &[&str]| signs.iter().any(|sign| request.query.contains(sign));
        let if_none = match request.regex {
            false if has_any(&["|", ".*", ".+", "\\", "^"]) => "No matches. For a pattern, set regex.",
            true if has_any(&["\\|", "\\+", "\\?"]) => {
                "No matches. A backslash makes a sign plain, as in `grep -E`: write `|` for alternatives."
            }
            _ => "No matches.",
        };
        let limit = Some(request.limit.unwrap_or(MOST_MATCHES).min(MOST_MATCHES));
        let mut found: FileMatches = self.workspace()?.search_as_shown(&SearchFiles { limit, ..request })?;
        let mut room = self.config.max_characters;
        let fits = |size: usize| room.checked_sub(size).map(|left| room = left).is_some();
        let sizes = found
            .matches
            .iter()
            .map(|one| one.path.len() + one.found.context.len() + one.found.length.saturating_sub(100));
        let fitting = sizes.map(fits).take_while(|&fits| fits).count();
        found.matches.truncate(fitting);
        if fitting < found.total {
            let more =
                format!("The first {fitting} of {} matches. Narrow the query, path or glob.", found.total);
            found.note = joined(&found.note, more);
        }
        let files =
            found.matches.chunk_by(|a, b| a.path == b.path).filter_map(|same| self.version_of(&same[0].path));
        self.record_shown(&files.collect::<Vec<_>>(), None)?;
        let lines = found.matches.chunk_by(|a, b| (&a.path, a.found.line) == (&b.path, b.found.line));
        let lines =
            lines.map(|same| format!("{}:{}:{}\n", same[0].path, same[0].found.line, same[0].found.context));
        let text = noted(lines.collect(), if_none, &found.note);
        Ok(Output::of_read(found, text))
    }
}

/// The first and the last line of a `view_range`.
pub(crate) fn lines_of(range: &[i64]) -> Result<[Option<usize>; 2]> {
    match *range {
        [] | [0, 0] => Ok([None, None]),
        [first] | [first, -1] if first >= 0 => Ok([Some(first.max(1) as usize), None]),
        [first, last] if first >= 0 && last >= first => {
            Ok([Some(first.max(1) as usize), Some(last as usize)])
        }
        _ => Err(Error::invalid(
            "`view_range` must be a first and a last line, from 1 and in that order; -1 is the end.",
        )),
    }
}

fn sorted<'a>(listing: &'a Listing, folders: &'a [String]) -> Vec<&'a str> {
    let mut paths: Vec<_> =
        listing.files.iter().chain(&listing.links).chain(folders).map(String::as_str).collect();
    paths.sort();
    paths
}

/// The bytes with which every path of a folder's listing starts.
fn inside(listing: &Listing) -> usize {
    crate::fs::tree::join(&listing.start, "").len()
}

fn joined(note: &Option<String>, more: String) -> Option<String> {
    Some(note.as_ref().map_or(more.clone(), |note| format!("{note} {more}")))
}

fn noted(lines: String, if_empty: &str, note: &Option<String>) -> String {
    let lines = if lines.is_empty() { format!("{if_empty}\n") } else { lines };
    lines + &note.as_ref().map(|note| format!("[{note}]\n")).unwrap_or_default()
}
