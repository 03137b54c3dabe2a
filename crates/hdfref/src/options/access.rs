//! How files are reached, and what they may ask.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use hdfref_core::Limits;
use hdfref_io::{AwsKeys, BucketOptions, RemoteOptions, SourceOptions};
use serde::{Deserialize, Serialize};

use super::size::Size;

#[cfg(feature = "clap")]
const RUNNING: &str = "Running";
#[cfg(feature = "clap")]
const REMOTE: &str = "HTTP and buckets";
#[cfg(feature = "clap")]
const LIMITS: &str = "Limits on what a file may ask";

/// The part of [`OpenOptions`](crate::OpenOptions) that is data, which its methods set one by one.
///
/// Keys, tokens and headers can be deserialized, but are never serialized, shown, or taken as flags.
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), group(skip))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct AccessOptions {
    /// Threads to work on [default: one for each core]
    #[cfg_attr(feature = "clap", arg(short, long, value_name = "N", help_heading = RUNNING))]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Let links, external storage and virtual datasets leave their file's folder
    #[cfg_attr(feature = "clap", arg(long, help_heading = RUNNING))]
    pub(crate) allow_outside: bool,
    /// Map large files into memory
    #[cfg_attr(feature = "clap", arg(skip))]
    pub(crate) memory_map: bool,
    /// Decoded chunks to keep for each open file
    #[cfg_attr(feature = "clap", arg(skip))]
    pub(crate) chunk_cache: Option<Size>,

    /// Reach S3 at this URL
    #[cfg_attr(feature = "clap", arg(long, value_name = "URL", help_heading = REMOTE))]
    pub(crate) endpoint_url: Option<String>,
    /// Sign S3 requests for this region
    #[cfg_attr(feature = "clap", arg(long, help_heading = REMOTE))]
    pub(crate) region: Option<String>,
    /// Take credentials from this AWS profile
    #[cfg_attr(feature = "clap", arg(long, help_heading = REMOTE))]
    pub(crate) profile: Option<String>,
    /// Read buckets with no credentials
    #[cfg_attr(feature = "clap", arg(long, help_heading = REMOTE))]
    pub(crate) anonymous: bool,
    /// Accept the charges of requester-pays buckets
    #[cfg_attr(feature = "clap", arg(long, help_heading = REMOTE))]
    pub(crate) requester_pays: bool,
    /// Send your token, headers or keys to this host or bucket, though only a set names it
    #[cfg_attr(feature = "clap", arg(long, value_name = "ORIGIN", help_heading = REMOTE))]
    pub(crate) trust: Vec<String>,
    /// Reach the output's S3 at this URL
    #[cfg_attr(feature = "clap", arg(long, value_name = "URL", help_heading = REMOTE))]
    pub(crate) output_endpoint_url: Option<String>,
    /// Sign the output's S3 requests for this region
    #[cfg_attr(feature = "clap", arg(long, value_name = "REGION", help_heading = REMOTE))]
    pub(crate) output_region: Option<String>,
    /// Take the output's credentials from this AWS profile
    #[cfg_attr(feature = "clap", arg(long, value_name = "PROFILE", help_heading = REMOTE))]
    pub(crate) output_profile: Option<String>,
    /// Requests in flight at once
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = REMOTE))]
    pub(crate) connections: Option<NonZeroUsize>,
    /// Times to repeat a request after a passing fault
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = REMOTE))]
    pub(crate) retries: Option<u32>,
    /// How long a request may stall
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS", help_heading = REMOTE))]
    pub(crate) timeout: Option<Seconds>,
    /// Sign S3 requests with these keys
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip_serializing)]
    pub(crate) credentials: Option<Credentials>,
    /// Sign the output's S3 requests with these keys
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip_serializing)]
    pub(crate) output_credentials: Option<Credentials>,
    /// Variables that buckets see over those of the environment
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip_serializing)]
    pub(crate) variables: Vec<(String, String)>,
    /// The same for the output's bucket alone
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip_serializing)]
    pub(crate) output_variables: Vec<(String, String)>,
    /// Object stores of the caller's own
    #[cfg(feature = "remote")]
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub(crate) stores: hdfref_io::Stores,
    /// Send this token with HTTP requests
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip_serializing)]
    pub(crate) bearer_token: Option<String>,
    /// Send these headers with HTTP requests
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip_serializing)]
    pub(crate) headers: Vec<(String, String)>,

    /// Nesting of groups, types, links and virtual datasets
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = LIMITS))]
    pub(crate) max_depth: Option<u64>,
    /// Dimensions of one array
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = LIMITS))]
    pub(crate) max_rank: Option<u64>,
    /// Objects and links in one file
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = LIMITS))]
    pub(crate) max_objects: Option<u64>,
    /// One attribute's value
    #[cfg_attr(feature = "clap", arg(long, value_name = "SIZE", help_heading = LIMITS))]
    pub(crate) max_attribute_size: Option<Size>,
    /// One decoded chunk
    #[cfg_attr(feature = "clap", arg(long, value_name = "SIZE", help_heading = LIMITS))]
    pub(crate) max_chunk_size: Option<Size>,
    /// Bytes of structure visited, for each byte of the file
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = LIMITS))]
    pub(crate) max_work: Option<u64>,
}

