//! The tool `accept_suggestion`, for files and for apps.

use schemars::JsonSchema;
use serde::Deserialize;

use super::context::{Context, Output};
use super::conversation::saved::Saved;
use super::conversation::suggestion::PendingSuggestion;
use super::files::execute::Accepted;
use crate::text::quote::quote;
use crate::{Error, Result};

#[derive(Deserialize, JsonSchema)]
pub(super) struct AcceptSuggestion {
    pub(super) id: String,
}

pub(super) fn accept_suggestion(
    context: &Context<'_>,
    AcceptSuggestion { id }: AcceptSuggestion,
) -> Result<Output> {
    let find = |saved: &Saved| {
        saved.refresh().map(|()| {
            saved.read(|state| Some(state.suggestions.iter().find(|(own, _)| own == id.trim())?.1.clone()))
        })
    };
    let conversation = &context.call.conversation;
    let suggestion =
        find(&conversation.files)?.map_or_else(|| find(&conversation.apps), |found| Ok(Some(found)))?;
    match suggestion {
        None => Err(Error::invalid(format!(
            "No recent refusal gave the id {}. Send your edit again.",
            quote(&id)
        ))),
        #[cfg(feature = "store")]
        Some(PendingSuggestion::App(request)) => super::apps::accept(context, id.trim(), &request),
        Some(PendingSuggestion::Files(mut call, guards)) => {
            call.options.command_id = None;
            context.attempt(&call, &id, Some(&Accepted { id: id.trim(), guards: &guards }), None)
        }
    }
}
