//! Writes a change set as a unified diff. As in `git` and `patch`, only `\n` ends a line here.

use std::path::{Component, Path};

use memchr::{memchr, memchr_iter, memrchr};
use serde::Deserialize;

use super::splices::ChangeSet;
use super::text_diff::line_hunks;
use crate::text::lines::lf_lines;

/// How to write a diff.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct DiffOptions {
    /// The file name in its header; `text` by default.
    pub path: String,
    /// Unchanged lines around each change; 3 by default.
    pub context: usize,
}

impl Default for DiffOptions {
    fn default() -> Self {
        Self { path: "text".to_owned(), context: 3 }
    }
}

/// Whole lines of the original, and the lines that replace them.
pub(crate) struct Replaced {
    pub(crate) start: usize,
    pub(crate) end: usize,
    pub(crate) new: String,
}

/// The diff, or an empty string where nothing differs.
pub(crate) fn unified(original: &str, change: &ChangeSet, options: &DiffOptions) -> String {
    let path = plain_path(&options.path);
    between_files(original, change, [Some(&path); 2], options.context)
}

/// Like [`unified`], for a file with these paths before and after. A path is none where the file does not exist.
pub(crate) fn between_files(
    original: &str,
    change: &ChangeSet,
    [from, to]: [Option<&str>; 2],
    context: usize,
) -> String {
    let (replaced, mut diff) = (replaced_lines(original, change), String::new());
    if !replaced.is_empty() {
        diff = file_names([from, to]);
        each_hunk(original, &replaced, context, |hunk, _| diff += hunk);
    }
    diff
}

/// The two lines before a file's first hunk.
pub(crate) fn file_names([from, to]: [Option<&str>; 2]) -> String {
    let name = |side, path: Option<&str>| path.map_or("/dev/null".to_owned(), |path| file_name(side, path));
    format!("--- {}\n+++ {}\n", name("a/", from), name("b/", to))
}

/// Calls `visit` with the text of each hunk, and the lines that it replaces.
pub(crate) fn each_hunk(
    original: &str,
    replaced: &[Replaced],
    context: usize,
    mut visit: impl FnMut(&str, &[Replaced]),
) {
    let bytes = original.as_bytes();
    let near = |a: &Replaced, b: &Replaced| {
        memchr_iter(b'\n', &bytes[a.end..b.start]).nth(context.saturating_mul(2)).is_none()
    };
    // Lines before the hunk in each text, and the position up to which they are counted.
    let (mut old_line, mut new_line, mut counted) = (0, 0, 0);
    let mut body = String::new();
    for group in replaced.chunk_by(near) {
        let (first, last) = (group[0].start, group[group.len() - 1].end);
        let start = memchr_iter(b'\n', &bytes[..first]).rev().nth(context).map_or(0, |at| at + 1);
        let end = match context {
            0 => last,
            context => {
                memchr_iter(b'\n', &bytes[last..]).nth(context - 1).map_or(bytes.len(), |at| last + at + 1)
            }
        };
        body.clear();
        let (mut kept, mut removed, mut added, mut from) = (0, 0, 0, start);
        for part in group {
            kept += write_lines(&mut body, ' ', &original[from..part.start]);
            removed += write_lines(&mut body, '-', &original[part.start..part.end]);
            added += write_lines(&mut body, '+', &part.new);
            from = part.end;
        }
        kept += write_lines(&mut body, ' ', &original[from..end]);
        let skipped = bytecount::count(&bytes[counted..start], b'\n');
        let (old, new) = (range(old_line + skipped, kept + removed), range(new_line + skipped, kept + added));
        body.insert_str(0, &format!("@@ -{old} +{new} @@\n"));
        visit(&body, group);
        (old_line, new_line, counted) =
            (old_line + skipped + kept + removed, new_line + skipped + kept + added, end);
    }
}

/// Widens the splices to whole lines, and drops the lines among those that stay the same.
pub(crate) fn replaced_lines(original: &str, change: &ChangeSet) -> Vec<Replaced> {
    let bytes = original.as_bytes();
    let mut replaced: Vec<Replaced> = Vec::new();
    let mut splices = change.splices().peekable();
    while let Some(first) = splices.peek() {
        let start = memrchr(b'\n', &bytes[..first.old.start]).map_or(0, |at| at + 1);
        let (mut new, mut from, mut end) = (String::new(), start, first.old.start);
        while let Some(splice) = splices.next_if(|splice| splice.old.start <= end) {
            new.extend([&original[from..splice.old.start], splice.new]);
            from = splice.old.end;
            if from >= end {
                end = memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |at| from + at + 1);
            }
        }
        new.push_str(&original[from..end]);
        for hunk in line_hunks(&original[start..end], &new) {
            let (start, end, new) = (start + hunk.old.start, start + hunk.old.end, &new[hunk.new]);
            match replaced.last_mut() {
                Some(last) if last.end == start => {
                    (last.end, last.new) = (end, std::mem::take(&mut last.new) + new)
                }
                _ => replaced.push(Replaced { start, end, new: new.to_owned() }),
            }
        }
    }
    replaced
}

fn write_lines(diff: &mut String, sign: char, text: &str) -> usize {
    let lines = lf_lines(text);
    for line in &lines {
        diff.push(sign);
        diff.push_str(line);
        if !line.ends_with('\n') {
            diff.push_str("\n\\ No newline at end of file\n");
        }
    }
    lines.len()
}

fn range(lines_before: usize, count: usize) -> String {
    match count {
        0 => format!("{lines_before},0"),
        1 => format!("{}", lines_before + 1),
        _ => format!("{},{count}", lines_before + 1),
    }
}

/// The path as `git apply` accepts it: relative, with forward slashes, and with `.` and `dir/..` removed.
fn plain_path(path: &str) -> String {
    let mut parts = Vec::new();
    for part in Path::new(path).components() {
        match part {
            Component::ParentDir if matches!(parts.last(), Some(Component::Normal(_))) => drop(parts.pop()),
            Component::ParentDir | Component::Normal(_) => parts.push(part),
            Component::Prefix(_) | Component::RootDir | Component::CurDir => {}
        }
    }
    let names: Vec<_> = parts.iter().map(|part| part.as_os_str().to_string_lossy()).collect();
    if names.is_empty() { DiffOptions::default().path } else { names.join("/") }
}

/// The name as git writes it, so that no path can add lines to the diff.
pub(crate) fn file_name(side: &str, path: &str) -> String {
    let special = |character: char| character.is_ascii_control() || matches!(character, '"' | '\\');
    if !path.contains(special) {
        return format!("{side}{path}{}", if path.contains(' ') { "\t" } else { "" });
    }
    let escape = |c: char| if special(c) { format!("\\{:03o}", u32::from(c)) } else { c.to_string() };
    format!("\"{side}{}\"", path.chars().map(escape).collect::<String>())
}
