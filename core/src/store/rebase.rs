//! Follows changes and spans through an app's later versions.

use super::entry::Entry;
use super::history::Timeline;
use super::state::State;
use super::{Action, Slot};
use crate::change::Change;
use crate::change::rebase::{Obstacle, Step};
use crate::diagnose::TracedSpan;
use crate::edit::intent::Span;
use crate::text::Text;
use crate::{Result, Unit};

/// A stale RANGE is looked for in at most this many earlier versions, and this many bytes of them.
const LOOK_BACK: (usize, usize) = (64, 4 << 20);

/// The changes that are carried together.
type Changes = [Change; 2];

impl Timeline<'_> {
    /// Rebases changes to version `from` over each later one, or says what one did to stop that.
    pub(super) fn carry(
        &mut self,
        mut changes: Changes,
        slot: Slot,
        from: u64,
    ) -> Result<Result<Changes, String>> {
        let (latest, mut before_saves) = (self.latest()?.version, None);
        for first in (from + 1..=latest).step_by(1024) {
            for entry in self.log.newest(first..=latest.min(first + 1023), 1024)?.into_iter().rev() {
                let stopped = |why| Ok(Err(format!("version {} {why}", entry.version)));
                let carried = match entry.record.action {
                    Action::Delete => return stopped("deleted the app"),
                    _ if !entry.changes(slot) => continue,
                    Action::Edit => {
                        before_saves = None;
                        over(changes, &entry.edit_step())
                    }
                    _ => {
                        let states = [self.state_at(entry.version - 1)?, self.state(&entry)?];
                        over_save(changes, states, slot, &mut before_saves)
                    }
                };
                changes = match carried {
                    Ok(changes) => changes,
                    Err(Obstacle::Touched) => return stopped("changed the text that they guard"),
                    Err(Obstacle::InDoubt) => {
                        return stopped(
                            "replaced the whole text, and their place can no longer be told from like ones",
                        );
                    }
                };
            }
        }
        Ok(Ok(changes))
    }

    /// Where the span that a stale RANGE edit was read from stands at `version`, if it is recent.
    pub(super) fn trace(
        &mut self,
        edit: &Span<'_>,
        slot: Slot,
        version: u64,
        bytes: usize,
    ) -> Result<Option<TracedSpan>> {
        let first = version.saturating_sub((LOOK_BACK.1 / (bytes + 1)).clamp(2, LOOK_BACK.0) as u64).max(1);
        let mut found: Option<TracedSpan> = None;
        let start = (first, self.state_at(first)?);
        self.steps(start, version, |entry, before, after| {
            if !entry.changes(slot) {
                return Ok(());
            }
            let text = before.text(slot);
            let read = Text::Utf8(text)
                .span(&edit.offsets, Unit::Codepoint)
                .filter(|span| edit.holds(Text::Utf8(&text[span.clone()])));
            // The earliest reading is kept: a copy may have slid into the same offsets since.
            let known = found.take().or(read.map(|span| TracedSpan { version: entry.version - 1, span }));
            found = known.and_then(|TracedSpan { version, span }| {
                let step = step(entry, slot, before, after);
                (step.carry(&mut [span.clone()]) != Err(Obstacle::InDoubt))
                    .then(|| TracedSpan { version, span: step.follow(&span) })
            });
            Ok(())
        })?;
        Ok(found)
    }
}

fn over([one, other]: Changes, step: &Step<'_>) -> Result<Changes, Obstacle> {
    Ok([one.rebase(step)?, other.rebase(step)?])
}

/// `before_saves` is the content and the changes before the whole-text saves that came last in a
/// row. Those must agree taken as one: a save can leave a block alone, and the next replace it unnoticed.
fn over_save(
    changes: Changes,
    [old, new]: [State; 2],
    slot: Slot,
    before_saves: &mut Option<(State, Changes)>,
) -> Result<Changes, Obstacle> {
    let from = |state: &State, changes: &Changes| {
        over(changes.clone(), &Step::of_save(state.text(slot), new.text(slot)))
    };
    let carried = from(&old, &changes)?;
    match before_saves {
        Some((first, then)) if from(first, then).as_ref() != Ok(&carried) => return Err(Obstacle::InDoubt),
        Some(_) => {}
        None => *before_saves = Some((old, changes)),
    }
    Ok(carried)
}

fn step<'a>(entry: &Entry, slot: Slot, before: &'a State, after: &'a State) -> Step<'a> {
    match entry.record.action {
        Action::Edit => entry.edit_step(),
        _ => Step::of_save(before.text(slot), after.text(slot)),
    }
}
