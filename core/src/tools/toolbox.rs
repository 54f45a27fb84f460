//! The tools that one model is offered, and the one way to call them.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use serde::Deserialize;

use super::call::{Call, Origin, with_object};
use super::catalog;
use super::context::{AppStore, Config, Context, Output};
use super::conversation::Conversation;
use super::conversation::saved::Saved;
use super::exported;
use super::reply::{Answer, ToolOutcome, ToolReply};
use super::schema::Format;
use super::schema::definition::definition;
use super::tool::{Access, Needs, Offered, Tool};
use crate::blobs::Blobs;
use crate::error::catching;
use crate::fs::tree::locked;
use crate::input::Value;
use crate::text::quote::{nearest, quote};
use crate::workspace::{ModelPolicyOptions, OnConflict, Workspace};
use crate::{Cause, Error, Result, Unit};

/// How many named conversations a toolbox keeps loaded. The others are loaded again when they go on.
const LOADED: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// What a [`Toolbox`] offers, and what it decides for the model.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ToolboxOptions {
    /// The names of the tools to offer; by default, all that can run.
    pub tools: Option<Vec<String>>,
    /// Also offer the tools for the apps' data and errors.
    pub data: bool,
    /// The only apps that the tools may use, with the collections that those reach.
    pub apps: Option<Vec<String>>,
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
    /// Any name, under which the conversation is saved. Toolboxes with the same name are one conversation, in any process.
    pub conversation: Option<String>,
    /// The JSON that [`Toolbox::state`] gave, to go on from there.
    #[serde(skip)]
    pub state: Option<String>,
}

/// The tools for one model: their definitions, and a call that returns a refusal as an answer.
///
/// It remembers what it has shown of each file, and its clones share that.
#[derive(Clone, Debug)]
pub struct Toolbox {
    pub(super) resources: Resources,
    tools: Vec<&'static Tool>,
    config: Config,
    /// Its own conversation, and the name of that.
    conversation: Arc<Conversation>,
    name: Option<String>,
    /// Whether a name or a state was given, which then counts for more than a framework's name.
    has_own_conversation: bool,
    /// The option `state`, until the first call restores it. That needs the disk, which a constructor must not wait for.
    unrestored: Arc<Mutex<Option<String>>>,
    named: Arc<Mutex<LruCache<String, Arc<Conversation>>>>,
    /// The files that any conversation with an inferred name has seen.
    inferred: Arc<Saved>,
}

/// What decides whether a tool can run.
#[derive(Clone, Debug)]
pub(super) struct Resources {
    pub(super) store: Option<AppStore>,
    pub(super) workspace: Option<Workspace>,
    has_viewer: bool,
    #[cfg_attr(not(feature = "store"), expect(dead_code, reason = "data is in a store"))]
    has_data: bool,
    is_read_only: bool,
}

