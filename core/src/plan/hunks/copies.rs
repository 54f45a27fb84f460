//! Detects a hunk that matches only a duplicate of its target, because the lines it was written for have changed.

use std::ops::Range;

use super::choices::{Anchor, Choice, Chooser, HunkMiss, Misses, Rule};
use super::document::{is_like, starts_with_words};
use crate::patch::{Line, PatchFormat, PatchHunk, Sign};

/// Lines that are searched on one side of a point.
const REACH: usize = 1000;
/// The most occurrences of an anchor that are searched under, and the most candidates compared in one region.
const MOST_TRIED: usize = 16;
/// Lines that a changed copy may have gained or lost.
const SLACK: usize = 2;

/// Hunks that have all been placed.
struct Placed<'a, 'c> {
    chooser: &'a Chooser<'c>,
    choices: &'a [Choice],
    starts: &'a [usize],
    /// For each line, whether a hunk covers it. Such a line cannot be another hunk's target.
    taken: Vec<bool>,
}

/// The hunks whose line number, anchor or order points to similar lines elsewhere rather than to their match.
pub(super) fn misplaced(chooser: &Chooser<'_>, choices: &[Choice], starts: &[usize]) -> Misses {
    let mut placed = Placed { chooser, choices, starts, taken: vec![false; chooser.document.lines.len()] };
    for index in 0..starts.len() {
        let span = placed.span(index);
        placed.taken[span].fill(true);
    }
    let lost = |index: usize| {
        let in_region =
            || placed.regions(index).into_iter().find_map(|region| placed.changed_copy(index, region));
        let copy = in_region().or_else(|| placed.in_own_record(index))?;
        Some((index, HunkMiss::Misplaced([starts[index]].into(), Rule::ChangedCopy(copy))))
    };
    let has_doubt =
        |&index: &usize| !chooser.hunks[index].old.is_empty() && !chooser.hunks[index].is_context();
    (0..starts.len()).filter(has_doubt).filter_map(lost).collect()
}

impl Placed<'_, '_> {
    fn span(&self, index: usize) -> Range<usize> {
        self.starts[index]..self.starts[index] + self.chooser.hunks[index].old_lines().count()
    }

    /// The occurrence of its anchor that a hunk was placed under.
    fn own_anchor(&self, index: usize) -> Option<Range<usize>> {
        let Anchor { starts, length } = self.choices[index].anchor.as_ref()?;
        let start = *starts[..starts.partition_point(|&line| line <= self.starts[index])].last()?;
        Some(start..start + length)
    }

    /// Where else a hunk may have been meant to start.
    fn regions(&self, index: usize) -> Vec<Range<usize>> {
        let Self { chooser, starts, .. } = self;
        let (hunk, choice, start) = (&chooser.hunks[index], &self.choices[index], starts[index]);
        let (end, mut regions) = (chooser.document.lines.len(), Vec::new());
        let above = |line: usize| line.saturating_sub(REACH)..line;
        let scope =
            |lines: Range<usize>| chooser.blocks().scope(lines, chooser.blocks().telling(hunk.old_lines()));
        if let Some(line) = hunk.line.map(|line| line.saturating_sub(1)).filter(|_| !choice.is_pinned) {
            let reach = line.abs_diff(start).min(REACH / 2);
            regions.push((line + 1).saturating_sub(reach)..line + reach);
        }
        if hunk.at_end && choice.anchor.is_none() {
            regions.push(above(end).start.max(self.span(index).end)..end);
        }
        // Aider applies each block to the result so far, so their order says nothing.
        if chooser.format == PatchFormat::SearchReplace {
            return regions;
        }
        let has_order = |&other: &usize| starts.get(other).is_some_and(|&start| start < end);
        let (previous, next) = (index.checked_sub(1).filter(has_order), Some(index + 1).filter(has_order));
        if !choice.is_pinned {
            regions
                .extend(previous.map(|previous| starts[previous]..end).filter(|below| start < below.start));
            regions.extend(next.filter(|&next| starts[next] < start).map(|next| above(starts[next])));
        }
        if let Some(Anchor { starts: anchors, length }) = &choice.anchor {
            let (floor, own) = (previous.map_or(0, |previous| starts[previous]), self.own_anchor(index));
            let from = anchors.partition_point(|&line| line < floor.min(start)).saturating_sub(1);
            let ceiling = next.map(|next| starts[next]).filter(|&next| next > start).unwrap_or(end);
            for &line in anchors[from..].iter().take(MOST_TRIED).take_while(|&&line| line < ceiling) {
                let (lines, scope) = (line..line + length, scope(line..line + length));
                match (Some(&lines) == own.as_ref(), scope.is_named) {
                    (true, false) => regions.push(lines.end..start),
                    (false, true) => regions.push(lines.end.max(floor.min(start))..scope.end),
                    _ => {}
                }
            }
        } else if let Some(previous) = previous.filter(|_| hunk.line.is_none() && !choice.is_pinned) {
            // It has no anchor, so it may belong in the block that the previous hunk named.
            let (span, others) = (self.span(previous), &self.choices[previous].starts);
            let others = others
                [others.partition_point(|&other| other < span.start).saturating_sub(MOST_TRIED / 2)..]
                .iter();
            let named: Vec<_> = match self.own_anchor(previous) {
                Some(anchor) => vec![(anchor, span.end)],
                None => others
                    .take(MOST_TRIED)
                    .filter(|_| !span.is_empty())
                    .map(|&at| (at..at + span.len(), at + span.len()))
                    .collect(),
            };
            // Finding the blocks is slow, so it is done only if a copy lies where one of them could reach.
            let may_have_copy = |&(_, from): &(Range<usize>, usize)| {
                self.changed_copy(index, from..if from <= start { start } else { end }).is_some()
            };
            for (lines, from) in named.into_iter().filter(may_have_copy) {
                let scope = scope(lines);
                regions.extend(Some(from..scope.end).filter(|rest| scope.is_named && !rest.contains(&start)));
            }
        }
        regions
    }

