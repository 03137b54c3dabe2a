//! The sources of temporary AWS keys that object_store lacks: a command, and a plain container agent.

use std::fmt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use chrono::{DateTime, TimeDelta, Utc};
use hdfref_core::{Error, ErrorKind, Result, message};
use object_store::CredentialProvider;
use object_store::aws::AwsCredential;
use object_store::client::{HttpRequestBody, HttpService};

use super::service::Service;
use crate::io_error;
use crate::remote::failure::{Failure, forbidden_characters};

/// Keys are renewed this long before they expire, but no more often than `LEAST_USE` allows.
const RENEW_AHEAD: TimeDelta = TimeDelta::minutes(5);
const LEAST_USE: Duration = Duration::from_secs(10);

/// Something that gives keys as JSON.
pub(super) enum Issuer {
    /// What it is called in messages, its program and arguments, and its environment.
    Command {
        title: &'static str,
        words: Vec<String>,
        variables: Vec<(String, String)>,
    },
    Agent {
        service: Service,
        url: String,
        token: Option<String>,
    },
}

#[derive(Clone)]
struct Issued {
    keys: Arc<AwsCredential>,
    at: Instant,
    expiry: Option<DateTime<Utc>>,
}

pub(super) struct Renewing {
    issuer: Issuer,
    held: tokio::sync::Mutex<Option<Issued>>,
}

impl Renewing {
    pub(super) fn new(issuer: Issuer) -> Self {
        Self { issuer, held: None.into() }
    }
}

#[async_trait]
impl CredentialProvider for Renewing {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut held = self.held.lock().await;
        let is_soon =
            |expiry: DateTime<Utc>| expiry.signed_duration_since(Utc::now()) < RENEW_AHEAD;
        held.take_if(|it| it.expiry.is_some_and(is_soon) && it.at.elapsed() > LEAST_USE);
        if let Some(issued) = &*held {
            return Ok(issued.keys.clone());
        }
        let issued = self.issuer.issue().await.map_err(|error| {
            let cause =
                message!["no AWS credentials came from ", self.issuer.title(), ": ", error.cause()];
            let failure = Failure::from(Error::new(ErrorKind::PermissionDenied, cause));
            object_store::Error::Generic { store: "S3", source: Box::new(failure) }
        })?;
        Ok(held.insert(issued).keys.clone())
    }
}

impl fmt::Debug for Renewing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.issuer.title())
    }
}

impl Issuer {
    fn title(&self) -> &'static str {
        match self {
            Self::Command { title, .. } => title,
            Self::Agent { .. } => "the container's role",
        }
    }

    async fn issue(&self) -> Result<Issued> {
        let json = match self {
            Self::Command { words, variables, .. } => run(words, variables).await?,
            Self::Agent { service, url, token } => ask(service, url, token.as_deref()).await?,
        };
        let json: serde_json::Value = serde_json::from_slice(&json).unwrap_or_default();
        let field = |name: &str| Some(json.get(name)?.as_str()?.to_owned());
        let keys = field("AccessKeyId").zip(field("SecretAccessKey"));
        let (key_id, secret_key) = keys.ok_or_else(|| Error::invalid("its reply holds none"))?;
        let token = field("SessionToken").or_else(|| field("Token"));
        let expiry = field("Expiration").and_then(|time| time.parse().ok());
        Ok(Issued {
            keys: Arc::new(AwsCredential { key_id, secret_key, token }),
            at: Instant::now(),
            expiry,
        })
    }
}

async fn run(words: &[String], variables: &[(String, String)]) -> Result<Vec<u8>> {
    let mut command = Command::new(words.first().map_or("", String::as_str));
    command.args(words.iter().skip(1)).env_clear().envs(variables.iter().cloned());
    command.stdin(Stdio::inherit()).stderr(Stdio::inherit());
    let output = tokio::task::spawn_blocking(move || command.output()).await;
    match output.map_err(std::io::Error::other).flatten() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(Error::invalid(format!("it ended with {}", output.status))),
        Err(error) => Err(Error::invalid(message!["it cannot be run: ", io_error(&error).cause()])),
    }
}

async fn ask(service: &Service, url: &str, token: Option<&str>) -> Result<Vec<u8>> {
    let request =
        token.iter().fold(http::Request::get(url), |it, token| it.header("authorization", *token));
    let request = request.body(HttpRequestBody::empty()).map_err(|_| forbidden_characters())?;
    let body = async { service.call(request).await?.into_body().bytes().await }.await;
    let failed = |error| {
        Failure::from(object_store::Error::Generic { store: "S3", source: Box::new(error) })
    };
    Ok(body.map_err(failed)?.into())
}
