//! S3: where a bucket is and who asks for it, in the order that the AWS CLI looks.

use std::sync::Arc;

use hdfref_core::{Error, Result};
use object_store::StaticCredentialProvider;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key, AwsCredential};
use reqwest::Url;

use super::aws_keys::{Issuer, Renewing};
use super::aws_profile::Profile;
use super::crypto::Crypto;
use super::service::Purpose;
use super::setup::{Connection, Provider, Setup, bad_settings, no_retries, proven};
use crate::remote::connections::is_loopback;
use crate::{AwsKeys, location};

const HOW_TO_SIGN: &str = "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
/// The agents of ECS and of EKS.
const CONTAINER_HOSTS: [&str; 3] = ["169.254.170.2", "169.254.170.23", "[fd00:ec2::23]"];
/// Settings whose keys only the AWS CLI can get.
const FOR_THE_CLI: [&str; 4] = ["role_arn", "sso_session", "sso_start_url", "login_session"];

pub(super) async fn connect(setup: &Setup<'_>) -> Result<Connection> {
    let (profile, variables) = (Profile::read(setup)?, &setup.variables);
    let region = setup
        .options
        .region
        .clone()
        .or_else(|| variables.get(&["AWS_REGION", "AWS_DEFAULT_REGION"]));
    let region = region.or_else(|| profile.get("region")).unwrap_or_else(|| "us-east-1".into());
    let endpoint = setup.options.endpoint.clone().or_else(|| endpoint(setup, &profile, "s3"));
    if endpoint.as_deref().is_some_and(|url| !location::is_http(url) || Url::parse(url).is_err()) {
        return Err(Error::invalid("the S3 endpoint is not an http:// or https:// URL"));
    }
    let is_anonymous = !setup.is_granted || setup.is_anonymous("AWS_SKIP_SIGNATURE");
    let credentials =
        if is_anonymous { None } else { credentials(setup, &profile, &region).await? };

    let is_signed = credentials.is_some();
    let no_keys = || fixed(AwsKeys { id: String::new(), secret: String::new(), token: None });
    let settings =
        variables.settings::<Key>("AWS_").filter(|(key, _)| !matches!(key, Key::S3Endpoint));
    let mut builder = settings
        .fold(AmazonS3Builder::new(), |builder, (key, value)| builder.with_config(key, value))
        .with_bucket_name(setup.bucket)
        .with_credentials(credentials.unwrap_or_else(no_keys))
        .with_skip_signature(!is_signed)
        .with_disable_bulk_delete(true)
        .with_crypto_provider(Arc::new(Crypto))
        .with_http_connector(setup.service(Purpose::Objects))
        .with_retry(no_retries());
    if setup.options.requester_pays {
        builder = builder.with_request_payer(true);
    }
    let is_virtual = profile.get("s3.addressing_style").as_deref() == Some("virtual");
    let (bucket, shown) = (setup.bucket.to_owned(), endpoint.clone());
    let build = move |region: &str| {
        let builder = builder.clone().with_region(region);
        let builder = match &endpoint {
            Some(endpoint) if !is_virtual => builder.with_endpoint(endpoint),
            Some(endpoint) => builder
                .with_endpoint(endpoint.trim_end_matches('/').replacen(
                    "://",
                    &format!("://{bucket}."),
                    1,
                ))
                .with_virtual_hosted_style_request(true),
            None => builder
                .with_endpoint(amazon_url(&bucket, region))
                .with_virtual_hosted_style_request(true),
        };
        builder.build().map_err(bad_settings)
    };
    let mut connection = setup.connection(build(&region)?, is_signed, HOW_TO_SIGN);
    connection.relocate = Some(Box::new(move |region| Ok(Arc::new(build(region)?))));
    (connection.reach.endpoint, connection.reach.region) = (shown, Some(region));
    Ok(connection)
}

fn endpoint(setup: &Setup<'_>, profile: &Profile, service: &str) -> Option<String> {
    let is_ignored = setup.variables.is_on(&["AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"])
        || profile.get("ignore_configured_endpoint_urls").as_deref() == Some("true");
    let own = format!("AWS_ENDPOINT_URL_{}", service.to_ascii_uppercase());
    let named = setup.variables.get(&[&own, "AWS_ENDPOINT_URL"]);
    named.or_else(|| profile.endpoint(service)).filter(|_| !is_ignored)
}

fn amazon_url(bucket: &str, region: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    if bucket.bytes().all(is_plain) {
        format!("https://{bucket}.s3.{}", domain(region))
    } else {
        // Amazon's certificates do not cover a bucket's name if it has dots.
        format!("https://s3.{}/{bucket}", domain(region))
    }
}

/// What follows a service's name in Amazon's host names.
fn domain(region: &str) -> String {
    format!("{region}.amazonaws.com{}", if region.starts_with("cn-") { ".cn" } else { "" })
}

fn fixed(AwsKeys { id, secret, token }: AwsKeys) -> Provider<AwsCredential> {
    Arc::new(StaticCredentialProvider::new(AwsCredential { key_id: id, secret_key: secret, token }))
}

