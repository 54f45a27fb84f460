//! Answers a tool call on the thread that has read it, since waking others takes longer than most edits.
//!
//! The SDK still checks the request and shapes the result. Only its loop is bypassed, for one call at a time.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use rmcp::model::{ClientRequest, GetExtensions, GetMeta, JsonRpcMessage, JsonRpcRequest, RequestId};
use rmcp::service::{RequestContext, TxJsonRpcMessage};
use rmcp::{ErrorData, Peer, RoleServer, Service};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::mcp::{OnThisThread, Server};
use crate::cancel::Cancel;
use crate::error::catching;

/// How long a call may go on once the server is to stop, and then once it is cancelled; as in the SDK's loop.
const GRACE: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(10)];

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
        let handled = catching(|| Ok(self.server.handle_request(call.request, call.context).now_or_never()));
        let failed =
            |why: String| JsonRpcMessage::error(ErrorData::internal_error(why, None), Some(id.clone()));
        let reply = match handled {
            Ok(Some(Ok(result))) => JsonRpcMessage::response(result, id),
            Ok(Some(Err(error))) => JsonRpcMessage::error(error, Some(id)),
            Ok(None) => failed("The call did not finish.".to_owned()),
            Err(panic) => failed(panic.to_string()),
        };
        if call.cancel.is_cancelled() { Ok(()) } else { send(&reply) }
    }

    pub(super) fn cancel(&self, id: &RequestId) {
        self.latest().iter().filter(|(own, _)| own == id).for_each(|(_, cancel)| cancel.cancel());
    }

    /// Waits for the running call, and admits no more.
    pub(super) async fn close(&self) {
        for grace in GRACE {
            if let Ok(Ok(lane)) = tokio::time::timeout(grace, self.free.acquire()).await {
                return lane.forget();
            }
            self.latest().iter().for_each(|(_, cancel)| cancel.cancel());
        }
    }

    fn latest(&self) -> MutexGuard<'_, Option<(RequestId, Cancel)>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
