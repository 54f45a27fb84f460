//! The SQLite back end: one file in write-ahead log (WAL) mode, or a database in memory.

pub(super) mod file_uri;
mod immutable;
#[cfg_attr(unix, path = "locks_unix.rs")]
#[cfg_attr(not(unix), path = "locks_windows.rs")]
mod locks;

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE as NO_CKPT_ON_CLOSE;
use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, OpenFlags, params_from_iter};

use super::connection::{Backend, Cell, Connection, FIRST_FORMAT, Kind, Param, Row, Scope, check_format};
use super::location::IfAbsent;
use super::wait::Wait;
use crate::fs::{io_error, named};
use crate::store::refusals::{busy, corrupt, no_store, unavailable};
use crate::store::{Durability, StoreOptions};
use crate::{Error, Reason, Result};
use file_uri::Mode;
use immutable::ImmutableFile;
use locks::{FileLocks, WalLock};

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
    mode: Mode,
    options: StoreOptions,
}

impl Database {
    pub(super) fn new(file: Option<&Path>, mode: Mode, options: &StoreOptions) -> Result<Self> {
        let absolute = |file| std::path::absolute(file).map_err(|error| io_error("open", file, &error));
        let location = file.map_or(":memory:".into(), Path::to_string_lossy).into_owned();
        Ok(Self { location, path: file.map(absolute).transpose()?, mode, options: options.clone() })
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
            Ok((APPLICATION_ID, format, _)) => check_format(format).map(|_| true),
            Ok((0, 0, 0)) => Ok(false),
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => Err(refusal(error)),
            _ => Err(self.not_a_store()),
        }
    }

    /// Opens a connection that does not checkpoint on closing, since the file may turn out not to be a store.
    fn open(&self, if_absent: IfAbsent, immutable: Option<ImmutableFile>) -> Result<Session> {
        let (name, is_read_only) =
            (named(self.location.as_ref()), self.mode == Mode::ReadOnly || immutable.is_some());
        let is_for_writing = if_absent != IfAbsent::Refuse && !is_read_only;
        let may_create = if_absent == IfAbsent::Create && self.mode == Mode::Create || self.path.is_none();
        match self.path.as_ref().map(|path| path.metadata().map(|file| file.len())) {
            // SQLite would take a one-byte file for an empty database, and overwrite it.
            Some(Ok(1)) => return Err(self.not_a_store()),
            Some(Err(error)) if !may_create && error.kind() == std::io::ErrorKind::NotFound => {
                return Err(no_store(name));
            }
            _ => {}
        }
        let mut flags = OpenFlags::default();
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, may_create);
        flags.set(OpenFlags::SQLITE_OPEN_READ_WRITE, !is_read_only);
        flags.set(OpenFlags::SQLITE_OPEN_READ_ONLY, is_read_only);
        let path = immutable
            .as_ref()
            .map(|immutable| immutable.uri().into())
            .or(self.path.clone())
            .unwrap_or(":memory:".into());
        let connection = rusqlite::Connection::open_with_flags(path, flags).map_err(|_| {
            unavailable(format!("{name} cannot be opened. Check that its folder exists and may be written"))
        })?;
        let mut session = Session {
            locks: None,
            wal_lock: None,
            connection,
            timeout: self.options.timeout,
            immutable,
            must_reconnect: false,
        };
        session.connection.busy_timeout(session.timeout).map_err(refusal)?;
        session.connection.set_db_config(NO_CKPT_ON_CLOSE, true).map_err(refusal)?;
        let wait = Wait::new(session.timeout, None);
        match (self.is_set_up(&session)?, may_create) {
            (false, false) => return Err(no_store(name)),
            (false, true) => self.set_up(&mut session, &wait)?,
            // A `VACUUM INTO` backup is not in WAL mode. If switching fails, it still works as it is.
            (true, _) if is_for_writing && !session.uses_wal()? => drop(session.enable_wal(&wait)),
            (true, _) => {}
        }
        session.query("SELECT 1 FROM guarded_edits_apps, guarded_edits_versions LIMIT 1", &[])?;
        Ok(session)
    }

    fn set_up(&self, session: &mut Session, wait: &Wait<'_>) -> Result<()> {
        // A commit writes whole pages, and a version is about 150 bytes: small pages commit faster.
        session.connection.execute_batch("PRAGMA page_size = 1024").map_err(refusal)?;
        session.enable_wal(wait)?;
        session.begin(Scope::SetUp, wait)?;
        if !self.is_set_up(session)? {
            let header =
                format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FIRST_FORMAT};");
            session.connection.execute_batch(&(header + TABLES)).map_err(refusal)?;
        }
        session.commit()
    }
}

impl Backend for Database {
    fn connect(&self, if_absent: IfAbsent) -> Result<Box<dyn Connection>> {
        let mut locks = self.path.as_deref().map(FileLocks::existing).transpose()?.flatten();
        let mut session = match self.open(if_absent, None) {
            Err(error) if error.reason() == Reason::StoreUnavailable && locks.is_none() => {
                let immutable = self.path.as_deref().and_then(ImmutableFile::of);
                immutable
                    .and_then(|immutable| self.open(IfAbsent::Refuse, Some(immutable)).ok())
                    .ok_or(error)?
            }
            opened => opened?,
        };
        if let Some(path) = self.path.as_ref().filter(|_| locks.is_none() && session.immutable.is_none())
            && session.uses_wal()?
        {
            // The first connection created the `-shm` and `-wal` files, but another process may have deleted
            // them before we locked them. So reconnect under the locks.
            locks = FileLocks::take(path)?;
            drop(session);
            session = self.open(IfAbsent::Refuse, None)?;
        }
        session.locks = locks;
        session.connection.set_prepared_statement_cache_capacity(64);
        let level =
            if self.options.sync == Durability::Full { "FULL; PRAGMA fullfsync = ON" } else { "NORMAL" };
        let settings = format!("PRAGMA synchronous = {level}; PRAGMA journal_size_limit = 8388608");
        session.connection.execute_batch(&settings).map_err(refusal)?;
        session.connection.set_db_config(NO_CKPT_ON_CLOSE, false).map_err(refusal)?;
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
    /// Dropped before `connection`, or the locks would stop the last connection from removing the log.
    locks: Option<FileLocks>,
    wal_lock: Option<WalLock>,
    connection: rusqlite::Connection,
    timeout: Duration,
    immutable: Option<ImmutableFile>,
    /// Set when an immutable file has changed or a write to it was tried. A new connection might succeed.
    must_reconnect: bool,
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.locks.as_ref().is_some_and(|locks| !locks.may_clean_up()) {
            let _ = self.connection.set_db_config(NO_CKPT_ON_CLOSE, true);
        }
    }
}

