//! Plans edits, and works out a result's other parts from the change that JavaScript kept.

use std::sync::{Arc, LazyLock};

use guarded_edits::host::{self, ChangeSet, Options, Text, packed};
use guarded_edits::{DiffOptions, EditOptions, Unit};
use napi::bindgen_prelude::{FnArgs, FromNapiValue, Function, Unknown, Utf16String};
use napi::{Env, JsString, JsValue};
use napi_derive::napi;

use crate::calls::{run, value};
use crate::strings::Copied;
use crate::threads::READERS;

fn options<T: Options>(json: &str) -> guarded_edits::Result<T> {
    T::read(&value(json)?)
}

/// Plans edits that are sent as JSON. Returns the spans and the new text.
#[napi]
pub fn plan<'env>(
    env: &'env Env,
    is_guarded: bool,
    text: JsString<'_>,
    is_wide: bool,
    edits: String,
    sent_options: String,
) -> napi::Result<(JsString<'env>, String)> {
    let text = Copied::new(text, is_wide)?;
    let change = run(|| {
        let (edits, sent) = (value(&edits)?, &sent_options);
        if is_guarded {
            let options = options(sent)?;
            host::plan_guarded(text.check("text")?, &host::guarded_edits(edits)?, &options)
        } else {
            let options = options(sent)?;
            host::plan_edits(text.check("text")?, &host::mixed_edits(edits)?, &options)
        }
    })?;
    Ok((env.create_string_latin1(packed::spans(&change))?, change.inserted().to_owned()))
}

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

/// The SHA-256 of the original and of the result, run together.
#[napi(catch_unwind)]
pub fn hashes(
    text: JsString<'_>,
    is_wide: bool,
    spans: &[u8],
    inserted: String,
    meanwhile: Option<Function<'_, (), Unknown<'_>>>,
) -> napi::Result<String> {
    let (text, change) = (Copied::new(text, is_wide)?, packed::change(spans, &inserted));
    // Whichever thread comes first works them out.
    let hashes = Arc::new(LazyLock::new(move || change.hashes(text.checked()).concat()));
    if let Some(meanwhile) = meanwhile {
        let shared = hashes.clone();
        let _ = READERS.start(move || _ = LazyLock::force(&shared));
        meanwhile.call(())?;
    }
    Ok(String::clone(&hashes))
}

fn with_change(
    text: JsString<'_>,
    is_wide: bool,
    spans: &[u8],
    inserted: &str,
    work: impl FnOnce(Text<'_>, &ChangeSet) -> guarded_edits::Result<String>,
) -> napi::Result<String> {
    let text = Copied::new(text, is_wide)?;
    run(|| work(text.checked(), &packed::change(spans, inserted)))
}

#[napi]
pub fn diff(
    text: JsString<'_>,
    is_wide: bool,
    spans: &[u8],
    inserted: String,
    sent_options: String,
) -> napi::Result<String> {
    with_change(text, is_wide, spans, &inserted, |original, change| {
        Ok(host::diff(original, change, &options::<DiffOptions>(&sent_options)?))
    })
}

/// `inverse()` or `applied`, as JSON.
#[napi]
pub fn spans_in_result(
    is_inverse: bool,
    text: JsString<'_>,
    is_wide: bool,
    spans: &[u8],
    inserted: String,
    sent_options: String,
) -> napi::Result<String> {
    with_change(text, is_wide, spans, &inserted, |original, change| {
        let unit = options::<EditOptions>(&sent_options)?.unit;
        Ok(if is_inverse {
            host::inverse(original, change, unit)
        } else {
            host::applied(original, change, unit)
        })
    })
}

#[napi]
pub fn map_offset(
    text: JsString<'_>,
    is_wide: bool,
    spans: &[u8],
    inserted: String,
    arguments: String,
) -> napi::Result<String> {
    with_change(text, is_wide, spans, &inserted, |original, change| {
        Ok(host::map_offset(original, change, &value(&arguments)?)?.to_string())
    })
}
