//! Arrays as the SD interface writes them: a Vgroup of dimensions, attributes, a type and data.
//!
//! HDF4 specification, "Scientific Data Sets: The SD Model".

use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Result, try_join, try_join_all};
use nom::number::complete::be_u32;

use super::descriptor::tag;
use super::number::NumberType;
use super::objects::{Dimension, Sds};
use super::sets::{Sets, references};
use super::vset::Vgroup;
use crate::address::product;
use crate::input::Input;

/// The classes of the Vgroups of all arrays, of one, and of its two kinds of dimension.
pub(super) const FILE: &[u8] = b"CDF0.0";
pub(super) const ARRAY: &[u8] = b"Var0.0";
pub(super) const FIXED: &[u8] = b"Dim0.0";
pub(super) const UNLIMITED: &[u8] = b"UDim0.0";
/// The classes of the Vdatas that give a length by their number of records, and by their value.
pub(super) const COUNTED_LENGTH: &[u8] = b"DimVal0.0";
pub(super) const STATED_LENGTH: &[u8] = b"DimVal0.1";
/// The classes of the empty Vdatas by which newer files tell data from scales.
pub(super) const DATA_MARK: &[u8] = b"SDSVar";
pub(super) const SCALE_MARK: &[u8] = b"CoordVar";

pub(super) async fn read(sets: &Sets<'_>, group: &Vgroup) -> Result<Sds> {
    let axes = sets.groups_in(group).filter(|(_, it)| [FIXED, UNLIMITED].contains(&&it.class[..]));
    let axes = Vec::from_iter(axes.map(|(_, axis)| axis));
    Limits::check("the rank", axes.len() as u64, sets.reader.limits.max_rank, "max_rank")?;
    let number = references(group, tag::NUMBER_TYPE).last();
    let number = number.ok_or_else(|| Error::corrupt("it has no number type"))?;
    let number = sets.reader.parse((tag::NUMBER_TYPE, number), "number type", NumberType::parse);
    let data = sets.data(tag::DATA, references(group, tag::DATA).last());
    let dimensions = try_join_all(Vec::from_iter(axes.iter().map(|axis| dimension(sets, axis))));
    let ((number, data), (mut dimensions, attributes)) =
        try_join(try_join(number, data), try_join(dimensions, sets.attributes(group))).await?;

    if dimensions.iter().skip(1).any(|axis| axis.unlimited) {
        return Err(Error::corrupt("an unlimited dimension is not its first"));
    }
    if let Some((first, inner)) = dimensions.split_first_mut().filter(|(it, _)| it.unlimited) {
        let row =
            product(&Vec::from_iter(inner.iter().map(|it| it.length).chain([number.size()])))?;
        first.length = data.length().checked_div(row).unwrap_or_default();
    }
    let is_marked = |class| sets.tables_in(group).any(|(_, table)| table.class == class);
    let is_scale =
        matches!(&dimensions[..], [only] if only.name == group.name) && !is_marked(DATA_MARK);
    Ok(Sds { dimensions, number, attributes, is_scale, data })
}

async fn dimension(sets: &Sets<'_>, group: &Vgroup) -> Result<Dimension> {
    let work = group.members.len().saturating_mul(4).saturating_add(group.name.len());
    sets.reader.budget.charge(work as u64)?;
    let of_class = |class| sets.tables_in(group).find(|(_, table)| table.class == class);
    let unlimited = group.class == UNLIMITED;
    let length = match (of_class(STATED_LENGTH), of_class(COUNTED_LENGTH)) {
        _ if unlimited => 0,
        (Some((at, _)), _) => {
            let length = |input: &mut Input<'_>| input.parse(be_u32);
            sets.reader.parse((tag::RECORDS, at), "dimension", length).await?.into()
        }
        (None, Some((_, table))) => table.records,
        (None, None) => return Err(Error::corrupt("a dimension has no length")),
    };
    Ok(Dimension { name: group.name.clone(), length, unlimited })
}
