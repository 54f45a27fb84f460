//! `edit_app`: resolves edits against a version, and rebases them over later versions if asked to.

use std::cell::{Cell, RefCell};

use super::{Revision, broken_script};
use crate::change::ChangeSet;
use crate::diagnose::MissContext;
use crate::edit::intent::{Intents, Span};
use crate::idempotency::WriteOrigin;
use crate::json::name_of;
use crate::messages::MessageTerms;
use crate::plan::{self, ExecuteOptions, RefusalContext, execute, refuse};
use crate::store::history::Timeline;
use crate::store::history::entry::WriteOutcome;
use crate::store::history::state::{Content, State};
use crate::store::{Action, AppStore, EditApp, OnConflict, Receipt, Slot, refusals};
use crate::text::Text;
use crate::{Edit, Error, LineEndings, Result, Unit, limits};

const READ_AGAIN: &str = "Read the place again with `get_app`, and make the edits against what is there now.";
const OR_REBASE: &str =
    " Or resend them unchanged with `on_conflict` \"rebase\", which merges edits to other parts.";

impl AppStore {
    /// Changes one text slot by all of the edits or none.
    pub fn edit_app(&self, request: &EditApp) -> Result<Receipt> {
        self.edit_app_advising(request, true).map(|(receipt, _)| receipt)
    }

    /// Like `edit_app`, but a conflict suggests rebasing only if `may_rebase`. Also returns how many spans were
    /// changed, unless the request is a resend.
    pub(crate) fn edit_app_advising(
        &self,
        request: &EditApp,
        may_rebase: bool,
    ) -> Result<(Receipt, Option<usize>)> {
        let EditApp {
            app,
            edits,
            expected_version,
            command_id,
            actor,
            slot,
            on_conflict,
            dry_run,
            line_endings,
        } = request;
        if *slot == Slot::Manifest {
            return Err(Error::invalid(
                "`slot` must be \"ui\" or \"skill\". Replace a manifest with `save_app`.",
            ));
        } else if edits.is_empty() {
            return Err(Error::invalid("`edits` is empty. Send at least one edit."));
        }
        plan::check_edits(edits)?;
        let origin = WriteOrigin::new(command_id, actor)?;
        let options =
            ExecuteOptions { unit: self.unit, limit: limits::SLOT_BYTES, line_endings: *line_endings };
        let span_count = Cell::new(None);
        let count = |revision: &Revision| {
            span_count.set(revision.edit.as_ref().map(|(_, change)| change.splices().len()))
        };
        let plan = |timeline: &mut Timeline<'_>| timeline.edit(request, options, may_rebase).inspect(count);
        if *dry_run {
            return Ok((self.dry_run(app, plan)?, span_count.get()));
        }
        let kind = if *line_endings == LineEndings::Exact { "edit" } else { "edit-document" };
        // The same offsets in another unit are another request.
        let has_offsets = edits.iter().any(|edit| matches!(edit, Edit::Range(_)));
        let kind = if self.unit != Unit::Codepoint && has_offsets {
            &format!("{kind}-{}", name_of(self.unit))
        } else {
            kind
        };
        let receipt = self.write(app, origin, &(kind, edits, expected_version, slot, on_conflict), plan)?;
        Ok((receipt, span_count.get()))
    }
}

impl Timeline<'_> {
    fn edit(&mut self, request: &EditApp, options: ExecuteOptions, may_rebase: bool) -> Result<Revision> {
        let (slot, head) = (request.slot, self.live_entry(None)?);
        let expected =
            request.expected_version.ok_or_else(|| refusals::version_required(self.name(), head.version))?;
        let (before, intents) = (self.state(&head)?, Intents::of(&request.edits));
        let change = if expected == head.version {
            self.resolve(&before, expected, slot, &intents, options)?
        } else if !(self.log.oldest..head.version).contains(&expected) {
            return Err(self.conflict(expected, slot, READ_AGAIN)?);
        } else if request.on_conflict == OnConflict::Rebase {
            self.rebase_edits(expected, &before, slot, intents, options)?
        } else {
            let advice = [READ_AGAIN, if may_rebase { OR_REBASE } else { "" }].concat();
            return Err(self.conflict(expected, slot, &advice)?);
        };
        let mut after = before.clone();
        after.0[slot as usize] = Some(Content::edited(before.text(slot), before.size(slot), &change));
        let outcome = WriteOutcome {
            size: after.size(slot),
            prev_size: Some(before.size(slot)),
            applied: request.edits.len(),
            rebased_from: (expected != head.version).then_some(expected),
            ..WriteOutcome::default()
        };
        Ok(Revision { edit: Some((slot, change)), ..Revision::new(Action::Edit, before, after, outcome) })
    }

    /// Runs the edits against one version's text, and diagnoses any that do not match.
    fn resolve(
        &mut self,
        state: &State,
        version: u64,
        slot: Slot,
        intents: &Intents<'_>,
        options: ExecuteOptions,
    ) -> Result<ChangeSet> {
        let text = state.text(slot);
        execute(Text::Utf8(text), intents, options).map_err(|error| {
            let timeline = RefCell::new(self);
            let history = |span: &Span<'_>| {
                timeline.borrow_mut().trace_span(span, options.unit, slot, version, text.len()).ok()?
            };
            let terms = MessageTerms { reader: "`get_app` or `search_app`", ..MessageTerms::OWN };
            let earlier =
                || timeline.borrow_mut().past_versions(slot, version, text.len()).unwrap_or_default();
            let surroundings = MissContext { earlier: &earlier, ..MissContext::NONE };
            let broken = |old: &str, new: &str| (slot == Slot::Ui).then(|| broken_script(old, new))?;
            let context = RefusalContext { terms, history: &history, surroundings, broken: &broken };
            refuse(Text::Utf8(text), intents, error, options, &context)
        })
    }

    /// Resolves the edits against version `expected`, and rebases the result onto `now`.
    fn rebase_edits(
        &mut self,
        expected: u64,
        now: &State,
        slot: Slot,
        mut intents: Intents<'_>,
        options: ExecuteOptions,
    ) -> Result<ChangeSet> {
        let conflict = |timeline: &mut Self, why: &str| {
            let advice = format!("The edits cannot be merged: {why}. {READ_AGAIN}");
            Err(timeline.conflict(expected, slot, &advice)?)
        };
        let base = self.entry_at(expected)?;
        if base.is_delete() {
            return conflict(self, &format!("version {expected} deleted the app"));
        }
        let then = self.state(&base)?;
        let change = self.resolve(&then, expected, slot, &intents, options)?;
        let over_writes = |changes| self.rebase(changes, slot, expected);
        plan::rebase([then.text(slot), now.text(slot)], change, &mut intents, options, over_writes)?
            .or_else(|why| conflict(self, &why))
    }
}
