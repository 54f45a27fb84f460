//! The state of an open workspace: its files, its history and its options.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::backend::FileSystem;
use super::backend::history::{History, HistoryReader, WriteLock};
use super::encoding::Encodings;
use super::history::record::Header;
use super::options::{Check, Syntax, WorkspaceOptions};
use super::paths::model_policy::ModelPolicy;
use super::paths::policy::Policy;

use crate::cache::Cache;
use crate::fs::tree::{Bytes, locked};
use crate::{Error, LineEndings, Result};

const CACHED_READS: usize = 4096;
const CACHED_BYTES: usize = 32 << 20;
const MOST_TOKENS: usize = 4096;

#[derive(Clone)]
pub(super) struct WorkspaceInner {
    pub(super) files: Arc<dyn FileSystem>,
    pub(super) history: Arc<dyn History>,
    pub(super) policy: Arc<Policy>,
    /// Denied globs whose links have not been followed yet, since that takes a round trip.
    pub(super) unfollowed: Vec<String>,
    /// Set for a model's tools.
    pub(super) model_policy: Option<Arc<ModelPolicy>>,
    pub(super) encodings: Arc<Encodings>,
    pub(super) line_endings: LineEndings,
    pub(super) syntax: Syntax,
    pub(super) check: Option<Check>,
    pub(super) is_read_only: bool,
    pub(super) allows_outside_links: bool,
    /// Recently read files by SHA-256, each with the latest change at that time, so that an edit against one can be
    /// rebased over a save from outside.
    pub(super) reads: Arc<Cache<(Bytes, u64)>>,
    /// The token of each change whose number a caller has seen.
    pub(super) tokens: Arc<Mutex<BTreeMap<u64, String>>>,
    /// The checkpoints as they were last read.
    #[cfg(feature = "tools")]
    pub(super) catalog: Arc<Mutex<super::checkpoint::Catalog>>,
    #[cfg(feature = "tools")]
    pub(super) checkpoint_bytes: u64,
    #[cfg(feature = "tools")]
    pub(super) progress: Option<super::options::Progress>,
}

impl WorkspaceInner {
    /// Denies nothing yet. `state` is the state folder's path from the root, if it is under the root.
    pub(super) fn new(
        files: Arc<dyn FileSystem>,
        history: Arc<dyn History>,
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
            unfollowed: Vec::new(),
            model_policy: None,
            allows_outside_links: options.allow_outside_links,
            encodings: Encodings::new(&options.encodings)?.into(),
            line_endings: options.line_endings,
            syntax: options.syntax,
            check: options.check.clone(),
            is_read_only: options.read_only,
            reads: Cache::new(CACHED_READS, CACHED_BYTES).into(),
            tokens: Arc::default(),
            #[cfg(feature = "tools")]
            catalog: Arc::default(),
            #[cfg(feature = "tools")]
            checkpoint_bytes: options.checkpoint_bytes,
            #[cfg(feature = "tools")]
            progress: options.progress.clone(),
            files,
            history,
        })
    }

    /// The history, after recovering any interrupted commit.
    pub(super) fn read_history(&self) -> Result<Box<dyn HistoryReader + '_>> {
        self.history.read_history(&*self.files)
    }

    /// The same, with other writers locked out. They may have changed what this call has fetched so far.
    pub(super) fn lock(&self) -> Result<Box<dyn WriteLock + '_>> {
        self.files.forget();
        self.history.lock(&*self.files)
    }

    /// Refuses if the files could not be reached at some time in this call, which a caller may have passed over.
    pub(super) fn expect_reached(&self) -> Result<()> {
        self.files.failure().map_err(|error| super::refusals::io("read", ".", &error))
    }

    /// Records which change a number meant when the caller saw it.
    pub(super) fn remember_token(&self, header: &Header) {
        let mut tokens = locked(&self.tokens);
        tokens.insert(header.change, header.token.clone());
        if tokens.len() > MOST_TOKENS {
            tokens.pop_first();
        }
    }

    /// If the history was deleted, numbering continues after the numbers that callers have seen.
    pub(super) fn next_number(&self, history: &dyn HistoryReader) -> u64 {
        let last = Some(history.index().last()).filter(|&last| last > 0);
        last.or_else(|| locked(&self.tokens).keys().next_back().copied()).unwrap_or(0) + 1
    }

    /// Refuses a number that meant another change when the caller saw it.
    pub(super) fn expect_same_history(&self, history: &dyn HistoryReader, change: u64) -> Result<()> {
        let token = locked(&self.tokens).get(&change).cloned();
        token.map_or(Ok(()), |token| history.expect_token(change, &token))
    }
}
