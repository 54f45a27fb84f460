//! Adds a model's write to a transaction, filling in the expected hashes from what the model has seen.

use super::guards::{expect_known, expect_version, may_replace};
use super::request::{ToolStyle, WriteCall, WriteRequest};
use crate::text::quote::quote_path;
use crate::tools::context::Context;
use crate::tools::conversation::file_view::FileView;
use crate::tools::conversation::suggestion::Guard;
use crate::workspace::{
    AddCell, Base, Cell, EditFile, MoveLines, OnConflict, Operation, Transaction, WriteFile, is_notebook,
};
use crate::{AnyEdit, Edit, Error, Reason, Result, StringEdit};

const SHA256_DIGITS: usize = 64;

/// `guards` are the files of a suggestion that is being accepted.
pub(crate) fn prepare(
    context: &Context<'_>,
    transaction: &mut Transaction<'_>,
    call: &WriteCall,
    guards: &[Guard],
) -> Result<()> {
    let (conversation, turn) = (&context.call.conversation, context.call.turn);
    let numbered = |transaction: &Transaction<'_>, sent: &str| {
        transaction.locate(sent).map(|path| conversation.files.read(|state| state.numbered(&path, turn)))
    };
    let mut outdated = guards.iter().filter(|guard| guard.base != guard.sha256);
    match &call.request {
        WriteRequest::Operation(Operation::Edit(request)) => {
            let mut request = request.clone();
            if request.edits.iter().any(AnyEdit::is_of_lines) {
                if request.expected_sha256.is_none() {
                    let seen =
                        expect_own(context, numbered(transaction, &request.path)?, "Use `old_string`.")?;
                    expect_known(transaction, &request.path, seen.as_ref())?;
                    (request.expected_sha256, request.on_conflict) =
                        (seen.as_ref().map(|seen| seen.sha256.clone()), OnConflict::Rebase);
                    transaction.is_shown =
                        Some(Box::new(move |lines| seen.as_ref().is_some_and(|seen| seen.has_shown(lines))));
                }
            } else if let Some(guard) = outdated.next() {
                (request.expected_sha256, request.on_conflict) =
                    (Some(guard.base.clone()), OnConflict::Rebase);
            } else if request.expected_sha256.is_none()
                && let Some(seen) = numbered(transaction, &request.path)?
            {
                count_as_seen(transaction, &mut request, seen)?;
            }
            request.on_conflict = context.config.on_conflict.unwrap_or(request.on_conflict);
            edit(transaction, request, call.style)
        }
        WriteRequest::Operation(Operation::Write(request))
            if request.expected_sha256.as_ref().is_none_or(|sent| sent.len() < SHA256_DIGITS) =>
        {
            let there = transaction.peek(&request.path)?;
            if let Some((path, sha256)) = &there
                && !transaction.is_empty(&request.path)?
            {
                match &request.expected_sha256 {
                    None if !conversation.is_shared => {
                        may_replace(context, [&request.path, path], sha256, call.style)?
                    }
                    sent => expect_version(&request.path, sha256, sent.as_deref())?,
                }
            }
            let expected_sha256 = there.map(|(_, sha256)| sha256);
            transaction.perform_all(&[Operation::Write(WriteFile { expected_sha256, ..request.clone() })])
        }
        WriteRequest::Operation(Operation::MoveLines(request)) => {
            let to = request.to.as_ref().unwrap_or(&request.path);
            // `sides` are the lines of which the model must know one for each number that it has sent.
            let counted_in = |sent: &str, sides: &[[usize; 2]]| {
                let Some(&[first, _]) = sides.first() else { return Ok(None) };
                let seen = expect_own(
                    context,
                    numbered(transaction, sent)?,
                    "Move a `symbol`, and leave `after_line` out.",
                )?;
                let is_known = |lines: &&[usize; 2]| {
                    seen.iter().any(|seen| lines.iter().any(|&line| seen.has_located(line)))
                };
                match sides
                    .iter()
                    .find(|lines| !is_known(lines))
                    .map(|lines| lines[0])
                    .or(seen.is_none().then_some(first))
                {
                    None => Ok(seen.map(|seen| seen.sha256)),
                    Some(line) => Err(unlocated(sent, line)),
                }
            };
            let source: Vec<_> = request
                .start_line
                .zip(request.end_line)
                .into_iter()
                .flat_map(|(first, last)| [[first; 2], [last; 2]])
                .collect();
            let after =
                request.after_line.filter(|&line| line > 0).map(|line| [line, line.saturating_add(1)]);
            let request = MoveLines {
                expected_sha256: counted_in(&request.path, &source)?,
                to_sha256: counted_in(to, after.as_slice())?,
                on_conflict: context.config.on_conflict.unwrap_or(OnConflict::Rebase),
                ..request.clone()
            };
            transaction.perform_all(&[Operation::MoveLines(request)])
        }
        WriteRequest::Operation(Operation::AddCell(request)) => {
            let index = request.before.as_ref().filter(|cell| is_index(cell));
            let seen = numbered(transaction, &request.path)?.filter(|_| index.is_some());
            expect_known(transaction, &request.path, seen.as_ref())?;
            index
                .zip(seen.as_ref())
                .map(|(cell, seen)| expect_certain(transaction, &request.path, cell, seen))
                .transpose()?;
            transaction.perform_all(&[Operation::AddCell(AddCell {
                expected_sha256: seen.map(|seen| seen.sha256),
                ..request.clone()
            })])
        }
        WriteRequest::Replace(request) => transaction.replace_in_files(request),
        WriteRequest::Operation(operation) => transaction.perform_all(std::slice::from_ref(operation)),
        WriteRequest::Operations(operations) => transaction.perform_all(operations),
        WriteRequest::Patch(request) => {
            conversation.files.read(|state| {
                transaction.bases.extend(state.bases(turn));
                transaction.lacks_bases = state.has_forgotten;
            });
            // A suggestion's numbers are those of the text that it was made for.
            transaction.bases.extend(guards.iter().map(|guard| {
                (guard.path.clone(), Base { sha256: guard.base.clone(), was_read: false, is_in_doubt: false })
            }));
            transaction.perform_patch(request)
        }
        WriteRequest::Insert { path, after, lines } => {
            // The top of a file is the same place in every version.
            let seen = numbered(transaction, path)?.filter(|seen| *after > 0 || !seen.is_forgotten());
            expect_known(transaction, path, seen.as_ref())?;
            let is_certain = |line| seen.as_ref().is_none_or(|seen| seen.is_certain(&line));
            let inserted = transaction.insert_lines(
                path,
                *after,
                lines,
                seen.as_ref().map(|seen| &*seen.sha256),
                is_certain,
            );
            inserted.map_err(|refusal| refusal.in_file(path))
        }
        WriteRequest::MoveOrDelete { path, to } => transaction.move_or_delete(path, to.as_deref()),
        WriteRequest::Undo { change: Some(change), .. } => {
            let token = conversation.files.read(|state| state.changes.get(change).cloned());
            token.map_or(Ok(()), |token| transaction.expect_change(*change, &token))?;
            transaction.undo(Some(*change))
        }
        WriteRequest::Undo { .. } if conversation.is_shared => Err(Error::invalid(
            "This server cannot tell whose changes are whose. Send `undo_change` the number of yours as `change`.",
        )),
        WriteRequest::Undo { path, .. } => {
            let own = conversation.files.read(|state| state.changes.clone());
            let path = path.as_ref().map(|path| transaction.locate(path)).transpose()?;
            let change = transaction.latest_not_undone(&own, path.as_deref())?;
            let none = || {
                Error::unchanged(
                    Reason::ChangeNotFound,
                    "No change of yours is left to undo there. `undo_change` takes back another only by its number.",
                )
            };
            transaction.undo(Some(change.ok_or_else(none)?))
        }
    }
}

