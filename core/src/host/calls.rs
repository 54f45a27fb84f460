//! Each public function and method, from a host's arguments to JSON.

use serde::Deserialize;

use crate::cancel::Cancel;
use crate::change::ChangeSet;
use crate::change::context;
use crate::change::text_diff::between;
use crate::change::unified::unified;
use crate::input::Mode::Strict;
use crate::input::{self, Edits, Value, With, read, read_guarded};
use crate::json::to_json;
use crate::store::AppStore;
use crate::text::Text;
use crate::tools::{self, Caller, Context, Format, Outcome, Toolbox, ToolboxExtras};
use crate::workspace::Workspace;
use crate::{DiffOptions, Edit, Error, Reason, Result, TextEdit, Unit, limits};

/// A refusal as the name of its exception class, its JSON, and its message without any diff.
pub fn describe(error: &Error) -> (&'static str, String, &str) {
    (
        class_of(error.reason()),
        to_json(error),
        if error.diff().is_some() { error.brief() } else { error.message() },
    )
}

pub(super) fn class_of(reason: Reason) -> &'static str {
    use crate::ErrorKind::*;
    match reason.kind() {
        InvalidInput => "InvalidInputError",
        GuardMismatch => "GuardMismatchError",
        Match => "MatchError",
        Conflict => "ConflictError",
        NotFound => "NotFoundError",
        Store => "StoreError",
        Internal => "GuardedEditsError",
    }
}

/// The refusal of an argument that should have been a well-formed string.
pub fn not_text(argument: &str, value: &Value<'_>) -> Error {
    match value.expand().as_ref().unwrap_or(value) {
        Value::Excess(excess) => excess.refuse(&format!("`{argument}`")),
        Value::BrokenText => Error::invalid(format!(
            "`{argument}` has a lone surrogate, which is half of a character. Send whole characters."
        )),
        other => Error::invalid(format!("`{argument}` must be a string, not {}.", other.describe())),
    }
}

/// The refusal of a toolbox's first argument.
pub fn not_a_store() -> Error {
    Error::invalid(
        "`store` must be an open AppStore, or null. A workspace goes after it, in the option `workspace`.",
    )
}

/// An options struct that can be read from a host's object.
pub trait Options: serde::de::DeserializeOwned {
    /// Reads it, refusing unknown fields and wrong types.
    fn read(options: &Value<'_>) -> Result<Self> {
        read(options, Strict)
    }
}

impl<T: serde::de::DeserializeOwned> Options for T {}

