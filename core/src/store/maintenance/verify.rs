//! Rebuilds and checks every version.

use crate::store::history::app_cache;
use crate::store::history::log::{self, Listing};
use crate::store::history::state::State;
use crate::store::history::{Timeline, read_with_retry};
use crate::store::refusals::{corrupt, damaged};
use crate::store::{AppStore, Progress, Slot, Verification};
use crate::{Reason, Result};

impl AppStore {
    /// Rebuilds every version and every item from what is stored, and compares them with their checksums.
    /// Damage is reported in the result, not as an error.
    pub fn verify(&self) -> Result<Verification> {
        self.verify_reporting(&|_, _| {})
    }

    pub(crate) fn verify_reporting(&self, progress: Progress<'_>) -> Result<Verification> {
        self.pool.run(|connection| {
            let mut problems = Vec::new();
            let mut note = |result: Result<()>| match result {
                Err(error) if error.reason() == Reason::StoreCorrupt => {
                    problems.push(error.brief().to_owned());
                    Ok(())
                }
                other => other,
            };
            note(connection.check_integrity())?;
            let mut apps = Vec::new();
            note(log::listings(connection, "", usize::MAX, true).map(|found| apps = found))?;
            let (total, mut versions) = (apps.iter().map(Listing::versions).sum(), 0);
            for app in &apps {
                let before = versions;
                // Use an empty cache, so that cached content cannot hide damage to what is stored.
                note(read_with_retry(connection, &app_cache(), &app.name, |timeline| {
                    versions = before;
                    check(timeline, app, &mut || {
                        versions += 1;
                        progress(versions, total);
                    })
                }))?;
            }
            note(super::data::verify(connection))?;
            Ok(Verification { ok: problems.is_empty(), problems, versions })
        })
    }
}

fn check(timeline: &mut Timeline<'_>, app: &Listing, count: &mut impl FnMut()) -> Result<()> {
    let head = app.head.clone()?;
    let oldest = timeline.log.oldest;
    timeline.walk_states((oldest - 1, State::default()), head.version.max(oldest), |entry, _, state| {
        count();
        if entry.record.ui_size != state.size(Slot::Ui) {
            Err(damaged(&app.name, entry.version))
        } else if entry.version == head.version
            && (app.description != state.description() || app.deleted != entry.is_delete())
        {
            Err(corrupt(format!("the listing of \"{}\" is not that of its latest version", app.name)))
        } else {
            Ok(())
        }
    })
}
