//! Places and widths in a file, and arithmetic on numbers that came from one.
//!
//! HDF5 format specification, II.A: the sizes of offsets and lengths, and the base address.

use alloc::format;

use hdfref_core::{Error, ErrorKind, Result};

/// A place in the file, counted from its first byte, so past any user block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

impl Address {
    /// The place `bytes` further on. An overflow gives a place that no file has.
    #[inline]
    pub(crate) fn plus(self, bytes: u64) -> Self {
        Self(self.0.saturating_add(bytes))
    }

    /// The `length` bytes that start here.
    #[inline]
    pub fn span(self, length: u64) -> Extent {
        Extent { address: self, length }
    }
}

/// A run of the file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Its first byte.
    pub address: Address,
    /// How many bytes it has.
    pub length: u64,
}

impl Extent {
    /// Fails unless a file of `size` bytes holds all of it.
    #[inline]
    pub(crate) fn check_within(self, size: u64) -> Result<()> {
        if self.address.plus(self.length).0 > size { Err(self.outside(size)) } else { Ok(()) }
    }

    #[cold]
    fn outside(self, size: u64) -> Error {
        let (start, length) = (self.address.0, self.length);
        Error::corrupt(format!(
            "{length} bytes at byte {start} lie outside the file ({size} bytes)"
        ))
    }
}

/// How a file writes its addresses and lengths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Widths {
    /// Bytes of an address.
    pub offset: u8,
    /// Bytes of a length.
    pub length: u8,
    /// The byte that stored addresses count from.
    pub base: u64,
}

impl Widths {
    /// The widths of nearly every file, and of structures that hold no address.
    pub const USUAL: Self = Self { offset: 8, length: 8, base: 0 };

    /// The size of a structure with `fixed` bytes, `addresses` addresses and `lengths` lengths.
    #[inline]
    pub fn size(self, fixed: u64, addresses: u64, lengths: u64) -> u64 {
        fixed
            .saturating_add(addresses.saturating_mul(self.offset.into()))
            .saturating_add(lengths.saturating_mul(self.length.into()))
    }
}

/// The size of `count` items of `each` bytes after `fixed` bytes. An overflow gives a size that no
/// file has, which the fetch then refuses.
#[inline]
pub(crate) fn table_size(fixed: u64, count: u64, each: u64) -> u64 {
    fixed.saturating_add(count.saturating_mul(each))
}

/// The product of `factors`, which is zero if any of them is.
pub fn product(factors: &[u64]) -> Result<u64> {
    if factors.contains(&0) {
        return Ok(0);
    }
    factors.iter().try_fold(1u64, |all, factor| all.checked_mul(*factor)).ok_or_else(overflow)
}

/// `value` as an index into memory.
#[inline]
pub fn to_usize(value: u64) -> Result<usize> {
    usize::try_from(value).map_err(|_| overflow())
}

/// The fewest bytes that hold `value`.
pub(crate) fn bytes_to_hold(value: u64) -> u8 {
    u8::try_from(value.max(1).ilog2() / 8).map_or(8, |bytes| bytes.saturating_add(1))
}

/// The exponent of `value`, a field called `what` that must be a power of two.
pub(crate) fn exact_log2(what: &str, value: u64) -> Result<u32> {
    if !value.is_power_of_two() {
        return Err(Error::corrupt(format!("{what} is {value}, not a power of two")));
    }
    Ok(value.ilog2())
}

#[cold]
pub(crate) fn overflow() -> Error {
    Error::corrupt("a size or position is too large to compute with")
}

/// Fails if a file of `actual` bytes should have had `expected`.
pub(crate) fn check_length(expected: u64, actual: u64) -> Result<()> {
    if actual < expected {
        let cause =
            format!("the file is truncated: it should have {expected} bytes, but has {actual}");
        return Err(Error::new(ErrorKind::Truncated, cause));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_past_64_bits_lies_in_no_file() {
        assert!(Address(4).span(6).check_within(10).is_ok());
        assert!(Address(4).span(7).check_within(10).is_err());
        assert!(Address(u64::MAX - 1).span(9).check_within(u64::MAX - 1).is_err());
        assert!(product(&[1 << 32, 1 << 32]).is_err());
        assert_eq!(product(&[1 << 32, 1 << 32, 0]).unwrap(), 0);
        assert_eq!([0, 255, 256, u64::MAX].map(bytes_to_hold), [1, 1, 2, 8]);
    }
}
