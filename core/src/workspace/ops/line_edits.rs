//! Edits by line and by symbol. Each becomes a RANGE edit before the executor runs.

use std::ops::Range;

use super::EditFile;
use super::edit::follow_cell;
use super::lines::Lines;
use crate::change::endings::final_ending;
use crate::plan::{check_any_edits, repeated_lines};
use crate::syntax::{self, Symbols};
use crate::text::hash::span_hash;
use crate::text::lines::lines;
use crate::text::offsets::size;
use crate::text::quote::{quote, quote_path, quote_within};
use crate::workspace::notebook::view::Cells;
use crate::workspace::notebook::{Notebook, is_notebook};
use crate::workspace::query::requests::Cell;
use crate::workspace::refusals::{READ_AGAIN, about, changed};
use crate::workspace::transaction::{LineTarget, Transaction};
use crate::{AnyEdit, Cause, Error, LineEdit, Problem, RangeEdit, Reason, Result, SymbolEdit, limits};

/// An edit of whole lines, once they are found.
struct Placed<'a> {
    index: usize,
    numbers: Range<usize>,
    symbol: Option<&'a str>,
    new: &'a str,
}

fn of_edit(index: usize, reason: Reason, message: impl Into<String>) -> Problem {
    Problem::new(index, reason, message.into())
}

fn refuse_any(problems: Vec<Problem>) -> Result<()> {
    Error::if_any(problems.into_iter().map(|problem| Error::of_edits(vec![problem], 1)).collect())
}

