//! Removes versions permanently. An app's oldest remaining version becomes a snapshot, flagged as its `start`.

use std::cell::RefCell;
use std::time::SystemTime;

use crate::idempotency::WriteOrigin;
use crate::store::backend::{Connection, Scope};
use crate::store::history::Timeline;
use crate::store::history::entry::{Entry, WriteOutcome};
use crate::store::history::log;
use crate::store::history::state::{State, checksum};
use crate::store::write::Revision;
use crate::store::{
    Action, AppStore, ManifestAction, PruneHistory, PrunedApp, PrunedHistory, PurgeApp, Receipt, refusals,
};
use crate::text::quote::{listed, quote};
use crate::{Error, Reason, Result};

impl AppStore {
    /// Removes the oldest versions of one app or of all, in one transaction per app. The latest always stays.
    pub fn prune_history(&self, request: &PruneHistory) -> Result<PrunedHistory> {
        let PruneHistory { name, keep, older_than } = request;
        if *keep == Some(0) {
            return Err(Error::invalid(
                "`keep` must be 1 or more. To remove every version, use `purge_app`.",
            ));
        } else if keep.is_none() && older_than.is_none() {
            return Err(Error::invalid("Say what to remove, with `keep`, `older_than` or both."));
        }
        let names = match name {
            Some(name) => refusals::check_name(name).map(|()| vec![name.clone()])?,
            None => {
                let apps = self.pool.run(|connection| log::listings(connection, "", usize::MAX, true))?;
                apps.into_iter().map(|app| app.name).collect()
            }
        };
        let mut apps = Vec::<PrunedApp>::new();
        for name in names {
            let prune = |connection: &mut dyn Connection| {
                let mut timeline = Timeline::open(connection, &self.cache, &name)?;
                let (old_start, oldest_version) =
                    (timeline.log.oldest, timeline.first_to_keep(*keep, *older_than)?);
                if oldest_version > old_start {
                    timeline.start_at(oldest_version)?;
                }
                Ok(PrunedApp { name: name.clone(), removed: oldest_version - old_start, oldest_version })
            };
            match self.pool.transaction(Scope::App(&name), None, prune, |_| {}) {
                Ok(pruned) => apps.push(pruned),
                Err(error) if apps.iter().all(|app| app.removed == 0) => return Err(error),
                Err(error) => {
                    let done = format!("The apps before \"{name}\" were pruned");
                    return Err(refusals::partial_failure(&done, &error, "Run it again"));
                }
            }
        }
        Ok(PrunedHistory { removed: apps.iter().map(|app| app.removed).sum(), apps })
    }

    /// Deletes an app with all its history and its data, and leaves none of its text in a SQLite store's files.
    /// Only its name stays, so that no version number is used twice.
    pub fn purge_app(&self, request: &PurgeApp) -> Result<Receipt> {
        let PurgeApp { name, expected_version, command_id, actor } = request;
        let origin = WriteOrigin::new(command_id, actor)?;
        let shared = RefCell::new(Vec::new());
        let purged = self.write_with(name, origin, &("purge", expected_version), true, |timeline| {
            timeline.check_version(*expected_version)?;
            // The content is not rebuilt, so that a damaged app can be purged too.
            let head = timeline.latest()?;
            let (prev_size, manifest_action) = (Some(head.record.ui_size), ManifestAction::Cleared);
            let outcome = WriteOutcome { prev_size, manifest_action, ..WriteOutcome::default() };
            let mut revision = Revision::new(Action::Delete, State::default(), State::default(), outcome);
            shared.replace(super::data::purge(timeline.log.connection, &self.cache, name, origin.actor)?);
            revision.flags.start = Some(timeline.log.purge_before(head.version + 1)?);
            Ok(revision)
        });
        // If a purge committed but was not scrubbed, a resend finishes it, even without a `command_id`.
        let mut receipt = purged.or_else(|refusal| {
            let is_this_purge = |head: &Entry| head.is_purge() && Some(head.version - 1) == *expected_version;
            let head = (refusal.reason() == Reason::VersionConflict)
                .then(|| self.read(name, |timeline| timeline.latest()))
                .transpose()?;
            head.filter(is_this_purge)
                .map(|head| Receipt { replayed: true, ..head.receipt(name) })
                .ok_or(refusal)
        })?;
        if let shared @ [_, ..] = &shared.take()[..] {
            let names = listed(shared.iter().map(|name| quote(name)), 2000);
            receipt.note = Some(format!("The items of {names} were kept, since other apps use them too."));
        }
        let done = format!("\"{name}\" was purged, but its text may still be in the store's files");
        let scrub = || {
            // Suggestions and proposals quote apps.
            #[cfg(feature = "tools")]
            self.evict_blobs()?;
            self.pool.run(|connection| connection.scrub())
        };
        scrub()
            .map(|()| receipt)
            .map_err(|error| refusals::partial_failure(&done, &error, "Send the same request again"))
    }
}

impl Timeline<'_> {
    fn first_to_keep(&mut self, keep: Option<u64>, older_than: Option<SystemTime>) -> Result<u64> {
        let mut low = self.log.oldest;
        let mut high = (self.latest()?.version + 1).saturating_sub(keep.unwrap_or(1)).max(low);
        let Some(time) = older_than else { return Ok(high) };
        let cutoff = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis();
        // Timestamps never decrease from one version to the next, so a binary search works.
        while low < high {
            let middle = low.midpoint(high);
            match u128::try_from(self.log.entry(middle)?.record.written_at).unwrap_or(0) < cutoff {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        Ok(low)
    }

    fn start_at(&mut self, version: u64) -> Result<()> {
        let mut entry = self.entry_at(version)?;
        let payload = self.state(&entry)?.snapshot();
        entry.record.payload_checksum = checksum(&payload).to_le_bytes();
        entry.flags.start = Some(self.log.prune_before(version)?);
        self.log.replace(&entry, &payload)
    }
}
