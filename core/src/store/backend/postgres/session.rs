//! One call's use of a link. It leaves no state on it, so another store or a pooler's client may have it next.
//!
//! Statements that return no rows are queued, and sent with the next query or the commit in one round trip.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, SimpleQueryMessage};

use super::links::{Link, Slot};
use crate::store::backend::connection::{Cell, Connection, Param, Row, Scope, check_format};
use crate::store::backend::wait::Wait;
use crate::store::history::state::checksum;
use crate::store::refusals::{busy, corrupt, unavailable};
use crate::store::{Durability, StoreOptions};
use crate::{Error, Reason, Result};

/// Advisory locks are the whole database's. Every writer shares this one, which earlier releases take alone for an import.
const STORE_LOCK: i64 = 0x4745_6474_0000_0000;
const SET_UP_LOCK: i64 = STORE_LOCK + 1;
/// A table's lock is its schema's own, so it holds up no other tenant. These hold up no reader either.
const LOCK_DATA: &str = "LOCK guarded_edits_format IN EXCLUSIVE MODE";
const LOCK_APPS: &str = "LOCK guarded_edits_apps, guarded_edits_versions";
/// How long past the lock timeout a reply may take before the connection counts as lost.
const REPLY_GRACE: Duration = Duration::from_secs(30);
/// The queue is flushed at either limit. `join_all` starts its futures in order only for up to 30 of them.
const MAX_QUEUED: usize = 24;
const MAX_QUEUED_BYTES: usize = 32 << 20;

pub(super) struct Session {
    /// None only while it is dropped.
    link: Option<Link>,
    slot: Slot,
    options: StoreOptions,
    /// The SQL that sets each transaction's local settings.
    settings: String,
    queued: Vec<Request>,
    queued_bytes: usize,
    is_writing: bool,
    is_broken: bool,
    prefers_writable: Arc<AtomicBool>,
}

enum Request {
    Script(String),
    /// A script whose last row says whether the transaction is read-only.
    BeginWrite(String),
    Statement(&'static str, Vec<(Box<dyn ToSql + Send + Sync>, Type)>),
}

enum Failure {
    Driver(tokio_postgres::Error),
    ReadOnly,
    Timeout,
}

type Reply = Result<Vec<tokio_postgres::Row>, Failure>;

impl Request {
    fn statement(sql: &'static str, params: &[Param<'_>]) -> Self {
        let typed = |param: &Param<'_>| -> (Box<dyn ToSql + Send + Sync>, Type) {
            match *param {
                Param::Int(number) => (Box::new(number), Type::INT8),
                Param::Text(text) => (Box::new(text.to_owned()), Type::TEXT),
                Param::Bytes(bytes) => (Box::new(bytes.map(<[u8]>::to_vec)), Type::BYTEA),
            }
        };
        Self::Statement(sql, params.iter().map(typed).collect())
    }

    async fn send(&self, client: &Client) -> Reply {
        match self {
            Self::Script(sql) => {
                client.batch_execute(sql).await.map(|()| Vec::new()).map_err(Failure::Driver)
            }
            Self::BeginWrite(sql) => {
                let messages = client.simple_query(sql).await.map_err(Failure::Driver)?;
                let last = messages.iter().rev().find_map(|message| match message {
                    SimpleQueryMessage::Row(row) => row.try_get(0).ok(),
                    _ => None,
                });
                if last == Some(Some("on")) { Err(Failure::ReadOnly) } else { Ok(Vec::new()) }
            }
            Self::Statement(sql, params) => {
                let params: Vec<_> =
                    params.iter().map(|(value, kind)| (&**value as _, kind.clone())).collect();
                client.query_typed(sql, &params).await.map_err(Failure::Driver)
            }
        }
    }
}

