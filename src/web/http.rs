//! Speaks HTTP: takes connections, turns away what may not ask, and hands the rest to the routes.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};

use super::guard::{PROTECTIVE_HEADERS, Token, is_from_our_own_page};
use super::reply::Reply;
use super::site::Site;
use super::{assets, routes};

const LARGEST_HEAD: usize = 32 * 1024;
/// The longest note fits, with every byte of it escaped.
const LARGEST_BODY: usize = 128 * 1024;
/// How long a request may take to arrive.
const PATIENCE: Duration = Duration::from_secs(10);
/// Pages are written one at a time. The allocator keeps what each thread has once needed, so every
/// further one would add a search's worth of memory.
const PAGE_WRITERS: usize = 1;

pub fn serve(listener: std::net::TcpListener, token: Token, site: Arc<Site>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(PAGE_WRITERS)
        .build()?;
    listener.set_nonblocking(true)?;
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(converse(stream, token, Arc::clone(&site)))),
                // There may be no file descriptor left until another connection ends.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    })
}

async fn converse(stream: tokio::net::TcpStream, token: Token, site: Arc<Site>) {
    let service = service_fn(|request| {
        let site = Arc::clone(&site);
        async move { Ok::<_, Infallible>(response_of(answer(request, token, site).await)) }
    });
    // A connection that fails concerns only the browser at its other end.
    let _ = stream.set_nodelay(true);
    let _ = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(PATIENCE)
        .max_buf_size(LARGEST_HEAD)
        .serve_connection(TokioIo::new(stream), service)
        .await;
}

async fn answer(request: Request<Incoming>, token: Token, site: Arc<Site>) -> Reply {
    let (head, body) = request.into_parts();
    if !is_from_our_own_page(&head.headers) {
        let hint = "open it as 127.0.0.1 or localhost";
        return Reply::refusal(
            StatusCode::FORBIDDEN,
            "only its own page may ask",
            Some(hint),
        );
    }
    if body.size_hint().lower() > LARGEST_BODY as u64 {
        return too_large();
    }
    let Some(path) = head.uri.path().strip_prefix("/api/").map(String::from) else {
        return match head.method {
            Method::GET | Method::HEAD => assets::at(head.uri.path()),
            _ => Reply::refusal(StatusCode::METHOD_NOT_ALLOWED, "this is only read", None),
        };
    };
    if !token.is_in(&head.headers) {
        return Reply::refusal(
            StatusCode::UNAUTHORIZED,
            "this page needs the server's token",
            Some("open the address that `sessions serve` printed; each start has a new one"),
        );
    }
    let arrived = tokio::time::timeout(PATIENCE, Limited::new(body, LARGEST_BODY).collect());
    let form = match arrived.await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(_)) => return too_large(),
        Err(_) => return Reply::refusal(StatusCode::REQUEST_TIMEOUT, "that took too long", None),
    };
    let is_change = head.method != Method::GET;
    let (sender, reply) = tokio::sync::oneshot::channel();
    let work = move || {
        let query = head.uri.query().unwrap_or_default();
        let answer = routes::answer(&site, &head.method, &path, query, &form);
        // The browser may have gone meanwhile.
        let _ = sender.send(answer.unwrap_or_else(Reply::from));
    };
    if is_change {
        // It may have to wait for an import, and pages must not wait with it.
        std::thread::spawn(work);
    } else {
        tokio::task::spawn_blocking(work);
    }
    reply.await.unwrap_or_else(|_| {
        Reply::refusal(StatusCode::INTERNAL_SERVER_ERROR, "the server failed", None)
    })
}

fn too_large() -> Reply {
    let problem = format!("a request has at most {} kB", LARGEST_BODY / 1024);
    Reply::refusal(StatusCode::PAYLOAD_TOO_LARGE, &problem, None)
}

fn response_of(reply: Reply) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::from(reply.body));
    *response.status_mut() = reply.status;
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(reply.media_type));
    for (name, value) in PROTECTIVE_HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}
