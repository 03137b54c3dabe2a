//! What placing inputs along an axis looks at.

use crate::axes::Axis;
use crate::context::Context;
use crate::stages::sort_out::Kinds;
use crate::stages::stack::Tiles;
use crate::table::Table;

#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) cx: &'a Context<'a>,
    pub(super) table: &'a Table,
    pub(super) kinds: &'a Kinds,
    pub(super) tiles: &'a Tiles,
}

impl Scene<'_> {
    pub(super) fn has_labels(self, axis: &Axis) -> bool {
        axis.coordinate.is_some() || self.tiles.contains_key(&axis.name)
    }
}
