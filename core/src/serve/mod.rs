//! The server: one toolbox behind MCP on standard input and output, or behind HTTP.

mod access;
mod approval;
mod batch;
mod calls;
mod cancellation;
mod connections;
mod http;
mod mcp;
mod pages;
mod resources;
mod stdio;
mod view;

use std::io;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use access::{Access, Address};
pub(crate) use http::Http;
use tokio_util::sync::CancellationToken;

use self::calls::Calls;
use crate::tools::Toolbox;

/// Serves until `stop` is cancelled or, without `http`, until standard input ends.
pub(crate) fn run(
    toolbox: Toolbox,
    needs_approval: bool,
    http: Option<Http>,
    stop: CancellationToken,
) -> io::Result<()> {
    let calls = Arc::new(Calls::new(if http.is_some() { toolbox.shared() } else { toolbox }, needs_approval));
    let mut builder = match http {
        Some(_) => tokio::runtime::Builder::new_multi_thread(),
        None => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = builder.enable_all().max_blocking_threads(calls::THREADS).build()?;
    let outcome = match http {
        Some(http) => runtime.block_on(http::serve(calls, http, stop)),
        None => runtime.block_on(stdio::serve(calls, stop)),
    };
    runtime.shutdown_timeout(Duration::from_secs(10));
    outcome
}
