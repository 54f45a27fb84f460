//! Aider's blocks.
//!
//! ```text
//! block = [path] [fence] [path] "<<<<<<< SEARCH" text* "=======" text* ">>>>>>> REPLACE"
//! ```

use super::hunk::PatchHunk;
use super::lines::{Lines, cut_off, is_fence};
use super::operation::{PatchAction, PatchOperation};
use crate::Result;

/// The number of marks, if the line is five to nine of them and then the word.
fn marker(line: &str, mark: char, word: &str) -> Option<usize> {
    let rest = line.trim_start_matches(mark);
    Some(line.len() - rest.len()).filter(|count| (5..=9).contains(count) && rest.trim() == word)
}

pub(super) fn starts(line: &str) -> bool {
    marker(line, '<', "SEARCH").is_some()
}

pub(super) fn parse(lines: &Lines<'_>) -> Result<Vec<PatchOperation>> {
    let (mut operations, mut from): (Vec<PatchOperation>, _) = (Vec::new(), 0);
    while let Some(start) = (from..lines.all.len()).find(|&at| starts(lines.all[at])) {
        check_between(lines, from, start)?;
        let (divider, end) = markers(lines, start)?;
        let path = path_before(&lines.all[from..start], operations.last().map(|last| &*last.path));
        let path = path
            .ok_or_else(|| {
                lines.flaw(
                    start,
                    "has no file. Put its path alone on the line before it, or before its fence.",
                )
            })?
            .to_owned();
        let hunk = PatchHunk::between(&lines.all[start + 1..divider], &lines.all[divider + 1..end]);
        let hunk = PatchHunk { source: lines.span(start..end + 1), ..hunk };
        match operations.last_mut() {
            _ if hunk.old.is_empty() => operations.push(PatchOperation::write(path, hunk.new)),
            Some(last) if last.op == PatchAction::Edit && last.path == path => last.hunks.push(hunk),
            _ => operations
                .push(PatchOperation { hunks: vec![hunk], ..PatchOperation::new(PatchAction::Edit, path) }),
        }
        from = end + 1;
    }
    check_between(lines, from, lines.all.len())?;
    let fences = lines.all[from..].iter().filter(|line| is_fence(line)).count();
    match lines.all[from..].last() {
        Some(last) if last.starts_with("<<<") || fences == 2 && is_fence(last) => {
            Err(cut_off("it ends where another block starts"))
        }
        _ => Ok(operations),
    }
}

/// A marker outside a block is of one that would be passed over.
fn check_between(lines: &Lines<'_>, from: usize, to: usize) -> Result<()> {
    let stray = (from..to).find(|&at| marker(lines.all[at].trim_start(), '>', "REPLACE").is_some());
    stray.map_or(Ok(()), |at| {
        Err(lines.flaw(at, "ends no block. Start each with \"<<<<<<< SEARCH\" alone on a line."))
    })
}

/// A block's divider and end. Markers as long as its first count before others, so a text that has
/// such lines can be sent between longer ones.
fn markers(lines: &Lines<'_>, start: usize) -> Result<(usize, usize)> {
    let length = marker(lines.all[start], '<', "SEARCH");
    let next = (start + 1..lines.all.len()).find(|&at| marker(lines.all[at], '<', "SEARCH") == length);
    let find = |to: usize, mark: char, word: &str| {
        let all: Vec<_> = (start + 1..to).filter(|&at| marker(lines.all[at], mark, word).is_some()).collect();
        let alike: Vec<_> =
            all.iter().copied().filter(|&at| marker(lines.all[at], mark, word) == length).collect();
        if alike.is_empty() { all } else { alike }
    };
    let Some(&end) = find(next.unwrap_or(lines.all.len()), '>', "REPLACE").first() else {
        return Err(match next {
            None => cut_off("its last block has no line \">>>>>>> REPLACE\""),
            Some(_) => lines.flaw(start, "starts a block that has no line \">>>>>>> REPLACE\"."),
        });
    };
    match find(end, '=', "")[..] {
        [divider] => Ok((divider, end)),
        [] => Err(lines.flaw(start, "starts a block that has no line \"=======\".")),
        [_, second, ..] => Err(lines.flaw(second, "is a second divider in its block. If one is part of the text, give the block's own three markers nine marks each.")),
    }
}

/// The path that the text before a block gives it. With none it is the block before's, unless that text speaks of another.
fn path_before<'a>(before: &[&'a str], previous: Option<&'a str>) -> Option<&'a str> {
    let bare =
        |text: &'a str| text.trim().trim_start_matches("# ").trim_matches(['`', '*', '"', ':', ',', ' ']);
    let is_file = |word: &str| word.trim_end_matches('.').contains(['.', '/']);
    let Some(line) = before.iter().rev().find(|line| !is_fence(line) && !line.trim().is_empty()) else {
        return previous;
    };
    let name = bare(line.trim_start_matches('#'));
    let is_sentence = name.ends_with(['.', '!', '?'])
        || line.trim_end().ends_with(':') && (name.contains(' ') || !is_file(name));
    if !is_sentence
        && !name.is_empty()
        && (!name.contains(' ') || name.rsplit(' ').next().is_some_and(is_file) && !name.contains('`'))
    {
        return Some(name);
    }
    let mut named = name.split(' ').map(|word| bare(word.trim_end_matches('.'))).filter(|word| is_file(word));
    previous.filter(|previous| named.all(|word| word == *previous))
}
