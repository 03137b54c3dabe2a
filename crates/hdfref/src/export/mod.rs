//! A dataset's values as a file for other programs, written a block at a time.

mod csv;
mod json;
mod npy;
mod region;

use std::io::{BufWriter, Write};
use std::path::Path;

use hdfref_core::{Error, Result};
use hdfref_io::sink::DraftWriter;

pub use self::region::ExportOptions;
use self::region::Region;
use crate::file::{Dataset, Slice};
use crate::output::Output;

/// These stream what `slices` select, so it may be larger than memory. As in NumPy, an index drops
/// its axis.
impl Dataset<'_> {
    /// Saves values at `path`, which ends in `.npy`, `.json` or `.csv`. A failure leaves it as it was.
    ///
    /// # Errors
    /// If they cannot be read or written, or `.npy` cannot hold their type.
    pub fn export(
        &self,
        slices: &[Slice],
        path: impl AsRef<Path>,
        options: &ExportOptions,
    ) -> Result<()> {
        let (region, output) = (
            Region::new(self, slices, options)?,
            Output::within(&self.client().environment, path.as_ref())?,
        );
        output.check_apart_from(&region.sources())?;
        let ending =
            path.as_ref().extension().and_then(|it| it.to_str()).map(str::to_ascii_lowercase);
        output.write(|draft| {
            let mut text = BufWriter::new(DraftWriter::at(draft, 0));
            match ending.as_deref() {
                Some("npy") => npy::write(&region, draft),
                Some("json") => json::write(&region, &mut text, false),
                Some("csv") => csv::write(&region, &mut text),
                _ => Err(Error::invalid("its ending names no format of values")
                    .in_file(&output.location())
                    .with_remedy("use .npy, .json or .csv")),
            }
        })
    }

    /// Writes values to `out` as nested JSON lists, with each innermost list on a line of its own.
    ///
    /// # Errors
    /// If they cannot be read. An error of `out` is the [source](std::error::Error::source).
    pub fn write_json(
        &self,
        slices: &[Slice],
        mut out: impl Write,
        options: &ExportOptions,
    ) -> Result<()> {
        json::write(&Region::new(self, slices, options)?, &mut out, true)
    }

    /// Writes values to `out` as CSV: a row for each element, with its index along each axis.
    ///
    /// # Errors
    /// As [`write_json`](Self::write_json).
    pub fn write_csv(
        &self,
        slices: &[Slice],
        mut out: impl Write,
        options: &ExportOptions,
    ) -> Result<()> {
        csv::write(&Region::new(self, slices, options)?, &mut out)
    }
}
