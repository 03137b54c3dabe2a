//! Builds object_store's client for a bucket, with that cloud's usual credentials.

mod aws;
mod aws_keys;
mod aws_profile;
mod azure;
mod crypto;
mod google;
mod service;
mod setup;
mod variables;

use std::sync::Arc;

use hdfref_core::{Error, Result};

pub(super) use self::service::Streamed;
use self::setup::Setup;
pub(super) use self::setup::{CloudStore, Connection, Relocate};
use self::variables::Variables;
use super::transport::Transport;
use crate::BucketOptions;
use crate::location::{self, Cloud};

/// Connects to the bucket at `origin`. Without `granted` options, it is sent no credentials.
pub(super) async fn connect(
    transport: &Arc<Transport>,
    origin: &str,
    granted: Option<&BucketOptions>,
) -> Result<Connection> {
    let bucket = origin.split_once("://").unwrap_or_default().1;
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._@$".contains(&byte);
    if bucket.trim_matches('.').is_empty() || !bucket.bytes().all(is_plain) {
        return Err(Error::invalid("the bucket's name is missing or not valid"));
    }
    let options = granted.cloned().unwrap_or_else(|| transport.options.bucket());
    let variables = Variables::new(&transport.options, &options.variables);
    let setup =
        Setup { transport, origin, bucket, is_granted: granted.is_some(), options, variables };
    match location::cloud(origin) {
        Some(Cloud::S3) => aws::connect(&setup).await,
        Some(Cloud::Google) => google::connect(&setup).await,
        Some(Cloud::Azure) => azure::connect(&setup).await,
        None => Err(Error::unsupported("it lies in no bucket")),
    }
}
