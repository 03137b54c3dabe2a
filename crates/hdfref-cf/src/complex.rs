//! Missing values and packing of complex numbers, on which a [`Coding`](crate::Coding) is silent.

use hdfref_model::{Attributes, DataType, Element, Number, Scalar, Values};

use crate::coding::MASKS;

/// Complex `values` with NaN where they are missing, and unpacked. Others stay as they are.
pub(crate) fn decode(mut values: Values, attributes: &Attributes) -> Values {
    let Some((part, offsets)) = layout(&values.dtype) else { return values };
    let masks = MASKS.iter().filter_map(|name| attributes.get(name)).flat_map(Values::elements);
    let masks = Vec::from_iter(masks.filter_map(parts).map(|mask| mask.map(|it| part.round(it))));
    let [factor, addend] =
        ["scale_factor", "add_offset"].map(|name| attributes.scalar(name).map(Scalar::as_f64));
    if masks.is_empty() && factor.or(addend).is_none() {
        return values;
    }
    let (size, factor) = (values.dtype.size().max(1), factor.unwrap_or(1.0));
    for bytes in values.bytes.chunks_exact_mut(size) {
        let read = |offset: usize| part.read(bytes.get(offset..).unwrap_or_default()).as_f64();
        let stored @ [real, imaginary] = offsets.map(read);
        let decoded = match masks.contains(&stored) {
            true => [f64::NAN; 2],
            false => [real * factor + addend.unwrap_or(0.0), imaginary * factor],
        };
        for (offset, value) in offsets.into_iter().zip(decoded) {
            let slot = bytes.get_mut(offset..).unwrap_or_default();
            part.write(Scalar::Float(part.round(value)), slot);
        }
    }
    values
}

/// The type of both parts and their offsets, for HDF5's complex type and for h5py's record.
fn layout(dtype: &DataType) -> Option<(Number, [usize; 2])> {
    match dtype {
        DataType::Complex(part) => Some((*part, [0, part.size()])),
        DataType::Compound { fields, .. } => {
            let [real, imaginary] = fields.as_slice() else { return None };
            let is_pair = (&*real.name, &*imaginary.name) == ("r", "i");
            let part = real.dtype.number().filter(|_| is_pair && real.dtype == imaginary.dtype)?;
            Some((part, [real.offset, imaginary.offset]))
        }
        _ => None,
    }
    .filter(|(part, _)| part.is_float())
}

/// The parts of a complex number, or of a real one.
fn parts(number: Element<'_>) -> Option<[f64; 2]> {
    let Some((part, offsets)) = layout(number.dtype) else {
        return Some([number.scalar()?.as_f64(), 0.0]);
    };
    Some(offsets.map(|offset| part.read(number.bytes.get(offset..).unwrap_or_default()).as_f64()))
}
