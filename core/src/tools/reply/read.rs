//! Shows a model a file or a list: bounded, and saying how to go on.

use schemars::JsonSchema;
use serde::Serialize;

use super::listing::{Entry, Room, fitted};
use super::numbered;
use super::outline::{Listed, listed};
use crate::blobs::BlobAccess;
use crate::text::lines::lines;
use crate::text::quote::quote_path;
use crate::tools::context::{Context, Output};
use crate::tools::conversation::file_view::Showing;
use crate::tools::files::guards::version;
use crate::tools::files::request::ToolStyle;
use crate::workspace::{FileWindow, ListFiles, Listing, ReadFile, View};
use crate::{Error, OutlineSymbol, Reason, Result, WindowOptions, read_window, syntax};

const MOST_FILES: usize = 500;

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
    /// The outline, if it was asked for or the file is too long to show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    symbols: Vec<OutlineSymbol>,
}

impl Context<'_> {
    pub(crate) fn show(&self, request: ReadFile, style: ToolStyle) -> Result<Output> {
        let ReadFile { path: sent, offset, length, start_line, end_line, node, symbol, cell, unit } =
            request.clone().for_file(&request.path);
        let View { whole, size, start, cells } = self.workspace()?.view(&sent, cell.as_ref())?;
        let (text, width) = (&whole.window.text, if style == ToolStyle::Native { 0 } else { 6 });
        let total_lines = lines(text).count();
        if let Some(start) = start_line.filter(|&start| start > total_lines.max(1)) {
            let message = format!("{} has {total_lines} lines, so none is line {start}.", quote_path(&sent));
            return Err(Error::of_file(Reason::InvalidRange, &sent, message));
        }
        let choose = |options| read_window(text, &options).map_err(|refusal| refusal.in_file(&sent));
        let mut options = WindowOptions { offset, length, start_line, end_line, node, unit };
        if let Some(name) = &symbol {
            let lines = syntax::symbols(&whole.path, text).and_then(|symbols| symbols.window(name, options));
            options = lines.map_err(|refusal| refusal.in_file(&sent))?;
        }
        let mut room = self.config.max_characters;
        let is_too_long = text.chars().count() + 5 * total_lines > room;
        let is_whole = options == WindowOptions::default() && cell.is_none();
        let mut outline = Listed::default();
        if is_whole && is_too_long && style == ToolStyle::Native {
            let shown_cells = cells.is_some().then_some(&**text);
            let symbols = cells
                .or_else(|| syntax::symbols(&whole.path, text).ok())
                .filter(|symbols| !symbols.all.is_empty());
            outline = symbols
                .map(|symbols| listed(&symbols, 1..=total_lines, shown_cells, room / 3))
                .unwrap_or_default();
            room = room.saturating_sub(outline.text.len()).max(1);
        }
        let mut window = choose(options)?;
        let (mut shown, mut taken) = (String::new(), 0);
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
        let to = from + window.text.len();
        let is_edge = |at: usize| at == 0 || at == size || text[..at].ends_with(['\n', '\r']);
        // A cell's lines have numbers of their own.
        let lines = cell.is_none().then(|| {
            window.start_line + usize::from(!is_edge(from))..window.end_line + usize::from(is_edge(to))
        });
        let lines = Vec::from_iter(lines.filter(|_| from < to));
        let showing = Showing { range_and_size: Some((from..to, size)), lines, outlined: outline.edges() };
        self.record_shown(&[(&whole.path, &whole.sha256, showing)])?;
        shown.extend(
            (!outline.symbols.is_empty())
                .then(|| format!("[Outline. Read a part by its name as symbol.]\n{}", outline.text)),
        );
        if self.call.conversation.is_shared && to >= size {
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
        let window = FileWindow { window, ..whole };
        Ok(Output::of_read(Shown { window, total_lines, truncated, symbols: outline.symbols }, text))
    }

    /// The outline of a file, or of the lines or the symbol that the request chooses.
    pub(crate) fn show_outline(&self, request: ReadFile) -> Result<Output> {
        let View { whole, cells, .. } = self.workspace()?.view(&request.path, None)?;
        let (text, in_file) = (&whole.window.text, |refusal: Error| refusal.in_file(&request.path));
        let shown_cells = cells.is_some().then_some(&**text);
        let symbols = cells.map_or_else(|| syntax::symbols(&whole.path, text), Ok).map_err(in_file)?;
        let within =
            match request.symbol.as_ref().map(|name| symbols.find(name)).transpose().map_err(in_file)? {
                Some(outer) => outer.lines.start + 1..=outer.lines.end - 1,
                None => request.start_line.unwrap_or(1)..=request.end_line.unwrap_or(usize::MAX),
            };
        let outline = listed(&symbols, within, shown_cells, self.config.max_characters);
        self.record_shown(&[(
            &whole.path,
            &whole.sha256,
            Showing { outlined: outline.edges(), ..Showing::default() },
        )])?;
        let (total_lines, window) = (
            lines(text).count(),
            read_window(text, &WindowOptions { length: Some(0), ..WindowOptions::default() })?,
        );
        let window = FileWindow { window, ..whole };
        Ok(Output::of_read(
            Shown { window, total_lines, truncated: None, symbols: outline.symbols },
            outline.text,
        ))
    }

    /// Takes each file's path and SHA-256. The record is flushed: an older one would misplace the model's line numbers.
    pub(super) fn record_shown(&self, files: &[(&str, &str, Showing)]) -> Result<()> {
        if files.is_empty() || self.is_preview() {
            return Ok(());
        }
        self.call.conversation.files.update(BlobAccess::Flush, |state| {
            files
                .iter()
                .for_each(|(path, sha256, showing)| state.showed(path, sha256, showing, self.call.turn));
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

pub(super) fn joined(note: &Option<String>, more: String) -> Option<String> {
    Some(note.as_ref().map_or(more.clone(), |note| format!("{note} {more}")))
}

pub(super) fn noted(lines: String, if_empty: &str, note: &Option<String>) -> String {
    let lines = if lines.is_empty() { format!("{if_empty}\n") } else { lines };
    lines + &note.as_ref().map(|note| format!("[{note}]\n")).unwrap_or_default()
}
