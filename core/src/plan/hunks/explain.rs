//! Explains why hunks could not be placed, and suggests corrected hunks.

use std::borrow::Cow;

use super::choices::{Chooser, HunkMiss, Misses, Rule};
use super::rules::{HunkRules, Numbers};
use crate::change::endings::with_lf;
use crate::diagnose::{Doubt, Fact, Searches};
use crate::edit::intent::{Miss, Search, SearchIntent};
use crate::error::{MAX_PROBLEMS, Subject};
use crate::messages::{self, MessageTerms};
use crate::patch::{PatchFormat, PatchHunk};
use crate::text::quote::quote;
use crate::{AnyEdit, Edit, Error, LineEndings, Problem, Reason, Unit};

/// How many of a hunk's matches a message lists.
const MOST_NAMED: usize = 4;

/// Builds the refusal. If the suggestions together cause the syntax error `broken`, all of them are withheld.
pub(super) fn refusal(
    mut problems: Vec<Problem>,
    count: usize,
    broken: Option<String>,
    rules: HunkRules<'_>,
) -> Error {
    if let Some(how) = broken {
        let doubt = messages::sentence(&Fact::NoSuggestion(Doubt::StopsParsing(how)), &rules.source.terms);
        for problem in &mut problems {
            problem.hunk.take().inspect(|_| problem.advise(&doubt));
        }
    }
    Error::of_edits(problems, count)
}

/// The problems, and the hunks with each failing one replaced by its suggestion.
pub(super) fn explain(
    chooser: &Chooser<'_>,
    lost: &Misses,
    rules: HunkRules<'_>,
) -> (Vec<Problem>, Vec<PatchHunk>) {
    let (document, choices, mut hunks) = (chooser.document, chooser.all(), chooser.hunks.to_vec());
    let (mut problems, mut meant) = (Vec::new(), Vec::new());
    for (index, lost) in lost.iter().take(MAX_PROBLEMS) {
        let (hunk, all) = (&chooser.hunks[*index], 0..document.lines.len());
        let anchor = chooser.anchor(*index, choices[..*index].last()).ok().flatten();
        let length = hunk.old_lines().count();
        let lines = match (lost, anchor) {
            (HunkMiss::Misplaced(_, Rule::ChangedCopy(copy)), _) => copy.saturating_sub(2)..copy + length + 2,
            (_, Some(anchor)) => {
                let (last, line) =
                    (anchor.starts[anchor.starts.len() - 1], chooser.blocks().telling(hunk.old_lines()));
                anchor.starts[0]
                    ..chooser.blocks().scope(last..last + anchor.length, line).end + length.saturating_sub(1)
            }
            _ => all.clone(),
        };
        // The lines above are blanked, so that line numbers stay the same.
        let text = "\n".repeat(lines.start)
            + &document.text[document.offset(lines.start)..document.offset(lines.end)];
        let text =
            if rules.line_endings == LineEndings::Exact { text.as_str().into() } else { with_lf(&text) };
        let plain = || {
            let (reason, message) = sentence(chooser, *index, lost, rules);
            Problem { sent: Some(hunk.old.clone()), ..Problem::new(0, reason, message) }
        };
        let mut problem = match lost {
            HunkMiss::NoMatch => {
                let mut problem = near_miss(&text, hunk, Fact::NoMatch, rules);
                if lines != all && problem.found.is_none() {
                    problem.advise("Only the lines under its anchor were looked at.");
                }
                problem
            }
            // The lines that it points to have changed. Showing them as they are helps more than showing the duplicate.
            HunkMiss::Misplaced(starts, Rule::Anchor | Rule::ChangedCopy(_))
                if !has_lines(&text, &with_lf(&hunk.old)) =>
            {
                Some(near_miss(&text, hunk, Fact::NotAtItsPlace(listed(starts)), rules))
                    .filter(|near| near.found.is_some())
                    .unwrap_or_else(plain)
            }
            _ => plain(),
        };
        if let Some((start, corrected)) =
            problem.suggestion.take().and_then(|edit| as_hunk(&text, &edit, hunk))
        {
            let corrected = PatchHunk {
                line: corrected.line.filter(|_| rules.format == PatchFormat::Unified),
                ..corrected
            };
            (problem.found, problem.hunk) =
                (Some(corrected.old.clone()), Some(corrected.write(rules.format)));
            hunks[*index] = corrected;
            meant.push((*index, start));
        }
        problems.push(Problem {
            index: *index,
            subject: Subject::Hunk(hunks[*index].source.clone()),
            ..problem
        });
    }
    // Keep a suggestion only if, placed together with the other hunks, it lands where it was found.
    let placed = rules.chooser(document, &hunks).place();
    let is_kept = |index: usize| match &placed {
        Ok(starts) => meant.contains(&(index, starts[index])),
        Err(missed) => {
            missed.iter().all(|(other, _)| *other != index && lost.iter().any(|(before, _)| before == other))
        }
    };
    problems.iter_mut().for_each(|problem| _ = problem.hunk.take_if(|_| !is_kept(problem.index)));
    (problems, hunks)
}

