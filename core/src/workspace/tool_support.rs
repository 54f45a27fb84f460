//! What the tools need of a workspace beyond its public methods.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use super::handle::Workspace;
use super::history::record::{FileHeader, Record, Side};
use super::inner::WorkspaceInner;
use super::notebook::view::{Cells, as_shown};
use super::notebook::{Notebook, is_notebook};
use super::ops::EditFile;
use super::paths::policy::PathAccess;
use super::paths::resolve::FollowLink;
use super::query::requests::{Cell, ListFiles, ReadFile, SearchFiles};
use super::query::walk::Listing;
use super::refusals::{READ_AGAIN, about, changed, unless_refused};
use super::results::{ChangeReceipt, FileList, FileMatches, FileWindow};
use super::transaction::Transaction;
use super::transaction::commit::header;
use super::transaction::replay::{ChangeId, Resend};
use crate::blobs::{BlobAccess, BlobWork, Blobs, Key};
use crate::change::endings::final_ending;
use crate::change::rebase::Step;
use crate::change::text_diff::line_hunks;
use crate::fs::tree::FileKind;
use crate::idempotency::{OnConflict, WriteOrigin};
use crate::syntax::Symbols;
use crate::text::lines::{LineCursor, line_starts};
use crate::{Error, Reason, Result, TextEdit, Unit, WindowOptions, read_window};

/// How many of a change's files have their lines shown.
const MOST_SHOWN: usize = 10;

pub(crate) struct Written {
    pub(crate) receipt: ChangeReceipt,
    pub(crate) texts: Vec<ChangedText>,
    /// How many places edits changed.
    pub(crate) spans: usize,
}

/// One of the first files that a change has edited, as a model sees it.
pub(crate) struct ChangedText {
    pub(crate) path: String,
    pub(crate) new: String,
    /// Its changed lines, in bytes.
    pub(crate) spans: Vec<Range<usize>>,
    /// The line numbers that have the same line as before.
    pub(crate) unmoved: Vec<Range<usize>>,
    /// In a notebook, the byte from which cells have other indexes than before.
    pub(crate) renumbered_cells: Option<usize>,
}

/// A file as a model sees it. A notebook is rendered as its cells.
pub(crate) struct View {
    /// The whole view, or the requested cell.
    pub(crate) whole: FileWindow,
    /// The whole view's size in bytes, and the offset of `whole` in it.
    pub(crate) size: usize,
    pub(crate) start: usize,
    /// If it is a whole notebook, its cells.
    pub(crate) cells: Option<Symbols>,
}

/// A file that a transaction deletes.
pub(crate) struct Dropped<'a> {
    pub(crate) path: &'a str,
    pub(crate) sha256: &'a str,
    pub(crate) is_text: bool,
    /// Whether another file takes its path.
    pub(crate) is_replaced: bool,
}

/// A change that has just been made.
pub(crate) struct Committed<'a> {
    inner: &'a WorkspaceInner,
    record: &'a Record,
    pub(crate) texts: &'a [ChangedText],
    /// Whether an earlier call made it.
    pub(crate) is_replay: bool,
}

impl Committed<'_> {
    pub(crate) fn id(&self) -> ChangeId {
        (self.record.header.change, self.record.header.token.clone())
    }

    /// The id of the named conversation that made it.
    pub(crate) fn author(&self) -> Option<&str> {
        self.record.header.conversation.as_deref()
    }

    pub(crate) fn files(&self) -> &[FileHeader] {
        &self.record.header.files
    }

    /// Maps spans of a file's view from before the change to after it.
    pub(crate) fn follow(&self, file: usize, spans: &[Range<usize>]) -> Option<Vec<Range<usize>>> {
        let (path, bytes) = (self.files()[file].path(), &self.record.contents[file].as_ref()?.bytes);
        let texts = self.inner.encodings.texts(path, bytes)?;
        let [old, new] = [texts.before, texts.after].map(|text| as_shown(path, text));
        let step = Step::of_save(&old, &new);
        let spans = spans.iter().map(|span| step.follow(&(span.start..span.end.min(old.len()))));
        Some(spans.filter(|span| !span.is_empty()).collect())
    }
}

impl Workspace {
    pub(crate) fn is_read_only(&self) -> bool {
        self.shared().is_ok_and(|inner| inner.is_read_only)
    }

