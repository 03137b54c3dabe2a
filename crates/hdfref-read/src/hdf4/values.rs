//! HDF4's names, types and attributes, in the model's terms.

use std::collections::HashMap;

use hdfref_core::Result;
use hdfref_model::{Attribute, Attributes, ByteOrder, DataType, Field, Values, grid};
use hdfref_parse::internal::hdf4::{self, Column, NumberType, Table};
use hdfref_parse::internal::netcdf3::Type;

use crate::classic;
use crate::path::{text, without_slashes};

/// A name that can be part of a path. HDF4's may be empty or hold slashes.
pub(super) fn name(stored: &[u8]) -> String {
    match text(&without_slashes(stored)) {
        name if name.is_empty() => "unnamed".into(),
        name if name == "." || name == ".." => name.replace('.', "%2E"),
        name => name,
    }
}

/// Gives out each name once. HDF4 lets objects share one.
#[derive(Default)]
pub(super) struct Names(HashMap<String, u64>);

impl Names {
    /// `wanted`, or else the first of `wanted_2`, `wanted_3` and so on that is free.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name) {
            let count = self.0.entry(wanted.into()).or_default();
            *count = count.saturating_add(1);
            name = format!("{wanted}_{count}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}

pub(super) fn dtype(number: NumberType) -> DataType {
    let big_endian = classic::dtype(number.kind);
    if number.is_little_endian { big_endian.with_order(ByteOrder::Little) } else { big_endian }
}

pub(super) fn attributes(stored: &[hdf4::Attribute]) -> Attributes {
    let mut names = Names::default();
    let attribute =
        |it: &hdf4::Attribute| Attribute { name: names.claim(&text(&it.name)), values: values(it) };
    stored.iter().map(attribute).collect()
}

fn values(attribute: &hdf4::Attribute) -> Values {
    let data = &attribute.data;
    if attribute.number.kind != Type::Char || (attribute.name == b"_FillValue" && data.len() == 1) {
        let count = (data.len() as u64).checked_div(attribute.number.size()).unwrap_or_default();
        return Values::new(dtype(attribute.number), vec![count], data.clone());
    }
    // Writers count the zero that ends a text, or all of a buffer.
    match Vec::from_iter(data.iter().copied().filter(|byte| *byte != 0)) {
        text if text.is_empty() => Values::text(""),
        text => Values::new(DataType::FixedString(text.len()), Vec::new(), text),
    }
}

/// The type and shape of a table. One with a single field is an array of that field's values.
///
/// Among several fields, one with many values becomes `NAME_0`, `NAME_1` and so on, since Zarr's
/// records cannot hold arrays.
pub(super) fn table_layout(table: &Table) -> Result<(DataType, Vec<u64>)> {
    let (mut names, mut fields) = (Names::default(), Vec::new());
    for Column { name: stored, number, order, offset } in &table.columns {
        let (item, count) = match number.kind {
            Type::Char => (DataType::FixedString(grid::to_usize(*order)?), 1),
            _ => (dtype(*number), *order),
        };
        if order.saturating_mul(number.size()) == table.record_size {
            return Ok((
                item,
                [table.records].into_iter().chain((count > 1).then_some(count)).collect(),
            ));
        }
        for at in 0..count {
            let name = if count == 1 { name(stored) } else { format!("{}_{at}", name(stored)) };
            let offset = grid::to_usize(offset.saturating_add(at.saturating_mul(number.size())))?;
            fields.push(Field { name: names.claim(&name), offset, dtype: item.clone() });
        }
    }
    Ok((
        DataType::Compound { size: grid::to_usize(table.record_size)?, fields },
        vec![table.records],
    ))
}
