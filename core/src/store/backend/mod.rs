//! The two databases, and the connections to them.

mod connection;
mod file_uri;
mod fork;
#[cfg(not(target_family = "wasm"))]
#[cfg_attr(not(unix), path = "hold_elsewhere.rs")]
mod hold;
mod location;
mod pool;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(not(target_family = "wasm"))]
mod sqlite;
mod still;
mod turns;
mod wait;

pub(super) use connection::{Connection, Param, Row, Scope};
pub(super) use file_uri::Mode;
#[cfg(feature = "cli")]
pub(crate) use location::may_hold_password;
pub(crate) use location::{IfAbsent, Location};
pub(super) use pool::Pool;
pub use wait::Cancel;
