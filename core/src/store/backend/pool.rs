//! The connection pool of one store. Each call takes a connection and returns it when done.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::connection::{Backend, Connection, Kind, Scope};
use super::fork::{self, CallGuard, Inherited};
use super::location::{IfAbsent, Location};
use super::sqlite::Database;
use super::sqlite::file_uri::Mode;
use super::wait::Wait;
use super::writer_queue::WriterQueue;
use crate::cancel::Cancel;
use crate::store::StoreOptions;
use crate::store::history::state::checksum;
use crate::store::refusals::{busy, unavailable};
use crate::{Reason, Result};

const MAX_CONNECTIONS: usize = 8;
/// The other connections are kept for readers.
const MAX_WRITERS: usize = 6;
/// Both databases take their timeouts as 32-bit milliseconds.
const MAX_TIMEOUT: Duration = Duration::from_secs(2_000_000);

pub(in crate::store) struct Pool {
    backend: Box<dyn Backend>,
    timeout: Duration,
    connections: Mutex<Connections>,
    returned: Condvar,
    writers: WriterQueue,
}

#[derive(Default)]
struct Connections {
    idle: Vec<Box<dyn Connection>>,
    in_use: usize,
    waiting: usize,
    closed: bool,
}

/// A connection in use. If it has none when dropped, as when connecting failed, only its slot is freed.
struct PooledConnection<'a> {
    pool: &'a Pool,
    connection: Option<Box<dyn Connection>>,
}

impl Drop for PooledConnection<'_> {
    fn drop(&mut self) {
        let mut connections = self.pool.connections();
        connections.in_use -= 1;
        match self.connection.take() {
            // What broke one connection, such as a restart, has broken the idle ones too.
            Some(connection) if connection.is_broken() => connections.idle.clear(),
            Some(mut connection) => {
                if std::thread::panicking() {
                    connection.rollback();
                }
                connections.idle.extend((self.pool.backend.kind() != Kind::Server).then_some(connection));
            }
            None => {}
        }
        match (connections.closed, connections.waiting) {
            (true, _) => self.pool.returned.notify_all(),
            (false, 1..) => self.pool.returned.notify_one(),
            (false, 0) => {}
        }
    }
}

impl Pool {
    pub(in crate::store) fn open(
        location: Location,
        options: &StoreOptions,
        if_absent: IfAbsent,
    ) -> Result<Arc<Self>> {
        let _call = CallGuard::start()?;
        let options = StoreOptions { timeout: options.timeout.min(MAX_TIMEOUT), ..options.clone() };
        let backend: Box<dyn Backend> = match location {
            Location::Memory => Box::new(Database::new(None, Mode::Create, &options)?),
            Location::File(path, mode) => Box::new(Database::new(Some(&path), mode, &options)?),
            #[cfg(feature = "postgres")]
            Location::Server(target) => Box::new(super::postgres::Server::new(*target, &options)),
        };
        let writers = WriterQueue::new(MAX_WRITERS);
        let pool = Arc::new(Self {
            backend,
            timeout: options.timeout,
            connections: Mutex::default(),
            returned: Condvar::new(),
            writers,
        });
        pool.acquire()?.connection = Some(pool.backend.connect(if_absent)?);
        fork::register(Arc::<Self>::downgrade(&pool));
        Ok(pool)
    }

    pub(in crate::store) fn location(&self) -> &str {
        self.backend.location()
    }

    /// Whether a commit can succeed without its reply arriving, as it can over a network.
    pub(in crate::store) fn can_lose_replies(&self) -> bool {
        self.backend.kind() == Kind::Server
    }

