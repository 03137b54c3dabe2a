//! Our transport, as the HTTP client that object_store sends its requests through.

use std::fmt;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};
use hdfref_core::{Error, ErrorKind, message};
use http::{HeaderMap, StatusCode};
use http_body::Frame;
use http_body_util::StreamBody;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse,
    HttpResponseBody, HttpService,
};
use reqwest::Url;

use crate::lock;
use crate::remote::failure::{Attempt, Failure, forbidden_characters};
use crate::remote::transport::{Caller, Request, Transport};

/// Marks a request for an object's bytes, which its maker reads as they come and repeats itself.
#[derive(Clone)]
pub(in crate::remote) struct Streamed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Objects,
    /// Getting credentials from a service that the user has set up.
    SignIn,
    /// Getting them from an agent beside the container.
    Container,
    /// Getting them from the machine's metadata service, which may not be there.
    Machine,
}

#[derive(Clone)]
pub(super) struct Service {
    pub(super) transport: Arc<Transport>,
    pub(super) purpose: Purpose,
}

impl Service {
    async fn exchange(&self, request: HttpRequest) -> Attempt<HttpResponse> {
        let (parts, body) = request.into_parts();
        let url = Url::parse(&parts.uri.to_string()).map_err(|_| forbidden_characters())?;
        let is_listing = url.query_pairs().any(|(name, _)| name == "list-type");
        let caller = Signed { origin: url.clone(), headers: parts.headers };
        let is_local = matches!(self.purpose, Purpose::Container | Purpose::Machine);
        let request = Request { method: parts.method, url, body, caller: &caller, is_local };
        if parts.extensions.get::<Streamed>().is_none() {
            let (mut head, mut body) = self.transport.document(&request).await?.into_parts();
            if is_listing {
                body = completed_listing(&String::from_utf8_lossy(&body))?.into_bytes();
                head.headers.remove("content-length");
            }
            return Ok(HttpResponse::from_parts(head, body.into()));
        }
        let reply = self.transport.attempt(&request).await?;
        if reply.status == StatusCode::OK && caller.headers.contains_key("range") {
            let error = Error::unsupported("the server ignores ranges");
            return Err(Failure { status: Some(reply.status), ..error.into() });
        }
        // object_store wants a body that is `Sync`.
        let body = Mutex::new(reply.body.map_ok(Frame::data).map_err(carried));
        let body =
            StreamBody::new(stream::poll_fn(move |context| lock(&body).poll_next_unpin(context)));
        let mut response = HttpResponse::new(HttpResponseBody::new(body));
        (*response.status_mut(), *response.headers_mut()) = (reply.status, reply.headers);
        Ok(response)
    }
}

#[async_trait]
impl HttpService for Service {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        self.exchange(request).await.map_err(|failure| match self.purpose {
            Purpose::Objects => carried(failure),
            // Its status says nothing about the object that was wanted.
            _ => {
                let cause =
                    message!["no credentials came from their service: ", failure.error.cause()];
                carried(Error::new(ErrorKind::PermissionDenied, cause).into())
            }
        })
    }
}

impl HttpConnector for Service {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Service")
    }
}

/// `failure` on its way through object_store, which passes this kind on as it is.
fn carried(failure: Failure) -> HttpError {
    HttpError::new(HttpErrorKind::Unknown, failure)
}

struct Signed {
    origin: Url,
    headers: HeaderMap,
}

impl Caller for Signed {
    fn headers(&self, url: &Url) -> Attempt<HeaderMap> {
        let at_origin = url.origin() == self.origin.origin();
        let kept = self
            .headers
            .iter()
            .filter(|(name, _)| at_origin || *name == "range" || *name == "if-match");
        Ok(kept.map(|(name, value)| (name.clone(), value.clone())).collect())
    }
}

/// An S3 listing as object_store needs it. S3's schema lets an entry omit its size and time, which
/// object_store insists on; and it would take a page of any XML for an empty bucket.
fn completed_listing(xml: &str) -> Attempt<String> {
    let is_cut = xml.contains("<IsTruncated>true") && !xml.contains("<NextContinuationToken>");
    if !xml.contains("<ListBucketResult") || is_cut {
        let error = Error::new(ErrorKind::Io, "the server's reply is not a whole listing");
        return Err(error.with_remedy("check the endpoint").into());
    }
    let blank = "<Size>0</Size><LastModified>1970-01-01T00:00:00Z</LastModified></Contents>";
    let is_bare = !["<Size>", "<LastModified>", "<ETag>"].iter().any(|field| xml.contains(field));
    Ok(if is_bare { xml.replace("</Contents>", blank) } else { xml.into() })
}
