//! MCP on standard input and output, one message to a line. No bad line ends the server.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::{Arc, PoisonError};

use rmcp::model::{ClientNotification, ClientRequest, GetExtensions, GetMeta, JsonRpcMessage, RequestId};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer, ServiceExt};
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use super::batch;
use super::calls::{Arrived, Calls, origin};
use super::mcp::{Server, error_reply, take_arguments, wrap_arguments};
use crate::limits;

type Incoming = RxJsonRpcMessage<RoleServer>;

pub(super) async fn serve(calls: Arc<Calls>, stop: CancellationToken) -> io::Result<()> {
    let ((messages, receiver), output) = (mpsc::channel(4), Output::default());
    let reader = Reader {
        messages,
        calls: calls.clone(),
        output: output.clone(),
        has_batches: false,
        last_call: None,
    };
    // At the end of the input the reader is dropped, which closes its channel.
    std::thread::Builder::new().spawn(move || reader.run(BufReader::with_capacity(1 << 16, io::stdin())))?;
    let lines = Lines { incoming: Arc::new(Mutex::new(receiver)), output, stop: stop.clone() };
    // The SDK gives up on a client whose first message is out of order, so it is started again.
    while !stop.is_cancelled() {
        if let Ok(running) = Server(calls.clone()).serve(lines.clone()).await {
            running.waiting().await?;
            break;
        }
    }
    // Waits for a reply that is half written.
    drop(io::stdout().lock());
    Ok(())
}

#[derive(Clone)]
struct Lines {
    incoming: Arc<Mutex<mpsc::Receiver<Incoming>>>,
    output: Output,
    /// Also cancelled when either stream closes.
    stop: CancellationToken,
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.output.send(&message).inspect_err(|_| self.stop.cancel()))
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

/// Standard output, where the replies to a batch wait for each other.
#[derive(Clone, Default)]
struct Output(Arc<std::sync::Mutex<batch::Open>>);

impl Output {
    fn send(&self, message: &TxJsonRpcMessage<RoleServer>) -> io::Result<()> {
        let line = Some(serde_json::to_string(message)?);
        let id = match message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        self.write(|open| if let Some(id) = id { open.answer(id, line) } else { line })
    }

