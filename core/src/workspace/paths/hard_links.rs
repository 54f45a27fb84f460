//! Files with several names, of which one may be off limits or outside the root.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::fs::tree::FileId;
use crate::workspace::backend::{EntryKind, WalkControl};
use crate::workspace::inner::WorkspaceInner;

/// The denied and the secret files that have other names. They are looked for only once such a name turns up.
#[derive(Default)]
pub(crate) struct DeniedFiles(OnceLock<HashMap<FileId, u64>>);

impl DeniedFiles {
    pub(crate) fn include(&self, rules: &WorkspaceInner, shared: Option<FileId>) -> bool {
        let find = || rules.hard_links(|path| rules.policy.denies(path, false) || rules.is_secret(path, b""));
        shared.is_some_and(|identity| {
            (rules.policy.denies_any() || rules.reach.is_some())
                && self.0.get_or_init(find).contains_key(&identity)
        })
    }
}

impl WorkspaceInner {
    /// The chosen files that have other names, each with how many of its names were chosen.
    pub(crate) fn hard_links(&self, is_chosen: impl Fn(&str) -> bool + Sync) -> HashMap<FileId, u64> {
        let found = Mutex::new(HashMap::new());
        self.backend.walk("", &|path, met| {
            if let Some(Ok((_, Some(identity)))) =
                (met == EntryKind::File && is_chosen(path)).then(|| self.backend.stat(path))
            {
                *found.lock().unwrap_or_else(PoisonError::into_inner).entry(identity).or_default() += 1;
            }
            WalkControl::Go
        });
        found.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
