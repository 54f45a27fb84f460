//! Carries a span of a text over what was written to that text later.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use super::between::fine_hunks;
use super::sequence::{Hunk, lines};
use crate::text::lines::line_around;
use crate::text::offsets::{ceil_boundary, floor_boundary};
use crate::text::search::{Needle, occurrences};

/// One later write, as the spans that it replaced.
pub(crate) struct Step<'a> {
    hunks: Vec<Hunk>,
    /// For a whole-text save, whose hunks are only inferred.
    save: Option<Save<'a>>,
}

/// Why a span cannot be carried over a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    Touched,
    InDoubt,
}

impl<'a> Step<'a> {
    /// An edit, from each span that it named and the length that it gave that span.
    pub(crate) fn of_edit(spans: impl Iterator<Item = (Range<usize>, usize)>) -> Self {
        let (mut old_end, mut new_end) = (0, 0);
        let hunk = |(old, length): (Range<usize>, usize)| {
            let start = new_end + old.start - old_end;
            (old_end, new_end) = (old.end, start + length);
            Hunk { old, new: start..new_end }
        };
        Self { hunks: spans.map(hunk).collect(), save: None }
    }

    pub(crate) fn of_save(old: &'a str, new: &'a str) -> Self {
        Self { hunks: fine_hunks(old, new), save: Some(Save { old, new, landmarks: OnceCell::new() }) }
    }

    /// The span's place after this step, if the step left it alone and the place is certain.
    pub(crate) fn carry(&self, span: &Range<usize>) -> Result<Range<usize>, Obstacle> {
        let moved = self.shift(span).ok_or(Obstacle::Touched)?;
        match &self.save {
            Some(save) if !save.is_certain(self, span, &moved) => Err(Obstacle::InDoubt),
            _ => Ok(moved),
        }
    }

    /// The span's place after this step, grown to cover whatever replaced parts of it.
    pub(crate) fn follow(&self, span: &Range<usize>) -> Range<usize> {
        let met = self.meeting(span);
        let after = |count: usize, at: usize| {
            self.hunks[..count].last().map_or(at, |last| last.new.end + at.saturating_sub(last.old.end))
        };
        let start =
            self.hunks[met.clone()].first().map_or(span.start, |first| first.old.start.min(span.start));
        after(met.start, start)..after(met.end, span.end)
    }

    fn shift(&self, span: &Range<usize>) -> Option<Range<usize>> {
        self.meeting(span).is_empty().then(|| self.follow(span))
    }

    /// The hunks that overlap a span or, if it is an insertion point, touch it.
    fn meeting(&self, span: &Range<usize>) -> Range<usize> {
        let reach = usize::from(span.is_empty());
        let first = self.hunks.partition_point(|hunk| hunk.old.end + reach <= span.start);
        first..first + self.hunks[first..].partition_point(|hunk| hunk.old.start < span.end + reach)
    }
}

struct Save<'a> {
    old: &'a str,
    new: &'a str,
    /// Lines that stand once in each text and that the diff keeps, so that their places are sure.
    landmarks: OnceCell<Vec<Hunk>>,
}

impl Save<'_> {
    /// A diff picks one of two twin blocks without knowing. The place is certain if, between the
    /// landmarks around it, its text stands equally often before it and after it in both texts.
    fn is_certain(&self, step: &Step<'_>, span: &Range<usize>, moved: &Range<usize>) -> bool {
        let Self { old, new, .. } = *self;
        let once = |text, part| occurrences(text, part, 2).len() == 1;
        let beside = floor_boundary(old, span.start.saturating_sub(8))..ceil_boundary(old, span.end + 8);
        let least = if span.is_empty() { beside } else { span.clone() };
        if step.hunks.is_empty()
            || !span.is_empty() && once(old, &old[span.clone()]) && once(new, &new[moved.clone()])
        {
            return true;
        }
        // Its whole line tells more twins apart, where the save kept that line.
        let line = line_around(old, least.clone(), 1000);
        let own_line = line_around(old, span.clone(), 1000);
        let kept = |probe: Range<usize>| Some((step.shift(&probe).filter(|_| !probe.is_empty())?, probe));
        let Some((there, here)) = [own_line, line, least].into_iter().find_map(kept) else { return false };

        let landmarks = self.landmarks.get_or_init(|| self.find_landmarks(step));
        let next = landmarks.partition_point(|landmark| landmark.old.end <= here.start);
        let from = landmarks[..next].last().map_or((0, 0), |landmark| (landmark.old.end, landmark.new.end));
        if landmarks.get(next).is_some_and(|landmark| landmark.old.start < here.end) {
            return true;
        }
        let to = landmarks
            .get(next)
            .map_or((old.len(), new.len()), |landmark| (landmark.old.start, landmark.new.start));
        let needle = Needle::new(old[here.clone()].as_bytes(), old.as_bytes());
        let count = |text: &str, part: Range<usize>| needle.disjoint(&text.as_bytes()[part]).count();
        count(old, from.0..here.end) == count(new, from.1..there.end)
            && count(old, here.start..to.0) == count(new, there.start..to.1)
    }

    fn find_landmarks(&self, step: &Step<'_>) -> Vec<Hunk> {
        let old_lines = lines(self.old);
        let mut counts: HashMap<&str, [usize; 2]> = HashMap::new();
        for (side, lines) in [&old_lines, &lines(self.new)].into_iter().enumerate() {
            lines.iter().for_each(|line| counts.entry(line).or_default()[side] += 1);
        }
        let mut end = 0;
        let landmark = |line: &&str| {
            let old = end..end + line.len();
            end = old.end;
            Some(Hunk { new: step.shift(&old).filter(|_| counts[line] == [1, 1])?, old })
        };
        old_lines.iter().filter_map(landmark).collect()
    }
}
