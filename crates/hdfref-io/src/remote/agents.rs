//! Connections: direct or through a proxy, plain or under TLS.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hdfref_core::{Error, Locate, Result};
use ureq::config::ConfigBuilder;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::typestate::AgentScope;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, NextTimeout, TcpConnector, Transport,
};
use ureq::{Agent, Proxy};

use super::auth::basic;
use super::failure::{Attempt, Response};
use super::url::Url;
use crate::{RemoteOptions, io_error, location};

pub(super) type Headers = Vec<(String, String)>;

const CA_BUNDLES: [&str; 4] =
    ["AWS_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

/// Each kind of connection has its own pool, made when it is first needed.
#[derive(Default)]
pub(super) struct Agents {
    plain: OnceLock<Agent>,
    forwarded: OnceLock<Agent>,
    secure: OnceLock<Result<Agent>>,
    tunnelled: OnceLock<Result<Agent>>,
}

impl Agents {
    /// One GET request. No redirect is followed, and no status is an error.
    pub(super) fn get(
        &self,
        options: &RemoteOptions,
        url: &Url,
        headers: &Headers,
    ) -> Attempt<Response> {
        let address = format!("{}{}", url.origin(), url.target);
        let mut request = match proxy_for(options, url) {
            None if !url.secure => {
                self.plain.get_or_init(|| config(options).build().into()).get(address)
            }
            Some(proxy) if !url.secure => {
                let proxy =
                    Url::parse(&proxy).ok().filter(|proxy| !proxy.secure).ok_or_else(bad_proxy)?;
                let connector = ().chain(TcpConnector::default()).chain(Forwarding(()));
                let new = || {
                    Agent::with_parts(
                        config(options).build(),
                        connector,
                        DefaultResolver::default(),
                    )
                };
                let request =
                    self.forwarded.get_or_init(new).get(format!("{}/{address}", proxy.origin()));
                let request = request.header("host", &url.authority);
                proxy.login.iter().fold(request, |request, login| {
                    request.header("proxy-authorization", basic(login))
                })
            }
            proxy => {
                let pool = if proxy.is_some() { &self.tunnelled } else { &self.secure };
                let agent = pool.get_or_init(|| secure_agent(options, proxy.as_deref()));
                agent.as_ref().map_err(Error::clone)?.get(address)
            }
        };
        for (name, value) in headers {
            request = request.header(name, value);
        }
        Ok(request.call()?)
    }
}

/// For the services on this machine's own link that hand out credentials, or may not be there.
pub(super) fn impatient_agent(options: &RemoteOptions) -> Agent {
    let config = config(options).timeout_connect(Some(Duration::from_secs(1)));
    config.timeout_per_read(Some(Duration::from_secs(2))).build().into()
}

fn config(options: &RemoteOptions) -> ConfigBuilder<AgentScope> {
    let timeout = Some(options.timeout);
    Agent::config_builder()
        .user_agent(concat!("hdfref/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("identity")
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(None)
        .max_idle_connections(options.connections)
        .max_idle_connections_per_host(options.connections)
        .input_buffer_size(64 << 10)
        .output_buffer_size(32 << 10)
        .timeout_connect(timeout)
        .timeout_per_read(timeout)
        .timeout_per_write(timeout)
}

fn secure_agent(options: &RemoteOptions, proxy: Option<&str>) -> Result<Agent> {
    if !graviola::util::is_cpu_supported() {
        return Err(Error::unsupported("this processor lacks instructions that our TLS needs")
            .with_remedy("download the file, or use an x86-64 processor with AVX2 and ADX"));
    }
    let roots = match options.variable(&CA_BUNDLES) {
        Some(path) => read_roots(&path).in_file(&path)?,
        None => RootCerts::WebPki,
    };
    let provider = Arc::new(rustls_graviola::default_provider());
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots);
    let proxy = proxy.map(Proxy::new).transpose().map_err(|_| bad_proxy())?;
    Ok(config(options).tls_config(tls.build()).proxy(proxy).build().into())
}

fn read_roots(path: &str) -> Result<RootCerts> {
    let pem = std::fs::read(path).map_err(|error| io_error(&error))?;
    let certificate =
        |item| if let Ok(PemItem::Certificate(root)) = item { Some(root) } else { None };
    let roots: Vec<_> = parse_pem(&pem).filter_map(certificate).collect();
    if roots.is_empty() {
        return Err(Error::invalid("it is named as a CA bundle, but holds no PEM certificate"));
    }
    Ok(RootCerts::new_with_certs(&roots))
}

/// The proxy that the environment names for `url`, by the rules of curl.
fn proxy_for(options: &RemoteOptions, url: &Url) -> Option<String> {
    let own =
        if url.secure { ["https_proxy", "HTTPS_PROXY"] } else { ["http_proxy", "HTTP_PROXY"] };
    let proxy = options.variable(&own).or_else(|| options.variable(&["all_proxy", "ALL_PROXY"]))?;
    let exempt =
        options.variable(&["no_proxy", "NO_PROXY"]).unwrap_or_default().to_ascii_lowercase();
    let matches = |entry: &str| {
        entry == "*"
            || entry == url.authority
            || url.is_within(entry.trim_start_matches(['*', '.']))
    };
    if exempt.split([',', ' ']).filter(|entry| !entry.is_empty()).any(matches) {
        return None;
    }
    Some(if location::scheme(&proxy).is_some() { proxy } else { format!("http://{proxy}") })
}

fn bad_proxy() -> Error {
    Error::invalid("the proxy variable does not hold the URL of an HTTP proxy")
}

/// Turns `GET /http://host/path` into `GET http://host/path`, as a proxy wants plain requests.
///
/// ureq would open a tunnel instead, which most proxies allow for TLS alone.
#[derive(Debug)]
struct Forwarding<T>(T);

impl<In: Transport> Connector<In> for Forwarding<()> {
    type Out = Forwarding<In>;

    fn connect(
        &self,
        _: &ConnectionDetails<'_>,
        inner: Option<In>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        Ok(inner.map(Forwarding))
    }
}

impl<T: Transport> Transport for Forwarding<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn transmit_output(
        &mut self,
        mut amount: usize,
        timeout: NextTimeout,
    ) -> Result<(), ureq::Error> {
        let request = self.0.buffers().output().get_mut(..amount).unwrap_or_default();
        if request.starts_with(b"GET /http://") {
            request.copy_within("GET /".len().., "GET ".len());
            amount = amount.saturating_sub(1);
        }
        self.0.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.0.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }
}
