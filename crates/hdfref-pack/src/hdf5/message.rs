//! The messages of an object header.

use hdfref_codec::{Codec, Filter};

use super::Fields;
use super::dense::Named;

/// The most bytes in a message that lies in a header, with room for the fields around a value.
pub(crate) const LARGEST_MESSAGE: usize = 65_500;
const CONSTANT: u64 = 0x01;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Dataspace = 0x01,
    LinkInfo = 0x02,
    Datatype = 0x03,
    Fill = 0x05,
    Link = 0x06,
    Layout = 0x08,
    GroupInfo = 0x0a,
    Pipeline = 0x0b,
    Attribute = 0x0c,
    AttributeInfo = 0x15,
}

pub(crate) struct Message {
    pub(super) kind: Kind,
    pub(super) flags: u64,
    /// The creation order of an attribute.
    pub(super) order: u64,
    pub(super) body: Vec<u8>,
}

impl Message {
    pub(super) fn new(kind: Kind, body: Fields) -> Self {
        Self { kind, flags: 0, order: 0, body: body.finish() }
    }

    pub(super) fn append_to(header: Fields, Self { kind, flags, order, body }: Self) -> Fields {
        header.u8(kind as u64).u16(body.len() as u64).u8(flags).u16(order).bytes(&body)
    }

    pub(crate) fn dataspace(shape: &[u64], maximum: &[u64]) -> Self {
        Self::new(Kind::Dataspace, dataspace(shape, maximum))
    }

    pub(crate) fn datatype(encoded: &[u8]) -> Self {
        Self { flags: CONSTANT, ..Self::new(Kind::Datatype, Fields::new(encoded)) }
    }

    /// What unwritten elements hold: `value`, else zeros.
    pub(crate) fn fill(value: Option<&[u8]>, is_chunked: bool) -> Self {
        const WRITE_IF_SET: u64 = 0x08;
        const HAS_VALUE: u64 = 0x20;
        let (late, incremental) = (2, 3);
        let flags = WRITE_IF_SET | if is_chunked { incremental } else { late };
        let start = Fields::new(&[3]);
        let body = match value {
            Some(value) => start.u8(flags | HAS_VALUE).u32(value.len() as u64).bytes(value),
            None => start.u8(flags),
        };
        Self { flags: CONSTANT, ..Self::new(Kind::Fill, body) }
    }

    pub(crate) fn contiguous(address: u64, size: u64) -> Self {
        Self::new(Kind::Layout, Fields::new(&[3, 1]).u64(address).u64(size))
    }

    pub(crate) fn chunked(index: u64, chunk_shape: &[u64], element_size: usize) -> Self {
        let body = Fields::new(&[3, 2])
            .u8(chunk_shape.len() as u64 + 1)
            .u64(index)
            .each(chunk_shape.iter().copied(), Fields::u32);
        Self::new(Kind::Layout, body.u32(element_size as u64))
    }

    /// For libhdf5's own filters, which have no stored name.
    pub(crate) fn pipeline(filters: &[Filter]) -> Self {
        let stage = |body: Fields, filter: &Filter| {
            let is_optional = filter.codec != Codec::Fletcher32;
            body.each(
                [
                    filter.hdf5_id().unwrap_or_default().into(),
                    is_optional.into(),
                    filter.params.len() as u64,
                ],
                Fields::u16,
            )
            .each(filter.params.iter().copied().map(u64::from), Fields::u32)
        };
        let body = Fields::new(&[2]).u8(filters.len() as u64).each(filters, stage);
        Self { flags: CONSTANT, ..Self::new(Kind::Pipeline, body) }
    }
}

fn dataspace(shape: &[u64], maximum: &[u64]) -> Fields {
    let is_simple = u64::from(!shape.is_empty());
    let has_maximum = is_simple;
    Fields::new(&[2])
        .each([shape.len() as u64, has_maximum, is_simple], Fields::u8)
        .each(shape.iter().chain(maximum).copied(), Fields::u64)
}

/// An attribute. One without `data` has the null dataspace.
pub(crate) fn attribute(name: &str, datatype: &[u8], shape: &[u64], data: &[u8]) -> Named {
    let space = if data.is_empty() { vec![2, 0, 0, 2] } else { dataspace(shape, shape).finish() };
    let message = Fields::new(&[3, 0])
        .each([name.len() + 1, datatype.len(), space.len()].map(|size| size as u64), Fields::u16)
        .u8((!name.is_ascii()).into())
        .text(name)
        .each([datatype, &space, data], Fields::bytes);
    Named { name: name.into(), message: message.finish() }
}
