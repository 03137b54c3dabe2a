//! Why a request failed, and whether another try is worth it.

use std::io::{self, Read};
use std::time::Duration;

use hdfref_core::{Error, ErrorKind};
use ureq::Body;

pub(super) type Response = ureq::http::Response<Body>;
/// The outcome of one try.
pub(super) type Attempt<T> = Result<T, Failure>;

pub(super) struct Failure {
    pub(super) error: Error,
    pub(super) outlook: Outlook,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outlook {
    Lasting,
    Passing,
    /// The server is busy, and asks for at least this much of a pause.
    Throttled(Duration),
    /// Nothing answers. That seldom mends within a run, and each try may be slow.
    Silent,
}

impl Failure {
    pub(super) fn passing(cause: impl Into<hdfref_core::Message>) -> Self {
        Self { error: Error::new(ErrorKind::Io, cause), outlook: Outlook::Passing }
    }

    fn silent(cause: String, remedy: &str) -> Self {
        Self {
            error: Error::new(ErrorKind::Io, cause).with_remedy(remedy),
            outlook: Outlook::Silent,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, outlook: Outlook::Lasting }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        ureq::Error::from(error).into()
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        use io::ErrorKind::*;
        let unreachable = |cause: &dyn std::fmt::Display| {
            Self::silent(
                format!("cannot reach the server: {cause}"),
                "check the address and any proxy",
            )
        };
        let untrusted = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Io, format!("TLS failed: {cause}"))
                .with_remedy("if the server has a private authority, name it in SSL_CERT_FILE")
        };
        match error {
            // These would quote the URL or a header.
            ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
                Error::invalid("the URL, a token or a header has characters that HTTP forbids")
                    .into()
            }
            ureq::Error::Timeout(_) => {
                Self::silent("the server stalled".into(), "try a longer timeout")
            }
            ureq::Error::Rustls(cause) => untrusted(&cause).into(),
            ureq::Error::Io(cause) => match cause.kind() {
                InvalidData => untrusted(&cause).into(),
                BrokenPipe | ConnectionAborted | ConnectionReset | Interrupted | UnexpectedEof => {
                    Self::passing(format!("the connection was cut: {cause}"))
                }
                _ => unreachable(&cause),
            },
            ureq::Error::Protocol(cause) => {
                Self::passing(format!("the reply is not HTTP: {cause}"))
            }
            other => unreachable(&other),
        }
    }
}

pub(super) fn header<'r>(response: &'r Response, name: &str) -> Option<&'r str> {
    std::str::from_utf8(response.headers().get(name)?.as_bytes()).ok()
}

/// A body that is text, up to `limit` bytes of it.
pub(super) fn text(response: Response, limit: u64) -> Attempt<String> {
    let mut bytes = Vec::new();
    response.into_body().into_reader().take(limit).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// The text of the first element called `name` within `node`.
pub(super) fn element<'d>(node: roxmltree::Node<'d, '_>, name: &str) -> Option<&'d str> {
    node.descendants().find(|inner| inner.tag_name().name() == name)?.text()
}

/// What a reply with an error status says. Its body may echo secrets, so only codes are kept.
pub(super) struct Refusal {
    status: ureq::http::StatusCode,
    /// Where S3 says that the bucket is.
    pub(super) region: Option<String>,
    code: Option<String>,
    expired: bool,
    pause: Duration,
}

impl Refusal {
    pub(super) fn read(response: Response) -> Self {
        let status = response.status();
        let seconds = header(&response, "retry-after").and_then(|seconds| seconds.parse().ok());
        let region = header(&response, "x-amz-bucket-region").map(str::to_owned);
        let challenge = header(&response, "www-authenticate").unwrap_or_default().to_owned();
        let body = text(response, 16 << 10).unwrap_or_default();
        let xml = roxmltree::Document::parse(&body).ok();
        let field = |name| Some(element(xml.as_ref()?.root(), name)?.to_owned());
        let is_word = |word: &String| {
            word.len() < 64 && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        Self {
            status,
            region: region.or_else(|| field("Region")).filter(is_word),
            code: field("Code").filter(is_word),
            expired: [&body, &challenge]
                .iter()
                .any(|said| said.to_ascii_lowercase().contains("expired")),
            pause: Duration::from_secs(seconds.unwrap_or(0)),
        }
    }

    /// `how_to_get_in` is the remedy where access is denied.
    pub(super) fn into_failure(self, how_to_get_in: &str) -> Failure {
        let code = self.code.as_deref().map(|code| format!(", {code}")).unwrap_or_default();
        let reason = self.status.canonical_reason().unwrap_or("status");
        let said = format!("HTTP {} {reason}{code}", self.status.as_u16());
        let error = |kind, meaning| Error::new(kind, format!("{meaning} ({said})"));
        let (error, outlook) = match self.status.as_u16() {
            429 | 503 => {
                (error(ErrorKind::Io, "the server is busy"), Outlook::Throttled(self.pause))
            }
            408 | 500 | 502 | 504 | 506.. => {
                (error(ErrorKind::Io, "the server failed"), Outlook::Passing)
            }
            status => {
                let error = match status {
                    400 | 401 | 403 if self.expired => error(
                        ErrorKind::PermissionDenied,
                        "the credentials or the signed URL have expired",
                    )
                    .with_remedy("renew them and run again"),
                    401 | 403 => error(ErrorKind::PermissionDenied, "access is denied")
                        .with_remedy(how_to_get_in),
                    407 => error(ErrorKind::PermissionDenied, "the proxy denies access")
                        .with_remedy("put user:password in the proxy's URL"),
                    404 | 410 => {
                        error(ErrorKind::NotFound, "it was not found").with_remedy("check the URL")
                    }
                    412 => changed(&said),
                    _ => error(ErrorKind::Io, "the server refused the request"),
                };
                (error, Outlook::Lasting)
            }
        };
        Failure { error, outlook }
    }
}

pub(super) fn changed(evidence: &str) -> Error {
    Error::new(
        ErrorKind::Changed,
        format!("the object changed while it was being read ({evidence})"),
    )
    .with_remedy("run again once nothing is writing to it")
}
