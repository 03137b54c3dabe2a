//! Turns the references of one array, or of one of its tables, into chunks.

use std::borrow::Cow;
use std::sync::Arc;

use hdfref_codec::Filter;
use hdfref_core::{Budget, Error, Result};
use hdfref_io::Job;
use hdfref_model::{ChunkRef, PageBuilder, Place};

use super::files::Files;
use super::strings;
use crate::zarr::parse::{ArrayMetadata, OtherStrings};

/// Files whose sizes are asked for at once.
const WINDOW: usize = 256;

/// Where one chunk's bytes are.
pub(crate) enum Reference<'a> {
    Inline(Vec<u8>),
    /// An offset and a length, or else the whole file.
    File(Cow<'a, str>, Option<(u64, u64)>),
}

/// What all the references of one array are read with.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub(crate) files: Arc<Files>,
    /// The form and the filters of strings that have to be converted.
    other_strings: Option<(OtherStrings, Vec<Filter>)>,
}

impl Reading {
    pub(super) fn new(files: &Arc<Files>, array: &ArrayMetadata) -> Self {
        let other_strings = array.other_strings.map(|form| (form, array.encoding.filters.clone()));
        Self { files: Arc::clone(files), other_strings }
    }

    /// A collector whose converted strings count against `budget`.
    pub(crate) fn collector(&self, budget: &Budget) -> Collector {
        let (chunks, last, whole_files, failure) = Default::default();
        Collector {
            reading: self.clone(),
            budget: budget.clone(),
            chunks,
            last,
            whole_files,
            failure,
        }
    }
}

pub(crate) struct Collector {
    reading: Reading,
    budget: Budget,
    chunks: PageBuilder,
    /// The URL of the last reference, and its file.
    last: Option<(String, Place)>,
    whole_files: Vec<(u64, Place)>,
    /// Why the array has to be left out after all.
    failure: Option<Error>,
}

impl Collector {
    pub(crate) fn push(
        &mut self,
        job: Job<'_>,
        index: u64,
        reference: Reference<'_>,
    ) -> Result<()> {
        let (url, range) = match (reference, &self.reading.other_strings) {
            (Reference::File(url, range), None) => (url, range),
            (Reference::File(..), Some(_)) => {
                let cause = "strings of this form can be read only where they are inline";
                self.failure = Some(Error::unsupported(cause));
                return Ok(());
            }
            (Reference::Inline(mut bytes), other_strings) => {
                if let Some((form, filters)) = other_strings {
                    bytes = strings::convert(&bytes, *form, filters, job.limits)?;
                    self.budget.charge(bytes.len() as u64)?;
                }
                let (length, place) = (bytes.len() as u64, &Place::Memory(Arc::new(bytes)));
                self.chunks.push(ChunkRef { index, place, offset: 0, length, mask: 0 });
                return Ok(());
            }
        };
        let (_, place) = match &mut self.last {
            Some(last) if last.0 == url => last,
            last => last.insert((url.to_string(), self.reading.files.place(job, &url)?)),
        };
        match range {
            Some((offset, length)) => {
                self.chunks.push(ChunkRef { index, place, offset, length, mask: 0 })
            }
            None => self.whole_files.push((index, place.clone())),
        }
        Ok(())
    }

    /// The chunks, once the sizes of whole files are known.
    pub(crate) async fn finish(mut self, job: Job<'_>) -> Result<PageBuilder> {
        self.failure.map_or(Ok(()), Err)?;
        let whole_files = &self.whole_files;
        let size = async |at: usize| match whole_files.get(at).and_then(|it| it.1.source()) {
            Some(source) => Ok(source.open(job).await?.size()),
            None => Ok(0),
        };
        let sizes = job.workers.try_join(WINDOW, (0..whole_files.len()).map(size)).await?;
        for ((index, place), length) in whole_files.iter().zip(sizes) {
            self.chunks.push(ChunkRef { index: *index, place, offset: 0, length, mask: 0 });
        }
        Ok(self.chunks)
    }
}
