//! The two ways to make a reference set: indexing and combining.

use std::path::Path;
use std::sync::Arc;

use hdfref_core::{Error, Locate, Result};
use hdfref_io::{Job, location};
use serde_json::Value;

use super::inputs::{Gathered, Share, gather};
use super::joining::join;
use super::load::Loader;
use super::options::{CombineOptions, IndexOptions};
use super::select::select;
use super::set::ReferenceSet;
use super::shaping;
use crate::client::{Client, text_of};
use crate::formats::Contents;
use crate::open::OpenOptions;
use crate::recipe::{Ledger, Memory, Recipe};

/// One input of [`Client::combine`].
#[derive(Clone, Debug)]
pub enum Input<'a> {
    /// A file, a saved set, a folder or a glob.
    Location(String),
    /// A set in memory. `keep` and `drop` apply to it, and `group` does not.
    Set(ReferenceSet<'a>),
}

/// Indexes the file, or loads the saved set, at `location`, with the default options.
///
/// # Errors
/// As [`Client::index`].
pub fn index(location: impl AsRef<Path>) -> Result<ReferenceSet<'static>> {
    OpenOptions::new().index(location, &IndexOptions::new())
}

/// Combines files, saved sets, folders and globs, with the default options for reading them.
///
/// # Errors
/// As [`Client::combine`].
pub fn combine(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    options: &CombineOptions,
) -> Result<ReferenceSet<'static>> {
    OpenOptions::new().combine(inputs, &IndexOptions::new(), options)
}

impl<'a> OpenOptions<'a> {
    /// Indexes the file, or loads the saved set, at `location`.
    ///
    /// # Errors
    /// As [`Client::index`].
    pub fn index(
        &self,
        location: impl AsRef<Path>,
        options: &IndexOptions,
    ) -> Result<ReferenceSet<'a>> {
        self.client()?.index(location, options)
    }

    /// Combines files, saved sets, folders and globs.
    ///
    /// # Errors
    /// As [`Client::combine`].
    pub fn combine(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        index: &IndexOptions,
        options: &CombineOptions,
    ) -> Result<ReferenceSet<'a>> {
        let inputs = inputs.into_iter().map(|input| text_of(input).map(Input::Location));
        self.client()?.combine(inputs.collect::<Result<_>>()?, index, options)
    }
}