    /// Where in `region` the hunk's context lines occur, with a line similar to the first that it removes.
    fn changed_copy(&self, index: usize, region: Range<usize>) -> Option<usize> {
        let (lines, hunk) = (&self.chooser.document.lines, &self.chooser.hunks[index]);
        let has_siblings = self.has_siblings(index);
        let worded = |sign: Sign| -> Vec<_> {
            let old = hunk.lines.iter().filter(|line| line.sign != Sign::Added).enumerate();
            let own = old.filter(|(_, line)| line.sign == sign && line.text.contains(char::is_alphanumeric));
            own.map(|(within, line)| (within, line.text.trim())).collect()
        };
        let (kept, removed) = (worded(Sign::Kept), worded(Sign::Removed));
        let probes = if kept.is_empty() { &removed } else { &kept };
        let &(within, longest) = probes.iter().max_by_key(|(_, line)| line.len())?;
        let free = |span: Range<usize>| {
            (span.start..span.end.min(lines.len()))
                .filter(|&at| !self.taken[at])
                .map(|at| (at, lines[at].trim()))
        };
        let near = |at: usize| free(at.saturating_sub(SLACK)..at + SLACK + 1).map(|(_, line)| line);
        let is_copy = |&start: &usize| {
            let has_like = |&(within, line): &(usize, &str)| {
                near(start + within)
                    .any(|own| starts_with_words(own, line) || !has_siblings && is_like(own, line))
            };
            probes.iter().all(|&(within, line)| near(start + within).any(|own| starts_with_words(own, line)))
                && (kept.len() > 2 && !has_siblings || removed.first().is_none_or(has_like))
        };
        let found = free(region.start + within..region.end.min(region.start + REACH) + within)
            .filter(|(_, line)| starts_with_words(line, longest));
        found.take(MOST_TRIED).map(|(at, _)| at - within).find(is_copy)
    }

    /// Whether a neighbouring hunk has the same context but removes other lines. The author then tells such places
    /// apart by the removed line, so a third place with yet another line is not suspicious.
    fn has_siblings(&self, index: usize) -> bool {
        fn kept(hunk: &PatchHunk) -> impl Iterator<Item = &Line> {
            hunk.lines.iter().filter(|line| line.sign == Sign::Kept)
        }
        let (hunks, own) = (self.chooser.hunks, &self.chooser.hunks[index]);
        let mut beside = hunks[index.saturating_sub(1)..].iter().take(2 + index.min(1));
        beside.any(|other| other.old != own.old && kept(other).eq(kept(own)))
    }

    /// An anchor that opens no block may start a record, as `name = "a"` or `FROM a` does, which ends at the next line
    /// with the same first word. If the hunk matched in a later record, finds its counterpart in the anchor's own.
    fn in_own_record(&self, index: usize) -> Option<usize> {
        let (lines, hunk) = (&self.chooser.document.lines, &self.chooser.hunks[index]);
        let (anchor, start) = (self.own_anchor(index)?, self.starts[index]);
        let (within, removed) = hunk
            .lines
            .iter()
            .filter(|line| line.sign != Sign::Added)
            .enumerate()
            .find(|(_, line)| line.sign == Sign::Removed)?;
        let between = anchor.end..start.min(anchor.end + REACH);
        let next =
            between.into_iter().find(|&at| first_word(lines[at]) == first_word(lines[anchor.end - 1]))?;
        let is_like = |&at: &usize| !self.taken[at] && first_word(lines[at]) == first_word(&removed.text);
        let is_record = !self.chooser.blocks().scope(anchor.clone(), None).is_named;
        (anchor.end..next).find(is_like).filter(|_| is_record).map(|at| at.saturating_sub(within))
    }
}

/// A line's first word, with the indentation before it.
fn first_word(line: &str) -> &str {
    let (line, margin) = (line.trim_end(), line.len() - line.trim_start().len());
    line.get(margin..)
        .and_then(|text| text.find([' ', '(', '{', ':', '=']))
        .map_or(line, |end| &line[..margin + end])
}
