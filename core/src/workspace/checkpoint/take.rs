//! Takes a checkpoint, and lists them.

use std::path::Path;
use std::sync::MutexGuard;
use std::time::Duration;

use super::catalog::{Catalog, Head, Record, at, failed};
use super::limits::over_budget;
use super::packs::{OpenBlock, Pack};
use super::requests::{Checkpoint, SkippedFile};
use super::scan::Scan;
use super::scanner::Scanner;
use super::state::State;
use crate::fs::steps::Steps;
use crate::fs::tree::locked;
use crate::workspace::backend::history::HistoryReader;
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::refusals::refused;
use crate::{Result, limits};

/// Birth times lag by up to one tick of the kernel. A checkpoint lasts that long, so that no later file seems older.
const TICK_MS: i64 = 18;

impl WorkspaceInner {
    pub(super) fn catalog(&self) -> Result<MutexGuard<'_, Catalog>> {
        let mut catalog = locked(&self.catalog);
        catalog.refresh(self.history.checkpoints()).map_err(failed).map(|()| catalog)
    }

    /// It holds the write lock, so each of the workspace's own changes is in it whole or not at all.
    pub(crate) fn checkpoint(&self, label: Option<&str>) -> Result<Checkpoint> {
        limits::check_bytes("`label`", label.map_or(0, str::len), limits::LABEL_BYTES)?;
        if self.is_read_only {
            return Err(refused(".", "cannot be recorded: this workspace is read-only."));
        }
        let (lock, folder) = (self.lock()?, self.history.checkpoints());
        let catalog = &mut *self.catalog()?;
        let stored = catalog.sweep(folder).map_err(failed)?;
        let added =
            self.record(catalog, &*lock, label, stored).inspect_err(|_| drop(catalog.sweep(folder)))?;
        // The checkpoint is whole already, and the next one prunes if this cannot.
        let _ = catalog.prune(folder, stored + added, self.checkpoint_bytes);
        if let Some(head) = catalog.heads.last().filter(|_| self.files.root().is_some()) {
            let rest = (head.started_at + TICK_MS - crate::clock::now()).clamp(0, TICK_MS);
            std::thread::sleep(Duration::from_millis(rest.unsigned_abs()));
        }
        Ok(self.described(catalog, &catalog.heads[catalog.heads.len() - 1..]).remove(0))
    }

    /// Returns about how many bytes that added to the `stored` ones.
    fn record(
        &self,
        catalog: &mut Catalog,
        history: &dyn HistoryReader,
        label: Option<&str>,
        stored: u64,
    ) -> Result<u64> {
        let (folder, number) =
            (self.history.checkpoints(), catalog.heads.last().map_or(0, |last| last.number) + 1);
        let pack = Pack::new(folder);
        let Scan { started_at, now, tracked, earlier } =
            Scanner { inner: self, catalog, pack: Some(&pack) }.scan(history, [].iter())?;
        let mut open = OpenBlock::default();
        let mut new = earlier.iter().filter(|(hash, _)| !catalog.places.contains_key(*hash));
        new.try_for_each(|(hash, bytes)| pack.add(&mut open, *hash, bytes))
            .and_then(|()| pack.close(&mut open))
            .map_err(failed)?;
        let (added, blocks) = (pack.bytes(), pack.finish().map_err(failed)?);
        if stored + added > self.checkpoint_bytes {
            let shares = super::prune::shares(catalog.blocks.iter().chain(&blocks));
            let files = || now.states().filter_map(|(path, state)| Some((&**path, state.file()?.hash)));
            let own: foldhash::HashSet<_> = files().map(|(_, hash)| hash).collect();
            if own.iter().filter_map(|hash| shares.get(hash)).sum::<u64>() > self.checkpoint_bytes {
                return Err(over_budget(
                    self.checkpoint_bytes,
                    files().map(|(path, hash)| (path, shares.get(&hash).map_or(0, |&size| size))),
                ));
            }
        }
        let token = Steps::new_token();
        let head = Head {
            id: format!("{number}-{}", &token[token.len() - 6..]),
            label: label.map(str::to_owned),
            change: history.index().last(),
            branch: self.files.root().and_then(branch),
            files: now.states().filter_map(|(_, state)| state.file()).count(),
            number,
            started_at,
        };
        let versions = now.changes.into_iter().map(|(path, state)| (path, (number, state))).collect();
        let tracked = tracked.into_iter().map(|(path, before)| (path, (number, before))).collect();
        catalog
            .append(folder, Record { heads: vec![head], versions, tracked, blocks })
            .map_err(failed)
            .map(|()| added)
    }

    pub(crate) fn checkpoints(&self) -> Result<Vec<Checkpoint>> {
        let catalog = self.catalog()?;
        Ok(self.described(&catalog, &catalog.heads))
    }

    /// Newest first.
    fn described(&self, catalog: &Catalog, heads: &[Head]) -> Vec<Checkpoint> {
        let is_skipped = |(_, state): &(u64, Option<State>)| matches!(state, Some(State::Skipped(_)));
        let mut paths: Vec<_> = catalog
            .versions
            .iter()
            .filter(|(path, versions)| versions.iter().any(is_skipped) && !self.policy.denies(path, false))
            .collect();
        paths.sort_unstable_by_key(|(path, _)| *path);
        let describe = |head: &Head| {
            let skipped = paths.iter().filter_map(|(path, versions)| match at(versions, head.number)? {
                &State::Skipped(reason) => Some(SkippedFile { path: (*path).clone(), reason }),
                _ => None,
            });
            Checkpoint {
                id: head.id.clone(),
                label: head.label.clone(),
                created_at: crate::idempotency::timestamp(head.started_at),
                files: head.files,
                skipped: skipped.collect(),
            }
        };
        heads.iter().rev().map(describe).collect()
    }
}

/// The branch or the commit that the repository around `root` is on. It is only for a warning, so any failure gives none.
pub(super) fn branch(root: &Path) -> Option<String> {
    let read = |path: &Path| {
        path.metadata()
            .ok()
            .filter(|own| own.is_file() && own.len() < 4096)
            .and_then(|_| std::fs::read_to_string(path).ok())
    };
    let top = root.ancestors().find(|folder| folder.join(".git").exists())?;
    // In a worktree or a submodule, `.git` is a file that names the folder.
    let named = read(&top.join(".git")).and_then(|text| Some(top.join(text.strip_prefix("gitdir:")?.trim())));
    let head = read(&named.unwrap_or(top.join(".git")).join("HEAD"))?;
    let is_commit = crate::text::hash::is_hex(head.trim());
    head.trim().strip_prefix("ref: refs/heads/").or(is_commit.then_some(head.trim())).map(str::to_owned)
}