impl Session {
    pub(super) fn new(
        link: Link,
        slot: Slot,
        options: &StoreOptions,
        search_path: Option<&str>,
        prefers_writable: Arc<AtomicBool>,
    ) -> Self {
        // Every statement looks rows up by key, so use the indexes whatever the planner's statistics say.
        let mut settings = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off".to_owned();
        let literal = |text: &str| text.replace('\\', r"\\").replace('\'', "''");
        settings.extend(
            search_path.map(|path| format!("; SELECT set_config('search_path', E'{}', true)", literal(path))),
        );
        Self {
            link: Some(link),
            slot,
            options: options.clone(),
            settings,
            queued: Vec::new(),
            queued_bytes: 0,
            is_writing: false,
            is_broken: false,
            prefers_writable,
        }
    }

    pub(super) fn queue(&mut self, script: impl Into<String>) {
        self.queued.push(Request::Script(script.into()));
    }

    /// Uses READ COMMITTED whatever the default, so that statements see what a lock's last holder wrote.
    fn begin_sql(&self, wait: Duration) -> String {
        let wait = wait.as_millis().max(1);
        format!("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {wait}; {}", self.settings)
    }

    /// Sends the whole queue before it waits for any reply.
    fn flush(&mut self) -> Vec<Reply> {
        let requests = std::mem::take(&mut self.queued);
        self.queued_bytes = 0;
        let Some(Link { client, runtime }) = &self.link else { return vec![Err(Failure::Timeout)] };
        let replies = join_all(requests.iter().map(|request| request.send(client)));
        let in_time = async { tokio::time::timeout(self.options.timeout + REPLY_GRACE, replies).await };
        runtime.block_on(in_time).unwrap_or_else(|_| vec![Err(Failure::Timeout)])
    }

    /// Reports the first failure, since any later ones follow from it.
    fn check_replies(&mut self, replies: Vec<Reply>) -> Result<Vec<Vec<tokio_postgres::Row>>> {
        replies.into_iter().collect::<Result<_, _>>().map_err(|failure| self.refusal(failure))
    }

    fn refusal(&mut self, failure: Failure) -> Error {
        let error = match failure {
            Failure::Driver(error) if error.code() != Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => error,
            Failure::Timeout => {
                self.is_broken = true;
                return unavailable("the server did not answer in time");
            }
            _ => {
                self.is_broken = true;
                self.prefers_writable.store(true, Ordering::Relaxed);
                return unavailable(
                    "the server is read-only, as a standby is. Send the request again after the failover, or name the primary in the URL",
                );
            }
        };
        // A pooler reports a lost server as a non-fatal error of class 08.
        self.is_broken |= error.as_db_error().is_none_or(|error| {
            error.parsed_severity() != Some(Severity::Error) || error.code().code().starts_with("08")
        });
        match error.code() {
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
            Some(&SqlState::INVALID_SCHEMA_NAME) => unavailable(
                "no schema on its `search_path` exists. Create one, or correct the URL's `schema`",
            ),
            _ => unavailable(cause(&error)),
        }
    }
}

impl Connection for Session {
    fn query(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        if !self.is_writing {
            self.queue(self.begin_sql(self.options.timeout));
        }
        let index = self.queued.len();
        self.queued.push(Request::statement(sql, params));
        if !self.is_writing {
            self.queue("ROLLBACK");
        }
        let replies = self.flush();
        self.check_replies(replies)?[index].iter().map(cells).collect()
    }

