//! The fractal heap, with its managed, huge and tiny objects.
//!
//! HDF5 format specification, III.G.

use alloc::vec;
use alloc::vec::Vec;

use hdfref_core::{Bytes, Error, Limits, Locate, Result, try_join_all};
use nom::combinator::cond;

use super::doubling::DoublingTable;
use crate::address::{Address, Extent, bytes_to_hold, table_size, to_usize};
use crate::btree2::BTree2;
use crate::checksum;
use crate::field::{
    address, le_u8, le_u16, le_u32, length, number, optional_address, signature, span, unknown,
    unused, version,
};
use crate::input::Input;
use crate::pipeline::Filter;
use crate::reader::Reader;

const NAME: &str = "fractal heap";
const BLOCK: &str = "fractal heap block";
const CHECKSUMS_DIRECT_BLOCKS: u8 = 0x02;
/// Ids longer than this give a tiny object's length in twelve bits instead of four.
const LONGEST_SHORT_ID: usize = 18;

/// The header of a fractal heap.
#[derive(Clone, Debug)]
pub struct FractalHeap {
    pub(crate) address: Address,
    table: DoublingTable,
    offset_width: u8,
    length_width: u8,
    checksummed: bool,
    filters: Vec<Filter>,
    huge_tree: Option<Address>,
    root: Option<Block>,
}

/// Bytes that may have gone through the heap's filters.
#[derive(Clone, Copy, Debug)]
struct Stored {
    span: Extent,
    mask: u32,
    size: u64,
}

#[derive(Clone, Copy, Debug)]
struct Block {
    stored: Stored,
    /// The heap offset of its first byte.
    start: u64,
    /// The rows of an indirect block.
    rows: Option<u32>,
}

/// A managed object that was asked for, and its place among the results.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wanted {
    offset: u64,
    length: u64,
    slot: usize,
}

type Visit<'w> = (Block, &'w [Wanted]);

impl FractalHeap {
    /// Reads the header at `address`.
    pub async fn read(reader: &Reader<'_>, address: Address) -> Result<Self> {
        let load = async {
            let mut bytes = reader.fetch(address.span(reader.widths().size(26, 3, 12))).await?;
            let mut input = reader.input(&bytes);
            input.skip(7)?;
            if let pipeline @ 1.. = input.u16()? {
                let size = reader.widths().size(30, 3, 13).saturating_add(pipeline.into());
                bytes = reader.fetch(address.span(size)).await?;
            }
            Self::parse(reader, &mut reader.input(&bytes), address)
        };
        load.await.in_structure(NAME, address.0)
    }

    fn parse(reader: &Reader<'_>, input: &mut Input<'_>, address: Address) -> Result<Self> {
        let widths = input.widths();
        let (_, _, _, pipeline_size, flags, largest_managed, _, huge_tree, _) = input.parse((
            signature(b"FRHP"),
            version(0..=0),
            unused(2),                    // length of an id
            le_u16,                       // size of the filter pipeline
            le_u8,                        // flags
            le_u32,                       // largest managed object
            length(widths),               // next id of a huge object
            optional_address(widths),     // B-tree of huge objects
            unused(widths.size(0, 1, 9)), // free space and statistics
        ))?;
        let (width, start_size, largest_direct, offset_bits, _, root, rows) = input.parse((
            le_u16,                   // table width
            length(widths),           // starting block size
            length(widths),           // largest direct block
            le_u16,                   // bits of an offset in the heap
            unused(2),                // starting rows of the root
            optional_address(widths), // root block
            le_u16,                   // current rows of the root
        ))?;
        let filtered_root = input.parse(cond(pipeline_size > 0, (length(widths), le_u32)))?;
        let pipeline = input.take(pipeline_size)?;
        input.checksum()?;

        let table = DoublingTable::new(width, start_size, largest_direct)?;
        let mut heap = Self {
            address,
            table,
            offset_width: u8::try_from(offset_bits.div_ceil(8)).unwrap_or(u8::MAX),
            length_width: bytes_to_hold(
                largest_direct.saturating_sub(1).min(largest_managed.into()),
            ),
            checksummed: flags & CHECKSUMS_DIRECT_BLOCKS != 0,
            filters: Vec::new(),
            huge_tree,
            root: None,
        };
        if !pipeline.is_empty() {
            heap.filters = Filter::parse_pipeline(&mut reader.input(pipeline))?;
        }
        heap.root = root.map(|root| match rows {
            0 => direct(root, 0, table.start_size(), filtered_root),
            _ => heap.indirect(reader, root, 0, rows.into()),
        });
        Ok(heap)
    }

