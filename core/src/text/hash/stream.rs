//! One SHA-256 stream, on the fastest compression that the CPU has.

use crate::text::cpu::{self, Block, State};

const INITIAL: State =
    [0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19];

pub(super) struct Stream {
    pub(super) state: State,
    pub(super) pending: Vec<u8>,
    pub(super) length: u64,
}

impl Stream {
    pub(super) fn new(capacity: usize) -> Self {
        Self { state: INITIAL, pending: Vec::with_capacity(capacity), length: 0 }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(bytes);
        self.length += bytes.len() as u64;
    }

    /// Hashes the whole blocks without copying them, and buffers the rest.
    pub(super) fn feed(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(self.pending.len().wrapping_neg() % 64));
        let (blocks, tail) = rest.as_chunks();
        self.push(head);
        self.hash_alone();
        compress(&mut self.state, blocks);
        self.length += 64 * blocks.len() as u64;
        self.push(tail);
    }

    pub(super) fn hash_alone(&mut self) {
        let (blocks, _) = self.pending.as_chunks();
        compress(&mut self.state, blocks);
        self.pending.drain(..blocks.len() * 64);
    }

    pub(super) fn pad(&mut self) {
        self.pending.push(0x80);
        self.pending.resize((self.pending.len() + 8).next_multiple_of(64) - 8, 0);
        self.pending.extend_from_slice(&(self.length * 8).to_be_bytes());
    }

    pub(super) fn digest(mut self) -> [u8; 32] {
        self.hash_alone();
        bytemuck::cast(self.state.map(u32::to_be_bytes))
    }
}

pub(super) fn compress(state: &mut State, blocks: &[Block]) {
    if !blocks.is_empty() && !cpu::compress(state, blocks) {
        sha2::block_api::compress256(state, blocks);
    }
}