    /// Runs `work`, and once more on a new connection if the first turns out to be dead.
    pub(in crate::store) fn run<T>(&self, work: impl Fn(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let mut was_lost = false;
        let result =
            self.run_once(|connection| work(connection).inspect_err(|_| was_lost = connection.is_broken()));
        match result {
            Err(error) if was_lost && error.reason() == Reason::StoreUnavailable => self.run_once(work),
            result => result,
        }
    }

    pub(in crate::store) fn run_once<T>(
        &self,
        work: impl FnOnce(&mut dyn Connection) -> Result<T>,
    ) -> Result<T> {
        let _call = CallGuard::start()?;
        let mut pooled = self.acquire()?;
        let connection = match pooled.connection.take() {
            Some(connection) => connection,
            None => self.backend.connect(IfAbsent::Refuse)?,
        };
        work(pooled.connection.insert(connection).as_mut())
    }

    /// Runs `work` in a transaction that locks `scope`, and passes its result to `committed` after the commit.
    pub(in crate::store) fn transaction<T>(
        &self,
        scope: Scope<'_>,
        cancel: Option<&Cancel>,
        work: impl Fn(&mut dyn Connection) -> Result<T>,
        committed: impl Fn(&T),
    ) -> Result<T> {
        let (_call, wait) = (CallGuard::start()?, Wait::new(self.timeout, cancel));
        let lock = match (self.backend.kind(), scope) {
            (Kind::Server, Scope::App(name)) => checksum(name.as_bytes()),
            (Kind::Server, Scope::Data) => 1,
            _ => 0,
        };
        let _permit = wait.check_cancelled().and_then(|()| self.writers.acquire(Some(lock), &wait))?;
        let _shared =
            self.backend.shared_writers().map(|writers| writers.acquire(None, &wait)).transpose()?;
        self.run(|connection| {
            let result = connection.begin(scope, &wait).and_then(|()| work(connection)).and_then(|value| {
                wait.check_cancelled()?;
                connection.commit().map(|()| value)
            });
            result.inspect(&committed).inspect_err(|_| connection.rollback())
        })
    }

    /// Waits for connections in use, then closes all. Returns false in a forked child that cannot use the store.
    pub(in crate::store) fn close(&self) -> bool {
        let Ok(_call) = CallGuard::start() else { return false };
        let mut connections = self.connections();
        let was_open = !std::mem::replace(&mut connections.closed, true);
        self.returned.notify_all();
        self.returned
            .wait_while(connections, |connections| connections.in_use > 0)
            .unwrap_or_else(PoisonError::into_inner)
            .idle
            .clear();
        if was_open {
            self.backend.close();
        }
        true
    }

    fn acquire(&self) -> Result<PooledConnection<'_>> {
        let max = if self.backend.kind() == Kind::Memory { 1 } else { MAX_CONNECTIONS };
        let mut connections = self.connections();
        connections.waiting += 1;
        let waited = self.returned.wait_timeout_while(connections, self.timeout, |connections| {
            connections.in_use == max && !connections.closed
        });
        let (mut connections, _) = waited.unwrap_or_else(PoisonError::into_inner);
        connections.waiting -= 1;
        if connections.closed {
            return Err(unavailable("it is closed. Open it again"));
        } else if connections.in_use == max {
            return Err(busy());
        }
        connections.in_use += 1;
        Ok(PooledConnection { pool: self, connection: connections.idle.pop() })
    }

    fn connections(&self) -> MutexGuard<'_, Connections> {
        self.connections.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Inherited for Pool {
    fn abandon_connections(&self) {
        if self.backend.kind() != Kind::Memory {
            self.connections().idle.drain(..).for_each(|connection| connection.abandon());
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let is_inherited = fork::has_inherited_connections();
        let connections = self.connections.get_mut().unwrap_or_else(PoisonError::into_inner);
        let (idle, call) = (std::mem::take(&mut connections.idle), CallGuard::start());
        if call.is_ok() && !connections.closed {
            self.backend.close();
        }
        match call {
            Ok(_call) if is_inherited => idle.into_iter().for_each(|connection| connection.abandon()),
            Ok(_call) => drop(idle),
            Err(_) => std::mem::forget(idle),
        }
    }
}
