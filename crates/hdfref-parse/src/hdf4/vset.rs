//! Vgroups, which list other elements, and the headers of Vdatas, which are tables.
//!
//! HDF4 specification, "Vsets", and `DFTAG_VG` and `DFTAG_VH` in "Tag Specifications".

use alloc::vec::Vec;

use byteorder::{BigEndian, ByteOrder};
use hdfref_core::{Error, Result};
use nom::Parser;
use nom::number::complete::{be_i32, be_u16, be_u32};

use super::descriptor::{Id, plain_tag};
use super::number::NumberType;
use crate::field::{bytes, until_nul, unused};
use crate::input::Input;

/// From this version on, a header has flags, and may list attributes.
const WITH_FLAGS: u16 = 4;
const HAS_ATTRIBUTES: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Vgroup {
    pub(super) name: Vec<u8>,
    pub(super) class: Vec<u8>,
    pub(super) members: Vec<Id>,
    /// The references of the Vdatas that hold its attributes.
    pub(super) attributes: Vec<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Vdata {
    pub(super) name: Vec<u8>,
    pub(super) class: Vec<u8>,
    pub(super) records: u64,
    pub(super) record_size: u64,
    /// Whether all values of a column lie together, and not all those of a record.
    pub(super) is_by_column: bool,
    pub(super) columns: Vec<Column>,
    /// The reference of each attribute's Vdata, with its column unless it is the whole table's.
    pub(super) attributes: Vec<(Option<usize>, u16)>,
}

/// One field of a Vdata's records, which lies within them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its name.
    pub name: Vec<u8>,
    /// The type of its values.
    pub number: NumberType,
    /// How many values each record has.
    pub order: u64,
    /// Its first byte in a record.
    pub offset: u64,
}

fn run(input: &mut Input<'_>, count: u16) -> Result<Vec<u16>> {
    let stored = input.take(u64::from(count).saturating_mul(2))?;
    let mut values = alloc::vec![0; count.into()];
    BigEndian::read_u16_into(stored, &mut values);
    Ok(values)
}

fn name(input: &mut Input<'_>) -> Result<Vec<u8>> {
    input.parse(be_u16.map(u64::from).flat_map(bytes)).map(|name| until_nul(name).into())
}

/// The version, which lies five bytes before a header's end.
fn version(input: &Input<'_>) -> u16 {
    input.rest().last_chunk::<5>().map_or(0, |end| BigEndian::read_u16(end))
}

fn attribute_count(input: &mut Input<'_>) -> Result<u32> {
    if input.parse(be_u32)? & HAS_ATTRIBUTES == 0 { Ok(0) } else { input.parse(be_u32) }
}

impl Vgroup {
    pub(super) fn parse(input: &mut Input<'_>) -> Result<Self> {
        let (version, count) = (version(input), input.parse(be_u16)?);
        let (tags, references) = (run(input, count)?, run(input, count)?);
        let members = tags.into_iter().map(plain_tag).zip(references).collect();
        let mut group =
            Self { name: name(input)?, class: name(input)?, members, ..Self::default() };
        if version == WITH_FLAGS {
            let count = input.skip(4).and_then(|()| attribute_count(input))?;
            group.attributes = input.list(count, |it| Ok(it.parse((unused(2), be_u16))?.1))?;
        }
        Ok(group)
    }
}

impl Vdata {
    pub(super) fn parse(input: &mut Input<'_>) -> Result<Self> {
        let version = version(input);
        let (interlace, records, record_size, count) = input.parse((
            be_u16,                // interlace
            be_u32.map(u64::from), // records
            be_u16.map(u64::from), // bytes of a record
            be_u16,                // fields
        ))?;
        let (types, _sizes) = (run(input, count)?, run(input, count)?);
        let (offsets, orders) = (run(input, count)?, run(input, count)?);
        let (mut columns, mut end) = (Vec::new(), 0);
        for ((code, offset), order) in types.into_iter().zip(offsets).zip(orders) {
            let number = NumberType::of(if version <= 2 { early_type(code) } else { code })?;
            let column =
                Column { name: name(input)?, number, order: order.into(), offset: offset.into() };
            let is_in_order = column.offset >= end && order > 0;
            end = column.offset.saturating_add(column.order.saturating_mul(number.size()));
            if !is_in_order || end > record_size {
                return Err(Error::corrupt("a table's fields overlap or lie outside its records"));
            }
            columns.push(column);
        }
        let (name, class, mut attributes) = (name(input)?, name(input)?, Vec::new());
        if version == WITH_FLAGS {
            let count = input.skip(8).and_then(|()| attribute_count(input))?;
            attributes = input.list(count, |input| {
                let (column, _, reference) = input.parse((be_i32, unused(2), be_u16))?;
                Ok((usize::try_from(column).ok(), reference))
            })?;
        }
        let is_by_column = interlace != 0 && count > 1;
        Ok(Self { name, class, records, record_size, is_by_column, columns, attributes })
    }
}

/// The first versions numbered their types in another way.
fn early_type(code: u16) -> u16 {
    match code {
        1 => 4,
        2 | 6 => 22,
        3 => 5,
        4 => 24,
        5 => 20,
        7 => 6,
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::netcdf3::Type;
    use crate::testing::{input, refusal};

    #[test]
    fn a_group_lists_its_members_and_from_version_4_its_attributes() {
        let start = b"\0\x02\x02\xd0\x07\xad\0\x05\0\x06\0\x01g\0\x01c\0\0\0\0";
        let parse = |end: &[u8]| Vgroup::parse(&mut input(&[start, end].concat())).unwrap();
        let old = parse(b"\0\x03\0\0\0");
        assert_eq!((old.members, old.name), ([(720, 5), (1965, 6)].into(), b"g".into()));
        assert_eq!(parse(b"\0\0\0\x01\0\0\0\x01\x07\xaa\0\x09\0\x04\0\0\0").attributes, [9]);
    }

    #[test]
    fn a_tables_fields_lie_within_its_records() {
        let header = |size| {
            let fields = [0, 22, 0, 6, 0, 0, 0, 3];
            [
                &[0, 0, 0, 0, 0, 7, 0, size, 0, 1][..],
                &fields,
                b"\0\x01x\0\x01t\0\0\0\0\0\0\0\x03\0\0\0",
            ]
            .concat()
        };
        let table = Vdata::parse(&mut input(&header(6))).unwrap();
        let Column { number, order, .. } = table.columns[0];
        assert_eq!((table.records, number.kind, order), (7, Type::Signed(2), 3));
        assert!(refusal(&header(5), Vdata::parse).contains("outside its records"));
    }
}
