//! The store in three tables of a PostgreSQL database.

use std::collections::HashMap;
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Statement};

use super::connection::{Backend, Cell, Connection, FORMAT, Kind, Param, Row, Scope, check_format};
use super::location::IfAbsent;
use super::postgres_url::Target;
use super::wait::Wait;
use crate::store::refusals::{busy, corrupt, no_store, unavailable};
use crate::store::state::checksum;
use crate::store::{Durability, StoreOptions};
use crate::{Error, Reason, Result};

/// The advisory lock that writers share, and that set-up, import and copy take alone.
const STORE_LOCK: i64 = 0x4745_6474_0000_0000;
/// How long past the lock timeout a reply may take before the connection counts as lost.
const PATIENCE: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

const TABLES: &str = r#"
    CREATE TABLE guarded_edits_format (version BIGINT NOT NULL);
    CREATE TABLE guarded_edits_apps (
        id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name TEXT COLLATE "C" NOT NULL UNIQUE,
        description BYTEA NOT NULL, deleted BIGINT NOT NULL);
    CREATE TABLE guarded_edits_versions (
        key BIGINT PRIMARY KEY, app BIGINT NOT NULL, command_id BYTEA, record BYTEA NOT NULL, payload BYTEA NOT NULL);
    CREATE UNIQUE INDEX guarded_edits_commands ON guarded_edits_versions (app, command_id)
        WHERE command_id IS NOT NULL;"#;

pub(super) struct Server {
    pub(super) target: Target,
    pub(super) options: StoreOptions,
}

impl Server {
    /// Connects to the first host that answers, and leaves its socket running on `runtime`.
    fn reach(&self, runtime: &Runtime) -> Result<Client> {
        let mut failure = String::new();
        for config in self.target.hosts_in_turn() {
            let limit = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
            match runtime.block_on(async {
                tokio::time::timeout(limit, config.connect(self.target.tls.clone())).await
            }) {
                Ok(Ok((client, socket))) => {
                    runtime.spawn(socket);
                    return Ok(client);
                }
                Ok(Err(error)) => failure += &format!("; {}", cause(&error)),
                Err(_) => failure += "; no answer in time",
            }
        }
        Err(unavailable(format!(
            "cannot connect to {}:{}",
            self.target.location,
            failure.trim_start_matches(';')
        )))
    }

    fn settings(&self) -> String {
        let sync = match self.options.sync {
            Durability::Normal => "SET synchronous_commit = off",
            // A stricter setting, such as waiting for a replica, is left as it is.
            Durability::Full => {
                "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
            }
        };
        // The idle limit frees the lock of a writer whose machine has gone. Every statement goes
        // by a key, so plans made while the tables were small must not scan them.
        let wait = self.options.timeout.as_millis().max(1);
        format!(
            "SET lock_timeout = {wait}; SET idle_in_transaction_session_timeout = '60s'; SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off; {sync}"
        )
    }
}

impl Backend for Server {
    fn connect(&self, if_absent: IfAbsent) -> Result<Box<dyn Connection>> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(unavailable)?;
        let client = self.reach(&runtime)?;
        let link = Link { runtime, patience: self.options.timeout + PATIENCE, broken: false };
        let mut session = Session { client, statements: HashMap::new(), link };
        session.run(&self.settings())?;
        if !session.is_set_up()? {
            if if_absent == IfAbsent::Refuse {
                return Err(no_store(self.location()));
            }
            session.begin(Scope::Store, &Wait::new(self.options.timeout, None))?;
            if !session.is_set_up()? {
                session.run(&format!("{TABLES} INSERT INTO guarded_edits_format VALUES ({FORMAT})"))?;
            }
            session.run("COMMIT")?;
        }
        Ok(Box::new(session))
    }

    fn location(&self) -> &str {
        &self.target.location
    }

    fn kind(&self) -> Kind {
        Kind::Server
    }
}

struct Session {
    client: Client,
    statements: HashMap<&'static str, Statement>,
    link: Link,
}

/// Drives one connection's socket, on the calling thread.
struct Link {
    runtime: Runtime,
    patience: Duration,
    broken: bool,
}

