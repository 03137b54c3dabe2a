//! Makes a saved set equal to what combining its inputs would give now.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use hdfref_core::{Error, ErrorKind, Result, Setting, message};
use hdfref_emit::place_digest;
use hdfref_io::{Job, Listed, location};
use hdfref_model::Source;
use serde::{Deserialize, Serialize};

use super::fates::InputReport;
use super::options::{CombineOptions, IndexOptions, WriteOptions};
use super::renewal::{Candidate, Renewal};
use super::save::is_same_place;
use super::set::ReferenceSet;
use super::summary::Summary;
use crate::client::Client;
use crate::open::OpenOptions;
use crate::recipe::{Entry, Ledger, Recipe};

/// What an update may do, and how it changes the recipe.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), group(skip))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct UpdateOptions {
    /// Files, folders or globs, in place of those that the set remembers
    #[cfg_attr(feature = "clap", arg(value_name = "INPUT"))]
    inputs: Vec<String>,
    /// Remove from the set the files that are gone
    #[cfg_attr(feature = "clap", arg(long))]
    prune: bool,
    /// Show what would change and be copied, and write nothing
    #[cfg_attr(feature = "clap", arg(long))]
    dry_run: bool,
    /// Take an option, such as skip-bad, out of the recipe
    #[cfg_attr(feature = "clap", arg(long, value_name = "OPTION"))]
    forget: Vec<String>,
}

impl UpdateOptions {
    /// Follows the recipe, and refuses if a file is gone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the set of these files, folders and globs from now on.
    pub fn inputs(mut self, inputs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.inputs = inputs.into_iter().map(Into::into).collect();
        self
    }

    /// Removes from the set the files that are gone, in place of an error.
    pub fn prune(mut self, prune: bool) -> Self {
        self.prune = prune;
        self
    }

    /// Finds what would change and be copied, and writes nothing.
    pub fn dry_run(mut self, dry: bool) -> Self {
        self.dry_run = dry;
        self
    }

    /// Takes the option `name` out of the recipe.
    pub fn forget(mut self, name: &str) -> Self {
        self.forget.push(name.into());
        self
    }

    /// The inputs that are given.
    pub fn given_inputs(&self) -> &[String] {
        &self.inputs
    }

    /// Whether nothing will be written.
    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }
}

/// What an update came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Update {
    /// The inputs that the set did not know.
    pub added: Vec<String>,
    /// Those that it knew in another version.
    pub changed: Vec<String>,
    /// The files that it no longer holds.
    pub removed: Vec<String>,
    /// What became of each input.
    pub report: InputReport,
    /// What was written, or would be. There is none if the set was up to date.
    pub summary: Option<Summary>,
}

/// Makes the saved set at `path` equal to what combining its inputs would give now.
///
/// ```
/// # use std::fs::copy;
/// # let folder = tempfile::tempdir()?;
/// # let (archive, saved) = (folder.path(), folder.path().join("all.json"));
/// # std::env::set_current_dir("../../testdata/samples/days")?;
/// use hdfref::{CombineOptions, UpdateOptions, WriteOptions};
///
/// copy("day_1.nc", archive.join("1.nc"))?;
/// let set = hdfref::combine([archive.join("*.nc")], &CombineOptions::new().concat("time"))?;
/// set.save(&saved, &WriteOptions::new())?;
///
/// copy("day_2.nc", archive.join("2.nc"))?;
/// assert_eq!(hdfref::update(&saved, &UpdateOptions::new())?.added.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`Client::update`].
pub fn update(path: impl AsRef<Path>, options: &UpdateOptions) -> Result<Update> {
    let (index, combine, write) = Default::default();
    OpenOptions::new().client()?.update(path, options, &index, &combine, &write)
}

