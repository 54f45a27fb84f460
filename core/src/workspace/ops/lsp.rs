//! Applies the Language Server Protocol's `WorkspaceEdit` in a transaction.

use std::collections::{BTreeMap, HashMap};

use percent_encoding::percent_decode_str;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::fs::tree::FileKind;
use crate::plan::{check_sha256, plan_lsp};
use crate::text::quote::quote_path;
use crate::workspace::paths::resolve::FollowLink;
use crate::workspace::refusals::{about, refused};
use crate::workspace::transaction::Transaction;
use crate::{Error, LspOptions, LspTextEdit, Reason, Result, Unit};

/// LSP's `WorkspaceEdit`. Deserialize it from what the server sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LspWorkspaceEdit {
    changes: Option<BTreeMap<String, Vec<LspTextEdit>>>,
    document_changes: Option<Vec<DocumentChange>>,
    #[serde(skip_serializing)]
    change_annotations: Option<IgnoredAny>,
}

/// A `TextDocumentEdit`, `CreateFile`, `RenameFile` or `DeleteFile`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DocumentChange {
    kind: Option<Kind>,
    text_document: Option<Document>,
    edits: Vec<LspTextEdit>,
    uri: Option<String>,
    old_uri: Option<String>,
    new_uri: Option<String>,
    options: FileOptions,
    annotation_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Create,
    Rename,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Document {
    uri: String,
    version: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FileOptions {
    overwrite: bool,
    ignore_if_exists: bool,
    ignore_if_not_exists: bool,
    recursive: bool,
}

/// Makes a language server's edit as one change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ApplyLsp {
    /// The `WorkspaceEdit`, with `file:` URIs or paths.
    #[cfg_attr(feature = "tools", schemars(with = "BTreeMap<String, serde_json::Value>"))]
    pub edit: LspWorkspaceEdit,
    /// What the server's characters count. Default: utf16.
    #[serde(default = "usual_unit")]
    pub unit: Unit,
    /// For any file, the `sha256` that it had when the server saw it. An LSP edit has no guard of its own.
    #[serde(default)]
    pub expected_sha256: BTreeMap<String, String>,
}

fn usual_unit() -> Unit {
    LspOptions::default().unit
}

impl ApplyLsp {
    /// Makes the edit to the files as they are.
    pub fn new(edit: LspWorkspaceEdit) -> Self {
        Self { edit, unit: usual_unit(), expected_sha256: BTreeMap::new() }
    }
}

/// One step, with its URIs as paths.
struct Step<'a> {
    kind: Option<Kind>,
    path: String,
    to: Option<String>,
    edits: &'a [LspTextEdit],
    options: FileOptions,
}

impl LspWorkspaceEdit {
    /// As the protocol has it, `documentChanges` is preferred where both are sent.
    fn steps(&self) -> Result<Vec<Step<'_>>> {
        if let Some(changes) = self.document_changes.as_ref().filter(|changes| !changes.is_empty()) {
            return changes.iter().map(DocumentChange::step).collect();
        }
        let edit = |(uri, edits): (&String, _)| {
            Ok(Step { kind: None, path: path_of(uri)?, to: None, edits, options: FileOptions::default() })
        };
        self.changes.iter().flatten().map(|(uri, edits)| edit((uri, &edits[..]))).collect()
    }
}

impl DocumentChange {
    fn step(&self) -> Result<Step<'_>> {
        let path = |field: &str, uri: Option<&String>| {
            path_of(uri.ok_or_else(|| {
                Error::invalid(format!("An entry of `documentChanges` lacks its `{field}`."))
            })?)
        };
        let (path, to) = match self.kind {
            None => (path("textDocument", self.text_document.as_ref().map(|document| &document.uri))?, None),
            Some(Kind::Rename) => {
                (path("oldUri", self.old_uri.as_ref())?, Some(path("newUri", self.new_uri.as_ref())?))
            }
            Some(_) => (path("uri", self.uri.as_ref())?, None),
        };
        Ok(Step { kind: self.kind, path, to, edits: &self.edits, options: self.options })
    }
}

