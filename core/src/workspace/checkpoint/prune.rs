//! Drops the oldest checkpoints, and purges files from all of them.

use std::collections::BTreeSet;
use std::io;

use foldhash::{HashMap, HashSet};

use super::catalog::{Catalog, Record, failed};
use super::packs::{Block, OpenBlock, Pack};
use super::requests::SkipReason;
use super::state::{Hash, State, hash};
use crate::Result;
use crate::fs::tree::is_within;
use crate::text::hash::hex;
use crate::workspace::backend::history::CheckpointFolder;
use crate::workspace::inner::WorkspaceInner;

const MOST_CHECKPOINTS: usize = 1000;

/// Each content's part of the bytes that its block takes.
pub(super) fn shares<'b>(blocks: impl Iterator<Item = &'b Block>) -> HashMap<Hash, u64> {
    let of_block = |block: &'b Block| {
        let total = block.contents.iter().map(|&(_, size)| u64::from(size)).sum::<u64>().max(1);
        block
            .contents
            .iter()
            .map(move |&(hash, size)| (hash, block.length.saturating_mul(size.into()).div_ceil(total)))
    };
    blocks.flat_map(of_block).collect()
}

impl Catalog {
    /// Each state, with the number of the first checkpoint that no longer needs it.
    fn lifetimes(&self) -> impl Iterator<Item = (&String, &State, u64)> {
        let versions = self.versions.iter().flat_map(|(path, versions)| {
            let ends = versions.iter().skip(1).map(|(from, _)| *from).chain([u64::MAX]);
            versions.iter().zip(ends).filter_map(move |((_, state), end)| Some((path, state.as_ref()?, end)))
        });
        versions.chain(self.tracked.iter().map(|(path, (end, state))| (path, state, *end)))
    }

    /// If there are too many, or `stored` is over the budget, frees a quarter of the room that older checkpoints may
    /// take. So the rewriting is rare.
    pub(super) fn prune(
        &mut self,
        folder: &dyn CheckpointFolder,
        stored: u64,
        budget: u64,
    ) -> io::Result<()> {
        if stored <= budget && self.heads.len() <= MOST_CHECKPOINTS {
            return Ok(());
        }
        let mut ends = HashMap::<Hash, u64>::default();
        for (hash, end) in self.lifetimes().filter_map(|(_, state, end)| Some((state.file()?.hash, end))) {
            ends.entry(hash).and_modify(|own| *own = end.max(*own)).or_insert(end);
        }
        let (shares, packed) =
            (shares(self.blocks.iter()), self.blocks.iter().map(|block| block.length).sum());
        let needed = |oldest: u64| -> u64 {
            let contents =
                ends.iter().filter(|&(_, &end)| end > oldest).filter_map(|(hash, _)| shares.get(hash));
            contents.sum::<u64>() + stored.saturating_sub(packed)
        };
        let (latest, older) = self.heads.split_last().expect("a checkpoint was just taken");
        let goal = budget - budget.saturating_sub(needed(latest.number)) / 4;
        let surplus = if self.heads.len() > MOST_CHECKPOINTS { MOST_CHECKPOINTS / 4 } else { 0 };
        let dropped = older.partition_point(|head| needed(head.number) > goal).max(surplus);
        self.rewrite(folder, dropped, |_, state| state.clone())
    }

    /// Drops the oldest checkpoints, maps the states of the others, and removes the contents that none needs any more.
    fn rewrite(
        &mut self,
        folder: &dyn CheckpointFolder,
        dropped: usize,
        map: impl Fn(&str, &State) -> State,
    ) -> io::Result<()> {
        let mut record = Record { heads: self.heads[dropped..].to_vec(), ..Record::default() };
        let oldest = record.heads.first().map_or(0, |head| head.number);
        for (path, versions) in &self.versions {
            let kept = &versions[versions.partition_point(|(from, _)| *from <= oldest).saturating_sub(1)..];
            let kept = kept.iter().skip_while(|(_, state)| state.is_none());
            record.versions.extend(
                kept.map(|(from, state)| {
                    (path.clone(), (*from, state.as_ref().map(|state| map(path, state))))
                }),
            );
        }
        for (path, (first, before)) in &self.tracked {
            record.tracked.push((
                path.clone(),
                (*first, if *first > oldest { map(path, before) } else { State::Ignored }),
            ));
        }
        let states = record
            .versions
            .iter()
            .filter_map(|(_, (_, state))| state.as_ref())
            .chain(record.tracked.iter().map(|(_, (_, state))| state));
        let needed: HashSet<_> = states.filter_map(|state| Some(state.file()?.hash)).collect();
        let is_needed =
            |place: usize, hash: &Hash| needed.contains(hash) && self.places.get(hash) == Some(&place);
        let has_waste = |(place, block): &(usize, &Block)| {
            block.contents.iter().any(|(hash, _)| !is_needed(*place, hash))
        };
        let wasteful: HashSet<_> =
            self.blocks.iter().enumerate().filter(has_waste).map(|(_, block)| &block.pack).collect();
        let (pack, mut open) = (Pack::new(folder), OpenBlock::default());
        for (place, block) in self.blocks.iter().enumerate() {
            if !wasteful.contains(&block.pack) {
                record.blocks.push(block.clone());
            } else if block.contents.iter().any(|(hash, _)| is_needed(place, hash)) {
                let contents = match block.read(folder, |hash| is_needed(place, hash)) {
                    // It is of no use, and must not stand in the way of a purge.
                    Err(error) if error.kind() == io::ErrorKind::InvalidData => Vec::new(),
                    contents => contents?,
                };
                contents.iter().try_for_each(|(hash, bytes)| pack.add(&mut open, *hash, bytes))?;
            }
        }
        record.blocks.extend(pack.close(&mut open).and_then(|()| pack.finish())?);
        self.replace(folder, record).and_then(|()| self.sweep(folder)).map(drop)
    }
}

impl WorkspaceInner {
    /// Removes every version of the files in these places, and of those that ever had one of their texts or of
    /// `hashes`. Returns their paths. The caller has the write lock.
    pub(crate) fn purge_checkpoints(
        &self,
        places: &BTreeSet<String>,
        hashes: impl Iterator<Item = String>,
    ) -> Result<BTreeSet<String>> {
        let (folder, mut hashes) = (self.history.checkpoints(), hashes.collect::<HashSet<_>>());
        let catalog = &mut *self.catalog()?;
        catalog.sweep(folder).map_err(failed)?;
        let mut files: Vec<_> = catalog
            .lifetimes()
            .filter_map(|(path, state, _)| Some((path, hex(&state.file()?.hash))))
            .collect();
        let (mut paths, empty) = (BTreeSet::new(), hex(&hash(b"")));
        let is_in_place = |path: &str| is_within(path, |place| places.contains(place));
        loop {
            let is_purged = |(path, hash): &mut (&String, String)| {
                is_in_place(path) || paths.contains(*path) || *hash != empty && hashes.contains(hash)
            };
            let (own_paths, own_hashes): (Vec<_>, Vec<_>) = files.extract_if(.., is_purged).unzip();
            if own_paths.is_empty() {
                break;
            }
            paths.extend(own_paths.into_iter().cloned());
            hashes.extend(own_hashes);
        }
        let purged = |path: &str, state: &State| match state {
            State::File(_) if paths.contains(path) => State::Skipped(SkipReason::Purged),
            state => state.clone(),
        };
        if !paths.is_empty() {
            catalog.rewrite(folder, 0, purged).map_err(failed)?;
        }
        Ok(paths)
    }
}