impl Transaction<'_> {
    pub(super) fn edit_lines(
        &mut self,
        entry: usize,
        request: &EditFile,
        expected: Option<&str>,
    ) -> Result<()> {
        let count = request.edits.iter().filter(|edit| edit.is_of_lines()).count();
        limits::check_count("edits of lines and symbols", count, limits::STRING_EDITS)?;
        let base = self.lines(entry, expected, request.on_conflict)?;
        if is_notebook(self.entries[entry].path()) || request.cell.is_some() {
            return self.edit_cells(entry, request, &base);
        } else if expected.is_none()
            && self.is_shown.is_none()
            && request.edits.iter().any(|edit| matches!(edit, AnyEdit::Lines(_)))
        {
            let rest = "may not have the lines that you mean at those numbers. Send its `sha256` as `expected_sha256`.";
            return Err(about(Reason::ExpectedSha256Required, &request.path, rest));
        }
        let placed = self.find_lines(entry, &request.edits, &base)?;
        refuse_any(placed.iter().filter_map(|own| self.unshown(own, &base)).collect())?;
        self.expect_same_symbols(entry, &placed, &base)?;
        let problem = |own| {
            overlap(own, &placed).or_else(|| repeat(own, &placed, &base)).or_else(|| reindented(own, &base))
        };
        refuse_any(placed.iter().filter_map(problem).collect())?;
        let mut request = request.clone();
        for own in &placed {
            let span = base.span(&own.numbers);
            let (before, old) = (&base.text[..span.start], &base.text[span]);
            let sent = final_ending(own.new);
            let ending = final_ending(old)
                .filter(|_| !own.new.is_empty())
                .map(|own| sent.filter(|&sent| sent != "\n").unwrap_or(own));
            let beside = final_ending(old).or(final_ending(before));
            let new = self.with_endings(old, beside, &own.new[..own.new.len() - sent.map_or(0, str::len)]);
            let [offset, length] = [before, old].map(|text| size(text, request.unit));
            let new_string = new + ending.unwrap_or_default();
            request.edits[own.index] =
                RangeEdit { offset, length, expect_hash: span_hash(old), new_string }.into();
            self.warnings.extend(lost_prefix(own, old));
        }
        check_any_edits(&request.edits).and_then(|()| self.edit(entry, &request, expected))
    }

    fn find_lines<'e>(&self, entry: usize, edits: &'e [AnyEdit], base: &Lines) -> Result<Vec<Placed<'e>>> {
        let file = &self.entries[entry];
        let has_symbols = edits.iter().any(|edit| matches!(edit, AnyEdit::Symbol(_)));
        let symbols =
            if has_symbols { syntax::symbols(file.path(), &base.text)? } else { Symbols::default() };
        let (mut placed, mut problems) = (Vec::new(), Vec::new());
        for (index, edit) in edits.iter().enumerate() {
            let (numbers, symbol, new) = match edit {
                AnyEdit::Lines(edit) => {
                    (base.numbers(edit.start_line, edit.end_line), None, &edit.new_string)
                }
                AnyEdit::Symbol(SymbolEdit { symbol, new_string }) => (
                    symbols.find_to_edit(symbol).map(|found| found.lines.clone()),
                    Some(&**symbol),
                    new_string,
                ),
                _ => continue,
            };
            match numbers {
                Ok(numbers) => placed.push(Placed { index, numbers, symbol, new }),
                // The symbol may have been added since.
                Err(refusal) if refusal.reason() == Reason::NodeNotFound && base.since.is_some() => {
                    let rest = format_args!(
                        "has changed since {}, and did not have that symbol then. {READ_AGAIN}",
                        self.terms.since
                    );
                    return Err(changed(file.path(), rest));
                }
                Err(refusal) => problems.push(of_edit(index, refusal.reason(), refusal.cause_alone())),
            }
        }
        refuse_any(problems).map(|()| placed)
    }

    /// A decorator or a last line that was added to a symbol since is outside its old lines, so a rebase would pass it by.
    fn expect_same_symbols(&self, entry: usize, placed: &[Placed<'_>], base: &Lines) -> Result<()> {
        let Some(since) = base.since.as_ref().filter(|_| placed.iter().any(|own| own.symbol.is_some()))
        else {
            return Ok(());
        };
        let now = self.lines(entry, None, Default::default())?;
        let symbols = syntax::symbols(self.entries[entry].path(), &now.text)?;
        let has_grown = |own: &Placed<'_>| {
            own.symbol
                .and_then(|name| symbols.find(name).ok())
                .is_some_and(|found| found.lines.len() != own.numbers.len())
        };
        if placed.iter().any(has_grown) {
            Err(self.conflict(entry, since, "their symbol has other lines now"))
        } else {
            Ok(())
        }
    }

    fn unshown(&self, own: &Placed<'_>, base: &Lines) -> Option<Problem> {
        let target = LineTarget {
            numbers: own.numbers.clone(),
            span: base.span(&own.numbers),
            is_named: own.symbol.is_some(),
        };
        let (first, last, reader) = (own.numbers.start, own.numbers.end - 1, self.terms.reader);
        let message = match own.symbol {
            _ if self.is_shown.as_ref()?(&target) => return None,
            Some(name) => {
                format!("you have not read all of {}. Read that `symbol` with {reader} first.", quote(name))
            }
            None => format!(
                "you have not been shown lines {first} to {last} as they are numbered now; an edit renumbers the lines below it. Read them with {reader}, or use `old_string`."
            ),
        };
        Some(of_edit(own.index, Reason::ExpectedSha256Required, message))
    }

    /// A notebook's symbols are its cells. Each gets its new source, or with none is removed.
    fn edit_cells(&mut self, entry: usize, request: &EditFile, base: &Lines) -> Result<()> {
        let file = &self.entries[entry];
        let (now, shown) =
            (self.inner.encodings.text(file.path(), &file.now().bytes)?, Cells::of(file.path(), &base.text));
        let mut sources = std::collections::BTreeMap::new();
        for edit in &request.edits {
            let (AnyEdit::Symbol(SymbolEdit { symbol, new_string }), None) = (edit, &request.cell) else {
                return Err(Error::invalid(
                    "In a notebook, replace whole cells by `symbol`, without `cell`, or parts of them by `old_string` in a call of their own.",
                ));
            };
            let (cell, then) = (Cell::Id(symbol.trim().to_owned()), Notebook::parse(&base.text)?);
            let (counted, name) = (then.find(&cell)?, quote(symbol));
            let start = shown.as_ref().map_or(0, |shown| shown.sources[counted].start);
            let span = start..start + then.source(counted)?.len();
            if self
                .is_shown
                .as_ref()
                .is_some_and(|is_shown| !is_shown(&LineTarget { numbers: 0..1, span, is_named: true }))
            {
                let rest =
                    format_args!("has a cell {name} that you have not read. Read that `symbol` first.");
                return Err(about(Reason::ExpectedSha256Required, &request.path, rest));
            }
            let index = match &base.since {
                None => counted,
                Some(since) => {
                    let (notebook, index, source) = follow_cell([&base.text, &now], &cell)?;
                    let index = index.filter(|&index| notebook.source(index).is_ok_and(|now| now == source));
                    index.ok_or_else(|| self.conflict(entry, since, "their cell has changed or is gone"))?
                }
            };
            if sources.insert(index, new_string).is_some() {
                return Err(Error::unchanged(
                    Reason::Overlap,
                    format!("Two edits name the cell {name}. Send one."),
                ));
            }
        }
        sources.into_iter().rev().try_for_each(|(index, source)| {
            self.splice(entry, |_, json| {
                let notebook = Notebook::parse(json)?;
                if source.is_empty() {
                    Ok(notebook.without_cell(index))
                } else {
                    notebook.with_source(index, source)
                }
            })
        })
    }
}

