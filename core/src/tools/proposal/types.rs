//! [`Proposal`].

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::tools::reply::ToolReply;
use crate::workspace::FileDiff;

/// What a tool's call would write. Any process can commit its JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Proposal {
    /// False if the call is refused.
    pub ok: bool,
    /// The tool that was called.
    pub tool: String,
    /// The id that the provider gave the call.
    pub call_id: Option<String>,
    /// The call's answer, if there is nothing to approve: its refusal, or that it only read, or was made before.
    pub reply: Option<ToolReply>,
    /// The whole change, as `git diff` writes it.
    pub diff: String,
    /// Its files, or the texts of its app.
    pub files: Vec<FileDiff>,
    /// Anything that the person may not expect.
    pub warnings: Vec<String>,
    /// What else the commit needs. It is private, and a preview has none.
    pub plan: Option<String>,
}

impl Proposal {
    /// A proposal that changes nothing.
    pub(super) fn empty(tool: &str, call_id: Option<String>, reply: Option<ToolReply>) -> Self {
        let (ok, tool) = (reply.as_ref().is_none_or(|reply| !reply.is_error), tool.to_owned());
        Self {
            ok,
            tool,
            call_id,
            reply,
            diff: String::new(),
            files: Vec::new(),
            warnings: Vec::new(),
            plan: None,
        }
    }
}