fn has_lines(text: &str, lines: &str) -> bool {
    ended(text).match_indices(lines).any(|(at, _)| at == 0 || text[..at].ends_with('\n'))
}

/// Diagnoses the hunk as if it were a STRING edit.
fn near_miss(text: &str, hunk: &PatchHunk, rule: Fact, rules: HunkRules<'_>) -> Problem {
    let spelled =
        |side| if rules.line_endings == LineEndings::Exact { Cow::from(side) } else { with_lf(side) };
    let (text, old, new) = (ended(text), spelled(&*hunk.old), spelled(&*hunk.new));
    if let Some(edit) = part_of_line(&text, &old, &new).filter(|_| rules.format == PatchFormat::SearchReplace)
    {
        let message = "its old text is only part of a line there. Send whole lines.".to_owned();
        return Problem {
            sent: Some(old.into_owned()),
            suggestion: Some(edit),
            ..Problem::new(0, Reason::NoMatch, message)
        };
    } else if text.contains(&*old) {
        let message = "its old text is only part of a line there. Send whole lines, with their indentation.";
        let edit =
            Some(crate::StringEdit::new(&*old, &*new).into()).filter(|_| text.matches(&*old).count() == 1);
        // The text before the match on its line would be missing from any line that the hunk adds.
        let before = text.find(&*old).and_then(|at| text[..at].rsplit('\n').next()).unwrap_or_default();
        let keeps_lines =
            old.lines().count() == new.lines().count() && before.trim().is_empty() && !old.trim().is_empty();
        return Problem {
            sent: Some(old.into_owned()),
            cause: before.trim().is_empty().then_some(crate::Cause::Whitespace),
            suggestion: edit.filter(|_| keeps_lines),
            ..Problem::new(0, Reason::NoMatch, message.to_owned())
        };
    }
    let intent = SearchIntent { index: 0, locator: Search { old: &old, all: false }, replacement: &new };
    let mut searches = Searches::new(Unit::Codepoint, &text, rules.source.surroundings, rules.line_endings);
    let mut finding = searches.explain(&text, &intent, Miss::NoMatch, None);
    let is_elsewhere = matches!(rule, Fact::NotAtItsPlace(_));
    finding.facts[0] = rule;
    // Lines that are merely similar may belong to a sibling block, and the exact match elsewhere may be the target.
    if is_elsewhere && finding.cause.is_none_or(|cause| cause == crate::Cause::Similar) {
        finding.withhold(Doubt::OccursElsewhere);
    }
    let starts_line = |(at, _): (usize, &str)| {
        text[..at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| last == '\n')
    };
    if finding
        .found
        .as_deref()
        .is_some_and(|found| !found.starts_with('\n') && !text.match_indices(found).any(starts_line))
    {
        finding.withhold(Doubt::PartOfLine);
    }
    messages::problem(finding, &MessageTerms { old: "its old text", all: None, ..rules.source.terms })
}

