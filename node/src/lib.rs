//! The private native module under the npm package. It converts values and errors.
//!
//! Arguments and results cross as JSON text, which V8 reads and writes faster than objects can be
//! built through Node-API. No native object outlives a text call: finalizers do not run in a loop
//! that never yields, so one that held text would pile up.
#![allow(
    missing_docs,
    unreachable_pub,
    reason = "napi exports only `pub` items; lib/native.ts documents them"
)]

mod calls;
mod edits;
mod store;
mod strings;
mod threads;
mod workspace;

use guarded_edits::host;
use napi::JsString;
use napi_derive::napi;

use crate::calls::{run, value};
use crate::strings::Copied;

#[napi]
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[napi]
pub fn refuse_text(argument: String, json: String) -> napi::Result<()> {
    run(|| Err(host::not_text(&argument, &value(&json)?)))
}

#[napi]
pub fn read_text(
    function: String,
    text: JsString<'_>,
    is_wide: bool,
    arguments: String,
) -> napi::Result<String> {
    let text = Copied::new(text, is_wide)?;
    run(|| host::read_text(&function, text.check("text")?, &value(&arguments)?))
}

#[napi]
pub fn edits_between(
    old: JsString<'_>,
    old_is_wide: bool,
    new: JsString<'_>,
    new_is_wide: bool,
    options: String,
) -> napi::Result<String> {
    let (old, new) = (Copied::new(old, old_is_wide)?, Copied::new(new, new_is_wide)?);
    run(|| host::edits_between(old.check("old")?, new.check("new")?, &value(&options)?))
}

#[napi]
pub fn parse_edits(raw: String) -> napi::Result<String> {
    run(|| host::parse_edits(&value(&raw)?))
}

#[napi]
pub fn edit_schema(arguments: String) -> napi::Result<String> {
    run(|| host::edit_schema(&value(&arguments)?))
}

#[napi]
pub fn run_command(arguments: Vec<String>) -> u8 {
    guarded_edits::run_command(arguments.into_iter().map(Into::into).collect())
}
