//! MCP on standard input and output, one message to a line. No bad line ends the server.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use super::calls::Calls;
use super::mcp::{Server, wrap_arguments};
use crate::limits;

type Incoming = RxJsonRpcMessage<RoleServer>;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

pub(super) async fn serve(calls: Arc<Calls>, stop: CancellationToken) -> io::Result<()> {
    let (sender, receiver) = mpsc::channel(4);
    std::thread::Builder::new().spawn(move || read_messages(&sender))?;
    let lines = Lines { incoming: Arc::new(Mutex::new(receiver)), stop: stop.clone() };
    // The SDK gives up on a client whose first message is out of turn, so it is started again.
    while !stop.is_cancelled() {
        if let Ok(running) = Server(calls.clone()).serve(lines.clone()).await {
            running.waiting().await?;
            break;
        }
    }
    Ok(())
}

#[derive(Clone)]
struct Lines {
    incoming: Arc<Mutex<mpsc::Receiver<Incoming>>>,
    /// Also cancelled when either stream closes.
    stop: CancellationToken,
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(write_line(&message).inspect_err(|_| self.stop.cancel()))
    }

    async fn receive(&mut self) -> Option<Incoming> {
        let message = self.stop.run_until_cancelled(self.incoming.lock().await.recv()).await.flatten();
        if message.is_none() {
            self.stop.cancel();
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_line(message: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

fn read_messages(messages: &mpsc::Sender<Incoming>) -> io::Result<()> {
    let mut input = io::BufReader::with_capacity(1 << 16, io::stdin());
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(limits::REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        let mut tail = Vec::new();
        let parsed = if line.len() > limits::REQUEST_BYTES && !line.ends_with(b"\n") {
            while !tail.ends_with(b"\n") {
                tail.drain(..tail.len().saturating_sub(ID_REACH));
                if input.by_ref().take(1 << 16).read_until(b'\n', &mut tail)? == 0 {
                    break;
                }
            }
            let refusal = limits::too_large("The request", limits::REQUEST_BYTES);
            Err(json!({ "code": INVALID_REQUEST, "message": refusal.message(), "data": refusal }))
        } else if line.trim_ascii().is_empty() {
            continue;
        } else {
            parse(&line)
        };
        match parsed {
            Ok(message) => messages.blocking_send(message).map_err(io::Error::other)?,
            Err(error) => {
                write_line(&json!({ "jsonrpc": "2.0", "id": find_id(&line, &tail), "error": error }))?
            }
        }
    }
}

fn parse(line: &[u8]) -> Result<Incoming, Value> {
    let error = |code, message: String| json!({ "code": code, "message": message });
    let text = std::str::from_utf8(line)
        .map_err(|cause| error(PARSE_ERROR, format!("The message is not UTF-8: {cause}.")))?;
    serde_json::from_str(&wrap_arguments(text.trim_start_matches('\u{FEFF}'))).map_err(|cause| {
        match cause.is_data() {
            true => error(
                INVALID_REQUEST,
                "The message is not a JSON-RPC request of the Model Context Protocol.".to_owned(),
            ),
            false => error(PARSE_ERROR, format!("The message is not JSON: {cause}.")),
        }
    })
}

/// Bytes at each end of an unreadable message in which its id is looked for.
const ID_REACH: usize = 256;

/// The id of a message that cannot be read, so that its sender is not left waiting. Clients write
/// it before the parameters or last of all.
fn find_id(line: &[u8], tail: &[u8]) -> Value {
    const ID: &str = r#""id"\s*:\s*(-?\d+|"[^"\\]*")"#;
    let end =
        [&line[line.len().saturating_sub(ID_REACH)..], &tail[tail.len().saturating_sub(ID_REACH)..]].concat();
    let search = |pattern: String, bytes: &[u8]| {
        serde_json::from_slice(regex::bytes::Regex::new(&pattern).ok()?.captures(bytes)?.get(1)?.as_bytes())
            .ok()
    };
    search(format!(r"^\s*\{{[^{{\[]*?{ID}"), &line[..line.len().min(ID_REACH)])
        .or_else(|| search(format!(r"{ID}[^{{}}]*\}}\s*$"), &end))
        .unwrap_or_default()
}
