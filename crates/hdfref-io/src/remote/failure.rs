//! Why a request failed, and whether another try is worth it.

use std::error::Error as StdError;
use std::time::Duration;
use std::{fmt, io};

use chrono::{DateTime, Utc};
use hdfref_core::{Error, ErrorKind, Message, Setting, message};
use http::{HeaderMap, StatusCode};

/// The outcome of a request.
pub(crate) type Attempt<T> = Result<T, Failure>;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) error: Error,
    pub(super) retry: Retry,
    /// That of the reply, if one came.
    pub(crate) status: Option<StatusCode>,
    /// Where S3 says that the bucket is.
    pub(super) region: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Retry {
    Never,
    Soon,
    /// The server is busy, and asks for at least this much of a pause.
    Throttled(Duration),
    /// Nothing answers. That seldom mends within a run, and each try may be slow.
    Unreachable,
}

impl Failure {
    pub(super) fn transient(cause: impl Into<Message>) -> Self {
        Self { retry: Retry::Soon, ..Error::new(ErrorKind::Io, cause).into() }
    }

    pub(super) fn stalled() -> Self {
        Self::unreachable(
            "the server stalled".into(),
            message!["raise ", Setting::named("timeout")],
        )
    }

    fn unreachable(cause: String, remedy: Message) -> Self {
        let error = Error::new(ErrorKind::Io, cause).with_remedy(remedy);
        Self { retry: Retry::Unreachable, ..error.into() }
    }

    /// What a reply with an error status says. Its body may echo secrets, so only codes are kept.
    pub(super) fn refusal(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let field = |name: &str| {
            let (word, _) = body.split_once(&format!("<{name}>"))?.1.split_once('<')?;
            Some(word).filter(|word| is_word(word))
        };
        let code = field("Code");
        let said = format!(
            "HTTP {} {}{}",
            status.as_u16(),
            status.canonical_reason().unwrap_or("status"),
            code.map(|code| format!(", {code}")).unwrap_or_default()
        );
        let has_expired = [body, header(headers, "www-authenticate").unwrap_or_default()]
            .iter()
            .any(|text| text.to_ascii_lowercase().contains("expired"));
        let retry = match (status.as_u16(), code) {
            (429 | 503, _) => Retry::Throttled(asked_pause(headers).unwrap_or_default()),
            (408 | 500 | 502 | 504 | 506.., _) => Retry::Soon,
            (_, Some("RequestTimeout" | "ConditionalRequestConflict" | "IncompleteBody")) => {
                Retry::Soon
            }
            _ => Retry::Never,
        };
        let error = |kind, meaning: &str| Error::new(kind, format!("{meaning} ({said})"));
        let denied = |meaning| error(ErrorKind::PermissionDenied, meaning);
        let error = match status.as_u16() {
            429 | 503 => error(ErrorKind::Io, "the server is busy"),
            _ if retry == Retry::Soon => error(ErrorKind::Io, "the server failed"),
            400 | 401 | 403 if has_expired => {
                denied("the credentials or the signed URL have expired")
                    .with_remedy("renew them and run again")
            }
            401 | 403 => denied("access is denied"),
            407 => denied("the proxy denies access").with_remedy("put user:password in its URL"),
            404 | 410 => {
                error(ErrorKind::NotFound, "it was not found").with_remedy("check the URL")
            }
            412 => changed(&said),
            _ => error(ErrorKind::Io, "the server refused the request"),
        };
        let region = header(headers, "x-amz-bucket-region").filter(|region| is_word(region));
        let region = region.or_else(|| field("Region")).map(Into::into);
        Self { error, retry, status: Some(status), region }
    }

    /// The same with `remedy`, if access was denied for no known reason.
    pub(super) fn if_denied(self, remedy: &Message) -> Self {
        if self.error.kind() != ErrorKind::PermissionDenied {
            return self;
        }
        Self { error: self.error.with_remedy(remedy), ..self }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(out)
    }
}

impl StdError for Failure {}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, retry: Retry::Never, status: None, region: None }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        // The outer errors would quote the URL.
        let error = error.without_url();
        let cause = causes(&error).last().map(ToString::to_string).unwrap_or_default();
        if error.is_builder() {
            forbidden_characters().into()
        } else if causes(&error).any(<dyn StdError>::is::<rustls::Error>) {
            let error = Error::new(ErrorKind::Io, format!("TLS failed: {cause}"));
            error
                .with_remedy("if the server has a private authority, name it in SSL_CERT_FILE")
                .into()
        } else if error.is_timeout() {
            Self::stalled()
        } else if error.is_connect() && !causes(&error).any(is_cut) {
            let cause = format!("cannot reach the server: {cause}");
            Self::unreachable(cause, "check the address and any proxy".into())
        } else {
            Self::transient(format!("the connection was cut: {cause}"))
        }
    }
}

/// Our transport's own failure comes back out. Those of a user's store are told by their kind.
impl From<object_store::Error> for Failure {
    fn from(error: object_store::Error) -> Self {
        use object_store::Error::*;
        if let Some(ours) = causes(&error).find_map(<dyn StdError>::downcast_ref::<Self>) {
            return ours.clone();
        }
        let (kind, status) = match error {
            NotFound { .. } => (ErrorKind::NotFound, Some(StatusCode::NOT_FOUND)),
            AlreadyExists { .. } | Precondition { .. } => {
                (ErrorKind::Changed, Some(StatusCode::PRECONDITION_FAILED))
            }
            PermissionDenied { .. } | Unauthenticated { .. } => (ErrorKind::PermissionDenied, None),
            NotImplemented { .. } | NotSupported { .. } => {
                (ErrorKind::Unsupported, Some(StatusCode::NOT_IMPLEMENTED))
            }
            InvalidPath { .. } => (ErrorKind::Unsupported, None),
            _ => (ErrorKind::Io, None),
        };
        Self { status, ..Error::new(kind, error.to_string()).with_source(error).into() }
    }
}

/// `error` and all below it. `io::Error` skips the error that it wraps, so that is looked into.
fn causes<'e>(
    error: &'e (dyn StdError + 'static),
) -> impl Iterator<Item = &'e (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(outer) => outer.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}

fn is_cut(error: &(dyn StdError + 'static)) -> bool {
    use io::ErrorKind::*;
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    matches!(kind, Some(BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof))
}

fn is_word(word: &str) -> bool {
    word.len() < 64 && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// `Retry-After`, which is seconds or a date.
fn asked_pause(headers: &HeaderMap) -> Option<Duration> {
    let text = header(headers, "retry-after")?;
    let until =
        || DateTime::parse_from_rfc2822(text).ok()?.signed_duration_since(Utc::now()).to_std().ok();
    text.parse().map(Duration::from_secs).ok().or_else(until)
}

pub(super) fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    std::str::from_utf8(headers.get(name)?.as_bytes()).ok()
}

pub(super) fn forbidden_characters() -> Error {
    Error::invalid("the URL, a token or a header has characters that HTTP forbids")
}

pub(super) fn changed(evidence: &str) -> Error {
    Error::new(
        ErrorKind::Changed,
        format!("the object changed while it was being read ({evidence})"),
    )
    .with_remedy("run again once nothing is writing to it")
}
