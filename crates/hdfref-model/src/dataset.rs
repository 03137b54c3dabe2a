//! Groups, dimensions and arrays.

use std::sync::Arc;

use hdfref_core::{Error, Message, Result};
use hdfref_io::Job;

use crate::{Attributes, DataType, Names, Piece, Source, Values, grid};

/// A tree of groups whose arrays lie in other files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DataTree {
    /// The root, then the other groups, each after its parent.
    pub groups: Vec<Group>,
    /// The data files that it was made from.
    pub inputs: Vec<Arc<Source>>,
    /// What those files hold that could not be taken in.
    pub skipped: Vec<Skipped>,
}

impl DataTree {
    /// The group at `path`, such as `/` or `/a/b`.
    pub fn group(&self, path: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.path == path)
    }

    /// The array at `path`, such as `/a/t`.
    pub fn array(&self, path: &str) -> Option<&Array> {
        let (group, name) = path.rsplit_once('/')?;
        self.group(if group.is_empty() { "/" } else { group })?.array(name)
    }

    /// Every array, with its group.
    pub fn arrays(&self) -> impl Iterator<Item = (&Group, &Array)> {
        self.groups.iter().flat_map(|group| group.arrays.iter().map(move |array| (group, array)))
    }

    /// Every piece of every array.
    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.arrays().flat_map(|(_, array)| &array.pieces)
    }

    /// Its inputs and every file that a chunk lies in, perhaps more than once each.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.inputs.iter().chain(self.pieces().flat_map(|piece| piece.chunks.sources()))
    }

    /// Makes the outlines of all its manifests exact, as writing needs them.
    ///
    /// # Errors
    /// If a page cannot be loaded.
    pub async fn settle(&mut self, job: Job<'_>) -> Result<()> {
        let unsettled = Vec::from_iter(self.pieces_mut().filter(|it| !it.chunks.is_settled()));
        for piece in unsettled {
            Box::pin(piece.chunks.settle(job)).await?;
        }
        Ok(())
    }

    /// Every piece of every array, to change.
    pub fn pieces_mut(&mut self) -> impl Iterator<Item = &mut Piece> {
        self.groups
            .iter_mut()
            .flat_map(|group| &mut group.arrays)
            .flat_map(|array| &mut array.pieces)
    }
}

/// An object that was left out, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    /// The file that holds it.
    pub file: String,
    /// Its path in that file.
    pub path: String,
    /// The cause, and any way out.
    pub reason: Message,
}

/// A group, without those below it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    /// `/` for the root, else like `/a/b`.
    pub path: String,
    /// Its attributes.
    pub attributes: Attributes,
    /// The dimensions that it defines. The groups below see them too.
    pub dimensions: Vec<Dimension>,
    /// Its arrays.
    pub arrays: Vec<Array>,
}

impl Group {
    /// The array called `name`.
    pub fn array(&self, name: &str) -> Option<&Array> {
        self.arrays.iter().find(|array| array.name == name)
    }

    /// The path of its member `name`.
    pub fn path_of(&self, name: &str) -> String {
        format!("{}/{name}", self.path.trim_end_matches('/'))
    }

    /// The path of the group above, unless it is the root.
    pub fn parent_path(&self) -> Option<&str> {
        let (parent, name) = self.path.rsplit_once('/')?;
        (!name.is_empty()).then_some(if parent.is_empty() { "/" } else { parent })
    }
}

/// A named axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    /// Its name.
    pub name: String,
    /// Its length.
    pub length: u64,
    /// Whether it may grow.
    pub unlimited: bool,
}

/// A variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// Its name within its group.
    pub name: String,
    /// The name of each axis.
    pub dimensions: Names,
    /// The length of each axis.
    pub shape: Vec<u64>,
    /// The type that reads give. Pieces of another type are converted, exactly.
    pub dtype: DataType,
    /// The name of its user-defined type, where it has one.
    pub type_name: Option<String>,
    /// Its attributes. `_FillValue`, `scale_factor` and their kin are true of what reads give.
    pub attributes: Attributes,
    /// Boxes that cover it exactly once. An array with no elements has one, for its encoding.
    pub pieces: Vec<Piece>,
}

impl Array {
    /// An array of one piece, with no attributes.
    pub fn new(name: String, dimensions: Vec<String>, piece: Piece) -> Self {
        Self {
            name,
            dimensions: dimensions.into(),
            shape: piece.shape.to_vec(),
            dtype: piece.encoding.dtype.clone(),
            type_name: None,
            attributes: Attributes::default(),
            pieces: vec![piece],
        }
    }

    /// Whether it holds the labels of its one dimension.
    pub fn is_coordinate(&self) -> bool {
        matches!(self.dimensions.as_slice(), [only] if *only == self.name)
    }

    /// The bytes of its elements, decoded, saturating.
    pub fn logical_size(&self) -> u64 {
        grid::byte_count(&self.shape, self.dtype.size()).unwrap_or(u64::MAX)
    }

    /// `_FillValue`, if it is one element that the array's type can hold.
    pub fn mask(&self) -> Option<Values> {
        let value = self.attributes.get("_FillValue").filter(|value| value.len() == 1)?;
        Some(value.clone().cast(&self.dtype).ok()?.reshaped(Vec::new()))
    }

    /// Fails unless the ranks agree and the pieces lie within the shape and add up to it.
    pub fn validate(&self) -> Result<()> {
        let rank = self.shape.len();
        let mut uncovered = Some(grid::element_count(&self.shape)?);
        for piece in &self.pieces {
            let Piece { origin, shape, encoding, .. } = piece;
            let ranks =
                [origin.len(), shape.len(), encoding.chunk_shape.len(), self.dimensions.len()];
            let inside = |((at, length), whole): ((&u64, &u64), &u64)| {
                at.checked_add(*length).is_some_and(|end| end <= *whole)
            };
            let fits = ranks == [rank; 4]
                && !encoding.chunk_shape.contains(&0)
                && origin.iter().zip(shape).zip(&self.shape).all(inside);
            let covered = grid::element_count(shape)?;
            uncovered =
                uncovered.filter(|_| fits).and_then(|uncovered| uncovered.checked_sub(covered));
        }
        if uncovered == Some(0) && !self.pieces.is_empty() {
            return Ok(());
        }
        Err(Error::corrupt("the pieces of the array do not cover it exactly").in_object(&self.name))
    }
}
