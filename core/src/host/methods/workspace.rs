//! The methods of a workspace.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::row::Kind::{Quick, Read, Write};
use super::row::{Method, Nothing, Receiver, internal, public, timeout};
use crate::host::arguments::Arguments;
use crate::host::errors::binding_bug;
use crate::host::handle::{Callback, Handle, Returned};
use crate::input::{With, read_with};
use crate::workspace::{
    Check, Durability, Methods, Operation, Syntax, Workspace, WorkspaceOptions, WriteOptions,
};
use crate::{AnyEdit, Error, LineEndings, LspTextEdit, Result};

/// The row of a Rust method that reads, and takes its request by reference.
macro_rules! reading {
    ($name:ident) => {
        public!($name, Read, |workspace: &Workspace, request| workspace.$name(&request))
    };
}

/// The row of a Rust method that writes. The host sends its request and its [`WriteOptions`] as one object.
macro_rules! writing {
    ($name:ident) => {
        writing!($name, request => request)
    };
    ($name:ident, $request:pat => $argument:expr) => {
        writing!($name, $request => $argument, AnyEdit)
    };
    ($name:ident, $request:pat => $argument:expr, $edit:ty) => {
        public!(
            $name,
            Write,
            |workspace: &Workspace, With($request, options): With<_, WriteOptions>| workspace.$name($argument, &options),
            read_with::<$edit, _, _>
        )
    };
}

pub(super) static METHODS: &[Method] = &[
    reading!(read_file),
    public!(outline, Read, |workspace: &Workspace, OutlineFile { path }| workspace.outline(&path)),
    reading!(list_files),
    reading!(search_files),
    writing!(edit_file),
    writing!(write_file),
    writing!(move_file),
    writing!(move_lines),
    writing!(replace_in_files, request => &request),
    writing!(delete_file),
    writing!(apply_patch, request => &request),
    writing!(add_cell),
    writing!(remove_cell),
    writing!(apply, Apply { operations } => &operations),
    writing!(apply_lsp, request => &request, LspTextEdit),
    writing!(undo, Undo { change } => change),
    reading!(history),
    public!(checkpoint, Write, |workspace: &Workspace, TakeCheckpoint { label }| workspace
        .checkpoint(label.as_deref())),
    public!(checkpoints, Read, |workspace: &Workspace, _: Nothing| workspace.checkpoints()),
    // It waits for the lock, so that no change is in it by half.
    public!(diff_since, Write, |workspace: &Workspace, request| workspace.diff_since(&request)),
    writing!(restore, request => &request),
    public!(purge_history, Write, |workspace: &Workspace, PurgeHistory { path }| workspace
        .purge_history(&path)),
    public!(diff_change, Read, |workspace: &Workspace, DiffChange { change }| workspace.diff_change(change)),
    internal("open_workspace", Write, open),
    internal("workspace_in_memory", Read, in_memory),
    internal("remote_workspace", Read, remote),
    internal("close_workspace", Quick, |arguments| {
        Workspace::with(arguments, |workspace| {
            workspace.close();
            Ok(Returned::json(()))
        })
    }),
    internal("files", Read, |arguments| Workspace::with(arguments, Workspace::files).map(Returned::json)),
    // As bytes, since a path need not be Unicode.
    internal("root", Quick, |arguments| {
        Workspace::with(arguments, |workspace| {
            Ok(Returned::json(workspace.root().map(|root| root.as_os_str().as_encoded_bytes())))
        })
    }),
    // The same files as a toolbox with these options shows them, for an adapter that reads on a model's behalf.
    internal("for_model", Quick, |arguments| {
        Workspace::with(arguments, |workspace| workspace.for_model(&arguments.read(1)?)).map(handle)
    }),
    // In a child that has just been forked, the descriptors that hold its parent's locks.
    #[cfg(unix)]
    internal("inherited_locks", Quick, |_| Ok(Returned::json(crate::fs::lock::inherited()))),
];

impl Receiver for Workspace {
    fn with<T>(arguments: Arguments<'_>, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if let Some(Handle::Workspace(workspace)) = arguments.handle(0) {
            work(workspace)
        } else {
            Err(binding_bug("no workspace"))
        }
    }
}

/// Makes several operations as one change.
#[derive(Deserialize, JsonSchema)]
struct Apply {
    /// Each sees the files as those before it leave them.
    #[schemars(with = "Vec<crate::workspace::OperationFields>")]
    operations: Vec<Operation>,
}

