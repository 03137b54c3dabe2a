//! How far two floats may differ and still be the same value.

use hdfref_model::{Scalar, Values};

use hdfref_cf::time::{Clock, MICROSECOND};

/// Four units in the last place of a 32-bit float.
const SINGLE: f64 = 4.0 * f32::EPSILON as f64;
/// The last four digits of a 64-bit float.
const DOUBLE: f64 = 1e-12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tolerance {
    relative: f64,
    /// What is allowed however small the values, because rounding leaves dust around zero.
    floor: f64,
    /// What is never exceeded however large the values.
    ceiling: f64,
    /// Whether integers may differ too, as they do where floats were rebased onto them.
    integers: bool,
}

impl Tolerance {
    pub(crate) const EXACT: Self =
        Self { relative: 0.0, floor: 0.0, ceiling: 0.0, integers: false };

    /// What the user `chose`, or else the last digits of values that reach up to `largest`.
    pub(crate) fn new(chose: Option<f64>, single: bool, largest: f64) -> Self {
        Self {
            relative: chose.unwrap_or(if single { SINGLE } else { DOUBLE }),
            floor: chose.unwrap_or(DOUBLE) * largest.min(1.0),
            ceiling: f64::INFINITY,
            integers: false,
        }
    }

    /// For times on `clock`: two microseconds, which is the noise of days in a 64-bit float.
    pub(crate) fn of_times(clock: Clock, single: bool) -> Self {
        Self {
            relative: if single { SINGLE } else { 0.0 },
            floor: (2 * MICROSECOND) as f64 / clock.unit as f64,
            ceiling: f64::INFINITY,
            integers: true,
        }
    }

    /// The same for labels `step` apart, which must never be taken for their neighbours.
    pub(crate) fn within_step(self, step: f64) -> Self {
        Self { ceiling: self.ceiling.min(step / 10.0), ..self }
    }

    /// Whether `a` and `b` count as the same.
    pub(crate) fn allows(self, a: Scalar, b: Scalar) -> bool {
        let integers = !self.integers && matches!((a, b), (Scalar::Int(_), Scalar::Int(_)));
        let (x, y) = (a.as_f64(), b.as_f64());
        let allowed = (self.relative * x.abs().max(y.abs())).max(self.floor).min(self.ceiling);
        a.same_as(b)
            || (!integers && allowed > 0.0 && (x - y).is_finite() && (x - y).abs() <= allowed)
    }

    /// Whether both hold only numbers, and those count as the same.
    pub(crate) fn allows_all(self, a: &Values, b: &Values) -> bool {
        let numbers = a.dtype.number().and(b.dtype.number()).is_some() && a.len() == b.len();
        numbers && a.scalars().zip(b.scalars()).all(|(a, b)| self.allows(a, b))
    }
}

/// The smallest distance between neighbours that differ; infinite if none do.
pub(crate) fn smallest_step(values: impl Iterator<Item = f64>) -> f64 {
    let mut last = f64::NAN;
    let steps = values.map(|value| (value - std::mem::replace(&mut last, value)).abs());
    steps.filter(|step| *step > 0.0).fold(f64::INFINITY, f64::min)
}
