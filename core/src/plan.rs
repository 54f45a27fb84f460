//! The edit functions: check the input, plan a change, and explain it if that fails.

use serde::Deserialize;

use crate::change::Change;
use crate::change::between::between;
use crate::change::context::guarded_edits;
use crate::diagnose::{self, Source};
use crate::edit::draft::{Draft, Miss, multiplies_past};
use crate::edit::guard::{self, Fault};
use crate::error::MAX_PROBLEMS;
use crate::text::quote::quote;
use crate::text::search::CodeUnit;
use crate::text::{Text, hash};
use crate::{
    Edit, EditResult, Error, Problem, RangeEdit, Reason, Result, StringEdit, TextEdit, Unit, limits,
};

/// Options of [`apply_guarded_text_edits`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct GuardOptions {
    /// What offsets count, in and out.
    pub unit: Unit,
    /// The SHA-256 that the whole text must have, which guards insertions too.
    pub expected_sha256: Option<String>,
}

/// Options of [`edit_text`] and [`edits_between`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct EditOptions {
    /// What offsets count, in and out.
    pub unit: Unit,
}

/// Applies all of `edits` or none. Their offsets address the original text, in any order.
///
/// # Errors
/// Any edit with a bad range, an overlap or a guard that does not hold; each is one of
/// [`Error::problems`].
pub fn apply_guarded_text_edits<'a, S: AsRef<str>>(
    text: &'a str,
    edits: &[TextEdit<S>],
    options: &GuardOptions,
) -> Result<EditResult<'a>> {
    Ok(EditResult::new(text, plan_guarded(Text::Utf8(text), edits, options)?, options.unit))
}

/// Applies all of `edits` or none: the RANGE edits first, against the original text, then the
/// STRING edits in order, each to the result so far.
///
/// # Errors
/// Any edit that is malformed, stale or does not match exactly once; each is one of
/// [`Error::problems`].
pub fn edit_text<'a>(text: &'a str, edits: &[Edit], options: &EditOptions) -> Result<EditResult<'a>> {
    Ok(EditResult::new(text, plan_edits(Text::Utf8(text), edits, options)?, options.unit))
}

/// Small guarded edits that turn `old` into `new`. Each takes in enough of the text around it to
/// be refused at any other place nearby.
///
/// # Errors
/// A text over the limit.
pub fn edits_between(old: &str, new: &str, options: &EditOptions) -> Result<Vec<TextEdit>> {
    limits::check_text("`old`", Text::Utf8(old))?;
    limits::check_text("`new`", Text::Utf8(new))?;
    Ok(guarded_edits(old, &between(old, new), options.unit))
}

/// [`apply_guarded_text_edits`] up to the point of building the new text.
pub fn plan_guarded<S: AsRef<str>>(
    text: Text<'_>,
    edits: &[TextEdit<S>],
    options: &GuardOptions,
) -> Result<Change> {
    let whole = options.expected_sha256.as_deref();
    if let Some(sent) = whole.filter(|sent| sent.len() != 64 || !hash::is_hex(sent)) {
        return Err(Error::invalid(format!("`expected_sha256` must be 64 hex digits, not {}.", quote(sent))));
    }
    limits::check_text("The text", text)?;
    limits::check_count("edits", edits.len(), limits::EDITS)?;
    let inserted = edits.iter().map(|edit| edit.replacement.as_ref().len()).sum();
    limits::check_bytes("The edited text", inserted, limits::TEXT_BYTES)?;

    let checked = guard::check(text, edits.iter().enumerate(), options.unit);
    let well_placed = checked.faults.first().is_none_or(|&(_, fault)| fault == Fault::Guard);
    if well_placed && whole.is_some_and(|sent| !hash::has_hash(text, sent)) {
        let advice = "The text's SHA-256 is not `expected_sha256`, so it has changed since it was read. Read it \
                      again and make the edits against what is there.";
        return Err(Error::unchanged(Reason::HashMismatch, advice));
    }
    if !checked.faults.is_empty() {
        return Err(diagnose::guarded(&text.to_str(), edits, options.unit));
    }
    checked.change.check_result(text, limits::TEXT_BYTES)?;
    Ok(checked.change)
}