fn as_string(edit: &AnyEdit) -> Option<&StringEdit> {
    if let AnyEdit::Edit(Edit::String(edit)) = edit { Some(edit) } else { None }
}

/// Makes offsets and a cell's index refer to the version that the model saw.
fn count_as_seen(transaction: &mut Transaction<'_>, request: &mut EditFile, seen: FileView) -> Result<()> {
    let index = request.cell.as_ref().filter(|cell| is_index(cell));
    if index.is_some() || request.edits.iter().any(|edit| as_string(edit).is_none()) {
        expect_known(transaction, &request.path, Some(&seen))?;
        index.map(|cell| expect_certain(transaction, &request.path, cell, &seen)).transpose()?;
        (request.expected_sha256, request.on_conflict) = (Some(seen.sha256), OnConflict::Rebase);
    }
    Ok(())
}

fn is_index(cell: &Cell) -> bool {
    !matches!(cell, Cell::Id(id) if id.parse::<usize>().is_err())
}

/// Refuses a cell's index that may count in an earlier version than the one last seen.
fn expect_certain(transaction: &mut Transaction<'_>, sent: &str, cell: &Cell, seen: &FileView) -> Result<()> {
    if seen.has_missed_changes
        && transaction.shown_span(sent, cell, &seen.sha256)?.is_none_or(|span| !seen.is_certain(&span))
    {
        let message = format!(
            "{} was changed by someone else, so that cell's index is in doubt. Read it again.",
            quote_path(sent)
        );
        return Err(Error::of_file(Reason::FileChanged, sent, message));
    }
    Ok(())
}

