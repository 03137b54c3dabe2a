//! The inputs of a command line, with `@list` files spelled out.

use std::fs;
use std::path::{Path, PathBuf};

use hdfref::{Error, ErrorKind, Result};

/// `inputs`, with each `@list` replaced by its lines.
pub(crate) fn with_lists(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for input in inputs {
        match input.to_str().and_then(|text| text.strip_prefix('@')).filter(|_| !input.exists()) {
            Some(list) => all.extend(read_list(list).map_err(|error| error.in_file(list))?),
            None => all.push(input.clone()),
        }
    }
    Ok(all)
}

fn read_list(list: &str) -> Result<Vec<PathBuf>> {
    let text = fs::read_to_string(list).map_err(|error| match error.kind() {
        std::io::ErrorKind::InvalidData => {
            Error::invalid("the list is not UTF-8 text").with_remedy("save it as UTF-8")
        }
        std::io::ErrorKind::NotFound => Error::new(ErrorKind::NotFound, "there is no such file"),
        _ => Error::new(ErrorKind::Io, error.to_string()),
    })?;
    let folder = Path::new(list).parent().unwrap_or(Path::new(""));
    let inputs: Vec<PathBuf> = lines(&text).map(|line| beside(folder, line)).collect();
    if inputs.is_empty() { Err(Error::invalid("the list names no input")) } else { Ok(inputs) }
}

/// The lines that name something, without blanks around them or the quotes that Windows adds.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split(['\r', '\n']).map(|line| line.trim_start_matches('\u{feff}').trim());
    let named = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    named.map(|line| line.strip_prefix('"').and_then(|line| line.strip_suffix('"')).unwrap_or(line))
}

/// A relative name counts from the working directory, or from the list's `folder` if only there.
fn beside(folder: &Path, name: &str) -> PathBuf {
    let is_elsewhere =
        !name.contains("://") && !Path::new(name).exists() && folder.join(name).exists();
    if is_elsewhere { folder.join(name) } else { name.into() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn lists_as_people_save_them_name_the_same_files() {
        let saved =
            "\u{feff}a.nc\r\n\r\n  # 2004\r\n \"C:\\my data\\b.nc\" \rs3://bucket/c d.nc\t\n\n";
        assert_eq!(
            Vec::from_iter(super::lines(saved)),
            ["a.nc", r"C:\my data\b.nc", "s3://bucket/c d.nc"]
        );
    }
}
