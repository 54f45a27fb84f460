//! The server: one toolbox behind MCP on standard input and output, or behind HTTP.

mod access;
mod http;
mod mcp;
mod stdio;

use std::io;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use access::{Access, Address};
use tokio_util::sync::CancellationToken;

use crate::Error;
use crate::tools::{Answer, Toolbox};

/// Tool calls that run at once; the rest wait their turn.
const WORKERS: usize = 16;

/// Serves until `stop` is cancelled or, without `http`, until standard input ends.
pub(crate) fn run(
    toolbox: Toolbox,
    http: Option<(Address, Access)>,
    stop: CancellationToken,
) -> io::Result<()> {
    let toolbox = Arc::new(toolbox);
    let mut builder = match http {
        Some(_) => tokio::runtime::Builder::new_multi_thread(),
        None => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = builder.enable_all().max_blocking_threads(WORKERS).build()?;
    let outcome = match http {
        Some((address, access)) => runtime.block_on(http::serve(toolbox.clone(), address, access, stop)),
        None => runtime.block_on(stdio::serve(toolbox.clone(), stop)),
    };
    runtime.shutdown_timeout(Duration::from_secs(10));
    outcome
}

/// Runs a tool off the async threads, since it may wait for a lock or a disk.
async fn call(toolbox: &Arc<Toolbox>, name: String, arguments: String) -> Answer {
    let toolbox = toolbox.clone();
    let answered = tokio::task::spawn_blocking(move || toolbox.call(&name, &arguments)).await;
    answered.unwrap_or_else(|_| {
        Error::unchanged(crate::Reason::StoreUnavailable, "The server is stopping.").into()
    })
}
