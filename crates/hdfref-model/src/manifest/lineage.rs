//! Which input a manifest comes from, so that a later run can tell what it has met before.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::regrid::Regrid;

/// One piece of one input of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PieceId {
    /// The input's number.
    pub input: u32,
    /// The piece's number among all those of that input.
    pub piece: u32,
}

/// The piece that a manifest was first that of, and what has been done to it since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lineage {
    /// That piece.
    pub root: PieceId,
    /// Pieces with the same number here are known to hold the same values. 0 says nothing.
    pub twin: u32,
    /// A digest of each cut and turn. It is 0 while there has been none.
    pub cuts: u64,
}

impl Lineage {
    /// Whether both are the same part of pieces that are known to hold the same values.
    pub fn is_twin_of(self, other: Self) -> bool {
        self.twin != 0 && (self.twin, self.cuts) == (other.twin, other.cuts)
    }

    pub(super) fn after(self, regrid: &Regrid) -> Self {
        let mut hasher = DefaultHasher::new();
        (self.cuts, regrid).hash(&mut hasher);
        Self { cuts: hasher.finish() | 1, ..self }
    }
}
