//! Writes the data of a reference set as one NetCDF-4 file.

use std::path::Path;

use hdfref_io::sink::FileDraft;

use super::set::ReferenceSet;
use crate::client::Client;
use crate::environment::Environment;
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
        let output = pack_output(&self.environment, path.as_ref())?;
        output.check_apart_from(self.dataset.sources())?;
        let pack = |draft: &dyn FileDraft| {
            self.environment.run_on_set(async |job| {
                hdfref_pack::pack(job, &*self.settled(job).await?, &options.resolved(), draft).await
            })
        };
        let (packed, spelling) = (output.write(pack)?, self.environment.monitor.spelling());
        Ok(self.with_reach(Summary::of_packed(&packed, &self.dataset, spelling), &output))
    }
}

impl Client<'_> {
    /// Fails unless a set could be packed at `path`, which is good to know before a long run.
    ///
    /// # Errors
    /// If its folder is absent, it is a folder itself, or its ending names references.
    pub fn check_pack_output(&self, path: impl AsRef<Path>) -> Result<()> {
        pack_output(&self.environment, path.as_ref()).map(drop)
    }
}

fn pack_output<'a>(environment: &Environment<'a>, path: &Path) -> Result<Output<'a>> {
    let output = Output::within(environment, path)?;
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
