//! Folders of this machine.

use std::path::Path;
use std::{fs, io};

use hdfref_core::Result;

use super::findings::Findings;
use super::search::{Entry, Kind, Search, Tree, has_wildcards};
use crate::{io_error, location, names};

pub(super) fn expand(input: &str) -> Result<Findings> {
    let text = location::file_url_path(input).unwrap_or_else(|| input.into());
    // No shell expands the `~` of a quoted pattern.
    let at_home = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let text = at_home.map_or(Ok(text), location::path_text)?;
    let (path, search) = (Path::new(&text), Search::new(Disk));
    let mut findings = if path.is_dir() {
        search.within(format!("{}/", text.trim_end_matches(std::path::is_separator)))?
    } else if has_wildcards(&text) && !path.exists() {
        search.matching(&text.replace(std::path::is_separator, "/"))?
    } else {
        Findings::only(text)
    };
    for file in &mut findings.files {
        file.location = location::absolute(&file.location)?;
    }
    Ok(findings)
}

struct Disk;

impl Tree for Disk {
    fn entries(&mut self, folders: &[String], start: &str) -> Result<Vec<Vec<Entry>>> {
        folders.iter().map(|folder| read_folder(folder, start)).collect()
    }

    fn identity(&self, folder: &str) -> String {
        fs::canonicalize(folder)
            .map_or_else(|_| folder.into(), |real| real.to_string_lossy().into())
    }
}

fn read_folder(folder: &str, start: &str) -> Result<Vec<Entry>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let failed = |error| io_error(&error).in_file(folder);
    let listing = match fs::read_dir(if folder.is_empty() { "." } else { folder }) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(Vec::new()),
        listing => listing.map_err(failed)?,
    };
    let mut entries = Vec::new();
    for entry in listing {
        let entry = entry.map_err(failed)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !cfg!(windows) && !name.starts_with(start) {
            continue;
        }
        if entry.file_name().to_str().is_none() && !names::is_litter(&name) {
            location::path_text(entry.path())?;
        }
        let kind = match entry.file_type().map_err(failed)? {
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_symlink() && entry.path().is_dir() => Kind::LinkToFolder,
            _ => Kind::File(None),
        };
        entries.push(Entry { name, kind });
    }
    Ok(entries)
}
