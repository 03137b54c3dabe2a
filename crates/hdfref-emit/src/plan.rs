//! Decides how a whole dataset is written, and refuses before anything is copied.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use hdfref_core::{Error, ErrorKind, Result, Setting, message};
use hdfref_io::Job;
use hdfref_model::{Array, Dataset, Group, Skipped, Source};

use crate::copies::Copies;
use crate::lower::{Layout, Target};
use crate::options::{Format, Options};
use crate::refusal;
use crate::zarr::{Version, codecs, dtype, fill, names};

/// Version 2 opens everywhere, which is worth copying this much more.
const VERSION_2_ALLOWANCE: u64 = 16 << 20;

/// One array and how it is written.
#[derive(Debug)]
pub(crate) struct Planned<'a> {
    pub(crate) group: &'a Group,
    pub(crate) array: Cow<'a, Array>,
    pub(crate) layout: Layout,
    pub(crate) copies: Copies,
}

impl Planned<'_> {
    pub(crate) fn path(&self) -> String {
        self.group.path_of(&self.array.name)
    }

    /// The bytes that count against the cap.
    pub(crate) fn capped_bytes(&self, sidecar: bool) -> u64 {
        if self.layout.is_inlined { 0 } else { self.layout.cost.bytes(sidecar) }
    }
}

/// A dataset lowered to Zarr. [`Plan::copy`] comes next, and then a writer.
#[derive(Debug)]
pub struct Plan<'a> {
    pub(crate) dataset: &'a Dataset,
    pub(crate) options: &'a Options,
    pub(crate) version: Version,
    pub(crate) arrays: Vec<Planned<'a>>,
    pub(crate) skipped: Vec<Skipped>,
    /// Whether large copies have a sidecar to go to.
    pub(crate) sidecar: bool,
    /// The files of `arrays`. Finding them visits every piece.
    pub(crate) referenced: OnceLock<Vec<Arc<Source>>>,
}

impl<'a> Plan<'a> {
    /// Plans `dataset`, or says what cannot be expressed or would copy too much.
    pub fn new(
        job: Job<'_>,
        dataset: &'a Dataset,
        options: &'a Options,
        sidecar: bool,
    ) -> Result<Self> {
        let sidecar = sidecar && options.format == Format::Json;
        let lower =
            |version, may_switch| Self::lower(job, dataset, options, sidecar, version, may_switch);
        let plan = match (options.format, options.zarr) {
            (Format::Parquet, Some(Version::V3)) => {
                let error = Error::unsupported(
                    "kerchunk Parquet cannot hold Zarr version 3: readers would see only fill values",
                );
                return Err(error
                    .with_remedy(message!["write .json, or pass ", Setting::number("zarr", 2)]));
            }
            (_, Some(version)) => lower(version, false)?,
            (Format::Parquet, None) => lower(Version::V2, false)?,
            (Format::Json, None) => match lower(Version::V2, true)? {
                plan if plan.copied_bytes() == 0 => plan,
                plan => plan.or_if_much_cheaper(lower(Version::V3, false)?),
            },
        };
        if !plan.skipped.is_empty() && !options.skip_unsupported {
            return Err(refusal::unsupported(&plan.skipped));
        }
        if !options.prefixes.is_empty() {
            options.check_prefixes(&Vec::from_iter(
                plan.referenced_files().iter().chain(&dataset.inputs),
            ))?;
        }
        if plan.copied_bytes() > options.max_copy {
            let rectilinear =
                || lower(Version::V3, false).ok().filter(|_| plan.version == Version::V2);
            return Err(refusal::too_much(&plan, rectilinear().map(|other| other.copied_bytes())));
        }
        Ok(plan)
    }

