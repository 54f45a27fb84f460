//! Streamable HTTP MCP at `/mcp`, plain JSON at `/call` and `/call/TOOL`, and the apps' page at `/`.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, header, request};
use axum::response::{IntoResponse, Response};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;

use super::access::{Access, Address};
use super::approval::cannot_ask;
use super::batch;
use super::calls::{Awaited, Calls, origin};
use super::cancellation::{Message, RunningCalls, SESSION};
use super::connections::{self, GRACE};
use super::mcp::{BatchId, Server, error_reply, wrap_arguments};
use crate::tools::Answer;
use crate::{Error, ErrorKind, Reason, Result, fs, limits};

pub(crate) struct Http {
    pub(crate) address: Address,
    pub(crate) access: Access,
    /// For a request's head, for its body, and for each stall in reading an answer.
    pub(crate) timeout: Duration,
}

struct Routes {
    calls: Arc<Calls>,
    http: Http,
    mcp: StreamableHttpService<Server, NeverSessionManager>,
    running: RunningCalls,
}

pub(super) async fn serve(calls: Arc<Calls>, http: Http, stop: CancellationToken) -> io::Result<()> {
    // Without sessions, any server that shares the store can answer any request. `Access` and
    // `read_body` do the SDK's checks, for every route.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(usize::MAX)
        .disable_allowed_hosts();
    let server = Server(calls.clone());
    let mcp = StreamableHttpService::new(move || Ok(server.clone()), Arc::default(), config);
    let (address, timeout) = (http.address.0, http.timeout);
    let routes = Arc::new(Routes { calls, http, mcp, running: RunningCalls::default() });
    connections::accept(address, timeout, stop, move |request| route(routes.clone(), request)).await
}

async fn route(routes: Arc<Routes>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let refuse = |status, message: &str| reply(status, Error::invalid(message).into());
    let is_index =
        head.method == Method::GET && head.uri.path() == "/" && routes.calls.toolbox.shown_store().is_some();
    match routes.http.access.check(&head.headers) {
        Ok(()) if is_index => return index(StatusCode::OK),
        // A browser cannot send the token for a page, so the page asks for it.
        Err((status @ StatusCode::UNAUTHORIZED, _)) if is_index => return index(status),
        Err((status, message)) => {
            discard(body);
            return refuse(status, message);
        }
        Ok(()) => {}
    }
    let tool = match head.uri.path() {
        "/mcp" => None,
        "/call" => Some("apply_guarded_text_edits"),
        path => match path.strip_prefix("/call/") {
            Some(tool) => Some(tool),
            None => return refuse(StatusCode::NOT_FOUND, "The routes are /mcp, /call and /call/TOOL."),
        },
    };
    if head.method != Method::POST {
        return refuse(StatusCode::METHOD_NOT_ALLOWED, "Send a POST with a JSON body.");
    }
    let body = match tokio::time::timeout(routes.http.timeout, read_body(body)).await {
        Ok(Ok(body)) => body,
        Ok(Err(error)) => return reply(status(error.reason()), error.into()),
        Err(_) => {
            let late =
                format!("The request's body did not arrive within {:?}. Send it again.", routes.http.timeout);
            return refuse(StatusCode::REQUEST_TIMEOUT, &late);
        }
    };
    let Some(tool) = tool else {
        // A client of the revision that has batches sends no version header.
        let has_batches =
            head.headers.get("mcp-protocol-version").is_none_or(|named| named == batch::REVISION);
        return match batch::split(&body, has_batches) {
            None => mcp(&routes, head, &body).await,
            Some(Ok(messages)) => mcp_batch(&routes, &head, &messages).await,
            Some(Err(error)) => json(StatusCode::BAD_REQUEST, error_reply(None, error)),
        };
    };
    let awaited = Awaited::default();
    let arrived = routes.calls.begin(tool, body, origin(None, head.headers.get(SESSION)), awaited.0.clone());
    let answer = match routes.calls.needs_approval && arrived.call.writes {
        true => cannot_ask().into(),
        false => routes.calls.run(&arrived).await.answer(),
    };
    let is_offered = routes.calls.toolbox.names().any(|name| name == tool);
    reply(
        if is_offered { answer.refusal.map_or(StatusCode::OK, status) } else { StatusCode::NOT_FOUND },
        answer,
    )
}

