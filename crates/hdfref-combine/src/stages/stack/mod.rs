//! Stage 3: gives every input the joined dimensions, and decides which variables lie along them.
//!
//! After it, a new dimension is like any other: of length 1 in each input, with a coordinate. So
//! the later stages need not know how labels are found, or that a variable once lacked an axis.

mod dimension;
mod find;
mod per_file;
mod spread;

use std::collections::HashMap;

use hdfref_core::Result;

use self::dimension::Stacking;
use super::choose::Chosen;
use crate::context::Context;
use crate::ids::InputId;
use crate::table::Table;
use crate::values::keys::Key;

/// For dimensions whose labels name whole inputs rather than steps: each input and its label.
pub(super) type Tiles = HashMap<String, Vec<(InputId, Key)>>;

pub(super) struct Stacked {
    pub(super) table: Table,
    pub(super) joined: Vec<String>,
    pub(super) tiles: Tiles,
}

pub(super) async fn run(cx: &Context<'_>, chosen: Chosen) -> Result<Stacked> {
    let Chosen { mut table, joined } = chosen;
    let dimensions: Vec<_> = joined.iter().map(|name| Stacking::new(cx, &table, name)).collect();
    let names = |is_new: bool| -> Vec<String> {
        dimensions.iter().filter(|it| it.is_new == is_new).map(|it| it.name.into()).collect()
    };
    let (new, existing) = (names(true), names(false));
    per_file::prepare(cx, &mut table, &new, &existing)?;
    let mut tiles = Tiles::new();
    // Each goes in front of the others, so the first must come last.
    for dimension in dimensions.iter().rev() {
        let keys = dimension.apply(&mut table, &existing).await?;
        tiles.extend(keys.map(|keys| (dimension.name.into(), keys)));
    }
    spread::spread(cx, &mut table, &existing).await?;
    Ok(Stacked { table, joined, tiles })
}
