//! What netCDF holds where nothing was written.

use hdfref_core::Result;

use crate::{Array, DataType, NumberKind, Scalar, Values};

/// netCDF's fill value for both floating-point types: 15 times 2 to the 119th.
const FLOAT_FILL: f64 = 9.969_209_968_386_869e36;

impl Array {
    /// Its `_FillValue`, or else netCDF's default for its type.
    pub fn netcdf_fill(&self) -> Result<Values> {
        if let Some(mask) = self.mask() {
            return Ok(mask);
        }
        let mut fill = Values::zeroed(self.dtype.clone(), Vec::new())?;
        if let DataType::Number(number) = self.dtype {
            let default = match (number.kind(), number.size()) {
                (NumberKind::Float, _) => Scalar::Float(FLOAT_FILL),
                (NumberKind::Signed, 1) => Scalar::Int(-127),
                (NumberKind::Signed, 2) => Scalar::Int(-32_767),
                (NumberKind::Signed, 4) => Scalar::Int(-2_147_483_647),
                (NumberKind::Signed, _) => Scalar::Int(-9_223_372_036_854_775_806),
                (NumberKind::Unsigned, 1) => Scalar::Int(255),
                (NumberKind::Unsigned, 2) => Scalar::Int(65_535),
                (NumberKind::Unsigned, 4) => Scalar::Int(4_294_967_295),
                (NumberKind::Unsigned, _) => Scalar::Int(18_446_744_073_709_551_614),
            };
            // netCDF has no half float, so that one keeps its zero.
            let _ = number.write(default, &mut fill.bytes);
        }
        Ok(fill)
    }
}
