//! Finds the one place of each hunk among a text's lines, and the change that they make there.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashMap;

use super::guard::Arranged;
use crate::change::Change;
use crate::change::sequence::lines;
use crate::dialect::{Line, PatchFormat, PatchHunk, Sign};
use crate::{LineEndings, Result};

/// Why a hunk has no one place. Lines count from 0.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Lost {
    NoMatch,
    NoAnchor(String),
    /// Its lines stand only here, which is not where it says.
    Misplaced(Vec<usize>, Rule),
    Several(Vec<usize>),
    /// It adds lines, and has nothing that says where.
    NoContext,
    /// The file has the lines that its header counts, and it does not.
    CutOff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    Anchor,
    End,
    Order,
}

/// A text as a patch sees it: only LF ends a line.
pub(super) struct Document<'a> {
    pub(super) text: &'a str,
    /// Each with its ending.
    pub(super) lines: Vec<&'a str>,
    is_exact: bool,
    /// The lines without their indentation, sorted, each with its place.
    trimmed: OnceCell<Vec<(&'a str, usize)>>,
}

/// Where some wanted lines stand.
type Places<'h> = HashMap<&'h str, Vec<usize>>;

/// The places of some hunks' old lines and of their anchors, each found in one pass if it is needed.
struct Index<'h> {
    hunks: &'h [PatchHunk],
    lines: OnceCell<Places<'h>>,
    anchors: OnceCell<Places<'h>>,
}

impl<'h> Index<'h> {
    fn of(hunks: &'h [PatchHunk]) -> Self {
        Self { hunks, lines: OnceCell::new(), anchors: OnceCell::new() }
    }
}

impl<'a> Document<'a> {
    pub(super) fn new(text: &'a str, line_endings: LineEndings) -> Self {
        let is_exact = line_endings == LineEndings::Exact;
        Self { text, lines: lines(text), is_exact, trimmed: OnceCell::new() }
    }

