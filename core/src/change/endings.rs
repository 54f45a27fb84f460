//! Gives new text the line endings of the document that it goes into.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::token_diff::{gaps, hunks};

/// How the line breaks of a STRING edit are read: as they are sent, or as matching the
/// document's own LF or CRLF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "a variant's doc comment would split the tools' schema into one branch each")]
#[non_exhaustive]
pub enum LineEndings {
    #[default]
    Exact,
    Document,
}

pub(crate) fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains("\r\n") { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// Whether the text uses lone CRs as line endings. A single CR in the middle may be a stray, and does not count.
pub(crate) fn has_cr_endings(text: &str) -> bool {
    !text.contains('\n') && (text.ends_with('\r') || text.matches('\r').nth(1).is_some())
}

/// The text with LFs, if its line endings are lone CRs. Every offset stays.
#[cfg(feature = "workspace")]
pub(crate) fn without_cr_endings(text: &str) -> Cow<'_, str> {
    if has_cr_endings(text) { text.replace('\r', "\n").into() } else { text.into() }
}

/// The text with an LF for each line ending of its own kind.
#[cfg(feature = "workspace")]
pub(crate) fn with_only_lf(text: &str) -> Cow<'_, str> {
    if has_cr_endings(text) { without_cr_endings(text) } else { with_lf(text) }
}

/// The line ending that the text ends with.
#[cfg(feature = "workspace")]
pub(crate) fn final_ending(text: &str) -> Option<&'static str> {
    ["\r\n", "\n", "\r"].into_iter().find(|ending| text.ends_with(ending))
}

/// The text with a CR for each bare LF.
pub(crate) fn with_cr(text: &str) -> String {
    let (lines, endings) = split(text);
    let endings = endings.into_iter().map(|ending| if ending == "\n" { "\r" } else { ending }).chain([""]);
    lines.into_iter().zip(endings).flat_map(<[&str; 2]>::from).collect()
}

/// Converts the bare LFs in `new`, which replaces `old`: a kept or changed line gets its old ending, and an added line
/// its neighbour's. CRLFs stay. `beside` is the ending of the line in which `old` stops, or else of the line before. If
/// the document has no ending to copy, `new` is returned as it is.
pub(crate) fn with_endings_of<'a>(old: &str, beside: Option<&'static str>, new: &'a str) -> Cow<'a, str> {
    if !new.contains('\n') {
        return new.into();
    }
    let ((old_lines, mut endings), (new_lines, sent)) = (split(old), split(new));
    let Some(last) = beside.or(endings.last().copied()) else { return new.into() };
    endings.push(last);
    let mut chosen = vec![None; new_lines.len()];
    if endings.iter().any(|&ending| ending != last) {
        let changed = hunks(&old_lines, &new_lines);
        let kept: Vec<_> = gaps(changed.iter().cloned(), old_lines.len(), new_lines.len()).collect();
        for (from, to) in changed.into_iter().chain(kept).flat_map(|part| part.old.zip(part.new)) {
            chosen[to] = Some(endings[from]);
        }
    }
    let (mut text, mut ending) = (String::with_capacity(new.len() + new_lines.len()), endings[0]);
    for ((line, chosen), sent) in new_lines.iter().zip(chosen).zip(sent.into_iter().chain([""])) {
        ending = chosen.unwrap_or(ending);
        text.extend([*line, if sent == "\n" { ending } else { sent }]);
    }
    text.into()
}

/// The lines without their endings, and the endings between them.
fn split(text: &str) -> (Vec<&str>, Vec<&'static str>) {
    let mut lines: Vec<_> = text.split('\n').collect();
    let ended = lines.len() - 1;
    let take_ending = |line: &mut &str| match line.strip_suffix('\r') {
        Some(rest) => {
            *line = rest;
            "\r\n"
        }
        None => "\n",
    };
    let endings = lines[..ended].iter_mut().map(take_ending).collect();
    (lines, endings)
}
