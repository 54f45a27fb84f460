//! Detects runs of similar blocks, such as cards, rows or records, by their outline: the punctuation, line breaks and
//! tag names that stay the same while the words differ.

use std::ops::Range;

/// The longest block that is recognised.
const BLOCK_BYTES: usize = 4096;
/// Outline symbols that must recur for a block to count as repeated. A shorter block must recur in full.
const LEAST_LIKENESS: usize = 12;
/// Outline symbols that are compared beyond each end of a span.
const COMPARED: usize = 256;

/// Whether the text around `span` is a run of similar blocks, each longer than the span.
pub(super) fn lies_within_a_block(text: &str, stretch: Range<usize>) -> bool {
    if stretch.len() >= BLOCK_BYTES {
        return false;
    }
    let (bytes, mut outline) = (text.as_bytes(), Outline::default());
    let start = outline.add(&bytes[stretch.start.saturating_sub(2 * BLOCK_BYTES)..stretch.start]);
    let end = outline.add(&bytes[stretch.clone()]);
    outline.add(&bytes[stretch.end..bytes.len().min(stretch.end + 2 * BLOCK_BYTES)]);
    // The block length is the shift with the longest repeat, which picks a table's row rather than its cell.
    let (mut length, mut furthest) = (0, 0);
    for shift in 1..outline.symbols.len() / 2 + 1 {
        let repeated = outline.repeats(start..end, shift);
        if repeated > furthest && repeated >= shift.min(LEAST_LIKENESS) {
            (length, furthest) = (shift, repeated);
        }
        if furthest >= end - start + 2 * COMPARED {
            break;
        }
    }
    end - start < length
}

#[derive(Default)]
struct Outline {
    symbols: Vec<u8>,
    is_in_tag_name: bool,
}

impl Outline {
    /// Appends the outline of `bytes`, and returns the number of symbols so far.
    fn add(&mut self, bytes: &[u8]) -> usize {
        for &byte in bytes {
            let is_name = self.is_in_tag_name && byte.is_ascii_alphanumeric();
            if is_name || byte.is_ascii_punctuation() || byte == b'\n' {
                self.symbols.push(byte);
            }
            self.is_in_tag_name = is_name || byte == b'<';
        }
        self.symbols.len()
    }

    /// How many symbols in and around `part` recur `shift` earlier or later; 0 unless all of `part` does.
    fn repeats(&self, part: Range<usize>, shift: usize) -> usize {
        let (earlier, later) = (&self.symbols[..self.symbols.len() - shift], &self.symbols[shift..]);
        let from = |start: usize| {
            let (end, is_same) = (start + part.len(), |&at: &usize| earlier[at] == later[at]);
            (earlier.get(start..end)? == &later[start..end]).then(|| {
                let before = (0..start).rev().take(COMPARED).take_while(is_same).count();
                before + part.len() + (end..earlier.len()).take(COMPARED).take_while(is_same).count()
            })
        };
        from(part.start).max(part.start.checked_sub(shift).and_then(from)).unwrap_or(0)
    }
}
