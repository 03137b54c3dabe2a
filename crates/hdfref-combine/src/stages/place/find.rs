//! Finds the axes that the names of the joined dimensions stand for.

use std::collections::{BTreeMap, BTreeSet};

use hdfref_core::{Error, ErrorKind, Result, Setting, message};

use crate::axes::{Axes, Axis, Placement};
use crate::context::Context;
use crate::ids::{ById, ScopeId};
use crate::stages::sort_out::connected;
use crate::table::{Part, Table};

/// The axes, with no input placed along them yet.
pub(super) fn axes(cx: &Context<'_>, table: &Table, joined: &[String]) -> Result<Axes> {
    let mut axes = Axes { all: ById::default(), rank: cx.inputs.map(|_| 0) };
    for name in joined {
        for axis in named(cx, table, name)?.into_values() {
            // A group that repeats a dimension of its parent, but not its coordinate, means the same.
            let above = table.ancestry(axis.scope).skip(1).find_map(|at| axes.defined_in(at, name));
            match above
                .filter(|it| axis.coordinate.is_none() && axes.all[*it].lengths == axis.lengths)
            {
                Some(above) => axes.all[above].repeats.push(axis.scope),
                None => drop(axes.all.push(axis)),
            }
        }
    }
    let mut users = axes.all.map(|_| BTreeSet::new());
    for (id, variable) in table.live() {
        axes.of(table, variable).into_iter().for_each(|(_, axis)| users[axis].extend([id]));
    }
    axes.all.iter_mut().zip(connected(&users)).for_each(|(axis, mosaic)| axis.mosaic = mosaic);
    Ok(axes)
}

/// The dimensions called `name`, by the group that defines them.
fn named(cx: &Context<'_>, table: &Table, name: &str) -> Result<BTreeMap<ScopeId, Axis>> {
    let mut axes = BTreeMap::new();
    for (id, variable) in table.live() {
        for (position, _) in variable.dimensions().iter().enumerate().filter(|it| it.1 == name) {
            let scope = table.definer(variable.scope, name);
            let axis = axes.entry(scope).or_insert_with(|| Axis {
                name: name.into(),
                scope,
                lengths: cx.inputs.map(|_| None),
                placement: Placement::new(cx.inputs.map(|_| Vec::new()), String::new()),
                ..Axis::default()
            });
            let is_higher = |known| variable.scope < table.variables[known].scope;
            if variable.name == name
                && variable.is_coordinate()
                && axis.coordinate.is_none_or(is_higher)
            {
                axis.coordinate = Some(id);
                axis.is_new = variable.parts.iter().any(Part::is_marked);
            }
            for part in &variable.parts {
                let length = part.array.shape.get(position).copied().unwrap_or(0);
                let known = *axis.lengths[part.input].get_or_insert(length);
                if known != length {
                    let cause =
                        format!("it has {length} steps along {name}, and others have {known}");
                    let drop = Setting::text("drop", &variable.path);
                    return Err(Error::new(ErrorKind::Conflict, cause)
                        .in_file(&cx.inputs[part.input].name)
                        .in_object(&variable.path)
                        .with_remedy(message!["leave it out with ", drop]));
                }
            }
        }
    }
    Ok(axes)
}
