//! Plans edits, and works out a result's other parts from the change that JavaScript kept.

use guarded_edits::host::{self, Change, Options, Text, packed};
use guarded_edits::{DiffOptions, EditOptions};
use napi::bindgen_prelude::Latin1String;
use napi::{Env, JsString};
use napi_derive::napi;

use crate::calls::{run, value};
use crate::strings::Copied;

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

#[napi]
pub fn diff(
    text: JsString<'_>,
    is_wide: bool,
    spans: Latin1String,
    inserted: String,
    sent_options: String,
) -> napi::Result<String> {
    with_change(text, is_wide, &spans, &inserted, |original, change| {
        Ok(host::diff(original, change, &options::<DiffOptions>(&sent_options)?))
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
    spans: Latin1String,
    inserted: String,
    arguments: String,
) -> napi::Result<String> {
    with_change(text, is_wide, &spans, &inserted, |original, change| {
        Ok(host::map_offset(original, change, &value(&arguments)?)?.to_string())
    })
}
