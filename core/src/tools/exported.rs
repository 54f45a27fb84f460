//! A conversation as JSON that a host keeps. It is a stored format, and holds no file's text.

use serde::{Deserialize, Serialize};

use super::context::Context;
use super::conversation::Conversation;
use super::conversation::state::Event;
use crate::Result;
use crate::json::to_json;
use crate::text::hash::sha256;
use crate::workspace::HistoryId;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Exported {
    format: u32,
    history: Option<HistoryId>,
    files: Vec<Event>,
    apps: Vec<Event>,
    /// Of the rest as it is written here, so that a host may reorder or respace the JSON.
    checksum: String,
}

impl Exported {
    fn checksum(&self) -> String {
        sha256(to_json(&(self.format, &self.history, &self.files, &self.apps)).as_bytes())[..32].to_owned()
    }
}

pub(super) fn export(context: &Context<'_>, [files, apps]: [Vec<Event>; 2]) -> Result<String> {
    let history = context.workspace.map(|workspace| workspace.history_id()).transpose()?;
    let exported = Exported { format: FORMAT, history, files, apps, checksum: String::new() };
    Ok(to_json(&Exported { checksum: exported.checksum(), ..exported }))
}

/// Makes `json` the conversation's state. If it is damaged or foreign, the conversation has forgotten all.
pub(super) fn restore(context: &Context<'_>, conversation: &Conversation, json: &str) -> Result<()> {
    let exported = serde_json::from_str::<Exported>(json.trim_start_matches('\u{FEFF}')).ok();
    let exported = exported.filter(|own| own.format == FORMAT && own.checksum == own.checksum());
    let history = exported.as_ref().and_then(|own| own.history.as_ref());
    let is_own =
        context.workspace.zip(history).map(|(workspace, id)| workspace.has_history(id)).transpose()?;
    let (files, apps) = exported.map(|own| (own.files, own.apps)).unwrap_or_default();
    conversation.files.replace(if is_own == Some(true) { files } else { vec![Event::Forgot] })?;
    conversation.apps.replace(apps)
}
