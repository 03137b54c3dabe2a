//! Sorts inputs by the joined variables that they hold, which tells a series from a merge.

use std::collections::{BTreeSet, HashMap};

use crate::Missing;
use crate::context::Context;
use crate::join::per_file::FILE;
use crate::report::Cause;
use crate::table::Table;

pub(crate) const MISSING: &str =
    "--missing fill keeps it, with missing values in any gap, and --missing drop leaves it out";

pub(crate) struct Kinds {
    /// For each input, a number that it shares with those holding the same joined variables.
    pub(crate) kind: Vec<usize>,
    /// For each input, a number that it shares with all that its data variables link it to.
    pub(crate) series: Vec<usize>,
    /// The joined data variables of each kind.
    data: Vec<BTreeSet<usize>>,
}

impl Kinds {
    pub(crate) fn new(cx: &Context<'_>, table: &Table, joined: &[String]) -> Self {
        let mut held = vec![Vec::new(); cx.files.len()];
        for (index, variable) in table.variables.iter().enumerate() {
            if variable.has_any(joined) {
                variable.parts.iter().for_each(|part| held[part.input].push(index));
            }
        }
        let auxiliaries = table.auxiliaries();
        let (mut known, mut data) = (HashMap::new(), Vec::<BTreeSet<usize>>::new());
        let mut kind = Vec::new();
        for (input, variables) in held.iter().enumerate() {
            let like_last = kind.last().copied().filter(|_| held[input - 1] == *variables);
            kind.push(like_last.unwrap_or_else(|| {
                *known.entry(variables).or_insert_with(|| {
                    data.push(variables.iter().copied().filter(|v| !auxiliaries[*v]).collect());
                    data.len() - 1
                })
            }));
        }
        let series = connected(&data);
        Self { series: kind.iter().map(|kind| series[*kind]).collect(), kind, data }
    }

    /// Deals with the variables that are not joined, and that some inputs of a series lack.
    pub(crate) fn check_static(&self, cx: &Context<'_>, table: &mut Table, joined: &[String]) {
        let partial = table.variables.iter_mut().filter(|v| v.parts.len() < self.kind.len());
        for variable in partial.filter(|v| !v.has_any(joined) && !v.has_any(&[FILE.into()])) {
            // An earlier combination may have it from a file of static fields.
            let mut holders: Vec<usize> = variable.parts.iter().map(|part| part.input).collect();
            holders.retain(|i| !cx.files[*i].is_combined() && !self.data[self.kind[*i]].is_empty());
            let kinds: BTreeSet<usize> = holders.iter().map(|input| self.kind[*input]).collect();
            let lacks = |input: &usize| {
                let own = &self.data[self.kind[*input]];
                variable.part(*input).is_none()
                    && kinds.iter().any(|k| self.data[*k].is_subset(own))
            };
            let lacking: Vec<usize> = (0..self.kind.len()).filter(lacks).collect();
            if lacking.is_empty() || cx.assumes_same(variable) {
                continue;
            }
            let detail =
                format!("it is in {}, but not in {}", cx.name(holders[0]), cx.names(&lacking));
            match cx.options.missing {
                Missing::Error => cx.report.add(Cause::Missing, &variable.path, detail, MISSING),
                Missing::Fill => {}
                Missing::Drop => {
                    cx.note(&format!("{} is left out: {detail}", variable.path));
                    variable.parts.clear();
                }
            }
        }
    }
}

/// For each of `sets`, the first of those that it is linked to by shared members.
pub(crate) fn connected(sets: &[BTreeSet<usize>]) -> Vec<usize> {
    let count = sets.len();
    let mut leader: Vec<usize> = (0..count).collect();
    let root = |leader: &[usize], mut set: usize| {
        while leader[set] != set {
            set = leader[set];
        }
        set
    };
    let mut first_holder = HashMap::new();
    for (set, members) in sets.iter().enumerate() {
        for member in members {
            let (a, b) =
                (root(&leader, *first_holder.entry(member).or_insert(set)), root(&leader, set));
            leader[a.max(b)] = a.min(b);
        }
    }
    (0..count).map(|set| root(&leader, set)).collect()
}
