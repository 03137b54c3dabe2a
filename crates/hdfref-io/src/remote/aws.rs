//! Where a bucket is and who asks for it, from the options, the environment and `~/.aws`.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use hdfref_core::{Error, ErrorKind, Result};

use super::agents::Agents;
use super::roles::{self, Lease};
use super::url::{Url, escape};
use crate::{AwsKeys, RemoteOptions, lock};

/// Temporary keys are renewed this long before they expire.
const RENEW_AHEAD: Duration = Duration::from_secs(300);
/// How long a search for keys is trusted, even if it failed or its keys are about to expire.
const LEAST_TRUST: Duration = Duration::from_secs(10);

pub(super) struct Aws {
    /// The settings of the chosen profile.
    profile: HashMap<String, String>,
    endpoint: Option<Url>,
    region: String,
    /// The regions that S3 has named for buckets elsewhere.
    regions: Mutex<HashMap<String, String>>,
    lease: Mutex<Option<(Instant, Result<Option<Lease>>)>>,
}

impl Aws {
    pub(super) fn new(options: &RemoteOptions) -> Result<Self> {
        let profile = read_profile(options)?;
        let setting = |given: &Option<String>, variables: &[&str], key: &str| {
            given
                .clone()
                .or_else(|| options.variable(variables))
                .or_else(|| profile.get(key).cloned())
        };
        let endpoint = setting(
            &options.endpoint,
            &["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"],
            "endpoint_url",
        );
        let endpoint = endpoint.as_deref().map(Url::parse).transpose();
        let endpoint = endpoint
            .map_err(|_| Error::invalid("the S3 endpoint is not an http:// or https:// URL"))?;
        let region = setting(&options.region, &["AWS_REGION", "AWS_DEFAULT_REGION"], "region");
        let region = region.unwrap_or_else(|| "us-east-1".into());
        Ok(Self { profile, endpoint, region, regions: Mutex::default(), lease: Mutex::default() })
    }

    pub(super) fn region(&self, bucket: &str) -> String {
        lock(&self.regions).get(bucket).unwrap_or(&self.region).clone()
    }

    pub(super) fn relocate(&self, bucket: &str, region: &str) {
        lock(&self.regions).insert(bucket.into(), region.into());
    }

    pub(super) fn url(&self, bucket: &str, key: &str, region: &str) -> Result<Url> {
        let plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        if bucket.is_empty() || escape(bucket) != bucket {
            return Err(Error::invalid("the bucket's name is missing or not valid"));
        }
        let key = key.split('/').map(escape).collect::<Vec<_>>().join("/");
        Url::parse(&match &self.endpoint {
            Some(base) => {
                format!("{}{}/{bucket}/{key}", base.origin(), base.target.trim_end_matches('/'))
            }
            None if bucket.bytes().all(plain) => {
                format!("https://{bucket}.s3.{}/{key}", domain(region))
            }
            // Amazon's certificates do not cover a bucket's name if it has dots.
            None => format!("https://s3.{}/{bucket}/{key}", domain(region)),
        })
    }

    /// The keys to sign with. With none anywhere, requests go unsigned.
    pub(super) fn keys(&self, options: &RemoteOptions, agents: &Agents) -> Result<Option<AwsKeys>> {
        if options.anonymous {
            return Ok(None);
        }
        // The lock is held while searching, so that one thread does it for all.
        let mut held = lock(&self.lease);
        held.take_if(|(found_at, lease)| {
            let soon = |expiry: SystemTime| {
                expiry.duration_since(SystemTime::now()).unwrap_or_default() < RENEW_AHEAD
            };
            let due = lease.as_ref().map_or(true, |lease| {
                lease.as_ref().and_then(|lease| lease.expiry).is_some_and(soon)
            });
            due && found_at.elapsed() > LEAST_TRUST
        });
        let (_, lease) = held.get_or_insert_with(|| {
            let lease = self.search(options, agents);
            (Instant::now(), lease)
        });
        Ok(lease.clone()?.map(|lease| lease.keys))
    }