    /// The canonical path of `sent`, and what is there.
    pub(crate) fn locate(&self, sent: &str) -> Result<(String, FileKind)> {
        self.inner()?.resolve(sent, PathAccess::Read).map(|at| (at.path, at.kind))
    }

    pub(crate) fn view(&self, sent: &str, cell: Option<&Cell>) -> Result<View> {
        let mut whole = self.read_file(&ReadFile::new(sent))?;
        let cells = Cells::of(&whole.path, &whole.window.text);
        let (size, mut start) = (cells.as_ref().map_or(whole.window.text.len(), |cells| cells.text.len()), 0);
        let mut symbols = None;
        let text = match (cell, cells) {
            (None, None) => return Ok(View { whole, size, start, cells: None }),
            (None, Some(cells)) => {
                symbols = Some(cells.symbols);
                cells.text
            }
            (Some(cell), cells) => {
                let source = Notebook::parse(&whole.window.text).and_then(|notebook| {
                    let index = notebook.find(cell)?;
                    start = cells.map_or(size, |cells| cells.sources[index].start);
                    notebook.source(index)
                });
                source.map_err(|refusal| refusal.in_file(sent))?
            }
        };
        whole.window = read_window(&text, &WindowOptions::default())?;
        Ok(View { whole, size, start, cells: symbols })
    }

    /// One page of a list, and the whole list.
    pub(crate) fn listing(&self, request: &ListFiles) -> Result<(FileList, Listing)> {
        let inner = self.inner()?;
        let listing = inner.listing(request)?;
        Ok((inner.page(&listing, request)?, listing))
    }

    pub(crate) fn search_as_shown(&self, request: &SearchFiles) -> Result<FileMatches> {
        self.inner()?.search_files(request, true)
    }

    /// Commits the change that `plan` builds. `then` runs before the write lock is released.
    pub(crate) fn execute_write(
        &self,
        origin: WriteOrigin<'_>,
        is_dry_run: bool,
        resend: Resend<'_>,
        plan: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
        then: impl FnOnce(&Committed<'_>),
    ) -> Result<Written> {
        let inner = self.inner()?;
        let mut replaced = 0;
        let plan = |transaction: &mut Transaction<'_>| {
            transaction.is_for_model = true;
            plan(transaction).map(|()| replaced = transaction.replaced.get())
        };
        let mut texts = None;
        let then = |record: &Record, is_replay| {
            then(&Committed {
                inner: &inner,
                record,
                texts: texts.insert(inner.changed_texts(record)),
                is_replay,
            });
        };
        let (record, is_replay) = inner.write_then(header(origin, &()), is_dry_run, resend, plan, then)?;
        let texts = texts.unwrap_or_else(|| inner.changed_texts(&record));
        let mut written = Written { texts, ..inner.written(&record, is_replay, replaced) };
        written.receipt.dry_run = is_dry_run;
        Ok(written)
    }
}

impl Blobs for Workspace {
    fn with_blob(&self, key: Key, access: BlobAccess, work: BlobWork<'_>) -> Result<()> {
        self.shared()?.history.blobs().with_blob(key, access, work)
    }
}

impl WorkspaceInner {
    pub(super) fn written(&self, record: &Record, replayed: bool, replaced: usize) -> Written {
        let exact = record.contents.iter().flatten().filter_map(|contents| contents.exact.as_ref());
        let spans = if replaced > 0 { replaced } else { exact.map(|exact| exact.splices().len()).sum() };
        Written { receipt: ChangeReceipt { replayed, ..self.receipt(record) }, spans, texts: Vec::new() }
    }

