//! Paths and URLs as text. Windows paths are understood on every platform.

use std::fs;
use std::path::{Component, Path, PathBuf};

use hdfref_core::{Error, ErrorKind, Locate, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::{io_error, query};

/// Everything but RFC 3986's unreserved characters.
pub(crate) const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A service that keeps objects in buckets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cloud {
    /// Amazon's S3, or a service like it.
    S3,
    /// Google Cloud Storage.
    Google,
    /// Azure Blob Storage.
    Azure,
}

/// The service whose bucket `text` lies in, if it lies in one.
pub fn cloud(text: &str) -> Option<Cloud> {
    match &*scheme(text)?.to_ascii_lowercase() {
        "s3" | "s3a" => Some(Cloud::S3),
        "gs" | "gcs" => Some(Cloud::Google),
        "az" | "abfs" | "abfss" => Some(Cloud::Azure),
        _ => None,
    }
}

/// Whether `text` is the URL of a bucket, or of something in one.
pub fn is_bucket(text: &str) -> bool {
    cloud(text).is_some()
}

/// Whether `url` names an Azure account's host, and not only a container of the user's own.
pub(crate) fn is_azure_account(url: &str) -> bool {
    cloud(url) == Some(Cloud::Azure) && split_root(url).0.contains('@')
}

/// The scheme with the host and port, or with the bucket, in one spelling.
pub fn origin(url: &str) -> Option<String> {
    let clean = recordable(url);
    let (scheme, rest) = clean.split_once("://").filter(|_| is_remote(url))?;
    let (scheme, authority) = (scheme.to_ascii_lowercase(), rest.split(['/', '?']).next()?);
    let host = match &*scheme {
        "http" => authority.strip_suffix(":80").unwrap_or(authority).to_ascii_lowercase(),
        "https" => authority.strip_suffix(":443").unwrap_or(authority).to_ascii_lowercase(),
        _ => authority.into(),
    };
    Some(format!("{scheme}://{host}"))
}

/// The scheme of a URL. A drive letter is none.
pub fn scheme(text: &str) -> Option<&str> {
    let (scheme, _) = text.split_once(':').filter(|(_, rest)| rest.starts_with("//"))?;
    let valid = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.chars().all(|next| next.is_ascii_alphanumeric() || "+-.".contains(next));
    (valid && scheme.len() > 1).then_some(scheme)
}

/// Whether `text` is a URL other than a `file://` one.
pub fn is_remote(text: &str) -> bool {
    scheme(text).is_some_and(|scheme| !scheme.eq_ignore_ascii_case("file"))
}

/// Whether `text` means the same in any working directory.
pub fn is_absolute(text: &str) -> bool {
    !split_root(text).0.is_empty()
}

/// The last part of a path or URL, without any query.
pub fn file_name(location: &str) -> &str {
    let separators = separators(location);
    let path = without_query(location).trim_end_matches(separators);
    path.rsplit(separators).next().unwrap_or(path)
}

/// Where the file at `location` really lies, whatever symbolic links lead to it.
pub fn real(location: &str) -> String {
    let path = (!is_remote(location)).then(|| std::fs::canonicalize(location).ok()).flatten();
    path.and_then(|path| path.into_os_string().into_string().ok())
        .unwrap_or_else(|| location.into())
}

/// A path or `file://` URL as an absolute path. Other URLs come back as they are.
pub fn absolute(text: &str) -> Result<String> {
    if is_remote(text) {
        return Ok(text.into());
    }
    let path = file_url_path(text).unwrap_or_else(|| text.into());
    // The npm package has no file system or working folder: its host opens files by these names.
    if cfg!(all(target_family = "wasm", target_os = "unknown")) {
        return Ok(text.into());
    }
    let path = std::path::absolute(path).map_err(|error| io_error(&error)).in_file(text)?;
    // A `..` may follow a symbolic link, so only the file system can take it out.
    let climbed =
        path.ancestors().find(|up| up.components().next_back() == Some(Component::ParentDir));
    let direct =
        climbed.and_then(|up| Some(fs::canonicalize(up).ok()?.join(path.strip_prefix(up).ok()?)));
    path_text(direct.unwrap_or(path))
}

/// A path as the text that references need.
pub fn path_text(path: PathBuf) -> Result<String> {
    path.into_os_string().into_string().map_err(|name| {
        let error = Error::invalid("the path is not UTF-8, so no reference can name it");
        error.in_file(&name.to_string_lossy()).with_remedy("rename it")
    })
}

/// The path that a `file://` URL names.
pub(crate) fn file_url_path(text: &str) -> Option<String> {
    scheme(text).filter(|scheme| scheme.eq_ignore_ascii_case("file"))?;
    let (_, rest) = text.split_once("://")?;
    let rest = rest.strip_prefix("localhost").filter(|path| path.starts_with('/')).unwrap_or(rest);
    let path = rest.strip_prefix('/').filter(|path| has_drive(path)).unwrap_or(rest);
    // fsspec puts paths after `file://` as they are, where everything else escapes them.
    let literal = path.contains('%') && Path::new(path).exists();
    Some(if literal { path.into() } else { percent_decode_str(path).decode_utf8_lossy().into() })
}

/// `url` as it may be shown and saved: without credentials, signature or fragment.
///
/// Query parameters that only say which object is meant are kept.
pub fn recordable(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://").filter(|_| is_remote(url)) else {
        return url.into();
    };
    // In Azure's URLs, what stands before an `@` is the container.
    let rest = if cloud(url) == Some(Cloud::Azure) { rest } else { split_credentials(rest).1 };
    if !is_http(url) {
        return format!("{scheme}://{rest}");
    }
    let rest = rest.split('#').next().unwrap_or(rest);
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let pairs = query::public(query);
    let mark = if pairs.is_empty() { "" } else { "?" };
    format!("{scheme}://{path}{mark}{}", pairs.join("&"))
}

