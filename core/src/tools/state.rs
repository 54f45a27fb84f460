//! [`Toolbox::state`].

use super::accept::{AcceptSuggestion, accept_suggestion};
use super::call::Origin;
use super::context::Context;
use super::conversation::state::{Event, State};
use super::conversation::suggestion::{Guard, PendingSuggestion};
use super::exported::export;
use super::files::request::{WriteCall, WriteRequest};
use super::toolbox::Toolbox;
use crate::change::text_diff::fine_hunks;
use crate::input::Value;
use crate::text::hash::span_hash;
use crate::text::offsets::size;
use crate::workspace::{EditFile, FileAction, FileDiff, OnConflict, Operation};
use crate::{RangeEdit, Result, Unit};

impl Toolbox {
    /// Its conversation as small JSON, for the option `state` of a toolbox that shares no disk with this one.
    ///
    /// # Errors
    /// The workspace or the store cannot be read.
    pub fn state(&self) -> Result<String> {
        self.with_context(&self.begin(None, &Value::Null, Origin::default()), |context| {
            let events = |saved: &super::conversation::saved::Saved| {
                saved.refresh()?;
                let lasting = |event| match event {
                    Event::BeforeTurn(..) | Event::Learnt(..) => None,
                    Event::Suggestion(id, suggestion) => {
                        Some(Event::Suggestion(id.clone(), without_old_text(context, id, suggestion)?))
                    }
                    event => Some(event),
                };
                Ok(saved.read(State::events).into_iter().filter_map(lasting).collect())
            };
            let conversation = &context.call.conversation;
            export(context, [events(&conversation.files)?, events(&conversation.apps)?])
        })
    }
}

/// The same suggestion as edits of hashed ranges, which quote nothing. None if it no longer applies, or does more than edit.
fn without_old_text(
    context: &Context<'_>,
    id: String,
    suggestion: PendingSuggestion,
) -> Option<PendingSuggestion> {
    let captured = context.capturing(true, |context| accept_suggestion(context, AcceptSuggestion { id })).1?;
    let is_edit = |file: &FileDiff| file.action == FileAction::Edited && file.old_mode == file.new_mode;
    captured.files.iter().all(is_edit).then_some(())?;
    Some(match suggestion {
        PendingSuggestion::Files(call, guards) => {
            let edit = |file: &FileDiff| {
                let edit = EditFile::new(&file.path, range_edits(file, Unit::Codepoint)?);
                Some(Operation::Edit(EditFile {
                    expected_sha256: file.old_sha256.clone(),
                    on_conflict: OnConflict::Rebase,
                    ..edit
                }))
            };
            let request = WriteRequest::Operations(captured.files.iter().map(edit).collect::<Option<_>>()?);
            let guards = guards.into_iter().map(|guard| Guard { base: guard.sha256.clone(), ..guard });
            PendingSuggestion::Files(WriteCall { request, ..call }, guards.collect())
        }
        #[cfg(feature = "store")]
        PendingSuggestion::App(request) => {
            let super::plan::PlanTarget::App(plan) = captured.plan.target else { return None };
            let edits = range_edits(captured.files.first()?, context.config.unit)?
                .into_iter()
                .map(Into::into)
                .collect();
            PendingSuggestion::App(crate::store::EditApp {
                edits,
                expected_version: Some(plan.base),
                ..request
            })
        }
    })
}

fn range_edits(file: &FileDiff, unit: Unit) -> Option<Vec<RangeEdit>> {
    let (old, new, mut from, mut offset) = (file.old_text.as_ref()?, file.new_text.as_ref()?, 0, 0);
    let edit = |hunk: crate::change::token_diff::Hunk| {
        offset += size(&old[std::mem::replace(&mut from, hunk.old.start)..hunk.old.start], unit);
        let span = &old[hunk.old];
        RangeEdit {
            offset,
            length: size(span, unit),
            expect_hash: span_hash(span),
            new_string: new[hunk.new].to_owned(),
        }
    };
    Some(fine_hunks(old, new).into_iter().map(edit).collect())
}
