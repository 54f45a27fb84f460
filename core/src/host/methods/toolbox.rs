//! The methods of a toolbox, and the helpers for a tool of the user's own.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::row::Kind::{Quick, Read};
use super::row::{Method, internal};
use crate::host::arguments::Arguments;
use crate::host::errors::{binding_bug, not_text};
use crate::host::handle::{Handle, Returned, ToolCall};
use crate::input::{self, Value};
use crate::tools::call::{Call, Origin};
use crate::tools::proposal::held::{Held, HeldCall};
use crate::tools::reply::ToolOutcome;
use crate::tools::{self, Format, Proposal, ToolReply, Toolbox, ToolboxOptions, catalog};
use crate::{Error, Result};

/// The methods of a tool's call take a toolbox, the tool's name, its arguments as an object or JSON text, and either
/// the call's [`Origin`] or, if it is asynchronous, the [`ToolCall`] that `begin_call` made from those four.
pub(super) static METHODS: &[Method] = &[
    internal("call_tool", Read, |arguments| Ok(Returned::Json(run(arguments).answer().json))),
    internal("reply_tool", Read, |arguments| Ok(Returned::json(run(arguments).reply()))),
    internal("show_tool", Read, |arguments| {
        let tool = name(arguments).ok().and_then(|name| catalog::find(&name));
        Ok(Returned::json(run(arguments).shown(tool.is_some_and(|tool| tool.replies_in_text))))
    }),
    internal("prepare", Read, |arguments| {
        with_call(arguments, |toolbox, call, name, sent| Ok(toolbox.prepare_call(call, name, sent)))
            .map(Returned::json)
    }),
    internal("preview", Read, |arguments| {
        let (toolbox, partial) = (toolbox(arguments)?, arguments.string(2, "partial_arguments")?);
        let call = toolbox.begin(None, &Value::Null, origin(arguments)?);
        Ok(Returned::json(toolbox.preview_call(&call, &name(arguments)?, &partial.unwrap_or_default())))
    }),
    // Also takes the proposal and the decision.
    internal("commit", Read, |arguments| {
        let commit = |toolbox: &Toolbox, call: &Call, _: &str, _: &Value<'_>| {
            let proposal: Proposal = json(arguments, 4, "`proposal`")?;
            Ok(toolbox.commit_call(call, &proposal, &arguments.read(5)?))
        };
        Ok(Returned::json(with_call(arguments, commit).unwrap_or_else(ToolReply::from)))
    }),
    // These also take the id that the proposal is held under, and then the proposal, some paths or the decision.
    internal("held_proposal", Read, |arguments| with_held(arguments, Toolbox::held).map(Returned::json)),
    internal("hold_proposal", Read, |arguments| {
        with_held(arguments, |toolbox, call| toolbox.hold(call, &json::<Held>(arguments, 5, "`proposal`")?))
            .map(Returned::json)
    }),
    internal("follows_proposal", Read, |arguments| {
        with_held(arguments, |toolbox, call| {
            Ok(toolbox.follows_held(call, &json::<Vec<String>>(arguments, 5, "`paths`")?))
        })
        .map(Returned::json)
    }),
    internal("choose_hunks", Read, |arguments| {
        with_held(arguments, |toolbox, call| toolbox.choose(call, arguments.read(5)?)).map(Returned::json)
    }),
    internal("decide_proposal", Read, |arguments| {
        let reply = with_held(arguments, |toolbox, call| {
            let decision = (!arguments.is_null(5)).then(|| arguments.read(5)).transpose()?;
            Ok(toolbox.decide(call, decision.as_ref()))
        });
        Ok(Returned::json(reply.unwrap_or_else(ToolReply::from)))
    }),
    internal("toolbox_state", Read, |arguments| toolbox(arguments)?.state().map(Returned::Json)),
    internal("begin_call", Quick, |arguments| {
        Ok(Returned::Handle(Handle::ToolCall(Arc::new(ToolCall(begin(arguments))))))
    }),
    internal("call_writes", Quick, |arguments| {
        Ok(Returned::json(begin(arguments).is_ok_and(|call| call.writes)))
    }),
    // Whether it may wait for a lock or for another call, and so must not take a thread that reads share.
    internal("call_may_wait", Quick, |arguments| {
        let is_held_up = |call: &Call| call.ticket.as_ref().is_some_and(|ticket| ticket.is_held_up(None));
        Ok(Returned::json(
            tool_call(arguments, 0)
                .is_some_and(|call| call.as_ref().is_ok_and(|call| call.writes || is_held_up(call))),
        ))
    }),
    internal("cancel_call", Quick, |arguments| {
        tool_call(arguments, 0).into_iter().flatten().for_each(|call| call.cancel.cancel());
        Ok(Returned::json(()))
    }),
    internal("end_call", Quick, |arguments| {
        for call in tool_call(arguments, 0).into_iter().flatten() {
            // If the host has stopped waiting, the write must not be made later.
            call.cancel.cancel();
            call.ticket.iter().for_each(|ticket| ticket.answer());
        }
        Ok(Returned::json(()))
    }),
    internal("new_toolbox", Quick, new),
    internal("definitions", Quick, |arguments| {
        Ok(Returned::json(toolbox(arguments)?.definitions(format(arguments, 1)?)))
    }),
    internal("edit_schema", Quick, |arguments| Ok(Returned::json(tools::edit_schema(format(arguments, 0)?)))),
    internal("parse_edits", Quick, |arguments| {
        let raw = arguments.value(0)?;
        input::parse_edits(raw.expand().as_ref().unwrap_or(&raw)).map(Returned::json)
    }),
];

