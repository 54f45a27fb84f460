//! Shows a model a file, a list or a search: bounded, and saying how to go on.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::deed::Voice;
use super::numbered;
use super::operation::{Context, Output};
use crate::text::quote::quote_path;
use crate::workspace::{FileList, FileMatches, FileWindow, ListFiles, ReadFile, SearchFiles};
use crate::{Error, Reason, Result, WindowOptions, read_window};

const MOST_FILES: usize = 500;
const MOST_MATCHES: usize = 100;
/// Files from which a folder's first two levels are drawn.
const MOST_SURVEYED: usize = 50_000;

/// A window as `call` gives it.
#[derive(Serialize, JsonSchema)]
pub(super) struct Shown {
    #[serde(flatten)]
    window: FileWindow,
    /// The lines of the whole text.
    total_lines: usize,
    /// Whether the window is less than what was asked for. `next_offset` is where to read on.
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
}

impl Context<'_> {
    pub(super) fn show(&self, request: ReadFile, voice: Voice) -> Result<Output> {
        let ReadFile { path: sent, offset, length, start_line, end_line, node, cell, unit } = request;
        let (session, is_cell) = (self.session()?, cell.is_some());
        let whole = self.workspace()?.read_file(&ReadFile { cell, ..ReadFile::new(&sent) })?;
        let (text, width) = (&whole.window.text, if voice == Voice::Own { 0 } else { 6 });
        let total_lines = numbered::lines(text).count();
        if let Some(start) = start_line.filter(|&start| start > total_lines.max(1)) {
            let message = format!("{} has {total_lines} lines, so none is line {start}.", quote_path(&sent));
            return Err(Error::of_file(Reason::InvalidRange, &sent, message));
        }
        let choose = |options| read_window(text, &options).map_err(|refusal| refusal.in_file(&sent));
        let mut window = choose(WindowOptions { offset, length, start_line, end_line, node, unit })?;
        let (mut shown, mut taken, mut room) = (String::new(), 0, session.choices.max_characters);
        for (number, line) in (window.start_line..).zip(numbered::lines(&window.text)) {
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
            shown += &match (voice, ends_line) {
                (Voice::Own, true) => {
                    format!("[Cut at line {line} of {total_lines}. Read on with start_line {}.]\n", line + 1)
                }
                (Voice::Own, false) => {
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
        session.books().showed(&whole.path, &whole.sha256, Some(&window).filter(|_| !is_cell));
        let text = match voice {
            _ if total_lines == 0 => "(The file is empty.)\n".to_owned(),
            Voice::Editor => format!("Here's the result of running `cat -n` on {sent}:\n{shown}"),
            Voice::Memory => format!("Here's the content of /{sent} with line numbers:\n{shown}"),
            _ => shown,
        };
        Ok(Output::of_read(Shown { window: FileWindow { window, ..whole }, total_lines, truncated }, text))
    }

    pub(super) fn sha256_of(&self, path: &str) -> Option<String> {
        Some(
            self.workspace()
                .ok()?
                .read_file(&ReadFile { length: Some(0), ..ReadFile::new(path) })
                .ok()?
                .sha256,
        )
    }

    pub(super) fn list(&self, request: ListFiles) -> Result<Output> {
        let limit = request.limit.unwrap_or(MOST_FILES).min(MOST_FILES);
        let mut list = self.workspace()?.list_files(&ListFiles { limit: Some(limit + 1), ..request })?;
        let mut room = self.session()?.choices.max_characters;
        let fits = |path: &str| room.checked_sub(path.len() + 1).map(|left| room = left).is_some();
        let fitting = list
            .files
            .iter()
            .take(limit)
            .map(|file| &*file.path)
            .map(fits)
            .take_while(|&fits| fits)
            .count()
            .max(1);
        if fitting < list.files.len() {
            list.files.truncate(fitting);
            let more = format!(
                "Cut: there are {} in all. Narrow path or glob, or go on with after {}.",
                list.total,
                quote_path(&list.files[fitting - 1].path)
            );
            list.note = Some(list.note.map_or(more.clone(), |note| format!("{note} {more}")));
        }
        let text = noted(
            list.files.iter().map(|file| format!("{}\n", file.path)).collect(),
            "No files.",
            &list.note,
        );
        Ok(Output::of_read(list, text))
    }

    /// A folder's first two levels, as Anthropic's tools show them. It need not exist yet if it is the memory's.
    pub(super) fn survey(&self, sent: &str, path: &str, exists: bool, voice: Voice) -> Result<Output> {
        let request =
            ListFiles { path: Some(sent.to_owned()), limit: Some(MOST_SURVEYED), ..ListFiles::default() };
        let mut list = if exists {
            self.workspace()?.list_files(&request)?
        } else {
            FileList { total: 0, files: Vec::new(), note: None }
        };
        let (prefix, mut entries) = (
            [if voice == Voice::Memory { "/" } else { "" }, sent.trim_end_matches('/')].concat(),
            BTreeSet::new(),
        );
        for file in &list.files {
            let names: Vec<_> = file.path[path.len()..].trim_start_matches('/').splitn(3, '/').collect();
            for depth in (1..=names.len().min(2)).take_while(|&depth| !names[depth - 1].starts_with('.')) {
                let size = Some(file.size).filter(|_| voice == Voice::Memory && depth == names.len());
                entries.insert((
                    format!(
                        "{prefix}/{}{}",
                        names[..depth].join("/"),
                        if depth < names.len() { "/" } else { "" }
                    ),
                    size,
                ));
            }
        }
        let line = |(path, size): &(String, Option<u64>)| {
            size.map_or(format!("{path}\n"), |size| format!("{size}B\t{path}\n"))
        };
        let is_cut = entries.len() > MOST_FILES || list.total > list.files.len();
        let note = is_cut.then(|| "Cut. View a folder inside for the rest.".to_owned());
        let body = noted(entries.iter().take(MOST_FILES).map(line).collect(), "(none)", &note);
        list.files.truncate(MOST_FILES);
        Ok(Output::of_read(
            list,
            format!(
                "Here's the files and directories up to 2 levels deep in {prefix}, excluding hidden items:\n{body}"
            ),
        ))
    }

    pub(super) fn search(&self, request: SearchFiles) -> Result<Output> {
        let looks_like_a_pattern =
            !request.regex && ["|", ".*", "\\", "^"].iter().any(|sign| request.query.contains(sign));
        let limit = Some(request.limit.unwrap_or(MOST_MATCHES).min(MOST_MATCHES));
        let mut found: FileMatches = self.workspace()?.search_files(&SearchFiles { limit, ..request })?;
        let mut room = self.session()?.choices.max_characters;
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
            found.note = Some(found.note.map_or(more.clone(), |note| format!("{note} {more}")));
        }
        for path in found.matches.chunk_by(|a, b| a.path == b.path).map(|same| &same[0].path) {
            if let Some(sha256) = self.sha256_of(path) {
                self.session()?.books().glimpsed(path, sha256);
            }
        }
        let lines = found.matches.chunk_by(|a, b| (&a.path, a.found.line) == (&b.path, b.found.line));
        let lines =
            lines.map(|same| format!("{}:{}:{}\n", same[0].path, same[0].found.line, same[0].found.context));
        let text = noted(
            lines.collect(),
            if looks_like_a_pattern { "No matches. For a pattern, set regex." } else { "No matches." },
            &found.note,
        );
        Ok(Output::of_read(found, text))
    }
}

fn noted(lines: String, if_empty: &str, note: &Option<String>) -> String {
    let lines = if lines.is_empty() { format!("{if_empty}\n") } else { lines };
    lines + &note.as_ref().map(|note| format!("[{note}]\n")).unwrap_or_default()
}
