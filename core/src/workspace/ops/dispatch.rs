//! Runs each operation in a transaction, and collects the problems of all.

use std::collections::HashSet;

use super::{AddCell, Operation, RemoveCell};
use crate::change::endings::{has_cr_endings, with_cr, with_endings_of};
use crate::fs::tree::{FileData, FileKind, split};
use crate::plan::{check_any_edits, check_sha256};
use crate::text::quote::quote_path;
use crate::workspace::encoding::BOM;
use crate::workspace::notebook::Notebook;
use crate::workspace::paths::resolve::{FollowLink, Form, Resolved};
use crate::workspace::query::requests::Cell;
use crate::workspace::refusals::{about, unless_refused};
use crate::workspace::transaction::Transaction;
use crate::{AnyEdit, Error, LineEndings, Reason, Result, limits};

impl Transaction<'_> {
    /// Runs `perform` for each item, whose `paths` are its source and destination. An item is skipped if an earlier
    /// one failed on the same file, since it may depend on that one.
    pub(crate) fn each<T>(
        &mut self,
        items: &[T],
        paths: impl Fn(&T) -> [Option<&str>; 2],
        mut perform: impl FnMut(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        limits::check_count("operations", items.len(), limits::CHANGE_FILES)?;
        self.prefetch(items.iter().map(&paths));
        let (mut refusals, mut failed) = (Vec::new(), HashSet::new());
        for (number, item) in items.iter().enumerate() {
            // Only used once the call is refused anyway, so a path that does not resolve is taken as sent.
            let places = |transaction: &Self| -> Vec<String> {
                let place = |sent: &str| {
                    transaction
                        .resolve(sent, FollowLink::Target)
                        .map_or_else(|_| sent.to_owned(), |at| at.path)
                };
                paths(item).into_iter().flatten().map(place).collect()
            };
            if failed.is_empty() || !places(self).iter().any(|place| failed.contains(place)) {
                let Err(refusal) = perform(self, item) else { continue };
                let is_final = matches!(refusal.reason(), Reason::LimitExceeded | Reason::StoreBusy)
                    && refusal.problems().is_empty();
                refusals.push(refusal.in_file(paths(item)[0].unwrap_or_default()).in_operation(number));
                if is_final {
                    break;
                }
            }
            failed.extend(places(self));
        }
        Error::if_any(refusals)
    }

    pub(crate) fn perform_all(&mut self, operations: &[Operation]) -> Result<()> {
        if operations.is_empty() {
            return Err(Error::invalid("`operations` is empty. Send at least one."));
        }
        fn paths(operation: &Operation) -> [Option<&str>; 2] {
            let to = match operation {
                Operation::Move(request) => Some(&*request.to),
                Operation::MoveLines(request) => request.to.as_deref(),
                _ => None,
            };
            [Some(operation.target().0), to]
        }
        self.each(operations, paths, Self::perform)
    }

    fn perform(&mut self, operation: &Operation) -> Result<()> {
        let (sent, expected) = operation.target();
        check_sha256(expected)?;
        let expected = expected.map(str::to_ascii_lowercase);
        let expected = expected.as_deref();
        match operation {
            Operation::Edit(request) if request.edits.is_empty() => {
                Err(Error::invalid("`edits` is empty. Send at least one edit."))
            }
            Operation::Edit(request) if request.edits.iter().any(AnyEdit::is_of_lines) => {
                let entry = self.file(sent, FollowLink::Target, None)?;
                self.edit_lines(entry, request, expected)
            }
            Operation::MoveLines(request) => self.move_lines(request, expected),
            Operation::Edit(request) => {
                check_any_edits(&request.edits)?;
                let entry = self.file(sent, FollowLink::Target, None)?;
                self.edit(entry, request, expected)
            }
            Operation::Write(request) => self.write(sent, &request.text, expected),
            Operation::Move(request) if expected.is_none() => self.move_or_delete(sent, Some(&request.to)),
            Operation::Move(request) => {
                let entry = self.file(sent, FollowLink::Itself, expected)?;
                self.relocate(entry, &request.to)
            }
            Operation::Delete(_) => {
                let entry = self.file(sent, FollowLink::Itself, expected)?;
                self.entries[entry].is_dropped |= expected.is_none();
                self.delete(entry)
            }
            Operation::AddCell(AddCell { text, cell_type, before, .. }) => {
                let entry = self.file(sent, FollowLink::Target, None)?;
                self.expect_hash(entry, expected, !matches!(before, Some(Cell::Index(_))))?;
                self.splice(entry, |_, json| {
                    Notebook::parse(json)?.with_cell(before.as_ref(), *cell_type, text)
                })
            }
            Operation::RemoveCell(RemoveCell { cell, .. }) => {
                let entry = self.file(sent, FollowLink::Target, None)?;
                self.expect_hash(entry, expected, !matches!(cell, Cell::Index(_)))?;
                self.splice(entry, |_, json| {
                    Notebook::parse(json).and_then(|notebook| Ok(notebook.without_cell(notebook.find(cell)?)))
                })
            }
        }
    }

    /// The entry of a file that must exist, and have the `expected` hash if there is one.
    pub(crate) fn file(&mut self, sent: &str, last: FollowLink, expected: Option<&str>) -> Result<usize> {
        let entry = self.open(sent, &self.resolve(sent, last)?, last)?;
        // Reading a symlink returns its target's hash.
        let hashed = match expected {
            Some(hash) if self.entries[entry].found.is_link && self.entries[entry].now().sha256() != hash => {
                self.file(sent, FollowLink::Target, None)?
            }
            _ => entry,
        };
        self.expect_hash(hashed, expected, true).map(|()| entry)
    }

    fn write(&mut self, sent: &str, text: &str, expected: Option<&str>) -> Result<()> {
        let at = self.resolve(sent, FollowLink::Target)?;
        if at.kind == FileKind::Absent && expected.is_none() {
            return self.write_new(sent, &at, text);
        } else if at.kind == FileKind::Absent {
            let rest =
                "does not exist, so it cannot have that `expected_sha256`. To create it, leave that out.";
            return Err(about(Reason::FileNotFound, sent, rest));
        }
        let entry = self.open(sent, &at, FollowLink::Target)?;
        if expected.is_none() && self.entries[entry].from.is_some() {
            let rest = "exists. To replace it, read it and send its `sha256` as `expected_sha256`; to change part of it, use `edit_file`.";
            return Err(about(Reason::ExpectedSha256Required, sent, rest));
        }
        self.expect_hash(entry, expected, false)?;
        self.overwrite(entry, text)
    }

    pub(super) fn write_new(&mut self, sent: &str, at: &Resolved, text: &str) -> Result<()> {
        self.expect_creatable(sent, at)?;
        let bytes = self.inner.encodings.codec(&at.path, b"").encode(text.to_owned())?;
        self.create(&at.path, FileData { bytes: bytes.into(), ..FileData::default() }).map(drop)
    }

    /// Replaces a file's text, and keeps its encoding, its BOM and its line endings.
    pub(super) fn overwrite(&mut self, entry: usize, text: &str) -> Result<()> {
        let file = &self.entries[entry];
        let codec = self.inner.encodings.codec(file.path(), &file.now().bytes);
        let old = codec.decode(&file.now().bytes)?;
        let text = text.strip_prefix(BOM).filter(|_| !codec.bom.is_empty()).unwrap_or(text);
        let text = match self.inner.line_endings {
            LineEndings::Exact => text.into(),
            _ if has_cr_endings(&old) => with_cr(text).into(),
            _ => with_endings_of(&old, None, text),
        };
        let bytes = codec.encode(text.into_owned())?;
        self.replace(entry, bytes.into(), None)
    }

    pub(super) fn relocate(&mut self, entry: usize, to: &str) -> Result<()> {
        let mut at = self.resolve(to, FollowLink::Itself)?;
        if at.path == self.entries[entry].path() {
            // The move may be from one Unicode form of the name to another.
            at = unless_refused(self.resolve_in(to, FollowLink::Itself, Form::Exact))?
                .filter(|exact| split(&exact.path).0 == split(&at.path).0)
                .unwrap_or(at);
        }
        let rest = match at.kind {
            FileKind::Absent => None,
            FileKind::File if self.is_same_file(entry, &at)? => None,
            FileKind::Folder => Some("is a folder. Send the file's new path, with its name.".to_owned()),
            _ if at.path == self.entries[entry].path() => Some("is where the file is already.".to_owned()),
            _ => Some(format!(
                "exists, and a move replaces nothing. Choose another path for {}, or delete this file first.",
                quote_path(self.entries[entry].path())
            )),
        };
        rest.map_or_else(
            || self.expect_creatable(to, &at),
            |rest| Err(about(Reason::AlreadyExists, to, rest)),
        )?;
        let link = &self.entries[entry];
        if link.found.is_link
            && !link.now().bytes.starts_with(b"/")
            && split(link.path()).0 != split(&at.path).0
        {
            self.warnings
                .push(format!("{} is a relative link, which now leads elsewhere.", quote_path(&at.path)));
        }
        self.set_path(entry, Some(&at.path));
        Ok(())
    }

    pub(crate) fn delete(&mut self, entry: usize) -> Result<()> {
        self.expect_writable(entry).map(|()| self.set_path(entry, None))
    }
}
