//! Gives each dimension that is not joined one length.

use std::collections::BTreeMap;

use hdfref_core::{Result, Setting};

use crate::blame::vote;
use crate::context::Context;
use crate::ids::{InputId, ScopeId, VariableId};
use crate::options::Missing;
use crate::report::{Cause, Each, WayOut, way_out};
use crate::table::{Table, Variable};
use crate::values::meaning;
use crate::values::unify::unify;
use crate::words::{and_more, list};

/// Variables that a conflict names as examples.
const EXAMPLES: usize = 3;

/// A dimension that is not joined, with each variable on it and the position there.
struct Uses {
    scope: ScopeId,
    name: String,
    axes: Vec<(VariableId, usize)>,
}

/// Gives the inputs that it has reported as odd. `free` are the dimensions whose lengths may differ.
pub(super) async fn reconcile(
    cx: &Context<'_>,
    table: &mut Table,
    free: &[String],
) -> Result<Vec<InputId>> {
    let (mut odd, mut unfit) = (Vec::new(), Vec::new());
    for uses in uses(table, free) {
        let longest = uses.lengths(table).map(|(_, length)| length).max().unwrap_or(0);
        table.scopes[uses.scope].resize(&uses.name, longest);
        if uses.lengths(table).all(|(_, length)| length == longest) {
            continue;
        }
        let can_pad = uses.can_pad(table, free);
        if can_pad && cx.options.missing == Missing::Fill {
            for (id, position) in &uses.axes {
                pad(cx, &mut table.variables[*id], *position, longest).await?;
            }
            cx.note(format!("{}: shorter inputs are padded to {longest} steps", uses.name));
            continue;
        }
        let blamed = uses.report(cx, table, free, can_pad);
        if blamed.is_empty() {
            unfit.extend(uses.axes);
        }
        odd.extend(blamed);
    }
    unfit.into_iter().for_each(|(id, _)| table.variables[id].parts.clear());
    Ok(odd)
}

fn uses(table: &Table, free: &[String]) -> Vec<Uses> {
    let mut dimensions: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (id, variable) in table.live() {
        let fixed = variable.dimensions().iter().enumerate().filter(|it| !free.contains(it.1));
        for (position, name) in fixed {
            let key = (table.definer(variable.scope, name), name);
            dimensions.entry(key).or_default().push((id, position));
        }
    }
    let each = dimensions.into_iter();
    each.map(|((scope, name), axes)| Uses { scope, name: name.clone(), axes }).collect()
}

impl Uses {
    /// Its length in each part.
    fn lengths(&self, table: &Table) -> impl Iterator<Item = (InputId, u64)> {
        self.axes.iter().flat_map(|(id, position)| {
            let parts = table.variables[*id].parts.iter();
            parts.filter_map(|part| Some((part.input, *part.array.shape.get(*position)?)))
        })
    }

    /// Whether its steps mean nothing across inputs: no variable on it is shared by them.
    fn can_pad(&self, table: &Table, free: &[String]) -> bool {
        self.axes.iter().all(|(id, _)| table.variables[*id].has_any(free))
    }

    fn report(
        &self,
        cx: &Context<'_>,
        table: &Table,
        free: &[String],
        can_pad: bool,
    ) -> Vec<InputId> {
        let mut lengths: Vec<(InputId, u64)> = self.lengths(table).collect();
        lengths.sort_unstable();
        lengths.dedup();
        let votes = lengths.iter().copied();
        let Some((_, mut finding)) = vote(cx, votes, |a, b| a == b, |it| it.to_string()) else {
            return Vec::new();
        };
        let mut users: Vec<&Variable> = self.axes.iter().map(|it| &table.variables[it.0]).collect();
        users.sort_by_key(|variable| variable.has_any(free));
        let paths = Vec::from_iter(users.iter().take(EXAMPLES).map(|variable| &variable.path));
        let more = and_more(users.len(), EXAMPLES, "variable");
        finding.detail.push_str(&format!("; it is a dimension of {}{more}", list(&paths)));
        let odd = finding.odd_inputs();
        cx.report.add(Cause::Lengths, &self.name, finding, way_out(can_pad));
        odd
    }
}

fn way_out(can_pad: bool) -> WayOut {
    let join =
        way_out!["add ", Each("concat"), ", or ", Setting::named("drop"), " the variables on it"];
    match can_pad {
        true => way_out![Setting::text("missing", "fill"), " pads the shorter inputs; else ", join],
        false => way_out![join, "; ", Setting::named("tree"), " keeps other grids apart"],
    }
}

/// Lengthens the parts of `variable` along the axis at `position`, with missing values.
async fn pad(
    cx: &Context<'_>,
    variable: &mut Variable,
    position: usize,
    length: u64,
) -> Result<()> {
    meaning::check(cx, variable);
    let Some(unified) = unify(cx, variable, true).await? else {
        variable.parts.clear();
        return Ok(());
    };
    for part in &mut variable.parts {
        unified.apply(&mut part.array);
        unified.fill.iter().for_each(|fill| part.pad(position, length, fill));
    }
    Ok(())
}
