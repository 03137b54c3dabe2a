//! One bucket, or a store of the user's own, with its objects named by their URLs.

use std::sync::{Arc, Mutex};

use futures_util::{StreamExt, TryStreamExt};
use hdfref_core::{Error, ErrorKind, Message, Result};
use http::StatusCode;
use object_store::list::PaginatedListOptions;
use object_store::path::Path;
use object_store::{Attribute, GetOptions, ListResult, ObjectMeta, ObjectStore};

use super::cloud::{CloudStore, Connection, Relocate, Streamed};
use super::failure::{Attempt, Failure};
use super::reply::{Ask, Reply};
use crate::{Reach, Stamp, lock};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// Deeper objects come as their folder.
    OneLevel,
    All,
}

/// URLs, of which none ends in `/`.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) objects: Vec<(String, Option<Stamp>)>,
    pub(crate) folders: Vec<String>,
}

#[derive(Clone)]
enum Backend {
    Cloud(Arc<dyn CloudStore>),
    Own(Arc<dyn ObjectStore>),
}

pub(crate) struct Bucket {
    /// Its URL, ending in `/`.
    root: String,
    backend: Mutex<Backend>,
    relocate: Option<Relocate>,
    how_to_get_in: Message,
    pub(super) reach: Mutex<Reach>,
}

impl Bucket {
    pub(super) fn connected(origin: &str, connection: Connection) -> Self {
        let Connection { store, relocate, how_to_get_in, reach } = connection;
        let backend = Mutex::new(Backend::Cloud(store));
        Self { root: format!("{origin}/"), backend, relocate, how_to_get_in, reach: reach.into() }
    }

    pub(super) fn own(root: &str, store: Arc<dyn ObjectStore>) -> Self {
        let (backend, how_to_get_in) =
            (Backend::Own(store).into(), "check the store's credentials".into());
        Self { root: root.into(), backend, relocate: None, how_to_get_in, reach: Mutex::default() }
    }

