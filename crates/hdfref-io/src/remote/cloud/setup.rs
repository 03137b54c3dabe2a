//! What connecting to a bucket takes and gives, on any cloud.

use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Message, Result, Setting, message};
use object_store::list::PaginatedListStore;
use object_store::{CredentialProvider, ObjectStore, RetryConfig};

use super::service::{Purpose, Service};
use super::variables::Variables;
use crate::remote::failure::Failure;
use crate::remote::transport::Transport;
use crate::{BucketOptions, Reach};

/// A cloud's store, which unlike others can list by any prefix.
pub(in crate::remote) trait CloudStore: ObjectStore + PaginatedListStore {}

impl<T: ObjectStore + PaginatedListStore> CloudStore for T {}

/// Gives the same bucket's store in another region.
pub(in crate::remote) type Relocate =
    Box<dyn Fn(&str) -> Result<Arc<dyn CloudStore>> + Send + Sync>;

pub(super) type Provider<C> = Arc<dyn CredentialProvider<Credential = C>>;

pub(in crate::remote) struct Connection {
    pub(in crate::remote) store: Arc<dyn CloudStore>,
    pub(in crate::remote) relocate: Option<Relocate>,
    /// The way out when access is denied.
    pub(in crate::remote) how_to_get_in: Message,
    pub(in crate::remote) reach: Reach,
}

pub(super) struct Setup<'s> {
    pub(super) transport: &'s Arc<Transport>,
    pub(super) origin: &'s str,
    pub(super) bucket: &'s str,
    /// Whether the user has named the bucket, or a set of the user's own has.
    pub(super) is_granted: bool,
    pub(super) options: BucketOptions,
    pub(super) variables: Variables,
}

impl Setup<'_> {
    pub(super) fn service(&self, purpose: Purpose) -> Service {
        Service { transport: self.transport.clone(), purpose }
    }

    /// Whether the user wants no credentials sent, by our option or by the cloud's `variable`.
    pub(super) fn is_anonymous(&self, variable: &str) -> bool {
        self.options.anonymous || self.variables.is_on(&[variable])
    }

    /// Whether the machine's metadata service may be asked. All three clouds keep theirs at one
    /// address, so Amazon's switch holds for all.
    pub(super) fn may_ask_machine(&self) -> bool {
        !self.variables.is_on(&["AWS_EC2_METADATA_DISABLED"])
    }

    /// `how_to_sign` says where this cloud's credentials come from.
    pub(super) fn connection(
        &self,
        store: impl CloudStore,
        is_signed: bool,
        how_to_sign: &str,
    ) -> Connection {
        let how_to_get_in = match (is_signed, self.is_granted) {
            (true, _) => message![
                "check that the credentials are current and may do this, and whether the bucket needs ",
                Setting::on("anonymous"),
                " or ",
                Setting::on("requester_pays")
            ],
            (false, true) => format!("the request was anonymous: {how_to_sign}").into(),
            (false, false) => message![
                "the request was anonymous, since only a set names this bucket: if it is yours, pass ",
                Setting::text("trust", self.origin)
            ],
        };
        let reach = Reach { is_anonymous: !is_signed, ..Reach::from(&self.options) };
        Connection { store: Arc::new(store), relocate: None, how_to_get_in, reach }
    }
}

/// The transport does the retrying.
pub(super) fn no_retries() -> RetryConfig {
    RetryConfig { max_retries: 0, ..RetryConfig::default() }
}

pub(super) fn bad_settings(error: object_store::Error) -> Error {
    Error::invalid(format!("the bucket's settings are wrong: {error}"))
}

/// `provider`, once it has given credentials. Most machines have none, which is no error.
pub(super) async fn proven<C>(
    provider: Provider<C>,
    purpose: Purpose,
) -> Result<Option<Provider<C>>> {
    match provider.get_credential().await.map(drop) {
        Ok(()) => Ok(Some(provider)),
        Err(_) if purpose == Purpose::Machine => Ok(None),
        Err(error) => {
            let error = Failure::from(error).error;
            let error = match error.kind() {
                ErrorKind::PermissionDenied => error,
                _ => Error::new(
                    ErrorKind::PermissionDenied,
                    message!["no credentials came: ", error.cause()],
                ),
            };
            Err(error.with_remedy(message!["mend that, or pass ", Setting::on("anonymous")]))
        }
    }
}
