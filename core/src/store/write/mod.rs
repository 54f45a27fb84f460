//! What every write shares: locking, recognising a resent request, and building the next version.

mod edit;
#[cfg(feature = "tools")]
pub(super) mod proposal;
mod rebase;
pub(super) mod save;
mod undo;

use std::ops::Range;

use serde::Serialize;

use super::backend::{Connection, Scope};
use super::data::{declarations, tables};
use super::diff::{file_path, file_text, slot_diff};
use super::history::Timeline;
use super::history::entry::{Entry, Record, VersionFlags, WriteOutcome};
use super::history::log::LAST_VERSION;
use super::history::state::{DESCRIPTION, Delta, MANIFEST, SLOTS, State, TEXTS, checksum, encode};
use super::{Action, AppStore, Receipt, Slot, refusals};
use crate::change::abridge::short_diff;
use crate::change::unified::unified;
use crate::change::{BeforeAfter, ChangeSet};
use crate::idempotency::{Fingerprint, WriteOrigin, fingerprint};
use crate::{DiffOptions, Error, Reason, Result, limits, syntax};

/// A snapshot at least this often bounds the cost of reading any version.
const MAX_DELTAS: u32 = 255;
/// Deltas may add up to half of the content, plus this, before a snapshot is the cheaper read.
const SPARE_DELTA_BYTES: usize = 32 * 1024;

/// A new version that has been computed but not yet written.
pub(super) struct Revision {
    pub(super) action: Action,
    pub(super) before: State,
    pub(super) after: State,
    /// For an edit, exactly what changed. Other writes are diffed to find that.
    pub(super) edit: Option<(Slot, ChangeSet)>,
    pub(super) outcome: WriteOutcome,
    pub(super) flags: VersionFlags,
}

impl Revision {
    pub(super) fn new(action: Action, before: State, after: State, outcome: WriteOutcome) -> Self {
        Self { action, before, after, edit: None, outcome, flags: VersionFlags::default() }
    }

    fn diff(&self, name: &str) -> String {
        match &self.edit {
            Some((slot, change)) => {
                let options = DiffOptions { path: file_path(name, *slot), ..DiffOptions::default() };
                unified(self.before.text(*slot), change, &options)
            }
            None => SLOTS.map(|slot| slot_diff(name, slot, &self.before, &self.after)).concat(),
        }
    }
}

