//! A change as two strings that JavaScript keeps: its spans, and its new text run together.
//!
//! A span is four numbers of four Latin-1 characters each, low byte first: start, end, the new
//! text's length, and the edit's index. lib/result.ts reads them.

use guarded_edits::host::Change;

const SPAN_BYTES: usize = 16;

pub(crate) fn spans(change: &Change) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(SPAN_BYTES * change.splices().len());
    let is_ascii = change.inserted().is_ascii();
    for splice in change.splices() {
        let length = if is_ascii { splice.new.len() } else { splice.new.encode_utf16().count() };
        let numbers = [splice.old.start, splice.old.end, length, splice.edit]
            .map(|number| (number as u32).to_le_bytes());
        bytes.extend_from_slice(numbers.as_flattened());
    }
    bytes
}

pub(crate) fn change(spans: &[u8], inserted: &str) -> Change {
    let mut change = Change::with_capacity(spans.len() / SPAN_BYTES, inserted.len());
    let mut pieces = Pieces::new(inserted);
    for span in spans.as_chunks::<4>().0.as_chunks::<4>().0 {
        let [start, end, length, edit] = span.map(|bytes| u32::from_le_bytes(bytes) as usize);
        change.push(start..end, pieces.take(length), edit);
    }
    change
}

/// Takes apart strings that JavaScript ran together, by their lengths there.
pub(crate) struct Pieces<'a> {
    rest: &'a str,
    is_ascii: bool,
}

impl<'a> Pieces<'a> {
    pub(crate) fn new(joined: &'a str) -> Self {
        Self { rest: joined, is_ascii: joined.is_ascii() }
    }

    pub(crate) fn take(&mut self, utf16_units: usize) -> &'a str {
        let (mut units, mut bytes) = if self.is_ascii { (utf16_units, utf16_units) } else { (0, 0) };
        while units < utf16_units {
            let width = (self.rest.as_bytes()[bytes].leading_ones() as usize).max(1);
            (units, bytes) = (units + 1 + width / 4, bytes + width);
        }
        let (piece, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        piece
    }
}
