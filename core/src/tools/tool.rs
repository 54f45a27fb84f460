//! What a row of the catalog holds: a tool, what it needs, and when it is offered.

use super::context::{Context, Output};
use super::schema::Describe;
use crate::Result;
use crate::input::Value;

#[derive(Debug)]
pub(crate) struct Tool {
    pub(crate) name: &'static str,
    pub(super) description: &'static str,
    pub(crate) access: Access,
    pub(crate) needs: Needs,
    pub(crate) offered: Offered,
    /// Whether adapters and MCP show a model the reply's text, and not its data as JSON.
    pub(crate) replies_in_text: bool,
    /// Fields that the request type leaves optional and a model must send.
    pub(crate) also_required: &'static [&'static str],
    /// Fields of the request type that the definition leaves out, since each costs tokens in every call.
    pub(super) unlisted: &'static [&'static str],
    pub(crate) handler: Handler,
}

/// What a tool touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Only its arguments.
    Text,
    Read,
    Write,
    /// Its command decides, so a read-only toolbox still offers it.
    ReadOrWrite,
}

impl Access {
    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::Write | Self::ReadOrWrite)
    }
}

/// What a toolbox must have to run a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "store"), expect(dead_code, reason = "only the app tools need a store"))]
pub(crate) enum Needs {
    Nothing,
    Store,
    /// A store, and an MCP server that shows its apps.
    Viewer,
    Workspace,
    StoreOrWorkspace,
}

/// When a toolbox offers a tool that it can run, if its options name no tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Offered {
    Always,
    WithWorkspace,
    WithoutWorkspace,
    OnlyIfNamed,
}

/// A function from a request type to a result type, with the types erased.
#[derive(Debug)]
pub(crate) struct Handler {
    pub(super) request: Describe,
    pub(crate) result: Describe,
    pub(super) run: fn(&Context<'_>, &Value<'_>, Access) -> Result<Output>,
}
