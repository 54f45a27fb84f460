//! Context for diagnosing a failed edit: the file's earlier versions, other files, and its syntax.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{PendingFile, SearchBudget, Transaction};
use crate::change::BeforeAfter;
use crate::change::endings::with_lf;
use crate::diagnose::{LOOK_BACK, MissContext, PastVersion, Writer};
use crate::fs::tree::Bytes;
use crate::plan::RefusalContext;
use crate::text::lines::{Place, line_and_column};
use crate::text::search::occurrences;
use crate::workspace::backend::{EntryKind, WalkControl};
use crate::workspace::history::record::Side;
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::options::Syntax;
use crate::workspace::paths::hard_links::DeniedFiles;

use crate::{Result, syntax};

/// How many changes are scanned for a file's earlier versions.
const MOST_CHANGES: usize = 256;
const LARGEST_SEARCHED: u64 = 1 << 20;

/// Extracts the part of a file that is being edited, such as a cell. None for the whole file.
pub(crate) type Part<'a> = Option<&'a dyn Fn(&str) -> Option<String>>;

impl Transaction<'_> {
    /// Runs `work` with the context that a refusal for this entry needs.
    pub(crate) fn with_refusal_context<T>(
        &self,
        entry: usize,
        part: Part<'_>,
        work: impl FnOnce(&RefusalContext<'_>) -> T,
    ) -> T {
        let (entry, inner) = (&self.entries[entry], self.inner);
        let past_versions = || {
            let text = |(bytes, writer): (Bytes, Writer)| {
                let whole = inner.encodings.text(entry.path(), &bytes).ok()?;
                Some(PastVersion {
                    text: part.map_or_else(|| Some(whole.to_string()), |part| part(&whole))?,
                    writer,
                })
            };
            // These only explain a refusal, so a failure to read them costs only that.
            self.past_versions(entry).unwrap_or_default().into_iter().map_while(text).collect()
        };
        let elsewhere = |old: &str| {
            let folder = entry.path().rsplit_once('/').map(|(folder, _)| folder);
            let mut folders = folder.into_iter().chain([""]);
            folders.find_map(|start| inner.file_with(old, start, &|path| Some(path) == folder, self))
        };
        let is_checked = part.is_none() && inner.syntax != Syntax::Off;
        let broken = |old: &str, new: &str| is_checked.then(|| syntax::broken(entry.path(), old, new))?;
        let surroundings = MissContext { earlier: &past_versions, elsewhere: &elsewhere };
        work(&RefusalContext { terms: self.terms, surroundings, broken: &broken, ..RefusalContext::PLAIN })
    }

    /// Newest first.
    fn past_versions(&self, entry: &PendingFile) -> Result<Vec<(Bytes, Writer)>> {
        let Some(mut path) = entry.from.clone() else { return Ok(Vec::new()) };
        let mut texts =
            Vec::from_iter(entry.is_edited().then(|| (entry.original.bytes.clone(), Writer::ThisCall)));
        let (mut next, mut bytes) = (entry.original.bytes.clone(), 0);
        for change in self.history.index().changes().rev().take(MOST_CHANGES) {
            let Some(revision) = self.revision(change, &path, Side::After)? else { continue };
            let [Some(before), Some(_)] = revision.file().paths() else { break };
            path = before.to_owned();
            if revision.file().keeps_bytes() {
                continue;
            }
            let BeforeAfter { before, after } =
                self.history.contents(&revision.record_index, revision.file, Some(&next))?.bytes;
            texts.extend((after != next).then_some((after, Writer::Outsider)));
            (next, bytes) = (before.clone(), bytes + before.len());
            texts.push((before, Writer::Change(change)));
            if texts.len() >= LOOK_BACK.0 || bytes >= LOOK_BACK.1 {
                break;
            }
        }
        Ok(texts)
    }
}

impl WorkspaceInner {
    /// The first file under `start` that contains `old`, within the search budget. The transaction's own are skipped.
    fn file_with(
        &self,
        old: &str,
        start: &str,
        is_done: &(dyn Fn(&str) -> bool + Sync),
        transaction: &Transaction<'_>,
    ) -> Option<(String, Place)> {
        let (old, denied) = (with_lf(old), DeniedFiles::default());
        let SearchBudget { entries, bytes } = transaction.search_budget.get();
        let [entries, bytes] = [Some(entries).filter(|&left| left > 0)?, bytes].map(AtomicUsize::new);
        let spend = |budget: &AtomicUsize, cost: usize| {
            budget.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(cost)).is_ok()
        };
        let own: Vec<_> = transaction.entries.iter().filter_map(|entry| entry.from.as_deref()).collect();
        // This only adds a hint to a refusal, so whatever cannot be read is skipped.
        let search = |path: &str| {
            let size = self.files.stat(&[path]).remove(0).ok()?.size;
            if size > LARGEST_SEARCHED || own.contains(&path) || !spend(&bytes, size as usize) {
                return None;
            }
            let (mut content, is_text) =
                (Vec::new(), |start: &[u8]| !self.encodings.codec(path, start).is_binary(start));
            let stat = self.files.scan(path, &mut content, &is_text).ok()?;
            let is_shown = !denied.include(self, stat.shared_id).ok()? && !self.is_secret(path, &content);
            let text = self.encodings.text(path, &content).ok().filter(|_| is_shown)?;
            let text = with_lf(&text);
            Some((path.to_owned(), line_and_column(&text, *occurrences(&text, &old, 1).first()?)))
        };
        let found = self.collect_visible(start, |path, kind| match kind {
            _ if !spend(&entries, 1) => (WalkControl::Stop, None),
            _ if is_done(path) => (WalkControl::Skip, None),
            EntryKind::File => (WalkControl::Continue, search(path)),
            _ => (WalkControl::Continue, None),
        });
        transaction
            .search_budget
            .set(SearchBudget { entries: entries.into_inner(), bytes: bytes.into_inner() });
        found.ok()?.into_iter().min_by(|a, b| a.0.cmp(&b.0))
    }
}
