//! Streamable HTTP MCP at `/mcp`, and plain JSON at `/call` and `/call/TOOL`.

use std::io::{self, Write};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;

use super::mcp::{Server, wrap_arguments};
use super::{Access, Address};
use crate::tools::{Answer, Toolbox};
use crate::{Error, ErrorKind, Reason, Result, files, limits};

/// How long a stopping server waits for its clients, and a refused upload is read for.
const GRACE: Duration = Duration::from_secs(5);

struct Routes {
    toolbox: Arc<Toolbox>,
    access: Access,
    mcp: StreamableHttpService<Server, NeverSessionManager>,
}

pub(super) async fn serve(
    toolbox: Arc<Toolbox>,
    address: Address,
    access: Access,
    stop: CancellationToken,
) -> io::Result<()> {
    // Without sessions, any server that shares the store can answer any request. `Access` and
    // `read_body` do the SDK's checks, for every route.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(usize::MAX)
        .disable_allowed_hosts();
    let server = Server(toolbox.clone());
    let mcp = StreamableHttpService::new(move || Ok(server.clone()), Arc::default(), config);
    let app = Router::new().fallback(route).with_state(Arc::new(Routes { toolbox, access, mcp }));

    let listener = tokio::net::TcpListener::bind(address.0).await?;
    // One write, so that a parent which waits for this line never reads half of it.
    let _ =
        io::stderr().write_all(format!("Listening on http://{}/mcp\n", listener.local_addr()?).as_bytes());
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    tokio::select! {
        served = axum::serve(listener, app).with_graceful_shutdown(stop.clone().cancelled_owned()) => served,
        () = async { stop.cancelled().await; tokio::time::sleep(GRACE).await } => Ok(()),
    }
}

async fn route(State(routes): State<Arc<Routes>>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    let refuse = |status, message: &str| reply(status, Error::invalid(message).into());
    if let Err((status, message)) = routes.access.check(&head.headers) {
        discard(body);
        return refuse(status, message);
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
    let body = match read_body(body).await {
        Ok(body) => body,
        Err(error) => return reply(status(error.reason()), error.into()),
    };
    let Some(tool) = tool else {
        head.headers.remove(header::CONTENT_LENGTH);
        return routes
            .mcp
            .handle(Request::from_parts(head, Body::from(wrap_arguments(&body).into_owned())))
            .await
            .into_response();
    };
    let answer = super::call(&routes.toolbox, tool.to_owned(), body).await;
    let is_offered = routes.toolbox.names().any(|name| name == tool);
    reply(
        if is_offered { answer.refusal.map_or(StatusCode::OK, status) } else { StatusCode::NOT_FOUND },
        answer,
    )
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
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    let mut response = (status, headers, answer.json).into_response();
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
            None => return files::decode(bytes, "The request"),
        }
    }
}

/// Reads a refused upload and drops it: a client that is still sending cannot read the refusal.
fn discard(mut body: Body) {
    tokio::spawn(tokio::time::timeout(GRACE, async move {
        while let Ok(Some(_)) = next_chunk(&mut body).await {}
    }));
}
