//! Keeps other processes from publishing in a folder between a look and a rename.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// A lock file, which is there only while it is held.
pub(super) struct FolderLock {
    path: PathBuf,
    _held: File,
}

impl FolderLock {
    /// Waits for the lock. Its holder only renames, and the system frees it if that one dies.
    pub(super) fn take(folder: &Path) -> io::Result<Self> {
        let path = folder.join(".hdfref-lock");
        loop {
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            match file.lock() {
                // Some cluster file systems have no locks. The look before the rename remains.
                Err(error) if error.kind() != io::ErrorKind::Unsupported => return Err(error),
                _ if is_at(&file, &path) => return Ok(Self { path, _held: file }),
                _ => {}
            }
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        // Elsewhere a waiter cannot tell that its file was removed, so it stays.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Whether the last holder has not removed `file` while we waited for it.
fn is_at(file: &File, path: &Path) -> bool {
    let both = file.metadata().and_then(|held| Ok((held, fs::metadata(path)?)));
    both.is_ok_and(|(held, named)| inode(&held) == inode(&named))
}

#[cfg(unix)]
pub(super) fn inode(metadata: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(not(unix))]
pub(super) fn inode(_: &fs::Metadata) -> u64 {
    0
}
