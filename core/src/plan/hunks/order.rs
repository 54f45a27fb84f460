//! Picks one start for each hunk from its candidates, using the order of the hunks.

use std::ops::Range;

use super::choices::{Choice, Chooser, HunkMiss, Misses, Rule};
use super::copies;
use crate::patch::{Line, PatchFormat, PatchHunk, Sign};

/// A hunk's index, and the lines at which it may start.
type Found = (usize, Choice);

impl Chooser<'_> {
    /// Each hunk's start line, or why some could not be placed.
    pub(super) fn place(&self) -> Result<Vec<usize>, Misses> {
        let (mut found, mut lost, mut starts) = (Vec::new(), Vec::new(), vec![0; self.hunks.len()]);
        let choices = self.all();
        for (index, choice) in choices.iter().cloned().enumerate() {
            match choice {
                // Lines appended to the file put no constraint on later hunks.
                Ok(choice) if *choice.starts == [self.document.lines.len()] => {
                    starts[index] = choice.starts[0]
                }
                Ok(choice) => found.push((index, choice)),
                Err(why) => lost.push((index, why)),
            }
        }
        // Aider applies each block to the result so far, so their order says nothing.
        let may_share = [false, true].into_iter().filter(|_| self.format != PatchFormat::SearchReplace);
        let ordered = may_share.filter_map(|shares_context| self.in_order(&found, shares_context)).next();
        let fitting = ordered.unwrap_or_else(|| self.in_any_order(&found, &mut lost));
        for ((index, choice), fitting) in found.iter().zip(fitting) {
            let (hunk, start) = (&self.hunks[*index], choice.starts[fitting.start]);
            starts[*index] = start;
            if fitting.len() > 1 && (!hunk.is_context() || self.format == PatchFormat::SearchReplace) {
                lost.push((*index, HunkMiss::Several(choice.starts.clone(), fitting)));
            } else if !self.document.holds(hunk, start) {
                lost.push((*index, HunkMiss::NoMatch));
            }
        }
        if lost.is_empty() && !self.is_as_seen {
            lost = copies::misplaced(self, &Vec::from_iter(choices.into_iter().flatten()), &starts);
        }
        lost.sort_by_key(|(index, _)| *index);
        lost.dedup_by_key(|(index, _)| *index);
        if lost.is_empty() { Ok(starts) } else { Err(lost) }
    }

    /// For each hunk, the range of its candidates that keeps all hunks in order: from its start when all are as early
    /// as possible, to its start when all are as late. With `shares_context`, a hunk may start within the trailing
    /// context of the one before.
    fn in_order(&self, found: &[Found], shares_context: bool) -> Option<Vec<Range<usize>>> {
        let reach = |at: usize| {
            let next = found.get(at + 1).filter(|_| shares_context).map(|(index, _)| &self.hunks[*index]);
            reach(&self.hunks[found[at].0], next)
        };
        let (mut fitting, mut earliest) = (Vec::with_capacity(found.len()), 0);
        for (at, (_, choice)) in found.iter().enumerate() {
            let first = choice.starts.partition_point(|&start| start < earliest);
            earliest = choice.starts.get(first)? + reach(at);
            fitting.push(first..first);
        }
        let mut latest = usize::MAX;
        for (at, (_, choice)) in found.iter().enumerate().rev() {
            let reach = reach(at);
            fitting[at].end = choice.starts.partition_point(|&start| start + reach <= latest);
            latest = choice.starts[fitting[at].end - 1];
        }
        Some(fitting)
    }

    /// The fallback for hunks that are out of order: each must match once, and overlap no other.
    fn in_any_order(&self, found: &[Found], lost: &mut Misses) -> Vec<Range<usize>> {
        let is_placed =
            |(index, choice): &&Found| choice.starts.len() == 1 && !self.hunks[*index].is_context();
        let mut placed: Vec<_> = found.iter().filter(is_placed).collect();
        let start = |(_, choice): &Found| choice.starts[0];
        // A context-only hunk requires all later hunks to come after it.
        let mut floor = 0;
        for own @ (index, choice) in found.iter().filter(|_| self.format != PatchFormat::SearchReplace) {
            if self.hunks[*index].is_context() {
                floor = floor.max(start(own));
            } else if choice
                .starts
                .last()
                .is_some_and(|start| start + self.hunks[*index].old_lines().count() <= floor)
            {
                lost.push((*index, HunkMiss::Misplaced(choice.starts.clone(), Rule::Order)));
            }
        }
        placed.sort_by_key(|own| (start(own), !self.hunks[own.0].old.is_empty()));
        for pair in placed.windows(2) {
            if start(pair[0]) + reach(&self.hunks[pair[0].0], Some(&self.hunks[pair[1].0])) > start(pair[1]) {
                let later = if pair[0].0 < pair[1].0 { pair[1] } else { pair[0] };
                lost.push((later.0, HunkMiss::Misplaced(later.1.starts.clone(), Rule::Overlap)));
            }
        }
        found.iter().map(|(_, choice)| 0..choice.starts.len()).collect()
    }
}

/// The number of a hunk's old lines, less the trailing context that `next` may share.
fn reach(hunk: &PatchHunk, next: Option<&PatchHunk>) -> usize {
    let is_kept = |line: &&Line| line.sign == Sign::Kept;
    let leading = next.map_or(0, |next| next.lines.iter().take_while(is_kept).count());
    hunk.old_lines().count() - hunk.lines.iter().rev().take_while(is_kept).take(leading).count()
}
