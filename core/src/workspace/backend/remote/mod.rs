//! Files that are elsewhere, behind a host's callbacks.
//!
//! Each callback is a round trip, so one [`Remote`] serves one call, fetches what that call will need in batches, and
//! remembers it until the call ends. With `run` all of that is done by shell scripts, and otherwise by `read` and `list`.

mod callbacks;
mod commit;
mod known;
mod literals;
mod output;
mod plain;
mod plain_commit;
mod queries;
mod records;
mod session;
mod shell;
mod shell_commit;
#[cfg(test)]
pub(super) mod testing;
mod upload;

pub(crate) use callbacks::{Callbacks, Methods};
pub(crate) use session::Remote;
