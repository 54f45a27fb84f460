//! The tool `open_app`, which only an MCP server has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::view;
use crate::Result;
use crate::store::{AppError, LoadApp, page};
use crate::tools::context::{Context, Envelope, Output};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::tools) struct OpenApp {
    /// The app.
    name: String,
    /// Default: the latest, and it follows your edits.
    version: Option<u64>,
    /// Default: its manifest's only one, or else its name.
    collection: Option<String>,
}

/// The app that is being shown.
#[derive(Serialize, JsonSchema)]
pub(in crate::tools) struct OpenedApp {
    name: String,
    version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    collection: Option<String>,
    /// From earlier views of this version.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<AppError>,
}

pub(in crate::tools) fn open_app(
    context: &Context<'_>,
    OpenApp { name, version, collection }: OpenApp,
) -> Result<Output> {
    let store = context.store()?;
    let app = store.load_app(&LoadApp { name: name.clone(), version })?;
    let errors = store.errors_of(&app)?;
    let bound = view::bound(&app, collection.as_deref())?.filter(|_| page::uses_runtime(&app.ui));
    let opened =
        view::opened(store, &app, view::live_page(&app, collection.as_deref())?, (version, collection))?;
    let output = Output::new(
        Envelope::of_read(OpenedApp { name, version: app.version, collection: bound, errors }),
        None,
    );
    Ok(Output { shown: serde_json::to_value(opened).ok(), ..output })
}
