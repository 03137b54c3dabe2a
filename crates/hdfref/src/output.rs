//! Outputs that appear whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use hdfref_io::{io_error, location};
use hdfref_model::Source;
use tempfile::{Builder, NamedTempFile, TempDir};

use crate::{Error, Result};

/// Where an output will be, once it is complete.
#[derive(Debug)]
pub struct Destination {
    path: PathBuf,
}

impl Destination {
    /// The output at `path`, or at what a symbolic link there points to.
    ///
    /// It must be none of `sources`, the files that it is made from.
    pub fn new<'s>(path: &Path, sources: impl IntoIterator<Item = &'s Source>) -> Result<Self> {
        if location::is_remote(&path.to_string_lossy()) {
            let error = Error::invalid("an output must be a local path");
            return Err(error
                .in_file(&path.to_string_lossy())
                .with_remedy("write it here, and upload it"));
        }
        let Ok(existing) = fs::canonicalize(path) else {
            let named = Self { path: path.into() };
            return std::path::absolute(path)
                .map(|path| Self { path })
                .map_err(|error| named.failed(&error));
        };
        let destination = Self { path: existing };
        let mut seen = std::collections::HashSet::new();
        let is_output = |source: &'s Source| {
            seen.insert(&source.location)
                && fs::canonicalize(&source.location).is_ok_and(|source| source == destination.path)
        };
        if sources.into_iter().any(is_output) {
            let error = Error::invalid("the output would overwrite an input")
                .in_file(&path.to_string_lossy());
            return Err(error.with_remedy("choose another output"));
        }
        Ok(destination)
    }

    /// The absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `error`, as a failure to write this output.
    pub fn failed(&self, error: &io::Error) -> Error {
        io_error(error).in_file(&self.path.to_string_lossy())
    }

    /// Runs `write` on a new file, which takes the output's place if it succeeds.
    pub fn write<T>(&self, write: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
        let mut file = self.file_aside()?;
        let written = write(file.as_file_mut())
            .map_err(|error| error.in_file(&self.path.to_string_lossy()))?;
        // Waiting for the disk matters only where a power cut could lose an earlier output.
        if let Ok(earlier) = fs::metadata(&self.path) {
            if !earlier.is_file() {
                return Err(self.failed(&io::Error::other("it exists, and is not a file")));
            }
            let kept = file
                .as_file()
                .set_permissions(earlier.permissions())
                .and_then(|()| file.as_file().sync_all());
            kept.map_err(|error| self.failed(&error))?;
        }
        file.persist(&self.path).map_err(|failure| self.failed(&failure.error))?;
        Ok(written)
    }

    /// The same for a folder, which replaces only an empty folder or one that holds `marker`.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "only Parquet is a folder"))]
    pub(crate) fn write_folder<T>(
        &self,
        marker: &str,
        write: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        let is_empty =
            || fs::read_dir(&self.path).is_ok_and(|mut entries| entries.next().is_none());
        if self.path.exists() && !self.path.join(marker).exists() && !is_empty() {
            let error = Error::invalid("it exists, and is not a reference set")
                .in_file(&self.path.to_string_lossy());
            return Err(error.with_remedy("remove it, or choose another output"));
        }
        let aside =
            self.builder(0o777).tempdir_in(self.folder()).map_err(|error| self.failed(&error))?;
        let written =
            write(aside.path()).map_err(|error| error.in_file(&self.path.to_string_lossy()))?;
        let placed = if self.path.exists() {
            self.swap_with(&aside)
        } else {
            fs::rename(aside.path(), &self.path)
        };
        placed.map(|()| written).map_err(|error| self.failed(&error))
    }

    /// Fails unless the output's folder exists.
    pub(crate) fn check_folder(&self) -> Result<()> {
        if self.folder().is_dir() {
            return Ok(());
        }
        Err(self.failed(&io::Error::new(io::ErrorKind::NotFound, "its folder does not exist")))
    }

    /// An empty file in the output's folder, which is removed unless it is persisted.
    pub(crate) fn file_aside(&self) -> Result<NamedTempFile> {
        self.builder(0o666).tempfile_in(self.folder()).map_err(|error| {
            let kind = io::Error::from(error.kind());
            self.failed(&io::Error::new(
                error.kind(),
                format!("cannot write in its folder: {kind}"),
            ))
        })
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    #[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has modes"))]
    fn builder(&self, mode: u32) -> Builder<'static, 'static> {
        let mut builder = Builder::new();
        builder.prefix(".hdfref-").suffix(".partial");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        builder
    }

    /// Puts the folder `aside` in the output's place, in one step where the system can.
    fn swap_with(&self, aside: &TempDir) -> io::Result<()> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            if renameat_with(CWD, aside.path(), CWD, &self.path, RenameFlags::EXCHANGE).is_ok() {
                return Ok(());
            }
        }
        let earlier = aside.path().with_extension("earlier");
        fs::rename(&self.path, &earlier)?;
        if let Err(error) = fs::rename(aside.path(), &self.path) {
            return fs::rename(&earlier, &self.path).and(Err(error));
        }
        fs::remove_dir_all(earlier)
    }
}
