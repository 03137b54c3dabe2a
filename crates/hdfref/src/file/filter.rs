//! Pipelines of filters, apart from any file.

use std::fmt;

use hdfref_codec::{self as codec, Decoder, Encoder};
use hdfref_core::Result;

/// One stage of a dataset's pipeline. It displays as its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Filter(pub(crate) codec::Filter);

impl Filter {
    /// The filter with a registered `id` and HDF5's `cd_values`.
    pub fn new(id: u16, parameters: &[u32]) -> Self {
        Self(codec::Filter::from_hdf5(id, parameters.into(), ""))
    }

    /// The id that The HDF Group registered for it, or 0 if it is no filter of HDF5.
    pub fn id(&self) -> u16 {
        self.0.hdf5_id().unwrap_or(0)
    }

    /// HDF5's `cd_values`.
    pub fn parameters(&self) -> &[u32] {
        &self.0.params
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.label())
    }
}

/// Undoes a pipeline of filters. It needs no file, and reuses its buffers from chunk to chunk.
///
/// ```
/// # std::env::set_current_dir("../../testdata/samples")?;
/// let tas = hdfref::File::open("days/day_1.nc")?.dataset("tas")?;
/// let mut decoder = hdfref::ChunkDecoder::new(tas.filters());
/// let mut decoded = vec![0; 8 * 24 * size_of::<f32>()];
/// for chunk in tas.chunks()? {
///     let chunk = chunk?;
///     decoder.decode(&tas.read_chunk(&chunk)?, chunk.skipped_filters(), &mut decoded)?;
/// }
/// assert_eq!(Some(&decoded[..]), tas.read_values((0, 8..))?.as_bytes());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ChunkDecoder {
    filters: Vec<codec::Filter>,
    decoder: Decoder,
}

impl ChunkDecoder {
    /// A decoder for `filters`, in the order of writing.
    pub fn new(filters: impl IntoIterator<Item = Filter>) -> Self {
        Self { filters: filters.into_iter().map(|it| it.0).collect(), decoder: Decoder::default() }
    }

    /// Decodes `stored` into `out`. Bit `i` of `skipped` skips filter `i`.
    ///
    /// # Errors
    /// If this build lacks a filter, or the bytes do not decode to just the length of `out`.
    pub fn decode(&mut self, stored: &[u8], skipped: u32, out: &mut [u8]) -> Result<()> {
        self.decoder.decode(&self.filters, skipped, stored, out)
    }
}

impl fmt::Debug for ChunkDecoder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("ChunkDecoder").field("filters", &self.filters).finish_non_exhaustive()
    }
}

/// Applies a pipeline of filters, for the chunks of a [`Part`](crate::Part).
pub struct ChunkEncoder {
    filters: Vec<codec::Filter>,
    encoder: Encoder,
}

impl ChunkEncoder {
    /// An encoder for `filters`, in the order of writing.
    pub fn new(filters: impl IntoIterator<Item = Filter>) -> Self {
        Self { filters: filters.into_iter().map(|it| it.0).collect(), encoder: Encoder::default() }
    }

    /// The stored form of the chunk `plain`.
    ///
    /// # Errors
    /// If this build cannot apply one of the filters.
    pub fn encode(&mut self, plain: &[u8]) -> Result<Vec<u8>> {
        self.encoder.encode(&self.filters, plain)
    }
}

impl fmt::Debug for ChunkEncoder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("ChunkEncoder").field("filters", &self.filters).finish_non_exhaustive()
    }
}
