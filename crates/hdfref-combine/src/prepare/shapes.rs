//! Makes the parts of each variable agree on their dimensions, and on the lengths not joined.

use std::collections::{BTreeMap, HashMap, HashSet};

use hdfref_core::Result;
use hdfref_model::{Array, Dimension, Piece, Values, grid};

use crate::context::Context;
use crate::report::{Cause, and_more, list};
use crate::table::{Part, Recent, Table, Variable};
use crate::values::unify::leader;

/// How the names begin that plain HDF5's dimensions are given.
const MADE_UP: &str = "phony_dim";

/// Transposes and pads parts, and leaves out the variables whose conflict it reports.
pub(crate) fn reconcile(cx: &Context<'_>, table: &mut Table, joined: &[String]) -> Result<()> {
    rename_made_up(table);
    pad_texts(table, joined)?;
    for variable in &mut table.variables {
        align(cx, variable)?;
    }
    check_lengths(cx, table, joined);
    Ok(())
}

fn agrees(variable: &Variable) -> bool {
    variable.parts.iter().all(|part| part.array.dimensions == variable.dimensions())
}

/// Made-up names follow lengths, so two axes share one wherever they happen to be as long.
/// Only their positions count, and the input that tells the most of them apart names them.
fn rename_made_up(table: &mut Table) {
    let is_made_up =
        |part: &Part| part.array.dimensions.iter().any(|name| name.starts_with(MADE_UP));
    let wanted = |variable: &Variable| variable.parts.iter().all(is_made_up) && !agrees(variable);
    if !table.variables.iter().any(wanted) {
        return;
    }
    let mut names: HashMap<usize, HashSet<&String>> = HashMap::new();
    for part in table.variables.iter().flat_map(|v| &v.parts).filter(|part| is_made_up(part)) {
        names.entry(part.input).or_default().extend(&part.array.dimensions);
    }
    let counts: HashMap<usize, usize> =
        names.into_iter().map(|(i, names)| (i, names.len())).collect();
    for variable in table.variables.iter_mut().filter(|variable| wanted(variable)) {
        let model = variable.parts.iter().rev().max_by_key(|part| counts.get(&part.input));
        let model = model.map(|part| part.array.dimensions.clone()).unwrap_or_default();
        for part in variable.parts.iter_mut().filter(|part| part.array.shape.len() == model.len()) {
            let pairs = part.array.dimensions.iter_mut().zip(&model);
            pairs
                .filter(|(a, b)| a.starts_with(MADE_UP) && b.starts_with(MADE_UP))
                .for_each(|(a, b)| a.clone_from(b));
        }
    }
}

/// Widens text that is spelled in characters to the widest on its dimension, whatever its name.
fn pad_texts(table: &mut Table, joined: &[String]) -> Result<()> {
    let mut widths: HashMap<(usize, String), u64> = HashMap::new();
    let mut texts = Vec::new();
    for (index, variable) in table.variables.iter().enumerate() {
        let Some((_, rows)) = variable.dimensions().split_last() else { continue };
        let is_text = |part: &Part| {
            let split = part.array.dimensions.split_last();
            part.is_characters()
                && split.is_some_and(|(last, own)| own == rows && !joined.contains(last))
        };
        let widest =
            variable.parts.iter().take_while(|p| is_text(p)).max_by_key(|p| p.array.shape.last());
        if let Some(Part { array, .. }) = widest.filter(|_| variable.parts.iter().all(is_text)) {
            let name = &array.dimensions[rows.len()];
            let key = (table.home(variable.scope, name), name.clone());
            let width = widths.entry(key.clone()).or_default();
            *width = array.shape[rows.len()].max(*width);
            texts.push((index, key));
        }
    }
    for (index, key) in texts {
        for part in &mut table.variables[index].parts {
            pad(&mut part.array, &key.1, widths[&key])?;
        }
    }
    Ok(())
}

fn pad(array: &mut Array, dimension: &str, width: u64) -> Result<()> {
    let last = array.shape.len() - 1;
    array.dimensions[last] = dimension.into();
    let (mut origin, mut shape) = (vec![0; last + 1], array.shape.clone());
    (origin[last], shape[last]) = (array.shape[last], width - array.shape[last]);
    if shape[last] > 0 {
        let blank = Values::zeroed(array.dtype.clone(), Vec::new())?;
        array.pieces.retain(|piece| !piece.shape.contains(&0));
        array.pieces.push(Piece::filled(shape, blank).at(origin));
        array.shape[last] = width;
    }
    Ok(())
}

/// Puts every part's dimensions in the order of most of the data.
fn align(cx: &Context<'_>, variable: &mut Variable) -> Result<()> {
    if agrees(variable) {
        return Ok(());
    }
    let fit = |a: &Array, b: &Array| permutation(&a.dimensions, &b.dimensions).is_some();
    let show = |array: &Array| format!("({})", array.dimensions.join(", "));
    if let Some(detail) = cx.disagreement(&variable.parts, fit, show) {
        cx.report.add(Cause::Dimensions, &variable.path, detail, "--drop {} leaves it out");
        variable.parts.clear();
        return Ok(());
    }
    let lead = leader(&variable.parts, |_, part| &part.array.dimensions, |_| ());
    let wanted = variable.parts[lead].array.dimensions.clone();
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
        axes.push((0..from.len()).find(|axis| from[*axis] == *name && !axes.contains(axis))?);
    }
    (axes.len() == from.len()).then_some(axes)
}

/// What is known of one dimension that is not joined.
#[derive(Default)]
struct Uses {
    /// The first input to use it, and its length there.
    first: Option<(usize, u64)>,
    /// The inputs in which it has another length.
    others: BTreeMap<usize, u64>,
    variables: Vec<usize>,
}

fn check_lengths(cx: &Context<'_>, table: &mut Table, joined: &[String]) {
    let mut dimensions: BTreeMap<(usize, String), Uses> = BTreeMap::new();
    for (index, variable) in table.variables.iter().enumerate() {
        for (axis, name) in variable.dimensions().iter().enumerate() {
            if joined.contains(name) {
                continue;
            }
            let uses =
                dimensions.entry((table.home(variable.scope, name), name.clone())).or_default();
            uses.variables.push(index);
            for Part { input, array } in &variable.parts {
                if uses.first.get_or_insert((*input, array.shape[axis])).1 != array.shape[axis] {
                    uses.others.insert(*input, array.shape[axis]);
                }
            }
        }
    }
    let mut unfit = Vec::new();
    for ((home, name), mut uses) in dimensions {
        let (input, length) = uses.first.unwrap_or_default();
        if let Some((other, other_length)) = uses.others.first_key_value() {
            uses.variables.sort_by_key(|index| table.variables[*index].has_any(joined));
            let users: Vec<_> =
                uses.variables.iter().take(3).map(|i| &table.variables[*i].path).collect();
            let detail = format!(
                "{length} in {}, but {other_length} in {}{}; it is a dimension of {}{}",
                cx.name(input),
                cx.name(*other),
                and_more(uses.others.len(), "input"),
                list(&users),
                and_more(uses.variables.len() + 1 - users.len(), "variable"),
            );
            cx.report.add(
                Cause::Lengths,
                &name,
                detail,
                "add --concat {}, or --drop the variables on it",
            );
            unfit.extend(uses.variables);
        }
        table.scopes[home].resize(Dimension { name, length, unlimited: false });
    }
    unfit.into_iter().for_each(|index| table.variables[index].parts.clear());
}
