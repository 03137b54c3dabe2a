//! Replaces one folder with another, and keeps what users have put in the old one.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// The name, with `/` between its parts, of everything below `folder` that is no folder.
pub(super) fn files_below(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let (mut files, mut folders) = (Vec::new(), vec![(String::new(), PathBuf::new())]);
    while let Some((prefix, below)) = folders.pop() {
        for entry in fs::read_dir(folder.join(&below))? {
            let entry = entry?;
            let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
            match entry.file_type()?.is_dir() {
                true => folders.push((name + "/", below.join(entry.file_name()))),
                false => files.push((name, below.join(entry.file_name()))),
            }
        }
    }
    Ok(files)
}

/// Gives the file `relative` in `from` a second name in `to`.
pub(super) fn link(from: &Path, to: &Path, relative: &Path) -> io::Result<()> {
    let target = to.join(relative);
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::hard_link(from.join(relative), target)
}

/// Swaps two folders, in one step where the system can.
pub(super) fn exchange(draft: &Path, output: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, draft, CWD, output, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    let earlier = draft.with_extension("earlier");
    fs::rename(output, &earlier)?;
    if let Err(error) = fs::rename(draft, output) {
        return fs::rename(&earlier, output).and(Err(error));
    }
    fs::rename(earlier, draft)
}
