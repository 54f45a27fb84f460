//! The methods of an app store.

use schemars::JsonSchema;
use serde::Deserialize;

use super::row::Kind::{Quick, Write};
use super::row::{Method, Nothing, Receiver, internal, public, timeout};
use crate::Result;
use crate::host::arguments::Arguments;
use crate::host::errors::binding_bug;
use crate::host::handle::{Handle, Returned};
use crate::store::sandbox::sandboxed;
use crate::store::{AppStore, Durability, FolderOptions, StoreOptions};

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
    internal("sandboxed", Quick, |arguments| {
        Ok(Returned::json(sandboxed(&arguments.text(0, "ui")?.to_str())))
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

fn import_apps(store: &AppStore, Folder { folder, overwrite }: Folder) -> Result<Vec<String>> {
    store.import_apps(folder, &FolderOptions { overwrite })
}
