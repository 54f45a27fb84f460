//! The little that a database must do for the store: run a statement, lock, commit.

mod fork;
#[cfg_attr(not(unix), path = "hold_elsewhere.rs")]
mod hold;
mod location;
mod pool;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "postgres")]
mod postgres_url;
mod sqlite;
mod turns;
mod wait;

#[cfg(feature = "cli")]
pub(crate) use location::may_hold_password;
pub(crate) use location::{IfAbsent, Location};
pub(super) use pool::Pool;
pub use wait::Cancel;

use self::wait::Wait;
use super::StoreOptions;
use super::refusals::corrupt;
use crate::{Error, Reason, Result};

/// The stored format that this release writes, and the latest that it reads.
const FORMAT: i64 = 1;

#[derive(Clone, Copy)]
pub(super) enum Param<'a> {
    Int(i64),
    Text(&'a str),
    /// Users' text goes as bytes, since PostgreSQL's text cannot hold NUL.
    Bytes(Option<&'a [u8]>),
}

impl Param<'_> {
    pub(super) fn count(count: usize) -> Self {
        Self::Int(count.try_into().unwrap_or(i64::MAX))
    }
}

enum Cell {
    Null,
    Int(i64),
    Bytes(Vec<u8>),
}

pub(super) struct Row(Vec<Cell>);

impl Row {
    pub(super) fn int(&mut self, column: usize) -> Result<i64> {
        match self.0.get(column) {
            Some(&Cell::Int(number)) => Ok(number),
            _ => Err(corrupt("a number is missing from a row")),
        }
    }

    /// Moves a column's bytes out of the row.
    pub(super) fn bytes(&mut self, column: usize) -> Result<Option<Vec<u8>>> {
        match self.0.get_mut(column) {
            Some(Cell::Bytes(bytes)) => Ok(Some(std::mem::take(bytes))),
            Some(Cell::Null) => Ok(None),
            _ => Err(corrupt("a row holds a value of the wrong type")),
        }
    }

    pub(super) fn text(&mut self, column: usize) -> Result<Option<String>> {
        self.bytes(column)?
            .map(String::from_utf8)
            .transpose()
            .map_err(|_| corrupt("a row holds text that is not UTF-8"))
    }
}

/// What a transaction keeps other writers out of.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    App(&'a str),
    Store,
}

pub(super) trait Connection: Send {
    fn query(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<Vec<Row>>;
    fn begin(&mut self, scope: Scope<'_>, wait: &Wait<'_>) -> Result<()>;
    fn commit(&mut self) -> Result<()>;
    fn rollback(&mut self);
    /// The database's own check of its files, where it has one.
    fn check_integrity(&mut self) -> Result<()>;
    /// Whether it must not be used again.
    fn is_broken(&self) -> bool;
    /// Lets go of a connection inherited through `fork`, without disturbing the parent's use of it.
    fn abandon(self: Box<Self>);
}

/// A place where a store lives.
trait Backend: Send + Sync {
    /// Also checks the tables' format.
    fn connect(&self, if_absent: IfAbsent) -> Result<Box<dyn Connection>>;
    /// The location, without any password.
    fn location(&self) -> &str;
    fn kind(&self) -> Kind;
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Its one connection is the database.
    Memory,
    File,
    Server,
}

fn backend(location: Location, options: &StoreOptions) -> Result<Box<dyn Backend>> {
    Ok(match location {
        Location::Memory => Box::new(sqlite::Database::new(None, options)?),
        Location::File(path) => Box::new(sqlite::Database::new(Some(&path), options)?),
        #[cfg(feature = "postgres")]
        Location::Server(target) => Box::new(postgres::Server { target: *target, options: options.clone() }),
    })
}

fn check_format(format: i64) -> Result<()> {
    match format {
        FORMAT => Ok(()),
        ..FORMAT => Err(corrupt(format!("its format version is {format}"))),
        _ => {
            let message = format!(
                "The store has format {format}, and this release reads up to {FORMAT}. Upgrade guarded-edits."
            );
            Err(Error::unchanged(Reason::StoreTooNew, message))
        }
    }
}
