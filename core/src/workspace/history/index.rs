//! A row of numbers for each change, so that a write need not read the records.

use std::collections::HashMap;

use twox_hash::XxHash3_64;

use super::record::{FileHeader, Header, Side};
use crate::armor::{armored, unarmored};
use crate::change::undo::undone_by;

const NUMBERS: usize = 7;
/// The record has the only copy of a text, which it deleted, or replaced whole without a base.
const HAS_ONLY_COPY: u64 = 1;
/// The change was pruned, but its record is kept while others are based on it.
const IS_DROPPED: u64 = 2;

#[derive(Clone, Copy)]
struct Row {
    change: u64,
    bytes: u64,
    /// A hash of the `command_id`.
    command: u64,
    /// 0 unless it is an undo.
    undoes: u64,
    /// The oldest change that its delta chains need.
    first: u64,
    /// A Bloom filter of its files' new hashes.
    results: u64,
    flags: u64,
}

/// How much history is kept.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) changes: usize,
    pub(crate) bytes: u64,
}

/// Oldest first.
#[derive(Clone, Default)]
pub(crate) struct Index(Vec<Row>);

fn filter_of(sha256: &str) -> u64 {
    let hash = XxHash3_64::oneshot(sha256.as_bytes());
    1 << (hash & 63) | 1 << (hash >> 6 & 63)
}

impl Index {
    pub(crate) fn decode(stored: &[u8]) -> Option<Self> {
        let stored = unarmored(stored).ok()?;
        let (count, rest) = stored.split_first_chunk()?;
        let (checksum, rows) = rest.split_first_chunk()?;
        let rows = rows.get(..usize::try_from(u64::from_le_bytes(*count)).ok()?.checked_mul(8 * NUMBERS)?)?;
        let row = |numbers: &[[u8; 8]; NUMBERS]| {
            let [change, bytes, command, undoes, first, results, flags] = numbers.map(u64::from_le_bytes);
            Row { change, bytes, command, undoes, first, results, flags }
        };
        let is_whole = XxHash3_64::oneshot(rows) == u64::from_le_bytes(*checksum);
        is_whole.then(|| Self(rows.as_chunks().0.as_chunks().0.iter().map(row).collect()))
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let numbers = |&Row { change, bytes, command, undoes, first, results, flags }: &Row| {
            [change, bytes, command, undoes, first, results, flags].map(u64::to_le_bytes)
        };
        let rows: Vec<_> = self.0.iter().map(numbers).collect();
        let rows = rows.as_flattened().as_flattened();
        armored(
            &[&(self.0.len() as u64).to_le_bytes(), &XxHash3_64::oneshot(rows).to_le_bytes(), rows].concat(),
        )
    }

    fn kept(&self) -> impl DoubleEndedIterator<Item = &Row> {
        self.0.iter().filter(|row| row.flags & IS_DROPPED == 0)
    }

    pub(crate) fn last(&self) -> u64 {
        self.0.last().map_or(0, |row| row.change)
    }

    /// The first and the last change.
    pub(crate) fn range(&self) -> Option<(u64, u64)> {
        self.changes().next().map(|first| (first, self.last()))
    }

    pub(crate) fn changes(&self) -> impl DoubleEndedIterator<Item = u64> {
        self.kept().map(|row| row.change)
    }

    pub(crate) fn has(&self, change: u64) -> bool {
        self.0
            .binary_search_by_key(&change, |row| row.change)
            .is_ok_and(|at| self.0[at].flags & IS_DROPPED == 0)
    }

