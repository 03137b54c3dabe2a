//! The joined dimensions, and where each input lies along them.

mod axis;
mod placement;

pub(crate) use self::axis::{Axis, Cells};
pub(crate) use self::placement::Placement;
use crate::ids::{AxisId, ById, InputId, PerInput, ScopeId};
use crate::table::{Table, Variable};

pub(crate) struct Axes {
    pub(crate) all: ById<AxisId, Axis>,
    /// For each input, its place when all are sorted by where they start.
    pub(crate) rank: PerInput<usize>,
}

impl Axes {
    /// Each joined dimension of `variable`: its position there, and its axis.
    pub(crate) fn of(&self, table: &Table, variable: &Variable) -> Vec<(usize, AxisId)> {
        let dimensions = variable.dimensions().iter().enumerate();
        dimensions
            .filter_map(|(at, name)| Some((at, self.seen_from(table, variable.scope, name)?)))
            .collect()
    }

    /// The axis that `name` means in `scope`.
    pub(crate) fn seen_from(&self, table: &Table, scope: ScopeId, name: &str) -> Option<AxisId> {
        self.defined_in(table.definer(scope, name), name)
    }

    /// The axis `name` that `scope` itself defines.
    pub(crate) fn defined_in(&self, scope: ScopeId, name: &str) -> Option<AxisId> {
        let is_it = |axis: &Axis| axis.name == name && axis.scopes().any(|own| own == scope);
        self.all.entries().find(|(_, axis)| is_it(axis)).map(|(id, _)| id)
    }

    /// The inputs that have the axis, by where they start along it.
    pub(crate) fn inputs_along(&self, axis: AxisId) -> Vec<InputId> {
        let placement = &self.all[axis].placement;
        let mut inputs: Vec<_> =
            self.rank.ids().filter(|i| placement.start(*i).is_some()).collect();
        inputs.sort_by_key(|input| placement.start(*input));
        inputs
    }

    /// All the inputs, by where they start.
    pub(crate) fn inputs_in_order(&self) -> Vec<InputId> {
        let mut inputs: Vec<InputId> = self.rank.ids().collect();
        let starts = |input: InputId| self.all.iter().map(move |axis| axis.placement.start(input));
        inputs.sort_by(|a, b| starts(*a).cmp(starts(*b)));
        inputs
    }

    /// The axes that variables link `axis` to, itself among them.
    pub(crate) fn mosaic(&self, axis: AxisId) -> Vec<AxisId> {
        self.all.ids().filter(|other| self.all[*other].mosaic == self.all[axis].mosaic).collect()
    }

    /// Each mosaic, once.
    pub(crate) fn mosaics(&self) -> Vec<Vec<AxisId>> {
        let firsts = self.all.ids().filter(|axis| self.all[*axis].mosaic == *axis);
        firsts.map(|first| self.mosaic(first)).collect()
    }

    pub(crate) fn each(&self, ids: impl IntoIterator<Item = AxisId>) -> Vec<&Axis> {
        ids.into_iter().map(|id| &self.all[id]).collect()
    }
}
