//! Work on texts that a host can only copy out, fed a chunk at a time so that the copies stay in cache.

use crate::Unit;
use crate::text::Text;
use crate::text::hash::{hex, pair::PairHasher};
use crate::text::offsets::Offset;
use crate::text::transcode::Encoder;

/// The SHA-256 of two texts.
pub struct ChunkedHashes {
    hasher: PairHasher,
    encoded: [Vec<u8>; 2],
}

impl ChunkedHashes {
    /// For texts of about this many code units.
    pub fn new(size_hint: usize) -> Self {
        Self { hasher: PairHasher::new(size_hint), encoded: Default::default() }
    }

    /// Takes the next chunk of each text; one that has ended is empty.
    pub fn feed(&mut self, old: Text<'_>, new: Text<'_>) {
        fn utf8<'a>(text: Text<'a>, buffer: &'a mut Vec<u8>) -> &'a [u8] {
            if let Text::Ascii(bytes) = text {
                return bytes;
            }
            buffer.clear();
            buffer.reserve(2 * text.units());
            Encoder::new().encode(text, |bytes| buffer.extend_from_slice(bytes));
            buffer
        }
        let [first, second] = &mut self.encoded;
        self.hasher.feed_each(utf8(old, first), utf8(new, second));
    }

    /// Both hashes in hex, run together.
    pub fn finish(self) -> String {
        self.hasher.finish().each_ref().map(hex).concat()
    }
}

/// Turns rising code-point offsets into positions.
pub struct ChunkedOffsets {
    offsets: Vec<usize>,
    converted: usize,
    /// The code points and the code units of the chunks so far.
    behind: (usize, usize),
}

impl ChunkedOffsets {
    /// For offsets that never fall.
    pub fn new(offsets: Vec<usize>) -> Self {
        Self { offsets, converted: 0, behind: (0, 0) }
    }

    /// Takes the text's next chunk.
    pub fn feed(&mut self, chunk: Text<'_>) {
        let (points, (points_behind, units_behind)) = (chunk.measure(Unit::Codepoint), self.behind);
        let rest = &mut self.offsets[self.converted..];
        let inside: Vec<Offset> = rest
            .iter()
            .map(|offset| offset - points_behind)
            .take_while(|&offset| offset <= points)
            .map(Offset)
            .collect();
        for (offset, position) in
            rest.iter_mut().zip(chunk.positions(&inside, Unit::Codepoint).into_iter().flatten())
        {
            *offset = units_behind + position;
        }
        self.converted += inside.len();
        self.behind = (points_behind + points, units_behind + chunk.units());
    }

    /// The positions, or `None` if an offset is past the end.
    pub fn finish(self) -> Option<Vec<usize>> {
        (self.converted == self.offsets.len()).then_some(self.offsets)
    }
}
