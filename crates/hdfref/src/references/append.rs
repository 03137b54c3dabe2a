//! Adds inputs to a set. A file is known by where it really lies, whatever link or prefix names it.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use hdfref_combine::Input;
use hdfref_emit::place_digest;
use hdfref_io::{Job, Listed};
use hdfref_model::{DataTree, Source};

use super::inputs::{Gathered, Share, expand};
use super::joining::join;
use super::renewal::{Candidate, Renewal};
use super::set::ReferenceSet;
use crate::client::text_of;
use crate::recipe::Memory;
use crate::{
    CombineOptions, Error, ErrorKind, IndexOptions, OpenOptions, Result, Summary, WriteOptions,
};

/// Sources that are checked at once.
const WINDOW: usize = 256;

impl<'a> OpenOptions<'a> {
    /// Adds to the set at `path` the `inputs` that it does not hold yet, or makes it of them.
    ///
    /// The set's recipe holds for them, and gains them. If another run writes the set meanwhile, this one starts again from that one's result.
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
        self.appending(path.as_ref(), inputs, (index, combine, write), |set| set.save(&path, write))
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
        self.appending(path.as_ref(), inputs, (index, combine, write), Ok)
    }

    fn appending<T>(
        &self,
        path: &Path,
        inputs: &[impl AsRef<Path>],
        options @ (index, combine, write): Options<'_>,
        finish: impl Fn(ReferenceSet<'a>) -> Result<T>,
    ) -> Result<T> {
        // The set is read as an output is reached, which may differ from how the inputs are.
        self.client()?.changing(path, write, |old, basis| {
            let set = old.map_or_else(
                || self.combine(inputs, index, combine),
                |old| old.extended(inputs, options),
            )?;
            finish(ReferenceSet { basis: basis.and(&set.basis), ..set })
        })
    }
}

type Options<'o> = (&'o IndexOptions, &'o CombineOptions, &'o WriteOptions);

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
        self.extended(&Vec::from_iter(inputs), (index, options, &WriteOptions::new()))
    }

    /// The same for a set whose files may be recorded as the options of writing would record them.
    fn extended(self, inputs: &[impl AsRef<Path>], given: Options<'_>) -> Result<Self> {
        let mut renewal = Renewal::new(&self, self.recipe().cloned().unwrap_or_default(), given)?;
        let locations = expand(&self.environment, inputs)?;
        self.environment.run_on_set(async |job| {
            let known = renewal
                .ledger
                .entries
                .iter()
                .map(|it| Listed { location: it.location().into(), stamp: None });
            let mut candidates = renewal.candidates(job, known.collect()).await?;
            let is_known = !candidates.is_empty()
                && candidates.len() == renewal.ledger.entries.len()
                && candidates.iter().all(Candidate::is_unchanged);
            let new = self.new_inputs(job, &renewal, locations, is_known).await?;
            if new.inputs.is_empty() && new.failures.is_empty() {
                job.note("the set holds every input already");
                return Ok(self.clone());
            }
            if self.memory.is_some() {
                let named = inputs.iter().map(|it| self.environment.sources.locate(&text_of(it)?));
                renewal.recipe.add(named.collect::<Result<Vec<_>>>()?);
            }
            if is_known {
                candidates.extend(Candidate::of(new));
                return renewal.run(job, candidates).await;
            }
            // Without a ledger that holds, the set itself stands in for its files.
            let held = Some(Input::new(self.name.clone(), DataTree::clone(&self.dataset)));
            let options = (&renewal.index, &renewal.combine);
            let (combined, report) = join(job, held, new.inputs, new.failures, options).await?;
            Ok(Self {
                version: self.version,
                basis: self.basis.and(&new.basis),
                memory: self
                    .memory
                    .as_ref()
                    .map(|_| Memory::new(renewal.recipe.clone(), None).into()),
                ..Self::of_join(&self.environment, self.name.clone(), combined, report)
            })
        })
    }

    /// Those of `locations` that it does not hold. Its own files are checked, unless they `are_known`.
    async fn new_inputs(
        &self,
        job: Job<'_>,
        renewal: &Renewal<'_, '_>,
        mut locations: Vec<String>,
        are_known: bool,
    ) -> Result<Gathered> {
        let recording = renewal.write.resolved(None)?;
        let mut held = Held::new(&self.dataset.inputs, &recording);
        let unused = renewal.ledger.entries.iter().map(|it| it.location()).filter(|_| are_known);
        let mut seen: HashSet<u64> = unused.chain([self.name.as_str()]).map(place_digest).collect();
        locations.retain(|location| !held.claim(location) && seen.insert(place_digest(location)));
        if !are_known {
            held.check_unchanged(job).await?;
        }
        let mut new = renewal.gather(job, &locations, Share::Some).await?;
        for input in std::mem::take(&mut new.inputs) {
            new.inputs.extend((!held.has_files_of(&input)?).then_some(input));
        }
        Ok(new)
    }
}

/// The files of a set, by where they and their originals lie.
struct Held<'s> {
    /// Each as it is to be checked: where it was given again, or else where it is recorded.
    sources: Vec<Arc<Source>>,
    places: HashMap<u64, usize>,
    recording: &'s hdfref_emit::Options,
}

impl<'s> Held<'s> {
    fn new(sources: &[Arc<Source>], recording: &'s hdfref_emit::Options) -> Self {
        let places = sources
            .iter()
            .enumerate()
            .flat_map(|(at, it)| places_of(it).map(move |place| (place, at)));
        Self { sources: sources.into(), places: places.collect(), recording }
    }

    /// Which of them the file at `location` is. From now on that one is checked there.
    fn find(&mut self, location: &str) -> Option<usize> {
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

pub(super) fn places_of(source: &Source) -> impl Iterator<Item = u64> + use<> {
    [place_digest(&source.location)].into_iter().chain(source.original.as_ref().map(|it| it.place))
}
