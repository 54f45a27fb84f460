//! The store's methods as tools: the toolbox's overrides going in, a bound on the size coming out.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Toolbox, to_json};
use crate::change::abridge::abridge;
use crate::input::Mode::Lenient;
use crate::input::{Value, read};
use crate::store::*;
use crate::text::quote::cut;
use crate::{Error, Result};

/// Code points of text in one answer, unless the call chose its own span.
const MOST_TEXT: usize = 30_000;
const MOST_ROWS: usize = 100;
const DESCRIPTION_BYTES: usize = 300;

/// An answer that says so if it was cut.
#[derive(Serialize, JsonSchema)]
pub(super) struct Bounded<T> {
    #[serde(flatten)]
    answer: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

fn bounded(answer: impl Serialize, note: Option<String>) -> Result<String> {
    Ok(to_json(&Bounded { answer, truncated: note.is_some().then_some(true), note }))
}

impl Toolbox {
    fn store(&self) -> Result<&AppStore> {
        self.store.as_ref().ok_or_else(|| Error::invalid("This tool needs a store."))
    }

    fn actor(&self, sent: Option<String>) -> Option<String> {
        self.options.actor.clone().or(sent)
    }
}

fn rows(limit: Option<usize>) -> usize {
    limit.unwrap_or(MOST_ROWS).min(MOST_ROWS)
}

pub(super) fn list_apps(toolbox: &Toolbox, arguments: &Value<'_>) -> Result<String> {
    let request: ListApps = read(arguments, Lenient)?;
    let limit = rows(request.limit);
    let mut list = toolbox.store()?.list_apps(&ListApps { limit: Some(limit + 1), ..request })?;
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

pub(super) fn get_app(toolbox: &Toolbox, arguments: &Value<'_>) -> Result<String> {
    let (store, request) = (toolbox.store()?, read::<GetApp>(arguments, Lenient)?);
    let chose_span = request.length.or(request.end_line).is_some() || request.node.is_some();
    if chose_span || request.slot == Slot::Manifest {
        return bounded(store.get_app(&request)?, None);
    }
    let start = GetApp {
        end_line: request.start_line,
        length: request.start_line.is_none().then_some(0),
        ..request.clone()
    };
    let AppPart::Window(AppWindow { version, window, .. }) = store.get_app(&start)? else {
        return bounded((), None);
    };
    let part = GetApp {
        version: Some(version),
        offset: Some(window.offset),
        length: Some(MOST_TEXT),
        start_line: None,
        ..request
    };
    let (next, total) = (window.offset + MOST_TEXT, window.total);
    let note = format!(
        "This is only code points {} to {next} of {total}. To read on, send `offset` {next} and `version` {version}. \
         Do not save this part as the whole; change the app with `edit_app`.",
        window.offset
    );
    bounded(store.get_app(&part)?, (next < total).then_some(note))
}

pub(super) fn search_app(toolbox: &Toolbox, arguments: &Value<'_>) -> Result<String> {
    let request: SearchApp = read(arguments, Lenient)?;
    let mut result =
        toolbox.store()?.search_app(&SearchApp { limit: Some(rows(request.limit)), ..request })?;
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

pub(super) fn app_history(toolbox: &Toolbox, arguments: &Value<'_>) -> Result<String> {
    let request: AppHistory = read(arguments, Lenient)?;
    let history =
        toolbox.store()?.app_history(&AppHistory { limit: Some(rows(request.limit)), ..request })?;
    let oldest = history.history.last().map(|entry| entry.version).filter(|&version| version > 1);
    bounded(history, oldest.map(|version| format!("There are earlier versions: send `before` {version}.")))
}

pub(super) fn diff_app(toolbox: &Toolbox, arguments: &Value<'_>) -> Result<String> {
    let mut result = toolbox.store()?.diff_app(&read(arguments, Lenient)?)?;
    let note = cut_diff(&mut result.diff)
        .map(|note| format!("{note} Read each version with `get_app` for the rest."));
    bounded(result, note)
}

fn cut_diff(diff: &mut String) -> Option<String> {
    let size = Some(diff.chars().count()).filter(|&size| size > MOST_TEXT)?;
    *diff = abridge(diff, MOST_TEXT);
    Some(format!("The diff is cut down from {size} code points, and is no patch."))
}

pub(super) fn save_app(toolbox: &Toolbox, arguments: &Value<'_>) -> Result<String> {
    let request: SaveApp = read(arguments, Lenient)?;
    if request.ui.as_deref() == Some("") {
        return Err(Error::invalid(
            "`ui` is empty, which would blank the app. Send its whole source, or leave `ui` out to keep it.",
        ));
    }
    Ok(to_json(&toolbox.store()?.save_app(&SaveApp { actor: toolbox.actor(request.actor), ..request })?))
}

pub(super) fn edit_app(toolbox: &Toolbox, arguments: &Value<'_>) -> Result<String> {
    let request: EditApp = read(arguments, Lenient)?;
    if request.command_id.is_none() {
        return Err(Error::invalid(
            "`command_id` is missing. Send a new unique id, such as a UUID, and the same one if you resend this edit.",
        ));
    }
    let on_conflict = toolbox.options.on_conflict.unwrap_or(request.on_conflict);
    let request = EditApp { actor: toolbox.actor(request.actor), on_conflict, ..request };
    let mut receipt = toolbox.store()?.edit_app(&request).map_err(|mut error| {
        // A model that cannot choose to rebase must not be told to.
        if toolbox.options.on_conflict.is_some() {
            error.0.message = error.0.message.replacen(OR_REBASE, "", 1);
        }
        error
    })?;
    let note = receipt
        .diff
        .as_mut()
        .and_then(cut_diff)
        .map(|cut| format!("{} {cut}", receipt.note.take().unwrap_or_default()));
    match note {
        Some(note) => Ok(to_json(&Bounded {
            answer: Receipt { note: Some(note), ..receipt },
            truncated: Some(true),
            note: None,
        })),
        None => Ok(to_json(&receipt)),
    }
}

pub(super) fn restore_app(toolbox: &Toolbox, arguments: &Value<'_>) -> Result<String> {
    let request: RestoreApp = read(arguments, Lenient)?;
    Ok(to_json(
        &toolbox.store()?.restore_app(&RestoreApp { actor: toolbox.actor(request.actor), ..request })?,
    ))
}

pub(super) fn delete_app(toolbox: &Toolbox, arguments: &Value<'_>) -> Result<String> {
    let request: DeleteApp = read(arguments, Lenient)?;
    Ok(to_json(&toolbox.store()?.delete_app(&DeleteApp { actor: toolbox.actor(request.actor), ..request })?))
}
