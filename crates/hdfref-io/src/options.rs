//! How sources are read.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

/// How files are read.
#[derive(Clone, Debug)]
pub struct SourceOptions {
    /// Whether large local files may be mapped. It needs the feature `mmap`.
    pub map: bool,
    /// Bytes of fetched blocks kept between rounds and operations.
    pub cache_size: u64,
    /// How URLs are read. It needs the feature `remote`.
    pub remote: RemoteOptions,
}

impl Default for SourceOptions {
    fn default() -> Self {
        Self { map: false, cache_size: 64 << 20, remote: RemoteOptions::default() }
    }
}

/// How HTTP and S3 are reached. What is left unset comes from the usual variables and files.
#[derive(Clone)]
pub struct RemoteOptions {
    /// The URL of an S3 service other than Amazon's.
    pub endpoint: Option<String>,
    /// The S3 region to try first.
    pub region: Option<String>,
    /// The AWS profile. Naming one passes over keys in the environment.
    pub profile: Option<String>,
    /// Keys to sign S3 requests with, before any others.
    pub keys: Option<AwsKeys>,
    /// Whether to leave S3 requests unsigned.
    pub anonymous: bool,
    /// Whether to accept the charges of a requester-pays bucket.
    pub requester_pays: bool,
    /// Sent to the host of each HTTP source, and to no host that it redirects to.
    pub bearer_token: Option<String>,
    /// Further headers, sent where the bearer token is.
    pub headers: Vec<(String, String)>,
    /// The most requests in flight.
    pub connections: usize,
    /// How often a request is repeated after a passing fault.
    pub retries: u32,
    /// How long a connection may stay silent.
    pub timeout: Duration,
    /// Variables to consult in place of the process's environment.
    pub environment: Option<HashMap<String, String>>,
}

impl Default for RemoteOptions {
    fn default() -> Self {
        Self {
            endpoint: None,
            region: None,
            profile: None,
            keys: None,
            anonymous: false,
            requester_pays: false,
            bearer_token: None,
            headers: Vec::new(),
            connections: 128,
            retries: 8,
            timeout: Duration::from_secs(15),
            environment: None,
        }
    }
}

/// It leaves out every field that could hold a secret.
impl fmt::Debug for RemoteOptions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("RemoteOptions")
            .field("region", &self.region)
            .field("profile", &self.profile)
            .field("anonymous", &self.anonymous)
            .field("requester_pays", &self.requester_pays)
            .field("connections", &self.connections)
            .field("retries", &self.retries)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}

/// AWS credentials.
#[derive(Clone)]
pub struct AwsKeys {
    /// The access key id.
    pub id: String,
    /// The secret access key.
    pub secret: String,
    /// The session token of temporary credentials.
    pub token: Option<String>,
}
