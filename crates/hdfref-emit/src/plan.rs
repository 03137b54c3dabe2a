//! A dataset as Zarr will have it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use hdfref_lower::Chunking;
use hdfref_model::{Array, DataTree, Group, Skipped, Source};

use crate::copies::Copies;
use crate::options::Options;
use crate::zarr::{Version, codecs, names};

/// What a format of references, with its readers, can hold.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// The only version of Zarr that it has, unless it has both.
    pub only_version: Option<Version>,
    /// Whether the cells of a grid may differ in size, in version 3.
    pub rectilinear: bool,
    /// Whether large copies have somewhere to go, outside the set's own text or tables.
    pub sidecar: bool,
}

/// One array and how it is written.
#[derive(Debug)]
pub(crate) struct Planned<'a> {
    pub(crate) group: &'a Group,
    pub(crate) array: Cow<'a, Array>,
    pub(crate) chunking: Chunking,
    pub(crate) copies: Copies,
    pub(crate) files: ChunkFiles<'a>,
}

/// The files that the chunks of one array lie in.
#[derive(Debug)]
pub(crate) struct ChunkFiles<'a> {
    sources: Vec<&'a Arc<Source>>,
    /// Where each is in memory. Most arrays repeat those of the one before.
    addresses: Vec<usize>,
}

impl<'a> ChunkFiles<'a> {
    pub(crate) fn of(array: &'a Array) -> Self {
        let mut sources = Vec::from_iter(array.pieces.iter().flat_map(|it| it.chunks.sources()));
        sources.dedup_by(|a, b| Arc::ptr_eq(a, b));
        Self { addresses: sources.iter().copied().map(address).collect(), sources }
    }

    /// Those of all `arrays`, perhaps more than once each.
    pub(crate) fn of_all<'p>(
        arrays: impl Iterator<Item = &'p Planned<'a>>,
    ) -> impl Iterator<Item = &'a Arc<Source>>
    where
        'a: 'p,
    {
        let mut last = None;
        let differs = move |it: &&'p Self| last.replace(&it.addresses) != Some(&it.addresses);
        arrays.map(|it| &it.files).filter(differs).flat_map(|it| it.sources.iter().copied())
    }
}

/// Where `source` is in memory, which tells sources apart faster than their locations.
pub(crate) fn address(source: &Arc<Source>) -> usize {
    Arc::as_ptr(source).addr()
}

impl Planned<'_> {
    pub(crate) fn path(&self) -> String {
        self.group.path_of(&self.array.name)
    }

    /// The bytes that count against the cap.
    pub(crate) fn capped_bytes(&self, sidecar: bool) -> u64 {
        if self.chunking.is_inlined { 0 } else { self.chunking.cost.bytes(sidecar) }
    }
}

/// A dataset lowered to Zarr. [`Plan::copy`] comes next, and then a writer.
#[derive(Debug)]
pub struct Plan<'a> {
    pub(crate) dataset: &'a DataTree,
    pub(crate) options: &'a Options,
    pub(crate) version: Version,
    pub(crate) arrays: Vec<Planned<'a>>,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) abilities: Abilities,
    /// The files that references point into, once they have been asked for.
    pub(crate) referenced: OnceLock<Vec<Arc<Source>>>,
}

impl<'a> Plan<'a> {
    /// The dataset's inputs and the files of all planned chunks. Each version of a file comes once.
    pub fn sources(&self) -> Vec<&'a Arc<Source>> {
        let files = ChunkFiles::of_all(self.arrays.iter());
        let mut met = HashSet::new();
        self.dataset.inputs.iter().chain(files).filter(|it| met.insert(address(it))).collect()
    }

    /// What it is a plan for.
    pub fn dataset(&self) -> &'a DataTree {
        self.dataset
    }

    /// What it was made with.
    pub fn options(&self) -> &'a Options {
        self.options
    }

    /// About how many bytes have to be copied, apart from small arrays and joined coordinates.
    pub fn copied_bytes(&self) -> u64 {
        self.arrays.iter().fold(0, |all, planned| {
            all.saturating_add(planned.capped_bytes(self.abilities.sidecar))
        })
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
        self.arrays.iter().any(|planned| !planned.chunking.grid.is_regular())
    }

    /// Whether readers need the codecs of imagecodecs.
    pub fn needs_imagecodecs(&self) -> bool {
        self.arrays.iter().any(|planned| codecs::needs_imagecodecs(&planned.chunking.filters))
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
