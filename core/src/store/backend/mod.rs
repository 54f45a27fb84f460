//! The SQLite and PostgreSQL back ends, and the connection pool in front of them.

mod connection;
mod fork;
mod location;
mod pool;
#[cfg(feature = "postgres")]
mod postgres;
mod sqlite;
mod wait;
mod writer_queue;

pub(crate) use connection::DATA_FORMAT;
pub(super) use connection::{Connection, PRUNED_FORMAT, Param, Row, Scope};
#[cfg(feature = "cli")]
pub(crate) use location::may_hold_password;
pub(crate) use location::{IfAbsent, Location};
pub(super) use pool::Pool;
pub(super) use sqlite::file_uri::Mode;
