//! The attributes that NetCDF can hold, in the form that it needs.

use std::collections::HashSet;

use hdfref_core::{Error, Result, message};
use hdfref_io::Job;
use hdfref_model::{Attribute, Attributes, DataType, Skipped, Values};

use super::names::check_name;
use super::objects::Schema;
use super::types;

/// These describe the structure of the file that they came from, and are written anew.
const STRUCTURAL: [&str; 6] = [
    "DIMENSION_LIST",
    "REFERENCE_LIST",
    "_Netcdf4Coordinates",
    "_Netcdf4Dimid",
    "_NCProperties",
    "_nc3_strict",
];
/// These mark a dimension scale. Elsewhere they are plain HDF5 attributes, which NetCDF hides.
const OF_SCALES: [&str; 2] = ["CLASS", "NAME"];
/// Creation order has 16 bits, and the structural attributes need some of them.
const MOST_ATTRIBUTES: usize = 65_500;

/// The group or variable that attributes are on.
pub(super) struct Owner<'a> {
    pub(super) file: &'a str,
    pub(super) path: &'a str,
    /// What its attributes' types are called after.
    pub(super) name: &'a str,
    pub(super) group: usize,
    pub(super) is_scale: bool,
}

impl Schema<'_> {
    /// Those of `attributes` that can be written. The others are listed as skipped.
    pub(super) fn attributes(
        &mut self,
        job: Job<'_>,
        owner: &Owner<'_>,
        attributes: &Attributes,
    ) -> Vec<Attribute> {
        let was_scale = attributes.text("CLASS") == Some("DIMENSION_SCALE");
        let (mut kept, mut names) = (Vec::new(), HashSet::new());
        for Attribute { name, values } in attributes.iter() {
            let marks_scales = OF_SCALES.contains(&name.as_str());
            if STRUCTURAL.contains(&name.as_str()) || (was_scale && marks_scales) {
                continue;
            }
            let outcome = if !names.insert(name) || (owner.is_scale && marks_scales) {
                Err(Error::unsupported("its name is taken"))
            } else if kept.len() == MOST_ATTRIBUTES {
                Err(Error::unsupported(format!(
                    "an object has at most {MOST_ATTRIBUTES} attributes"
                )))
            } else {
                check_name(name).and_then(|()| in_netcdf_form(values))
            };
            match outcome {
                Ok(values) => {
                    if marks_scales {
                        job.monitor.note(&format!(
                            "{}: only HDF5 readers will show the attribute {name}",
                            owner.path
                        ));
                    }
                    self.require_type(owner.group, &values.dtype, None, owner.name);
                    kept.push(Attribute { name: name.clone(), values });
                }
                Err(error) => self.skipped.push(Skipped {
                    file: owner.file.into(),
                    path: owner.path.into(),
                    reason: message!["the attribute ", name, ": ", error.cause()],
                }),
            }
        }
        kept
    }
}

fn in_netcdf_form(values: &Values) -> Result<Values> {
    if let Some(words) = as_words(values) {
        return in_netcdf_form(&words);
    }
    let (item, inner) = values.dtype.innermost();
    let mut shape = [values.shape.as_slice(), &inner].concat();
    if shape.iter().filter(|length| **length != 1).count() > 1 && !values.is_empty() {
        return Err(Error::unsupported(format!(
            "its shape is {shape:?}, and NetCDF's attributes are flat"
        )));
    }
    let items = Values { dtype: item.clone(), ..values.clone() };
    if !shape.is_empty() {
        shape = vec![items.len() as u64];
    }
    items.reshaped(shape).cast(&types::of_attribute(item)?)
}

/// Sequences of characters, as MATLAB lists names, as strings. xarray opens no file that has the former.
fn as_words(values: &Values) -> Option<Values> {
    (values.dtype == DataType::Sequence(Box::new(DataType::FixedString(1)))).then_some(())?;
    let word = |letters: hdfref_model::Element<'_>| {
        String::from_utf8(letters.items()?.flat_map(|letter| letter.bytes).copied().collect()).ok()
    };
    let words: Vec<String> = values.elements().map(word).collect::<Option<_>>()?;
    words
        .iter()
        .all(|word| !word.contains('\0'))
        .then(|| Values::strings(words).reshaped(values.shape.clone()))
}
