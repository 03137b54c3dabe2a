//! Decides how a whole dataset is written, and refuses before anything is copied.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use hdfref_core::{Error, ErrorKind, Result, Setting, message};
use hdfref_io::{Job, archive};
use hdfref_lower::{Chunking, Target, as_skipped, locate, unsupported, with_meant_sign};
use hdfref_model::{Array, DataTree, Group, Source, with_type_as_axes};

use crate::copies::Copies;
use crate::options::Options;
use crate::plan::{Abilities, ChunkFiles, Plan, Planned};
use crate::refusal;
use crate::zarr::{Version, codecs, dtype, fill};

/// Version 2 opens everywhere, which is worth copying this much more.
const VERSION_2_ALLOWANCE: u64 = 16 << 20;
/// Arrays that are lowered at once.
const WINDOW: usize = 64;

impl<'a> Plan<'a> {
    /// Plans `dataset`, whose manifests are settled, for a format with these `abilities`.
    ///
    /// # Errors
    /// Lists what cannot be expressed, or says what would copy too much and the ways out.
    pub async fn new(
        job: Job<'_>,
        dataset: &'a DataTree,
        options: &'a Options,
        abilities: Abilities,
    ) -> Result<Self> {
        check_names(dataset)?;
        let (arrays, skipped, referenced) = (Vec::new(), Vec::new(), OnceLock::new());
        let version = Version::V2;
        let empty = Self { dataset, options, version, arrays, skipped, abilities, referenced };
        let plan = match (abilities.only_version, options.zarr) {
            (Some(only), Some(asked)) if only != asked => return Err(no_such_version(asked, only)),
            (Some(version), _) | (_, Some(version)) => empty.lowered(job, version, false).await?,
            (None, None) => match empty.lowered(job, Version::V2, true).await? {
                plan if plan.copied_bytes() == 0 => plan,
                plan => plan.or_if_much_cheaper(empty.lowered(job, Version::V3, false).await?),
            },
        };
        if !plan.skipped.is_empty() && !options.skip_unsupported {
            return Err(unsupported(&plan.skipped));
        }
        plan.check_locations()?;
        if plan.copied_bytes() > options.max_copy {
            let in_version_3 = match plan.version {
                Version::V2 => empty.lowered(job, Version::V3, false).await.ok(),
                Version::V3 => None,
            };
            return Err(refusal::too_much(&plan, in_version_3.map(|other| other.copied_bytes())));
        }
        Ok(plan)
    }

    /// The same dataset in `version`. If it `may_switch`, version 3 is tried where this one copies.
    async fn lowered(&self, job: Job<'_>, version: Version, may_switch: bool) -> Result<Self> {
        let rectilinear = version == Version::V3 && self.abilities.rectilinear;
        let target = Target {
            rectilinear,
            cut_freely: !rectilinear && !may_switch,
            decodes: if version == Version::V2 { codecs::decodes_v2 } else { codecs::decodes_v3 },
            inline_below: self.options.inline_below,
        };
        let dataset = self.dataset;
        let lower = async |(group, array): (&'a Group, &'a Array)| match Planned::new(
            job, group, array, version, &target,
        )
        .await
        {
            Ok(planned) => Ok(Ok(planned)),
            Err(error) => as_skipped(locate(error, dataset, group, array)).map(Err),
        };
        let (arrays, skipped, referenced) = (Vec::new(), dataset.skipped.clone(), OnceLock::new());
        let mut plan = Self { version, arrays, skipped, referenced, ..*self };
        let walks = Vec::from_iter(dataset.arrays().map(lower));
        for outcome in job.workers.try_join(WINDOW, walks).await? {
            match outcome {
                Ok(planned) => plan.arrays.push(planned),
                Err(skipped) => plan.skipped.push(skipped),
            }
        }
        Ok(plan)
    }

    fn check_locations(&self) -> Result<()> {
        let sources = self.sources();
        check_versions(&sources)?;
        self.options.check_signatures(sources)?;
        if let Some(packed) =
            self.referenced_files().iter().find(|it| archive::is_packed(&it.location))
        {
            let cause = "a reference names a range of a file's bytes, and cannot point into what is compressed as a whole";
            let remedy = "unpack it, or write one NetCDF-4 file with `hdfref pack`";
            return Err(Error::unsupported(cause).in_file(&packed.location).with_remedy(remedy));
        }
        if self.options.prefixes.is_empty() {
            return Ok(());
        }
        self.options.check_prefixes(&Vec::from_iter(
            self.referenced_files().iter().chain(&self.dataset.inputs),
        ))
    }

    fn or_if_much_cheaper(self, other: Self) -> Self {
        let data_bytes = |plan: &Self| {
            let is_data = |planned: &&Planned<'_>| {
                !planned.array.is_coordinate() && !planned.array.shape.is_empty()
            };
            plan.arrays.iter().filter(is_data).fold(0u64, |all, planned| {
                all.saturating_add(planned.capped_bytes(plan.abilities.sidecar))
            })
        };
        let (own, theirs) = (self.copied_bytes(), other.copied_bytes());
        let is_better = own.saturating_sub(theirs) > VERSION_2_ALLOWANCE
            || (own > self.options.max_copy && theirs < own)
            || (self.options.inline_below == 0 && data_bytes(&other) < data_bytes(&self));
        if is_better { other } else { self }
    }
}

impl<'a> Planned<'a> {
    async fn new(
        job: Job<'_>,
        group: &'a Group,
        array: &'a Array,
        version: Version,
        target: &Target,
    ) -> Result<Self> {
        // Found here, where all threads are at work and the pieces are about to be read anyway.
        let files = ChunkFiles::of(array);
        let array = with_meant_sign(with_type_as_axes(array)?);
        let usual = Chunking::usual_fill(&array, &dtype::expressible(&array.dtype)?)?;
        let fill = fill::of_missing_chunks(&array, &usual, version)?;
        let is_lost = usual != fill && usual.as_scalar().is_some() && array.mask().is_none();
        let unwritten = is_lost.then_some(usual);
        let chunking = Chunking { unwritten, ..Chunking::choose(job, &array, fill, target).await? };
        Ok(Self { group, chunking, array, copies: Copies::default(), files })
    }
}

/// Of two versions of one file, only one can still be there.
fn check_versions(sources: &[&Arc<Source>]) -> Result<()> {
    let mut versions = HashMap::new();
    for source in sources {
        if versions.entry(&source.location).or_insert(source).contradicts(source) {
            let cause = "the file has changed since a set among the inputs was made of it";
            let error = Error::new(ErrorKind::Changed, cause).in_file(&source.location);
            return Err(error.with_remedy("update that set first"));
        }
    }
    Ok(())
}

/// An array and a group of one name would have the same keys.
fn check_names(dataset: &DataTree) -> Result<()> {
    let groups: HashSet<_> =
        dataset.groups.iter().filter_map(|it| it.path.rsplit_once('/')).collect();
    let is_shared = |(group, array): &(&Group, &Array)| {
        groups.contains(&(group.path.trim_end_matches('/'), array.name.as_str()))
    };
    let Some((group, array)) = dataset.arrays().find(is_shared) else { return Ok(()) };
    Err(Error::unsupported("in Zarr, an array and a group cannot both have this name")
        .in_object(&group.path_of(&array.name))
        .with_remedy("make the set again from its files"))
}

fn no_such_version(asked: Version, only: Version) -> Error {
    let cause = format!(
        "this format cannot hold Zarr version {}: readers would see only fill values",
        asked.number()
    );
    let version = Setting::number("zarr", only.number().into());
    Error::unsupported(cause).with_remedy(message!["write .json, or pass ", version])
}
