//! Reference sets: indexing, combining, saving and checking them.

mod cache;
mod inputs;
mod options;
mod pack;
mod save;
mod select;
mod summary;
mod verify;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use hdfref_combine::Input;
use hdfref_emit::Version;
use hdfref_io::Job;
use hdfref_model::{Dataset, Source};

pub use self::inputs::{Gathered, gather};
pub use self::options::{CombineOptions, IndexOptions, PackOptions, WriteOptions};
pub use self::select::select;
pub use self::summary::Summary;
pub use self::verify::Verified;
use crate::environment::Environment;
use crate::open::text_of;
use crate::{Error, OpenOptions, Result};

/// Indexes the file, or loads the saved set, at `location`, with the default options.
pub fn index(location: impl AsRef<Path>) -> Result<ReferenceSet<'static>> {
    OpenOptions::new().index(location, &IndexOptions::new())
}

/// Combines files, saved sets, folders and globs, with the default options for reading them.
pub fn combine(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    options: &CombineOptions,
) -> Result<ReferenceSet<'static>> {
    OpenOptions::new().combine(inputs, &IndexOptions::new(), options)
}

impl<'a> OpenOptions<'a> {
    /// Indexes the file, or loads the saved set, at `location`.
    pub fn index(
        &self,
        location: impl AsRef<Path>,
        options: &IndexOptions,
    ) -> Result<ReferenceSet<'a>> {
        let environment = Arc::new(self.environment()?);
        let location = environment.sources.locate(&text_of(location)?)?;
        environment
            .run(async |job| ReferenceSet::index_in(&environment, job, &location, options).await)
    }

    /// Indexes `inputs` in parallel, checks that they fit together, and joins them.
    ///
    /// An input is a file, a saved set, a folder or a glob. All conflicts are reported in one error.
    pub fn combine(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        index: &IndexOptions,
        options: &CombineOptions,
    ) -> Result<ReferenceSet<'a>> {
        let environment = Arc::new(self.environment()?);
        let locations = expand(&environment, inputs)?;
        environment.run(async |job| {
            options.checked()?;
            let inputs = gather(&environment, job, &locations, index).await?.inputs;
            ReferenceSet::combine_in(&environment, job, inputs, options).await
        })
    }
}

fn expand(
    environment: &Environment<'_>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<Vec<String>> {
    let mut locations = Vec::new();
    for input in inputs {
        locations.extend(environment.sources.expand(&text_of(input)?)?);
    }
    Ok(locations)
}

/// Where every chunk of a dataset lies, in one file or many. Clones share it.
///
/// It holds no file open. Writing it reads whatever has to be copied.
#[derive(Clone, Debug)]
pub struct ReferenceSet<'a> {
    environment: Arc<Environment<'a>>,
    dataset: Arc<Dataset>,
    /// The Zarr version of the saved set that it comes from.
    version: Option<Version>,
    name: String,
    plan: String,
}

impl<'a> ReferenceSet<'a> {
    /// The locations of the data files that it was made from.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &str> {
        self.dataset.inputs.iter().map(|input| input.location.as_str())
    }

    /// The path and the shape of each array.
    pub fn arrays(&self) -> impl Iterator<Item = (String, &[u64])> {
        self.dataset
            .arrays()
            .map(|(group, array)| (group.path_of(&array.name), array.shape.as_slice()))
    }

    /// What was joined and in what order, for people to read. Empty unless it was just combined.
    pub fn plan(&self) -> &str {
        &self.plan
    }

    /// This set joined with those of `inputs` that it does not hold yet.
    ///
    /// The files that it holds are not indexed again, and one that has changed is an error.
    pub fn append(
        self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        index: &IndexOptions,
        options: &CombineOptions,
    ) -> Result<Self> {
        let environment = Arc::clone(&self.environment);
        let locations = expand(&environment, inputs)?;
        environment.run(async |job| {
            options.checked()?;
            let held: HashMap<&str, &Source> = self
                .dataset
                .inputs
                .iter()
                .map(|input| (input.location.as_str(), &**input))
                .collect();
            let (old, new): (Vec<String>, _) = locations
                .into_iter()
                .filter(|it| *it != self.name)
                .partition(|it| held.contains_key(it.as_str()));
            let checks = old
                .iter()
                .filter_map(|location| held.get(location.as_str()))
                .map(|source| verify::check_unchanged(job, source));
            job.workers.try_join(256, checks).await?;
            if new.is_empty() {
                job.monitor.note("the set holds every input already");
                return Ok(self);
            }
            let mut inputs = gather(&environment, job, &new, index).await?.inputs;
            inputs
                .insert(0, Input { name: self.name, dataset: Arc::unwrap_or_clone(self.dataset) });
            Ok(Self {
                version: self.version,
                ..Self::combine_in(&environment, job, inputs, options).await?
            })
        })
    }

    /// Checks that every source exists and is unchanged, that every chunk lies within its source,
    /// and that a sample of each array's chunks decodes. If `deep`, all are decoded.
    pub fn verify(&self, deep: bool) -> Result<Verified> {
        self.environment.run(async |job| verify::verify(job, &self.dataset, deep).await)
    }
}

/// For hdfref's own front ends.
#[doc(hidden)]
impl<'a> ReferenceSet<'a> {
    fn from_model(environment: &Arc<Environment<'a>>, name: String, dataset: Dataset) -> Self {
        Self {
            environment: Arc::clone(environment),
            dataset: Arc::new(dataset),
            version: None,
            name,
            plan: String::new(),
        }
    }

    pub fn from_shared(
        environment: &Arc<Environment<'a>>,
        name: &str,
        dataset: &Arc<Dataset>,
        version: Option<Version>,
    ) -> Self {
        let (environment, dataset) = (Arc::clone(environment), Arc::clone(dataset));
        Self { environment, dataset, version, name: name.into(), plan: String::new() }
    }

    pub fn model(&self) -> &Arc<Dataset> {
        &self.dataset
    }

    pub fn environment(&self) -> &Arc<Environment<'a>> {
        &self.environment
    }

    pub async fn index_in(
        environment: &Arc<Environment<'a>>,
        job: Job<'_>,
        location: &str,
        options: &IndexOptions,
    ) -> Result<Self> {
        let Gathered { mut inputs, version } =
            gather(environment, job, &[location.into()], options).await?;
        let Input { name, dataset } = inputs.pop().ok_or_else(no_inputs)?;
        Ok(Self { version, ..Self::from_model(environment, name, dataset) })
    }

    pub async fn combine_in(
        environment: &Arc<Environment<'a>>,
        job: Job<'_>,
        inputs: Vec<Input>,
        options: &CombineOptions,
    ) -> Result<Self> {
        let name = inputs.first().ok_or_else(no_inputs)?.name.clone();
        let combined = hdfref_combine::combine(job, inputs, options.checked()?).await?;
        Ok(Self { plan: combined.plan, ..Self::from_model(environment, name, combined.dataset) })
    }
}

fn no_inputs() -> Error {
    Error::invalid("there are no inputs")
}
