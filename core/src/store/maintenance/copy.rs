//! Copies a store, row by row, to another one on either back end.

use std::fs::File;
use std::path::Path;

use crate::fs::{io_error, named};
use crate::store::backend::{Connection, IfAbsent, Location, Mode, Scope};
use crate::store::history::entry::Entry;
use crate::store::history::log::{self, LAST_VERSION, Listing};
use crate::store::history::{Timeline, read_with_retry};
use crate::store::{AppStore, Progress, StoreOptions};
use crate::{Error, Reason, Result};

impl AppStore {
    /// Copies every app and all data to `target` with their history and `command_id`s, all or none, and
    /// returns the apps' names. Copying again adds only what was written since.
    pub fn copy_to(&self, target: &Self) -> Result<Vec<String>> {
        self.copy_reporting(target, &|_, _| {})
    }

    /// Atomically writes the store as it is now to a new SQLite file, and returns the apps' names. Writers are
    /// not blocked, and only the file's owner may read it.
    pub fn backup(&self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        self.backup_reporting(path.as_ref(), &|_, _| {})
    }

    pub(crate) fn backup_reporting(&self, path: &Path, progress: Progress<'_>) -> Result<Vec<String>> {
        if path.file_name().is_none() || !Location::is_path(&path.to_string_lossy()) {
            return Err(Error::invalid(
                "A backup needs the path of a new file. To copy to a server, use `guarded-edits copy`.",
            ));
        }
        // SQLite would treat a leftover log or journal as part of the new file.
        let files =
            ["", "-wal", "-journal"].map(|ending| [path.as_os_str(), ending.as_ref()].join("".as_ref()));
        if let Some(taken) = files.iter().map(Path::new).find(|file| file.symlink_metadata().is_ok()) {
            let message = format!("{} exists, and a backup replaces nothing. Name a new file.", named(taken));
            return Err(Error::unchanged(Reason::AlreadyExists, message));
        }
        let failed = |error| io_error("create", path, &error);
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        if !folder.is_dir() {
            let message = format!("There is no folder {}. Make it, or name a file elsewhere.", named(folder));
            return Err(Error::invalid(message));
        }
        let temp_file = tempfile::Builder::new()
            .prefix(".backup-")
            .tempfile_in(folder)
            .map_err(|error| failed(error.kind().into()))?;
        let temp_file = temp_file.into_temp_path();
        let location = Location::File(temp_file.to_path_buf(), Mode::Create);
        let target = Self::open_at(location, &StoreOptions::default(), IfAbsent::Create)?;
        // Checkpoint explicitly, since closing would not report a failure to do so.
        let names = self
            .copy_reporting(&target, progress)
            .and_then(|names| target.pool.run_once(|file| file.checkpoint()).map(|()| names));
        target.close();
        let names = names?;
        temp_file.persist_noclobber(path).map_err(|error| failed(error.error))?;
        // Windows and some file systems cannot flush a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(names)
    }

    pub(crate) fn copy_reporting(&self, target: &Self, progress: Progress<'_>) -> Result<Vec<String>> {
        if std::sync::Arc::ptr_eq(&self.pool, &target.pool) {
            return Err(Error::invalid("A store cannot be copied onto itself."));
        }
        let apps = self.pool.run(|source| log::listings(source, "", usize::MAX, true))?;
        let total = apps.iter().map(Listing::versions).sum();
        let copy = |connection: &mut dyn Connection| {
            let mut done = 0;
            for app in &apps {
                let mut copy = Timeline::open(connection, &target.cache, &app.name)?;
                let report = |version: u64| progress(done + version.saturating_sub(app.oldest) + 1, total);
                self.pool.run_once(|source| {
                    read_with_retry(source, &self.cache, &app.name, |original| {
                        copy_app(original, &mut copy, app, &report)
                    })
                })?;
                done += app.versions();
            }
            self.pool.run_once(|source| super::data::copy(source, connection, &target.cache))
        };
        target.pool.transaction(Scope::Store, None, copy, |()| {})?;
        Ok(apps.into_iter().map(|app| app.name).collect())
    }
}

/// Copies one app up to its listed version or, if that has since been pruned, its oldest remaining one.
fn copy_app(
    original: &mut Timeline<'_>,
    copy: &mut Timeline<'_>,
    app: &Listing,
    report: &impl Fn(u64),
) -> Result<()> {
    let (oldest, listed) = (original.log.oldest, app.head.clone()?.version);
    let refuse = |what: &str| {
        let message = format!("{what} of \"{}\". Copy to a store without that app.", app.name);
        Err(Error::unchanged(Reason::AlreadyExists, message))
    };
    let is_shared = |last: &Entry, original: &mut Timeline<'_>| {
        Ok::<_, Error>(last.version <= listed && original.entry_at(last.version)?.is_same_write(last))
    };
    let first = match &copy.head {
        Some(last) if last.version < oldest => {
            return refuse("The source has pruned the versions that would place the target in the history");
        }
        Some(last) if !is_shared(last, original)? => return refuse("The target has its own history"),
        Some(last) => last.version + 1,
        None => oldest,
    };
    // Remove any rows left by an earlier attempt that a concurrent prune interrupted.
    copy.log.remove(copy.head.as_ref().map_or(0, |_| first)..=LAST_VERSION)?;
    original.log.walk(first..=listed.max(oldest), |entry, payload| {
        report(entry.version);
        copy.log.append(&entry, &payload)
    })?;
    if oldest <= listed {
        return copy.log.set_listing(&app.description, app.deleted);
    }
    let start = original.entry_at(oldest)?;
    copy.log.set_listing(original.state(&start)?.description(), start.is_delete())
}
