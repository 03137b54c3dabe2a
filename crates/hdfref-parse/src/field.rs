//! The fields that the specifications' tables are made of, as nom parsers.
//!
//! A structure with a fixed layout is a tuple of these, in its table's order.

use alloc::format;
use core::ops::RangeInclusive;

use byteorder::{ByteOrder, LittleEndian};
use hdfref_core::{Error, Result};
use nom::error::{ErrorKind, ParseError};
use nom::{IResult, Parser};

use crate::address::{Address, Extent, Widths, overflow};
use crate::checksum;

/// Why a field could not be parsed.
#[derive(Debug)]
pub(crate) enum Fault {
    /// The bytes end before it does, which is the only way for nom's own parsers to fail here.
    EndsEarly,
    Refused(Error),
}

impl<I> ParseError<I> for Fault {
    fn from_error_kind(_: I, _: ErrorKind) -> Self {
        Self::EndsEarly
    }

    fn append(_: I, _: ErrorKind, inner: Self) -> Self {
        inner
    }
}

/// A parser of one or more fields.
pub(crate) trait Field<'a, T>: Parser<&'a [u8], Output = T, Error = Fault> {}

impl<'a, T, P: Parser<&'a [u8], Output = T, Error = Fault>> Field<'a, T> for P {}

#[cold]
pub(crate) fn failure(fault: nom::Err<Fault>) -> Error {
    match fault {
        nom::Err::Failure(Fault::Refused(error)) => error,
        _ => ends_early(),
    }
}

/// `field`, with its value checked or converted by `accept`.
#[inline]
pub(crate) fn checked<'a, T, U>(
    mut field: impl Field<'a, T>,
    accept: impl Fn(T) -> Result<U>,
) -> impl Field<'a, U> {
    move |input: &'a [u8]| -> IResult<&'a [u8], U, Fault> {
        let (rest, value) = field.parse_complete(input)?;
        Ok((rest, accept(value).map_err(|error| nom::Err::Failure(Fault::Refused(error)))?))
    }
}

/// nom's own integers loop over their bytes, which in a build for size is a fifth of a listing.
macro_rules! little_endian {
    ($($name:ident: $integer:ty),*) => {$(
        #[inline]
        pub(crate) fn $name(input: &[u8]) -> IResult<&[u8], $integer, Fault> {
            match input.split_first_chunk() {
                Some((bytes, rest)) => Ok((rest, <$integer>::from_le_bytes(*bytes))),
                None => Err(nom::Err::Error(Fault::EndsEarly)),
            }
        }
    )*};
}

little_endian!(le_u8: u8, le_u16: u16, le_u32: u32, le_u64: u64, le_i32: i32);

/// The next `count` bytes.
#[inline]
pub(crate) fn bytes<'a>(count: u64) -> impl Field<'a, &'a [u8]> {
    nom::bytes::complete::take(usize::try_from(count).unwrap_or(usize::MAX))
}

/// `count` bytes that are reserved, or that a reader has no use for.
#[inline]
pub(crate) fn unused<'a>(count: u64) -> impl Field<'a, ()> {
    bytes(count).map(drop)
}

/// The four bytes that a structure starts with.
#[inline]
pub(crate) fn signature<'a>(expected: &'static [u8; 4]) -> impl Field<'a, ()> {
    checked(bytes(4), move |found| if found == expected { Ok(()) } else { Err(unsigned(expected)) })
}

/// A version byte, which must be among `known`.
#[inline]
pub(crate) fn version<'a>(known: RangeInclusive<u8>) -> impl Field<'a, u8> {
    checked(le_u8, move |it| if known.contains(&it) { Ok(it) } else { Err(unknown("version", it)) })
}

/// A little-endian integer of `width` bytes.
#[inline]
pub(crate) fn number<'a>(width: u8) -> impl Field<'a, u64> {
    checked(bytes(width.into()), uint)
}

/// An integer of `width` bytes, or `None` where all its bits are set.
#[inline]
pub(crate) fn optional_number<'a>(width: u8) -> impl Field<'a, Option<u64>> {
    checked(bytes(width.into()), defined)
}

/// A length, in the file's width.
#[inline]
pub(crate) fn length<'a>(widths: Widths) -> impl Field<'a, u64> {
    number(widths.length)
}

/// An address that may be undefined.
#[inline]
pub(crate) fn optional_address<'a>(widths: Widths) -> impl Field<'a, Option<Address>> {
    let base = Address(widths.base);
    optional_number(widths.offset).map(move |stored| Some(base.plus(stored?)))
}

/// An address that must be defined.
#[inline]
pub(crate) fn address<'a>(widths: Widths) -> impl Field<'a, Address> {
    checked(optional_address(widths), |address| address.ok_or_else(undefined_address))
}

/// An address and a length.
#[inline]
pub(crate) fn span<'a>(widths: Widths) -> impl Field<'a, Extent> {
    (address(widths), length(widths)).map(|(address, length)| address.span(length))
}

/// `fields`, followed by their checksum.
#[inline]
pub(crate) fn checksummed<'a, T>(fields: impl Field<'a, T>) -> impl Field<'a, T> {
    checked((nom::combinator::consumed(fields), le_u32), |((covered, value), stored)| {
        checksum::verify(covered, stored).map(|()| value)
    })
}

/// A little-endian integer of any width whose value fits in 64 bits.
#[inline(always)]
pub(crate) fn uint(bytes: &[u8]) -> Result<u64> {
    match bytes.split_first_chunk::<8>() {
        Some((low, high)) if high.iter().all(|byte| *byte == 0) => Ok(LittleEndian::read_u64(low)),
        Some(_) => Err(overflow()),
        None => Ok(match *bytes {
            [_, _] => LittleEndian::read_u16(bytes).into(),
            [a, b, c] => LittleEndian::read_u32(&[a, b, c, 0]).into(),
            [_, _, _, _] => LittleEndian::read_u32(bytes).into(),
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

#[cold]
pub(crate) fn undefined_address() -> Error {
    Error::corrupt("a needed address is undefined")
}

#[cold]
fn unsigned(expected: &[u8]) -> Error {
    Error::corrupt(format!("it does not start with {}", expected.escape_ascii()))
}

/// The error for a code that the format does not define.
#[cold]
pub(crate) fn unknown(what: &str, code: impl core::fmt::Display) -> Error {
    Error::corrupt(format!("its {what}, {code}, is unknown"))
        .with_remedy("the file is damaged, or in a newer format than this release reads")
}
