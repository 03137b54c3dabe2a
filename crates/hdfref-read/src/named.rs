//! Opens the files that a file names.

use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Result, Setting, message};
use hdfref_io::{Job, Opened, location};

use crate::path::text;

/// How to open a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenOptions {
    /// Whether external links, external storage and virtual datasets may leave the file's folder.
    pub allow_outside: bool,
}

type Named<'a> = Result<(String, Arc<dyn Opened + 'a>)>;

impl OpenOptions {
    /// Opens the file that the one at `base` names, and gives its location.
    ///
    /// An absolute name that leads nowhere, or outside, is also sought beside that file, as libhdf5
    /// does for files that were moved together.
    pub(crate) async fn open_named<'a>(self, job: Job<'a>, base: &str, name: &[u8]) -> Named<'a> {
        let name = text(name);
        match self.open_at(job, base, &name).await {
            Err(error)
                if location::is_absolute(&name)
                    && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Limit) =>
            {
                self.open_at(job, base, location::file_name(&name)).await.map_err(|_| error)
            }
            opened => opened,
        }
    }

    /// The location of the file that the one at `base` calls `name`, if that may be read.
    pub(crate) fn resolve(self, base: &str, name: &str) -> Result<String> {
        location::resolve(base, name, self.allow_outside).map_err(|error| {
            let remedy = message!["if you trust the file, pass ", Setting::on("allow_outside")];
            Error::new(ErrorKind::Limit, error.cause()).with_remedy(remedy)
        })
    }

    async fn open_at<'a>(self, job: Job<'a>, base: &str, name: &str) -> Named<'a> {
        let missing = |why: &str, remedy: &str| {
            let cause = format!(
                "it names the file \"{}\", {why}",
                location::recordable(name).escape_debug()
            );
            Err(Error::new(ErrorKind::NotFound, cause).with_remedy(remedy))
        };
        let location = self.resolve(base, name)?;
        // Bytes that a caller supplied under a name of its own have nothing beside them.
        let has_folder = |location: &str| match location::scheme(location) {
            Some(scheme) => scheme != "unnamed",
            None => location::is_absolute(location),
        };
        match job.open(&location).await {
            Ok(opened) => Ok((location, opened)),
            Err(error) if !has_folder(&location) && error.kind() != ErrorKind::Cancelled => {
                missing(
                    "but was itself given as bytes, which lie in no folder",
                    "open it by its path, or supply that file under its name",
                )
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                missing("which does not exist", "put that file beside this one")
            }
            Err(error) => Err(error),
        }
    }
}
