//! Writes that set whole slots: save, restore and delete.

use super::Revision;
use crate::idempotency::WriteOrigin;
use crate::store::history::entry::WriteOutcome;
use crate::store::history::state::{Content, DESCRIPTION, MANIFEST, State};
use crate::store::{
    Action, AppStore, DeleteApp, Manifest, ManifestAction, Receipt, RestoreApp, SaveApp, Slot,
};
use crate::{Error, Result, limits};

impl AppStore {
    /// Creates an app, which needs `ui`, or replaces whole slots of one, which needs `expected_version`.
    pub fn save_app(&self, request: &SaveApp) -> Result<Receipt> {
        let SaveApp { name, ui, manifest, skill, description, clear, expected_version, command_id, actor } =
            request;
        let sent = [
            ui.as_deref(),
            manifest.as_ref().map(Manifest::as_json),
            skill.as_deref(),
            description.as_deref(),
        ];
        for (text, field) in sent.iter().zip(["`ui`", "`manifest`", "`skill`", "`description`"]) {
            limits::check_bytes(field, text.map_or(0, str::len), limits::SLOT_BYTES)?;
        }
        if clear.contains(&Slot::Ui) {
            return Err(Error::invalid(
                "`clear` takes \"manifest\" and \"skill\"; an app always has a `ui`.",
            ));
        }
        if clear.iter().any(|&slot| sent[slot as usize].is_some()) {
            return Err(Error::invalid("A slot is both sent and named in `clear`. Do one or the other."));
        }
        let cleared = [Slot::Manifest, Slot::Skill].map(|slot| clear.contains(&slot));
        let origin = WriteOrigin::new(command_id, actor)?;
        self.write(name, origin, &("save", sent, cleared, expected_version), |timeline| {
            let before = timeline.current()?;
            if before.is_some() || expected_version.is_some_and(|version| version > 0) {
                timeline.check_version(*expected_version)?;
            }
            if before.is_none() && ui.is_none() {
                return Err(Error::invalid(format!(
                    "There is no app \"{name}\", and creating one needs `ui`."
                )));
            }
            let mut after = before.clone().unwrap_or_default();
            for (slot, text) in after.0.iter_mut().zip(sent).filter(|(_, text)| text.is_some()) {
                *slot = text.map(|text| Content::new(text.to_owned()));
            }
            clear.iter().for_each(|&slot| after.0[slot as usize] = None);
            after.0[DESCRIPTION].take_if(|description| description.text.is_empty());
            let mut revision = replacement(Action::Save, before, after);
            if manifest.is_some() || cleared[0] {
                revision.outcome.manifest_action =
                    if cleared[0] { ManifestAction::Cleared } else { ManifestAction::Replaced };
            }
            Ok(revision)
        })
    }

    /// Restores all slots of an earlier version as a new version, even after a delete.
    pub fn restore_app(&self, request: &RestoreApp) -> Result<Receipt> {
        let RestoreApp { name, version, expected_version, command_id, actor } = request;
        let origin = WriteOrigin::new(command_id, actor)?;
        self.write(name, origin, &("restore", version, expected_version), |timeline| {
            timeline.check_version(*expected_version)?;
            let restored = timeline.live_entry(Some(*version))?;
            Ok(replacement(Action::Restore, timeline.current()?, timeline.state(&restored)?))
        })
    }

    /// Deletes an app. Its history stays, and its version numbers are never used again.
    pub fn delete_app(&self, request: &DeleteApp) -> Result<Receipt> {
        let DeleteApp { name, expected_version, command_id, actor } = request;
        self.write(name, WriteOrigin::new(command_id, actor)?, &("delete", expected_version), |timeline| {
            timeline.live_entry(None)?;
            timeline.check_version(*expected_version)?;
            Ok(replacement(Action::Delete, timeline.current()?, State::default()))
        })
    }
}

/// The revision that replaces `before` with `after`.
pub(crate) fn replacement(action: Action, before: Option<State>, after: State) -> Revision {
    let prev_size = before.as_ref().map(|state| state.size(Slot::Ui));
    let before = before.unwrap_or_default();
    let manifest_action = match after.get(MANIFEST) {
        same if same == before.get(MANIFEST) => ManifestAction::Inherited,
        Some(_) => ManifestAction::Replaced,
        None => ManifestAction::Cleared,
    };
    let outcome =
        WriteOutcome { size: after.size(Slot::Ui), prev_size, manifest_action, ..WriteOutcome::default() };
    Revision::new(action, before, after, outcome)
}
