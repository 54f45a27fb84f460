//! OpenAI's `apply_patch` format.
//!
//! ```text
//! patch  = "*** Begin Patch" ["*** Environment ID: " id] file+ "*** End Patch"
//! file   = "*** Add File: " path ("+" text)*
//!        | "*** Delete File: " path
//!        | "*** Update File: " path ["*** Move to: " path] hunk*
//! hunk   = ("@@" [anchor])* ((" " | "-" | "+") text)+ ["*** End of File"]
//! ```

use std::ops::Range;

use super::hunk::{PatchHunk, Sign};
use super::lines::{BEGIN, END, Lines, cut_off, starred};
use super::names::{is_same_file, side};
use super::operation::{PatchAction, PatchOperation};
use crate::Result;

const END_OF_FILE: &str = "*** End of File";
const MOVE: &str = "*** Move to:";
const FILES: [(&str, PatchAction); 3] = [
    ("*** Add File:", PatchAction::Write),
    ("*** Delete File:", PatchAction::Delete),
    ("*** Update File:", PatchAction::Edit),
];

pub(super) fn starts(line: &str) -> bool {
    marker(line) == BEGIN || file_header(line).is_some()
}

fn marker(line: &str) -> &str {
    starred(line).trim_start()
}

fn file_header(line: &str) -> Option<(PatchAction, &str)> {
    FILES.iter().find_map(|&(start, action)| Some((action, marker(line).strip_prefix(start)?.trim())))
}

pub(super) fn parse(lines: &Lines<'_>) -> Result<Vec<PatchOperation>> {
    let (mut operations, mut from) = (Vec::new(), 0);
    while let Some(start) = (from..lines.all.len()).find(|&at| starts(lines.all[at])) {
        lines.check_prose(from..start)?;
        // An indented marker may be a context line of a file that is about patches.
        let is_end = |at: &usize| starred(lines.all[*at]) == END;
        let next = (start + 1..lines.all.len())
            .find(|&at| starred(lines.all[at]) == BEGIN)
            .unwrap_or(lines.all.len());
        let end =
            (start..next).find(is_end).or_else(|| (start..next).rfind(|&at| marker(lines.all[at]) == END));
        let end = end.ok_or_else(|| cut_off(format_args!("it has no line \"{END}\"")))?;
        operations.extend(files(lines, start + usize::from(marker(lines.all[start]) == BEGIN)..end)?);
        from = end + 1;
    }
    // A repeated end marker is harmless.
    let rest = (from..lines.all.len()).find(|&at| !["", END].contains(&marker(lines.all[at])));
    lines.check_prose(rest.unwrap_or(lines.all.len())..lines.all.len()).map(|()| operations)
}

fn files(lines: &Lines<'_>, body: Range<usize>) -> Result<Vec<PatchOperation>> {
    // Codex names the machine to patch. A workspace is on only one, so the line is ignored.
    let is_filler = |line: &str| line.is_empty() || line.starts_with("*** Environment ID:");
    let Some(mut at) = body.clone().find(|&at| !is_filler(lines.all[at].trim())) else {
        return Ok(Vec::new());
    };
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
    let (mut operation, header) = (PatchOperation::new(action, path), body.start - 1);
    if let Some(to) = lines.all[body.clone()]
        .first()
        .and_then(|line| marker(line).strip_prefix(MOVE))
        .filter(|_| action == PatchAction::Edit)
    {
        (operation.op, operation.to) = (PatchAction::Move, Some(to.trim().to_owned()));
        body.start += 1;
    }
    body.start = after_names(lines, &operation, body.clone())?;
    if action == PatchAction::Write {
        return added_text(lines, body).map(|text| PatchOperation::write(path, text));
    }
    operation.hunks = hunks(lines, body.clone())?;
    let rest = match &operation.hunks[..] {
        // Codex accepts no move without a hunk, so its models send a context-only one.
        hunks if operation.op != PatchAction::Edit || !hunks.iter().all(PatchHunk::is_context) => {
            return Ok(operation);
        }
        [] => "has no hunk. Add \"@@\" and lines that start with \" \", \"-\" or \"+\".",
        _ => "has no line that starts with \"-\" or \"+\", so it would change nothing.",
    };
    Err(lines.flaw(header, rest))
}

/// Skips a unified diff header that only repeats the section's file name. Returns the next line.
fn after_names(lines: &Lines<'_>, operation: &PatchOperation, body: Range<usize>) -> Result<usize> {
    let is_gits = |line: &str| {
        ["diff --git ", "index ", "new file mode 100644"].iter().any(|start| line.starts_with(start))
    };
    let at = body.clone().find(|&at| !is_gits(lines.all[at])).unwrap_or(body.end);
    let names =
        |(at, sign): (usize, &str)| Some(side(lines.get(at).filter(|_| at < body.end)?.strip_prefix(sign)?));
    let [Some(old), Some(new)] = [(at, "--- "), (at + 1, "+++ ")].map(names) else { return Ok(body.start) };
    let is_own = |(name, exists): (String, bool), path: &str| match exists {
        true => is_same_file(&name, path),
        false => matches!(operation.op, PatchAction::Write | PatchAction::Delete),
    };
    match is_own(old, &operation.path) && is_own(new, operation.to.as_ref().unwrap_or(&operation.path)) {
        true => Ok(at + 2),
        false if lines.get(at + 2).is_some_and(|next| next.starts_with("@@")) => {
            Err(lines.flaw(at, "starts a header that names another file than its section does. Leave the \"---\" and \"+++\" lines out."))
        }
        false => Ok(body.start),
    }
}

fn added_text(lines: &Lines<'_>, body: Range<usize>) -> Result<String> {
    let is_filler = |at: &usize| ["", END_OF_FILE].contains(&marker(lines.all[*at]));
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
        hunks.extend((hunk.lines.len() > hunk.loose_lines).then_some(PatchHunk { source, ..hunk }));
    };
    let is_addition = |from: usize| {
        let mut own = lines.all[from..body.end].iter().take_while(|line| !line.starts_with(['@', '*']));
        own.all(|line| line.is_empty() || line.starts_with('+'))
    };
    for at in body.clone() {
        let line = lines.all[at];
        if line.starts_with("@@") {
            // An empty line between two bare `@@` is the only context that the pure addition after it has.
            let keeps_empty = line.trim_end() == "@@"
                && (hunk.lines.len(), hunk.anchors.len(), hunk.loose_lines) == (1, 0, 1)
                && at >= body.start + 2
                && lines.all[at - 2].trim_end() == "@@"
                && is_addition(at + 1);
            if hunk.lines.len() > hunk.loose_lines {
                close(&mut hunk, at);
            }
            let outer = std::mem::replace(&mut hunk, PatchHunk::under(line)).anchors;
            hunk.anchors.splice(..0, outer);
            if keeps_empty {
                hunk.push(Sign::Kept, "");
            }
        } else if starred(line) == END_OF_FILE || marker(line) == END_OF_FILE && at + 1 == body.end {
            hunk.at_end = true;
            close(&mut hunk, at + 1);
        } else if line.starts_with("\\ ") {
            hunk.end_without_newline();
        } else if hunk.push_signed(line).is_none() {
            return Err(lines.unsigned(at));
        }
    }
    close(&mut hunk, body.end);
    Ok(hunks)
}
