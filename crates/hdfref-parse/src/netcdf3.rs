//! The header of a NetCDF classic, 64-bit offset or CDF-5 file.
//!
//! NetCDF classic format specification, the grammar of `header`.

use alloc::format;
use alloc::vec::Vec;

use hdfref_core::{Budget, Error, ErrorKind, Limits, Locate, Result, Supply, fetch};
use nom::number::complete::{be_u32, be_u64};

use crate::address::{check_length, overflow, product, table_size};
use crate::field::{bytes, ends_early, le_u8, unknown, until_nul};
use crate::input::Input;

const NAME: &str = "NetCDF header";
/// Fetched first, since nothing states the header's size.
const GUESS: u64 = 64 << 10;
const DIMENSIONS: u32 = 0x0a;
const VARIABLES: u32 = 0x0b;
const ATTRIBUTES: u32 = 0x0c;

/// All of a file's metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// 1 for classic, 2 for 64-bit offset, 5 for CDF-5.
    pub version: u8,
    /// The dimensions.
    pub dimensions: Vec<Dimension>,
    /// The global attributes.
    pub attributes: Vec<Attribute>,
    /// The variables.
    pub variables: Vec<Variable>,
    /// Bytes from one record to the next.
    pub record_size: u64,
}

/// A named axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    /// Its name.
    pub name: Vec<u8>,
    /// Its length: for the unlimited one, the number of records.
    pub length: u64,
    /// Whether records are counted along it.
    pub unlimited: bool,
}

/// A named list of values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// Its name.
    pub name: Vec<u8>,
    /// Its values' type.
    pub kind: Type,
    /// Its values, big-endian.
    pub data: Vec<u8>,
}

/// An array, all of whose bytes lie within the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name.
    pub name: Vec<u8>,
    /// Its axes, as indexes into the header's dimensions.
    pub dimensions: Vec<usize>,
    /// Its attributes.
    pub attributes: Vec<Attribute>,
    /// Its elements' type.
    pub kind: Type,
    /// Its first byte.
    pub begin: u64,
    /// Whether it is stored a record at a time, between those of the other such variables.
    pub in_records: bool,
    /// Its bytes without padding: all of them, or those of one record.
    pub slab_size: u64,
}

/// An external type. Numbers are big-endian, and carry their size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// A byte of text.
    Char,
    /// A signed integer.
    Signed(u8),
    /// An unsigned integer.
    Unsigned(u8),
    /// An IEEE 754 number.
    Float(u8),
}

impl Type {
    /// Bytes of one element.
    pub fn size(self) -> u8 {
        match self {
            Self::Char => 1,
            Self::Signed(size) | Self::Unsigned(size) | Self::Float(size) => size,
        }
    }

    fn parse(input: &mut Input<'_>) -> Result<Self> {
        Ok(match input.parse(be_u32)? {
            1 => Self::Signed(1),
            2 => Self::Char,
            3 => Self::Signed(2),
            4 => Self::Signed(4),
            5 => Self::Float(4),
            6 => Self::Float(8),
            7 => Self::Unsigned(1),
            8 => Self::Unsigned(2),
            9 => Self::Unsigned(4),
            10 => Self::Signed(8),
            11 => Self::Unsigned(8),
            other => return Err(unknown("type", other)),
        })
    }
}

impl Header {
    pub(crate) async fn read(supply: &dyn Supply, limits: &Limits) -> Result<Self> {
        let size = supply.size();
        let mut length = GUESS.min(size);
        loop {
            let bytes = fetch(supply, 0, length).await?;
            match Self::parse(&mut Input::plain(&bytes), limits) {
                Ok((header, records)) => {
                    Budget::new(size, limits).charge(header.repeated_names())?;
                    return header.lay_out(records, size);
                }
                Err(error) if error.cause() != ends_early().cause() => {
                    return Err(error.in_structure(NAME, 0));
                }
                Err(_) if length < size => length = length.saturating_mul(8).min(size),
                Err(_) => {
                    let cause =
                        format!("the file is truncated: its {size} bytes end within the header");
                    return Err(Error::new(ErrorKind::Truncated, cause));
                }
            }
        }
    }

    /// The header and its count of records, which a file that was streamed does not state.
    fn parse(input: &mut Input<'_>, limits: &Limits) -> Result<(Self, Option<u64>)> {
        let (_magic, version) = input.parse((bytes(3), le_u8))?;
        let parser = Parser { version, limits };
        let streaming = if version == 5 { u64::MAX } else { u32::MAX.into() };
        let records = Some(parser.count(input)?).filter(|records| *records != streaming);
        let dimensions = parser.list(input, DIMENSIONS, |input| {
            let (name, length) = (parser.name(input)?, parser.count(input)?);
            Ok(Dimension { name, length, unlimited: length == 0 })
        })?;
        let attributes = parser.attributes(input)?;
        let variables =
            parser.list(input, VARIABLES, |input| parser.variable(input, &dimensions))?;
        Ok((Self { version, dimensions, attributes, variables, record_size: 0 }, records))
    }

    /// The bytes of the dimensions' names, which each variable that has them repeats.
    fn repeated_names(&self) -> u64 {
        let axes = self.variables.iter().flat_map(|variable| &variable.dimensions);
        let names = axes.filter_map(|index| Some(self.dimensions.get(*index)?.name.len() as u64));
        names.fold(0, u64::saturating_add)
    }

