//! Runs tools off the async threads, since they may wait for a lock or a disk.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::store::backend::Cancel;
use crate::tools::{self, Answer, Toolbox};
use crate::{Error, Reason};

/// Tool calls that run at once; the rest wait their turn.
pub(super) const THREADS: usize = 24;
/// Those of them that may be writes, so that writes waiting for a lock never hold up a read.
const WRITES: usize = 16;

pub(super) struct Calls {
    pub(super) toolbox: Toolbox,
    writes: Arc<Semaphore>,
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
        Self { toolbox, writes: Arc::new(Semaphore::new(WRITES)) }
    }

    pub(super) async fn run(&self, name: String, arguments: String, call: Awaited) -> Answer {
        let writes = tools::find(&name).is_some_and(|operation| operation.access.writes());
        let permit = if writes { self.writes.clone().acquire_owned().await.ok() } else { None };
        let toolbox = self.toolbox.cancelled_by(&call.0);
        let answered = tokio::task::spawn_blocking(move || {
            let _until_answered = permit;
            toolbox.call(&name, &arguments)
        });
        answered
            .await
            .unwrap_or_else(|_| Error::unchanged(Reason::StoreUnavailable, "The server is stopping.").into())
    }
}