    /// A new file is exactly what was sent, so it is left out.
    fn changed_texts(&self, record: &Record) -> Vec<ChangedText> {
        let files = record
            .files()
            .filter(|(file, _)| file.before.is_some() && file.after.is_some() && self.shows(file));
        let texts = files.filter_map(|(file, contents)| {
            let texts = self.encodings.texts(file.path(), &self.shown_contents(file, contents)?.bytes)?;
            let cells = Cells::of(file.path(), &texts.before).zip(Cells::of(file.path(), &texts.after));
            let renumbered_cells = cells.and_then(|(old, new)| new.renumbered_since(&old));
            let [old, new] = [texts.before, texts.after].map(|text| as_shown(file.path(), text));
            let (hunks, mut cursors) =
                (line_hunks(&old, &new), [&old, &new].map(|text| LineCursor::new(text, Unit::Utf8)));
            let (mut unmoved, mut from) = (Vec::new(), Some(1));
            for hunk in &hunks {
                unmoved.extend(from.map(|from| from..cursors[1].advance(hunk.new.start).line));
                let (was, is) =
                    (cursors[0].advance(hunk.old.end).line, cursors[1].advance(hunk.new.end).line);
                from = (was == is && hunk.new.end < new.len()).then_some(is);
            }
            unmoved.extend(from.map(|from| from..usize::MAX));
            let spans = hunks.into_iter().map(|hunk| hunk.new).collect();
            Some(ChangedText {
                path: file.path().to_owned(),
                new: new.into_owned(),
                spans,
                unmoved,
                renumbered_cells,
            })
        });
        texts.take(MOST_SHOWN).collect()
    }
}

