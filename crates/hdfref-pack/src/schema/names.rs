//! Which names NetCDF-4 can hold.

use hdfref_core::{Error, Result};

/// NetCDF's `NC_MAX_NAME`.
pub(super) const LONGEST_NAME: usize = 256;
/// Starts the link to a variable that shares its name with a dimension, without being its labels.
pub(super) const NOT_A_COORDINATE: &str = "_nc4_non_coord_";

pub(super) fn check_name(name: &str) -> Result<()> {
    if name.is_empty() || name.len() > LONGEST_NAME || name.contains('\0') {
        return Err(Error::unsupported(format!(
            "a name in NetCDF has 1 to {LONGEST_NAME} bytes, and no NUL"
        )));
    }
    Ok(())
}

pub(super) fn check_link_name(name: &str) -> Result<()> {
    if name == "." || name.contains('/') || name.starts_with(NOT_A_COORDINATE) {
        return Err(Error::unsupported("its name means something else in NetCDF-4"));
    }
    check_name(name)
}
