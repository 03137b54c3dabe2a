//! Temporary AWS keys: from a command, a web identity, a container's role or an instance's.

use std::net::IpAddr;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use hdfref_core::{Error, ErrorKind, Result, message};

use super::agents::{Agents, impatient_agent};
use super::aws::domain;
use super::failure::{Attempt, Refusal, Response, element, text};
use super::url::{Url, escape};
use crate::{AwsKeys, RemoteOptions};

const INSTANCE_SERVICE: &str = "http://169.254.169.254";
/// The agents of ECS and of EKS.
const CONTAINER_HOSTS: [&str; 3] = ["169.254.170.2", "169.254.170.23", "fd00:ec2::23"];

#[derive(Clone)]
pub(super) struct Lease {
    pub(super) keys: AwsKeys,
    pub(super) expiry: Option<SystemTime>,
}

impl Lease {
    fn from_fields(field: impl Fn(&str) -> Option<String>) -> Attempt<Self> {
        let (id, secret) = field("AccessKeyId")
            .zip(field("SecretAccessKey"))
            .ok_or_else(|| Error::invalid("its reply holds none"))?;
        let token = field("SessionToken").or_else(|| field("Token"));
        let expiry = field("Expiration").and_then(|time| humantime::parse_rfc3339(&time).ok());
        Ok(Self { keys: AwsKeys { id, secret, token }, expiry })
    }

    fn from_json(json: &[u8]) -> Attempt<Self> {
        let json: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
        Self::from_fields(|name| Some(json.get(name)?.as_str()?.into()))
    }
}

/// Runs a profile's `credential_process`.
pub(super) fn process(command: &str) -> Result<Lease> {
    let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    let output = Command::new(shell).args([flag, command]).stderr(Stdio::inherit()).output();
    let lease = match output {
        Ok(output) if output.status.success() => Lease::from_json(&output.stdout),
        Ok(output) => Err(Error::invalid(output.status.to_string()).into()),
        Err(error) => Err(crate::io_error(&error).into()),
    };
    from("the profile's credential_process", lease)
}

pub(super) fn web_identity(
    options: &RemoteOptions,
    agents: &Agents,
    role: &str,
    token_file: &str,
    region: &str,
) -> Result<Lease> {
    let exchange = || {
        let service = options.variable(&["AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"]);
        let service = service.unwrap_or_else(|| format!("https://sts.{}", domain(region)));
        let name = options.variable(&["AWS_ROLE_SESSION_NAME"]).unwrap_or_else(|| "hdfref".into());
        let [role, name, token] = [role, &name, &read_token(token_file)?].map(escape);
        let query = format!("RoleArn={role}&RoleSessionName={name}&WebIdentityToken={token}");
        let url = Url::parse(&format!(
            "{service}?Action=AssumeRoleWithWebIdentity&Version=2011-06-15&{query}"
        ))?;
        let reply = body(agents.get(options, &url, &Vec::new())?)?;
        let xml = roxmltree::Document::parse(&reply).ok();
        Lease::from_fields(|name| Some(element(xml.as_ref()?.root(), name)?.into()))
    };
    from("the web identity", exchange())
}

/// The keys of the container's role, or else of the instance's, if there is either.
pub(super) fn machine(options: &RemoteOptions, agents: &Agents) -> Result<Option<Lease>> {
    let [ecs, ..] = CONTAINER_HOSTS;
    let relative = options.variable(&["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"]);
    let relative = relative.map(|path| format!("http://{ecs}/{}", path.trim_start_matches('/')));
    if let Some(address) =
        relative.or_else(|| options.variable(&["AWS_CONTAINER_CREDENTIALS_FULL_URI"]))
    {
        return from("the container's role", container(options, agents, &address)).map(Some);
    }
    let disabled = options.variable(&["AWS_EC2_METADATA_DISABLED"]);
    if disabled.is_some_and(|value| !value.eq_ignore_ascii_case("false")) {
        return Ok(None);
    }
    // Most machines have no such service, and that is no error.
    Ok(instance(options).ok())
}

fn container(options: &RemoteOptions, agents: &Agents, address: &str) -> Attempt<Lease> {
    let url = Url::parse(address)?;
    let token = match options.variable(&["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"]) {
        Some(path) => Some(read_token(&path)?),
        None => options.variable(&["AWS_CONTAINER_AUTHORIZATION_TOKEN"]),
    };
    let loopback =
        url.host() == "localhost" || url.host().parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let reply = if url.secure {
        agents.get(
            options,
            &url,
            &token.map(|token| ("authorization".into(), token)).into_iter().collect(),
        )?
    } else if loopback || CONTAINER_HOSTS.contains(&url.host()) {
        let request = impatient_agent(options).get(address);
        token
            .iter()
            .fold(request, |request, token| request.header("authorization", token))
            .call()?
    } else {
        return Err(Error::invalid("its address is neither local nor under TLS").into());
    };
    Lease::from_json(body(reply)?.as_bytes())
}

fn instance(options: &RemoteOptions) -> Attempt<Lease> {
    let service = options.variable(&["AWS_EC2_METADATA_SERVICE_ENDPOINT"]);
    let service = service.as_deref().unwrap_or(INSTANCE_SERVICE).trim_end_matches('/');
    if Url::parse(service)?.secure {
        return Err(Error::invalid("the metadata service speaks plain HTTP").into());
    }
    let agent = impatient_agent(options);
    let request = agent.put(format!("{service}/latest/api/token"));
    let token = body(request.header("x-aws-ec2-metadata-token-ttl-seconds", "60").send_empty()?)?;
    let get = |role: &str| {
        let request =
            agent.get(format!("{service}/latest/meta-data/iam/security-credentials/{role}"));
        body(request.header("x-aws-ec2-metadata-token", token.trim()).call()?)
    };
    Lease::from_json(get(get("")?.trim())?.as_bytes())
}

fn read_token(path: &str) -> Result<String> {
    let token = std::fs::read_to_string(path).map(|token| token.trim().into());
    token.map_err(|error| Error::invalid(format!("{path}: {error}")))
}

fn body(response: Response) -> Attempt<String> {
    if response.status().is_success() {
        text(response, 1 << 20)
    } else {
        Err(Refusal::read(response).into_failure(""))
    }
}

fn from(provider: &str, lease: Attempt<Lease>) -> Result<Lease> {
    lease.map_err(|failure| {
        let cause =
            message!["no AWS credentials came from ", provider, ": ", failure.error.cause()];
        Error::new(ErrorKind::PermissionDenied, cause).with_remedy("mend that, or read anonymously")
    })
}
