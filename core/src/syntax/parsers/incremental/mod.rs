//! Checks an edited text in the time that its changed statements take, if the text before the edit was checked too.

mod memo;
mod reparse;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::Arc;

pub(super) use memo::Memo;

use super::declarations::SyntaxError;
use super::language::Language;
use super::statements::Statement;
use crate::change::text_diff::line_hunks;
use reparse::reparse;

/// More hunks are checked as one change, from the first to the last.
const MOST_HUNKS: usize = 16;

/// The statements of recent texts that have no error.
static VALID: Memo<Statement> = Memo::new();

/// The same as `language.errors(new)`.
pub(super) fn errors_after(language: Language, old: &str, new: &str) -> Option<Vec<SyntaxError>> {
    if !language.has_statements() {
        return language.errors(new);
    }
    let from_old = || Some(Ok(by_hunks(language, &VALID.get(language, old)?, old, new)?));
    Some(match from_old().or_else(|| language.check(new))? {
        Ok(statements) => {
            VALID.put(language, new, Arc::new(statements));
            Vec::new()
        }
        Err(error) => vec![error],
    })
}

/// Applies one hunk at a time, so that what lies between two hunks is not parsed. None unless each step is valid.
fn by_hunks(language: Language, known: &[Statement], old: &str, new: &str) -> Option<Vec<Statement>> {
    let parse = |text: &str| language.check(text)?.ok();
    let hunks = line_hunks(old, new);
    let stepped = if hunks.len() <= MOST_HUNKS { hunks.len().saturating_sub(1) } else { 0 };
    let (mut text, mut known) = (Cow::from(old), Cow::from(known));
    for hunk in &hunks[..stepped] {
        let next = [&new[..hunk.new.end], &old[hunk.old.end..]].concat();
        (known, text) = (reparse(&known, &text, &next, parse)?.into(), next.into());
    }
    reparse(&known, &text, new, parse)
}
