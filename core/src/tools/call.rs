//! One call of a tool, from the moment that it arrives until it is answered.

use std::sync::Arc;

use serde::Deserialize;

use super::access::{Access, Needs};
use super::conversation::Conversation;
use super::conversation::queue::{Target, Ticket};
use super::conversation::state::Turn;
use crate::Result;
use crate::cancel::Cancel;
use crate::input::Value;
use crate::json::with_escaped_controls;

/// What a provider or a framework says of a call.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Origin {
    pub(crate) call_id: Option<String>,
    /// Its conversation, unless the toolbox has been given one.
    pub(crate) conversation: Option<String>,
    /// The sub-agent that makes it, which has a conversation of its own.
    pub(crate) agent: Option<String>,
    /// The same for all calls in one answer of the model, and for no other.
    pub(crate) turn: Option<String>,
    /// Whether those names are inferred from the model's messages, and so may change when these are trimmed.
    pub(crate) is_inferred: bool,
    /// Whether the model may have made calls under another inferred name.
    pub(crate) may_be_renamed: bool,
    /// The ids of the calls in the model's messages, ending with one of this turn, if those can be seen.
    pub(crate) calls: Vec<String>,
}

impl Origin {
    pub(super) fn of_id(call_id: Option<&str>) -> Self {
        Self { call_id: call_id.map(str::to_owned), ..Self::default() }
    }
}

pub(crate) struct Call {
    pub(super) conversation: Arc<Conversation>,
    pub(super) id: Option<String>,
    pub(super) turn: Option<Turn>,
    pub(super) may_be_renamed: bool,
    pub(super) calls: Vec<String>,
    /// None where order does not matter.
    pub(crate) ticket: Option<Ticket>,
    pub(crate) cancel: Cancel,
    /// Whether it may change something, and so may wait for a lock.
    #[cfg_attr(
        not(any(feature = "cli", feature = "host")),
        expect(dead_code, reason = "only those have threads")
    )]
    pub(crate) writes: bool,
}

impl Call {
    /// Joins the conversation's queue, if it is a call of `tool`.
    pub(super) fn new(
        conversation: Arc<Conversation>,
        origin: Origin,
        tool: Option<(Access, Needs)>,
        arguments: &Value<'_>,
    ) -> Self {
        let field =
            |name: &str| with_object(arguments, |arguments| Ok(arguments.text_field(name))).ok().flatten();
        let writes = tool.is_some_and(|(access, _)| match access {
            Access::ReadOrWrite => field("command").as_deref() != Some("view"),
            access => access == Access::Write,
        });
        let target = |needs| match needs {
            Needs::Nothing => Target::Nothing,
            Needs::Workspace => Target::Files,
            Needs::Store | Needs::Viewer => {
                field("app").or_else(|| field("name")).map_or(Target::Everything, Target::App)
            }
            Needs::StoreOrWorkspace => Target::Everything,
        };
        // The calls of anonymous callers overlap only by chance.
        let ticket = tool
            .filter(|_| !conversation.is_shared)
            .map(|(_, needs)| conversation.queue.join(target(needs), writes));
        let named_turn = origin
            .turn
            .map(|turn| Turn { id: twox_hash::XxHash3_64::oneshot(turn.as_bytes()), is_certain: true });
        Self {
            turn: named_turn.or(ticket.as_ref().map(|ticket| ticket.turn)),
            id: origin.call_id.filter(|id| !id.is_empty()),
            may_be_renamed: origin.may_be_renamed,
            calls: origin.calls,
            cancel: Cancel::default(),
            conversation,
            ticket,
            writes,
        }
    }

    /// Blocks until the calls that it must follow have ended.
    pub(super) fn wait(&self) -> Result<()> {
        self.blocking_ticket().map_or(Ok(()), |ticket| ticket.wait(&self.cancel))
    }

    /// Lets the conversation's later calls run.
    pub(crate) fn finish(&self) {
        self.blocking_ticket().into_iter().for_each(Ticket::finish);
    }

    /// WebAssembly cannot block, and may run a call several times. There the host makes a call wait, and ends it.
    fn blocking_ticket(&self) -> Option<&Ticket> {
        self.ticket.as_ref().filter(|_| !cfg!(target_family = "wasm"))
    }
}

/// Passes a tool's arguments to `work`. If they are a string, that is their JSON text.
pub(super) fn with_object<T>(arguments: &Value<'_>, work: impl FnOnce(&Value<'_>) -> Result<T>) -> Result<T> {
    let expanded = arguments.expand();
    let Value::Text(text) = expanded.as_ref().unwrap_or(arguments) else { return work(arguments) };
    let json = if text.trim().is_empty() { "{}".into() } else { with_escaped_controls(text) };
    work(&Value::from_json(&json, "The arguments' text")?)
}
