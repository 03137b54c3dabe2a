//! Gives the dimensions of plain HDF5 the same made-up names in all inputs.
//!
//! Each file numbers its own, and two axes share one wherever they happen
//! to be as long. So only positions count: axes are one dimension if no input tells them apart.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use hdfref_model::Dimension;

use crate::context::Context;
use crate::ids::{InputId, PerInput, ScopeId, VariableId};
use crate::table::{MADE_UP, Table, Variable};

/// The axes that are one dimension.
struct Class {
    scope: ScopeId,
    /// What each input calls it.
    names: HashMap<InputId, String>,
    /// Each variable on it, and the position there.
    axes: Vec<(VariableId, usize)>,
}

pub(super) fn rename(cx: &Context<'_>, table: &mut Table) {
    let is_made_up = |name: &String| name.starts_with(MADE_UP);
    let is_at_risk = |variable: &Variable| {
        variable.dimensions().iter().any(is_made_up)
            && (variable.parts.len() < cx.inputs.len() || !variable.is_aligned())
    };
    if !table.variables.iter().any(is_at_risk) {
        return;
    }
    let mut classes = classes(table);
    // The input that tells the most of them apart names them.
    let mut counts: PerInput<HashSet<&String>> = cx.inputs.map(|_| HashSet::new());
    for part in table.parts() {
        counts[part.input].extend(part.array.dimensions.iter().filter(|name| is_made_up(name)));
    }
    let standing = counts.map(HashSet::len);
    let namer = |class: &Class| class.names.keys().map(|it| (Reverse(standing[*it]), *it)).min();
    classes.sort_by_cached_key(namer);

    let mut taken = HashSet::new();
    let old: Vec<Vec<Dimension>> = table.scopes.iter().map(|it| it.dimensions.clone()).collect();
    table.scopes.iter_mut().for_each(|scope| scope.dimensions.retain(|it| !is_made_up(&it.name)));
    for class in classes {
        let own = namer(&class).and_then(|(_, input)| class.names.get(&input)).cloned();
        let unlimited =
            old.iter().flatten().any(|it| it.unlimited && Some(&it.name) == own.as_ref());
        let spare = (0..u64::MAX).map(|number| format!("{MADE_UP}{number}"));
        let is_free = |name: &String| taken.insert((class.scope, name.clone()));
        let Some(name) = own.into_iter().chain(spare).find(is_free) else {
            return;
        };
        for (variable, position) in class.axes {
            for part in &mut table.variables[variable].parts {
                let own = part.array.dimensions.get_mut(position).filter(|own| is_made_up(own));
                own.into_iter().for_each(|own| own.clone_from(&name));
            }
        }
        table.scopes[class.scope].define(Dimension { name, length: 0, unlimited });
    }
}

fn classes(table: &Table) -> Vec<Class> {
    let mut by_scope = table.scopes.map(|_| Vec::<Class>::new());
    for (id, variable) in table.live() {
        let rank = variable.parts.iter().map(|part| part.array.shape.len()).max().unwrap_or(0);
        for position in 0..rank {
            let names = || {
                let all = variable.parts.iter();
                all.filter_map(|part| Some((part.input, part.array.dimensions.get(position)?)))
                    .filter(|(_, name)| name.starts_with(MADE_UP))
            };
            let fits = |class: &&mut Class| {
                let mut shared = names().filter_map(|(i, name)| Some(class.names.get(&i)? == name));
                shared.next() == Some(true) && shared.all(|is_same| is_same)
            };
            let owned = names().map(|(input, name)| (input, name.clone()));
            let (scope, known) = (variable.scope, &mut by_scope[variable.scope]);
            if let Some(class) = known.iter_mut().find(fits) {
                class.names.extend(owned);
                class.axes.push((id, position));
            } else if names().next().is_some() {
                known.push(Class { scope, names: owned.collect(), axes: vec![(id, position)] });
            }
        }
    }
    by_scope.into_iter().flatten().collect()
}
