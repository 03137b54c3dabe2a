//! Stage 9: makes one array of each variable, by moving the pieces of its parts to their places.
//!
//! Parts must mean the same, and agree wherever they meet. Differences of encoding are mended by
//! changing how the minority is read. No bulk data is touched, and no page of a manifest.

mod attributes;
mod claims;
mod holes;
mod listing;
mod rivals;
mod task;
mod variable;

use std::collections::BTreeSet;

use hdfref_core::{Locate, Result};
use hdfref_model::Group;

use self::attributes::Merged;
use self::task::Task;
use self::variable::Outcome;
use super::place::Placed;
use crate::axes::Axes;
use crate::context::{Context, WINDOW};
use crate::ids::PerInput;
use crate::table::Scope;
use crate::words::list;

/// It is whole only if the report is empty.
pub(super) struct Joined {
    pub(super) groups: Vec<Group>,
    pub(super) axes: Axes,
    /// Whether some value of the result comes from the input.
    pub(super) is_used: PerInput<bool>,
}

pub(super) async fn run(cx: &Context<'_>, placed: Placed) -> Result<Joined> {
    let Placed { mut table, axes, kinds, .. } = placed;
    let join = async |task: Task| {
        let (scope, path) = (task.variable.scope, task.variable.path.clone());
        let outcome = variable::join(cx, &axes, &kinds, task).await.in_object(&path)?;
        Ok((scope, path, outcome))
    };
    let tasks = Task::all(&mut table, &axes);
    let outcomes = cx.job.workers.try_join(WINDOW, tasks.into_iter().map(join)).await?;

    for axis in axes.all.iter() {
        axis.scopes()
            .for_each(|scope| table.scopes[scope].resize(&axis.name, axis.placement.length()));
    }
    let (mut lost, mut lists, mut dropped) = (Vec::new(), BTreeSet::new(), Vec::new());
    let mut groups = table.scopes.map(|scope| {
        let merged = attributes_of(cx, &axes, scope);
        lost.extend(merged.lost.iter().map(|name| scope.path_of(name)));
        lists.extend(merged.lists);
        let (path, dimensions) = (scope.path.clone(), scope.dimensions.clone());
        Group { path, attributes: merged.attributes, dimensions, arrays: Vec::new() }
    });
    let mut is_used = cx.inputs.map(|_| false);
    for (scope, path, outcome) in outcomes {
        match outcome {
            Outcome::Joined { array, attributes, owners } => {
                lost.extend(attributes.lost.iter().map(|name| format!("{path}/{name}")));
                lists.extend(attributes.lists);
                owners.into_iter().for_each(|input| is_used[input] = true);
                groups[scope].arrays.push(*array);
            }
            Outcome::Dropped => dropped.push(path),
            Outcome::Conflict => {}
        }
    }
    for (what, names) in [
        ("left out for not covering the whole result", dropped),
        ("attributes that are not true of all inputs are left out", lost),
        ("attributes that differ are kept as lists", Vec::from_iter(lists)),
    ] {
        if !names.is_empty() {
            cx.note(format!("{what}: {}", list(&names)));
        }
    }
    Ok(Joined { groups: groups.into_iter().collect(), axes, is_used })
}

fn attributes_of(cx: &Context<'_>, axes: &Axes, scope: &Scope) -> Merged {
    if attributes::are_alike(scope.attributes.iter().map(|(_, own)| own)) {
        let attributes = scope.attributes.first().map(|(_, own)| own.clone()).unwrap_or_default();
        return Merged { attributes, ..Merged::default() };
    }
    let owners: Vec<_> = scope.attributes.iter().map(|(input, own)| (*input, own)).collect();
    attributes::merge(&attributes::listings(cx, axes, &[]), &owners, &|_| false, |_| ())
}