    fn key<'u>(&self, url: &'u str) -> &'u str {
        url.get(self.root.len()..).unwrap_or_default()
    }

    /// The path of the object at `url`.
    pub(crate) fn path(&self, url: &str) -> Result<Path> {
        let key = self.key(url);
        Path::parse(key).ok().filter(|path| path.as_ref() == key && !key.is_empty()).ok_or_else(
            || {
                Error::unsupported(
                    "the key is empty, or has a control character or an empty, . or .. part",
                )
                .with_remedy("name an object, or give its https:// address")
            },
        )
    }

    /// Runs `operation`, and once more if S3 says that the bucket lies in another region.
    pub(crate) async fn call<T, F: Future<Output = object_store::Result<T>>>(
        &self,
        operation: impl Fn(Arc<dyn ObjectStore>) -> F,
    ) -> Attempt<T> {
        self.with_backend(|backend| match backend {
            Backend::Cloud(store) => operation(store),
            Backend::Own(store) => operation(store),
        })
        .await
    }

    async fn with_backend<T, F: Future<Output = object_store::Result<T>>>(
        &self,
        operation: impl Fn(Backend) -> F,
    ) -> Attempt<T> {
        let backend = lock(&self.backend).clone();
        let failure = match operation(backend).await {
            Ok(value) => return Ok(value),
            Err(error) => Failure::from(error),
        };
        let is_misplaced =
            failure.status.is_some_and(|it| it.is_redirection() || it == StatusCode::BAD_REQUEST);
        let outcome = match (&self.relocate, &failure.region) {
            (Some(relocate), Some(region)) if is_misplaced => {
                let backend = Backend::Cloud(relocate(region)?);
                *lock(&self.backend) = backend.clone();
                lock(&self.reach).region = Some(region.clone());
                operation(backend).await.map_err(Failure::from)
            }
            _ => Err(failure),
        };
        outcome.map_err(|failure| failure.if_denied(&self.how_to_get_in))
    }

    /// One try for an object's bytes.
    pub(super) async fn get(&self, url: &str, ask: &Ask) -> Attempt<Reply> {
        let path = &self.path(url)?;
        let get = |range: Option<std::ops::Range<u64>>| {
            let mut options = GetOptions::new().with_range(range).with_if_match(ask.strong_etag());
            options.extensions.insert(Streamed);
            self.call(move |store| {
                let options = options.clone();
                async move { store.get_opts(path, options).await }
            })
        };
        let (result, is_part) = match get(ask.range.clone()).await {
            // Google does this with objects that it keeps gzipped.
            Err(failure) if failure.status == Some(StatusCode::OK) => (get(None).await?, false),
            outcome => (outcome?, ask.range.is_some()),
        };
        let encoding = result.attributes.get(&Attribute::ContentEncoding);
        let is_unpacked = ask.range.is_some() && !is_part && ask.version.is_none();
        Ok(Reply {
            etag: result.meta.e_tag.clone(),
            modified: result.meta.last_modified.timestamp_nanos_opt().filter(|time| *time != 0),
            size: Some(result.meta.size).filter(|_| !is_unpacked),
            part: is_part.then(|| result.range.clone()),
            encoding: encoding.map(|name| name.to_ascii_lowercase()),
            body: result.into_stream().map_err(Failure::from).boxed(),
        })
    }

    /// What begins with the URL `prefix`, and perhaps its siblings.
    pub(crate) async fn list(&self, prefix: &str, depth: Depth) -> Result<Listing> {
        let (mut listing, url) = (Listing::default(), |path: &Path| format!("{}{path}", self.root));
        let (objects, folders) = self.list_paths(self.key(prefix), depth).await?;
        listing.objects.extend(objects.iter().map(|meta| (url(&meta.location), self.stamp(meta))));
        listing.folders.extend(folders.iter().map(url));
        Ok(listing)
    }

    pub(crate) async fn list_paths(
        &self,
        prefix: &str,
        depth: Depth,
    ) -> Result<(Vec<ObjectMeta>, Vec<Path>)> {
        let (mut objects, mut folders, mut token) = (Vec::new(), Vec::new(), None);
        loop {
            let listed = self.with_backend(|backend| page(backend, prefix, depth, token.clone()));
            let (mut page, next) = listed.await?;
            objects.append(&mut page.objects);
            folders.append(&mut page.common_prefixes);
            match next.filter(|next| !next.is_empty()) {
                None => return Ok((objects, folders)),
                next if next == token => {
                    return Err(Error::new(ErrorKind::Io, "the listing has no end"));
                }
                next => token = next,
            }
        }
    }

    /// What opening the object would say, if the listing tells.
    fn stamp(&self, meta: &ObjectMeta) -> Option<Stamp> {
        let is_cloud = matches!(*lock(&self.backend), Backend::Cloud(_));
        // Azure lists tags without the quotes that it sends them with.
        let quoted = |tag: &String| {
            if is_cloud && !tag.ends_with('"') { format!("\"{tag}\"") } else { tag.clone() }
        };
        let modified = meta.last_modified.timestamp_nanos_opt().filter(|time| *time != 0);
        let etag = meta.e_tag.as_ref().map(quoted);
        let stamp = Stamp { size: meta.size, modified: modified.filter(|_| etag.is_none()), etag };
        Some(stamp).filter(|stamp| stamp.etag.is_some() || stamp.modified.is_some())
    }
}

/// One page of a listing, and the token of the next.
async fn page(
    backend: Backend,
    prefix: &str,
    depth: Depth,
    page_token: Option<String>,
) -> object_store::Result<(ListResult, Option<String>)> {
    let store = match backend {
        Backend::Cloud(store) => {
            let delimiter = (depth == Depth::OneLevel).then_some("/".into());
            let options = PaginatedListOptions { delimiter, page_token, ..Default::default() };
            let page =
                store.list_paginated(Some(prefix).filter(|it| !it.is_empty()), options).await?;
            return Ok((page.result, page.page_token));
        }
        Backend::Own(store) => store,
    };
    let folder = Path::parse(prefix.rsplit_once('/').unwrap_or_default().0)?;
    let all = match depth {
        Depth::OneLevel => store.list_with_delimiter(Some(&folder)).await?,
        Depth::All => {
            let objects = store.list(Some(&folder)).try_collect().await?;
            ListResult { objects, common_prefixes: Vec::new(), extensions: Default::default() }
        }
    };
    Ok((all, None))
}
