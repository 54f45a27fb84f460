//! The edit functions: each checks its input, and hands its edits to the executor as intents.

use std::mem::discriminant;

use serde::Deserialize;

use super::execute::{ExecuteError, ExecuteOptions, execute};
use super::explain::{RefusalContext, refuse};
use crate::change::ChangeSet;
use crate::change::context::guarded_edits;
use crate::change::text_diff::between;
use crate::edit::intent::{Intents, Miss};
use crate::error::MAX_PROBLEMS;
use crate::text::quote::quote;
use crate::text::{Text, hash};
use crate::{AnyEdit, Edit, EditResult, Error, LineEndings, Problem, Reason, Result, TextEdit, Unit, limits};

/// Options of [`apply_guarded_text_edits`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct GuardOptions {
    /// What offsets count, in and out.
    pub unit: Unit,
    /// The SHA-256 that the whole text must have, which guards insertions too.
    pub expected_sha256: Option<String>,
}

/// Options of [`edit_text`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct EditOptions {
    /// What offsets count, in and out.
    pub unit: Unit,
    /// With "document", a line break in a STRING edit matches the text's LF or CRLF. Default: exact.
    pub line_endings: LineEndings,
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

/// Small guarded edits that turn `old` into `new`. Each includes enough context to be refused at any other place
/// nearby.
///
/// # Errors
/// A text over the limit.
pub fn edits_between(old: &str, new: &str, unit: Unit) -> Result<Vec<TextEdit>> {
    limits::check_text("`old`", Text::Utf8(old))?;
    limits::check_text("`new`", Text::Utf8(new))?;
    Ok(guarded_edits(old, &between(old, new), unit))
}

/// [`apply_guarded_text_edits`] up to the point of building the new text.
pub fn plan_guarded<S: AsRef<str>>(
    text: Text<'_>,
    edits: &[TextEdit<S>],
    options: &GuardOptions,
) -> Result<ChangeSet> {
    let whole = options.expected_sha256.as_deref();
    check_sha256(whole)?;
    limits::check_text("The text", text)?;
    limits::check_count("edits", edits.len(), limits::EDITS)?;
    let (intents, rules) = (Intents::of(edits), ExecuteOptions::of_text(options.unit));
    let outcome = execute(text, &intents, rules);
    let well_placed = !matches!(&outcome, Err(ExecuteError::Spans(_, misses)) if misses[0].1 != Miss::Guard);
    if well_placed && whole.is_some_and(|sent| !hash::has_hash(text, sent)) {
        let advice = "The text's SHA-256 is not `expected_sha256`, so it has changed since it was read. Read it \
                      again and make the edits against what is there.";
        return Err(Error::unchanged(Reason::HashMismatch, advice));
    }
    outcome.map_err(|halt| refuse(text, &intents, halt, rules, &RefusalContext::PLAIN))
}

/// [`edit_text`] up to the point of building the new text.
pub fn plan_edits(text: Text<'_>, edits: &[Edit], options: &EditOptions) -> Result<ChangeSet> {
    limits::check_text("The text", text)?;
    check_edits(edits)?;
    let intents = Intents::of(edits);
    let rules =
        ExecuteOptions { line_endings: options.line_endings, ..ExecuteOptions::of_text(options.unit) };
    execute(text, &intents, rules).map_err(|halt| refuse(text, &intents, halt, rules, &RefusalContext::PLAIN))
}

pub(crate) fn check_sha256(sent: Option<&str>) -> Result<()> {
    sent.filter(|sent| sent.len() != 64 || !hash::is_hex(sent)).map_or(Ok(()), |sent| {
        Err(Error::invalid(format!("`expected_sha256` must be 64 hex digits, not {}.", quote(sent))))
    })
}

/// Refuses edits that are too many or malformed, without looking at the text.
pub(crate) fn check_edits(edits: &[Edit]) -> Result<()> {
    limits::check_count("edits", edits.len(), limits::EDITS)?;
    check_each(edits.iter())
}

/// Like [`check_edits`], for a list that must be all guarded edits, or all RANGE and STRING edits.
pub(crate) fn check_any_edits(edits: &[AnyEdit]) -> Result<()> {
    limits::check_count("edits", edits.len(), limits::EDITS)?;
    if let Some(index) = edits.iter().position(AnyEdit::is_of_lines) {
        let advice = "only a workspace's `edit_file` takes lines and symbols. Send a window's RANGE edit.";
        return Err(Error::of_edits(vec![Problem::new(index, Reason::InvalidInput, advice.to_owned())], 1));
    } else if let Some(index) = edits.iter().position(|edit| discriminant(edit) != discriminant(&edits[0])) {
        let advice = "guarded edits do not mix with RANGE and STRING edits. Send one kind in a list.";
        return Err(Error::of_edits(vec![Problem::new(index, Reason::InvalidInput, advice.to_owned())], 1));
    }
    check_each(edits.iter().filter_map(|edit| if let AnyEdit::Edit(edit) = edit { Some(edit) } else { None }))
}

fn check_each<'a>(edits: impl Iterator<Item = &'a Edit> + Clone) -> Result<()> {
    let searches = edits.clone().filter(|edit| matches!(edit, Edit::String(_)));
    limits::check_count("STRING edits", searches.count(), limits::STRING_EDITS)?;
    let flawed = edits.enumerate().filter_map(|(index, edit)| Some((index, edit.flaw()?)));
    let mut problems = flawed.map(|(index, flaw)| Problem::new(index, Reason::InvalidInput, flaw));
    let first: Vec<_> = problems.by_ref().take(MAX_PROBLEMS).collect();
    let count = first.len() + problems.count();
    if count == 0 { Ok(()) } else { Err(Error::of_edits(first, count)) }
}
