//! The store's methods that take no request of their own.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Result;
use crate::store::{FolderOptions, Verification};
use crate::tools::handler::Context;

/// Where a backup goes.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Backup {
    /// A SQLite file that does not exist yet.
    path: String,
}

pub(crate) fn backup(context: &Context<'_>, request: Backup) -> Result<Vec<String>> {
    context.store()?.backup(request.path)
}

/// Where apps are exported to or imported from.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Folder {
    /// The folder that holds one folder for each app.
    folder: String,
    /// Replace differing content on the other side instead of refusing.
    #[serde(default)]
    overwrite: bool,
}

pub(crate) fn export_apps(
    context: &Context<'_>,
    Folder { folder, overwrite }: Folder,
) -> Result<Vec<String>> {
    context.store()?.export_apps(folder, &FolderOptions { overwrite })
}

pub(crate) fn import_apps(
    context: &Context<'_>,
    Folder { folder, overwrite }: Folder,
) -> Result<Vec<String>> {
    context.store()?.import_apps(folder, &FolderOptions { overwrite })
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Nothing {}

pub(crate) fn verify(context: &Context<'_>, _: Nothing) -> Result<Verification> {
    context.store()?.verify()
}
