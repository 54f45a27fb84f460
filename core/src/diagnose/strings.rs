//! Explains STRING edits that match nowhere or in several places.
//!
//! Each mend is applied before the next edit is tried, so the suggestions work together.

use std::ops::Range;

use super::fold::{Folded, Kept, fold};
use super::locate::Hints;
use super::verdict::{Verdict, judge};
use super::{MOST_MATCHES, Source, candidates, problem, range_edit};
use crate::change::Change;
use crate::edit::draft::{Draft, Miss};
use crate::error::MAX_PROBLEMS;
use crate::text::lines::line_around;
use crate::text::offsets::{ceil_boundary, floor_boundary};
use crate::text::search::{CodeUnit, occurrences};
use crate::{AnyEdit, Cause, Edit, Problem, Reason, Result, StringEdit, plan};

/// The most context, on each side, that is added to make a match unique.
const WIDEST_CONTEXT: usize = 2048;

/// Runs the STRING edits after `ranges`, adds their problems, and returns how many failed.
///
/// `unmended` is the index and new text of each earlier edit that was left out.
pub(super) fn examine<'a>(
    original: &str,
    edits: &'a [Edit],
    ranges: &Change,
    source: &Source<'_>,
    mut unmended: Vec<(usize, &'a str)>,
    problems: &mut Vec<Problem>,
) -> Result<usize> {
    let mut draft = Draft::new(original.as_bytes(), ranges, source.limit);
    let (mut failed, mut kept) = (0, Kept::default());
    for (number, (index, edit)) in plan::strings(edits).enumerate() {
        let miss = match draft.replace(edit, index) {
            Ok(_) => continue,
            Err(Miss::TooLarge(error)) => return Err(error),
            Err(miss) => miss,
        };
        failed += 1;
        if problems.len() == MAX_PROBLEMS {
            continue;
        }
        let text = u8::text(draft.units()).to_str();
        let mut found = match miss {
            Miss::SeveralMatches => several(&text, index, edit, |span| {
                // A RANGE edit runs before every STRING edit, so it can stand in only for the first.
                let span = draft.untouched(span).filter(|_| number == 0)?;
                Some(range_edit(original, span, &edit.new_string, source.unit))
            }),
            _ => {
                let folded = Folded::after(&kept, &text);
                let found = absent(&folded, index, edit, source, &unmended);
                kept = folded.keep();
                found
            }
        };
        found.sent = Some(edit.old_string.clone()).filter(|sent| sent.len() <= super::LONGEST_FOUND);
        match &found.suggestion {
            Some(AnyEdit::Edit(Edit::String(mend))) if draft.replace(mend, index).is_ok() => {}
            _ if found.cause == Some(Cause::AlreadyApplied) => {}
            _ => {
                found.suggestion = None;
                unmended.push((index, &edit.new_string));
            }
        }
        problems.push(found);
    }
    Ok(failed)
}

fn absent(
    folded: &Folded<'_>,
    index: usize,
    edit: &StringEdit,
    source: &Source<'_>,
    unmended: &[(usize, &str)],
) -> Problem {
    let (text, key) = (folded.source, fold(&edit.old_string));
    let mut verdict = judge(
        folded,
        &edit.old_string,
        &edit.new_string,
        Hints { anchor: None, replace_all: edit.replace_all },
    );
    let builds_on = |new: &&(usize, &str)| {
        let new = fold(new.1);
        !key.is_empty()
            && !new.is_empty()
            && (new.contains(&key) || verdict.cause == Some(Cause::Similar) && key.contains(&new))
    };
    if let Some((earlier, _)) = unmended.iter().find(builds_on) {
        verdict = Verdict {
            message: format!("It builds on edit {earlier}, which failed too; mend that one."),
            ..Verdict::default()
        };
    } else if verdict.message.is_empty() {
        verdict.message = format!(
            "Nothing like it is there. Read the text again with {} and copy from that.",
            source.reader
        );
    }
    let mut found = problem(text, index, Reason::NoMatch, "`old_string` is not in the text.", &verdict);
    if let (Some(span), Some(new)) = (verdict.span, verdict.mended) {
        let all = || StringEdit { replace_all: true, ..StringEdit::new(&text[span.clone()], &new) };
        found.suggestion =
            if edit.replace_all { Some(AnyEdit::Edit(all().into())) } else { alone(text, span, &new) };
    }
    found
}

fn several(
    text: &str,
    index: usize,
    edit: &StringEdit,
    as_range: impl Fn(Range<usize>) -> Option<AnyEdit>,
) -> Problem {
    // Counting matches that overlap costs the needle's length each.
    let most = (4 * text.len() / edit.old_string.len()).clamp(MOST_MATCHES + 1, 1000);
    let starts = occurrences(text, &edit.old_string, most);
    let count = if starts.len() == most { format!("at least {most}") } else { starts.len().to_string() };
    let lead = format!(
        "`old_string` matches {count} places. Send the edit for the one that you mean, or set `replace_all` to change them all."
    );
    let span_at = |start: usize| start..start + edit.old_string.len();
    let verdict = Verdict { span: Some(span_at(starts[0])), ..Verdict::default() };
    let edit_at = |start| alone(text, span_at(start), &edit.new_string).or_else(|| as_range(span_at(start)));
    Problem {
        matches: candidates(text, &starts, edit_at),
        ..problem(text, index, Reason::MultiMatch, &lead, &verdict)
    }
}

/// The STRING edit that replaces `span` alone, with as little context as makes it unique.
fn alone(text: &str, span: Range<usize>, new: &str) -> Option<AnyEdit> {
    let reaches =
        std::iter::successors(Some(16), |reach| Some(reach * 2).filter(|&reach| reach <= WIDEST_CONTEXT));
    let widened = reaches.map(|reach| {
        let rough =
            floor_boundary(text, span.start.saturating_sub(reach))..ceil_boundary(text, span.end + reach);
        line_around(text, rough, 40)
    });
    let mut contexts = [span.clone(), line_around(text, span.clone(), 40)].into_iter().chain(widened);
    let context = contexts
        .find(|context| !context.is_empty() && occurrences(text, &text[context.clone()], 2).len() == 1)?;
    let new = [&text[context.start..span.start], new, &text[span.end..context.end]].concat();
    Some(AnyEdit::Edit(StringEdit::new(&text[context], new).into()))
}
