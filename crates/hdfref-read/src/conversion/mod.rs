//! HDF5 elements that are not laid out as any type of the model is.
//!
//! [`Conversion::plan`] gives the plain type of any HDF5 type, and the steps that lead to it.

mod converter;
mod file;
mod numbers;
mod pass;
mod plan;
mod steps;
mod stored;

pub use self::converter::Hdf5Converter;
pub(crate) use self::file::{Hdf5Source, codec_filters};
pub(crate) use self::steps::Conversion;
pub use self::stored::StoredConversion;
