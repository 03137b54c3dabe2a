//! Plain HTTP sources, and what their requests say about who is asking.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use base64::Engine;
use chrono::DateTime;
use cookie_store::CookieStore;
use hdfref_core::{Error, ErrorKind, Message, Result, Setting, message};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use object_store::client::HttpRequestBody;
use percent_encoding::percent_decode_str;
use reqwest::Url;

use super::connections::is_loopback;
use super::failure::{Attempt, Failure, Retry, forbidden_characters, header};
use super::netrc::Netrc;
use super::reply::{Ask, Reply};
use super::transport::{Caller, Request, Response, Transport};
use crate::keyring::Grant;
use crate::{RemoteOptions, length, location, lock};

/// Signed URLs are long, so the ends of only this many redirects are remembered.
const MOST_SHORTCUTS: usize = 4096;

#[derive(Default)]
pub(super) struct Web {
    netrc: OnceLock<Netrc>,
    /// Single sign-on sets them on its way back to the data. Unlike a browser's, they keep to a port.
    cookies: Mutex<HashMap<Option<u16>, CookieStore>>,
    /// Where each URL led last time, so that later ranges skip the redirects.
    shortcuts: Mutex<HashMap<String, Url>>,
}

impl Web {
    /// One try for the object at `address`, whose origin has `grant` if the user named it.
    pub(super) async fn get(
        &self,
        transport: &Transport,
        address: &str,
        grant: Option<&Grant>,
        ask: &Ask,
    ) -> Attempt<Reply> {
        let (source, login) = parse(address)?;
        // A URL that two parsers read differently is nobody's.
        let origin = source.origin().ascii_serialization();
        let grant = grant.filter(|_| location::origin(address).as_ref() == Some(&origin));
        let visit =
            Visit { web: self, options: &transport.options, source: &source, login, grant, ask };
        let get = async |url: Url| {
            let body = HttpRequestBody::empty();
            let request =
                Request { method: Method::GET, url, body, caller: &visit, is_local: false };
            transport.attempt(&request).await
        };
        // Opening starts at the source, which may lead to another file by now.
        let shortcut =
            ask.version.as_ref().and_then(|_| lock(&self.shortcuts).get(address).cloned());
        let response = match shortcut {
            Some(url) => match get(url).await {
                // What a redirect hands out often expires, so the source has the last word.
                Err(Failure { retry: Retry::Never | Retry::Unreachable, .. }) => {
                    get(source.clone()).await
                }
                outcome => outcome,
            },
            None => get(source.clone()).await,
        };
        let response = response.map_err(|it| it.if_denied(&how_to_get_in(&origin, grant)))?;
        self.remember(address, Some(&response.url).filter(|end| **end != source));
        Ok(reply(response)?)
    }

    fn remember(&self, address: &str, end: Option<&Url>) {
        let mut shortcuts = lock(&self.shortcuts);
        if shortcuts.len() >= MOST_SHORTCUTS {
            shortcuts.clear();
        }
        match end {
            Some(end) => shortcuts.insert(address.into(), end.clone()),
            None => shortcuts.remove(address),
        };
    }
}

/// The requests for one range of one source.
struct Visit<'v> {
    web: &'v Web,
    options: &'v RemoteOptions,
    source: &'v Url,
    /// The `user:password` of the source's URL.
    login: Option<String>,
    grant: Option<&'v Grant>,
    ask: &'v Ask,
}

impl Visit<'_> {
    fn authorization(&self, url: &Url, is_granted: bool) -> Option<String> {
        let token = |name, applies: bool| {
            self.options
                .variable(&[name])
                .filter(|_| applies)
                .map(|token| format!("Bearer {token}"))
        };
        let (at_source, is_secure) =
            (url.origin() == self.source.origin(), url.scheme() == "https");
        let is_nasa = url.domain().is_some_and(|host| format!(".{host}").ends_with(".nasa.gov"));
        let from_netrc = || {
            // A set must not be able to have a password sent in the clear.
            let is_safe = is_secure || is_loopback(url) || self.grant.is_some();
            let netrc = self.web.netrc.get_or_init(|| Netrc::read(self.options));
            netrc.login(url, is_granted).filter(|_| is_safe).as_deref().map(basic)
        };
        token("HDFREF_BEARER_TOKEN", is_granted)
            .or_else(|| token("EARTHDATA_TOKEN", at_source && is_secure && is_nasa))
            .or_else(from_netrc)
    }
}

