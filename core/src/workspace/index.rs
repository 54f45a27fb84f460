//! What a write needs to know of the history without reading it: a row of four numbers for each change.

use std::collections::{HashMap, VecDeque};

use twox_hash::XxHash3_64;

use super::record::Header;

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) change: u64,
    bytes: u64,
    /// A hash of the `command_id`.
    command: u64,
    /// 0 if it is no undo.
    undoes: u64,
}

/// How much history is kept.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) changes: usize,
    pub(super) bytes: u64,
}

/// Oldest first.
#[derive(Clone, Default)]
pub(super) struct Index(VecDeque<Row>);

impl Index {
    pub(super) fn decode(stored: &[u8]) -> Option<Self> {
        let (count, rest) = stored.split_first_chunk()?;
        let (checksum, rows) = rest.split_first_chunk()?;
        let rows = rows.get(..usize::try_from(u64::from_le_bytes(*count)).ok()?.checked_mul(32)?)?;
        let row = |numbers: &[[u8; 8]; 4]| {
            let [change, bytes, command, undoes] = numbers.map(u64::from_le_bytes);
            Row { change, bytes, command, undoes }
        };
        let is_whole = XxHash3_64::oneshot(rows) == u64::from_le_bytes(*checksum);
        is_whole.then(|| Self(rows.as_chunks().0.as_chunks().0.iter().map(row).collect()))
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let numbers = |row: &Row| [row.change, row.bytes, row.command, row.undoes].map(u64::to_le_bytes);
        let rows: Vec<_> = self.0.iter().map(numbers).collect();
        let rows = rows.as_flattened().as_flattened();
        [&(self.0.len() as u64).to_le_bytes(), &XxHash3_64::oneshot(rows).to_le_bytes(), rows].concat()
    }

    pub(super) fn last(&self) -> u64 {
        self.0.back().map_or(0, |row| row.change)
    }

    /// The first and the last change.
    pub(super) fn range(&self) -> Option<(u64, u64)> {
        self.0.front().map(|first| (first.change, self.last()))
    }

    pub(super) fn changes(&self) -> impl DoubleEndedIterator<Item = u64> {
        self.0.iter().map(|row| row.change)
    }

    /// The changes that may have this `command_id`.
    pub(super) fn with_command(&self, id: &str) -> impl Iterator<Item = u64> {
        let command = XxHash3_64::oneshot(id.as_bytes());
        self.0.iter().filter(move |row| row.command == command).map(|row| row.change)
    }

    /// For each change that does not stand, the undo that took it back and does.
    pub(super) fn undone(&self) -> HashMap<u64, u64> {
        let mut undone = HashMap::new();
        for row in self.0.iter().rev().filter(|row| row.undoes > 0) {
            if !undone.contains_key(&row.change) {
                undone.entry(row.undoes).or_insert(row.change);
            }
        }
        undone
    }

    /// The changes that stand and are no undo, newest first.
    pub(super) fn standing(&self) -> impl Iterator<Item = u64> {
        let undone = self.undone();
        self.0
            .iter()
            .rev()
            .filter(move |row| row.undoes == 0 && !undone.contains_key(&row.change))
            .map(|row| row.change)
    }

    pub(super) fn push(&mut self, header: &Header, bytes: u64) {
        let command = XxHash3_64::oneshot(header.command_id().as_bytes());
        self.0.push_back(Row { change: header.change, bytes, command, undoes: header.undoes.unwrap_or(0) });
    }

    /// Lets the oldest changes go, as long as they are over the bounds and `forget` succeeds.
    pub(super) fn prune(&mut self, bounds: Bounds, mut forget: impl FnMut(u64) -> bool) {
        let mut bytes = self.0.iter().fold(0u64, |sum, row| sum.saturating_add(row.bytes));
        while self.0.len() > 1
            && (self.0.len() > bounds.changes || bytes > bounds.bytes)
            && forget(self.0[0].change)
        {
            bytes = bytes.saturating_sub(self.0.pop_front().map_or(0, |row| row.bytes));
        }
    }
}
