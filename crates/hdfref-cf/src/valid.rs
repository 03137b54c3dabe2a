//! `valid_range`, `valid_min` and `valid_max`: the stored numbers outside them are missing.

use std::cmp::Ordering;

use hdfref_core::Result;
use hdfref_model::{Attributes, ByteOrder, Number, Scalar, Values};

/// The attributes that a [`ValidRange`] is made of.
pub const VALID: [&str; 3] = ["valid_range", "valid_min", "valid_max"];

/// The least and the greatest stored number that is data. The default has no limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ValidRange {
    /// The least, if there is one.
    pub low: Option<Scalar>,
    /// The greatest, if there is one.
    pub high: Option<Scalar>,
}

impl ValidRange {
    /// The range that `attributes` give to numbers of type `stored` that are meant as `meant`.
    pub(crate) fn of(
        attributes: &Attributes,
        [stored, meant]: [Number; 2],
        scaling: Option<(f64, f64)>,
    ) -> Self {
        let limit = |name: &str, count: usize, at: usize| {
            let values = attributes.get(name).filter(|values| values.len() == count)?;
            let value = values.scalars().nth(at).filter(|value| !value.is_nan())?;
            let own = values.dtype.number()?.with_order(ByteOrder::Little);
            // `_Unsigned` holds for the limits too, if they have the variable's type.
            let mut bytes = [0; 8];
            let same_bits = stored.write(value, &mut bytes).filter(|()| own == stored);
            Some(same_bits.map_or(value, |()| meant.read(&bytes)))
        };
        let low = limit("valid_range", 2, 0).or_else(|| limit("valid_min", 1, 0));
        let high = limit("valid_range", 2, 1).or_else(|| limit("valid_max", 1, 0));
        let stated = Self { low, high };
        let range = match scaling.filter(|_| !meant.is_float()) {
            Some(scaling) => stated.of_packed(meant, scaling),
            None => stated,
        };
        // A range that holds nothing is a mistake, and masks nothing.
        let is_empty = range.low.zip(range.high).is_some_and(|(a, b)| a.compare(b).is_gt());
        if is_empty { Self::default() } else { range.within(meant) }
    }

    /// Floats beside packed integers are unpacked values, unless only stored numbers make sense.
    fn of_packed(self, stored: Number, (factor, addend): (f64, f64)) -> Self {
        let limits = || [self.low, self.high].into_iter().flatten();
        if !limits().any(|limit| matches!(limit, Scalar::Float(_))) {
            return self;
        }
        let pack = |limit: Scalar| (limit.as_f64() - addend) / factor;
        let can_be_packed = |limit| stored.holds(Scalar::Float(pack(limit).trunc()));
        if limits().all(|limit| stored.holds(limit)) && !limits().all(can_be_packed) {
            return self;
        }
        let (low, high) = if factor < 0.0 { (self.high, self.low) } else { (self.low, self.high) };
        // Outwards, because packing moves a value by up to a step.
        Self {
            low: low.map(|low| Scalar::Float(pack(low).floor())),
            high: high.map(|high| Scalar::Float(pack(high).ceil())),
        }
    }

    /// The same limits as values of `number`, without those that it cannot reach.
    pub fn within(self, number: Number) -> Self {
        let fit = |limit: Scalar, inwards: fn(f64) -> f64| {
            let limit = match limit {
                _ if number.is_float() => Scalar::Float(number.round(limit.as_f64())),
                Scalar::Float(float) => Scalar::Int(Scalar::Float(inwards(float)).as_integer()?),
                Scalar::Int(_) => limit,
            };
            (number.holds(limit) && limit.as_f64().is_finite()).then_some(limit)
        };
        Self {
            low: self.low.and_then(|low| fit(low, f64::ceil)),
            high: self.high.and_then(|high| fit(high, f64::floor)),
        }
    }

    /// Whether `number` lies within it. NaN does.
    pub fn contains(self, number: Scalar) -> bool {
        !(self.low.is_some_and(|low| number.compare(low).is_lt())
            || self.high.is_some_and(|high| number.compare(high).is_gt()))
    }

    /// Whether it holds all that `other` does.
    pub fn covers(self, other: Self) -> bool {
        let reaches = |own: Option<Scalar>, other: Option<Scalar>| {
            own.is_none() || other.is_some_and(|limit| self.contains(limit))
        };
        reaches(self.low, other.low) && reaches(self.high, other.high)
    }

    /// The narrowest range that covers both.
    pub fn hull(self, other: Self) -> Self {
        let outer = |a: Option<Scalar>, b: Option<Scalar>, side: Ordering| {
            a.zip(b).map(|(a, b)| if b.compare(a) == side { b } else { a })
        };
        Self {
            low: outer(self.low, other.low, Ordering::Less),
            high: outer(self.high, other.high, Ordering::Greater),
        }
    }

    /// Makes it the range that `attributes` state, for a variable of type `number`.
    ///
    /// # Errors
    /// If `number` cannot hold a limit.
    pub fn state(self, attributes: &mut Attributes, number: Number) -> Result<()> {
        let as_pair = attributes.get("valid_range").is_some();
        VALID.iter().for_each(|name| attributes.remove(name));
        let number = number.with_order(ByteOrder::Little);
        let Self { low, high } = self.within(number);
        if let Some((low, high)) = low.zip(high).filter(|_| as_pair) {
            attributes.set("valid_range", Values::numbers(number, [low, high])?);
            return Ok(());
        }
        for (name, limit) in [("valid_min", low), ("valid_max", high)] {
            if let Some(limit) = limit {
                attributes.set(name, Values::numbers(number, [limit])?.reshaped(Vec::new()));
            }
        }
        Ok(())
    }
}
