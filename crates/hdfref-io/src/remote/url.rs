//! HTTP URLs, taken apart just far enough to tell hosts from each other.

use hdfref_core::{Error, Result};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::location::{RESERVED, is_http, scheme, split_credentials};

/// What people paste into URLs, and no request line may hold.
const ILLEGAL: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// It has no `Debug` or `Display`, because its query may be a secret.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Url {
    pub(super) secure: bool,
    /// The host, and the port unless it is the usual one.
    pub(super) authority: String,
    /// The path and the query.
    pub(super) target: String,
    /// `user:password`, decoded.
    pub(super) login: Option<String>,
}

impl Url {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let (scheme, rest) = text.split_once("://").filter(|_| is_http(text)).ok_or_else(|| {
            Error::unsupported("only http://, https:// and s3:// URLs can be read")
                .with_remedy("give its https:// address, or its service's S3 endpoint")
        })?;
        let secure = scheme.eq_ignore_ascii_case("https");
        let (login, rest) = split_credentials(rest);
        let rest = rest.split('#').next().unwrap_or(rest);
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let usual_port = if secure { ":443" } else { ":80" };
        let authority =
            authority.strip_suffix(usual_port).unwrap_or(authority).to_ascii_lowercase();
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._:[]".contains(&byte);
        if authority.is_empty() || !authority.bytes().all(plain) {
            return Err(Error::invalid("the URL has no valid host"));
        }
        let slash = if target.starts_with('/') { "" } else { "/" };
        let target = format!("{slash}{}", utf8_percent_encode(target, ILLEGAL));
        let login = login.map(|login| percent_decode_str(login).decode_utf8_lossy().into());
        Ok(Self { secure, authority, target, login })
    }

    /// The scheme, host and port. Secrets stay within one of these.
    pub(super) fn origin(&self) -> String {
        format!("{}://{}", if self.secure { "https" } else { "http" }, self.authority)
    }

    pub(super) fn host(&self) -> &str {
        match self.authority.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next(),
            None => self.authority.split(':').next(),
        }
        .unwrap_or_default()
    }

    /// Whether the host is `domain` or lies under it.
    pub(super) fn is_within(&self, domain: &str) -> bool {
        self.host().strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    }

    pub(super) fn path_and_query(&self) -> (&str, &str) {
        self.target.split_once('?').unwrap_or((&self.target, ""))
    }

    /// Where a redirect to `reference` leads.
    pub(super) fn join(&self, reference: &str) -> Result<Self> {
        let (origin, (path, _)) = (self.origin(), self.path_and_query());
        let folder = path.trim_end_matches(|last| last != '/');
        Self::parse(&match reference {
            _ if scheme(reference).is_some() => reference.into(),
            _ if reference.starts_with("//") => {
                format!("{}:{reference}", scheme(&origin).unwrap_or_default())
            }
            _ if reference.starts_with('/') => format!("{origin}{reference}"),
            _ if reference.starts_with('?') => format!("{origin}{path}{reference}"),
            _ => format!("{origin}{folder}{reference}"),
        })
    }
}

pub(super) fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
