//! Checks an edit for new syntax errors. It parses the new text first, and the old one only if that fails.

use super::declarations::SyntaxError;
use super::grammars::GRAMMARS;
use super::html::{is_page, may_touch_script, scripts_around};
use super::incremental::errors_after;
use super::language::Language;
use crate::change::BeforeAfter;
use crate::change::endings::without_cr_endings;
use crate::change::token_diff::{Hunk, hunks, place};
use crate::json::with_finite_numbers;
use crate::text::lines::{line_and_column, line_around};
use crate::text::offsets::floor_boundary;
use crate::text::quote::{cut, visible_json};

pub(crate) fn is_known(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    is_page(&path) || !Language::of_path(&path).is_empty()
}

/// Whether a syntax error in this file may well be the parser's own, and so must not refuse a change.
pub(crate) fn only_warns(path: &str) -> bool {
    let only_warns =
        |language: &Language| matches!(*language, Language::Grammar(row) if GRAMMARS[row].only_warns);
    Language::of_path(&path.to_ascii_lowercase()).iter().any(only_warns)
}

/// Where and why `new` fails to parse, as the end of a sentence, if the change from `old` is the cause. `path` gives the
/// language, and `old` is empty for a new text.
pub(crate) fn broken(path: &str, old: &str, new: &str) -> Option<String> {
    let path = path.to_ascii_lowercase();
    let (language, SyntaxError { span, message, .. }) = match () {
        () if old == new => return None,
        () if is_page(&path) => broken_script(old, new)?,
        // Jupyter writes and reads numbers that JSON lacks.
        () if path.ends_with(".ipynb") => {
            broken_file(&path, &with_finite_numbers(old), &with_finite_numbers(new))?
        }
        () => broken_file(&path, &without_cr_endings(old), &without_cr_endings(new))?,
    };
    Some(format!(
        "as {} at {}: {}{}",
        language.name(),
        line_and_column(new, floor_boundary(new, span.start)),
        visible_json(&cut(message.trim_end_matches('.'), 200)),
        if only_warns(&path) { ". A macro can cause this in valid code" } else { "" }
    ))
}

/// A file that may be in several languages is judged in the one that read its old text best.
fn broken_file(path: &str, old: &str, new: &str) -> Option<(Language, SyntaxError)> {
    // A third of real C files have macros that the grammar fails on. With no old text to compare, a new file is judged
    // only if its brackets do not add up either.
    let count = |bracket| bytecount::count(new.as_bytes(), bracket);
    if old.is_empty() && only_warns(path) && [b'{', b'('].map(count) == [b'}', b')'].map(count) {
        return None;
    }
    let failing = |language: Language| {
        Some((language, errors_after(language, old, new).filter(|errors| !errors.is_empty())?))
    };
    let failing: Vec<_> = Language::of_path(path).into_iter().map(failing).collect::<Option<_>>()?;
    let with_old = |(language, after): (Language, Vec<_>)| {
        Some((language, if old.is_empty() { Vec::new() } else { language.errors(old)? }, after))
    };
    let (language, before, after) = failing
        .into_iter()
        .filter_map(with_old)
        .min_by_key(|(_, before, after)| (before.len(), after.len()))?;
    // The parser may well fail on valid code, so an error on a line like one that had an error before is not new.
    let line = |text, error: &SyntaxError| {
        let at = floor_boundary(text, error.span.start);
        str::trim(&text[line_around(text, at..at, 200)])
    };
    let known: foldhash::HashSet<_> = before.iter().map(|error| line(old, error)).collect();
    let added = (after.len() > before.len())
        .then_some(after)?
        .into_iter()
        .filter(|error| !known.contains(line(new, error)));
    // An error that takes in others says the least of where the mistake is.
    let innermost =
        |outer: SyntaxError, next: SyntaxError| if next.span.start < outer.span.end { next } else { outer };
    Some((language, added.reduce(innermost)?))
}

/// The first changed script that fails to parse, unless it replaces one that failed too.
fn broken_script(old: &str, new: &str) -> Option<(Language, SyntaxError)> {
    if !may_touch_script(old, new) {
        return None;
    }
    let BeforeAfter { before, after } = scripts_around(old, new);
    let judge = |hunk: Hunk| {
        let (was, is) = (&before[hunk.old], &after[hunk.new]);
        is.iter().enumerate().filter(|(_, script)| !before.contains(script)).find_map(|(number, script)| {
            let forerunners = if was.len() == is.len() { &was[number..=number] } else { was };
            let old_code = forerunners.first().map_or("", |own| own.code);
            let SyntaxError { span, message, .. } =
                errors_after(script.language, old_code, script.code)?.pop()?;
            let start = place(new, script.code).start;
            (forerunners
                .iter()
                .all(|script| script.language.errors(script.code).is_some_and(|own| own.is_empty())))
            .then_some((script.language, SyntaxError::at(start + span.start, message)))
        })
    };
    hunks(&before, &after).into_iter().find_map(judge)
}