/// [`edit_text`] up to the point of building the new text.
pub fn plan_edits(text: Text<'_>, edits: &[Edit], options: &EditOptions) -> Result<Change> {
    limits::check_text("The text", text)?;
    check_edits(edits)?;
    let source = Source::plain(options.unit);
    resolve(text, edits, source.unit, source.limit)?
        .ok_or_else(|| diagnose::mixed(&text.to_str(), edits, &source))
}

/// Refuses edits that are too many or malformed, whatever the text says.
pub(crate) fn check_edits(edits: &[Edit]) -> Result<()> {
    limits::check_count("edits", edits.len(), limits::EDITS)?;
    limits::check_count("STRING edits", strings(edits).count(), limits::STRING_EDITS)?;
    let flawed = edits.iter().enumerate().filter_map(|(index, edit)| Some((index, edit.flaw()?)));
    let mut problems = flawed.map(|(index, flaw)| Problem::new(index, Reason::InvalidInput, flaw));
    let first: Vec<_> = problems.by_ref().take(MAX_PROBLEMS).collect();
    let count = first.len() + problems.count();
    if count == 0 { Ok(()) } else { Err(Error::of_edits(first, count)) }
}

pub(crate) fn ranges(edits: &[Edit]) -> impl Iterator<Item = (usize, &RangeEdit)> {
    edits.iter().enumerate().filter_map(|(index, edit)| match edit {
        Edit::Range(range) => Some((index, range)),
        Edit::String(_) => None,
    })
}

pub(crate) fn strings(edits: &[Edit]) -> impl Iterator<Item = (usize, &StringEdit)> {
    edits.iter().enumerate().filter_map(|(index, edit)| match edit {
        Edit::Range(_) => None,
        Edit::String(string) => Some((index, string)),
    })
}

/// The change that well-formed edits make, or `None` if one of them fails.
pub(crate) fn resolve(text: Text<'_>, edits: &[Edit], unit: Unit, limit: usize) -> Result<Option<Change>> {
    limits::check_bytes(
        "The edited text",
        ranges(edits).map(|(_, edit)| edit.new_string.len()).sum(),
        limit,
    )?;
    let checked = guard::check(text, ranges(edits), unit);
    if !checked.faults.is_empty() {
        return Ok(None);
    }
    checked.change.check_result(text, limit)?;
    let strings: Vec<_> = strings(edits).collect();
    let Some((&last, earlier)) = strings.split_last() else { return Ok(Some(checked.change)) };
    let run = Run { ranges: &checked.change, earlier, last, limit };
    let outcome = match text {
        Text::Ascii(units) => run.over(units),
        Text::Utf8(text) => run.over(text.as_bytes()),
        // New text may not fit in a byte; UTF-16 has the same positions and holds anything.
        Text::Latin1(units) => run.over(&units.iter().map(|&unit| u16::from(unit)).collect::<Vec<_>>()),
        Text::Ucs2(units) | Text::Utf16(units) => run.over(units),
        Text::Utf32(units) => run.over(units),
    };
    match outcome {
        Ok(change) => Ok(Some(change)),
        Err(Miss::TooLarge(error)) => Err(error),
        Err(Miss::NoMatch | Miss::SeveralMatches) => Ok(None),
    }
}

/// The STRING edits of a call, ready to run over code units of any width.
struct Run<'a> {
    ranges: &'a Change,
    earlier: &'a [(usize, &'a StringEdit)],
    last: (usize, &'a StringEdit),
    limit: usize,
}

impl Run<'_> {
    fn over<T: CodeUnit>(&self, units: &[T]) -> Result<Change, Miss> {
        let mut draft = Draft::new(units, self.ranges, self.limit);
        for (number, &(index, edit)) in self.earlier.iter().enumerate() {
            let later = self.earlier[number + 1..].iter().chain([&self.last]).map(|&(_, edit)| edit);
            if multiplies_past(self.limit, draft.replace(edit, index)?, edit, later) {
                return Err(Miss::TooLarge(limits::too_large("The edited text", self.limit)));
            }
        }
        draft.finish(self.last.1, self.last.0)
    }
}
