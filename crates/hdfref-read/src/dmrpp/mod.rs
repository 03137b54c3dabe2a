//! A DMR++ file as a catalog: OPeNDAP's XML that lists where the chunks of a granule lie.
//!
//! The granule itself is not parsed, nor even opened until a value is read.

mod attributes;
mod chunk;
mod groups;
mod places;
mod storage;
mod xml;

use std::sync::Arc;

use hdfref_core::{Budget, Error, Result, fetch};
use hdfref_io::{Job, Opened};
use hdfref_model::Source;

use crate::catalog::Listing;
use crate::named::OpenOptions;

pub(crate) async fn list(
    job: Job<'_>,
    opened: &dyn Opened,
    source: &Arc<Source>,
    options: OpenOptions,
) -> Result<Listing> {
    let size = opened.size();
    hdfref_core::Limits::check(
        "the size of a DMR++ file",
        size,
        job.limits.max_chunk_size,
        "max_chunk_size",
    )?;
    let bytes = fetch(opened, 0, size).await?;
    // The server declares Latin-1, and passes on whatever bytes the granule has.
    let text = str::from_utf8(&bytes).map_or_else(
        |_| bytes.iter().map(|it| char::from(*it)).collect(),
        std::borrow::Cow::Borrowed,
    );
    let root = xml::parse(&text, job.limits)?;
    if root.tag != "Dataset" {
        return Err(Error::corrupt("its outermost element is not a Dataset"));
    }
    let storage = storage::Reader {
        job,
        places: places::Places::new(job, &source.location, root.get("href"), options)?,
        budget: Budget::new(size, job.limits),
        orders_filters: root.get("version").is_some(),
    };
    groups::list(&root, storage)
}
