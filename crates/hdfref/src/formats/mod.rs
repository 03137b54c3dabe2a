//! The one table of formats: how each is recognised, read and written.

mod files;
mod format;
mod icechunk;
mod json;
mod parquet;

use std::path::Path;
use std::sync::Arc;

use hdfref_core::fetch;
use hdfref_io::{Job, Opened, location};

use self::format::Sign;
pub(crate) use self::format::{Contents, Format, Request, Saving, Writer};
use crate::output::Output;
use crate::{Error, ErrorKind, Result};

/// A file is of the first that recognises it. A user block may hold JSON, so HDF5 comes before that.
static FORMATS: &[&Format] = &[
    &files::NETCDF3,
    &files::HDF4,
    &files::DMRPP,
    &files::HDF5,
    &json::JSON,
    &parquet::PARQUET,
    &icechunk::ICECHUNK,
];

/// The bytes that formats are recognised by.
const FRONT: u64 = 4096;

/// The format of what lies at `location`, and the open file unless it is a folder.
pub(crate) async fn recognise<'a>(
    job: Job<'a>,
    location: &str,
) -> Result<(&'static Format, Option<Arc<dyn Opened + 'a>>)> {
    if let Some(format) = folder_format(location) {
        return Ok((format, None));
    }
    let file = match job.open(location).await {
        Err(error) if error.kind() == ErrorKind::NotFound && location::is_remote(location) => {
            return remote_folder(job, location).await.map(|format| (format, None)).ok_or(error);
        }
        file => file?,
    };
    let front = fetch(&*file, 0, file.size().min(FRONT)).await?;
    for format in FORMATS {
        if let Sign::File(recognises) = format.sign
            && recognises(&*file, &front).await?
        {
            return Ok((format, Some(Arc::clone(&file))));
        }
    }
    Err(hdfref_read::unknown_format(&front))
}

/// Whether `location` is a set that is a folder, and so no file to open.
pub(crate) fn is_folder(location: &str) -> bool {
    folder_format(location).is_some()
}

fn folder_format(location: &str) -> Option<&'static Format> {
    let named = named_by(location);
    FORMATS.iter().copied().find(|format| match (format.head(), named) {
        (Some(_), Some(named)) => std::ptr::eq(named, *format),
        (Some(_), None) => format.marks().iter().any(|it| Path::new(location).join(it).exists()),
        (None, _) => false,
    })
}

/// The format of the folder at a `url` that is no file, if it holds that format's mark.
async fn remote_folder(job: Job<'_>, url: &str) -> Option<&'static Format> {
    // With an ending or a query, it was meant as a file.
    let is_folder = named_by(url).is_none() && !url.contains('?');
    let folder = Some(url.trim_end_matches('/')).filter(|_| is_folder)?;
    for format in FORMATS {
        for mark in format.marks() {
            if job.open(&format!("{folder}/{mark}")).await.is_ok() {
                return Some(format);
            }
        }
    }
    None
}

/// The format that the ending of `location` names.
pub(crate) fn named_by(location: &str) -> Option<&'static Format> {
    let (_, ending) = location::file_name(location).rsplit_once('.')?;
    let has_ending =
        |format: &&Format| format.endings.iter().any(|it| it.eq_ignore_ascii_case(ending));
    FORMATS.iter().copied().find(has_ending)
}

/// The format of references that the name of `output` asks for, and its writer.
pub(crate) fn for_writing(output: &Output) -> Result<(&'static Format, &'static Writer)> {
    let format = named_by(&output.name).and_then(|format| Some((format, format.writer.as_ref()?)));
    format.ok_or_else(|| {
        let written = FORMATS.iter().filter(|format| format.writer.is_some());
        let endings = Vec::from_iter(written.filter_map(|format| format.endings.first().copied()));
        let error = Error::invalid("its ending names no format of references");
        error.in_file(&output.location()).with_remedy(format!("use .{}", endings.join(" or .")))
    })
}
