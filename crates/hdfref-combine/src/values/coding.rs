//! Signs, missing values and packing, read as xarray reads them.

use std::sync::Arc;

use hdfref_core::{Error, Result};
use hdfref_model::{Array, ByteOrder, Elements, Number, NumberKind, Recode, Scalar, Values};

use crate::table::Recent;

/// The attributes that a [`Coding`] is made of.
pub(crate) const CODING: [&str; 5] =
    ["_FillValue", "missing_value", "_Unsigned", "scale_factor", "add_offset"];
/// The attributes that hold stored numbers, and so are false once those change.
pub(crate) const RANGES: [&str; 4] = ["valid_range", "valid_min", "valid_max", "actual_range"];

pub(crate) const NAN: Scalar = Scalar::Float(f64::NAN);

/// How one array's stored numbers turn into values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Coding {
    /// The type that the bytes are meant as, little-endian.
    pub(crate) number: Number,
    /// Whether `_Unsigned` makes that another type than the stored one.
    pub(crate) sign_flipped: bool,
    /// The numbers, besides NaN, that mean "missing". `_FillValue` comes first.
    pub(crate) masks: Vec<Scalar>,
    /// The factor and the addend, if it has either.
    scaling: Option<(f64, f64)>,
    /// The type of its values.
    pub(crate) decoded: Number,
}

impl Coding {
    /// The coding of an array of numbers.
    pub(crate) fn of(array: &Array) -> Option<Self> {
        let stored = array.dtype.number()?.with_order(ByteOrder::Little);
        let attributes = &array.attributes;
        let kind = match (stored.kind(), attributes.text("_Unsigned")) {
            (NumberKind::Signed, Some("true" | "True")) => NumberKind::Unsigned,
            (NumberKind::Unsigned, Some("false" | "False")) => NumberKind::Signed,
            (kind, _) => kind,
        };
        let number = Number::new(kind, stored.size(), ByteOrder::Little)?;

        let listed = |name| attributes.get(name).into_iter().flat_map(Values::scalars);
        let fill = listed("_FillValue")
            .filter_map(|v| read_as(v, stored, number).or(read_as(v, number, number)));
        let mut masks = Vec::new();
        for mask in fill.chain(listed("missing_value").filter_map(|v| read_as(v, number, number))) {
            if !mask.is_nan() && !masks.contains(&mask) {
                masks.push(mask);
            }
        }

        let [factor, addend] = ["scale_factor", "add_offset"].map(|name| {
            let values = attributes.get(name)?;
            Some((
                values.as_scalar()?.as_f64(),
                values.dtype.size() == 4 && values.dtype.number()?.is_float(),
            ))
        });
        let decoded = match (factor, addend) {
            (None, None) => number,
            (Some((_, true)), None) => Number::F32,
            (Some((_, true)), Some((_, true))) if number.is_float() || number.size() != 4 => {
                Number::F32
            }
            _ => Number::F64,
        };
        let scaling =
            factor.or(addend).map(|_| (factor.map_or(1.0, |f| f.0), addend.map_or(0.0, |a| a.0)));
        Some(Self { number, sign_flipped: number != stored, masks, scaling, decoded })
    }

    pub(crate) fn is_packed(&self) -> bool {
        self.scaling.is_some()
    }

    pub(crate) fn factors(&self) -> (f64, f64) {
        self.scaling.unwrap_or((1.0, 0.0))
    }

    pub(crate) fn masks(&self, number: Scalar) -> bool {
        self.masks.iter().any(|mask| mask.same_as(number))
    }

    /// The numbers in `values`, which are of the array's type, with the sign they are meant with.
    pub(crate) fn numbers(&self, values: &Values) -> impl Iterator<Item = Scalar> {
        let order = values.dtype.number().map_or(ByteOrder::Little, Number::order);
        let number = self.number.with_order(order);
        values.bytes.chunks_exact(number.size()).map(move |bytes| number.read(bytes))
    }

    /// The value of a stored `number`: NaN if it is missing.
    pub(crate) fn decode(&self, number: Scalar) -> Scalar {
        let round = |value| self.decoded.round(value);
        match self.scaling {
            _ if self.masks(number) => NAN,
            Some((factor, addend)) => {
                Scalar::Float(round(round(round(number.as_f64()) * factor) + addend))
            }
            None => number,
        }
    }

    /// NetCDF's default fill, except where data spans the type and so is likely to hold it.
    pub(crate) fn unwritten(&self) -> Option<Scalar> {
        let narrowest = if self.is_packed() { 4 } else { 2 };
        (self.number.size() >= narrowest).then(|| default_fill(self.number))
    }

