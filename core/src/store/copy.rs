//! Copies a store, row by row, to another one on either back end.

use super::backend::{Connection, Scope};
use super::history::Timeline;
use super::log::{self, Log};
use super::{AppStore, Progress};
use crate::{Error, Reason, Result};

impl AppStore {
    /// Copies every app to `target` with its history and its `command_id`s, all or none, and
    /// returns their names. Copying again adds only what was written since.
    pub fn copy_to(&self, target: &Self) -> Result<Vec<String>> {
        self.copy_reporting(target, &|_, _| {})
    }

    pub(crate) fn copy_reporting(&self, target: &Self, progress: Progress<'_>) -> Result<Vec<String>> {
        if std::sync::Arc::ptr_eq(&self.pool, &target.pool) {
            return Err(Error::invalid("A store cannot be copied onto itself."));
        }
        let apps = self.pool.with(|source| log::listings(source, "", usize::MAX, true))?;
        let total = apps.iter().flat_map(|app| &app.head).map(|head| head.version).sum();
        let copy = |connection: &mut dyn Connection| {
            let mut done = 0;
            for app in &apps {
                let head = app.head.clone()?;
                let mut copy = Timeline::open(connection, &target.cache, &app.name)?;
                let copied = copy.head.as_ref().map_or(0, |last| last.version);
                if let Some(last) = &copy.head {
                    let original = (copied <= head.version)
                        .then(|| self.read(&app.name, |timeline| timeline.numbered(copied)))
                        .transpose()?;
                    if original.is_none_or(|original| original.seal(&app.name) != last.seal(&app.name)) {
                        let message = format!(
                            "The target has its own history of \"{}\". Copy to a store without that app.",
                            app.name
                        );
                        return Err(Error::unchanged(Reason::AlreadyExists, message));
                    }
                }
                self.pool.once(|source| {
                    Log::open(source, &app.name, None)?.0.walk(copied + 1..=head.version, |entry, payload| {
                        progress(done + entry.version, total);
                        copy.log.append(&entry, &payload)
                    })
                })?;
                copy.log.set_listing(&app.description, app.deleted)?;
                done += head.version;
            }
            Ok(())
        };
        target.pool.transaction(Scope::Store, None, copy, |()| {})?;
        Ok(apps.into_iter().map(|app| app.name).collect())
    }
}
