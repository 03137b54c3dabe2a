//! Stage 1: turns the inputs into a table, with a row for each variable and a part for each input.
//!
//! Variables are the same if their paths are. All later stages work row by row, so that every
//! input is compared with the others and not only with the first.

mod made_up;

use std::collections::HashMap;

use hdfref_core::{Error, Locate, Result};
use hdfref_model::Group;

use crate::context::Context;
use crate::ids::{InputId, ScopeId};
use crate::input::Input;
use crate::table::{Part, Table};

pub(super) fn run(cx: &Context<'_>, inputs: Vec<Input>) -> Result<Table> {
    if inputs.is_empty() {
        return Err(Error::invalid("there are no inputs to combine"));
    }
    let validate = |(id, input): (InputId, &Input)| {
        let mut arrays = input.dataset.arrays();
        arrays.try_for_each(|(_, array)| array.validate()).in_file(&cx.inputs[id].name)
    };
    let numbered = cx.inputs.ids().zip(&inputs).collect();
    cx.job.workers.map(numbered, validate).into_iter().collect::<Result<()>>()?;
    let mut table = Table::default();
    let mut scopes = HashMap::from([("/".to_owned(), table.add_scope("/".into(), None))]);
    // The first input's variables are likely to be in all the others.
    let mut expected = inputs.len();
    for (input, Input { dataset, .. }) in cx.inputs.ids().zip(inputs) {
        for group in dataset.groups {
            let scope = scopes.get(&group.path).copied().unwrap_or_else(|| {
                let parent = group.parent_path().and_then(|path| scopes.get(path)).copied();
                let scope = table.add_scope(group.path.clone(), parent.or(Some(ScopeId::ROOT)));
                scopes.insert(group.path.clone(), scope);
                scope
            });
            take(&mut table, scope, input, group, expected).in_file(&cx.inputs[input].name)?;
        }
        expected = 1;
    }
    made_up::rename(cx, &mut table);
    for variable in table.variables.iter_mut() {
        variable.is_per_file = cx.keeps_per_file(variable);
    }
    Ok(table)
}

fn take(
    table: &mut Table,
    at: ScopeId,
    input: InputId,
    group: Group,
    expected: usize,
) -> Result<()> {
    table.scopes[at].attributes.push((input, group.attributes));
    group.dimensions.into_iter().for_each(|dimension| table.scopes[at].define(dimension));
    for array in group.arrays {
        let variable = table.entry(at, &array.name);
        match variable.parts.last() {
            None => variable.parts.reserve_exact(expected),
            Some(last) if last.input < input => {}
            Some(_) => return Err(Error::corrupt("it occurs twice").in_object(&variable.path)),
        }
        variable.parts.push(Part { input, array });
    }
    Ok(())
}
