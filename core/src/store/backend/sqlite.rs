//! The store in a SQLite file, in write-ahead mode.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE as LEAVE_ON_CLOSE;
use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, params_from_iter};

use super::{Backend, Cell, Connection, FORMAT, Kind, Param, Row, Scope, check_format};
use crate::files::{io_error, named};
use crate::store::refusals::{busy, corrupt, unavailable};
use crate::store::{Durability, StoreOptions};
use crate::{Error, Reason, Result};

/// "GEdt", in the file's header.
const APPLICATION_ID: i64 = 0x4745_6474;

const TABLES: &str = "
    CREATE TABLE guarded_edits_apps (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, description BLOB NOT NULL, deleted INTEGER NOT NULL);
    CREATE TABLE guarded_edits_versions (
        key INTEGER PRIMARY KEY, app INTEGER NOT NULL, command_id BLOB, record BLOB NOT NULL, payload BLOB NOT NULL);
    CREATE UNIQUE INDEX guarded_edits_commands ON guarded_edits_versions (app, command_id)
        WHERE command_id IS NOT NULL;";

pub(super) struct Database {
    location: String,
    /// Absolute, so that later connections find it after a change of directory; none for memory.
    path: Option<PathBuf>,
    options: StoreOptions,
}

impl Database {
    pub(super) fn new(location: &str, options: &StoreOptions) -> Result<Self> {
        let absolute =
            || std::path::absolute(location).map_err(|error| io_error("open", location.as_ref(), &error));
        let path = (location != ":memory:").then(absolute).transpose()?;
        Ok(Self { location: location.to_owned(), path, options: options.clone() })
    }

    fn not_a_store(&self) -> Error {
        let message = format!(
            "{} is not a guarded-edits store, and was left as it is. Name a store or a new file.",
            named(self.location.as_ref())
        );
        Error::unchanged(Reason::StoreCorrupt, message)
    }

    /// Whether the tables exist. Anything but a store or an empty database is refused.
    fn is_set_up(&self, session: &Session) -> Result<bool> {
        const SQL: &str = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
                           FROM pragma_application_id, pragma_user_version";
        match session
            .connection
            .query_row(SQL, [], |row| Ok((row.get(0)?, row.get(1)?, row.get::<_, i64>(2)?)))
        {
            Ok((APPLICATION_ID, format, _)) => check_format(format).map(|()| true),
            Ok((0, 0, 0)) => Ok(false),
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => Err(refusal(error)),
            _ => Err(self.not_a_store()),
        }
    }
}

impl Backend for Database {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        // SQLite would take a one-byte file for an empty database, and overwrite it.
        if self.path.as_ref().is_some_and(|path| path.metadata().is_ok_and(|file| file.len() == 1)) {
            return Err(self.not_a_store());
        }
        let opened =
            self.path.as_ref().map_or_else(rusqlite::Connection::open_in_memory, rusqlite::Connection::open);
        let cannot_open = |_| {
            unavailable(format!(
                "{} cannot be opened. Check that its folder exists and may be written",
                named(self.location.as_ref())
            ))
        };
        let mut session = Session { connection: opened.map_err(cannot_open)?, timeout: self.options.timeout };
        session.connection.busy_timeout(session.timeout).map_err(refusal)?;
        // Until the file is known to be ours, closing must not write to it.
        session.connection.set_db_config(LEAVE_ON_CLOSE, true).map_err(refusal)?;
        if !self.is_set_up(&session)? {
            // A commit writes whole pages, and a version is about 150 bytes: small pages commit faster.
            session.when_free(|connection| {
                connection.execute_batch("PRAGMA page_size = 1024; PRAGMA journal_mode = WAL")
            })?;
            session.begin(Scope::Store)?;
            if !self.is_set_up(&session)? {
                let header =
                    format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};");
                session.connection.execute_batch(&(header + TABLES)).map_err(refusal)?;
            }
            session.commit()?;
        }
        session.query("SELECT 1 FROM guarded_edits_apps, guarded_edits_versions LIMIT 1", &[])?;
        let level =
            if self.options.sync == Durability::Full { "FULL; PRAGMA fullfsync = ON" } else { "NORMAL" };
        let settings = format!("PRAGMA synchronous = {level}; PRAGMA journal_size_limit = 8388608");
        session.connection.execute_batch(&settings).map_err(refusal)?;
        session.connection.set_db_config(LEAVE_ON_CLOSE, false).map_err(refusal)?;
        Ok(Box::new(session))
    }

    fn location(&self) -> &str {
        &self.location
    }

    fn kind(&self) -> Kind {
        if self.path.is_some() { Kind::File } else { Kind::Memory }
    }
}

