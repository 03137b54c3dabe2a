//! Stage 7: decides where each input goes along each joined dimension.
//!
//! An axis with labels is the sorted union of them, so the order in which inputs are given does not
//! matter. One without takes whole inputs, in the order of an axis that has labels if there is one.
//! Axes that share a variable make a mosaic, in which no two inputs may claim one place unasked.

mod duplicates;
mod find;
mod order;
mod scene;
mod sequence;
mod sorted;

use hdfref_core::{Result, Setting, message};

use self::scene::Scene;
use super::sort_out::{Kinds, Sorted};
use crate::axes::{Axes, Cells};
use crate::context::Context;
use crate::ids::{AxisId, InputId};
use crate::report::Cause;
use crate::table::Table;

pub(super) struct Placed {
    pub(super) table: Table,
    pub(super) axes: Axes,
    pub(super) kinds: Kinds,
    /// Whether some variable has the dimension `file`, which is not among the axes yet.
    pub(super) has_files: bool,
}

pub(super) async fn run(cx: &Context<'_>, sorted: Sorted) -> Result<Placed> {
    let Sorted { mut table, joined, mut tiles, kinds, has_files } = sorted;
    if !cx.options.prefer.is_empty() && cx.options.order_by.is_none() {
        let scene = Scene { cx, table: &table, kinds: &kinds, tiles: &tiles };
        let superseded = superseded(scene, &joined).await?;
        if !superseded.is_empty() {
            cx.note(format!("left out for inputs that are preferred: {}", cx.names(&superseded)));
        }
        table.remove_inputs(&superseded);
        tiles.values_mut().for_each(|it| it.retain(|(i, _)| superseded.binary_search(i).is_err()));
    }
    let scene = Scene { cx, table: &table, kinds: &kinds, tiles: &tiles };
    let mut axes = find::axes(cx, &table, &joined)?;
    let mut mosaics = axes.mosaics();
    // An axis without labels may follow another, which must be placed by then.
    mosaics.sort_by_key(|members| members.iter().any(|it| !scene.has_labels(&axes.all[*it])));
    for members in mosaics {
        place_mosaic(scene, &mut axes, members.clone()).await?;
        duplicates::check(scene, Cells(&axes.each(members))).await?;
    }
    axes.inputs_in_order().into_iter().enumerate().for_each(|(rank, it)| axes.rank[it] = rank);
    Ok(Placed { table, axes, kinds, has_files })
}

/// The inputs all of whose labels are held by preferred ones. They take no further part.
async fn superseded(scene: Scene<'_>, joined: &[String]) -> Result<Vec<InputId>> {
    let mut axes = find::axes(scene.cx, scene.table, joined)?;
    let mut is_needed = scene.cx.inputs.map(|_| None);
    for members in axes.mosaics() {
        if members.iter().all(|axis| scene.has_labels(&axes.all[*axis])) {
            place_mosaic(scene, &mut axes, members.clone()).await?;
            for claim in duplicates::claims(scene, Cells(&axes.each(members))) {
                *is_needed[claim.input].get_or_insert(false) |= !claim.is_beaten;
            }
        }
    }
    Ok(is_needed.ids().filter(|input| is_needed[*input] == Some(false)).collect())
}

async fn place_mosaic(scene: Scene<'_>, axes: &mut Axes, mut members: Vec<AxisId>) -> Result<()> {
    let cx = scene.cx;
    // The lead is placed last, lane by lane: it is the one that order and overlap apply to.
    members.rotate_left(1);
    members.sort_by_key(|axis| !scene.has_labels(&axes.all[*axis]));
    for (done, &id) in members.iter().enumerate() {
        let (axis, others) = (&axes.all[id], axes.each(members.iter().copied().take(done)));
        let next = members.get(done.saturating_add(1)).map(|next| &axes.all[*next].name);
        let placement = match (scene.has_labels(axis), next) {
            (true, Some(_)) => sorted::place(scene, axis, None).await?,
            (true, None) if cx.options.order_by.is_none() => {
                sorted::place(scene, axis, Some(Cells(&others))).await?
            }
            (_, None) => sequence::place(scene, axes, id, Cells(&others)).await?,
            (false, Some(next)) => {
                let detail =
                    format!("neither it nor {next} has a coordinate to place the tiles by");
                let label = Setting::pair("label", &axis.name, "SOURCE");
                let way_out = message!["say where each input lies, with ", label];
                cx.report.add(Cause::Order, &axis.name, detail, way_out);
                return cx.check();
            }
        };
        axes.all[id].placement = placement;
    }
    Ok(())
}
