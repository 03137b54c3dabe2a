//! The black-box checks that lie beside the checkout, where there are any.

use std::path::Path;

use anyhow::Result;

use crate::shell::{Run, root};
use crate::tools::python;

/// The arguments of each run.
const SUITES: &[&str] = &[
    "ls",
    "read",
    "chunks",
    "index-hdf5",
    "index-netcdf4",
    "index-netcdf3",
    "cases",
    "series",
    "faults",
    "damage",
    "pack",
    "cases --format parquet",
    "index-netcdf4 --format parquet",
];

pub(crate) fn run(binary: &Path) -> Result<()> {
    let check = root().join("../shared/acceptance/check.py");
    if !check.exists() {
        return Ok(());
    }
    for suite in SUITES {
        python("")?.arg(&check).args(suite.split(' ')).env("HDFREF", binary).run()?;
    }
    Ok(())
}
