//! The methods of an app store.

use schemars::JsonSchema;
use serde::Deserialize;

use super::row::Kind::{Quick, Read, Write};
use super::row::{Method, Nothing, Receiver, internal, public, timeout};
use crate::Result;
use crate::host::arguments::Arguments;
use crate::host::errors::binding_bug;
use crate::host::handle::{Handle, Returned};
use crate::json::to_json;
use crate::store::{AppStore, Durability, FolderOptions, Imported, LoadApp, StoreOptions, page};
use crate::tools::apps::view;
use crate::tools::apps::view_requests::{self, Rights};

/// The row of a Rust method that takes its request by reference.
macro_rules! method {
    ($name:ident, $kind:ident) => {
        public!($name, $kind, |store: &AppStore, request| store.$name(&request))
    };
}

pub(super) static METHODS: &[Method] = &[
    method!(list_apps, Read),
    method!(get_app, Read),
    method!(search_app, Read),
    method!(save_app, Write),
    method!(edit_app, Write),
    method!(app_history, Read),
    method!(diff_app, Read),
    method!(restore_app, Write),
    method!(delete_app, Write),
    method!(undo_app, Write),
    method!(load_app, Read),
    method!(add_item, Write),
    method!(update_item, Write),
    method!(move_item, Write),
    method!(delete_item, Write),
    method!(write_items, Write),
    method!(list_items, Read),
    method!(item_changes, Read),
    public!(list_collections, Read, |store: &AppStore, Nothing {}| store.list_collections()),
    method!(app_errors, Read),
    public!(sandbox_page, Read),
    public!(answer_page, Write),
    public!(export_apps, Read),
    public!(import_apps, Write),
    method!(prune_history, Write),
    method!(purge_app, Write),
    public!(backup, Read, |store: &AppStore, Backup { path }| store.backup(path)),
    public!(verify, Read, |store: &AppStore, Nothing {}| store.verify()),
    internal("open_store", Write, open),
    internal("close_store", Write, |arguments| {
        AppStore::with(arguments, |store| {
            store.close();
            Ok(Returned::json(()))
        })
    }),
    internal("location", Quick, |arguments| {
        AppStore::with(arguments, |store| Ok(Returned::json(store.location())))
    }),
    internal("preview_page", Read, |arguments| {
        AppStore::with(arguments, |store| {
            Ok(Returned::json(view::with_snapshot(store, &store.load_app(&arguments.read(1)?)?, None)?))
        })
    }),
];

impl Receiver for AppStore {
    fn with<T>(arguments: Arguments<'_>, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if let Some(Handle::Store(store)) = arguments.handle(0) {
            work(store)
        } else {
            Err(binding_bug("no store"))
        }
    }
}

fn open(arguments: Arguments<'_>) -> Result<Returned> {
    #[derive(Deserialize)]
    struct Open {
        location: String,
        #[serde(default)]
        options: Options,
    }
    #[derive(Default, Deserialize)]
    struct Options {
        #[serde(default)]
        sync: Durability,
        timeout: Option<f64>,
    }
    let Open { location, options } = arguments.read(0)?;
    let options = StoreOptions { sync: options.sync, timeout: timeout(options.timeout)? };
    Ok(Returned::Handle(Handle::Store(AppStore::open(&location, &options)?)))
}

/// Where a backup goes.
#[derive(Deserialize, JsonSchema)]
struct Backup {
    /// A SQLite file that does not exist yet.
    path: String,
}

/// Where apps are exported to or imported from.
#[derive(Deserialize, JsonSchema)]
struct Folder {
    /// The folder that holds one folder for each app.
    folder: String,
    /// Replace differing content on the other side instead of refusing.
    #[serde(default)]
    overwrite: bool,
}

fn export_apps(store: &AppStore, Folder { folder, overwrite }: Folder) -> Result<Vec<String>> {
    store.export_apps(folder, &FolderOptions { overwrite })
}

fn import_apps(store: &AppStore, Folder { folder, overwrite }: Folder) -> Result<Imported> {
    store.import_apps(folder, &FolderOptions { overwrite })
}

/// Which app a page runs.
#[derive(Deserialize, JsonSchema)]
struct SandboxPage {
    /// The app.
    name: String,
    /// Default: the latest, and with an `endpoint` it follows later edits.
    version: Option<u64>,
    /// The collection that it starts with. Default: its manifest's only one, or else its name.
    collection: Option<String>,
    /// The URL to which the page posts its requests. Without one, it only shows the data as it is now.
    endpoint: Option<String>,
}

/// What a page has posted to its endpoint.
#[derive(Deserialize, JsonSchema)]
struct AnswerPage {
    /// The app that the page runs. Take it from your own route, and not from the body.
    name: String,
    /// The request's body.
    body: String,
}

fn sandbox_page(
    store: &AppStore,
    SandboxPage { name, version, collection, endpoint }: SandboxPage,
) -> Result<String> {
    let (app, chosen) = (store.load_app(&LoadApp { name, version })?, collection.as_deref());
    let framed = if endpoint.is_some() {
        view::live_page(&app, chosen)
    } else {
        view::with_snapshot(store, &app, chosen)
    };
    let opened = view::opened(store, &app, framed?, (version, collection))?;
    Ok(page::for_site(&app.name, &to_json(&opened), endpoint.as_deref()))
}

fn answer_page(store: &AppStore, AnswerPage { name, body }: AnswerPage) -> Result<String> {
    Ok(view_requests::answer(store, &name, &body, Rights::Write).json)
}
