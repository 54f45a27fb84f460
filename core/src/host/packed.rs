//! A change as two strings that JavaScript keeps: its spans, and its new text run together.
//!
//! A number is four Latin-1 characters, low byte first. A span is four numbers: start, end, the new
//! text's length, and the edit's index. node/lib/packed.ts reads them.

use crate::change::Change;

/// Each number as four bytes.
pub fn numbers(numbers: impl IntoIterator<Item = usize>) -> Vec<u8> {
    numbers.into_iter().map(|number| (number as u32).to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

/// The spans of a change.
pub fn spans(change: &Change) -> Vec<u8> {
    numbers(change.splices().flat_map(|s| [s.old.start, s.old.end, s.new.encode_utf16().count(), s.edit]))
}

/// The change of these spans and this new text.
pub fn change(spans: &[u8], mut inserted: &str) -> Change {
    let mut change = Change::default();
    for span in spans.as_chunks::<4>().0.as_chunks::<4>().0 {
        let [start, end, length, edit] = span.map(|bytes| u32::from_le_bytes(bytes) as usize);
        let mut units = 0;
        let is_past = |character: char| {
            units += character.len_utf16();
            units > length
        };
        let (new, rest) = inserted.split_at(inserted.find(is_past).unwrap_or(inserted.len()));
        change.push(start..end, new, edit);
        inserted = rest;
    }
    change
}
