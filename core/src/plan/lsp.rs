//! The Language Server Protocol's text edits, which count lines and characters.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::guard::{Arranged, valid_spans};
use crate::change::ChangeSet;
use crate::change::context::guarded_edits;
use crate::text::Text;
use crate::text::lines::line_starts;
use crate::text::offsets::{BadOffset, Offset};
use crate::{Result, TextEdit, Unit, limits};

/// LSP's `Position`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LspPosition {
    /// From 0.
    pub line: usize,
    /// From 0. Past the line's end, it means that end.
    pub character: usize,
}

/// LSP's `Range`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LspRange {
    /// Where it starts.
    pub start: LspPosition,
    /// Where it ends.
    pub end: LspPosition,
}

/// LSP's `TextEdit`. Deserialize it from what the server sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LspTextEdit {
    /// What is replaced.
    pub range: LspRange,
    /// The literal new text.
    pub new_text: String,
    /// Not used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotation_id: Option<String>,
}

/// Options of [`edits_from_lsp`].
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct LspOptions {
    /// What the server's characters count, and the offsets that come out. Default: utf16.
    pub unit: Unit,
}

impl Default for LspOptions {
    fn default() -> Self {
        Self { unit: Unit::Utf16 }
    }
}

impl fmt::Display for LspPosition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}, character {}", self.line, self.character)
    }
}

/// Guarded edits that make a language server's `text_edits` to `text`.
///
/// # Errors
/// A range that runs backwards, starts past the end or splits a character; or an overlap.
pub fn edits_from_lsp(text: &str, text_edits: &[LspTextEdit], options: &LspOptions) -> Result<Vec<TextEdit>> {
    Ok(guarded_edits(text, &plan_lsp(text, text_edits, options.unit)?, options.unit))
}

pub(crate) fn plan_lsp(text: &str, edits: &[LspTextEdit], unit: Unit) -> Result<ChangeSet> {
    limits::check_text("The text", Text::Utf8(text))?;
    limits::check_count("edits", edits.len(), limits::EDITS)?;
    let starts: Vec<_> = line_starts(text).collect();
    let positions = positions(text, &starts, edits, unit);
    let position = |at: LspPosition| {
        positions[&at].ok_or_else(|| {
            format!(
                "{at} is inside a character when counted in {}. Set `unit` to the server's position encoding.",
                unit.plural()
            )
        })
    };
    let spans = edits.iter().map(|LspTextEdit { range: LspRange { start, end }, .. }| match () {
        () if start > end => Err(format!("its start, {start}, is after its end, {end}.")),
        // Servers name the end of a text that has no final newline by the line after it.
        () if start.line > starts.len() => Err(format!(
            "{start} is past the end of the text, whose last line is {}. Give the server this text, and ask again.",
            starts.len() - 1
        )),
        () => Ok(position(*start)?..position(*end)?),
    });
    let arranged = Arranged::new(valid_spans(spans)?);
    arranged.refuse_overlaps(|index, with| {
        format!("its range from {} overlaps edit {with}. Send one of the two.", edits[index].range.start)
    })?;
    arranged.change(text, |index| &edits[index].new_text)
}

/// The byte position of each edit's start and end, or none if it is inside a character. Each line is read once.
fn positions(
    text: &str,
    starts: &[usize],
    edits: &[LspTextEdit],
    unit: Unit,
) -> BTreeMap<LspPosition, Option<usize>> {
    let mut ends: Vec<_> = edits.iter().flat_map(|edit| [edit.range.start, edit.range.end]).collect();
    ends.sort_unstable();
    let mut positions = BTreeMap::new();
    for on_line in ends.chunk_by(|a, b| a.line == b.line) {
        let [start, end] = [0, 1]
            .map(|next| starts.get(on_line[0].line.saturating_add(next)).copied().unwrap_or(text.len()));
        let line = text[start..end].trim_end_matches(['\r', '\n']);
        let mut walker = Text::Utf8(line).walker(unit);
        positions.extend(on_line.iter().map(|&at| match walker(Offset(at.character)) {
            Ok(position) => (at, Some(start + position)),
            Err(BadOffset::PastEnd) => (at, Some(start + line.len())),
            Err(BadOffset::InsideCharacter) => (at, None),
        }));
    }
    positions
}
