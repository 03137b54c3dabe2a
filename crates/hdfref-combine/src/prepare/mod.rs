//! The steps that give every input the same dimensions, before anything is placed.

pub(crate) mod detect;
pub(crate) mod kinds;
mod labels;
pub(crate) mod shapes;
pub(crate) mod stack;

use crate::context::Context;
use crate::table::Table;

/// Leaves out the inputs whose joined data has no elements, unless that is all of them.
pub(crate) fn skip_empty(cx: &Context<'_>, table: &mut Table, joined: &[String]) {
    let mut parts = table.variables.iter().flat_map(|variable| &variable.parts);
    if !parts.any(|part| part.array.shape.contains(&0)) {
        return;
    }
    let count = cx.files.len();
    let (mut hollow, mut filled) = (vec![false; count], vec![false; count]);
    for (variable, auxiliary) in table.variables.iter().zip(table.auxiliaries()) {
        for part in &variable.parts {
            match joined.iter().filter_map(|name| part.length(name)).min() {
                Some(0) => hollow[part.input] = true,
                Some(_) if !auxiliary => filled[part.input] = true,
                _ => {}
            }
        }
    }
    let empty: Vec<bool> =
        hollow.iter().zip(filled).map(|(hollow, filled)| *hollow && !filled).collect();
    let skipped: Vec<usize> = (0..count).filter(|input| empty[*input]).collect();
    if !skipped.is_empty() && skipped.len() < count {
        cx.note(&format!("skipped for having no records: {}", cx.names(&skipped)));
        table.remove_inputs(&empty);
    }
    // An input may also have one empty table beside others. Its units and types say nothing.
    let has_records =
        |part: &crate::table::Part| !joined.iter().any(|name| part.length(name) == Some(0));
    for variable in table.variables.iter_mut().filter(|v| v.parts.iter().any(has_records)) {
        variable.parts.retain(has_records);
    }
}

/// Keeps only the first input's part of what `--assume-same` names, if it is not joined.
pub(crate) fn assume_same(cx: &Context<'_>, table: &mut Table, joined: &[String]) {
    for index in 0..table.variables.len() {
        if cx.assumes_same(&table.variables[index]) {
            for member in table.bounds_of(index).into_iter().chain([index]) {
                if !table.variables[member].has_any(joined) {
                    table.variables[member].parts.truncate(1);
                }
            }
        }
    }
}
