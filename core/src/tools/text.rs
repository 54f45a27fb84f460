//! The tools that work on a text in their arguments, and keep nothing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::context::Context;
use crate::{AppliedEdit, FindOptions, FindResult, GuardOptions, Result, TextEdit, Unit};

#[derive(Deserialize, JsonSchema)]
pub(super) struct ApplyEdits {
    /// The original text.
    text: String,
    /// Spans that do not overlap, in any order.
    edits: Vec<TextEdit>,
    /// What offsets count. Default: codepoint.
    #[serde(default)]
    unit: Unit,
    /// The SHA-256 that the whole text must have.
    expected_sha256: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Edited {
    text: String,
    applied: Vec<AppliedEdit>,
    original_sha256: String,
    result_sha256: String,
}

pub(super) fn apply_guarded_text_edits(_: &Context<'_>, request: ApplyEdits) -> Result<Edited> {
    let ApplyEdits { text, edits, unit, expected_sha256 } = request;
    let result = crate::apply_guarded_text_edits(&text, &edits, &GuardOptions { unit, expected_sha256 })?;
    Ok(Edited {
        applied: result.applied(),
        original_sha256: result.original_sha256().to_owned(),
        result_sha256: result.result_sha256().to_owned(),
        text: result.into_text(),
    })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct FindText {
    /// The text to search.
    text: String,
    /// The text to find.
    query: String,
    /// Read query as a regular expression.
    #[serde(default)]
    regex: bool,
    /// Match either case.
    #[serde(default)]
    ignore_case: bool,
    /// Most matches. Default: 100.
    limit: Option<usize>,
    /// What offsets count. Default: codepoint.
    #[serde(default)]
    unit: Unit,
}

/// Each match takes a few hundred bytes, so a request's size alone does not bound its answer.
const MOST_MATCHES: usize = 10_000;

pub(super) fn find_text(_: &Context<'_>, request: FindText) -> Result<FindResult> {
    let FindText { text, query, regex, ignore_case, limit, unit } = request;
    let limit = limit.unwrap_or(FindOptions::default().limit).min(MOST_MATCHES);
    crate::find_text(&text, &query, &FindOptions { regex, ignore_case, limit, unit })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ConvertOffsets {
    /// The text that they address.
    text: String,
    /// The offsets.
    offsets: Vec<usize>,
    /// What they count now.
    source: Unit,
    /// What they should count.
    target: Unit,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Offsets {
    offsets: Vec<usize>,
}

pub(super) fn convert_offsets(_: &Context<'_>, request: ConvertOffsets) -> Result<Offsets> {
    let ConvertOffsets { text, offsets, source, target } = request;
    Ok(Offsets { offsets: crate::convert_offsets(&text, &offsets, source, target)? })
}
