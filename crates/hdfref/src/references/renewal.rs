//! Makes a saved set again from its recipe, without opening the files that its ledger knows.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;

use hdfref_combine::Input;
use hdfref_core::{Error, ErrorKind, Result, Spelling};
use hdfref_io::{Job, Likeness, Listed, Monitor, Opened, Stage, Store};
use hdfref_model::DataTree;

use super::inputs::{Gathered, Share, gather};
use super::joining::{Failure, join};
use super::load::Loader;
use super::options::{CombineOptions, IndexOptions, WriteOptions};
use super::set::ReferenceSet;
use super::shaping;
use crate::environment::Environment;
use crate::recipe::{Entry, Ledger, Memory, Recipe};

/// Files whose versions are asked for at once.
const WINDOW: usize = 256;
/// If sketches have fallen short this often, all files are indexed.
const MOST_ROUNDS: usize = 3;

/// A saved set, and the recipe that it is to be made from now.
pub(super) struct Renewal<'s, 'a> {
    pub(super) old: &'s ReferenceSet<'a>,
    pub(super) ledger: Arc<Ledger>,
    pub(super) recipe: Recipe,
    pub(super) index: IndexOptions,
    pub(super) combine: CombineOptions,
    pub(super) write: WriteOptions,
}

/// One input, and what is known of it.
pub(super) struct Candidate {
    pub(super) location: String,
    /// The number of its entry in the ledger, if that still describes it.
    entry: Option<usize>,
    pub(super) loaded: Option<Result<Input>>,
}

impl Candidate {
    /// One for each of the inputs that have been `gathered`, or have failed.
    pub(super) fn of(gathered: Gathered) -> impl Iterator<Item = Self> {
        let read = gathered.inputs.into_iter().map(|input| (input.name.clone(), Ok(input)));
        let failed = gathered.failures.into_iter().map(|(location, error)| (location, Err(error)));
        read.chain(failed).map(|(location, loaded)| Self {
            location,
            entry: None,
            loaded: Some(loaded),
        })
    }

    pub(super) fn is_unchanged(&self) -> bool {
        self.entry.is_some()
    }
}

impl<'s, 'a> Renewal<'s, 'a> {
    /// The renewal of `old` under `recipe`, which the options that are given amend.
    pub(super) fn new(
        old: &'s ReferenceSet<'a>,
        mut recipe: Recipe,
        (index, combine, write): (&IndexOptions, &CombineOptions, &WriteOptions),
    ) -> Result<Self> {
        combine.checked()?;
        let (index, combine) = (recipe.index.amend(index)?, recipe.combine.amend(combine)?);
        let (index, write) = (IndexOptions::under(&index, &combine), recipe.write.amend(write)?);
        let memory = old.memory.as_ref().filter(|it| it.recipe.indexes_like(&recipe));
        let ledger = memory.map(|memory| memory.ledger()).unwrap_or_default();
        Ok(Self { old, ledger, recipe, index, combine, write })
    }

    fn environment(&self) -> &'s Arc<Environment<'a>> {
        &self.old.environment
    }

