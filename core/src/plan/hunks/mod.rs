//! Turns one file's hunks into a change set, or into a refusal that suggests hunks in the same format.

mod blocks;
mod choices;
mod copies;
mod document;
mod explain;
mod order;
mod rules;
mod splice;

use std::borrow::Cow;
use std::cell::LazyCell;

pub(crate) use blocks::Layout;
pub(crate) use rules::{HunkRules, Numbers};

use super::explain::RefusalContext;
use crate::change::ChangeSet;
use crate::change::endings::{has_cr_endings, with_lf};
use crate::change::rebase::{RebaseConflict, Step};
use crate::error::MAX_PROBLEMS;
use crate::patch::{PatchFormat, PatchHunk, Sign};
use crate::{LineEndings, Problem, Result, Unit, limits};
use choices::{Chooser, HunkMiss};
use document::Document;
use explain::{explain, refusal};

/// The change set for these hunks. None if they refer to different lines in the `earlier` text.
pub(crate) fn plan_hunks(text: &str, hunks: &[PatchHunk], rules: HunkRules<'_>) -> Result<Option<ChangeSet>> {
    let has_cr = |hunk: &PatchHunk| hunk.old.contains('\r') || hunk.new.contains('\r');
    if rules.line_endings == LineEndings::Document && has_cr_endings(text) && !hunks.iter().any(has_cr) {
        let earlier = rules.earlier.map(|earlier| earlier.replace('\r', "\n"));
        let change =
            plan_hunks(&text.replace('\r', "\n"), hunks, HunkRules { earlier: earlier.as_deref(), ..rules })?;
        return Ok(change.map(|change| change.with_new(|new| new.replace('\n', "\r"))));
    }
    // An empty line after a hunk may be just a separator, so it must not decide between matches.
    let is_loose = |hunk: &PatchHunk| hunk.loose_lines > 0 && !hunk.at_end;
    let mut hunks = Cow::from(hunks);
    if hunks.iter().any(is_loose) {
        hunks.to_mut().iter_mut().filter(|hunk| is_loose(hunk)).for_each(|hunk| *hunk = hunk.tightened());
    }
    let document = Document::new(text, rules.line_endings);
    let chooser = rules.chooser(&document, &hunks);
    let placed = chooser.place();
    let is_stepwise = rules.format == PatchFormat::SearchReplace
        && (2..=limits::STRING_EDITS).contains(&hunks.len())
        && (placed.is_err() || may_build_on_each_other(&hunks));
    match placed {
        _ if is_stepwise => one_by_one(text, &hunks, rules),
        Ok(starts)
            if rules.earlier.is_some_and(|earlier| !means_the_same(&chooser, &starts, earlier, rules)) =>
        {
            Ok(None)
        }
        Ok(starts) => document.change(&hunks, &starts).map(Some),
        Err(lost) => {
            let (problems, hunks) = explain(&chooser, &lost, rules);
            let is_suggested = problems.iter().any(|problem| problem.hunk.is_some());
            let placed = is_suggested.then(|| rules.chooser(&document, &hunks).place().ok()).flatten();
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

/// Whether the lines that the hunks match in an earlier text are the ones now at `starts`. Also true if a hunk does not
/// match there, since the patch was then written for a later text.
fn means_the_same(now: &Chooser<'_>, starts: &[usize], earlier: &str, rules: HunkRules<'_>) -> bool {
    let texts = [earlier, now.document.text].map(with_lf);
    let [old, new] = texts.each_ref().map(|text| Document::new(text, LineEndings::Document));
    let then = HunkRules { is_as_seen: true, ..rules }.chooser(&old, now.hunks);
    let step = LazyCell::new(|| Step::of_save(&texts[0], &texts[1]));
    let is_same = |(index, hunk): (usize, &PatchHunk), start_then: usize| {
        let (before, after) = (then.blocks_around(start_then), now.blocks_around(starts[index]));
        if hunk.is_context() || hunk.old.is_empty() && hunk.line.is_none() {
            return true;
        } else if !before.eq(after) {
            return false;
        } else if then.is_alone_in_block(index, start_then) && now.is_alone_in_block(index, starts[index]) {
            return true;
        }
        let span = |document: &Document<'_>, start: usize| {
            document.offset(start)..document.offset(start + hunk.old_lines().count())
        };
        let mut rebased = [span(&old, start_then)];
        match step.rebase(&mut rebased) {
            Ok(()) => rebased[0] == span(&new, starts[index]),
            Err(RebaseConflict::InDoubt) => then.matches(index).len() == 1 && now.matches(index).len() == 1,
            Err(RebaseConflict::Touched) => false,
        }
    };
    match then.place() {
        Ok(starts_then) => {
            now.hunks.iter().enumerate().zip(starts_then).all(|(hunk, start)| is_same(hunk, start))
        }
        Err(lost) => lost.iter().any(|(_, why)| matches!(why, HunkMiss::NoMatch | HunkMiss::NoAnchor(_))),
    }
}

fn may_build_on_each_other(hunks: &[PatchHunk]) -> bool {
    let adds_part_of = |earlier: &PatchHunk, later: &PatchHunk| {
        earlier.new.contains(&later.old)
            && !earlier.old.contains(&later.old)
            && earlier.lines.iter().any(|line| line.sign == Sign::Added)
    };
    hunks
        .iter()
        .enumerate()
        .any(|(index, later)| hunks[..index].iter().any(|earlier| adds_part_of(earlier, later)))
}

/// Applies each block to the result so far, as Aider does. It must match there exactly once.
fn one_by_one(text: &str, hunks: &[PatchHunk], rules: HunkRules<'_>) -> Result<Option<ChangeSet>> {
    let mut earlier = rules.earlier.map(str::to_owned);
    let (mut draft, mut change, mut problems, mut count) =
        (Cow::from(text), ChangeSet::default(), Vec::new(), 0);
    for (index, hunk) in hunks.iter().enumerate() {
        let (document, sent) = (Document::new(&draft, rules.line_endings), std::slice::from_ref(hunk));
        // A block's line number refers to the text before any block was applied.
        let numbers = if change.splices().len() == 0 { rules.numbers } else { Numbers::Stale };
        let (rules, mut alone) = (HunkRules { numbers, ..rules }, sent.to_vec());
        let chooser = rules.chooser(&document, sent);
        let mut placed = chooser.place();
        if let Err(lost) = &placed {
            count += 1;
            if count <= MAX_PROBLEMS {
                let own;
                (own, alone) = explain(&chooser, lost, rules);
                problems.extend(own.into_iter().map(|problem| Problem { index, ..problem }));
                placed = rules.chooser(&document, &alone).place();
            }
        }
        if let Ok(starts) = placed {
            if let Some(then) = earlier.take().filter(|_| count == 0) {
                if !means_the_same(&chooser, &starts, &then, rules) {
                    return Ok(None);
                }
                let step = plan_hunks(
                    &then,
                    sent,
                    HunkRules { earlier: None, source: &RefusalContext::PLAIN, ..rules },
                );
                earlier = Some(step.ok().flatten().map_or(then.clone(), |step| step.apply(&then)));
            }
            let step = document.change(&alone, &starts)?;
            drop(chooser);
            (change, draft) = (change.compose(&step, Unit::Utf8), step.apply(&draft).into());
        }
    }
    if count == 0 {
        Ok(Some(change))
    } else {
        Err(refusal(problems, count, (rules.source.broken)(text, &draft), rules))
    }
}
