//! Stage 8: corrects the values that are positions, now that it is known where each step goes.
//!
//! An index into a joined dimension is true only of its own file, and would silently point at
//! another file's steps. The dimension `file` is placed here too, since it records such positions.

mod files;
mod ragged;

use hdfref_core::Result;

use super::place::Placed;
use crate::context::Context;

pub(super) async fn run(cx: &Context<'_>, mut placed: Placed) -> Result<Placed> {
    ragged::adjust(cx, &mut placed.table, &placed.axes).await?;
    if placed.has_files {
        files::place(cx, &mut placed.table, &mut placed.axes).await?;
    }
    Ok(placed)
}
