//! Signs, missing values and packing, read as xarray reads them.

use hdfref_model::{Array, Attributes, ByteOrder, DataType, Number, NumberKind, Scalar, Values};

use crate::time::{Calendar, Clock};
use crate::valid::ValidRange;

/// The attributes that a [`Coding`] is made of, besides those of its range.
pub const CODING: [&str; 5] =
    ["_FillValue", "missing_value", "_Unsigned", "scale_factor", "add_offset"];

/// Those of them that hold missing values.
pub const MASKS: [&str; 2] = ["_FillValue", "missing_value"];

/// What a missing value decodes to.
pub const NAN: Scalar = Scalar::Float(f64::NAN);
/// NumPy's NaT, which xarray stores as it is in times and durations that have no `_FillValue`.
pub const NOT_A_TIME: Scalar = Scalar::Int(i64::MIN as i128);

/// How one array's stored numbers turn into values.
#[derive(Clone, Debug, PartialEq)]
pub struct Coding {
    /// The type that the bytes are meant as, little-endian.
    pub number: Number,
    /// Whether `_Unsigned` makes that another type than the stored one.
    pub sign_flipped: bool,
    /// The numbers, besides NaN, that mean "missing". `_FillValue` comes first.
    pub masks: Vec<Scalar>,
    /// The numbers outside it are missing by CF and to netCDF4, though xarray shows them.
    pub range: ValidRange,
    /// The factor and the addend, if it has either.
    pub scaling: Option<(f64, f64)>,
    /// The type of its values.
    pub decoded: Number,
}

impl Coding {
    /// The coding of an array of numbers. A coordinate has no missing values, and so no range.
    pub fn of(array: &Array) -> Option<Self> {
        let coding = Self::new(&array.dtype, &array.attributes)?;
        let range = if array.is_coordinate() { ValidRange::default() } else { coding.range };
        Some(Self { range, ..coding })
    }

    /// The coding that `attributes` give to elements of `dtype`, if those are numbers.
    pub fn new(dtype: &DataType, attributes: &Attributes) -> Option<Self> {
        let stored = dtype.number()?.with_order(ByteOrder::Little);
        let kind = match (stored.kind(), attributes.text("_Unsigned")) {
            (NumberKind::Signed, Some("true" | "True")) => NumberKind::Unsigned,
            (NumberKind::Unsigned, Some("false" | "False")) => NumberKind::Signed,
            (kind, _) => kind,
        };
        let number = Number::new(kind, stored.size(), ByteOrder::Little)?;
        let [factor, addend] = ["scale_factor", "add_offset"].map(|name| {
            let values = attributes.get(name)?;
            let is_single = values.dtype.size() == 4 && values.dtype.number()?.is_float();
            Some((values.as_scalar()?.as_f64(), is_single))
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
        Some(Self {
            number,
            sign_flipped: number != stored,
            masks: masks(attributes, stored, number),
            range: ValidRange::of(attributes, [stored, number], scaling),
            scaling,
            decoded,
        })
    }

    /// Whether it has a factor or an addend.
    pub fn is_packed(&self) -> bool {
        self.scaling.is_some()
    }

    /// The factor and the addend, which are 1 and 0 unless it is packed.
    pub fn factors(&self) -> (f64, f64) {
        self.scaling.unwrap_or((1.0, 0.0))
    }

    /// Whether a stored `number` is one of its masks.
    pub fn masks(&self, number: Scalar) -> bool {
        self.masks.iter().any(|mask| mask.same_as(number))
    }

    /// The numbers in `values`, which are of the array's type, with the sign they are meant with.
    pub fn numbers(&self, values: &Values) -> impl Iterator<Item = Scalar> {
        let order = values.dtype.number().map_or(ByteOrder::Little, Number::order);
        let number = self.number.with_order(order);
        values.bytes.chunks_exact(number.size()).map(move |bytes| number.read(bytes))
    }

    /// The value of a stored `number`: NaN if it is masked.
    pub fn decode(&self, number: Scalar) -> Scalar {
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
    pub fn unwritten(&self) -> Option<Scalar> {
        let narrowest = if self.is_packed() { 4 } else { 2 };
        (self.number.size() >= narrowest).then(|| default_fill(self.number))
    }

    /// The value of a stored `number`, unless it is masked, NaT, infinite or was never written.
    pub fn present(&self, number: Scalar) -> Option<Scalar> {
        let absent =
            number == NOT_A_TIME || self.unwritten().is_some_and(|fill| fill.same_as(number));
        Some(self.decode(number)).filter(|value| !absent && value.as_f64().is_finite())
    }

    /// The same, and nothing outside the range either.
    pub fn valid(&self, number: Scalar) -> Option<Scalar> {
        self.present(number).filter(|_| self.range.contains(number))
    }
}

fn masks(attributes: &Attributes, stored: Number, meant: Number) -> Vec<Scalar> {
    let listed = |name| attributes.get(name).into_iter().flat_map(Values::scalars);
    let fill =
        listed("_FillValue").filter_map(|v| read_as(v, stored, meant).or(read_as(v, meant, meant)));
    let mut masks = Vec::new();
    for mask in fill.chain(listed("missing_value").filter_map(|v| read_as(v, meant, meant))) {
        if !mask.is_nan() && !masks.contains(&mask) {
            masks.push(mask);
        }
    }
    let counts_time = |units: &str| {
        units.contains(" since ") || Clock::of_durations(units, Calendar::Standard).is_some()
    };
    if masks.is_empty() && meant == Number::I64 && attributes.text("units").is_some_and(counts_time)
    {
        masks.push(NOT_A_TIME);
    }
    masks
}

/// What NetCDF leaves in elements that were never written.
pub fn default_fill(number: Number) -> Scalar {
    Scalar::Int(match (number.kind(), number.size()) {
        (NumberKind::Float, _) => return Scalar::Float(9.969_209_968_386_869e36),
        (NumberKind::Signed, 1) => -127,
        (NumberKind::Signed, 2) => -32_767,
        (NumberKind::Signed, 4) => -2_147_483_647,
        (NumberKind::Signed, _) => -9_223_372_036_854_775_806,
        (NumberKind::Unsigned, 1) => 255,
        (NumberKind::Unsigned, 2) => 65_535,
        (NumberKind::Unsigned, 4) => 4_294_967_295,
        (NumberKind::Unsigned, _) => 18_446_744_073_709_551_614,
    })
}

/// `value` stored as `from` and read back as `to`, which is as wide.
fn read_as(value: Scalar, from: Number, to: Number) -> Option<Scalar> {
    let value = if from.is_float() { Scalar::Float(from.round(value.as_f64())) } else { value };
    let mut bytes = [0; 8];
    from.write(value, &mut bytes).map(|()| to.read(&bytes))
}
