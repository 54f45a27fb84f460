//! The public `Workspace` type.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::backend::FileSystem;
use super::backend::memory::Memory;
use super::backend::memory_history::MemoryHistory;
#[cfg(feature = "tools")]
use super::checkpoint::{Checkpoint, CheckpointDiff, DiffSince, Restore};
use super::encoding::BOM;
use super::inner::WorkspaceInner;
use super::ops::lsp::ApplyLsp;
use super::ops::patch::ApplyPatch;
use super::ops::replace::ReplaceInFiles;
use super::ops::{AddCell, DeleteFile, EditFile, MoveFile, MoveLines, Operation, RemoveCell, WriteFile};
use super::options::{WorkspaceOptions, WriteOptions};
use super::paths::model_policy::ModelPolicy;
use super::paths::policy::PathAccess;
use super::paths::resolve::{FollowLink, Form};
use super::query::outline::outline;
use super::query::requests::{ListChanges, ListFiles, ReadFile, SearchFiles};
use super::refusals::about;
use super::results::{
    ChangeDiff, ChangeHistory, ChangeReceipt, FileList, FileMatches, FileWindow, PurgedHistory,
};
use crate::fs::tree::{FileKind, locked};
use crate::{Error, Outline, Reason, Result};

/// The files under a root, or in memory. Clones share it, and all methods are safe across threads
/// and processes.
///
/// Every method can fail with a refusal that names each path and its cause. Unless its reason is
/// [`Reason::OutcomeUnknown`], nothing was changed.
#[derive(Clone)]
pub struct Workspace {
    root: Option<PathBuf>,
    /// None once it is closed.
    inner: Arc<Mutex<Option<Arc<WorkspaceInner>>>>,
    memory: Option<Arc<Memory>>,
    model_policy: Option<Arc<ModelPolicy>>,
    /// Remote files as one call of a tool knows them, which may use several methods.
    files: Option<Arc<dyn FileSystem>>,
}

impl Workspace {
    /// A workspace with no disk, which starts with these paths and texts and follows the same rules.
    pub fn in_memory(
        files: impl IntoIterator<Item = (impl AsRef<str>, impl Into<String>)>,
        options: &WorkspaceOptions,
    ) -> Result<Self> {
        if options.state_dir.is_some() {
            return Err(Error::invalid("A workspace in memory has no `state_dir`. Leave it out."));
        }
        let memory = Arc::new(Memory::default());
        let history = MemoryHistory::new(options.timeout, options.bounds());
        let open = WorkspaceInner::new(memory.clone(), Arc::new(history), None, options)?;
        for (sent, text) in files {
            let (sent, text) = (sent.as_ref(), text.into());
            let at = open.resolve_with(sent, PathAccess::Read, (FollowLink::Target, Form::Exact))?;
            if at.kind != FileKind::Absent {
                return Err(about(
                    Reason::AlreadyExists,
                    sent,
                    "is given twice, or as both a file and a folder.",
                ));
            }
            at.expect_creatable(sent)?;
            let codec = open.encodings.codec(&at.path, text.as_bytes());
            memory.put(&at.path, if codec.is_utf8() { text.into_bytes() } else { codec.encode(text)? });
        }
        Ok(Self::of(open.deny(&options.deny)?, Some(memory)))
    }

    pub(super) fn of(inner: WorkspaceInner, memory: Option<Arc<Memory>>) -> Self {
        Self {
            root: inner.files.root().map(Path::to_owned),
            inner: Arc::new(Mutex::new(Some(inner.into()))),
            memory,
            model_policy: None,
            files: None,
        }
    }

    /// What all calls share. Its files must not be used.
    pub(super) fn shared(&self) -> Result<Arc<WorkspaceInner>> {
        let closed =
            || Error::unchanged(Reason::StoreUnavailable, "This workspace is closed. Open it again.");
        locked(&self.inner).clone().ok_or_else(closed)
    }

