//! What a row of the table of methods holds, and the ways to write one.

use std::time::Duration;

use serde::Serialize;

use crate::host::arguments::Arguments;
use crate::host::handle::Returned;
use crate::idempotency::TIMEOUT;
use crate::input::{Mode, Value};
use crate::tools::catalog;
use crate::tools::schema::Describe;
use crate::{Error, Result};

pub(crate) struct Method {
    pub(crate) name: &'static str,
    pub(super) kind: Kind,
    pub(super) run: fn(Arguments<'_>) -> Result<Returned>,
    /// The schemas of its request and its result, if it is documented.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) signature: Option<fn() -> (Describe, Describe)>,
}

/// How long a method may take, which decides the thread that a host runs it on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Quick,
    /// It may compute for long, or wait for a disk or a server.
    Read,
    /// It may wait for a lock.
    Write,
}

/// The row of a method that only the packages' own code calls, with any arguments.
pub(super) const fn internal(
    name: &'static str,
    kind: Kind,
    run: fn(Arguments<'_>) -> Result<Returned>,
) -> Method {
    Method {
        name,
        kind,
        run,
        #[cfg(not(target_family = "wasm"))]
        signature: None,
    }
}

/// The row of a documented method. It takes its receiver and then one request object, and the hosts' types for the
/// request and the result are generated from the Rust ones.
macro_rules! public {
    ($name:ident, $kind:ident) => {
        public!($name, $kind, $name)
    };
    ($name:ident, $kind:ident, $function:expr) => {
        public!($name, $kind, $function, $crate::input::read)
    };
    ($name:ident, $kind:ident, $function:expr, $read:path) => {
        $crate::host::methods::row::Method {
            name: stringify!($name),
            kind: $crate::host::methods::row::Kind::$kind,
            run: |arguments| $crate::host::methods::row::run($function, $read, arguments),
            #[cfg(not(target_family = "wasm"))]
            signature: Some(|| $crate::host::methods::row::signature($function)),
        }
    };
}
pub(super) use public;

/// The request of a method that takes nothing.
#[derive(serde::Deserialize, schemars::JsonSchema)]
pub(super) struct Nothing {}

/// What a documented method works on: its first argument.
pub(super) trait Receiver {
    fn with<T>(arguments: Arguments<'_>, work: impl FnOnce(&Self) -> Result<T>) -> Result<T>;
}

pub(super) fn run<This: Receiver + ?Sized, Request, T: Serialize>(
    function: fn(&This, Request) -> Result<T>,
    read: fn(&Value<'_>, Mode) -> Result<Request>,
    arguments: Arguments<'_>,
) -> Result<Returned> {
    This::with(arguments, |this| function(this, read(&*arguments.value(1)?, Mode::Strict)?))
        .map(Returned::json)
}

#[cfg(not(target_family = "wasm"))]
pub(super) fn signature<This: ?Sized, Request: schemars::JsonSchema, T: schemars::JsonSchema>(
    _: fn(&This, Request) -> Result<T>,
) -> (Describe, Describe) {
    (catalog::of::<Request>, catalog::of::<T>)
}

/// Reads the option `timeout`.
pub(super) fn timeout(seconds: Option<f64>) -> Result<Duration> {
    match seconds {
        None => Ok(TIMEOUT),
        Some(seconds) if seconds < 0.0 => {
            Err(Error::invalid(format!("`timeout` must be a number, 0 or more, not {seconds}.")))
        }
        Some(seconds) => Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
    }
}

/// The refusal of a `method` that WebAssembly cannot have.
#[cfg(any(target_family = "wasm", not(feature = "store")))]
pub(super) fn no_disk(method: &str) -> Error {
    let message = format!(
        "`{method}` needs a disk or a database, and this is the WebAssembly build, for browsers and edge runtimes. Use \
         `Workspace.inMemory` here, or call it in Node, Bun or Deno."
    );
    Error::unchanged(crate::Reason::StoreUnavailable, message)
}
