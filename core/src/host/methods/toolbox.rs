//! The methods of a toolbox, and the helpers for a tool of the user's own.

use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;

use super::row::Kind::{Quick, Read};
use super::row::{Method, internal};
use crate::cancel::Cancel;
use crate::host::arguments::Arguments;
use crate::host::errors::{binding_bug, not_text};
use crate::host::handle::{Handle, Returned, ToolCall};
use crate::input::{self, Value};
use crate::tools::reply::ToolOutcome;
use crate::tools::{self, Format, Toolbox, ToolboxOptions, catalog};
use crate::{Error, Result};

pub(super) static METHODS: &[Method] = &[
    internal("call_tool", Read, |arguments| Ok(Returned::Json(run(arguments).answer().json))),
    internal("reply_tool", Read, |arguments| {
        let outcome = run(arguments);
        let reason = outcome.0.as_ref().err().map(Error::reason);
        Ok(Returned::json((outcome.reply(), reason)))
    }),
    internal("show_tool", Read, |arguments| {
        let tool = name(arguments).ok().and_then(|name| catalog::find(&name));
        Ok(Returned::json(run(arguments).shown(tool.is_some_and(|tool| tool.replies_in_text))))
    }),
    internal("begin_call", Quick, |arguments| {
        let in_flight = Mutex::new(Some(toolbox(arguments)?.in_flight()));
        Ok(Returned::Handle(Handle::ToolCall(Arc::new(ToolCall { cancel: Cancel::default(), in_flight }))))
    }),
    internal("cancel_call", Quick, |arguments| {
        tool_call(arguments, 0)?.cancel.cancel();
        Ok(Returned::json(()))
    }),
    internal("end_call", Quick, |arguments| {
        let call = tool_call(arguments, 0)?;
        // If the host has stopped waiting, the write must not be made later.
        call.cancel.cancel();
        call.in_flight.lock().unwrap_or_else(PoisonError::into_inner).take();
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

fn tool_call(arguments: Arguments<'_>, index: usize) -> Result<&ToolCall> {
    if let Some(Handle::ToolCall(call)) = arguments.handle(index) {
        Ok(call)
    } else {
        Err(binding_bug("no tool call"))
    }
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

/// Takes a store, a workspace and the options.
fn new(arguments: Arguments<'_>) -> Result<Returned> {
    let store = match arguments.handle(0) {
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
    let toolbox = Toolbox::new(store, ToolboxOptions { workspace, ..arguments.read(2)? })?;
    Ok(Returned::Handle(Handle::Toolbox(toolbox.into())))
}

/// Takes a toolbox, the tool's name, its arguments as an object or JSON text, the call's id and, if the call is
/// asynchronous, its [`ToolCall`].
fn run(arguments: Arguments<'_>) -> ToolOutcome {
    let attempt = || {
        let (toolbox, call_id, name) =
            (toolbox(arguments)?, arguments.string(3, "call_id")?, name(arguments)?);
        let (sent, cancel) = (arguments.value(2)?, tool_call(arguments, 4).ok().map(|call| &call.cancel));
        match sent.expand().as_ref().unwrap_or(&sent) {
            Value::Text(json) => toolbox.run_json(&name, json, call_id.as_deref(), cancel).0,
            _ => toolbox.run(&name, &sent, call_id.as_deref(), cancel).0,
        }
    };
    ToolOutcome(attempt())
}
