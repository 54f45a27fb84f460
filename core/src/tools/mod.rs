//! The library's operations as tools for a model: their definitions, and one way to call them.
//!
//! ```
//! use guarded_edits::tools::{Format, Toolbox};
//!
//! let toolbox = Toolbox::new(None, Default::default())?;
//! assert_eq!(toolbox.definitions(Format::Anthropic)[1]["name"], "find_text");
//! let answer = toolbox.call("find_text", r#"{"text": "a b", "query": "b"}"#);
//! assert!(answer.refusal.is_none() && answer.json.contains(r#""offset":2"#));
//! # Ok::<(), guarded_edits::Error>(())
//! ```

mod catalog;
mod schema;
mod store_tools;
mod text_tools;

use serde::Deserialize;

use self::catalog::{Access, TOOLS, Tool};
use crate::error::catching;
use crate::input::{self, Value};
use crate::json::to_json;
use crate::store::backend::Cancel;
use crate::store::{AppStore, OnConflict};
use crate::text::quote::{nearest, quote};
use crate::{Edit, Error, Reason, Result};

/// The shape in which a provider takes tool definitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// The Model Context Protocol, with output schemas and annotations.
    #[default]
    Mcp,
    /// Anthropic's Messages API.
    Anthropic,
    /// OpenAI's Responses API, strict.
    Openai,
    /// OpenAI's Chat Completions API, strict.
    OpenaiChat,
    /// Gemini's function declarations.
    Gemini,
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

/// The one door for models.
#[derive(Clone, Debug)]
pub struct Toolbox {
    store: Option<AppStore>,
    tools: Vec<&'static Tool>,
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
            let tool = TOOLS
                .iter()
                .find(|tool| tool.name == name)
                .ok_or_else(|| unknown_tool(name, TOOLS.iter()))?;
            toolbox.check_runs(tool)?;
        }
        let is_chosen = |tool: &Tool| chosen.is_none_or(|names| names.iter().any(|name| name == tool.name));
        toolbox.tools =
            TOOLS.iter().filter(|tool| is_chosen(tool) && toolbox.check_runs(tool).is_ok()).collect();
        Ok(toolbox)
    }

    fn check_runs(&self, tool: &Tool) -> Result<()> {
        let obstacle = match tool.access {
            Access::Text => return Ok(()),
            _ if self.store.is_none() => "needs a store, and none was given",
            access if access.writes() && self.options.read_only => "writes, and these tools are read-only",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("The tool `{}` {obstacle}.", tool.name)))
    }

    /// The same tools, whose writes give up once `cancel` is set.
    pub(crate) fn cancelled_by(&self, cancel: &Cancel) -> Self {
        Self { store: self.store.as_ref().map(|store| store.cancelled_by(cancel)), ..self.clone() }
    }

    /// The names of the tools on offer.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.tools.iter().map(|tool| tool.name)
    }

    /// The tools on offer, as a provider takes them.
    pub fn definitions(&self, format: Format) -> Vec<serde_json::Value> {
        self.tools.iter().map(|tool| schema::definition(tool, format)).collect()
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
        let Some(tool) = self.tools.iter().find(|tool| tool.name == name) else {
            let obstacle =
                TOOLS.iter().find(|tool| tool.name == name).and_then(|tool| self.check_runs(tool).err());
            return obstacle.unwrap_or_else(|| unknown_tool(name, self.tools.iter().copied())).into();
        };
        match catching(|| (tool.run)(self, arguments)) {
            Ok(mut json) => {
                if !json.starts_with(r#"{"ok":"#) {
                    json.insert_str(1, r#""ok":true,"#);
                }
                if tool.access != Access::Text {
                    json.insert_str(json.len() - 1, r#","eot":"·eot""#);
                }
                Answer { json, refusal: None }
            }
            Err(error) => error.into(),
        }
    }
}

/// The JSON Schema of a list of RANGE and STRING edits, for a tool of your own.
pub fn edit_schema(format: Format) -> serde_json::Value {
    schema::input(schema::of_request::<Vec<crate::edit::forms::EditFields>>(), &[], format)
}

/// Reads RANGE and STRING edits as models send them: a list, one edit, or `{"edits": [...]}`.
///
/// # Errors
/// Every malformed edit, as one of [`Error::problems`].
pub fn parse_edits(json: &str) -> Result<Vec<Edit>> {
    input::parse_edits(&Value::from_json(json, "The list of edits")?)
}

pub(crate) fn uses_store(name: &str) -> bool {
    TOOLS.iter().any(|tool| tool.name == name && tool.access != Access::Text)
}

/// Whether a tool may have to wait for a lock.
pub(crate) fn writes(name: &str) -> bool {
    TOOLS.iter().any(|tool| tool.name == name && tool.access.writes())
}

fn unknown_tool<'a>(name: &str, tools: impl Iterator<Item = &'a Tool>) -> Error {
    let names: Vec<_> = tools.map(|tool| tool.name).collect();
    let near = nearest(name, names.iter().copied())
        .map(|near| format!("; the nearest is `{near}`"))
        .unwrap_or_default();
    Error::invalid(format!(
        "There is no tool {} here{near}. The tools are {}.",
        quote(name),
        names.join(", ")
    ))
}
