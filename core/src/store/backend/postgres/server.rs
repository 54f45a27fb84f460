//! Connects to a server, and finds or creates the store's tables.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio_postgres::Client;

use super::links::Link;
use super::session::{Session, cause};
use super::target::Target;
use crate::Result;
use crate::store::StoreOptions;
use crate::store::backend::connection::{Backend, Connection, FIRST_FORMAT, Kind, Scope};
use crate::store::backend::location::IfAbsent;
use crate::store::backend::wait::Wait;
use crate::store::backend::writer_queue::WriterQueue;
use crate::store::refusals::{no_store, unavailable};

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

pub(in crate::store::backend) struct Server {
    target: Target,
    options: StoreOptions,
    /// Set once a write has reached a read-only server, as after a failover.
    prefers_writable: Arc<AtomicBool>,
    /// Whether the store has been found there.
    is_open: AtomicBool,
    writers: Arc<WriterQueue>,
}

impl Server {
    pub(in crate::store::backend) fn new(target: Target, options: &StoreOptions) -> Self {
        Self {
            writers: target.login.open_store(),
            target,
            options: options.clone(),
            prefers_writable: Arc::default(),
            is_open: false.into(),
        }
    }

    /// Connects to the first suitable host, and spawns the task that drives its socket on `runtime`.
    fn connect_client(&self, runtime: &Runtime) -> Result<Client> {
        let mut failures = Vec::new();
        for (config, hint) in self.target.attempts(self.prefers_writable.load(Ordering::Relaxed)) {
            let limit = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
            let connecting =
                async { tokio::time::timeout(limit, config.connect(self.target.tls.clone())).await };
            let failure = match runtime.block_on(connecting) {
                Ok(Ok((client, socket))) => {
                    runtime.spawn(socket);
                    return Ok(client);
                }
                Ok(Err(error)) => cause(&error),
                Err(_) => "no answer in time".to_owned(),
            };
            for reason in [failure].into_iter().chain(hint) {
                failures.extend((!failures.contains(&reason)).then_some(reason));
            }
        }
        Err(unavailable(format!("cannot connect to {}: {}", self.location(), failures.join("; "))))
    }
}

impl Backend for Server {
    fn connect(&self, if_absent: IfAbsent) -> Result<Box<dyn Connection>> {
        let (slot, idle) = self.target.login.acquire(self.options.timeout)?;
        // The first call may find a link that the server has closed, and cannot be repeated as later ones are.
        let idle = idle.filter(|link| self.is_open.load(Ordering::Relaxed) || is_alive(link));
        let is_checked = idle.is_some() && self.is_open.load(Ordering::Relaxed);
        let connect = || {
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(unavailable)?;
            Ok::<_, crate::Error>(Link { client: self.connect_client(&runtime)?, runtime })
        };
        let (link, path) = (idle.map_or_else(connect, Ok)?, self.target.search_path.as_deref());
        let mut session = Session::new(link, slot, &self.options, path, self.prefers_writable.clone());
        if !is_checked && !is_set_up(&mut session)? {
            if if_absent != IfAbsent::Create {
                return Err(no_store(self.location()));
            }
            session.begin(Scope::SetUp, &Wait::new(self.options.timeout, None))?;
            if !is_set_up(&mut session)? {
                session.queue(format!("{TABLES} INSERT INTO guarded_edits_format VALUES ({FIRST_FORMAT})"));
            }
            session.commit()?;
        }
        self.is_open.store(true, Ordering::Relaxed);
        Ok(Box::new(session))
    }

    fn location(&self) -> &str {
        &self.target.location
    }

    fn kind(&self) -> Kind {
        Kind::Server
    }

    fn shared_writers(&self) -> Option<&WriterQueue> {
        Some(&self.writers)
    }

    fn close(&self) {
        self.target.login.close_store();
    }
}

fn is_alive(Link { client, runtime }: &Link) -> bool {
    matches!(
        runtime.block_on(async { tokio::time::timeout(CONNECT_TIMEOUT, client.check_connection()).await }),
        Ok(Ok(()))
    )
}

fn is_set_up(session: &mut Session) -> Result<bool> {
    if session.has_table("guarded_edits_format")? { session.format().map(|_| true) } else { Ok(false) }
}
