//! `hdfref._native`, the private half of the Python package. `_native.pyi` gives its signatures.

mod assemble;
mod context;
mod handle;
mod model;
mod mounts;
mod obstore;
mod options;
mod output;
mod picks;
mod run;
mod values;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::assemble::{encode, netcdf_fill};
    #[pymodule_export]
    use crate::context::Context;
    #[pymodule_export]
    use crate::handle::Handle;
    #[pymodule_export]
    use crate::model::{Model, Variable};
    #[pymodule_export]
    use crate::output::ChunkTable;
    #[pymodule_export]
    use crate::run::{await_reads, forget_threads};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line `words`, and gives its exit status.
    #[pyfunction]
    fn command(py: Python<'_>, words: Vec<OsString>) -> u8 {
        py.detach(|| hdfref_cli::run(words))
    }

    /// `url` without its secrets.
    #[pyfunction]
    fn recordable(url: &str) -> String {
        hdfref::without_secrets(url)
    }
}