/// Splits what follows `://` into `user:password`, if any, and the rest.
pub(crate) fn split_credentials(rest: &str) -> (Option<&str>, &str) {
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    // What is no port must be a password, pasted with a `/`, `?` or `#` unescaped.
    let cut_short = authority.rsplit_once(':').is_some_and(|(host, port)| {
        !host.starts_with('[') && !port.bytes().all(|digit| digit.is_ascii_digit())
    });
    let at = authority.rfind('@').or_else(|| rest.find('@').filter(|_| cut_short));
    match at.and_then(|at| rest.split_at_checked(at)) {
        Some((credentials, rest)) => (Some(credentials), rest.trim_start_matches('@')),
        None => (None, rest),
    }
}

/// Where `name`, found inside the file at `base`, points.
///
/// Unless `allow_outside`, that must be within the file's folder, even after symbolic links. If it
/// is not, the error's kind is `PermissionDenied`, and the caller adds its own remedy.
pub fn resolve(base: &str, name: &str, allow_outside: bool) -> Result<String> {
    let base = file_url_path(base).unwrap_or_else(|| base.into());
    let mut folder = Parts::of(without_query(&base));
    folder.names.pop();
    let target = if is_absolute(name) {
        Parts::of(&file_url_path(name).unwrap_or_else(|| name.into()))
    } else if is_http(&base) {
        let escaped: Vec<_> =
            name.split('/').map(|part| utf8_percent_encode(part, RESERVED).to_string()).collect();
        folder.clone().descend(&escaped.join("/"))
    } else {
        folder.clone().descend(name)
    };
    // On Windows, `C:name` and `\name` start from a drive and not from the folder.
    let drive_relative = folder.separators.contains(&'\\')
        && !is_absolute(name)
        && (name.contains(':') || name.starts_with('\\'));
    let location = target.text();
    if allow_outside
        || !drive_relative && folder.holds(&target) && !links_out(&folder.text(), &location)
    {
        return Ok(location);
    }
    let name = recordable(name);
    let cause = format!("it names \"{}\", which lies outside its folder", name.escape_debug());
    Err(Error::new(ErrorKind::PermissionDenied, cause))
}

/// Whether `path` goes up a folder. A server would decode `%2e%2e` after we have looked.
pub(crate) fn climbs(path: &str) -> bool {
    percent_decode_str(path).decode_utf8_lossy().split(['/', '\\']).any(|part| part == "..")
}

fn links_out(folder: &str, target: &str) -> bool {
    let real = |path| fs::canonicalize(path).ok();
    Path::new(target).is_absolute()
        && real(target).is_some_and(|target| real(folder).is_none_or(|up| !target.starts_with(up)))
}

/// A location taken apart, with `.` and `..` worked out.
#[derive(Clone)]
struct Parts {
    root: String,
    names: Vec<String>,
    separators: &'static [char],
}

impl Parts {
    fn of(location: &str) -> Self {
        let (root, path) = split_root(location);
        Self { root: root.into(), names: Vec::new(), separators: separators(location) }
            .descend(path)
    }

    fn descend(mut self, path: &str) -> Self {
        for name in path.split(self.separators) {
            match name {
                "" | "." => {}
                ".." if self.names.last().is_some_and(|last| last != "..") => {
                    drop(self.names.pop())
                }
                ".." if !self.root.is_empty() => {}
                name => self.names.push(name.into()),
            }
        }
        self
    }

    fn holds(&self, other: &Self) -> bool {
        let fold = |root: &str| root.replace('\\', "/").to_ascii_lowercase();
        fold(&self.root) == fold(&other.root)
            && other
                .names
                .strip_prefix(&*self.names)
                .is_some_and(|rest| !rest.iter().any(|name| climbs(name)))
    }

    fn text(&self) -> String {
        let separator = if self.root.ends_with('\\') { "\\" } else { "/" };
        format!("{}{}", self.root, self.names.join(separator))
    }
}

/// Splits off `/`, `C:\`, `\\server\share\` or `https://host/`. A relative path has no root.
pub(crate) fn split_root(text: &str) -> (&str, &str) {
    let after = |count: usize, separators: &[char]| {
        text.split_inclusive(separators).take(count).map(str::len).sum()
    };
    let length = match text {
        _ if scheme(text).is_some() => after(3, &['/']),
        _ if text.starts_with(r"\\") => after(4, &['/', '\\']),
        _ if has_drive(text) => 3,
        _ => usize::from(text.starts_with('/')),
    };
    text.split_at_checked(length).unwrap_or((text, ""))
}

fn separators(location: &str) -> &'static [char] {
    let windows = has_drive(location) || location.starts_with(r"\\");
    if windows || cfg!(windows) && !is_remote(location) { &['/', '\\'] } else { &['/'] }
}

fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

pub(crate) fn is_http(text: &str) -> bool {
    scheme(text)
        .is_some_and(|found| ["http", "https"].iter().any(|it| it.eq_ignore_ascii_case(found)))
}

fn without_query(location: &str) -> &str {
    if is_http(location) { location.split(['?', '#']).next().unwrap_or(location) } else { location }
}