/// The edit that a block means if its old text is whole words inside a line, and occurs once.
fn part_of_line(text: &str, old: &str, new: &str) -> Option<AnyEdit> {
    let (old, new) = (old.strip_suffix('\n')?, new.strip_suffix('\n')?);
    let [at] = crate::text::search::occurrences(text, Some(old).filter(|old| !old.trim().is_empty())?, 2)[..]
    else {
        return None;
    };
    let (before, after) = (text[..at].rsplit('\n').next()?, text[at + old.len()..].split('\n').next()?);
    let cuts_word = |left: &str, right: &str| {
        left.ends_with(char::is_alphanumeric) && right.starts_with(char::is_alphanumeric)
    };
    let is_inside = !(before.trim().is_empty() && after.trim().is_empty());
    (is_inside
        && !cuts_word(before, old)
        && !cuts_word(old, after)
        && old.lines().count() == new.lines().count())
    .then(|| crate::StringEdit::new(old, new).into())
}

fn ended(text: &str) -> Cow<'_, str> {
    if text.ends_with('\n') { text.into() } else { format!("{text}\n").into() }
}

/// Widens a STRING edit to a hunk of whole lines. Also returns the index of its first line.
fn as_hunk(text: &str, edit: &AnyEdit, sent: &PatchHunk) -> Option<(usize, PatchHunk)> {
    let AnyEdit::Edit(Edit::String(edit)) = edit else { return None };
    let text = ended(text);
    let at = text.find(&edit.old_string)?;
    let (start, after) = (text[..at].rfind('\n').map_or(0, |end| end + 1), at + edit.old_string.len());
    let new = [&text[start..at], &edit.new_string].concat();
    let is_whole = text[..after].ends_with('\n') && (new.is_empty() || new.ends_with('\n'));
    let end = if is_whole { after } else { after + text[after..].find('\n')? + 1 };
    let new = new + &text[after..end];
    let [old, new] = [&text[start..end], &new].map(|side| side.split_terminator('\n').collect::<Vec<_>>());
    let line = bytecount::count(&text.as_bytes()[..start], b'\n');
    let PatchHunk { anchors, heading, at_end, is_unended, source, .. } = sent.clone();
    Some((
        line,
        PatchHunk {
            anchors,
            heading,
            at_end,
            is_unended,
            source,
            line: Some(line + 1),
            ..PatchHunk::between(&old, &new)
        },
    ))
}

fn listed(starts: &[usize]) -> String {
    let numbers: Vec<_> = starts.iter().take(MOST_NAMED).map(|start| (start + 1).to_string()).collect();
    let more = if starts.len() > MOST_NAMED { " and more" } else { "" };
    format!("line{} {}{more}", if starts.len() > 1 { "s" } else { "" }, numbers.join(", "))
}