impl Client<'_> {
    /// Makes the saved set at `path` equal to what combining its inputs would give now.
    ///
    /// Options that are not at their defaults change its recipe. With nothing to do, nothing is
    /// written. If another run writes the set meanwhile, this one starts again from that one's result.
    ///
    /// # Errors
    /// If it has no recipe and no inputs are given, if files are gone, or as in combining and saving.
    pub fn update(
        &self,
        path: impl AsRef<Path>,
        options: &UpdateOptions,
        index: &IndexOptions,
        combine: &CombineOptions,
        write: &WriteOptions,
    ) -> Result<Update> {
        let path = path.as_ref();
        self.changing(path, write, |old, _| {
            let absent = || Error::new(ErrorKind::NotFound, "there is no set here");
            let old = old
                .ok_or_else(absent)
                .map_err(|it| it.in_file(&location::recordable(&path.to_string_lossy())))?;
            let mut renewal =
                Renewal::new(&old, self.recipe_for(&old, options)?, (index, combine, write))?;
            let listing = self.listing(&renewal, options)?;
            let (set, removed) = self
                .environment
                .run_on_set(async |job| renewal.renew(job, listing, options).await)?;
            let (mut update, is_same) = compared(&old, &renewal.ledger, &set, removed);
            if !is_same {
                let summary =
                    if options.dry_run { set.dry_run(path, write) } else { set.save(path, write) };
                update.summary = Some(summary?);
            }
            Ok(update)
        })
    }

    fn recipe_for(&self, old: &ReferenceSet<'_>, options: &UpdateOptions) -> Result<Recipe> {
        let mut recipe = old.recipe().cloned().unwrap_or_default();
        options.forget.iter().try_for_each(|name| recipe.forget(name))?;
        if !options.inputs.is_empty() {
            recipe.inputs =
                options.inputs.iter().map(|it| self.locate(it)).collect::<Result<_>>()?;
        }
        if recipe.inputs.is_empty() {
            let error = Error::invalid("the set does not remember how it was made");
            return Err(error
                .in_file(&old.name)
                .with_remedy("give its inputs and its options once"));
        }
        Ok(recipe)
    }

    /// The files that the recipe's inputs stand for now. Only those that the user gives get secrets.
    fn listing(&self, renewal: &Renewal<'_, '_>, options: &UpdateOptions) -> Result<Vec<Listed>> {
        let (environment, set) = (&self.environment, renewal.old.name.as_str());
        let mut listing = Vec::new();
        for input in &options.inputs {
            listing.extend(environment.sources.expand(input, &*environment.monitor)?);
        }
        for input in renewal.recipe.inputs.iter().filter(|_| options.inputs.is_empty()) {
            if location::is_remote(set) && !location::is_remote(input) && !environment.allow_outside
            {
                let cause =
                    format!("it comes from a URL, and its recipe names the local {input:?}");
                let remedy = message![
                    "give the inputs, or if you trust the set, pass ",
                    Setting::on("allow_outside")
                ];
                return Err(Error::new(ErrorKind::PermissionDenied, cause)
                    .in_file(set)
                    .with_remedy(remedy));
            }
            match environment.sources.expand_in(set, input, &*environment.monitor) {
                // Its files count as gone.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                files => listing.extend(files?),
            }
        }
        // Appending may have added a folder, or a link, that has files which an earlier input has too.
        let mut seen = HashSet::new();
        let is_first = |it: &Listed| {
            renewal.recipe.inputs.len() == 1 || seen.insert(place_digest(&it.location))
        };
        listing.retain(|it| !is_same_place(&it.location, set));
        listing.retain(is_first);
        Ok(listing)
    }
}

