//! Rebases a change set, or a span, over later writes to the same text.

use std::fmt;
use std::ops::Range;

use super::same_span::Guess;
use super::splices::ChangeSet;
use super::text_diff::{anchored_hunks, word_hunks};
use super::token_diff::Hunk;

/// One later write, as the spans that it replaced.
pub(crate) struct Step<'a> {
    hunks: Vec<Hunk>,
    /// The texts before and after a whole-text save, whose hunks come from a diff and so are only a guess.
    save: Option<(&'a str, &'a str)>,
}

/// Why a span cannot be rebased over a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RebaseConflict {
    Touched,
    InDoubt,
}

impl fmt::Display for RebaseConflict {
    /// What the later write did, as the end of a sentence about it.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Touched => "changed the text that they guard",
            Self::InDoubt => "replaced the whole text, and their place can no longer be told from like ones",
        })
    }
}

/// Rebases change sets over a sequence of later writes. `T` is any string type.
pub(crate) struct Rebaser<T> {
    pub(crate) changes: Vec<ChangeSet>,
    /// The text and the change sets before the current run of whole-text saves. Rebasing over that run as one save must
    /// give the same result, since one save can leave a block alone and the next replace it unnoticed.
    before_saves: Option<(T, Vec<ChangeSet>)>,
}

impl<T: AsRef<str>> Rebaser<T> {
    pub(crate) fn new(changes: Vec<ChangeSet>) -> Self {
        Self { changes, before_saves: None }
    }

    #[cfg(feature = "workspace")]
    pub(crate) fn over_edit(&mut self, step: &Step<'_>) -> Result<(), RebaseConflict> {
        *self = Self::new(over(std::mem::take(&mut self.changes), step)?);
        Ok(())
    }

    pub(crate) fn over_save(&mut self, old: T, new: &str) -> Result<(), RebaseConflict> {
        let from =
            |text: &T, changes: &[ChangeSet]| over(changes.to_vec(), &Step::of_save(text.as_ref(), new));
        let rebased = from(&old, &self.changes)?;
        let before = std::mem::replace(&mut self.changes, rebased);
        match &self.before_saves {
            Some((first, then)) if from(first, then).as_ref() != Ok(&self.changes) => {
                return Err(RebaseConflict::InDoubt);
            }
            Some(_) => {}
            None => self.before_saves = Some((old, before)),
        }
        Ok(())
    }
}

fn over(changes: Vec<ChangeSet>, step: &Step<'_>) -> Result<Vec<ChangeSet>, RebaseConflict> {
    changes.into_iter().map(|change| change.rebase(step)).collect()
}

impl ChangeSet {
    /// This change to whole lines of `text`, and then the same with each insertion widened to the lines around it. An
    /// empty span has no text by which to tell its place after a save.
    #[cfg(feature = "tools")]
    pub(crate) fn and_widened(&self, text: &str) -> [Self; 2] {
        let (splices, mut widened, mut free) = (self.splices().collect::<Vec<_>>(), Self::default(), 0);
        for (number, splice) in splices.iter().enumerate() {
            let (Range { start, end }, limit) =
                (splice.old.clone(), splices.get(number + 1).map_or(text.len(), |next| next.old.start));
            let around = |line: Option<&str>| line.filter(|_| start == end).unwrap_or_default().to_owned();
            let before = around(text[free..start].split_inclusive('\n').next_back());
            let after = around(text[end..limit].split_inclusive('\n').next());
            free = end + after.len();
            widened.push(start - before.len()..free, &[&before, splice.new, &after].concat(), splice.edit);
        }
        [self.clone(), widened]
    }

    /// This change set, moved to apply to the text after `step`.
    pub(crate) fn rebase(mut self, step: &Step<'_>) -> Result<Self, RebaseConflict> {
        let mut spans: Vec<_> = self.splices().map(|splice| splice.old).collect();
        step.rebase(&mut spans)?;
        self.move_to(spans);
        Ok(self)
    }
}

impl<'a> Step<'a> {
    /// The step for an edit, given each span that it replaced and the length of the replacement.
    #[cfg(any(feature = "workspace", test))]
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
        Self { hunks: word_hunks(old, new), save: Some((old, new)) }
    }

    /// Moves sorted spans to their positions after this step. Fails, moving none, if the step touched one of them or
    /// its new position is uncertain.
    pub(crate) fn rebase(&self, spans: &mut [Range<usize>]) -> Result<(), RebaseConflict> {
        self.carry_by_hunks(spans).or_else(|obstacle| {
            // The quick diff tends to see a moved card as edits to many long cards, so retry with the anchored one.
            let (old, new) = self.save.ok_or(obstacle)?;
            Self { hunks: anchored_hunks(old, new), save: self.save }.carry_by_hunks(spans).or(Err(obstacle))
        })
    }

    fn carry_by_hunks(&self, spans: &mut [Range<usize>]) -> Result<(), RebaseConflict> {
        if spans.iter().any(|span| !self.meeting(span).is_empty()) {
            return Err(RebaseConflict::Touched);
        } else if self.save.is_some_and(|(old, new)| !Guess::new(old, new, &self.hunks).identifies(spans)) {
            return Err(RebaseConflict::InDoubt);
        }
        spans.iter_mut().for_each(|span| *span = self.follow(span));
        Ok(())
    }

    /// The span's position after this step, widened to cover whatever replaced parts of it.
    pub(crate) fn follow(&self, span: &Range<usize>) -> Range<usize> {
        let met = self.meeting(span);
        let after = |count: usize, at: usize| {
            self.hunks[..count].last().map_or(at, |last| last.new.end + at.saturating_sub(last.old.end))
        };
        let start =
            self.hunks[met.clone()].first().map_or(span.start, |first| first.old.start.min(span.start));
        after(met.start, start)..after(met.end, span.end)
    }

    /// The hunks that overlap a span or, if it is an insertion point, touch it.
    fn meeting(&self, span: &Range<usize>) -> Range<usize> {
        let reach = usize::from(span.is_empty());
        let first = self.hunks.partition_point(|hunk| hunk.old.end + reach <= span.start);
        first..first + self.hunks[first..].partition_point(|hunk| hunk.old.start < span.end + reach)
    }
}
