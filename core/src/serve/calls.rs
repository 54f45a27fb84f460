//! Runs tools off the async threads, since they may wait for a lock or a disk.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use axum::http::HeaderValue;
use lru::LruCache;
use tokio::sync::Semaphore;

use crate::cancel::Cancel;
use crate::tools::conversation::InFlight;
use crate::tools::reply::ToolOutcome;
use crate::tools::{Toolbox, catalog};
use crate::{Error, Reason};

/// Tool calls that run at once; the rest wait their turn.
pub(super) const THREADS: usize = 24;
/// Those of them that may be writes, so that writes waiting for a lock never hold up a read.
const WRITES: usize = 16;

/// Clients whose reads are remembered. One that is forgotten only has to read again.
const SESSIONS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// A session and a conversation.
type Caller = (Option<HeaderValue>, Option<String>);

pub(super) struct Calls {
    /// For anonymous callers.
    pub(super) toolbox: Toolbox,
    sessions: Mutex<LruCache<Caller, Toolbox>>,
    writes: Arc<Semaphore>,
}

/// The ids that a client sent with a call.
#[derive(Clone, Default)]
pub(super) struct Origin {
    pub(super) session: Option<HeaderValue>,
    pub(super) conversation: Option<String>,
    pub(super) call_id: Option<String>,
}

impl Origin {
    pub(super) fn of_session(session: Option<&HeaderValue>) -> Self {
        Self { session: session.cloned(), ..Self::default() }
    }
}

/// Cancels a call once whatever waits for its answer is gone.
#[derive(Default)]
pub(super) struct Awaited(pub(super) Cancel);

impl Drop for Awaited {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Calls {
    pub(super) fn new(toolbox: Toolbox) -> Self {
        Self {
            toolbox,
            sessions: Mutex::new(LruCache::new(SESSIONS)),
            writes: Arc::new(Semaphore::new(WRITES)),
        }
    }

    /// Each session, and each conversation in it, has been shown files of its own.
    fn toolbox_of(&self, Origin { session, conversation, .. }: &Origin) -> Toolbox {
        if session.is_none() && conversation.is_none() {
            return self.toolbox.clone();
        }
        let mut sessions = self.sessions.lock().unwrap_or_else(PoisonError::into_inner);
        sessions
            .get_or_insert((session.clone(), conversation.clone()), || self.toolbox.for_another(false))
            .clone()
    }

    /// Drop it before the reply is sent: a call that follows a reply uses the new line numbers.
    pub(super) fn in_flight(&self, origin: &Origin) -> InFlight {
        self.toolbox_of(origin).in_flight()
    }

    pub(super) async fn run(
        &self,
        name: String,
        arguments: String,
        origin: Origin,
        call: Awaited,
    ) -> ToolOutcome {
        let (toolbox, cancel) = (self.toolbox_of(&origin), call.0.clone());
        let in_flight = (!toolbox.is_shared()).then(|| toolbox.in_flight());
        let permit =
            if catalog::writes(&name) { self.writes.clone().acquire_owned().await.ok() } else { None };
        let answered = tokio::task::spawn_blocking(move || {
            let _until_answered = (permit, in_flight);
            toolbox.run_json(&name, &arguments, origin.call_id.as_deref(), Some(&cancel))
        });
        answered.await.unwrap_or_else(|_| {
            ToolOutcome(Err(Error::unchanged(Reason::StoreUnavailable, "The server is stopping.")))
        })
    }
}