impl<'a> Renewal<'_, 'a> {
    /// The set that `listing` makes, and the files of the old one that are gone.
    async fn renew(
        &mut self,
        job: Job<'_>,
        listing: Vec<Listed>,
        options: &UpdateOptions,
    ) -> Result<(ReferenceSet<'a>, Vec<String>)> {
        let mut candidates = self.candidates(job, listing).await?;
        self.load(job, &mut candidates).await?;
        let are_given = !options.inputs.is_empty();
        let is_gone = |it: &Candidate, error: &Error| {
            error.kind() == ErrorKind::NotFound
                && error.object().is_none()
                && error.file() == Some(&it.location)
        };
        // What the user names must exist. What only the recipe names may have gone.
        candidates.retain(|it| {
            are_given || !matches!(&it.loaded, Some(Err(error)) if is_gone(it, error))
        });
        let gone = self.gone(&candidates)?;
        if !options.prune {
            refuse_to_prune(&self.old.name, &gone)?;
        }
        // A file that was given by its name would be looked for in every later run.
        let present: HashSet<&str> = candidates.iter().map(|it| it.location.as_str()).collect();
        let known: HashSet<&str> = self.ledger.entries.iter().map(Entry::location).collect();
        self.recipe
            .inputs
            .retain(|it| present.contains(it.as_str()) || !known.contains(it.as_str()));
        Ok((self.run(job, candidates).await?, gone))
    }

    /// The files of the old set that none of `candidates` is or holds.
    fn gone(&self, candidates: &[Candidate]) -> Result<Vec<String>> {
        let recording = self.write.resolved(None)?;
        let held = candidates
            .iter()
            .filter_map(|it| it.loaded.as_ref()?.as_ref().ok())
            .flat_map(|it| &it.dataset.inputs);
        let present: HashSet<&str> = candidates
            .iter()
            .map(|it| &it.location)
            .chain(held.map(|it| &it.location))
            .map(String::as_str)
            .collect();
        let original = |source: &Source| {
            recording.original_location(source).unwrap_or_else(|| source.location.clone())
        };
        let mut absent = Vec::from_iter(
            self.old.dataset.inputs.iter().filter(|it| !present.contains(original(it).as_str())),
        );
        if !absent.is_empty() {
            let recorded = |location: &str| {
                recording
                    .recorded_location(&Source { location: location.into(), ..Source::default() })
            };
            let places: HashSet<u64> = present
                .iter()
                .flat_map(|it| [place_digest(it), place_digest(&recorded(it))])
                .collect();
            absent.retain(|it| !super::append::places_of(it).any(|place| places.contains(&place)));
        }
        Ok(absent.into_iter().map(|source| original(source)).collect())
    }
}

/// A disk may only be unmounted, so files that are gone are an error unless the user says otherwise.
fn refuse_to_prune(set: &str, gone: &[String]) -> Result<()> {
    let problem = |file: &String| {
        Error::new(ErrorKind::NotFound, format!("it is in {set}, and no longer among the inputs"))
            .in_file(file)
    };
    let way_out = message![
        "\nif they are gone for good, ",
        Setting::on("prune"),
        " removes them from the set"
    ];
    Error::check_all(gone.iter().map(problem).collect()).map_err(|error| error.followed_by(way_out))
}

/// How `new` differs from `old`, whose ledger is `before`, and whether it is the same in every way.
fn compared(
    old: &ReferenceSet<'_>,
    before: &Ledger,
    new: &ReferenceSet<'_>,
    removed: Vec<String>,
) -> (Update, bool) {
    let after = new.memory.as_ref().map(|memory| memory.ledger()).unwrap_or_default();
    let known: HashMap<&str, &Entry> =
        before.entries.iter().map(|it| (it.location(), it)).collect();
    let held: HashMap<&str, &Source> =
        old.dataset.inputs.iter().map(|it| (it.location.as_str(), &**it)).collect();
    let mut update =
        Update { removed, report: InputReport::clone(&new.report), ..Update::default() };
    let bad: HashSet<&str> = new.report.skipped.iter().map(|it| it.file.as_str()).collect();
    for entry in after.entries.iter().filter(|it| !bad.contains(it.location())) {
        let is_as_held = |held: &&Source| entry.source().is_some_and(|it| **it == **held);
        match known
            .get(entry.location())
            .map(|it| it.is_same_as(entry))
            .or_else(|| held.get(entry.location()).map(is_as_held))
        {
            None => update.added.push(entry.location().into()),
            Some(false) => update.changed.push(entry.location().into()),
            Some(true) => {}
        }
    }
    update.removed.extend(
        new.report
            .skipped
            .iter()
            .map(|it| &it.file)
            .filter(|it| held.contains_key(it.as_str()))
            .cloned(),
    );
    let is_same = old.recipe() == new.recipe()
        && before.entries.len() == after.entries.len()
        && before.entries.iter().zip(&after.entries).all(|(a, b)| a.is_same_as(b));
    (update, is_same)
}
