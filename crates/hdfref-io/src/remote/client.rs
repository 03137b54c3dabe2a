//! What one process keeps of the network for one [`Sources`](crate::Sources).

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hdfref_core::Result;

use super::bucket::Bucket;
use super::cloud;
use super::failure::Attempt;
use super::reply::{Ask, Reply};
use super::transport::Transport;
use super::web::Web;
use crate::keyring::Grant;
use crate::{BucketOptions, Reach, RemoteOptions, location, lock};

/// How long a failure to find credentials stands, so that one search serves all who wait for it.
const FAILURE_STANDS: Duration = Duration::from_secs(5);

/// A location, with all that may be used to reach it.
pub(crate) struct Address {
    /// With its signature, if it was given one.
    pub(crate) url: String,
    /// That of its origin.
    pub(crate) grant: Option<Grant>,
}

/// The client, with the id of the process that made it. Until a URL is read, there is none.
#[derive(Default)]
pub(crate) struct Network(Mutex<Option<(u32, Arc<Client>)>>);

impl Network {
    pub(crate) fn client(&self, options: &RemoteOptions) -> Arc<Client> {
        let mut slot = lock(&self.0);
        abandon_if_inherited(&mut slot);
        let new = || (std::process::id(), Arc::new(Client::new(options.clone())));
        slot.get_or_insert_with(new).1.clone()
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        abandon_if_inherited(&mut lock(&self.0));
    }
}

/// A forked child must neither use its parent's connections nor close them.
fn abandon_if_inherited(slot: &mut Option<(u32, Arc<Client>)>) {
    std::mem::forget(slot.take_if(|(maker, _)| *maker != std::process::id()));
}

/// An origin, and the options that it was granted.
type BucketKey = (String, Option<BucketOptions>);
type BucketSlot = tokio::sync::Mutex<Option<(Instant, Result<Arc<Bucket>>)>>;

pub(crate) struct Client {
    transport: Arc<Transport>,
    web: Web,
    buckets: Mutex<HashMap<BucketKey, Arc<BucketSlot>>>,
    /// The warnings not yet shown, and all there have been.
    warnings: Mutex<(Vec<String>, HashSet<String>)>,
}

impl Client {
    fn new(options: RemoteOptions) -> Self {
        let transport = Arc::new(Transport::new(options));
        Self {
            transport,
            web: Web::default(),
            buckets: Mutex::default(),
            warnings: Mutex::default(),
        }
    }

    /// The bucket or the user's store that `address` lies in.
    pub(crate) async fn bucket(&self, address: &Address) -> Result<Arc<Bucket>> {
        if let Some((root, store)) = self.transport.options.stores.serving(&address.url) {
            return Ok(Arc::new(Bucket::own(root, store.clone())));
        }
        let key @ (origin, granted) = &bucket_key(address);
        let slot = lock(&self.buckets).entry(key.clone()).or_default().clone();
        let mut slot = slot.lock().await;
        slot.take_if(|(since, bucket)| bucket.is_err() && since.elapsed() > FAILURE_STANDS);
        if let Some((_, bucket)) = &*slot {
            return bucket.clone();
        }
        let connection = cloud::connect(&self.transport, origin, granted.as_ref()).await;
        let bucket = connection.map(|connection| Arc::new(Bucket::connected(origin, connection)));
        slot.insert((Instant::now(), bucket)).1.clone()
    }

    /// How the bucket of `address` has been reached, if it has.
    pub(crate) fn reach(&self, address: &Address) -> Option<Reach> {
        let slot = lock(&self.buckets).get(&bucket_key(address))?.clone();
        Some(lock(&slot.try_lock().ok()?.as_ref()?.1.as_ref().ok()?.reach).clone())
    }

    pub(super) fn has_own_store(&self, address: &Address) -> bool {
        self.transport.options.stores.serving(&address.url).is_some()
    }

    /// One try for an object's bytes.
    pub(super) async fn get(&self, address: &Address, ask: &Ask) -> Attempt<Reply> {
        if location::is_bucket(&address.url) || self.has_own_store(address) {
            self.bucket(address).await?.get(&address.url, ask).await
        } else {
            self.web.get(&self.transport, &address.url, address.grant.as_ref(), ask).await
        }
    }

    pub(super) async fn retry<T, F: Future<Output = Attempt<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Attempt<T> {
        self.transport.pace.retry(attempt).await
    }

    /// Notes a warning, unless the same one was noted before.
    pub(super) fn warn(&self, warning: String) {
        let (unshown, all) = &mut *lock(&self.warnings);
        if all.insert(warning.clone()) {
            unshown.push(warning);
        }
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings).0)
    }
}

fn bucket_key(address: &Address) -> BucketKey {
    let origin = location::split_root(&address.url).0.trim_end_matches('/');
    (origin.into(), address.grant.as_ref().map(|grant| grant.bucket.clone()))
}
