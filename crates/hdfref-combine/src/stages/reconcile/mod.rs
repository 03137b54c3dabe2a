//! Stage 6: makes the parts of each variable agree on their dimensions, and on the lengths not joined.
//!
//! Parts are transposed, and text is widened, since neither changes a value. Other lengths that
//! differ are a conflict, unless the user lets the shorter ones be padded.

mod lengths;
mod texts;

use hdfref_core::{Result, Setting};
use hdfref_model::{Array, grid};

use super::sort_out::Sorted;
use crate::blame::vote_on_arrays;
use crate::context::Context;
use crate::ids::InputId;
use crate::report::{Cause, WayOut, drop_it, way_out};
use crate::table::{FILE, Part, Recent, Variable};
use crate::values::unify::leader;

pub(super) async fn run(cx: &Context<'_>, mut sorted: Sorted) -> Result<Sorted> {
    let (table, mut free) = (&mut sorted.table, sorted.joined.clone());
    free.extend(sorted.has_files.then(|| FILE.into()));
    texts::pad(table, &free)?;
    let mut odd = Vec::new();
    for variable in table.variables.iter_mut().filter(|variable| !variable.is_aligned()) {
        odd.extend(check_dimensions(cx, variable));
        align(variable)?;
    }
    odd.extend(lengths::reconcile(cx, table, &free).await?);
    table.remove_inputs(&odd);
    Ok(sorted)
}

/// Leaves out the parts that have other dimensions, and gives their inputs if they are the odd ones.
fn check_dimensions(cx: &Context<'_>, variable: &mut Variable) -> Vec<InputId> {
    let fit = |a: &Array, b: &Array| permutation(&a.dimensions, &b.dimensions).is_some();
    let show = |array: &Array| format!("({})", array.dimensions.join(", "));
    let Some((usual, finding)) = vote_on_arrays(cx, &variable.parts, fit, show) else {
        return Vec::new();
    };
    let other = variable.parts.iter().find(|part| !fit(usual, &part.array));
    let way_out = other.map_or_else(drop_it, |other| renaming(&other.array, usual));
    let odd = finding.odd_inputs();
    cx.report.add(Cause::Dimensions, &variable.path, finding, way_out);
    variable.parts.retain(|part| !odd.is_empty() && odd.binary_search(&part.input).is_err());
    odd
}

/// How `odd` comes to have the dimensions of `usual`.
fn renaming(odd: &Array, usual: &Array) -> WayOut {
    if odd.dimensions.len() != usual.dimensions.len() {
        return drop_it();
    }
    let only_in = |a: &Array, b: &Array| -> Vec<String> {
        a.dimensions.iter().filter(|name| !b.dimensions.contains(name)).cloned().collect()
    };
    let pairs = only_in(odd, usual).into_iter().zip(only_in(usual, odd));
    let renames = pairs.fold(way_out!["if only the names differ,"], |way_out, (old, new)| {
        way_out![way_out, " ", Setting::pair("rename", &old, &new)]
    });
    way_out![renames, " corrects that; else ", drop_it()]
}

/// Puts every part's dimensions in the order of most of the data.
fn align(variable: &mut Variable) -> Result<()> {
    let lead = leader(&variable.parts, |part| (part, &part.array.dimensions, ()));
    let wanted = lead.map(|part| part.array.dimensions.clone()).unwrap_or_default();
    let recent = &mut Recent::default();
    for Part { array, .. } in variable.parts.iter_mut().filter(|p| p.array.dimensions != wanted) {
        let axes = permutation(&array.dimensions, &wanted).unwrap_or_default();
        for piece in &mut array.pieces {
            *piece = piece.transposed(&axes)?;
            recent.share(piece);
        }
        array.shape = grid::permuted(&array.shape, &axes);
        array.dimensions.clone_from(&wanted);
    }
    Ok(())
}

/// Where each of `to` stands in `from`, if both hold the same names.
fn permutation(from: &[String], to: &[String]) -> Option<Vec<usize>> {
    let mut axes = Vec::new();
    for name in to {
        let mut unused = from.iter().enumerate().filter(|(axis, _)| !axes.contains(axis));
        let (axis, _) = unused.find(|(_, own)| *own == name)?;
        axes.push(axis);
    }
    (axes.len() == from.len()).then_some(axes)
}
