//! Accepts HTTP connections, and drops those whose client stalls.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

/// How long a stopping server waits for its clients, and a refused upload is read for.
pub(super) const GRACE: Duration = Duration::from_secs(5);

pub(super) async fn accept<F: Future<Output = Response> + Send + 'static>(
    address: SocketAddr,
    timeout: Duration,
    stop: CancellationToken,
    respond: impl Fn(Request) -> F + Clone + Send + 'static,
) -> io::Result<()> {
    let listener = TcpListener::bind(address).await?;
    // One write, so that a parent which waits for this line never reads half of it.
    let _ =
        io::stderr().write_all(format!("Listening on http://{}/mcp\n", listener.local_addr()?).as_bytes());
    let service = hyper::service::service_fn(move |request: Request<_>| {
        let response = respond(request.map(Body::new));
        async { io::Result::Ok(response.await) }
    });
    let (mut http, open) = (http1::Builder::new(), GracefulShutdown::new());
    http.timer(TokioTimer::new()).header_read_timeout(timeout);
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let Ok((stream, _)) = accepted else {
            // Out of descriptors, most likely, until a connection ends.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(timeout));
        tokio::spawn(open.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service.clone())));
    }
    drop(listener);
    let _ = tokio::time::timeout(GRACE, open.shutdown()).await;
    Ok(())
}