fn overlap(own: &Placed<'_>, all: &[Placed<'_>]) -> Option<Problem> {
    let overlaps =
        |other: &&Placed<'_>| other.numbers.start < own.numbers.end && own.numbers.start < other.numbers.end;
    let other = all.iter().take_while(|other| other.index < own.index).find(overlaps)?;
    let line = own.numbers.start.max(other.numbers.start);
    let message = format!(
        "it replaces line {line}, as edit {} does. All numbers count the lines before this call. Join the two.",
        other.index
    );
    Some(of_edit(own.index, Reason::Overlap, message))
}

/// A range that is too short leaves lines outside it that its new text has too.
fn repeat(own: &Placed<'_>, all: &[Placed<'_>], base: &Lines) -> Option<Problem> {
    let kept =
        |number| base.line(number).filter(|_| all.iter().all(|other| !other.numbers.contains(&number)));
    let (right, repeated) =
        repeated_lines(&own.numbers, [&base.text[base.span(&own.numbers)], own.new], kept)?;
    let (Range { start, end }, start_line, end_line) = (own.numbers.clone(), right.start, right.end - 1);
    let message = format!(
        "the new text repeats {}, which is just outside lines {start} to {} and would be there twice. Send `start_line` {start_line} and `end_line` {end_line}.",
        quote_within(repeated, 60),
        end - 1
    );
    let suggestion = LineEdit { start_line, end_line, new_string: own.new.to_owned() };
    Some(Problem {
        cause: Some(Cause::Moved),
        suggestion: Some(suggestion.into()),
        ..of_edit(own.index, Reason::InvalidRange, message)
    })
}

/// Some tools take a symbol's text without its indentation. Written so, a method would leave its class.
fn reindented(own: &Placed<'_>, base: &Lines) -> Option<Problem> {
    fn indent(text: &str) -> Option<&str> {
        lines(text)
            .find(|line| !line.trim().is_empty())
            .map(|line| &line[..line.len() - line.trim_start().len()])
    }
    let (name, old) = (own.symbol?, indent(base.line(own.numbers.start)?)?);
    let message = format!(
        "{} starts with the indentation {}, and the new text does not. Send whole lines, indented as in the file. To change that, send `start_line` and `end_line`.",
        quote(name),
        quote(old)
    );
    (indent(own.new)? != old).then(|| of_edit(own.index, Reason::InvalidInput, message))
}

/// A warning if a symbol's new text starts with no decorator, comment or heading, where its old text did.
fn lost_prefix(own: &Placed<'_>, old: &str) -> Option<String> {
    let is_prefix = |text: &str| text.trim_start().starts_with(['@', '#', '/', '[']);
    let (name, line) = (own.symbol?, lines(old).next()?.trim());
    (is_prefix(old) && !is_prefix(own.new) && !own.new.trim().is_empty()).then(|| {
        format!(
            "{} started with {}, which was part of it and has been replaced too.",
            quote_path(name),
            quote(line)
        )
    })
}
