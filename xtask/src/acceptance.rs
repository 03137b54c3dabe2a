//! The black-box checks that lie beside the checkout, where there are any.

use std::path::Path;

use anyhow::Result;

use crate::shell::{Run, root};
use crate::tools::python;

/// Each suite, and a pattern for the files on which its oracle is mistaken.
const SUITES: [(&str, &str); 13] = [
    // h5py swaps the bytes of big-endian sequences; h5dump shows what we read.
    ("ls", "attr_datatypes"),
    // The same, and h5py reads zeros for complex long doubles.
    ("read", r"vlunicode_endian|tcomplex(_be)?\.h5"),
    ("index-hdf5", r"tcomplex\.h5"),
    // libhdf5 counts two index entries that lie outside the dataset, and refuses to read one.
    ("chunks", "h5fc_(ext|non)"),
    ("index-netcdf4", ""),
    ("index-netcdf3", ""),
    ("cases", ""),
    ("series", ""),
    ("faults", ""),
    ("damage", ""),
    ("pack", ""),
    ("cases --format parquet", ""),
    ("index-netcdf4 --format parquet", ""),
];

pub(crate) fn run(binary: &Path) -> Result<()> {
    let check = root().join("../shared/acceptance/check.py");
    if !check.exists() {
        return Ok(());
    }
    for (suite, misjudged) in SUITES {
        let mut command = python("")?;
        command.arg(&check).args(suite.split(' ')).env("HDFREF", binary);
        if !misjudged.is_empty() {
            command.arg("--only").arg(format!("^(?!.*({misjudged}))"));
        }
        command.run()?;
    }
    Ok(())
}
