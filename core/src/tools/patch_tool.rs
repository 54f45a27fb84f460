//! The `apply_patch` tool: a whole patch, or one operation of OpenAI's Responses API.

use schemars::JsonSchema;
use serde::Deserialize;

use super::deed::{Deed, Voice};
use super::operation::{Context, Output};
use crate::input::With;
use crate::workspace::{ApplyPatch, WriteOptions};
use crate::{Error, PatchFormat, PatchOptions, Reason, Result, parse_patch};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Call {
    patch: Option<String>,
    #[schemars(skip)]
    format: Option<PatchFormat>,
    #[schemars(skip)]
    operation: Option<FileOperation>,
}

#[derive(Deserialize)]
struct FileOperation {
    #[serde(rename = "type")]
    kind: Kind,
    path: String,
    diff: Option<String>,
    move_to: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Kind {
    #[serde(rename = "create_file")]
    Create,
    #[serde(rename = "update_file")]
    Update,
    #[serde(rename = "delete_file")]
    Delete,
}

pub(super) fn apply_patch(
    context: &Context<'_>,
    With(call, options): With<Call, WriteOptions>,
) -> Result<Output> {
    let request = match (call.patch.filter(|patch| !patch.is_empty()), call.operation) {
        (Some(patch), None) => ApplyPatch { patch, format: call.format },
        (None, Some(operation)) => operation.as_patch()?,
        _ => return Err(Error::invalid("Send the whole patch as `patch`.")),
    };
    context.act(Deed::Patch(request), Voice::Patch, options)
}

impl FileOperation {
    fn as_patch(&self) -> Result<ApplyPatch> {
        let Self { kind, path, diff, move_to } = self;
        let header = format!("*** {} File: {path}", ["Add", "Update", "Delete"][*kind as usize]);
        let move_to = move_to.as_ref().filter(|to| !to.is_empty() && *kind == Kind::Update);
        let diff = diff.as_deref().filter(|_| *kind != Kind::Delete).unwrap_or_default();
        // Models wrap a diff in the headers that the operation stands for.
        let has_names = diff.starts_with("diff --git ")
            || diff.starts_with("--- ") && diff.lines().nth(1).is_some_and(|line| line.starts_with("+++ "));
        let body = diff.split_terminator('\n').skip_while(|line| has_names && !line.starts_with("@@"));
        let body =
            body.filter(|line| !["*** Begin Patch", "*** End Patch", &header].contains(&line.trim_end()));
        let lines = ["*** Begin Patch".to_owned(), header.clone()]
            .into_iter()
            .chain(move_to.map(|to| format!("*** Move to: {to}")));
        let patch: String = lines
            .chain(body.map(str::to_owned))
            .chain(["*** End Patch".to_owned()])
            .map(|line| line + "\n")
            .collect();
        // A host may have approved the operation by its paths, so its diff must name no others.
        match &parse_patch(&patch, &PatchOptions { format: Some(PatchFormat::V4a) })?[..] {
            [only] if only.path == *path && only.to.as_ref() == move_to => {
                Ok(ApplyPatch { patch, format: Some(PatchFormat::V4a) })
            }
            _ => Err(Error::unchanged(
                Reason::InvalidPatch,
                "An operation is for one file, and its `diff` has only that file's hunks.",
            )),
        }
    }
}
