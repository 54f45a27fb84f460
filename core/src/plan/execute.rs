//! The executor. It turns intents into a change set, or stops at a miss, which `explain` then diagnoses.

use super::buffer::Buffer;
use super::spans;
use crate::change::ChangeSet;
use crate::edit::intent::{Intents, Miss, SearchIntent};
use crate::text::Text;
use crate::text::search::CodeUnit;
use crate::{Error, LineEndings, Unit, limits};

#[derive(Clone, Copy)]
pub(crate) struct ExecuteOptions {
    /// What the spans' offsets count.
    pub(crate) unit: Unit,
    /// The most bytes that the edited text may have.
    pub(crate) limit: usize,
    pub(crate) line_endings: LineEndings,
}

impl ExecuteOptions {
    /// The options for a plain text: the general size limit, and exact line endings.
    pub(crate) fn of_text(unit: Unit) -> Self {
        Self { unit, limit: limits::TEXT_BYTES, line_endings: LineEndings::Exact }
    }
}

/// Why the executor stopped, with the change set that it had built so far.
pub(crate) enum ExecuteError {
    /// Each span that missed, by its index in the input. No search has run.
    Spans(ChangeSet, Vec<(usize, Miss)>),
    /// The first search that missed, by its index among the searches.
    Search(ChangeSet, usize, Miss),
    TooLarge(Error),
}

impl From<Error> for ExecuteError {
    fn from(error: Error) -> Self {
        Self::TooLarge(error)
    }
}

pub(crate) fn execute(
    text: Text<'_>,
    intents: &Intents<'_>,
    rules: ExecuteOptions,
) -> Result<ChangeSet, ExecuteError> {
    let ExecuteOptions { unit, limit, .. } = rules;
    limits::check_bytes(
        "The edited text",
        intents.spans.iter().map(|span| span.replacement.len()).sum(),
        limit,
    )?;
    let (change, misses) = spans::place(text, &intents.spans, unit);
    if !misses.is_empty() {
        return Err(ExecuteError::Spans(change, misses));
    }
    change.check_result(text, limit)?;
    resume(text, change, &intents.searches, rules)
}

/// Runs `searches` on the result of applying `change` to `text`.
pub(super) fn resume(
    text: Text<'_>,
    change: ChangeSet,
    searches: &[SearchIntent<'_>],
    rules: ExecuteOptions,
) -> Result<ChangeSet, ExecuteError> {
    match text {
        _ if searches.is_empty() => Ok(change),
        Text::Ascii(units) => search(units, change, searches, rules),
        Text::Utf8(text) => search(text.as_bytes(), change, searches, rules),
        // New text may not fit in a byte; UTF-16 has the same positions and holds anything.
        Text::Latin1(units) => {
            search(&units.iter().map(|&unit| u16::from(unit)).collect::<Vec<_>>(), change, searches, rules)
        }
        Text::Ucs2(units) | Text::Utf16(units) => search(units, change, searches, rules),
        Text::Utf32(units) => search(units, change, searches, rules),
    }
}

fn search<T: CodeUnit>(
    units: &[T],
    mut change: ChangeSet,
    searches: &[SearchIntent<'_>],
    rules: ExecuteOptions,
) -> Result<ChangeSet, ExecuteError> {
    let mut draft = Buffer::new(units, &change, rules.limit);
    for (number, intent) in searches.iter().enumerate() {
        let later = &searches[number + 1..];
        let step = match rules.line_endings {
            LineEndings::Exact => draft.step(intent, later),
            LineEndings::Document => draft.step_over_breaks(intent, later),
        };
        let step = match step? {
            Ok(step) => step,
            Err(miss) => return Err(ExecuteError::Search(change, number, miss)),
        };
        // The last step is never applied here, so a lone edit does not copy the text.
        if !later.is_empty() {
            draft.apply(&step);
        }
        change = if change.splices().len() == 0 { step } else { change.compose(&step, T::UNIT) };
        if change.splices().len() > limits::EDITS {
            change = joined_in_pairs(&change, units);
        }
    }
    Ok(change)
}

/// An equivalent change set with half as many splices, which bounds the memory for millions of matches.
fn joined_in_pairs<T: CodeUnit>(change: &ChangeSet, original: &[T]) -> ChangeSet {
    let (mut joined, mut from) = (ChangeSet::default(), 0);
    for (number, splice) in change.splices().enumerate() {
        let kept = std::mem::replace(&mut from, splice.old.end)..splice.old.start;
        match number % 2 {
            0 => joined.push(splice.old, splice.new, splice.edit),
            _ => joined.extend_last(
                from,
                &[&T::text(&original[kept]).to_str(), splice.new].concat(),
                splice.edit,
            ),
        }
    }
    joined
}
