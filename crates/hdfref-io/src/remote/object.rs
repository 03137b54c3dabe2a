//! Ranges of one version of an object, whatever the server makes of the request.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::time::UNIX_EPOCH;

use hdfref_core::{Error, ErrorKind, Result};
use tempfile::{NamedTempFile, TempPath};
use ureq::http::StatusCode;

use super::agents::Headers;
use super::client::Client;
use super::failure::{Attempt, Failure, Response, changed, header};
use super::url::Url;
use crate::{Stamp, allocate, length};

/// What opening an object brings with it.
pub(super) enum Content {
    Front(Vec<u8>),
    /// All of it, because the server ignores ranges.
    Whole(TempPath),
}

impl Client {
    /// Learns an object's size and version from a request for its first `front` bytes.
    pub(super) fn open(&self, url: &str, front: u64) -> Result<(Stamp, Content)> {
        self.pace.retry(|| {
            let response = self.get(url, &asking_for(&(0..front)))?;
            let stamp = version(&response);
            let (size, content) = match (response.status(), response.body().content_length()) {
                (StatusCode::RANGE_NOT_SATISFIABLE, _) => (0, Content::Front(Vec::new())),
                (StatusCode::PARTIAL_CONTENT, _) => {
                    let (sent, size) = content_range(&response, &(0..front))?;
                    (size, Content::Front(read_body(response, 0, sent)?))
                }
                (_, Some(size)) if size <= front => {
                    (size, Content::Front(read_body(response, 0, size)?))
                }
                _ => {
                    self.warn_of_no_ranges(url);
                    download(response)?
                }
            };
            Ok((Stamp { size, ..stamp }, content))
        })
    }

    /// The bytes of `range`, if the object is still the version that `stamp` describes.
    pub(super) fn read(&self, url: &str, stamp: &Stamp, range: Range<u64>) -> Result<Vec<u8>> {
        let part = |range: Range<u64>| self.pace.retry(|| self.read_part(url, stamp, &range));
        let mut bytes = part(range.clone())?;
        // A server may send less of a range than was asked.
        while (bytes.len() as u64) < length(&range) {
            bytes.extend(part(range.start.saturating_add(bytes.len() as u64)..range.end)?);
        }
        Ok(bytes)
    }

    /// At least one byte from the start of `range`.
    fn read_part(&self, url: &str, stamp: &Stamp, range: &Range<u64>) -> Attempt<Vec<u8>> {
        let mut headers = asking_for(range);
        // A weak tag never matches, and a bare one is not allowed there.
        let strong = stamp.etag.clone().filter(|etag| etag.starts_with('"'));
        headers.extend(strong.map(|etag| ("if-match".into(), etag)));
        let response = self.get(url, &headers)?;
        let (skipped, sent, size) = match response.status() {
            StatusCode::RANGE_NOT_SATISFIABLE => return Err(changed("it shrank").into()),
            StatusCode::PARTIAL_CONTENT => {
                let (sent, size) = content_range(&response, range)?;
                (0, sent, size)
            }
            _ => {
                if length(range) < stamp.size {
                    self.warn_of_no_ranges(url);
                }
                (range.start, length(range), response.body().content_length().unwrap_or(stamp.size))
            }
        };
        check_unchanged(stamp, &Stamp { size, ..version(&response) })?;
        read_body(response, skipped, sent)
    }

    fn warn_of_no_ranges(&self, url: &str) {
        let server = Url::parse(url).map_or_else(|_| "the S3 endpoint".into(), |url| url.origin());
        self.warn(format!("{server} ignores Range requests, so its files are downloaded whole"));
    }
}

fn asking_for(range: &Range<u64>) -> Headers {
    vec![("range".into(), format!("bytes={}-{}", range.start, range.end.saturating_sub(1)))]
}

/// A stamp with no size.
fn version(response: &Response) -> Stamp {
    let etag = header(response, "etag").map(str::to_owned);
    let modified = header(response, "last-modified").filter(|_| etag.is_none()).and_then(|date| {
        let since_1970 = httpdate::parse_http_date(date).ok()?.duration_since(UNIX_EPOCH).ok()?;
        i64::try_from(since_1970.as_nanos()).ok()
    });
    Stamp { size: 0, modified, etag }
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
fn content_range(response: &Response, asked: &Range<u64>) -> Result<(u64, u64)> {
    let parse = || {
        let (span, size) =
            header(response, "content-range")?.strip_prefix("bytes ")?.split_once('/')?;
        let (first, last) = span.split_once('-')?;
        let [first, last, size] =
            [first, last, size].map(|number| number.trim().parse::<u64>().ok());
        let (sent, size) = (first?..last?.checked_add(1)?, size?);
        let announced = response.body().content_length().unwrap_or(length(&sent));
        let sound = sent.start == asked.start
            && !sent.is_empty()
            && sent.end <= size
            && announced == length(&sent);
        sound.then(|| (length(&sent).min(length(asked)), size))
    };
    parse().ok_or_else(|| {
        Error::new(
            ErrorKind::Io,
            "the server answered with another range than was asked, or no size",
        )
        .with_remedy("download the file and read the copy")
    })
}

fn read_body(response: Response, skipped: u64, length: u64) -> Attempt<Vec<u8>> {
    let mut body = response.into_body().into_reader();
    io::copy(&mut body.by_ref().take(skipped), &mut io::sink())?;
    let mut bytes = allocate(length)?;
    body.by_ref().take(length).read_to_end(&mut bytes)?;
    if (bytes.len() as u64) < length {
        return Err(Failure::passing(format!(
            "the reply was cut after {} of {length} bytes",
            bytes.len()
        )));
    }
    // Meeting the body's end is what returns the connection to the pool.
    let _end = body.read(&mut [0]);
    Ok(bytes)
}

fn download(response: Response) -> Attempt<(u64, Content)> {
    let cannot_keep = |error: io::Error| {
        Error::new(ErrorKind::Io, format!("cannot keep a copy in the temporary folder: {error}"))
            .with_remedy("name one with more room in TMPDIR")
    };
    let mut copy = NamedTempFile::with_prefix("hdfref-").map_err(cannot_keep)?;
    let (mut body, mut buffer, mut size) =
        (response.into_body().into_reader(), vec![0; 64 << 10], 0u64);
    while let count @ 1.. = body.read(&mut buffer)? {
        copy.write_all(buffer.get(..count).unwrap_or_default()).map_err(cannot_keep)?;
        size = size.saturating_add(count as u64);
    }
    Ok((size, Content::Whole(copy.into_temp_path())))
}
