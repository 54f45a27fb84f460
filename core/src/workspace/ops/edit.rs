//! The operations that change part of a file's text.

use super::EditFile;
use super::line_joins::expect_no_join;
use crate::change::ChangeSet;
use crate::change::abridge::short_diff;
use crate::edit::intent::Intents;
use crate::idempotency::OnConflict;
use crate::plan::{self, RefusalContext, execute, over_one_save, refuse};
use crate::text::Text;
use crate::workspace::history::file_history::FileHistory;
use crate::workspace::notebook::{Notebook, is_notebook};
use crate::workspace::query::requests::Cell;
use crate::workspace::refusals::{READ_AGAIN, changed};
use crate::workspace::transaction::Transaction;
use crate::workspace::transaction::hints::Part;
use crate::{Error, Result, limits};

const CHANGED_BY_THIS_CALL: &str = "no longer has that `expected_sha256`, since an earlier operation of this call changed it. Join the \
    two, name cells by their ids, or leave the hash out of the later one.";

impl Transaction<'_> {
    /// Applies the change set that `plan` computes from a file's text.
    pub(crate) fn splice(
        &mut self,
        entry: usize,
        plan: impl FnOnce(&Self, &str) -> Result<ChangeSet>,
    ) -> Result<()> {
        self.splice_with(entry, false, plan)
    }

    /// The same, where a UTF-8 file's BOM may be taken as part of its text.
    pub(in crate::workspace) fn splice_with(
        &mut self,
        entry: usize,
        sees_bom: bool,
        plan: impl FnOnce(&Self, &str) -> Result<ChangeSet>,
    ) -> Result<()> {
        let (path, bytes) = (self.entries[entry].path().to_owned(), self.entries[entry].now().bytes.clone());
        let mut codec = self.inner.encodings.codec(&path, &bytes);
        if sees_bom && codec.is_utf8() {
            codec.bom = &[];
        }
        let text = codec.decode_to_edit(&bytes)?;
        let change = plan(self, &text)?;
        let edited = codec.encode(change.apply(&text))?;
        let is_exact =
            codec.is_utf8() && !sees_bom && self.inner.encodings.codec(&path, &edited).bom == codec.bom;
        self.replace(entry, edited.into(), is_exact.then(|| change.shifted(codec.bom.len())))
    }

    /// Whether the file has this hash. With `takes_original`, its hash from before this call counts too. That is unsafe
    /// for an operation that uses offsets, or that would discard earlier operations.
    fn has_hash(&self, entry: usize, hash: &str, takes_original: bool) -> bool {
        let entry = &self.entries[entry];
        entry.now().sha256() == hash
            || takes_original && entry.from.is_some() && entry.original.sha256() == hash
    }

    pub(super) fn expect_hash(
        &self,
        entry: usize,
        expected: Option<&str>,
        takes_original: bool,
    ) -> Result<()> {
        match expected.filter(|hash| !self.has_hash(entry, hash, takes_original)) {
            Some(hash) if self.has_hash(entry, hash, true) => {
                Err(changed(self.entries[entry].path(), CHANGED_BY_THIS_CALL))
            }
            Some(hash) => {
                Err(self.stale(entry, self.file_history(&self.entries[entry], hash)?.as_ref(), READ_AGAIN))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn edit(&mut self, entry: usize, request: &EditFile, expected: Option<&str>) -> Result<()> {
        let (mut intents, terms) = (Intents::of(&request.edits), self.terms);
        let options = plan::ExecuteOptions {
            unit: request.unit,
            limit: limits::TEXT_BYTES,
            line_endings: self.inner.line_endings,
        };
        let takes_original = intents.spans.is_empty() && !matches!(request.cell, Some(Cell::Index(_)));
        let Some(hash) = expected.filter(|hash| !self.has_hash(entry, hash, takes_original)) else {
            return self.splice(entry, |transaction, text| match &request.cell {
                None if is_notebook(&request.path) => {
                    transaction.resolve_edits(entry, None, text, &intents, options).map_err(|refusal| {
                        refusal.advising("This is the notebook's JSON. To edit a cell's source, send `cell`.")
                    })
                }
                None => transaction.resolve_edits(entry, None, text, &intents, options),
                Some(cell) => {
                    let notebook = Notebook::parse(text)?;
                    let index = notebook.find(cell)?;
                    let earlier = |then: &str| {
                        let then = Notebook::parse(then).ok()?;
                        then.source(then.follow(&notebook, index)?).ok()
                    };
                    in_cell(&notebook, index, |source| {
                        transaction.resolve_edits(entry, Some(&earlier), source, &intents, options)
                    })
                    .map_err(|refusal| {
                        let sent = refusal.problems().first().and_then(|problem| problem.sent.as_deref());
                        match sent
                            .and_then(|sent| notebook.cells_with(sent).next())
                            .filter(|&other| other != index)
                        {
                            Some(other) => refusal
                                .advising(&format!("That is of cell {index}; cell {other} has this text.")),
                            None => refusal,
                        }
                    })
                }
            });
        };
        let file_history = self.history_since(entry, hash, request.on_conflict)?;
        self.splice(entry, |transaction, now| {
            let file = &transaction.entries[entry];
            let conflict = |why: String| transaction.conflict(entry, &file_history, &why);
            let then = transaction.inner.encodings.text(file.path(), &file_history.base)?;
            let mut rebase =
                |texts: [&str; 2],
                 rebase: &dyn Fn(Vec<ChangeSet>) -> Result<Result<Vec<ChangeSet>, String>>| {
                    // The file's history cannot explain a miss in one of its earlier versions.
                    let whole = transaction.with_refusal_context(entry, None, |context| {
                        let broken = if request.cell.is_some() {
                            RefusalContext::PLAIN.broken
                        } else {
                            context.broken
                        };
                        transaction.resolve_counted(
                            texts[0],
                            &intents,
                            options,
                            &RefusalContext { terms, broken, ..RefusalContext::PLAIN },
                        )
                    })?;
                    plan::rebase(texts, whole, &mut intents, options, rebase)?.map_err(conflict)
                };
            match &request.cell {
                None => rebase([&then, now], &|changes| transaction.rebase(&file_history, file, changes)),
                Some(cell) => {
                    let (notebook, index, source) = follow_cell([&then, now], cell)?;
                    let index = index.ok_or_else(|| {
                        conflict("their cell is gone, or can no longer be told from others".to_owned())
                    })?;
                    in_cell(&notebook, index, |now| {
                        rebase([&source, now], &|changes| {
                            Ok(over_one_save([&source, now], changes, "what was written since"))
                        })
                    })
                }
            }
        })
    }

    /// The history since a stale `hash`, if the caller may rebase over it.
    pub(super) fn history_since(
        &self,
        entry: usize,
        hash: &str,
        on_conflict: OnConflict,
    ) -> Result<FileHistory> {
        match (self.file_history(&self.entries[entry], hash)?, on_conflict) {
            (Some(file_history), OnConflict::Rebase) => Ok(file_history),
            (Some(file_history), OnConflict::Fail) => {
                Err(self.stale(entry, Some(&file_history), &[READ_AGAIN, self.terms.or_rebase].concat()))
            }
            (None, _) => Err(self.stale(
                entry,
                None,
                &format!("The text with that hash is not known here. {READ_AGAIN}"),
            )),
        }
    }

    pub(super) fn conflict(&self, entry: usize, file_history: &FileHistory, why: &str) -> Error {
        self.stale(entry, Some(file_history), &format!("The edits cannot be merged: {why}. {READ_AGAIN}"))
    }

    fn resolve_edits(
        &self,
        entry: usize,
        part: Part<'_>,
        text: &str,
        intents: &Intents<'_>,
        options: plan::ExecuteOptions,
    ) -> Result<ChangeSet> {
        self.with_refusal_context(entry, part, |context| {
            self.resolve_counted(text, intents, options, context)
        })
    }

    fn resolve_counted(
        &self,
        text: &str,
        intents: &Intents<'_>,
        options: plan::ExecuteOptions,
        context: &RefusalContext<'_>,
    ) -> Result<ChangeSet> {
        let change = execute(Text::Utf8(text), intents, options)
            .map_err(|halt| refuse(Text::Utf8(text), intents, halt, options, context))?;
        if self.is_for_model {
            expect_no_join(text, &change)?;
        }
        self.replaced.set(self.replaced.get() + change.splices().len());
        Ok(change)
    }

    /// The refusal for a file that changed since it was read, with a diff if the old version is known.
    fn stale(&self, entry: usize, file_history: Option<&FileHistory>, advice: &str) -> Error {
        let entry = &self.entries[entry];
        let refusal = changed(entry.path(), format_args!("has changed since {}. {advice}", self.terms.since));
        file_history.into_iter().fold(refusal, |refusal, file_history| {
            self.with_changes(refusal, entry.path(), [&file_history.base, &entry.now().bytes])
        })
    }

    pub(super) fn with_changes(&self, refusal: Error, path: &str, bytes: [&[u8]; 2]) -> Error {
        match bytes.map(|bytes| self.inner.encodings.text(path, bytes)) {
            [Ok(then), Ok(now)] => refusal.with_diff(short_diff(&then, &now, path)),
            _ => refusal,
        }
    }
}

/// Turns the change that `plan` computes for one cell's source into a change to the notebook.
fn in_cell(
    notebook: &Notebook<'_>,
    index: usize,
    plan: impl FnOnce(&str) -> Result<ChangeSet>,
) -> Result<ChangeSet> {
    let source = notebook.source(index)?;
    let edited = plan(&source)?.apply(&source);
    if edited == source { Ok(ChangeSet::default()) } else { notebook.with_source(index, &edited) }
}

/// The current notebook, the current index of a cell of the earlier one, and that cell's earlier source.
pub(super) fn follow_cell<'a>(
    [then, now]: [&'a str; 2],
    cell: &Cell,
) -> Result<(Notebook<'a>, Option<usize>, String)> {
    let (then, now) = (Notebook::parse(then)?, Notebook::parse(now)?);
    let index = then.find(cell)?;
    let followed = now.follow(&then, index);
    Ok((now, followed, then.source(index)?))
}