fn path_of(uri: &str) -> Result<String> {
    let rest = match uri.split_once(':') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => rest,
        Some((scheme, rest)) if rest.starts_with("//") || scheme == "untitled" => {
            return Err(refused(uri, "is no `file:` URI, so it names no file here."));
        }
        _ => return Ok(uri.to_owned()),
    };
    let local = ["//localhost", "//"].iter().find_map(|host| rest.strip_prefix(host)).unwrap_or(rest);
    let path = percent_decode_str(local).decode_utf8().ok().filter(|path| path.starts_with('/'));
    let path = path.ok_or_else(|| refused(uri, "names no file on this machine."))?;
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    Ok(path[usize::from(has_drive)..].to_owned())
}

impl Transaction<'_> {
    pub(crate) fn perform_lsp(&mut self, request: &ApplyLsp) -> Result<()> {
        let steps = request.edit.steps()?;
        if steps.is_empty() {
            return Err(Error::invalid(
                "`edit` names no file in `changes` or `documentChanges`, so there is nothing to do.",
            ));
        }
        let guard = |(uri, hash): (&String, &String)| {
            let path = path_of(uri)?;
            let outcome = check_sha256(Some(hash))
                .and_then(|()| self.file(&path, FollowLink::Target, Some(&hash.to_ascii_lowercase())));
            outcome.map_err(|refusal| refusal.in_file(&path))
        };
        Error::if_any(request.expected_sha256.iter().map(guard).filter_map(Result::err).collect())?;
        let mut edited = HashMap::new();
        self.each(
            &steps,
            |step| [Some(&step.path), step.to.as_deref()],
            |transaction, step| match step.kind {
                None => transaction.lsp_edit(step, request.unit, &mut edited),
                Some(kind) => {
                    edited.clear();
                    transaction.lsp_file_step(kind, step)
                }
            },
        )
    }

    /// A server treats two links to one file as two files, and computes the edits for both against the same text.
    fn lsp_edit(
        &mut self,
        step: &Step<'_>,
        unit: Unit,
        edited: &mut HashMap<usize, (String, Vec<LspTextEdit>)>,
    ) -> Result<()> {
        let entry = self.file(&step.path, FollowLink::Target, None)?;
        match edited
            .insert(entry, (step.path.clone(), step.edits.to_vec()))
            .filter(|(other, _)| *other != step.path)
        {
            Some((_, made)) if made == step.edits => Ok(()),
            Some((other, _)) => {
                let rest = format!(
                    "is the same file as {}, and has other edits. Send one of the two.",
                    quote_path(&other)
                );
                Err(about(Reason::InvalidInput, &step.path, rest))
            }
            None if step.edits.is_empty() => Ok(()),
            None => self.splice(entry, |_, text| plan_lsp(text, step.edits, unit)),
        }
    }

    fn lsp_file_step(&mut self, kind: Kind, Step { path, to, options, .. }: &Step<'_>) -> Result<()> {
        let at = self.resolve(path, FollowLink::Itself)?;
        let stays = options.ignore_if_exists && !options.overwrite;
        match (kind, to) {
            (Kind::Create, _) if at.kind == FileKind::Absent => self.write_new(path, &at, ""),
            (Kind::Create, _) if stays => Ok(()),
            (Kind::Create, _) if options.overwrite => {
                let entry = self.file(path, FollowLink::Target, None)?;
                self.overwrite(entry, "")
            }
            (Kind::Create, _) => {
                Err(about(Reason::AlreadyExists, path, "exists, and the edit does not say `overwrite`."))
            }
            (_, Some(to)) if at.kind != FileKind::Folder => {
                let (entry, target) =
                    (self.open(path, &at, FollowLink::Itself)?, self.resolve(to, FollowLink::Itself)?);
                let is_taken = target.kind != FileKind::Absent
                    && target.path != at.path
                    && !self.is_same_file(entry, &target)?;
                if is_taken && stays {
                    return Ok(());
                } else if is_taken && options.overwrite {
                    let replaced = self.open(to, &target, FollowLink::Itself)?;
                    self.delete(replaced)?;
                }
                self.relocate(entry, to)
            }
            (_, None) if at.kind == FileKind::Absent && options.ignore_if_not_exists => Ok(()),
            (_, None) if at.kind == FileKind::Folder && !options.recursive => {
                Err(refused(path, "is a folder, and the edit does not say `recursive`."))
            }
            (_, to) => self.move_or_delete(path, to.as_deref()),
        }
    }
}
