//! Sorts inputs by the joined variables that they hold, which tells a series from a merge.

use std::collections::{BTreeSet, HashMap};

use crate::blame::blame_either;
use crate::context::Context;
use crate::ids::{ById, Id, InputId, KindId, PerInput, VariableId};
use crate::options::Missing;
use crate::report::{Cause, fill_or_drop};
use crate::table::{FILE, Table};

pub(crate) struct Kinds {
    /// For each input, the kind that it shares with those holding the same joined variables.
    pub(crate) kind: PerInput<KindId>,
    /// For each input, the first of the kinds that its data variables link it to.
    pub(crate) series: PerInput<KindId>,
    /// The joined data variables of each kind.
    data: ById<KindId, BTreeSet<VariableId>>,
}

impl Kinds {
    pub(super) fn new(cx: &Context<'_>, table: &Table, joined: &[String]) -> Self {
        let mut held = cx.inputs.map(|_| Vec::new());
        for (id, variable) in table.live().filter(|(_, variable)| variable.has_any(joined)) {
            variable.holders().for_each(|input| held[input].push(id));
        }
        let auxiliaries = table.auxiliaries();
        let (mut known, mut data, mut last) = (HashMap::new(), ById::default(), None);
        let kind_of = |variables| {
            let like_last = last.filter(|(before, _)| *before == variables).map(|(_, kind)| kind);
            let kind = like_last.unwrap_or_else(|| {
                let own = Vec::as_slice(variables).iter().copied().filter(|it| !auxiliaries[*it]);
                *known.entry(variables).or_insert_with(|| data.push(own.collect()))
            });
            last = Some((variables, kind));
            kind
        };
        let kind: PerInput<KindId> = held.iter().map(kind_of).collect();
        let series = connected(&data);
        Self { series: kind.map(|kind| series[*kind]), kind, data }
    }

    /// Whether `input` holds every joined data variable that `other` does.
    pub(crate) fn covers(&self, input: InputId, other: InputId) -> bool {
        let (own, other) = (self.kind[input], self.kind[other]);
        own == other || self.data[other].is_subset(&self.data[own])
    }

    /// Deals with the variables that are not joined, and that some inputs of a series lack.
    pub(super) fn check_static(&self, cx: &Context<'_>, table: &mut Table, joined: &[String]) {
        let partial = table.variables.iter_mut().filter(|v| v.parts.len() < self.kind.len());
        for variable in partial.filter(|v| !v.has_any(joined) && !v.has(FILE)) {
            // An earlier combination may have it from a file of static fields.
            let mut holders: Vec<InputId> = variable.holders().collect();
            holders
                .retain(|i| !cx.inputs[*i].is_combined() && !self.data[self.kind[*i]].is_empty());
            let kinds: BTreeSet<KindId> = holders.iter().map(|input| self.kind[*input]).collect();
            let lacks = |input: &InputId| {
                let own = &self.data[self.kind[*input]];
                variable.part(*input).is_none()
                    && kinds.iter().any(|k| self.data[*k].is_subset(own))
            };
            let lacking: Vec<InputId> = self.kind.ids().filter(lacks).collect();
            if lacking.is_empty() || cx.assumes_same(variable) {
                continue;
            }
            let detail =
                format!("it is in {}, but not in {}", cx.names(&holders), cx.names(&lacking));
            match cx.options.missing {
                Missing::Error => {
                    let finding = blame_either(cx, detail, &holders, &lacking);
                    cx.report.add(Cause::Missing, &variable.path, finding, fill_or_drop());
                }
                Missing::Fill => {}
                Missing::Drop => {
                    cx.note(format!("{} is left out: {detail}", variable.path));
                    variable.parts.clear();
                }
            }
        }
    }
}

/// For each of `sets`, the first of those that it is linked to by shared members.
pub(crate) fn connected<I: Id + Ord>(sets: &ById<I, BTreeSet<VariableId>>) -> ById<I, I> {
    let mut leader: ById<I, I> = sets.ids().collect();
    let root = |leader: &ById<I, I>, mut set: I| {
        while leader[set] != set {
            set = leader[set];
        }
        set
    };
    let mut first_holder = HashMap::new();
    for (set, members) in sets.entries() {
        for member in members {
            let first = *first_holder.entry(member).or_insert(set);
            let (a, b) = (root(&leader, first), root(&leader, set));
            leader[a.max(b)] = a.min(b);
        }
    }
    sets.ids().map(|set| root(&leader, set)).collect()
}
