//! One file's hunks become a change, or a refusal whose suggestions are hunks in the same format.

use std::borrow::Cow;

use super::hunks::{Document, Lost, Rule};
use super::refuse::Source;
use crate::change::Change;
use crate::change::endings::with_lf;
use crate::diagnose::{Doubt, Fact, Searches};
use crate::dialect::{PatchFormat, PatchHunk, Sign};
use crate::edit::intent::{Miss, Search, SearchIntent};
use crate::error::{MAX_PROBLEMS, Subject};
use crate::text::quote::quote;
use crate::wording::{self, Terms};
use crate::{AnyEdit, Edit, Error, LineEndings, Problem, Reason, Result, Unit};

/// How many of a hunk's places a message names.
const MOST_NAMED: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct HunkRules<'a> {
    pub(crate) format: PatchFormat,
    pub(crate) line_endings: LineEndings,
    pub(crate) source: &'a Source<'a>,
}

pub(crate) fn plan_hunks(text: &str, hunks: &[PatchHunk], rules: HunkRules<'_>) -> Result<Change> {
    let document = Document::new(text, rules.line_endings);
    // An empty line after a hunk may only set it off, so it must not choose among places.
    let is_loose = |hunk: &PatchHunk| hunk.loose_lines > 0 && !hunk.at_end;
    let mut hunks = Cow::from(hunks);
    if hunks.iter().any(is_loose) {
        hunks.to_mut().iter_mut().filter(|hunk| is_loose(hunk)).for_each(|hunk| *hunk = hunk.tightened());
    }
    let placed = document.place(&hunks, rules.format);
    let is_unordered =
        |lost: &Vec<(usize, Lost)>| lost.iter().any(|(_, lost)| !matches!(lost, Lost::Several(_)));
    if rules.format == PatchFormat::SearchReplace
        && hunks.len() > 1
        && (placed.as_ref().is_err_and(is_unordered) || may_build_on_each_other(&hunks))
    {
        return one_by_one(text, &hunks, rules);
    }
    match placed {
        Ok(starts) => document.change(&hunks, &starts),
        Err(lost) => {
            let (problems, hunks) = explain(&document, hunks.into_owned(), &lost, rules);
            let is_suggested = problems.iter().any(|problem| problem.hunk.is_some());
            let placed = is_suggested.then(|| document.place(&hunks, rules.format).ok()).flatten();
            let result = placed
                .and_then(|starts| document.change(&hunks, &starts).ok())
                .map(|change| change.apply(text));
            Err(refusal(
                problems,
                lost.len(),
                result.and_then(|result| (rules.source.broken)(text, &result)),
                rules,
            ))
        }
    }
}

fn may_build_on_each_other(hunks: &[PatchHunk]) -> bool {
    let adds_part_of = |earlier: &PatchHunk, later: &PatchHunk| {
        earlier.new.contains(&later.old)
            && !earlier.old.contains(&later.old)
            && earlier.lines.iter().any(|line| line.sign == Sign::Added)
    };
    hunks.len() <= crate::limits::STRING_EDITS
        && hunks
            .iter()
            .enumerate()
            .any(|(index, later)| hunks[..index].iter().any(|earlier| adds_part_of(earlier, later)))
}

/// Aider applies each block to the result so far, so models send them in any order. Each must then stand once.
fn one_by_one(text: &str, hunks: &[PatchHunk], rules: HunkRules<'_>) -> Result<Change> {
    crate::limits::check_count(
        "SEARCH/REPLACE blocks that are not in the file's order",
        hunks.len(),
        crate::limits::STRING_EDITS,
    )?;
    let (mut draft, mut change, mut problems, mut count) =
        (Cow::from(text), Change::default(), Vec::new(), 0);
    for (index, hunk) in hunks.iter().enumerate() {
        let (document, mut alone) = (Document::new(&draft, rules.line_endings), vec![hunk.clone()]);
        if let Err(lost) = document.place(&alone, rules.format) {
            count += 1;
            if count <= MAX_PROBLEMS {
                let own;
                (own, alone) = explain(&document, alone, &lost, rules);
                problems.extend(own.into_iter().map(|problem| Problem { index, ..problem }));
            }
        }
        if let Ok(starts) = document.place(&alone, rules.format) {
            let step = document.change(&alone, &starts)?;
            (change, draft) = (change.compose(&step, Unit::Utf8), step.apply(&draft).into());
        }
    }
    if count == 0 {
        Ok(change)
    } else {
        Err(refusal(problems, count, (rules.source.broken)(text, &draft), rules))
    }
}

/// No hunk is suggested if the text would be `broken` once all are in.
fn refusal(mut problems: Vec<Problem>, count: usize, broken: Option<String>, rules: HunkRules<'_>) -> Error {
    if let Some(how) = broken {
        let doubt = wording::sentence(&Fact::NoSuggestion(Doubt::StopsParsing(how)), &rules.source.terms);
        for problem in &mut problems {
            problem.hunk.take().inspect(|_| problem.advise(&doubt));
        }
    }
    Error::of_edits(problems, count)
}

