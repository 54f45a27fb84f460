//! Hashes two texts that share most of their bytes, side by side.
//!
//! One SHA-256 stream leaves the CPU waiting on its own last round; two streams fill those gaps.

use super::Digest;
use super::stream::{Stream, compress};
use crate::text::cpu::{Block, State};

/// Bytes that a stream buffers before hashing them; small enough to stay in the L1 cache.
const BATCH: usize = 4096;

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
        } else if self.diverged && bytes.len() >= BATCH {
            return self.feed_in_place(bytes);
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

    /// Hashes a long shared run without copying it. The two streams' blocks start at different offsets in it.
    fn feed_in_place(&mut self, bytes: &[u8]) {
        let rests = [&mut self.old, &mut self.new].map(|stream| {
            let (head, rest) = bytes.split_at(stream.pending.len().wrapping_neg() % 64);
            stream.push(head);
            rest
        });
        self.hash_together();
        self.old.hash_alone();
        self.new.hash_alone();
        let size = rests[0].len().min(rests[1].len()) / 64 * 64;
        let mut states = [self.old.state, self.new.state];
        compress_pair(&mut states, rests.map(|rest| rest[..size].as_chunks().0));
        for ((stream, state), rest) in [&mut self.old, &mut self.new].into_iter().zip(states).zip(rests) {
            (stream.state, stream.length) = (state, stream.length + size as u64);
            stream.push(&rest[size..]);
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

/// The SHA-256 of two texts in hex. Where they differ in many places, this is quicker than following the differences.
#[cfg(feature = "host")]
pub fn hashes_of_both(old: &str, new: &str) -> [String; 2] {
    let (mut hasher, size) = (PairHasher::new(0), old.len().min(new.len()) / 64 * 64);
    let [(old, old_rest), (new, new_rest)] = [old, new].map(|text| text.as_bytes().split_at(size));
    let mut states = [hasher.old.state; 2];
    compress_pair(&mut states, [old.as_chunks().0, new.as_chunks().0]);
    hasher.diverge();
    for ((stream, state), rest) in
        [&mut hasher.old, &mut hasher.new].into_iter().zip(states).zip([old_rest, new_rest])
    {
        (stream.state, stream.length) = (state, size as u64);
        stream.feed(rest);
    }
    hasher.finish().each_ref().map(super::hex)
}

/// Runs SHA-256's compression over two equally long runs of blocks.
pub fn compress_pair(states: &mut [State; 2], blocks: [&[Block]; 2]) {
    if !crate::text::cpu::compress_pair(states, blocks) {
        compress(&mut states[0], blocks[0]);
        compress(&mut states[1], blocks[1]);
    }
}
