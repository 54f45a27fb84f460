//! The store's read-only methods.

use super::diff::slot_diff;
use super::history::entry::Entry;
use super::history::log::{self, LAST_VERSION};
use super::history::state::{MANIFEST, State};
use super::history::{Timeline, read_with_retry};
use super::{
    App, AppDiff, AppHistory, AppList, AppManifest, AppMatches, AppPart, AppStore, AppSummary, AppWindow,
    DiffApp, GetApp, History, HistoryEntry, ListApps, LoadApp, Manifest, SearchApp, Slot, refusals,
};
use crate::text::Text;
use crate::text::offsets::{Offset, size};
use crate::{Error, FindOptions, Result, WindowOptions, find_text, read_window, syntax};

impl AppStore {
    /// Reads a window of a text slot, or the manifest.
    pub fn get_app(&self, request: &GetApp) -> Result<AppPart> {
        self.get_app_cut(request, None)
    }

    /// Like `get_app`, for a request without an end: the window is cut to `max` code points, if given.
    pub(crate) fn get_app_cut(&self, request: &GetApp, max: Option<usize>) -> Result<AppPart> {
        let (GetApp { name, slot, version, offset, length, start_line, end_line, node, symbol }, unit) =
            (request.clone(), self.unit);
        let mut options = WindowOptions { offset, length, start_line, end_line, node, unit };
        if slot == Slot::Manifest
            && (symbol.is_some() || options != WindowOptions { unit, ..WindowOptions::default() })
        {
            return Err(Error::invalid(
                "The manifest is read whole. Leave out the offsets, lines, `node` and `symbol`.",
            ));
        }
        let (version, state) = self.content(&name, version)?;
        if slot == Slot::Manifest {
            return Ok(AppPart::Manifest(AppManifest { name, version, manifest: manifest_of(&state) }));
        }
        let text = state.text(slot);
        if let Some(name) = symbol {
            options = syntax::symbols(slot.file_name(), text)?.window(&name, options)?;
        } else if let Some(max) = max {
            let start =
                WindowOptions { end_line: start_line, length: start_line.is_none().then_some(0), ..options };
            let offset = read_window(text, &start)?.offset;
            let rest = &text[Text::Utf8(text).position(Offset(offset), unit).unwrap_or(text.len())..];
            let length = size(&rest[..rest.char_indices().nth(max).map_or(rest.len(), |(end, _)| end)], unit);
            options = WindowOptions {
                offset: Some(offset),
                length: Some(length),
                unit,
                ..WindowOptions::default()
            };
        }
        Ok(AppPart::Window(AppWindow { name, version, window: read_window(text, &options)? }))
    }

    /// Reads a whole app. An earlier version can be read after a delete too.
    pub fn load_app(&self, request: &LoadApp) -> Result<App> {
        let (version, state) = self.content(&request.name, request.version)?;
        Ok(App {
            name: request.name.clone(),
            version,
            description: state.description().to_owned(),
            ui: state.text(Slot::Ui).to_owned(),
            manifest: manifest_of(&state),
            skill: state.get(Slot::Skill as usize).map(str::to_owned),
        })
    }

    /// Searches a text slot of the latest version.
    pub fn search_app(&self, request: &SearchApp) -> Result<AppMatches> {
        let SearchApp { name, query, slot, regex, ignore_case, limit } = request;
        if *slot == Slot::Manifest {
            return Err(Error::invalid(
                "`slot` must be \"ui\" or \"skill\". Read the manifest with `get_app`.",
            ));
        }
        let (version, state) = self.content(name, None)?;
        let options = FindOptions {
            regex: *regex,
            ignore_case: *ignore_case,
            limit: limit.unwrap_or(FindOptions::default().limit),
            unit: self.unit,
        };
        Ok(AppMatches { name: name.clone(), version, found: find_text(state.text(*slot), query, &options)? })
    }

    /// Lists the apps that are not deleted; all of them, unless there is a limit.
    pub fn list_apps(&self, request: &ListApps) -> Result<AppList> {
        let after = request.after.as_deref().unwrap_or_default();
        if !after.is_empty() {
            refusals::check_name(after)?;
        }
        let summary = |app: log::Listing| {
            let head = app.head?;
            let (size, updated_at) = (head.record.ui_size, head.updated_at());
            Ok(AppSummary {
                name: app.name,
                version: head.version,
                description: app.description,
                size,
                updated_at,
            })
        };
        self.pool.run(|connection| {
            let limit = request.limit.unwrap_or(usize::MAX);
            let (apps, total) = match &self.apps {
                None => (log::listings(connection, after, limit, false)?, log::count_apps(connection)?),
                Some(names) => {
                    let mut own = Vec::new();
                    for name in names.iter() {
                        own.extend(log::listing(connection, name)?);
                    }
                    let total = own.len();
                    (own.into_iter().filter(|app| *app.name > *after).take(limit).collect(), total)
                }
            };
            Ok(AppList { apps: apps.into_iter().map(summary).collect::<Result<_>>()?, total })
        })
    }

    /// Lists an app's versions, also after a delete; all of them, unless there is a limit.
    pub fn app_history(&self, request: &AppHistory) -> Result<History> {
        let last = request.before.map_or(LAST_VERSION, |before| before.saturating_sub(1));
        let entries = self.read(&request.name, |timeline| {
            timeline.latest()?;
            timeline.log.newest(1..=last, request.limit.unwrap_or(usize::MAX))
        })?;
        let describe = |entry: Entry| HistoryEntry {
            version: entry.version,
            action: entry.record.action,
            size: entry.record.ui_size,
            updated_at: entry.updated_at(),
            actor: entry.record.actor,
            undoes: entry.flags.undoes,
        };
        Ok(History { name: request.name.clone(), history: entries.into_iter().map(describe).collect() })
    }

    /// Compares one slot across two versions. A delete counts as empty.
    pub fn diff_app(&self, request: &DiffApp) -> Result<AppDiff> {
        let DiffApp { name, from_version, to_version, slot } = request.clone();
        let (to_version, old, new) = self.read(&name, |timeline| {
            let to = to_version.unwrap_or(timeline.latest()?.version);
            Ok((to, timeline.state_at(from_version)?, timeline.state_at(to)?))
        })?;
        Ok(AppDiff { diff: slot_diff(&name, slot, &old, &new), name, from_version, to_version })
    }

    pub(super) fn read<T>(&self, name: &str, read: impl Fn(&mut Timeline<'_>) -> Result<T>) -> Result<T> {
        self.check_app(name)?;
        let result = self.pool.run(|connection| read_with_retry(connection, &self.cache, name, &read));
        result.map_err(|error| self.without_other_names(name, error))
    }

    #[cfg(all(feature = "tools", any(feature = "cli", feature = "host")))]
    pub(crate) fn last_purge(&self, name: &str) -> Result<Option<u64>> {
        self.read(name, |timeline| Ok(timeline.log.last_purge()))
    }

    fn content(&self, name: &str, version: Option<u64>) -> Result<(u64, State)> {
        self.read(name, |timeline| {
            let entry = timeline.live_entry(version)?;
            Ok((entry.version, timeline.state(&entry)?))
        })
    }
}

fn manifest_of(state: &State) -> Option<Manifest> {
    state.get(MANIFEST).map(|json| Manifest(json.to_owned()))
}
