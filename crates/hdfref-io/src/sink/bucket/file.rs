//! One object: a single write if it is small or contested, else an upload in parts.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use hdfref_core::{Error, ErrorKind, Result};
use object_store::MultipartUpload;
use tokio::sync::Mutex;

use super::spool::Spool;
use super::target::Target;
use crate::remote::{Prefix, store_error};
use crate::sink::contract::{Condition, FileDraft, Revision};

const LEAST_PART: u64 = 8 << 20;
/// S3 and Google take no more.
const MOST_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 8;
/// Only a single write can carry a condition, and its bytes are held in memory.
const MOST_IN_ONE_WRITE: u64 = 1 << 30;
/// The bytes by which an upload whose last reply was lost is known again.
const TAIL: u64 = 1 << 20;

pub(super) struct SpooledFile<'a> {
    target: &'a Target<'a>,
    name: String,
    spool: Spool,
}

impl<'a> SpooledFile<'a> {
    pub(super) fn new(target: &'a Target<'a>, name: &str) -> Result<Self> {
        let spool = Spool::new().map_err(|error| target.failed(name, error))?;
        Ok(Self { target, name: name.into(), spool })
    }

    fn upload(&self, name: &str, size: u64) -> Result<()> {
        let (target, object) = (self.target, name.to_owned());
        let prefix = target.prefix.clone();
        let upload = target.run(name, async move { prefix.start_upload(&object).await })?;
        let upload = Arc::new(Upload {
            prefix: target.prefix.clone(),
            name: name.into(),
            spool: self.spool.clone(),
            size,
            parts: Mutex::new(upload),
        });
        let sent = target.run(name, upload.clone().send_parts());
        let outcome = sent.and_then(|()| target.finish(name, upload.clone().complete()));
        if outcome.is_err() {
            Target::tidy(
                async move { upload.parts.lock().await.abort().await.map_err(store_error) },
            );
        }
        outcome
    }
}

impl FileDraft for SpooledFile<'_> {
    fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.spool.write_at(offset, bytes).map_err(|error| self.target.failed(&self.name, error))
    }

    fn publish(self: Box<Self>, name: &str, condition: &Condition) -> Result<()> {
        let size = self.spool.size().map_err(|error| self.target.failed(name, error))?;
        if *condition == Condition::Always && size > LEAST_PART {
            return self.upload(name, size);
        }
        if size > MOST_IN_ONE_WRITE {
            let cause = "it is over 1 GiB, too large to be replaced on condition that no other run has written it";
            let error = Error::new(ErrorKind::Limit, cause).in_file(&self.target.prefix.url(name));
            return Err(error.with_remedy("keep a set of this size as .parquet or .icechunk"));
        }
        let (prefix, spool) = (self.target.prefix.clone(), self.spool.clone());
        let (object, condition) = (name.to_owned(), condition.clone());
        self.target.run(name, async move {
            let written = prefix.put(&object, spool.read(0..size)?, &condition).await?;
            written.map(drop).ok_or_else(Condition::lost_race)
        })
    }
}

struct Upload {
    prefix: Arc<Prefix>,
    name: String,
    spool: Spool,
    size: u64,
    parts: Mutex<Box<dyn MultipartUpload>>,
}

impl Upload {
    async fn send_parts(self: Arc<Self>) -> Result<()> {
        let (mut parts, step) =
            (self.parts.lock().await, LEAST_PART.max(self.size.div_ceil(MOST_PARTS)));
        let send = |index: u64| {
            let start = index.saturating_mul(step);
            let bytes = self.spool.read(start..start.saturating_add(step).min(self.size));
            let sending = bytes.map(|bytes| parts.put_part(bytes.into()));
            async move { sending?.await.map_err(store_error) }
        };
        stream::iter(0..self.size.div_ceil(step))
            .map(send)
            .buffer_unordered(PARTS_AT_ONCE)
            .try_collect()
            .await
    }

    async fn complete(self: Arc<Self>) -> Result<()> {
        let before = match self.prefix.revision(&self.name).await {
            // The right to write an object needs no right to read it.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => None,
            before => before?,
        };
        let Err(error) = self.parts.lock().await.complete().await else { return Ok(()) };
        // If the reply to our first try was lost, the second finds no such upload.
        if self.has_replaced(before).await.unwrap_or(false) {
            Ok(())
        } else {
            Err(store_error(error))
        }
    }

    async fn has_replaced(&self, before: Option<Revision>) -> Result<bool> {
        let now = self.prefix.head(&self.name).await?;
        if now.is_none_or(|(now, size)| size != self.size || Some(now) == before) {
            return Ok(false);
        }
        let start = self.size.saturating_sub(TAIL);
        let tail = self.prefix.get(&self.name, start).await?.map(|(_, bytes)| bytes);
        Ok(tail == Some(self.spool.read(start..self.size)?))
    }
}
