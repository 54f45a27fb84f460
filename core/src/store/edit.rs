//! `edit_app`: resolves edits against a version, and carries them over later ones if asked to.

use std::cell::RefCell;
use std::ops::Range;

use super::entry::{Entry, Outcome};
use super::history::Timeline;
use super::read::file_path;
use super::state::{Content, State};
use super::write::{Revision, Sender};
use super::{Action, AppStore, EditApp, OnConflict, Receipt, Slot, refusals};
use crate::change::Change;
use crate::change::rebase::{Obstacle, Step};
use crate::change::unified::unified;
use crate::diagnose::{self, Source, Whereabouts};
use crate::edit::guard::{Guarded, span_of};
use crate::text::Text;
use crate::{DiffOptions, Edit, Error, RangeEdit, Result, Unit, limits, plan};

const READ_AGAIN: &str = "Read the place again with `get_app`, and make the edits against what is there now.";
pub(crate) const OR_REBASE: &str =
    " Or resend them unchanged with `on_conflict` \"rebase\", which merges edits to other parts.";
/// A stale RANGE is looked for in at most this many earlier versions, and this many bytes of them.
const LOOK_BACK: (usize, usize) = (64, 4 << 20);

impl AppStore {
    /// Changes one text slot by all of the edits or none.
    pub fn edit_app(&self, request: &EditApp) -> Result<Receipt> {
        let EditApp { app, edits, expected_version, command_id, actor, slot, on_conflict, dry_run } = request;
        if *slot == Slot::Manifest {
            return Err(Error::invalid(
                "`slot` must be \"ui\" or \"skill\". Replace a manifest with `save_app`.",
            ));
        } else if edits.is_empty() {
            return Err(Error::invalid("`edits` is empty. Send at least one edit."));
        }
        plan::check_edits(edits)?;
        let sender = Sender::new(command_id, actor)?;
        if !dry_run {
            return self.write(
                app,
                sender,
                &("edit", edits, expected_version, slot, on_conflict),
                |timeline| timeline.edit(request),
            );
        }
        self.read(app, |timeline| {
            let revision = timeline.edit(request)?;
            let options = DiffOptions { path: file_path(app, *slot), ..DiffOptions::default() };
            let diff = revision
                .edit
                .as_ref()
                .map(|(_, change)| unified(revision.before.text(*slot), change, &options));
            let receipt = timeline.next_entry(&revision, None, None)?.0.receipt(app);
            let note =
                format!("Dry run: nothing was written. {}", receipt.note.as_deref().unwrap_or_default());
            Ok(Receipt { diff, note: Some(note.trim_end().to_owned()), ..receipt })
        })
    }
}

