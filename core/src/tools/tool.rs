//! What a row of the catalog holds: a tool, what it needs, and when it is offered.

pub(crate) use super::access::{Access, Needs};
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

/// When a toolbox offers a tool that it can run, if its options name no tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Offered {
    Always,
    WithWorkspace,
    WithoutWorkspace,
    #[cfg(feature = "store")]
    WithData,
    OnlyIfNamed,
}

/// A function from a request type to a result type, with the types erased.
#[derive(Debug)]
pub(crate) struct Handler {
    pub(super) request: Describe,
    pub(crate) result: Describe,
    pub(super) run: fn(&Context<'_>, &Value<'_>, Access) -> Result<Output>,
}
