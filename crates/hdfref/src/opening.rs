//! Opens whatever lies at a location as a [`File`], and shows it as NetCDF sees it.

use std::path::Path;
use std::sync::Arc;

use hdfref_core::{Locate, Result};
use hdfref_io::{Job, ReadAt};

use crate::client::Client;
use crate::file::{Dataset, File, Group};
use crate::formats;
use crate::open::OpenOptions;
use crate::references::{IndexOptions, ReferenceSet};

impl File<'static> {
    /// Opens a path or a URL with the default [`OpenOptions`].
    ///
    /// # Errors
    /// As [`Client::open`].
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        OpenOptions::new().open(location)
    }
}

impl<'a> File<'a> {
    /// Opens a file in memory, borrowed or owned. Errors call it `name`.
    ///
    /// # Errors
    /// As [`Client::open`].
    pub fn from_bytes(name: &str, bytes: impl AsRef<[u8]> + Send + Sync + 'a) -> Result<Self> {
        OpenOptions::new().mount_bytes(name, bytes).open(name)
    }

    /// Opens a blocking source of your own. Errors call it `name`.
    ///
    /// # Errors
    /// As [`Client::open`].
    pub fn from_source(name: &str, source: impl ReadAt + 'a) -> Result<Self> {
        OpenOptions::new().mount(name, source).open(name)
    }

    /// The same file as netCDF4 and xarray see it, which is how a set already shows itself.
    ///
    /// Its groups have [`dimensions`](Group::dimensions), every axis has a name, and the datasets and
    /// attributes that only record those are gone. This lists every chunk of the file.
    ///
    /// ```
    /// # std::env::set_current_dir("../../testdata/samples")?;
    /// let file = hdfref::File::open("years/year_2004.nc")?.netcdf()?;
    /// let time = &file.root().dimensions()?[0];
    /// assert_eq!((time.name.as_str(), time.length), ("time", 366));
    /// let dates = file.dataset("time")?.read_dates(59)?;
    /// assert_eq!(dates[0].as_deref().map(|date| &date[..10]), Some("2004-02-29"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the file cannot be indexed. An object that NetCDF cannot show is an error to ask for.
    pub fn netcdf(&self) -> Result<Self> {
        if self.is_set() {
            return Ok(self.clone());
        }
        // The cache knows datasets by their addresses, which the view gives anew.
        let client = self.root().client().clone().for_one_file();
        client.index(self.location(), &IndexOptions::new())?.open()
    }
}

impl<'a> OpenOptions<'a> {
    /// Opens the file or the saved set at `location`.
    ///
    /// # Errors
    /// As [`Client::open`].
    pub fn open(&self, location: impl AsRef<Path>) -> Result<File<'a>> {
        self.client()?.open(location)
    }
}

impl<'a> Client<'a> {
    /// Opens the file or the saved set at `location`. Of a Parquet set, it loads no table yet.
    ///
    /// # Errors
    /// If it cannot be reached, is of no known format, or is damaged or cut short.
    pub fn open(&self, location: impl AsRef<Path>) -> Result<File<'a>> {
        let (location, mut client) = (self.locate(location)?, self.clone().for_one_file());
        if !formats::is_folder(&location) {
            Arc::make_mut(&mut client.environment).sources.hold(&location)?;
        }
        client.environment.run(async |job| client.open_in(job, &location).await)
    }

    /// Opens a `set` that is in memory. Unlike [`ReferenceSet::open`], this keeps decoded chunks, and
    /// so does not look at a file again for values that it has read.
    ///
    /// # Errors
    /// As [`ReferenceSet::open`].
    pub fn open_set(&self, set: &ReferenceSet<'_>) -> Result<File<'a>> {
        set.through(&self.clone().for_one_file()).open()
    }

    pub(crate) async fn open_in(&self, job: Job<'_>, location: &str) -> Result<File<'a>> {
        let (format, _) = formats::recognise(job, location).await.in_file(location)?;
        match format.holds_data {
            true => File::of_data(self, job, location).await,
            false => {
                Box::pin(self.load_for_reading(job, location, &IndexOptions::new())).await?.open()
            }
        }
    }
}

/// A named axis, which the variables of its group and of the groups below may share.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dimension {
    /// Its name.
    pub name: String,
    /// Its length.
    pub length: u64,
    /// Whether it may grow.
    pub is_unlimited: bool,
}

/// NetCDF's view. For many groups of one file, it costs less to ask those of [`File::netcdf`].
impl<'a> Group<'a> {
    /// The dimensions that it defines.
    ///
    /// # Errors
    /// If its file cannot be indexed.
    pub fn dimensions(&self) -> Result<Vec<Dimension>> {
        let view = self.netcdf()?;
        let all = view.in_set().into_iter().flat_map(|(_, group)| &group.dimensions);
        let public = |it: &hdfref_model::Dimension| Dimension {
            name: it.name.clone(),
            length: it.length,
            is_unlimited: it.unlimited,
        };
        Ok(all.map(public).collect())
    }

    /// Its variables, coordinates included.
    ///
    /// # Errors
    /// If its file cannot be indexed.
    pub fn variables(&self) -> Result<Vec<Dataset<'a>>> {
        Ok(self.netcdf()?.arrays_of_set())
    }

    fn netcdf(&self) -> Result<Self> {
        if self.in_set().is_some() {
            return Ok(self.clone());
        }
        let client = self.client().clone().for_one_file();
        client.index(self.id().location(), &IndexOptions::new())?.open()?.group(self.path())
    }
}
