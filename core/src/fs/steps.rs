//! The input and the result of a commit.

use std::collections::BTreeMap;
use std::io;
#[cfg(target_family = "wasm")]
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::tree::{Attributes, Bytes};
use crate::change::BeforeAfter;
use crate::text::hash::is_hex;

/// The prefix of the state folder and of temporary files.
pub(crate) const OWN_PREFIX: &str = ".guarded-edits";

pub(crate) fn is_token(text: &str) -> bool {
    text.len() == 32 && is_hex(text)
}

/// A whole change, with paths from the root.
#[derive(Default)]
pub(crate) struct Steps {
    /// Unique, and part of each temporary name.
    pub(crate) token: String,
    pub(crate) files: Vec<FileStep>,
    /// Parents first.
    pub(crate) made_folders: Vec<String>,
    /// Parents first. A folder that is not empty is kept.
    pub(crate) removed_folders: Vec<String>,
    /// The attributes for those folders when they are created, by the commit or by its rollback.
    pub(crate) folders: BTreeMap<String, Attributes>,
    /// Where files to be moved or deleted are set aside, if a rename can reach it.
    pub(crate) aside_folder: Option<String>,
}

#[cfg(target_family = "wasm")]
static SEED: AtomicU64 = AtomicU64::new(0);
#[cfg(target_family = "wasm")]
static COUNT: AtomicU64 = AtomicU64::new(0);

/// Starts a call in WebAssembly, which has no random numbers. One that is made again gets the same tokens by its seed.
#[cfg(all(target_family = "wasm", feature = "host"))]
pub fn seed_tokens(seed: u64) {
    SEED.store(seed, Relaxed);
    COUNT.store(0, Relaxed);
}

impl Steps {
    pub(crate) fn new_token() -> String {
        #[cfg(target_family = "wasm")]
        return format!("{:016x}{:016x}", SEED.load(Relaxed), COUNT.fetch_add(1, Relaxed));
        #[cfg(not(target_family = "wasm"))]
        uuid::Uuid::new_v4().simple().to_string()
    }
}

/// One file, which is created, edited, moved, both edited and moved, or deleted.
#[derive(Default)]
pub(crate) struct FileStep {
    pub(crate) from: Option<String>,
    pub(crate) to: Option<String>,
    /// Empty on a side where the file is absent. A journal of format 1 has none for a plain move.
    pub(crate) contents: Option<BeforeAfter<Bytes>>,
    pub(crate) is_link: bool,
    /// Its old mode, or a new file's mode if that is not the default.
    pub(crate) mode: Option<u32>,
    /// Applied last.
    pub(crate) new_mode: Option<u32>,
    /// Applied if the file has to be created.
    pub(crate) attributes: Option<Attributes>,
}

impl FileStep {
    pub(crate) fn path(&self) -> &str {
        self.from.as_deref().or(self.to.as_deref()).unwrap_or_default()
    }

    pub(crate) fn before(&self) -> &[u8] {
        self.contents.as_ref().map_or(&[], |bytes| &bytes.before)
    }

    pub(crate) fn after(&self) -> &[u8] {
        self.contents.as_ref().map_or(&[], |bytes| &bytes.after)
    }

    /// The path whose bytes are replaced, which happens before any move.
    pub(super) fn rewritten(&self) -> Option<&str> {
        self.from.as_deref().filter(|_| self.to.is_some() && self.before() != self.after())
    }

    pub(super) fn leaves(&self) -> Option<&str> {
        self.from.as_deref().filter(|_| self.from != self.to)
    }

    pub(super) fn arrives(&self) -> Option<&str> {
        self.to.as_deref().filter(|_| self.from != self.to)
    }
}

pub(crate) type Outcome<T> = Result<T, Failure>;

pub(crate) struct Applied {
    pub(crate) outcome: Outcome<()>,
    /// False if recovery still has work to do, such as removing a temporary file.
    pub(crate) is_clean: bool,
}

#[derive(Debug)]
pub(crate) struct Failure {
    /// Empty for the journal.
    pub(crate) path: String,
    /// None if someone else has changed the file.
    pub(crate) error: Option<io::Error>,
    /// If so, the journal must be kept for recovery.
    pub(crate) rollback_failed: bool,
    /// Then, the remote files whose state is not known.
    pub(crate) in_doubt: Vec<String>,
}

impl Failure {
    pub(crate) fn io(path: &str, error: io::Error) -> Self {
        Self { error: Some(error), ..Self::changed(path) }
    }

    pub(crate) fn changed(path: &str) -> Self {
        Self { path: path.to_owned(), error: None, rollback_failed: false, in_doubt: Vec::new() }
    }
}

pub(super) trait At<T> {
    fn at(self, path: &str) -> Outcome<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &str) -> Outcome<T> {
        self.map_err(|error| Failure::io(path, error))
    }
}
