//! The checkpoints and their states, stored as a log with one record for each checkpoint.

use std::io::{self, ErrorKind};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::packs::{Block, ENDING, compress, decompress};
use super::state::{Hash, State, state_of};
use crate::armor::{END, SEAL_BYTES, damaged, seal};
use crate::fs::tree::Bytes;
use crate::text::quote::quote;
use crate::workspace::backend::history::CheckpointFolder;
use crate::{Error, Reason, Result};

const FILE: &str = "catalog";
/// Its temporary name while it is rewritten.
const DRAFT: &str = "draft";
/// The first byte of each record.
const FORMAT: u8 = 1;

/// Part of the stored format, as [`Record`] is.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Head {
    pub(super) number: u64,
    /// The number and a random part, so that an id from another history names nothing.
    pub(super) id: String,
    pub(super) label: Option<String>,
    /// When its scan began, in milliseconds since 1970.
    pub(super) started_at: i64,
    /// The history's latest change then.
    pub(super) change: u64,
    /// What git's `HEAD` held.
    pub(super) branch: Option<String>,
    pub(super) files: usize,
}

/// A path's state from the checkpoint with this number on; none if it has none.
pub(super) type Version = (u64, Option<State>);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) heads: Vec<Head>,
    pub(super) versions: Vec<(String, Version)>,
    pub(super) tracked: Vec<(String, (u64, State))>,
    pub(super) blocks: Vec<Block>,
}

#[derive(Default)]
pub(crate) struct Catalog {
    /// Oldest first, as each path's versions are.
    pub(super) heads: Vec<Head>,
    pub(super) versions: HashMap<String, Vec<Version>>,
    /// The ignored files that the workspace has changed. Each has the first checkpoint that records it, and its state
    /// before that change, which stands in for it in earlier ones.
    pub(super) tracked: HashMap<String, (u64, State)>,
    pub(super) blocks: Vec<Block>,
    /// Each content's block.
    pub(super) places: HashMap<Hash, usize>,
    /// How much of the file has been read, and the seal that ends that.
    length: u64,
    tail: Vec<u8>,
}

impl Catalog {
    /// Reads what other processes have added. The log ends before a record that is torn or damaged.
    pub(super) fn refresh(&mut self, folder: &dyn CheckpointFolder) -> io::Result<()> {
        let mut bytes = folder.read(FILE, self.length - self.tail.len() as u64, u64::MAX)?;
        if !bytes.starts_with(&self.tail) {
            (*self, bytes) = (Self::default(), folder.read(FILE, 0, u64::MAX)?);
        }
        for stored in bytes[self.tail.len()..].split_inclusive(|&byte| byte == END) {
            let (packed, own_seal) = stored.split_at(stored.len().saturating_sub(SEAL_BYTES));
            if own_seal != seal(&self.tail, packed) {
                break;
            }
            let record = match decompress(packed)?.split_first() {
                Some((&FORMAT, record)) => postcard::from_bytes(record).map_err(|_| damaged())?,
                _ => return Err(io::Error::new(ErrorKind::Unsupported, "a later release has written it")),
            };
            self.apply(record, stored);
        }
        Ok(())
    }

    fn apply(&mut self, Record { heads, versions, tracked, blocks }: Record, stored: &[u8]) {
        self.heads.extend(heads);
        self.versions.reserve(versions.len().saturating_sub(self.versions.len()));
        for (path, version) in versions {
            self.versions.entry(path).or_insert_with(|| Vec::with_capacity(1)).push(version);
        }
        self.tracked.extend(tracked);
        for block in blocks {
            self.places.extend(block.contents.iter().map(|(hash, _)| (*hash, self.blocks.len())));
            self.blocks.push(block);
        }
        (self.length, self.tail) =
            (self.length + stored.len() as u64, stored[stored.len() - SEAL_BYTES..].to_vec());
    }

    fn write(&mut self, folder: &dyn CheckpointFolder, name: &str, mut record: Record) -> io::Result<()> {
        // Neighbours compress well.
        record.versions.sort_by(|a, b| a.0.cmp(&b.0));
        let mut stored = compress(&postcard::to_extend(&record, vec![FORMAT]).map_err(io::Error::other)?)?;
        stored.extend(seal(&self.tail, &stored));
        let written =
            folder.write(name, self.length, &stored).and_then(|()| folder.flush(name, self.length == 0));
        written.inspect_err(|_| drop(folder.write(name, self.length, &[])))?;
        self.apply(record, &stored);
        Ok(())
    }

