//! A change as JavaScript keeps it: its spans, and all of its new text joined.
//!
//! A span is four numbers: start, end, the new text's length in UTF-16, and the edit's index. The native module's fast
//! paths take them as bytes, four to a number and the low one first, as node/lib/text/packed.ts writes them.

use crate::Unit;
use crate::change::ChangeSet;
use crate::text::Text;
use crate::text::offsets::Offset;

/// One span.
pub type Span = [usize; 4];

/// The spans in these bytes.
pub fn read(spans: &[u8]) -> impl ExactSizeIterator<Item = Span> {
    let spans = spans.as_chunks::<4>().0.as_chunks::<4>().0;
    spans.iter().map(|span| span.map(|bytes| u32::from_le_bytes(bytes) as usize))
}

/// Finds the two positions of each span in a text that comes a chunk at a time.
pub struct Positions<'a> {
    spans: &'a [u8],
    unit: Unit,
    found: Vec<u8>,
    /// The offset and the position at which the next chunk starts.
    behind: (usize, usize),
}

impl<'a> Positions<'a> {
    /// For spans that are in order, and count `unit`.
    pub fn new(spans: &'a [u8], unit: Unit) -> Self {
        Self { spans, unit, found: Vec::with_capacity(spans.len() / 2), behind: (0, 0) }
    }

    /// Takes the next chunk; none if an offset is inside one of its characters.
    pub fn feed(&mut self, chunk: Text<'_>) -> Option<()> {
        let (size, (offset_behind, position_behind)) = (chunk.measure(self.unit), self.behind);
        let (done, mut position) = (self.found.len() / 4, chunk.walker(self.unit));
        let rest =
            read(&self.spans[done / 2 * 16..]).flat_map(|[start, end, ..]| [start, end]).skip(done % 2);
        for offset in rest.map(|offset| offset - offset_behind).take_while(|&offset| offset <= size) {
            self.found.extend(((position_behind + position(Offset(offset)).ok()?) as u32).to_le_bytes());
        }
        self.behind = (offset_behind + size, position_behind + chunk.units());
        Some(())
    }

    /// None if an offset is past the end.
    pub fn finish(self) -> Option<Vec<u8>> {
        (2 * self.found.len() == self.spans.len()).then_some(self.found)
    }
}

/// The spans of a change.
pub(super) fn spans(change: &ChangeSet) -> Vec<usize> {
    change.splices().flat_map(|s| [s.old.start, s.old.end, s.new.encode_utf16().count(), s.edit]).collect()
}

/// The change of these spans and this new text.
pub fn change(spans: impl ExactSizeIterator<Item = Span>, mut inserted: &str) -> ChangeSet {
    let (mut change, is_ascii) = (ChangeSet::with_capacity(spans.len(), inserted.len()), inserted.is_ascii());
    for [start, end, length, edit] in spans {
        let mut units = 0;
        let is_past = |character: char| {
            units += character.len_utf16();
            units > length
        };
        let bytes = if is_ascii { length } else { inserted.find(is_past).unwrap_or(inserted.len()) };
        let (new, rest) = inserted.split_at(bytes);
        change.push(start..end, new, edit);
        inserted = rest;
    }
    change
}
