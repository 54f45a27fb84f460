//! Small byte strings by key, which a workspace or a store keeps for its toolboxes. The oldest are evicted.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use crate::Result;
use crate::fs::tree::locked;
use crate::idempotency::Fingerprint;

/// How many blobs of one kind are kept, and how many bytes.
const MOST_BLOBS: usize = 5000;
const MOST_BYTES: u64 = 256 << 20;

/// What a blob holds before its first write. Every blob starts with this byte, so that one which was emptied shows.
pub(crate) const NEW: u8 = 0xFF;
/// What it holds instead if an earlier blob with its key may have been evicted.
pub(crate) const EVICTED: u8 = 0xFE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BlobKind {
    Conversation,
    Proposal,
    /// Those of a running app, which only a store has.
    #[cfg(feature = "store")]
    Errors,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub(crate) kind: BlobKind,
    pub(crate) id: Fingerprint,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BlobAccess {
    /// Creates nothing.
    Read,
    Write,
    /// A write that must survive a power loss, if the owner's `sync` promises that.
    Flush,
}

/// One blob, locked against other threads and processes.
pub(crate) trait Blob {
    /// Its bytes from `offset` on; none if it is shorter.
    fn read_from(&mut self, offset: usize) -> Result<Vec<u8>>;
    fn append(&mut self, bytes: &[u8]) -> Result<()>;
    fn replace(&mut self, bytes: &[u8]) -> Result<()>;
}

pub(crate) type BlobWork<'a> = &'a mut dyn FnMut(&mut dyn Blob) -> Result<()>;

pub(crate) trait Blobs: Send + Sync {
    fn with_blob(&self, key: Key, access: BlobAccess, work: BlobWork<'_>) -> Result<()>;
}

impl BlobKind {
    /// Those of a workspace.
    pub(crate) const ALL: [Self; 2] = [Self::Conversation, Self::Proposal];

    /// Part of the stored formats.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Conversation => "conversations",
            Self::Proposal => "proposals",
            #[cfg(feature = "store")]
            Self::Errors => "errors",
        }
    }
}

impl Key {
    /// Whether creating this blob also enforces the bounds. That visits every blob, so only one in 32 does.
    pub(crate) fn evicts_others(self) -> bool {
        self.id[0].is_multiple_of(32)
    }
}

/// A blob's place in a set of 2²⁰ bits that records evictions. A collision only makes a new conversation more careful.
pub(crate) fn eviction_bit(id: Fingerprint) -> usize {
    u32::from_le_bytes([id[1], id[2], id[3] & 0x0F, 0]) as usize
}

/// Takes each blob with the time of its last write and its size, and gives those that are beyond the bounds.
pub(crate) fn beyond_bounds<T, Time: Ord>(mut blobs: Vec<(T, Time, u64)>) -> impl Iterator<Item = T> {
    blobs.sort_by(|a, b| b.1.cmp(&a.1));
    let mut bytes = 0;
    blobs.into_iter().enumerate().filter_map(move |(newer, (blob, _, size))| {
        let is_kept = newer < MOST_BLOBS && bytes < MOST_BYTES;
        bytes += size;
        (!is_kept).then_some(blob)
    })
}

impl Blob for Vec<u8> {
    fn read_from(&mut self, offset: usize) -> Result<Vec<u8>> {
        Ok(self.get(offset..).unwrap_or_default().to_vec())
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.extend_from_slice(bytes);
        Ok(())
    }

    fn replace(&mut self, bytes: &[u8]) -> Result<()> {
        bytes.clone_into(self);
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct MemoryBlobs(Mutex<InMemory>);

#[derive(Default)]
struct InMemory {
    /// Each with the count of writes at its last one.
    blobs: HashMap<Key, (Vec<u8>, u64)>,
    writes: u64,
    evicted: HashSet<usize>,
}

impl InMemory {
    fn evict(&mut self, keys: Vec<Key>) {
        for key in keys {
            self.blobs.remove(&key);
            self.evicted.extend((key.kind == BlobKind::Conversation).then(|| eviction_bit(key.id)));
        }
    }
}

impl MemoryBlobs {
    pub(crate) fn has(&self, key: Key) -> bool {
        locked(&self.0).blobs.contains_key(&key)
    }

    pub(crate) fn evict_all(&self) {
        let mut memory = locked(&self.0);
        let keys = memory.blobs.keys().copied().collect();
        memory.evict(keys);
    }
}

impl Blobs for MemoryBlobs {
    fn with_blob(&self, key: Key, access: BlobAccess, work: BlobWork<'_>) -> Result<()> {
        let memory = &mut *locked(&self.0);
        let mut first = vec![if memory.evicted.contains(&eviction_bit(key.id)) { EVICTED } else { NEW }];
        if access == BlobAccess::Read {
            return work(memory.blobs.get_mut(&key).map_or(&mut first, |(bytes, _)| bytes));
        } else if key.evicts_others() && !memory.blobs.contains_key(&key) {
            let own = memory.blobs.iter().filter(|(other, _)| other.kind == key.kind);
            let own = own.map(|(&key, (bytes, time))| (key, *time, bytes.len() as u64)).collect();
            memory.evict(beyond_bounds(own).collect());
        }
        let (bytes, time) = memory.blobs.entry(key).or_insert((first, 0));
        memory.writes += 1;
        *time = memory.writes;
        work(bytes)
    }
}
