//! The two steps of loading: the metadata says which arrays there are, and the format gives their
//! manifests.

use std::sync::Arc;

use hdfref_core::{Budget, Error, ErrorKind, Locate, Result};
use hdfref_io::Job;
use hdfref_lower::as_skipped;
use hdfref_model::{DataTree, Manifest, Skipped};
use serde_json::Value;

use super::collector::Reading;
use super::files::{Files, Origin};
use super::tree::{Metadata, Tree};
use crate::block::{Block, TableRecord};
use crate::zarr::Version;
use crate::zarr::parse::ArrayMetadata;

/// A reference set, read back.
#[derive(Debug)]
pub struct Loaded {
    /// What it holds.
    pub dataset: DataTree,
    /// The version of its metadata.
    pub version: Version,
    /// What [`Options::recipe`](crate::Options::recipe) was when it was written.
    pub recipe: Option<Value>,
}

/// An array that lacks only its chunks.
pub(crate) struct Loading {
    pub(crate) key: String,
    pub(crate) metadata: ArrayMetadata,
    /// Its cells along each axis.
    pub(crate) counts: Vec<u64>,
    pub(crate) reading: Reading,
    #[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "only Parquet has tables"))]
    pub(crate) tables: Option<Vec<TableRecord>>,
}

pub(crate) struct Loader {
    tree: Tree,
    pub(crate) files: Arc<Files>,
    pub(crate) arrays: Vec<Loading>,
    skipped: Vec<Skipped>,
    recipe: Option<Value>,
}

impl Loader {
    pub(crate) fn new(
        job: Job<'_>,
        metadata: Metadata,
        block: Option<Value>,
        origin: Origin<'_>,
        budget: &Budget,
    ) -> Result<Self> {
        let block = block.map(Block::parse).transpose()?.unwrap_or_default();
        Self::with_block(job, metadata, block, origin, budget)
    }

    pub(crate) fn with_block(
        job: Job<'_>,
        metadata: Metadata,
        Block { inputs, others, nodes, recipe, .. }: Block,
        origin: Origin<'_>,
        budget: &Budget,
    ) -> Result<Self> {
        let version = metadata.version().ok_or_else(|| {
            let cause = "this is JSON, but not a reference set: it has no Zarr metadata";
            Error::new(ErrorKind::UnknownFormat, cause)
        })?;
        let parsed = metadata.arrays(version, job.limits, budget);
        let mut tree = Tree::new(metadata, version, nodes);
        let files = Arc::new(Files::new(job, origin, inputs, others)?);
        let (mut arrays, mut skipped) = (Vec::new(), Vec::new());
        for (key, parsed) in parsed {
            match parsed.in_object(&format!("/{key}")).in_file(origin.location) {
                Ok(metadata) => arrays.push(Loading {
                    counts: metadata.grid.counts(),
                    reading: Reading::new(&files, &metadata),
                    tables: tree.take_tables(&key),
                    key,
                    metadata,
                }),
                Err(error) => skipped.push(as_skipped(error)?),
            }
        }
        Ok(Self { tree, files, arrays, skipped, recipe })
    }

    /// The dataset, given the manifest of each of its arrays or why that has to be left out.
    pub(crate) fn finish(
        mut self,
        job: Job<'_>,
        manifests: Vec<Result<Manifest>>,
    ) -> Result<Loaded> {
        let mut arrays = Vec::new();
        for (Loading { key, mut metadata, .. }, manifest) in self.arrays.into_iter().zip(manifests)
        {
            if metadata.other_strings.is_some() {
                metadata.encoding.filters.clear();
            }
            match manifest.in_object(&format!("/{key}")).in_file(&self.files.set) {
                Ok(manifest) => arrays.push((key, metadata, manifest)),
                Err(error) => self.skipped.push(as_skipped(error)?),
            }
        }
        let inputs = self.files.inputs(arrays.iter().flat_map(|(.., manifest)| manifest.sources()));
        let (version, groups) = (self.tree.version, self.tree.assemble(job, arrays)?);
        Ok(Loaded {
            dataset: DataTree { groups, inputs, skipped: self.skipped },
            version,
            recipe: self.recipe,
        })
    }
}
