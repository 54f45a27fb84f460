//! Reverts a change, and keeps later work.

use crate::change::BeforeAfter;
use crate::change::undo::revert;
use crate::fs::tree::{FileData, FileKind};
use crate::text::quote::quote_path;
use crate::workspace::history::file_history::{FileHistory, FileRevision};
use crate::workspace::history::record::{Contents, FileHeader, Record, Side};
use crate::workspace::paths::resolve::{FollowLink, Resolved};
use crate::workspace::refusals::{changed, unless_refused};
use crate::workspace::transaction::{PendingFile, Transaction};
use crate::{Error, Reason, Result};

const BY_HAND: &str = "Take that back first, or make the change by edits.";

/// A file of the change to undo, and what later changes did to it.
struct UndoTarget<'a> {
    file: &'a FileHeader,
    contents: Option<&'a Contents>,
    /// Its path after those changes.
    path: String,
    revisions: Vec<FileRevision>,
    /// The change that deleted it, or found another file in its place, unless that was undone.
    ended_by: Option<FileRevision>,
}

/// What remains to do for a file once all files have left their paths.
enum Restore {
    None,
    Moved(usize),
    Deleted(FileData),
}

impl Transaction<'_> {
    pub(crate) fn undo(&mut self, change: Option<u64>) -> Result<()> {
        change.map_or(Ok(()), |change| self.inner.expect_same_history(self.history, change))?;
        let record = self.history.record(self.to_undo(change)?)?;
        let (change, mut refusals, mut restores) = (record.header.change, Vec::new(), Vec::new());
        self.undoes = Some(change);
        if record.header.is_purged && record.header.files.is_empty() {
            let message = format!(
                "The files of change {change} were purged from the history, so it cannot be taken back. Name another change."
            );
            return Err(Error::unchanged(Reason::ChangeNotFound, message));
        }
        self.warnings.extend(record.header.is_purged.then(|| {
            format!("Some files of change {change} were purged from the history, and stay as they are.")
        }));
        let undo_targets = self.undo_targets(&record)?;
        self.prefetch(
            undo_targets.iter().map(|target| [Some(&*target.path), target.file.path_on(Side::Before)]),
        );
        for mut target in undo_targets {
            match self.revert_file(change, &mut target) {
                Ok(restore) => restores.push((target.file, restore)),
                Err(refusal) => refusals.push(refusal.in_file(&target.path)),
            }
        }
        // A folder that is now denied, or behind a symlink, is left alone.
        let plain = |transaction: &Self, folder: &str| {
            unless_refused(transaction.resolve(folder, FollowLink::Itself))
                .map(|at| at.filter(|at| at.path == folder))
        };
        let made = record.header.made_folders.iter().filter_map(|folder| plain(self, folder).transpose());
        self.removed_folders = made.map(|at| Ok(at?.path)).collect::<Result<_>>()?;
        for folder in &record.header.removed_folders {
            if plain(self, folder)?.is_some_and(|at| at.kind == FileKind::Absent && at.obstacle.is_none()) {
                self.made_folders.insert(folder.clone(), record.header.folders.get(folder).cloned());
            }
        }
        for (file, restore) in restores {
            let path = file.path_on(Side::Before).unwrap_or_default();
            refusals
                .extend(self.restore_path(change, path, restore).err().map(|refusal| refusal.in_file(path)));
        }
        Error::if_any(refusals)?;
        let is_changed = |entry: &PendingFile| {
            entry.from != entry.to || entry.new_mode.is_some() || entry.now().bytes != entry.original.bytes
        };
        let has_folders = !self.made_folders.is_empty() || record.header.files.is_empty();
        if has_folders
            || self.entries.iter().any(is_changed)
            || record.header.files.iter().all(|file| file.before == file.after && file.new_mode.is_none())
        {
            return Ok(());
        }
        // The change may only be stashed, so it must stay undoable.
        let earlier = self.history.index().not_undone().find(|&earlier| earlier < change);
        let advice = earlier
            .map(|earlier| format!(" To take back the one before it, send {earlier}."))
            .unwrap_or_default();
        let message = format!(
            "Nothing of change {change} is in the files now, so there is nothing to take back.{advice}"
        );
        Err(Error::unchanged(Reason::FileChanged, message))
    }

    fn to_undo(&self, change: Option<u64>) -> Result<u64> {
        let index = self.history.index();
        let nothing = || {
            let message = "The history has no change left to undo. To redo one, send the number of its undo from `history`.";
            Error::unchanged(Reason::ChangeNotFound, message)
        };
        let change = change.or_else(|| index.not_undone().next()).ok_or_else(nothing)?;
        index.undone().get(&change).map_or(Ok(change), |undo| {
            let message = format!(
                "Change {change} was taken back already, by change {undo}. To redo it, undo change {undo}."
            );
            Err(Error::unchanged(Reason::FileChanged, message))
        })
    }

    fn undo_targets<'a>(&self, record: &'a Record) -> Result<Vec<UndoTarget<'a>>> {
        let start = |(file, contents): (&'a FileHeader, &'a Option<Contents>)| UndoTarget {
            file,
            contents: contents.as_ref(),
            path: file.path().to_owned(),
            revisions: Vec::new(),
            ended_by: None,
        };
        let mut undo_targets: Vec<_> = record.files().map(start).collect();
        for change in self.history.index().changes().filter(|&later| later > record.header.change) {
            for target in undo_targets.iter_mut().filter(|target| target.file.after.is_some()) {
                let Some(revision) = self.revision(change, &target.path, Side::Before)? else { continue };
                let [before, after] = revision.file().hashes();
                match &target.ended_by {
                    Some(end)
                        if revision.is_undo()
                            && before.is_none()
                            && after == end.file().hash_on(Side::Before) =>
                    {
                        target.ended_by = None
                    }
                    Some(_) => {}
                    None if before.and(after).is_none() => target.ended_by = Some(revision),
                    None => {
                        target.path = revision.file().path().to_owned();
                        target.revisions.extend((before != after).then_some(revision));
                    }
                }
            }
        }
        Ok(undo_targets)
    }

    /// Reverts a file's bytes, and frees its path if it is to move back or be deleted.
    fn revert_file(&mut self, change: u64, target: &mut UndoTarget<'_>) -> Result<Restore> {
        let ([from, to], [before, after]) = (target.file.paths(), target.file.hashes());
        let (file, contents) = (target.file, target.contents);
        let as_it_was = || {
            Restore::Deleted(FileData {
                bytes: contents.map(|contents| contents.bytes.before.clone()).unwrap_or_default(),
                is_link: file.is_link,
                mode: file.mode,
                attributes: file.attributes.clone(),
                ..FileData::default()
            })
        };
        if to.is_none() {
            return Ok(as_it_was());
        } else if from == to && before == after && target.file.new_mode.is_none() {
            return Ok(Restore::None);
        }
        let collision =
            |what: &str| changed(&target.path, format_args!("{what} since change {change}. {BY_HAND}"));
        if target.ended_by.is_some() {
            return if from.is_none() { Ok(Restore::None) } else { Err(collision("has been deleted")) };
        }
        let last = if from == to { FollowLink::Target } else { FollowLink::Itself };
        let mut at = self.resolve(&target.path, last)?;
        if let (FileKind::Absent, Some(from)) = (&at.kind, from.filter(|_| from != to)) {
            // Someone may have moved it back.
            at = self.resolve(from, last)?;
        }
        let entry = match (&at.kind, from) {
            (FileKind::Absent, None) => return Ok(Restore::None),
            // Git did not track its new name, and may have cleaned it away.
            (FileKind::Absent, _) if from != to && contents.is_some() => {
                return Ok(as_it_was());
            }
            (FileKind::Absent | FileKind::Folder, _) => return Err(collision("has been deleted")),
            _ => self.open(&target.path, &at, last)?,
        };
        // A restore may leave a file read-only, and must still be undoable.
        let found = &mut self.entries[entry].found;
        found.is_read_only &= !cfg!(unix) || found.mode != file.new_mode.or(file.mode);
        let now = self.entries[entry].now().clone();
        let is_moved_back = from != to && Some(&*at.path) == from;
        if from != to && !is_moved_back && Some(&*target.path) != to && from.is_some() {
            return Err(collision("has been moved"));
        } else if is_moved_back && ![before, after].contains(&Some(now.sha256())) {
            return contents.map(|_| as_it_was()).ok_or_else(|| collision("has been deleted"));
        }
        match target.contents.filter(|_| before != after) {
            Some(contents) if Some(now.sha256()) != after && Some(now.sha256()) != before => {
                let refusal = self.with_changes(
                    collision("has changed, in what would be taken back,"),
                    &at.path,
                    [&contents.bytes.after, &now.bytes],
                );
                let file_history = FileHistory {
                    base: contents.bytes.after.clone(),
                    revisions: std::mem::take(&mut target.revisions),
                };
                if from.is_none() || !self.revert_by_merge(entry, contents, &file_history)? {
                    return Err(refusal);
                }
            }
            Some(Contents { bytes, exact }) if from.is_some() && Some(now.sha256()) == after => {
                let inverse =
                    exact.as_ref().and_then(|exact| Some(exact.invert(str::from_utf8(&bytes.before).ok()?)));
                self.replace(entry, bytes.before.clone(), inverse)?;
            }
            _ => {}
        }
        if target.file.new_mode.is_some() && self.entries[entry].found.mode == target.file.new_mode {
            self.entries[entry].new_mode = target.file.mode;
        }
        if from == to || is_moved_back {
            return Ok(Restore::None);
        }
        if from.is_none() {
            return self.delete(entry).map(|()| Restore::None);
        }
        self.set_path(entry, None);
        Ok(Restore::Moved(entry))
    }

    /// Rebases the inverse of a change over later writes, and says whether that worked.
    fn revert_by_merge(
        &mut self,
        entry: usize,
        contents: &Contents,
        file_history: &FileHistory,
    ) -> Result<bool> {
        let (encodings, file) = (&self.inner.encodings, &self.entries[entry]);
        let Some(BeforeAfter { before, after }) = encodings.texts(file.path(), &contents.bytes) else {
            return Ok(false);
        };
        let Ok(now) = encodings.text(file.path(), &file.now().bytes) else { return Ok(false) };
        let bom = encodings.codec(file.path(), &contents.bytes.before).bom.len();
        let named = contents.exact.as_ref().and_then(|exact| Some(exact.shifted_back(bom)?.invert(&before)));
        let reverted = revert((&before, &after, &now), named, |inverse| {
            Ok(self
                .rebase(file_history, file, vec![inverse.clone()])?
                .ok()
                .and_then(|mut rebased| rebased.pop()))
        })?;
        drop((before, after, now));
        reverted.map_or(Ok(false), |reverted| self.splice(entry, |_, _| Ok(reverted.change)).map(|()| true))
    }

    fn restore_path(&mut self, change: u64, path: &str, restore: Restore) -> Result<()> {
        let at: Resolved = match restore {
            Restore::None => return Ok(()),
            _ => self.resolve(path, FollowLink::Itself)?,
        };
        let taken = |by: &str| {
            changed(
                path,
                format_args!(
                    "cannot come back: {} has been put there since change {change}. Move that away first.",
                    quote_path(by)
                ),
            )
        };
        match (restore, &at.kind) {
            _ if at.obstacle.is_some() => Err(taken(at.obstacle.as_deref().unwrap_or_default())),
            (Restore::Moved(entry), kind)
                if *kind == FileKind::Absent || self.is_same_file(entry, &at)? =>
            {
                self.set_path(entry, Some(&at.path));
                Ok(())
            }
            (Restore::Deleted(file), FileKind::Absent) => self.create(&at.path, file).map(drop),
            (Restore::Deleted(file), FileKind::File | FileKind::Link(_)) => {
                let there = self.open(path, &at, FollowLink::Itself)?;
                if self.entries[there].now().bytes == file.bytes { Ok(()) } else { Err(taken(path)) }
            }
            _ => Err(taken(path)),
        }
    }
}
