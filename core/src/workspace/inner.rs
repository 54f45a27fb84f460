//! What an open workspace is: a back end, and the choices that it was opened with.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lru::LruCache;

use super::backend::{Backend, HistoryReader};
use super::encoding::Encodings;
use super::history::record::Header;
use super::options::{Check, Syntax, WorkspaceOptions};
use super::paths::model_policy::ModelPolicy;
use super::paths::policy::Policy;
use super::refusals;
use crate::fs::tree::Bytes;
use crate::{Error, LineEndings, Result};

/// How many files that were read are remembered, and how many bytes of them.
const REMEMBERED: (usize, usize) = (4096, 32 << 20);

#[derive(Clone)]
pub(super) struct WorkspaceInner {
    pub(super) backend: Arc<dyn Backend>,
    pub(super) policy: Arc<Policy>,
    /// Set for a model's tools.
    pub(super) reach: Option<Arc<ModelPolicy>>,
    pub(super) encodings: Arc<Encodings>,
    pub(super) line_endings: LineEndings,
    pub(super) syntax: Syntax,
    pub(super) check: Option<Check>,
    pub(super) is_read_only: bool,
    pub(super) allows_outside_links: bool,
    pub(super) seen: Arc<Mutex<ReadCache>>,
}

/// Files as they were read, by their SHA-256, each with the latest change at that time.
pub(super) struct ReadCache {
    files: LruCache<String, (Bytes, u64)>,
    bytes: usize,
    /// The tokens of the changes whose numbers were given out.
    tokens: BTreeMap<u64, String>,
}

impl WorkspaceInner {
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
            policy: Policy::new(state).into(),
            reach: None,
            allows_outside_links: options.allow_outside_links,
            encodings: Encodings::new(&options.encodings)?.into(),
            line_endings: options.line_endings,
            syntax: options.syntax,
            check: options.check.clone(),
            is_read_only: options.read_only,
            seen: Mutex::new(ReadCache { files: LruCache::unbounded(), bytes: 0, tokens: BTreeMap::new() })
                .into(),
            backend,
        })
    }

    fn seen(&self) -> MutexGuard<'_, ReadCache> {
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

    pub(super) fn forget_reads(&self) {
        let mut seen = self.seen();
        seen.files.clear();
        seen.bytes = 0;
    }

    /// Notes which change a number meant when the caller was told it.
    pub(super) fn gave_out(&self, header: &Header) {
        let tokens = &mut self.seen().tokens;
        tokens.insert(header.change, header.token.clone());
        if tokens.len() > REMEMBERED.0 {
            tokens.pop_first();
        }
    }

    /// A history that starts anew goes on after the numbers that were given out.
    pub(super) fn next_number(&self, log: &dyn HistoryReader) -> u64 {
        let last = Some(log.index().last()).filter(|&last| last > 0);
        last.or_else(|| self.seen().tokens.keys().next_back().copied()).unwrap_or(0) + 1
    }

    /// Refuses a number that meant another change when it was given out.
    pub(super) fn expect_same_history(&self, log: &dyn HistoryReader, change: u64) -> Result<()> {
        let token = self.seen().tokens.get(&change).cloned();
        match token.is_some_and(|token| log.header(change).is_ok_and(|header| header.token != token)) {
            true => Err(refusals::other_history(change)),
            false => Ok(()),
        }
    }

    pub(super) fn recall(&self, sha256: &str) -> Option<(Bytes, u64)> {
        self.seen().files.get(sha256).cloned()
    }
}