/// With none anywhere, requests go unsigned.
async fn credentials(
    setup: &Setup<'_>,
    profile: &Profile,
    region: &str,
) -> Result<Option<Provider<AwsCredential>>> {
    let keys = |get: &dyn Fn(&str) -> Option<String>| {
        let (id, secret) = (get("aws_access_key_id")?, get("aws_secret_access_key")?);
        Some(AwsKeys {
            id,
            secret,
            token: get("aws_session_token").or_else(|| get("aws_security_token")),
        })
    };
    // Naming a profile passes over the identity in the environment.
    let variable = |key: &str| {
        setup
            .variables
            .get(&[&key.to_ascii_uppercase()])
            .filter(|_| setup.options.profile.is_none())
    };
    let either = |key: &str| variable(&format!("aws_{key}")).or_else(|| profile.get(key));
    let command = |title, words: &[&str]| {
        let is_kept = |(name, _): &(&String, &String)| *name != "AWS_ACCESS_KEY_ID";
        let variables = setup
            .variables
            .all()
            .filter(is_kept)
            .map(|(name, value)| (name.clone(), value.clone()));
        let words = words.iter().map(|word| (*word).into()).collect();
        renewing(Issuer::Command { title, words, variables: variables.collect() })
    };
    let provider = if let Some(keys) = setup.options.keys.clone().or_else(|| keys(&variable)) {
        fixed(keys)
    } else if let Some((role, token_file)) =
        either("role_arn").zip(either("web_identity_token_file"))
    {
        let sts = endpoint(setup, profile, "sts")
            .unwrap_or_else(|| format!("https://sts.{}", domain(region)));
        let session = either("role_session_name").unwrap_or_else(|| "hdfref".into());
        let settings = [
            (Key::RoleArn, role),
            (Key::WebIdentityTokenFile, token_file),
            (Key::StsEndpoint, sts),
            (Key::RoleSessionName, session),
        ];
        built_in(setup, Purpose::SignIn, settings)?
    } else if FOR_THE_CLI.iter().any(|key| profile.get(key).is_some()) {
        let named = format!("--profile={}", profile.name);
        command(
            "the AWS CLI, which this profile needs",
            &["aws", "configure", "export-credentials", "--format=process", &named],
        )
    } else if let Some(keys) = keys(&|key| profile.get(key)) {
        fixed(keys)
    } else if let Some(line) = profile.get("credential_process") {
        let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["/bin/sh", "-c"] };
        command("the profile's credential_process", &[shell, flag, &line])
    } else if let Some(provider) = container(setup)? {
        provider
    } else if setup.may_ask_machine() {
        let address =
            setup.variables.get(&["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_ENDPOINT"]);
        let address = address.map(|url| (Key::MetadataEndpoint, url.trim_end_matches('/').into()));
        return proven(built_in(setup, Purpose::Machine, address)?, Purpose::Machine).await;
    } else {
        return Ok(None);
    };
    proven(provider, Purpose::SignIn).await
}

fn container(setup: &Setup<'_>) -> Result<Option<Provider<AwsCredential>>> {
    let variable = |name: &str| setup.variables.get(&[&format!("AWS_CONTAINER_{name}")]);
    if let Some(path) = variable("CREDENTIALS_RELATIVE_URI") {
        let path = format!("/{}", path.trim_start_matches('/'));
        return built_in(setup, Purpose::Container, [(Key::ContainerCredentialsRelativeUri, path)])
            .map(Some);
    }
    let Some(url) = variable("CREDENTIALS_FULL_URI") else { return Ok(None) };
    let is_safe = |url: Url| {
        url.scheme() == "https"
            || is_loopback(&url)
            || url.host_str().is_some_and(|it| CONTAINER_HOSTS.contains(&it))
    };
    if !Url::parse(&url).is_ok_and(is_safe) {
        return Err(Error::invalid(
            "AWS_CONTAINER_CREDENTIALS_FULL_URI is neither local nor under TLS",
        ));
    }
    Ok(Some(match variable("AUTHORIZATION_TOKEN_FILE") {
        Some(file) => {
            let settings = [
                (Key::ContainerCredentialsFullUri, url),
                (Key::ContainerAuthorizationTokenFile, file),
            ];
            built_in(setup, Purpose::Container, settings)?
        }
        None => {
            let service = setup.service(Purpose::Container);
            renewing(Issuer::Agent { service, url, token: variable("AUTHORIZATION_TOKEN") })
        }
    }))
}

fn renewing(issuer: Issuer) -> Provider<AwsCredential> {
    Arc::new(Renewing::new(issuer))
}

/// The provider that object_store picks for `settings`.
fn built_in(
    setup: &Setup<'_>,
    purpose: Purpose,
    settings: impl IntoIterator<Item = (Key, String)>,
) -> Result<Provider<AwsCredential>> {
    let builder = AmazonS3Builder::new().with_bucket_name(setup.bucket).with_retry(no_retries());
    let builder =
        settings.into_iter().fold(builder, |builder, (key, value)| builder.with_config(key, value));
    let store =
        builder.with_http_connector(setup.service(purpose)).build().map_err(bad_settings)?;
    Ok(store.credentials().clone())
}

#[cfg(test)]
mod tests {
    #[test]
    fn buckets_are_addressed_as_amazon_expects() {
        assert_eq!(super::amazon_url("b", "eu-west-1"), "https://b.s3.eu-west-1.amazonaws.com");
        assert_eq!(
            super::amazon_url("b.c", "cn-north-1"),
            "https://s3.cn-north-1.amazonaws.com.cn/b.c"
        );
    }
}
