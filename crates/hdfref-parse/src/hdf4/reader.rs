//! One operation's access to an HDF4 file's elements, within a budget of work.
//!
//! HDF4 specification, "Extended Tags and Special Elements", for the tables of linked blocks.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use byteorder::{BigEndian, ByteOrder};
use hdfref_core::{Budget, Bytes, Error, Limits, Locate, Result, Supply, fetch, try_join_all};

use super::descriptor::{Directory, Id, tag};
use super::special::{Coder, Element};
use crate::address::{Extent, to_usize};
use crate::input::Input;

/// Some of an element's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    /// These bytes of the file.
    Stored(Extent),
    /// So many zeros, for a block that was never written.
    Zeros(u64),
}

impl Run {
    /// How many bytes it has.
    pub fn length(self) -> u64 {
        match self {
            Self::Stored(Extent { length, .. }) | Self::Zeros(length) => length,
        }
    }
}

/// The stored bytes of an element that is not chunked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stream {
    /// The other file that they lie in, if they do.
    pub file: Option<Vec<u8>>,
    /// Where they lie, in order: nowhere if it was never written.
    pub runs: Vec<Run>,
    /// How they are coded.
    pub coder: Coder,
}

/// What every walk of one operation on an HDF4 file shares.
pub struct Hdf4Reader<'a> {
    supply: &'a dyn Supply,
    pub(super) directory: &'a Directory,
    pub(super) limits: &'a Limits,
    /// The work that is left.
    pub budget: Budget,
}

impl<'a> Hdf4Reader<'a> {
    /// Starts an operation, with a full budget.
    pub fn new(supply: &'a dyn Supply, directory: &'a Directory, limits: &'a Limits) -> Self {
        Self { supply, directory, limits, budget: Budget::new(supply.size(), limits) }
    }

    async fn fetch(&self, span: Extent) -> Result<Bytes<'a>> {
        self.budget.charge(span.length)?;
        fetch(self.supply, span.address.0, span.length).await
    }

    /// How the element `id` is stored.
    pub(super) async fn element(&self, id: Id) -> Result<Element> {
        let found = self.directory.require(id)?;
        if !found.is_special || found.span.length == 0 {
            return Ok(Element::Plain(found.span));
        }
        let header = self.fetch(found.span).await?;
        Element::parse(&mut Input::plain(&header), self.limits)
            .in_structure("special element", found.span.address.0)
    }

    /// Where the bytes of `element` lie.
    ///
    /// # Errors
    /// If it is chunked, or what it points at is damaged.
    pub async fn stream(&self, element: &Element) -> Result<Stream> {
        let (inner, coder) = match element {
            Element::Compressed { length: 0, coder, .. } => {
                return Ok(Stream { file: None, runs: Vec::new(), coder: *coder });
            }
            Element::Compressed { stream, coder, .. } => {
                (&self.element((tag::COMPRESSED, *stream)).await?, *coder)
            }
            _ => (element, Coder::None),
        };
        let (file, mut runs) = match inner {
            Element::Plain(span) => (None, [Run::Stored(*span)].into()),
            Element::External { file, span } => (Some(file.clone()), [Run::Stored(*span)].into()),
            &Element::Linked { length, block_length, table_length, table } => {
                (None, self.linked(length, block_length, table_length, table).await?)
            }
            _ => return Err(Error::corrupt("special elements are nested in an impossible way")),
        };
        runs.retain(|run| run.length() > 0);
        if runs.is_empty() && element.length() > 0 {
            return Err(Error::corrupt("its compressed bytes are missing"));
        }
        Ok(Stream { file, runs, coder })
    }

    /// The runs of a chain of blocks. Blocks that lie end to end make one run.
    async fn linked(
        &self,
        mut left: u64,
        block: u64,
        room: u64,
        mut table: u16,
    ) -> Result<Vec<Run>> {
        let (mut runs, mut seen) = (Vec::new(), BTreeSet::new());
        while left > 0 {
            if table == 0 || !seen.insert(table) {
                return Err(Error::corrupt("its linked blocks end early, or run in a circle"));
            }
            let bytes = self.fetch(self.directory.require((tag::LINKED, table))?.span).await?;
            let mut references = bytes.as_chunks::<2>().0.iter().map(|it| BigEndian::read_u16(it));
            table = references.next().unwrap_or_default();
            for reference in references.take(to_usize(room)?) {
                if left == 0 {
                    break;
                }
                let run = self.block(reference, runs.is_empty(), block, left)?;
                left = left.saturating_sub(run.length());
                match (runs.last_mut(), run) {
                    (Some(Run::Stored(last)), Run::Stored(next))
                        if last.address.plus(last.length) == next.address =>
                    {
                        last.length = last.length.saturating_add(next.length);
                    }
                    _ => runs.push(run),
                }
            }
        }
        Ok(runs)
    }

    /// The first block was the whole element once, and keeps its own length.
    fn block(&self, reference: u16, is_first: bool, usual: u64, most: u64) -> Result<Run> {
        if reference == 0 {
            return Ok(Run::Zeros(usual.min(most)));
        }
        let span = self.directory.require((tag::LINKED, reference))?.span;
        let length = if is_first { span.length } else { usual }.min(most);
        if length > span.length {
            return Err(Error::corrupt("a linked block is shorter than the others"));
        }
        Ok(Run::Stored(span.address.span(length)))
    }

    /// The bytes of `runs` of this file, end to end.
    ///
    /// # Errors
    /// If they cannot be fetched, or are more than a chunk may have.
    pub async fn gather(&self, runs: &[Run]) -> Result<Bytes<'a>> {
        let size = runs.iter().map(|run| run.length()).fold(0, u64::saturating_add);
        let what = "the size of linked blocks that have to be copied";
        Limits::check(what, size, self.limits.max_chunk_size, "max_chunk_size")?;
        if let [Run::Stored(span)] = runs {
            return self.fetch(*span).await;
        }
        self.budget.charge(size)?;
        let part = async |run: &Run| match *run {
            Run::Stored(span) => fetch(self.supply, span.address.0, span.length).await,
            Run::Zeros(length) => Ok(alloc::vec![0; to_usize(length)?].into()),
        };
        let parts = try_join_all(Vec::from_iter(runs.iter().map(part))).await?;
        Ok(Vec::from_iter(parts.iter().map(|part| &**part)).concat().into())
    }

    /// All bytes of the element `id`, which is metadata and so neither coded nor elsewhere.
    pub(super) async fn bytes(&self, id: Id) -> Result<Bytes<'a>> {
        let found = self.directory.require(id)?;
        if !found.is_special {
            return self.fetch(found.span).await;
        }
        alloc::boxed::Box::pin(async {
            match self.stream(&self.element(id).await?).await? {
                Stream { file: None, runs, coder: Coder::None } => self.gather(&runs).await,
                _ => Err(Error::unsupported("its metadata is compressed, or in another file")),
            }
        })
        .await
    }

    /// Applies `parser` to the element `id`. A failure names it as a `structure`.
    pub(super) async fn parse<T>(
        &self,
        id: Id,
        structure: &'static str,
        parser: impl FnOnce(&mut Input<'_>) -> Result<T>,
    ) -> Result<T> {
        let start = self.directory.require(id)?.span.address.0;
        let bytes = self.bytes(id).await;
        bytes.and_then(|bytes| parser(&mut Input::plain(&bytes))).in_structure(structure, start)
    }
}