    /// A line as it is compared.
    pub(super) fn key<'l>(&self, line: &'l str) -> &'l str {
        let line = line.strip_suffix('\n').unwrap_or(line);
        line.strip_suffix('\r').filter(|_| !self.is_exact).unwrap_or(line)
    }

    fn holds(&self, hunk: &PatchHunk, start: usize) -> bool {
        let mut there = self.lines.get(start..).map(|lines| lines.iter());
        there.as_mut().is_some_and(|there| {
            hunk.old_lines().all(|line| there.next().is_some_and(|own| self.key(own) == self.key(line)))
        })
    }

    fn places<'h>(
        &self,
        wanted: impl Iterator<Item = &'h str>,
        key: impl Fn(&'a str) -> &'a str,
    ) -> Places<'h> {
        let mut places: Places<'h> = wanted.map(|line| (line, Vec::new())).collect();
        for (at, line) in self.lines.iter().enumerate() {
            if let Some(places) = places.get_mut(key(line)) {
                places.push(at);
            }
        }
        places
    }

    /// Every line at which the hunk's old lines start.
    pub(super) fn matches(&self, hunk: &PatchHunk) -> Vec<usize> {
        self.matches_in(&Index::of(std::slice::from_ref(hunk)), hunk)
    }

    fn matches_in(&self, index: &Index<'_>, hunk: &PatchHunk) -> Vec<usize> {
        let wanted = index.hunks.iter().flat_map(PatchHunk::old_lines).map(|line| self.key(line));
        let places = index.lines.get_or_init(|| self.places(wanted, |line| self.key(line)));
        let each = hunk.old_lines().map(|line| &places[self.key(line)]).enumerate();
        let Some((within, rarest)) = each.min_by_key(|(_, places)| places.len()) else { return Vec::new() };
        rarest
            .iter()
            .filter_map(|at| at.checked_sub(within))
            .filter(|&start| self.holds(hunk, start))
            .collect()
    }

    /// The lines that an anchor names: those that are it, or else those that start with its words.
    pub(super) fn anchored(&self, anchor: &str) -> Vec<usize> {
        let trimmed = self.trimmed.get_or_init(|| {
            let mut trimmed: Vec<_> = self.lines.iter().map(|line| line.trim()).zip(0..).collect();
            trimmed.sort_unstable();
            trimmed
        });
        let rests = trimmed[trimmed.partition_point(|&(line, _)| line < anchor)..]
            .iter()
            .map_while(|&(line, at)| Some((line.strip_prefix(anchor)?, at)));
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        let mut lines: Vec<_> =
            rests.clone().take_while(|(rest, _)| rest.is_empty()).map(|(_, at)| at).collect();
        if lines.is_empty() {
            lines.extend(
                rests
                    .filter(|(rest, _)| !(rest.starts_with(is_word) && anchor.ends_with(is_word)))
                    .map(|(_, at)| at),
            );
        }
        lines.sort_unstable();
        lines
    }

    /// The same, but an anchor that is a whole line is found without sorting the text.
    fn anchored_in(&self, index: &Index<'_>, anchor: &str) -> Vec<usize> {
        let wanted = index.hunks.iter().flat_map(|hunk| &hunk.anchors).map(String::as_str);
        let whole = &index.anchors.get_or_init(|| self.places(wanted, str::trim))[anchor];
        if whole.is_empty() { self.anchored(anchor) } else { whole.clone() }
    }

    /// The lines at which a hunk may start, given those after which the one before it may end.
    fn choices(
        &self,
        index: &Index<'_>,
        hunk: &PatchHunk,
        format: PatchFormat,
        ends: &[usize],
        repeats_anchors: bool,
    ) -> Result<Vec<usize>, Lost> {
        let (length, earliest) = (hunk.old_lines().count(), ends[0]);
        let is_allowed =
            |&start: &usize| start >= earliest && (!hunk.at_end || start + length == self.lines.len());
        if let Some(start) = hunk
            .line
            .and_then(|line| line.checked_sub(1))
            .filter(|start| is_allowed(start) && self.holds(hunk, *start))
        {
            let is_cut =
                hunk.promised.is_some_and(|count| count > length && start + count <= self.lines.len());
            let ends_in_a_change = hunk.lines.last().is_some_and(|line| line.sign != Sign::Kept);
            return if is_cut && ends_in_a_change { Err(Lost::CutOff) } else { Ok(vec![start]) };
        }
        let mut anchors: Option<Vec<usize>> = None;
        for anchor in &hunk.anchors {
            let mut own = self.anchored_in(index, anchor);
            if let Some(outer) = &anchors {
                own = firsts(&own, outer.iter().map(|line| line + 1));
            }
            anchors =
                Some(Some(own).filter(|own| !own.is_empty()).ok_or_else(|| Lost::NoAnchor(anchor.clone()))?);
        }
        let all = match &anchors {
            _ if length > 0 => {
                Some(self.matches_in(index, hunk)).filter(|all| !all.is_empty()).ok_or(Lost::NoMatch)?
            }
            Some(anchors) if !hunk.at_end => anchors.iter().map(|line| line + 1).collect(),
            _ if format == PatchFormat::V4a && hunk.line.is_none() || self.lines.is_empty() => {
                vec![self.lines.len()]
            }
            _ => return Err(Lost::NoContext),
        };
        let misplaced = |rule| Lost::Misplaced(all.clone(), rule);
        let mut allowed: Vec<_> = all.iter().copied().filter(is_allowed).collect();
        if allowed.is_empty() {
            return Err(misplaced(if all.iter().any(|&start| start >= earliest) {
                Rule::End
            } else {
                Rule::Order
            }));
        } else if let Some(anchors) = anchors {
            // Models often send the anchor again, as the hunk's first line.
            let after =
                anchors.iter().map(|&line| line + usize::from(length == 0 || !self.holds(hunk, line)));
            if !repeats_anchors && !hunk.at_end {
                // Its place is the first after its anchor. If that is behind us, a later one is another function's.
                let own = firsts(&all, after);
                allowed.retain(|start| own.binary_search(start).is_ok());
                return if allowed.is_empty() {
                    Err(misplaced(if own.is_empty() { Rule::Anchor } else { Rule::Order }))
                } else {
                    Ok(allowed)
                };
            }
            allowed = firsts(&allowed, after.chain(ends.iter().copied().filter(|&end| end > anchors[0])));
        }
        if allowed.is_empty() { Err(misplaced(Rule::Anchor)) } else { Ok(allowed) }
    }

    /// Each hunk's first line, or why some have none. Hunks keep their order, so one that fits in
    /// several places has its place if the earliest and the latest way to fit them all agree on it.
    pub(super) fn place(
        &self,
        hunks: &[PatchHunk],
        format: PatchFormat,
    ) -> Result<Vec<usize>, Vec<(usize, Lost)>> {
        self.place_with(hunks, format, false).or_else(|lost| {
            let is_out_of_order =
                lost.iter().any(|(_, lost)| matches!(lost, Lost::Misplaced(_, Rule::Order)));
            if is_out_of_order { self.place_with(hunks, format, true).or(Err(lost)) } else { Err(lost) }
        })
    }

    /// With `shares_context`, a hunk may start among the kept lines that end the one before.
    fn place_with(
        &self,
        hunks: &[PatchHunk],
        format: PatchFormat,
        shares_context: bool,
    ) -> Result<Vec<usize>, Vec<(usize, Lost)>> {
        let is_kept = |line: &&Line| line.sign == Sign::Kept;
        let reach = |index: usize| {
            let leading =
                hunks.get(index + 1).map_or(0, |next| next.lines.iter().take_while(is_kept).count());
            let shared = hunks[index].lines.iter().rev().take_while(is_kept).count().min(leading);
            hunks[index].old_lines().count() - if shares_context { shared } else { 0 }
        };
        let (mut found, mut lost, mut ends) = (Vec::new(), Vec::new(), vec![0]);
        let places = Index::of(hunks);
        for (index, hunk) in hunks.iter().enumerate() {
            match self.choices(
                &places,
                hunk,
                format,
                &ends,
                index > 0 && hunks[index - 1].anchors == hunk.anchors,
            ) {
                // Lines that go to the end hold up no later hunk.
                Ok(starts) if hunk.old.is_empty() && starts == [self.lines.len()] => {
                    found.push((index, starts, false))
                }
                Ok(starts) => {
                    let reach = reach(index);
                    ends = starts.iter().map(|start| start + reach).collect();
                    found.push((index, starts, true));
                }
                Err(why) => lost.push((index, why)),
            }
        }
        let mut latest = usize::MAX;
        for (index, starts, _) in found.iter_mut().rev().filter(|(.., is_in_order)| *is_in_order) {
            let reach = reach(*index);
            starts.retain(|start| start + reach <= latest);
            latest = starts[starts.len() - 1];
            if starts.len() > 1 {
                lost.push((*index, Lost::Several(starts.clone())));
            }
        }
        lost.sort_by_key(|(index, _)| *index);
        if lost.is_empty() {
            Ok(found.into_iter().map(|(_, starts, _)| starts[0]).collect())
        } else {
            Err(lost)
        }
    }

    fn offset(&self, line: usize) -> usize {
        self.lines.get(line).map_or(self.text.len(), |line| line.as_ptr().addr() - self.text.as_ptr().addr())
    }

    /// The ending of this line, or else of the nearest before it that has one.
    fn ending_near(&self, line: usize) -> &'static str {
        let mut nearest = self.lines.iter().take(line + 1).rev();
        if nearest.find(|line| line.ends_with('\n')).is_some_and(|line| line.ends_with("\r\n")) {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// The change that the hunks make at these lines: one splice for each run of changed lines.
    pub(super) fn change(&self, hunks: &[PatchHunk], starts: &[usize]) -> Result<Change> {
        // A patch with CRs of its own, and with the file's in its old lines, means each ending as it is sent.
        let is_spelled = |(hunk, &start): (&PatchHunk, &usize)| {
            hunk.old_lines().zip(&self.lines[start..]).all(|(line, own)| own.trim_end_matches('\n') == line)
        };
        let is_literal = self.is_exact
            || hunks.iter().any(|hunk| hunk.lines.iter().any(|line| line.text.ends_with('\r')))
                && hunks.iter().zip(starts).all(is_spelled);
        let mut runs: Vec<(Range<usize>, String)> = Vec::new();
        for (hunk, &start) in hunks.iter().zip(starts) {
            let mut at = start;
            for run in hunk.lines.chunk_by(|a, b| (a.sign == Sign::Kept) == (b.sign == Sign::Kept)) {
                let old = at..at + run.iter().filter(|line| line.sign != Sign::Added).count();
                let spell = |(number, line): (usize, &Line)| match is_literal {
                    true => format!("{}\n", line.text),
                    false => [
                        self.key(&line.text),
                        self.ending_near((old.start + number).min(old.end.saturating_sub(1))),
                    ]
                    .concat(),
                };
                let new = run.iter().filter(|line| line.sign == Sign::Added).enumerate().map(spell).collect();
                runs.extend(
                    (run[0].sign != Sign::Kept).then(|| (self.offset(old.start)..self.offset(old.end), new)),
                );
                at = old.end;
            }
        }
        runs.sort_by_key(|(span, _)| (span.start, span.end));
        let marked = hunks.iter().map(|hunk| hunk.is_unended).find(|marks| marks.contains(&true));
        self.settle_end(&mut runs, marked.map(|[_, new]| new), is_literal);
        Arranged::new(runs.iter().map(|(span, _)| span.clone()).collect())
            .change(self.text, |index| &runs[index].1)
    }

    /// The text ends without a newline if the patch says so, or says nothing and it did before.
    fn settle_end(
        &self,
        runs: &mut Vec<(Range<usize>, String)>,
        is_marked_unended: Option<bool>,
        is_literal: bool,
    ) {
        let (end, was_unended) = (self.text.len(), !self.text.is_empty() && !self.text.ends_with('\n'));
        let (mut start, mut tail) = (end, String::new());
        if runs.last().is_none_or(|(span, _)| span.end < end) {
            return;
        }
        while let Some((span, new)) = runs.pop_if(|(span, _)| span.end == start) {
            (start, tail) = (span.start, new + &tail);
        }
        if was_unended && start == end {
            tail.insert_str(0, self.ending_near(self.lines.len()));
        }
        let ending = |text: &str| {
            if text.ends_with("\r\n") && !(is_literal && is_marked_unended.is_some()) {
                2
            } else {
                usize::from(text.ends_with('\n'))
            }
        };
        match is_marked_unended.unwrap_or(was_unended) {
            false => {}
            true if !tail.is_empty() => tail.truncate(tail.len() - ending(&tail)),
            true => start -= ending(&self.text[..start]),
        }
        runs.push((start..end, tail));
    }
}

/// For each of `froms`, the first of the rising `lines` that is not before it.
fn firsts(lines: &[usize], froms: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut firsts: Vec<_> =
        froms.filter_map(|from| lines.get(lines.partition_point(|&line| line < from)).copied()).collect();
    firsts.sort_unstable();
    firsts.dedup();
    firsts
}
