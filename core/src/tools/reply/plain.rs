//! A refusal, or the data of a tool that does not word its own reply, as short plain text.

use serde_json::Value;

use crate::error::{Subject, first_lines};
use crate::text::quote::quote_path;
use crate::{AnyEdit, Edit, Error, Problem, Reason};

/// Characters that a refusal may have beyond the old text that was sent.
const SPARE: usize = 400;
/// A problem with less room than this is left out.
const LEAST: usize = 110;
/// The room for a problem's message before any of its lines are shown.
const TOLD: usize = 250;
const OPENING: &str = "Nothing was changed.";
/// Fields that say nothing to a reader.
const UNTOLD: [&str; 3] = ["ok", "eot", "truncated"];

fn size(text: &str) -> usize {
    text.chars().count()
}

pub(crate) fn refusal(error: &Error) -> String {
    let problems = error.problems();
    if problems.is_empty() || error.0.is_worded {
        return if size(error.message()) <= SPARE { error.message() } else { error.brief() }.to_owned();
    }
    let closing = error
        .0
        .suggestion_id
        .as_ref()
        .map(|id| format!("\nTo apply it as corrected, call accept_suggestion with id \"{id}\"."));
    let (mut text, closing) = (OPENING.to_owned(), closing.unwrap_or_default());
    let own = |problem: &Problem| problem.sent.as_deref().map_or(0, size).min(8000);
    let mut room = (problems.iter().take(10).map(own).sum::<usize>() + SPARE)
        .saturating_sub(size(&text) + size(&closing) + 20);
    let mut told = 0;
    for (number, problem) in problems.iter().take(10).enumerate() {
        let later: usize = problems.iter().take(10).skip(number + 1).map(|later| own(later).max(LEAST)).sum();
        if number > 0 && room < LEAST {
            break;
        }
        let entry = entry(
            problem,
            error.problem_count() > 1,
            closing.is_empty(),
            room.saturating_sub(later).max(room.min(2 * LEAST)),
        );
        (room, told) = (room.saturating_sub(size(&entry) + 1), told + 1);
        text.extend([if error.problem_count() > 1 { "\n" } else { " " }, &entry]);
    }
    text.extend(
        (told < error.problem_count()).then(|| format!("\n{} more failed.", error.problem_count() - told)),
    );
    text + &closing
}

/// One problem in at most `room` characters, with the text to send if the model has no other way to take it.
fn entry(problem: &Problem, is_one_of_many: bool, shows_text: bool, room: usize) -> String {
    let path = problem.path.as_deref().map(quote_path).unwrap_or_default();
    let heading = match &problem.subject {
        Subject::File => String::new(),
        Subject::Hunk(_) => format!("Hunk {} of {path}: ", problem.index + 1),
        Subject::Edit if is_one_of_many || problem.index > 0 => format!("Edit {}: ", problem.index),
        Subject::Edit if path.is_empty() => String::new(),
        Subject::Edit => format!("In {path}, "),
    };
    let message = match &problem.matches[..] {
        places @ [_, ..] if problem.reason == Reason::MultiMatch => {
            let lines: Vec<_> = places.iter().map(|place| place.line.to_string()).collect();
            let (rule, or_all) = problem
                .message
                .split_once(". Send the edit for the one that you mean")
                .unwrap_or((&problem.message, "."));
            format!(
                "{rule}, at lines {}. Add the lines around the one that you mean{or_all}",
                lines.join(", ")
            )
        }
        _ => problem.parts().0.to_owned(),
    };
    let offers = match (&problem.hunk, &problem.suggestion) {
        (Some(hunk), _) => vec![
            format!("\nSend this hunk instead:\n{hunk}"),
            format!("\nThe file has:\n{}", problem.found.as_deref().unwrap_or_default()),
        ],
        (_, Some(AnyEdit::Edit(Edit::String(edit)))) => {
            vec![format!("\nSend this as the old text, and spell the new alike:\n{}", edit.old_string)]
        }
        // Its message has the range.
        (_, Some(AnyEdit::Lines(_))) => Vec::new(),
        (_, Some(edit)) => vec![format!("\nSend this instead: {}", crate::json::to_json(edit))],
        _ => Vec::new(),
    };
    let (message, shows_text) = (heading + &message, shows_text && !offers.is_empty());
    let offer = offers.into_iter().find(|offer| shows_text && size(offer) + LEAST <= room);
    let offer = offer
        .or_else(|| shows_text.then(|| " Read the place again, and copy from that.".to_owned()))
        .unwrap_or_default();
    // The lines say more than the sentences about them do.
    let (lines, room) = (problem.parts().1, room.saturating_sub(size(&offer)));
    let lines = first_lines(lines, |lines| size(lines) + size(&message).min(TOLD) <= room);
    sentences(&message, room - size(lines)) + &offer + lines
}

/// The last sentence, which says what to send, and as many before it as fit. A full stop inside quotes ends none.
fn sentences(message: &str, room: usize) -> String {
    if size(message) <= room {
        return message.to_owned();
    }
    let (mut ends, mut is_quoted, mut is_escaped) = (Vec::new(), false, false);
    for (at, character) in message.char_indices() {
        match character {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' => is_quoted ^= true,
            '.' if !is_quoted && message[at + 1..].starts_with(' ') => ends.push(at + 1),
            _ => {}
        }
    }
    let last =
        ends.last().map(|&end| &message[end..]).filter(|last| 2 * size(last) < room).unwrap_or_default();
    let room = room - size(last);
    let whole = ends
        .iter()
        .map(|&end| &message[..end])
        .take_while(|start| size(start) <= room)
        .last()
        .map(str::to_owned);
    whole.unwrap_or_else(|| message.chars().take(room.saturating_sub(1)).chain(['…']).collect()) + last
}

/// The small fields on one line, then a line for each item of a list, and then any text as it is.
pub(crate) fn data(json: &str) -> String {
    let Ok(Value::Object(fields)) = serde_json::from_str(json) else { return json.to_owned() };
    let told = || {
        fields.iter().filter(|(name, value)| {
            !UNTOLD.contains(&name.as_str()) && !matches!(value, Value::Null | Value::Bool(false))
        })
    };
    let is_long = |name: &str| ["text", "diff", "manifest"].contains(&name);
    let mut text = pairs(
        told().filter(|(name, value)| !is_long(name) && value.get(0).is_none_or(|item| !item.is_object())),
    ) + "\n";
    for item in told().filter_map(|(_, value)| value.as_array()).flatten().filter_map(Value::as_object) {
        let line = match (item.get("line"), item.get("context").and_then(Value::as_str)) {
            // With a store, a STRING edit needs no offsets. The text tools have no other kind.
            (Some(line), Some(context)) if fields.contains_key("name") => format!("{line}:{context}\n"),
            (Some(line), Some(context)) => format!("{line}:{}-{}:{context}\n", item["offset"], item["end"]),
            _ => pairs(item.iter().filter(|(_, value)| !value.is_null())) + "\n",
        };
        text.extend((!text.ends_with(&format!("\n{line}"))).then_some(line));
    }
    for (_, value) in told().filter(|(name, _)| is_long(name)) {
        // The manifest's own spelling keeps its big numbers.
        let raw = || {
            serde_json::from_str::<std::collections::HashMap<String, &serde_json::value::RawValue>>(json)
                .ok()?
                .get("manifest")
                .map(|raw| raw.get())
        };
        text += value.as_str().or_else(raw).unwrap_or_default();
    }
    text
}

fn pairs<'a>(fields: impl Iterator<Item = (&'a String, &'a Value)>) -> String {
    fields.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}
