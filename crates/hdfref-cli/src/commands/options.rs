//! Flags as the library's options.

use std::sync::Arc;

use hdfref::internal::io::location;
use hdfref::{CombineOptions, Error, ErrorKind, IndexOptions, OpenOptions, Result, WriteOptions};

use crate::arguments::{Joining, Reading, Taking, Writing};
use crate::terminal::Terminal;

/// Calls a builder's method once for each value of a flag, which may have none.
trait Builder: Sized {
    fn with<T>(self, values: impl IntoIterator<Item = T>, set: impl Fn(Self, T) -> Self) -> Self {
        values.into_iter().fold(self, set)
    }
}

impl<T> Builder for T {}

pub(super) fn open(
    Reading { jobs, allow_outside, remote, limits, .. }: &Reading,
    terminal: &Terminal,
) -> Result<OpenOptions<'static>> {
    let options = OpenOptions::new()
        .memory_map(true)
        .monitor(terminal.clone())
        .allow_outside(*allow_outside)
        .anonymous(remote.anonymous)
        .requester_pays(remote.requester_pays)
        .with(remote.endpoint_url.as_deref(), OpenOptions::s3_endpoint)
        .with(remote.region.as_deref(), OpenOptions::s3_region)
        .with(remote.profile.as_deref(), OpenOptions::s3_profile)
        .with(remote.connections.map(usize::from), OpenOptions::connections)
        .with(remote.retries, OpenOptions::retries)
        .with(remote.timeout, OpenOptions::timeout)
        .with(limits.max_depth, OpenOptions::max_depth)
        .with(limits.max_rank, OpenOptions::max_rank)
        .with(limits.max_objects, OpenOptions::max_objects)
        .with(limits.max_attribute_size, OpenOptions::max_attribute_size)
        .with(limits.max_chunk_size, OpenOptions::max_chunk_size)
        .with(limits.max_work, OpenOptions::max_work);
    Ok(match jobs.map(usize::from) {
        None => options,
        Some(1) => options.single_threaded(),
        Some(jobs) => {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
            options.thread_pool(Arc::new(pool.map_err(|error| {
                Error::new(ErrorKind::Io, format!("cannot start {jobs} threads: {error}"))
            })?))
        }
    })
}

pub(super) fn index(taking: &Taking) -> IndexOptions {
    IndexOptions::new()
        .with(taking.group.as_deref(), IndexOptions::group)
        .with(&taking.keep, |options, pattern| options.keep(pattern))
        .with(&taking.drop, |options, pattern| options.drop(pattern))
        .with(&taking.cache, IndexOptions::cache)
}

pub(super) fn combine(joining: &Joining) -> CombineOptions {
    CombineOptions::new()
        .with(&joining.concat, |options, dimension| options.concat(dimension))
        .with(joining.order_by.as_deref(), CombineOptions::order_by)
        .with(&joining.label, |options, (dimension, source)| options.label(dimension, source))
        .with(&joining.per_file, |options, variable| options.per_file(variable))
        .with(joining.tolerance, CombineOptions::tolerance)
        .with(&joining.assume_same, |options, variable| options.assume_same(variable))
        .with(joining.overlap.as_deref(), CombineOptions::overlap)
        .with(joining.missing.as_deref(), CombineOptions::missing)
        .with(joining.unlabelled.as_deref(), CombineOptions::unlabelled)
}

pub(super) fn write(writing: &Writing) -> Result<WriteOptions> {
    let mut options = WriteOptions::new()
        .skip_unsupported(writing.skip_unsupported)
        .with(writing.zarr, WriteOptions::zarr)
        .with(writing.inline_below, WriteOptions::inline_below)
        .with(writing.max_copy, WriteOptions::max_copy);
    for (old, new) in &writing.replace_prefix {
        // Locations are absolute, so a relative prefix has to become so too.
        let is_relative = !location::is_remote(old) && !location::is_absolute(old);
        let old = if is_relative { location::absolute(old)? } else { old.clone() };
        options = options.replace_prefix(&old, new);
    }
    Ok(options)
}
