//! What MCP Apps needs besides `open_app`: the page that shows an app, and the apps as resources.

use rmcp::ErrorData;
use rmcp::model::{ListResourcesResult, ReadResourceResult, Resource, ResourceContents, ResourceTemplate};

use crate::store::{AppStore, ListApps, LoadApp};
use crate::text::quote::{cut, quote};
use crate::tools::schema::definition::LOADER;
use crate::{Error, ErrorKind};

pub(super) const EXTENSION: &str = "io.modelcontextprotocol/ui";
pub(super) const LOADER_TYPE: &str = "text/html;profile=mcp-app";
const APPS: &str = "guarded-edits://apps/";
const PAGE: usize = 100;

pub(super) fn template() -> ResourceTemplate {
    ResourceTemplate::new(format!("{APPS}{{name}}"), "app")
        .with_description("The HTML source of an app's latest version.")
        .with_mime_type("text/html")
}

pub(super) fn list(store: &AppStore, cursor: Option<String>) -> Result<ListResourcesResult, ErrorData> {
    let loader = cursor.is_none().then(|| Resource::new(LOADER, "app-loader").with_mime_type(LOADER_TYPE));
    let apps = store.list_apps(&ListApps { limit: Some(PAGE + 1), after: cursor }).map_err(failure)?.apps;
    let listed = apps.iter().take(PAGE).map(|app| {
        let mut resource =
            Resource::new(format!("{APPS}{}", app.name), &app.name).with_mime_type("text/html");
        resource.description = Some(cut(&app.description, 300).into_owned()).filter(|text| !text.is_empty());
        resource
    });
    let mut page = ListResourcesResult::with_all_items(loader.into_iter().chain(listed).collect());
    page.next_cursor = (apps.len() > PAGE).then(|| apps[PAGE - 1].name.clone());
    Ok(page)
}

pub(super) fn read(store: &AppStore, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let (text, kind) = match uri.strip_prefix(APPS) {
        Some(name) => (
            store.load_app(&LoadApp { name: name.to_owned(), version: None }).map_err(failure)?.ui,
            "text/html",
        ),
        None if uri == LOADER => (super::pages::loader(), LOADER_TYPE),
        None => {
            let message = format!("There is no resource {}. An app is {APPS}NAME.", quote(uri));
            return Err(ErrorData::resource_not_found(message, None));
        }
    };
    Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri).with_mime_type(kind)]))
}

fn failure(error: Error) -> ErrorData {
    let (message, data) = (error.to_string(), serde_json::to_value(&error).ok());
    match error.reason().kind() {
        ErrorKind::NotFound => ErrorData::resource_not_found(message, data),
        ErrorKind::InvalidInput => ErrorData::invalid_params(message, data),
        _ => ErrorData::internal_error(message, data),
    }
}
