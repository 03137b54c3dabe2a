//! One request through its redirects and retries. Every request of ours or object_store's is one.

use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{BoxStream, StreamExt, TryStreamExt, try_unfold};
use hdfref_core::{Error, ErrorKind};
use http::{HeaderMap, Method, StatusCode};
use object_store::client::HttpRequestBody;
use reqwest::Url;

use super::connections::Connections;
use super::failure::{Attempt, Failure, Retry, header};
use super::pace::Pace;
use crate::RemoteOptions;

const MOST_REDIRECTS: usize = 10;
/// The longest reply that is no object's bytes. A page of 5,000 long keys is well within it.
const LONGEST_DOCUMENT: usize = 32 << 20;
const LONGEST_REFUSAL: usize = 16 << 10;
/// An upload counts as stalled below this many bytes a second.
const SLOWEST_UPLOAD: u64 = 32 << 10;
const METADATA_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) type Body = BoxStream<'static, Attempt<Bytes>>;

/// What a request says about who is asking, hop by hop.
pub(super) trait Caller: Sync {
    /// The headers for `url`, which is the first or was reached from it by redirects.
    fn headers(&self, url: &Url) -> Attempt<HeaderMap>;

    /// `url` has answered with `headers`.
    fn answered(&self, _url: &Url, _headers: &HeaderMap) {}
}

pub(super) struct Request<'r> {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) body: HttpRequestBody,
    pub(super) caller: &'r dyn Caller,
    /// Whether it asks a service of this machine, which may not be there.
    pub(super) is_local: bool,
}

/// A reply that is a success.
pub(super) struct Response {
    /// Where the redirects ended.
    pub(super) url: Url,
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    pub(super) body: Body,
}

pub(super) struct Transport {
    pub(super) options: RemoteOptions,
    pub(super) pace: Pace,
    connections: Connections,
}

impl Transport {
    pub(super) fn new(options: RemoteOptions) -> Self {
        Self { pace: Pace::new(&options), connections: Connections::default(), options }
    }

    /// One try. The body is still to come.
    pub(super) async fn attempt(&self, request: &Request<'_>) -> Attempt<Response> {
        let (response, slot) = self.pace.admit(self.follow(request)).await.map_err(|failure| {
            let is_absent = request.is_local && failure.retry == Retry::Unreachable;
            if is_absent { Failure { retry: Retry::Never, ..failure } } else { failure }
        })?;
        let holding_slot = response.body.inspect(move |_| _ = &slot);
        Ok(Response { body: holding_slot.boxed(), ..response })
    }

    /// As many tries as it takes to get the whole reply.
    pub(super) async fn document(&self, request: &Request<'_>) -> Attempt<http::Response<Vec<u8>>> {
        let attempt = || async {
            let Response { status, headers, body, .. } = self.attempt(request).await?;
            let bytes = collect(body, LONGEST_DOCUMENT).await?;
            if bytes.len() >= LONGEST_DOCUMENT {
                return Err(Error::new(ErrorKind::Limit, "the server's reply is too long").into());
            }
            let mut response = http::Response::new(bytes);
            (*response.status_mut(), *response.headers_mut()) = (status, headers);
            Ok(response)
        };
        self.pace.retry(attempt).await
    }

    async fn follow(&self, request: &Request<'_>) -> Attempt<Response> {
        let mut url = request.url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let Response { status, headers, body, .. } = self.send(request, &url).await?;
            request.caller.answered(&url, &headers);
            if status.is_success() {
                return Ok(Response { url, status, headers, body });
            }
            let text = collect(body, LONGEST_REFUSAL).await.unwrap_or_default();
            // S3's redirect to another region needs a new signature, and is not followed.
            let is_followed = status.is_redirection()
                && request.method.is_safe()
                && !headers.contains_key("x-amz-bucket-region");
            let Some(reference) = header(&headers, "location").filter(|_| is_followed) else {
                return Err(Failure::refusal(status, &headers, &String::from_utf8_lossy(&text)));
            };
            url = redirected(&url, reference)?;
        }
        let error = Error::new(ErrorKind::Io, "the server redirects in a circle");
        Err(error.with_remedy("if it wants a login, check ~/.netrc").into())
    }

    async fn send(&self, request: &Request<'_>, url: &Url) -> Attempt<Response> {
        let mut outgoing = reqwest::Request::new(request.method.clone(), url.clone());
        *outgoing.headers_mut() = request.caller.headers(url)?;
        outgoing
            .headers_mut()
            .insert("accept-encoding", http::HeaderValue::from_static("identity"));
        *outgoing.body_mut() = Some(reqwest::Body::wrap(request.body.clone()));
        let patience = if request.is_local { METADATA_TIMEOUT } else { self.options.timeout };
        let upload = Duration::from_secs(request.body.content_length() as u64 / SLOWEST_UPLOAD);
        let sent = self.connections.to(&self.options, url, request.is_local)?.execute(outgoing);
        let mut reply = within(patience.saturating_add(upload), sent).await?;
        let (status, headers) = (reply.status(), std::mem::take(reply.headers_mut()));
        let body = try_unfold(reply, move |mut reply| async move {
            Ok(within(patience, reply.chunk()).await?.map(|chunk| (chunk, reply)))
        });
        Ok(Response { url: url.clone(), status, headers, body: body.boxed() })
    }
}

async fn within<T>(
    patience: Duration,
    step: impl Future<Output = reqwest::Result<T>>,
) -> Attempt<T> {
    Ok(tokio::time::timeout(patience, step).await.map_err(|_| Failure::stalled())??)
}

fn redirected(from: &Url, reference: &str) -> Attempt<Url> {
    let refused = |cause: &str| Err(Error::new(ErrorKind::Io, cause).into());
    match from.join(reference) {
        Ok(to) if from.scheme() == "https" && to.scheme() == "http" => {
            refused("the server redirects from HTTPS to plain HTTP")
        }
        Ok(to) if matches!(to.scheme(), "http" | "https") => Ok(to),
        _ => refused("the server redirects to something that is no HTTP URL"),
    }
}

/// The body up to its end, or until it has `enough` bytes.
async fn collect(mut body: Body, enough: usize) -> Attempt<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < enough
        && let Some(chunk) = body.try_next().await?
    {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