/// Passes on what the model has seen of a file, unless nothing is remembered of it.
fn expect_own(context: &Context<'_>, seen: Option<FileView>, advice: &str) -> Result<Option<FileView>> {
    let message = format!("This server cannot tell which lines you have read. {advice}");
    if context.call.conversation.is_shared {
        Err(Error::unchanged(Reason::ExpectedSha256Required, message))
    } else {
        Ok(seen)
    }
}

fn unlocated(sent: &str, line: usize) -> Error {
    let message = format!(
        "You have not been shown line {line} of {} as it is numbered now; an edit renumbers the lines below it. Read that place or the `outline` with `read_file`.",
        quote_path(sent)
    );
    Error::of_file(Reason::ExpectedSha256Required, sent, message)
}

fn edit(transaction: &mut Transaction<'_>, request: EditFile, style: ToolStyle) -> Result<()> {
    let strings: Option<Vec<_>> = request.edits.iter().map(as_string).collect();
    let is_whole_file = request.cell.is_none();
    match strings.as_deref().unwrap_or_default() {
        [] => {}
        all if all.iter().all(|edit| edit.old_string == edit.new_string) => {
            return Err(Error::invalid(
                "The old and the new text are the same. Send the text as it should become.",
            ));
        }
        // An empty file has only one place.
        [only] if only.old_string.is_empty() && is_whole_file && transaction.is_empty(&request.path)? => {
            let expected_sha256 = request
                .expected_sha256
                .clone()
                .or(transaction.peek(&request.path)?.map(|(_, sha256)| sha256));
            return transaction.perform_all(&[Operation::Write(WriteFile {
                expected_sha256,
                ..WriteFile::new(&request.path, &only.new_string)
            })]);
        }
        [only] if only.old_string.is_empty() && style != ToolStyle::Native => {
            return Err(Error::invalid("`old_str` is empty. Send the text to replace, or use `insert`."));
        }
        all if is_whole_file
            && is_notebook(&request.path)
            && all.iter().all(|edit| !edit.old_string.is_empty()) =>
        {
            let mut edits = all.iter().enumerate();
            return edits.try_for_each(|(index, edit)| {
                in_its_cells(transaction, &request, edit).map_err(|refusal| refusal.of_edit(index))
            });
        }
        _ => {}
    }
    transaction.perform_all(&[Operation::Edit(request)])
}

/// A model is shown a notebook's cells, so it may send a cell's text without naming the cell. Text that is in no cell is
/// looked for in the notebook's JSON.
fn in_its_cells(transaction: &mut Transaction<'_>, request: &EditFile, edit: &StringEdit) -> Result<()> {
    let cells = transaction.cells_with(&request.path, &edit.old_string)?;
    if cells.len() > 1 && !edit.replace_all {
        let named: Vec<_> = cells.iter().take(10).map(ToString::to_string).collect();
        let message = format!(
            "The old text occurs in cells {} of {}. Add the lines around the one that you mean.",
            named.join(", "),
            quote_path(&request.path)
        );
        return Err(Error::of_file(Reason::MultiMatch, &request.path, message));
    }
    let own = |cell: Option<Cell>| {
        Operation::Edit(EditFile { cell, edits: vec![edit.clone().into()], ..request.clone() })
    };
    let operations: Vec<_> = cells.iter().map(|&index| own(Some(Cell::Index(index)))).collect();
    transaction.perform_all(&if operations.is_empty() { vec![own(None)] } else { operations })
}
