//! Google Cloud Storage, with Application Default Credentials.

use std::path::Path;
use std::sync::Arc;

use hdfref_core::Result;
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey as Key};

use super::crypto::Crypto;
use super::service::Purpose;
use super::setup::{Connection, Setup, bad_settings, no_retries, proven};
use crate::location;

const HOW_TO_SIGN: &str =
    "set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`";
const IDENTITIES: [Key; 4] =
    [Key::ApplicationCredentials, Key::BearerToken, Key::ServiceAccount, Key::ServiceAccountKey];

pub(super) async fn connect(setup: &Setup<'_>) -> Result<Connection> {
    let variables = &setup.variables;
    let mut settings: Vec<(Key, String)> =
        variables.settings("GOOGLE_").map(|(key, value)| (key, value.clone())).collect();
    let emulator = variables.get(&["STORAGE_EMULATOR_HOST"]);
    if let Some(host) = variables.get(&["GOOGLE_BASE_URL", "STORAGE_EMULATOR_HOST"]) {
        let scheme = if location::is_http(&host) { "" } else { "http://" };
        settings.push((Key::BaseUrl, format!("{scheme}{}", host.trim_end_matches('/'))));
    }
    let has_identity =
        |settings: &[(Key, String)]| settings.iter().any(|(key, _)| IDENTITIES.contains(key));
    // An emulator gets no identity that the user has not named.
    if !has_identity(&settings) && emulator.is_none() {
        settings.extend(gcloud_login(setup).map(|path| (Key::ApplicationCredentials, path)));
    }
    let may_ask_machine =
        setup.may_ask_machine() && !variables.is_on(&["NO_GCE_CHECK"]) && emulator.is_none();
    let purpose = match has_identity(&settings) {
        _ if !setup.is_granted || setup.is_anonymous("GOOGLE_SKIP_SIGNATURE") => None,
        true => Some(Purpose::SignIn),
        false => may_ask_machine.then_some(Purpose::Machine),
    };
    settings.retain(|(key, _)| purpose.is_some() || !IDENTITIES.contains(key));

    let builder = settings
        .into_iter()
        .fold(GoogleCloudStorageBuilder::new(), |builder, (key, value)| {
            builder.with_config(key, value)
        })
        .with_bucket_name(setup.bucket)
        .with_disable_bulk_delete(true)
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
        None => builder.with_bearer_token("").with_skip_signature(true),
    };
    let endpoint = builder.get_config_value(&Key::BaseUrl);
    let store = builder.with_http_connector(setup.service(Purpose::Objects)).build();
    let mut connection = setup.connection(store.map_err(bad_settings)?, is_signed, HOW_TO_SIGN);
    connection.reach.endpoint = endpoint;
    Ok(connection)
}

/// The file that `gcloud auth application-default login` has written, if any.
fn gcloud_login(setup: &Setup<'_>) -> Option<String> {
    let (home, below) =
        if cfg!(windows) { ("APPDATA", "gcloud") } else { ("HOME", ".config/gcloud") };
    let usual = || Some(format!("{}/{below}", setup.variables.get(&[home])?));
    let folder = setup.variables.get(&["CLOUDSDK_CONFIG"]).or_else(usual)?;
    Some(format!("{folder}/application_default_credentials.json"))
        .filter(|path| Path::new(path).exists())
}
