//! Offsets and hashes of strings that are read a slice at a time. Copying a long one out whole
//! costs more in page faults than the work itself.

use guarded_edits::host::{self, ChunkedHashes, ChunkedOffsets, Text};
use napi::bindgen_prelude::{FnArgs, Function};
use napi::{Env, JsString};
use napi_derive::napi;

use crate::strings::Copied;

const CHUNK: u32 = 1 << 15;

/// JavaScript's `(text, from, to) => text.slice(from, to)`, which copies nothing.
type Slice<'a> = Function<'a, FnArgs<(JsString<'a>, u32, u32)>, JsString<'a>>;

struct Reader<'a> {
    text: JsString<'a>,
    is_wide: bool,
    at: u32,
    length: u32,
    chunk: Option<Copied>,
}

impl<'a> Reader<'a> {
    fn new(text: JsString<'a>, is_wide: bool) -> napi::Result<Self> {
        Ok(Self { length: text.utf16_len()? as u32, text, is_wide, at: 0, chunk: None })
    }

    fn is_done(&self) -> bool {
        self.at == self.length
    }

    /// The next chunk, which does not end inside a pair; empty at the end.
    fn next(&mut self, slice: &Slice<'a>) -> napi::Result<Text<'_>> {
        let end = self.length.min(self.at + CHUNK);
        let part = if end - self.at == self.length {
            self.text
        } else {
            slice.call((self.text, self.at, end).into())?
        };
        let chunk = match self.chunk.insert(Copied::new(part, self.is_wide)?).checked() {
            Text::Utf16([whole @ .., 0xD800..0xDC00]) if end < self.length => Text::Utf16(whole),
            chunk => chunk,
        };
        self.at += chunk.units() as u32;
        Ok(chunk)
    }
}

/// The SHA-256 of two well-formed texts, run together.
#[napi(catch_unwind)]
pub fn hashes<'a>(
    env: &'a Env,
    old: JsString<'a>,
    old_is_wide: bool,
    new: JsString<'a>,
    new_is_wide: bool,
    slice: Slice<'a>,
) -> napi::Result<JsString<'a>> {
    let (mut old, mut new) = (Reader::new(old, old_is_wide)?, Reader::new(new, new_is_wide)?);
    let mut hashes = ChunkedHashes::new(2 * old.length as usize);
    while !old.is_done() || !new.is_done() {
        hashes.feed(old.next(&slice)?, new.next(&slice)?);
    }
    env.create_string_latin1(hashes.finish())
}

/// The UTF-16 positions of the first `count` of these rising code-point offsets, as lib/packed.ts
/// reads numbers; null if one is past the end or the text has a lone surrogate.
#[napi(catch_unwind)]
pub fn positions<'a>(
    env: &'a Env,
    text: JsString<'a>,
    offsets: &[u32],
    count: u32,
    slice: Slice<'a>,
) -> napi::Result<Option<JsString<'a>>> {
    let mut text = Reader::new(text, true)?;
    let mut offsets =
        ChunkedOffsets::new(offsets[..count as usize].iter().map(|&offset| offset as usize).collect());
    while !text.is_done() {
        let Text::Utf16(units) = text.next(&slice)? else { return Ok(None) };
        let Some(chunk) = host::utf16(units) else { return Ok(None) };
        offsets.feed(chunk);
    }
    offsets.finish().map(|positions| env.create_string_latin1(host::packed::numbers(positions))).transpose()
}
