//! What is exported, and how it is read.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_io::Job;
use hdfref_model::{Array, Attributes, DataType, Source, Span, Values, read_region};
use serde::{Deserialize, Serialize};

use crate::file::{Attribute, Dataset, Selection, Slice, Taken};

/// The decoded bytes that text is written from at once.
const BLOCK_BYTES: u64 = 128 << 20;

/// How values are exported.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), group(skip))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct ExportOptions {
    /// Mask and scale the values by the CF conventions, and in text give times as dates
    #[cfg_attr(feature = "clap", arg(long))]
    decode: bool,
}

impl ExportOptions {
    /// The stored values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Masks and scales values as [`Values::decoded`](crate::Values::decoded) does. In JSON and CSV,
    /// times become dates.
    pub fn decode(mut self, decode: bool) -> Self {
        self.decode = decode;
        self
    }
}

pub(super) struct Region<'a> {
    pub(super) dataset: &'a Dataset<'a>,
    array: Cow<'a, Array>,
    pub(super) selection: Vec<Span>,
    /// The axes that no index has dropped.
    pub(super) kept: Vec<usize>,
    /// What the values are decoded by, if they are.
    attributes: Option<Attributes>,
}

/// Some consecutive elements, for text.
pub(super) struct Batch {
    pub(super) values: Values,
    /// The date of each, if they are times that were to be decoded.
    pub(super) dates: Option<Vec<Option<String>>>,
}

impl<'a> Region<'a> {
    pub(super) fn new(
        dataset: &'a Dataset<'a>,
        slices: &[Slice],
        options: &ExportOptions,
    ) -> Result<Self> {
        let given = Selection::from(slices);
        let selection = Taken::spans(&dataset.resolve(&given)?).unwrap_or_default();
        let array = dataset.run(async |job| dataset.array(job, &selection).await)?;
        let attributes =
            || dataset.located(Attribute::for_decoding(&dataset.attributes_without_references()?));
        let kept = (0..selection.len()).filter(|axis| !given.is_index(*axis)).collect();
        Ok(Self {
            dataset,
            array,
            selection,
            kept,
            attributes: options.decode.then(attributes).transpose()?,
        })
    }

    /// The shape that it is written in.
    pub(super) fn shape(&self) -> Vec<u64> {
        self.kept.iter().map(|axis| self.selection[*axis].count).collect()
    }

    /// The type of what [`read`](Self::read) gives.
    pub(super) fn dtype(&self) -> Result<DataType> {
        Ok(self.decoded(Values::new(self.array.dtype.clone(), vec![0], Vec::new()))?.dtype)
    }

    /// The files that it is read from.
    pub(super) fn sources(&self) -> Vec<Arc<Source>> {
        let own =
            Arc::new(Source { location: self.dataset.id().location().into(), ..Source::default() });
        self.array
            .pieces
            .iter()
            .flat_map(|piece| piece.chunks.sources())
            .cloned()
            .chain([own])
            .collect()
    }

    pub(super) async fn read(&self, job: Job<'_>, block: &[Span]) -> Result<Values> {
        self.decoded(self.stored(job, block).await?)
    }

    /// All its elements, in C order.
    pub(super) fn batches(&self) -> impl Iterator<Item = Result<Batch>> {
        let is_empty = self.selection.iter().any(|span| span.count == 0);
        let size = self.array.dtype.size().max(if self.attributes.is_some() { 64 } else { 1 });
        let blocks = Span::split(&self.selection, BLOCK_BYTES / size as u64);
        blocks.take_while(move |_| !is_empty).map(|block| {
            let stored = self.dataset.run(async |job| self.stored(job, &block).await)?;
            let dates = self.attributes.as_ref().and_then(|it| hdfref_cf::dates(&stored, it));
            Ok(Batch { values: self.decoded(stored)?, dates })
        })
    }

    async fn stored(&self, job: Job<'_>, block: &[Span]) -> Result<Values> {
        job.check_cancelled()?;
        self.dataset.located(read_region(self.dataset.checking(job), &self.array, block).await)
    }

    fn decoded(&self, stored: Values) -> Result<Values> {
        let Some(attributes) = &self.attributes else { return Ok(stored) };
        self.dataset.located(hdfref_cf::decode(stored, attributes))
    }
}

/// A failure of the writer. One of our own sinks has named its output in it.
pub(super) fn unwritten(error: io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| {
        Error::new(ErrorKind::Io, format!("cannot write the values: {error}")).with_source(error)
    })
}
