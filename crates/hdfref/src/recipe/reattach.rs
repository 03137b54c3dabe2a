//! Takes from the old set the chunks that a combination of sketches lacks.

use std::collections::HashMap;

use hdfref_model::{Array, DataTree, Piece};

use super::placements::{ArrayPlacements, Placements, identities, renumbered};
use crate::Result;
use crate::snapshot::sketch::StandIn;

/// A box that is the same in the old array and the new one, but for where it lies.
struct Block {
    origin: Vec<u64>,
    old_origin: Vec<u64>,
    shape: Vec<u64>,
}

/// Swaps the stand-ins of `dataset` for parts of `old`, and notes that the rest are wanted.
///
/// Input `i` had the number `numbers[i]` when `placements` were noted.
pub(super) fn reattach(
    dataset: &mut DataTree,
    old: &DataTree,
    placements: &Placements,
    numbers: &[Option<u32>],
) -> Result<()> {
    let old: HashMap<String, &Array> =
        old.arrays().map(|(group, array)| (group.path_of(&array.name), array)).collect();
    let placements: HashMap<&str, &ArrayPlacements> =
        placements.0.iter().map(|it| (it.path.as_str(), it)).collect();
    for group in &mut dataset.groups {
        let paths = Vec::from_iter(group.arrays.iter().map(|array| group.path_of(&array.name)));
        for (array, path) in group.arrays.iter_mut().zip(paths) {
            match (placements.get(path.as_str()), old.get(&path)) {
                _ if stand_ins(array).next().is_none() => continue,
                // The format could not hold it, so its chunks will not be asked for this time either.
                (Some(_), None) => continue,
                (Some(placements), Some(old))
                    if (&old.dtype, &old.shape) == (&array.dtype, &placements.shape) =>
                {
                    reattach_array(array, old, placements, numbers)?;
                }
                _ => {}
            }
            stand_ins(array).for_each(StandIn::want);
        }
    }
    Ok(())
}

fn stand_ins(array: &Array) -> impl Iterator<Item = &StandIn> {
    array.pieces.iter().filter_map(|piece| StandIn::of(&piece.chunks))
}

fn reattach_array(
    array: &mut Array,
    old: &Array,
    placements: &ArrayPlacements,
    numbers: &[Option<u32>],
) -> Result<()> {
    let origins = placements.origins();
    let found = Vec::from_iter(
        identities(array).map(|identity| origins.get(&renumbered(identity?, numbers)?)),
    );
    let mut blocks = Vec::new();
    for (piece, found) in std::mem::take(&mut array.pieces).into_iter().zip(found) {
        match found.filter(|origin| origin.len() == piece.shape.len() && !piece.shape.contains(&0))
        {
            Some(old_origin) => blocks.push(Block {
                origin: piece.origin.to_vec(),
                old_origin: old_origin.clone(),
                shape: piece.shape.to_vec(),
            }),
            None => array.pieces.push(piece),
        }
    }
    for block in merged(blocks) {
        for piece in &old.pieces {
            array.pieces.extend(block.part_of(piece)?);
        }
    }
    array.pieces.sort_by(|a, b| a.origin.cmp(&b.origin));
    array.validate()
}

/// As few blocks as one pass can make, since the old set's pages stay unread only where they are not cut.
fn merged(mut blocks: Vec<Block>) -> Vec<Block> {
    blocks.sort_by(|a, b| a.origin.cmp(&b.origin));
    let mut merged: Vec<Block> = Vec::new();
    for mut block in blocks {
        while let Some(axis) = merged.last().and_then(|last| last.axis_towards(&block)) {
            let Some(mut last) = merged.pop() else { break };
            last.shape[axis] += block.shape[axis];
            block = last;
        }
        merged.push(block);
    }
    merged
}

impl Block {
    /// The axis along which `next` continues it, in both arrays.
    fn axis_towards(&self, next: &Self) -> Option<usize> {
        let axis = self.origin.iter().zip(&next.origin).position(|(a, b)| a != b)?;
        let fits = |other: usize| {
            let step = if other == axis { self.shape[axis] } else { 0 };
            self.origin[other].checked_add(step) == Some(next.origin[other])
                && self.old_origin[other].checked_add(step) == Some(next.old_origin[other])
                && (other == axis || self.shape[other] == next.shape[other])
        };
        (0..self.shape.len()).all(fits).then_some(axis)
    }

    /// What it takes of a `piece` of the old array, where that goes in the new one.
    fn part_of(&self, piece: &Piece) -> Result<Option<Piece>> {
        let overlap = |axis: usize| {
            let (own, block) = (piece.origin[axis], self.old_origin[axis]);
            own.max(block)..(own + piece.shape[axis]).min(block.saturating_add(self.shape[axis]))
        };
        if (0..self.shape.len()).any(|axis| overlap(axis).is_empty()) {
            return Ok(None);
        }
        let mut part = piece.clone();
        for axis in 0..self.shape.len() {
            let (taken, own) = (overlap(axis), piece.origin[axis]);
            if taken.end - taken.start < piece.shape[axis] {
                part = part.slice(axis, taken.start - own..taken.end - own)?;
            }
            part.origin[axis] = self.origin[axis] + (taken.start - self.old_origin[axis]);
        }
        Ok(Some(part))
    }
}
