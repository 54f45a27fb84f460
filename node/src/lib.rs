//! The private native module under the npm package. It converts values and errors.
//!
//! Arguments and results cross as JSON text, which V8 reads and writes faster than objects can be
//! built through Node-API.
#![allow(
    missing_docs,
    unreachable_pub,
    reason = "napi exports only `pub` items; lib/host/native.ts documents them"
)]

mod call;
mod callback;
mod fast_paths;
mod strings;
mod threads;

use napi_derive::napi;

#[napi]
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[napi]
pub fn run_command(arguments: Vec<String>) -> u8 {
    guarded_edits::run_command(arguments.into_iter().map(Into::into).collect())
}
