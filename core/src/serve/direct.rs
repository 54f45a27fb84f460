//! Answers a tool call on the thread that has read it, since waking others takes longer than most edits.
//!
//! The SDK still checks the request and shapes the result. Only its loop is passed by, for one call at a time.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use rmcp::model::{ClientRequest, GetExtensions, GetMeta, JsonRpcMessage, JsonRpcRequest, RequestId};
use rmcp::service::{RequestContext, TxJsonRpcMessage};
use rmcp::{ErrorData, Peer, RoleServer, Service};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::mcp::{OnThisThread, Server};
use crate::store::backend::Cancel;

/// How long a call may go on once the server is to stop, as in the SDK's loop; and as long again once it is cancelled.
const GRACE: Duration = Duration::from_secs(5);

pub(super) struct Lane {
    server: Server,
    /// The client, once its session has begun.
    peer: OnceLock<Peer<RoleServer>>,
    free: Arc<Semaphore>,
    latest: Mutex<Option<(RequestId, Cancel)>>,
}

/// A call that has the lane until it is answered.
pub(super) struct Admitted {
    request: ClientRequest,
    context: RequestContext<RoleServer>,
    cancel: Cancel,
    _lane: OwnedSemaphorePermit,
}

impl Lane {
    pub(super) fn new(server: Server) -> Self {
        Self { server, peer: OnceLock::new(), free: Arc::new(Semaphore::new(1)), latest: Mutex::default() }
    }

    pub(super) fn open(&self, peer: &Peer<RoleServer>) {
        self.peer.get_or_init(|| peer.clone());
    }

    /// Gives the request back if it is for the SDK's loop.
    #[expect(clippy::result_large_err, reason = "the other side is no smaller")]
    pub(super) fn admit(
        &self,
        sent: JsonRpcRequest<ClientRequest>,
    ) -> Result<Admitted, JsonRpcRequest<ClientRequest>> {
        let peer = self.peer.get().filter(|_| matches!(sent.request, ClientRequest::CallToolRequest(_)));
        let Some((peer, lane)) = peer.zip(self.free.clone().try_acquire_owned().ok()) else {
            return Err(sent);
        };
        let (JsonRpcRequest { id, mut request, .. }, cancel) = (sent, Cancel::default());
        *self.latest() = Some((id.clone(), cancel.clone()));
        let mut context = RequestContext::new(id, peer.clone());
        context.meta = std::mem::take(request.get_meta_mut());
        context.extensions = std::mem::take(request.extensions_mut());
        context.extensions.insert(OnThisThread(cancel.clone()));
        Ok(Admitted { request, context, cancel, _lane: lane })
    }

    /// A call that was cancelled gets no reply.
    pub(super) fn answer(
        &self,
        call: Admitted,
        send: impl FnOnce(&TxJsonRpcMessage<RoleServer>) -> io::Result<()>,
    ) -> io::Result<()> {
        let id = call.context.id.clone();
        let reply = match self.server.handle_request(call.request, call.context).now_or_never() {
            Some(Ok(result)) => JsonRpcMessage::response(result, id),
            Some(Err(error)) => JsonRpcMessage::error(error, Some(id)),
            None => {
                JsonRpcMessage::error(ErrorData::internal_error("The call did not finish.", None), Some(id))
            }
        };
        if call.cancel.is_cancelled() { Ok(()) } else { send(&reply) }
    }

    pub(super) fn cancel(&self, id: &RequestId) {
        self.latest().iter().filter(|(own, _)| own == id).for_each(|(_, cancel)| cancel.cancel());
    }

    /// Waits for the call that is under way, and admits no more.
    pub(super) async fn close(&self) {
        for _ in 0..2 {
            if let Ok(Ok(lane)) = tokio::time::timeout(GRACE, self.free.acquire()).await {
                return lane.forget();
            }
            self.latest().iter().for_each(|(_, cancel)| cancel.cancel());
        }
    }

    fn latest(&self) -> MutexGuard<'_, Option<(RequestId, Cancel)>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
