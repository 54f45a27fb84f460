//! The Language Server Protocol's `WorkspaceEdit`, as operations on a draft.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::draft::Draft;
use super::paths::Last;
use super::refusals::{about, refused};
use crate::fs::root::Node;
use crate::plan::{check_sha256, plan_lsp};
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

impl Draft<'_> {
    pub(super) fn perform_lsp(&mut self, request: &ApplyLsp) -> Result<()> {
        let steps = request.edit.steps()?;
        if steps.is_empty() {
            return Err(Error::invalid(
                "`edit` has no `changes` and no `documentChanges`, so there is nothing to do.",
            ));
        }
        let guard = |(uri, hash): (&String, &String)| {
            let path = path_of(uri)?;
            let outcome = check_sha256(Some(hash))
                .and_then(|()| self.file(&path, Last::Target, Some(&hash.to_ascii_lowercase())));
            outcome.map_err(|refusal| refusal.in_file(&path))
        };
        Error::if_any(request.expected_sha256.iter().map(guard).filter_map(Result::err).collect())?;
        self.each(
            &steps,
            |step| [Some(&step.path), step.to.as_deref()],
            |draft, step| draft.lsp_step(step, request.unit),
        )
    }

    fn lsp_step(&mut self, Step { kind, path, to, edits, options }: &Step<'_>, unit: Unit) -> Result<()> {
        let exists = |draft: &Self, path: &str| {
            Ok::<_, Error>(draft.resolve(path, Last::Itself)?.node != Node::Absent)
        };
        let stays = options.ignore_if_exists && !options.overwrite;
        match (kind, to) {
            (None, _) => {
                let entry = self.file(path, Last::Target, None)?;
                if edits.is_empty() {
                    Ok(())
                } else {
                    self.splice(entry, |_, text| plan_lsp(text, edits, unit))
                }
            }
            (Some(Kind::Create), _) if !exists(self, path)? => {
                self.write_new(path, &self.resolve(path, Last::Target)?, "")
            }
            (Some(Kind::Create), _) if stays => Ok(()),
            (Some(Kind::Create), _) if options.overwrite => {
                let entry = self.file(path, Last::Target, None)?;
                self.overwrite(entry, "")
            }
            (Some(Kind::Create), _) => {
                Err(about(Reason::AlreadyExists, path, "exists, and the edit does not say `overwrite`."))
            }
            (_, Some(to)) => {
                let entry = self.file(path, Last::Itself, None)?;
                let at = self.resolve(to, Last::Itself)?;
                let is_taken = at.node != Node::Absent
                    && at.path != self.entries[entry].path()
                    && !self.respells(entry, &at);
                if is_taken && stays {
                    return Ok(());
                } else if is_taken && options.overwrite {
                    let replaced = self.open(to, &at, Last::Itself)?;
                    self.delete(replaced)?;
                }
                self.relocate(entry, to)
            }
            _ if options.ignore_if_not_exists && !exists(self, path)? => Ok(()),
            _ => {
                let entry = self.file(path, Last::Itself, None)?;
                self.delete(entry)
            }
        }
    }
}
