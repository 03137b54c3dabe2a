//! Builds a virtual dataset from a set's metadata and references, whatever format held them.

mod files;
mod pieces;
mod strings;
mod tree;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use hdfref_core::{Budget, Error, ErrorKind, Locate, Result};
use hdfref_io::Job;
use hdfref_model::{Chunk, ChunksBuilder, Dataset, Place, Skipped};
use serde_json::Value;

use self::files::Files;
pub use self::files::Locator;
pub(crate) use self::tree::Metadata;
use self::tree::Tree;
use crate::block::Block;
use crate::plan::as_skipped;
use crate::zarr::Version;
use crate::zarr::parse::ArrayMetadata;

/// A reference set, read back.
#[derive(Debug)]
pub struct Loaded {
    /// What it holds.
    pub dataset: Dataset,
    /// The version of its metadata.
    pub version: Version,
}

/// Where one chunk's bytes are.
pub(crate) enum Reference<'a> {
    Inline(Vec<u8>),
    /// An offset and a length, or else the whole file.
    File(Cow<'a, str>, Option<(u64, u64)>),
}

/// One chunk of one of a loader's arrays.
#[derive(Clone, Copy)]
pub(crate) struct ChunkId {
    pub(crate) array: usize,
    pub(crate) index: u64,
}

/// An array whose chunks are being collected.
pub(crate) struct Loading {
    pub(crate) key: String,
    metadata: ArrayMetadata,
    pub(crate) counts: Vec<u64>,
    chunks: ChunksBuilder,
    /// Why it has to be left out after all.
    failure: Option<Error>,
}

pub(crate) struct Loader<'a> {
    job: Job<'a>,
    budget: Budget,
    tree: Tree,
    files: Files<'a>,
    pub(crate) arrays: Vec<Loading>,
    by_key: HashMap<String, usize>,
    skipped: Vec<Skipped>,
    whole_files: Vec<(ChunkId, Place)>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(
        job: Job<'a>,
        metadata: Metadata,
        block: Option<Value>,
        locator: Locator<'a>,
        budget: Budget,
    ) -> Result<Self> {
        let Block { inputs, others, nodes, .. } =
            block.map(Block::parse).transpose()?.unwrap_or_default();
        let version = metadata.version().ok_or_else(|| {
            Error::new(
                ErrorKind::UnknownFormat,
                "this is JSON, but not a reference set: it has no Zarr metadata",
            )
        })?;
        let (mut arrays, mut skipped) = (Vec::new(), Vec::new());
        for (key, parsed) in metadata.arrays(version, job.limits, &budget) {
            match parsed.in_object(&format!("/{key}")).in_file(locator.set) {
                Ok(metadata) => {
                    let counts = metadata.grid.counts();
                    arrays.push(Loading {
                        key,
                        metadata,
                        counts,
                        chunks: ChunksBuilder::default(),
                        failure: None,
                    });
                }
                Err(error) => skipped.push(as_skipped(error)?),
            }
        }
        let by_key =
            arrays.iter().enumerate().map(|(index, array)| (array.key.clone(), index)).collect();
        let files = Files::new(locator, inputs, others)?;
        Ok(Self {
            job,
            budget,
            tree: Tree::new(metadata, version, nodes),
            files,
            arrays,
            by_key,
            skipped,
            whole_files: Vec::new(),
        })
    }

    /// The chunk that `key` names. Keys that readers would not look for are passed over too.
    pub(crate) fn find_chunk(&self, key: &str) -> Result<Option<ChunkId>> {
        let splits = key.rmatch_indices('/').filter_map(|(at, _)| key.split_at_checked(at));
        let mut arrays = splits
            .filter_map(|(array, rest)| Some((*self.by_key.get(array)?, rest.strip_prefix('/')?)));
        let Some((array, rest)) = arrays.next() else { return Ok(None) };
        let Some(loading) = self.arrays.get(array) else { return Ok(None) };
        match loading.metadata.chunk_index(rest, &loading.counts) {
            Some(index) => Ok(Some(ChunkId { array, index })),
            // A set that is wrong in this way reads as shifted or shortened data.
            None if loading.metadata.key_prefix.is_empty()
                && rest.starts_with(|first: char| first.is_ascii_digit())
                && !loading.counts.contains(&0) =>
            {
                let error = Error::corrupt(format!("the chunk {rest} lies outside its array"))
                    .in_object(&format!("/{}", loading.key));
                Err(error.with_remedy("the set is wrong: make it again from its files"))
            }
            None => Ok(None),
        }
    }

    pub(crate) fn push(&mut self, id: ChunkId, reference: Reference<'_>) -> Result<()> {
        let Some(array) = self.arrays.get_mut(id.array) else { return Ok(()) };
        let other_strings = array.metadata.other_strings;
        let (place, offset, length) = match reference {
            Reference::Inline(bytes) => {
                let bytes = match other_strings {
                    Some(form) => {
                        strings::convert(&bytes, form, &array.metadata.encoding, self.job.limits)
                            .in_object(&format!("/{}", array.key))?
                    }
                    None => bytes,
                };
                let length = bytes.len() as u64;
                if other_strings.is_some() {
                    self.budget.charge(length)?;
                }
                (&Place::Memory(Arc::new(bytes)), 0, length)
            }
            Reference::File(..) if other_strings.is_some() => {
                array.failure = Some(Error::unsupported(
                    "strings of this form can be read only where they are inline",
                ));
                return Ok(());
            }
            Reference::File(url, Some((offset, length))) => {
                (self.files.place(&url)?, offset, length)
            }
            Reference::File(url, None) => {
                self.whole_files.push((id, self.files.place(&url)?.clone()));
                return Ok(());
            }
        };
        array.chunks.push(Chunk { index: id.index, place, offset, length, mask: 0 });
        Ok(())
    }

    pub(crate) async fn finish(mut self) -> Result<Loaded> {
        let job = self.job;
        let sources = self.whole_files.iter().filter_map(|(_, place)| place.source());
        let sizing: Vec<_> =
            sources.map(async |source| Ok(source.open(job).await?.size())).collect();
        let sizes = job.workers.try_join(256, sizing).await?;
        for ((id, place), length) in self.whole_files.iter().zip(sizes) {
            if let Some(array) = self.arrays.get_mut(id.array) {
                array.chunks.push(Chunk { index: id.index, place, offset: 0, length, mask: 0 });
            }
        }

        let mut arrays = Vec::new();
        for Loading { key, mut metadata, chunks, failure, .. } in self.arrays {
            let path = format!("/{key}");
            if let Some(error) = failure {
                self.skipped.push(as_skipped(error.in_object(&path).in_file(self.files.set()))?);
                continue;
            }
            if metadata.other_strings.is_some() {
                metadata.encoding.filters.clear();
            }
            arrays.push((key, metadata, chunks.finish().in_object(&path)?));
        }
        let version = self.tree.version;
        let groups = self.tree.assemble(job, arrays)?;
        Ok(Loaded {
            dataset: Dataset { groups, inputs: self.files.into_inputs(), skipped: self.skipped },
            version,
        })
    }
}
