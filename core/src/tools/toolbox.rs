//! The tools that one model is offered, and the one way to call them.

use std::sync::Arc;

use serde::Deserialize;

use super::catalog;
use super::context::{AppStore, Context};
use super::conversation::{Conversation, InFlight, ToolboxConfig};
use super::reply::{Answer, ToolOutcome, ToolReply};
use super::schema::Format;
use super::schema::definition::definition;
use super::tool::{Access, Needs, Offered, Tool};
use crate::cancel::Cancel;
use crate::error::catching;
use crate::input::Value;
use crate::json::with_escaped_controls;
use crate::text::quote::{nearest, quote};
use crate::workspace::{ModelPolicyOptions, OnConflict, Workspace};
use crate::{Cause, Error, Result, Unit};

/// What a [`Toolbox`] offers, and what it decides for the model.
#[derive(Clone, Debug, Default, Deserialize)]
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
}

/// The tools for one model: their definitions, and a call that returns a refusal as an answer.
///
/// It remembers what it has shown of each file, and its clones share that.
#[derive(Clone, Debug)]
pub struct Toolbox {
    resources: Resources,
    tools: Vec<&'static Tool>,
    conversation: Arc<Conversation>,
    actor: Option<String>,
    on_conflict: Option<OnConflict>,
    unit: Unit,
}

/// What decides whether a tool can run.
#[derive(Clone, Debug)]
struct Resources {
    store: Option<AppStore>,
    workspace: Option<Workspace>,
    has_viewer: bool,
    is_read_only: bool,
}

impl Resources {
    fn check(&self, tool: &Tool) -> Result<()> {
        let obstacle = match tool.needs {
            Needs::Viewer if !self.has_viewer => "needs an MCP host, and `serve --apps`",
            Needs::Store | Needs::Viewer if self.store.is_none() => "needs a store, and none was given",
            Needs::Workspace if self.workspace.is_none() => "needs a workspace, and none was given",
            Needs::StoreOrWorkspace if self.store.is_none() && self.workspace.is_none() => {
                "needs a workspace or a store, and none was given"
            }
            _ if tool.access == Access::Write && self.is_read_only => "writes, and these tools are read-only",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("The tool `{}` {obstacle}.", tool.name)))
    }

    /// The tools with these names, or else the default ones.
    fn choose(&self, names: Option<&[String]>) -> Result<Vec<&'static Tool>> {
        for name in names.into_iter().flatten() {
            self.check(catalog::find(name).ok_or_else(|| unknown_tool(name, catalog::tools()))?)?;
        }
        let is_chosen = |tool: &Tool| match (names, tool.offered) {
            _ if tool.needs == Needs::Viewer => true,
            (Some(names), _) => names.iter().any(|name| name == tool.name),
            (None, Offered::Always) => true,
            (None, Offered::WithWorkspace) => self.workspace.is_some(),
            (None, Offered::WithoutWorkspace) => self.workspace.is_none(),
            (None, Offered::OnlyIfNamed) => false,
        };
        Ok(catalog::tools().filter(|tool| is_chosen(tool) && self.check(tool).is_ok()).collect())
    }
}

impl Toolbox {
    /// A toolbox for a store's apps and the files of `options.workspace`. Without a workspace, it has the text tools too.
    ///
    /// # Errors
    /// A name in `options.tools` that is not a tool, or is one that cannot run with this store and these options.
    /// A cause in `options.apply_suggestions` that only the model can judge.
    pub fn new(store: Option<AppStore>, options: ToolboxOptions) -> Result<Self> {
        Self::build(store, options, false)
    }

    /// With `has_viewer` it also offers `open_app`, which only an MCP server can show.
    pub(crate) fn build(store: Option<AppStore>, options: ToolboxOptions, has_viewer: bool) -> Result<Self> {
        let ToolboxOptions {
            actor,
            on_conflict,
            apply_suggestions: applied,
            unit,
            allow_secrets,
            follow_links,
            ..
        } = options;
        let policy = ModelPolicyOptions { allow_secrets, follow_links };
        let workspace = options.workspace.map(|workspace| workspace.for_model(&policy)).transpose()?;
        if applied.iter().any(|cause| matches!(cause, Cause::Similar | Cause::Moved | Cause::AlreadyApplied))
        {
            return Err(Error::invalid(
                "`apply_suggestions` never takes \"similar\", \"moved\" or \"already_applied\": only the model can tell if those are right.",
            ));
        } else if options.max_characters == Some(0) {
            return Err(Error::invalid("`max_characters` must be 1 or more."));
        }
        #[cfg(feature = "store")]
        let store = store.map(|store| store.for_model(unit, super::apps::check_text));
        let is_read_only =
            options.read_only || store.is_none() && workspace.as_ref().is_some_and(Workspace::is_read_only);
        let resources = Resources { store, workspace, has_viewer, is_read_only };
        let tools = resources.choose(options.tools.as_deref())?;
        let offers = |name| tools.iter().any(|tool| tool.name == name);
        let config = ToolboxConfig {
            applied,
            offers_accept: offers("accept_suggestion"),
            offers_read: offers("read_file"),
            max_characters: options.max_characters.unwrap_or(30_000),
            is_shared: false,
        };
        Ok(Self {
            resources,
            tools,
            conversation: Conversation::new(config).into(),
            actor,
            on_conflict,
            unit,
        })
    }

