//! Changes how values are written without changing what they are.

use hdfref_core::{Error, ErrorKind, Result};

use crate::values::does_not_fit;
use crate::{ByteOrder, DataType, Element, Number, Scalar, Values};

/// Turns one file's stored numbers into those of an array that it shares with other files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recode {
    /// Whether stored integers are read without a sign, as `_Unsigned` asks.
    pub unsigned: bool,
    /// Stored values that mean "missing", as read. NaN always does.
    pub missing: Vec<Scalar>,
    /// The least and the greatest stored value that is not missing.
    pub valid: [Option<Scalar>; 2],
    /// The factor and then the addend. Without them a value is kept exactly.
    ///
    /// Floats are rounded to the precision of `to` after each step, as NumPy does. If `to` is
    /// an integer and the factor a float, the product is cut to a whole number, as xarray's times are.
    pub scaling: Option<(Scalar, Scalar)>,
    /// The resulting type.
    pub to: Number,
    /// What a missing value becomes. Without it, NaN.
    pub missing_as: Option<Scalar>,
}

impl Recode {
    /// The step that changes nothing but the type.
    pub fn to(to: Number) -> Self {
        let (missing, valid) = (Vec::new(), [None; 2]);
        Self { unsigned: false, missing, valid, scaling: None, to, missing_as: None }
    }

    /// The recoded values, or an error if one of them does not fit.
    pub fn apply(&self, values: &Values) -> Result<Values> {
        let from =
            values.dtype.number().ok_or_else(|| no_conversion(&values.dtype, &self.to.into()))?;
        let from = if self.unsigned { from.unsigned() } else { from };
        let mut out = Values::zeroed(self.to.into(), values.shape.clone())?;
        let slots = out.bytes.chunks_exact_mut(self.to.size());
        for (stored, slot) in values.bytes.chunks_exact(from.size()).zip(slots) {
            let stored = from.read(stored);
            let value = self.value(stored).ok_or_else(|| does_not_fit(stored, self.to))?;
            if self.missing_as.is_some_and(|mask| mask.same_as(value)) && !self.is_missing(stored) {
                let cause =
                    format!("{value} is data in this file, and means missing in the others");
                return Err(Error::new(ErrorKind::Conflict, cause)
                    .with_remedy("combine the files of each fill value separately"));
            }
            self.to.write(value, slot).ok_or_else(|| does_not_fit(value, self.to))?;
        }
        Ok(out)
    }

    fn is_missing(&self, stored: Scalar) -> bool {
        let [low, high] = self.valid;
        stored.is_nan()
            || self.missing.iter().any(|missing| missing.same_as(stored))
            || low.is_some_and(|low| stored.compare(low).is_lt())
            || high.is_some_and(|high| stored.compare(high).is_gt())
    }

    fn value(&self, stored: Scalar) -> Option<Scalar> {
        if self.is_missing(stored) {
            return Some(self.missing_as.unwrap_or(Scalar::Float(f64::NAN)));
        }
        let Some((factor, addend)) = self.scaling else { return Some(stored) };
        if self.to.is_float() {
            let scaled = self.to.round(self.to.round(stored.as_f64()) * factor.as_f64());
            return Some(Scalar::Float(self.to.round(scaled + addend.as_f64())));
        }
        let scaled = match factor {
            Scalar::Float(factor) => {
                Scalar::Float((stored.as_f64() * factor).trunc()).as_integer()?
            }
            Scalar::Int(factor) => stored.as_integer()?.checked_mul(factor)?,
        };
        scaled.checked_add(addend.as_integer()?).map(Scalar::Int)
    }
}

impl Values {
    /// The same values as `dtype`: another byte order, width or record layout.
    ///
    /// A value that would change is an error.
    pub fn cast(mut self, dtype: &DataType) -> Result<Self> {
        if self.dtype == *dtype {
            return Ok(self);
        }
        if let (Some(from), Some(to)) = (self.dtype.number(), dtype.number())
            && from.with_order(ByteOrder::Little) == to.with_order(ByteOrder::Little)
        {
            if from != to {
                swap_bytes(&mut self.bytes, from.size());
            }
            return Ok(Self { dtype: dtype.clone(), ..self });
        }
        let mut out = Self::zeroed(dtype.clone(), self.shape.clone())?;
        cast_each(self.elements(), dtype, &mut out.bytes, &mut out.heap)?;
        Ok(out)
    }
}

fn swap_bytes(bytes: &mut [u8], size: usize) {
    // A width known when compiling lets the loop be vectorised.
    fn swap<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|word| word.reverse());
    }
    match size {
        2 => swap::<2>(bytes),
        4 => swap::<4>(bytes),
        _ => swap::<8>(bytes),
    }
}

fn cast_each<'a>(
    from: impl Iterator<Item = Element<'a>>,
    to: &DataType,
    out: &mut [u8],
    heap: &mut Vec<u8>,
) -> Result<()> {
    from.zip(out.chunks_exact_mut(to.size().max(1)))
        .try_for_each(|(from, out)| cast_one(from, to, out, heap))
}

fn cast_one(from: Element<'_>, to: &DataType, out: &mut [u8], heap: &mut Vec<u8>) -> Result<()> {
    let refusal = || no_conversion(from.dtype, to);
    let write = |number: Number, value, out: &mut [u8]| {
        number.write(value, out).ok_or_else(|| does_not_fit(value, number))
    };
    match to {
        DataType::Number(_) | DataType::Enum { .. } | DataType::Bool => {
            let (number, value) = to.number().zip(from.scalar()).ok_or_else(refusal)?;
            write(number, value, out)?;
        }
        DataType::Complex(part) => {
            for (value, out) in
                from.complex().ok_or_else(refusal)?.into_iter().zip(out.chunks_mut(part.size()))
            {
                write(*part, value, out)?;
            }
        }
        DataType::FixedString(_) => {
            let text = from.text().ok_or_else(refusal)?;
            out.get_mut(..text.len()).ok_or_else(refusal)?.copy_from_slice(text);
        }
        DataType::String => {
            out.copy_from_slice(&Values::store(heap, from.text().ok_or_else(refusal)?))
        }
        DataType::Opaque(_) if from.dtype == to => out.copy_from_slice(from.bytes),
        DataType::Opaque(_) => return Err(refusal()),
        DataType::Compound { fields, .. } => {
            let DataType::Compound { fields: stored, .. } = from.dtype else {
                return Err(refusal());
            };
            for field in fields {
                let stored =
                    stored.iter().find(|stored| stored.name == field.name).ok_or_else(refusal)?;
                let out =
                    out.get_mut(field.offset..field.offset.saturating_add(field.dtype.size()));
                cast_one(from.member(stored), &field.dtype, out.ok_or_else(refusal)?, heap)?;
            }
        }
        DataType::Array { item, .. } => {
            let items =
                from.items().filter(|items| items.len().saturating_mul(item.size()) == out.len());
            cast_each(items.ok_or_else(refusal)?, item, out, heap)?;
        }
        DataType::Sequence(item) => {
            let items = from.items().ok_or_else(refusal)?;
            let mut bytes = vec![0; items.len().saturating_mul(item.size())];
            cast_each(items, item, &mut bytes, heap)?;
            out.copy_from_slice(&Values::store(heap, &bytes));
        }
    }
    Ok(())
}

fn no_conversion(from: &DataType, to: &DataType) -> Error {
    Error::invalid(format!("values of type {from} cannot be read as {to}"))
}
