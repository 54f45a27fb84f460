//! Plans edits, and works out a result's other parts from the change that JavaScript kept.

use guarded_edits::host::{self, Change, Options, Text};
use guarded_edits::{DiffOptions, EditOptions, GuardOptions, TextEdit};
use napi::bindgen_prelude::Latin1String;
use napi::{Env, JsString};
use napi_derive::napi;

use crate::packed::{self, Pieces};
use crate::strings::Copied;
use crate::{run, value};

fn options<T: Options + Default>(json: Option<&str>) -> guarded_edits::Result<T> {
    json.map_or_else(|| Ok(T::default()), |json| T::read(&value(json)?))
}

/// Guarded edits of the usual shape, laid flat: four numbers each (start, end, and the lengths of
/// its two strings), and all their strings run together. Returns the spans.
#[napi]
pub fn plan_flat<'env>(
    env: &'env Env,
    text: JsString<'_>,
    is_wide: bool,
    count: u32,
    numbers: &[f64],
    strings: String,
    sent_options: Option<String>,
) -> napi::Result<JsString<'env>> {
    let text = Copied::new(text, is_wide)?;
    let change = run(|| {
        let mut pieces = Pieces::new(&strings);
        let edit = |numbers: &[f64; 4]| {
            let [start, end, expected, replacement] = numbers.map(|number| number as usize);
            TextEdit { start, end, expected: pieces.take(expected), replacement: pieces.take(replacement) }
        };
        let edits: Vec<_> = numbers.as_chunks().0[..count as usize].iter().map(edit).collect();
        let options: GuardOptions = options(sent_options.as_deref())?;
        host::plan_guarded(text.check("text")?, &edits, &options)
    })?;
    env.create_string_latin1(packed::spans(&change))
}

/// Any edits, as JSON. Returns the spans and the new text.
#[napi]
pub fn plan<'env>(
    env: &'env Env,
    is_guarded: bool,
    text: JsString<'_>,
    is_wide: bool,
    edits: String,
    sent_options: Option<String>,
) -> napi::Result<(JsString<'env>, String)> {
    let text = Copied::new(text, is_wide)?;
    let change = run(|| {
        let (edits, sent) = (value(&edits)?, sent_options.as_deref());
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

fn with_change(
    text: JsString<'_>,
    is_wide: bool,
    spans: &[u8],
    inserted: &str,
    work: impl FnOnce(Text<'_>, &Change) -> guarded_edits::Result<String>,
) -> napi::Result<String> {
    let text = Copied::new(text, is_wide)?;
    run(|| work(text.checked(), &packed::change(spans, inserted)))
}

/// Both hashes, run together.
#[napi]
pub fn hashes(
    text: JsString<'_>,
    is_wide: bool,
    spans: Latin1String,
    inserted: String,
) -> napi::Result<String> {
    with_change(text, is_wide, &spans, &inserted, |original, change| Ok(change.hashes(original).concat()))
}

#[napi]
pub fn diff(
    text: JsString<'_>,
    is_wide: bool,
    spans: Latin1String,
    inserted: String,
    sent_options: Option<String>,
) -> napi::Result<String> {
    with_change(text, is_wide, &spans, &inserted, |original, change| {
        Ok(host::diff(original, change, &options::<DiffOptions>(sent_options.as_deref())?))
    })
}

/// `inverse()` or `applied`, as JSON.
#[napi]
pub fn spans_in_result(
    is_inverse: bool,
    text: JsString<'_>,
    is_wide: bool,
    spans: Latin1String,
    inserted: String,
    sent_options: String,
) -> napi::Result<String> {
    with_change(text, is_wide, &spans, &inserted, |original, change| {
        let unit = options::<EditOptions>(Some(&sent_options))?.unit;
        Ok(if is_inverse {
            host::inverse(original, change, unit)
        } else {
            host::applied(original, change, unit)
        })
    })
}