impl AccessOptions {
    pub(crate) fn limits(&self) -> Limits {
        let usual = Limits::default();
        Limits {
            max_depth: self.max_depth.unwrap_or(usual.max_depth),
            max_rank: self.max_rank.unwrap_or(usual.max_rank),
            max_objects: self.max_objects.unwrap_or(usual.max_objects),
            max_attribute_size: self.max_attribute_size.map_or(usual.max_attribute_size, |it| it.0),
            max_chunk_size: self.max_chunk_size.map_or(usual.max_chunk_size, |it| it.0),
            max_work: self.max_work.unwrap_or(usual.max_work),
        }
    }

    pub(crate) fn sources(&self) -> SourceOptions {
        let usual = RemoteOptions::default();
        let remote = RemoteOptions {
            endpoint: self.endpoint_url.clone(),
            region: self.region.clone(),
            profile: self.profile.clone(),
            keys: self.credentials.clone().map(|credentials| credentials.0),
            anonymous: self.anonymous,
            requester_pays: self.requester_pays,
            variables: self.variables.clone(),
            output: BucketOptions {
                endpoint: self.output_endpoint_url.clone(),
                region: self.output_region.clone(),
                profile: self.output_profile.clone(),
                keys: self.output_credentials.clone().map(|credentials| credentials.0),
                variables: self.output_variables.clone(),
                ..BucketOptions::default()
            },
            #[cfg(feature = "remote")]
            stores: self.stores.clone(),
            trust: self.trust.clone(),
            bearer_token: self.bearer_token.clone(),
            headers: self.headers.clone(),
            connections: self.connections.map_or(usual.connections, usize::from),
            retries: self.retries.unwrap_or(usual.retries),
            timeout: self.timeout.map_or(usual.timeout, |seconds| seconds.0),
            ..usual
        };
        SourceOptions { map: self.memory_map, remote, ..SourceOptions::default() }
    }
}

impl fmt::Debug for AccessOptions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("AccessOptions").field("limits", &self.limits()).finish_non_exhaustive()
    }
}

/// A time of more than 0.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub(crate) struct Seconds(pub(crate) Duration);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
        time.map(Self).ok_or("expected seconds, more than 0")
    }
}

impl From<Seconds> for f64 {
    fn from(seconds: Seconds) -> Self {
        seconds.0.as_secs_f64()
    }
}

impl FromStr for Seconds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().unwrap_or(0.0).try_into()
    }
}

/// A key, its secret, and perhaps a session token.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Vec<Option<String>>")]
pub(crate) struct Credentials(pub(crate) AwsKeys);

impl TryFrom<Vec<Option<String>>> for Credentials {
    type Error = &'static str;

    fn try_from(parts: Vec<Option<String>>) -> Result<Self, Self::Error> {
        let mut parts = parts.into_iter();
        match (parts.next().flatten(), parts.next().flatten(), parts.next().flatten(), parts.next())
        {
            (Some(id), Some(secret), token, None) => Ok(Self(AwsKeys { id, secret, token })),
            _ => Err("expected (key, secret) or (key, secret, token)"),
        }
    }
}
