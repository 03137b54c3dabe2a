//! A prefix in a bucket as a sink. Drafts are temporary files on this machine until published.

mod file;
mod folder;
mod publishing;
mod spool;
mod target;

use std::sync::Arc;

use hdfref_core::{Error, Result};

use self::file::SpooledFile;
use self::folder::SpooledFolder;
use self::target::Target;
use super::contract::{FileDraft, FolderDraft, Revision, Sink};
use crate::remote::Prefix;
use crate::{Monitor, Sources, location, lock};

/// The objects below one prefix of a bucket, or of a store of the user's own.
pub struct BucketSink<'a>(Target<'a>);

impl<'a> BucketSink<'a> {
    /// The sink that the output at `url` lies in, and the output's name there.
    ///
    /// From now on `sources` read the output and its sidecars as outputs are reached, which may be
    /// at another endpoint than inputs. `monitor` hears if the store ignores conditions.
    ///
    /// # Errors
    /// If `url` names nothing in a bucket.
    pub fn holding(
        url: &str,
        sources: &Sources<'_>,
        monitor: Arc<dyn Monitor + Send + 'a>,
    ) -> Result<(Self, String)> {
        let (shared, url) = (&sources.shared, location::recordable(url));
        let refuse = |cause, remedy| Error::invalid(cause).in_file(&url).with_remedy(remedy);
        if !shared.is_in_store(&url) {
            let remedy = "use s3://, gs:// or az://, or write it here and upload it";
            return Err(refuse("an output must be a local path or lie in a bucket", remedy));
        }
        let (root, key) = location::split_root(&url);
        let key = key.trim_end_matches('/');
        let name = key.rsplit('/').next().filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| refuse("it is a whole bucket", "name an object in it"))?;
        let folder = format!("{root}{}", key.strip_suffix(name).unwrap_or_default());
        lock(&shared.outputs).insert(format!("{folder}{name}"));
        let mut address = shared.address(&format!("{folder}{name}"));
        address.url = folder;
        let prefix = Arc::new(Prefix::new(shared.client(), address));
        Ok((Self(Target { prefix, monitor }), name.into()))
    }
}

impl Sink for BucketSink<'_> {
    fn location(&self, name: &str) -> String {
        self.0.prefix.url(name)
    }

    fn revision(&self, name: &str) -> Result<Option<Revision>> {
        let (prefix, object) = (self.0.prefix.clone(), name.to_owned());
        self.0.run(name, async move { prefix.revision(&object).await })
    }

    fn read(&self, name: &str) -> Result<Option<(Revision, Vec<u8>)>> {
        let (prefix, object) = (self.0.prefix.clone(), name.to_owned());
        let found = self.0.run(name, async move { prefix.get(&object, 0).await })?;
        Ok(found.map(|(revision, bytes)| (revision, bytes.into())))
    }

    fn draft_file(&self, name: &str) -> Result<Box<dyn FileDraft + '_>> {
        Ok(Box::new(SpooledFile::new(&self.0, name)?))
    }

    fn draft_folder(
        &self,
        name: &str,
        head: &'static str,
        is_part: fn(&str) -> bool,
    ) -> Result<Box<dyn FolderDraft + '_>> {
        Ok(Box::new(SpooledFolder::new(&self.0, name, head, is_part)?))
    }
}