    /// All changes that have a record, including pruned ones.
    pub(super) fn with_files(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|row| row.change)
    }

    /// The changes that may have this `command_id`, newest first.
    pub(crate) fn with_command(&self, id: &str) -> impl Iterator<Item = u64> {
        let command = XxHash3_64::oneshot(id.as_bytes());
        self.kept().rev().filter(move |row| row.command == command).map(|row| row.change)
    }

    /// The changes that may have left a file with this hash, newest first.
    pub(super) fn with_result(&self, sha256: &str) -> impl Iterator<Item = u64> {
        let bits = filter_of(sha256);
        self.kept().rev().filter(move |row| row.results & bits == bits).map(|row| row.change)
    }

    /// Maps each undone change to its undo.
    pub(crate) fn undone(&self) -> HashMap<u64, u64> {
        undone_by(self.0.iter().rev().filter(|row| row.undoes > 0).map(|row| (row.change, row.undoes)))
    }

    /// The changes that are neither undone nor undos, newest first.
    pub(crate) fn not_undone(&self) -> impl Iterator<Item = u64> {
        let undone = self.undone();
        self.kept()
            .rev()
            .filter(move |row| row.undoes == 0 && !undone.contains_key(&row.change))
            .map(|row| row.change)
    }

    pub(crate) fn push(&mut self, header: &Header, bytes: u64) {
        let (change, files) = (header.change, || header.files.iter());
        let is_only_copy = |file: &FileHeader| {
            file.before.is_some()
                && !file.keeps_bytes()
                && (file.after.is_none() || !file.is_exact && file.base.is_none())
        };
        self.0.push(Row {
            change,
            bytes,
            command: XxHash3_64::oneshot(header.command_id().as_bytes()),
            undoes: header.undoes.unwrap_or(0),
            first: files().filter_map(|file| file.base).map(|base| base.first).fold(change, u64::min),
            results: files()
                .filter_map(|file| file.hash_on(Side::After))
                .fold(0, |bits, hash| bits | filter_of(hash)),
            flags: if header.undoes.is_none() && files().any(is_only_copy) { HAS_ONLY_COPY } else { 0 },
        });
    }

    /// Like `push`, while the index is rebuilt. A change whose base is missing must have been pruned.
    pub(crate) fn push_scanned(&mut self, header: &Header, bytes: u64) {
        let has_bases = header.files.iter().filter_map(|file| file.base).all(|base| self.has(base.change));
        self.push(header, bytes);
        self.0.last_mut().into_iter().for_each(|row| row.flags |= if has_bases { 0 } else { IS_DROPPED });
    }

    /// Notes that a change's file was rewritten.
    pub(crate) fn resize(&mut self, change: u64, bytes: u64) {
        self.0.iter_mut().filter(|row| row.change == change).for_each(|row| row.bytes = bytes);
    }

    /// Drops changes until the rest are within the bounds, and calls `remove` for each record that no other needs.
    pub(crate) fn prune(&mut self, bounds: Bounds, mut remove: impl FnMut(u64) -> bool) {
        let mut undone = None;
        loop {
            let (count, bytes) =
                (self.kept().count(), self.0.iter().fold(0u64, |sum, row| sum.saturating_add(row.bytes)));
            if count <= 1 || count <= bounds.changes && bytes <= bounds.bytes {
                return;
            }
            // A sole copy is dropped last, unless it was restored by an undo or would crowd out recent changes.
            let undone: &HashMap<_, _> = undone.get_or_insert_with(|| self.undone());
            let is_spare = |row: &&Row| row.flags & HAS_ONLY_COPY == 0 || undone.contains_key(&row.change);
            let older = if bytes > bounds.bytes { count - 1 } else { count / 2 };
            let next = self.kept().take(older).find(is_spare).or(self.kept().next()).map(|row| row.change);
            self.0.iter_mut().filter(|row| Some(row.change) == next).for_each(|row| row.flags |= IS_DROPPED);
            // A chain may pass through any change after its first.
            let mut needed = u64::MAX;
            for at in (0..self.0.len()).rev() {
                match self.0[at] {
                    row if row.flags & IS_DROPPED == 0 => needed = needed.min(row.first),
                    row if row.change < needed && remove(row.change) => _ = self.0.remove(at),
                    _ => {}
                }
            }
        }
    }
}