fn toolbox(arguments: Arguments<'_>) -> Result<&Toolbox> {
    if let Some(Handle::Toolbox(toolbox)) = arguments.handle(0) {
        Ok(toolbox)
    } else {
        Err(binding_bug("no toolbox"))
    }
}

fn tool_call(arguments: Arguments<'_>, index: usize) -> Option<&Result<Call>> {
    if let Some(Handle::ToolCall(call)) = arguments.handle(index) { Some(&call.0) } else { None }
}

fn origin(arguments: Arguments<'_>) -> Result<Origin> {
    if arguments.is_null(3) { Ok(Origin::default()) } else { arguments.read(3) }
}

/// An object, or its JSON text, as JSON text. `what` names it in errors.
fn json_text(arguments: Arguments<'_>, index: usize, what: &str) -> Result<String> {
    if let Ok(Some(text)) = arguments.string(index, what) {
        return Ok(text);
    }
    let mut json = String::new();
    arguments.value(index)?.write_json(what, &mut json).map(|()| json)
}

fn json<T: DeserializeOwned>(arguments: Arguments<'_>, index: usize, what: &str) -> Result<T> {
    serde_json::from_str(&json_text(arguments, index, what)?)
        .map_err(|error| Error::invalid(format!("{what} is not one that `prepare` gave: {error}.")))
}

fn name(arguments: Arguments<'_>) -> Result<String> {
    arguments.string(1, "name")?.ok_or_else(|| not_text("name", &Value::Null))
}

fn format(arguments: Arguments<'_>, index: usize) -> Result<Format> {
    #[derive(Deserialize)]
    struct Formatted {
        #[serde(default)]
        format: Format,
    }
    Ok(arguments.read::<Formatted>(index)?.format)
}

/// Takes a store, a workspace, the options and a state.
fn new(arguments: Arguments<'_>) -> Result<Returned> {
    let store = match arguments.handle(0) {
        #[cfg(feature = "store")]
        Some(Handle::Store(store)) => Some(store.clone()),
        _ if arguments.is_null(0) => None,
        _ => {
            return Err(Error::invalid(
                "`store` must be an open AppStore, or null. A workspace goes after it, in the option `workspace`.",
            ));
        }
    };
    let workspace = match arguments.handle(1) {
        Some(Handle::Workspace(workspace)) => Some(workspace.clone()),
        _ if arguments.is_null(1) => None,
        _ => return Err(Error::invalid("`workspace` must be a Workspace, or be left out.")),
    };
    // A state that is not even JSON is a damaged one.
    let state = (!arguments.is_null(3)).then(|| json_text(arguments, 3, "`state`").unwrap_or_default());
    let toolbox = Toolbox::new(store, ToolboxOptions { workspace, state, ..arguments.read(2)? })?;
    Ok(Returned::Handle(Handle::Toolbox(toolbox.into())))
}

fn begin(arguments: Arguments<'_>) -> Result<Call> {
    Ok(toolbox(arguments)?.begin(Some(&name(arguments)?), &*arguments.value(2)?, origin(arguments)?))
}

fn with_call<T>(
    arguments: Arguments<'_>,
    work: impl FnOnce(&Toolbox, &Call, &str, &Value<'_>) -> Result<T>,
) -> Result<T> {
    let (toolbox, name, sent, own) =
        (toolbox(arguments)?, name(arguments)?, arguments.value(2)?, std::cell::OnceCell::new());
    let call = match tool_call(arguments, 3) {
        Some(call) => call.as_ref().map_err(Clone::clone)?,
        None => {
            origin(arguments).map(|origin| own.get_or_init(|| toolbox.begin(Some(&name), &sent, origin)))?
        }
    };
    let result = work(toolbox, call, &name, &sent);
    call.finish();
    result
}

fn with_held<T>(
    arguments: Arguments<'_>,
    work: impl FnOnce(&Toolbox, &HeldCall<'_>) -> Result<T>,
) -> Result<T> {
    let id = arguments.string(4, "id")?.unwrap_or_default();
    with_call(arguments, |toolbox, call, name, arguments| {
        work(toolbox, &HeldCall { call, name, arguments, id: &id })
    })
}

fn run(arguments: Arguments<'_>) -> ToolOutcome {
    ToolOutcome(with_call(arguments, |toolbox, call, name, sent| toolbox.run(call, name, sent).0))
}
