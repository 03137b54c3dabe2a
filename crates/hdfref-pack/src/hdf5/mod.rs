//! Encoders of HDF5 structures, in versions that every libhdf5 since 1.8 reads and appends to.
//!
//! Addresses and lengths have 8 bytes. No structure's size depends on an address in it.

#![cfg_attr(
    not(test),
    expect(
        clippy::arithmetic_side_effects,
        clippy::indexing_slicing,
        reason = "they count and index their own buffers, and numbers from inputs saturate"
    )
)]

mod btree2;
pub(crate) mod chunk_index;
pub(crate) mod datatype;
mod dense;
pub(crate) mod global_heap;
pub(crate) mod header;
pub(crate) mod message;

use hdfref_parse::internal::lookup3;

/// The address of what does not exist, and the maximum of an axis that may grow for ever.
pub(crate) const UNDEFINED: u64 = u64::MAX;
/// The highest rank that libhdf5 takes.
pub(crate) const MOST_AXES: usize = 32;
const SUPERBLOCK_SIZE: usize = 48;

/// Little-endian fields, one after another. Callers see to it that each value fits its width.
#[derive(Default)]
pub(crate) struct Fields(Vec<u8>);

impl Fields {
    fn new(start: &[u8]) -> Self {
        Self(start.to_vec())
    }

    fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn uint(self, value: u64, width: usize) -> Self {
        self.bytes(&value.to_le_bytes()[..width])
    }

    fn u8(self, value: u64) -> Self {
        self.uint(value, 1)
    }

    fn u16(self, value: u64) -> Self {
        self.uint(value, 2)
    }

    fn u32(self, value: u64) -> Self {
        self.uint(value, 4)
    }

    fn u64(self, value: u64) -> Self {
        self.uint(value, 8)
    }

    fn each<T>(self, items: impl IntoIterator<Item = T>, put: impl FnMut(Self, T) -> Self) -> Self {
        items.into_iter().fold(self, put)
    }

    fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes()).u8(0)
    }

    fn checksum(self) -> Self {
        let checksum = lookup3(&self.0);
        self.u32(checksum.into())
    }

    fn padded_to(mut self, size: usize) -> Self {
        self.0.resize(size, 0);
        self
    }

    fn finish(self) -> Vec<u8> {
        self.0
    }
}

/// The fewest bytes that hold `value`.
fn width_of(value: u64) -> usize {
    value.max(1).ilog2() as usize / 8 + 1
}

/// The start of a file, as it is being put together.
pub(crate) struct Image(Vec<u8>);

impl Image {
    pub(crate) fn new() -> Self {
        Self(vec![0; SUPERBLOCK_SIZE])
    }

    /// The address of the next structure.
    pub(crate) fn end(&self) -> u64 {
        self.0.len() as u64
    }

    /// Appends a structure, and gives its address.
    pub(crate) fn push(&mut self, bytes: &[u8]) -> u64 {
        let address = self.end();
        self.0.extend_from_slice(bytes);
        address
    }

    /// The bytes, with the superblock of a file of `file_size` whose root group is at `root`.
    pub(crate) fn finish(mut self, root: u64, file_size: u64) -> Vec<u8> {
        let (version, width, flags, base, extension) = (2, 8, 0, 0, UNDEFINED);
        let superblock = Fields::new(b"\x89HDF\r\n\x1a\n")
            .each([version, width, width, flags], Fields::u8)
            .each([base, extension, file_size, root], Fields::u64);
        self.0[..SUPERBLOCK_SIZE].copy_from_slice(&superblock.checksum().finish());
        self.0
    }
}
