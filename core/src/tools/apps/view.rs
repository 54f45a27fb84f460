//! The server's side of store/page/view.mjs: what a running app starts from, and what has changed since.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::store::{App, AppError, AppStore, LoadApp, Preferences, SETTINGS, page};
use crate::text::hash::span_hash;
use crate::text::quote::quote;
use crate::{Error, ErrorKind, Reason, Result};

/// How many other apps' purges one request may ask about.
const MOST_STORED: usize = 100;

/// A call of a tool, or else a question about what has changed.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Request {
    pub(super) tool: Option<String>,
    pub(super) arguments: Option<Box<RawValue>>,
    /// The version that is on the screen, and the one that it is to stay at, if any.
    shown: Option<u64>,
    version: Option<u64>,
    collection: Option<String>,
    errors: Vec<AppError>,
    /// The apps whose `localStorage` the browser has.
    stored: Vec<String>,
}

#[derive(Default, Serialize)]
struct Status {
    /// The last `seq` of each of the app's collections.
    versions: BTreeMap<String, u64>,
    preferences: Preferences,
}

#[derive(Serialize)]
pub(super) struct Update {
    ok: bool,
    /// 0 if the app is gone, which `note` then explains.
    version: u64,
    note: Option<String>,
    /// Unless that version is on the screen already.
    page: Option<String>,
    status: Status,
    /// The version by which each app was last purged.
    purges: BTreeMap<String, u64>,
}

/// What a view starts from.
#[derive(Serialize)]
pub(crate) struct Opened {
    name: String,
    /// Keeps what apps store in a browser apart from other stores' apps.
    store: String,
    pinned: Option<u64>,
    chosen: Option<String>,
    #[serde(flatten)]
    update: Update,
}

/// The collection that an app starts with.
pub(super) fn bound(app: &App, chosen: Option<&str>) -> Result<Option<String>> {
    let names = page::collections(app);
    match chosen {
        Some(chosen) if !names.iter().any(|name| name == chosen) => {
            let message = format!(
                "\"{}\" cannot use the collection {}. Declare it under `collections` in its manifest.",
                app.name,
                quote(chosen)
            );
            Err(Error::unchanged(Reason::NotAllowed, message))
        }
        _ => Ok(chosen.map(str::to_owned).or(names.into_iter().next())),
    }
}

fn status(store: &AppStore, app: &App) -> Result<Status> {
    let mut versions = BTreeMap::from_iter(page::collections(app).into_iter().map(|name| (name, 0)));
    let written = store.confined_to(std::slice::from_ref(&app.name))?.list_collections()?.collections;
    versions.extend(written.into_iter().map(|own| (own.collection, own.version)));
    let (version, preferences) = store.preferences(&app.name)?;
    versions.insert(SETTINGS.to_owned(), version);
    Ok(Status { versions, preferences })
}

/// An app's page with the first items of each of its collections, which then needs no server.
#[cfg(feature = "host")]
pub(crate) fn with_snapshot(store: &AppStore, app: &App, chosen: Option<&str>) -> Result<String> {
    use crate::limits;
    use crate::store::{ItemList, ListItems};
    #[derive(Serialize)]
    struct Snapshot {
        status: Status,
        lists: Vec<ItemList>,
    }
    let list = |collection| {
        store.list_items(&ListItems { collection, limit: Some(limits::ITEM_PAGE), ..ListItems::default() })
    };
    let snapshot = Snapshot {
        status: status(store, app)?,
        lists: page::collections(app).into_iter().map(list).collect::<Result<_>>()?,
    };
    let snapshot = serde_json::value::to_raw_value(&snapshot).expect("results are plain data");
    Ok(page::sandboxed(app, bound(app, chosen)?.as_deref(), Some(&snapshot)))
}

/// `page` is that of `app`, and `pinned` is its version if it is not to follow edits.
pub(crate) fn opened(
    store: &AppStore,
    app: &App,
    page: String,
    (pinned, chosen): (Option<u64>, Option<String>),
) -> Result<Opened> {
    let file = std::fs::canonicalize(store.location()).map(|path| path.to_string_lossy().into_owned());
    let (status, purges) = (status(store, app)?, purges(store, [&app.name])?);
    let update = Update { ok: true, version: app.version, note: None, page: Some(page), status, purges };
    Ok(Opened {
        name: app.name.clone(),
        store: span_hash(file.as_deref().unwrap_or(store.location())),
        pinned,
        chosen,
        update,
    })
}

pub(crate) fn live_page(app: &App, chosen: Option<&str>) -> Result<String> {
    Ok(page::sandboxed(app, bound(app, chosen)?.as_deref(), None))
}

fn purges<'a>(
    store: &AppStore,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<BTreeMap<String, u64>> {
    let purge = |name: &String| match store.last_purge(name) {
        Err(error) if error.reason().kind() == ErrorKind::InvalidInput => None,
        version => Some(version.transpose()?.map(|version| (name.clone(), version))),
    };
    names.into_iter().filter_map(purge).collect()
}

pub(super) fn update(store: &AppStore, name: &str, request: &Request, may_write: bool) -> Result<Update> {
    let name = name.to_owned();
    let purges = purges(store, request.stored.iter().take(MOST_STORED).chain([&name]))?;
    let app = match store.load_app(&LoadApp { name, version: request.version }) {
        Err(error) if error.reason().kind() == ErrorKind::NotFound => {
            let note = Some("This app, or this version of it, has been removed.".to_owned());
            return Ok(Update { ok: true, version: 0, note, page: None, status: Status::default(), purges });
        }
        app => app?,
    };
    let is_shown = request.shown == Some(app.version);
    if is_shown && !request.errors.is_empty() && may_write {
        store.note_errors(&app, &request.errors)?;
    }
    // A new manifest may have dropped the chosen collection.
    let page = (!is_shown)
        .then(|| live_page(&app, request.collection.as_deref()).or_else(|_| live_page(&app, None)))
        .transpose()?;
    Ok(Update { ok: true, version: app.version, note: None, page, status: status(store, &app)?, purges })
}
