//! What follows a refusal whose problems all have a suggestion, for files and for apps.

use super::context::Context;
use super::conversation::state::Event;
use super::conversation::suggestion::PendingSuggestion;
use crate::blobs::BlobAccess;
use crate::json::name_of;
use crate::{Error, Result};

impl Context<'_> {
    /// Takes a refusal, and its request with the suggestions in place if every problem has one.
    ///
    /// If the toolbox applies all of those causes at once, `retry` makes the corrected request, with a note for the
    /// model. Otherwise the refusal is returned, and what `keep` gives waits for `accept_suggestion`.
    pub(super) fn retry_or_offer<Request, T>(
        &self,
        mut refusal: Error,
        corrected: Option<Request>,
        retry: impl FnOnce(&Request, String) -> Result<T>,
        keep: impl FnOnce(Request, &Error) -> Option<PendingSuggestion>,
    ) -> Result<T> {
        let Some(corrected) = corrected else { return Err(refusal) };
        if let Some(note) = self.adjustment_note(&refusal) {
            return retry(&corrected, note).or(Err(refusal));
        }
        if self.config.offers_accept
            && !self.is_preview()
            && let Some(pending) = keep(corrected, &refusal)
        {
            let (id, conversation) = (pending.id(), &self.call.conversation);
            let saved = match pending {
                PendingSuggestion::Files(..) => &conversation.files,
                #[cfg(feature = "store")]
                PendingSuggestion::App(_) => &conversation.apps,
            };
            // If it cannot be saved, the refusal shows the text to send instead.
            let recorded = saved.update(BlobAccess::Write, |state| {
                state.record(Event::Suggestion(id.clone(), pending.clone()))
            });
            refusal.0.suggestion_id = recorded.ok().map(|()| id);
        }
        Err(refusal)
    }

    /// None unless the option `apply_suggestions` has the cause of every problem.
    fn adjustment_note(&self, refusal: &Error) -> Option<String> {
        let applied = &self.config.applied;
        let causes =
            refusal.problems().iter().map(|problem| problem.cause.filter(|cause| applied.contains(cause)));
        let mut causes: Vec<_> = causes.collect::<Option<_>>()?;
        causes.sort_unstable();
        causes.dedup();
        let names: Vec<_> = causes.into_iter().map(name_of).collect();
        Some(format!(
            "Your old text differed from the file ({}), and the edit was adjusted to match.",
            names.join(", ")
        ))
    }
}
