//! Directories and wildcards, as the files they stand for.

use std::fs;
use std::path::{Path, PathBuf};

use glob::MatchOptions;
use hdfref_core::{Error, ErrorKind, Locate, Result};

use crate::{Sources, io_error, location};

/// What lies beside data in a folder. Anything else is taken as an input, so that a file with an
/// odd name is read or refused, and never passed over.
const COMPANIONS: [&str; 25] = [
    "bin", "cdl", "csv", "dmrpp", "html", "idx", "ipynb", "jpg", "json", "log", "md", "md5", "met",
    "ncml", "parq", "parquet", "pdf", "png", "py", "sh", "sha256", "txt", "xml", "yaml", "yml",
];

/// As in a shell: `*` stays within one folder and passes over hidden files.
pub(crate) const MATCHING: MatchOptions = MatchOptions {
    case_sensitive: !cfg!(windows),
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

impl Sources<'_> {
    /// The locations that an input stands for: itself, what its wildcards match, or the data files
    /// in and below a directory. They are sorted by name, with `part2` before `part10`.
    ///
    /// A Parquet reference set is one input, though it is a directory. Finding nothing is an error.
    pub fn expand(&self, input: &str) -> Result<Vec<String>> {
        let mut found = match location::scheme(input) {
            _ if self.is_mounted(input) => vec![input.into()],
            #[cfg(feature = "remote")]
            Some("s3") => {
                let url = self.locate(input)?;
                self.shared.client().list(&url).in_file(&url)?
            }
            Some(_) if location::is_remote(input) => vec![self.locate(input)?],
            _ => expand_local(input).in_file(input)?,
        };
        if found.is_empty() {
            let error = Error::new(ErrorKind::NotFound, "no data file matches or lies within it");
            return Err(error.in_file(&location::recordable(input)));
        }
        found.sort_by_cached_key(|location| (natural_order(location), location.clone()));
        found.dedup();
        Ok(found)
    }
}

fn expand_local(input: &str) -> Result<Vec<String>> {
    let text = location::file_url_path(input).unwrap_or_else(|| input.into());
    // No shell expands the `~` of a quoted pattern.
    let at_home = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let text = at_home.map_or(Ok(text), location::path_text)?;
    let mut found = Vec::new();
    if !has_wildcards(&text) || Path::new(&text).exists() {
        gather(text.into(), &mut found)?;
    } else {
        for path in glob::glob_with(&text, MATCHING).map_err(|error| bad_pattern(&error))? {
            let path = path.map_err(|error| {
                io_error(error.error()).in_file(&error.path().to_string_lossy())
            })?;
            gather(path, &mut found)?;
        }
    }
    found.into_iter().map(|path| location::absolute(&location::path_text(path)?)).collect()
}

fn gather(path: PathBuf, found: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() || is_zarr_like(&path) {
        found.push(path);
        return Ok(());
    }
    let mut folders = vec![path];
    while let Some(folder) = folders.pop() {
        let failed = |error| io_error(&error).in_file(&folder.to_string_lossy());
        for entry in fs::read_dir(&folder).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let (path, kind) = (entry.path(), entry.file_type().map_err(failed)?);
            if !may_be_data(&entry.file_name().to_string_lossy()) {
                continue;
            }
            // A link to a folder is not followed, since it may lead in a circle: opening it says so.
            if !kind.is_dir() {
                found.push(path);
            } else if !is_zarr_like(&path) {
                folders.push(path);
            }
        }
    }
    Ok(())
}

fn is_zarr_like(folder: &Path) -> bool {
    [".zmetadata", ".zgroup", "zarr.json"].iter().any(|name| folder.join(name).exists())
}

/// Whether a name met in a directory or under a prefix counts as an input.
pub(crate) fn may_be_data(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let companion = match name.rsplit_once('.') {
        Some((_, ending)) => COMPANIONS.contains(&ending) || name == "thumbs.db",
        None => ["license", "readme", "_success"].contains(&&*name) || name.ends_with("sums"),
    };
    !companion && !name.starts_with('.')
}

pub(crate) fn has_wildcards(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

pub(crate) fn bad_pattern(error: &glob::PatternError) -> Error {
    Error::invalid(format!("it is no file, and as a pattern it is wrong: {}", error.msg))
}

/// A key under which each run of digits sorts by its value.
fn natural_order(text: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(text.len());
    for run in text.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit()) {
        if run.iter().all(u8::is_ascii_digit) {
            let digits = run.iter().skip_while(|digit| **digit == b'0');
            key.extend([b'0', u8::try_from(digits.clone().count()).unwrap_or(u8::MAX)]);
            key.extend(digits);
        } else {
            key.extend(run);
        }
    }
    key
}
