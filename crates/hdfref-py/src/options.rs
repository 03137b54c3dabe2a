//! The JSON that `hdfref._options` makes of keywords, as the library's options.

use hdfref::{Settings, Spelling};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

use crate::run::exception;

/// An argument that holds the group of options `T`.
pub(crate) struct Json<T>(pub(crate) T);

impl<T: DeserializeOwned> FromPyObject<'_, '_> for Json<T> {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let read = |mut settings: Settings| {
            let options = settings.take()?;
            settings.finish().map(|()| Self(options))
        };
        Settings::from_json(given.extract()?, Spelling::Python).and_then(read).map_err(exception)
    }
}
