//! Dense storage of links or attributes: a fractal heap, indexed by name and by creation order.

use hdfref_core::{Error, Result};
use hdfref_parse::internal::lookup3;

use super::btree2::{self, Kind};
use super::{Fields, Image, UNDEFINED};

/// Larger objects lie outside the heap's blocks.
const LARGEST_MANAGED: usize = 4096;
const HEAP_HEADER_SIZE: u64 = 146;
const SMALLEST_BLOCK: usize = 512;
/// Blocks may double three times, and libhdf5 takes none over 2 GiB.
const LARGEST_BLOCK: usize = 1 << 28;
const TABLE_WIDTH: u64 = 4;
const CHECKSUMS_BLOCKS: u64 = 0x02;
const HUGE_ID: u64 = 0x10;

/// A link or attribute message, and its name.
pub(crate) struct Named {
    pub(crate) name: String,
    pub(crate) message: Vec<u8>,
}

/// The addresses of a heap, its name index and its order index.
pub(super) type Addresses = [u64; 3];

pub(super) fn links(image: &mut Image, links: &[Named]) -> Result<Addresses> {
    let (heap, ids) = write_heap(image, links, 4)?;
    let by_name = |(hash, order): (u64, usize)| Fields::default().u32(hash).bytes(&ids[order]);
    let by_order = |order: usize| Fields::default().u64(order as u64).bytes(&ids[order]);
    let names = index(image, Kind::LinkNames, hash_order(links).map(by_name));
    Ok([heap, names, index(image, Kind::LinkOrder, (0..ids.len()).map(by_order))])
}

pub(super) fn attributes(image: &mut Image, attributes: &[Named]) -> Result<Addresses> {
    let (heap, ids) = write_heap(image, attributes, 5)?;
    let by_order = |order: usize| Fields::new(&ids[order]).u8(0).u32(order as u64);
    let by_name = |(hash, order)| by_order(order).u32(hash);
    let names = index(image, Kind::AttributeNames, hash_order(attributes).map(by_name));
    Ok([heap, names, index(image, Kind::AttributeOrder, (0..ids.len()).map(by_order))])
}

fn index(image: &mut Image, kind: Kind, records: impl Iterator<Item = Fields>) -> u64 {
    btree2::write(image, kind, &records.map(Fields::finish).collect::<Vec<_>>())
}

/// Each item's hash and place, sorted by hash and then by name.
fn hash_order(items: &[Named]) -> impl Iterator<Item = (u64, usize)> {
    let key = |(place, item): (usize, &Named)| (lookup3(item.name.as_bytes()).into(), place);
    let mut keys: Vec<(u64, usize)> = items.iter().enumerate().map(key).collect();
    keys.sort_unstable_by_key(|(hash, place)| (*hash, &items[*place].name));
    keys.into_iter()
}

/// Writes a heap whose first block is large enough for all of `items`. Gives it and their ids.
fn write_heap(
    image: &mut Image,
    items: &[Named],
    offset_width: usize,
) -> Result<(u64, Vec<Vec<u8>>)> {
    let block_header_size = 17 + offset_width;
    let (mut managed, mut huge, mut huge_bytes, mut ids) = (Vec::new(), Vec::new(), 0, Vec::new());
    for Named { message, .. } in items {
        let length = message.len() as u64;
        let id = if message.len() <= LARGEST_MANAGED {
            let offset = (block_header_size + managed.len()) as u64;
            managed.extend_from_slice(message);
            Fields::default().u8(0).uint(offset, offset_width).u16(length)
        } else {
            let number = huge.len() as u64 + 1;
            huge.push(Fields::default().u64(image.push(message)).u64(length).u64(number).finish());
            huge_bytes += length;
            Fields::default().u8(HUGE_ID).uint(number, offset_width + 2)
        };
        ids.push(id.finish());
    }
    let block_size = (block_header_size + managed.len()).next_power_of_two().max(SMALLEST_BLOCK);
    if block_size > LARGEST_BLOCK {
        return Err(Error::unsupported("its names and attributes take more than 256 MiB"));
    }
    let huge_tree = btree2::write(image, Kind::HugeObjects, &huge);
    let (address, size, huge_count) = (image.end(), block_size as u64, huge.len() as u64);
    let (root, space) =
        if managed.is_empty() { (UNDEFINED, 0) } else { (address + HEAP_HEADER_SIZE, size) };
    // The rest of the block is not on offer, so libhdf5 starts a new one when it adds an object.
    let (free_space, free_list, next_block, rows) = (0, UNDEFINED, 0, 0);
    let header = Fields::new(b"FRHP\0")
        .u16(offset_width as u64 + 3)
        .u16(0)
        .u8(CHECKSUMS_BLOCKS)
        .u32(LARGEST_MANAGED as u64)
        .each([huge_count, huge_tree, free_space, free_list, space, space, next_block], Fields::u64)
        .each([ids.len() as u64 - huge_count, huge_bytes, huge_count, 0, 0], Fields::u64)
        .u16(TABLE_WIDTH)
        .each([size, (size * 8).max(1 << 16)], Fields::u64)
        .each([offset_width as u64 * 8, 1], Fields::u16)
        .u64(root)
        .u16(rows);
    image.push(&header.checksum().finish());
    if !managed.is_empty() {
        let start = Fields::new(b"FHDB\0").u64(address).uint(0, offset_width).u32(0);
        let mut block = start.bytes(&managed).padded_to(block_size).finish();
        let checksum = lookup3(&block).to_le_bytes();
        block[block_header_size - 4..block_header_size].copy_from_slice(&checksum);
        image.push(&block);
    }
    Ok((address, ids))
}
