//! Keeps deep nesting from a parser: its stack cannot overflow, and it is spared what it would read again and again.
//!
//! A parser goes deeper only by reading a token, so the tokens bound its depth whatever strings and
//! comments hide. The stack is only reserved: a text touches as much of it as it nests.

use std::thread;

const BASE_BYTES: usize = 1 << 20;
/// Stack for an opening bracket, and for any other mark or word: twice what the deepest parser was seen to take.
const BRACKET_BYTES: usize = 4096;
const TOKEN_BYTES: usize = 1024;
const MOST_BYTES: usize = 1 << 30;

/// None if the text would need more than [`MOST_BYTES`], the system has no thread to give, or the parser panics.
pub(super) fn with_room_for<T: Send>(text: &str, parse: impl FnOnce() -> T + Send) -> Option<T> {
    let (mut bytes, mut was_word) = (BASE_BYTES, false);
    for byte in text.bytes() {
        let is_word = byte.is_ascii_alphanumeric() || byte == b'_';
        bytes = bytes.saturating_add(match byte {
            b'(' | b'[' | b'{' | b'<' => BRACKET_BYTES,
            b')' | b']' | b'}' | b',' | b';' | b'"' | b'\'' => 0,
            _ if byte.is_ascii_whitespace() || !byte.is_ascii() || is_word && was_word => 0,
            _ => TOKEN_BYTES,
        });
        was_word = is_word;
    }
    // Frames are several times larger where nothing is optimised.
    let bytes = bytes.saturating_mul(if cfg!(debug_assertions) { 8 } else { 1 });
    let builder = (bytes <= MOST_BYTES).then(|| thread::Builder::new().stack_size(bytes))?;
    thread::scope(|scope| builder.spawn_scoped(scope, parse).ok()?.join().ok())
}

/// JavaScript's parser reads what is in a bracket again for each bracket around it that might have begun an
/// arrow function, and twice as often for each `<` around it that might have begun type arguments.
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
