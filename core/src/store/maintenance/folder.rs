//! Exports and imports apps as folders of plain files.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::data_file;
use crate::fs::{LockedFile, io_error, named, read_text};
use crate::store::backend::{Connection, Scope};
use crate::store::diff::{FILES, folder_name};
use crate::store::history::Timeline;
use crate::store::history::state::{Content, DESCRIPTION, MANIFEST, State, TEXTS};
use crate::store::refusals::already_exists;
use crate::store::write::save;
use crate::store::{Action, AppStore, AppSummary, ListApps, Manifest, Progress, refusals};
use crate::{Error, Reason, Result, json, limits};

/// How to export or import.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FolderOptions {
    /// Replace differing content on the other side instead of refusing.
    pub overwrite: bool,
}

/// What an import read, and what it did not.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Imported {
    /// The apps' names.
    pub apps: Vec<String>,
    /// The files and folders that it passed over.
    pub skipped: Vec<String>,
}

impl AppStore {
    /// Writes the latest version of each app to `<folder>/<name>/` and all items to `data.jsonl`, and returns the names.
    pub fn export_apps(&self, folder: impl AsRef<Path>, options: &FolderOptions) -> Result<Vec<String>> {
        self.export_reporting(folder.as_ref(), options, &|_, _| {})
    }

    /// Reads each `<folder>/<name>/` and any `data.jsonl` into the store, all or none.
    /// An app that is the same already gets no new version.
    pub fn import_apps(&self, folder: impl AsRef<Path>, options: &FolderOptions) -> Result<Imported> {
        self.import_reporting(folder.as_ref(), options, &|_, _| {})
    }

    pub(crate) fn export_reporting(
        &self,
        folder: &Path,
        options: &FolderOptions,
        progress: Progress<'_>,
    ) -> Result<Vec<String>> {
        let apps = self.list_apps(&ListApps::default())?.apps;
        let differing = |name: &str, state: &State| -> Vec<usize> {
            let folder = folder_of(folder, name);
            (0..TEXTS)
                .filter(|&which| {
                    !read_file(&folder, which).is_ok_and(|text| text.as_deref() == state.get(which))
                })
                .collect()
        };
        // An app may be pruned or purged meanwhile.
        let content = |app: &AppSummary| {
            self.read(&app.name, |timeline| {
                let entry = timeline.entry_at(app.version.max(timeline.log.oldest))?;
                timeline.content(Some(&entry))
            })
        };
        for app in apps.iter().filter(|_| !options.overwrite) {
            let Some(state) = content(app)? else { continue };
            let mut paths = differing(&app.name, &state)
                .into_iter()
                .map(|which| folder_of(folder, &app.name).join(FILES[which]));
            if let Some(path) = paths.find(|path| path.exists()) {
                return Err(already_exists(format!("{} differs from the store", named(&path))));
            }
        }
        let (items, data_path) = (self.pool.run(data_file::stored)?, folder.join(data_file::NAME));
        let is_data_same = data_file::read(&data_path).is_ok_and(|there| there == items);
        if !is_data_same && !options.overwrite && data_path.exists() {
            return Err(already_exists(format!("{} differs from the store", named(&data_path))));
        }
        let failed = |path: &Path, error| {
            Error::new(Reason::StoreUnavailable, format!("The export stopped at {}: {error}.", named(path)))
        };
        fs::create_dir_all(folder).map_err(|error| io_error("create", folder, &error))?;
        let mut names = Vec::new();
        for (done, app) in apps.iter().enumerate() {
            progress(done as u64, apps.len() as u64);
            let (Some(state), app_folder) = (content(app)?, folder_of(folder, &app.name)) else { continue };
            names.push(app.name.clone());
            fs::create_dir_all(&app_folder).map_err(|error| failed(&app_folder, error))?;
            for which in differing(&app.name, &state) {
                let path = app_folder.join(FILES[which]);
                let text = state
                    .get(which)
                    .map(|text| if which == MANIFEST { Cow::Owned(json::pretty(text)) } else { text.into() });
                let written = text.map_or_else(
                    || fs::remove_file(&path),
                    |text| LockedFile::open(&path)?.write(text.into_owned().into_bytes()),
                );
                written.map_err(|error| failed(&path, error))?;
            }
        }
        if !is_data_same {
            let written = LockedFile::open(&data_path)
                .and_then(|file| file.write(data_file::text(&items).into_bytes()));
            written.map_err(|error| failed(&data_path, error))?;
        }
        Ok(names)
    }