impl Resources {
    /// Those of the workspace, and those of the store.
    pub(super) fn blobs(&self) -> [Option<Arc<dyn Blobs>>; 2] {
        #[cfg(feature = "store")]
        let store = self.store.clone().map(|store| Arc::new(store) as _);
        #[cfg(not(feature = "store"))]
        let store = None;
        [self.workspace.clone().map(|workspace| Arc::new(workspace) as _), store]
    }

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
            #[cfg(feature = "store")]
            (None, Offered::WithData) => self.has_data,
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
        } else if options.conversation.as_deref() == Some("") {
            return Err(Error::invalid(
                "`conversation` is empty. Give each conversation a name of its own, or leave it out.",
            ));
        } else if store.is_none() && (options.data || options.apps.is_some()) {
            return Err(Error::invalid("`data` and `apps` need a store, and none was given."));
        }
        #[cfg(feature = "store")]
        let store = match (store.map(|store| store.for_model(unit, super::apps::check_text)), &options.apps) {
            (Some(store), Some(apps)) => Some(store.confined_to(apps)?),
            (store, _) => store,
        };
        let is_read_only =
            options.read_only || store.is_none() && workspace.as_ref().is_some_and(Workspace::is_read_only);
        let resources =
            Resources { store, workspace, has_viewer, has_data: options.data || has_viewer, is_read_only };
        let tools = resources.choose(options.tools.as_deref())?;
        let offers = |name| tools.iter().any(|tool| tool.name == name);
        let writes_files =
            |tool: &&Tool| tool.needs == Needs::Workspace && tool.access.writes() && tool.name != "memory";
        let config = Config {
            actor,
            on_conflict,
            unit,
            applied,
            max_characters: options.max_characters.unwrap_or(30_000),
            is_read_only,
            offers_accept: offers("accept_suggestion"),
            offers_read: offers("read_file"),
            offers_errors: offers("app_errors"),
            writes_only_memories: !tools.iter().any(writes_files),
        };
        let name = options.conversation;
        let conversation = name.as_ref().map_or_else(
            || Conversation::unnamed(false),
            |name| Conversation::named(name, resources.blobs(), None),
        );
        Ok(Self {
            // No conversation has this name.
            inferred: Conversation::named("", resources.blobs(), None).files.into(),
            resources,
            tools,
            config,
            conversation: conversation.into(),
            has_own_conversation: name.is_some() || options.state.is_some(),
            name,
            unrestored: Mutex::new(options.state).into(),
            named: Mutex::new(LruCache::sparse(LOADED)).into(),
        })
    }

    /// The same tools, for a server whose anonymous callers cannot be told apart.
    #[cfg(feature = "cli")]
    pub(crate) fn shared(self) -> Self {
        Self { conversation: Conversation::unnamed(true).into(), ..self }
    }

    /// The tool of this name, or why it is not offered.
    pub(crate) fn tool(&self, name: &str) -> Result<&'static Tool> {
        self.tools.iter().copied().find(|tool| tool.name == name).ok_or_else(|| {
            let obstacle = catalog::find(name).and_then(|tool| self.resources.check(tool).err());
            // A build without the store has no rows for its tools.
            let is_left_out = !cfg!(feature = "store")
                && name.split('_').any(|word| ["app", "apps", "data"].contains(&word));
            let left_out = || Error::invalid(format!("The tool `{name}` needs a store, and none was given."));
            obstacle
                .or(is_left_out.then(left_out))
                .unwrap_or_else(|| unknown_tool(name, self.tools.iter().copied()))
        })
    }

    /// The store, if its apps can be opened.
    #[cfg(feature = "cli")]
    pub(crate) fn shown_store(&self) -> Option<&AppStore> {
        self.resources.store.as_ref().filter(|_| self.resources.has_viewer)
    }

    #[cfg(feature = "cli")]
    pub(crate) fn is_read_only(&self) -> bool {
        self.config.is_read_only
    }

    /// The names of the tools that are offered.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.tools.iter().map(|tool| tool.name)
    }

    /// The tools that are offered, as a provider takes them.
    pub fn definitions(&self, format: Format) -> Vec<serde_json::Value> {
        let define = |tool: &&Tool| {
            let mut defined = definition(tool, format, self.config.unit);
            // An anonymous caller proves that it has read a file by sending its version back.
            if self.conversation.is_shared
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
        self.run_text(name, arguments, None).answer()
    }

    /// Runs a tool, and returns what the model should read. With the id that the provider gave the call, a
    /// resend is applied once.
    pub fn reply(&self, name: &str, arguments: &str, call_id: Option<&str>) -> ToolReply {
        self.run_text(name, arguments, call_id).reply()
    }

    fn run_text(&self, name: &str, arguments: &str, call_id: Option<&str>) -> ToolOutcome {
        let arguments = Value::Text(arguments.to_owned());
        self.run(&self.begin(Some(name), &arguments, Origin::of_id(call_id)), name, &arguments)
    }

    /// Takes a call in. It keeps its place among the calls of its conversation from now on, unless it has no `name`.
    pub(crate) fn begin(&self, name: Option<&str>, arguments: &Value<'_>, mut origin: Origin) -> Call {
        let conversation =
            origin.conversation.take().filter(|name| !name.is_empty() && !self.has_own_conversation);
        origin.may_be_renamed &= conversation.is_some() || origin.agent.is_some();
        let name_of_agent =
            |agent| crate::json::to_json(&(conversation.as_ref().or(self.name.as_ref()), agent));
        let conversation = match origin.agent.take().map(name_of_agent).or(conversation) {
            None => self.conversation.clone(),
            Some(name) => {
                // A sub-agent of a conversation without a name cannot be found again by another toolbox.
                let new = || match self.has_own_conversation && self.name.is_none() {
                    true => Conversation::unnamed(false).into(),
                    false => {
                        let inferred = origin.is_inferred.then(|| self.inferred.clone());
                        Conversation::named(&name, self.resources.blobs(), inferred).into()
                    }
                };
                locked(&self.named).get_or_insert_ref(&name, new).clone()
            }
        };
        Call::new(
            conversation,
            origin,
            name.and_then(catalog::find).map(|tool| (tool.access, tool.needs)),
            arguments,
        )
    }

    /// Runs a call, after those that it must follow.
    pub(crate) fn run(&self, call: &Call, name: &str, arguments: &Value<'_>) -> ToolOutcome {
        let outcome = ToolOutcome(self.with_context(call, |context| self.run_in(context, name, arguments)));
        call.finish();
        outcome
    }

    pub(super) fn run_in(&self, context: &Context<'_>, name: &str, arguments: &Value<'_>) -> Result<Output> {
        with_object(arguments, |arguments| {
            self.tool(name).and_then(|tool| (tool.handler.run)(context, arguments, tool.access))
        })
    }

    /// Waits until it is the call's turn. A write is abandoned if the call is cancelled before it gets the lock.
    pub(super) fn with_context<T>(
        &self,
        call: &Call,
        work: impl FnOnce(&Context<'_>) -> Result<T>,
    ) -> Result<T> {
        call.wait()?;
        #[cfg(feature = "store")]
        let store = &self.resources.store.as_ref().map(|store| store.cancelled_by(&call.cancel));
        #[cfg(not(feature = "store"))]
        let store = &self.resources.store;
        let remote = self.resources.workspace.as_ref().and_then(Workspace::for_call);
        let context = Context {
            store: store.as_ref(),
            workspace: remote.as_ref().or(self.resources.workspace.as_ref()),
            config: &self.config,
            call,
            capture: None,
        };
        catching(|| {
            self.restore(&context)?;
            work(&context)
        })
    }

    fn restore(&self, context: &Context<'_>) -> Result<()> {
        let mut unrestored = locked(&self.unrestored);
        if let Some(state) = &*unrestored {
            exported::restore(context, &self.conversation, state)?;
        }
        *unrestored = None;
        drop(unrestored);
        let Call { conversation, may_be_renamed, calls, .. } = context.call;
        if *may_be_renamed {
            conversation.files.inherit()?;
        }
        // A program may give one name to several runs, each of which starts with no messages.
        conversation.files.reach(calls, calls.len() == 1 && Arc::ptr_eq(conversation, &self.conversation))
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
