//! Moves and deletes whole folders, file by file.

use std::collections::BTreeSet;

use crate::fs::tree::{FileKind, join};
use crate::workspace::backend::{EntryKind, WalkControl};
use crate::workspace::paths::resolve::{FollowLink, Resolved};
use crate::workspace::refusals::{self, about};
use crate::workspace::transaction::Transaction;
use crate::{Reason, Result, limits};

impl Transaction<'_> {
    /// Moves a file or a folder, or with no `to` deletes it.
    pub(crate) fn move_or_delete(&mut self, sent: &str, to: Option<&str>) -> Result<()> {
        let at = self.resolve(sent, FollowLink::Itself)?;
        if at.kind != FileKind::Folder || at.path.is_empty() {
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
                    if target.kind != FileKind::Absent || target.path.starts_with(&join(&at.path, "")) =>
                {
                    return Err(about(
                        Reason::AlreadyExists,
                        to,
                        "exists, or lies inside the folder that is to move. Choose another path.",
                    ));
                }
                Some((to, target)) => {
                    Some(self.expect_creatable(to.trim_end_matches('/'), &target).map(|()| target.path)?)
                }
                None => None,
            };
        let (files, folders) = self.under(&at.path)?;
        let moved = |path: &str| target.as_ref().map(|target| format!("{target}{}", &path[at.path.len()..]));
        let moves = Vec::from_iter(files.iter().map(|path| (path, moved(path))));
        self.prefetch(
            moves.iter().take(limits::CHANGE_FILES).map(|(path, to)| [Some(path.as_str()), to.as_deref()]),
        );
        moves.iter().try_for_each(|(path, to)| self.move_or_delete(path, to.as_deref()))?;
        for folder in folders {
            if let Some(to) = moved(&folder) {
                self.made_folders.insert(to, self.attributes(&folder)?);
            }
            self.removed_folders.insert(folder);
        }
        Ok(())
    }

    /// Removes a folder that has no files left, so that a file can take its path.
    pub(super) fn remove_if_empty(&mut self, at: &Resolved) -> Result<()> {
        if at.kind == FileKind::Folder {
            let (files, folders) = self.under(&at.path)?;
            self.removed_folders.extend(folders.into_iter().filter(|_| files.is_empty()));
        }
        Ok(())
    }

    /// The files now under a folder, ignored or not, and its folders with itself.
    fn under(&self, folder: &str) -> Result<(BTreeSet<String>, Vec<String>)> {
        let entries = self.inner.files.collect(folder, |path, entry| {
            let kind = entry.map_err(|error| refusals::io("list", path, &error))?;
            Ok((WalkControl::Continue, Some((path.to_owned(), kind))))
        })?;
        let (mut files, mut folders) =
            (BTreeSet::from_iter(self.files_under(folder).cloned()), vec![folder.to_owned()]);
        for (path, kind) in entries {
            match kind {
                EntryKind::Folder => folders.push(path),
                _ => files.extend((!self.has_read(&path)).then_some(path)),
            }
        }
        Ok((files, folders))
    }
}