fn edits_argument(edits: Value<'_>) -> Value<'_> {
    Value::Object(vec![("edits".to_owned(), edits)])
}

/// Reads a list of guarded edits.
pub fn guarded_edits(edits: Value<'_>) -> Result<Vec<TextEdit>> {
    Ok(read_guarded::<Edits<TextEdit>>(&edits_argument(edits), Strict)?.edits)
}

/// Reads a list of RANGE and STRING edits.
pub fn mixed_edits(edits: Value<'_>) -> Result<Vec<Edit>> {
    Ok(read::<Edits<Edit>>(&edits_argument(edits), Strict)?.edits)
}

/// A result's `diff()`.
pub fn diff(original: Text<'_>, change: &ChangeSet, options: &DiffOptions) -> String {
    unified(&original.to_str(), &change.in_utf8(original), options)
}

/// A result's `applied`, as JSON.
pub fn applied(original: Text<'_>, change: &ChangeSet, unit: Unit) -> String {
    to_json(&change.applied(original, unit))
}

/// A result's `inverse()`, as JSON.
pub fn inverse(original: Text<'_>, change: &ChangeSet, unit: Unit) -> String {
    let (change, original) = (change.in_utf8(original), original.to_str());
    to_json(&context::guarded_edits(&change.apply(&original), &change.invert(&original), unit))
}

/// A result's `map_offset()`, from its `offset` and `unit`.
pub fn map_offset(original: Text<'_>, change: &ChangeSet, arguments: &Value<'_>) -> Result<usize> {
    #[derive(Deserialize)]
    struct Place {
        offset: usize,
        #[serde(default)]
        unit: Unit,
    }
    let Place { offset, unit } = read(arguments, Strict)?;
    crate::change::result::map_offset(original, change, offset, unit)
}

/// `edits_between`, as JSON.
pub fn edits_between(old: Text<'_>, new: Text<'_>, options: &Value<'_>) -> Result<String> {
    let tools::UnitOptions { unit } = read(options, Strict)?;
    limits::check_text("`old`", old).and(limits::check_text("`new`", new))?;
    Ok(to_json(&crate::edits_between(&old.to_str(), &new.to_str(), unit)?))
}

/// Where two texts differ, as JSON: the spans of the old one, then those of the new.
pub fn differences(old: &str, new: &str) -> String {
    let change = between(old, new);
    let [in_old, in_new] = [(change.invert(old), new), (change, old)]
        .map(|(change, text)| change.applied(Text::Utf8(text), Unit::Codepoint));
    let ends = |spans: Vec<crate::AppliedEdit>| {
        spans.iter().map(|span| [span.result_start, span.result_end]).collect()
    };
    to_json(&[in_old, in_new].map::<_, Vec<_>>(ends))
}

/// The function of this name that reads a text. `arguments` is an object of those after the text.
pub fn read_text(function: &str, text: Text<'_>, arguments: &Value<'_>) -> Result<String> {
    limits::check_text("The text", text)?;
    call(function, &Context { text: &text.to_str(), ..Context::default() }, arguments)
}

/// `parse_edits`, as JSON.
pub fn parse_edits(raw: &Value<'_>) -> Result<String> {
    let raw = raw.expand().unwrap_or_else(|| raw.clone());
    Ok(to_json(&input::parse_edits(&raw)?))
}

#[derive(Deserialize)]
struct Formatted {
    #[serde(default)]
    format: Format,
}

/// `edit_schema`, as JSON.
pub fn edit_schema(arguments: &Value<'_>) -> Result<String> {
    Ok(to_json(&tools::edit_schema(read::<Formatted>(arguments, Strict)?.format)))
}

/// A toolbox's `definitions`, as JSON.
pub fn definitions(toolbox: &Toolbox, arguments: &Value<'_>) -> Result<String> {
    Ok(to_json(&toolbox.definitions(read::<Formatted>(arguments, Strict)?.format)))
}

/// Makes a toolbox from its options.
pub fn toolbox(
    store: Option<AppStore>,
    workspace: Option<Workspace>,
    options: &Value<'_>,
) -> Result<Toolbox> {
    let With(options, extras) = input::read_with::<Edit, _, ToolboxExtras>(options, Strict)?;
    Toolbox::with(store, options, ToolboxExtras { workspace, ..extras })
}

/// The refusal of a toolbox's `workspace`.
pub fn not_a_workspace() -> Error {
    Error::invalid("`workspace` must be a Workspace, or be left out.")
}

/// A toolbox's `call` or, `as_text`, its `reply`; as JSON. The arguments are an object or JSON text.
pub fn call_tool(
    toolbox: &Toolbox,
    [name, arguments, call_id]: [&Value<'_>; 3],
    as_text: bool,
    cancel: Option<&Cancel>,
) -> String {
    let [own_name, own_id] = [name, call_id].map(|value| value.expand().unwrap_or_else(|| value.clone()));
    let call_id = if let Value::Text(id) = &own_id { Some(id.as_str()) } else { None };
    let outcome = match (&own_name, arguments.expand().as_ref().unwrap_or(arguments)) {
        _ if call_id.is_none() && !matches!(own_id, Value::Null) => {
            Outcome(Err(not_text("call_id", &own_id)))
        }
        (Value::Text(name), Value::Text(json)) => toolbox.run_json(name, json, call_id, cancel),
        (Value::Text(name), _) => toolbox.run(name, arguments, call_id, cancel),
        (other, _) => Outcome(Err(not_text("name", other))),
    };
    if as_text { to_json(&outcome.reply()) } else { outcome.answer().json }
}

/// Counts a call in as it is handed to a thread, or out as it is answered.
pub fn set_under_way(toolbox: &Toolbox, is_under_way: bool) {
    toolbox.set_under_way(is_under_way);
}

/// Whether adapters show a model the reply of the tool of this name, and not its data.
pub fn speaks_text(name: &str) -> bool {
    tools::speaks_text(name)
}

/// Whether the tool or the method of this name may have to wait for a lock.
pub fn writes(name: &str) -> bool {
    tools::writes(name)
}

/// The store's method of this name, as JSON.
pub fn call_store(store: &AppStore, method: &str, arguments: &Value<'_>) -> Result<String> {
    call(method, &Context { store: Some(store), ..Context::default() }, arguments)
}

/// The workspace's method of this name, as JSON. An adapter that reads for a model adds its toolbox's options as `reach`.
pub fn call_workspace(workspace: &Workspace, method: &str, arguments: &Value<'_>) -> Result<String> {
    if !tools::writes(method)
        && let Value::Object(mut fields) = arguments.expand().unwrap_or_else(|| arguments.clone())
        && let Some(at) = fields.iter().position(|(key, _)| key == "reach")
    {
        let narrowed = workspace.for_model(&read(&fields.remove(at).1, Strict)?)?;
        return call(
            method,
            &Context { workspace: Some(&narrowed), ..Context::default() },
            &Value::Object(fields),
        );
    }
    call(method, &Context { workspace: Some(workspace), ..Context::default() }, arguments)
}

/// In a child that has just been forked, the descriptors that hold its parent's locks.
#[cfg(not(target_family = "wasm"))]
pub fn inherited_locks() -> Vec<i32> {
    #[cfg(unix)]
    return crate::fs::lock::inherited();
    #[cfg(not(unix))]
    Vec::new()
}

/// A workspace's `files()`, as JSON.
pub fn files(workspace: &Workspace) -> Result<String> {
    Ok(to_json(&workspace.files()?))
}

fn call(name: &str, context: &Context<'_>, arguments: &Value<'_>) -> Result<String> {
    let unknown = || {
        Error::new(
            Reason::InternalError,
            format!("The binding called `{name}`, which the core does not have."),
        )
    };
    let handler = tools::find(name).and_then(|operation| operation.method.as_ref()).ok_or_else(unknown)?;
    (handler.run)(context, arguments, Caller::Program).map(|output| output.json)
}
