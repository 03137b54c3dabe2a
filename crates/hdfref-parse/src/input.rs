//! A cursor over one structure, for the layouts in which a field decides what follows it.

use alloc::vec::Vec;

use byteorder::{ByteOrder, LittleEndian};
use hdfref_core::Result;

use crate::address::{Address, Widths, overflow};
use crate::checksum;
use crate::field::{self, Field, ends_early, le_u8, le_u16, le_u32, le_u64, until_nul};

/// The unread part of a structure.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    whole: &'a [u8],
    rest: &'a [u8],
    widths: Widths,
}

impl<'a> Input<'a> {
    /// Starts at the first of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8], widths: Widths) -> Self {
        Self { whole: bytes, rest: bytes, widths }
    }

    /// Starts at the first of `bytes`, which hold no HDF5 address.
    pub(crate) fn plain(bytes: &'a [u8]) -> Self {
        Self::new(bytes, Widths::USUAL)
    }

    /// The next `fields`.
    #[inline]
    pub(crate) fn parse<T>(&mut self, mut fields: impl Field<'a, T>) -> Result<T> {
        let (rest, value) = fields.parse_complete(self.rest).map_err(field::failure)?;
        self.rest = rest;
        Ok(value)
    }

    /// The file's widths.
    pub fn widths(&self) -> Widths {
        self.widths
    }

    /// What has not been read.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// How many bytes have been read.
    pub fn position(&self) -> usize {
        self.whole.len().saturating_sub(self.rest.len())
    }

    /// The next `count` bytes.
    #[inline]
    pub fn take(&mut self, count: impl TryInto<usize>) -> Result<&'a [u8]> {
        let count: usize = count.try_into().map_err(|_| ends_early())?;
        self.rest.split_off(..count).ok_or_else(ends_early)
    }

    /// Passes over `count` bytes.
    #[inline]
    pub fn skip(&mut self, count: impl TryInto<usize>) -> Result<()> {
        self.take(count).map(drop)
    }

    /// The next `count` bytes, which are padded to a multiple of `unit`.
    #[inline]
    pub(crate) fn take_padded(&mut self, count: u64, unit: u64) -> Result<&'a [u8]> {
        let bytes = self.take(count)?;
        self.skip(
            count.checked_next_multiple_of(unit).ok_or_else(overflow)?.saturating_sub(count),
        )?;
        Ok(bytes)
    }

    /// One byte.
    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.parse(le_u8)
    }

    /// Two bytes, little-endian.
    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.parse(le_u16)
    }

    /// Four bytes, little-endian.
    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.parse(le_u32)
    }

    /// Eight bytes, little-endian.
    #[inline]
    pub fn u64(&mut self) -> Result<u64> {
        self.parse(le_u64)
    }

    /// A run of `count` little-endian integers of four bytes.
    pub(crate) fn u32s(&mut self, count: u16) -> Result<Vec<u32>> {
        let run = self.take(u64::from(count).saturating_mul(4))?;
        let mut values = alloc::vec![0; count.into()];
        LittleEndian::read_u32_into(run, &mut values);
        Ok(values)
    }

    /// A little-endian integer of `width` bytes.
    #[inline]
    pub fn uint(&mut self, width: u8) -> Result<u64> {
        self.parse(field::number(width))
    }

    /// An integer of `width` bytes, or `None` where all its bits are set.
    #[inline]
    pub fn defined(&mut self, width: u8) -> Result<Option<u64>> {
        self.parse(field::optional_number(width))
    }

    /// A length, in the file's width.
    #[inline]
    pub fn length(&mut self) -> Result<u64> {
        self.uint(self.widths.length)
    }

    /// An address that may be undefined.
    #[inline]
    pub fn optional_address(&mut self) -> Result<Option<Address>> {
        self.parse(field::optional_address(self.widths))
    }

    /// An address that must be defined.
    #[inline]
    pub fn address(&mut self) -> Result<Address> {
        self.parse(field::address(self.widths))
    }

    /// A string, without the zero byte that ends it.
    pub(crate) fn c_string(&mut self) -> Result<&'a [u8]> {
        let text = self.take(until_nul(self.rest).len())?;
        self.skip(1).map(|()| text)
    }

    /// `count` items. The list grows only as each is read, so a false count allocates nothing.
    pub fn list<T>(
        &mut self,
        count: impl Into<u64>,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let count = count.into();
        if count > self.rest.len() as u64 {
            return Err(ends_early());
        }
        let mut items = Vec::new();
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The checksum of all that was read before it.
    pub(crate) fn checksum(&mut self) -> Result<()> {
        let covered = self.whole.get(..self.position()).unwrap_or_default();
        checksum::verify(covered, self.u32()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    #[test]
    fn a_false_count_allocates_nothing() {
        assert!(refusal(&[1, 2, 3], |it| it.list(u64::MAX, Input::u8)).contains("ends before"));
        assert_eq!(whole(&[1, 0, 0, 0, 0, 1, 0, 0], |it| it.u32s(2)), [1, 256]);
    }

    #[test]
    fn numbers_of_any_width_fit_in_64_bits_or_fail() {
        assert_eq!(whole(&[1, 2, 3], |it| it.uint(3)), 0x03_0201);
        assert_eq!(whole(&[7, 0, 0, 0, 0, 0, 0, 0, 0], |it| it.uint(9)), 7);
        assert!(refusal(&[0, 0, 0, 0, 0, 0, 0, 0, 1], |it| it.uint(9)).contains("too large"));
        assert_eq!(whole(&[5, 0], Input::address), Address(1005));
        assert_eq!(whole(&[0xff, 0xff], Input::optional_address), None);
    }
}
