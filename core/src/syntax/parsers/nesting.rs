//! Protects parsers from deep nesting: from stack overflow, and from runaway backtracking.
//!
//! A parser recurses only by reading a token, so the token count bounds its depth, whatever strings and comments hide.
//! The stack is only reserved: a parse touches no more of it than the nesting needs.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};

const BASE_BYTES: usize = 1 << 20;
/// Stack for an opening bracket, and for any other token: twice the most that a parser was measured to use.
const BRACKET_BYTES: usize = 4096;
const TOKEN_BYTES: usize = 1024;
const LARGE_BYTES: usize = 32 << 20;
const MOST_BYTES: usize = 1 << 30;

/// For each byte, the stack that it needs if it starts a token, and whether it is part of a word.
static COSTS: [(usize, bool); 256] = {
    let (mut costs, mut byte) = ([(0, false); 256], 0u8);
    while byte.is_ascii() {
        let cost = match byte {
            b'(' | b'[' | b'{' | b'<' => BRACKET_BYTES,
            b')' | b']' | b'}' | b',' | b';' | b'"' | b'\'' => 0,
            _ if byte.is_ascii_whitespace() => 0,
            _ => TOKEN_BYTES,
        };
        costs[byte as usize] = (cost, byte.is_ascii_alphanumeric() || byte == b'_');
        byte += 1;
    }
    costs
};

/// Parses on a stack that is large enough. None if that exceeds [`MOST_BYTES`] or cannot be had, or the parser panics.
pub(super) fn with_room_for<T>(text: &str, parse: impl FnOnce() -> T) -> Option<T> {
    // A table, since a branch on each byte is mostly mispredicted.
    let (bytes, _) = text.bytes().fold((BASE_BYTES, false), |(bytes, was_word), byte| {
        let (cost, is_word) = COSTS[usize::from(byte)];
        (bytes.saturating_add(cost * usize::from(!(is_word & was_word))), is_word)
    });
    // Frames are several times larger where nothing is optimised.
    let bytes = bytes.saturating_mul(if cfg!(debug_assertions) { 8 } else { 1 });
    // Without the address space for it, `stacker` would print a panic. So a large stack is first tried as an allocation.
    let has_room = || black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok();
    let parse = AssertUnwindSafe(|| stacker::maybe_grow(bytes, bytes, parse));
    (bytes < LARGE_BYTES || bytes <= MOST_BYTES && has_room()).then(|| catch_unwind(parse).ok())?
}

/// Whether parsing would backtrack too much. The JavaScript parser rereads a bracket's content for each bracket around
/// it that might begin an arrow function, and twice as often for each `<` that might begin type arguments.
pub(super) fn is_tangled(text: &str) -> bool {
    const MOST_OPEN: usize = 500;
    const MOST_DOUBLINGS: usize = 12;
    // The `<` that are open in this bracket, and in each around it.
    let (mut angles, mut outer, mut doublings, mut last) = (0usize, Vec::new(), 0, 0);
    text.bytes().any(|byte| {
        match byte {
            b'<' => angles += 1,
            b'>' if last != b'=' => angles = angles.saturating_sub(1),
            b';' => angles = 0,
            b'(' | b'[' | b'{' => {
                doublings += usize::from(angles > 0);
                outer.push(std::mem::take(&mut angles));
            }
            b')' | b']' | b'}' => {
                angles = outer.pop().unwrap_or(0);
                doublings -= usize::from(angles > 0);
            }
            _ => {}
        }
        last = byte;
        outer.len() + angles > MOST_OPEN || doublings > MOST_DOUBLINGS
    })
}
