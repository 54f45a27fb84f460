//! `undo_app`: reverts one version, and keeps what was written since.

use super::Revision;
use super::save::replacement;
use crate::change::ChangeSet;
use crate::change::undo::{revert, undone_by};
use crate::idempotency::WriteOrigin;
use crate::plan::over_one_save;
use crate::store::diff::FILES;
use crate::store::history::Timeline;
use crate::store::history::entry::Entry;
use crate::store::history::state::{Content, SLOTS, State, TEXTS};
use crate::store::{Action, AppStore, Manifest, Receipt, Slot, UndoApp, refusals};
use crate::text::Text;
use crate::{Error, Result, limits};

/// What an undo needs to know about the versions after the one that it reverts.
struct LaterVersions {
    /// The latest version with the same content. The rebase can start there and skip those in between.
    last_identical: u64,
    /// Whether any is an undo or a restore, which may have removed a conflicting write.
    has_revert: bool,
    undone_by: Option<u64>,
}

impl AppStore {
    /// Reverts one version's changes as a new version, and keeps later changes. Undoing an undo is redo.
    pub fn undo_app(&self, request: &UndoApp) -> Result<Receipt> {
        let UndoApp { name, version, expected_version, command_id, actor, dry_run } = request;
        let plan = |timeline: &mut Timeline<'_>| {
            if expected_version.is_some() {
                timeline.check_version(*expected_version)?;
            }
            let mut revision = timeline.undo(*version)?;
            revision.flags.undoes = Some(*version);
            Ok(revision)
        };
        let origin = WriteOrigin::new(command_id, actor)?;
        if *dry_run {
            self.dry_run(name, plan)
        } else {
            self.write(name, origin, &("undo", version, expected_version), plan)
        }
    }
}

impl Timeline<'_> {
    fn undo(&mut self, version: u64) -> Result<Revision> {
        let entry = self.entry_at(version)?;
        let later = self.scan_later(&entry)?;
        if let Some(undo) = later.undone_by {
            return Err(refusals::undone_already(self.name(), version, undo, self.latest()?.version));
        }
        if version > 1 && version == self.log.oldest {
            return Err(refusals::nothing_before(self.name(), version));
        }
        let previous = (version > 1).then(|| self.entry_at(version - 1)).transpose()?;
        let (before, after, now) =
            (self.content(previous.as_ref())?, self.content(Some(&entry))?, self.current()?);
        match (before, after, now) {
            (None, after, now) if now == after && now.is_some() => {
                Ok(replacement(Action::Delete, now, State::default()))
            }
            (_, Some(_), None) | (None, None, None) => Err(self.not_found()),
            (None, ..) => {
                Err(self.undo_conflict(version, Slot::Ui, "it created the app, which has changed since")?)
            }
            (Some(before), None, now) if now.as_ref().is_none_or(|now| *now == before) => {
                Ok(replacement(Action::Restore, now, before))
            }
            (Some(_), None, _) => {
                let why = "it deleted the app, and another has been saved since";
                Err(self.undo_conflict(version, Slot::Ui, why)?)
            }
            (Some(before), Some(after), Some(now)) => self.revert_texts(&entry, &later, &before, &after, now),
        }
    }

    fn scan_later(&mut self, entry: &Entry) -> Result<LaterVersions> {
        let (mut later, mut undos) =
            (LaterVersions { last_identical: entry.version, has_revert: false, undone_by: None }, Vec::new());
        self.find_after(entry.version, |_, newer| {
            undos.extend(newer.flags.undoes.map(|undone| (newer.version, undone)));
            later.has_revert |= newer.flags.undoes.is_some() || newer.record.action == Action::Restore;
            if newer.record.content_checksum == entry.record.content_checksum {
                later.last_identical = newer.version;
            }
            Ok(None::<()>)
        })?;
        Ok(LaterVersions {
            undone_by: undone_by(undos.into_iter().rev()).get(&entry.version).copied(),
            ..later
        })
    }

    fn revert_texts(
        &mut self,
        entry: &Entry,
        later: &LaterVersions,
        before: &State,
        after: &State,
        now: State,
    ) -> Result<Revision> {
        let (mut result, mut edit) = (now.clone(), None);
        for which in
            (0..TEXTS).filter(|&which| before.0[which] != after.0[which] && before.0[which] != now.0[which])
        {
            let slot = SLOTS.get(which).copied();
            let texts = [before, after, &now].map(|state| state.get(which));
            let recorded_inverse = texts[0].and_then(|text| entry.inverse_of_edit(text));
            let mut change = recorded_inverse.clone();
            if after.0[which] == now.0[which] {
                result.0[which] = before.0[which].clone();
            } else if let [Some(old), Some(new), Some(current)] = texts
                && let Some(reverted) = revert((old, new, current), recorded_inverse, |inverse| {
                    self.rebase_inverse(inverse, slot, later, new, current)
                })?
                && let Some(merged) = applied(&reverted.change, current, slot)?
            {
                result.0[which] = Some(Content::new(merged));
                change = reverted.is_exact.then_some(reverted.change);
            } else {
                let why = format!("{} has changed since, in what would be taken back", FILES[which]);
                return Err(self.undo_conflict(entry.version, slot.unwrap_or_default(), &why)?);
            }
            // Record the undo as an edit only if its spans came from one, since a later rebase trusts them.
            edit = slot.zip(change);
        }
        let Some((slot, _)) = edit else { return Ok(replacement(Action::Restore, Some(now), result)) };
        let mut revision = replacement(Action::Edit, Some(now), result);
        (revision.outcome.prev_size, revision.outcome.size) =
            (Some(revision.before.size(slot)), revision.after.size(slot));
        Ok(Revision { edit, ..revision })
    }

    /// Rebases `inverse` from `then` to `now`: version by version or, failing that, in one step.
    fn rebase_inverse(
        &mut self,
        inverse: &ChangeSet,
        slot: Option<Slot>,
        later: &LaterVersions,
        then: &str,
        now: &str,
    ) -> Result<Option<ChangeSet>> {
        let in_steps =
            slot.map(|slot| self.rebase(vec![inverse.clone()], slot, later.last_identical)).transpose()?;
        let at_once = || {
            (slot.is_none() || later.has_revert)
                .then(|| over_one_save([then, now], vec![inverse.clone()], "").ok())?
        };
        Ok(in_steps.and_then(Result::ok).or_else(at_once).and_then(|mut rebased| rebased.pop()))
    }

    fn undo_conflict(&mut self, version: u64, slot: Slot, why: &str) -> Result<Error> {
        let (latest, diff) = (self.latest()?.version, self.changes_since(version, slot)?);
        Ok(refusals::cannot_undo(self.name(), version, latest, why, diff))
    }
}

/// Applies `change`. `None` if the slot is the manifest and the result is not a JSON object.
fn applied(change: &ChangeSet, text: &str, slot: Option<Slot>) -> Result<Option<String>> {
    change.check_result(Text::Utf8(text), limits::SLOT_BYTES)?;
    let merged = change.apply(text);
    Ok(if slot == Some(Slot::Manifest) {
        Manifest::parse(&merged).ok().map(|manifest| manifest.0)
    } else {
        Some(merged)
    })
}
