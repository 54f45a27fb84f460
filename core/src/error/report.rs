//! Joins the problems of a batch into one self-contained message that fits a size budget.

use super::problem::Subject;
use crate::text::quote::{quote_path, visible_json};
use crate::{AnyEdit, Problem};

pub(super) const UNCHANGED: &str = "Nothing was changed.";
/// Room kept for the closing line about problems that do not fit.
const CLOSING_BYTES: usize = 200;

pub(crate) fn batch(problems: &[Problem], count: usize, budget: usize) -> String {
    let mut message = match count {
        1 => UNCHANGED.to_owned(),
        _ if problems.iter().any(|problem| problem.subject != Subject::Edit) => {
            format!("Nothing was changed: there are {count} problems.")
        }
        _ => format!("Nothing was changed: {count} edits failed."),
    };
    let mut told = 0;
    for problem in problems {
        let room = budget.saturating_sub(message.len() + CLOSING_BYTES);
        let Some(mut entry) =
            [true, false].into_iter().map(|full| entry(problem, full)).find(|e| e.len() <= room)
        else {
            break;
        };
        // The sentences of later problems take priority over this one's excerpt.
        let later: usize =
            problems[told + 1..].iter().map(|later| later.parts().0.len() + CLOSING_BYTES).sum();
        let spare = (room - entry.len()).saturating_sub(later) / (problems.len() - told).min(3);
        entry += first_lines(problem.parts().1, |lines| lines.len() <= spare);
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

/// The longest prefix of whole lines that `fit` accepts. Each line is preceded by its line break.
pub(crate) fn first_lines(lines: &str, fit: impl Fn(&str) -> bool) -> &str {
    let ends = lines.match_indices('\n').map(|(at, _)| at).chain([lines.len()]);
    ends.map(|end| &lines[..end]).take_while(|part| fit(part)).last().unwrap_or_default()
}

fn entry(problem: &Problem, with_edits: bool) -> String {
    let mut entry = format!("{}{}", heading(problem), problem.parts().0);
    match &problem.suggestion {
        None if problem.hunk.is_some() && !with_edits => {
            entry.push_str(" Its `suggestion` in `problems` is the hunk to send.")
        }
        None if problem.hunk.is_some() => {
            entry.extend(["\nSend this in its place:\n", problem.hunk.as_deref().unwrap_or_default()])
        }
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

/// A file-level problem gets no path here, since its message names the file.
fn heading(problem: &Problem) -> String {
    let file = problem.path.as_deref().map(|path| format!(" of {}", quote_path(path))).unwrap_or_default();
    match (problem.operation.filter(|&operation| operation > 0), &problem.subject) {
        (_, Subject::Hunk(_)) => format!("Hunk {}{file}: ", problem.index + 1),
        (None, Subject::Edit) => format!("Edit {}{file}: ", problem.index),
        (None, Subject::File) => String::new(),
        (Some(operation), Subject::Edit) => format!("Operation {operation}, edit {}{file}: ", problem.index),
        (Some(operation), Subject::File) => format!("Operation {operation}: "),
    }
}

fn json(edit: &AnyEdit) -> String {
    visible_json(&serde_json::to_string(edit).unwrap_or_default())
}
