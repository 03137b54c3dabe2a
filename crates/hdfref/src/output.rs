//! Where one output goes: a name in a sink.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

use hdfref_io::sink::{Condition, DiskSink, FileDraft, Sink};
use hdfref_io::{io_error, location};
use hdfref_model::Source;

use crate::environment::Environment;
use crate::{Error, ErrorKind, Result};

/// Where an output will be, once it is complete.
#[derive(Clone)]
pub struct Output<'a> {
    pub(crate) sink: Arc<dyn Sink + 'a>,
    pub(crate) name: String,
}

impl<'a> Output<'a> {
    /// The output at the local `path`, or at what a symbolic link there points to. Its folder must exist.
    ///
    /// # Errors
    /// If it has no such folder.
    pub fn at(path: &Path) -> Result<Self> {
        let given = path.to_string_lossy();
        if location::is_remote(&given) {
            let error = Error::invalid("this output must be a local path");
            return Err(error
                .in_file(&location::recordable(&given))
                .with_remedy("write it here, and upload it"));
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path));
        let path = path.map_err(|error| io_error(&error).in_file(&given))?;
        let folder =
            path.parent().and_then(|folder| fs::canonicalize(folder).ok()).filter(|it| it.is_dir());
        let Some((folder, name)) = folder.zip(path.file_name()) else {
            return Err(
                Error::new(ErrorKind::NotFound, "its folder does not exist").in_file(&given)
            );
        };
        Ok(Self::in_sink(Arc::new(DiskSink::new(folder)), &location::path_text(name.into())?))
    }

    /// The output at `path`, which may be the URL of an object in a bucket of `environment`.
    #[cfg_attr(not(feature = "remote"), expect(unused_variables, reason = "there are no buckets"))]
    pub(crate) fn within(environment: &Environment<'a>, path: &Path) -> Result<Self> {
        #[cfg(feature = "remote")]
        if let Some(url) = path.to_str().filter(|text| location::is_remote(text)) {
            let monitor = Arc::clone(&environment.monitor);
            let (sink, name) =
                hdfref_io::sink::BucketSink::holding(url, &environment.sources, monitor)?;
            return Ok(Self::in_sink(Arc::new(sink), &name));
        }
        Self::at(path)
    }

    /// The output called `name` in `sink`.
    pub fn in_sink(sink: Arc<dyn Sink + 'a>, name: &str) -> Self {
        Self { sink, name: name.into() }
    }

    /// Its path or URL.
    pub fn location(&self) -> String {
        self.sink.location(&self.name)
    }

    /// Fails if it is one of `sources`, the files that it is made from.
    pub(crate) fn check_apart_from<'s>(
        &self,
        sources: impl IntoIterator<Item = &'s Arc<Source>>,
    ) -> Result<()> {
        let (location, mut seen) = (self.location(), std::collections::HashSet::new());
        let may_be_linked = Path::new(&location).is_file();
        let is_output = |source: &'s Arc<Source>| {
            let leads_here =
                || fs::canonicalize(&source.location).is_ok_and(|it| it == Path::new(&location));
            source.location == location
                || (may_be_linked && seen.insert(&source.location) && leads_here())
        };
        if sources.into_iter().any(is_output) {
            let error = Error::invalid("the output would overwrite an input").in_file(&location);
            return Err(error.with_remedy("choose another output"));
        }
        Ok(())
    }

    /// Runs `write` on a new file, which takes the output's place if that succeeds.
    pub(crate) fn write<T>(&self, write: impl FnOnce(&dyn FileDraft) -> Result<T>) -> Result<T> {
        let draft = self.sink.draft_file(&self.name)?;
        let written = write(&*draft)?;
        draft.publish(&self.name, &Condition::Always).map(|()| written)
    }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Output").field(&self.location()).finish()
    }
}
