//! A patch, as operations on a draft.

use serde::{Deserialize, Serialize};

use super::codec::BOM;
use super::draft::Draft;
use super::paths::Last;
use super::refusals::about;
use crate::dialect::{Patch, PatchAction, PatchFormat, PatchHunk, PatchOperation};
use crate::fs::tree::{Node, Snapshot};
use crate::plan::{HunkRules, plan_hunks};
use crate::text::quote::quote_path;
use crate::{Error, Reason, Result};

/// Applies a patch as one change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ApplyPatch {
    /// The patch. A fence, a heredoc or prose may stand around it.
    pub patch: String,
    /// Default: what the patch's own markers tell.
    pub format: Option<PatchFormat>,
}

impl ApplyPatch {
    /// Applies this patch, in whichever format it is.
    pub fn new(patch: impl Into<String>) -> Self {
        Self { patch: patch.into(), format: None }
    }
}

/// A file that is to come to a path.
enum Arrival {
    Moved(usize),
    Made(Snapshot),
}

impl Draft<'_> {
    pub(crate) fn perform_patch(&mut self, request: &ApplyPatch) -> Result<()> {
        let patch = Patch::parse(&request.patch, request.format)?;
        // Git names each file as it was before the whole diff, so a path may be taken until a later file leaves it.
        let (may_wait, mut waiting, mut number) = (patch.format == PatchFormat::Unified, Vec::new(), 0);
        fn paths(operation: &PatchOperation) -> [Option<&str>; 2] {
            [Some(&operation.path), operation.to.as_deref()]
        }
        let outcome = self.each(&patch.operations, paths, |draft, operation| {
            number += 1;
            if operation.may_be_cut {
                let path = quote_path(&operation.path);
                draft.warnings.push(format!(
                    "The last hunk of {path} looks short. If the patch was cut off, send the rest."
                ));
            }
            let Some(arrival) = draft.patch_file(operation, patch.format)? else { return Ok(()) };
            let at = draft.resolve(operation.to.as_ref().unwrap_or(&operation.path), Last::Itself)?;
            if may_wait && (at.node != Node::Absent || at.obstacle.is_some()) {
                if let Arrival::Moved(entry) = arrival {
                    draft.place(entry, None);
                }
                waiting.push((number - 1, arrival));
                return Ok(());
            }
            draft.arrive(operation, arrival)
        });
        outcome.map_err(|refusal| refusal.with_patch(&patch.text))?;
        let arrive = |(number, arrival): (usize, _)| {
            let operation = &patch.operations[number];
            let to = operation.to.as_ref().unwrap_or(&operation.path);
            let outcome = self
                .resolve(to, Last::Itself)
                .map(|at| self.let_folder_go(&at))
                .and_then(|()| self.arrive(operation, arrival));
            outcome.err().map(|refusal| refusal.in_file(to).in_operation(number))
        };
        Error::if_any(waiting.into_iter().filter_map(arrive).collect())
    }

    /// Does all of an operation but putting a file at a new path.
    fn patch_file(&mut self, operation: &PatchOperation, format: PatchFormat) -> Result<Option<Arrival>> {
        let PatchOperation { op, path, text, hunks, executable, other_path, .. } = operation;
        let is_absent =
            |draft: &Self, path: &str| draft.resolve(path, Last::Target).map(|at| at.node == Node::Absent);
        let only_adds = format == PatchFormat::Unified
            && matches!(&hunks[..], [hunk] if hunk.old.is_empty() && hunk.line == Some(1));
        let sent = match other_path {
            Some(other) if is_absent(self, path)? && !is_absent(self, other)? => other,
            _ => path,
        };
        if let Some(text) = text.as_ref().or(hunks
            .first()
            .map(|hunk| &hunk.new)
            .filter(|_| only_adds && is_absent(self, sent) == Ok(true)))
        {
            let at = self.resolve(sent, Last::Itself)?;
            let bytes = self.rules.encodings.codec(&at.path, b"").encode(text.clone())?.into();
            return Ok(Some(Arrival::Made(Snapshot {
                bytes,
                mode: executable.filter(|&is| is).map(|_| 0o755),
                ..Snapshot::default()
            })));
        } else if *op == PatchAction::Copy {
            let source = self.source_of_copy(sent)?;
            let source = &self.entries[source];
            return Ok(Some(Arrival::Made(Snapshot {
                bytes: source.original.bytes.clone(),
                mode: source.found.mode,
                ..Snapshot::default()
            })));
        }
        if !hunks.is_empty() || executable.is_some() {
            let entry = self.file(sent, Last::Target, None)?;
            self.patch_text(entry, operation, format)?;
            if *op == PatchAction::Delete && format == PatchFormat::Unified && self.text_is_left(entry) {
                return Err(about(
                    Reason::NoMatch,
                    sent,
                    "has more lines than the patch removes, so it is not the file that the patch deletes. Read it again.",
                ));
            }
        }
        let entry =
            self.file(sent, if *op == PatchAction::Edit { Last::Target } else { Last::Itself }, None)?;
        match op {
            PatchAction::Delete => self.delete(entry).map(|()| None),
            PatchAction::Move => Ok(Some(Arrival::Moved(entry))),
            _ => Ok(None),
        }
    }

    fn text_is_left(&self, entry: usize) -> bool {
        let entry = &self.entries[entry];
        entry.now().bytes.len() > self.rules.encodings.codec(entry.path(), &entry.now().bytes).bom.len()
    }

    fn patch_text(&mut self, entry: usize, operation: &PatchOperation, format: PatchFormat) -> Result<()> {
        let (hunks, file) = (&operation.hunks, &mut self.entries[entry]);
        if let Some((mode, is_executable)) = file.found.mode.zip(operation.executable) {
            let wanted = if is_executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 };
            match file.from {
                Some(_) => file.new_mode = Some(wanted).filter(|&wanted| wanted != mode),
                None => file.found.mode = Some(wanted),
            }
        }
        if hunks.is_empty() {
            return Ok(());
        }
        // To git the BOM is part of the first line.
        let has_bom = |hunk: &PatchHunk| hunk.old.starts_with(BOM);
        let line_endings = self.rules.line_endings;
        self.splice_with(entry, hunks.first().is_some_and(has_bom), |draft, text| {
            draft.with_source(entry, None, |source| {
                plan_hunks(text, hunks, HunkRules { format, line_endings, source })
            })
        })
    }

    fn arrive(&mut self, operation: &PatchOperation, arrival: Arrival) -> Result<()> {
        let to = operation.to.as_ref().unwrap_or(&operation.path);
        let at = self.resolve(to, Last::Itself)?;
        match arrival {
            Arrival::Moved(entry) if self.entries[entry].to.as_ref() == Some(&at.path) => Ok(()),
            Arrival::Moved(entry) => self.relocate(entry, to),
            Arrival::Made(_) if at.node != Node::Absent => Err(about(
                Reason::AlreadyExists,
                to,
                "exists, so it cannot be added. Send hunks for it, or delete it first in the same patch.",
            )),
            Arrival::Made(file) => {
                at.expect_room(to)?;
                let entry = self.create(&at.path, file)?;
                if operation.op == PatchAction::Copy {
                    self.patch_text(entry, operation, PatchFormat::Unified)
                } else {
                    Ok(())
                }
            }
        }
    }
}
