//! A file whose metadata is all read when it is opened, and is held as a virtual dataset.
//!
//! A format only has to make one, and every operation takes it.

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::Arc;

use hdfref_core::{BoxFuture, Budget, Error, Result};
use hdfref_io::Job;
use hdfref_model::{Array, DataTree, Encoding, Group, Piece, Skipped, Source, Span};

use crate::path::{join, split};
use crate::storage_kind::StorageKind;

/// Finds the chunks of an array, which takes reading more of its file.
pub(crate) trait Finder: Debug + Send + Sync {
    fn layout(&self) -> StorageKind;

    /// The pieces that take the place of `outline`, with at least the chunks that `selection` touches.
    fn pieces<'a>(
        &'a self,
        job: Job<'a>,
        budget: &'a Budget,
        outline: &'a Piece,
        selection: Option<&'a [Span]>,
    ) -> BoxFuture<'a, Result<Vec<Piece>>>;
}

/// A catalog that is being made.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// Each group comes just before those below it.
    pub(crate) dataset: DataTree,
    /// By the address of an outline's encoding, which stays with an array however that is moved.
    finders: HashMap<usize, (Arc<Encoding>, Arc<dyn Finder>)>,
    /// Why each object that is skipped cannot be read.
    pub(crate) problems: Vec<(String, Error)>,
    /// What whoever indexes the variable at each path has to know.
    pub(crate) warnings: Vec<(String, String)>,
    /// The paths of arrays that only hold a dimension's attributes, and are not indexed.
    pub(crate) placeholders: Vec<String>,
}

#[cfg_attr(not(feature = "hdf4"), allow(dead_code, reason = "only HDF4 defers its chunks"))]
impl Listing {
    /// Has `finder` complete `outline`, a piece with no chunks, when they are due.
    pub(crate) fn defer(&mut self, outline: &Piece, finder: Arc<dyn Finder>) {
        self.finders
            .insert(Arc::as_ptr(&outline.encoding).addr(), (Arc::clone(&outline.encoding), finder));
    }

    pub(crate) fn finish(mut self, source: Arc<Source>) -> Catalog {
        let skipped = |(path, error): &(String, Error)| Skipped {
            file: source.location.clone(),
            path: path.clone(),
            reason: error.message_within(&source.location, path),
        };
        self.dataset.skipped = self.problems.iter().map(skipped).collect();
        let mut places = HashMap::new();
        for (number, group) in self.dataset.groups.iter().enumerate() {
            places.insert(group.path.clone(), (number, None));
            let arrays = group.arrays.iter().enumerate();
            places
                .extend(arrays.map(|(at, array)| (group.path_of(&array.name), (number, Some(at)))));
        }
        Catalog { source, listing: self, places }
    }
}

/// All that a file holds.
#[derive(Debug)]
pub struct Catalog {
    pub(crate) source: Arc<Source>,
    pub(crate) listing: Listing,
    /// For each path, the number of its group, and of its array there.
    places: HashMap<String, (usize, Option<usize>)>,
}

impl Catalog {
    /// The group at `path`, or the array there and its group.
    pub(crate) fn find(&self, path: &str) -> Option<(&Group, Option<&Array>)> {
        let (group, array) = *self.places.get(path)?;
        let group = self.listing.dataset.groups.get(group)?;
        Some((group, array.and_then(|at| group.arrays.get(at))))
    }

    /// The place among the groups of the one at `path`, or of the one that holds the array there.
    pub(crate) fn group_number(&self, path: &str) -> Option<usize> {
        self.places.get(path).map(|(group, _)| *group)
    }

    /// A number that only the object at `path` has.
    pub(crate) fn number(&self, path: &str) -> Option<u64> {
        let (group, array) = *self.places.get(path)?;
        Some((group as u64) << 32 | array.map_or(0, |at| (at as u64).saturating_add(1)))
    }

    /// Why there is no object at `path`, if the file has one that cannot be read.
    pub(crate) fn problem(&self, path: &str) -> Option<&Error> {
        self.listing.problems.iter().find(|(at, _)| at == path).map(|(_, error)| error)
    }

    /// The path of every object, each group before its members, and then of those that cannot be read.
    pub(crate) fn paths(&self) -> impl Iterator<Item = (String, Option<&Error>)> {
        let of_group = |group: &Group| {
            let arrays = group.arrays.iter().map(|array| join(&group.path, &array.name));
            Vec::from_iter([group.path.clone()].into_iter().chain(arrays))
        };
        let readable =
            self.listing.dataset.groups.iter().flat_map(of_group).map(|path| (path, None));
        readable
            .chain(self.listing.problems.iter().map(|(path, error)| (path.clone(), Some(error))))
    }

    /// The names in the group at `path`.
    pub(crate) fn members(&self, path: &str) -> Vec<String> {
        let inside = self.paths().filter(|(member, _)| member != "/" && split(member).0 == path);
        inside.map(|(member, _)| split(&member).1.into()).collect()
    }

    fn finder<'a>(&'a self, array: &'a Array) -> Option<(&'a dyn Finder, &'a Piece)> {
        let outline = array.pieces.first()?;
        let (_, finder) = self.listing.finders.get(&Arc::as_ptr(&outline.encoding).addr())?;
        Some((&**finder, outline))
    }

    pub(crate) fn layout(&self, array: &Array) -> StorageKind {
        match (self.finder(array), array.pieces.first()) {
            (Some((finder, _)), _) => finder.layout(),
            (_, Some(piece)) if piece.values.is_some() => StorageKind::Compact,
            (_, Some(piece))
                if piece.encoding.chunk_shape != array.shape
                    || !piece.encoding.filters.is_empty() =>
            {
                StorageKind::Chunked(piece.encoding.chunk_shape.clone(), None)
            }
            _ => StorageKind::Contiguous,
        }
    }

    /// One of its arrays, with at least the chunks that `selection` touches.
    pub(crate) async fn complete(
        &self,
        job: Job<'_>,
        budget: &Budget,
        array: &Array,
        selection: Option<&[Span]>,
    ) -> Result<Array> {
        match self.finder(array).filter(|_| !array.shape.contains(&0)) {
            Some((finder, outline)) => Ok(Array {
                pieces: finder.pieces(job, budget, outline, selection).await?,
                ..array.clone()
            }),
            None => Ok(array.clone()),
        }
    }

    /// The full budget of one operation.
    pub(crate) fn budget(&self, job: Job<'_>) -> Budget {
        Budget::new(self.source.size.unwrap_or_default(), job.limits)
    }
}
