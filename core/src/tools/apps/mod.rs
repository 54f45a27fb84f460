//! The tools for a store's apps. Each applies the toolbox's overrides to its request, and bounds the size of its answer.

pub(super) mod data;
#[cfg(feature = "cli")]
pub(super) mod open;
pub(super) mod symbols;
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) mod view;
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) mod view_requests;

use schemars::JsonSchema;
use serde::Serialize;

use self::symbols::{AppRead, OutlineChoice, app_outline};
use super::artifacts::{self, Artifact};
use super::context::{Context, Envelope, Output};
use super::conversation::state::State;
use super::conversation::suggestion::PendingSuggestion;
use super::files::request::with_suggestions;
use crate::blobs::BlobAccess;
use crate::change::abridge::abridge;
use crate::input::With;
use crate::json::name_of;
use crate::store::*;
use crate::text::quote::cut;
use crate::{AnyEdit, Error, Result};

/// Code points of text in one answer, unless the call chose its own span.
const MOST_TEXT: usize = 30_000;
const MOST_ROWS: usize = 100;
const DESCRIPTION_BYTES: usize = 300;

impl Context<'_> {
    pub(super) fn store(&self) -> Result<&AppStore> {
        self.store.ok_or_else(|| Error::invalid("This tool needs a store."))
    }

    /// Whether this command id was derived from the call's id, and not sent by the model.
    fn is_of_call(&self, command_id: &str) -> bool {
        self.call
            .id
            .as_ref()
            .and_then(|id| command_id.strip_prefix(&*cut(id, 200)))
            .is_some_and(|rest| rest.starts_with('#'))
    }
}

