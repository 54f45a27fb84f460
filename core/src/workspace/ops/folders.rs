//! Moves and deletes whole folders, file by file.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::fs::tree::{FileKind, join};
use crate::workspace::backend::{EntryKind, WalkControl};
use crate::workspace::paths::resolve::{FollowLink, Resolved};
use crate::workspace::refusals::about;
use crate::workspace::transaction::Transaction;
use crate::{Reason, Result};

impl Transaction<'_> {
    /// Moves a file or a folder, or with no `to` deletes it.
    pub(crate) fn shift(&mut self, sent: &str, to: Option<&str>) -> Result<()> {
        let at = self.resolve(sent, FollowLink::Itself)?;
        if at.node != FileKind::Folder || at.path.is_empty() {
            let entry = self.open(sent, &at, FollowLink::Itself)?;
            return match to {
                Some(to) => self.relocate(entry, to),
                None => {
                    self.entries[entry].is_dropped = true;
                    self.delete(entry)
                }
            };
        }
        let target =
            match to.map(|to| self.resolve(to, FollowLink::Itself).map(|target| (to, target))).transpose()? {
                Some((to, target))
                    if target.node != FileKind::Absent || target.path.starts_with(&join(&at.path, "")) =>
                {
                    return Err(about(
                        Reason::AlreadyExists,
                        to,
                        "exists, or lies inside the folder that is to move. Choose another path.",
                    ));
                }
                Some((to, target)) => {
                    Some(self.expect_room(to.trim_end_matches('/'), &target).map(|()| target.path)?)
                }
                None => None,
            };
        let (files, folders) = self.under(&at.path);
        for path in files {
            self.shift(
                &path,
                target.as_ref().map(|target| format!("{target}{}", &path[at.path.len()..])).as_deref(),
            )?;
        }
        if let Some(target) = target {
            let moved = |folder: &String| {
                (format!("{target}{}", &folder[at.path.len()..]), self.rules.backend.attributes(folder))
            };
            self.made_folders.extend(folders.iter().chain([&at.path]).map(moved));
        }
        self.removed_folders.extend(folders.into_iter().chain([at.path]));
        Ok(())
    }

    /// Has a folder go if no file is left under it, so that a file can take its place.
    pub(super) fn let_folder_go(&mut self, at: &Resolved) {
        if let Some((_, folders)) =
            (at.node == FileKind::Folder).then(|| self.under(&at.path)).filter(|(files, _)| files.is_empty())
        {
            self.removed_folders.extend(folders.into_iter().chain([at.path.clone()]));
        }
    }

    /// All that the draft has under a folder, whatever ignore files say: the folders second.
    fn under(&self, folder: &str) -> (BTreeSet<String>, Vec<String>) {
        let found = Mutex::new((BTreeSet::new(), Vec::new()));
        self.rules.backend.walk(folder, &|path, met| {
            let (files, folders) = &mut *found.lock().unwrap_or_else(PoisonError::into_inner);
            match met {
                EntryKind::Folder => folders.push(path.to_owned()),
                _ => _ = files.insert(path.to_owned()),
            }
            WalkControl::Go
        });
        let (mut files, folders) = found.into_inner().unwrap_or_else(PoisonError::into_inner);
        files.retain(|path| path != folder && !self.has_read(path));
        files.extend(self.files_under(folder).cloned());
        (files, folders)
    }
}
