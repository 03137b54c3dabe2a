//! What a combination has looked at, so that a later one need not open the same files for it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hdfref_model::{Array, Piece, PieceId, Values};

/// Labels of more bytes than this are read again each time.
const MOST_KEPT_BYTES: usize = 1 << 20;

/// Collects, from any thread, what happens to the pieces that have a lineage.
#[derive(Debug, Default)]
pub struct Traces(Mutex<Trail>);

/// What was done with which pieces.
#[derive(Debug, Default)]
pub struct Trail {
    /// Those that were read or compared.
    pub consulted: Vec<PieceId>,
    /// The stored values of those that were read whole, as labels are.
    pub read: Vec<(PieceId, Values)>,
    /// Pairs that were found to hold the very same values.
    pub twins: Vec<[PieceId; 2]>,
}

/// Which piece of an input `piece` is, if it is all of one.
fn whole(piece: &Piece) -> Option<PieceId> {
    let lineage = piece.chunks.lineage.filter(|lineage| lineage.cuts == 0)?;
    piece.encoding.recodes.is_empty().then_some(lineage.root)
}

impl Traces {
    fn trail(&self) -> MutexGuard<'_, Trail> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// All that has been noted.
    pub fn take(&self) -> Trail {
        std::mem::take(&mut self.trail())
    }

    pub(crate) fn consult(&self, array: &Array) {
        let lineages = array.pieces.iter().filter_map(|piece| piece.chunks.lineage);
        self.trail().consulted.extend(lineages.map(|lineage| lineage.root));
    }

    /// Notes that `values` are all of `array`.
    pub(crate) fn learn(&self, array: &Array, values: &Values) {
        if let [piece @ Piece { values: None, .. }] = array.pieces.as_slice()
            && let Some(id) = whole(piece).filter(|_| values.bytes.len() <= MOST_KEPT_BYTES)
        {
            self.trail().read.push((id, values.clone()));
        }
    }

    pub(crate) fn pair(&self, a: &Piece, b: &Piece) {
        if let Some(pair) = whole(a).zip(whole(b)) {
            self.trail().twins.push(pair.into());
        }
    }
}
