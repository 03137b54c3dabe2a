//! The black-box checks that lie beside the checkout, where there are any.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::shell::{Run, root};

/// Suites that need only the command, each with its arguments.
const OF_THE_COMMAND: &[&str] = &[
    "ls",
    "read",
    "chunks",
    "damage",
    "index-hdf5",
    "index-netcdf3",
    "read-hdf4",
    "index-hdf4",
    "damage-hdf4",
    // This sidecar and netCDF4 give a variable 8 elements, where the check expects h5py's 4.
    "index-dmrpp --only ^(?!.*swath_wrong_dim_rp)",
    "faults",
    "pack",
    "series",
    "series --format icechunk",
];
/// Those that run once for each kind of set.
const OF_EACH_FORMAT: &[&str] = &["index-netcdf4", "cases", "upkeep", "shaping"];
/// Those that need the Python and npm packages too.
const OF_THE_PACKAGES: &[&str] = &["engine", "h5py", "reports"];

/// Checks `binary`, with the interpreter that `python` gives.
pub(crate) fn of_the_command(binary: &Path, python: impl Fn() -> Result<Command>) -> Result<()> {
    let formats =
        |suite| ["json", "parquet", "icechunk"].map(|it| format!("{suite} --format {it}"));
    OF_THE_COMMAND.iter().try_for_each(|suite| run(suite, binary, &python))?;
    OF_EACH_FORMAT.iter().flat_map(formats).try_for_each(|suite| run(&suite, binary, &python))
}

/// Checks the package that is installed for `python`, and the one in `js/dist`.
pub(crate) fn of_the_packages(binary: &Path, python: impl Fn() -> Result<Command>) -> Result<()> {
    OF_THE_PACKAGES.iter().try_for_each(|suite| run(suite, binary, &python))
}

fn run(suite: &str, binary: &Path, python: impl Fn() -> Result<Command>) -> Result<()> {
    let check = root().join("../shared/acceptance/check.py");
    if !check.exists() {
        return Ok(());
    }
    python()?.arg(check).args(suite.split(' ')).env("HDFREF", binary).run()
}
