//! The coordinates of a grid's cells, which HDF-EOS does not store, and its grid mapping.

use std::collections::HashMap;

use hdfref_core::Budget;
use hdfref_model::{Array, Attributes, Group, Number, Piece, Values};

use super::projection::{Projection, degrees};
use super::statements::numbers;

/// The variable that holds the grid mapping.
const MAPPING: &str = "crs";
/// A longer axis is no real one, and would only use up memory.
const MOST_CELLS: u32 = 1 << 22;

pub(super) type Settings = HashMap<String, String>;

pub(super) fn locate(
    settings: &Settings,
    group: &mut Group,
    budget: &Budget,
) -> Result<(), String> {
    let get = |key: &str| settings.get(key).map(String::as_str);
    let code = |key| get(key).and_then(|it| it.parse().ok());
    let name = get("Projection")
        .unwrap_or("GCTP_GEO")
        .trim_start_matches("HE5_")
        .trim_start_matches("GCTP_");
    let parameters = get("ProjParams").and_then(numbers).unwrap_or_default();
    let projection =
        Projection { name, parameters, sphere: code("SphereCode"), zone: code("ZoneCode") };
    let is_geographic = name == "GEO";
    let corner = |key, whole_earth| match get(key).and_then(numbers).as_deref() {
        Some(&[x, y]) if is_geographic => Some([degrees(x), degrees(y)]),
        // These two give their corners in degrees, or need an orbit to make sense of them.
        Some(&[x, y]) if !["BCEA", "SOM"].contains(&name) => Some([x, y]),
        _ => is_geographic.then_some(whole_earth),
    };
    let corners =
        corner("UpperLeftPointMtrs", [-180.0, 90.0]).zip(corner("LowerRightMtrs", [180.0, -90.0]));
    let ([west, north], [east, south]) = corners.ok_or_else(|| {
        format!("it gets no coordinates, since its corners in {name} are not known in metres")
    })?;

    let described = match is_geographic {
        true => [("longitude", "degrees_east"), ("latitude", "degrees_north")],
        false => [("projection_x_coordinate", "m"), ("projection_y_coordinate", "m")],
    };
    for ((axis, letter, edges), (standard_name, units)) in
        [("XDim", "X", [west, east]), ("YDim", "Y", [north, south])].into_iter().zip(described)
    {
        let lengths = group.arrays.iter().flat_map(|it| it.dimensions.iter().zip(&it.shape));
        let Some((_, length)) = lengths.into_iter().find(|(name, _)| *name == axis) else {
            continue;
        };
        let count = get(axis)
            .and_then(|it| it.parse::<u32>().ok())
            .filter(|it| u64::from(*it) == *length && *it <= MOST_CELLS);
        let count = count.ok_or_else(|| {
            format!("it gets no coordinates, since {axis} has another length than is stated")
        })?;
        if group.array(axis).is_none() && budget.charge(count.into()).is_ok() {
            let mut attributes = Attributes::default();
            for (name, text) in
                [("standard_name", standard_name), ("units", units), ("axis", letter)]
            {
                attributes.set(name, Values::text(text));
            }
            let coordinate =
                Array::new(axis.into(), vec![axis.into()], Piece::computed(centres(edges, count)));
            group.arrays.push(Array { attributes, ..coordinate });
        }
    }

    let attributes = projection.grid_mapping().ok_or_else(|| {
        format!("it gets no grid mapping, since CF has none for {name} with these parameters")
    })?;
    let is_field = |array: &&mut Array| {
        ["XDim", "YDim"].iter().all(|axis| array.dimensions.iter().any(|it| it == axis))
    };
    if group.array(MAPPING).is_none() {
        for field in group
            .arrays
            .iter_mut()
            .filter(is_field)
            .filter(|it| it.attributes.get("grid_mapping").is_none())
        {
            field.attributes.set("grid_mapping", Values::text(MAPPING));
        }
        let zero = Piece::computed(Values::new(Number::I32.into(), Vec::new(), vec![0; 4]));
        group.arrays.push(Array { attributes, ..Array::new(MAPPING.into(), Vec::new(), zero) });
    }
    Ok(())
}

/// The centres of `count` equal cells between two edges.
fn centres([first, last]: [f64; 2], count: u32) -> Values {
    let step = (last - first) / f64::from(count);
    let bytes = (0..count).flat_map(|cell| (first + (f64::from(cell) + 0.5) * step).to_le_bytes());
    Values::new(Number::F64.into(), vec![count.into()], bytes.collect())
}