async fn mcp(routes: &Routes, mut head: request::Parts, body: &str) -> Response {
    let message: Message<'_> = serde_json::from_str(body).unwrap_or_default();
    let _call = routes.running.note(&message, &mut head);
    head.headers.remove(header::CONTENT_LENGTH);
    let request = Request::from_parts(head, Body::from(wrap_arguments(body).into_owned()));
    let mut response = routes.mcp.handle(request).await.into_response();
    response.headers_mut().extend(message.new_session().map(|id| (SESSION, id)));
    response
}

async fn mcp_batch(routes: &Routes, head: &request::Parts, messages: &[&str]) -> Response {
    let (mut replies, mut ids, mut firsts, mut head) = (Vec::new(), Vec::new(), Vec::new(), head.clone());
    head.extensions.insert(BatchId(fs::steps::Steps::new_token()));
    for message in messages {
        match batch::request_id(message) {
            Some(id) if ids.contains(&id) => replies.push(error_reply(Some(id), batch::repeated_id())),
            id => {
                ids.extend(id);
                firsts.push(message);
            }
        }
    }
    for message in firsts {
        let response = mcp(routes, head.clone(), message).await;
        if response.status() == StatusCode::ACCEPTED {
            continue;
        } else if response.headers().get(header::CONTENT_TYPE).is_none_or(|kind| kind != "application/json") {
            // The headers were refused, which all the messages share.
            return response;
        }
        let bytes = axum::body::to_bytes(response.into_body(), usize::MAX).await;
        replies.extend(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()));
    }
    batch::join(&replies).map_or(StatusCode::ACCEPTED.into_response(), |body| json(StatusCode::OK, body))
}

fn status(reason: Reason) -> StatusCode {
    match reason.kind() {
        _ if reason == Reason::LimitExceeded => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorKind::InvalidInput => StatusCode::BAD_REQUEST,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::GuardMismatch | ErrorKind::Match | ErrorKind::Conflict => StatusCode::CONFLICT,
        ErrorKind::Store => StatusCode::SERVICE_UNAVAILABLE,
        ErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

fn reply(status: StatusCode, answer: Answer) -> Response {
    json(status, answer.json)
}

fn index(status: StatusCode) -> Response {
    let mut response = of_type("text/html; charset=utf-8", status, super::pages::index());
    response
        .headers_mut()
        .insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static("frame-ancestors 'none'"));
    response
}

fn json(status: StatusCode, body: String) -> Response {
    of_type("application/json", status, body)
}

fn of_type(kind: &'static str, status: StatusCode, body: String) -> Response {
    let headers = [(header::CONTENT_TYPE, kind), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    let mut response = (status, headers, body).into_response();
    match status {
        StatusCode::UNAUTHORIZED => {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
        }
        StatusCode::METHOD_NOT_ALLOWED => {
            response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("POST"))
        }
        _ => None,
    };
    response
}

async fn next_chunk(body: &mut Body) -> Result<Option<axum::body::Bytes>, axum::Error> {
    let frame = std::future::poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await.transpose()?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

async fn read_body(mut body: Body) -> Result<String> {
    let mut bytes = Vec::new();
    loop {
        if bytes.len() as u64 + body.size_hint().lower() > limits::REQUEST_BYTES as u64 {
            discard(body);
            return Err(limits::too_large("The request", limits::REQUEST_BYTES));
        }
        match next_chunk(&mut body)
            .await
            .map_err(|error| Error::invalid(format!("The request broke off: {error}.")))?
        {
            Some(chunk) => bytes.extend_from_slice(&chunk),
            None => return fs::decode(bytes, "The request"),
        }
    }
}

/// Reads a refused upload and drops it: a client that is still sending cannot read the refusal.
fn discard(mut body: Body) {
    tokio::spawn(tokio::time::timeout(GRACE, async move {
        while let Ok(Some(_)) = next_chunk(&mut body).await {}
    }));
}
