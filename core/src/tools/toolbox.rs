//! The operations on offer to a model, and the one way to call them.

use serde::Deserialize;

use super::catalog::OPERATIONS;
use super::definition::definition;
use super::operation::{Access, Caller, Context, Operation, Tool};
use super::schema::{self, Format};
use crate::edit::forms::EditFields;
use crate::error::catching;
use crate::input::{self, Value};
use crate::json::to_json;
use crate::store::{AppStore, OnConflict};
use crate::text::quote::{nearest, quote};
use crate::{Edit, Error, Reason, Result};

/// An operation that has a tool.
type Offer = (&'static Operation, &'static Tool);

fn offers() -> impl Iterator<Item = Offer> {
    OPERATIONS.iter().filter_map(|operation| Some((operation, operation.tool.as_ref()?)))
}

/// What a [`Toolbox`] offers and decides.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct ToolboxOptions {
    /// The names of the tools to offer; by default, all that can run.
    pub tools: Option<Vec<String>>,
    /// Leave out every tool that writes.
    pub read_only: bool,
    /// The `actor` of every write, whatever the model sends.
    pub actor: Option<String>,
    /// The `on_conflict` of every edit, whatever the model sends.
    pub on_conflict: Option<OnConflict>,
}

/// A tool's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answer {
    /// A JSON object with `ok`, to show to the model.
    pub json: String,
    /// Why the call was refused, if it was.
    pub refusal: Option<Reason>,
}

impl From<Error> for Answer {
    fn from(error: Error) -> Self {
        Self { json: to_json(&error), refusal: Some(error.reason()) }
    }
}

/// The tools for a model: their definitions, and a call that answers every refusal too.
#[derive(Clone, Debug)]
pub struct Toolbox {
    store: Option<AppStore>,
    tools: Vec<Offer>,
    options: ToolboxOptions,
}

impl Toolbox {
    /// A toolbox with the text tools and, given a store, the tools for its apps.
    ///
    /// # Errors
    /// A name in `options.tools` that is no tool, or one that cannot run with this store and these options.
    pub fn new(store: Option<AppStore>, options: ToolboxOptions) -> Result<Self> {
        let mut toolbox = Self { store, tools: Vec::new(), options };
        let chosen = toolbox.options.tools.as_ref();
        for name in chosen.into_iter().flatten() {
            let found = offers().find(|(operation, _)| operation.name == name);
            toolbox.check_runs(found.ok_or_else(|| unknown_tool(name, offers()))?.0)?;
        }
        let is_chosen = |own: &str| chosen.is_none_or(|names| names.iter().any(|name| name == own));
        toolbox.tools = offers()
            .filter(|(operation, _)| is_chosen(operation.name) && toolbox.check_runs(operation).is_ok())
            .collect();
        Ok(toolbox)
    }

    fn check_runs(&self, tool: &Operation) -> Result<()> {
        let obstacle = match tool.access {
            Access::Text => return Ok(()),
            _ if self.store.is_none() => "needs a store, and none was given",
            access if access.writes() && self.options.read_only => "writes, and these tools are read-only",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("The tool `{}` {obstacle}.", tool.name)))
    }

    /// The same tools, whose writes give up once `cancel` is set.
    #[cfg(any(feature = "cli", feature = "host"))]
    pub(crate) fn cancelled_by(&self, cancel: &crate::store::backend::Cancel) -> Self {
        Self { store: self.store.as_ref().map(|store| store.cancelled_by(cancel)), ..self.clone() }
    }

    /// The names of the tools on offer.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.tools.iter().map(|(operation, _)| operation.name)
    }

    /// The tools on offer, as a provider takes them.
    pub fn definitions(&self, format: Format) -> Vec<serde_json::Value> {
        self.tools.iter().map(|(operation, tool)| definition(operation, tool, format)).collect()
    }

    /// Runs a tool on its arguments as JSON text. A refusal is an answer too.
    pub fn call(&self, name: &str, arguments: &str) -> Answer {
        match Value::from_json(
            if arguments.trim().is_empty() { "{}" } else { arguments },
            "The arguments' text",
        ) {
            Ok(arguments) => self.answer(name, &arguments),
            Err(error) => error.into(),
        }
    }

    pub(crate) fn answer(&self, name: &str, arguments: &Value<'_>) -> Answer {
        let is_named = |(operation, _): &Offer| operation.name == name;
        let Some((operation, tool)) = self.tools.iter().copied().find(is_named) else {
            let obstacle =
                offers().find(is_named).and_then(|(operation, _)| self.check_runs(operation).err());
            return obstacle.unwrap_or_else(|| unknown_tool(name, self.tools.iter().copied())).into();
        };
        let ToolboxOptions { actor, on_conflict, .. } = &self.options;
        let context = Context {
            workspace: None,
            store: self.store.as_ref(),
            actor: actor.as_deref(),
            on_conflict: *on_conflict,
            ..Context::default()
        };
        let answered = catching(|| (tool.handler.run)(&context, arguments, Caller::Model(operation.access)));
        answered.map_or_else(Answer::from, |json| Answer { json, refusal: None })
    }
}

/// The JSON Schema of a list of RANGE and STRING edits, for a tool of your own.
pub fn edit_schema(format: Format) -> serde_json::Value {
    schema::input(schema::of_request(|generator| generator.subschema_for::<Vec<EditFields>>()), &[], format)
}

/// Reads RANGE and STRING edits as models send them: a list, one edit, or `{"edits": [...]}`.
///
/// # Errors
/// Every malformed edit, as one of [`Error::problems`].
pub fn parse_edits(json: &str) -> Result<Vec<Edit>> {
    input::parse_edits(&Value::from_json(json, "The list of edits")?)
}

fn unknown_tool(name: &str, tools: impl Iterator<Item = Offer>) -> Error {
    let names: Vec<_> = tools.map(|(operation, _)| operation.name).collect();
    let near = nearest(name, names.iter().copied())
        .map(|near| format!("; the nearest is `{near}`"))
        .unwrap_or_default();
    Error::invalid(format!(
        "There is no tool {} here{near}. The tools are {}.",
        quote(name),
        names.join(", ")
    ))
}