/// Lists the symbols of a file.
#[derive(Deserialize, JsonSchema)]
struct OutlineFile {
    /// Relative to the root, or absolute inside it.
    path: String,
}

/// Takes a change back, as a new one.
#[derive(Deserialize, JsonSchema)]
struct Undo {
    /// Default: the latest that is neither undone nor an undo.
    change: Option<u64>,
}

/// Records the files as they are.
#[derive(Deserialize, JsonSchema)]
struct TakeCheckpoint {
    /// Any text, such as the user's request.
    label: Option<String>,
}

/// Shows what a change did.
#[derive(Deserialize, JsonSchema)]
struct DiffChange {
    /// Its number.
    change: u64,
}

/// Takes every text of some files out of the history.
#[derive(Deserialize, JsonSchema)]
struct PurgeHistory {
    /// A file or a folder.
    path: String,
}

fn handle(workspace: Workspace) -> Returned {
    Returned::Handle(Handle::Workspace(workspace))
}

#[cfg(not(target_family = "wasm"))]
fn open(arguments: Arguments<'_>) -> Result<Returned> {
    #[derive(Deserialize)]
    struct Open {
        root: String,
        #[serde(default)]
        options: FileOptions,
    }
    let Open { root, options } = arguments.read(0)?;
    Workspace::open(root, &options.with(arguments.handle(1))?).map(handle)
}

#[cfg(target_family = "wasm")]
fn open(_: Arguments<'_>) -> Result<Returned> {
    Err(super::row::no_disk("Workspace.open"))
}

fn in_memory(arguments: Arguments<'_>) -> Result<Returned> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Open {
        files: BTreeMap<String, String>,
        options: FileOptions,
    }
    let Open { files, options } = arguments.read(0)?;
    Workspace::in_memory(files, &options.with(arguments.handle(1))?).map(handle)
}

/// It takes the callback for the files, and then any check.
fn remote(arguments: Arguments<'_>) -> Result<Returned> {
    #[derive(Deserialize)]
    struct Open {
        files: Methods,
        #[serde(default)]
        options: FileOptions,
    }
    let Open { files, options } = arguments.read(0)?;
    let Some(Handle::Callback(callback)) = arguments.handle(1).cloned() else {
        return Err(binding_bug("no callback"));
    };
    Workspace::remote(files, move |question| callback.ask(question), &options.with(arguments.handle(2))?)
        .map(handle)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FileOptions {
    read_only: bool,
    deny: Vec<String>,
    allow_outside_links: bool,
    encodings: serde_json::Map<String, serde_json::Value>,
    line_endings: Option<LineEndings>,
    syntax: Syntax,
    /// Present only if it is not a function: the host sends one as a callback.
    check: Option<serde::de::IgnoredAny>,
    state_dir: Option<PathBuf>,
    sync: Durability,
    timeout: Option<f64>,
    history_changes: Option<usize>,
    history_bytes: Option<u64>,
    checkpoint_bytes: Option<u64>,
}

impl FileOptions {
    fn with(self, check: Option<&Handle>) -> Result<WorkspaceOptions> {
        if self.check.is_some() {
            return Err(Error::invalid(
                "`check` must be a function of a path, its old text and its new text.",
            ));
        }
        let named = |(glob, name)| match name {
            serde_json::Value::String(name) => Ok((glob, name)),
            _ => Err(Error::invalid("`encodings` must give each glob the name of an encoding, as a string.")),
        };
        let usual = WorkspaceOptions::default();
        Ok(WorkspaceOptions {
            read_only: self.read_only,
            deny: self.deny,
            allow_outside_links: self.allow_outside_links,
            encodings: self.encodings.into_iter().map(named).collect::<Result<_>>()?,
            line_endings: self.line_endings.unwrap_or(usual.line_endings),
            syntax: self.syntax,
            check: if let Some(Handle::Callback(check)) = check {
                Some(as_check(check.clone()))
            } else {
                None
            },
            state_dir: self.state_dir,
            sync: self.sync,
            timeout: timeout(self.timeout)?,
            history_changes: self.history_changes.unwrap_or(usual.history_changes),
            history_bytes: self.history_bytes.unwrap_or(usual.history_bytes),
            checkpoint_bytes: self.checkpoint_bytes.unwrap_or(usual.checkpoint_bytes),
            progress: None,
        })
    }
}

fn as_check(callback: Callback) -> Check {
    Check::new(move |path, old, new| {
        callback.call((path, old, new)).unwrap_or_else(|| Some("it gave no answer.".to_owned()))
    })
}
