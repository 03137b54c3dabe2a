//! The attribute message, versions 1 to 3.
//!
//! HDF5 format specification, IV.A.2.m.

use hdfref_core::{Bytes, Limits, Result};

use crate::address::product;
use crate::field::{ends_early, le_u8, le_u16, until_nul, version};
use crate::input::Input;
use crate::message::{Dataspace, Datatype, Message, MessageKind};
use crate::reader::Reader;
use crate::shared;

const SHARED_DATATYPE: u8 = 0x01;
const SHARED_DATASPACE: u8 = 0x02;

/// A named value on an object.
#[derive(Clone, Debug)]
pub struct Attribute<'m> {
    /// Its elements' type.
    pub datatype: Datatype,
    /// Its shape.
    pub dataspace: Dataspace,
    /// Its elements, exactly.
    pub data: &'m [u8],
    /// Whether its type or its shape lies elsewhere in the file.
    pub has_shared_parts: bool,
}

/// The fields of the message, not yet parsed.
struct Fields<'m> {
    flags: u8,
    name: &'m [u8],
    datatype: &'m [u8],
    dataspace: &'m [u8],
    data: &'m [u8],
}

impl<'m> Fields<'m> {
    fn parse(input: &mut Input<'m>) -> Result<Self> {
        let (version, flags, name_size, type_size, space_size) =
            input.parse((version(1..=3), le_u8, le_u16, le_u16, le_u16))?;
        input.skip(u8::from(version == 3))?;
        let mut field = |size: u16| match version {
            1 => input.take_padded(size.into(), 8),
            _ => input.take(size),
        };
        let (name, datatype, dataspace) =
            (until_nul(field(name_size)?), field(type_size)?, field(space_size)?);
        let flags = if version == 1 { 0 } else { flags };
        Ok(Self { flags, name, datatype, dataspace, data: input.rest() })
    }
}

impl<'m> Attribute<'m> {
    /// The name in an attribute message, found without parsing the rest.
    pub fn name(reader: &Reader<'_>, message: &'m Message<'_>) -> Result<&'m [u8]> {
        message.parse(reader, Fields::parse).map(|fields| fields.name)
    }

    /// The value in an attribute message.
    pub async fn read(reader: &Reader<'_>, message: &'m Message<'_>) -> Result<Self> {
        let fields = message.parse(reader, Fields::parse)?;
        let part = |kind, flag: u8, bytes| Message {
            kind,
            shared: fields.flags & flag != 0,
            creation_order: None,
            address: message.address,
            bytes: Bytes::Borrowed(bytes),
        };
        let mut of_type = part(MessageKind::DATATYPE, SHARED_DATATYPE, fields.datatype);
        let mut of_space = part(MessageKind::DATASPACE, SHARED_DATASPACE, fields.dataspace);
        let has_shared_parts = of_type.shared || of_space.shared;
        if has_shared_parts {
            of_type = shared::resolve(reader, of_type).await?;
            of_space = shared::resolve(reader, of_space).await?;
        }

        let limits = reader.limits;
        let datatype = of_type.parse(reader, |input| Datatype::parse(input, limits))?;
        let dataspace = of_space.parse(reader, |input| Dataspace::parse(input, limits))?;
        let data = message.locate(elements(fields.data, &datatype, &dataspace, limits))?;
        Ok(Self { datatype, dataspace, data, has_shared_parts })
    }
}

fn elements<'m>(
    rest: &'m [u8],
    datatype: &Datatype,
    dataspace: &Dataspace,
    limits: &Limits,
) -> Result<&'m [u8]> {
    let size = product(&[dataspace.count()?, datatype.size.into()])?;
    let data =
        usize::try_from(size).ok().and_then(|size| rest.get(..size)).ok_or_else(ends_early)?;
    Limits::check("an attribute's size", size, limits.max_attribute_size, "max_attribute_size")?;
    Ok(data)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::whole;

    #[test]
    fn only_version_1_pads_its_parts() {
        let first = b"\x01\x03\x02\0\x01\0\x01\0a\0......T.......S.......";
        for (bytes, flags) in [(&first[..], 0), (b"\x03\x03\x02\0\x01\0\x01\0\x01a\0TS", 3)] {
            let it = whole(bytes, Fields::parse);
            assert_eq!(
                (it.flags, [it.name, it.datatype, it.dataspace].concat()),
                (flags, b"aTS".into())
            );
        }
    }
}
