//! What another program has to be told to reach a bucket as we do.

/// The settings of a bucket that are no secret.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    /// Whether it is sent no credentials.
    pub is_anonymous: bool,
    /// Its service's URL, unless that is the cloud's own.
    pub endpoint: Option<String>,
    /// Its region, on S3.
    pub region: Option<String>,
    /// The AWS profile that was asked for.
    pub profile: Option<String>,
    /// Whether its charges are accepted.
    pub requester_pays: bool,
    /// Its Azure account.
    pub account: Option<String>,
}

impl From<&crate::BucketOptions> for Reach {
    fn from(options: &crate::BucketOptions) -> Self {
        Self {
            is_anonymous: options.anonymous,
            endpoint: options.endpoint.clone(),
            region: options.region.clone(),
            profile: options.profile.clone(),
            requester_pays: options.requester_pays,
            account: None,
        }
    }
}