    /// The workspace for one call.
    pub(super) fn inner(&self) -> Result<Arc<WorkspaceInner>> {
        let mut shared = self.shared()?;
        let files = self.files.clone().or_else(|| shared.files.for_call());
        if let Some(files) = files.as_ref().filter(|_| !shared.unfollowed.is_empty()) {
            let open = WorkspaceInner {
                files: files.clone(),
                policy: shared.policy.without_denials().into(),
                ..(*shared).clone()
            };
            let policy = open.deny(&shared.unfollowed)?.policy;
            shared = WorkspaceInner { policy, unfollowed: Vec::new(), ..(*shared).clone() }.into();
            locked(&self.inner).iter_mut().for_each(|own| *own = shared.clone());
        }
        if files.is_none() && self.model_policy.is_none() {
            return Ok(shared);
        }
        let files = files.unwrap_or_else(|| shared.files.clone());
        Ok(WorkspaceInner { files, model_policy: self.model_policy.clone(), ..(*shared).clone() }.into())
    }

    /// The same workspace for one call of a tool, if its files are remote.
    #[cfg(feature = "tools")]
    pub(crate) fn for_call(&self) -> Option<Self> {
        Some(Self { files: Some(self.shared().ok()?.files.for_call()?), ..self.clone() })
    }

    /// The same workspace, restricted for a model's tools.
    #[cfg(feature = "tools")]
    pub(crate) fn for_model(&self, options: &super::ModelPolicyOptions) -> Result<Self> {
        Ok(Self { model_policy: Some(ModelPolicy::new(options)?.into()), ..self.clone() })
    }

    /// The root, absolute and with links followed; none in memory.
    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// Closes the workspace. Running calls finish, and later ones are refused.
    pub fn close(&self) {
        let inner = locked(&self.inner).take();
        drop(inner);
    }