    /// The objects with these `ids`. Each block is fetched and checked once.
    pub async fn objects<'a>(&self, reader: &Reader<'a>, ids: &[&[u8]]) -> Result<Vec<Bytes<'a>>> {
        self.find(reader, ids).await.in_structure(NAME, self.address.0)
    }

    async fn find<'a>(&self, reader: &Reader<'a>, ids: &[&[u8]]) -> Result<Vec<Bytes<'a>>> {
        let mut objects = vec![Bytes::Borrowed(&[]); ids.len()];
        let (mut managed, mut huge) = (Vec::with_capacity(ids.len()), Vec::new());
        for (slot, (id, object)) in ids.iter().zip(&mut objects).enumerate() {
            let mut input = reader.input(id);
            let first = input.u8()?;
            match first >> 4 {
                0 => {
                    let (offset, length) =
                        (input.uint(self.offset_width)?, input.uint(self.length_width)?);
                    reader.charge(length)?;
                    managed.push(Wanted { offset, length, slot });
                }
                1 => huge.push(self.read_huge(reader, input, object)),
                2 => *object = tiny(first, input)?.to_vec().into(),
                other => return Err(unknown("kind of heap id", other)),
            }
        }
        try_join_all(huge).await?;
        managed.sort_unstable();
        self.read_managed(reader, &managed, &mut objects).await?;
        Ok(objects)
    }

    async fn read_managed<'a>(
        &self,
        reader: &Reader<'a>,
        wanted: &[Wanted],
        objects: &mut [Bytes<'a>],
    ) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let mut level: Vec<Visit<'_>> = vec![(self.root.ok_or_else(no_such_object)?, wanted)];
        while !level.is_empty() {
            let mut below = Vec::new();
            let mut queue = reader.queue(&level, |(block, _)| block.stored.span);
            while let Some((&(block, wanted), bytes)) = queue.next().await {
                let visited = bytes.and_then(|bytes| match block.rows {
                    Some(rows) => self.descend(reader, &bytes, (block, wanted), rows, &mut below),
                    None => self.extract(reader, bytes, (block, wanted), objects),
                });
                visited.in_structure(BLOCK, block.stored.span.address.0)?;
            }
            level = below;
        }
        Ok(())
    }

    fn direct_entry_size(&self, reader: &Reader<'_>) -> u64 {
        let widths = reader.widths();
        if self.filters.is_empty() { widths.size(0, 1, 0) } else { widths.size(4, 1, 1) }
    }

    /// Bytes that the first `count` entries of an indirect block take.
    fn entries_size(&self, reader: &Reader<'_>, count: u64) -> u64 {
        let direct = count.min(self.table.entries(self.table.direct_rows));
        let nested = reader.widths().size(0, count.saturating_sub(direct), 0);
        table_size(nested, direct, self.direct_entry_size(reader))
    }

    fn indirect(&self, reader: &Reader<'_>, address: Address, start: u64, rows: u32) -> Block {
        let frame = reader.widths().size(9, 1, 0).saturating_add(self.offset_width.into());
        let size = frame.saturating_add(self.entries_size(reader, self.table.entries(rows)));
        Block {
            stored: Stored { span: address.span(size), mask: 0, size },
            start,
            rows: Some(rows),
        }
    }

    fn parse_block_prefix(
        &self,
        input: &mut Input<'_>,
        magic: &'static [u8; 4],
        start: u64,
    ) -> Result<()> {
        let (heap, offset) = (address(input.widths()), number(self.offset_width));
        let (_, _, heap, offset) = input.parse((signature(magic), version(0..=0), heap, offset))?;
        if heap != self.address || offset != start {
            return Err(Error::corrupt("it belongs elsewhere"));
        }
        Ok(())
    }

    /// Shares out the wanted objects among the children of an indirect block.
    fn descend<'w>(
        &self,
        reader: &Reader<'_>,
        bytes: &[u8],
        (block, mut wanted): Visit<'w>,
        rows: u32,
        below: &mut Vec<Visit<'w>>,
    ) -> Result<()> {
        let mut input = reader.input(bytes);
        self.parse_block_prefix(&mut input, b"FHIB", block.start)?;
        let entries = input.take(self.entries_size(reader, self.table.entries(rows)))?;
        input.checksum()?;
        while let Some(first) = wanted.first() {
            let cell = self.table.locate(first.offset.saturating_sub(block.start))?;
            let start = block.start.saturating_add(cell.start);
            let inside = wanted.partition_point(|it| it.offset.saturating_sub(start) < cell.size);
            let mut entry = reader.input(entries);
            let address =
                entry.skip(self.entries_size(reader, cell.entry)).and_then(|()| entry.address());
            let address = address.map_err(|_| no_such_object())?;
            let child = match cell.rows {
                // Fewer rows at each level are what ends the descent.
                Some(fewer) if fewer < rows => self.indirect(reader, address, start, fewer),
                Some(_) => return Err(no_such_object()),
                None if self.filters.is_empty() => direct(address, start, cell.size, None),
                None => direct(address, start, cell.size, Some((entry.length()?, entry.u32()?))),
            };
            below.push((child, wanted.split_off(..inside.max(1)).unwrap_or_default()));
        }
        Ok(())
    }

    /// Takes the wanted objects out of a direct block.
    fn extract<'a>(
        &self,
        reader: &Reader<'_>,
        bytes: Bytes<'a>,
        (block, wanted): Visit<'_>,
        objects: &mut [Bytes<'a>],
    ) -> Result<()> {
        let bytes = self.unfilter(reader, bytes, block.stored)?;
        let mut input = reader.input(&bytes);
        self.parse_block_prefix(&mut input, b"FHDB", block.start)?;
        if self.checksummed {
            // The checksum covers the whole block, with its own field as zeros.
            let before = bytes.get(..input.position()).unwrap_or_default();
            let stored = input.u32()?;
            checksum::verify(&[before, &[0; 4], input.rest()].concat(), stored)?;
        }
        for Wanted { offset, length, slot } in wanted {
            let found =
                bytes.part(to_usize(offset.saturating_sub(block.start))?, to_usize(*length)?);
            *objects.get_mut(*slot).ok_or_else(no_such_object)? =
                found.ok_or_else(no_such_object)?;
        }
        Ok(())
    }

    fn unfilter<'a>(
        &self,
        reader: &Reader<'_>,
        bytes: Bytes<'a>,
        stored: Stored,
    ) -> Result<Bytes<'a>> {
        if self.filters.is_empty() {
            return Ok(bytes);
        }
        let lacking =
            || Error::unsupported("it is compressed").with_remedy("read it with the hdfref crate");
        let unfilter = reader.unfilter.ok_or_else(lacking)?;
        Limits::check(
            "a heap block's size",
            stored.size,
            reader.limits.max_chunk_size,
            "max_chunk_size",
        )?;
        reader.charge(stored.size)?;
        unfilter(&self.filters, stored.mask, &bytes, stored.size).map(Bytes::from)
    }

    async fn read_huge<'a>(
        &self,
        reader: &Reader<'a>,
        mut id: Input<'_>,
        object: &mut Bytes<'a>,
    ) -> Result<()> {
        let widths = reader.widths();
        let place_size =
            if self.filters.is_empty() { widths.size(0, 1, 1) } else { widths.size(4, 1, 2) };
        let stored = if id.rest().len() as u64 >= place_size {
            self.parse_huge_place(&mut id)?
        } else {
            let key = id.uint(u8::try_from(id.rest().len().min(8)).unwrap_or(8))?;
            let key_of = |record: &[u8]| {
                let mut input = reader.input(record);
                input.skip(place_size).and_then(|()| input.length()).ok()
            };
            let tree = BTree2::read(reader, self.huge_tree.ok_or_else(no_such_object)?).await?;
            let records = tree.find(reader, &|record| key_of(record).cmp(&Some(key))).await?;
            self.parse_huge_place(&mut reader.input(records.first().ok_or_else(no_such_object)?))?
        };
        *object = self.unfilter(reader, reader.fetch(stored.span).await?, stored)?;
        Ok(())
    }

    fn parse_huge_place(&self, input: &mut Input<'_>) -> Result<Stored> {
        let span = input.parse(span(input.widths()))?;
        let (mask, size) = if self.filters.is_empty() {
            (0, span.length)
        } else {
            (input.u32()?, input.length()?)
        };
        Ok(Stored { span, mask, size })
    }
}

fn direct(address: Address, start: u64, size: u64, filtered: Option<(u64, u32)>) -> Block {
    let (length, mask) = filtered.unwrap_or((size, 0));
    Block { stored: Stored { span: address.span(length), mask, size }, start, rows: None }
}

/// The object that lies in its own id, after the `first` byte.
fn tiny(first: u8, mut id: Input<'_>) -> Result<&[u8]> {
    let length = match id.rest().len() < LONGEST_SHORT_ID {
        true => (first & 0x0f).into(),
        false => u16::from_be_bytes([first & 0x0f, id.u8()?]),
    };
    id.take(length.saturating_add(1))
}

fn no_such_object() -> Error {
    Error::corrupt("an id names an object that the heap does not hold")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{input, whole};

    #[test]
    fn a_tiny_object_lies_in_its_id() {
        assert_eq!(whole(b"abc", |it| tiny(0x22, *it)), b"abc");
        let long = [&[16][..], &[7; 17]].concat();
        assert_eq!(tiny(0x20, input(&long)).unwrap(), [7; 17]);
    }
}
