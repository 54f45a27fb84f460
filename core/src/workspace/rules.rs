//! What an open workspace is: a back end, and the choices that it was opened with.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lru::LruCache;

use super::backend::Backend;
use super::codec::Encodings;
use super::options::{Check, Syntax, WorkspaceOptions};
use super::policy::Policy;
use crate::fs::tree::Bytes;
use crate::{Error, LineEndings, Result};

/// How many files that were read are remembered, and how many bytes of them.
const REMEMBERED: (usize, usize) = (4096, 32 << 20);

pub(super) struct Rules {
    pub(super) backend: Arc<dyn Backend>,
    pub(super) policy: Policy,
    pub(super) encodings: Encodings,
    pub(super) line_endings: LineEndings,
    pub(super) syntax: Syntax,
    pub(super) check: Option<Check>,
    pub(super) is_read_only: bool,
    seen: Mutex<Seen>,
}

/// Files as they were read, by their SHA-256, each with the latest change at that time.
struct Seen {
    files: LruCache<String, (Bytes, u64)>,
    bytes: usize,
}

impl Rules {
    /// They deny nothing yet. `state` is where a `state_dir` lies under the root, if it does.
    pub(super) fn new(
        backend: Arc<dyn Backend>,
        state: Option<&str>,
        options: &WorkspaceOptions,
    ) -> Result<Self> {
        if options.syntax == Syntax::Refuse && !cfg!(feature = "syntax") {
            return Err(Error::invalid(match cfg!(target_family = "wasm") {
                true => {
                    "`syntax` cannot be \"refuse\" in WebAssembly, which has no parsers. Give a `check` instead."
                }
                false => "`Syntax::Refuse` needs the cargo feature `syntax`.",
            }));
        }
        Ok(Self {
            policy: Policy::new(state),
            encodings: Encodings::new(&options.encodings)?,
            line_endings: options.line_endings,
            syntax: options.syntax,
            check: options.check.clone(),
            is_read_only: options.read_only,
            seen: Mutex::new(Seen { files: LruCache::unbounded(), bytes: 0 }),
            backend,
        })
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps a file that was read, so that an edit against it can be rebased over what a person saves.
    pub(super) fn remember(&self, sha256: &str, bytes: &Bytes, latest_change: u64) {
        let mut seen = self.seen();
        if seen.files.put(sha256.to_owned(), (bytes.clone(), latest_change)).is_none() {
            seen.bytes += bytes.len();
        }
        while seen.files.len() > REMEMBERED.0 || seen.bytes > REMEMBERED.1 {
            seen.bytes -= seen.files.pop_lru().map_or(0, |(_, (bytes, _))| bytes.len());
        }
    }

    pub(super) fn recall(&self, sha256: &str) -> Option<(Bytes, u64)> {
        self.seen().files.get(sha256).cloned()
    }
}