struct Session {
    connection: rusqlite::Connection,
    timeout: Duration,
}

impl Session {
    /// Tries until the lock is free. SQLite's own waiting backs off to 100 ms, which starves a
    /// writer among busy ones.
    fn when_free(&self, attempt: impl Fn(&rusqlite::Connection) -> rusqlite::Result<()>) -> Result<()> {
        self.connection.busy_timeout(Duration::ZERO).map_err(refusal)?;
        let start = Instant::now();
        let outcome = loop {
            match attempt(&self.connection).map_err(refusal) {
                Err(error) if error.reason() == Reason::StoreBusy && start.elapsed() < self.timeout => {
                    std::thread::sleep(Duration::from_micros(500));
                }
                outcome => break outcome,
            }
        };
        self.connection.busy_timeout(self.timeout).map_err(refusal).and(outcome)
    }

    fn run(&self, sql: &str, params: &[Param<'_>]) -> rusqlite::Result<Vec<Row>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let columns = statement.column_count();
        let values = params.iter().map(|param| match *param {
            Param::Int(number) => ValueRef::Integer(number),
            Param::Text(text) => ValueRef::Text(text.as_bytes()),
            Param::Bytes(bytes) => bytes.map_or(ValueRef::Null, ValueRef::Blob),
        });
        let cell = |value: ValueRef<'_>| match value {
            ValueRef::Integer(number) => Cell::Int(number),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Cell::Bytes(bytes.to_vec()),
            ValueRef::Null | ValueRef::Real(_) => Cell::Null,
        };
        let rows = statement.query_map(params_from_iter(values), |row| {
            (0..columns).map(|at| row.get_ref(at).map(cell)).collect()
        })?;
        rows.map(|cells| cells.map(Row)).collect()
    }
}

impl Connection for Session {
    fn query(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.run(sql, params).map_err(refusal)
    }

    fn begin(&mut self, _: Scope<'_>) -> Result<()> {
        self.when_free(|connection| connection.prepare_cached("BEGIN IMMEDIATE")?.execute([]).map(drop))
    }

    fn commit(&mut self) -> Result<()> {
        self.query("COMMIT", &[]).map(drop)
    }

    fn rollback(&mut self) {
        // It fails where SQLite has rolled back by itself; any other failure shows in `is_broken`.
        let _ = self.run("ROLLBACK", &[]);
    }

    fn check_integrity(&mut self) -> Result<()> {
        let verdict = self
            .query("PRAGMA integrity_check(1)", &[])?
            .pop()
            .map(|mut row| row.text(0))
            .transpose()?
            .flatten();
        verdict.filter(|verdict| verdict != "ok").map_or(Ok(()), |verdict| Err(corrupt(verdict)))
    }

    fn is_broken(&self) -> bool {
        !self.connection.is_autocommit() && !std::thread::panicking()
    }

    fn abandon(self: Box<Self>) {
        if self.connection.set_db_config(LEAVE_ON_CLOSE, true).is_err() {
            std::mem::forget(self);
        }
    }
}

fn refusal(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => busy(),
        // The statements are fixed, so one that is rejected means that the tables are not as made.
        Some(
            ErrorCode::DatabaseCorrupt
            | ErrorCode::NotADatabase
            | ErrorCode::ConstraintViolation
            | ErrorCode::Unknown,
        )
        | None => corrupt(error),
        Some(_) => unavailable(error),
    }
}
