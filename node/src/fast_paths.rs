//! Two steps of a guarded edit that take packed numbers and not JSON, since they are most of its time.

use std::sync::{Arc, LazyLock};

use guarded_edits::Unit;
use guarded_edits::host::{self, packed};
use napi::bindgen_prelude::{FnArgs, FromNapiValue, Function, Unknown, Utf16String};
use napi::{Env, JsString, JsValue};
use napi_derive::napi;

use crate::strings::Copied;
use crate::threads::READERS;

/// JavaScript's `(text, from, to) => text.slice(from, to)`, which copies nothing.
type Slice<'a> = Function<'a, FnArgs<(JsString<'a>, u32, u32)>, JsString<'a>>;

/// Where spans start and end in a wide text; null if one has no place, or the text has a lone surrogate.
/// It is read in chunks, since the page faults of one long copy can cost more than the whole edit.
#[napi(catch_unwind)]
pub fn positions<'a>(
    env: &'a Env,
    text: JsString<'a>,
    spans: &[u8],
    is_utf16: bool,
    slice: Slice<'a>,
) -> napi::Result<Option<JsString<'a>>> {
    const CHUNK: usize = 1 << 15;
    let mut positions = packed::Positions::new(spans, if is_utf16 { Unit::Utf16 } else { Unit::Codepoint });
    let (mut at, length) = (0, text.utf16_len()?);
    while at < length {
        let end = length.min(at + CHUNK);
        let part =
            if end - at == length { text } else { slice.call((text, at as u32, end as u32).into())? };
        let part = Utf16String::from_unknown(part.to_unknown())?;
        let units = match &part[..] {
            [whole @ .., 0xD800..0xDC00] if end < length => whole,
            units => units,
        };
        if host::utf16(units).and_then(|chunk| positions.feed(chunk)).is_none() {
            return Ok(None);
        }
        at += units.len();
    }
    positions.finish().map(|positions| env.create_string_latin1(positions)).transpose()
}

/// The SHA-256 of the original and of the result, joined.
#[napi(catch_unwind)]
pub fn hashes(
    text: JsString<'_>,
    is_wide: bool,
    spans: &[u8],
    inserted: String,
    meanwhile: Option<Function<'_, (), Unknown<'_>>>,
) -> napi::Result<String> {
    let (text, change) = (Copied::new(text, is_wide)?, packed::change(packed::read(spans), &inserted));
    // Whichever thread comes first works them out.
    let hashes = Arc::new(LazyLock::new(move || change.hashes(text.checked()).concat()));
    if let Some(meanwhile) = meanwhile {
        let shared = hashes.clone();
        let _ = READERS.start(move || _ = LazyLock::force(&shared));
        meanwhile.call(())?;
    }
    Ok(String::clone(&hashes))
}

/// The same, from the two texts, neither of which is wide.
#[napi(catch_unwind)]
pub fn hashes_of_both(old: JsString<'_>, new: JsString<'_>) -> napi::Result<String> {
    let (old, new) = (Copied::new(old, false)?, Copied::new(new, false)?);
    Ok(host::hashes_of_both(&old.checked().to_str(), &new.checked().to_str()).concat())
}
