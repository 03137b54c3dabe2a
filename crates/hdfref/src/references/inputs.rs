//! Turns files and saved sets into virtual datasets, in parallel.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_combine::Input;
use hdfref_core::{Locate, fetch};
use hdfref_emit::{Loaded, Locator, Version};
use hdfref_io::{Job, Stage, Workers, location};
use hdfref_model::{Dataset, Sharing, Source};
use hdfref_read as read;

use super::cache::Cache;
use super::select::{Selection, rooted_at};
use crate::environment::Environment;
use crate::{Error, ErrorKind, IndexOptions, Result};

/// Inputs that are open at once. Over a network, they share each round trip.
const WINDOW: usize = 256;
/// Past this many inputs for each thread, one thread reads all of an input.
const FILES_FOR_A_THREAD: usize = 16;
/// Arrays below this size are read while their file is open, since they will be inlined.
const KEPT_BYTES: u64 = 1 << 10;
/// Unreadable inputs after which the rest are not tried.
const MOST_FAILURES: u64 = 100;
/// The file that marks a folder as a Parquet set.
pub(super) const PARQUET_MARKER: &str = ".zmetadata";

/// Inputs, ready to be combined.
#[derive(Debug)]
pub struct Gathered {
    /// Each with its location as its name.
    pub inputs: Vec<Input>,
    /// The Zarr version of the first that is a saved set.
    pub version: Option<Version>,
}

/// Indexes or loads each of `locations`. All that cannot be read are reported together.
pub async fn gather(
    environment: &Environment<'_>,
    job: Job<'_>,
    locations: &[String],
    options: &IndexOptions,
) -> Result<Gathered> {
    let settings = (&options.group, environment.allow_outside, job.limits);
    let cache = options.cache.as_deref().map(|folder| Cache::new(folder, settings)).transpose()?;
    // Many files keep all threads busy, and sharing out each one's objects as well only costs time.
    let are_many = locations.len() > FILES_FOR_A_THREAD * job.workers.count();
    let workers = if are_many { &Workers::Caller } else { job.workers };
    let loader = Loader { environment, job: Job { workers, ..job }, options, cache };
    let (selection, sharing) = (Selection::new(options), Sharing::default());
    let (done, failures) = (AtomicU64::new(0), AtomicU64::new(0));
    let load = async |location: &String| {
        job.check_cancelled()?;
        if failures.load(Ordering::Relaxed) >= MOST_FAILURES {
            return Ok(None);
        }
        let outcome =
            loader.load(location).await.in_file(location).map(|(mut dataset, version)| {
                selection.apply(&mut dataset);
                if locations.len() > 1 {
                    sharing.apply(&mut dataset);
                }
                (Input { name: location.clone(), dataset }, version)
            });
        failures.fetch_add(outcome.is_err().into(), Ordering::Relaxed);
        job.monitor.progress(
            Stage::Index,
            done.fetch_add(1, Ordering::Relaxed) + 1,
            locations.len() as u64,
        );
        job.check_cancelled().map(|()| Some(outcome))
    };

    let (mut gathered, mut problems) = (Gathered { inputs: Vec::new(), version: None }, Vec::new());
    for outcome in
        job.workers.try_join(WINDOW, locations.iter().map(load)).await?.into_iter().flatten()
    {
        match outcome {
            Ok((input, version)) => {
                gathered.inputs.push(input);
                gathered.version = gathered.version.or(version);
            }
            Err(error) => problems.push(error),
        }
    }
    Error::check_all(problems)?;
    if !locations.is_empty() {
        selection.check_all_matched()?;
    }
    Ok(gathered)
}

struct Loader<'a> {
    environment: &'a Environment<'a>,
    job: Job<'a>,
    options: &'a IndexOptions,
    cache: Option<Cache>,
}

impl Loader<'_> {
    async fn load(&self, location: &str) -> Result<(Dataset, Option<Version>)> {
        let locate = |url: &str| self.environment.sources.locate(url);
        let locator = Locator { set: location, locate: &locate };
        let Loaded { dataset, version } = if is_parquet(location) {
            Box::pin(read_parquet(self.job, locator)).await?
        } else {
            // A user block may hold JSON too, so a file is a set only if it is nothing else.
            match self.index(location).await {
                Err(error) if error.kind() == ErrorKind::UnknownFormat => {
                    Box::pin(read_json(self.job, locator)).await?.ok_or(error)?
                }
                indexed => return Ok((indexed?, None)),
            }
        };
        match &self.options.group {
            Some(group) => Ok((rooted_at(dataset, group)?, Some(version))),
            None => Ok((dataset, Some(version))),
        }
    }

    async fn index(&self, location: &str) -> Result<Dataset> {
        let options = read::IndexOptions {
            open: read::OpenOptions { allow_outside: self.environment.allow_outside },
            group: self.options.group.as_deref(),
            keep_below: KEPT_BYTES,
            ..Default::default()
        };
        let Some(cache) = &self.cache else {
            return read::index(self.job, location, &options).await;
        };
        let source = Source::new(location, self.job.open(location).await?.stamp());
        if let Some(dataset) = cache.get(&source) {
            return Ok(dataset);
        }
        let dataset = read::index(self.job, location, &options).await?;
        cache.put(&source, &dataset).map(|()| dataset)
    }
}

fn is_parquet(location: &str) -> bool {
    let name = location::file_name(location);
    let has_data_ending =
        [".nc", ".nc4", ".h5", ".hdf5", ".json"].iter().any(|ending| name.ends_with(ending));
    name.ends_with(".parquet")
        || name.ends_with(".parq")
        || (!has_data_ending && Path::new(location).join(PARQUET_MARKER).exists())
}

/// The set at the locator's location, unless that is not JSON.
async fn read_json(job: Job<'_>, locator: Locator<'_>) -> Result<Option<Loaded>> {
    let file = job.open(locator.set).await?;
    if !hdfref_emit::json::is_json(&fetch(&*file, 0, file.size().min(4096)).await?) {
        return Ok(None);
    }
    hdfref_emit::json::read(job, &fetch(&*file, 0, file.size()).await?, locator).await.map(Some)
}

#[cfg(feature = "parquet")]
async fn read_parquet(job: Job<'_>, locator: Locator<'_>) -> Result<Loaded> {
    hdfref_emit::parquet::read(job, locator.set, locator).await
}

#[cfg(not(feature = "parquet"))]
async fn read_parquet(_: Job<'_>, _: Locator<'_>) -> Result<Loaded> {
    Err(no_parquet())
}

#[cfg_attr(
    feature = "parquet",
    expect(dead_code, reason = "only builds without Parquet refuse it")
)]
pub(super) fn no_parquet() -> Error {
    Error::unsupported("this build has no Parquet")
        .with_remedy("use JSON, or build hdfref with the feature `parquet`")
}
