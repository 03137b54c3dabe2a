//! Where each piece of each input lies in a set.
//!
//! An update combines sketches, which lack their chunks. A piece of its result that was also one of
//! the old set, cut and recoded the same way, holds what that set holds there.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use hdfref_model::{Array, DataTree, Elements, Piece, PieceId};
use serde::{Deserialize, Serialize};

/// What a piece that only holds fill values counts as coming from.
const HOLE: PieceId = PieceId { input: u32::MAX, piece: 0 };

/// A piece of an input, and a digest of all that has been done to it.
pub(super) type Identity = (PieceId, u64);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Placements(pub(super) Vec<ArrayPlacements>);

/// In columns of differences, which compress to almost nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ArrayPlacements {
    pub(super) path: String,
    pub(super) shape: Vec<u64>,
    inputs: Vec<i32>,
    pieces: Vec<i32>,
    /// Each digest, with the number of pieces in a row that have it.
    forms: Vec<([u8; 8], usize)>,
    origins: Vec<i64>,
}

impl Placements {
    pub(super) fn of(dataset: &DataTree) -> Self {
        Self(
            dataset
                .arrays()
                .map(|(group, array)| ArrayPlacements::of(group.path_of(&array.name), array))
                .collect(),
        )
    }
}

impl ArrayPlacements {
    fn of(path: String, array: &Array) -> Self {
        let mut placements = Self { path, shape: array.shape.clone(), ..Self::default() };
        let (mut last, mut corner) =
            (PieceId { input: 0, piece: 0 }, &vec![0; array.shape.len()][..]);
        for (piece, identity) in array.pieces.iter().zip(identities(array)) {
            let Some((root, form)) = identity else { continue };
            placements.inputs.push(root.input.wrapping_sub(last.input).cast_signed());
            placements.pieces.push(root.piece.wrapping_sub(last.piece).cast_signed());
            placements.origins.extend(
                piece
                    .origin
                    .iter()
                    .zip(corner)
                    .map(|(at, last)| at.wrapping_sub(*last).cast_signed()),
            );
            match placements.forms.last_mut() {
                Some((last, count)) if *last == form.to_le_bytes() => *count += 1,
                _ => placements.forms.push((form.to_le_bytes(), 1)),
            }
            (last, corner) = (root, &piece.origin);
        }
        placements
    }

    /// The origin of each piece.
    pub(super) fn origins(&self) -> HashMap<Identity, Vec<u64>> {
        let forms = self
            .forms
            .iter()
            .flat_map(|(form, count)| std::iter::repeat_n(u64::from_le_bytes(*form), *count));
        let (mut root, mut corner) = (PieceId { input: 0, piece: 0 }, vec![0u64; self.shape.len()]);
        let mut steps = self.origins.iter();
        let next = |((input, piece), form): ((&i32, &i32), u64)| {
            root = PieceId {
                input: root.input.wrapping_add_signed(*input),
                piece: root.piece.wrapping_add_signed(*piece),
            };
            for at in &mut corner {
                *at = at.wrapping_add_signed(*steps.next()?);
            }
            Some(((root, form), corner.clone()))
        };
        self.inputs.iter().zip(&self.pieces).zip(forms).map_while(next).collect()
    }
}

/// The same `identity` in a run whose input `i` was the number `numbers[i]`, if it was among them.
pub(super) fn renumbered((root, form): Identity, numbers: &[Option<u32>]) -> Option<Identity> {
    let input = if root == HOLE {
        HOLE.input
    } else {
        (*numbers.get(usize::try_from(root.input).ok()?)?)?
    };
    Some((PieceId { input, ..root }, form))
}

/// That of each piece of `array`, unless combining has computed it.
pub(super) fn identities(array: &Array) -> impl Iterator<Item = Option<Identity>> {
    let of_array = digest((&array.dtype, array.mask()));
    let mut last = None;
    array.pieces.iter().map(move |piece @ Piece { shape, skip, encoding, chunks, .. }| {
        let Some(lineage) = chunks.lineage.filter(|_| encoding.elements != Elements::Computed)
        else {
            let is_hole = chunks.is_empty() && piece.values.is_none();
            return is_hole.then(|| (HOLE, digest((of_array, &piece.origin, shape, encoding))));
        };
        let form = (lineage.cuts, shape, skip, encoding);
        let known = last.filter(|(last, _)| *last == form).map(|(_, digest)| digest);
        let (_, digest) = last.insert((form, known.unwrap_or_else(|| digest((of_array, form)))));
        Some((lineage.root, *digest))
    })
}

/// Another build may hash otherwise. Then nothing is found again, and the files are indexed anew.
pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
