//! Opens a store or a workspace, from a host's arguments.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use crate::idempotency::{Durability, TIMEOUT};
use crate::input::Mode::Strict;
use crate::input::{Value, read};
use crate::store::{AppStore, StoreOptions};
use crate::workspace::{Check, Syntax, Workspace, WorkspaceOptions};
use crate::{Error, LineEndings, Result};

fn timeout(seconds: Option<f64>) -> Result<Duration> {
    match seconds {
        None => Ok(TIMEOUT),
        Some(seconds) if seconds < 0.0 => {
            Err(Error::invalid(format!("`timeout` must be a number, 0 or more, not {seconds}.")))
        }
        Some(seconds) => Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
    }
}

/// Opens a store, from `location` and `options`.
pub fn open_store(arguments: &Value<'_>) -> Result<AppStore> {
    #[derive(Deserialize)]
    struct Open {
        location: String,
        #[serde(default)]
        options: Options,
    }
    #[derive(Default, Deserialize)]
    struct Options {
        #[serde(default)]
        sync: Durability,
        timeout: Option<f64>,
    }
    let Open { location, options } = read(arguments, Strict)?;
    AppStore::open(&location, &StoreOptions { sync: options.sync, timeout: timeout(options.timeout)? })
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
    /// Here only if the host found that it is no function.
    check: Option<serde::de::IgnoredAny>,
    state_dir: Option<PathBuf>,
    sync: Durability,
    timeout: Option<f64>,
    history_changes: Option<usize>,
    history_bytes: Option<u64>,
}

impl FileOptions {
    fn with(self, check: Option<Check>) -> Result<WorkspaceOptions> {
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
            check,
            state_dir: self.state_dir,
            sync: self.sync,
            timeout: timeout(self.timeout)?,
            history_changes: self.history_changes.unwrap_or(usual.history_changes),
            history_bytes: self.history_bytes.unwrap_or(usual.history_bytes),
        })
    }
}

/// Opens a workspace, from `root` and `options`.
#[cfg(not(target_family = "wasm"))]
pub fn open_workspace(arguments: &Value<'_>, check: Option<Check>) -> Result<Workspace> {
    #[derive(Deserialize)]
    struct Open {
        root: String,
        #[serde(default)]
        options: FileOptions,
    }
    let Open { root, options } = read(arguments, Strict)?;
    Workspace::open(root, &options.with(check)?)
}

/// Makes a workspace in memory, from `files` and `options`.
pub fn workspace_in_memory(arguments: &Value<'_>, check: Option<Check>) -> Result<Workspace> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Open {
        files: BTreeMap<String, String>,
        options: FileOptions,
    }
    let Open { files, options } = read(arguments, Strict)?;
    Workspace::in_memory(files, &options.with(check)?)
}

/// The refusal of a `method` that WebAssembly cannot have.
#[cfg(target_family = "wasm")]
pub fn no_disk(method: &str) -> Error {
    let message = format!(
        "`{method}` needs a disk or a database, and this is the WebAssembly build, for browsers and edge runtimes. Use \
         `Workspace.inMemory` here, or call it in Node, Bun or Deno."
    );
    Error::unchanged(crate::Reason::StoreUnavailable, message)
}