/// The last sentence says what to send, and is short, so that a shortened reply keeps it.
fn sentence(chooser: &Chooser<'_>, index: usize, lost: &HunkMiss, rules: HunkRules<'_>) -> (Reason, String) {
    let heading = quote(chooser.hunks[index].heading.as_deref().unwrap_or_default());
    let message = match lost {
        HunkMiss::CutOff => return (Reason::InvalidPatch, "the patch was cut off: it ends before this hunk has the lines that its header counts. Send all of it again; if it is whole, write that header as \"@@ ... @@\".".to_owned()),
        HunkMiss::Several(starts, fitting) => return (Reason::MultiMatch, several(chooser, index, &starts[fitting.clone()], rules)),
        HunkMiss::NoAnchor(anchor) => {
            let rest = match &chooser.matches(index)[..] {
                [] => String::new(),
                starts => format!(" The hunk's own lines are at {}.", listed(starts)),
            };
            let is_first = chooser.hunks[index].anchors.len() < 2 && !chooser.hunks[..index].last().is_some_and(PatchHunk::is_context);
            let place = if is_first || chooser.document.anchored(anchor).is_empty() { "in the file" } else { "under the anchor before it" };
            format!("its anchor {} is no line {place}.{rest} Copy a line from above the place, or send none.", quote(anchor))
        }
        HunkMiss::Misplaced(starts, Rule::Anchor) => format!("its lines are at {}, and nowhere after its anchor in that one's block. Read the place again, or anchor it by the block that it is in.", listed(starts)),
        HunkMiss::Misplaced(starts, Rule::Heading) => format!("it fits at {}, which is not under {heading} as its header says. Read the place again, and correct the header or the lines.", listed(starts)),
        HunkMiss::Misplaced(starts, Rule::End) => format!("its lines are at {}, and not at the end of the file, where it says that they are. Read the end again, or leave that mark out.", listed(starts)),
        HunkMiss::Misplaced(starts, Rule::Order) => format!("its lines are at {}, above a hunk of context only that was sent before it. Send the hunks in the file's order.", listed(starts)),
        HunkMiss::Misplaced(starts, Rule::Overlap) => format!("its lines, at {}, overlap those of another hunk. Join the two into one.", listed(starts)),
        HunkMiss::Misplaced(starts, Rule::ChangedCopy(copy)) => format!("its lines are at {}, but its number, its anchor or its order points to similar ones at line {}. Read the place again, and add unchanged lines around it.", listed(starts), copy + 1),
        HunkMiss::EmptyLine => "it only adds lines, and the empty line after them may be a kept one. Add unchanged lines around the place, or leave the empty line out.".to_owned(),
        HunkMiss::NoContext if chooser.numbers == Numbers::Stale => "it only adds lines, and the patch's line numbers are not those of the file as it is. Add the unchanged lines around the place.".to_owned(),
        HunkMiss::NoContext | HunkMiss::NoMatch => "it only adds lines, and has nothing that says where. Add the unchanged lines around the place.".to_owned(),
    };
    (Reason::NoMatch, message)
}

fn several(chooser: &Chooser<'_>, index: usize, starts: &[usize], rules: HunkRules<'_>) -> String {
    let anchor = |&start: &usize| {
        Some(format!(
            "{} for line {}",
            quote(&format!("@@ {}", anchor_of(chooser, index, start)?)),
            start + 1
        ))
    };
    let is_v4a = chooser.format == PatchFormat::V4a;
    let anchors: Vec<_> = starts.iter().take(MOST_NAMED).filter(|_| is_v4a).filter_map(anchor).collect();
    let (choices, or) = match chooser.format {
        _ if !anchors.is_empty() => {
            (format!(" These anchors each leave one: {}.", anchors.join(", ")), ", or an anchor")
        }
        PatchFormat::Unified if rules.numbers != Numbers::Stale => {
            (String::new(), ", or correct every header's line")
        }
        _ => (String::new(), ""),
    };
    format!(
        "it fits {} places, at {}.{choices} Add unchanged lines around the one that you mean{or}.",
        starts.len(),
        listed(starts)
    )
}

/// A line that would place the hunk uniquely as its anchor: an enclosing block's opening line, or one just above.
fn anchor_of<'a>(chooser: &Chooser<'a>, index: usize, start: usize) -> Option<&'a str> {
    let (document, blocks, all) = (chooser.document, chooser.blocks(), chooser.matches(index));
    let previous = all[..all.partition_point(|&other| other < start)].last().map_or(0, |other| other + 1);
    let is_plain =
        |&line: &usize| blocks.end_of(line).is_none() && blocks.around(line).eq(blocks.around(start));
    let nearby = (previous..start).rev().take(30).filter(is_plain);
    let lines = blocks
        .around(start)
        .filter(|&opener| chooser.is_named_by(opener, index))
        .chain(nearby)
        .map(|at| document.lines[at].trim());
    lines.filter(|line| (4..=100).contains(&line.len())).find(|line| document.anchored(line).len() == 1)
}
