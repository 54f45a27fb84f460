//! Completes a tool's arguments that were cut off in the middle of their JSON.
//!
//! Half of a new text is worth showing. Half of a path, of a number or of an old text would name something else.

use crate::input::{Mode, field_for};
use crate::json::{to_json, with_escaped_controls};

const NEW_TEXTS: [&str; 8] =
    ["new_string", "new_str", "text", "file_text", "insert_text", "ui", "skill", "patch"];

/// An object or a list that has not been closed.
struct Open {
    closer: char,
    /// Where the JSON can be cut to leave it out.
    cut_before: usize,
}

/// Valid JSON for what has arrived: first with all that can be used, then without its last list item. None if the JSON
/// is not cut off.
pub(super) fn completions(json: &str) -> Option<impl Iterator<Item = String>> {
    let (bytes, mut open, mut at) = (json.as_bytes(), Vec::<Open>::new(), 0);
    // `cut` is the end of the last whole value or opening bracket.
    let (mut cut, mut key, mut is_value, mut partial) = (0, "", false, None);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'{' | b'[' => {
                open.push(Open { closer: if byte == b'{' { '}' } else { ']' }, cut_before: cut });
                (cut, key, is_value) = (at, "", byte == b'[');
            }
            b'}' | b']' => {
                open.pop().filter(|_| !open.is_empty())?;
                cut = at;
            }
            b':' => is_value = true,
            b',' => (cut, key, is_value) = (at - 1, "", open.last()?.closer == ']'),
            b'"' => match string_end(bytes, at) {
                Ok(end) if is_value => (cut, at) = (end, end),
                Ok(end) => (key, at) = (&json[at..end - 1], end),
                Err(end) => {
                    partial = field_for(key, &NEW_TEXTS, Mode::Lenient)
                        .filter(|_| is_value)
                        .map(|field| (field, at - 1, end));
                    break;
                }
            },
            _ => {}
        }
    }
    if open.is_empty() && !json.trim().is_empty() {
        return None;
    }
    let closers = |open: &[Open]| open.iter().rev().map(|open| open.closer).collect::<String>();
    let fullest = match partial {
        Some(("patch", start, end)) => {
            let patch =
                serde_json::from_str::<String>(&with_escaped_controls(&format!("{}\"", &json[start..end])));
            [&json[..start], &to_json(&completed_patch(&patch.unwrap_or_default())), &closers(&open)].concat()
        }
        Some((_, _, end)) => [&json[..end], "\"", &closers(&open)].concat(),
        None => [&json[..cut], &closers(&open)].concat(),
    };
    let item = open.windows(2).rposition(|pair| pair[0].closer == ']');
    let shorter =
        item.map(move |list| [&json[..open[list + 1].cut_before], &closers(&open[..=list])].concat());
    Some(std::iter::once(fullest).chain(shorter))
}

/// The position after the closing quote of the string whose text starts at `at` or, as the error, after its last whole
/// character.
fn string_end(bytes: &[u8], mut at: usize) -> Result<usize, usize> {
    while let Some(found) = memchr::memchr2(b'"', b'\\', &bytes[at..]) {
        at += found;
        let (length, needed) = match bytes[at..] {
            [b'"', ..] => return Ok(at + 1),
            // The first half of a surrogate pair needs the second.
            [_, b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => (2, 12),
            [_, b'u', ..] => (2, 6),
            _ => (2, 2),
        };
        if at + needed > bytes.len() {
            return Err(at);
        }
        at += length;
    }
    Err(bytes.len())
}

/// A patch up to its last whole line that changes something, with the mark that ends it.
fn completed_patch(patch: &str) -> String {
    let whole = &patch[..patch.rfind('\n').map_or(0, |at| at + 1)];
    let last_line = |is_wanted: fn(&str) -> bool| {
        let line = whole.split_inclusive('\n').rfind(|line| is_wanted(line))?;
        Some((line, line.as_ptr().addr() - whole.as_ptr().addr() + line.len()))
    };
    if whole.contains("<<<<<<< SEARCH") {
        return match last_line(|line| {
            line.starts_with("=======") || line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")
        }) {
            Some((line, _)) if line.starts_with('=') => format!("{whole}>>>>>>> REPLACE\n"),
            _ => whole[..last_line(|line| line.starts_with(">>>>>>>")).map_or(0, |(_, end)| end)].to_owned(),
        };
    }
    let changes = |line: &str| {
        line.starts_with(['+', '-']) && !line.starts_with("+++ ") && !line.starts_with("--- ")
            || line.starts_with("*** Delete File:")
    };
    let kept = &whole[..last_line(changes).map_or(0, |(_, end)| end)];
    [kept, if kept.contains("*** Begin Patch") { "*** End Patch\n" } else { "" }].concat()
}
