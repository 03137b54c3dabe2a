//! Azure Blob Storage, as `az://container` of the user's account or `abfs://container@host` of any.

use std::collections::HashMap;
use std::sync::Arc;

use hdfref_core::{Error, Result};
use object_store::azure::{AzureConfigKey as Key, MicrosoftAzureBuilder};

use super::crypto::Crypto;
use super::service::Purpose;
use super::setup::{Connection, Setup, bad_settings, no_retries, proven};

const HOW_TO_SIGN: &str = "set AZURE_STORAGE_ACCOUNT_KEY, AZURE_STORAGE_SAS_TOKEN or \
    AZURE_STORAGE_CONNECTION_STRING, or AZURE_USE_AZURE_CLI=true after `az login`";
/// Settings that belong to one account.
const OF_ONE_ACCOUNT: [Key; 4] = [Key::AccessKey, Key::SasKey, Key::Endpoint, Key::UseEmulator];
const IDENTITIES: [Key; 8] = [
    Key::AccessKey,
    Key::ClientSecret,
    Key::FabricSessionToken,
    Key::FederatedTokenFile,
    Key::SasKey,
    Key::Token,
    Key::UseAzureCli,
    Key::UseEmulator,
];
/// Where Microsoft keeps accounts. No other host gets a token.
const DOMAINS: [&str; 4] =
    ["core.windows.net", "core.chinacloudapi.cn", "core.usgovcloudapi.net", "fabric.microsoft.com"];

pub(super) async fn connect(setup: &Setup<'_>) -> Result<Connection> {
    let mut settings = settings(setup);
    let (container, host) = setup.bucket.split_once('@').unwrap_or((setup.bucket, ""));
    let mut may_sign = setup.is_granted;
    if !host.is_empty() {
        let (account, endpoint) = account_at(host)?;
        match settings.insert(Key::AccountName, account.into()) {
            Some(own) if own == account => may_sign = true,
            Some(_) => settings.retain(|key, _| !OF_ONE_ACCOUNT.contains(key)),
            None => {}
        }
        settings.entry(Key::Endpoint).or_insert(endpoint);
    } else if !settings.contains_key(&Key::AccountName) && !settings.contains_key(&Key::UseEmulator)
    {
        return Err(Error::invalid("nothing says which Azure account the container is in").with_remedy(
            "set AZURE_STORAGE_ACCOUNT_NAME, or write abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/",
        ));
    }
    let purpose = match IDENTITIES.iter().any(|key| settings.contains_key(key)) {
        _ if !may_sign || setup.is_anonymous("AZURE_SKIP_SIGNATURE") => None,
        true => Some(Purpose::SignIn),
        false if settings.contains_key(&Key::MsiEndpoint) => Some(Purpose::Container),
        false => setup.may_ask_machine().then_some(Purpose::Machine),
    };

    let builder = settings
        .into_iter()
        .fold(MicrosoftAzureBuilder::new(), |builder, (key, value)| builder.with_config(key, value))
        .with_container_name(container)
        .with_crypto_provider(Arc::new(Crypto))
        .with_retry(no_retries());
    let credentials = match purpose {
        Some(purpose) => {
            let store = builder.clone().with_http_connector(setup.service(purpose)).build();
            proven(store.map_err(bad_settings)?.credentials().clone(), purpose).await?
        }
        None => None,
    };
    let is_signed = credentials.is_some();
    let builder = match credentials {
        Some(credentials) => builder.with_credentials(credentials),
        None => builder
            .with_credential_type("bearer_token")
            .with_bearer_token_authorization("")
            .with_skip_signature(true),
    };
    let account = builder.get_config_value(&Key::AccountName);
    let store = builder.with_http_connector(setup.service(Purpose::Objects)).build();
    let mut connection = setup.connection(store.map_err(bad_settings)?, is_signed, HOW_TO_SIGN);
    connection.reach.account = account;
    Ok(connection)
}

/// A connection string, over the variables of object_store, over those of the Azure CLI.
fn settings(setup: &Setup<'_>) -> HashMap<Key, String> {
    let variable = |name| setup.variables.get(&[name]);
    let text = variable("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default();
    let field = |name: &str| {
        let mut pairs = text.split(';').filter_map(|pair| pair.trim().split_once('='));
        pairs.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_owned())
    };
    let by_suffix = || {
        let scheme = field("DefaultEndpointsProtocol").unwrap_or_else(|| "https".into());
        Some(format!("{scheme}://{}.blob.{}", field("AccountName")?, field("EndpointSuffix")?))
    };
    let usual = [
        (Key::AccountName, variable("AZURE_STORAGE_ACCOUNT")),
        (Key::AccessKey, variable("AZURE_STORAGE_KEY")),
        (Key::MsiEndpoint, variable("IDENTITY_ENDPOINT")),
    ];
    let from_string = [
        (Key::AccountName, field("AccountName")),
        (Key::AccessKey, field("AccountKey")),
        (Key::SasKey, field("SharedAccessSignature")),
        (Key::Endpoint, field("BlobEndpoint").or_else(by_suffix)),
        (Key::UseEmulator, field("UseDevelopmentStorage")),
    ];
    let given = |(key, value): (Key, Option<String>)| Some((key, value?));
    let mut settings: HashMap<_, _> = usual.into_iter().filter_map(given).collect();
    settings.extend(setup.variables.settings("AZURE_").map(|(key, value)| (key, value.clone())));
    settings.extend(from_string.into_iter().filter_map(given));
    settings.retain(|_, value| !value.eq_ignore_ascii_case("false"));
    settings
}

/// The account and the blob endpoint that a host such as `me.dfs.core.windows.net` stands for.
fn account_at(host: &str) -> Result<(&str, String)> {
    match Vec::from_iter(host.splitn(3, '.')).as_slice() {
        [account, "blob" | "dfs", domain] if DOMAINS.contains(domain) && !account.contains('@') => {
            Ok((account, format!("https://{account}.blob.{domain}")))
        }
        _ => Err(Error::invalid("the URL's host is not that of an Azure storage account")
            .with_remedy("write az://CONTAINER/, and name the service in AZURE_STORAGE_ENDPOINT")),
    }
}
