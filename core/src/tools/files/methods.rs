//! The operations on a workspace whose Rust methods take plain arguments.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Result;
use crate::input::With;
use crate::tools::handler::Context;
use crate::workspace::{ApplyLsp, ChangeDiff, ChangeReceipt, Operation, PurgedHistory, WriteOptions};

/// Makes several operations as one change.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Apply {
    /// Each sees the files as those before it leave them.
    #[schemars(with = "Vec<crate::workspace::OperationFields>")]
    operations: Vec<Operation>,
}

pub(crate) fn apply(
    context: &Context<'_>,
    With(request, options): With<Apply, WriteOptions>,
) -> Result<ChangeReceipt> {
    context.workspace()?.apply(&request.operations, &options)
}

pub(crate) fn apply_lsp(
    context: &Context<'_>,
    With(request, options): With<ApplyLsp, WriteOptions>,
) -> Result<ChangeReceipt> {
    context.workspace()?.apply_lsp(&request, &options)
}

/// Takes a change back, as a new one.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Undo {
    /// Default: the latest that still stands and is no undo.
    change: Option<u64>,
}

pub(crate) fn undo(
    context: &Context<'_>,
    With(request, options): With<Undo, WriteOptions>,
) -> Result<ChangeReceipt> {
    context.workspace()?.undo(request.change, &options)
}

/// Shows what a change did.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct DiffChange {
    /// Its number.
    change: u64,
}

pub(crate) fn diff_change(context: &Context<'_>, request: DiffChange) -> Result<ChangeDiff> {
    context.workspace()?.diff_change(request.change)
}

/// Takes every text of some files out of the history.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct PurgeHistory {
    /// A file or a folder.
    path: String,
}

pub(crate) fn purge_history(context: &Context<'_>, request: PurgeHistory) -> Result<PurgedHistory> {
    context.workspace()?.purge_history(&request.path)
}
