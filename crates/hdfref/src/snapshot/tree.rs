//! Groups and arrays, as every version of snapshots stores them. Versions differ in their pieces.

use hdfref_core::Spelling;
use hdfref_model as model;
use serde::{Deserialize, Serialize};

use super::values::{DataType, Values};
use crate::Result;

type Attributes = Vec<(String, Values)>;

#[derive(Serialize, Deserialize)]
pub(super) struct Group<P> {
    path: String,
    attributes: Attributes,
    /// Each one's name, its length, and whether it may grow.
    dimensions: Vec<(String, u64, bool)>,
    arrays: Vec<Array<P>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Array<P> {
    name: String,
    dimensions: Vec<String>,
    shape: Vec<u64>,
    dtype: DataType,
    type_name: Option<String>,
    attributes: Attributes,
    pieces: Vec<P>,
}

/// The file, the path and the reason.
#[derive(Serialize, Deserialize)]
pub(super) struct Skipped(String, String, String);

fn store(attributes: &model::Attributes) -> Attributes {
    attributes.iter().map(|it| (it.name.clone(), (&it.values).into())).collect()
}

fn restore(attributes: Attributes) -> Result<model::Attributes> {
    let attribute =
        |(name, values): (_, Values)| Ok(model::Attribute { name, values: values.restore()? });
    attributes.into_iter().map(attribute).collect()
}

impl<P> Group<P> {
    /// `group`, whose arrays take their pieces from `pieces` in order.
    pub(super) fn of(group: &model::Group, pieces: &mut impl Iterator<Item = P>) -> Self {
        Self {
            path: group.path.clone(),
            attributes: store(&group.attributes),
            dimensions: group
                .dimensions
                .iter()
                .map(|it| (it.name.clone(), it.length, it.unlimited))
                .collect(),
            arrays: group.arrays.iter().map(|array| Array::of(array, pieces)).collect(),
        }
    }

    pub(super) fn restore(
        self,
        piece: &mut impl FnMut(P) -> Result<model::Piece>,
    ) -> Result<model::Group> {
        let dimension = |(name, length, unlimited)| model::Dimension { name, length, unlimited };
        Ok(model::Group {
            path: self.path,
            attributes: restore(self.attributes)?,
            dimensions: self.dimensions.into_iter().map(dimension).collect(),
            arrays: self
                .arrays
                .into_iter()
                .map(|array| array.restore(&mut *piece))
                .collect::<Result<_>>()?,
        })
    }
}

impl<P> Array<P> {
    pub(super) fn of(array: &model::Array, pieces: &mut impl Iterator<Item = P>) -> Self {
        Self {
            name: array.name.clone(),
            dimensions: array.dimensions.to_vec(),
            shape: array.shape.clone(),
            dtype: (&array.dtype).into(),
            type_name: array.type_name.clone(),
            attributes: store(&array.attributes),
            pieces: pieces.take(array.pieces.len()).collect(),
        }
    }

    pub(super) fn restore(
        self,
        piece: impl FnMut(P) -> Result<model::Piece>,
    ) -> Result<model::Array> {
        Ok(model::Array {
            name: self.name,
            dimensions: self.dimensions.into(),
            shape: self.shape,
            dtype: self.dtype.restore()?,
            type_name: self.type_name,
            attributes: restore(self.attributes)?,
            pieces: self.pieces.into_iter().map(piece).collect::<Result<_>>()?,
        })
    }
}

/// Mostly pickles hold these, so their ways out are in Python's words.
impl From<&model::Skipped> for Skipped {
    fn from(skipped: &model::Skipped) -> Self {
        Self(skipped.file.clone(), skipped.path.clone(), skipped.reason.spelled(Spelling::Python))
    }
}

impl From<Skipped> for model::Skipped {
    fn from(Skipped(file, path, reason): Skipped) -> Self {
        Self { file, path, reason: reason.into() }
    }
}