    fn lower(
        job: Job<'_>,
        dataset: &'a Dataset,
        options: &'a Options,
        sidecar: bool,
        version: Version,
        may_switch: bool,
    ) -> Result<Self> {
        let target = Target {
            rectilinear: version == Version::V3 && !options.regular,
            cut_freely: (version == Version::V2 || options.regular) && !may_switch,
            decodes: if version == Version::V2 { codecs::decodes_v2 } else { codecs::decodes_v3 },
            inline_below: options.inline_below,
        };
        let lower_one = |(group, array): (&'a Group, &'a Array)| {
            let lowered = || {
                let array = dtype::with_type_as_axes(array)?;
                let usual = Layout::usual_fill(&array, &dtype::expressible(&array.dtype)?)?;
                let fill = fill::of_missing_chunks(&array, &usual, version)?;
                let is_lost =
                    usual != fill && usual.as_scalar().is_some() && array.mask().is_none();
                let unwritten = is_lost.then_some(usual);
                let layout = Layout { unwritten, ..Layout::choose(&array, fill, &target)? };
                Ok(Planned { group, layout, array, copies: Copies::default() })
            };
            lowered().map_err(|error| locate(error, dataset, group, array))
        };
        let mut plan = Self {
            dataset,
            options,
            version,
            arrays: Vec::new(),
            skipped: dataset.skipped.clone(),
            sidecar,
            referenced: OnceLock::new(),
        };
        for outcome in job.workers.map(dataset.arrays().collect(), lower_one) {
            match outcome {
                Ok(planned) => plan.arrays.push(planned),
                Err(error) => plan.skipped.push(as_skipped(error)?),
            }
        }
        Ok(plan)
    }

    fn or_if_much_cheaper(self, other: Self) -> Self {
        let data_bytes = |plan: &Self| {
            let is_data = |planned: &&Planned<'_>| {
                !planned.array.is_coordinate() && !planned.array.shape.is_empty()
            };
            plan.arrays
                .iter()
                .filter(is_data)
                .fold(0u64, |all, planned| all.saturating_add(planned.capped_bytes(plan.sidecar)))
        };
        let (own, theirs) = (self.copied_bytes(), other.copied_bytes());
        let is_better = own.saturating_sub(theirs) > VERSION_2_ALLOWANCE
            || (own > self.options.max_copy && theirs < own)
            || (self.options.inline_below == 0 && data_bytes(&other) < data_bytes(&self));
        if is_better { other } else { self }
    }

    /// About how many bytes have to be copied, apart from small arrays and joined coordinates.
    pub fn copied_bytes(&self) -> u64 {
        self.arrays
            .iter()
            .fold(0, |all, planned| all.saturating_add(planned.capped_bytes(self.sidecar)))
    }

    /// The Zarr version of the result.
    pub fn version(&self) -> Version {
        self.version
    }

    /// How many arrays it has.
    pub fn array_count(&self) -> usize {
        self.arrays.len()
    }

    /// Whether readers need zarr's switch for rectilinear grids.
    pub fn is_rectilinear(&self) -> bool {
        self.arrays.iter().any(|planned| !planned.layout.grid.is_regular())
    }

    /// Whether readers need the codecs of imagecodecs.
    pub fn needs_imagecodecs(&self) -> bool {
        self.arrays.iter().any(|planned| codecs::needs_imagecodecs(&planned.layout.filters))
    }

    /// What is left out.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// The paths that Zarr cannot hold as they are, each with its key.
    pub fn renamed(&self) -> Vec<(String, String)> {
        let paths = self
            .arrays
            .iter()
            .map(Planned::path)
            .chain(self.dataset.groups.iter().map(|group| group.path.clone()));
        paths
            .map(|path| (names::key(&path), path))
            .filter(|(key, path)| Some(key.as_str()) != path.strip_prefix('/'))
            .map(|(key, path)| (path, key))
            .collect()
    }
}

/// Names the array, and the first file that holds it.
pub fn locate(error: Error, dataset: &Dataset, group: &Group, array: &Array) -> Error {
    let source = array.pieces.iter().find_map(|piece| piece.source()).or(dataset.inputs.first());
    let error = error.in_object(&group.path_of(&array.name));
    source.map_or(error.clone(), |source| error.in_file(&source.location))
}

/// The entry for an array that cannot be expressed. Any other error stays one.
pub fn as_skipped(error: Error) -> Result<Skipped> {
    if error.kind() != ErrorKind::Unsupported {
        return Err(error);
    }
    let (file, path) = (error.file().unwrap_or_default(), error.object().unwrap_or_default());
    Ok(Skipped { file: file.into(), path: path.into(), reason: error.message_within(file, path) })
}
