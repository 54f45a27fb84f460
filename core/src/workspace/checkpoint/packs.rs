//! Keeps contents in packs: files that never change, of blocks in which many contents are compressed together.

use std::io;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::state::{Hash, hash};
use crate::armor::{armored, damaged, unarmored};
use crate::fs::steps::Steps;
use crate::fs::tree::{Bytes, locked};
use crate::workspace::backend::history::CheckpointFolder;

/// A block is closed once it has this much.
pub(super) const BLOCK_BYTES: usize = 1 << 20;
pub(super) const ENDING: &str = ".pack";

/// Part of the stored format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Block {
    pub(super) pack: String,
    pub(super) offset: u64,
    pub(super) length: u64,
    /// Each content's hash and size, in order.
    pub(super) contents: Vec<(Hash, u32)>,
}

/// WebAssembly has no C library, and keeps its checkpoints only in memory.
pub(super) fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    #[cfg(target_family = "wasm")]
    return Ok(armored(&lz4_flex::compress_prepend_size(bytes)));
    #[cfg(not(target_family = "wasm"))]
    zstd::bulk::compress(bytes, 2).map(|compressed| armored(&compressed))
}

pub(super) fn decompress(stored: &[u8]) -> io::Result<Vec<u8>> {
    let compressed = unarmored(stored)?;
    #[cfg(target_family = "wasm")]
    return lz4_flex::decompress_size_prepended(&compressed).map_err(|_| damaged());
    #[cfg(not(target_family = "wasm"))]
    {
        use io::Read;
        /// More than any block or record has, so that a forged one cannot take all memory.
        const MOST_BYTES: u64 = 1 << 29;
        let mut bytes = Vec::new();
        let read = zstd::Decoder::with_buffer(&*compressed)?.take(MOST_BYTES).read_to_end(&mut bytes);
        read.map(|_| bytes).map_err(|_| damaged())
    }
}

impl Block {
    /// Its contents that are wanted, each checked against its hash.
    pub(super) fn read(
        &self,
        folder: &dyn CheckpointFolder,
        is_wanted: impl Fn(&Hash) -> bool,
    ) -> io::Result<Vec<(Hash, Bytes)>> {
        let bytes = decompress(&folder.read(&self.pack, self.offset, self.length)?)?;
        let (mut rest, mut found) = (&bytes[..], Vec::new());
        for (own, size) in &self.contents {
            let content = rest.split_off(..*size as usize).ok_or_else(damaged)?;
            if is_wanted(own) {
                found.push(
                    (hash(content) == *own).then(|| (*own, content.to_vec().into())).ok_or_else(damaged)?,
                );
            }
        }
        Ok(found)
    }
}

/// A new pack, to which several threads add blocks. Until the catalog names it, it is only litter.
pub(super) struct Pack<'a> {
    folder: &'a dyn CheckpointFolder,
    name: String,
    blocks: Mutex<Vec<Block>>,
}

/// The contents that one thread has gathered for its next block.
#[derive(Default)]
pub(super) struct OpenBlock {
    bytes: Vec<u8>,
    contents: Vec<(Hash, u32)>,
}

impl<'a> Pack<'a> {
    pub(super) fn new(folder: &'a dyn CheckpointFolder) -> Self {
        Self { folder, name: Steps::new_token() + ENDING, blocks: Mutex::default() }
    }

    pub(super) fn add(&self, open: &mut OpenBlock, hash: Hash, content: &[u8]) -> io::Result<()> {
        open.bytes.extend_from_slice(content);
        open.contents.push((hash, content.len() as u32));
        if open.bytes.len() < BLOCK_BYTES { Ok(()) } else { self.close(open) }
    }

    pub(super) fn close(&self, open: &mut OpenBlock) -> io::Result<()> {
        let OpenBlock { bytes, contents } = std::mem::take(open);
        if contents.is_empty() {
            return Ok(());
        }
        let stored = compress(&bytes)?;
        let mut blocks = locked(&self.blocks);
        let offset = end_of(&blocks);
        self.folder.write(&self.name, offset, &stored)?;
        blocks.push(Block { pack: self.name.clone(), offset, length: stored.len() as u64, contents });
        Ok(())
    }

    pub(super) fn bytes(&self) -> u64 {
        end_of(&locked(&self.blocks))
    }

    /// Flushes it, and returns its blocks.
    pub(super) fn finish(&self) -> io::Result<Vec<Block>> {
        let blocks = std::mem::take(&mut *locked(&self.blocks));
        if blocks.is_empty() { Ok(blocks) } else { self.folder.flush(&self.name, true).map(|()| blocks) }
    }
}

fn end_of(blocks: &[Block]) -> u64 {
    blocks.last().map_or(0, |last| last.offset + last.length)
}
