//! Files with several hard links, one of which may be denied or outside the root.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::Result;
use crate::fs::tree::FileId;
use crate::workspace::backend::{EntryKind, WalkControl};
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::refusals::{self, if_accessible};

/// The denied and secret files that have other hard links. Finding them takes a walk, so it is done on first use.
#[derive(Default)]
pub(crate) struct DeniedFiles(OnceLock<Result<HashMap<FileId, u64>>>);

impl DeniedFiles {
    pub(crate) fn include(&self, inner: &WorkspaceInner, shared_id: Option<FileId>) -> Result<bool> {
        let Some(id) = shared_id.filter(|_| inner.policy.denies_any() || inner.model_policy.is_some()) else {
            return Ok(false);
        };
        let find = || inner.hard_links(|path| inner.policy.denies(path, false) || inner.is_secret(path, b""));
        Ok(self.0.get_or_init(find).as_ref().map_err(Clone::clone)?.contains_key(&id))
    }
}

impl WorkspaceInner {
    /// Counts the chosen paths of each file that has several hard links.
    pub(crate) fn hard_links(&self, is_chosen: impl Fn(&str) -> bool + Sync) -> Result<HashMap<FileId, u64>> {
        let shared_id = |path: &str, entry| {
            let stat = match entry {
                Ok(EntryKind::File) if is_chosen(path) => self.files.stat(&[path]).remove(0),
                Ok(_) => return Ok((WalkControl::Continue, None)),
                Err(error) => Err(error),
            };
            match stat {
                // What is denied must be known. Elsewhere, a folder such as `lost+found` must not stop every call.
                Err(error) if self.policy.denies(path, true) => Err(refusals::io("read", path, &error)),
                stat => {
                    Ok((WalkControl::Continue, if_accessible(path, stat)?.and_then(|stat| stat.shared_id)))
                }
            }
        };
        let mut counts = HashMap::new();
        if self.files.capabilities().hard_links {
            self.files.collect("", shared_id)?.into_iter().for_each(|id| *counts.entry(id).or_default() += 1);
        }
        Ok(counts)
    }
}
