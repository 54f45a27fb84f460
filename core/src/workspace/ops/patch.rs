//! Applies a patch in a transaction.

use serde::{Deserialize, Serialize};

use super::git_blob::is_blob;
use crate::fs::tree::{Bytes, FileData, FileKind};
use crate::patch::{Patch, PatchAction, PatchFormat, PatchHunk, PatchOperation};
use crate::plan::{HunkRules, Layout, Numbers, plan_hunks};
use crate::text::quote::quote_path;
use crate::workspace::encoding::BOM;
use crate::workspace::git_diff::with_executable;
use crate::workspace::notebook::is_notebook;
use crate::workspace::paths::resolve::FollowLink;
use crate::workspace::refusals::{READ_AGAIN, about, changed, unless_refused};
use crate::workspace::transaction::Transaction;
use crate::{Error, Reason, Result};

/// Applies a patch as one change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ApplyPatch {
    /// The patch. A fence, a heredoc or prose may surround it.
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

/// A file that is yet to be put at its new path.
enum Arrival {
    Moved(usize),
    Made(FileData),
}

impl Transaction<'_> {
    pub(crate) fn perform_patch(&mut self, request: &ApplyPatch) -> Result<()> {
        let patch = Patch::parse(&request.patch, request.format)?;
        // Git's paths are from before the whole diff, so a destination may be occupied until a later file moves away.
        let (may_wait, mut waiting, mut number) = (patch.format == PatchFormat::Unified, Vec::new(), 0);
        fn paths(operation: &PatchOperation) -> [Option<&str>; 2] {
            [Some(&operation.path), operation.to.as_deref()]
        }
        let outcome = self.each(&patch.operations, paths, |transaction, operation| {
            number += 1;
            if operation.may_be_cut {
                let path = quote_path(&operation.path);
                transaction.warnings.push(format!(
                    "The last hunk of {path} looks short. If the patch was cut off, send the rest."
                ));
            }
            let Some(arrival) = transaction.patch_file(operation, patch.format)? else { return Ok(()) };
            let at =
                transaction.resolve(operation.to.as_ref().unwrap_or(&operation.path), FollowLink::Itself)?;
            if may_wait && (at.kind != FileKind::Absent || at.obstacle.is_some()) {
                if let Arrival::Moved(entry) = arrival {
                    transaction.set_path(entry, None);
                }
                waiting.push((number - 1, arrival));
                return Ok(());
            }
            transaction.arrive(operation, arrival)
        });
        outcome.map_err(|refusal| refusal.with_patch(&patch.text))?;
        let arrive = |(number, arrival): (usize, _)| {
            let operation = &patch.operations[number];
            let to = operation.to.as_ref().unwrap_or(&operation.path);
            let outcome = self
                .resolve(to, FollowLink::Itself)
                .and_then(|at| self.remove_if_empty(&at))
                .and_then(|()| self.arrive(operation, arrival));
            outcome.err().map(|refusal| refusal.in_file(to).in_operation(number))
        };
        Error::if_any(waiting.into_iter().filter_map(arrive).collect())
    }

    /// Performs an operation, except for putting a file at a new path.
    fn patch_file(&mut self, operation: &PatchOperation, format: PatchFormat) -> Result<Option<Arrival>> {
        let PatchOperation { op, text, hunks, executable, .. } = operation;
        let sent = self.named_file(operation)?;
        if let Some(text) = text.as_ref().or(self.text_of_unmarked_file(operation, format)?) {
            let at = self.resolve(sent, FollowLink::Itself)?;
            let bytes: Bytes = self.inner.encodings.codec(&at.path, b"").encode(text.clone())?.into();
            self.compare_result(operation, &at.path, &bytes);
            return Ok(Some(Arrival::Made(FileData {
                bytes,
                mode: executable.filter(|&is| is).map(|_| 0o755),
                ..FileData::default()
            })));
        } else if *op == PatchAction::Copy {
            let source = self.source_of_copy(sent)?;
            let source = &self.entries[source];
            return Ok(Some(Arrival::Made(FileData {
                bytes: source.original.bytes.clone(),
                mode: source.found.mode,
                ..FileData::default()
            })));
        }
        if !hunks.is_empty() || executable.is_some() {
            let entry = self.file(sent, FollowLink::Target, None)?;
            self.patch_text(entry, operation, format)?;
            if *op == PatchAction::Delete && format == PatchFormat::Unified && self.text_is_left(entry) {
                return Err(about(
                    Reason::NoMatch,
                    sent,
                    "has more lines than the patch removes, so it is not the file that the patch deletes. Read it again.",
                ));
            }
        }
        let entry = self.file(
            sent,
            if *op == PatchAction::Edit { FollowLink::Target } else { FollowLink::Itself },
            None,
        )?;
        match op {
            PatchAction::Delete => {
                self.entries[entry].is_dropped |= format != PatchFormat::Unified || hunks.is_empty();
                self.delete(entry).map(|()| None)
            }
            PatchAction::Move => Ok(Some(Arrival::Moved(entry))),
            _ => Ok(None),
        }
    }

    /// The one file that a diff's two names mean.
    fn named_file<'o>(&self, operation: &'o PatchOperation) -> Result<&'o str> {
        let exists = |path: &str| {
            unless_refused(self.resolve(path, FollowLink::Target))
                .map(|at| at.is_some_and(|at| at.kind != FileKind::Absent))
        };
        let Some(new) = operation.other_paths.first() else { return Ok(&operation.path) };
        if exists(&operation.path)? {
            let rest = format!(
                "is the diff's old name, and {} its new one. To edit one file, name it on both sides. To rename it, start \
                with \"diff --git a/old b/new\".",
                quote_path(new)
            );
            return Err(about(Reason::InvalidPatch, &operation.path, rest));
        }
        for path in &operation.other_paths {
            if exists(path)? {
                return Ok(path);
            }
        }
        Ok(&operation.path)
    }

    /// Models also create a file by a diff that adds lines at line 1, without `/dev/null`. A mistyped path looks the same.
    fn text_of_unmarked_file<'o>(
        &mut self,
        operation: &'o PatchOperation,
        format: PatchFormat,
    ) -> Result<Option<&'o String>> {
        let ([hunk], PatchAction::Edit, PatchFormat::Unified) = (&operation.hunks[..], operation.op, format)
        else {
            return Ok(None);
        };
        if !hunk.old.is_empty() || hunk.line != Some(1) || self.named_file(operation)? != operation.path {
            return Ok(None);
        }
        let (sent, at) = (&operation.path, self.resolve(&operation.path, FollowLink::Target)?);
        if at.kind != FileKind::Absent {
            return Ok(None);
        } else if !self.inner.nearest(&at.path)?.is_empty() || !operation.other_paths.is_empty() {
            return Err(self
                .inner
                .not_found(sent, &at, true)
                .advising("To create it, send \"--- /dev/null\" as its old name."));
        }
        self.warnings.push(format!("{} did not exist, and was created.", quote_path(sent)));
        Ok(Some(&hunk.new))
    }

    /// Warns if git's `index` line names another result. Only meaningful if it named the old file correctly.
    fn compare_result(&mut self, operation: &PatchOperation, path: &str, bytes: &[u8]) {
        if operation
            .blobs
            .as_ref()
            .is_some_and(|[_, after]| operation.op != PatchAction::Delete && !is_blob(after, bytes))
        {
            self.warnings.push(format!(
                "{} is not what the diff's \"index\" line names as its result. If git wrote that line, part of the diff is missing or altered.",
                quote_path(path)
            ));
        }
    }

    fn text_is_left(&self, entry: usize) -> bool {
        let entry = &self.entries[entry];
        entry.now().bytes.len() > self.inner.encodings.codec(entry.path(), &entry.now().bytes).bom.len()
    }

    fn patch_text(&mut self, entry: usize, operation: &PatchOperation, format: PatchFormat) -> Result<()> {
        let (hunks, file) = (&operation.hunks, &mut self.entries[entry]);
        if let Some((mode, is_executable)) = file.found.mode.zip(operation.executable) {
            let wanted = with_executable(mode, is_executable);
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
        let file = &self.entries[entry];
        let is_original = operation.blobs.as_ref().map(|[before, _]| is_blob(before, &file.now().bytes));
        let base = file.from.as_ref().and_then(|path| self.bases.get(path));
        let earlier = match base.filter(|base| base.sha256 != file.original.sha256()) {
            _ if is_original == Some(true) => None,
            Some(base) => Some(self.file_history(file, &base.sha256)?.map(|file_history| file_history.base)),
            // A second section may count the lines as they were before the first.
            None => (file.is_edited() && file.from.is_some()).then(|| Some(file.original.bytes.clone())),
        };
        let numbers = match is_original {
            Some(true) => Numbers::Certain,
            None if earlier != Some(None) && base.map_or(!self.lacks_bases, |base| !base.is_in_doubt) => {
                Numbers::Likely
            }
            _ => Numbers::Stale,
        };
        let (path, is_again) = (file.path().to_owned(), file.is_edited());
        let is_as_seen = is_original
            .unwrap_or(earlier.is_none() && base.is_some_and(|base| base.was_read && !base.is_in_doubt));
        let earlier = earlier
            .flatten()
            .and_then(|bytes| Some(self.inner.encodings.text(&path, &bytes).ok()?.into_owned()));
        let (line_endings, layout) = (self.inner.line_endings, Layout::of_path(&path));
        self.splice_with(entry, hunks.first().is_some_and(has_bom), |transaction, text| {
            let change = transaction.with_refusal_context(entry, None, |context| {
                let earlier = earlier.as_deref().filter(|_| !is_again || hunks.iter().any(|hunk| hunk.line.is_some()));
                plan_hunks(text, hunks, HunkRules { format, line_endings, layout, numbers, is_as_seen, earlier, source: context })
            });
            let advised = |refusal: Error| match is_notebook(&path) {
                true => refusal.advising("A patch is matched against the notebook's JSON. Change a cell's source by an edit."),
                false => refusal,
            };
            change.map_err(advised)?.ok_or_else(|| match is_again {
                true => about(Reason::InvalidPatch, &path, "has a second section, whose line numbers may count the file before or after the first. Send all its hunks in one section."),
                false => changed(&path, format_args!("has changed since you read it, so the patch may mean other lines. {READ_AGAIN}")),
            })
        })?;
        if is_original == Some(true) {
            self.compare_result(operation, &path, &self.entries[entry].now().bytes.clone());
        }
        Ok(())
    }

    fn arrive(&mut self, operation: &PatchOperation, arrival: Arrival) -> Result<()> {
        let to = operation.to.as_ref().unwrap_or(&operation.path);
        let at = self.resolve(to, FollowLink::Itself)?;
        match arrival {
            Arrival::Moved(entry)
                if self.entries[entry].to.as_ref() == Some(&at.path)
                    && (to.is_ascii() || to.ends_with(&at.path)) =>
            {
                Ok(())
            }
            Arrival::Moved(entry) => self.relocate(entry, to),
            Arrival::Made(file) if operation.op == PatchAction::Write && self.is_empty_file(to, &at)? => {
                let entry = self.open(to, &at, FollowLink::Itself)?;
                self.replace(entry, file.bytes, None)
            }
            Arrival::Made(_) if at.kind != FileKind::Absent => Err(about(
                Reason::AlreadyExists,
                to,
                "exists, so it cannot be added. Send hunks for it, or delete it first in the same patch.",
            )),
            Arrival::Made(file) => {
                self.expect_creatable(to, &at)?;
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
