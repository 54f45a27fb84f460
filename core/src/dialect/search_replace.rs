//! Aider's blocks.
//!
//! ```text
//! block = [path] [fence] [path] "<<<<<<< SEARCH" text* "=======" text* ">>>>>>> REPLACE"
//! ```

use std::ops::Range;

use super::hunk::PatchHunk;
use super::lines::{Lines, Wrapper, cut_off, is_fence};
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
    let mut wrapper = Wrapper::default();
    while let Some(start) = (from..lines.all.len()).find(|&at| starts(lines.all[at])) {
        pass_prose(lines, from..start, &mut wrapper)?;
        let (divider, end) = markers(lines, start)?;
        let path = path_before(&lines.all[from..start], operations.last().map(|last| &*last.path));
        // A file that is to be made cannot show that a word of prose is no path.
        let is_prose =
            |path: &str| path.contains(' ') || path.starts_with(char::is_uppercase) && !is_file(path);
        let path = path.filter(|path| divider > start + 1 || !is_prose(path));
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
    pass_prose(lines, from..lines.all.len(), &mut wrapper)?;
    match lines.all[from..].last() {
        Some(last) if last.starts_with("<<<") => Err(cut_off("it ends where another block starts")),
        _ => wrapper.check_closed().map(|()| operations),
    }
}

fn pass_prose<'a>(lines: &Lines<'a>, prose: Range<usize>, wrapper: &mut Wrapper<'a>) -> Result<()> {
    lines.all[prose.clone()].iter().for_each(|line| _ = wrapper.pass(line));
    lines.check_prose(prose)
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

fn is_file(word: &str) -> bool {
    let is_known = word.len() > 4 && word.ends_with("file")
        || ["LICENSE", "README", "NOTICE", "CODEOWNERS"].contains(&word);
    is_known || word.trim_end_matches('.').contains(['.', '/'])
}

fn bare(text: &str) -> &str {
    text.trim().trim_start_matches(['#', '-']).trim_matches(['`', '*', '"', ':', ',', ' '])
}

/// The path that a line gives, by itself or after a label such as `File:`, or in a fence's first line.
fn path_in(line: &str) -> Option<&str> {
    if is_fence(line) {
        return line
            .trim()
            .trim_start_matches(['`', '~'])
            .rsplit([' ', ':', '='])
            .next()
            .map(bare)
            .filter(|word| is_file(word));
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

/// The path that the text before a block gives it. With none it is the block before's, unless that text speaks of another.
fn path_before<'a>(before: &[&'a str], previous: Option<&'a str>) -> Option<&'a str> {
    let filled = || before.iter().rev().copied().filter(|line| !line.trim().is_empty());
    let nearest = filled().position(|line| !is_fence(line)).unwrap_or(before.len());
    let further =
        || filled().take(nearest + 2).filter_map(path_in).find(|path| is_file(path) && !path.contains(' '));
    let mut named = filled()
        .flat_map(str::split_whitespace)
        .map(|word| bare(word.trim_end_matches('.')))
        .filter(|word| is_file(word));
    filled()
        .take(nearest + 1)
        .find_map(path_in)
        .or_else(further)
        .or_else(|| previous.filter(|previous| named.all(|word| word == *previous)))
}
