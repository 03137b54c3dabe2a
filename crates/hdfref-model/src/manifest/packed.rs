//! A page as few bytes, for the temporary file of one process.

use hdfref_core::{Error, Result};

use super::page::{Page, Place};

/// Each range as its distance from the end of the one before, which is mostly 0, and its length.
type Ranges = Vec<(i64, u64)>;
type Packed = (u64, Ranges, Vec<u64>, Vec<(usize, u32)>, Vec<usize>);

impl Page {
    /// All but its places.
    pub(super) fn pack(&self) -> Result<Vec<u8>> {
        let mut end = 0;
        let distance = |(offset, length): &(u64, u64)| {
            let before = std::mem::replace(&mut end, offset.wrapping_add(*length));
            (offset.wrapping_sub(before).cast_signed(), *length)
        };
        let ranges: Ranges = self.ranges.iter().map(distance).collect();
        let runs: Vec<usize> = self.places.iter().map(|(first, _)| *first).collect();
        let packed = (self.first, ranges, &self.indexes, &self.masks, runs);
        postcard::to_allocvec(&packed).map_err(malformed)
    }

    pub(super) fn unpack(bytes: &[u8], places: &[Place]) -> Result<Self> {
        let (first, ranges, indexes, masks, runs): Packed =
            postcard::from_bytes(bytes).map_err(malformed)?;
        let mut end = 0u64;
        let range = |(distance, length): (i64, u64)| {
            let offset = end.wrapping_add_signed(distance);
            end = offset.wrapping_add(length);
            (offset, length)
        };
        let ranges = ranges.into_iter().map(range).collect();
        let places = runs.into_iter().zip(places.iter().cloned()).collect();
        Ok(Self { ranges, first, indexes, masks, places })
    }
}

fn malformed(error: postcard::Error) -> Error {
    Error::corrupt(format!("a list of chunks in the temporary file is malformed: {error}"))
}
