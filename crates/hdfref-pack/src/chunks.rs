//! The chunk lengths that the user asks for, by dimension.

use hdfref_core::{Error, Result, Setting, message};
use hdfref_model::{Array, DataTree};

/// Each dimension and its length in a chunk; none for the whole axis.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChunkLengths(pub Vec<(String, Option<u64>)>);

impl ChunkLengths {
    /// Fails if one is for a dimension that no variable has.
    pub(crate) fn check(&self, dataset: &DataTree) -> Result<()> {
        let is_used = |name| dataset.arrays().any(|(_, array)| array.dimensions.contains(name));
        match self.0.iter().find(|(name, _)| !is_used(name)) {
            Some((name, _)) => {
                let cause = format!(" names {name}, which is no variable's dimension");
                Err(Error::invalid(message![Setting::named("chunks"), cause]))
            }
            None => Ok(()),
        }
    }

    /// The chunk shape of `array`, if it is concerned. Its other axes keep their `usual` lengths.
    ///
    /// A coordinate is not, since readers load it whole.
    pub(crate) fn shape_of(&self, array: &Array, usual: &[u64]) -> Option<Vec<u64>> {
        let wanted = |name: &String| self.0.iter().rfind(|it| it.0 == *name).map(|it| it.1);
        let length = |((name, whole), usual): ((&String, &u64), &u64)| {
            wanted(name).unwrap_or(Some(*usual)).unwrap_or(*whole).min(*whole).max(1)
        };
        let is_concerned = array.dimensions.iter().any(|name| wanted(name).is_some());
        (is_concerned && !array.is_coordinate())
            .then(|| array.dimensions.iter().zip(&array.shape).zip(usual).map(length).collect())
    }
}
