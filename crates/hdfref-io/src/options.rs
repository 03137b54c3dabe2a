//! How sources are read.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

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

/// How HTTP and buckets are reached. What is left unset comes from the usual variables and files.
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
    /// Whether to send buckets no credentials. Outputs are still signed.
    pub anonymous: bool,
    /// Whether to accept the charges of a requester-pays bucket.
    pub requester_pays: bool,
    /// Variables, such as `AZURE_STORAGE_ACCOUNT_NAME`, that buckets see over the environment's.
    pub variables: Vec<(String, String)>,
    /// How the bucket of an output differs from those of the inputs.
    pub output: BucketOptions,
    /// Object stores of the user's own.
    #[cfg(feature = "remote")]
    pub stores: crate::Stores,
    /// Sent to the origin of each HTTP URL that the user names, and to none that only a set, a
    /// link or a redirect names.
    pub bearer_token: Option<String>,
    /// Further headers, sent where the bearer token is.
    pub headers: Vec<(String, String)>,
    /// Origins, such as `https://host` or `s3://bucket`, that get secrets whoever names them. If
    /// any is an HTTP origin, the token and the headers go to no other. `HDFREF_TRUST` adds to it.
    pub trust: Vec<String>,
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
            variables: Vec::new(),
            output: BucketOptions::default(),
            #[cfg(feature = "remote")]
            stores: crate::Stores::default(),
            bearer_token: None,
            headers: Vec::new(),
            trust: Vec::new(),
            connections: 128,
            retries: 8,
            timeout: Duration::from_secs(15),
            environment: None,
        }
    }
}

impl RemoteOptions {
    /// The first of these environment variables that is set and not empty.
    pub(crate) fn variable(&self, names: &[&str]) -> Option<String> {
        let value = |name: &&str| match &self.environment {
            Some(variables) => variables.get(*name).cloned(),
            None => std::env::var(name).ok(),
        };
        let mut values = names.iter().filter_map(value).map(|value| value.trim().to_owned());
        values.find(|value| !value.is_empty())
    }

    /// How buckets are reached, unless one has been granted options of its own.
    pub(crate) fn bucket(&self) -> BucketOptions {
        BucketOptions {
            endpoint: self.endpoint.clone(),
            region: self.region.clone(),
            profile: self.profile.clone(),
            keys: self.keys.clone(),
            anonymous: self.anonymous,
            requester_pays: self.requester_pays,
            variables: self.variables.clone(),
        }
    }
}

#[cfg(feature = "remote")]
impl RemoteOptions {
    /// How an output's bucket is reached: as the inputs' are, but for what is said about it.
    /// A variable `HDFREF_OUTPUT_NAME` says that `NAME` differs.
    pub(crate) fn output_bucket(&self) -> BucketOptions {
        let (mut own, shared) = (self.output.clone(), self.bucket());
        let prefixed = |(name, value): (String, String)| {
            Some((name.strip_prefix("HDFREF_OUTPUT_")?.into(), value))
        };
        own.variables.splice(..0, self.variables().into_iter().filter_map(prefixed));
        let sets = |words: &[&str]| {
            let holds = |name: String| words.iter().any(|word| name.starts_with(word));
            own.variables.iter().any(|(name, _)| holds(name.to_ascii_uppercase()))
        };
        let has_own_profile = own.profile.is_some() || sets(&["AWS_PROFILE"]);
        let is_elsewhere = own.endpoint.is_some() || sets(&["AWS_ENDPOINT"]);
        let is_another =
            is_elsewhere || has_own_profile || own.keys.is_some() || sets(&["AWS_ACCESS_KEY_ID"]);
        let has_own_region = is_elsewhere || sets(&["AWS_REGION", "AWS_DEFAULT_REGION"]);
        let is_another_cloud_user = sets(&["AZURE_", "GOOGLE_"]);
        let inherited =
            shared.variables.into_iter().filter(|_| !is_another && !is_another_cloud_user);
        BucketOptions {
            endpoint: own
                .endpoint
                .or(shared.endpoint.filter(|_| !is_elsewhere && !has_own_profile)),
            region: own.region.or(shared.region.filter(|_| !has_own_region)),
            profile: own.profile.or(shared.profile.filter(|_| !is_another)),
            keys: own.keys.or(shared.keys.filter(|_| !is_another)),
            variables: inherited.chain(own.variables).collect(),
            ..own
        }
    }

    /// All variables of the environment that are text and not empty.
    pub(crate) fn variables(&self) -> std::collections::BTreeMap<String, String> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        let all = self
            .environment
            .clone()
            .unwrap_or_else(|| std::env::vars_os().filter_map(text).collect());
        let trimmed = all.into_iter().map(|(name, value)| (name, value.trim().to_owned()));
        trimmed.filter(|(_, value)| !value.is_empty()).collect()
    }

    /// The text of the file that `variable` names, or else of `usual` in the home folder.
    pub(crate) fn settings_file(&self, variable: &str, usual: &str) -> Option<String> {
        self.text_at(&self.variable(&[variable]).unwrap_or_else(|| format!("~/{usual}")))
    }

    /// The text of the file at `path`, which may begin with `~/`.
    pub(crate) fn text_at(&self, path: &str) -> Option<String> {
        let path = match path.strip_prefix("~/") {
            Some(rest) => format!("{}/{rest}", self.variable(&["HOME", "USERPROFILE"])?),
            None => path.into(),
        };
        let bytes = std::fs::read(path).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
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

/// How one bucket is reached. The fields mean what those of [`RemoteOptions`] do.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BucketOptions {
    /// The URL of an S3 service other than Amazon's.
    pub endpoint: Option<String>,
    /// The S3 region to try first.
    pub region: Option<String>,
    /// The AWS profile.
    pub profile: Option<String>,
    /// Keys to sign S3 requests with.
    pub keys: Option<AwsKeys>,
    /// Whether to send no credentials.
    pub anonymous: bool,
    /// Whether to accept the charges of a requester-pays bucket.
    pub requester_pays: bool,
    /// Variables that it sees over the environment's.
    pub variables: Vec<(String, String)>,
}

/// AWS credentials.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AwsKeys {
    /// The access key id.
    pub id: String,
    /// The secret access key.
    pub secret: String,
    /// The session token of temporary credentials.
    pub token: Option<String>,
}
