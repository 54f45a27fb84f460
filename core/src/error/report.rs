//! Joins the problems of a batch into one message that stands alone and fits a budget.

use crate::text::quote::visible_json;
use crate::{AnyEdit, Problem};

/// Room kept for the closing line about problems that do not fit.
const CLOSING_BYTES: usize = 200;

pub(crate) fn batch(problems: &[Problem], count: usize, budget: usize) -> String {
    let mut message = match count {
        1 => "Nothing was changed.".to_owned(),
        _ => format!("Nothing was changed: {count} edits failed."),
    };
    let mut told = 0;
    for problem in problems {
        let room = budget.saturating_sub(message.len() + CLOSING_BYTES);
        let Some(entry) =
            [true, false].into_iter().map(|full| entry(problem, full)).find(|e| e.len() <= room)
        else {
            break;
        };
        message.push(if count == 1 { ' ' } else { '\n' });
        message.push_str(&entry);
        told += 1;
    }
    if told < count {
        message.push_str(&format!(
            "\n{} more failed; `problems` has the first {}.",
            count - told,
            problems.len()
        ));
    }
    if count > 1 && count == problems.len() && problems.iter().all(|problem| problem.suggestion.is_some()) {
        message.push_str("\nResend the whole batch with each suggestion in its edit's place.");
    }
    message
}

fn entry(problem: &Problem, with_edits: bool) -> String {
    let mut entry = format!("Edit {}: {}", problem.index, problem.message);
    match &problem.suggestion {
        Some(edit) if with_edits => entry.push_str(&format!("\nSend this in its place: {}", json(edit))),
        Some(_) => entry.push_str(" Send its `suggestion` from `problems` in its place."),
        None if with_edits => {
            for place in &problem.matches {
                entry.push_str(&format!(
                    "\n- line {}, column {}: {}",
                    place.line,
                    place.column,
                    json(&place.edit)
                ));
            }
        }
        None if !problem.matches.is_empty() => entry.push_str(" The edits are its `matches` in `problems`."),
        None => {}
    }
    entry
}

fn json(edit: &AnyEdit) -> String {
    visible_json(&serde_json::to_string(edit).unwrap_or_default())
}
