//! Detects a patch's format, and hands the patch to that format's parser.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;

use super::hunk::PatchFormat;
use super::lines::{BEGIN, END, Lines, invalid, margin_of, starred};
use super::operation::{PatchAction, PatchOperation};
use super::{search_replace, unified, v4a};
use crate::text::Text;
use crate::{Result, limits};

/// The most sections for one file that are applied separately.
const MOST_SECTIONS: usize = 100;

/// Options of [`parse_patch`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct PatchOptions {
    /// Default: what the patch's own markers tell.
    pub format: Option<PatchFormat>,
}

/// What a patch would do to each file, in its order. Nothing is read or written.
///
/// # Errors
/// [`Reason::InvalidPatch`](crate::Reason::InvalidPatch), for one that is malformed, binary or cut off.
pub fn parse_patch(patch: &str, options: &PatchOptions) -> Result<Vec<PatchOperation>> {
    Patch::parse(patch, options.format).map(|patch| patch.operations)
}

pub(crate) struct Patch<'a> {
    /// The patch without any BOM, indentation or CRs added in transit. A hunk's `source` indexes this.
    pub(crate) text: Cow<'a, str>,
    pub(crate) format: PatchFormat,
    pub(crate) operations: Vec<PatchOperation>,
}

impl<'a> Patch<'a> {
    pub(crate) fn parse(sent: &'a str, format: Option<PatchFormat>) -> Result<Self> {
        limits::check_text("The patch", Text::Utf8(sent))?;
        let sent = Lines::new(sent.strip_prefix('\u{FEFF}').unwrap_or(sent));
        let format = format.or(sent.is_mail().then_some(PatchFormat::Unified));
        let told = |at: usize| match sent.all[at] {
            line if v4a::starts(line) && !wraps_another_format(&sent, at) => Some((at, PatchFormat::V4a)),
            line if search_replace::starts(line) => Some((at, PatchFormat::SearchReplace)),
            // A commit's message is indented, and may quote a diff.
            line if sent.is_mail() && !margin_of(line).is_empty() => None,
            _ => unified::starts_indented(&sent, at).then_some((at, PatchFormat::Unified)),
        };
        let mut markers = (0..sent.all.len()).filter_map(told);
        let (first, format) = markers
            .find(|&(_, told)| format.is_none_or(|format| format == told))
            .ok_or_else(|| no_patch(format))?;
        let text = unpacked(&sent, first, format)?;
        let lines = Lines::new(&text);
        let operations = match format {
            PatchFormat::V4a => v4a::parse(&lines),
            PatchFormat::Unified => unified::parse(&lines),
            PatchFormat::SearchReplace => search_replace::parse(&lines),
        }?;
        if operations.is_empty() {
            return Err(invalid("The patch names no file. Send at least one."));
        }
        limits::check_count(
            "hunks",
            operations.iter().map(|operation| operation.hunks.len()).sum(),
            limits::EDITS,
        )?;
        Ok(Self { text, format, operations: joined(operations) })
    }
}

/// Merges the sections of a file that has very many and is only edited, since each section rereads the file.
fn joined(operations: Vec<PatchOperation>) -> Vec<PatchOperation> {
    let mut counts = HashMap::<String, Option<usize>>::new();
    for PatchOperation { op, path, to, executable, .. } in
        operations.iter().filter(|_| operations.len() > MOST_SECTIONS)
    {
        for path in to.iter().chain([path]) {
            let count = counts.entry(path.clone()).or_insert(Some(0));
            *count =
                count.map(|count| count + 1).filter(|_| *op == PatchAction::Edit && executable.is_none());
        }
    }
    let (mut kept, mut firsts) = (Vec::<PatchOperation>::new(), HashMap::new());
    for operation in operations {
        let is_joined = counts.get(&operation.path) > Some(&Some(MOST_SECTIONS));
        match is_joined
            .then(|| *firsts.entry(operation.path.clone()).or_insert(kept.len()))
            .and_then(|first| kept.get_mut(first))
        {
            Some(first) => {
                first.hunks.extend(operation.hunks);
                (first.blobs, first.may_be_cut) = (None, operation.may_be_cut);
            }
            None => kept.push(operation),
        }
    }
    kept
}

/// Models also put V4A's begin and end markers around a unified diff.
fn wraps_another_format(sent: &Lines<'_>, at: usize) -> bool {
    starred(sent.all[at]).trim_start() == BEGIN
        && (at + 1..sent.all.len())
            .find(|&next| !sent.all[next].trim().is_empty())
            .is_some_and(|next| unified::starts_indented(sent, next))
}

/// Strips the indentation and CR that the first marker has from every line: they were added in transit.
fn unpacked<'a>(sent: &Lines<'a>, first: usize, format: PatchFormat) -> Result<Cow<'a, str>> {
    let (margin, has_cr) = (margin_of(sent.all[first]), sent.all[first].ends_with('\r'));
    let lacks_margin = |&at: &usize| !sent.all[at].starts_with(margin) && !sent.all[at].trim().is_empty();
    let margin = match format {
        _ if margin.is_empty() => margin,
        // Each block has its own indentation, which its parser strips.
        PatchFormat::SearchReplace => "",
        PatchFormat::V4a => {
            let end = (first..sent.all.len()).rfind(|&at| starred(sent.all[at]).trim_start() == END);
            if (first..end.unwrap_or(first)).any(|at| lacks_margin(&at)) { "" } else { margin }
        }
        PatchFormat::Unified => {
            let is_part = |&at: &usize| {
                sent.all[at].starts_with([' ', '@']) && sent.all[at - 1].starts_with(margin)
                    || sent.looks_changed(at)
            };
            match (first..sent.all.len()).filter(lacks_margin).find(is_part) {
                Some(at) => {
                    return Err(sent.flaw(
                        at,
                        "is indented less than the diff's first line. Send the diff with no indentation.",
                    ));
                }
                None => margin,
            }
        }
    };
    if margin.is_empty() && !has_cr {
        return Ok(sent.text.into());
    }
    let lines = sent.text.split_inclusive('\n').map(|line| line.strip_prefix(margin).unwrap_or(line));
    let text: String = lines.collect();
    Ok(if has_cr { text.replace("\r\n", "\n").trim_end_matches('\r').to_owned() } else { text }.into())
}

fn no_patch(format: Option<PatchFormat>) -> crate::Error {
    let forms = [
        (
            PatchFormat::V4a,
            "\"*** Begin Patch\", then \"*** Update File: path\" and its hunks, then \"*** End Patch\"",
        ),
        (PatchFormat::Unified, "a unified diff, with \"--- a/path\", \"+++ b/path\" and \"@@\" hunks"),
        (
            PatchFormat::SearchReplace,
            "a path and then \"<<<<<<< SEARCH\", \"=======\" and \">>>>>>> REPLACE\" blocks",
        ),
    ];
    let wanted: Vec<_> = forms
        .iter()
        .filter(|(own, _)| format.is_none_or(|format| format == *own))
        .map(|form| form.1)
        .collect();
    invalid(format_args!("The text holds no patch. Send {}.", wanted.join("; or ")))
}
