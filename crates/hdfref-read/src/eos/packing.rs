//! Restates the packing of HDF4's values by CF's rule, `stored * scale_factor + add_offset`.
//!
//! Under the same two names, HDF4's own rule is `scale * (stored - offset)`. MODIS's temperature
//! products use CF's, and its reflectances and vegetation indexes divide. A factor is passed on only
//! where the rule is known, or where all rules agree.

use hdfref_model::{Array, Attributes, Number, Values};

use super::statements::{metadata, statements, unquoted};
use super::structure::Structure;

const UNKNOWN: &str = "its values are left unscaled, since the rule for its scale_factor and add_offset is not known; \
    they are kept as hdf4_scale_factor and hdf4_add_offset";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rule {
    Cf,
    Hdf4,
    /// `(stored - offset) / scale` where the scale is ten or a power of it, and otherwise HDF4's.
    Divides,
}

/// What a file says of the product that it belongs to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Product(Option<Rule>);

impl Product {
    pub(crate) fn of(attributes: &Attributes, structures: &[Structure]) -> Self {
        let inventory =
            metadata(attributes, "CoreMetadata") + &metadata(attributes, "OldCoreMetadata");
        let after_name = statements(&inventory).skip_while(|it| *it != ("OBJECT", "SHORTNAME"));
        let short_name = after_name
            .into_iter()
            .find(|(key, _)| *key == "VALUE")
            .map(|(_, value)| unquoted(value));
        let modis_number = short_name.and_then(|name| {
            ["MOD", "MYD", "MCD"].iter().find_map(|it| name.strip_prefix(it)?.get(..2))
        });
        // Tools that cut out a region drop the inventory, and keep the grid's name.
        let has_grid = |endings: &[&str]| {
            let mut names = structures.iter().map(|it| &it.name).filter(|it| it.starts_with("MOD"));
            names.any(|name| endings.iter().any(|ending| name.ends_with(ending)))
        };
        let follows_cf = attributes
            .text("Conventions")
            .is_some_and(|it| it.contains("CF-") || it.contains("COARDS"));
        Self(match modis_number {
            Some("11" | "21") => Some(Rule::Cf),
            Some("09" | "13") => Some(Rule::Divides),
            Some("02" | "03" | "04" | "05" | "06" | "07" | "08" | "35" | "AT") => Some(Rule::Hdf4),
            _ if has_grid(&["_LST", "_LST21"]) => Some(Rule::Cf),
            _ if has_grid(&["_VI", "_VI_CMG", "_2D", "_3D"]) => Some(Rule::Divides),
            _ if attributes.get("Slope_and_Offset_Usage").is_some() => Some(Rule::Hdf4),
            _ => follows_cf.then_some(Rule::Cf),
        })
    }

    /// CF's factor and offset for a stored `scale` and `offset`, if they can be known.
    fn restated(self, scale: f64, offset: f64, is_calibrated: bool) -> Option<(f64, f64)> {
        let may_divide = (1..=9).any(|power| scale == 10f64.powi(power));
        match self.0 {
            _ if scale == 0.0 || !scale.is_finite() || !offset.is_finite() => None,
            Some(Rule::Cf) => Some((scale, offset)),
            Some(Rule::Divides) if may_divide => Some((scale.recip(), 0.0 - offset / scale)),
            // TRMM's products, among others, divide as well.
            None if may_divide || (offset != 0.0 && !is_calibrated) => None,
            _ => Some((scale, 0.0 - offset * scale)),
        }
    }

    /// Makes the attributes of `array` true by CF's rule, keeping those that change under other
    /// names. Gives a warning if its values have to stay as they are stored.
    pub(crate) fn restate_packing(self, array: &mut Array) -> Option<&'static str> {
        let attributes = &mut array.attributes;
        let stated = |name, default| {
            attributes.get(name).map_or(Some(default), |it| Some(it.as_scalar()?.as_f64()))
        };
        let stated = stated("scale_factor", 1.0).zip(stated("add_offset", 0.0));
        // libhdf4 writes this when it is given a calibration under its own rule.
        let is_calibrated = attributes.get("calibrated_nt").is_some();
        let is_whole = self.0.is_some() || !has_stray_offset(attributes);
        let restated = stated
            .filter(|_| is_whole)
            .and_then(|(scale, offset)| self.restated(scale, offset, is_calibrated));
        if restated.is_some() && restated == stated {
            return None;
        }
        for (name, value) in
            [("scale_factor", restated.map(|it| it.0)), ("add_offset", restated.map(|it| it.1))]
        {
            if let Some(original) = attributes.get(name).cloned() {
                attributes.set(&format!("hdf4_{name}"), original);
            }
            match value {
                Some(value) => attributes.set(
                    name,
                    Values::new(Number::F64.into(), vec![1], value.to_le_bytes().into()),
                ),
                None => attributes.remove(name),
            }
        }
        restated.is_none().then_some(UNKNOWN)
    }
}

/// Whether a `scale_factor` goes with an offset that xarray would not see, as Pathfinder's `add_off`.
fn has_stray_offset(attributes: &Attributes) -> bool {
    let is_offset = |name: &str| {
        ["add_off", "offset", "intercept"].iter().any(|it| name.eq_ignore_ascii_case(it))
    };
    let mut offsets = attributes.iter().filter(|it| is_offset(&it.name));
    attributes.get("scale_factor").is_some()
        && offsets.any(|it| it.values.as_scalar().is_some_and(|offset| offset.as_f64() != 0.0))
}
