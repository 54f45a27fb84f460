//! Rebases change sets, and tracks spans, through an app's later versions.

use crate::change::ChangeSet;
use crate::change::rebase::{RebaseConflict, Rebaser, Step};
use crate::diagnose::{LOOK_BACK, PastVersion, TracedSpan, Writer};
use crate::edit::intent::Span;
use crate::store::history::Timeline;
use crate::store::history::entry::Entry;
use crate::store::history::state::State;
use crate::store::{Action, Slot};
use crate::text::Text;
use crate::{Result, Unit};

/// One slot of a version.
struct SlotText(State, Slot);

impl AsRef<str> for SlotText {
    fn as_ref(&self) -> &str {
        self.0.text(self.1)
    }
}

impl Timeline<'_> {
    /// Rebases change sets made at version `from` over each later one. The inner error describes a conflict.
    pub(super) fn rebase(
        &mut self,
        changes: Vec<ChangeSet>,
        slot: Slot,
        from: u64,
    ) -> Result<Result<Vec<ChangeSet>, String>> {
        let mut rebased = Rebaser::new(changes);
        let conflict = self.find_after(from, |timeline, entry| {
            let result = match entry.record.action {
                Action::Delete => return Ok(Some(format!("version {} deleted the app", entry.version))),
                _ if !entry.changes(slot) => Ok(()),
                Action::Edit => rebased.over_edit(&entry.edit_step()),
                _ => {
                    let old = SlotText(timeline.state_at(entry.version - 1)?, slot);
                    rebased.over_save(old, timeline.state(&entry)?.text(slot))
                }
            };
            Ok(result.err().map(|conflict| format!("version {} {conflict}", entry.version)))
        })?;
        Ok(conflict.map_or(Ok(rebased.changes), Err))
    }

    /// Finds the recent version that a stale RANGE edit was read from, and where its span is at `version`.
    pub(super) fn trace_span(
        &mut self,
        edit: &Span<'_>,
        unit: Unit,
        slot: Slot,
        version: u64,
        bytes: usize,
    ) -> Result<Option<TracedSpan>> {
        let first = first_recent(version, bytes).max(self.log.oldest);
        let mut found: Option<TracedSpan> = None;
        let start = (first, self.state_at(first)?);
        self.walk_states(start, version, |entry, before, after| {
            if !entry.changes(slot) {
                return Ok(());
            }
            let text = before.text(slot);
            let read = Text::Utf8(text)
                .span(&edit.offsets, unit)
                .filter(|span| edit.holds(Text::Utf8(&text[span.clone()])));
            // Keep the earliest match: a copy of the text may have moved to the same offsets since.
            let known = found.take().or(read.map(|span| TracedSpan { version: entry.version - 1, span }));
            found = known.and_then(|TracedSpan { version, span }| {
                let step = step(entry, slot, before, after);
                (step.rebase(&mut [span.clone()]) != Err(RebaseConflict::InDoubt))
                    .then(|| TracedSpan { version, span: step.follow(&span) })
            });
            Ok(())
        })?;
        Ok(found)
    }

    /// A slot's recent texts before `version`, newest first.
    pub(super) fn past_versions(
        &mut self,
        slot: Slot,
        version: u64,
        bytes: usize,
    ) -> Result<Vec<PastVersion>> {
        let (first, mut texts) = (first_recent(version, bytes).max(self.log.oldest), Vec::new());
        let start = (first, self.state_at(first)?);
        self.walk_states(start, version, |entry, before, _| {
            let writer = Writer::Version(entry.version);
            texts.extend(
                entry.changes(slot).then(|| PastVersion { text: before.text(slot).to_owned(), writer }),
            );
            Ok(())
        })?;
        texts.reverse();
        Ok(texts)
    }
}

/// The oldest version that a diagnosis looks back to, for a text of this many bytes.
fn first_recent(version: u64, bytes: usize) -> u64 {
    version.saturating_sub((LOOK_BACK.1 / (bytes + 1)).clamp(2, LOOK_BACK.0) as u64)
}

fn step<'a>(entry: &Entry, slot: Slot, before: &'a State, after: &'a State) -> Step<'a> {
    match entry.record.action {
        Action::Edit => entry.edit_step(),
        _ => Step::of_save(before.text(slot), after.text(slot)),
    }
}