impl Session {
    /// Polls until the lock is free. SQLite's own busy handler backs off to 100 ms, which starves a writer that
    /// competes with busy ones.
    fn retry_while_busy<T>(&self, wait: &Wait<'_>, attempt: impl Fn() -> Result<T>) -> Result<T> {
        self.connection.busy_timeout(Duration::ZERO).map_err(refusal)?;
        let result = loop {
            match attempt() {
                Err(error) if error.reason() == Reason::StoreBusy => {
                    match wait.pause(Duration::from_micros(500)) {
                        Ok(pause) => std::thread::sleep(pause),
                        Err(error) => break Err(error),
                    }
                }
                result => break result,
            }
        };
        self.connection.busy_timeout(self.timeout).map_err(refusal).and(result)
    }

    fn uses_wal(&self) -> Result<bool> {
        let is_wal = |row: &rusqlite::Row<'_>| Ok(row.get::<_, String>(0)? == "wal");
        self.connection.query_row("PRAGMA journal_mode", [], is_wal).map_err(refusal)
    }

    fn enable_wal(&self, wait: &Wait<'_>) -> Result<()> {
        self.retry_while_busy(wait, || {
            self.connection.execute_batch("PRAGMA journal_mode = WAL").map_err(refusal)
        })
    }

    fn check_files(&self) -> Result<()> {
        self.locks.as_ref().map_or(Ok(()), FileLocks::check_unless_ofd)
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
        if self.wal_lock.is_none() {
            self.check_files()?;
        }
        let rows = self.run(sql, params).map_err(refusal);
        self.must_reconnect |= self.immutable.as_ref().is_some_and(ImmutableFile::has_changed);
        if self.must_reconnect {
            Err(unavailable("it was written while it was read. Send the request again"))
        } else {
            rows
        }
    }

    fn has_table(&mut self, name: &str) -> Result<bool> {
        Ok(!self.query("SELECT 1 FROM sqlite_schema WHERE name = $1", &[Param::Text(name)])?.is_empty())
    }

    fn begin(&mut self, _: Scope<'_>, wait: &Wait<'_>) -> Result<()> {
        if self.connection.is_readonly(rusqlite::MAIN_DB).map_err(refusal)? {
            self.must_reconnect = self.immutable.is_some();
            return Err(unavailable(
                "it is read-only. Its file and its folder must be writable, and its URI without `mode=ro`",
            ));
        }
        self.wal_lock = self.retry_while_busy(wait, || {
            let wal_lock = self.locks.as_ref().map(FileLocks::lock_wal).transpose()?;
            self.run("BEGIN IMMEDIATE", &[]).map(|_| wal_lock).map_err(refusal)
        })?;
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        const UNKNOWN: &str = "The store's log was removed during the commit, which may or may not have been made. \
                               Open the store anew, and run the same call again.";
        self.run("COMMIT", &[]).map_err(refusal)?;
        self.wal_lock = None;
        self.check_files().map_err(|_| Error::new(Reason::OutcomeUnknown, UNKNOWN))
    }

    fn rollback(&mut self) {
        // This fails if SQLite has already rolled back; any other failure shows in `is_broken`.
        let _ = self.run("ROLLBACK", &[]);
        self.wal_lock = None;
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

    fn format(&mut self) -> Result<i64> {
        check_format(self.query("PRAGMA user_version", &[])?.pop().map_or(Ok(0), |row| row.int(0))?)
    }

    fn raise_format(&mut self, format: i64) -> Result<()> {
        if self.format()? >= format {
            return Ok(());
        }
        self.connection.pragma_update(None, "user_version", format).map_err(refusal)
    }

    /// `secure_delete` would miss what earlier writes left in free pages, so the whole file is rewritten.
    fn scrub(&mut self) -> Result<()> {
        let wait = Wait::new(self.timeout, None);
        let _wal_lock =
            self.retry_while_busy(&wait, || self.locks.as_ref().map(FileLocks::lock_wal).transpose())?;
        self.retry_while_busy(&wait, || self.connection.execute_batch("VACUUM").map_err(refusal))?;
        self.checkpoint()
    }

    fn checkpoint(&mut self) -> Result<()> {
        self.retry_while_busy(&Wait::new(self.timeout, None), || {
            let is_blocked =
                self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
            if is_blocked.map_err(refusal)? { Err(busy()) } else { Ok(()) }
        })
    }

    fn is_broken(&self) -> bool {
        self.must_reconnect || !self.connection.is_autocommit() && !std::thread::panicking()
    }

    fn abandon(self: Box<Self>) {
        if self.connection.set_db_config(NO_CKPT_ON_CLOSE, true).is_err() {
            std::mem::forget(self);
        }
    }
}

fn refusal(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => busy(),
        // The statements are fixed, so a rejected one means that the tables have been altered.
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
