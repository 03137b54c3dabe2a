//! Readies the variables that the user wants each input's values of.

use hdfref_core::{Error, Result, Setting, message};
use hdfref_model::Values;

use crate::context::Context;
use crate::ids::VariableId;
use crate::pattern;
use crate::table::{FILE, Table, Variable};

/// Refuses those that cannot be kept so, and renames coordinates, which then label nothing.
///
/// The joined dimensions are `new` or `existing`.
pub(super) fn prepare(
    cx: &Context<'_>,
    table: &mut Table,
    new: &[String],
    existing: &[String],
) -> Result<()> {
    let is_label = |it: &Variable| new.iter().chain(existing).any(|name| *name == it.name);
    let can_apply = |it: &Variable| !is_label(it) && (!new.is_empty() || !it.has_any(existing));
    for wanted in &cx.options.per_file {
        let mut selected = table.variables.iter().filter(|it| pattern::selects(wanted, &it.path));
        if selected.clone().any(can_apply) {
            continue;
        }
        if let Some(Variable { path, .. }) = selected.next() {
            let cause = format!(": {path} is joined, so the result has every input's values of it");
            return Err(Error::invalid(message![Setting::text("per_file", wanted), cause])
                .with_remedy(message![
                    "leave it out, or stack the inputs along a new dimension instead, with ",
                    Setting::pair("label", "DIM", "SOURCE")
                ]));
        }
    }
    let along = if existing.is_empty() && !new.is_empty() { new.join("_") } else { FILE.into() };
    for id in table.variables.ids() {
        let variable = &mut table.variables[id];
        variable.is_per_file &= can_apply(variable);
        if variable.is_per_file && variable.is_coordinate() {
            rename_coordinate(cx, table, id, &along);
        }
    }
    Ok(())
}

fn rename_coordinate(cx: &Context<'_>, table: &mut Table, id: VariableId, along: &str) {
    let Variable { scope, name: dimension, .. } = &table.variables[id];
    let (scope, dimension, name) = (*scope, dimension.clone(), format!("{dimension}_by_{along}"));
    let auxiliaries = table.auxiliaries();
    for data in table.variables.ids().filter(|other| !auxiliaries[*other]) {
        if !table.ancestry(table.variables[data].scope).any(|at| at == scope) {
            continue;
        }
        let parts = table.variables[data].parts.iter_mut();
        for part in parts.filter(|part| part.length(&dimension).is_some()) {
            let own = part.array.attributes.text("coordinates").unwrap_or_default();
            let others = own.split_whitespace().filter(|word| *word != dimension && *word != name);
            let words = Vec::from_iter(others.chain([name.as_str()])).join(" ");
            part.array.attributes.set("coordinates", Values::text(&words));
        }
    }
    let mut parts = std::mem::take(&mut table.variables[id].parts);
    parts.iter_mut().for_each(|part| part.array.name.clone_from(&name));
    let renamed = table.entry(scope, &name);
    renamed.put(parts);
    renamed.is_per_file = true;
    cx.note(format!("{}: it holds each input's {dimension}", renamed.path));
}
