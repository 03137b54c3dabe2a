//! Attributes, and what the CF conventions make of them.

use hdfref_cf::{Calendar, Clock, Mask};
use hdfref_core::{Error, Result};
use hdfref_model as model;
use hdfref_read as read;

use super::values::Values;

/// A named value on a group, a dataset or a named type.
#[derive(Clone, Debug)]
pub struct Attribute {
    name: Vec<u8>,
    values: Result<Values>,
    is_null: bool,
}

impl Attribute {
    pub(super) fn new(read::Attribute { name, values, nuance, is_null }: read::Attribute) -> Self {
        Self { name, values: values.map(|plain| Values { plain, nuance }), is_null }
    }

    /// Its name. Bytes that are not UTF-8 show as `%XX`.
    pub fn name(&self) -> String {
        read::text(&self.name)
    }

    /// Its name as it is stored.
    pub fn name_as_bytes(&self) -> &[u8] {
        &self.name
    }

    /// Its value. An empty dataspace has the shape `[0]`.
    ///
    /// # Errors
    /// Why that cannot be read.
    pub fn values(&self) -> Result<&Values> {
        self.values.as_ref().map_err(Clone::clone)
    }

    /// Whether its dataspace is empty, so that it has a type and no value.
    pub fn is_null(&self) -> bool {
        self.is_null
    }

    /// Whether it only records NetCDF's dimensions, among `all` those of its object.
    pub fn is_bookkeeping(&self, all: &[Self]) -> bool {
        match self.name.as_slice() {
            b"CLASS" | b"NAME" => all.iter().any(|it| it.text() == Some("DIMENSION_SCALE")),
            b"DIMENSION_LIST" | b"REFERENCE_LIST" | b"_Netcdf4Coordinates" | b"_Netcdf4Dimid" => {
                true
            }
            _ => false,
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        self.values.as_ref().ok()?.plain.as_text()
    }

    /// Those of `attributes` that can be read. One that decoding needs must be among them.
    pub(crate) fn for_decoding(attributes: &[Self]) -> Result<model::Attributes> {
        let is_needed = |name: &str| hdfref_cf::CODING.contains(&name) || name == "calendar";
        let plain = |attribute: &Self| match (attribute.name(), attribute.values()) {
            (name, Ok(values)) => Some(Ok(model::Attribute { name, values: values.plain.clone() })),
            (name, Err(error)) => is_needed(&name).then_some(Err(error)),
        };
        attributes.iter().filter_map(plain).collect()
    }
}

impl Values {
    /// These stored values as their dataset's `attributes` mean them, and as xarray gives them.
    ///
    /// `_Unsigned`, `scale_factor` and `add_offset` are applied, and what `_FillValue` or
    /// `missing_value` marks becomes NaN.
    ///
    /// # Errors
    /// If one of those attributes cannot be read.
    pub fn decoded(self, attributes: &[Attribute]) -> Result<Self> {
        let plain = hdfref_cf::decode(self.plain, &Attribute::for_decoding(attributes)?)?;
        Ok(Self { plain, ..self })
    }

    /// The same with the gaps marked apart, as netCDF4 gives them, so that integers stay exact.
    ///
    /// Each number has a mask, and nothing else has.
    ///
    /// # Errors
    /// As for [`decoded`](Self::decoded).
    pub fn masked(self, attributes: &[Attribute]) -> Result<(Self, Vec<Mask>)> {
        let (plain, masks) = hdfref_cf::mask(self.plain, &Attribute::for_decoding(attributes)?)?;
        Ok((Self { plain, ..self }, masks))
    }

    /// These numbers as dates, if `units` and `calendar` have one clear meaning. Nothing is masked
    /// or unpacked first. An empty `calendar` is the standard one. Floats are rounded to the
    /// microsecond, as cftime rounds them.
    pub fn dates_by(&self, units: &str, calendar: &str) -> Option<Vec<Option<String>>> {
        let clock = Clock::parse(units, Calendar::parse(calendar)?)?;
        Some(self.plain.scalars().map(|number| clock.shown_date(number)).collect())
    }

    /// These stored times as dates of their own calendar in UTC, such as `2000-02-30 12:00:00`. A
    /// missing time has none.
    ///
    /// # Errors
    /// Unless their dataset's `attributes` have CF `units` and a `calendar` with one clear meaning.
    pub fn dates(&self, attributes: &[Attribute]) -> Result<Vec<Option<String>>> {
        hdfref_cf::dates(&self.plain, &Attribute::for_decoding(attributes)?).ok_or_else(|| {
            Error::invalid("its units are not those of times, such as \"days since 2000-01-01\"")
        })
    }
}
