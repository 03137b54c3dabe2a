//! The cells of an array that were copied, and where each copy is kept.

use hdfref_core::{Error, Result};
use hdfref_model::{ChunkRef, Page, PageBuilder, Place};

/// The copied cells of one array.
#[derive(Debug, Default)]
pub(crate) struct Copies(pub(crate) Vec<(Vec<u64>, Kept)>);

#[derive(Debug)]
pub(crate) enum Kept {
    Inline(Place, u64),
    Sidecar { offset: u64, length: u64 },
}

impl Copies {
    /// The cells as chunks, once it is known where the `sidecar` lies.
    pub(crate) fn chunks(&self, sidecar: Option<&Place>) -> Result<Page> {
        let mut builder = PageBuilder::default();
        for (indexes, kept) in &self.0 {
            let (place, offset, length) = match kept {
                Kept::Inline(place, length) => (place, 0, *length),
                Kept::Sidecar { offset, length } => (
                    sidecar.ok_or_else(|| Error::invalid("the sidecar has no location"))?,
                    *offset,
                    *length,
                ),
            };
            indexes.iter().for_each(|index| {
                builder.push(ChunkRef { index: *index, place, offset, length, mask: 0 })
            });
        }
        builder.finish()
    }
}