/// The problems, and the hunks with each suggestion in its place.
fn explain(
    document: &Document<'_>,
    mut hunks: Vec<PatchHunk>,
    lost: &[(usize, Lost)],
    rules: HunkRules<'_>,
) -> (Vec<Problem>, Vec<PatchHunk>) {
    let text =
        if rules.line_endings == LineEndings::Exact { document.text.into() } else { with_lf(document.text) };
    let (mut problems, mut meant) = (Vec::new(), Vec::new());
    for (index, lost) in lost.iter().take(MAX_PROBLEMS) {
        let hunk = &hunks[*index];
        // What stands above its anchor is blanked, so that lines keep their numbers.
        let above = hunk
            .anchors
            .iter()
            .filter_map(|anchor| document.anchored(anchor).first().copied())
            .max()
            .unwrap_or(0);
        let text = "\n".repeat(above) + text.splitn(above + 1, '\n').last().unwrap_or_default();
        let mut problem = match lost {
            Lost::NoMatch => {
                let mut problem = near_miss(&text, hunk, rules);
                if above > 0 && problem.found.is_none() {
                    problem.advise("Only the lines after its anchor were looked at.");
                }
                problem
            }
            lost => {
                let (reason, message) = sentence(document, hunk, lost, rules.format);
                Problem { sent: Some(hunk.old.clone()), ..Problem::new(0, reason, message) }
            }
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
    // A suggestion stands only if it would land where it was found, among the others.
    let stands = |index: usize| match document.place(&hunks, rules.format) {
        Ok(starts) => meant.contains(&(index, starts[index])),
        Err(still) => {
            still.iter().all(|(other, _)| *other != index && lost.iter().any(|(before, _)| before == other))
        }
    };
    problems.iter_mut().for_each(|problem| _ = problem.hunk.take_if(|_| !stands(problem.index)));
    (problems, hunks)
}

/// What the diagnosis of a STRING edit makes of the hunk.
fn near_miss(text: &str, hunk: &PatchHunk, rules: HunkRules<'_>) -> Problem {
    let spelled =
        |side| if rules.line_endings == LineEndings::Exact { Cow::from(side) } else { with_lf(side) };
    let (text, old, new) = (ended(text), spelled(&*hunk.old), spelled(&*hunk.new));
    if text.contains(&*old) {
        let message = "its old text is only part of a line there. Send whole lines, with their indentation.";
        let edit =
            Some(crate::StringEdit::new(&*old, &*new).into()).filter(|_| text.matches(&*old).count() == 1);
        // What stands before it in the line would be missing from any line that it adds.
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
    wording::problem(finding, &Terms { old: "its old text", all: None, ..rules.source.terms })
}

fn ended(text: &str) -> Cow<'_, str> {
    if text.ends_with('\n') { text.into() } else { format!("{text}\n").into() }
}

/// A STRING edit as a hunk of whole lines, with its first line.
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
    let PatchHunk { anchors, at_end, is_unended, source, .. } = sent.clone();
    Some((
        line,
        PatchHunk {
            anchors,
            at_end,
            is_unended,
            source,
            line: Some(line + 1),
            ..PatchHunk::between(&old, &new)
        },
    ))
}

fn sentence(document: &Document<'_>, hunk: &PatchHunk, lost: &Lost, format: PatchFormat) -> (Reason, String) {
    let listed = |starts: &[usize]| {
        let numbers: Vec<_> = starts.iter().take(MOST_NAMED).map(|start| (start + 1).to_string()).collect();
        format!(
            "line{} {}{}",
            if starts.len() > 1 { "s" } else { "" },
            numbers.join(", "),
            if starts.len() > MOST_NAMED { " and more" } else { "" }
        )
    };
    let message = match lost {
        Lost::CutOff => return (Reason::InvalidPatch, "the patch was cut off: it ends before this hunk has the lines that its header counts. Send all of it again; if it is whole, write that header as \"@@ ... @@\".".to_owned()),
        Lost::Several(starts) => {
            let anchors: Vec<_> = starts.iter().take(MOST_NAMED).filter_map(|&start| Some(format!("{} for line {}", quote(&format!("@@ {}", anchor_of(document, hunk, start)?)), start + 1))).collect();
            let or = match format {
                PatchFormat::V4a if !anchors.is_empty() => format!(", or start it with {}", anchors.join(" or ")),
                PatchFormat::Unified => ", or give that line in its \"@@\" header".to_owned(),
                _ => String::new(),
            };
            return (Reason::MultiMatch, format!("it fits {} places, at {}. Add unchanged lines around the one that you mean{or}.", starts.len(), listed(starts)));
        }
        Lost::NoAnchor(anchor) => {
            let rest = match &document.matches(hunk)[..] {
                [] => String::new(),
                starts => format!(" The hunk's own lines stand at {}.", listed(starts)),
            };
            let place = if document.anchored(anchor).is_empty() { "in the file" } else { "after the anchor before it" };
            format!("its anchor {} is no line {place}. Copy a line from above the place, or send \"@@\" alone.{rest}", quote(anchor))
        }
        Lost::Misplaced(starts, Rule::Anchor) => format!("its lines stand at {}, and nowhere after its anchor. Copy an anchor from above the place.", listed(starts)),
        Lost::Misplaced(starts, Rule::End) => format!("its lines stand at {}, and not at the end of the file, where it says that they are.", listed(starts)),
        Lost::Misplaced(starts, Rule::Order) => format!("its lines stand at {}, and its place is not after the hunk before it. Send hunks in the file's order, and join any that overlap.", listed(starts)),
        Lost::NoContext | Lost::NoMatch => "it only adds lines, and has nothing that says where. Add the unchanged lines around the place.".to_owned(),
    };
    (Reason::NoMatch, message)
}

/// The nearest line above a place that would, as its anchor, leave the hunk no other.
fn anchor_of<'a>(document: &Document<'a>, hunk: &PatchHunk, start: usize) -> Option<&'a str> {
    let previous =
        document.matches(hunk).into_iter().rfind(|&other| other < start).map_or(0, |other| other + 1);
    let nearby = document.lines[previous..start].iter().rev().take(30).map(|line| line.trim());
    nearby.filter(|line| (4..=100).contains(&line.len())).find(|line| document.anchored(line).len() == 1)
}
