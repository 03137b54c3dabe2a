//! One variable to join, with what the table knew of it.

use hdfref_cf::Clock;

use crate::axes::Axes;
use crate::ids::AxisId;
use crate::table::{Table, Variable};

pub(super) struct Task {
    pub(super) variable: Variable,
    /// The position and the axis of each of its joined dimensions.
    pub(super) joints: Vec<(usize, AxisId)>,
    pub(super) is_auxiliary: bool,
    /// What it counts on, if it holds times or their bounds.
    pub(super) clock: Option<Clock>,
    /// Whether its values gave an axis its order, so that inputs agree wherever they meet.
    pub(super) gave_order: bool,
    /// The old name and the new, if just the inputs that lack it have another variable like it.
    pub(super) renaming: Option<[String; 2]>,
}

impl Task {
    /// Takes the variables out of `table`.
    pub(super) fn all(table: &mut Table, axes: &Axes) -> Vec<Self> {
        let mut clocks = table.variables.map(Variable::clock);
        for id in clocks.ids() {
            table.bounds_of(id).into_iter().for_each(|it| clocks[it] = clocks[it].or(clocks[id]));
        }
        let auxiliaries = table.auxiliaries();
        let most = table.variables.iter().map(|it| it.parts.len()).max().unwrap_or(0);
        let mut partial: Vec<&Variable> = table.live().map(|(_, variable)| variable).collect();
        partial.retain(|variable| variable.parts.len() < most);
        let task = |(id, variable): (_, &Variable)| {
            let mut sorted = axes.all.iter().filter(|axis| !axis.placement.labels.is_empty());
            let task = Self {
                variable: Variable::default(),
                joints: axes.of(table, variable),
                is_auxiliary: auxiliaries[id],
                clock: clocks[id],
                gave_order: sorted.any(|axis| axis.coordinate == Some(id)),
                renaming: partial.iter().find_map(|other| renaming(variable, other, most)),
            };
            (id, task)
        };
        let tasks: Vec<_> = table.live().map(task).collect();
        let take = |(id, task)| Self { variable: std::mem::take(&mut table.variables[id]), ..task };
        tasks.into_iter().map(take).collect()
    }

    /// Whether it has every axis of its mosaic. Only over such a variable are inputs rivals.
    pub(super) fn spans_mosaic(&self, axes: &Axes) -> bool {
        let is_own = |axis: AxisId| self.joints.iter().any(|(_, own)| *own == axis);
        self.joints.first().is_some_and(|(_, first)| axes.mosaic(*first).into_iter().all(is_own))
    }
}

/// The rarer name and then the other, if each of `count` inputs has one of two like variables.
fn renaming(a: &Variable, b: &Variable, count: usize) -> Option<[String; 2]> {
    let alike = a.parts.len().saturating_add(b.parts.len()) == count
        && (a.scope, a.dimensions()) == (b.scope, b.dimensions())
        && a.holders().all(|input| b.part(input).is_none());
    let mut both = [a, b];
    both.sort_by_key(|it| (it.parts.len(), it.holders().next()));
    alike.then(|| both.map(|variable| variable.name.clone()))
}
