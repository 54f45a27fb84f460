//! Hashes two texts that share most of their bytes, side by side.
//!
//! One SHA-256 stream leaves the CPU waiting on its own last round; two streams fill those gaps.

use sha2::block_api::compress256;

use super::Digest;
use crate::text::cpu::{Block, State};

const INITIAL: State =
    [0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19];
/// Bytes that a stream gathers before they are hashed; small enough to stay in the first cache.
const BATCH: usize = 4096;

struct Stream {
    state: State,
    pending: Vec<u8>,
    length: u64,
}

impl Stream {
    fn new(capacity: usize) -> Self {
        Self { state: INITIAL, pending: Vec::with_capacity(capacity), length: 0 }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(bytes);
        self.length += bytes.len() as u64;
    }

    fn hash_alone(&mut self) {
        let (blocks, _) = self.pending.as_chunks();
        compress256(&mut self.state, blocks);
        self.pending.drain(..blocks.len() * 64);
    }

    fn pad(&mut self) {
        self.pending.push(0x80);
        self.pending.resize((self.pending.len() + 8).next_multiple_of(64) - 8, 0);
        self.pending.extend_from_slice(&(self.length * 8).to_be_bytes());
    }

    fn digest(mut self) -> Digest {
        self.hash_alone();
        bytemuck::cast(self.state.map(u32::to_be_bytes))
    }
}

/// The hashes of an old and a new text, fed in runs that belong to one or to both.
pub(crate) struct PairHasher {
    old: Stream,
    new: Stream,
    /// Until the texts differ, only `old` runs.
    diverged: bool,
}

impl PairHasher {
    pub(crate) fn new(size_hint: usize) -> Self {
        let capacity = (size_hint + 128).min(3 * BATCH);
        Self { old: Stream::new(capacity), new: Stream::new(capacity), diverged: false }
    }

    #[inline]
    pub(crate) fn feed(&mut self, bytes: &[u8], in_old: bool, in_new: bool) {
        if in_old != in_new {
            self.diverge();
        }
        for chunk in bytes.chunks(BATCH) {
            if in_old {
                self.old.push(chunk);
            }
            if in_new && self.diverged {
                self.new.push(chunk);
            }
            if self.old.pending.len().max(self.new.pending.len()) >= BATCH {
                self.hash_together();
                for stream in [&mut self.old, &mut self.new] {
                    if stream.pending.len() >= BATCH {
                        stream.hash_alone();
                    }
                }
            }
        }
    }

    /// Feeds one stretch of each text. They are shared for as long as they have been equal.
    #[cfg(feature = "host")]
    pub(crate) fn feed_each(&mut self, old: &[u8], new: &[u8]) {
        let (mut olds, mut news) = (old.chunks(BATCH / 2), new.chunks(BATCH / 2));
        loop {
            match (olds.next(), news.next()) {
                (None, None) => return,
                (Some(old), Some(new)) if !self.diverged && old == new => self.feed(old, true, true),
                (old, new) => {
                    self.feed(old.unwrap_or_default(), true, false);
                    self.feed(new.unwrap_or_default(), false, true);
                }
            }
        }
    }

    pub(crate) fn finish(mut self) -> [Digest; 2] {
        self.diverge();
        self.old.pad();
        self.new.pad();
        self.hash_together();
        [self.old.digest(), self.new.digest()]
    }

    fn diverge(&mut self) {
        if !self.diverged {
            self.diverged = true;
            self.new.state = self.old.state;
            self.new.length = self.old.length;
            self.new.pending.extend_from_slice(&self.old.pending);
        }
    }

    fn hash_together(&mut self) {
        let bytes = self.old.pending.len().min(self.new.pending.len()) / 64 * 64;
        let blocks = [&self.old, &self.new].map(|stream| stream.pending[..bytes].as_chunks().0);
        let mut states = [self.old.state, self.new.state];
        compress_pair(&mut states, blocks);
        [self.old.state, self.new.state] = states;
        self.old.pending.drain(..bytes);
        self.new.pending.drain(..bytes);
    }
}

/// Runs SHA-256's compression over two equally long runs of blocks.
pub fn compress_pair(states: &mut [State; 2], blocks: [&[Block]; 2]) {
    if !crate::text::cpu::compress_pair(states, blocks) {
        compress256(&mut states[0], blocks[0]);
        compress256(&mut states[1], blocks[1]);
    }
}