    pub(super) fn append(&mut self, folder: &dyn CheckpointFolder, record: Record) -> io::Result<()> {
        self.write(folder, FILE, record)
    }

    /// Atomically makes `record` the whole catalog.
    pub(super) fn replace(&mut self, folder: &dyn CheckpointFolder, record: Record) -> io::Result<()> {
        let mut new = Self::default();
        new.write(folder, DRAFT, record)?;
        folder.rename(DRAFT, FILE)?;
        *self = new;
        folder.flush(FILE, true)
    }

    /// Removes the files that it does not name, which a kill or a prune has left. Returns the size of the others.
    /// A content whose pack is missing or cut short no longer counts as stored, so a scan stores it again.
    pub(super) fn sweep(&mut self, folder: &dyn CheckpointFolder) -> io::Result<u64> {
        let (sizes, mut kept): (HashMap<_, _>, _) = (folder.list()?.into_iter().collect(), 0);
        let named: HashSet<_> = self.blocks.iter().map(|block| &block.pack).collect();
        for (name, size) in &sizes {
            if name == DRAFT || name.ends_with(ENDING) && !named.contains(name) {
                folder.remove(name)?;
            } else {
                kept += size;
            }
        }
        let is_lost = |block: &Block| {
            sizes.get(&block.pack).is_none_or(|&size| size < block.offset.saturating_add(block.length))
        };
        if self.blocks.iter().any(is_lost) {
            self.places.retain(|_, &mut place| !is_lost(&self.blocks[place]));
        }
        Ok(kept)
    }

    pub(super) fn find(&self, id: &str) -> Result<&Head> {
        self.heads.iter().find(|head| head.id == id).ok_or_else(|| {
            let number = id.split_once('-').and_then(|(number, _)| number.parse::<u64>().ok());
            let message = match (self.heads.first(), self.heads.last()) {
                (Some(oldest), _) if number.is_some_and(|number| number < oldest.number) => format!(
                    "Checkpoint {} was dropped, to keep the checkpoints within their budget. The oldest that is kept is {}.",
                    quote(id),
                    quote(&oldest.id)
                ),
                (_, Some(latest)) => format!(
                    "There is no checkpoint {} here. `checkpoints` lists them; the latest is {}.",
                    quote(id),
                    quote(&latest.id)
                ),
                _ => format!("There is no checkpoint {}: this workspace has none.", quote(id)),
            };
            Error::unchanged(Reason::CheckpointNotFound, message)
        })
    }

    /// The state that is recorded for this very path.
    pub(super) fn recorded(&self, number: u64, path: &str) -> Option<&State> {
        at(self.versions.get(path)?, number)
    }

    pub(super) fn state(&self, number: u64, path: &str) -> &State {
        state_of(path, |path| self.recorded(number, path))
    }

    /// Each content that is stored, from its block.
    pub(super) fn contents(
        &self,
        folder: &dyn CheckpointFolder,
        wanted: &HashSet<Hash>,
    ) -> io::Result<HashMap<Hash, Bytes>> {
        let places: Option<HashSet<_>> = wanted.iter().map(|hash| self.places.get(hash)).collect();
        let mut contents = HashMap::default();
        for &place in places.ok_or_else(damaged)? {
            contents.extend(self.blocks[place].read(folder, |hash| wanted.contains(hash))?);
        }
        Ok(contents)
    }
}

pub(super) fn at(versions: &[Version], number: u64) -> Option<&State> {
    versions.iter().rfind(|(from, _)| *from <= number)?.1.as_ref()
}

/// The refusal for a failure to read or write checkpoints.
pub(super) fn failed(error: io::Error) -> Error {
    let (reason, advice) = match error.kind() {
        ErrorKind::InvalidData => (
            Reason::StoreCorrupt,
            "Choose other `paths` or another checkpoint, or remove `checkpoints` from the state folder.",
        ),
        ErrorKind::Unsupported if error.raw_os_error().is_none() => {
            (Reason::StoreTooNew, "Upgrade guarded-edits.")
        }
        _ => (Reason::IoError, "Remove the cause, and send this again."),
    };
    Error::unchanged(reason, format!("The checkpoints' folder cannot be used: {error}. {advice}"))
}
