//! Ranges of one version of an object, whatever the server makes of the request.

use std::io::{self, Write};
use std::ops::Range;

use flate2::write::MultiGzDecoder;
use futures_util::TryStreamExt;
use hdfref_core::{Error, ErrorKind, Result};
use http::StatusCode;
use tempfile::{NamedTempFile, TempPath};

use super::client::{Address, Client};
use super::failure::{Attempt, Failure, changed};
use super::reply::{Ask, Reply};
use super::transport::Body;
use crate::{Stamp, allocate, length};

/// What opening an object brings with it.
pub(crate) enum Content {
    Front(Vec<u8>),
    /// All of it, because the server ignores ranges or keeps it gzipped.
    Whole(TempPath),
    /// Nothing, because the caller's copy of it is still good.
    Unchanged,
}

impl Client {
    /// Learns an object's size and version from a request for its first `front` bytes. `copied` is
    /// the version that the caller has all of.
    pub(crate) async fn open(
        &self,
        address: &Address,
        front: u64,
        copied: Option<&Stamp>,
    ) -> Result<(Stamp, Content)> {
        let attempt = || async {
            let reply = match self.get(address, &Ask { range: Some(0..front), version: None }).await
            {
                Err(failure) => return self.open_if_empty(address, failure).await,
                Ok(reply) => reply,
            };
            if let Some(stamp) = copied.filter(|it| it.is_strong() && it.etag == reply.etag) {
                return Ok((stamp.clone(), Content::Unchanged));
            }
            if reply.is_gzipped() && reply.part.is_some() {
                drop(reply);
                return download(self.get(address, &Ask::default()).await?).await;
            }
            let (count, size) = match (&reply.part, reply.size) {
                (Some(_), _) => sent(&reply, &(0..front))?,
                (None, _) if reply.is_gzipped() => return download(reply).await,
                (None, Some(size)) if size <= front => (size, size),
                (None, _) => {
                    self.warn_of_no_ranges(address);
                    return download(reply).await;
                }
            };
            Ok((reply.stamp(size), Content::Front(read_body(reply.body, 0, count).await?)))
        };
        Ok(self.retry(attempt).await?)
    }

    /// An empty object has no first byte. A store of the user's own says so in words of its own.
    async fn open_if_empty(
        &self,
        address: &Address,
        failure: Failure,
    ) -> Attempt<(Stamp, Content)> {
        let may_be = failure.status.is_none() && self.has_own_store(address);
        let is_empty = failure.status == Some(StatusCode::RANGE_NOT_SATISFIABLE)
            || may_be
                && self.get(address, &Ask::default()).await.is_ok_and(|it| it.size == Some(0));
        if is_empty { Ok((Stamp::default(), Content::Front(Vec::new()))) } else { Err(failure) }
    }

    /// The bytes of `range`, if the object is still the version that `stamp` describes.
    pub(crate) async fn read(
        &self,
        address: &Address,
        stamp: &Stamp,
        range: Range<u64>,
    ) -> Result<Vec<u8>> {
        let mut bytes = self.retry(|| self.read_part(address, stamp, range.clone())).await?;
        // A server may send less of a range than was asked.
        while (bytes.len() as u64) < length(&range) {
            let rest = range.start.saturating_add(bytes.len() as u64)..range.end;
            bytes.extend(self.retry(|| self.read_part(address, stamp, rest.clone())).await?);
        }
        Ok(bytes)
    }

    /// At least one byte from the start of `range`.
    async fn read_part(
        &self,
        address: &Address,
        stamp: &Stamp,
        range: Range<u64>,
    ) -> Attempt<Vec<u8>> {
        let ask = Ask { range: Some(range.clone()), version: Some(stamp.clone()) };
        let reply = self.get(address, &ask).await.map_err(|failure| match failure.status {
            Some(StatusCode::RANGE_NOT_SATISFIABLE) => changed("it shrank").into(),
            _ => failure,
        })?;
        if reply.is_gzipped() {
            return Err(changed("it is now sent gzipped").into());
        }
        let (skipped, (count, size)) = match reply.part {
            Some(_) => (0, sent(&reply, &range)?),
            None => {
                if length(&range) < stamp.size {
                    self.warn_of_no_ranges(address);
                }
                (range.start, (length(&range), reply.size.unwrap_or(stamp.size)))
            }
        };
        check_unchanged(stamp, &reply.stamp(size))?;
        read_body(reply.body, skipped, count).await
    }

