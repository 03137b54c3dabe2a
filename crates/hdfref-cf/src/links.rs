//! The attributes by which one variable names other variables, or dimensions.

use hdfref_model::Attributes;

/// Those that name a variable's cell boundaries.
pub const BOUNDS: [&str; 2] = ["bounds", "climatology"];
/// Those whose words are variables, though a word before a colon may be a role.
pub const TO_VARIABLES: [&str; 12] = [
    "ancillary_variables",
    "bounds",
    "cell_measures",
    "climatology",
    "coordinates",
    "formula_terms",
    "geometry",
    "grid_mapping",
    "interior_ring",
    "node_coordinates",
    "node_count",
    "part_node_count",
];
/// Those whose words are dimensions.
pub const TO_DIMENSIONS: [&str; 3] = ["compress", "instance_dimension", "sample_dimension"];

/// Whether `attributes` are those of a variable that describes a projection.
pub fn is_grid_mapping(attributes: &Attributes) -> bool {
    ["grid_mapping_name", "crs_wkt", "spatial_ref"].iter().any(|a| attributes.get(a).is_some())
}

/// The dimension whose steps a variable holds the indexes of, by CF or else by CfRadial.
pub fn indexed_dimension<'a>(variable: &str, attributes: &'a Attributes) -> Option<&'a str> {
    attributes.text("instance_dimension").map(str::trim).or(match variable {
        "sweep_start_ray_index" | "sweep_end_ray_index" => Some("time"),
        "ray_start_index" => Some("n_points"),
        _ => None,
    })
}

/// The `text` of the attribute `name`, with each name in it that `renamed` knows replaced.
///
/// `renamed` is given variables, or for `cell_methods` and [`TO_DIMENSIONS`] dimensions.
pub fn with_names(name: &str, text: &str, renamed: impl Fn(&str) -> Option<String>) -> String {
    let replace = |spaced: &str| {
        let word = spaced.trim_end().trim_end_matches(':');
        let is_role = spaced.trim_end().ends_with(':');
        let is_name = match name {
            "cell_methods" => is_role,
            "grid_mapping" => true,
            _ => !is_role,
        };
        let new = Some(word).filter(|word| is_name && !word.is_empty()).and_then(&renamed);
        new.map_or_else(|| spaced.to_owned(), |new| spaced.replacen(word, &new, 1))
    };
    text.split_inclusive(char::is_whitespace).map(replace).collect()
}

#[cfg(test)]
mod tests {
    use super::with_names;

    #[test]
    fn only_names_are_replaced() {
        let renamed = |name: &str| (name == "area").then(|| "size".to_owned());
        for (name, text, wanted) in [
            ("coordinates", "area  areas area", "size  areas size"),
            ("cell_measures", "area: area", "area: size"),
            ("cell_methods", "area: mean where area", "size: mean where area"),
            ("grid_mapping", "area: x area", "size: x size"),
        ] {
            assert_eq!(with_names(name, text, renamed), wanted);
        }
    }
}
