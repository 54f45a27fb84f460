//! The operations on a text, which keep nothing. A tool has the text in its arguments; for a host's
//! function, whose handler ends in `_in`, it is in the context.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::handler::Context;
use crate::{
    AnyEdit, AppliedEdit, FindOptions, FindResult, GuardOptions, GuardedSplices, LspOptions, LspTextEdit,
    Result, SpliceOptions, TextEdit, TextSplice, TextWindow, Unit, WindowOptions,
};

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

pub(super) fn read_window_in(context: &Context<'_>, options: WindowOptions) -> Result<TextWindow> {
    crate::read_window(context.text, &options)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Find {
    query: String,
    options: Option<FindOptions>,
}

pub(super) fn find_text_in(context: &Context<'_>, Find { query, options }: Find) -> Result<FindResult> {
    crate::find_text(context.text, &query, &options.unwrap_or_default())
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Convert {
    offsets: Vec<usize>,
    source: Unit,
    target: Unit,
}

pub(super) fn convert_offsets_in(context: &Context<'_>, request: Convert) -> Result<Vec<usize>> {
    crate::convert_offsets(context.text, &request.offsets, request.source, request.target)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Guard {
    splices: Vec<TextSplice>,
    options: Option<SpliceOptions>,
}

pub(super) fn guard_edits_in(
    context: &Context<'_>,
    Guard { splices, options }: Guard,
) -> Result<GuardedSplices> {
    crate::guard_edits(context.text, &splices, &options.unwrap_or_default())
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct FromLsp {
    text_edits: Vec<LspTextEdit>,
    options: Option<LspOptions>,
}

pub(super) fn edits_from_lsp_in(context: &Context<'_>, request: FromLsp) -> Result<Vec<TextEdit>> {
    crate::edits_from_lsp(context.text, &request.text_edits, &request.options.unwrap_or_default())
}

/// The options of a function whose only one is the unit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct UnitOptions {
    /// What offsets count, in and out.
    pub(crate) unit: Unit,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Rebase {
    base: String,
    current: String,
    #[schemars(with = "Vec<crate::edit::forms::AnyEditFields>")]
    edits: Vec<AnyEdit>,
    options: Option<UnitOptions>,
}

#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub(super) struct Rebased(#[schemars(with = "Vec<serde_json::Value>")] Vec<AnyEdit>);

pub(super) fn rebase_edits_in(
    _: &Context<'_>,
    Rebase { base, current, edits, options }: Rebase,
) -> Result<Rebased> {
    crate::rebase_edits(&base, &current, &edits, options.unwrap_or_default().unit).map(Rebased)
}

pub(super) fn parse_patch_in(
    context: &Context<'_>,
    options: crate::PatchOptions,
) -> Result<Vec<crate::PatchOperation>> {
    crate::parse_patch(context.text, &options)
}