impl Timeline<'_> {
    fn edit(&mut self, request: &EditApp) -> Result<Revision> {
        let (slot, head) = (request.slot, self.existing(None)?);
        let expected =
            request.expected_version.ok_or_else(|| refusals::version_required(self.name(), head.version))?;
        let before = self.state(&head)?;
        let change = if expected == head.version {
            self.resolve(&before, expected, request)?
        } else if !(1..head.version).contains(&expected) {
            return Err(self.conflict(expected, slot, READ_AGAIN)?);
        } else if request.on_conflict == OnConflict::Rebase {
            self.rebase(expected, &before, request)?
        } else {
            return Err(self.conflict(expected, slot, &[READ_AGAIN, OR_REBASE].concat())?);
        };
        let mut after = before.clone();
        after.0[slot as usize] = Some(Content::edited(before.text(slot), before.size(slot), &change));
        let outcome = Outcome {
            size: after.size(slot),
            prev_size: Some(before.size(slot)),
            applied: request.edits.len(),
            rebased_from: (expected != head.version).then_some(expected),
            ..Outcome::default()
        };
        Ok(Revision { action: Action::Edit, before, after, edit: Some((slot, change)), outcome })
    }

    fn resolve(&mut self, state: &State, version: u64, request: &EditApp) -> Result<Change> {
        let text = state.text(request.slot);
        resolve(text, &request.edits)?.ok_or_else(|| {
            let timeline = RefCell::new(self);
            let history = |edit: &RangeEdit| {
                timeline.borrow_mut().trace(edit, request.slot, version, text.len()).ok()?
            };
            let source = Source {
                unit: Unit::Codepoint,
                limit: limits::SLOT_BYTES,
                reader: "`get_app` or `search_app`",
                history: &history,
            };
            diagnose::mixed(text, &request.edits, &source)
        })
    }

    /// The change that the edits make at `expected`, moved to where its spans stand in `now`.
    fn rebase(&mut self, expected: u64, now: &State, request: &EditApp) -> Result<Change> {
        let (slot, latest) = (request.slot, self.latest()?.version);
        let refuse = |timeline: &mut Self, why: String| {
            Err(timeline.conflict(
                expected,
                slot,
                &format!("The edits cannot be merged: {why}. {READ_AGAIN}"),
            )?)
        };
        let base = self.numbered(expected)?;
        if base.is_delete() {
            return refuse(self, format!("version {expected} deleted the app"));
        }
        let then = self.state(&base)?;
        let change = self.resolve(&then, expected, request)?;
        // Each splice, then each RANGE edit: its span may lie inside a splice that a STRING edit widened.
        let offsets: Vec<usize> =
            plan::ranges(&request.edits).flat_map(|(_, edit)| [edit.offset, edit.offsets().end]).collect();
        let ends: Vec<usize> =
            Text::Utf8(then.text(slot)).positions(&offsets, Unit::Codepoint).into_iter().flatten().collect();
        let mut spans: Vec<_> = change
            .splices()
            .map(|splice| splice.old)
            .chain(ends.chunks(2).map(|ends| ends[0]..ends[1]))
            .collect();
        let mut saves = None;
        for from in (expected + 1..=latest).step_by(1024) {
            for entry in self.log.newest(from..=latest.min(from + 1023), 1024)?.into_iter().rev() {
                if let Some(why) = self.carry(&entry, slot, &mut spans, &mut saves)? {
                    return refuse(self, format!("version {} {why}", entry.version));
                }
            }
        }
        let (splices, ranges) = spans.split_at(change.splices().len());
        let moved = with_offsets(&request.edits, ranges, now.text(slot))?;
        let is_same = |again: &Change| {
            again
                .splices()
                .map(|s| (s.old, s.new))
                .eq(splices.iter().cloned().zip(change.splices().map(|s| s.new)))
        };
        match resolve(now.text(slot), &moved)?.filter(is_same) {
            Some(again) => Ok(again),
            None => {
                refuse(self, "what was written since alters which places an `old_string` matches".to_owned())
            }
        }
    }

    /// Moves `spans` over one version, or says what that version did to stop it.
    ///
    /// `saves` is the content and the spans before the whole-text saves that came last in a row. They
    /// must agree taken as one: a save can leave a block alone, and the next replace it unnoticed.
    fn carry(
        &mut self,
        entry: &Entry,
        slot: Slot,
        spans: &mut [Range<usize>],
        saves: &mut Option<(State, Vec<Range<usize>>)>,
    ) -> Result<Option<&'static str>> {
        if entry.is_delete() {
            return Ok(Some("deleted the app"));
        } else if !entry.changes(slot) {
            return Ok(None);
        }
        let states = match entry.record.action {
            Action::Edit => Default::default(),
            _ => (self.state_at(entry.version - 1)?, self.state(entry)?),
        };
        let earlier = saves.take().filter(|_| entry.record.action != Action::Edit);
        if entry.record.action != Action::Edit {
            *saves = earlier.clone().or_else(|| Some((states.0.clone(), spans.to_vec())));
        }
        let carried = step(entry, slot, &states.0, &states.1).carry(spans).and_then(|()| {
            let Some((first, mut direct)) = earlier else { return Ok(()) };
            let is_carried = Step::of_save(first.text(slot), states.1.text(slot)).carry(&mut direct).is_ok();
            if is_carried && direct == spans { Ok(()) } else { Err(Obstacle::InDoubt) }
        });
        Ok(carried.err().map(|obstacle| match obstacle {
            Obstacle::Touched => "changed the text that they guard",
            Obstacle::InDoubt => {
                "replaced the whole text, and their place can no longer be told from like ones"
            }
        }))
    }

    /// Where the span that a stale RANGE edit was read from stands at `version`, if it is recent.
    fn trace(
        &mut self,
        edit: &RangeEdit,
        slot: Slot,
        version: u64,
        bytes: usize,
    ) -> Result<Option<Whereabouts>> {
        let first = version.saturating_sub((LOOK_BACK.1 / (bytes + 1)).clamp(2, LOOK_BACK.0) as u64).max(1);
        let mut found: Option<Whereabouts> = None;
        let start = (first, self.state_at(first)?);
        self.steps(start, version, |entry, before, after| {
            if !entry.changes(slot) {
                return Ok(());
            }
            let text = before.text(slot);
            let read = span_of(text, edit.offsets(), Unit::Codepoint)
                .filter(|span| edit.holds(Text::Utf8(&text[span.clone()])));
            // The earliest reading is kept: a twin may have slid into the same offsets since.
            let known = found.take().or(read.map(|span| Whereabouts { version: entry.version - 1, span }));
            found = known.and_then(|Whereabouts { version, span }| {
                let step = step(entry, slot, before, after);
                (step.carry(&mut [span.clone()]) != Err(Obstacle::InDoubt))
                    .then(|| Whereabouts { version, span: step.follow(&span) })
            });
            Ok(())
        })?;
        Ok(found)
    }
}

fn resolve(text: &str, edits: &[Edit]) -> Result<Option<Change>> {
    plan::resolve(Text::Utf8(text), edits, Unit::Codepoint, limits::SLOT_BYTES)
}

/// The states are read only where the version is no edit.
fn step<'a>(entry: &Entry, slot: Slot, before: &'a State, after: &'a State) -> Step<'a> {
    match entry.record.action {
        Action::Edit => entry.edit_step(),
        _ => Step::of_save(before.text(slot), after.text(slot)),
    }
}

/// The same edits, with each RANGE edit at its span in `text`.
fn with_offsets(edits: &[Edit], spans: &[Range<usize>], text: &str) -> Result<Vec<Edit>> {
    let starts: Vec<usize> = spans.iter().map(|span| span.start).collect();
    let mut offsets = crate::convert_offsets(text, &starts, Unit::Utf8, Unit::Codepoint)?.into_iter();
    let moved = |edit: &Edit| match edit {
        Edit::Range(range) => {
            RangeEdit { offset: offsets.next().unwrap_or(range.offset), ..range.clone() }.into()
        }
        Edit::String(_) => edit.clone(),
    };
    Ok(edits.iter().map(moved).collect())
}
