//! A reference set as a file to read, and as bytes to pass on.

use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_emit::Version;
use hdfref_model::{DataTree, Group, with_type_as_axes};

use super::set::ReferenceSet;
use crate::client::Client;
use crate::file::{File, SetTree};
use crate::snapshot;

/// What a set is rebuilt from in another process. See [`ReferenceSet::snapshot`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// Its groups, arrays and chunks, in a format that later versions read too.
    pub bytes: Vec<u8>,
    /// Its [`name`](ReferenceSet::name).
    pub name: String,
    /// The Zarr version of the saved set that it came from.
    pub zarr: Option<u8>,
    /// Its [`plan`](ReferenceSet::plan).
    pub plan: String,
}

impl<'a> ReferenceSet<'a> {
    /// Its groups, arrays, attributes and chunks, through the handles that a file has.
    ///
    /// Each read opens the files that it needs, and fails if one has changed.
    ///
    /// ```
    /// # std::env::set_current_dir("../../testdata/samples")?;
    /// let years = hdfref::combine(["years"], &hdfref::CombineOptions::new().concat("time"))?;
    /// let tas = years.open()?.dataset("tas")?;
    /// assert_eq!(tas.read::<f32>((364..367, 0, 0))?.len(), 3);
    /// let chunk = tas.chunk_at(&[365, 0, 0])?.unwrap();
    /// assert!(chunk.location().is_some_and(|file| file.ends_with("year_2004.nc")));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If it has no root group, which only a damaged set lacks.
    pub fn open(&self) -> Result<File<'a>> {
        let (name, dataset) = (self.name.clone(), Arc::clone(&self.dataset));
        let tree = SetTree {
            name,
            dataset,
            recipe: self.recipe().cloned(),
            checking: |environment, job| environment.for_sets(job),
        };
        File::of_set(&self.client(), tree)
    }

    /// A set that holds the array at `path` alone, for a task that reads no other. An array
    /// type's axes become the array's own, as Zarr and xarray need them.
    ///
    /// # Errors
    /// If there is no such array, or its type's axes cannot be made its own.
    pub fn only(&self, path: &str) -> Result<Self> {
        let array = self.dataset.array(path);
        let array = array.ok_or_else(|| Error::new(ErrorKind::NotFound, "there is no such array"));
        let array = array.and_then(with_type_as_axes).map_err(|error| error.in_object(path))?;
        let group = |path: &str| Group { path: path.into(), ..Group::default() };
        let above = path.match_indices('/').map(|(at, _)| group(&path[..at.max(1)]));
        let mut groups = Vec::from_iter(above);
        if let Some(parent) = groups.last_mut() {
            parent.arrays.push(array.into_owned());
        }
        let dataset = DataTree { groups, ..DataTree::default() };
        Ok(Self::new(&self.environment, self.name.clone(), dataset))
    }

    /// All that it knows, for [`Client::restore`]. That includes no key, token, header or signature.
    ///
    /// # Errors
    /// If a list of chunks cannot be loaded.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let bytes = self.environment.run(async |job| snapshot::encode(job, &self.dataset).await)?;
        let (name, plan) = (self.name.clone(), self.plan.clone());
        Ok(Snapshot { bytes, name, zarr: self.version.map(Version::number), plan })
    }
}

impl<'a> Client<'a> {
    /// The set that `snapshot` was taken of.
    ///
    /// # Errors
    /// If it is damaged, or from a later version of hdfref.
    pub fn restore(
        &self,
        Snapshot { bytes, name, zarr, plan }: Snapshot,
    ) -> Result<ReferenceSet<'a>> {
        let mut dataset = self.environment.run(async |job| snapshot::decode(job, &bytes).await)?;
        // The first format left the root of a lone array without a path.
        if let Some(root) = dataset.groups.first_mut() {
            root.path = "/".into();
        }
        let version = [Version::V2, Version::V3].into_iter().find(|it| Some(it.number()) == zarr);
        Ok(ReferenceSet { version, plan, ..ReferenceSet::new(&self.environment, name, dataset) })
    }
}
