//! The dictionaries of `hdfref._options` as the library's options.

use std::path::PathBuf;
use std::time::Duration;

use hdfref::internal::core::Limits;
use hdfref::internal::io::{AwsKeys, RemoteOptions, SourceOptions, location};
use hdfref::internal::model::Dataset;
use hdfref::{CombineOptions, Error, IndexOptions, Result, WriteOptions};
use pyo3::prelude::*;

/// Calls a builder's method once for each value of an option, which may have none.
trait Builder: Sized {
    fn with<T>(self, values: impl IntoIterator<Item = T>, set: impl Fn(Self, T) -> Self) -> Self {
        values.into_iter().fold(self, set)
    }
}

impl<T> Builder for T {}

/// A number of bytes, perhaps with a unit.
fn size(text: Option<&str>) -> Result<Option<u64>> {
    let parse = |text: &str| {
        text.parse::<bytesize::ByteSize>().map(|size| size.as_u64()).map_err(|_| {
            Error::invalid(format!("expected a size, such as 4096, 500MB or 2GiB, not {text}"))
        })
    };
    text.map(parse).transpose()
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Reading {
    pub(crate) jobs: Option<usize>,
    pub(crate) allow_outside: bool,
    memory_map: bool,
    endpoint_url: Option<String>,
    region: Option<String>,
    profile: Option<String>,
    credentials: Option<(String, String, Option<String>)>,
    anonymous: bool,
    requester_pays: bool,
    headers: Vec<(String, String)>,
    connections: Option<usize>,
    retries: Option<u32>,
    timeout: Option<f64>,
    max_depth: Option<u64>,
    max_rank: Option<u64>,
    max_objects: Option<u64>,
    max_attribute_size: Option<String>,
    max_chunk_size: Option<String>,
    max_work: Option<u64>,
}

impl Reading {
    pub(crate) fn limits(&self) -> Result<Limits> {
        let mut limits = Limits::default();
        let given = [
            (&mut limits.max_depth, self.max_depth),
            (&mut limits.max_rank, self.max_rank),
            (&mut limits.max_objects, self.max_objects),
            (&mut limits.max_attribute_size, size(self.max_attribute_size.as_deref())?),
            (&mut limits.max_chunk_size, size(self.max_chunk_size.as_deref())?),
            (&mut limits.max_work, self.max_work),
        ];
        for (limit, value) in given {
            *limit = value.unwrap_or(*limit);
        }
        Ok(limits)
    }

    pub(crate) fn sources(self) -> Result<SourceOptions> {
        let usual = RemoteOptions::default();
        let timeout = self.timeout.map_or(Ok(usual.timeout), Duration::try_from_secs_f64);
        let remote = RemoteOptions {
            endpoint: self.endpoint_url,
            region: self.region,
            profile: self.profile,
            keys: self.credentials.map(|(id, secret, token)| AwsKeys { id, secret, token }),
            anonymous: self.anonymous,
            requester_pays: self.requester_pays,
            headers: self.headers,
            connections: self.connections.unwrap_or(usual.connections),
            retries: self.retries.unwrap_or(usual.retries),
            timeout: timeout.map_err(|error| Error::invalid(format!("timeout: {error}")))?,
            ..usual
        };
        Ok(SourceOptions { map: self.memory_map, remote, ..SourceOptions::default() })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Taking {
    group: Option<String>,
    keep: Vec<String>,
    drop: Vec<String>,
    cache: Option<PathBuf>,
    /// As xarray has it: whole names, which need not exist.
    drop_variables: Vec<String>,
}

impl Taking {
    /// The options that apply to each file by itself.
    pub(crate) fn unselective(&self) -> IndexOptions {
        IndexOptions::new()
            .with(self.group.as_deref(), IndexOptions::group)
            .with(&self.cache, IndexOptions::cache)
    }

    pub(crate) fn options(&self) -> IndexOptions {
        self.unselective()
            .with(&self.keep, |options, pattern| options.keep(pattern))
            .with(&self.drop, |options, pattern| options.drop(pattern))
    }

    pub(crate) fn drop_variables(&self, dataset: &mut Dataset) {
        let stays = |name: &str| self.drop_variables.iter().all(|dropped| dropped != name);
        dataset.skipped.retain(|skipped| skipped.path.rsplit('/').next().is_none_or(stays));
        dataset.groups.iter_mut().for_each(|group| group.arrays.retain(|array| stays(&array.name)));
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Joining {
    concat: Vec<String>,
    order_by: Option<String>,
    label: Vec<(String, String)>,
    per_file: Vec<String>,
    tolerance: Option<f64>,
    assume_same: Vec<String>,
    overlap: Option<String>,
    missing: Option<String>,
    unlabelled: Option<String>,
}

impl Joining {
    pub(crate) fn options(&self) -> CombineOptions {
        CombineOptions::new()
            .with(&self.concat, |options, dimension| options.concat(dimension))
            .with(self.order_by.as_deref(), CombineOptions::order_by)
            .with(&self.label, |options, (dimension, source)| options.label(dimension, source))
            .with(&self.per_file, |options, variable| options.per_file(variable))
            .with(self.tolerance, CombineOptions::tolerance)
            .with(&self.assume_same, |options, variable| options.assume_same(variable))
            .with(self.overlap.as_deref(), CombineOptions::overlap)
            .with(self.missing.as_deref(), CombineOptions::missing)
            .with(self.unlabelled.as_deref(), CombineOptions::unlabelled)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Writing {
    zarr: Option<u8>,
    inline_below: Option<String>,
    max_copy: Option<String>,
    skip_unsupported: bool,
    replace_prefix: Vec<(String, String)>,
}

impl Writing {
    pub(crate) fn options(&self) -> Result<WriteOptions> {
        let options = WriteOptions::new()
            .skip_unsupported(self.skip_unsupported)
            .with(self.zarr, WriteOptions::zarr)
            .with(size(self.inline_below.as_deref())?, WriteOptions::inline_below)
            .with(size(self.max_copy.as_deref())?, WriteOptions::max_copy);
        self.replace_prefix.iter().try_fold(options, |options, (old, new)| {
            Ok(options.replace_prefix(&location::absolute(old)?, new))
        })
    }
}
