//! Checks an edit for new syntax errors. It parses the new text first, and the old one only if that fails.

use super::html::{may_touch_script, scripts};
use super::language::{Language, SyntaxError};
use crate::change::token_diff::{Hunk, hunks, place};
use crate::json::with_finite_numbers;
use crate::text::lines::line_and_column;
use crate::text::offsets::floor_boundary;
use crate::text::quote::{cut, visible_json};

pub(crate) fn is_known(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    is_page(&path) || Language::of_path(&path).is_some()
}

fn is_page(path: &str) -> bool {
    path.ends_with(".html") || path.ends_with(".htm")
}

/// Where and why `new` fails to parse, as the end of a sentence, if `old` parsed or is empty. `path` gives the
/// language.
pub(crate) fn broken(path: &str, old: &str, new: &str) -> Option<String> {
    let path = path.to_ascii_lowercase();
    let (language, SyntaxError { position, message }) = if is_page(&path) {
        broken_script(old, new)?
    } else {
        let languages = Language::of_path(&path).filter(|_| old != new)?.iter();
        // Jupyter writes and reads numbers that JSON lacks.
        let [old, new] = [old, new]
            .map(|text| if path.ends_with(".ipynb") { with_finite_numbers(text) } else { text.into() });
        let faults: Vec<_> =
            languages.map(|&language| Some((language, language.fault(&new)??))).collect::<Option<_>>()?;
        faults.into_iter().find(|(language, _)| old.is_empty() || language.parses(&old))?
    };
    let place = line_and_column(new, floor_boundary(new, position));
    Some(format!(
        "as {} at {place}: {}",
        language.name(),
        visible_json(&cut(message.trim_end_matches('.'), 200))
    ))
}

/// The first changed script that fails to parse, unless it replaces one that failed too.
fn broken_script(old: &str, new: &str) -> Option<(Language, SyntaxError)> {
    if !may_touch_script(old, new) {
        return None;
    }
    let (before, after) = (scripts(old), scripts(new));
    let judge = |hunk: Hunk| {
        let (was, is) = (&before[hunk.old], &after[hunk.new]);
        is.iter().enumerate().filter(|(_, script)| !before.contains(script)).find_map(|(number, script)| {
            let SyntaxError { position, message } = script.language.fault(script.code)??;
            let forerunners = if was.len() == is.len() { &was[number..=number] } else { was };
            let start = place(new, script.code).start;
            (forerunners.iter().all(|script| script.language.parses(script.code)))
                .then_some((script.language, SyntaxError { position: start + position, message }))
        })
    };
    hunks(&before, &after).into_iter().find_map(judge)
}
