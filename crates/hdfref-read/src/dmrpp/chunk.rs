//! One `chunk` element, checked against the grid of its variable.

use std::borrow::Cow;

use hdfref_core::{Error, Result};
use hdfref_model::{PerAxis, Piece, grid};

use super::xml::{Tag, parsed};

pub(super) struct Chunk<'t> {
    pub(super) index: u64,
    pub(super) href: Option<Cow<'t, str>>,
    pub(super) offset: u64,
    pub(super) length: u64,
    pub(super) mask: u32,
}

pub(super) struct ChunkGrid<'p> {
    counts: PerAxis,
    chunk_shape: &'p [u64],
    /// The bytes of a chunk that went through no filter.
    plain_size: u64,
    all_filters: u32,
}

/// The numbers of a list such as `[0,10]` or `0 10`.
pub(super) fn integers(text: &str) -> impl Iterator<Item = Option<u64>> {
    text.split([' ', ',', '[', ']', '\n']).filter(|it| !it.is_empty()).map(|it| it.parse().ok())
}

impl<'p> ChunkGrid<'p> {
    pub(super) fn of(piece: &'p Piece) -> Result<Self> {
        let encoding = &piece.encoding;
        let filters = u32::try_from(encoding.filters.len()).unwrap_or(u32::MAX);
        Ok(Self {
            counts: piece.grid(),
            chunk_shape: &encoding.chunk_shape,
            plain_size: grid::byte_count(&encoding.chunk_shape, encoding.dtype.size())?,
            all_filters: !u32::MAX.unbounded_shl(filters),
        })
    }

    /// The chunk of `tag`, unless it is empty or lies outside the array, as after a shrink.
    pub(super) fn read<'t>(&self, tag: Tag<'t>) -> Result<Option<Chunk<'t>>> {
        let [mut offset, mut length, mut mask, mut origin, mut href] = [const { None }; 5];
        tag.visit(|name, value| {
            let slot = match name {
                "offset" => &mut offset,
                "nBytes" => &mut length,
                "fm" => &mut mask,
                "chunkPositionInArray" => &mut origin,
                "href" => &mut href,
                _ => return,
            };
            slot.get_or_insert(value);
        })?;
        let offset: u64 = parsed("chunk", "offset", offset.as_deref())?;
        let length: u64 = parsed("chunk", "nBytes", length.as_deref())?;
        let mask = parsed::<u32>("chunk", "fm", mask.as_deref().or(Some("0")))? & self.all_filters;
        let position = self.position(origin.as_deref())?;
        if length == 0 || position.iter().zip(&self.counts).any(|(at, count)| at >= count) {
            return Ok(None);
        }
        let plain_size = self.plain_size;
        if offset.checked_add(length).is_none()
            || (mask == self.all_filters && length != plain_size)
        {
            let cause = format!("a chunk has {length} bytes, but its elements need {plain_size}");
            return Err(Error::corrupt(cause));
        }
        let index = grid::linear_index(position, &self.counts)
            .ok_or_else(|| Error::unsupported("its grid has more than 2^64 chunks"))?;
        Ok(Some(Chunk { index, href, offset, length, mask }))
    }

    /// Of the chunk whose first element is at `origin`.
    fn position(&self, origin: Option<&str>) -> Result<PerAxis> {
        let rank = self.counts.len();
        let Some(origin) = origin.filter(|_| rank > 0) else {
            return Ok(PerAxis::from_elem(0, rank));
        };
        let on_grid = |(at, chunk): (Option<u64>, &u64)| {
            at.filter(|at| at.checked_rem(*chunk) == Some(0))?.checked_div(*chunk)
        };
        let position: Option<PerAxis> =
            integers(origin).zip(self.chunk_shape.iter().chain([&0])).map(on_grid).collect();
        position
            .filter(|it| it.len() == rank)
            .ok_or_else(|| Error::corrupt("a chunk does not start on the grid of chunks"))
    }
}