    pub(crate) fn import_reporting(
        &self,
        folder: &Path,
        options: &FolderOptions,
        progress: Progress<'_>,
    ) -> Result<Imported> {
        let (names, items) = (app_folders(folder)?, data_file::read(&folder.join(data_file::NAME))?);
        let skipped = passed_over(folder, &names)?;
        let import = |connection: &mut dyn Connection| {
            for (done, name) in names.iter().enumerate() {
                progress(done as u64, names.len() as u64);
                let mut after = State::default();
                for (which, slot) in after.0.iter_mut().enumerate() {
                    *slot = read_file(&folder_of(folder, name), which)?.map(Content::new);
                }
                let mut timeline = Timeline::open(connection, &self.cache, name)?;
                match timeline.current()? {
                    Some(before) if before == after => {}
                    Some(_) if !options.overwrite => {
                        return Err(already_exists(format!(
                            "The store's \"{name}\" differs from its folder"
                        )));
                    }
                    before => {
                        let revision = save::replacement(Action::Save, before, after);
                        timeline.append(&revision, Some("import"), None)?;
                    }
                }
            }
            data_file::import(connection, &self.cache, &items, options.overwrite)
        };
        self.pool.transaction(Scope::Store, None, import, |()| {})?;
        Ok(Imported { apps: names, skipped })
    }
}

/// An app's folder. An existing export that uses the name without a `_` keeps that name.
fn folder_of(folder: &Path, name: &str) -> PathBuf {
    let plain = folder.join(name);
    if plain.join(FILES[0]).is_file() { plain } else { folder.join(folder_name(name)) }
}

/// What else is in the folder and in the apps' own, from the folder. A folder that holds no app ends in a slash.
fn passed_over(folder: &Path, apps: &[String]) -> Result<Vec<String>> {
    let (homes, mut skipped) =
        (BTreeSet::from_iter(apps.iter().map(|name| folder_of(folder, name))), Vec::new());
    for place in homes.iter().map(PathBuf::as_path).chain([folder]) {
        for entry in fs::read_dir(place).map_err(|error| io_error("read", place, &error))? {
            let path = entry.map_err(|error| io_error("read", place, &error))?.path();
            let known = if place == folder { &[data_file::NAME][..] } else { &FILES };
            if !homes.contains(&path) && !known.iter().any(|name| path.ends_with(name)) {
                let names = Vec::from_iter(
                    path.strip_prefix(folder).unwrap_or(&path).iter().map(|name| name.to_string_lossy()),
                );
                skipped.push(names.join("/") + if path.is_dir() { "/" } else { "" });
            }
        }
    }
    skipped.sort_unstable();
    Ok(skipped)
}

/// The names of the folders that hold an app, sorted.
fn app_folders(folder: &Path) -> Result<Vec<String>> {
    let mut names = BTreeSet::new();
    for item in fs::read_dir(folder).map_err(|error| io_error("read", folder, &error))? {
        let item = item.map_err(|error| io_error("read", folder, &error))?;
        let (name, path) = (item.file_name().to_string_lossy().into_owned(), item.path());
        if name.starts_with('.') || !FILES.iter().any(|file| path.join(file).exists()) {
            continue;
        }
        let name =
            name.strip_suffix('_').filter(|plain| folder_name(plain) == name).unwrap_or(&name).to_owned();
        refusals::check_name(&name)?;
        if names.contains(&name) {
            let message =
                format!("{} has both {name} and {name}_, which are one app. Remove one.", named(folder));
            return Err(Error::invalid(message));
        }
        if !path.join(FILES[0]).exists() {
            let message = format!("{} has no {}, which every app needs.", named(&path), FILES[0]);
            return Err(Error::invalid(message));
        }
        names.insert(name);
    }
    if names.is_empty() && folder.join(FILES[0]).exists() {
        let message = format!("{} is one app's own folder. Name the folder that holds it.", named(folder));
        return Err(Error::invalid(message));
    }
    Ok(names.into_iter().collect())
}

/// Reads one of an app's files in the form that the store keeps. `None` if the file is absent.
fn read_file(folder: &Path, which: usize) -> Result<Option<String>> {
    let path = folder.join(FILES[which]);
    if fs::symlink_metadata(&path).is_err() {
        return Ok(None);
    }
    let text = read_text(&path, limits::SLOT_BYTES)?;
    match which {
        MANIFEST => match Manifest::parse(&text) {
            Ok(manifest) => Ok(Some(manifest.0)),
            Err(error) => Err(Error::new(error.reason(), format!("{error} It is in {}.", named(&path)))),
        },
        DESCRIPTION if text.is_empty() => Ok(None),
        _ => Ok(Some(text)),
    }
}
