//! The commands that look after a store, for a person.

use super::arguments::{Folder, Store};
use super::outcome::{Outcome, Stop};
use super::terminal::{self, with_progress};
use crate::Result;
use crate::fs::io_error;
use crate::json::name_of;
use crate::store::backend::{IfAbsent, Location};
use crate::store::{
    AppHistory, AppStore, DiffApp, FolderOptions, ListApps, PruneHistory, PurgeApp, Slot, StoreOptions,
};
use crate::text::quote::{cut, visible_json};

impl Store {
    /// An empty location, as from a variable set to nothing, is none.
    pub(super) fn location(&self) -> Result<Option<Location>> {
        self.location.as_deref().filter(|location| !location.is_empty()).map(Location::parse).transpose()
    }

    fn open(&self, if_absent: IfAbsent) -> Outcome<AppStore> {
        let location = self.location()?.ok_or_else(|| {
            Stop::Usage("name the store with --store LOCATION, or set GUARDED_EDITS_STORE".to_owned())
        })?;
        Ok(AppStore::open_at(location, &StoreOptions::default(), if_absent)?)
    }
}

fn report(verb: &str, names: &[String]) -> Outcome {
    let list: String = names.iter().map(|name| format!("  {name}\n")).collect();
    Ok(terminal::print(&format!(
        "{verb} {} app{}.\n{list}",
        names.len(),
        if names.len() == 1 { "" } else { "s" }
    ))?)
}

pub(super) fn import(arguments: &Folder) -> Outcome {
    // A mistyped folder must not leave a new store behind.
    std::fs::read_dir(&arguments.folder).map_err(|error| io_error("read", &arguments.folder, &error))?;
    let store = arguments.store.open(IfAbsent::Create)?;
    let options = FolderOptions { overwrite: arguments.overwrite };
    let imported =
        with_progress("Importing", |progress| store.import_reporting(&arguments.folder, &options, progress))?;
    report("Imported", &imported.apps)?;
    let skipped: String = imported.skipped.iter().map(|path| format!("  {}\n", visible_json(path))).collect();
    Ok(if skipped.is_empty() { Ok(()) } else { terminal::print(&format!("Passed over:\n{skipped}")) }?)
}

pub(super) fn export(arguments: &Folder) -> Outcome {
    let store = arguments.store.open(IfAbsent::Refuse)?;
    let options = FolderOptions { overwrite: arguments.overwrite };
    report(
        "Exported",
        &with_progress("Exporting", |progress| {
            store.export_reporting(&arguments.folder, &options, progress)
        })?,
    )
}

pub(super) fn copy(from: &str, to: &str) -> Outcome {
    let source = AppStore::open_at(Location::parse(from)?, &StoreOptions::default(), IfAbsent::Refuse)?;
    let target = AppStore::open(to, &StoreOptions::default())?;
    report("Copied", &with_progress("Copying", |progress| source.copy_reporting(&target, progress))?)
}

pub(super) fn backup(path: &std::path::Path, store: &Store) -> Outcome {
    let store = store.open(IfAbsent::Refuse)?;
    report("Backed up", &with_progress("Copying", |progress| store.backup_reporting(path, progress))?)
}

pub(super) fn prune(request: &PruneHistory, store: &Store) -> Outcome {
    let pruned = store.open(IfAbsent::RefuseWriter)?.prune_history(request)?;
    let apps = pruned.apps.iter().filter(|app| app.removed > 0);
    let list: String =
        apps.map(|app| format!("  {} now starts at version {}\n", app.name, app.oldest_version)).collect();
    let plural = if pruned.removed == 1 { "" } else { "s" };
    Ok(terminal::print(&format!("Removed {} version{plural}.\n{list}", pruned.removed))?)
}

pub(super) fn purge(request: &PurgeApp, store: &Store) -> Outcome {
    report("Purged", &[store.open(IfAbsent::RefuseWriter)?.purge_app(request)?.name])
}

pub(super) fn verify(store: &Store) -> Outcome {
    let store = store.open(IfAbsent::Refuse)?;
    let outcome = with_progress("Checking", |progress| store.verify_reporting(progress))?;
    if outcome.ok {
        return Ok(terminal::print(&format!("ok: {} versions rebuilt and checked\n", outcome.versions))?);
    }
    terminal::print(
        &outcome.problems.iter().map(|problem| format!("damaged: {problem}\n")).collect::<String>(),
    )?;
    Err(Stop::Reported)
}

pub(super) fn log(name: Option<String>, limit: Option<usize>, store: &Store) -> Outcome {
    let store = store.open(IfAbsent::Refuse)?;
    let label = |text: &str| visible_json(&cut(text, 80));
    let lines: Vec<String> = match name {
        Some(name) => {
            let history = store.app_history(&AppHistory { name, limit, before: None })?.history;
            let rows = history.into_iter().map(|entry| {
                let action =
                    entry.undoes.map_or_else(|| name_of(entry.action), |version| format!("undo {version}"));
                let actor = label(&entry.actor.unwrap_or_default());
                format!("{:>7}  {action:<7}  {:>9}  {}  {actor}", entry.version, entry.size, entry.updated_at)
            });
            ["version  action        size  written                   actor".to_owned()]
                .into_iter()
                .chain(rows)
                .collect()
        }
        None => {
            let apps = store.list_apps(&ListApps { limit, after: None })?.apps;
            let width = apps.iter().map(|app| app.name.len()).max().unwrap_or(0).max(4);
            let rows = apps.iter().map(|app| {
                format!(
                    "{:<width$}  {:>7}  {:>9}  {}  {}",
                    app.name,
                    app.version,
                    app.size,
                    app.updated_at,
                    label(app.description.trim())
                )
            });
            [format!("{:<width$}  version       size  written                   description", "name")]
                .into_iter()
                .chain(rows)
                .collect()
        }
    };
    Ok(terminal::print(&lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect::<String>())?)
}

pub(super) fn diff(
    name: String,
    from: Option<u64>,
    to_version: Option<u64>,
    slot: Slot,
    store: &Store,
) -> Outcome {
    let store = store.open(IfAbsent::Refuse)?;
    let from_version = match from {
        Some(version) => version,
        None => store
            .app_history(&AppHistory { name: name.clone(), limit: Some(1), before: None })?
            .history
            .first()
            .map_or(1, |latest| (latest.version - 1).max(1)),
    };
    Ok(terminal::print_diff(&store.diff_app(&DiffApp { name, from_version, to_version, slot })?.diff)?)
}
