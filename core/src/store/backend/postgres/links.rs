//! The open connections of this process. Stores that differ only in their schema share them, and idle ones are closed.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tokio_postgres::Client;

use crate::Result;
use crate::fs::tree::locked;
use crate::idempotency::Fingerprint;
use crate::store::backend::fork::{CallGuard, Inherited};
use crate::store::backend::writer_queue::WriterQueue;
use crate::store::refusals::busy;

/// To one server, from all stores together. PostgreSQL allows 100 by default.
const MAX_LINKS: usize = 24;
/// The other links are kept for readers.
const MAX_WRITERS: usize = 18;
const MAX_IDLE: Duration = Duration::from_secs(10);

/// A socket to a server.
pub(super) struct Link {
    pub(super) client: Client,
    /// Drives the socket, on the calling thread.
    pub(super) runtime: Runtime,
}

/// Which links a store can use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Login {
    pub(super) server: Fingerprint,
    /// The hash of all settings but the schema, passwords and certificates included.
    pub(super) settings: Fingerprint,
}

#[derive(Default)]
struct State {
    /// The longest idle comes first.
    idle: Vec<(Login, Instant, Link)>,
    in_use: HashMap<Fingerprint, usize>,
    /// Counts the open stores by their settings.
    stores: HashMap<Fingerprint, usize>,
    writers: HashMap<Fingerprint, Arc<WriterQueue>>,
    has_closer: bool,
}

#[derive(Default)]
struct Links {
    state: Mutex<State>,
    returned: Condvar,
}

static LINKS: LazyLock<Arc<Links>> = LazyLock::new(|| {
    let links = Arc::<Links>::default();
    crate::store::backend::fork::register(Arc::<Links>::downgrade(&links));
    links
});

/// The right to have one link to a server, until it is dropped.
pub(super) struct Slot(Login);

impl Login {
    /// Waits for a slot. It comes with a link, if one is idle.
    pub(super) fn acquire(self, timeout: Duration) -> Result<(Slot, Option<Link>)> {
        let is_full = |state: &mut State| *state.in_use.entry(self.server).or_default() >= MAX_LINKS;
        let waited = LINKS.returned.wait_timeout_while(locked(&LINKS.state), timeout, is_full);
        let state = &mut *waited.unwrap_or_else(PoisonError::into_inner).0;
        if is_full(state) {
            return Err(busy());
        }
        let in_use = *state.in_use.entry(self.server).and_modify(|count| *count += 1).or_default();
        let own = state.idle.iter().rposition(|(login, ..)| *login == self).map(|at| state.idle.remove(at).2);
        let others =
            Vec::from_iter((0..state.idle.len()).filter(|&at| state.idle[at].0.server == self.server));
        if in_use + others.len() > MAX_LINKS {
            state.idle.remove(others[0]);
        }
        Ok((Slot(self), own))
    }

    /// Returns the queue of the server's writers.
    pub(super) fn open_store(self) -> Arc<WriterQueue> {
        let state = &mut *locked(&LINKS.state);
        *state.stores.entry(self.settings).or_default() += 1;
        state.writers.entry(self.server).or_insert_with(|| WriterQueue::new(MAX_WRITERS).into()).clone()
    }

    /// The last store takes its links with it, so that its database can be dropped.
    pub(super) fn close_store(self) {
        let state = &mut *locked(&LINKS.state);
        if *state.stores.entry(self.settings).and_modify(|count| *count -= 1).or_default() == 0 {
            state.stores.remove(&self.settings);
            state.idle.retain(|(login, ..)| *login != self);
        }
    }
}

impl Slot {
    pub(super) fn keep(&self, link: Link) {
        let state = &mut *locked(&LINKS.state);
        state.idle.push((self.0, Instant::now(), link));
        state.has_closer = state.has_closer
            || std::thread::Builder::new().name("guarded-edits".to_owned()).spawn(close_idle).is_ok();
    }

    /// What broke one link, such as a restart, has broken the idle ones too.
    pub(super) fn discard_idle(&self) {
        locked(&LINKS.state).idle.retain(|(login, ..)| login.server != self.0.server);
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        locked(&LINKS.state).in_use.entry(self.0.server).and_modify(|count| *count -= 1);
        LINKS.returned.notify_all();
    }
}

/// Runs for as long as a link is idle.
fn close_idle() {
    let mut pause = MAX_IDLE;
    loop {
        std::thread::sleep(pause);
        let Ok(_call) = CallGuard::start() else { return };
        let state = &mut *locked(&LINKS.state);
        state.idle.retain(|(_, since, _)| since.elapsed() < MAX_IDLE);
        state.has_closer = !state.idle.is_empty();
        let Some((_, since, _)) = state.idle.first() else { return };
        pause = MAX_IDLE.saturating_sub(since.elapsed());
    }
}

impl Inherited for Links {
    fn abandon_connections(&self) {
        let state = &mut *locked(&self.state);
        // Dropping one would deregister its socket from an event queue that the parent still uses.
        std::mem::forget(std::mem::take(&mut state.idle));
        state.has_closer = false;
    }
}
