//! The `apply_patch` tool: a whole patch, or one operation of OpenAI's Responses API.

use schemars::JsonSchema;
use serde::Deserialize;

use super::request::{ToolStyle, WriteRequest};
use crate::input::With;
use crate::tools::context::{Context, Output};
use crate::workspace::{ApplyPatch, WriteOptions};
use crate::{Error, PatchFormat, PatchOptions, Reason, Result, parse_patch};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Call {
    patch: Option<String>,
    #[schemars(skip)]
    format: Option<PatchFormat>,
    #[schemars(skip)]
    operation: Option<FileOperation>,
    /// The file of a patch that names none.
    #[schemars(skip)]
    path: Option<String>,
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

pub(crate) fn apply_patch(
    context: &Context<'_>,
    With(call, options): With<Call, WriteOptions>,
) -> Result<Output> {
    let request = match (call.patch.filter(|patch| !patch.is_empty()), call.operation) {
        (Some(patch), None) => match call.path.filter(|path| !path.is_empty()) {
            Some(path) => for_path(patch, path)?,
            None => ApplyPatch { patch, format: call.format },
        },
        (None, Some(operation)) => operation.as_patch()?,
        _ => return Err(Error::invalid("Send the whole patch as `patch`.")),
    };
    context.execute_write(WriteRequest::Patch(request), ToolStyle::Patch, options)
}

/// A patch that came with a path: it names that file itself, or else it is that file's blocks or hunks.
fn for_path(patch: String, path: String) -> Result<ApplyPatch> {
    let parse = |patch: &str| parse_patch(patch, &PatchOptions::default());
    match parse(&patch) {
        Ok(all)
            if all.iter().any(|own| own.path.trim_start_matches("./") == path.trim_start_matches("./")) =>
        {
            Ok(ApplyPatch::new(patch))
        }
        Ok(_) => Err(Error::unchanged(
            Reason::InvalidPatch,
            "The patch names another file than `path` does. Send it without `path`.",
        )),
        Err(_) if patch.lines().any(|line| line.trim_end().ends_with(" SEARCH")) => {
            Ok(ApplyPatch::new(format!("{path}\n{patch}")))
        }
        Err(_) => FileOperation { kind: Kind::Update, path, diff: Some(patch), move_to: None }.as_patch(),
    }
}

impl FileOperation {
    fn as_patch(&self) -> Result<ApplyPatch> {
        let Self { kind, path, diff, move_to } = self;
        let header = format!("*** {} File: {path}", ["Add", "Update", "Delete"][*kind as usize]);
        let move_to = move_to.as_ref().filter(|to| !to.is_empty() && *to != path);
        let diff = diff.as_deref().filter(|_| *kind != Kind::Delete).unwrap_or_default();
        if move_to.is_some() && *kind != Kind::Update {
            return Err(Error::invalid("Only \"update_file\" takes `move_to`."));
        }
        // Models wrap a diff in the headers that the operation replaces.
        let body = diff
            .split_terminator('\n')
            .filter(|line| !["*** Begin Patch", "*** End Patch", &header].contains(&line.trim_end()));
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
