//! Runs tools off the async threads, since they may wait for a lock or a disk.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use axum::http::HeaderValue;
use lru::LruCache;
use tokio::sync::Semaphore;

use crate::cancel::Cancel;
use crate::tools::{self, Outcome, Toolbox};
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
    /// For callers who give no sign of who they are.
    pub(super) toolbox: Toolbox,
    sessions: Mutex<LruCache<Caller, Toolbox>>,
    writes: Arc<Semaphore>,
}

/// What a client tells of a call.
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

/// Keeps the calls that a client makes meanwhile to the same line numbers, however fast each is.
pub(super) struct Overlap(Toolbox);

impl Drop for Overlap {
    fn drop(&mut self) {
        self.0.set_batch_under_way(false);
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
    pub(super) fn toolbox_of(&self, Origin { session, conversation, .. }: &Origin) -> Toolbox {
        if session.is_none() && conversation.is_none() {
            return self.toolbox.clone();
        }
        let mut sessions = self.sessions.lock().unwrap_or_else(PoisonError::into_inner);
        sessions
            .get_or_insert((session.clone(), conversation.clone()), || self.toolbox.for_another(false))
            .clone()
    }

    /// To be dropped before the reply is sent: a call that follows a reply counts the lines anew.
    pub(super) fn overlap(&self, origin: &Origin) -> Overlap {
        let toolbox = self.toolbox_of(origin);
        toolbox.set_batch_under_way(true);
        Overlap(toolbox)
    }

    pub(super) async fn run(
        &self,
        name: String,
        arguments: String,
        origin: Origin,
        call: Awaited,
    ) -> Outcome {
        let (toolbox, cancel) = (self.toolbox_of(&origin), call.0.clone());
        let overlap = (!toolbox.is_shared()).then(|| self.overlap(&origin));
        let permit = if tools::writes(&name) { self.writes.clone().acquire_owned().await.ok() } else { None };
        let answered = tokio::task::spawn_blocking(move || {
            let _until_answered = (permit, overlap);
            toolbox.run_json(&name, &arguments, origin.call_id.as_deref(), Some(&cancel))
        });
        answered.await.unwrap_or_else(|_| {
            Outcome(Err(Error::unchanged(Reason::StoreUnavailable, "The server is stopping.")))
        })
    }
}
