//! What a tool reads or writes.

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
#[cfg_attr(
    not(feature = "cli"),
    allow(dead_code, reason = "some tools are only in builds with a store or a server")
)]
pub(crate) enum Needs {
    Nothing,
    Store,
    /// A store, and an MCP server that shows its apps.
    Viewer,
    Workspace,
    StoreOrWorkspace,
}
