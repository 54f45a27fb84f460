//! Carries a span of a text over what was written to that text later.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use super::between::word_hunks;
use super::sequence::{Hunk, Split, lines, words};
use crate::text::offsets::{ceil_boundary, floor_boundary};
use crate::text::search::occurrences;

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
        Self { hunks: word_hunks(old, new), save: Some(Save { old, new, landmarks: Default::default() }) }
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

    /// The few unchanged bytes on both sides of an insertion point that no hunk touches.
    fn kept_around(&self, at: usize, text: &str) -> Range<usize> {
        const REACH: usize = 16;
        let next = self.hunks.partition_point(|hunk| hunk.old.end <= at);
        let from = self.hunks[..next].last().map_or(0, |hunk| hunk.old.end);
        let to = self.hunks.get(next).map_or(text.len(), |hunk| hunk.old.start);
        floor_boundary(text, at.saturating_sub(REACH).max(from))..ceil_boundary(text, to.min(at + REACH))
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
    /// By lines and by words; worked out only for a span that has twins.
    landmarks: [OnceCell<Vec<Landmark>>; 2],
}

/// A line or a word that stands once in the old text, and its place in the new one if the save
/// kept it and it stands once there too.
struct Landmark {
    old: Range<usize>,
    new: Option<Range<usize>>,
}

impl Save<'_> {
    /// A diff picks one of several twins without knowing, and takes cards that swapped places for
    /// cards that were renamed. So a span with twins is known only by what tells it from them: the
    /// nearest landmark on each side, both of which must still be there.
    fn is_certain(&self, step: &Step<'_>, span: &Range<usize>, moved: &Range<usize>) -> bool {
        let Self { old, new, .. } = *self;
        let probe = if span.is_empty() { step.kept_around(span.start, old) } else { span.clone() };
        let count = |text: &str| occurrences(text, &old[probe.clone()], 2).len();
        if probe.is_empty() || count(old) == 1 && count(new) == 1 {
            return !probe.is_empty();
        }
        let mut kinds = self.landmarks.iter().zip([lines, words] as [Split; 2]);
        kinds.any(|(landmarks, split)| {
            let landmarks = landmarks.get_or_init(|| self.find_landmarks(step, split));
            let next = landmarks.partition_point(|landmark| landmark.old.end <= span.start);
            let after = landmarks.get(next);
            if let Some(own) = after.filter(|landmark| landmark.old.start < span.end) {
                return own.new.is_some();
            }
            let edge = |old: usize, new: usize| Landmark { old: old..old, new: Some(new..new) };
            let edges = (edge(0, 0), edge(old.len(), new.len()));
            let (before, after) = (landmarks[..next].last().unwrap_or(&edges.0), after.unwrap_or(&edges.1));
            let Some((left, right)) = before.new.as_ref().zip(after.new.as_ref()) else { return false };
            let (then, now) = (&old[before.old.end..after.old.start], &new[left.end..right.start]);
            then == now && span.start - before.old.end == moved.start - left.end
                || count(then) == 1 && count(now) == 1
        })
    }

    fn find_landmarks(&self, step: &Step<'_>, split: Split) -> Vec<Landmark> {
        let pieces = split(self.old);
        let mut counts: HashMap<&str, [usize; 2]> = HashMap::new();
        for (side, pieces) in [&pieces, &split(self.new)].into_iter().enumerate() {
            pieces.iter().for_each(|piece| counts.entry(piece).or_default()[side] += 1);
        }
        let mut end = 0;
        let landmark = |piece: &&str| {
            let (old, [in_old, in_new]) = (end..end + piece.len(), counts[piece]);
            end = old.end;
            (in_old == 1).then(|| Landmark { new: step.shift(&old).filter(|_| in_new == 1), old })
        };
        pieces.iter().filter_map(landmark).collect()
    }
}
