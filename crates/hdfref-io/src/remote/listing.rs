//! Prefixes and wildcards on S3, as the objects they stand for.

use std::sync::Arc;

use glob::Pattern;
use hdfref_core::{Error, ErrorKind, Result};
use percent_encoding::percent_decode_str;

use super::client::{Client, split_s3};
use super::failure::{Attempt, element, text};
use super::pace::spread;
use super::url::escape;
use crate::expand::{MATCHING, bad_pattern, has_wildcards, may_be_data};
use crate::location::file_name;

/// A page of 1,000 keys of the longest length, escaped, is well within this.
const LONGEST_PAGE: u64 = 16 << 20;

impl Client {
    /// The URLs that an `s3://` URL stands for, as [`Sources::expand`](crate::Sources::expand) says.
    pub(crate) fn list(self: &Arc<Self>, url: &str) -> Result<Vec<String>> {
        let (bucket, key) = split_s3(url).unwrap_or_default();
        let keys = if has_wildcards(key) {
            let keys = self.matching(bucket, key)?;
            // Brackets and question marks may be a key's own.
            if keys.is_empty() && !key.contains('*') { vec![key.into()] } else { keys }
        } else if key.is_empty() || key.ends_with('/') {
            self.gather(bucket, key)?
        } else if file_name(key).contains('.') {
            vec![key.into()]
        } else {
            // It may be a prefix or an object, and the right to read one needs no right to list.
            let below = self.gather(bucket, &format!("{key}/")).ok();
            below.filter(|keys| !keys.is_empty()).unwrap_or_else(|| vec![key.into()])
        };
        Ok(keys.iter().map(|key| format!("s3://{bucket}/{key}")).collect())
    }

    /// The data files under `prefix`, or the prefix itself if it is a Parquet reference set.
    fn gather(&self, bucket: &str, prefix: &str) -> Result<Vec<String>> {
        let mut keys = self.entries(bucket, prefix, false)?;
        let below = |key: &'_ str| key.strip_prefix(prefix).unwrap_or_default().to_owned();
        if keys.iter().any(|key| below(key) == ".zmetadata") {
            return Ok(vec![prefix.trim_end_matches('/').into()]);
        }
        keys.retain(|key| below(key).split('/').all(|name| !name.is_empty() && may_be_data(name)));
        Ok(keys)
    }

    /// Descends a level at a time, so that only folders that match are listed.
    fn matching(self: &Arc<Self>, bucket: &str, pattern: &str) -> Result<Vec<String>> {
        let compile = |pattern: &str| Pattern::new(pattern).map_err(|error| bad_pattern(&error));
        let (mut found, mut rest) = (vec![String::new()], pattern.trim_end_matches('/'));
        while !rest.is_empty() {
            let wild = rest.find(['*', '?', '[']).unwrap_or(rest.len());
            let (literal, from_wild) = rest.split_at(wild);
            let deep = from_wild.starts_with("**");
            let level = if deep { None } else { from_wild.find('/') };
            let (step, after) =
                rest.split_at(level.map_or(rest.len(), |slash| wild.saturating_add(slash)));
            let (step, last) = (compile(step)?, after.is_empty());
            let (client, bucket, literal) = (self.clone(), bucket.to_owned(), literal.to_owned());
            let list = move |folder: String| {
                let mut entries = client.entries(&bucket, &format!("{folder}{literal}"), !deep)?;
                entries.retain(|entry| {
                    let name = entry.strip_prefix(&folder).unwrap_or_default();
                    let is_folder = name.ends_with('/');
                    // The prefix itself is listed where a tool has made a marker for the folder.
                    let marker = is_folder && (deep || name == literal);
                    (last || is_folder)
                        && !marker
                        && step.matches_with(name.trim_end_matches('/'), MATCHING)
                });
                Ok(entries)
            };
            found = self.each(found, list)?;
            rest = after.trim_start_matches('/');
        }
        let (folders, mut keys): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|key| key.ends_with('/'));
        let (client, bucket) = (self.clone(), bucket.to_owned());
        keys.extend(self.each(folders, move |folder| client.gather(&bucket, &folder))?);
        Ok(keys)
    }

    fn each(
        &self,
        folders: Vec<String>,
        list: impl Fn(String) -> Result<Vec<String>> + Send + Sync + 'static,
    ) -> Result<Vec<String>> {
        let mut lists = Vec::new();
        spread(folders, self.options.connections, &(), list, |keys| lists.push(keys))?;
        Ok(lists.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// The keys that start with `prefix`. With `one_level`, deeper ones come as their folder.
    fn entries(&self, bucket: &str, prefix: &str, one_level: bool) -> Result<Vec<String>> {
        let delimiter = if one_level { "delimiter=%2F&" } else { "" };
        let (mut entries, mut resume) = (Vec::new(), String::new());
        loop {
            let query = format!(
                "?{resume}{delimiter}encoding-type=url&list-type=2&prefix={}",
                escape(prefix)
            );
            let page =
                || parse_page(&text(self.get_s3(bucket, "", &query, &Vec::new())?, LONGEST_PAGE)?);
            let (page, token) = self.pace.retry(page)?;
            entries.extend(page);
            match token.map(|token| format!("continuation-token={}&", escape(&token))) {
                Some(next) if next == resume => return Err(not_a_listing()),
                Some(next) => resume = next,
                None => return Ok(entries),
            }
        }
    }
}

/// A page's keys and folders, and the token of the next page.
fn parse_page(xml: &str) -> Attempt<(Vec<String>, Option<String>)> {
    let document = roxmltree::Document::parse(xml).map_err(|_| not_a_listing())?;
    let root = document.root_element();
    let token = element(root, "NextContinuationToken");
    let truncated = element(root, "IsTruncated") == Some("true");
    if root.tag_name().name() != "ListBucketResult" || truncated && token.is_none() {
        return Err(not_a_listing().into());
    }
    let escaped = element(root, "EncodingType") == Some("url");
    let entries = root.children().filter_map(|child| match child.tag_name().name() {
        "Contents" => element(child, "Key"),
        "CommonPrefixes" => element(child, "Prefix"),
        _ => None,
    });
    let unescape =
        |key: &str| percent_decode_str(&key.replace('+', " ")).decode_utf8_lossy().into();
    let entries = entries.map(|key| if escaped { unescape(key) } else { key.into() }).collect();
    Ok((entries, token.filter(|_| truncated).map(Into::into)))
}

fn not_a_listing() -> Error {
    Error::new(ErrorKind::Io, "the server's reply is not an S3 listing")
        .with_remedy("check the endpoint")
}