    fn warn_of_no_ranges(&self, address: &Address) {
        let server = crate::location::origin(&address.url).unwrap_or_default();
        self.warn(format!("{server} ignores Range requests, so its files are downloaded whole"));
    }
}

fn check_unchanged(before: &Stamp, now: &Stamp) -> Result<()> {
    // Caches weaken tags as they please.
    let tag = |stamp: &Stamp| Some(stamp.etag.as_ref()?.trim_start_matches("W/").to_owned());
    if before.size != now.size {
        Err(changed(&format!("it had {} bytes and now has {}", before.size, now.size)))
    } else if tag(before).zip(tag(now)).is_some_and(|(before, now)| before != now) {
        Err(changed("it has another ETag"))
    } else if before.modified.zip(now.modified).is_some_and(|(before, now)| before != now) {
        Err(changed("it has another modification time"))
    } else {
        Ok(())
    }
}

/// How many bytes from the start of `asked` a partial reply holds, and the object's size.
fn sent(reply: &Reply, asked: &Range<u64>) -> Result<(u64, u64)> {
    match reply.part.as_ref().zip(reply.size) {
        Some((part, size)) if part.start == asked.start && !part.is_empty() && part.end <= size => {
            Ok((length(part).min(length(asked)), size))
        }
        _ => {
            let cause = "the server answered with another range than was asked, or no size";
            Err(Error::new(ErrorKind::Io, cause).with_remedy("download the file and read the copy"))
        }
    }
}

async fn read_body(mut body: Body, mut skipped: u64, count: u64) -> Attempt<Vec<u8>> {
    let mut bytes = allocate(count)?;
    let clamp = |count: u64, most: usize| usize::try_from(count).map_or(most, |it| it.min(most));
    // While the last chunk lives, hyper takes a new buffer. Otherwise it grows the old one, by a copy.
    let mut chunk;
    while let missing @ 1.. = count.saturating_sub(bytes.len() as u64) {
        chunk = body.try_next().await?.ok_or_else(|| {
            Failure::transient(format!("the reply was cut after {} of {count} bytes", bytes.len()))
        })?;
        skipped = skipped.saturating_sub(chunk.split_to(clamp(skipped, chunk.len())).len() as u64);
        chunk.truncate(clamp(missing, chunk.len()));
        bytes.extend_from_slice(&chunk);
    }
    // Meeting the body's end is what returns the connection to the pool.
    let _end = body.try_next().await;
    Ok(bytes)
}

async fn download(mut reply: Reply) -> Attempt<(Stamp, Content)> {
    let cannot_keep = |error: io::Error| match error.raw_os_error() {
        Some(_) => Error::new(ErrorKind::Io, format!("cannot keep a temporary copy: {error}"))
            .with_remedy("name a folder with more room in TMPDIR"),
        None => Error::corrupt(format!("it is sent as gzip, but does not unpack: {error}")),
    };
    let copy = NamedTempFile::with_prefix("hdfref-").map_err(cannot_keep)?;
    let mut file = copy.as_file();
    let mut gunzip = reply.is_gzipped().then(|| MultiGzDecoder::new(copy.as_file()));
    while let Some(chunk) = reply.body.try_next().await? {
        let written =
            gunzip.as_mut().map_or_else(|| file.write_all(&chunk), |it| it.write_all(&chunk));
        written.map_err(cannot_keep)?;
    }
    gunzip.map(MultiGzDecoder::finish).transpose().map_err(cannot_keep)?;
    let size = file.metadata().map_err(cannot_keep)?.len();
    Ok((reply.stamp(size), Content::Whole(copy.into_temp_path())))
}
