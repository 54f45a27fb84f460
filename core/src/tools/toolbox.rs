//! The operations on offer to a model, and the one way to call them.

use std::sync::Arc;

use serde::Deserialize;

use super::catalog::OPERATIONS;
use super::conversation::{Conversation, ToolboxConfig};
use super::handler::{Caller, Context, Operation, Tool, Toolset};
use super::reply::{Answer, Outcome, ToolReply};
use super::schema::definition::definition;
use super::schema::{self, Format};
use crate::cancel::Cancel;
use crate::edit::forms::EditFields;
use crate::error::catching;
use crate::input::{self, Value};
use crate::json::with_escaped_controls;
use crate::store::{AppStore, OnConflict};
use crate::text::quote::{nearest, quote};
use crate::workspace::{ModelPolicyOptions, Workspace};
use crate::{Cause, Edit, Error, Result, Unit};

/// An operation that has a tool.
type EnabledTool = (&'static Operation, &'static Tool);

fn offers() -> impl Iterator<Item = EnabledTool> {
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

/// What a [`Toolbox`] takes besides its store and its [`ToolboxOptions`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolboxExtras {
    /// The files that the tools work on.
    #[serde(skip)]
    pub workspace: Option<Workspace>,
    /// The causes whose suggestions are applied at once. `similar` and `moved` are never taken.
    pub apply_suggestions: Vec<Cause>,
    /// The most characters of a file, a list or a search in one answer; 30,000 by default.
    pub max_characters: Option<usize>,
    /// What the app tools' offsets count; code points by default.
    pub unit: Unit,
    /// Globs of the files that the tools may show and change though they may hold secrets, such as `.env`.
    pub allow_secrets: Vec<String>,
    /// Whether the tools take a path that leads through a symlink, as they do by default.
    pub follow_links: Option<bool>,
    /// Offer `open_app`, which only an MCP server can show.
    #[serde(skip)]
    pub(crate) shows_apps: bool,
}

/// The tools for one model: their definitions, and a call that answers every refusal too.
///
/// It remembers what it has shown of each file, and its clones share that.
#[derive(Clone, Debug)]
pub struct Toolbox {
    store: Option<AppStore>,
    workspace: Option<Workspace>,
    tools: Vec<EnabledTool>,
    options: ToolboxOptions,
    conversation: Arc<Conversation>,
    unit: Unit,
    shows_apps: bool,
}

impl Toolbox {
    /// A toolbox with the text tools and, given a store, the tools for its apps.
    ///
    /// # Errors
    /// A name in `options.tools` that is no tool, or one that cannot run with this store and these options.
    pub fn new(store: Option<AppStore>, options: ToolboxOptions) -> Result<Self> {
        Self::with(store, options, ToolboxExtras::default())
    }

    /// The same with more. Given a workspace, the tools for its files take the text tools' place.
    ///
    /// # Errors
    /// Those of [`Self::new`], and a cause that may not be applied unseen.
    pub fn with(store: Option<AppStore>, mut options: ToolboxOptions, extras: ToolboxExtras) -> Result<Self> {
        let ToolboxExtras {
            workspace,
            apply_suggestions: applied,
            max_characters,
            unit,
            allow_secrets,
            follow_links,
            shows_apps,
        } = extras;
        let reach = ModelPolicyOptions { allow_secrets, follow_links };
        let workspace = workspace.map(|workspace| workspace.for_model(&reach)).transpose()?;
        if applied.iter().any(|cause| matches!(cause, Cause::Similar | Cause::Moved | Cause::AlreadyApplied))
        {
            return Err(Error::invalid(
                "`apply_suggestions` never takes \"similar\", \"moved\" or \"already_applied\": only the model can tell if those are right.",
            ));
        } else if max_characters == Some(0) {
            return Err(Error::invalid("`max_characters` must be 1 or more."));
        }
        options.read_only |= store.is_none() && workspace.as_ref().is_some_and(Workspace::is_read_only);
        let mut config = ToolboxConfig {
            applied,
            offers_accept: false,
            offers_read: false,
            max_characters: max_characters.unwrap_or(30_000),
            is_shared: false,
        };
        let mut toolbox = Self {
            store: store.map(|store| store.for_model(unit, super::apps::check_text)),
            unit,
            shows_apps,
            workspace,
            tools: Vec::new(),
            options,
            conversation: Conversation::new(config.clone()).into(),
        };
        let chosen = toolbox.options.tools.as_ref();
        for name in chosen.into_iter().flatten() {
            let found = offers().find(|(operation, _)| operation.name == name);
            toolbox.check_runs(found.ok_or_else(|| unknown_tool(name, offers()))?)?;
        }
        let is_chosen = |(operation, tool): EnabledTool| match (chosen, tool.toolset) {
            (_, Toolset::Shown) => shows_apps,
            (Some(names), _) => names.iter().any(|name| name == operation.name),
            (None, Toolset::Text) => toolbox.workspace.is_none(),
            (None, Toolset::Suggestions) => toolbox.workspace.is_some(),
            (None, toolset) => !matches!(toolset, Toolset::Provider | Toolset::AppExtras),
        };
        toolbox.tools =
            offers().filter(|&offer| is_chosen(offer) && toolbox.check_runs(offer).is_ok()).collect();
        [config.offers_accept, config.offers_read] =
            ["accept_suggestion", "read_file"].map(|name| toolbox.names().any(|own| own == name));
        Ok(Self { conversation: Conversation::new(config).into(), ..toolbox })
    }

