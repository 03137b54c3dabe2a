//! The options of packing.

use std::str::FromStr;

use hdfref_combine::Pair;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A dimension and its length in a chunk, or -1 for the whole axis.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Pair")]
struct ChunkLength(String, i64);

impl TryFrom<Pair> for ChunkLength {
    type Error = Error;

    fn try_from(Pair(dimension, length): Pair) -> Result<Self> {
        match length.trim().parse() {
            Ok(length @ (-1 | 1..)) => Ok(Self(dimension, length)),
            _ => Err(Error::invalid(format!("expected a length or -1, not {length:?}"))),
        }
    }
}

impl FromStr for ChunkLength {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse::<Pair>()?.try_into()
    }
}

/// How a set is packed into one NetCDF-4 file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(
    feature = "clap",
    derive(clap::Args),
    group(skip),
    command(next_help_heading = "Output")
)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct PackOptions {
    /// Write chunks of these lengths; -1 is the whole axis, and other axes keep theirs
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIM=N", value_delimiter = ','))]
    chunks: Vec<ChunkLength>,
    /// Leave out what NetCDF cannot hold, and list it
    #[cfg_attr(feature = "clap", arg(long))]
    skip_unsupported: bool,
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    spent: Option<fn(&hdfref_model::Source)>,
}

impl PackOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes chunks of this `length` along `dimension`, or of the whole axis if it is not positive.
    pub fn chunks(mut self, dimension: &str, length: i64) -> Self {
        self.chunks.push(ChunkLength(dimension.into(), if length > 0 { length } else { -1 }));
        self
    }

    /// Leaves out what NetCDF cannot hold, and lists it in the summary, in place of an error.
    pub fn skip_unsupported(mut self, skip: bool) -> Self {
        self.skip_unsupported = skip;
        self
    }

    /// Tells `spent` of each file that is no longer needed.
    pub(crate) fn spending(mut self, spent: fn(&hdfref_model::Source)) -> Self {
        self.spent = Some(spent);
        self
    }

    pub(in crate::references) fn resolved(&self) -> hdfref_pack::Options {
        let length = |it: &ChunkLength| (it.0.clone(), u64::try_from(it.1).ok());
        let chunks = hdfref_pack::ChunkLengths(self.chunks.iter().map(length).collect());
        hdfref_pack::Options { chunks, skip_unsupported: self.skip_unsupported, spent: self.spent }
    }
}
