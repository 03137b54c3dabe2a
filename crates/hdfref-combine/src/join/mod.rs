//! Builds the result out of the table and the places of the inputs.

mod attributes;
pub(crate) mod per_file;
mod place;
pub(crate) mod ragged;
mod variable;

use std::collections::BTreeSet;

use hdfref_core::{Locate, Result};
use hdfref_model::{Dimension, Group};

use self::variable::{Outcome, Task};
use crate::context::{Context, WINDOW};
use crate::layout::Axes;
use crate::prepare::kinds::Kinds;
use crate::report::list;
use crate::table::{Table, Variable};
use hdfref_cf::time::Clock;

/// The groups of the result. They are whole only if the report stays empty.
pub(crate) async fn groups(
    cx: &Context<'_>,
    mut table: Table,
    axes: &Axes,
    kinds: &Kinds,
) -> Result<Vec<Group>> {
    let tasks = tasks(&mut table, axes);
    let join = async |task: Task| {
        let (scope, path) = (task.variable.scope, task.variable.path.clone());
        let outcome = variable::join(cx, axes, kinds, task).await.in_object(&path)?;
        Ok((scope, path, outcome))
    };
    let outcomes = cx.job.workers.try_join(WINDOW, tasks.into_iter().map(join)).await?;

    for axis in &axes.all {
        let dimension =
            Dimension { name: axis.name.clone(), length: axis.layout.length(), unlimited: false };
        axis.scopes.iter().for_each(|scope| table.scopes[*scope].resize(dimension.clone()));
    }
    let (mut groups, mut lost, mut dropped) = (Vec::new(), Vec::new(), Vec::new());
    for scope in &mut table.scopes {
        let owners: Vec<_> = scope.attributes.iter().map(|(input, own)| (*input, own)).collect();
        let merged = attributes::merge(axes, &owners, &|_| false);
        lost.extend(merged.lost.iter().map(|name| scope.path_of(name)));
        let (path, dimensions) = (scope.path.clone(), std::mem::take(&mut scope.dimensions));
        groups.push(Group { path, attributes: merged.attributes, dimensions, arrays: Vec::new() });
    }
    for (scope, path, outcome) in outcomes {
        match outcome {
            Outcome::Joined(array, names) => {
                lost.extend(names.iter().map(|name| format!("{path}/{name}")));
                groups[scope].arrays.push(array);
            }
            Outcome::Dropped => dropped.push(path),
            Outcome::Conflict => {}
        }
    }
    if !dropped.is_empty() {
        cx.note(&format!("left out for not covering the whole result: {}", list(&dropped)));
    }
    if !lost.is_empty() {
        cx.note(&format!(
            "attributes that are not true of all inputs are left out: {}",
            list(&lost)
        ));
    }
    let listed = groups
        .iter()
        .flat_map(|group| group.arrays.iter().map(|a| &a.attributes).chain([&group.attributes]));
    let listed: BTreeSet<&str> = listed.flat_map(|set| attributes::listed(axes, set)).collect();
    if !listed.is_empty() {
        cx.note(&format!(
            "attributes that differ are kept as lists: {}",
            list(&Vec::from_iter(listed))
        ));
    }
    Ok(groups)
}

/// Takes the variables out of `table`.
fn tasks(table: &mut Table, axes: &Axes) -> Vec<Task> {
    let joints: Vec<_> = table.variables.iter().map(|variable| axes.of(table, variable)).collect();
    let own_clock = |variable: &Variable| Clock::of(&variable.parts.first()?.array.attributes);
    let mut clocks: Vec<_> = table.variables.iter().map(own_clock).collect();
    for index in 0..clocks.len() {
        table
            .bounds_of(index)
            .into_iter()
            .for_each(|bounds| clocks[bounds] = clocks[bounds].or(clocks[index]));
    }
    let known = joints.into_iter().zip(table.auxiliaries()).enumerate();
    let task = |(variable, (index, (joints, is_auxiliary)))| {
        let gave_order =
            axes.all.iter().any(|a| a.coordinate == Some(index) && !a.layout.labels.is_empty());
        Task { variable, joints, is_auxiliary, clock: clocks[index], gave_order }
    };
    let tasks = std::mem::take(&mut table.variables).into_iter().zip(known).map(task);
    tasks.filter(|task| !task.variable.parts.is_empty()).collect()
}
