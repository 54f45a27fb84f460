//! Encodes Latin-1, UTF-16 or UTF-32 as UTF-8, a cache-sized piece at a time.

use std::borrow::Cow;

use super::Text;
use super::offsets::Unit;

/// Units tested for ASCII at once; the compiler turns the test and the copy into vector code.
const BLOCK: usize = 16;
const BUFFER: usize = 2048;
/// The most that one block writes, a surrogate pair across its end included.
const BLOCK_BYTES: usize = 4 * BLOCK + 4;

type Buffer = [u8; BUFFER + BLOCK_BYTES];

impl<'a> Text<'a> {
    /// The text as UTF-8, borrowed where it already is.
    pub fn to_str(self) -> Cow<'a, str> {
        match self {
            Self::Utf8(text) => Cow::Borrowed(text),
            Self::Ascii(units) => Cow::Borrowed(simdutf8::basic::from_utf8(units).expect("ASCII is UTF-8")),
            _ => {
                // Measuring takes as long as encoding, so only a huge text gets an exact allocation.
                let is_huge = self.units() > 1 << 20;
                let mut text = String::with_capacity(if is_huge {
                    self.measure(Unit::Utf8)
                } else {
                    self.units() * 3 / 2
                });
                Encoder::new().encode(self, |chunk| {
                    text.push_str(simdutf8::basic::from_utf8(chunk).expect("whole characters were encoded"));
                });
                Cow::Owned(text)
            }
        }
    }
}

/// Keeps one buffer across many short runs; text that is UTF-8 already never needs it.
pub(crate) struct Encoder(Option<Buffer>);

impl Encoder {
    pub(crate) fn new() -> Self {
        Self(None)
    }

    /// Hands the text's UTF-8 to `sink`, whole characters at a time.
    #[inline]
    pub(crate) fn encode(&mut self, text: Text<'_>, mut sink: impl FnMut(&[u8])) {
        match text {
            Text::Ascii(units) => sink(units),
            Text::Utf8(text) => sink(text.as_bytes()),
            Text::Latin1(units) => to_utf8(units, self.buffer(), sink),
            Text::Ucs2(units) | Text::Utf16(units) => to_utf8(units, self.buffer(), sink),
            Text::Utf32(units) => to_utf8(units, self.buffer(), sink),
        }
    }

    #[expect(clippy::unnecessary_lazy_evaluations, reason = "it would clear a buffer on every call")]
    fn buffer(&mut self) -> &mut Buffer {
        self.0.get_or_insert_with(|| [0; _])
    }
}

fn to_utf8<T: bytemuck::Pod + Into<u32>>(units: &[T], buffer: &mut Buffer, mut sink: impl FnMut(&[u8])) {
    let (mut at, mut filled) = (0, 0);
    while at < units.len() {
        if filled >= BUFFER {
            sink(&buffer[..filled]);
            filled = 0;
        }
        let (read, written) = crate::text::cpu::encode_utf8(&units[at..], &mut buffer[filled..]);
        if read > 0 {
            (at, filled) = (at + read, filled + written);
            continue;
        }
        if let Some(block) = units[at..].first_chunk::<BLOCK>()
            && block.iter().fold(0, |bits, &unit| bits | unit.into()) < 0x80
        {
            buffer[filled..filled + BLOCK].copy_from_slice(&block.map(|unit| unit.into() as u8));
            at += BLOCK;
            filled += BLOCK;
            continue;
        }
        let end = units.len().min(at + BLOCK);
        while at < end {
            let mut code: u32 = units[at].into();
            at += 1;
            if size_of::<T>() == 2 && code & 0xFC00 == 0xD800 {
                code = 0x10000 + ((code & 0x3FF) << 10) + (units[at].into() & 0x3FF);
                at += 1;
            }
            let (bytes, length) = encode(code);
            buffer[filled..filled + 4].copy_from_slice(&bytes.to_le_bytes());
            filled += length;
        }
    }
    sink(&buffer[..filled]);
}

/// A code point's UTF-8 as a little-endian word, and its length.
#[inline]
fn encode(code: u32) -> (u32, usize) {
    let tail = |shift: u32| 0x80 | (code >> shift & 0x3F);
    match code {
        0..0x80 => (code, 1),
        0x80..0x800 => (0xC0 | code >> 6 | tail(0) << 8, 2),
        0x800..0x10000 => (0xE0 | code >> 12 | tail(6) << 8 | tail(0) << 16, 3),
        _ => (0xF0 | code >> 18 | tail(12) << 8 | tail(6) << 16 | tail(0) << 24, 4),
    }
}