    /// Works out the records, and checks that a file of `size` bytes holds every variable.
    fn lay_out(mut self, records: Option<u64>, size: u64) -> Result<Self> {
        let in_records = || self.variables.iter().filter(|variable| variable.in_records);
        // A lone record variable is not padded.
        let unit = if in_records().count() == 1 { 1 } else { 4 };
        let add =
            |sum: u64, it: &Variable| sum.checked_add(it.slab_size.checked_next_multiple_of(unit)?);
        let record_size =
            in_records().try_fold(0, add).ok_or_else(overflow).in_structure(NAME, 0)?;
        let records = records.unwrap_or_else(|| {
            let start = in_records().map(|variable| variable.begin).min().unwrap_or(size);
            size.saturating_sub(start).div_ceil(record_size.max(1))
        });
        let end = |variable: &Variable| {
            let earlier = if variable.in_records { records.checked_sub(1)? } else { 0 };
            Some(table_size(
                variable.begin.saturating_add(variable.slab_size),
                earlier,
                record_size,
            ))
        };
        check_length(self.variables.iter().filter_map(end).max().unwrap_or_default(), size)?;
        self.dimensions.iter_mut().filter(|it| it.unlimited).for_each(|it| it.length = records);
        Ok(Self { record_size, ..self })
    }
}

#[derive(Clone, Copy)]
struct Parser<'l> {
    version: u8,
    limits: &'l Limits,
}

impl Parser<'_> {
    fn count(self, input: &mut Input<'_>) -> Result<u64> {
        if self.version == 5 { input.parse(be_u64) } else { input.parse(be_u32).map(u64::from) }
    }

    fn name(self, input: &mut Input<'_>) -> Result<Vec<u8>> {
        let length = self.count(input)?;
        Ok(until_nul(input.take_padded(length, 4)?).to_vec())
    }

    fn list<'b, T>(
        self,
        input: &mut Input<'b>,
        tag: u32,
        item: impl FnMut(&mut Input<'b>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (found, count) = (input.parse(be_u32)?, self.count(input)?);
        if found != tag && count > 0 {
            return Err(unknown("list's tag", found));
        }
        Limits::check("the number of objects", count, self.limits.max_objects, "max_objects")?;
        input.list(count, item)
    }

    fn attributes(self, input: &mut Input<'_>) -> Result<Vec<Attribute>> {
        self.list(input, ATTRIBUTES, |input| {
            let (name, kind) = (self.name(input)?, Type::parse(input)?);
            let size = self.count(input)?.saturating_mul(kind.size().into());
            Limits::check(
                "an attribute's size",
                size,
                self.limits.max_attribute_size,
                "max_attribute_size",
            )?;
            Ok(Attribute { name, kind, data: input.take_padded(size, 4)?.to_vec() })
        })
    }

    fn variable(self, input: &mut Input<'_>, known: &[Dimension]) -> Result<Variable> {
        let (name, rank) = (self.name(input)?, self.count(input)?);
        Limits::check("the rank", rank, self.limits.max_rank, "max_rank")?;
        let dimensions = input
            .list(rank, |input| Ok(usize::try_from(self.count(input)?).unwrap_or(usize::MAX)))?;
        let (attributes, kind) = (self.attributes(input)?, Type::parse(input)?);
        // The stated size saturates at 4 GiB, so it is computed instead.
        self.count(input)?;
        let begin =
            if self.version == 1 { input.parse(be_u32)?.into() } else { input.parse(be_u64)? };

        let (mut in_records, mut slab_size) = (false, u64::from(kind.size()));
        for (axis, index) in dimensions.iter().enumerate() {
            match known.get(*index) {
                Some(Dimension { unlimited: true, .. }) if axis == 0 => in_records = true,
                Some(Dimension { unlimited: false, length, .. }) => {
                    slab_size = product(&[slab_size, *length])?
                }
                _ => {
                    return Err(Error::corrupt(
                        "a variable's dimension is unknown, or unlimited and not its first",
                    ));
                }
            }
        }
        Ok(Variable { name, dimensions, attributes, kind, begin, in_records, slab_size })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    fn header(dimension: u32) -> Vec<u8> {
        let name = |letter: u8| u32::from(letter) << 24;
        let dimensions = [DIMENSIONS, 1, 1, name(b't'), 0];
        let variables = [VARIABLES, 1, 1, name(b'v'), 1, dimension, 0, 0, 3, 4, 80];
        let words = [&[0x4344_4601, 5][..], &dimensions, &[0, 0], &variables].concat();
        words.into_iter().flat_map(u32::to_be_bytes).collect()
    }

    #[test]
    fn a_lone_record_variable_is_not_padded() {
        let (parsed, records) = whole(&header(0), |it| Header::parse(it, &Limits::default()));
        assert_eq!(parsed.clone().lay_out(records, 89).unwrap_err().kind(), ErrorKind::Truncated);
        let parsed = parsed.lay_out(records, 90).unwrap();
        assert_eq!((parsed.record_size, parsed.dimensions[0].length), (2, 5));
        assert!(
            refusal(&header(1), |it| Header::parse(it, &Limits::default())).contains("unknown")
        );
    }
}
