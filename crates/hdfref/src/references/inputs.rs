//! Turns files and saved sets into virtual datasets, in parallel.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_combine::Input;
use hdfref_core::{BoxFuture, Locate};
use hdfref_emit::Version;
use hdfref_io::{Job, Stage, Workers};
use hdfref_model::Sharing;
use serde_json::Value;

use super::basis::Basis;
use super::cache::Cache;
use super::fates::is_files_fault;
use super::joining::Failure;
use super::load::Loader;
use crate::client::text_of;
use crate::environment::Environment;
use crate::formats::Contents;
use crate::{Error, IndexOptions, Result};

/// Inputs that are open at once. Over a network, they share each round trip.
const WINDOW: usize = 256;
/// Past this many inputs for each thread, one thread reads all of an input.
const FILES_FOR_A_THREAD: usize = 16;
/// Inputs that are out of reach, after which the rest are not tried.
const MOST_FAILURES: u64 = 100;

/// Inputs, ready to be combined.
#[derive(Debug, Default)]
pub(super) struct Gathered {
    /// Each with its location as its name.
    pub(super) inputs: Vec<Input>,
    /// Those that could not be read.
    pub(super) failures: Vec<Failure>,
    /// The Zarr version of the first that is a saved set.
    pub(super) version: Option<Version>,
    /// The recipe of the first that has one.
    pub(super) recipe: Option<Value>,
    pub(super) basis: Basis,
}

impl Gathered {
    /// Fails with all the inputs that could not be read, if there are any.
    pub(super) fn complete(mut self) -> Result<Self> {
        Error::check_all(self.failures.drain(..).map(|(_, error)| error).collect()).map(|()| self)
    }
}

/// Whether the inputs are all there are, so that each pattern has to match in one of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Share {
    All,
    Some,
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

/// Indexes or loads each of `locations`.
pub(super) fn gather<'a>(
    environment: &'a Environment<'a>,
    job: Job<'a>,
    locations: &'a [String],
    options: &'a IndexOptions,
    share: Share,
) -> BoxFuture<'a, Result<Gathered>> {
    Box::pin(async move {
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
            let outcome = loaded.in_file(location).map(|mut contents| {
                options.drop_variables_of(&mut contents.dataset);
                if locations.len() > 1 {
                    sharing.apply(&mut contents.dataset);
                }
                contents
            });
            let is_unreached = outcome.as_ref().is_err_and(|error| !is_files_fault(error));
            failures.fetch_add(is_unreached.into(), Ordering::Relaxed);
            job.monitor.progress(
                Stage::Index,
                done.fetch_add(1, Ordering::Relaxed) + 1,
                locations.len() as u64,
            );
            job.check_cancelled().map(|()| Some(outcome))
        };

        let outcomes = job.workers.try_join(WINDOW, locations.iter().map(load)).await?;
        let mut gathered = Gathered { basis, ..Gathered::default() };
        for (location, outcome) in locations.iter().cloned().zip(outcomes) {
            match outcome {
                Some(Ok(Contents { dataset, version, recipe })) => {
                    gathered.inputs.push(Input::new(location, dataset));
                    gathered.version = gathered.version.or(version);
                    gathered.recipe = gathered.recipe.or(recipe);
                }
                Some(Err(error)) => gathered.failures.push((location, error)),
                None => {}
            }
        }
        if share == Share::All && !gathered.inputs.is_empty() {
            // The file that a pattern was meant for may be among those that could not be read.
            if let Err(unmatched) = loader.selection.check_all_matched() {
                return gathered.complete().and(Err(unmatched));
            }
        }
        Ok(gathered)
    })
}
