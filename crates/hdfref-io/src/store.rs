//! Many files by location, as everything above this crate sees them.

use std::sync::Arc;
use std::task::Poll;

use hdfref_core::{Result, Supply};

use crate::memo::Memo;

/// What tells one version of a file from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stamp {
    /// Length in bytes.
    pub size: u64,
    /// Modification time of a local file or of an object with no entity tag, in nanoseconds since 1970.
    pub modified: Option<i64>,
    /// Entity tag of a remote object.
    pub etag: Option<String>,
}

impl Stamp {
    /// Whether an equal stamp proves equal bytes, which neither a weak tag nor a time does.
    #[cfg(feature = "remote")]
    pub(crate) fn is_strong(&self) -> bool {
        self.etag.as_ref().is_some_and(|etag| !etag.starts_with("W/"))
    }
}

/// An open file. Dropping the last handle closes it.
pub trait Opened: Supply + Send {
    /// The version that is being read.
    fn stamp(&self) -> Stamp;
}

/// Opens files by location: an absolute path, a URL, or the name that bytes were mounted under.
pub trait Store: Sync {
    /// The file at `location`. `Pending` means "noted as wanted", as in [`Supply::get`].
    fn open(&self, location: &str) -> Poll<Result<Arc<dyn Opened + '_>>>;

    /// As [`open`](Self::open), for a caller who knows where its bytes lie and so has no use for
    /// the file's front.
    fn open_indexed(&self, location: &str) -> Poll<Result<Arc<dyn Opened + '_>>> {
        self.open(location)
    }

    /// Where to keep what is worked out from its files, if anywhere.
    fn memo(&self) -> Option<&Memo> {
        None
    }

    /// The location of the path or URL by which the reference set at `_set` names a file.
    ///
    /// # Errors
    /// If it is a relative path, and the working directory is gone.
    fn locate_named(&self, _set: &str, url: &str) -> Result<String> {
        crate::location::absolute(url)
    }
}
