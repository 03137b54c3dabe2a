//! Writing below one prefix of a bucket, on conditions, so that a lost reply changes nothing.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use hdfref_core::{Error, ErrorKind, Result};
use http::StatusCode;
use object_store::path::Path;
use object_store::{
    Attribute, Attributes, GetOptions, MultipartUpload, ObjectMeta, ObjectStoreExt, PutMode,
    PutOptions, PutResult, UpdateVersion,
};
use tokio::sync::OnceCell;

use super::bucket::{Bucket, Depth};
use super::client::{Address, Client};
use super::cloud::Streamed;
use super::failure::{Attempt, Failure};
use crate::condition::{Condition, Revision};
use crate::location::{self, Cloud};

/// Requests that one output has under way. Each holds its bytes in memory.
const WIDTH: usize = 16;

pub(crate) struct Prefix {
    client: Arc<Client>,
    /// Its URL ends in `/`.
    address: Address,
    honours_conditions: OnceCell<bool>,
}

impl Prefix {
    pub(crate) fn new(client: Arc<Client>, address: Address) -> Self {
        Self { client, address, honours_conditions: OnceCell::new() }
    }

    pub(crate) fn url(&self, name: &str) -> String {
        format!("{}{name}", self.address.url)
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        self.client.take_warnings()
    }

    async fn locate(&self, name: &str) -> Result<(Arc<Bucket>, Path)> {
        let bucket = self.client.bucket(&self.address).await?;
        let path = bucket.path(&self.url(name))?;
        Ok((bucket, path))
    }

    async fn meta(&self, name: &str) -> Result<Option<ObjectMeta>> {
        let (bucket, path) = &self.locate(name).await?;
        if_present(bucket.call(|store| async move { store.head(path).await }).await)
    }

    /// The version and the size of the object `name`, if there is one.
    pub(crate) async fn head(&self, name: &str) -> Result<Option<(Revision, u64)>> {
        Ok(self.meta(name).await?.map(|meta| (revision(meta.e_tag), meta.size)))
    }

    pub(crate) async fn revision(&self, name: &str) -> Result<Option<Revision>> {
        Ok(self.head(name).await?.map(|(revision, _)| revision))
    }

    /// The version and the bytes of the object `name` from `start` on, if there is one.
    pub(crate) async fn get(&self, name: &str, start: u64) -> Result<Option<(Revision, Bytes)>> {
        let (bucket, path) = &self.locate(name).await?;
        let attempt = || {
            bucket.call(move |store| async move {
                let mut options = GetOptions::new().with_range((start > 0).then_some(start..));
                options.extensions.insert(Streamed);
                let result = store.get_opts(path, options).await?;
                let revision = revision(result.meta.e_tag.clone());
                let chunks: Vec<Bytes> = result.into_stream().try_collect().await?;
                Ok((revision, chunks.concat().into()))
            })
        };
        if_present(self.client.retry(attempt).await)
    }

    /// The objects below the folder `name`, each with its name in there and its time.
    pub(crate) async fn list(&self, name: &str) -> Result<Vec<(String, SystemTime)>> {
        let (bucket, path) = self.locate(name).await?;
        let folder = format!("{path}/");
        let (objects, _) = bucket.list_paths(&folder, Depth::All).await?;
        let below = objects.iter().filter_map(|meta| {
            Some((meta.location.as_ref().strip_prefix(&folder)?.into(), meta.last_modified.into()))
        });
        Ok(below.collect())
    }

    /// Writes the object `name`, and gives its version. None means that `condition` does not hold.
    pub(crate) async fn put(
        &self,
        name: &str,
        bytes: Bytes,
        condition: &Condition,
    ) -> Result<Option<Revision>> {
        let mode = match condition {
            Condition::Always => PutMode::Overwrite,
            Condition::Unchanged(before) if !self.honours_conditions().await? => {
                if self.revision(name).await? != *before {
                    return Ok(None);
                }
                PutMode::Overwrite
            }
            Condition::Unchanged(None) => PutMode::Create,
            Condition::Unchanged(Some(before)) => match self.version(name, before).await? {
                Some(version) => PutMode::Update(version),
                None => return Ok(None),
            },
        };
        let is_conditional = mode != PutMode::Overwrite;
        match self.put_once(name, bytes.clone(), mode).await {
            // If the reply to our first try was lost, the second conflicts with our own write.
            Err(failure) if is_conditional && is_refusal(&failure) => {
                let now = self.get(name, 0).await?;
                Ok(now.filter(|(_, held)| *held == bytes).map(|(revision, _)| revision))
            }
            outcome => Ok(Some(revision(outcome?.e_tag))),
        }
    }