impl Link {
    fn wait<T>(&mut self, reply: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let error = match self.runtime.block_on(async { tokio::time::timeout(self.patience, reply).await }) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => error,
            Err(_) => {
                self.broken = true;
                return Err(unavailable("the server did not answer in time"));
            }
        };
        self.broken |=
            error.as_db_error().is_none_or(|error| error.parsed_severity() != Some(Severity::Error));
        Err(match error.code() {
            Some(
                &SqlState::LOCK_NOT_AVAILABLE | &SqlState::T_R_DEADLOCK_DETECTED | &SqlState::QUERY_CANCELED,
            ) => busy(),
            Some(
                &SqlState::UNDEFINED_TABLE
                | &SqlState::UNDEFINED_COLUMN
                | &SqlState::DUPLICATE_TABLE
                | &SqlState::DATA_CORRUPTED
                | &SqlState::INDEX_CORRUPTED,
            ) => corrupt(cause(&error)),
            _ => unavailable(cause(&error)),
        })
    }
}

impl Session {
    fn run(&mut self, sql: &str) -> Result<()> {
        self.link.wait(self.client.batch_execute(sql))
    }

    fn is_set_up(&mut self) -> Result<bool> {
        // Read from the catalogue as a table: a look-up by name could answer from a stale cache.
        const EXISTS: &str = "SELECT 1::bigint FROM pg_tables WHERE tablename = 'guarded_edits_format' AND schemaname = current_schema()";
        if self.query(EXISTS, &[])?.is_empty() {
            return Ok(false);
        }
        let row = self.query("SELECT version FROM guarded_edits_format", &[])?.pop();
        check_format(row.map_or(Ok(0), |mut row| row.int(0))?).map(|()| true)
    }
}

impl Connection for Session {
    fn query(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        if !self.statements.contains_key(sql) {
            self.statements.insert(sql, self.link.wait(self.client.prepare(sql))?);
        }
        let values = params.iter().map(|param| -> &(dyn ToSql + Sync) {
            match param {
                Param::Int(number) => number,
                Param::Text(text) => text,
                Param::Bytes(bytes) => bytes,
            }
        });
        let rows = self.link.wait(self.client.query(&self.statements[sql], &values.collect::<Vec<_>>()))?;
        let cell = |row: &tokio_postgres::Row, at: usize| match *row.columns()[at].type_() {
            Type::INT8 => row.try_get::<_, Option<i64>>(at).map(|number| number.map(Cell::Int)),
            Type::TEXT => {
                row.try_get::<_, Option<String>>(at).map(|text| text.map(|text| Cell::Bytes(text.into())))
            }
            _ => row.try_get::<_, Option<Vec<u8>>>(at).map(|bytes| bytes.map(Cell::Bytes)),
        };
        let cells = |row| {
            (0..tokio_postgres::Row::len(row))
                .map(|at| Ok(cell(row, at).map_err(corrupt)?.unwrap_or(Cell::Null)))
                .collect::<Result<_>>()
        };
        rows.iter().map(|row| cells(row).map(Row)).collect()
    }

    fn begin(&mut self, scope: Scope<'_>, wait: &Wait<'_>) -> Result<()> {
        let locks = match scope {
            Scope::Store => format!("pg_advisory_xact_lock({STORE_LOCK})"),
            Scope::App(name) => format!(
                "pg_advisory_xact_lock_shared({STORE_LOCK}), pg_advisory_xact_lock({})",
                checksum(name.as_bytes()) >> 1
            ),
        };
        // Each statement must see what the last holder of the lock wrote, whatever the server's default.
        let left = wait.left().as_millis().max(1);
        self.run(&format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {left}; SELECT {locks}"
        ))
    }

    fn commit(&mut self) -> Result<()> {
        const UNKNOWN: &str = "The connection was lost during the commit, which may or may not have been made. Run the same call again.";
        self.run("COMMIT").map_err(|error| {
            if self.link.broken { Error::new(Reason::OutcomeUnknown, UNKNOWN) } else { error }
        })
    }

    fn rollback(&mut self) {
        self.link.broken = self.link.broken || self.run("ROLLBACK").is_err();
    }

    fn check_integrity(&mut self) -> Result<()> {
        Ok(())
    }

    fn is_broken(&self) -> bool {
        self.link.broken || self.client.is_closed()
    }

    fn abandon(self: Box<Self>) {
        // Dropping it would take the socket out of an event queue that the parent still uses.
        std::mem::forget(self);
    }
}

fn cause(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(reported), _) => reported.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}
