//! Aider's blocks, also with Cline's markers and Roo's line numbers.
//!
//! ```text
//! block = [path] [fence] [path] start [":start_line:" number] text* "=======" text* end
//! start = "<<<<<<< SEARCH" | "------- SEARCH"
//! end   = ">>>>>>> REPLACE" | "+++++++ REPLACE"
//! ```

use std::ops::Range;

use super::hunk::PatchHunk;
use super::lines::{Lines, Wrapper, cut_off, is_fence, is_file, margin_of};
use super::operation::{PatchAction, PatchOperation};
use crate::Result;

/// The characters that a marker may repeat, and the word that follows them.
type Marker = (&'static [char], &'static str);

const START: Marker = (&['<', '-'], "SEARCH");
const DIVIDER: Marker = (&['='], "");
const END: Marker = (&['>', '+'], "REPLACE");

/// The number of marks, if the line is three to nine of them and then the word.
fn marker(line: &str, (marks, word): Marker) -> Option<usize> {
    let rest = line.trim_start_matches(line.chars().next().filter(|first| marks.contains(first))?);
    let has_word = rest.trim() == word || !word.is_empty() && rest.trim().strip_suffix('>') == Some(word);
    Some(line.len() - rest.len()).filter(|count| (3..=9).contains(count) && has_word)
}

pub(super) fn starts(line: &str) -> bool {
    marker(line.trim_start(), START).is_some()
}

pub(super) fn parse(lines: &Lines<'_>) -> Result<Vec<PatchOperation>> {
    let (mut operations, mut from): (Vec<PatchOperation>, _) = (Vec::new(), 0);
    let mut wrapper = Wrapper::default();
    while let Some(start) = (from..lines.all.len()).find(|&at| starts(lines.all[at])) {
        (from..start).try_for_each(|at| wrapper.pass(lines, at))?;
        let (divider, end) = markers(lines, start)?;
        let hunk = block(lines, start, divider, end)?;
        let path = path_before(&lines.all[from..start], operations.last().map(|last| &*last.path));
        // For a new file, no failed lookup would reveal that the path is really a word of prose.
        let is_prose = |path: &str| {
            path.contains([' ', '=', ':', ';'])
                || path.ends_with([']', ')'])
                || path.starts_with(char::is_uppercase) && !is_file(path)
        };
        let path = path.filter(|path| !hunk.old.is_empty() || !is_prose(path));
        let path = path
            .ok_or_else(|| {
                lines.flaw(
                    start,
                    "has no file. Put its path alone on the line before it, or before its fence.",
                )
            })?
            .to_owned();
        match operations.last_mut() {
            _ if hunk.old.is_empty() => operations.push(PatchOperation::write(path, hunk.new)),
            Some(last) if last.op == PatchAction::Edit && last.path == path => last.hunks.push(hunk),
            _ => operations
                .push(PatchOperation { hunks: vec![hunk], ..PatchOperation::new(PatchAction::Edit, path) }),
        }
        from = end + 1;
    }
    (from..lines.all.len()).try_for_each(|at| wrapper.pass(lines, at))?;
    match lines.all[from..].last() {
        Some(last) if last.starts_with("<<<") => Err(cut_off("it ends where another block starts")),
        _ => wrapper.check_closed().map(|()| operations),
    }
}

/// The hunk between a block's markers, with the markers' indentation removed.
fn block(lines: &Lines<'_>, start: usize, divider: usize, end: usize) -> Result<PatchHunk> {
    let margin = margin_of(lines.all[start]);
    let unindented = |at: usize| match lines.all[at].strip_prefix(margin) {
        None if lines.all[at].trim().is_empty() => Ok(""),
        line => line.ok_or_else(|| {
            lines.flaw(at, "is indented less than its block's markers. Send those with no indentation.")
        }),
    };
    let side = |lines: Range<usize>| lines.map(unindented).collect::<Result<Vec<_>>>();
    let (old, new) = (side(start + 1..divider)?, side(divider + 1..end)?);
    let number = |line: &str, name: &str| line.strip_prefix(name)?.trim().parse::<usize>().ok();
    let line = old.first().and_then(|first| number(first, ":start_line:"));
    let mut old = &old[usize::from(line.is_some())..];
    if line.is_some() {
        old = &old[usize::from(old.first().is_some_and(|next| number(next, ":end_line:").is_some()))..];
        old = old.strip_prefix(&["-------"]).unwrap_or(old);
    }
    Ok(PatchHunk { line, source: lines.span(start..end + 1), ..PatchHunk::between(old, &new) })
}

