//! The variables and attributes of a NetCDF-3 file, in the model's terms.

use std::sync::Arc;

use hdfref_core::{Error, Result};
use hdfref_model::{
    Array, ByteOrder, ChunkRef, DataType, Encoding, Manifest, Number, NumberKind, PageBuilder,
    Piece, Place, Span, Values,
};
use hdfref_parse::internal::netcdf3::{self, Dimension, Type, Variable};

use crate::attribute::Attribute;
use crate::file::Classic;
use crate::text;

pub(crate) fn dtype(kind: Type) -> DataType {
    let number = |kind, size: u8| Number::new(kind, size.into(), ByteOrder::Big);
    let number = match kind {
        Type::Char => None,
        Type::Signed(size) => number(NumberKind::Signed, size),
        Type::Unsigned(size) => number(NumberKind::Unsigned, size),
        Type::Float(size) => number(NumberKind::Float, size),
    };
    number.map_or(DataType::FixedString(1), DataType::Number)
}

/// The values of `attribute`, in which characters make one string.
pub(crate) fn values(attribute: &netcdf3::Attribute) -> Values {
    let data = attribute.data.clone();
    match attribute.kind {
        Type::Char if data.is_empty() => Values::text(""),
        Type::Char => Values::new(DataType::FixedString(data.len()), Vec::new(), data),
        kind => {
            let count = data.len().checked_div(kind.size().into()).unwrap_or_default();
            Values::new(dtype(kind), vec![count as u64], data)
        }
    }
}

pub(crate) fn attributes(stored: &[netcdf3::Attribute]) -> Vec<Attribute> {
    stored.iter().map(|it| Attribute::plain(it.name.clone(), values(it))).collect()
}

impl Classic {
    pub(crate) fn variable(&self, number: usize) -> Result<&Variable> {
        self.header.variables.get(number).ok_or_else(|| Error::invalid("there is no such variable"))
    }

    pub(crate) fn axes(&self, variable: &Variable) -> impl Iterator<Item = &Dimension> {
        variable.dimensions.iter().filter_map(|index| self.header.dimensions.get(*index))
    }

    /// How many slabs `variable` has.
    pub(crate) fn records(&self, variable: &Variable) -> u64 {
        self.axes(variable).next().filter(|_| variable.in_records).map_or(1, |axis| axis.length)
    }

    /// Whether other bytes lie between the records of `variable`.
    pub(crate) fn is_interleaved(&self, variable: &Variable) -> bool {
        variable.in_records && variable.slab_size != self.header.record_size
    }

    /// The array of `variable`, with only the records that `selection` touches.
    pub(crate) fn array(&self, variable: &Variable, selection: Option<&[Span]>) -> Result<Array> {
        let shape: Vec<u64> = self.axes(variable).map(|axis| axis.length).collect();
        let (place, records) = (Place::File(Arc::clone(&self.source)), self.records(variable));
        let mut chunk_shape = shape.clone();
        let chunks = match chunk_shape.first_mut() {
            Some(first) if self.is_interleaved(variable) => {
                *first = 1;
                let rows =
                    selection.and_then(<[Span]>::first).copied().unwrap_or(Span::new(0, records));
                let mut chunks = PageBuilder::default();
                for index in (0..rows.count).map(|row| rows.at(row)) {
                    let offset = variable
                        .begin
                        .saturating_add(index.saturating_mul(self.header.record_size));
                    chunks.push(ChunkRef {
                        index,
                        place: &place,
                        offset,
                        length: variable.slab_size,
                        mask: 0,
                    });
                }
                chunks.into_manifest(None)?
            }
            _ if records == 0 => Manifest::default(),
            _ => {
                Manifest::single(place, variable.begin, variable.slab_size.saturating_mul(records))
            }
        };
        let encoding =
            Encoding::plain(Values::zeroed(dtype(variable.kind), Vec::new())?, &chunk_shape);
        let dimensions = self.axes(variable).map(|axis| text(&axis.name)).collect();
        Ok(Array::new(
            text(&variable.name),
            dimensions,
            Piece::new(shape, Arc::new(encoding), chunks),
        ))
    }
}