impl Caller for Visit<'_> {
    fn headers(&self, url: &Url) -> Attempt<HeaderMap> {
        let at_source = url.origin() == self.source.origin();
        let grant = self.grant.filter(|_| at_source);
        let mut pairs = grant.map(|grant| grant.headers.clone()).unwrap_or_default();
        let is_authorization =
            |(name, _): &(String, String)| name.eq_ignore_ascii_case("authorization");
        if let Some(login) = self.login.as_ref().filter(|_| at_source) {
            pairs.retain(|pair| !is_authorization(pair));
            pairs.push(("authorization".into(), basic(login)));
        } else if !pairs.iter().any(is_authorization) {
            let value = self.authorization(url, grant.is_some());
            pairs.extend(value.map(|value| ("authorization".into(), value)));
        }
        let mut jars = lock(&self.web.cookies);
        let jar = jars.entry(url.port_or_known_default()).or_default();
        let cookies = Vec::from_iter(
            jar.get_request_values(url).map(|(name, value)| format!("{name}={value}")),
        );
        pairs.extend((!cookies.is_empty()).then(|| ("cookie".into(), cookies.join("; "))));
        let span =
            |range: &Range<u64>| format!("bytes={}-{}", range.start, range.end.saturating_sub(1));
        pairs.extend(self.ask.range.as_ref().map(|range| ("range".into(), span(range))));
        pairs.extend(self.ask.strong_etag().map(|etag| ("if-match".into(), etag)));
        let field = |(name, value): (String, String)| {
            Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
        };
        pairs
            .into_iter()
            .map(field)
            .collect::<Option<_>>()
            .ok_or_else(|| forbidden_characters().into())
    }

    fn answered(&self, url: &Url, headers: &HeaderMap) {
        for cookie in headers.get_all("set-cookie").iter().filter_map(|it| it.to_str().ok()) {
            // One that breaks the rules is ignored, as in a browser.
            let _ = lock(&self.web.cookies)
                .entry(url.port_or_known_default())
                .or_default()
                .parse(cookie, url);
        }
    }
}

/// The URL without its `user:password`, and that, decoded.
fn parse(address: &str) -> Result<(Url, Option<String>)> {
    let (scheme, rest) =
        address.split_once("://").filter(|_| location::is_http(address)).ok_or_else(|| {
            Error::unsupported(
                "only http(s)://, s3://, gs://, az:// and abfs(s):// URLs can be read",
            )
            .with_remedy("give its https:// address")
        })?;
    let (login, rest) = location::split_credentials(rest);
    let mut url = Url::parse(&format!("{scheme}://{rest}"))
        .map_err(|error| Error::invalid(format!("the URL is not valid: {error}")))?;
    url.set_fragment(None);
    Ok((url, login.map(|login| percent_decode_str(login).decode_utf8_lossy().into())))
}

fn basic(login: &str) -> String {
    let colon = if login.contains(':') { "" } else { ":" };
    format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("{login}{colon}")))
}

fn how_to_get_in(origin: &str, grant: Option<&Grant>) -> Message {
    match grant {
        Some(_) => "check the bearer token, ~/.netrc or the signed URL".into(),
        None => message![
            "your token and headers go only to hosts that you name: if they are meant for this one, pass ",
            Setting::text("trust", origin)
        ],
    }
}

fn reply(Response { status, headers, body, .. }: Response) -> Result<Reply> {
    let text = |name| header(&headers, name);
    let announced = text("content-length").and_then(|length| length.parse().ok());
    let (part, size) = match status {
        StatusCode::OK => (None, announced),
        StatusCode::PARTIAL_CONTENT => {
            let (part, size) = text("content-range").and_then(content_range).unwrap_or_default();
            let is_sound = announced.is_none_or(|announced| announced == length(&part));
            (Some(if is_sound { part } else { 0..0 }), Some(size))
        }
        _ => {
            return Err(Error::new(
                ErrorKind::Io,
                format!("the server sent no file (HTTP {status})"),
            ));
        }
    };
    let modified = text("last-modified").and_then(|date| DateTime::parse_from_rfc2822(date).ok());
    Ok(Reply {
        etag: text("etag").map(Into::into),
        modified: modified.and_then(|date| date.timestamp_nanos_opt()),
        encoding: text("content-encoding").map(str::to_ascii_lowercase),
        size,
        part,
        body,
    })
}

/// The range and the object's size in `bytes FIRST-LAST/SIZE`.
fn content_range(text: &str) -> Option<(Range<u64>, u64)> {
    let (span, size) = text.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = span.split_once('-')?;
    let [first, last, size] = [first, last, size].map(|number| number.trim().parse::<u64>().ok());
    Some((first?..last?.checked_add(1)?, size?))
}
