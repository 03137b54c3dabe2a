//! The inputs turned on their side: for each group and variable, what each input holds of it.

mod part;
mod variable;

use std::collections::{HashMap, HashSet};

use hdfref_cf::links::{BOUNDS, is_grid_mapping};
use hdfref_model::{Attributes, Dimension};

pub(crate) use self::part::{Part, Recent};
pub(crate) use self::variable::Variable;
use self::variable::distinct;
use crate::ids::{ById, InputId, ScopeId, VariableId};

/// The dimension, and its coordinate, along which values are kept for each file.
pub(crate) const FILE: &str = "file";
/// How the names begin that the dimensions of plain HDF5 are given.
pub(crate) const MADE_UP: &str = "phony_dim_";

#[derive(Default)]
pub(crate) struct Table {
    pub(crate) scopes: ById<ScopeId, Scope>,
    pub(crate) variables: ById<VariableId, Variable>,
}

/// A group that at least one input has.
#[derive(Default)]
pub(crate) struct Scope {
    pub(crate) path: String,
    pub(crate) parent: Option<ScopeId>,
    /// Each input that has it, and its attributes there.
    pub(crate) attributes: Vec<(InputId, Attributes)>,
    /// Every dimension that some input defines here.
    pub(crate) dimensions: Vec<Dimension>,
    variables: HashMap<String, VariableId>,
}

impl Table {
    pub(crate) fn add_scope(&mut self, path: String, parent: Option<ScopeId>) -> ScopeId {
        self.scopes.push(Scope { path, parent, ..Scope::default() })
    }

    /// The variable `name` of `scope`, added if there is none.
    pub(crate) fn entry(&mut self, scope: ScopeId, name: &str) -> &mut Variable {
        let id = self.scopes[scope].variables.get(name).copied().unwrap_or_else(|| {
            let path = self.scopes[scope].path_of(name);
            let id = self.variables.push(Variable {
                scope,
                name: name.into(),
                path,
                ..Variable::default()
            });
            self.scopes[scope].variables.insert(name.into(), id);
            id
        });
        &mut self.variables[id]
    }

    /// The variables that are not left out.
    pub(crate) fn live(&self) -> impl Iterator<Item = (VariableId, &Variable)> + Clone {
        self.variables.entries().filter(|(_, variable)| !variable.parts.is_empty())
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.variables.iter().flat_map(|variable| &variable.parts)
    }

    /// The variable `name` of `scope`.
    pub(crate) fn find(&self, scope: ScopeId, name: &str) -> Option<VariableId> {
        let id = *self.scopes[scope].variables.get(name)?;
        (!self.variables[id].parts.is_empty()).then_some(id)
    }

    /// The parts of the variable `name` of the root.
    pub(crate) fn parts_at_root(&self, name: &str) -> &[Part] {
        self.find(ScopeId::ROOT, name).map_or(&[], |id| &self.variables[id].parts)
    }

    /// The variable at `path`, or else the shallowest one with that name.
    pub(crate) fn search(&self, path: &str) -> Option<VariableId> {
        let exact = self.live().find(|(_, variable)| variable.path == path.trim_start_matches('/'));
        let named = self.live().filter(|(_, variable)| variable.name == path);
        let found = exact.or_else(|| named.min_by_key(|(_, v)| v.path.matches('/').count()));
        found.map(|(id, _)| id)
    }

    /// `scope` and the groups above it, nearest first.
    pub(crate) fn ancestry(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self.scopes[*scope].parent)
    }

    /// The group that defines `dimension` as `scope` sees it.
    pub(crate) fn definer(&self, scope: ScopeId, dimension: &str) -> ScopeId {
        self.ancestry(scope).find(|at| self.scopes[*at].defines(dimension)).unwrap_or(scope)
    }

    /// The variables that hold the cell boundaries of the variable `id`.
    pub(crate) fn bounds_of(&self, id: VariableId) -> Vec<VariableId> {
        let variable = &self.variables[id];
        let named = variable.attribute_sets().flat_map(|set| BOUNDS.map(|name| set.text(name)));
        let mut bounds: Vec<VariableId> = named
            .flatten()
            .filter_map(|name| {
                let near = self.ancestry(variable.scope).find_map(|at| self.find(at, name.trim()));
                near.or_else(|| name.contains('/').then(|| self.search(name))?)
            })
            .filter(|bounds| *bounds != id)
            .collect();
        bounds.sort_unstable();
        bounds.dedup();
        bounds
    }

    /// The variable `id` and its bounds.
    pub(crate) fn family(&self, id: VariableId) -> Vec<VariableId> {
        [id].into_iter().chain(self.bounds_of(id)).collect()
    }

    /// For each variable, whether it describes others: a coordinate, bounds or a grid mapping.
    pub(crate) fn auxiliaries(&self) -> ById<VariableId, bool> {
        let of_groups = self
            .scopes
            .iter()
            .flat_map(|scope| distinct(scope.attributes.iter().map(|(_, set)| set)));
        let sets = self.variables.iter().flat_map(Variable::attribute_sets).chain(of_groups);
        let mut named = HashSet::new();
        for set in sets {
            let texts = ["coordinates", "grid_mapping"].iter().chain(&BOUNDS);
            let words = texts.filter_map(|name| set.text(name)).flat_map(|t| t.split([' ', ':']));
            named.extend(words.filter_map(|word| word.rsplit('/').next()));
        }
        self.variables.map(|variable| {
            named.contains(variable.name.as_str())
                || variable.is_coordinate()
                || variable.first().is_some_and(|array| is_grid_mapping(&array.attributes))
        })
    }

    /// Forgets all that `inputs` hold.
    pub(crate) fn remove_inputs(&mut self, inputs: &[InputId]) {
        if inputs.is_empty() {
            return;
        }
        let inputs: HashSet<&InputId> = inputs.iter().collect();
        for variable in self.variables.iter_mut() {
            variable.parts.retain(|part| !inputs.contains(&part.input));
        }
        for scope in self.scopes.iter_mut() {
            scope.attributes.retain(|(input, _)| !inputs.contains(input));
        }
    }
}

impl Scope {
    /// The path of its member `name`, without the first slash.
    pub(crate) fn path_of(&self, name: &str) -> String {
        format!("{}/{name}", self.path).trim_start_matches('/').into()
    }

    pub(crate) fn defines(&self, dimension: &str) -> bool {
        self.dimensions.iter().any(|known| known.name == dimension)
    }

    /// Gives the dimension `name` its `length`, and defines it if there is none.
    pub(crate) fn resize(&mut self, name: &str, length: u64) {
        match self.dimensions.iter_mut().find(|known| known.name == name) {
            Some(known) => known.length = length,
            None => self.dimensions.push(Dimension { name: name.into(), length, unlimited: false }),
        }
    }

    pub(crate) fn define(&mut self, dimension: Dimension) {
        match self.dimensions.iter_mut().find(|known| known.name == dimension.name) {
            Some(known) => known.unlimited |= dimension.unlimited,
            None => self.dimensions.push(dimension),
        }
    }
}
