//! Stage 4: sorts out which inputs and which of their parts count, and what kinds of input there are.
//!
//! Empty inputs and parts that the user vouches for are dropped here, before their units or shapes
//! can cause a conflict. The kinds tell a series, whose files must all hold the same variables, from
//! a merge of several.

mod files;
mod kinds;

use hdfref_core::Result;

pub(super) use self::kinds::{Kinds, connected};
use super::stack::{Stacked, Tiles};
use crate::context::Context;
use crate::table::{Part, Table};

pub(super) struct Sorted {
    pub(super) table: Table,
    pub(super) joined: Vec<String>,
    pub(super) tiles: Tiles,
    pub(super) kinds: Kinds,
    /// Whether some variable has gained the dimension `file`.
    pub(super) has_files: bool,
}

pub(super) fn run(cx: &Context<'_>, stacked: Stacked) -> Result<Sorted> {
    let Stacked { mut table, joined, tiles } = stacked;
    skip_empty(cx, &mut table, &joined);
    let kinds = Kinds::new(cx, &table, &joined);
    kinds.check_static(cx, &mut table, &joined);
    assume_same(cx, &mut table, &joined);
    let has_files = files::gain(cx, &mut table, &joined)?;
    Ok(Sorted { table, joined, tiles, kinds, has_files })
}

/// Leaves out the inputs whose joined data has no elements, unless that is all of them.
fn skip_empty(cx: &Context<'_>, table: &mut Table, joined: &[String]) {
    if !table.parts().any(|part| part.array.shape.contains(&0)) {
        return;
    }
    let (mut hollow, mut filled) = (cx.inputs.map(|_| false), cx.inputs.map(|_| false));
    for (variable, auxiliary) in table.variables.iter().zip(table.auxiliaries()) {
        for part in &variable.parts {
            match joined.iter().filter_map(|name| part.length(name)).min() {
                Some(0) => hollow[part.input] = true,
                Some(_) if !auxiliary => filled[part.input] = true,
                _ => {}
            }
        }
    }
    let skipped: Vec<_> = cx.inputs.ids().filter(|it| hollow[*it] && !filled[*it]).collect();
    if !skipped.is_empty() && skipped.len() < cx.inputs.len() {
        cx.note(format!("skipped for having no records: {}", cx.names(&skipped)));
        table.remove_inputs(&skipped);
    }
    // An input may also have one empty table beside others. Its units and types say nothing.
    let has_records = |part: &Part| !joined.iter().any(|name| part.length(name) == Some(0));
    for variable in table.variables.iter_mut().filter(|v| v.parts.iter().any(has_records)) {
        variable.parts.retain(has_records);
    }
}

/// Keeps only the first input's part of what the user takes to be the same, if it is not joined.
fn assume_same(cx: &Context<'_>, table: &mut Table, joined: &[String]) {
    let assumed = table.live().filter(|(_, variable)| cx.assumes_same(variable));
    for member in Vec::from_iter(assumed.flat_map(|(id, _)| table.family(id))) {
        if !table.variables[member].has_any(joined) {
            table.variables[member].parts.truncate(1);
        }
    }
}