impl<'a> Client<'a> {
    /// Indexes the file, or loads the saved set, at `location`.
    ///
    /// # Errors
    /// If it cannot be read, or a pattern of the options matches nothing in it.
    pub fn index(
        &self,
        location: impl AsRef<Path>,
        options: &IndexOptions,
    ) -> Result<ReferenceSet<'a>> {
        let location = self.locate(location)?;
        self.environment.run(async |job| self.index_in(job, &location, options).await)
    }

    /// The same for a set that will only be read. Of Parquet it loads no table, and so may not know
    /// all its [`inputs`](ReferenceSet::inputs).
    ///
    /// # Errors
    /// As [`index`](Self::index).
    pub fn index_for_reading(
        &self,
        location: impl AsRef<Path>,
        options: &IndexOptions,
    ) -> Result<ReferenceSet<'a>> {
        let location = self.locate(location)?;
        if !crate::formats::is_folder(&location) {
            return self.index(location, options);
        }
        self.environment.run(async |job| self.load_for_reading(job, &location, options).await)
    }

    /// A set for each file that `inputs` stand for, indexed in parallel.
    ///
    /// # Errors
    /// Lists the inputs that cannot be read.
    pub fn index_each(
        &self,
        inputs: Vec<Input<'_>>,
        options: &IndexOptions,
    ) -> Result<Vec<ReferenceSet<'a>>> {
        let inputs = self.expanded(inputs)?;
        let Gathered { inputs, version, basis, .. } =
            self.environment.run(async |job| self.gather_apart(job, inputs, options).await)?;
        let set = |input| ReferenceSet { version, basis: basis.clone(), ..self.set_of(input) };
        Ok(inputs.into_iter().map(set).collect())
    }

    /// Indexes `inputs` in parallel, checks that they fit together, and joins them.
    ///
    /// # Errors
    /// Lists the inputs that cannot be read, and all the conflicts of the others.
    pub fn combine(
        &self,
        inputs: Vec<Input<'_>>,
        index: &IndexOptions,
        options: &CombineOptions,
    ) -> Result<ReferenceSet<'a>> {
        let (recipe, inputs) = (self.recipe_of(&inputs, index, options)?, self.expanded(inputs)?);
        self.environment.run(async |job| self.combine_in(job, inputs, index, options, recipe).await)
    }

    /// The recipe of a combination, if a later run could find all its `inputs` again.
    fn recipe_of(
        &self,
        inputs: &[Input<'_>],
        index: &IndexOptions,
        options: &CombineOptions,
    ) -> Result<Option<Recipe>> {
        let located = |input: &Input<'_>| match input {
            Input::Location(text) => self
                .locate(text)
                .ok()
                .filter(|it| location::is_absolute(it) || location::is_remote(it)),
            Input::Set(_) => None,
        };
        let Some(inputs) = inputs.iter().map(located).collect() else { return Ok(None) };
        let mut recipe = Recipe { inputs, ..Recipe::default() };
        recipe.index.amend(index).and(recipe.combine.amend(options)).map(|_| Some(recipe))
    }

    pub(crate) async fn index_in(
        &self,
        job: Job<'_>,
        location: &str,
        options: &IndexOptions,
    ) -> Result<ReferenceSet<'a>> {
        let Gathered { mut inputs, version, basis, recipe, .. } =
            self.gather_apart(job, vec![Input::Location(location.into())], options).await?;
        let input = inputs.pop().ok_or_else(|| Error::invalid("there are no inputs"))?;
        let memory = memory_of(recipe, options).in_file(location)?;
        Ok(ReferenceSet { version, basis, memory, ..self.set_of(input) })
    }

    pub(crate) async fn load_for_reading(
        &self,
        job: Job<'_>,
        location: &str,
        options: &IndexOptions,
    ) -> Result<ReferenceSet<'a>> {
        let mut loader = Loader::new(&self.environment, options);
        loader.is_for_reading = true;
        let Contents { mut dataset, version, recipe } =
            loader.load(job, location).await.in_file(location)?;
        loader.selection.check_all_matched()?;
        options.drop_variables_of(&mut dataset);
        let mut inputs = [hdfref_combine::Input::new(location.into(), dataset)];
        shaping::shape_each(&self.environment, job, &mut inputs, options).await?;
        let ([input], memory) = (inputs, memory_of(recipe, options).in_file(location)?);
        Ok(ReferenceSet { version, memory, ..self.set_of(input) })
    }

    pub(crate) async fn combine_in(
        &self,
        job: Job<'_>,
        inputs: Vec<Input<'_>>,
        index: &IndexOptions,
        options: &CombineOptions,
        recipe: Option<Recipe>,
    ) -> Result<ReferenceSet<'a>> {
        options.checked()?;
        let Gathered { mut inputs, failures, basis, .. } =
            self.gather(job, inputs, &index.under(options)).await?;
        let name = inputs.first().map(|first| first.name.clone()).unwrap_or_default();
        let share = if failures.is_empty() { Share::All } else { Share::Some };
        shaping::prepare(&self.environment, job, &mut inputs, (index, options), share).await?;
        let ledger = recipe.is_some().then(|| Ledger::open(job.workers, &mut inputs));
        let (combined, report) =
            join(self.environment.for_sets(job), None, inputs, failures, (index, options)).await?;
        let memory =
            recipe.zip(ledger).map(|(recipe, ledger)| Memory::of(recipe, ledger, &combined).into());
        Ok(ReferenceSet {
            basis,
            memory,
            ..ReferenceSet::of_join(&self.environment, name, combined, report)
        })
    }

    /// All of `given`, each edited and selected from by itself.
    async fn gather_apart(
        &self,
        job: Job<'_>,
        given: Vec<Input<'_>>,
        options: &IndexOptions,
    ) -> Result<Gathered> {
        let mut gathered = self.gather(job, given, options).await?.complete()?;
        shaping::shape_each(&self.environment, job, &mut gathered.inputs, options).await?;
        Ok(gathered)
    }

    fn set_of(&self, input: hdfref_combine::Input) -> ReferenceSet<'a> {
        ReferenceSet::new(&self.environment, input.name, input.dataset)
    }

    /// `inputs`, with each folder and glob replaced by its files.
    fn expanded<'i>(&self, inputs: Vec<Input<'i>>) -> Result<Vec<Input<'i>>> {
        let mut all = Vec::new();
        for input in inputs {
            match input {
                Input::Location(text) => {
                    all.extend(self.expand(text)?.into_iter().map(Input::Location))
                }
                set => all.push(set),
            }
        }
        Ok(all)
    }

    /// All of `given` in its order, with the variables that `options` select.
    async fn gather(
        &self,
        job: Job<'_>,
        given: Vec<Input<'_>>,
        options: &IndexOptions,
    ) -> Result<Gathered> {
        let location =
            |it: &Input<'_>| if let Input::Location(at) = it { Some(at.clone()) } else { None };
        let locations = Vec::from_iter(given.iter().filter_map(location));
        // A pattern has to match in some input only, so it is applied to all of them together.
        let has_sets = locations.len() < given.len();
        let early = if has_sets { &options.unselective() } else { options };
        let mut gathered = gather(&self.environment, job, &locations, early, Share::All).await?;
        if has_sets {
            let mut indexed = std::mem::take(&mut gathered.inputs).into_iter().peekable();
            for input in given {
                match input {
                    Input::Location(at) => {
                        gathered.inputs.extend(indexed.next_if(|it| it.name == at))
                    }
                    Input::Set(ReferenceSet { name, dataset, basis, .. }) => {
                        gathered
                            .inputs
                            .push(hdfref_combine::Input::new(name, Arc::unwrap_or_clone(dataset)));
                        gathered.basis = gathered.basis.and(&basis);
                    }
                }
            }
            select(&mut gathered.inputs, options)?;
            gathered
                .inputs
                .iter_mut()
                .for_each(|input| options.drop_variables_of(&mut input.dataset));
        }
        Ok(gathered)
    }
}

/// What a saved set remembers. A part of it would not be what its recipe makes.
fn memory_of(stored: Option<Value>, options: &IndexOptions) -> Result<Option<Arc<Memory>>> {
    stored.filter(|_| options.takes_all()).map(|it| Memory::parse(it).map(Arc::new)).transpose()
}
