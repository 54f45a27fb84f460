//! Reads a call's arguments, and runs core code for it.

use guarded_edits::host::{self, Value};

/// Runs core code. A refusal becomes an error whose message lib/errors.ts turns into its class.
pub fn run<T>(work: impl FnOnce() -> guarded_edits::Result<T>) -> napi::Result<T> {
    host::catching(work).map_err(|error| {
        let (class, json, _) = host::describe(&error);
        napi::Error::from_reason(format!("refused:{class}:{json}"))
    })
}

pub fn value(json: &str) -> guarded_edits::Result<Value<'_>> {
    Value::from_json(json, "The arguments' text")
}
