//! Adds inputs to a set. A file is known by where it really lies, whatever link or prefix names it.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use hdfref_combine::Input;
use hdfref_emit::place_digest;
use hdfref_io::Job;
use hdfref_model::Source;

use super::basis::Basis;
use super::inputs::{expand, gather};
use super::set::ReferenceSet;
use super::shaping;
use crate::client::Client;
use crate::output::Output;
use crate::{
    CombineOptions, Error, ErrorKind, IndexOptions, OpenOptions, Result, Summary, WriteOptions,
    formats,
};

/// Sources that are checked at once.
const WINDOW: usize = 256;
/// Each lost race means that another run has succeeded, so this many runs can go at once.
const MOST_RACES: usize = 64;

impl<'a> OpenOptions<'a> {
    /// Adds to the set at `path` the `inputs` that it does not hold yet, or makes it of them.
    ///
    /// If another run writes the set meanwhile, this one starts again from that one's result.
    ///
    /// # Errors
    /// As [`ReferenceSet::append`] and [`ReferenceSet::save`].
    pub fn append(
        &self,
        path: impl AsRef<Path>,
        inputs: &[impl AsRef<Path>],
        index: &IndexOptions,
        combine: &CombineOptions,
        write: &WriteOptions,
    ) -> Result<Summary> {
        until_unraced(&Output::within(&self.environment()?, path.as_ref())?, || {
            self.appended(&path, inputs, index, combine, write)?.save(&path, write)
        })
    }

    /// The set that [`append`](Self::append) would save.
    ///
    /// # Errors
    /// As [`ReferenceSet::append`].
    pub fn appended(
        &self,
        path: impl AsRef<Path>,
        inputs: &[impl AsRef<Path>],
        index: &IndexOptions,
        combine: &CombineOptions,
        write: &WriteOptions,
    ) -> Result<ReferenceSet<'a>> {
        // The set is read as an output is reached, which may differ from how the inputs are.
        let environment = Arc::new(self.environment()?);
        let (output, basis) = (Output::within(&environment, path.as_ref())?, Basis::default());
        let load = || Client { environment }.index(&path, &write.of_replaced());
        let held = basis.note(formats::for_writing(&output)?.0, &output)?.then(load).transpose()?;
        // A repository may have nothing in the group yet.
        let set = match held.filter(|set| !set.is_blank()) {
            Some(set) => set.append_as_recorded(inputs, index, combine, write)?,
            None => self.combine(inputs, index, combine)?,
        };
        Ok(ReferenceSet { basis: basis.and(&set.basis), ..set })
    }
}

/// Repeats `attempt` for as long as it fails because another run has written `output`.
pub(super) fn until_unraced<T>(output: &Output, attempt: impl Fn() -> Result<T>) -> Result<T> {
    let is_raced = |error: &Error| {
        error.kind() == ErrorKind::Changed && error.file() == Some(&output.location())
    };
    (1..MOST_RACES)
        .map(|_| attempt())
        .find(|it| !it.as_ref().is_err_and(is_raced))
        .unwrap_or_else(attempt)
}

impl ReferenceSet<'_> {
    /// This set joined with those of `inputs` that it does not hold yet.
    ///
    /// The files that it holds are not indexed again.
    ///
    /// # Errors
    /// If one of those has changed or is gone, or the inputs do not fit with them.
    pub fn append(
        self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        index: &IndexOptions,
        options: &CombineOptions,
    ) -> Result<Self> {
        self.append_as_recorded(inputs, index, options, &WriteOptions::new())
    }

    /// The same for a set whose files may be recorded as `write` would record them.
    fn append_as_recorded(
        self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        index: &IndexOptions,
        options: &CombineOptions,
        write: &WriteOptions,
    ) -> Result<Self> {
        let environment = Arc::clone(&self.environment);
        let (locations, recording) = (expand(&environment, inputs)?, write.resolved(None)?);
        environment.run_on_set(async |job| {
            options.checked()?;
            let mut held = Held::new(&self.dataset.inputs, &recording);
            let mut seen = HashSet::from([place_digest(&self.name)]);
            let is_new =
                |location: &String| !held.claim(location) && seen.insert(place_digest(location));
            let new: Vec<String> = locations.into_iter().filter(is_new).collect();
            held.check_unchanged(job).await?;
            let gathered = gather(&environment, job, &new, &index.under(options)).await?;
            let mut inputs = Vec::new();
            for input in gathered.inputs {
                inputs.extend((!held.has_files_of(&input)?).then_some(input));
            }
            if inputs.is_empty() {
                job.note("the set holds every input already");
                return Ok(self);
            }
            let held = Input::new(self.name.clone(), Arc::unwrap_or_clone(self.dataset));
            let joined =
                shaping::join(&environment, job, Some(held), inputs, (index, options)).await?;
            let (dataset, basis) = (joined.dataset.into(), self.basis.and(&gathered.basis));
            Ok(Self { dataset, basis, plan: joined.plan, ..self })
        })
    }
}

/// The files of a set, by where they and their originals lie.
pub(super) struct Held<'s> {
    /// Each as it is to be checked: where it was given again, or else where it is recorded.
    pub(super) sources: Vec<Arc<Source>>,
    places: HashMap<u64, usize>,
    recording: &'s hdfref_emit::Options,
}

impl<'s> Held<'s> {
    pub(super) fn new(sources: &[Arc<Source>], recording: &'s hdfref_emit::Options) -> Self {
        let places = sources
            .iter()
            .enumerate()
            .flat_map(|(at, it)| places_of(it).map(move |place| (place, at)));
        Self { sources: sources.into(), places: places.collect(), recording }
    }

    /// Which of them the file at `location` is. From now on that one is checked there.
    pub(super) fn find(&mut self, location: &str) -> Option<usize> {
        let (place, here) =
            (place_digest(location), Source { location: location.into(), ..Source::default() });
        let recorded = || self.places.get(&place_digest(&self.recording.recorded_location(&here)));
        let at = *self.places.get(&place).or_else(recorded)?;
        let source = &mut self.sources[at];
        if source.location != location {
            let mut moved = Source { location: location.into(), ..Source::clone(source) };
            if let Some(original) = moved.original.take_if(|original| original.place == place) {
                (moved.modified, moved.etag) = (original.modified, original.etag);
            }
            *source = Arc::new(moved);
        }
        Some(at)
    }

    fn claim(&mut self, location: &str) -> bool {
        self.find(location).is_some()
    }

    async fn check_unchanged(&self, job: Job<'_>) -> Result<()> {
        let check =
            async |at: usize| job.check_cancelled().and(Ok(self.sources[at].open(job).await.err()));
        let problems = job.workers.try_join(WINDOW, (0..self.sources.len()).map(check)).await?;
        Error::check_all(problems.into_iter().flatten().collect())
    }

    /// Whether `input` is a set of files that are all held.
    fn has_files_of(&self, input: &Input) -> Result<bool> {
        let is_held =
            |source: &&Arc<Source>| places_of(source).any(|it| self.places.contains_key(&it));
        let (held, others): (Vec<_>, Vec<_>) = input.dataset.inputs.iter().partition(is_held);
        let (Some(held), Some(_)) = (held.first(), others.first()) else {
            return Ok(!held.is_empty());
        };
        let cause = format!("the set holds some of its files already, such as {}", held.location);
        Err(Error::new(ErrorKind::Conflict, cause)
            .in_file(&input.name)
            .with_remedy("give its other files themselves"))
    }
}

fn places_of(source: &Source) -> impl Iterator<Item = u64> + use<> {
    [place_digest(&source.location)].into_iter().chain(source.original.as_ref().map(|it| it.place))
}
