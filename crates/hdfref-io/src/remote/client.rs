//! One GET request for an HTTP URL or an S3 key, through its redirects, with the right secrets.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

use hdfref_core::{Error, ErrorKind, Result};
use ureq::http::StatusCode;

use super::agents::{Agents, Headers};
use super::auth::Logins;
use super::aws::Aws;
use super::failure::{Attempt, Failure, Outlook, Refusal, Response, header};
use super::pace::Pace;
use super::sign::sign;
use super::url::Url;
use crate::{RemoteOptions, lock};

const MOST_REDIRECTS: usize = 10;
/// Signed URLs are long, so the ends of only this many redirects are remembered.
const MOST_SHORTCUTS: usize = 4096;

const HTTP_REMEDY: &str = "the credentials are missing, wrong or expired: check the bearer token, ~/.netrc or the signed URL";
const SIGNED_REMEDY: &str = "check that the AWS credentials are current and may read it, and whether the bucket needs anonymous or requester-pays access";
const UNSIGNED_REMEDY: &str =
    "the request was anonymous: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";

pub(crate) struct Client {
    pub(super) options: RemoteOptions,
    pub(super) pace: Pace,
    agents: Agents,
    logins: Logins,
    aws: OnceLock<Result<Aws>>,
    /// Where each URL led last time, so that later ranges skip the redirects.
    shortcuts: Mutex<HashMap<String, Url>>,
    /// The warnings not yet shown, and all there have been.
    warnings: Mutex<(Vec<String>, HashSet<String>)>,
}

impl Client {
    pub(super) fn new(options: RemoteOptions) -> Self {
        Self {
            pace: Pace::new(&options),
            options,
            agents: Agents::default(),
            logins: Logins::default(),
            aws: OnceLock::new(),
            shortcuts: Mutex::default(),
            warnings: Mutex::default(),
        }
    }

    /// A reply that is a success, or says that the range lies past the end.
    pub(super) fn get(&self, url: &str, headers: &Headers) -> Attempt<Response> {
        match split_s3(url) {
            Some((bucket, key)) => self.get_s3(bucket, key, "", headers),
            None => self.get_http(url, headers),
        }
    }

    fn get_http(&self, address: &str, headers: &Headers) -> Attempt<Response> {
        let source = Url::parse(address)?;
        let get = |start| {
            let with_secrets = |url: &Url| {
                [headers.clone(), self.logins.headers(&self.options, &source, url)].concat()
            };
            let (end, response) = self.follow(start, with_secrets)?;
            let response = accept(response).map_err(|refusal| refusal.into_failure(HTTP_REMEDY))?;
            if end != source {
                let mut shortcuts = lock(&self.shortcuts);
                if shortcuts.len() >= MOST_SHORTCUTS {
                    shortcuts.clear();
                }
                shortcuts.insert(address.into(), end);
            }
            Ok(response)
        };
        let shortcut = lock(&self.shortcuts).get(address).cloned();
        match shortcut.map(get) {
            // What a redirect hands out often expires, so the source has the last word.
            None | Some(Err(Failure { outlook: Outlook::Lasting | Outlook::Silent, .. })) => {
                get(source.clone())
            }
            Some(outcome) => outcome,
        }
    }

    /// `query` is empty, or starts with `?` and is sorted and escaped.
    pub(super) fn get_s3(
        &self,
        bucket: &str,
        key: &str,
        query: &str,
        headers: &Headers,
    ) -> Attempt<Response> {
        let aws =
            self.aws.get_or_init(|| Aws::new(&self.options)).as_ref().map_err(Error::clone)?;
        let keys = aws.keys(&self.options, &self.agents)?;
        let get = |region: &str| -> Attempt<_> {
            let mut source = aws.url(bucket, key, region)?;
            source.target.push_str(query);
            let signed = |url: &Url| {
                let mut headers = headers.clone();
                if self.options.requester_pays {
                    headers.push(("x-amz-request-payer".into(), "requester".into()));
                }
                if let Some(keys) = keys.as_ref().filter(|_| url.origin() == source.origin()) {
                    sign(url, &mut headers, keys, region, SystemTime::now());
                }
                headers
            };
            Ok(accept(self.follow(source.clone(), signed)?.1))
        };
        let tried = aws.region(bucket);
        let reply = match get(&tried)? {
            Err(Refusal { region: Some(region), .. }) if region != tried => {
                aws.relocate(bucket, &region);
                get(&region)?
            }
            reply => reply,
        };
        reply.map_err(|refusal| {
            refusal.into_failure(if keys.is_some() { SIGNED_REMEDY } else { UNSIGNED_REMEDY })
        })
    }

    /// Follows redirects, making each hop's headers anew. Gives the last URL and its reply.
    fn follow(&self, mut url: Url, headers: impl Fn(&Url) -> Headers) -> Attempt<(Url, Response)> {
        for _ in 0..=MOST_REDIRECTS {
            let response = self.agents.get(&self.options, &url, &headers(&url))?;
            self.logins.take_cookies(&url, &response);
            // S3's redirect to another region needs a new signature, and is not followed.
            let moved = response.status().is_redirection()
                && header(&response, "x-amz-bucket-region").is_none();
            let Some(reference) = header(&response, "location").filter(|_| moved) else {
                return Ok((url, response));
            };
            let next = url.join(reference)?;
            if url.secure && !next.secure {
                return Err(Error::new(
                    ErrorKind::Io,
                    "the server redirects from HTTPS to plain HTTP",
                )
                .into());
            }
            url = next;
        }
        let error = Error::new(ErrorKind::Io, "the server redirects in a circle");
        Err(error.with_remedy("if it wants a login, check ~/.netrc").into())
    }

    /// Notes a warning, unless the same one was noted before.
    pub(super) fn warn(&self, warning: String) {
        let (unshown, all) = &mut *lock(&self.warnings);
        if all.insert(warning.clone()) {
            unshown.push(warning);
        }
    }

    pub(super) fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings).0)
    }
}

fn accept(response: Response) -> Result<Response, Refusal> {
    match response.status() {
        StatusCode::OK | StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE => {
            Ok(response)
        }
        _ => Err(Refusal::read(response)),
    }
}

/// The bucket and the key of an `s3://` URL.
pub(super) fn split_s3(url: &str) -> Option<(&str, &str)> {
    let rest = url.strip_prefix("s3://")?;
    Some(rest.split_once('/').unwrap_or((rest, "")))
}
