//! The grids and swaths that `StructMetadata` describes.

use std::collections::HashMap;

use hdfref_core::Budget;
use hdfref_model::{Group, Values};

use super::grid::{self, Settings};
use super::statements::{items, statements, unquoted};

/// Fields that locate a swath's data, and their units unless they state some.
const GEOLOCATION: [(&str, &str); 2] =
    [("Longitude", "degrees_east"), ("Latitude", "degrees_north")];

/// A grid or a swath.
#[derive(Debug, Default)]
pub(crate) struct Structure {
    pub(crate) name: String,
    pub(crate) is_grid: bool,
    /// What is stated of it as a whole, such as its corners.
    settings: Settings,
    /// The names of each field's dimensions.
    fields: HashMap<String, Vec<String>>,
}

impl Structure {
    pub(crate) fn parse_all(text: &str) -> Vec<Self> {
        let (mut all, mut field, mut is_open) = (Vec::<Self>::new(), None, false);
        for (key, value) in statements(text) {
            match (key, all.last_mut().filter(|_| is_open)) {
                ("GridName" | "SwathName", _) => {
                    all.push(Self {
                        name: unquoted(value).into(),
                        is_grid: key == "GridName",
                        ..Self::default()
                    });
                    is_open = true;
                }
                ("END_GROUP", _) if value.ends_with("Structure") => is_open = false,
                ("DataFieldName" | "GeoFieldName", _) => field = Some(unquoted(value)),
                ("DimList", Some(own)) => {
                    own.fields.extend(
                        field.take().map(|it| (it.into(), items(value).map(Into::into).collect())),
                    );
                }
                (_, Some(own)) if !own.settings.contains_key(key) => {
                    own.settings.insert(key.into(), value.into());
                }
                _ => {}
            }
        }
        all
    }

    /// The names of the dimensions of the field called `name`.
    pub(crate) fn dimensions_of(&self, name: &str) -> Option<&[String]> {
        self.fields.get(name).map(Vec::as_slice)
    }

    /// Says in CF's terms where the fields in `group` lie, whose dimensions have the stated names.
    ///
    /// # Errors
    /// What could not be said, and why.
    pub(crate) fn locate(&self, group: &mut Group, budget: &Budget) -> Result<(), String> {
        if self.is_grid {
            return grid::locate(&self.settings, group, budget);
        }
        let found = GEOLOCATION.map(|(name, _)| group.array(name).map(|it| it.dimensions.clone()));
        let [Some(longitude), Some(latitude)] = found else { return Ok(()) };
        for array in &mut group.arrays {
            if let Some((name, units)) = GEOLOCATION.iter().find(|(name, _)| *name == array.name) {
                for (key, value) in [("units", *units), ("standard_name", &name.to_lowercase())] {
                    if array.attributes.get(key).is_none() {
                        array.attributes.set(key, Values::text(value));
                    }
                }
            } else if longitude.iter().chain(&latitude).all(|axis| array.dimensions.contains(axis))
                && array.attributes.get("coordinates").is_none()
            {
                array.attributes.set("coordinates", Values::text("Longitude Latitude"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_and_settings_belong_to_the_structure_before_them() {
        let text = "SwathName=\"s\"\nGeoFieldName=\"Latitude\"\nDimList=(\"a\",\"b\")\nEND_GROUP=SwathStructure\n\
            GridName=\"g\"\n\tXDim=4\nEND_GROUP=GridStructure\nYDim=9\nDataFieldName=\"x\"\nDimList=(\"c\")";
        let [swath, grid] = &Structure::parse_all(text)[..] else { panic!("not two") };
        assert_eq!(
            (swath.dimensions_of("Latitude").unwrap().concat(), swath.is_grid),
            ("ab".into(), false)
        );
        assert_eq!((grid.settings.len(), grid.fields.len(), &*grid.settings["XDim"]), (1, 0, "4"));
    }
}