    /// What the store's condition calls `revision`, unless the object is known to be another.
    async fn version(&self, name: &str, revision: &Revision) -> Result<Option<UpdateVersion>> {
        let e_tag = Some(revision.0.clone());
        let is_google = location::cloud(&self.address.url) == Some(Cloud::Google);
        if !is_google && !self.client.has_own_store(&self.address) {
            return Ok(Some(UpdateVersion { e_tag, version: None }));
        }
        // Google goes by generations, and a store of the user's own may.
        let now = self.meta(name).await?.filter(|meta| meta.e_tag == e_tag);
        Ok(now.map(|meta| UpdateVersion { e_tag, version: meta.version }))
    }

    async fn put_once(&self, name: &str, bytes: Bytes, mode: PutMode) -> Attempt<PutResult> {
        let (bucket, path) = &self.locate(name).await?;
        let options = PutOptions { mode, attributes: self.attributes(), ..PutOptions::default() };
        let put = bucket.call(|store| {
            let (bytes, options) = (bytes.clone(), options.clone());
            async move { store.put_opts(path, bytes.into(), options).await }
        });
        put.await
    }

    /// Google would let caches serve a replaced public object for an hour.
    fn attributes(&self) -> Attributes {
        let is_ours = !self.client.has_own_store(&self.address);
        is_ours.then_some((Attribute::CacheControl, "no-cache")).into_iter().collect()
    }

    /// Finds out once, on an object of its own, whether the store refuses what it should.
    async fn honours_conditions(&self) -> Result<bool> {
        let probe = || async {
            let name = format!("{}.probe", unique_name());
            let first = self.put_once(&name, "1".into(), PutMode::Overwrite).await?;
            let is_refused = async |mode| match self.put_once(&name, "2".into(), mode).await {
                Err(failure) if is_refusal(&failure) => Ok(true),
                Err(failure) if failure.status != Some(StatusCode::NOT_IMPLEMENTED) => {
                    Err(failure.error)
                }
                _ => Ok(false),
            };
            let other = UpdateVersion {
                e_tag: Some("\"0x1\"".into()),
                version: first.version.map(|_| "1".into()),
            };
            let both = async {
                Ok(is_refused(PutMode::Create).await? && is_refused(PutMode::Update(other)).await?)
            };
            let honours: Result<bool> = both.await;
            let _ = self.delete(vec![name.clone()]).await;
            if matches!(honours, Ok(false)) {
                self.client.warn(format!(
                    "{} ignores conditional writes, so of two runs that write one output at once, \
                     one may undo the other's work",
                    self.address.url
                ));
            }
            honours
        };
        self.honours_conditions.get_or_try_init(probe).await.copied()
    }

    pub(crate) async fn start_upload(&self, name: &str) -> Result<Box<dyn MultipartUpload>> {
        let (bucket, path) = &self.locate(name).await?;
        let start = bucket.call(|store| async move {
            store.put_multipart_opts(path, self.attributes().into()).await
        });
        Ok(start.await?)
    }

    pub(crate) async fn delete(&self, names: Vec<String>) -> Result<()> {
        let delete = |name: String| async move {
            let (bucket, path) = &self.locate(&name).await?;
            if_present(bucket.call(|store| async move { store.delete(path).await }).await)
        };
        each(names, delete).await.map(drop)
    }
}

/// `work` done for each of `items`, several at once. The results are in order.
pub(crate) async fn each<I, T, F: Future<Output = Result<T>>>(
    items: Vec<I>,
    work: impl FnMut(I) -> F,
) -> Result<Vec<T>> {
    stream::iter(items).map(work).buffered(WIDTH).try_collect().await
}

/// A hidden name that no other run has.
pub(crate) fn unique_name() -> String {
    let random = RandomState::new().hash_one((std::process::id(), SystemTime::now()));
    format!(".hdfref-{random:016x}")
}

pub(crate) fn store_error(error: object_store::Error) -> Error {
    Failure::from(error).error
}

fn if_present<T>(outcome: Attempt<T>) -> Result<Option<T>> {
    match outcome {
        Err(failure) if failure.error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => Ok(Some(outcome?)),
    }
}

/// Azure refuses a create with 409, and S3 the update of what is gone with 404.
fn is_refusal(failure: &Failure) -> bool {
    matches!(failure.status.map(|status| status.as_u16()), Some(304 | 404 | 409 | 412))
}

/// In a bucket, an object's revision is its ETag.
fn revision(etag: Option<String>) -> Revision {
    Revision(etag.unwrap_or_default())
}
