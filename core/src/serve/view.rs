//! The tool `app_view`, by which a running app's page reaches its data. A model is not meant to call it.
//!
//! It is no tool of the toolbox, since a person's clicks must neither wait for a model's calls nor count among them.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::calls::Calls;
use crate::tools::Answer;
use crate::tools::apps::view_requests::{self, Rights};
use crate::{Error, Result};

pub(super) const NAME: &str = "app_view";

pub(super) fn definition() -> Value {
    json!({
        "name": NAME,
        "description": "Only for the page of an open app. Use the data tools instead.",
        "inputSchema": {
            "type": "object",
            "properties": { "app": { "type": "string" }, "key": { "type": "string" }, "request": { "type": "object" } },
            "required": ["app", "request"],
        },
        "annotations": { "openWorldHint": false },
        "_meta": { "ui": { "visibility": ["app"] } },
    })
}

pub(super) fn answer(calls: &Calls, arguments: &str) -> Answer {
    #[derive(Deserialize)]
    struct Arguments<'a> {
        app: String,
        key: Option<String>,
        #[serde(borrow)]
        request: &'a RawValue,
    }
    let answer = || -> Result<Answer> {
        let Arguments { app, key, request } = serde_json::from_str(arguments)
            .map_err(|error| Error::invalid(format!("The arguments cannot be read: {error}.")))?;
        // A host may offer this tool to its model too, which never sees the key, and so cannot skip an approval.
        let rights = match calls.toolbox.is_read_only() {
            true => Rights::Read("This server is read-only."),
            false if calls.needs_approval && key.as_ref() != Some(&calls.view_key) => {
                Rights::Read("This view is from before the server started. Open the app again.")
            }
            false => Rights::Write,
        };
        let store =
            calls.toolbox.shown_store().ok_or_else(|| Error::invalid("This needs `serve --apps`."))?;
        Ok(view_requests::answer(store, &app, request.get(), rights))
    };
    answer().unwrap_or_else(Answer::from)
}