    /// Those of `listing` that are there, each with its entry if it has not changed since.
    pub(super) async fn candidates(
        &self,
        job: Job<'_>,
        listing: Vec<Listed>,
    ) -> Result<Vec<Candidate>> {
        let numbers: HashMap<&str, usize> =
            self.ledger.entries.iter().map(Entry::location).zip(0..).collect();
        let look = async |Listed { location, stamp }: Listed| {
            job.check_cancelled()?;
            let known = numbers
                .get(location.as_str())
                .and_then(|at| Some((*at, self.ledger.entries[*at].source()?)));
            let Some((number, source)) = known else {
                return Ok(Some(Candidate { location, entry: None, loaded: None }));
            };
            let stamp = match stamp {
                Some(stamp) => Ok(stamp),
                None => job.open_indexed(&location).await.map(|file| file.stamp()),
            };
            let entry = stamp
                .as_ref()
                .is_ok_and(|it| source.likeness(it) == Likeness::Same)
                .then_some(number);
            let is_there = !stamp.is_err_and(|error| error.kind() == ErrorKind::NotFound);
            Ok(is_there.then_some(Candidate { location, entry, loaded: None }))
        };
        Ok(job
            .workers
            .try_join(WINDOW, listing.into_iter().map(look))
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    /// Indexes those of `candidates` of which nothing is known.
    pub(super) async fn load(&self, job: Job<'_>, candidates: &mut [Candidate]) -> Result<()> {
        let is_all = candidates.iter().all(|it| it.entry.is_none() && it.loaded.is_none());
        let unknown = Vec::from_iter(
            candidates.iter_mut().filter(|it| it.entry.is_none() && it.loaded.is_none()),
        );
        let locations = Vec::from_iter(unknown.iter().map(|it| it.location.clone()));
        let share = if is_all { Share::All } else { Share::Some };
        let Gathered { inputs, failures, .. } = self.gather(job, &locations, share).await?;
        let (mut inputs, mut failures) =
            (inputs.into_iter().peekable(), failures.into_iter().peekable());
        for candidate in unknown {
            let failure = || failures.next_if(|it| it.0 == candidate.location).map(|it| Err(it.1));
            candidate.loaded =
                inputs.next_if(|it| it.name == candidate.location).map(Ok).or_else(failure);
        }
        Ok(())
    }

    /// The inputs at `locations`, ready to be joined.
    pub(super) async fn gather(
        &self,
        job: Job<'_>,
        locations: &[String],
        share: Share,
    ) -> Result<Gathered> {
        let mut gathered = gather(self.environment(), job, locations, &self.index, share).await?;
        let share = if gathered.failures.is_empty() { share } else { Share::Some };
        shaping::prepare(
            self.environment(),
            job,
            &mut gathered.inputs,
            (&self.index, &self.combine),
            share,
        )
        .await?;
        Ok(gathered)
    }

    /// The set that `candidates` make.
    pub(super) async fn run(
        &self,
        job: Job<'_>,
        mut candidates: Vec<Candidate>,
    ) -> Result<ReferenceSet<'a>> {
        let monitor = EachNoteOnce { monitor: job.monitor, sent: Mutex::default() };
        let (job, old) = (Job { monitor: &monitor, ..job }, self.old_dataset(job).await?);
        for round in 1.. {
            self.load(job, &mut candidates).await?;
            let outcome = self.join(job, &candidates, &old).await;
            let falls_short =
                |it: &Candidate| it.entry.is_some_and(|at| self.ledger.entries[at].falls_short());
            if !candidates.iter().any(falls_short) {
                return outcome;
            }
            for candidate in
                candidates.iter_mut().filter(|it| round >= MOST_ROUNDS || falls_short(it))
            {
                candidate.entry = None;
            }
        }
        Err(Error::invalid("the update does not end"))
    }

    async fn join(
        &self,
        job: Job<'_>,
        candidates: &[Candidate],
        old: &DataTree,
    ) -> Result<ReferenceSet<'a>> {
        let (mut inputs, mut numbers, mut failures) =
            (Vec::new(), Vec::new(), Vec::<Failure>::new());
        for Candidate { location, entry, loaded } in candidates {
            match entry
                .and_then(|at| self.ledger.entries[at].input())
                .map(Ok)
                .or_else(|| loaded.clone())
            {
                Some(Ok(input)) => {
                    inputs.push(input);
                    numbers.push(entry.and_then(|at| u32::try_from(at).ok()));
                }
                Some(Err(error)) => failures.push((location.clone(), error)),
                // Indexing gave up after many failures of access, which are all among the others.
                None => {}
            }
        }
        let ledger = Ledger::open(job.workers, &mut inputs);
        let (mut combined, report) =
            join(job, None, inputs, failures, (&self.index, &self.combine)).await?;
        let memory = Memory::of(self.recipe.clone(), ledger, &combined);
        self.ledger.reattach(&mut combined.dataset, old, &numbers)?;
        Ok(ReferenceSet {
            memory: Some(memory.into()),
            version: self.old.version,
            basis: self.old.basis.clone(),
            ..ReferenceSet::of_join(self.environment(), self.old.name.clone(), combined, report)
        })
    }

    /// The old dataset, with its files where they were indexed and not where they are published.
    async fn old_dataset(&self, job: Job<'_>) -> Result<Arc<DataTree>> {
        let recording = self.write.resolved(None)?;
        let back = |it: &Arc<hdfref_model::Source>| {
            Some((it.location.clone(), recording.original_location(it)?))
        };
        let moved = self.old.dataset.sources().filter(|it| it.original.is_some());
        let mut seen = HashSet::new();
        let originals: HashMap<_, _> =
            moved.filter(|it| seen.insert(&it.location)).filter_map(back).collect();
        if originals.is_empty() || self.ledger.entries.is_empty() {
            return Ok(Arc::clone(&self.old.dataset));
        }
        // The set has been opened once already, under the rules for what it may name.
        let (store, options) =
            (Originals { store: job.store, originals }, self.write.of_replaced());
        let environment =
            Environment { allow_outside: true, ..Environment::clone(self.environment()) };
        let loader = Loader::new(&environment, &options);
        Ok(loader.load(Job { store: &store, ..job }, &self.old.name).await?.dataset.into())
    }
}

/// Finds the files of a set at other locations than it names.
struct Originals<'a> {
    store: &'a dyn Store,
    originals: HashMap<String, String>,
}

impl Store for Originals<'_> {
    fn open(&self, location: &str) -> Poll<Result<Arc<dyn Opened + '_>>> {
        self.store.open(location)
    }

    fn open_indexed(&self, location: &str) -> Poll<Result<Arc<dyn Opened + '_>>> {
        self.store.open_indexed(location)
    }

    fn locate_named(&self, set: &str, url: &str) -> Result<String> {
        let location = self.store.locate_named(set, url)?;
        Ok(self.originals.get(&location).cloned().unwrap_or(location))
    }
}

/// Keeps a round from repeating what the one before has said.
struct EachNoteOnce<'a> {
    monitor: &'a dyn Monitor,
    sent: Mutex<HashSet<String>>,
}

impl EachNoteOnce<'_> {
    fn is_new(&self, message: &str) -> bool {
        self.sent.lock().unwrap_or_else(PoisonError::into_inner).insert(message.into())
    }
}

impl Monitor for EachNoteOnce<'_> {
    fn progress(&self, stage: Stage, done: u64, total: u64) {
        self.monitor.progress(stage, done, total);
    }

    fn note(&self, message: &str) {
        if self.is_new(message) {
            self.monitor.note(message);
        }
    }

    fn warn(&self, message: &str) {
        if self.is_new(message) {
            self.monitor.warn(message);
        }
    }

    fn spelling(&self) -> Spelling {
        self.monitor.spelling()
    }

    fn is_cancelled(&self) -> bool {
        self.monitor.is_cancelled()
    }
}
