//! The host's `files` object. A question is `[method, argument, purpose]`, with bytes as base64.

use std::io::{self, ErrorKind};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::json::to_json;
use crate::text::quote::cut;

/// What the object has.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Methods {
    pub(crate) read: bool,
    pub(crate) write: bool,
    pub(crate) remove: bool,
    pub(crate) list: bool,
    pub(crate) run: bool,
    /// Whether `run` takes a command of any length.
    pub(crate) takes_long_commands: bool,
    /// The absolute path by which a model may know the root.
    pub(crate) root: Option<String>,
}

pub(crate) struct Callbacks {
    /// It gives None if the host could not answer.
    ask: Box<dyn Fn(String) -> Option<String> + Send + Sync>,
    pub(super) has: Methods,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer<T> {
    Value(T),
    Error(String),
    Timeout(String),
}

/// Whether the callback may still take effect.
pub(super) fn is_timeout(error: &io::Error) -> bool {
    error.kind() == ErrorKind::Interrupted
}

/// Whether nothing has happened yet. WebAssembly makes the whole call again once it has the answer.
pub(super) fn is_suspended(error: &io::Error) -> bool {
    error.kind() == ErrorKind::WouldBlock
}

impl Callbacks {
    pub(crate) fn new(has: Methods, ask: impl Fn(String) -> Option<String> + Send + Sync + 'static) -> Self {
        Self { ask: Box::new(ask), has }
    }

    /// `purpose` tells apart the questions of one call that are alike, for a host that replays its answers.
    fn ask<T: DeserializeOwned>(
        &self,
        method: &str,
        argument: impl Serialize,
        purpose: &str,
    ) -> io::Result<T> {
        let failed = |kind, how: &str| {
            io::Error::new(kind, format!("`{method}` {}", cut(how.trim_end_matches('.'), 400)))
        };
        let unanswered =
            if cfg!(target_family = "wasm") { ErrorKind::WouldBlock } else { ErrorKind::Interrupted };
        let answer = (self.ask)(to_json(&(method, argument, purpose)))
            .ok_or_else(|| failed(unanswered, "gave no answer"))?;
        match serde_json::from_str(&answer) {
            Ok(Answer::Value(value)) => Ok(value),
            Ok(Answer::Error(message)) => Err(failed(ErrorKind::Other, &format!("failed: {message}"))),
            Ok(Answer::Timeout(message)) => {
                Err(failed(ErrorKind::Interrupted, &format!("timed out: {message}")))
            }
            Err(error) => Err(failed(ErrorKind::Other, &format!("gave a result of the wrong form: {error}"))),
        }
    }

    pub(super) fn read(&self, paths: &[&str], purpose: &str) -> io::Result<Vec<Option<Vec<u8>>>> {
        let files: Vec<Option<String>> =
            if paths.is_empty() { Vec::new() } else { self.ask("read", paths, purpose)? };
        if files.len() != paths.len() {
            return Err(io::Error::other(format!(
                "`read` gave {} results for {} paths",
                files.len(),
                paths.len()
            )));
        }
        files.iter().map(|file| file.as_deref().map(decoded).transpose()).collect()
    }

    pub(super) fn write(&self, files: &[(&str, &[u8])], purpose: &str) -> io::Result<()> {
        let files: Vec<_> = files.iter().map(|(path, bytes)| (path, BASE64_STANDARD.encode(bytes))).collect();
        if files.is_empty() { Ok(()) } else { self.ask("write", files, purpose) }
    }

    pub(super) fn remove(&self, paths: &[&str], purpose: &str) -> io::Result<()> {
        if paths.is_empty() { Ok(()) } else { self.ask("remove", paths, purpose) }
    }

    pub(super) fn list(&self, folder: &str) -> io::Result<Vec<(String, u64)>> {
        self.ask("list", folder, "")
    }

    /// The exit code and the output.
    pub(super) fn run(&self, command: &str) -> io::Result<(i64, Vec<u8>)> {
        let (code, output): (i64, String) = self.ask("run", command, "")?;
        Ok((code, decoded(&output)?))
    }
}

fn decoded(text: &str) -> io::Result<Vec<u8>> {
    BASE64_STANDARD.decode(text).map_err(io::Error::other)
}
