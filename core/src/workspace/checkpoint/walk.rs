//! Walks the root. A path whose stamp is the one in the latest checkpoint need not be read.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::catalog::at;
use super::limits::too_large;
use super::requests::SkipReason;
use super::scanner::{Scanner, in_parallel};
use super::state::{Metadata, State, denied_key};
use crate::fs::tree::{FileKind, Stamp};
use crate::workspace::backend::{EntryKind, Listed};
use crate::workspace::paths::hard_links::DeniedFiles;
use crate::workspace::paths::ignores::Ignores;
use crate::workspace::refusals::{self, if_accessible};
use crate::{Result, limits};

const UNREADABLE: State = State::Skipped(SkipReason::Unreadable);

pub(super) enum Found<'c> {
    /// It has the state that it has in the latest checkpoint. This is the catalog's own key.
    Same(&'c String),
    Changed(String, Box<State>),
    Unread(String),
}

impl Found<'_> {
    fn path(&self) -> &str {
        match self {
            Self::Same(path) => path,
            Self::Changed(path, _) | Self::Unread(path) => path,
        }
    }
}

fn changed<'c>(path: String, state: State) -> (Found<'c>, u64) {
    (Found::Changed(path, state.into()), 0)
}

impl<'c> Scanner<'c> {
    /// Each path with its size, a level at a time. A path may come twice, and then the later one holds.
    pub(super) fn walk(&self, denied: &DeniedFiles) -> Result<Vec<(Found<'c>, u64)>> {
        // Source code shrinks to about a quarter.
        let most_bytes = self.inner.checkpoint_bytes.saturating_mul(4);
        let (ignores, count) = (Ignores::new(&*self.inner.files), AtomicUsize::new(0));
        let (mut all, mut folders, mut bytes) = (Vec::new(), vec![String::new()], 0);
        while !folders.is_empty() {
            let level = in_parallel(&folders, 4, |own| {
                let mut found = Vec::new();
                for folder in own.take_while(|_| count.load(Relaxed) <= limits::CHECKPOINT_PATHS) {
                    let Some(entries) = self.list(folder, &ignores)? else {
                        found.push((changed(folder.clone(), UNREADABLE), false));
                        continue;
                    };
                    count.fetch_add(entries.len(), Relaxed);
                    for entry in entries {
                        found.extend(self.look_at_entry(entry, &ignores, denied)?);
                    }
                }
                Ok(found)
            })?;
            folders = level
                .iter()
                .filter(|(_, is_entered)| *is_entered)
                .map(|((found, _), _)| found.path().to_owned())
                .collect();
            bytes += level.iter().map(|((_, size), _)| size).sum::<u64>();
            all.extend(level.into_iter().map(|(found, _)| found));
            if count.load(Relaxed) > limits::CHECKPOINT_PATHS || bytes > most_bytes {
                let limit = format!("{} files and folders, or {most_bytes} bytes", limits::CHECKPOINT_PATHS);
                return Err(too_large(&limit, all.iter().map(|(found, size)| (found.path(), *size))));
            }
        }
        Ok(all)
    }

    /// None if it is closed to us.
    fn list(&self, folder: &str, ignores: &Ignores<'_>) -> Result<Option<Vec<Listed>>> {
        let entries = match self.inner.files.list(folder) {
            Err(error) if folder.is_empty() => return Err(refusals::io("list", ".", &error)),
            entries => if_accessible(folder, entries)?,
        };
        entries
            .iter()
            .try_for_each(|entries| ignores.enter(folder, entries.iter().map(|(path, _)| &**path)))?;
        Ok(entries)
    }

    /// Also says whether it is a folder to enter.
    fn look_at_entry(
        &self,
        (path, entry): Listed,
        ignores: &Ignores<'_>,
        denied: &DeniedFiles,
    ) -> Result<Option<((Found<'c>, u64), bool)>> {
        let (policy, is_folder) = (&self.inner.policy, matches!(entry, Ok((EntryKind::Folder, _))));
        let found = match entry {
            _ if policy.denies(&path, is_folder) => changed(denied_key(&path), State::Denied),
            _ if policy.hides(&path, is_folder) => return Ok(None),
            _ if ignores.hide(&path, is_folder)? => changed(path, State::Ignored),
            Err(error) => if_accessible(&path, Err::<(), _>(error)).map(|_| changed(path, UNREADABLE))?,
            Ok((EntryKind::Special, _)) => changed(path, State::Skipped(SkipReason::Special)),
            Ok((_, stamp)) => self.look_at(path, is_folder, &stamp, denied)?,
        };
        let is_entered = is_folder && !matches!(&found.0, Found::Changed(_, state) if !state.is_known());
        Ok(Some((found, is_entered)))
    }

    /// None if it is no file, and so stays ignored.
    pub(super) fn look_at_ignored(
        &self,
        path: &str,
        denied: &DeniedFiles,
    ) -> Result<Option<(Found<'c>, u64)>> {
        let files = &self.inner.files;
        match if_accessible(path, files.kind(path).and_then(|kind| Ok((kind, files.stamp(path)?))))? {
            _ if self.inner.policy.hides(path, false) => Ok(None),
            Some((FileKind::Absent, _)) => Ok(Some(changed(path.to_owned(), State::Absent))),
            Some((FileKind::File | FileKind::Link(_), Some(stamp))) => {
                self.look_at(path.to_owned(), false, &stamp, denied).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn look_at(
        &self,
        path: String,
        is_folder: bool,
        stamp: &Stamp,
        denied: &DeniedFiles,
    ) -> Result<(Found<'c>, u64)> {
        Ok(match self.unchanged(&path, stamp) {
            _ if denied.include(self.inner, stamp.shared_id)? => changed(denied_key(&path), State::Denied),
            Some(path) => (Found::Same(path), stamp.size),
            None if is_folder => {
                let attributes = if_accessible(&path, self.inner.files.attributes(&path))?;
                changed(
                    path,
                    attributes.map_or(UNREADABLE, |attributes| {
                        State::Folder(Metadata { stamp: stamp.value, attributes })
                    }),
                )
            }
            None if stamp.size > limits::CHECKPOINT_FILE_BYTES as u64 => {
                changed(path, State::Skipped(SkipReason::TooLarge))
            }
            None => (Found::Unread(path), stamp.size),
        })
    }

    /// A stamp counts only if it had settled when the latest checkpoint began, since until then a second write may
    /// leave it as it is.
    fn unchanged(&self, path: &str, stamp: &Stamp) -> Option<&'c String> {
        let latest = self.catalog.heads.last().filter(|latest| stamp.settles_at < latest.started_at)?;
        let (path, versions) = self.catalog.versions.get_key_value(path)?;
        let is_same = match at(versions, latest.number)? {
            State::File(file) => {
                file.metadata.stamp == stamp.value && self.catalog.places.contains_key(&file.hash)
            }
            State::Folder(metadata) => metadata.stamp == stamp.value,
            _ => false,
        };
        is_same.then_some(path)
    }
}