    fn execute(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<()> {
        if self.queued.len() >= MAX_QUEUED || self.queued_bytes >= MAX_QUEUED_BYTES {
            let replies = self.flush();
            self.check_replies(replies)?;
        }
        let size = |param: &Param<'_>| if let Param::Bytes(Some(bytes)) = param { bytes.len() } else { 0 };
        self.queued_bytes += params.iter().map(size).sum::<usize>();
        self.queued.push(Request::statement(sql, params));
        Ok(())
    }

    fn has_table(&mut self, name: &str) -> Result<bool> {
        // Read from the catalogue as a table: a look-up by name could answer from a stale cache.
        const EXISTS: &str = "SELECT 1::bigint FROM pg_tables WHERE tablename = $1 AND schemaname = ANY (current_schemas(false))";
        Ok(!self.query(EXISTS, &[Param::Text(name)])?.is_empty())
    }

    fn begin(&mut self, scope: Scope<'_>, wait: &Wait<'_>) -> Result<()> {
        let locks = match scope {
            Scope::SetUp => format!("SELECT pg_advisory_xact_lock({SET_UP_LOCK})"),
            Scope::Store => format!("{LOCK_APPS} IN EXCLUSIVE MODE; {LOCK_DATA}"),
            Scope::Data => LOCK_DATA.to_owned(),
            // The inserts are sent with the commit, too late to be cancelled, so wait for their locks here.
            Scope::App(name) => format!(
                "{LOCK_APPS} IN ROW EXCLUSIVE MODE; SELECT pg_advisory_xact_lock({})",
                checksum(name.as_bytes()) >> 1
            ),
        };
        let sync = match self.options.sync {
            Durability::Normal => "SET LOCAL synchronous_commit = off",
            // A stricter setting, such as waiting for a replica, is left as it is.
            Durability::Full => {
                "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
            }
        };
        // The idle timeout frees the lock of a writer whose machine has died. A read-only server is detected
        // before anything is read, since its data may be stale.
        self.queued.push(Request::BeginWrite(format!(
            "{}; SET LOCAL idle_in_transaction_session_timeout = '60s'; {sync}; \
             SELECT pg_advisory_xact_lock_shared({STORE_LOCK}); {locks}; SELECT current_setting('transaction_read_only')",
            self.begin_sql(wait.remaining())
        )));
        self.is_writing = true;
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        const UNKNOWN: &str = "The connection was lost during the commit, which may or may not have been made. Run the same call again.";
        self.queue("COMMIT");
        self.is_writing = false;
        let replies = self.flush();
        // After a failed statement, the server answers COMMIT by rolling back.
        if replies.last().is_some_and(Result::is_err) {
            self.is_broken = true;
            return Err(Error::new(Reason::OutcomeUnknown, UNKNOWN));
        }
        self.check_replies(replies).map(drop)
    }

    fn rollback(&mut self) {
        (self.queued, self.queued_bytes) = (Vec::new(), 0);
        if std::mem::take(&mut self.is_writing) && !self.is_broken {
            self.queue("ROLLBACK");
            self.is_broken = self.flush().iter().any(Result::is_err);
        }
    }

    fn lock_data(&mut self) {
        if self.is_writing {
            self.queue(LOCK_DATA);
        }
    }

    fn format(&mut self) -> Result<i64> {
        let row = self.query("SELECT version FROM guarded_edits_format", &[])?.pop();
        check_format(row.map_or(Ok(0), |row| row.int(0))?)
    }

    fn raise_format(&mut self, format: i64) -> Result<()> {
        if self.format()? >= format {
            return Ok(());
        }
        self.execute("UPDATE guarded_edits_format SET version = $1 WHERE version < $1", &[Param::Int(format)])
    }

    fn is_broken(&self) -> bool {
        self.is_broken || self.link.as_ref().is_none_or(|link| link.client.is_closed())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.is_broken() {
            self.slot.discard_idle();
        }
        // One that is still in a transaction is closed, which ends that.
        let is_reusable = !self.is_broken() && !self.is_writing;
        self.link.take().filter(|_| is_reusable).into_iter().for_each(|link| self.slot.keep(link));
    }
}

fn cells(row: &tokio_postgres::Row) -> Result<Row> {
    let cell = |at: usize| match *row.columns()[at].type_() {
        Type::INT8 => row.try_get::<_, Option<i64>>(at).map(|number| number.map(Cell::Int)),
        Type::TEXT => {
            row.try_get::<_, Option<String>>(at).map(|text| text.map(|text| Cell::Bytes(text.into())))
        }
        _ => row.try_get::<_, Option<Vec<u8>>>(at).map(|bytes| bytes.map(Cell::Bytes)),
    };
    (0..row.len())
        .map(|at| Ok(cell(at).map_err(corrupt)?.unwrap_or(Cell::Null)))
        .collect::<Result<_>>()
        .map(Row)
}

pub(super) fn cause(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(reported), _) => reported.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}
