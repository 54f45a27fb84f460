//! Outlines and symbols in the app tools.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::change::endings::{final_ending, with_endings_of};
use crate::input::{self, Mode, Value};
use crate::plan::repeated_lines;
use crate::store::{AppPart, AppStore, EditApp, GetApp, LoadApp, Slot};
use crate::syntax::{self, Symbols};
use crate::text::quote::quote;
use crate::{AnyEdit, Edit, Error, OutlineSymbol, Problem, Reason, Result, Unit, WindowOptions, read_window};

#[derive(Deserialize, JsonSchema)]
pub(in crate::tools) struct OutlineChoice {
    /// List the symbols instead, from start_line on.
    #[serde(default)]
    pub(in crate::tools) outline: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(in crate::tools) enum AppRead {
    Part(AppPart),
    Outline(AppOutline),
}

/// The symbols of a text slot.
#[derive(Serialize, JsonSchema)]
pub(in crate::tools) struct AppOutline {
    /// The app.
    name: String,
    /// The version that was read.
    version: u64,
    /// In order.
    symbols: Vec<OutlineSymbol>,
}

fn symbols_of(
    store: &AppStore,
    name: &str,
    version: Option<u64>,
    slot: Slot,
) -> Result<(u64, String, Symbols)> {
    let app = store.load_app(&LoadApp { name: name.to_owned(), version })?;
    let text = if slot == Slot::Ui { app.ui } else { app.skill.unwrap_or_default() };
    syntax::symbols(slot.file_name(), &text).map(|symbols| (app.version, text, symbols))
}

/// As many symbols as fit in `room` characters, and a note of any that are missing.
pub(in crate::tools) fn app_outline(
    store: &AppStore,
    request: &GetApp,
    mut room: usize,
) -> Result<(AppOutline, Option<String>)> {
    let (version, _, all) = symbols_of(store, &request.name, request.version, request.slot)?;
    let mut symbols = all.outline().symbols;
    let outer = request
        .symbol
        .as_ref()
        .map(|name| all.find(name))
        .transpose()?
        .map(|outer| outer.lines.start..=outer.lines.end - 1);
    let within = outer.unwrap_or(request.start_line.unwrap_or(1)..=request.end_line.unwrap_or(usize::MAX));
    symbols.retain(|symbol| within.contains(&symbol.start_line));
    let fits =
        |symbol: &&OutlineSymbol| room.checked_sub(symbol.name.len() + 70).map(|left| room = left).is_some();
    let rest = symbols.split_off(symbols.iter().take_while(fits).count());
    let note =
        rest.first().map(|next| format!("There are more symbols: send `start_line` {}.", next.start_line));
    Ok((AppOutline { name: request.name.clone(), version, symbols }, note.or(all.note())))
}

/// The schema of `edit_app`, whose edits may name a symbol.
pub(in crate::tools) fn edit_schema(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = generator.subschema_for::<EditApp>();
    if let Some(fields) = schema.pointer_mut("/properties/edits/items/properties") {
        fields["symbol"] = serde_json::json!({"type": "string", "description": "Replaces its lines."});
    }
    schema
}

/// Reads the arguments of `edit_app`. An edit of a symbol becomes the RANGE edit of its lines at `expected_version`.
pub(in crate::tools) fn read_edit(store: &AppStore, unit: Unit, sent: &Value<'_>) -> Result<EditApp> {
    let refusal = match input::read(sent, Mode::Lenient) {
        Err(refusal) if !refusal.problems().is_empty() => refusal,
        read => return read,
    };
    let Value::Object(fields) = sent.expand().unwrap_or_else(|| sent.clone()) else { return Err(refusal) };
    let (edits, mut rest): (Vec<_>, Vec<_>) =
        fields.into_iter().partition(|(key, _)| input::field_for(key, &["edits"], Mode::Lenient).is_some());
    let Ok(input::Edits { edits }) =
        input::read_of::<AnyEdit, input::Edits<AnyEdit>>(&Value::Object(edits), Mode::Lenient)
    else {
        return Err(refusal);
    };
    rest.push(("edits".to_owned(), Value::List(Vec::new())));
    let (request, mut parsed) = (input::read::<EditApp>(&Value::Object(rest), Mode::Lenient)?, None);
    let convert = |(index, edit)| -> Result<Edit> {
        let edit = match edit {
            AnyEdit::Edit(edit) => return Ok(edit),
            AnyEdit::Symbol(edit) => edit,
            _ => return Err(refusal.clone()),
        };
        let (_, text, symbols) = match &mut parsed {
            Some(parsed) => parsed,
            None => parsed.insert(symbols_of(store, &request.app, request.expected_version, request.slot)?),
        };
        let of_edit = |reason: Reason, message: &str| {
            Error::of_edits(vec![Problem::new(index, reason, message.to_owned())], 1)
        };
        let lines = &symbols
            .find_to_edit(&edit.symbol)
            .map_err(|own| of_edit(own.reason(), own.cause_alone()))?
            .lines;
        let (start_line, end_line) = (Some(lines.start), Some(lines.end - 1));
        let window =
            read_window(text, &WindowOptions { start_line, end_line, unit, ..WindowOptions::default() })?;
        let all: Vec<_> = crate::text::lines::lines(text).collect();
        if let Some((_, line)) =
            repeated_lines(lines, [&window.text, &edit.new_string], |number| all.get(number - 1).copied())
        {
            let message = format!(
                "the new text repeats {}, which is just outside the symbol. Leave that out.",
                quote(line)
            );
            return Err(of_edit(Reason::InvalidRange, &message));
        }
        let ending = final_ending(&window.text)
            .filter(|_| !edit.new_string.is_empty() && final_ending(&edit.new_string).is_none());
        Ok(window
            .replace_with(with_endings_of(&window.text, None, &edit.new_string) + ending.unwrap_or_default())
            .into())
    };
    Ok(EditApp { edits: edits.into_iter().enumerate().map(convert).collect::<Result<_>>()?, ..request })
}
