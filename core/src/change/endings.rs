//! Gives new text the line endings of the document that it goes into.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::sequence::{gaps, hunks};

/// How the line breaks of a STRING edit are read: as they are sent, or as standing for the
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

/// `new` as it replaces `old`: a kept or changed line has its old ending, an added one its
/// neighbour's. `beside` is the ending of the line in which `old` stops, or failing that of the one
/// before. Where the document has no ending to follow, `new` stays as it was sent.
pub(crate) fn with_endings_of<'a>(old: &str, beside: Option<&'static str>, new: &'a str) -> Cow<'a, str> {
    if !new.contains('\n') {
        return new.into();
    }
    let ((old_lines, mut endings), (new_lines, _)) = (split(old), split(new));
    let Some(last) = beside.or(endings.last().copied()) else { return new.into() };
    if endings.iter().all(|&ending| ending == last) {
        return new_lines.join(last).into();
    }
    endings.push(last);
    let changed = hunks(&old_lines, &new_lines);
    let kept: Vec<_> = gaps(changed.iter().cloned(), old_lines.len(), new_lines.len()).collect();
    let mut chosen = vec![None; new_lines.len()];
    for (from, to) in changed.into_iter().chain(kept).flat_map(|part| part.old.zip(part.new)) {
        chosen[to] = Some(endings[from]);
    }
    let (mut text, mut ending) = (String::with_capacity(new.len() + new_lines.len()), endings[0]);
    for (line, chosen) in new_lines.iter().zip(chosen) {
        ending = chosen.unwrap_or(ending);
        text.extend([line, ending]);
    }
    text.truncate(text.len() - ending.len());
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
