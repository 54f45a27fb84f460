//! What a row of the table of operations holds.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;

use super::conversation::Conversation;
use super::schema::Describe;
use crate::cancel::Cancel;
use crate::input::{Mode, Value};
use crate::json::to_json;
use crate::store::{AppStore, OnConflict};
use crate::text::hash::span_hash;
use crate::text::quote::cut;
use crate::workspace::Workspace;
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Operation {
    pub(crate) name: &'static str,
    pub(crate) access: Access,
    /// What Python's and Node's method or function of this name runs.
    pub(crate) method: Option<Handler>,
    /// What a model is offered: in a toolbox, over MCP and HTTP, and by `call`.
    pub(crate) tool: Option<Tool>,
}

/// What an operation touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Only its arguments.
    Text,
    Read,
    Write,
}

impl Access {
    pub(crate) fn writes(self) -> bool {
        self == Self::Write
    }
}

/// What a tool needs, and when it is offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Toolset {
    /// Nothing. It is offered unless there is a workspace.
    Text,
    Apps,
    /// A store, and to be named.
    AppExtras,
    /// A store, and a server that is to show its apps.
    Shown,
    Files,
    /// A workspace, and to be named: it does what our own do, in a provider's words.
    Provider,
    /// A workspace; or a store, and to be named.
    Suggestions,
}

impl Toolset {
    pub(crate) fn needs_store(self) -> bool {
        matches!(self, Self::Apps | Self::AppExtras | Self::Shown)
    }

    /// Whether adapters and MCP show a model its reply. The others' answers have always been JSON.
    pub(crate) fn speaks_text(self) -> bool {
        self != Self::Text && !self.needs_store()
    }
}

#[derive(Debug)]
pub(crate) struct Tool {
    pub(crate) toolset: Toolset,
    pub(super) description: &'static str,
    /// Fields that the request type leaves optional and a model must send.
    pub(crate) also_required: &'static [&'static str],
    pub(crate) handler: Handler,
}

/// A function from a request type to a result type, with the types erased. `handler!` makes one.
#[derive(Debug)]
pub(crate) struct Handler {
    pub(crate) request: Describe,
    pub(crate) result: Describe,
    pub(crate) run: fn(&Context<'_>, &Value<'_>, Caller) -> Result<Output>,
}

/// A result as JSON and, from a tool that has words of its own, as text.
pub(crate) struct Output {
    pub(crate) json: String,
    pub(super) text: Option<String>,
    /// An app for the person to see, and not the model.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the server shows one"))]
    pub(crate) app: Option<Box<crate::store::App>>,
}

impl Output {
    pub(super) fn of_read(result: impl Serialize, text: String) -> Self {
        Self { json: to_json(&Reply::new(result, Access::Read)), text: Some(text), app: None }
    }

    pub(super) fn of_write(result: impl Serialize) -> Self {
        Self { json: to_json(&Reply::new(result, Access::Write)), text: None, app: None }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Caller {
    #[cfg_attr(not(feature = "host"), expect(dead_code, reason = "only the bindings are one"))]
    Program,
    /// Its arguments are read leniently, and the result is wrapped as a [`Reply`].
    Model(Access),
}

/// What an operation works on, and what its toolbox decides for the model.
#[derive(Default)]
pub(crate) struct Context<'a> {
    pub(crate) store: Option<&'a AppStore>,
    pub(crate) workspace: Option<&'a Workspace>,
    /// The text that a host passes beside the arguments, so that it is not copied.
    pub(crate) text: &'a str,
    pub(crate) actor: Option<&'a str>,
    pub(crate) on_conflict: Option<OnConflict>,
    pub(crate) is_read_only: bool,
    /// That of the store's offsets.
    pub(crate) unit: crate::Unit,
    pub(crate) conversation: Option<&'a Conversation>,
    /// The framework's id of this call.
    pub(crate) call_id: Option<&'a str>,
    pub(crate) cancel: Option<&'a Cancel>,
}

impl Context<'_> {
    pub(super) fn store(&self) -> Result<&AppStore> {
        // Known to be none in WebAssembly, which lets the linker leave the store out.
        self.store
            .filter(|_| !cfg!(target_family = "wasm"))
            .ok_or_else(|| Error::invalid("This tool needs a store."))
    }

    pub(super) fn workspace(&self) -> Result<&Workspace> {
        self.workspace.ok_or_else(|| Error::invalid("This tool needs a workspace."))
    }

    pub(super) fn conversation(&self) -> Result<&Conversation> {
        self.conversation.ok_or_else(|| Error::invalid("This tool needs a toolbox."))
    }

    pub(super) fn check_cancelled(&self) -> Result<()> {
        self.cancel.map_or(Ok(()), Cancel::check)
    }

    /// Some providers number their calls anew in each turn, and a model cannot choose another id. So a
    /// call is a resend only if its request is the same too.
    pub(super) fn command_id(&self, sent: Option<String>, request: &impl Serialize) -> Option<String> {
        let of_call = |id: &str| format!("{}#{}", cut(id, 200), span_hash(&to_json(&(id, request))));
        sent.or_else(|| self.call_id.filter(|id| !id.is_empty()).map(of_call))
    }

    /// Whether [`Self::command_id`] made this one.
    pub(super) fn is_of_call(&self, command_id: &str) -> bool {
        self.call_id
            .and_then(|id| command_id.strip_prefix(&*cut(id, 200)))
            .is_some_and(|rest| rest.starts_with('#'))
    }

    pub(super) fn actor(&self, sent: Option<String>) -> Option<String> {
        self.actor.map(str::to_owned).or(sent)
    }
}

/// A result as a model gets it.
#[derive(Serialize)]
pub(crate) struct Reply<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    ok: Option<bool>,
    #[serde(flatten)]
    result: T,
    /// Last, so that a reader can tell that the reply arrived whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    eot: Option<&'static str>,
}

impl<T> Reply<T> {
    pub(crate) fn new(result: T, access: Access) -> Self {
        // A write's receipt has an `ok` of its own.
        Self {
            ok: (!access.writes()).then_some(true),
            result,
            eot: (access != Access::Text).then_some("·eot"),
        }
    }
}

/// The [`Handler`] of a `Fn(&Context, Request) -> Result<T>`, whose request `$read` reads.
macro_rules! handler {
    ($function:expr) => {
        handler!($function, $crate::input::read)
    };
    ($function:expr, $read:path) => {
        $crate::tools::handler::Handler {
            request: |generator| $crate::tools::handler::describe($function).0(generator),
            result: |generator| $crate::tools::handler::describe($function).1(generator),
            run: |context, arguments, caller| {
                $crate::tools::handler::run($function, $read, context, arguments, caller)
            },
        }
    };
}
pub(super) use handler;

pub(super) fn describe<R: JsonSchema, T: JsonSchema>(
    _: impl Fn(&Context<'_>, R) -> Result<T>,
) -> (Describe, Describe) {
    fn of<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
    (of::<R>, of::<T>)
}

pub(super) fn run<R, T: Serialize>(
    function: impl Fn(&Context<'_>, R) -> Result<T>,
    read: fn(&Value<'_>, Mode) -> Result<R>,
    context: &Context<'_>,
    arguments: &Value<'_>,
    caller: Caller,
) -> Result<Output> {
    let json = match caller {
        Caller::Program => to_json(&function(context, read(arguments, Mode::Strict)?)?),
        Caller::Model(access) => {
            to_json(&Reply::new(function(context, read(arguments, Mode::Lenient)?)?, access))
        }
    };
    Ok(Output { json, text: None, app: None })
}
