//! Pools of connections: direct or through a proxy, plain or under TLS.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hdfref_core::{Error, Locate, Result};
use reqwest::{ClientBuilder, NoProxy, Proxy, Url};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::{RemoteOptions, io_error};

const CA_BUNDLES: [&str; 4] =
    ["AWS_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];
/// How long a machine that may have no metadata service is given to show one.
const LINK_TIMEOUT: Duration = Duration::from_secs(1);

/// Each pool is made when it is first needed, so plain HTTP works whatever keeps TLS from it.
#[derive(Default)]
pub(super) struct Connections {
    plain: OnceLock<Result<reqwest::Client>>,
    secure: OnceLock<Result<reqwest::Client>>,
    link_local: OnceLock<Result<reqwest::Client>>,
}

impl Connections {
    /// The pool for `url`. A plain one that is `on_this_link` never goes through a proxy.
    pub(super) fn to(
        &self,
        options: &RemoteOptions,
        url: &Url,
        on_this_link: bool,
    ) -> Result<&reqwest::Client> {
        let pool = if url.scheme() == "https" {
            self.secure.get_or_init(|| {
                check_processor()?;
                let bundle = options.variable(&CA_BUNDLES);
                let roots = bundle.map(|path| read_roots(&path).in_file(&path)).transpose()?;
                build(proxied(builder(options, roots)?, options, ["https_proxy", "HTTPS_PROXY"])?)
            })
        } else if on_this_link {
            self.link_local
                .get_or_init(|| build(builder(options, None)?.connect_timeout(LINK_TIMEOUT)))
        } else {
            let names = ["http_proxy", "HTTP_PROXY"];
            self.plain.get_or_init(|| build(proxied(builder(options, None)?, options, names)?))
        };
        pool.as_ref().map_err(Error::clone)
    }
}

/// Fails where graviola would panic.
pub(super) fn check_processor() -> Result<()> {
    if graviola::util::is_cpu_supported() {
        return Ok(());
    }
    Err(Error::unsupported("this processor lacks instructions that our TLS needs")
        .with_remedy("download the file, or use an x86-64 processor with AVX2 and ADX"))
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn builder(options: &RemoteOptions, roots: Option<RootCertStore>) -> Result<ClientBuilder> {
    let built_in = || RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
    let tls =
        rustls::ClientConfig::builder_with_provider(Arc::new(rustls_graviola::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::unsupported(format!("TLS cannot start: {error}")))?
            .with_root_certificates(roots.unwrap_or_else(built_in))
            .with_no_client_auth();
    Ok(reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(concat!("hdfref/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        .pool_max_idle_per_host(options.connections)
        .connect_timeout(options.timeout))
}

fn build(builder: ClientBuilder) -> Result<reqwest::Client> {
    builder.build().map_err(|error| Error::unsupported(format!("HTTP cannot start: {error}")))
}

fn proxied(
    builder: ClientBuilder,
    options: &RemoteOptions,
    names: [&str; 2],
) -> Result<ClientBuilder> {
    let named = options.variable(&names).or_else(|| options.variable(&["all_proxy", "ALL_PROXY"]));
    let exempt = options.variable(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
    let Some(proxy) = named.filter(|_| exempt != "*") else { return Ok(builder) };
    if proxy.starts_with("https:") {
        check_processor()?;
    }
    let proxy = Proxy::all(proxy)
        .map_err(|_| Error::invalid("the proxy variable does not hold the URL of a proxy"))?;
    let exempt = exempt.replace("*.", ".").replace(' ', ",");
    Ok(builder.proxy(proxy.no_proxy(NoProxy::from_string(&exempt))))
}

fn read_roots(path: &str) -> Result<RootCertStore> {
    let pem = std::fs::read(path).map_err(|error| io_error(&error))?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten());
    if roots.is_empty() {
        return Err(Error::invalid("it is named as a CA bundle, but holds no PEM certificate"));
    }
    Ok(roots)
}