    /// Every file of a workspace in memory, by its path. A text starts with its BOM, if it has one.
    pub fn files(&self) -> Result<BTreeMap<String, String>> {
        let on_disk =
            || Error::invalid("`files` is for a workspace in memory. Use `list_files` and `read_file`.");
        let (memory, inner) = (self.memory.as_ref().ok_or_else(on_disk)?, self.inner()?);
        let text = |path: &str, bytes: &[u8]| {
            let codec = inner.encodings.codec(path, bytes);
            let bom = if codec.bom.is_empty() { "" } else { BOM };
            codec
                .decode(bytes)
                .map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), |text| format!("{bom}{text}"))
        };
        Ok(memory.files().into_iter().map(|(path, bytes)| (path.clone(), text(&path, &bytes))).collect())
    }

    /// Reads a window of a file or of a notebook's cell, chosen as in [`read_window`](crate::read_window).
    pub fn read_file(&self, request: &ReadFile) -> Result<FileWindow> {
        self.inner()?.read_file(request).map_err(|refusal| refusal.in_file(&request.path))
    }

    /// The symbols of a file, as [`outline`](crate::outline) gives them.
    pub fn outline(&self, path: &str) -> Result<Outline> {
        let file = self.read_file(&ReadFile::new(path))?;
        outline(&file.window.text, &file.path).map_err(|refusal| refusal.in_file(path))
    }

    /// Lists files by path. Ignore files apply as in ripgrep, but hidden files are listed.
    pub fn list_files(&self, request: &ListFiles) -> Result<FileList> {
        let inner = self.inner()?;
        inner.page(&inner.listing(request)?, request)
    }

    /// Searches the files that [`Self::list_files`] shows, as [`find_text`](crate::find_text) does.
    pub fn search_files(&self, request: &SearchFiles) -> Result<FileMatches> {
        self.inner()?.search_files(request, false)
    }

    /// Applies the operations as one change. Each sees the results of those before it.
    pub fn apply(&self, operations: &[Operation], options: &WriteOptions) -> Result<ChangeReceipt> {
        self.inner()?
            .write(options, &("apply", operations), |transaction| transaction.perform_all(operations))
    }

    /// Changes part of a file, by all of the edits or none.
    pub fn edit_file(&self, request: EditFile, options: &WriteOptions) -> Result<ChangeReceipt> {
        self.apply(&[Operation::Edit(request)], options)
    }

    /// Creates a file with its folders, or replaces one, which needs `expected_sha256`.
    pub fn write_file(&self, request: WriteFile, options: &WriteOptions) -> Result<ChangeReceipt> {
        self.apply(&[Operation::Write(request)], options)
    }

    /// Moves a file, or a link itself, to a path where there is none.
    pub fn move_file(&self, request: MoveFile, options: &WriteOptions) -> Result<ChangeReceipt> {
        self.apply(&[Operation::Move(request)], options)
    }

    /// Moves whole lines or a symbol, within a file or to another.
    pub fn move_lines(&self, request: MoveLines, options: &WriteOptions) -> Result<ChangeReceipt> {
        self.apply(&[Operation::MoveLines(request)], options)
    }

    /// Replaces every match in the files that [`Self::search_files`] covers, as one change.
    pub fn replace_in_files(
        &self,
        request: &ReplaceInFiles,
        options: &WriteOptions,
    ) -> Result<ChangeReceipt> {
        self.inner()?
            .write(options, &("replace", request), |transaction| transaction.replace_in_files(request))
    }

    /// Deletes a file, or a link itself.
    pub fn delete_file(&self, request: DeleteFile, options: &WriteOptions) -> Result<ChangeReceipt> {
        self.apply(&[Operation::Delete(request)], options)
    }

    /// Adds a cell to a notebook.
    pub fn add_cell(&self, request: AddCell, options: &WriteOptions) -> Result<ChangeReceipt> {
        self.apply(&[Operation::AddCell(request)], options)
    }

    /// Removes a cell from a notebook.
    pub fn remove_cell(&self, request: RemoveCell, options: &WriteOptions) -> Result<ChangeReceipt> {
        self.apply(&[Operation::RemoveCell(request)], options)
    }

    /// Applies a V4A patch, a unified diff or SEARCH/REPLACE blocks as one change.
    pub fn apply_patch(&self, request: &ApplyPatch, options: &WriteOptions) -> Result<ChangeReceipt> {
        self.inner()?.write(options, &("patch", request), |transaction| transaction.perform_patch(request))
    }

    /// Applies a language server's `WorkspaceEdit` as one change.
    pub fn apply_lsp(&self, request: &ApplyLsp, options: &WriteOptions) -> Result<ChangeReceipt> {
        self.inner()?.write(options, &("lsp", request), |transaction| transaction.perform_lsp(request))
    }

    /// Reverts a change by making a new one, and keeps later work. The default is the latest change that is neither
    /// undone nor an undo. Undoing an undo is redo.
    pub fn undo(&self, change: Option<u64>, options: &WriteOptions) -> Result<ChangeReceipt> {
        self.inner()?.write(options, &("undo", change), |transaction| transaction.undo(change))
    }

    /// Lists the changes that the history still has, newest first.
    pub fn history(&self, request: &ListChanges) -> Result<ChangeHistory> {
        self.inner()?.history(request)
    }

    /// Shows what one change did.
    pub fn diff_change(&self, change: u64) -> Result<ChangeDiff> {
        self.inner()?.diff_change(change)
    }

    /// Permanently removes a file, or everything under a folder, from the history and the checkpoints, also under its earlier and later
    /// names. The files themselves are not changed.
    pub fn purge_history(&self, path: &str) -> Result<PurgedHistory> {
        self.inner()?.purge_history(path)
    }
}

#[cfg(feature = "tools")]
impl Workspace {
    /// Records the files as they are, whoever wrote them.
    pub fn checkpoint(&self, label: Option<&str>) -> Result<Checkpoint> {
        self.inner()?.checkpoint(label)
    }

    /// Lists the checkpoints that are kept, newest first.
    pub fn checkpoints(&self) -> Result<Vec<Checkpoint>> {
        self.inner()?.checkpoints()
    }

    /// Shows the net difference from a checkpoint to a later one, or to the files as they are.
    pub fn diff_since(&self, request: &DiffSince) -> Result<CheckpointDiff> {
        self.inner()?.diff_since(request)
    }

    /// Takes that difference back as one change, which can be undone. Later work stays, or else it is refused.
    pub fn restore(&self, request: &Restore, options: &WriteOptions) -> Result<ChangeReceipt> {
        self.inner()?.restore(request, options)
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Workspace").field(&self.root).finish()
    }
}
