//! Runs tools off the async threads, since they may wait for a lock or a disk.

use std::sync::Arc;
use std::task::Poll;

use axum::http::HeaderValue;
use rmcp::model::RequestMetaObject;
use tokio::sync::Semaphore;

use crate::cancel::Cancel;
use crate::input::Value;
use crate::tools::Toolbox;
use crate::tools::call::{Call, Origin};
use crate::tools::reply::ToolOutcome;
use crate::{Error, Reason, Result};

/// Tool calls that run at once; the rest wait their turn.
pub(super) const THREADS: usize = 24;
/// Those of them that may be writes, so that writes waiting for a lock never hold up another conversation's read.
const WRITES: usize = 16;

pub(super) struct Calls {
    pub(super) toolbox: Toolbox,
    /// Whether a person must approve each write.
    pub(super) needs_approval: bool,
    /// Given to each view of an app, and to no model.
    pub(super) view_key: String,
    writes: Arc<Semaphore>,
}

/// A call that has arrived, and has its place in its conversation's order.
pub(super) struct Arrived {
    pub(super) call: Call,
    pub(super) name: String,
    pub(super) arguments: Value<'static>,
}

/// Cancels a call once whatever waits for its answer is gone.
#[derive(Default)]
pub(super) struct Awaited(pub(super) Cancel);

impl Drop for Awaited {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Claude Code, Codex and VS Code name the call or its conversation in `_meta`. Otherwise a session is a conversation.
pub(super) fn origin(meta: Option<&RequestMetaObject>, session: Option<&HeaderValue>) -> Origin {
    let named = |keys: [&str; 2]| {
        let mut ids = keys.into_iter().filter_map(|key| meta?.get(key)?.as_str());
        ids.find(|id| (1..=1000).contains(&id.len())).map(str::to_owned)
    };
    let of_session = || session.map(|session| format!("mcp-session:{}", session.as_bytes().escape_ascii()));
    Origin {
        conversation: named(["threadId", "vscode.conversationId"]).or_else(of_session),
        call_id: named(["claudecode/toolUseId", "callId"]),
        ..Origin::default()
    }
}

impl Calls {
    pub(super) fn new(toolbox: Toolbox, needs_approval: bool) -> Self {
        Self {
            toolbox,
            needs_approval,
            view_key: crate::fs::steps::Steps::new_token(),
            writes: Arc::new(Semaphore::new(WRITES)),
        }
    }

    /// Drop the result before the reply is sent: a call that follows a reply uses the new line numbers.
    pub(super) fn begin(
        &self,
        name: &str,
        arguments: String,
        origin: Origin,
        cancel: Cancel,
    ) -> Arc<Arrived> {
        let arguments = Value::Text(arguments);
        let mut call = self.toolbox.begin(Some(name), &arguments, origin);
        call.cancel = cancel;
        Arc::new(Arrived { call, name: name.to_owned(), arguments })
    }

    pub(super) async fn run(&self, arrived: &Arc<Arrived>) -> ToolOutcome {
        let run = |toolbox: &Toolbox, Arrived { call, name, arguments }: &Arrived| {
            toolbox.run(call, name, arguments).0
        };
        ToolOutcome(self.on_thread(arrived, run).await)
    }

    /// Runs a step of a call, once the calls that it must follow have ended.
    pub(super) async fn on_thread<T: Send + 'static>(
        &self,
        arrived: &Arc<Arrived>,
        step: impl FnOnce(&Toolbox, &Arrived) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if let Some(ticket) = &arrived.call.ticket {
            std::future::poll_fn(|task| {
                if ticket.is_held_up(Some(task.waker())) { Poll::Pending } else { Poll::Ready(()) }
            })
            .await;
        }
        let permit = if arrived.call.writes { self.writes.clone().acquire_owned().await.ok() } else { None };
        let (toolbox, arrived) = (self.toolbox.clone(), arrived.clone());
        let answered = tokio::task::spawn_blocking(move || {
            let _until_answered = permit;
            step(&toolbox, &arrived)
        });
        answered
            .await
            .unwrap_or_else(|_| Err(Error::unchanged(Reason::StoreUnavailable, "The server is stopping.")))
    }
}