/// Finds a block's divider and end. Markers of the same length as the opening one take priority, so text that contains
/// marker lines can be sent between longer markers.
fn markers(lines: &Lines<'_>, start: usize) -> Result<(usize, usize)> {
    let margin = margin_of(lines.all[start]);
    let marks = |at: usize, kind: Marker| marker(lines.all[at].strip_prefix(margin)?, kind);
    let length = marks(start, START);
    let ends = |at: usize| marks(at, END) == length;
    let stop = (start + 1..lines.all.len()).find(|&at| marks(at, START) == length || ends(at));
    let next = stop.filter(|&at| !ends(at));
    let find = |to: usize, kind: Marker| {
        let all: Vec<_> = (start + 1..to).filter(|&at| marks(at, kind).is_some()).collect();
        let alike: Vec<_> = all.iter().copied().filter(|&at| marks(at, kind) == length).collect();
        if alike.is_empty() {
            all.into_iter().filter(|&at| marks(at, kind) >= Some(5)).collect()
        } else {
            alike
        }
    };
    let Some(&end) = find(stop.map_or(lines.all.len(), |at| at + 1), END).first() else {
        return Err(match next {
            None => cut_off("its last block has no line \">>>>>>> REPLACE\""),
            Some(_) => lines.flaw(start, "starts a block that has no line \">>>>>>> REPLACE\"."),
        });
    };
    match find(end, DIVIDER)[..] {
        [divider] => Ok((divider, end)),
        [] => Err(lines.flaw(start, "starts a block that has no line \"=======\".")),
        [_, second, ..] => Err(lines.flaw(second, "is a second divider in its block. If one is part of the text, give the block's own three markers nine marks each.")),
    }
}

fn bare(text: &str) -> &str {
    let text = text.trim();
    text.trim_start_matches(['#', '-']).trim_matches(['`', '*', '"', '\'', ':', ',', ' '])
}

/// The words of a line that look like paths, in a tag or a comment too.
fn files_in(line: &str) -> impl Iterator<Item = &str> {
    let words = line
        .split('<')
        .filter(|part| !part.starts_with('/'))
        .flat_map(|part| part.split([' ', '\t', '=', '>']));
    words
        .map(|word| bare(word.trim_end_matches('.')))
        .filter(|word| is_file(word) && word.contains(char::is_alphanumeric))
}

/// The path that a line gives, by itself, in a tag or after a label such as `File:`, or in a fence's first line.
fn path_in(line: &str) -> Option<&str> {
    if is_fence(line) {
        let words = line.trim().trim_start_matches(['`', '~']);
        return words.rsplit([' ', ':', '=', '>']).next().map(bare).filter(|word| is_file(word));
    }
    if line.trim_start().starts_with('<') {
        return files_in(line).next().filter(|_| files_in(line).count() == 1);
    }
    let is_label = |word: &str| word.ends_with(':') || word.trim_end_matches('.').parse::<u32>().is_ok();
    let name = bare(line);
    let name = name
        .split_once(' ')
        .filter(|(first, _)| is_label(first.trim_end_matches('*')))
        .map_or(name, |(_, rest)| bare(rest));
    let is_sentence = name.ends_with(['.', '!', '?'])
        || line.trim_end().ends_with(':') && (name.contains(' ') || !is_file(name));
    let is_path = !name.contains(' ') || name.rsplit(' ').next().is_some_and(is_file) && !name.contains('`');
    (is_path && !is_sentence && !name.is_empty()).then_some(name)
}

/// A block's path, from the text before it. Defaults to the previous block's, unless that text mentions another file.
fn path_before<'a>(before: &[&'a str], previous: Option<&'a str>) -> Option<&'a str> {
    let filled = || before.iter().rev().copied().filter(|line| !line.trim().is_empty());
    let nearest = filled().position(|line| !is_fence(line)).unwrap_or(before.len());
    let further = || {
        filled()
            .take(nearest + 2)
            .filter(|line| !is_fence(line))
            .filter_map(path_in)
            .find(|path| is_file(path) && !path.contains(' '))
    };
    let mut named = filled().filter(|line| !is_fence(line)).flat_map(files_in);
    // A word alone, in a fence or on its line, may be a language's name, such as `dockerfile` or `vue.js`.
    let may_be_tag = |line: &&str| {
        let word = line.trim().trim_start_matches(['`', '~']);
        !word.contains([' ', ':', '=', '/'])
            && (is_fence(line) || word.chars().all(|c| c.is_ascii_lowercase()))
    };
    let is_file_alone = |line: &&str| path_in(line).is_some_and(|path| is_file(path) && !path.contains(' '));
    let first = filled().take(nearest + 3).find(|line| !may_be_tag(line)).filter(is_file_alone);
    let is_language = |word: &str| word.ends_with("file") && word.chars().all(|c| c.is_ascii_lowercase());
    let own = |line: &'a str| path_in(line).filter(|word| !(is_fence(line) && is_language(word)));
    first
        .and_then(path_in)
        .or_else(|| filled().take(nearest + 1).find_map(own))
        .or_else(further)
        .or_else(|| previous.filter(|previous| named.all(|word| word == *previous)))
}
