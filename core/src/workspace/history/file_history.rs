//! A file's revisions since an earlier version, and rebasing edits over them.

use std::collections::{HashMap, hash_map};
use std::rc::Rc;

use super::reader::RecordIndex;
use super::record::{FileHeader, Side};
use crate::change::ChangeSet;
use crate::change::rebase::{Rebaser, Step};
use crate::fs::tree::Bytes;
use crate::plan::over_one_save;
use crate::text::hash::sha256;
use crate::workspace::transaction::{Author, PendingFile, Transaction};
use crate::{Reason, Result};

/// One change to a file's bytes, as the history has it.
pub(crate) struct FileRevision {
    pub(crate) record_index: Rc<RecordIndex>,
    pub(crate) file: usize,
}

/// An earlier version of a file, and the recorded changes since. Outside writes show as gaps between their hashes.
pub(crate) struct FileHistory {
    pub(crate) base: Bytes,
    pub(crate) revisions: Vec<FileRevision>,
}

impl FileRevision {
    pub(crate) fn file(&self) -> &FileHeader {
        &self.record_index.header.files[self.file]
    }

    pub(crate) fn is_undo(&self) -> bool {
        self.record_index.header.undoes.is_some()
    }
}

impl Transaction<'_> {
    /// What a change did to the file that has `path` on that `side`. Each record is read once per transaction.
    pub(crate) fn revision(&self, change: u64, path: &str, side: Side) -> Result<Option<FileRevision>> {
        let mut record_indexes = self.record_indexes.borrow_mut();
        let record_index = match record_indexes.entry(change) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(new) => new.insert(self.history.record_index(change)?.map(Rc::new)),
        };
        Ok(record_index.as_ref().and_then(|record_index| {
            Some(FileRevision { file: record_index.file_at(path, side)?, record_index: record_index.clone() })
        }))
    }

    /// None unless the version with this hash is in the history or the read cache.
    pub(crate) fn file_history(&self, entry: &PendingFile, wanted: &str) -> Result<Option<FileHistory>> {
        let Some(mut path) = entry.from.clone() else { return Ok(None) };
        if entry.original.sha256() == wanted {
            return Ok(Some(FileHistory { base: entry.original.bytes.clone(), revisions: Vec::new() }));
        }
        let (seen, mut revisions) = (self.inner.reads.get(wanted), Vec::new());
        let since = seen.as_ref().map_or(0, |&(_, latest)| latest);
        for change in self.history.index().changes().rev().take_while(|&change| change > since) {
            let Some(revision) = self.revision(change, &path, Side::After)? else { continue };
            path = revision.file().path_on(Side::Before).map_or(path, str::to_owned);
            if revision.file().keeps_bytes() {
                continue;
            } else if let Some(Author { id, changes }) = &self.author
                && revision.record_index.header.conversation.as_ref() == Some(id)
                && !changes.contains(&change)
            {
                // Its model may have seen that change, so its line numbers need not be those of `wanted`.
                return Ok(None);
            } else if let Some(side) = revision.file().side_with(wanted) {
                let base =
                    self.history.contents(&revision.record_index, revision.file, None)?.bytes[side].clone();
                revisions.extend((side == Side::Before).then_some(revision));
                revisions.reverse();
                return Ok(Some(FileHistory { base, revisions }));
            }
            revisions.push(revision);
        }
        revisions.reverse();
        Ok(seen.map(|(base, _)| FileHistory { base, revisions }))
    }

    /// Rebases changes from the base version onto the entry's current text, or describes the conflict.
    pub(crate) fn rebase(
        &self,
        file_history: &FileHistory,
        entry: &PendingFile,
        changes: Vec<ChangeSet>,
    ) -> Result<Result<Vec<ChangeSet>, String>> {
        let outcome = match self.rebase_in_steps(file_history, entry, changes.clone()) {
            Err(error) if error.reason() == Reason::NotText => {
                Err("it has not been text all the time since".to_owned())
            }
            outcome => outcome?,
        };
        // The conflicting edit may have been undone since.
        if outcome.is_ok() || !file_history.revisions.iter().any(FileRevision::is_undo) {
            return Ok(outcome);
        }
        let [then, now] = [&file_history.base, &entry.now().bytes]
            .map(|bytes| self.inner.encodings.text(entry.path(), bytes));
        Ok(over_one_save([&then?, &now?], changes, "").or(outcome))
    }

    fn rebase_in_steps(
        &self,
        file_history: &FileHistory,
        entry: &PendingFile,
        changes: Vec<ChangeSet>,
    ) -> Result<Result<Vec<ChangeSet>, String>> {
        let (encodings, path) = (&self.inner.encodings, entry.path());
        let (mut rebased, mut bytes) = (Rebaser::new(changes), file_history.base.clone());
        let mut step = |next: &Bytes, exact: Option<&ChangeSet>, who: &str| -> Result<Result<(), String>> {
            let last = std::mem::replace(&mut bytes, next.clone());
            let outcome = match exact {
                _ if last == *next => Ok(()),
                Some(change) => {
                    let bom = encodings.codec(path, &last).bom.len();
                    let in_text = |at: usize| at.saturating_sub(bom);
                    let spans = change
                        .splices()
                        .map(|splice| (in_text(splice.old.start)..in_text(splice.old.end), splice.new.len()));
                    rebased.over_edit(&Step::of_edit(spans))
                }
                None => {
                    rebased.over_save(encodings.text(path, &last)?.into_owned(), &encodings.text(path, next)?)
                }
            };
            Ok(outcome.map_err(|obstacle| format!("{who} {obstacle}")))
        };
        const OUTSIDER: &str = "a save from outside";
        let mut known = file_history.base.clone();
        for revision in
            without_loops(&sha256(&file_history.base), &file_history.revisions, entry.original.sha256())
        {
            let contents = self.history.contents(&revision.record_index, revision.file, Some(&known))?;
            known = contents.bytes.after.clone();
            let who = format!("change {}", revision.record_index.header.change);
            let before =
                revision.file().hash_on(Side::Before).map(|_| (&contents.bytes.before, None, OUTSIDER));
            for (next, exact, who) in
                before.into_iter().chain([(&contents.bytes.after, contents.exact.as_ref(), &*who)])
            {
                if let Err(why) = step(next, exact, who)? {
                    return Ok(Err(why));
                }
            }
        }
        match step(&entry.original.bytes, None, OUTSIDER)? {
            Ok(()) => step(&entry.now().bytes, entry.exact.as_ref(), "an earlier operation of this call"),
            stopped => Ok(stopped),
        }
        .map(|outcome| outcome.map(|()| rebased.changes))
    }
}

/// The revisions that lead from `base` to `end`. Where a version recurs, as after an undo, those in between are skipped.
fn without_loops<'a>(base: &str, revisions: &'a [FileRevision], end: &str) -> Vec<&'a FileRevision> {
    let sides = |revision: &'a FileRevision| {
        let [before, after] = revision.file().hashes();
        [(before, None), (after, Some(revision))]
    };
    let texts = [(Some(base), None)].into_iter().chain(revisions.iter().flat_map(sides));
    let texts = Vec::from_iter(texts.chain([(Some(end), None)]));
    let latest: HashMap<_, _> =
        texts.iter().enumerate().filter_map(|(at, &(hash, _))| Some((hash?, at))).collect();
    let (mut kept, mut at) = (Vec::new(), 0);
    while let Some(&(hash, revision)) = texts.get(at) {
        kept.extend(revision);
        at = hash.map_or(at, |hash| latest[hash]) + 1;
    }
    kept
}
