//! OpenAI's `apply_patch` format.
//!
//! ```text
//! patch  = "*** Begin Patch" file+ "*** End Patch"
//! file   = "*** Add File: " path ("+" text)*
//!        | "*** Delete File: " path
//!        | "*** Update File: " path ["*** Move to: " path] hunk*
//! hunk   = ("@@" [anchor])* ((" " | "-" | "+") text)+ ["*** End of File"]
//! ```

use std::ops::Range;

use super::hunk::{PatchHunk, Sign, anchor, numbers};
use super::lines::{Lines, cut_off};
use super::operation::{PatchAction, PatchOperation};
use crate::Result;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const END_OF_FILE: &str = "*** End of File";
const MOVE: &str = "*** Move to:";
const FILES: [(&str, PatchAction); 3] = [
    ("*** Add File:", PatchAction::Write),
    ("*** Delete File:", PatchAction::Delete),
    ("*** Update File:", PatchAction::Edit),
];

pub(super) fn starts(line: &str) -> bool {
    line.trim() == BEGIN || file_header(line).is_some()
}

fn file_header(line: &str) -> Option<(PatchAction, &str)> {
    FILES.iter().find_map(|&(marker, action)| Some((action, line.trim().strip_prefix(marker)?.trim())))
}

pub(super) fn parse(lines: &Lines<'_>) -> Result<Vec<PatchOperation>> {
    let (mut operations, mut from) = (Vec::new(), 0);
    while let Some(start) = (from..lines.all.len()).find(|&at| starts(lines.all[at])) {
        lines.check_prose(if from == 0 { 0..0 } else { from..start })?;
        // A padded marker may be a kept line of a file that is about patches.
        let is_end = |at: &usize| lines.all[*at].trim_end() == END;
        let next = (start + 1..lines.all.len())
            .find(|&at| lines.all[at].trim_end() == BEGIN)
            .unwrap_or(lines.all.len());
        let end =
            (start..next).find(is_end).or_else(|| (start..next).rfind(|&at| lines.all[at].trim() == END));
        let end = end.ok_or_else(|| cut_off(format_args!("it has no line \"{END}\"")))?;
        operations.extend(files(lines, start + usize::from(lines.all[start].trim() == BEGIN)..end)?);
        from = end + 1;
    }
    // A last marker that is only sent twice drops nothing.
    let rest = (from..lines.all.len()).find(|&at| !["", END].contains(&lines.all[at].trim()));
    lines.check_prose(rest.unwrap_or(lines.all.len())..lines.all.len()).map(|()| operations)
}

fn files(lines: &Lines<'_>, body: Range<usize>) -> Result<Vec<PatchOperation>> {
    let is_blank = |at: &usize| lines.all[*at].trim().is_empty();
    let Some(mut at) = body.clone().find(|at| !is_blank(at)) else { return Ok(Vec::new()) };
    let (mut operations, is_padded) = (Vec::new(), lines.all[at].starts_with(' '));
    while at < body.end {
        let headers = "\"*** Add File: \", \"*** Update File: \" or \"*** Delete File: \" and a path";
        let header = file_header(lines.all[at]).filter(|(_, path)| !path.is_empty());
        let (action, path) = header.ok_or_else(|| lines.flaw(at, format_args!("must be {headers}.")))?;
        let is_header = |&next: &usize| {
            let may_be_kept = action == PatchAction::Edit && !is_padded && lines.all[next].starts_with(" *");
            file_header(lines.all[next]).is_some() && !may_be_kept
        };
        let end = (at + 1..body.end).find(is_header).unwrap_or(body.end);
        operations.push(file(lines, action, path, at + 1..end)?);
        at = end;
    }
    Ok(operations)
}

/// One file's operation, from the lines after its header.
fn file(
    lines: &Lines<'_>,
    action: PatchAction,
    path: &str,
    mut body: Range<usize>,
) -> Result<PatchOperation> {
    let mut operation = PatchOperation::new(action, path);
    if action == PatchAction::Write {
        return added_text(lines, body).map(|text| PatchOperation::write(path, text));
    } else if let Some(to) = lines.all[body.clone()]
        .first()
        .and_then(|line| line.trim().strip_prefix(MOVE))
        .filter(|_| action == PatchAction::Edit)
    {
        (operation.op, operation.to) = (PatchAction::Move, Some(to.trim().to_owned()));
        body.start += 1;
    }
    operation.hunks = hunks(lines, body.clone())?;
    if operation.op == PatchAction::Edit && operation.hunks.is_empty() {
        return Err(lines.flaw(
            body.start - 1,
            "has no hunk. Add \"@@\" and lines that start with \" \", \"-\" or \"+\".",
        ));
    }
    Ok(operation)
}

fn added_text(lines: &Lines<'_>, body: Range<usize>) -> Result<String> {
    let is_filler = |at: &usize| ["", END_OF_FILE].contains(&lines.all[*at].trim());
    let end = body.clone().rfind(|at| !is_filler(at)).map_or(body.start, |last| last + 1);
    let start = body.start + usize::from(body.start < end && lines.all[body.start].starts_with("@@"));
    let line = |at: usize| match lines.all[at].strip_prefix('+') {
        None if !lines.all[at].is_empty() => {
            Err(lines.flaw(at, "must start with \"+\", as each line of a new file does."))
        }
        text => Ok(format!("{}\n", text.unwrap_or_default())),
    };
    (start..end).map(line).collect()
}

fn hunks(lines: &Lines<'_>, body: Range<usize>) -> Result<Vec<PatchHunk>> {
    let (mut hunks, mut hunk, mut start) = (Vec::new(), PatchHunk::default(), body.start);
    let mut close = |hunk: &mut PatchHunk, end: usize| {
        let (source, hunk) = (lines.span(std::mem::replace(&mut start, end)..end), std::mem::take(hunk));
        // Lines that are only kept, with no change, lead the way as an anchor does.
        hunks.extend((hunk.lines.len() > hunk.loose_lines).then_some(PatchHunk { source, ..hunk }));
    };
    for at in body.clone() {
        let line = lines.all[at];
        if line.starts_with("@@") {
            if hunk.lines.len() > hunk.loose_lines {
                close(&mut hunk, at);
            }
            hunk = PatchHunk {
                anchors: hunk.anchors,
                line: numbers(line).map(|(line, _)| line),
                ..PatchHunk::default()
            };
            hunk.anchors.extend(anchor(line));
        } else if line.trim_end() == END_OF_FILE || line.trim() == END_OF_FILE && at + 1 == body.end {
            hunk.at_end = true;
            close(&mut hunk, at + 1);
        } else if line.starts_with("\\ ") {
            hunk.end_without_newline();
        } else if hunk.push_signed(line).is_none() {
            return Err(
                lines.flaw(at, "must start with \" \" to keep it, \"-\" to remove it or \"+\" to add it.")
            );
        }
    }
    close(&mut hunk, body.end);
    if !hunks.is_empty() && hunks.iter().all(|hunk| hunk.lines.iter().all(|line| line.sign == Sign::Kept)) {
        return Err(lines.flaw(
            body.start - 1,
            "has no line that starts with \"-\" or \"+\", so it would change nothing.",
        ));
    }
    Ok(hunks)
}
