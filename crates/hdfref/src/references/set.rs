//! A reference set, and the two ways to make one: indexing and combining.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use hdfref_combine::Input;
use hdfref_emit::Version;
use hdfref_io::Job;
use hdfref_model::Dataset;

use super::basis::Basis;
use super::inputs::{Gathered, expand, gather};
use super::shaping;
use crate::environment::Environment;
use crate::open::text_of;
use crate::{CombineOptions, Error, IndexOptions, OpenOptions, Result};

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
        ReferenceSet::index_at(&Arc::new(self.environment()?), location.as_ref(), options)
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
            let Gathered { inputs, basis, .. } =
                gather(&environment, job, &locations, &index.under(options)).await?;
            let name = inputs.first().ok_or_else(no_inputs)?.name.clone();
            let joined = shaping::join(&environment, job, None, inputs, (index, options)).await?;
            let set = ReferenceSet::from_model(&environment, name, joined.dataset);
            Ok(ReferenceSet { basis, plan: joined.plan, ..set })
        })
    }
}

/// Where every chunk of a dataset lies, in one file or many. Clones share it.
///
/// It holds no file open. Writing it reads whatever has to be copied.
#[derive(Clone, Debug)]
pub struct ReferenceSet<'a> {
    pub(super) environment: Arc<Environment<'a>>,
    pub(super) dataset: Arc<Dataset>,
    /// The Zarr version of the saved set that it comes from.
    pub(super) version: Option<Version>,
    pub(super) name: String,
    pub(super) plan: String,
    pub(super) basis: Basis,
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

    /// Whether it holds nothing, and was made of nothing.
    pub(super) fn is_blank(&self) -> bool {
        let Dataset { inputs, skipped, .. } = &*self.dataset;
        self.dataset.arrays().next().is_none() && inputs.is_empty() && skipped.is_empty()
    }

    /// Its dataset, with the true outline of every page.
    pub(super) async fn settled(&self, job: Job<'_>) -> Result<Cow<'_, Dataset>> {
        let mut dataset = Cow::Borrowed(&*self.dataset);
        if !dataset.pieces().all(|piece| piece.chunks.is_settled()) {
            dataset.to_mut().settle(job).await?;
        }
        Ok(dataset)
    }
}

/// For hdfref's own front ends.
#[doc(hidden)]
impl<'a> ReferenceSet<'a> {
    fn from_model(environment: &Arc<Environment<'a>>, name: String, dataset: Dataset) -> Self {
        Self::from_shared(environment, &name, &Arc::new(dataset), None)
    }

    pub fn from_shared(
        environment: &Arc<Environment<'a>>,
        name: &str,
        dataset: &Arc<Dataset>,
        version: Option<Version>,
    ) -> Self {
        let (environment, dataset) = (Arc::clone(environment), Arc::clone(dataset));
        Self {
            environment,
            dataset,
            version,
            name: name.into(),
            plan: String::new(),
            basis: Basis::default(),
        }
    }

    pub fn model(&self) -> &Arc<Dataset> {
        &self.dataset
    }

    pub fn environment(&self) -> &Arc<Environment<'a>> {
        &self.environment
    }

    pub(super) fn index_at(
        environment: &Arc<Environment<'a>>,
        input: &Path,
        options: &IndexOptions,
    ) -> Result<Self> {
        let location = environment.sources.locate(&text_of(input)?)?;
        environment.run(async |job| Self::index_in(environment, job, &location, options).await)
    }

    pub async fn index_in(
        environment: &Arc<Environment<'a>>,
        job: Job<'_>,
        location: &str,
        options: &IndexOptions,
    ) -> Result<Self> {
        let Gathered { mut inputs, version, basis } =
            gather(environment, job, &[location.into()], options).await?;
        shaping::shape_each(environment, job, &mut inputs, options).await?;
        let Input { name, dataset, .. } = inputs.pop().ok_or_else(no_inputs)?;
        Ok(Self { version, basis, ..Self::from_model(environment, name, dataset) })
    }

    pub async fn combine_in(
        environment: &Arc<Environment<'a>>,
        job: Job<'_>,
        inputs: Vec<Input>,
        options: &CombineOptions,
    ) -> Result<Self> {
        let name = inputs.first().ok_or_else(no_inputs)?.name.clone();
        let combined =
            hdfref_combine::combine(environment.for_sets(job), inputs, options.checked()?).await?;
        Ok(Self { plan: combined.plan, ..Self::from_model(environment, name, combined.dataset) })
    }
}

fn no_inputs() -> Error {
    Error::invalid("there are no inputs")
}
