//! The traits that a database implements for the store: run a statement, lock, commit.

use super::location::IfAbsent;
use super::wait::Wait;
use super::writer_queue::WriterQueue;
use crate::store::refusals::corrupt;
use crate::{Error, Reason, Result};

/// The format of a new store.
pub(super) const FIRST_FORMAT: i64 = 1;
/// The format after a prune or purge.
pub(in crate::store) const PRUNED_FORMAT: i64 = 2;
/// The format once apps have data.
pub(crate) const DATA_FORMAT: i64 = 3;
const LATEST_FORMAT: i64 = DATA_FORMAT;

#[derive(Clone, Copy)]
pub(in crate::store) enum Param<'a> {
    Int(i64),
    Text(&'a str),
    /// Users' text goes as bytes, since PostgreSQL's text cannot hold NUL.
    Bytes(Option<&'a [u8]>),
}

impl Param<'_> {
    pub(in crate::store) fn count(count: usize) -> Self {
        Self::Int(count.try_into().unwrap_or(i64::MAX))
    }
}

#[derive(Clone)]
pub(super) enum Cell {
    Null,
    Int(i64),
    Bytes(Vec<u8>),
}

#[derive(Clone)]
pub(in crate::store) struct Row(pub(super) Vec<Cell>);

impl Row {
    pub(in crate::store) fn int(&self, column: usize) -> Result<i64> {
        match self.0.get(column) {
            Some(&Cell::Int(number)) => Ok(number),
            _ => Err(corrupt("a number is missing from a row")),
        }
    }

    pub(in crate::store) fn equals(&self, column: usize, bytes: &[u8]) -> bool {
        matches!(self.0.get(column), Some(Cell::Bytes(value)) if value == bytes)
    }

    /// Moves a column's bytes out of the row.
    pub(in crate::store) fn bytes(&mut self, column: usize) -> Result<Option<Vec<u8>>> {
        match self.0.get_mut(column) {
            Some(Cell::Bytes(bytes)) => Ok(Some(std::mem::take(bytes))),
            Some(Cell::Null) => Ok(None),
            _ => Err(corrupt("a row holds a value of the wrong type")),
        }
    }

    pub(in crate::store) fn text(&mut self, column: usize) -> Result<Option<String>> {
        self.bytes(column)?
            .map(String::from_utf8)
            .transpose()
            .map_err(|_| corrupt("a row holds text that is not UTF-8"))
    }
}

/// What a transaction locks against other writers.
#[derive(Clone, Copy)]
pub(in crate::store) enum Scope<'a> {
    App(&'a str),
    /// The items of all collections.
    Data,
    Store,
    /// A store that has no tables yet.
    SetUp,
}

pub(in crate::store) trait Connection: Send {
    fn query(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<Vec<Row>>;
    /// Runs a statement in a transaction. It may be deferred, and a later call then reports its failure.
    fn execute(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<()> {
        self.query(sql, params).map(drop)
    }
    #[cfg_attr(
        not(any(feature = "tools", feature = "postgres")),
        expect(dead_code, reason = "SQLite has a mark of its own")
    )]
    fn has_table(&mut self, name: &str) -> Result<bool>;
    /// Starts a write transaction. Like `execute`, it may be deferred until the next statement.
    fn begin(&mut self, scope: Scope<'_>, wait: &Wait<'_>) -> Result<()>;
    fn commit(&mut self) -> Result<()>;
    fn rollback(&mut self);
    /// The database's own check of its files, where it has one.
    fn check_integrity(&mut self) -> Result<()> {
        Ok(())
    }
    /// Adds the lock of `Scope::Data` to a transaction that has an app's.
    fn lock_data(&mut self) {}
    /// The store's format. Fails if this release cannot read it.
    fn format(&mut self) -> Result<i64>;
    /// Sets the store's format to this one if it is lower, as part of the transaction.
    fn raise_format(&mut self, format: i64) -> Result<()>;
    /// Erases deleted data from the database's files, where the store owns them (SQLite).
    fn scrub(&mut self) -> Result<()> {
        Ok(())
    }
    /// Copies the write-ahead log into the database file and truncates the log.
    fn checkpoint(&mut self) -> Result<()> {
        Ok(())
    }
    /// Whether the connection must be discarded instead of reused.
    fn is_broken(&self) -> bool;
    /// Discards an idle connection inherited through `fork`, without disturbing the parent's use of it.
    fn abandon(self: Box<Self>) {}
}

/// A database that contains a store, and opens connections to it.
pub(super) trait Backend: Send + Sync {
    /// Opens a connection and checks the store's format.
    fn connect(&self, if_absent: IfAbsent) -> Result<Box<dyn Connection>>;
    /// The location, without any password.
    fn location(&self) -> &str;
    fn kind(&self) -> Kind;
    /// The queue that writers of all stores on its server share.
    fn shared_writers(&self) -> Option<&WriterQueue> {
        None
    }
    /// Called once, when no connection is in use any more.
    fn close(&self) {}
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The database exists only inside its single connection.
    Memory,
    File,
    /// Its back end keeps the idle connections, for all stores together.
    Server,
}

pub(super) fn check_format(format: i64) -> Result<i64> {
    match format {
        FIRST_FORMAT..=LATEST_FORMAT => Ok(format),
        ..FIRST_FORMAT => Err(corrupt(format!("its format version is {format}"))),
        _ => {
            let message = format!(
                "The store has format {format}, and this release reads up to {LATEST_FORMAT}. Upgrade guarded-edits."
            );
            Err(Error::unchanged(Reason::StoreTooNew, message))
        }
    }
}
