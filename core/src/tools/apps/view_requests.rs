//! Answers a running app, within its reach.

use serde_json::value::RawValue;

use super::view::{Request, update};
use crate::error::catching;
use crate::json::to_json;
use crate::store::{AppStore, LoadApp};
use crate::text::quote::quote;
use crate::tools::reply::Answer;
use crate::tools::toolbox::{Toolbox, ToolboxOptions};
use crate::{Error, Reason};

const READS: [&str; 4] = ["data_list", "data_changes", "data_version", "data_collections"];
const WRITES: [&str; 4] = ["data_add_item", "data_update_item", "data_move_item", "data_delete_item"];

#[derive(Clone, Copy)]
pub(crate) enum Rights {
    Write,
    /// With the reason.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the server limits a view"))]
    Read(&'static str),
}

/// `request` is the JSON that the page of the app `name` has sent.
pub(crate) fn answer(store: &AppStore, name: &str, request: &str, rights: Rights) -> Answer {
    let answer = || {
        let request: Request = serde_json::from_str(request)
            .map_err(|error| Error::invalid(format!("The page's request cannot be read: {error}.")))?;
        let Some(tool) = &request.tool else {
            return Ok(Answer {
                json: to_json(&update(store, name, &request, matches!(rights, Rights::Write))?),
                refusal: None,
            });
        };
        let refuse = |why: String| Err(Error::unchanged(Reason::NotAllowed, why));
        match (WRITES.contains(&&**tool), rights) {
            (true, Rights::Read(why)) => return refuse(why.to_owned()),
            (false, _) if !READS.contains(&&**tool) => {
                return refuse(format!(
                    "An app cannot call {}. It has {}.",
                    quote(tool),
                    [READS, WRITES].concat().join(", ")
                ));
            }
            _ => store.load_app(&LoadApp { name: name.to_owned(), version: None })?,
        };
        let options = ToolboxOptions {
            tools: Some(vec![tool.clone()]),
            apps: Some(vec![name.to_owned()]),
            actor: Some("human".to_owned()),
            max_characters: Some(usize::MAX),
            ..ToolboxOptions::default()
        };
        Ok(Toolbox::new(Some(store.clone()), options)?
            .call(tool, request.arguments.as_deref().map_or("", RawValue::get)))
    };
    catching(answer).unwrap_or_else(Answer::from)
}