    /// The same tools with a new conversation: for one model or, if `is_shared`, for any number of anonymous callers.
    #[cfg(feature = "cli")]
    pub(crate) fn for_another(&self, is_shared: bool) -> Self {
        let config = ToolboxConfig { is_shared, ..self.conversation.config.clone() };
        Self { conversation: Conversation::new(config).into(), ..self.clone() }
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.conversation.config.is_shared
    }

    /// The tool of this name, or why it is not offered.
    pub(crate) fn tool(&self, name: &str) -> Result<&'static Tool> {
        self.tools.iter().copied().find(|tool| tool.name == name).ok_or_else(|| {
            let obstacle = catalog::find(name).and_then(|tool| self.resources.check(tool).err());
            obstacle.unwrap_or_else(|| unknown_tool(name, self.tools.iter().copied()))
        })
    }

    /// The store, if its apps can be opened.
    #[cfg(feature = "cli")]
    pub(crate) fn shown_store(&self) -> Option<&AppStore> {
        self.resources.store.as_ref().filter(|_| self.resources.has_viewer)
    }

    /// The names of the tools that are offered.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.tools.iter().map(|tool| tool.name)
    }

    /// The tools that are offered, as a provider takes them.
    pub fn definitions(&self, format: Format) -> Vec<serde_json::Value> {
        let define = |tool: &&Tool| {
            let mut defined = definition(tool, format, self.unit);
            // An anonymous caller proves that it has read a file by sending its version back.
            if self.is_shared()
                && ["write_file", "str_replace_based_edit_tool", "str_replace_editor"].contains(&tool.name)
                && let Some(fields) = defined.pointer_mut("/inputSchema/properties")
            {
                fields["version"] = serde_json::json!({"type": "string", "description": "To replace a file: the version that its read showed, if any."});
            }
            defined
        };
        self.tools.iter().map(define).collect()
    }

    /// Runs a tool on its arguments as JSON text, and returns its data. A refusal is an answer too.
    pub fn call(&self, name: &str, arguments: &str) -> Answer {
        self.run_json(name, arguments, None, None).answer()
    }

    /// Runs a tool, and returns what the model should read. With the id that the provider gave the call, a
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
    ) -> ToolOutcome {
        let json = if arguments.trim().is_empty() { "{}".into() } else { with_escaped_controls(arguments) };
        match Value::from_json(&json, "The arguments' text") {
            Ok(arguments) => self.run(name, &arguments, call_id, cancel),
            Err(error) => ToolOutcome(Err(error)),
        }
    }

    /// A write is abandoned if `cancel` is set before it gets the lock.
    pub(crate) fn run(
        &self,
        name: &str,
        arguments: &Value<'_>,
        call_id: Option<&str>,
        cancel: Option<&Cancel>,
    ) -> ToolOutcome {
        let store = self.resources.store.as_ref();
        #[cfg(feature = "store")]
        let cancellable = store.zip(cancel).map(|(store, cancel)| store.cancelled_by(cancel));
        #[cfg(feature = "store")]
        let store = cancellable.as_ref().or(store);
        let context = Context {
            store,
            workspace: self.resources.workspace.as_ref(),
            conversation: &self.conversation,
            actor: self.actor.as_deref(),
            on_conflict: self.on_conflict,
            is_read_only: self.resources.is_read_only,
            unit: self.unit,
            call_id,
            cancel,
        };
        // The calls of anonymous callers overlap only by chance.
        let _in_flight = (!self.is_shared()).then(|| self.in_flight());
        ToolOutcome(
            self.tool(name)
                .and_then(|tool| catching(|| (tool.handler.run)(&context, arguments, tool.access))),
        )
    }

    /// Counts a call as in flight. A host that hands calls to threads does so from the moment it gets one until it
    /// answers, so that the calls of one turn share their line numbers however fast each is.
    pub(crate) fn in_flight(&self) -> InFlight {
        InFlight::new(&self.conversation)
    }
}

fn unknown_tool(name: &str, tools: impl Iterator<Item = &'static Tool>) -> Error {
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
