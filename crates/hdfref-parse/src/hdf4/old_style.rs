//! Arrays as the first interface wrote them: a list of elements, with no Vgroup and no names.
//!
//! HDF4 specification, "Scientific Data Sets: The SD Model", on numeric data groups. Names are
//! made up as libhdf4 makes them.

use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Result};
use nom::Parser;
use nom::multi::{count, many0};
use nom::number::complete::{be_u16, be_u32};

use super::descriptor::{Id, tag};
use super::number::NumberType;
use super::objects::{Attribute, Dimension, Sds};
use super::sets::Sets;
use super::special::Element;
use crate::address::{Address, to_usize};
use crate::field::until_nul;
use crate::input::Input;

/// The elements that give a text for the array and then one for each axis, and what each is called.
const TEXTS: [(u16, &str); 3] =
    [(tag::LABELS, "long_name"), (tag::UNITS, "units"), (tag::FORMATS, "format")];

/// The elements of one array.
pub(super) struct DataGroup(Vec<Id>);

impl DataGroup {
    pub(super) fn parse(input: &mut Input<'_>) -> Result<Self> {
        input.parse(many0((be_u16, be_u16))).map(Self)
    }

    pub(super) fn find(&self, tag: u16) -> Option<Id> {
        self.0.iter().rfind(|id| id.0 == tag).copied()
    }

    async fn bytes(&self, sets: &Sets<'_>, tag: u16) -> Result<Vec<u8>> {
        match self.find(tag).filter(|id| sets.reader.directory.find(*id).is_some()) {
            Some(id) => Ok(sets.reader.bytes(id).await?.to_vec()),
            None => Ok(Vec::new()),
        }
    }

    /// The array, and the scale of each axis that has one. No dimension has a name yet.
    pub(super) async fn read(&self, sets: &Sets<'_>) -> Result<(Sds, Vec<Option<Sds>>)> {
        let reader = sets.reader;
        let id =
            self.find(tag::DIMENSIONS).ok_or_else(|| Error::corrupt("it has no dimensions"))?;
        let (shape, of_data, of_scales) =
            reader.parse(id, "dimension record", |input| parse_shape(input, reader.limits)).await?;
        let number_type = |id| reader.parse(id, "number type", NumberType::parse);
        let axis = |length: &u64| Dimension { name: Vec::new(), length: *length, unlimited: false };
        let mut array = Sds {
            dimensions: shape.iter().map(axis).collect(),
            number: number_type(of_data).await?,
            attributes: Vec::new(),
            is_scale: false,
            data: sets.data(tag::DATA, self.find(tag::DATA).map(|id| id.1)).await?,
        };
        let mut of_axes = alloc::vec![Vec::new(); shape.len()];
        for (tag, name) in TEXTS {
            let texts = self.bytes(sets, tag).await?;
            let owners = [&mut array.attributes].into_iter().chain(&mut of_axes);
            for (attributes, text) in owners.zip(texts.split(|byte| *byte == 0)) {
                attributes.extend((!text.is_empty()).then(|| Attribute::text(name, text)));
            }
        }
        array.attributes.append(&mut self.other_attributes(sets, array.number).await?);

        // A byte for each axis says whether it has a scale, and the scales follow end to end.
        let flags = self.bytes(sets, tag::SCALES).await?;
        let stored = self.find(tag::SCALES).and_then(|id| reader.directory.find(id));
        let (mut scales, mut used) = (Vec::new(), shape.len() as u64);
        for (at, ((length, id), attributes)) in shape.iter().zip(of_scales).zip(of_axes).enumerate()
        {
            let stored =
                stored.filter(|it| !it.is_special && flags.get(at).is_some_and(|it| *it != 0));
            if stored.is_none() && attributes.is_empty() {
                scales.push(None);
                continue;
            }
            let number = number_type(id).await?;
            let size = length.saturating_mul(number.size());
            let span =
                stored.map_or(Address(0).span(0), |it| it.span.address.plus(used).span(size));
            used = used.saturating_add(span.length);
            if span.length > 0 && used > flags.len() as u64 {
                return Err(Error::corrupt("its scales are cut short"));
            }
            let (dimensions, data) = ([axis(length)].into(), Element::Plain(span));
            scales.push(Some(Sds { dimensions, number, attributes, is_scale: true, data }));
        }
        Ok((array, scales))
    }

    async fn other_attributes(
        &self,
        sets: &Sets<'_>,
        number: NumberType,
    ) -> Result<Vec<Attribute>> {
        let system = self.bytes(sets, tag::COORDINATE_SYSTEM).await?;
        let system = Some(until_nul(&system)).filter(|text| !text.is_empty());
        let mut found = Vec::from_iter(system.map(|text| Attribute::text("coordsys", text)));
        let calibration = self.bytes(sets, tag::CALIBRATION).await?;
        // Four doubles and a type's code, or in the first files four floats.
        let float = NumberType::of(if calibration.len() == 36 { 6 } else { 5 })?;
        let calibrated = ["scale_factor", "scale_factor_err", "add_offset", "add_offset_err"];
        for (names, number, values) in [
            (&calibrated[..], float, calibration),
            (&["valid_max", "valid_min"], number, self.bytes(sets, tag::RANGE).await?),
            (&["_FillValue"], number, self.bytes(sets, tag::FILL_VALUE).await?),
        ] {
            let named = names.iter().zip(values.chunks_exact(to_usize(number.size())?));
            found.extend(named.map(|(name, data)| Attribute {
                name: (*name).into(),
                number,
                data: data.into(),
            }));
        }
        Ok(found)
    }
}

/// The shape, the number type of the data, and that of each scale.
fn parse_shape(input: &mut Input<'_>, limits: &Limits) -> Result<(Vec<u64>, Id, Vec<Id>)> {
    let rank = input.parse(be_u16)?;
    Limits::check("the rank", rank.into(), limits.max_rank, "max_rank")?;
    let id = || (be_u16, be_u16);
    input.parse((count(be_u32.map(u64::from), rank.into()), id(), count(id(), rank.into())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::whole;

    #[test]
    fn a_dimension_record_names_a_type_for_the_data_and_each_scale() {
        let bytes = [0, 1, 0, 0, 1, 0, 0, 106, 0, 2, 0, 106, 0, 3];
        let parsed = whole(&bytes, |it| parse_shape(it, &Limits::default()));
        assert_eq!(parsed, ([256].into(), (106, 2), [(106, 3)].into()));
    }
}
