//! Shows a model a search, as `grep` writes one.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::read::{joined, noted};
use crate::Result;
use crate::text::lines::line_starts;
use crate::tools::context::{Context, Output};
use crate::tools::conversation::file_view::Showing;
use crate::workspace::{FileMatch, SearchFiles};

const MOST_MATCHES: usize = 100;
const MOST_CONTEXT: usize = 40;

impl Context<'_> {
    pub(crate) fn search(&self, request: SearchFiles) -> Result<Output> {
        let has_any = |signs: &[&str]| signs.iter().any(|sign| request.query.contains(sign));
        let if_none = match request.regex {
            _ if request.offset > 0 => "No more matches.",
            false if has_any(&["|", ".*", ".+", "\\", "^"]) => "No matches. For a pattern, set regex.",
            true if has_any(&["\\|", "\\+", "\\?"]) => {
                "No matches. A backslash makes a sign plain, as in `grep -E`: write `|` for alternatives."
            }
            _ => "No matches.",
        };
        let limit = Some(request.limit.unwrap_or(MOST_MATCHES).min(MOST_MATCHES));
        let request = SearchFiles { limit, context: request.context.min(MOST_CONTEXT), ..request };
        let mut found = self.workspace()?.search_as_shown(&request)?;
        let size = |one: &FileMatch| {
            let around = one.before.iter().chain(&one.after).map(|line| one.path.len() + line.len() + 8);
            one.path.len()
                + one.found.context.len()
                + one.found.length.saturating_sub(100)
                + around.sum::<usize>()
        };
        let mut room = self.config.max_characters;
        let sizes = found.matches.iter().map(size).chain(found.files.iter().map(|file| file.path.len() + 8));
        let fitting =
            sizes.take_while(|&size| room.checked_sub(size).map(|left| room = left).is_some()).count();
        if fitting < found.matches.len() + found.files.len() {
            found.next_offset = Some(request.offset + fitting.max(1));
        }
        found.matches.truncate(fitting);
        found.files.truncate(fitting);
        if let Some(next) = found.next_offset {
            let which = match (request.files_only, request.offset) {
                (true, _) => "More files have matches".to_owned(),
                (_, 0) => format!("The first {fitting} of {} matches", found.total),
                _ => format!("The next {fitting} of {} matches", found.total),
            };
            found.note = joined(
                &found.note,
                format!("{which}. Narrow the query, path or glob, or go on with offset {next}."),
            );
        }
        let by_file = || found.matches.chunk_by(|a, b| a.path == b.path);
        let shown = by_file().filter_map(|same| {
            let lines = same.iter().flat_map(|one| &one.whole_lines).map(|&line| line..line + 1).collect();
            Some((&*same[0].path, same[0].sha256.as_deref()?, Showing { lines, ..Showing::default() }))
        });
        self.record_shown(&shown.collect::<Vec<_>>())?;
        let files = found.files.iter().map(|file| format!("{}:{}\n", file.path, file.count));
        let lines = by_file().map(|same| lines_of(same, request.context > 0)).chain(files).collect();
        let text = noted(lines, if_none, &found.note);
        Ok(Output::of_read(found, text))
    }
}

/// The lines of one file's matches, each once.
fn lines_of(matches: &[FileMatch], has_context: bool) -> String {
    let mut lines = BTreeMap::new();
    for FileMatch { found, before, after, .. } in matches {
        let next = found.line + line_starts(&found.context).count();
        let around = (found.line - before.len()..).zip(before).chain((next..).zip(after));
        lines.extend(around.map(|(number, line)| (number, ('-', line))));
    }
    lines.extend(matches.iter().rev().map(|one| (one.found.line, (':', &one.found.context))));
    let (mut text, mut last) = (String::new(), None);
    for (number, (mark, line)) in lines {
        text.extend(last.replace(number).filter(|last| has_context && last + 1 < number).map(|_| "--\n"));
        let _ = writeln!(text, "{}{mark}{number}{mark}{line}", matches[0].path);
    }
    text
}
