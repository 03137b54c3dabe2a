//! Gives variables a joined dimension that their input has, but they lack.
//!
//! A variable gains it if it has it in other inputs. And where each input is a single step that its
//! fields do not mention, those gain it that differ between inputs.

use std::collections::BTreeSet;

use hdfref_core::Result;

use crate::context::{Context, MOST_ELEMENTS};
use crate::ids::{ById, PerInput, ScopeId, VariableId};
use crate::table::{Part, Recent, Table, Variable};
use crate::values::compare::vary;
use crate::values::keys;
use crate::words::list;

/// A joined dimension, as one group defines it.
struct Spreading<'a> {
    name: &'a str,
    scope: ScopeId,
    lengths: PerInput<Option<u64>>,
    /// The variables that see it.
    variables: Vec<VariableId>,
}

/// `joined` are the joined dimensions that are not new.
pub(super) async fn spread(cx: &Context<'_>, table: &mut Table, joined: &[String]) -> Result<()> {
    let mut targets = targets(cx, table, joined);
    targets.sort_by_key(|target| target.name != "time");
    let auxiliaries = table.auxiliaries();
    let lone: Vec<_> = targets.iter().filter(|it| it.is_lone(cx, table, &auxiliaries)).collect();
    let mut others = joined.to_vec();
    others.retain(|name| lone.iter().all(|target| target.name != name));

    let (mut gains, mut steps) = (Vec::new(), cx.inputs.map(|_| Vec::new()));
    for target in lone {
        // Coordinates that change together, such as a time and its forecast's start, are one step.
        let is_told_apart = |id: VariableId| {
            let mut seen = BTreeSet::new();
            table.variables[id].holders().all(|it| !steps[it].is_empty() && seen.insert(&steps[it]))
        };
        let mut varying = target.varying(cx, table, &auxiliaries, &others).await?;
        varying.retain(|id| !is_told_apart(*id));
        if !varying.is_empty() {
            let paths = Vec::from_iter(varying.iter().map(|id| &table.variables[*id].path));
            let name = target.name;
            cx.note(format!("{name}: the fields that differ gain it: {}", list(&paths)));
        }
        gains.extend(varying.into_iter().map(|id| (target, id)));
        if let Some(id) = table.find(target.scope, target.name).filter(|_| joined.len() > 1) {
            let parts = &table.variables[id].parts;
            let firsts = parts.iter().zip(keys::first(cx, parts).await?);
            firsts.for_each(|(part, key)| steps[part.input].push(key));
        }
    }
    for target in &targets {
        let is_mixed = |id: &&VariableId| target.is_in_only_some(&table.variables[**id]);
        gains.extend(target.variables.iter().filter(is_mixed).map(|id| (target, *id)));
    }
    for (target, id) in gains.into_iter().rev() {
        target.give_to(cx, &mut table.variables[id]).await?;
    }
    Ok(())
}

fn targets<'a>(cx: &Context<'_>, table: &Table, joined: &'a [String]) -> Vec<Spreading<'a>> {
    let mut targets = Vec::new();
    for name in joined {
        let mut seeing = table.scopes.map(|_| Vec::new());
        table.live().for_each(|(id, it)| seeing[table.definer(it.scope, name)].push(id));
        for (scope, variables) in table.scopes.ids().zip(seeing) {
            if table.scopes[scope].defines(name) {
                let mut lengths = cx.inputs.map(|_| None);
                for part in variables.iter().flat_map(|id| &table.variables[*id].parts) {
                    lengths[part.input] = lengths[part.input].or_else(|| part.length(name));
                }
                targets.push(Spreading { name, scope, lengths, variables });
            }
        }
    }
    targets
}

impl Spreading<'_> {
    /// The parts of data variables in the inputs that are single files.
    fn data<'t>(
        &self,
        cx: &Context<'_>,
        table: &'t Table,
        auxiliaries: &ById<VariableId, bool>,
    ) -> impl Iterator<Item = &'t Part> {
        let data = self.variables.iter().filter(|id| !auxiliaries[**id]);
        let parts = data.flat_map(|id| &table.variables[*id].parts);
        parts.filter(|part| !cx.inputs[part.input].is_combined())
    }

    /// Whether each file has one labelled step of it, and no field lies along it.
    fn is_lone(
        &self,
        cx: &Context<'_>,
        table: &Table,
        auxiliaries: &ById<VariableId, bool>,
    ) -> bool {
        let is_single = |(input, length): (_, &Option<u64>)| {
            cx.inputs[input].is_combined() || length.is_none_or(|length| length == 1)
        };
        let is_field = |part: &Part| {
            let rank = part.array.shape.len().saturating_sub(part.is_characters().into());
            rank > 1 && part.length(self.name).is_some()
        };
        table.find(self.scope, self.name).is_some_and(|id| table.variables[id].is_coordinate())
            && self.lengths.entries().all(is_single)
            && !self.data(cx, table, auxiliaries).any(is_field)
    }

    /// The data variables that lack it and differ between inputs. `others` are joined too.
    async fn varying(
        &self,
        cx: &Context<'_>,
        table: &Table,
        auxiliaries: &ById<VariableId, bool>,
        others: &[String],
    ) -> Result<Vec<VariableId>> {
        // With data of its own it is a table, which scalars and other tables are no part of.
        let is_table = self.data(cx, table, auxiliaries).any(|it| it.length(self.name).is_some());
        let mut varying = Vec::new();
        for &id in self.variables.iter().filter(|id| !auxiliaries[**id]) {
            let variable = &table.variables[id];
            let is_apart = variable.dimensions().is_empty() || variable.has_any(others);
            let is_decided = variable.is_per_file || cx.assumes_same(variable);
            if variable.has(self.name) || is_decided || (is_table && is_apart) {
                continue;
            }
            let mut parts: Vec<&Part> = variable.parts.iter().collect();
            parts.retain(|part| self.lengths[part.input].is_some());
            if vary(cx, &parts).await? {
                varying.push(id);
            }
        }
        Ok(varying)
    }

    /// Whether parts of `variable` lack it, and nothing else that the others have.
    fn is_in_only_some(&self, variable: &Variable) -> bool {
        let has_it = |part: &&Part| part.length(self.name).is_some();
        let Some(example) = variable.parts.iter().find(has_it) else { return false };
        let mut lacking = variable.parts.iter().filter(|part| !has_it(part)).peekable();
        let fits = |part: &Part| {
            let others = example.array.dimensions.iter().filter(|name| *name != self.name);
            others.eq(&part.array.dimensions)
        };
        variable.name != self.name && lacking.peek().is_some() && lacking.all(fits)
    }

    async fn give_to(&self, cx: &Context<'_>, variable: &mut Variable) -> Result<()> {
        let recent = &mut Recent::default();
        for part in variable.parts.iter_mut().filter(|part| part.length(self.name).is_none()) {
            let Some(length) = self.lengths[part.input].filter(|it| *it > 0) else { continue };
            let is_scalar = part.array.shape.is_empty();
            part.gain(self.name, recent);
            if is_scalar && (2..=MOST_ELEMENTS).contains(&length) {
                let values = cx.read_whole(part).await?.repeated(&[length])?;
                part.array.shape = vec![length];
                part.replace(values);
            } else if length > 1 {
                part.repeat(length)?;
            }
        }
        // An input without steps has no values along it.
        variable.parts.retain(|part| self.lengths[part.input] != Some(0));
        Ok(())
    }
}