/// An answer that says whether it was truncated.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Bounded{T}")]
pub(super) struct Bounded<T> {
    #[serde(flatten)]
    answer: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

fn bounded<T>(answer: T, note: Option<String>) -> Result<Bounded<T>> {
    Ok(Bounded { answer, truncated: note.is_some().then_some(true), note })
}

fn rows(limit: Option<usize>) -> usize {
    limit.unwrap_or(MOST_ROWS).min(MOST_ROWS)
}

pub(super) fn list_apps(context: &Context<'_>, request: ListApps) -> Result<Bounded<AppList>> {
    let limit = rows(request.limit);
    let mut list = context.store()?.list_apps(&ListApps { limit: Some(limit + 1), ..request })?;
    let mut notes = Vec::new();
    if list.apps.len() > limit {
        list.apps.truncate(limit);
        notes.extend(
            list.apps.last().map(|last| format!("There are more apps: send `after` \"{}\".", last.name)),
        );
    }
    if list.apps.iter().any(|app| app.description.len() > DESCRIPTION_BYTES) {
        list.apps
            .iter_mut()
            .for_each(|app| app.description = cut(&app.description, DESCRIPTION_BYTES).into_owned());
        notes.push("Long descriptions are cut.".to_owned());
    }
    bounded(list, (!notes.is_empty()).then(|| notes.join(" ")))
}

pub(super) fn get_app(
    context: &Context<'_>,
    With(mut request, choice): With<GetApp, OutlineChoice>,
) -> Result<Bounded<AppRead>> {
    request.symbol.take_if(|symbol| symbol.is_empty());
    if choice.outline {
        let (outline, note) = app_outline(context.store()?, &request, MOST_TEXT)?;
        return bounded(AppRead::Outline(outline), note);
    }
    let chose_span =
        request.length.or(request.end_line).is_some() || request.node.is_some() || request.symbol.is_some();
    let part = context.store()?.get_app_cut(&request, (!chose_span).then_some(MOST_TEXT))?;
    let note = match &part {
        AppPart::Window(AppWindow { version, window, .. }) if !chose_span => window.next_offset.map(|next| {
            format!(
                "This is only {} {} to {next} of {}. To read on, send `offset` {next} and `version` {version}, or `outline` for its symbols. \
                 Do not save this part as the whole; change the app with `edit_app`.",
                context.config.unit.plural(), window.offset, window.total
            )
        }),
        _ => None,
    };
    let mut answer = bounded(AppRead::Part(part), note)?;
    let app = LoadApp { name: request.name, version: request.version };
    if context.config.offers_errors
        && context.store()?.app_errors(&app).is_ok_and(|own| !own.errors.is_empty())
    {
        let note = "This version had uncaught errors when it ran: `app_errors` lists them.";
        answer.note = Some(answer.note.map_or(note.to_owned(), |own| format!("{own} {note}")));
    }
    Ok(answer)
}

pub(super) fn search_app(context: &Context<'_>, request: SearchApp) -> Result<Bounded<AppMatches>> {
    let mut result =
        context.store()?.search_app(&SearchApp { limit: Some(rows(request.limit)), ..request })?;
    let found = &mut result.found;
    let mut room = MOST_TEXT;
    let fitting = found
        .matches
        .iter()
        .take_while(|next| {
            room.checked_sub(next.length + next.context.len()).map(|left| room = left).is_some()
        })
        .count();
    let next = found
        .matches
        .get(fitting)
        .map(|next| format!(" The next is at `offset` {}, `length` {}.", next.offset, next.length));
    found.matches.truncate(fitting);
    let note = format!(
        "These are the first {fitting} of {} matches.{} Narrow the query, or read with `get_app`.",
        found.total,
        next.unwrap_or_default()
    );
    let is_cut = fitting < found.total;
    bounded(result, is_cut.then_some(note))
}

pub(super) fn app_history(context: &Context<'_>, request: AppHistory) -> Result<Bounded<History>> {
    let limit = rows(request.limit);
    let mut page = context.store()?.app_history(&AppHistory { limit: Some(limit + 1), ..request })?;
    let has_more = page.history.len() > limit;
    page.history.truncate(limit);
    let oldest = page.history.last().map(|entry| entry.version).filter(|_| has_more);
    bounded(page, oldest.map(|version| format!("There are earlier versions: send `before` {version}.")))
}

pub(super) fn diff_app(context: &Context<'_>, request: DiffApp) -> Result<Bounded<AppDiff>> {
    let mut result = context.store()?.diff_app(&request)?;
    let note = cut_diff(&mut result.diff)
        .map(|note| format!("{note} Read each version with `get_app` for the rest."));
    bounded(result, note)
}

fn cut_diff(diff: &mut String) -> Option<String> {
    let size = Some(diff.chars().count()).filter(|&size| size > MOST_TEXT)?;
    *diff = abridge(diff, MOST_TEXT);
    Some(format!("The diff is cut down from {size} code points, and is no patch."))
}

pub(super) fn check_text(slot: Slot, old: &str, new: &str) -> Result<()> {
    match (old != new).then(|| artifacts::find(slot.file_name(), old, new)).flatten() {
        Some(Artifact::Certain(rest)) => Err(Error::invalid(format!("`{}` {rest}", name_of(slot)))),
        _ => Ok(()),
    }
}

pub(super) fn save_app(context: &Context<'_>, request: SaveApp) -> Result<Receipt> {
    if request.ui.as_deref() == Some("") {
        return Err(Error::invalid(
            "`ui` is empty, which would blank the app. Send its whole source, or leave `ui` out to keep it.",
        ));
    }
    let SaveApp { ui, manifest, skill, description, clear, expected_version, .. } = &request;
    let command_id = context
        .command_id(request.command_id.clone(), &(ui, manifest, skill, description, clear, expected_version));
    let actor = context.actor(request.actor.clone());
    once(context, command_id, |command_id| {
        context.store()?.save_app(&SaveApp { actor: actor.clone(), command_id, ..request.clone() })
    })
}

/// Makes a write under its `command_id`. A provider may reuse a call id for a new call, so an id derived from one
/// replays its first receipt only while that version is still in effect.
fn once(
    context: &Context<'_>,
    command_id: Option<String>,
    mut write: impl FnMut(Option<String>) -> Result<Receipt>,
) -> Result<Receipt> {
    let (mut receipt, store) = (write(command_id.clone())?, context.store()?);
    let is_in_place = |Receipt { name, version, .. }: &Receipt| {
        let history =
            store.app_history(&AppHistory { name: name.clone(), limit: Some(1), ..AppHistory::default() });
        let undo = UndoApp { name: name.clone(), version: *version, dry_run: true, ..UndoApp::default() };
        history.is_ok_and(|page| page.history.first().is_some_and(|latest| latest.version == *version))
            || store.undo_app(&undo).is_ok_and(|trial| trial.diff.is_some_and(|diff| !diff.is_empty()))
    };
    let Some(id) = command_id.filter(|id| context.is_of_call(id)) else { return Ok(receipt) };
    while receipt.replayed && !is_in_place(&receipt) {
        receipt = write(Some(format!("{id}#{}", receipt.version)))?;
    }
    Ok(receipt)
}

/// A receipt that says whether its diff was truncated.
#[derive(Serialize, JsonSchema)]
#[schemars(with = "Receipt")]
pub(super) struct EditReceipt {
    #[serde(flatten)]
    receipt: Receipt,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
}

pub(super) fn edit_app(context: &Context<'_>, request: EditApp) -> Result<EditReceipt> {
    let command_id =
        context.command_id(request.command_id, &(&request.edits, request.expected_version, request.slot));
    // A proposal has an id of its own.
    if command_id.is_none() && context.capture.is_none() {
        return Err(Error::invalid(
            "`command_id` is missing. Send a new unique id, such as a UUID, and the same one if you resend this edit.",
        ));
    }
    let on_conflict = context.config.on_conflict.unwrap_or(request.on_conflict);
    let request = EditApp { actor: context.actor(request.actor), on_conflict, command_id, ..request };
    let refusal = match edit_as_sent(context, &request) {
        Err(refusal) => refusal,
        done => return done,
    };
    let as_edit = |edit| if let AnyEdit::Edit(edit) = edit { Some(edit) } else { None };
    let corrected = with_suggestions(request.edits.clone(), &refusal, as_edit).map(|edits| {
        // The model may yet send its own correction under the first id.
        let command_id = request.command_id.as_ref().map(|id| format!("{}#corrected", cut(id, 900)));
        EditApp { edits, command_id, ..request }
    });
    let retry = |corrected: &EditApp, adjusted: String| {
        let mut done = edit_as_sent(context, corrected)?;
        done.receipt.note =
            Some(done.receipt.note.map_or(adjusted.clone(), |note| format!("{note} {adjusted}")));
        Ok(done)
    };
    context.retry_or_offer(refusal, corrected, retry, |corrected, _| Some(PendingSuggestion::App(corrected)))
}

/// Applies the suggestion with this id.
pub(super) fn accept(context: &Context<'_>, id: &str, request: &EditApp) -> Result<Output> {
    let receipt = edit_as_sent(context, request)?;
    if context.capture.is_none() && !request.dry_run {
        accepted(context, id, &request.app, request.expected_version);
    }
    Ok(Output::new(Envelope::of_write(receipt), None))
}

/// After one suggestion for a version of an app was accepted, the others are behind, and so will be rebased.
pub(super) fn accepted(context: &Context<'_>, id: &str, app: &str, version: Option<u64>) {
    let rebase = |other: &mut PendingSuggestion| match other {
        PendingSuggestion::App(other) if (&*other.app, other.expected_version) == (app, version) => {
            std::mem::replace(&mut other.on_conflict, OnConflict::Rebase) != OnConflict::Rebase
        }
        _ => false,
    };
    if context.config.on_conflict != Some(OnConflict::Fail) {
        // The write is made. If this fails, the others are only refused.
        let _ = context
            .call
            .conversation
            .apps
            .update(BlobAccess::Write, |state: &mut State| state.accepted(id, rebase));
    }
}

fn edit_as_sent(context: &Context<'_>, request: &EditApp) -> Result<EditReceipt> {
    // A model that cannot choose to rebase must not be told to.
    let may_rebase = context.config.on_conflict.is_none();
    let mut places = None;
    let mut receipt = once(context, request.command_id.clone(), |command_id| {
        let again = (command_id != request.command_id).then(|| EditApp { command_id, ..request.clone() });
        let made = context.store()?.edit_app_advising(again.as_ref().unwrap_or(request), may_rebase)?;
        places = made.1;
        Ok(made.0)
    })?;
    let is_all = |edit: &crate::Edit| matches!(edit, crate::Edit::String(edit) if edit.replace_all);
    if let Some(places) = places.filter(|_| request.edits.iter().any(is_all)) {
        receipt.note =
            Some(format!("{} {}", receipt.note.unwrap_or_default(), super::reply::write::replaced(places)));
    }
    with_cut_diff(receipt)
}

fn with_cut_diff(mut receipt: Receipt) -> Result<EditReceipt> {
    let cut = receipt.diff.as_mut().and_then(cut_diff);
    if let Some(cut) = &cut {
        receipt.note = Some(format!("{} {cut}", receipt.note.unwrap_or_default()));
    }
    Ok(EditReceipt { receipt, truncated: cut.map(|_| true) })
}

pub(super) fn restore_app(context: &Context<'_>, request: RestoreApp) -> Result<Receipt> {
    let command_id = context
        .command_id(request.command_id.clone(), &("restore", request.version, request.expected_version));
    let request = RestoreApp { actor: context.actor(request.actor), ..request };
    once(context, command_id, |command_id| {
        context.store()?.restore_app(&RestoreApp { command_id, ..request.clone() })
    })
}

pub(super) fn delete_app(context: &Context<'_>, request: DeleteApp) -> Result<Receipt> {
    let command_id = context.command_id(request.command_id.clone(), &("delete", request.expected_version));
    let request = DeleteApp { actor: context.actor(request.actor), ..request };
    once(context, command_id, |command_id| {
        context.store()?.delete_app(&DeleteApp { command_id, ..request.clone() })
    })
}

pub(super) fn undo_app(context: &Context<'_>, request: UndoApp) -> Result<EditReceipt> {
    let command_id =
        context.command_id(request.command_id.clone(), &("undo", request.version, request.expected_version));
    let request = UndoApp { actor: context.actor(request.actor), ..request };
    with_cut_diff(once(context, command_id, |command_id| {
        context.store()?.undo_app(&UndoApp { command_id, ..request.clone() })
    })?)
}

pub(super) fn app_errors(context: &Context<'_>, request: LoadApp) -> Result<AppErrors> {
    context.store()?.app_errors(&request)
}
