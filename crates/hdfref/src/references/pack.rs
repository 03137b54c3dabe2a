//! Writes the data of a reference set as one NetCDF-4 file.

use std::fs::File;
use std::io;
use std::path::Path;

use super::save::format_named_by;
use crate::output::Destination;
use crate::{Error, PackOptions, ReferenceSet, Result, Summary};

impl ReferenceSet<'_> {
    /// Writes the data itself as one NetCDF-4 file, copying compressed chunks as they are.
    ///
    /// A failure leaves `path` as it was.
    pub fn pack(&self, path: impl AsRef<Path>, options: &PackOptions) -> Result<Summary> {
        Self::check_pack_output(path.as_ref())?;
        let pack = |file: &mut File| {
            self.environment.run(async |job| {
                hdfref_pack::pack(job, &self.dataset, &options.resolved(), file).await
            })
        };
        Ok(Summary::of_packed(
            &self.destination(path.as_ref())?.write(pack)?,
            &self.dataset,
            self.environment.monitor.spelling(),
        ))
    }

    /// Fails unless a set could be packed at `path`. For hdfref's own front ends.
    #[doc(hidden)]
    pub fn check_pack_output(path: &Path) -> Result<()> {
        let destination = Destination::new(path, [])?;
        // It might be the very set that is being packed.
        if format_named_by(path).is_some() {
            let error = Error::invalid("its ending names references, and pack writes NetCDF-4");
            return Err(error.in_file(&path.to_string_lossy()).with_remedy("use .nc"));
        }
        if destination.path().is_dir() {
            return Err(destination.failed(&io::Error::other("it is a folder; name a file in it")));
        }
        destination.check_folder()
    }
}
