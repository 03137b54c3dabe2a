//! A whole file as a virtual dataset, under NetCDF's conventions.

mod agenda;
mod attributes;
mod booleans;
mod catalog;
mod choice;
mod classic;
mod dimensions;
#[cfg(feature = "eos")]
mod eos5;
mod found;
mod inspect;
mod marks;
#[cfg(feature = "archives")]
mod members;
mod memo;
mod options;
mod survey;
mod tail;
mod unpadded;

use hdfref_core::{BoxFuture, Locate, Result};
use hdfref_io::{Holding, Job};
use hdfref_model::DataTree;

pub use self::choice::{Choice, narrow, rooted_at};
pub use self::memo::AttributeMemo;
pub use self::options::IndexOptions;
use crate::file::{Hdf5, OpenFile};
use crate::object::normal_path;
use crate::path::text;

/// The virtual dataset of the file at `location`, as netCDF4 and xarray see that file.
///
/// What cannot be read is listed in [`DataTree::skipped`].
///
/// # Errors
/// If the file or the group cannot be read at all, or data is missing that must not be.
pub fn index<'a>(
    job: Job<'a>,
    location: &'a str,
    options: &'a IndexOptions<'a>,
) -> BoxFuture<'a, Result<DataTree>> {
    Box::pin(async move {
        let holding = Holding { location, opened: job.open(location).await?, others: job.store };
        let job = Job { store: &holding, ..job };
        let file = OpenFile::read(job, &*holding.opened, location, options.open).await?;
        let root = text(&normal_path(options.group.unwrap_or_default().as_bytes()));
        let mut dataset = match &file {
            OpenFile::Classic(file) => classic::index(job, file, &root, options).await,
            OpenFile::Catalog(file) => Box::pin(catalog::index(job, file, &root, options)).await,
            OpenFile::Hdf5(file) => hdf5(job, file, &root, options).await,
        }
        .in_file(location)?;
        #[cfg(feature = "archives")]
        if hdfref_io::archive::split(location).is_some() {
            Box::pin(members::point_into_archives(job, &mut dataset)).await?;
        }
        dataset.inputs.push(file.source().clone());
        Ok(dataset)
    })
}

async fn hdf5(
    job: Job<'_>,
    file: &Hdf5,
    root: &str,
    options: &IndexOptions<'_>,
) -> Result<DataTree> {
    let access = file.access(job).await?;
    let context = access.context().await?;
    let found = survey::survey(&context, root, options).await;
    file.shared.forget_collections();
    let by_netcdf = found.as_ref().is_ok_and(|found| found.by_netcdf);
    let mut dataset = dimensions::arrange(found?, &context.reader.budget)?;
    if !by_netcdf {
        booleans::restore(&mut dataset);
        #[cfg(feature = "eos")]
        Box::pin(eos5::describe_all(&context, &mut dataset, options)).await?;
    }
    rooted_at(dataset, root)
}
