//! Writes the data of a reference set as one NetCDF-4 file.

use std::path::Path;

use hdfref_io::sink::FileDraft;

use super::set::ReferenceSet;
use crate::output::Output;
use crate::{Error, PackOptions, Result, Summary, formats};

impl ReferenceSet<'_> {
    /// Writes the data itself as one NetCDF-4 file, copying compressed chunks as they are.
    ///
    /// A failure leaves `path` as it was.
    ///
    /// # Errors
    /// Lists what NetCDF cannot hold, or says what could not be read or written.
    pub fn pack(&self, path: impl AsRef<Path>, options: &PackOptions) -> Result<Summary> {
        let output = pack_output(path.as_ref())?;
        output.check_apart_from(self.dataset.sources())?;
        let pack = |draft: &dyn FileDraft| {
            self.environment.run_on_set(async |job| {
                hdfref_pack::pack(job, &*self.settled(job).await?, &options.resolved(), draft).await
            })
        };
        Ok(Summary::of_packed(
            &output.write(pack)?,
            &self.dataset,
            self.environment.monitor.spelling(),
        ))
    }

    /// Fails unless a set could be packed at `path`. For hdfref's own front ends.
    #[doc(hidden)]
    pub fn check_pack_output(path: &Path) -> Result<()> {
        pack_output(path).map(drop)
    }
}

fn pack_output(path: &Path) -> Result<Output> {
    let output = Output::at(path)?;
    let refuse =
        |cause, remedy| Err(Error::invalid(cause).in_file(&output.location()).with_remedy(remedy));
    // It might be the very set that is being packed.
    if formats::for_writing(&output).is_ok() {
        return refuse("its ending names references, and pack writes NetCDF-4", "use .nc");
    }
    if path.is_dir() {
        return refuse("it is a folder", "name a file in it");
    }
    Ok(output)
}