impl AppStore {
    /// Runs `plan` under the app's lock and commits its revision. A resent request gets its first receipt.
    ///
    /// `request` is hashed to recognise a resend, so its JSON is part of the stored format.
    pub(super) fn write(
        &self,
        name: &str,
        origin: WriteOrigin<'_>,
        request: &impl Serialize,
        plan: impl Fn(&mut Timeline<'_>) -> Result<Revision>,
    ) -> Result<Receipt> {
        self.write_with(name, origin, request, false, plan)
    }

    /// Like `write`. Set `allow_damaged` if `plan` needs only the latest version's number, not its record.
    pub(super) fn write_with(
        &self,
        name: &str,
        origin: WriteOrigin<'_>,
        request: &impl Serialize,
        allow_damaged: bool,
        plan: impl Fn(&mut Timeline<'_>) -> Result<Revision>,
    ) -> Result<Receipt> {
        self.check_app(name)?;
        let generated_id = self.generated_id(origin);
        let command = origin
            .command_id
            .or(generated_id.as_deref())
            .map(|id| (id, origin.request.unwrap_or_else(|| fingerprint(request))));
        let attempt = |connection: &mut dyn Connection| {
            let (mut timeline, earlier) =
                Timeline::open_with_command(connection, &self.cache, name, origin.command_id, allow_damaged)?;
            if let Some(((id, request), earlier)) = command.zip(earlier) {
                if earlier.record.request != Some(request) {
                    return Err(refusals::command_reused(id, earlier.version, timeline.latest()?.version));
                }
                return Ok((
                    Receipt { replayed: true, ..earlier.receipt(name) },
                    timeline.states_around(&earlier)?,
                ));
            } else if let Some(id) = origin.command_id.filter(|id| timeline.log.was_created_by(id)) {
                return Err(refusals::command_pruned(id, timeline.log.oldest, timeline.latest()?.version));
            }
            let revision =
                self.run_check(plan(&mut timeline).map_err(|error| self.without_other_names(name, error))?)?;
            self.check_claims(timeline.log.connection, &revision.before, &revision.after)?;
            #[cfg(feature = "tools")]
            if let Some(proposed) = &self.proposed {
                return Ok((
                    timeline.propose(revision, origin.actor, command, proposed)?,
                    BeforeAfter::default(),
                ));
            }
            let receipt = timeline.append(&revision, origin.actor, command)?.receipt(name);
            Ok((receipt, BeforeAfter { before: revision.before, after: revision.after }))
        };
        #[cfg(feature = "tools")]
        if self.proposed.is_some() {
            // Without a lock, a prune can make rows seem to be missing.
            let again = |error: Error| {
                if error.reason() == Reason::StoreCorrupt { self.pool.run(attempt) } else { Err(error) }
            };
            return self.pool.run(attempt).or_else(again).map(|(receipt, _)| receipt);
        }
        let update_cache = |(receipt, states): &(Receipt, BeforeAfter<State>)| {
            if !receipt.replayed {
                self.cache.put(name, (receipt.version, states.after.clone()), states.after.bytes());
            }
        };
        let (receipt, states) = self
            .pool
            .transaction(Scope::App(name), self.cancel.as_ref(), attempt, update_cache)
            .map_err(|error| refusals::with_id_to_resend(error, command.map(|(id, _)| id)))?;
        Ok(with_warning(receipt, &states.before, &states.after))
    }

    /// A write without a `command_id` needs one if the reply to its commit can be lost.
    pub(super) fn generated_id(&self, origin: WriteOrigin<'_>) -> Option<String> {
        (origin.command_id.is_none() && self.pool.can_lose_replies()).then(crate::fs::steps::Steps::new_token)
    }

    /// Runs the handle's `check`, if it has one, on the text slots of a save or an edit.
    fn run_check(&self, revision: Revision) -> Result<Revision> {
        if let Some(check) = self.check.filter(|_| matches!(revision.action, Action::Save | Action::Edit)) {
            [Slot::Ui, Slot::Skill]
                .into_iter()
                .try_for_each(|slot| check(slot, revision.before.text(slot), revision.after.text(slot)))?;
        }
        Ok(revision)
    }

    /// Runs `plan` without writing, and returns the receipt that it would get, with a diff.
    pub(super) fn dry_run(
        &self,
        name: &str,
        plan: impl Fn(&mut Timeline<'_>) -> Result<Revision>,
    ) -> Result<Receipt> {
        self.read(name, |timeline| {
            let revision = self.run_check(plan(timeline)?)?;
            let receipt = timeline.next_entry(&revision, None, None)?.0.receipt(name);
            let receipt = with_warning(receipt, &revision.before, &revision.after);
            let note =
                format!("Dry run: nothing was written. {}", receipt.note.as_deref().unwrap_or_default());
            Ok(Receipt { diff: Some(revision.diff(name)), note: Some(note.trim_end().to_owned()), ..receipt })
        })
    }
}

pub(super) fn broken_script(old: &str, new: &str) -> Option<String> {
    syntax::broken("ui.html", old, new)
}

/// Adds a note to the receipt if the write broke a script in the app. The note is not stored.
fn with_warning(receipt: Receipt, before: &State, after: &State) -> Receipt {
    let broken = broken_script(before.text(Slot::Ui), after.text(Slot::Ui));
    let warning = broken.map(|how| format!("A script in `ui` {} {how}.", syntax::fails(receipt.created)));
    Receipt {
        note: warning.into_iter().chain(receipt.note).reduce(|warning, note| format!("{warning} {note}")),
        ..receipt
    }
}

impl Timeline<'_> {
    /// Refuses unless `expected` is the latest version.
    pub(super) fn check_version(&mut self, expected: Option<u64>) -> Result<()> {
        let latest = self.latest()?.version;
        match expected {
            None => Err(refusals::version_required(self.name(), latest)),
            Some(expected) if expected == latest => Ok(()),
            Some(expected) => {
                Err(self.conflict(expected, Slot::Ui, "Read it again, and decide on what is there now.")?)
            }
        }
    }

    /// The error for a stale `expected`, with a diff of `slot` since then, or of another if `slot` is unchanged.
    pub(super) fn conflict(&mut self, expected: u64, slot: Slot, advice: &str) -> Result<Error> {
        let (latest, oldest) = (self.latest()?.version, self.log.oldest);
        let advice = if (1..oldest).contains(&expected) { &refusals::too_old(oldest) } else { advice };
        Ok(refusals::conflict(self.name(), expected, latest, advice, self.changes_since(expected, slot)?))
    }

    pub(super) fn changes_since(&mut self, version: u64, slot: Slot) -> Result<Option<String>> {
        let latest = self.latest()?.version;
        if !(self.log.oldest..latest).contains(&version) {
            return Ok(None);
        }
        let (then, now) = (self.state_at(version)?, self.state_at(latest)?);
        let changed = [slot, Slot::Ui, Slot::Skill, Slot::Manifest]
            .into_iter()
            .find(|&slot| then.text(slot) != now.text(slot));
        let slot = changed.unwrap_or(slot);
        Ok(Some(short_diff(&file_text(&then, slot), &file_text(&now, slot), &file_path(self.name(), slot))))
    }

    /// The content before and after a resent write, to rebuild its syntax warning. Empty if unavailable.
    fn states_around(&mut self, entry: &Entry) -> Result<BeforeAfter<State>> {
        if !entry.changes(Slot::Ui) || entry.version <= self.log.oldest && entry.version > 1 {
            return Ok(Default::default());
        }
        let before = if entry.version == 1 { Ok(State::default()) } else { self.state_at(entry.version - 1) };
        match before.and_then(|before| Ok(BeforeAfter { before, after: self.state(entry)? })) {
            Err(error) if error.reason() == Reason::StoreCorrupt => Ok(Default::default()),
            states => states,
        }
    }

    pub(super) fn append(
        &mut self,
        revision: &Revision,
        actor: Option<&str>,
        command: Option<(&str, Fingerprint)>,
    ) -> Result<Entry> {
        let (entry, payload) = self.next_entry(revision, actor, command)?;
        self.log.append(&entry, &payload)?;
        let was_deleted = self.head.as_ref().is_some_and(Entry::is_delete);
        if entry.record.changed & 1 << DESCRIPTION != 0 || entry.is_delete() != was_deleted {
            self.log.set_listing(revision.after.description(), entry.is_delete())?;
        }
        if entry.record.changed & 1 << MANIFEST != 0 && tables::exist(self.log.connection)? {
            let (name, declared) = (self.name(), declarations::declared(revision.after.get(MANIFEST)));
            declarations::update(self.log.connection, name, &declared)?;
        }
        Ok(entry)
    }

    pub(super) fn next_entry(
        &self,
        revision: &Revision,
        actor: Option<&str>,
        command: Option<(&str, Fingerprint)>,
    ) -> Result<(Entry, Vec<u8>)> {
        let Revision { before, after, .. } = revision;
        let version = self.head.as_ref().map_or(1, |head| head.version + 1);
        limits::check_count("versions of one app", version as usize, LAST_VERSION as usize)?;
        let chain = self.head.as_ref().filter(|head| !head.is_delete()).map(|head| head.record.chain);
        let as_delta = chain
            .filter(|chain| chain.0 < MAX_DELTAS && revision.action != Action::Delete)
            .and_then(|(count, bytes)| {
                let delta = encode(&match &revision.edit {
                    Some((slot, change)) => Delta::of_change(*slot, before.text(*slot), change),
                    None => Delta::between(before, after),
                });
                let bytes = bytes + delta.len();
                (bytes <= after.bytes() / 2 + SPARE_DELTA_BYTES).then_some(((count + 1, bytes), delta))
            });
        let (chain, payload) = as_delta.unwrap_or_else(|| ((0, 0), after.snapshot()));
        let now = crate::clock::now();
        let record = Record {
            action: revision.action,
            actor: actor.map(str::to_owned),
            written_at: self.head.as_ref().map_or(now, |head| head.record.written_at.max(now)),
            ui_size: after.size(Slot::Ui),
            chain,
            changed: (0..TEXTS).map(|which| u8::from(before.0[which] != after.0[which]) << which).sum(),
            spans: revision
                .edit
                .as_ref()
                .map(|(slot, change)| changed_spans(before.text(*slot), change))
                .unwrap_or_default(),
            outcome: revision.outcome.clone(),
            request: command.map(|(_, request)| request),
            content_checksum: after.checksum().to_le_bytes(),
            payload_checksum: checksum(&payload).to_le_bytes(),
        };
        let command_id = command.map(|(id, _)| id.to_owned());
        Ok((Entry { version, command_id, record, flags: revision.flags.clone() }, payload))
    }
}

fn changed_spans(original: &str, change: &ChangeSet) -> Vec<(u32, u32, u32)> {
    let mut end = 0;
    let changing = change.splices().filter(|splice| original[splice.old.clone()] != *splice.new);
    let mut span = |old: Range<usize>, new: &str| {
        let kept = old.start - std::mem::replace(&mut end, old.end);
        (kept as u32, old.len() as u32, new.len() as u32)
    };
    changing.map(|splice| span(splice.old, splice.new)).collect()
}