    fn write(&self, line: impl FnOnce(&mut batch::Open) -> Option<String>) -> io::Result<()> {
        let line = line(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
        line.map_or(Ok(()), |line| io::stdout().lock().write_all((line + "\n").as_bytes()))
    }
}

struct Reader {
    messages: mpsc::Sender<Incoming>,
    calls: Arc<Calls>,
    output: Output,
    has_batches: bool,
    /// The last call, while more lines are buffered, so that calls that arrive together count as overlapping.
    last_call: Option<Arc<Arrived>>,
}

impl Reader {
    /// Hands messages to the SDK until the input ends.
    fn run(mut self, mut input: BufReader<io::Stdin>) -> io::Result<()> {
        loop {
            let mut line = Vec::new();
            if input.by_ref().take(limits::REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            let (has_more, mut tail) = (!input.buffer().is_empty(), Vec::new());
            let taken = if line.len() > limits::REQUEST_BYTES && !line.ends_with(b"\n") {
                while !tail.ends_with(b"\n") {
                    tail.drain(..tail.len().saturating_sub(ID_REACH));
                    if input.by_ref().take(1 << 16).read_until(b'\n', &mut tail)? == 0 {
                        break;
                    }
                }
                let refusal = limits::too_large("The request", limits::REQUEST_BYTES);
                Err(ErrorData::invalid_request(refusal.to_string(), serde_json::to_value(&refusal).ok()))
            } else if line.trim_ascii().is_empty() {
                Ok(Vec::new())
            } else {
                self.take(&line)
            };
            self.last_call.take_if(|_| !has_more);
            match taken {
                Ok(messages) => messages.into_iter().try_for_each(|message| self.pass(message))?,
                Err(error) => self.output.write(|_| Some(error_reply(find_id(&line, &tail), error)))?,
            }
        }
    }

    /// A line's messages, unless the line is refused whole.
    fn take(&mut self, line: &[u8]) -> Result<Vec<Incoming>, ErrorData> {
        let text = std::str::from_utf8(line)
            .map_err(|cause| ErrorData::parse_error(format!("The message is not UTF-8: {cause}."), None))?
            .trim_start_matches('\u{FEFF}');
        let Some(texts) = batch::split(text, self.has_batches) else {
            return Ok(vec![self.parse(text)?]);
        };
        let (mut messages, mut requests, mut replies) = (Vec::new(), Vec::new(), Vec::new());
        for text in texts? {
            match self.parse(text) {
                Ok(JsonRpcMessage::Request(request)) if requests.contains(&request.id) => {
                    let repeated = batch::repeated_id();
                    replies.push(error_reply(Some(request.id), repeated));
                }
                Ok(message) => {
                    requests.extend(if let JsonRpcMessage::Request(request) = &message {
                        Some(request.id.clone())
                    } else {
                        None
                    });
                    messages.push(message);
                }
                Err(error) => replies.push(error_reply(find_id(text.as_bytes(), &[]), error)),
            }
        }
        let noted = self.output.write(|open| open.add(requests, replies));
        noted.map(|()| messages).map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    /// A tool's call is taken in here, since the SDK runs its handlers in any order.
    fn parse(&mut self, text: &str) -> Result<Incoming, ErrorData> {
        let mut message =
            serde_json::from_str(&wrap_arguments(text)).map_err(|cause| match cause.is_data() {
                true => ErrorData::invalid_request(
                    "The message is not a JSON-RPC request of the Model Context Protocol.",
                    None,
                ),
                false => ErrorData::parse_error(format!("The message is not JSON: {cause}."), None),
            })?;
        if let Incoming::Request(sent) = &mut message {
            let origin = origin(Some(sent.request.get_meta()), None);
            if let ClientRequest::CallToolRequest(call) = &mut sent.request {
                let arguments = take_arguments(&mut call.params);
                let arrived = self.calls.begin(&call.params.name, arguments, origin, Default::default());
                self.last_call = Some(arrived.clone());
                sent.request.extensions_mut().insert(arrived);
            }
        }
        Ok(message)
    }

    fn pass(&mut self, message: Incoming) -> io::Result<()> {
        match &message {
            JsonRpcMessage::Request(request) => {
                if let ClientRequest::InitializeRequest(hello) = &request.request {
                    self.has_batches = hello.params.protocol_version.as_str() == batch::REVISION;
                }
            }
            // A cancelled request gets no reply, so its batch must not wait for one.
            JsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.output.write(|open| open.answer(id, None))?;
                }
            }
            _ => {}
        }
        self.messages.blocking_send(message).map_err(io::Error::other)
    }
}

/// Bytes at each end of an unreadable message in which its id is looked for.
const ID_REACH: usize = 256;

/// The id of a message that cannot be read, so that its sender is not left waiting. Clients write
/// it before the parameters or last of all.
fn find_id(line: &[u8], tail: &[u8]) -> Option<RequestId> {
    const ID: &str = r#""id"\s*:\s*(-?\d+|"[^"\\]*")"#;
    let end =
        [&line[line.len().saturating_sub(ID_REACH)..], &tail[tail.len().saturating_sub(ID_REACH)..]].concat();
    let search = |pattern: String, bytes: &[u8]| {
        serde_json::from_slice(regex::bytes::Regex::new(&pattern).ok()?.captures(bytes)?.get(1)?.as_bytes())
            .ok()
    };
    search(format!(r"^\s*\{{[^{{\[]*?{ID}"), &line[..line.len().min(ID_REACH)])
        .or_else(|| search(format!(r"{ID}[^{{}}]*\}}\s*$"), &end))
}
