//! Turns files and saved sets into virtual datasets, in parallel.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_combine::Input;
use hdfref_core::Locate;
use hdfref_emit::Version;
use hdfref_io::{Job, Stage, Workers};
use hdfref_model::Sharing;

use super::basis::Basis;
use super::cache::Cache;
use super::load::Loader;
use crate::client::text_of;
use crate::environment::Environment;
use crate::formats::Contents;
use crate::{Error, IndexOptions, Result};

/// Inputs that are open at once. Over a network, they share each round trip.
const WINDOW: usize = 256;
/// Past this many inputs for each thread, one thread reads all of an input.
const FILES_FOR_A_THREAD: usize = 16;
/// Unreadable inputs after which the rest are not tried.
const MOST_FAILURES: u64 = 100;

/// Inputs, ready to be combined.
#[derive(Debug)]
pub(super) struct Gathered {
    /// Each with its location as its name.
    pub(super) inputs: Vec<Input>,
    /// The Zarr version of the first that is a saved set.
    pub(super) version: Option<Version>,
    pub(super) basis: Basis,
}

/// The locations that `inputs` name: files, saved sets, folders and globs.
pub(super) fn expand(
    environment: &Environment<'_>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<Vec<String>> {
    let mut locations = Vec::new();
    for input in inputs {
        let files = environment.sources.expand(&text_of(input)?, &*environment.monitor)?;
        locations.extend(files.into_iter().map(|file| file.location));
    }
    Ok(locations)
}

/// Indexes or loads each of `locations`. All that cannot be read are reported together.
pub(super) async fn gather(
    environment: &Environment<'_>,
    job: Job<'_>,
    locations: &[String],
    options: &IndexOptions,
) -> Result<Gathered> {
    let mut loader = Loader::new(environment, options);
    let settings =
        (&options.group, &options.keep, &options.drop, environment.allow_outside, job.limits);
    loader.cache =
        options.cache.as_deref().map(|folder| Cache::new(folder, settings)).transpose()?;
    // Many files keep all threads busy, and sharing out each one's objects as well only costs time.
    let are_many = locations.len() > FILES_FOR_A_THREAD * job.workers.count();
    let workers = if are_many { &Workers::Caller } else { job.workers };
    let (sharing, basis) = (Sharing::default(), Basis::default());
    let (done, failures) = (AtomicU64::new(0), AtomicU64::new(0));
    let load = async |location: &String| {
        job.check_cancelled()?;
        if failures.load(Ordering::Relaxed) >= MOST_FAILURES {
            return Ok(None);
        }
        basis.note_input(location);
        basis.note_remote_input(job, location).await;
        let loaded = loader.load(Job { workers, ..job }, location).await;
        let outcome = loaded.in_file(location).map(|Contents { mut dataset, version, .. }| {
            if locations.len() > 1 {
                sharing.apply(&mut dataset);
            }
            (Input::new(location.clone(), dataset), version)
        });
        failures.fetch_add(outcome.is_err().into(), Ordering::Relaxed);
        job.monitor.progress(
            Stage::Index,
            done.fetch_add(1, Ordering::Relaxed) + 1,
            locations.len() as u64,
        );
        job.check_cancelled().map(|()| Some(outcome))
    };

    let (mut gathered, mut problems) =
        (Gathered { inputs: Vec::new(), version: None, basis: basis.clone() }, Vec::new());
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
        loader.selection.check_all_matched()?;
    }
    Ok(gathered)
}