    /// The value of a stored `number`, but nothing for a number that is missing, infinite or was never written.
    pub(crate) fn valid(&self, number: Scalar) -> Option<Scalar> {
        let unwritten = self.unwritten().is_some_and(|fill| fill.same_as(number));
        Some(self.decode(number)).filter(|value| !unwritten && value.as_f64().is_finite())
    }

    /// Makes `array`, whose coding this is, hold its values as plain floats.
    pub(crate) fn unpack(&self, array: &mut Array, recent: &mut Recent) -> Result<()> {
        self.settle_sign(array, recent)?;
        let scaling = self.scaling.map(|(a, b)| (Scalar::Float(a), Scalar::Float(b)));
        let to = if self.is_packed() { self.decoded } else { Number::F64 };
        let missing = self.masks.clone();
        recode(
            array,
            &Recode { valid: [None; 2], unsigned: false, missing, scaling, to, missing_as: None },
            recent,
        );
        CODING.iter().for_each(|name| array.attributes.remove(name));
        Ok(())
    }

    /// Gives `array` the type that `_Unsigned` says its bytes have. No byte changes.
    pub(crate) fn settle_sign(&self, array: &mut Array, recent: &mut Recent) -> Result<()> {
        let Some(stored) = array.dtype.number().filter(|_| self.sign_flipped) else {
            return Ok(());
        };
        let meant = self.number.with_order(stored.order());
        for piece in &mut array.pieces {
            let plain = !matches!(piece.encoding.elements, Elements::Converted(_))
                && piece.encoding.recodes.is_empty();
            let own = piece.encoding.dtype.number().filter(|own| own.size() == meant.size());
            let encoding = Arc::make_mut(&mut piece.encoding);
            if let Some(own) = own.filter(|_| plain) {
                encoding.dtype = meant.with_order(own.order()).into();
                encoding.fill.dtype = encoding.dtype.clone();
                piece
                    .values
                    .iter_mut()
                    .for_each(|v| Arc::make_mut(v).dtype = encoding.dtype.clone());
            } else if meant.kind() == NumberKind::Unsigned {
                let step = |unsigned, to| Recode {
                    valid: [None; 2],
                    unsigned,
                    missing: Vec::new(),
                    scaling: None,
                    to,
                    missing_as: None,
                };
                encoding.recodes.extend([step(false, stored), step(true, meant)]);
            } else {
                let error = Error::unsupported("_Unsigned is false in only some inputs");
                return Err(error.in_object(&array.name).with_remedy("leave it out with --drop"));
            }
            recent.share(piece);
        }
        array.dtype = meant.into();
        array.attributes.remove("_Unsigned");
        set_masks(array, &self.masks, meant)
    }
}

/// Adds `step` to the reading of every piece of `array`.
pub(crate) fn recode(array: &mut Array, step: &Recode, recent: &mut Recent) {
    for piece in &mut array.pieces {
        Arc::make_mut(&mut piece.encoding).recodes.push(step.clone());
        recent.share(piece);
    }
    array.dtype = step.to.into();
}

/// Makes `masks` the missing values of `array`, in attributes of type `number`.
pub(crate) fn set_masks(array: &mut Array, masks: &[Scalar], number: Number) -> Result<()> {
    let attributes = &mut array.attributes;
    let had_both = attributes.get("missing_value").is_some();
    attributes.remove("missing_value");
    let Some((fill, others)) = masks.split_first() else {
        attributes.remove("_FillValue");
        return Ok(());
    };
    let number = number.with_order(ByteOrder::Little);
    attributes.set("_FillValue", Values::numbers(number, [*fill])?.reshaped(Vec::new()));
    if had_both || !others.is_empty() {
        let values =
            Values::numbers(number, if others.is_empty() { masks } else { others }.to_vec())?;
        let shape = if values.len() == 1 { Vec::new() } else { values.shape.clone() };
        attributes.set("missing_value", values.reshaped(shape));
    }
    Ok(())
}

/// What NetCDF leaves in elements that were never written.
pub(crate) fn default_fill(number: Number) -> Scalar {
    let bits = 8 * number.size();
    match (number.kind(), bits) {
        (NumberKind::Float, _) => Scalar::Float(9.969_209_968_386_869e36),
        (NumberKind::Signed, 64) => Scalar::Int(2 - (1 << 63)),
        (NumberKind::Signed, _) => Scalar::Int(1 - (1 << (bits - 1))),
        (NumberKind::Unsigned, 64) => Scalar::Int((1 << 64) - 2),
        (NumberKind::Unsigned, _) => Scalar::Int((1 << bits) - 1),
    }
}

/// `value` stored as `from` and read back as `to`, which is as wide.
fn read_as(value: Scalar, from: Number, to: Number) -> Option<Scalar> {
    let value = if from.is_float() { Scalar::Float(from.round(value.as_f64())) } else { value };
    let mut bytes = [0; 8];
    from.write(value, &mut bytes).map(|()| to.read(&bytes))
}