impl Transaction<'_> {
    /// Each file that has new text: its path, its old text, which is empty for a new file, and its new one.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (&str, Cow<'_, str>, Cow<'_, str>)> {
        self.entries.iter().filter(|entry| entry.to.is_some() && entry.is_edited()).filter_map(|entry| {
            let [old, new] = [&entry.original, entry.now()]
                .map(|content| self.inner.encodings.text(entry.path(), &content.bytes).ok());
            Some((entry.path(), old?, new?))
        })
    }

    /// Each file that was deleted without a guard.
    pub(crate) fn dropped(&self) -> impl Iterator<Item = Dropped<'_>> {
        let dropped =
            self.entries.iter().filter(|entry| entry.is_dropped && !entry.original.bytes.is_empty());
        dropped.filter_map(|entry| {
            let path = entry.from.as_deref()?;
            let is_text =
                !entry.found.is_link && self.inner.encodings.text(path, &entry.original.bytes).is_ok();
            Some(Dropped {
                path,
                sha256: entry.original.sha256(),
                is_text,
                is_replaced: self.has_file_at(path),
            })
        })
    }

    /// The paths of the files that it has read or made, before and after.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().flat_map(|entry| [&entry.from, &entry.to]).filter_map(Option::as_deref)
    }

    /// The cells whose source has this text; none for a file that is no notebook.
    pub(crate) fn cells_with(&mut self, sent: &str, text: &str) -> Result<Vec<usize>> {
        let entry = self.file(sent, FollowLink::Target, None)?;
        let json = self.inner.encodings.text(sent, &self.entries[entry].now().bytes)?;
        Ok(Notebook::parse(&json).map(|notebook| notebook.cells_with(text).collect()).unwrap_or_default())
    }

    /// The range of a cell's source in the view of the notebook version with the hash `base`.
    pub(crate) fn shown_span(&mut self, sent: &str, cell: &Cell, base: &str) -> Result<Option<Range<usize>>> {
        let entry = self.file(sent, FollowLink::Target, None)?;
        Ok(self.file_history(&self.entries[entry], base)?.and_then(|file_history| {
            let json = self.inner.encodings.text(sent, &file_history.base).ok()?;
            Cells::of(sent, &json)?.sources.get(Notebook::parse(&json).ok()?.find(cell).ok()?).cloned()
        }))
    }

    /// Refuses a change that breaks a notebook's JSON. A model sees only the cells, so it would not notice.
    pub(crate) fn expect_whole_notebooks(&self) -> Result<()> {
        let is_broken = |(path, old, new): &(&str, Cow<'_, str>, Cow<'_, str>)| {
            is_notebook(path) && Notebook::parse(old).is_ok() && Notebook::parse(new).is_err()
        };
        let rest =
            "is a notebook, and would no longer open. Replace text in one cell's source, not in its JSON.";
        let broken = self.texts().filter(is_broken);
        Error::if_any(broken.map(|(path, ..)| about(Reason::InvalidInput, path, rest)).collect())
    }

    /// The canonical path of `sent`.
    pub(crate) fn locate(&self, sent: &str) -> Result<String> {
        self.resolve(sent, FollowLink::Target).map(|at| at.path).map_err(|refusal| refusal.in_file(sent))
    }

    pub(crate) fn is_empty(&mut self, sent: &str) -> Result<bool> {
        self.is_empty_file(sent, &self.resolve(sent, FollowLink::Target)?)
    }

    /// A file's path and its SHA-256, if there is a file.
    pub(crate) fn peek(&mut self, sent: &str) -> Result<Option<(String, String)>> {
        let at = self.resolve(sent, FollowLink::Target)?;
        if at.kind == FileKind::Absent {
            return Ok(None);
        }
        let entry = self.open(sent, &at, FollowLink::Target)?;
        Ok(Some((at.path, self.entries[entry].now().sha256().to_owned())))
    }

    /// The latest of these changes that is neither undone nor an undo, and that touched `path` if one is given.
    pub(crate) fn latest_not_undone(
        &self,
        own: &BTreeMap<u64, String>,
        path: Option<&str>,
    ) -> Result<Option<u64>> {
        for change in self.history.index().not_undone().filter(|change| own.contains_key(change)) {
            if unless_refused(self.expect_change(change, &own[&change]))?.is_some()
                && path
                    .map(|path| self.revision(change, path, Side::After))
                    .transpose()?
                    .is_none_or(|revision| revision.is_some())
            {
                return Ok(Some(change));
            }
        }
        Ok(None)
    }

    /// Refuses a number that now belongs to another change than the one with this token.
    pub(crate) fn expect_change(&self, change: u64, token: &str) -> Result<()> {
        self.history.expect_token(change, token)
    }

    /// Inserts whole lines after line `after` of the version with the hash `base`.
    /// `is_certain` gets that line's byte range, and says whether the model's numbering of it can be trusted.
    pub(crate) fn insert_lines(
        &mut self,
        sent: &str,
        after: usize,
        lines: &str,
        base: Option<&str>,
        is_certain: impl Fn(Range<usize>) -> bool,
    ) -> Result<()> {
        let entry = self.file(sent, FollowLink::Target, None)?;
        let file = &self.entries[entry];
        let bytes = match base.map(|base| self.file_history(file, base)).transpose()? {
            Some(None) => {
                return Err(changed(sent, format_args!("has changed since you read it. {READ_AGAIN}")));
            }
            known => {
                known.flatten().map_or_else(|| file.now().bytes.clone(), |file_history| file_history.base)
            }
        };
        let text = self.inner.encodings.text(file.path(), &bytes)?;
        if Cells::of(file.path(), &text).is_some() {
            return Err(about(
                Reason::InvalidInput,
                sent,
                "is a notebook, whose lines are shown by cell. Use `str_replace` on a cell's text.",
            ));
        }
        let starts: Vec<_> =
            line_starts(&text).filter(|&start| start < text.len()).chain([text.len()]).collect();
        if after >= starts.len() {
            let rest = format!(
                "has {} lines, so `insert_line` must be from 0 to that, not {after}.",
                starts.len() - 1
            );
            return Err(about(Reason::InvalidRange, sent, rest));
        }
        // The adjacent line is the edit's guard.
        let beside = starts[after.saturating_sub(1)]..starts.get(after.max(1)).copied().unwrap_or(0);
        if after > 0 && !is_certain(beside.clone()) {
            return Err(changed(
                sent,
                format_args!("was changed by someone else, so line {after} is in doubt. View it again."),
            ));
        }
        let ending_at = |end: usize| final_ending(&text[..end]);
        let ending = ending_at(beside.end).or(ending_at(beside.start));
        let lines =
            self.with_endings("", ending, &[lines, if lines.ends_with('\n') { "" } else { "\n" }].concat());
        let (expected, ending) = (&text[beside.clone()], ending.unwrap_or("\n"));
        let replacement = match after {
            0 => [&lines, expected].concat(),
            _ if ending_at(beside.end).is_some() => [expected, &lines].concat(),
            _ => [
                expected,
                ending,
                lines.strip_suffix(ending).filter(|rest| !rest.is_empty()).unwrap_or(&lines),
            ]
            .concat(),
        };
        let edit =
            TextEdit { start: beside.start, end: beside.end, expected: expected.to_owned(), replacement };
        self.edit(
            entry,
            &EditFile { on_conflict: OnConflict::Rebase, unit: Unit::Utf8, ..EditFile::new(sent, [edit]) },
            base,
        )
    }
}
