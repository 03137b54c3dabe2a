//! A folder on a local disk as a sink. Drafts are hidden files in it, and a rename publishes them.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use hdfref_core::{Error, Result, message};
use tempfile::{Builder, NamedTempFile, TempDir};

use super::contract::{Condition, FileDraft, FolderDraft, Revision, Sink};
use super::lock::{FolderLock, inode};
use super::tree::{exchange, files_below, link};
use crate::io_error;

/// The files in and below one folder, which must exist.
#[derive(Clone, Debug)]
pub struct DiskSink {
    folder: PathBuf,
}

impl DiskSink {
    /// The sink of `folder`, an absolute path.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    fn failed(&self, name: &str, error: &io::Error) -> Error {
        let cause = io_error(error);
        Error::new(cause.kind(), message!["cannot write the output: ", cause.cause()])
            .in_file(&self.location(name))
            .with_source(cause)
    }

    /// The kind alone, since the system's words would name a temporary file.
    fn cannot_start(&self, name: &str, error: &io::Error) -> Error {
        let cause = format!("its folder takes no new file: {}", error.kind());
        self.failed(name, &io::Error::new(error.kind(), cause))
    }

    fn if_present<T>(&self, name: &str, outcome: io::Result<T>) -> Result<Option<T>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        match outcome {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
            outcome => outcome.map(Some).map_err(|error| self.failed(name, &error)),
        }
    }

    fn lock(&self, name: &str) -> Result<FolderLock> {
        FolderLock::take(&self.folder).map_err(|error| self.failed(name, &error))
    }

    fn check(&self, name: &str, condition: &Condition) -> Result<()> {
        condition.check(self.revision(name)?.as_ref())
    }
}

fn revision(file: &fs::Metadata) -> Revision {
    Revision(format!("{} {} {:?}", inode(file), file.len(), file.modified()))
}

#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has modes"))]
fn hidden(mode: u32) -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".hdfref-").suffix(".partial");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    builder
}

impl Sink for DiskSink {
    fn location(&self, name: &str) -> String {
        self.folder.join(name).to_string_lossy().into()
    }

    fn revision(&self, name: &str) -> Result<Option<Revision>> {
        self.if_present(name, fs::metadata(self.folder.join(name)).map(|it| revision(&it)))
    }

    fn read(&self, name: &str) -> Result<Option<(Revision, Vec<u8>)>> {
        let read = || {
            let (mut file, mut bytes) = (File::open(self.folder.join(name))?, Vec::new());
            let revision = revision(&file.metadata()?);
            file.read_to_end(&mut bytes).map(|_| (revision, bytes))
        };
        self.if_present(name, read())
    }

    fn draft_file(&self, name: &str) -> Result<Box<dyn FileDraft + '_>> {
        let file = hidden(0o666).tempfile_in(&self.folder);
        let file = file.map_err(|error| self.cannot_start(name, &error))?;
        Ok(Box::new(HiddenFile { sink: self, name: name.into(), file }))
    }

    fn draft_folder(
        &self,
        name: &str,
        head: &'static str,
        is_part: fn(&str) -> bool,
    ) -> Result<Box<dyn FolderDraft + '_>> {
        let folder = hidden(0o777).tempdir_in(&self.folder);
        let folder = folder.map_err(|error| self.cannot_start(name, &error))?;
        let output = self.folder.join(name);
        let replaces = output.exists();
        Ok(Box::new(HiddenFolder {
            sink: self,
            name: name.into(),
            output,
            replaces,
            head,
            is_part,
            folder,
        }))
    }
}

struct HiddenFile<'a> {
    sink: &'a DiskSink,
    name: String,
    file: NamedTempFile,
}

impl HiddenFile<'_> {
    /// Waiting for the disk matters only where a power cut could lose an earlier output: one that
    /// this file replaces, or one that is about to be replaced by a set that names this file.
    fn prepare_for(&self, path: &Path) -> io::Result<()> {
        let file = self.file.as_file();
        match fs::metadata(path) {
            Ok(earlier) if !earlier.is_file() => Err(io::Error::other("it is not a file")),
            Ok(earlier) => {
                file.set_permissions(earlier.permissions()).and_then(|()| file.sync_all())
            }
            Err(_) => {
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                if self.sink.folder.join(&self.name).exists() { file.sync_all() } else { Ok(()) }
            }
        }
    }
}

