//! The projections of the General Cartographic Transformation Package, as CF's grid mappings.

use hdfref_model::{Attributes, Number, Values};

/// The semi-major and semi-minor axis of each spheroid, by its code.
const SPHEROIDS: [(f64, f64); 22] = [
    (6_378_206.4, 6_356_583.8),       // Clarke 1866
    (6_378_249.145, 6_356_514.87),    // Clarke 1880
    (6_377_397.155, 6_356_078.963),   // Bessel
    (6_378_157.5, 6_356_772.2),       // International 1967
    (6_378_388.0, 6_356_911.946),     // International 1909
    (6_378_135.0, 6_356_750.52),      // WGS 72
    (6_377_276.345, 6_356_075.413),   // Everest
    (6_378_145.0, 6_356_759.769),     // WGS 66
    (6_378_137.0, 6_356_752.314_14),  // GRS 1980
    (6_377_563.396, 6_356_256.91),    // Airy
    (6_377_304.063, 6_356_103.039),   // modified Everest
    (6_377_340.189, 6_356_034.448),   // modified Airy
    (6_378_137.0, 6_356_752.314_245), // WGS 84
    (6_378_155.0, 6_356_773.32),      // Southeast Asia
    (6_378_160.0, 6_356_774.719),     // Australian National
    (6_378_245.0, 6_356_863.019),     // Krassovsky
    (6_378_270.0, 6_356_794.343),     // Hough
    (6_378_166.0, 6_356_784.284),     // Mercury 1960
    (6_378_150.0, 6_356_768.337),     // modified Mercury 1968
    (6_370_997.0, 6_370_997.0),       // a sphere
    (6_371_228.0, 6_371_228.0),       // EASE-Grid's sphere
    (6_371_007.181, 6_371_007.181),   // MODIS's sphere
];

pub(super) struct Projection<'p> {
    /// Such as `SNSOID`.
    pub(super) name: &'p str,
    pub(super) parameters: Vec<f64>,
    pub(super) sphere: Option<i32>,
    pub(super) zone: Option<i32>,
}

/// An angle that is packed as `DDDMMMSSS.SS`, in degrees.
pub(super) fn degrees(packed: f64) -> f64 {
    let (whole, rest) = ((packed / 1e6).trunc(), packed % 1e6);
    whole + (rest / 1e3).trunc() / 60.0 + rest % 1e3 / 3600.0
}

impl Projection<'_> {
    fn parameter(&self, at: usize) -> f64 {
        self.parameters.get(at).copied().unwrap_or_default()
    }

    /// The semi-major and semi-minor axis. The second parameter is that, or the eccentricity squared.
    fn spheroid(&self) -> Option<(f64, f64)> {
        let (major, second) = (self.parameter(0).abs(), self.parameter(1).abs());
        match self.sphere.map(usize::try_from) {
            Some(Ok(code)) => SPHEROIDS.get(code).copied(),
            _ if major == 0.0 || self.name == "UTM" => SPHEROIDS.first().copied(),
            _ if second > 1.0 => Some((major, second)),
            _ => Some((major, major * (1.0 - second).sqrt())),
        }
    }

    /// The attributes of its grid mapping, if CF has one for it.
    pub(super) fn grid_mapping(&self) -> Option<Attributes> {
        let angle = |at| vec![degrees(self.parameter(at))];
        let (meridian, origin) = (
            ("longitude_of_central_meridian", angle(4)),
            ("latitude_of_projection_origin", angle(5)),
        );
        let (longitude, parallel) =
            (("longitude_of_projection_origin", angle(4)), ("standard_parallel", angle(5)));
        let parallels = ("standard_parallel", [angle(2), angle(3)].concat());
        let scale = |factor| ("scale_factor_at_central_meridian", vec![factor]);
        let mut offsets = Some((self.parameter(6), self.parameter(7)));
        let (name, mut numbers) = match self.name {
            "GEO" => {
                offsets = None;
                ("latitude_longitude", Vec::new())
            }
            // CF has had both names for its meridian.
            "SNSOID" => ("sinusoidal", vec![meridian, longitude]),
            "PS" => {
                let pole =
                    ("latitude_of_projection_origin", vec![90f64.copysign(self.parameter(5))]);
                (
                    "polar_stereographic",
                    vec![("straight_vertical_longitude_from_pole", angle(4)), pole, parallel],
                )
            }
            "LAMAZ" => ("lambert_azimuthal_equal_area", vec![longitude, origin]),
            "CEA" => ("lambert_cylindrical_equal_area", vec![meridian, parallel]),
            "ALBERS" => ("albers_conical_equal_area", vec![meridian, origin, parallels]),
            "LAMCC" => ("lambert_conformal_conic", vec![meridian, origin, parallels]),
            "MERCAT" => ("mercator", vec![longitude, parallel]),
            "TM" => ("transverse_mercator", vec![meridian, origin, scale(self.parameter(2))]),
            "UTM" => {
                let zone = self.zone.filter(|zone| (1..=60).contains(&zone.unsigned_abs()))?;
                offsets = Some((5e5, if zone < 0 { 1e7 } else { 0.0 }));
                let meridian = (meridian.0, vec![f64::from(zone).abs() * 6.0 - 183.0]);
                ("transverse_mercator", vec![meridian, (origin.0, vec![0.0]), scale(0.9996)])
            }
            _ => return None,
        };
        let offsets = offsets
            .map(|(east, north)| [("false_easting", vec![east]), ("false_northing", vec![north])]);
        numbers.extend(offsets.into_iter().flatten());
        // Degrees need no figure of the earth, and most such grids state none.
        if self.name != "GEO" || self.sphere.is_some_and(|code| code > 0) {
            match self.spheroid()? {
                (major, minor) if major == minor => numbers.push(("earth_radius", vec![major])),
                (major, minor) => numbers
                    .extend([("semi_major_axis", vec![major]), ("semi_minor_axis", vec![minor])]),
            }
        }
        let mut attributes = Attributes::default();
        attributes.set("grid_mapping_name", Values::text(name));
        for (name, values) in numbers {
            let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
            attributes.set(name, Values::new(Number::F64.into(), vec![values.len() as u64], bytes));
        }
        Some(attributes)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn packed_angles_have_minutes_and_seconds() {
        assert_eq!(super::degrees(-45_030_036.0), -45.51);
    }
}
