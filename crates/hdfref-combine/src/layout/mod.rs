//! Decides where each input goes along each joined dimension.

mod axis;
mod duplicates;
pub(crate) mod keys;
mod sequence;
mod sorted;

use std::collections::{BTreeSet, HashMap};

use hdfref_core::{Error, ErrorKind, Result};

pub(crate) use self::axis::{Axis, Cells, Layout, Run};
use crate::context::Context;
use crate::prepare::kinds::{Kinds, connected};
use crate::prepare::stack::{Tiles, is_marked};
use crate::table::{Table, Variable};

/// All the joined dimensions.
pub(crate) struct Axes {
    pub(crate) all: Vec<Axis>,
    /// For each input, its place when all are sorted by where they start.
    pub(crate) rank: Vec<usize>,
}

impl Axes {
    /// Each joined dimension of `variable`: its position there, and its axis.
    pub(crate) fn of(&self, table: &Table, variable: &Variable) -> Vec<(usize, usize)> {
        let dimensions = variable.dimensions().iter().enumerate();
        dimensions
            .filter_map(|(at, name)| Some((at, self.seen_from(table, variable.scope, name)?)))
            .collect()
    }

    /// The axis that `name` means in `scope`.
    pub(crate) fn seen_from(&self, table: &Table, scope: usize, name: &str) -> Option<usize> {
        let home = table.home(scope, name);
        self.all.iter().position(|axis| axis.name == name && axis.scopes.contains(&home))
    }

    /// The inputs that have the axis, by where they start along it.
    pub(crate) fn inputs_along(&self, axis: usize) -> Vec<usize> {
        let layout = &self.all[axis].layout;
        let mut inputs: Vec<usize> =
            (0..self.rank.len()).filter(|i| layout.start(*i).is_some()).collect();
        inputs.sort_by_key(|input| layout.start(*input));
        inputs
    }

    /// All the inputs, by where they start.
    pub(crate) fn inputs_in_order(&self) -> Vec<usize> {
        let mut inputs: Vec<usize> = (0..self.rank.len()).collect();
        let starts = |input: usize| self.all.iter().map(move |axis| axis.layout.start(input));
        inputs.sort_by(|a, b| starts(*a).cmp(starts(*b)));
        inputs
    }

    /// The axes that make up `mosaic`.
    pub(crate) fn mosaic(&self, mosaic: usize) -> Vec<usize> {
        (0..self.all.len()).filter(|axis| self.all[*axis].mosaic == mosaic).collect()
    }
}

/// What laying out an axis looks at.
struct Setting<'a> {
    cx: &'a Context<'a>,
    table: &'a Table,
    kinds: &'a Kinds,
    tiles: &'a Tiles,
}

/// Finds the axes that the names in `joined` stand for, and places every input along them.
pub(crate) async fn lay_out(
    cx: &Context<'_>,
    table: &Table,
    joined: &[String],
    kinds: &Kinds,
    tiles: &Tiles,
) -> Result<Axes> {
    let setting = Setting { cx, table, kinds, tiles };
    let mut axes = find_axes(cx, table, joined)?;
    let has_labels = |axis: &Axis| axis.coordinate.is_some() || tiles.contains_key(&axis.name);
    let mut mosaics: Vec<Vec<usize>> =
        (0..axes.all.len()).map(|first| axes.mosaic(first)).collect();
    mosaics.retain(|members| !members.is_empty());
    // An axis without labels may follow another, which must be laid out by then.
    mosaics.sort_by_key(|members| {
        let follows = |axis: &usize| sequence::guide(table, &axes, *axis).is_some();
        members.iter().any(follows)
    });
    for mut members in mosaics {
        // The lead is laid out last, lane by lane: it is the one that order and overlap apply to.
        members.rotate_left(1);
        members.sort_by_key(|axis| !has_labels(&axes.all[*axis]));
        for (done, &axis) in members.iter().enumerate() {
            let others: Vec<&Axis> =
                members[..done].iter().map(|other| &axes.all[*other]).collect();
            let is_lead = done + 1 == members.len();
            let labelled = has_labels(&axes.all[axis]);
            if !labelled && !is_lead {
                sequence::report_ambiguity(cx, &axes.all[axis], &axes.all[members[done + 1]]);
                cx.report.check()?;
            }
            axes.all[axis].layout = if labelled && !(is_lead && cx.options.order_by.is_some()) {
                sorted::lay_out(&setting, &axes.all[axis], is_lead.then_some(Cells(&others)))
                    .await?
            } else {
                sequence::lay_out(&setting, &axes, axis, Cells(&others)).await?
            };
        }
        members.sort_unstable();
        let members: Vec<&Axis> = members.iter().map(|axis| &axes.all[*axis]).collect();
        duplicates::check(&setting, Cells(&members)).await?;
    }
    axes.inputs_in_order()
        .into_iter()
        .enumerate()
        .for_each(|(rank, input)| axes.rank[input] = rank);
    Ok(axes)
}

fn find_axes(cx: &Context<'_>, table: &Table, joined: &[String]) -> Result<Axes> {
    let mut axes = Axes { all: Vec::new(), rank: vec![0; cx.files.len()] };
    for name in joined {
        let mut found: Vec<Axis> = axes_named(cx, table, name)?.into_values().collect();
        found.sort_by_key(|axis| axis.scopes[0]);
        for axis in found {
            // A group that repeats a dimension of its parent, but not its coordinate, means the same.
            let above = table.ancestry(axis.scopes[0]).skip(1).find_map(|at| {
                axes.all.iter().position(|known| known.name == *name && known.scopes.contains(&at))
            });
            match above.filter(|above| {
                axis.coordinate.is_none() && axes.all[*above].lengths == axis.lengths
            }) {
                Some(above) => axes.all[above].scopes.extend(axis.scopes),
                None => axes.all.push(axis),
            }
        }
    }
    let mut users = vec![BTreeSet::new(); axes.all.len()];
    for (index, variable) in table.variables.iter().enumerate() {
        axes.of(table, variable).into_iter().for_each(|(_, axis)| users[axis].extend([index]));
    }
    axes.all.iter_mut().zip(connected(&users)).for_each(|(axis, mosaic)| axis.mosaic = mosaic);
    Ok(axes)
}

/// The dimensions called `name`, by the group that defines them.
fn axes_named(cx: &Context<'_>, table: &Table, name: &str) -> Result<HashMap<usize, Axis>> {
    let mut axes = HashMap::new();
    for (index, variable) in table.variables.iter().enumerate() {
        for (position, _) in
            variable.dimensions().iter().enumerate().filter(|(_, own)| *own == name)
        {
            let home = table.home(variable.scope, name);
            let axis = axes.entry(home).or_insert_with(|| Axis {
                name: name.into(),
                scopes: vec![home],
                lengths: vec![None; cx.files.len()],
                ..Axis::default()
            });
            let is_higher = |known: usize| variable.scope < table.variables[known].scope;
            if variable.name == name
                && variable.parts[0].is_coordinate()
                && axis.coordinate.is_none_or(is_higher)
            {
                axis.coordinate = Some(index);
                axis.is_new = variable.parts.iter().any(is_marked);
            }
            for part in &variable.parts {
                let length = part.array.shape[position];
                let known = *axis.lengths[part.input].get_or_insert(length);
                if known != length {
                    let cause =
                        format!("it has {length} steps along {name}, and others have {known}");
                    let error = Error::new(ErrorKind::Conflict, cause).in_file(cx.name(part.input));
                    return Err(error
                        .in_object(&variable.path)
                        .with_remedy("leave it out with --drop"));
                }
            }
        }
    }
    Ok(axes)
}
