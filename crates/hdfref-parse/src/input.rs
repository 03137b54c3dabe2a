//! Reads the fields of one structure from borrowed bytes.

use alloc::format;
use alloc::vec::Vec;

use hdfref_core::{Error, Result};

use crate::address::{Address, Widths, overflow};
use crate::checksum;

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

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(ends_early)?;
        self.rest = rest;
        Ok(*taken)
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
        self.array().map(u8::from_le_bytes)
    }

    /// Two bytes, little-endian.
    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    /// Four bytes, little-endian.
    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// Eight bytes, little-endian.
    #[inline]
    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub(crate) fn big_u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    pub(crate) fn big_u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_be_bytes)
    }

    /// A little-endian integer of `width` bytes.
    #[inline]
    pub fn uint(&mut self, width: u8) -> Result<u64> {
        uint(self.take(width)?)
    }

    /// An integer of `width` bytes, or `None` where all its bits are set.
    #[inline]
    pub fn defined(&mut self, width: u8) -> Result<Option<u64>> {
        defined(self.take(width)?)
    }

    /// A length, in the file's width.
    #[inline]
    pub fn length(&mut self) -> Result<u64> {
        self.uint(self.widths.length)
    }

    /// An address that may be undefined.
    #[inline]
    pub fn optional_address(&mut self) -> Result<Option<Address>> {
        let base = Address(self.widths.base);
        Ok(self.defined(self.widths.offset)?.map(|stored| base.plus(stored)))
    }

    /// An address that must be defined.
    #[inline]
    pub fn address(&mut self) -> Result<Address> {
        self.optional_address()?.ok_or_else(|| Error::corrupt("a needed address is undefined"))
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

    /// A version byte, which must be among `known`.
    #[inline]
    pub(crate) fn version(&mut self, known: core::ops::RangeInclusive<u8>) -> Result<u8> {
        let version = self.u8()?;
        if known.contains(&version) { Ok(version) } else { Err(unknown("version", version)) }
    }

    /// The four bytes that a structure starts with.
    #[inline]
    pub(crate) fn signature(&mut self, expected: &[u8; 4]) -> Result<()> {
        if self.take(4)? != expected {
            return Err(Error::corrupt(format!(
                "it does not start with {}",
                expected.escape_ascii()
            )));
        }
        Ok(())
    }

    /// The checksum of all that was read before it.
    pub(crate) fn checksum(&mut self) -> Result<()> {
        let covered = self.whole.get(..self.position()).unwrap_or_default();
        checksum::verify(covered, self.u32()?)
    }
}

/// A little-endian integer of any width whose value fits in 64 bits.
#[inline(always)]
pub(crate) fn uint(bytes: &[u8]) -> Result<u64> {
    match bytes.split_first_chunk::<8>() {
        Some((low, high)) if high.iter().all(|byte| *byte == 0) => Ok(u64::from_le_bytes(*low)),
        Some(_) => Err(overflow()),
        None => Ok(match *bytes {
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c] => u32::from_le_bytes([a, b, c, 0]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            _ => bytes.iter().rfold(0, |value, byte| value << 8 | u64::from(*byte)),
        }),
    }
}

/// Like [`uint`], but `None` where all bits are set.
#[inline(always)]
pub(crate) fn defined(bytes: &[u8]) -> Result<Option<u64>> {
    match bytes.first_chunk::<8>() {
        Some(&[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff]) => Ok(None),
        None if bytes.iter().all(|byte| *byte == 0xff) => Ok(None),
        _ => uint(bytes).map(Some),
    }
}

/// `bytes` up to the first zero, or all of them.
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|byte| *byte == 0).next().unwrap_or_default()
}

#[cold]
pub(crate) fn ends_early() -> Error {
    Error::corrupt("it ends before its last field")
}

/// The error for a code that the format does not define.
#[cold]
pub(crate) fn unknown(what: &str, code: impl core::fmt::Display) -> Error {
    Error::corrupt(format!("its {what}, {code}, is unknown"))
        .with_remedy("the file is damaged, or in a newer format than this release reads")
}