impl FileDraft for HiddenFile<'_> {
    fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        write_all_at(self.file.as_file(), bytes, offset)
            .map_err(|it| self.sink.failed(&self.name, &it))
    }

    fn publish(self: Box<Self>, name: &str, condition: &Condition) -> Result<()> {
        let (sink, path) = (self.sink, self.sink.folder.join(name));
        self.prepare_for(&path).map_err(|error| sink.failed(name, &error))?;
        let is_contested = *condition != Condition::Always || path.exists();
        let _lock = is_contested.then(|| sink.lock(name)).transpose()?;
        sink.check(name, condition).map_err(|error| error.in_file(&sink.location(name)))?;
        self.file.persist(path).map(drop).map_err(|failure| sink.failed(name, &failure.error))
    }
}

struct HiddenFolder<'a> {
    sink: &'a DiskSink,
    name: String,
    output: PathBuf,
    replaces: bool,
    head: &'static str,
    is_part: fn(&str) -> bool,
    folder: TempDir,
}

impl HiddenFolder<'_> {
    /// Never overwrites, so names that differ only in case fail where the file system ignores case.
    fn create(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let path = self.folder.path().join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = File::create_new(path)?;
        file.write_all(bytes)?;
        if self.replaces { file.sync_all() } else { Ok(()) }
    }

    /// Links into `to` the files of `from` that are no part of ours, unless they are there.
    fn carry_over(&self, from: &Path, to: &Path) -> io::Result<()> {
        for (name, relative) in files_below(from)? {
            let is_ours = name == self.head || (self.is_part)(&name);
            if !is_ours && to.join(&relative).symlink_metadata().is_err() {
                link(from, to, &relative).map_err(|error| {
                    io::Error::other(format!("{name} lies in it, and has to move out ({error})"))
                })?;
            }
        }
        Ok(())
    }

    fn take_place(&mut self) -> io::Result<()> {
        let draft = self.folder.path().to_owned();
        let Ok(earlier) = fs::metadata(&self.output) else {
            return fs::rename(draft, &self.output);
        };
        self.carry_over(&self.output, &draft)?;
        fs::set_permissions(&draft, earlier.permissions())?;
        exchange(&draft, &self.output)?;
        // The draft's name now holds the earlier folder, and whatever was put there meanwhile.
        self.carry_over(&draft, &self.output).inspect_err(|_| self.folder.disable_cleanup(true))
    }
}

impl FolderDraft for HiddenFolder<'_> {
    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.create(name, bytes).map_err(|error| self.sink.failed(&self.name, &error))
    }

    fn keep(&self, name: &str) -> bool {
        link(&self.output, self.folder.path(), name.as_ref()).is_ok()
    }

    fn publish(mut self: Box<Self>, head: &[u8], condition: &Condition) -> Result<()> {
        self.put(self.head, head)?;
        let (sink, name) = (self.sink, self.name.clone());
        let _lock = sink.lock(&name)?;
        let checked = sink.check(&format!("{name}/{}", self.head), condition);
        checked.map_err(|error| error.in_file(&sink.location(&name)))?;
        self.take_place().map_err(|error| sink.failed(&name, &error))
    }
}

#[cfg(unix)]
pub(crate) fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(windows)]
pub(crate) fn write_all_at(file: &File, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        let count = std::os::windows::fs::FileExt::seek_write(file, bytes, offset)?;
        bytes = bytes.get(count..).filter(|_| count > 0).ok_or(io::ErrorKind::WriteZero)?;
        offset = offset.saturating_add(count as u64);
    }
    Ok(())
}

#[cfg(not(any(unix, windows)))]
pub(crate) fn write_all_at(_: &File, _: &[u8], _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
