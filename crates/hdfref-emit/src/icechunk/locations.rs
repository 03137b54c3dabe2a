//! Our sources as Icechunk's URLs and checksums, and back.

use std::fmt::Write;

use hdfref_core::{Error, Result, Setting, message};
use hdfref_io::location::{self, Cloud};
use hdfref_model::Source;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::format::manifest::Checksum;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/').remove(b':');
const NANOSECONDS: i64 = 1_000_000_000;

fn is_http(text: &str) -> bool {
    matches!(location::scheme(text), Some("http" | "https"))
}

/// The URL by which Icechunk finds the file at `location`.
pub(super) fn url(location: &str) -> Result<String> {
    let refuse = |cause: &str| {
        let prefix = Setting::pair("replace_prefix", "OLD", "NEW");
        let remedy = message!["record it under another URL with ", prefix, ", or write .json"];
        Err(Error::invalid(cause.to_owned()).in_file(location).with_remedy(remedy))
    };
    let (start, path) = match (location.split_once("://"), location::cloud(location)) {
        (Some((_, path)), Some(Cloud::S3)) => ("s3://", path.into()),
        (Some((_, path)), Some(Cloud::Google)) => ("gs://", path.into()),
        (Some((_, path)), Some(Cloud::Azure)) => ("az://", without_account(path)),
        _ if is_http(location) && location.contains('?') => {
            return refuse("Icechunk would drop the query of this URL");
        }
        _ if is_http(location) => return Ok(location.into()),
        _ if location.starts_with('/') => ("file://", location.into()),
        (None, _) if location::is_absolute(location) && !location.starts_with('\\') => {
            ("file:///", location.replace('\\', "/"))
        }
        _ if location.starts_with("file:///") => return Ok(location.into()),
        _ => return refuse("Icechunk reads only absolute paths, HTTP, S3, Google Cloud and Azure"),
    };
    let mut url = String::from(start);
    let _ = write!(url, "{}", utf8_percent_encode(&path, ESCAPED));
    Ok(url)
}

/// `container/key`, from that or from `container@account.host/key`.
fn without_account(path: &str) -> String {
    let (authority, key) = path.split_once('/').unwrap_or((path, ""));
    format!("{}/{key}", authority.split('@').next().unwrap_or(authority))
}

pub(super) fn unescaped(url: &str) -> String {
    percent_decode_str(url).decode_utf8_lossy().into()
}

/// The location of the file at `url`.
pub(super) fn location(url: &str) -> String {
    if is_http(url) {
        return url.into();
    }
    let url = unescaped(url);
    match url.strip_prefix("file://") {
        Some(path) => {
            let on_drive = path.strip_prefix('/').filter(|it| it.get(1..3) == Some(":/"));
            on_drive.unwrap_or(path).into()
        }
        None => url,
    }
}

/// What makes Icechunk refuse any other version of `source` than the one that was indexed.
pub(super) fn checksum(source: &Source) -> Checksum {
    match (&source.etag, source.modified.or(source.not_after())) {
        // No server lets a weak tag satisfy `If-Match`.
        (Some(etag), _) if etag.starts_with("W/") => Checksum::None,
        // Icechunk takes one pair of quotes off, and web servers insist on the pair that is left.
        (Some(etag), _) if is_http(&source.location) => Checksum::Etag(format!("\"{etag}\"")),
        (Some(etag), _) => Checksum::Etag(etag.clone()),
        (None, Some(time)) => {
            let seconds = time.saturating_add(NANOSECONDS - 1).div_euclid(NANOSECONDS).max(1);
            u32::try_from(seconds).map_or(Checksum::None, Checksum::Modified)
        }
        (None, None) => Checksum::None,
    }
}

/// The version of the file at `location` that another writer's `checksum` stands for.
pub(super) fn source(location: String, checksum: &Checksum) -> Source {
    let source = Source { location, ..Source::default() };
    match checksum {
        Checksum::None => source,
        Checksum::Etag(etag) => {
            Source { etag: Some(format!("\"{}\"", etag.trim_matches('"'))), ..source }
        }
        Checksum::Modified(seconds) => {
            source.unmodified_after(i64::from(*seconds).saturating_mul(NANOSECONDS))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_url_reserves_is_escaped_and_comes_back() {
        for (given, spelled) in [
            ("/d/a b#?%41é.nc", "file:///d/a%20b%23%3F%2541%C3%A9.nc"),
            ("s3://b/y=1/a+.nc", "s3://b/y%3D1/a%2B.nc"),
            ("https://h:8/a%20b.nc", "https://h:8/a%20b.nc"),
            ("C:/d/a.nc", "file:///C:/d/a.nc"),
        ] {
            assert_eq!(url(given).unwrap(), spelled);
            assert_eq!(location(spelled), given);
        }
        for refused in ["a.nc", "https://h/get?file=a.nc", "ftp://h/a.nc", r"\\host\share\a.nc"] {
            assert!(url(refused).is_err());
        }
    }
}