    fn check_runs(&self, (operation, tool): EnabledTool) -> Result<()> {
        // Anthropic's tools read too, and refuse only their other commands.
        let only_writes =
            operation.access.writes() && (tool.toolset != Toolset::Provider || operation.method.is_some());
        let obstacle = match tool.toolset {
            Toolset::Shown if !self.shows_apps => "needs an MCP host, and `serve --apps`",
            toolset if toolset.needs_store() && self.store.is_none() => "needs a store, and none was given",
            Toolset::Files | Toolset::Provider if self.workspace.is_none() => {
                "needs a workspace, and none was given"
            }
            Toolset::Suggestions if self.store.is_none() && self.workspace.is_none() => {
                "needs a workspace or a store, and none was given"
            }
            _ if only_writes && self.options.read_only => "writes, and these tools are read-only",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("The tool `{}` {obstacle}.", operation.name)))
    }

    /// The same tools for another model, who has been shown nothing yet; or for any number that cannot be told apart.
    #[cfg(feature = "cli")]
    pub(crate) fn for_another(&self, is_shared: bool) -> Self {
        Self {
            conversation: Conversation::new(ToolboxConfig { is_shared, ..self.conversation.config.clone() })
                .into(),
            ..self.clone()
        }
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.conversation.config.is_shared
    }

    /// The tool of this name, or why it is not on offer.
    pub(crate) fn offer(&self, name: &str) -> Result<EnabledTool> {
        let is_named = |(operation, _): &EnabledTool| operation.name == name;
        self.tools.iter().copied().find(is_named).ok_or_else(|| {
            let obstacle = offers().find(is_named).and_then(|offer| self.check_runs(offer).err());
            obstacle.unwrap_or_else(|| unknown_tool(name, self.tools.iter().copied()))
        })
    }

    /// The store, if its apps can be opened.
    #[cfg(feature = "cli")]
    pub(crate) fn shown_store(&self) -> Option<&AppStore> {
        self.store.as_ref().filter(|_| self.shows_apps)
    }

    /// The names of the tools on offer.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.tools.iter().map(|(operation, _)| operation.name)
    }

    /// The tools on offer, as a provider takes them.
    pub fn definitions(&self, format: Format) -> Vec<serde_json::Value> {
        let define = |(operation, tool): &EnabledTool| {
            let mut defined = definition(operation, tool, format, self.unit);
            let fields = defined.pointer_mut("/inputSchema/properties").filter(|_| self.is_shared());
            if let Some(fields) = fields.filter(|_| {
                ["write_file", "str_replace_based_edit_tool", "str_replace_editor"].contains(&operation.name)
            }) {
                fields["version"] = serde_json::json!({"type": "string", "description": "To replace a file: the version that its read showed, if any."});
            }
            defined
        };
        self.tools.iter().map(define).collect()
    }

    /// Runs a tool on its arguments as JSON text, and gives its data. A refusal is an answer too.
    pub fn call(&self, name: &str, arguments: &str) -> Answer {
        self.run_json(name, arguments, None, None).answer()
    }

    /// The same, but gives what the model should read. With the id that its provider gave the call, a
    /// resend is applied once.
    pub fn reply(&self, name: &str, arguments: &str, call_id: Option<&str>) -> ToolReply {
        self.run_json(name, arguments, call_id, None).reply()
    }

    pub(crate) fn run_json(
        &self,
        name: &str,
        arguments: &str,
        call_id: Option<&str>,
        cancel: Option<&Cancel>,
    ) -> Outcome {
        let json = if arguments.trim().is_empty() { "{}".into() } else { with_escaped_controls(arguments) };
        match Value::from_json(&json, "The arguments' text") {
            Ok(arguments) => self.run(name, &arguments, call_id, cancel),
            Err(error) => Outcome(Err(error)),
        }
    }

    /// A write gives up if `cancel` is set before it has its turn.
    pub(crate) fn run(
        &self,
        name: &str,
        arguments: &Value<'_>,
        call_id: Option<&str>,
        cancel: Option<&Cancel>,
    ) -> Outcome {
        let (operation, tool) = match self.offer(name) {
            Ok(offer) => offer,
            Err(error) => return Outcome(Err(error)),
        };
        let cancellable = self.store.as_ref().zip(cancel).map(|(store, cancel)| store.cancelled_by(cancel));
        let context = Context {
            store: cancellable.as_ref().or(self.store.as_ref()),
            workspace: self.workspace.as_ref(),
            text: "",
            actor: self.options.actor.as_deref(),
            on_conflict: self.options.on_conflict,
            is_read_only: self.options.read_only,
            unit: self.unit,
            conversation: Some(&self.conversation),
            call_id,
            cancel,
        };
        self.set_under_way(true);
        let outcome = catching(|| (tool.handler.run)(&context, arguments, Caller::Model(operation.access)));
        self.set_under_way(false);
        Outcome(outcome)
    }

    /// Counts a call in or out. A host that hands calls to threads does so from the moment it gets
    /// one until it answers, so that those of one turn count as overlapping however fast each is.
    pub(crate) fn set_under_way(&self, is_under_way: bool) {
        // Unknown callers' calls overlap by chance.
        if !self.is_shared() {
            self.set_batch_under_way(is_under_way);
        }
    }

    /// The same for calls that were sent together, and so are one caller's.
    pub(crate) fn set_batch_under_way(&self, is_under_way: bool) {
        if is_under_way { self.conversation.state().enter() } else { self.conversation.state().leave() }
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
    input::parse_edits(&Value::Text(json.to_owned()))
}

fn unknown_tool(name: &str, tools: impl Iterator<Item = EnabledTool>) -> Error {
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