    fn search(&self, options: &RemoteOptions, agents: &Agents) -> Result<Option<Lease>> {
        let keys = |get: &dyn Fn(&str) -> Option<String>| {
            let (id, secret) = (get("aws_access_key_id")?, get("aws_secret_access_key")?);
            Some(AwsKeys { id, secret, token: get("aws_session_token") })
        };
        let setting = |key: &str| self.profile.get(key).cloned();
        let variable = |key: &str| {
            options.variable(&[&key.to_ascii_uppercase()]).filter(|_| options.profile.is_none())
        };
        let lasting = |keys| Ok(Some(Lease { keys, expiry: None }));
        if let Some(keys) = options.keys.clone().or_else(|| keys(&variable)) {
            return lasting(keys);
        }
        let either = |key: &str| variable(&format!("aws_{key}")).or_else(|| setting(key));
        if let Some((role, token_file)) = either("role_arn").zip(either("web_identity_token_file"))
        {
            return roles::web_identity(options, agents, &role, &token_file, &self.region)
                .map(Some);
        }
        if ["role_arn", "sso_session", "sso_start_url"]
            .iter()
            .any(|key| self.profile.contains_key(*key))
        {
            let error = Error::unsupported("the AWS profile assumes a role or uses single sign-on");
            return Err(error.with_remedy(
                "set the variables that `aws configure export-credentials --format env` prints",
            ));
        }
        match (keys(&setting), setting("credential_process")) {
            (Some(keys), _) => lasting(keys),
            (None, Some(command)) => roles::process(&command).map(Some),
            (None, None) => roles::machine(options, agents),
        }
    }
}

/// What follows a service's name in Amazon's host names.
pub(super) fn domain(region: &str) -> String {
    format!("{region}.amazonaws.com{}", if region.starts_with("cn-") { ".cn" } else { "" })
}

fn read_profile(options: &RemoteOptions) -> Result<HashMap<String, String>> {
    let named = options
        .profile
        .clone()
        .or_else(|| options.variable(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]));
    let name = named.as_deref().unwrap_or("default");
    let files =
        [("AWS_CONFIG_FILE", ".aws/config"), ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials")];
    let (mut settings, mut found) = (HashMap::new(), name == "default");
    for text in files.iter().filter_map(|(variable, usual)| options.settings_file(variable, usual))
    {
        let mut inside = false;
        for line in text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])) {
            if let Some((heading, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']'))
            {
                inside =
                    heading.trim().trim_start_matches("profile ").trim().trim_matches('"') == name;
                found |= inside;
            } else if let Some((key, value)) =
                line.split_once('=').filter(|(_, value)| inside && !value.is_empty())
            {
                settings.insert(key.trim().to_ascii_lowercase(), value.trim().to_owned());
            }
        }
    }
    if !found {
        let cause = format!("there is no AWS profile \"{}\"", name.escape_debug());
        return Err(Error::new(ErrorKind::InvalidInput, cause)
            .with_remedy("check ~/.aws/config and AWS_PROFILE"));
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_are_addressed_as_amazon_expects() {
        let options = RemoteOptions { environment: Some(HashMap::new()), ..Default::default() };
        let aws = Aws::new(&options).unwrap();
        let address = |bucket, region| {
            aws.url(bucket, "a b/c+d.nc", region).map(|url| url.origin() + &url.target)
        };
        assert_eq!(
            address("b", "eu-west-1").unwrap(),
            "https://b.s3.eu-west-1.amazonaws.com/a%20b/c%2Bd.nc"
        );
        assert_eq!(
            address("b.c", "cn-north-1").unwrap(),
            "https://s3.cn-north-1.amazonaws.com.cn/b.c/a%20b/c%2Bd.nc"
        );
        assert!(address("elsewhere#", "eu-west-1").is_err());
    }
}
