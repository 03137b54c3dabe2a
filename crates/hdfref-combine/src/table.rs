//! The inputs turned on their side: for each group and variable, what each input holds of it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hdfref_core::{Error, Locate, Result};
use hdfref_model::{Array, Attributes, DataType, Dimension, Encoding, Group, Piece, Values, grid};

use crate::Input;
use crate::context::Context;

/// The index of the root among the scopes.
pub(crate) const ROOT: usize = 0;
/// The attributes that name a variable's cell boundaries.
const BOUNDS: [&str; 2] = ["bounds", "climatology"];

pub(crate) struct Table {
    pub(crate) scopes: Vec<Scope>,
    pub(crate) variables: Vec<Variable>,
}

/// A group that at least one input has.
#[derive(Default)]
pub(crate) struct Scope {
    pub(crate) path: String,
    pub(crate) parent: Option<usize>,
    /// Each input that has it, and its attributes there.
    pub(crate) attributes: Vec<(usize, Attributes)>,
    /// Every dimension that some input defines here.
    pub(crate) dimensions: Vec<Dimension>,
    variables: HashMap<String, usize>,
}

/// A variable that at least one input has. Emptying its parts leaves it out of the result.
#[derive(Default)]
pub(crate) struct Variable {
    pub(crate) scope: usize,
    pub(crate) name: String,
    /// Its path, without the first slash.
    pub(crate) path: String,
    /// By rising input.
    pub(crate) parts: Vec<Part>,
}

/// One input's array.
pub(crate) struct Part {
    pub(crate) input: usize,
    pub(crate) array: Array,
}

impl Table {
    pub(crate) fn new(cx: &Context<'_>, inputs: Vec<Input>) -> Result<Self> {
        let root = Scope { path: "/".into(), ..Scope::default() };
        let mut table = Self { scopes: vec![root], variables: Vec::new() };
        let mut scopes = HashMap::from([("/".to_owned(), ROOT)]);
        let count = inputs.len();
        for (input, Input { dataset, .. }) in inputs.into_iter().enumerate() {
            for group in dataset.groups {
                let scope = scopes.get(&group.path).copied().unwrap_or_else(|| {
                    let parent = group.parent_path().and_then(|path| scopes.get(path)).copied();
                    let (path, parent) = (group.path.clone(), parent.or(Some(ROOT)));
                    scopes.insert(path.clone(), table.scopes.len());
                    table.scopes.push(Scope { path, parent, ..Scope::default() });
                    table.scopes.len() - 1
                });
                // The first input's variables are likely to be in all the others.
                let expected = if input == 0 { count } else { 1 };
                table.take(scope, input, group, expected).in_file(cx.name(input))?;
            }
        }
        Ok(table)
    }

    fn take(&mut self, scope: usize, input: usize, group: Group, expected: usize) -> Result<()> {
        self.scopes[scope].attributes.push((input, group.attributes));
        group.dimensions.into_iter().for_each(|dimension| self.scopes[scope].define(dimension));
        for array in group.arrays {
            array.validate()?;
            let variable = self.entry(scope, &array.name);
            match variable.parts.last() {
                None => variable.parts.reserve_exact(expected),
                Some(last) if last.input < input => {}
                Some(_) => return Err(Error::corrupt("it occurs twice").in_object(&variable.path)),
            }
            variable.parts.push(Part { input, array });
        }
        Ok(())
    }

    /// The variable `name` of `scope`, added if there is none.
    pub(crate) fn entry(&mut self, scope: usize, name: &str) -> &mut Variable {
        let index = self.scopes[scope].variables.get(name).copied().unwrap_or_else(|| {
            let path = self.scopes[scope].path_of(name);
            self.scopes[scope].variables.insert(name.into(), self.variables.len());
            self.variables.push(Variable { scope, name: name.into(), path, parts: Vec::new() });
            self.variables.len() - 1
        });
        &mut self.variables[index]
    }

    /// The index of the variable `name` of `scope`.
    pub(crate) fn find(&self, scope: usize, name: &str) -> Option<usize> {
        let index = *self.scopes[scope].variables.get(name)?;
        (!self.variables[index].parts.is_empty()).then_some(index)
    }

    /// The variable at `path`, or else the shallowest one with that name.
    pub(crate) fn search(&self, path: &str) -> Option<usize> {
        let live = || self.variables.iter().enumerate().filter(|(_, v)| !v.parts.is_empty());
        let exact = live().find(|(_, variable)| variable.path == path.trim_start_matches('/'));
        let named = live().filter(|(_, variable)| variable.name == path);
        let found = exact.or_else(|| named.min_by_key(|(_, v)| v.path.matches('/').count()));
        found.map(|(index, _)| index)
    }

    /// `scope` and the groups above it, nearest first.
    pub(crate) fn ancestry(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |scope| self.scopes[*scope].parent)
    }

    /// The group that defines `dimension` as `scope` sees it.
    pub(crate) fn home(&self, scope: usize, dimension: &str) -> usize {
        let defines = |at: &usize| self.scopes[*at].dimensions.iter().any(|d| d.name == dimension);
        self.ancestry(scope).find(defines).unwrap_or(scope)
    }

    /// The variables that hold the cell boundaries of variable `index`.
    pub(crate) fn bounds_of(&self, index: usize) -> Vec<usize> {
        let variable = &self.variables[index];
        let named = variable.attribute_sets().flat_map(|set| BOUNDS.map(|name| set.text(name)));
        let mut bounds: Vec<usize> = named
            .flatten()
            .filter_map(|name| {
                let near = self.ancestry(variable.scope).find_map(|at| self.find(at, name.trim()));
                near.or_else(|| name.contains('/').then(|| self.search(name))?)
            })
            .filter(|bounds| *bounds != index)
            .collect();
        bounds.sort_unstable();
        bounds.dedup();
        bounds
    }

    /// For each variable, whether it describes others: a coordinate, bounds or a grid mapping.
    pub(crate) fn auxiliaries(&self) -> Vec<bool> {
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
        let describes = |variable: &Variable| {
            named.contains(variable.name.as_str())
                || variable.parts.first().is_some_and(|part| {
                    part.is_coordinate() || is_grid_mapping(&part.array.attributes)
                })
        };
        self.variables.iter().map(describes).collect()
    }

    /// Forgets all that the inputs marked in `dropped` hold.
    pub(crate) fn remove_inputs(&mut self, dropped: &[bool]) {
        self.variables.iter_mut().for_each(|v| v.parts.retain(|part| !dropped[part.input]));
        self.scopes.iter_mut().for_each(|s| s.attributes.retain(|(input, _)| !dropped[*input]));
    }
}

impl Scope {
    /// The path of its member `name`, without the first slash.
    pub(crate) fn path_of(&self, name: &str) -> String {
        format!("{}/{name}", self.path).trim_start_matches('/').into()
    }

    /// Defines `dimension`, or gives the one of that name its length.
    pub(crate) fn resize(&mut self, dimension: Dimension) {
        let known = self.dimensions.iter_mut().filter(|known| known.name == dimension.name);
        known.for_each(|known| known.length = dimension.length);
        self.define(dimension);
    }

    pub(crate) fn define(&mut self, dimension: Dimension) {
        match self.dimensions.iter_mut().find(|known| known.name == dimension.name) {
            Some(known) => known.unlimited |= dimension.unlimited,
            None => self.dimensions.push(dimension),
        }
    }
}

impl Variable {
    pub(crate) fn part(&self, input: usize) -> Option<&Part> {
        Some(&self.parts[self.parts.binary_search_by_key(&input, |part| part.input).ok()?])
    }

    /// The dimensions of its first part.
    pub(crate) fn dimensions(&self) -> &[String] {
        self.parts.first().map_or(&[], |part| &part.array.dimensions)
    }

    /// Whether any input gives it one of `dimensions`.
    pub(crate) fn has_any(&self, dimensions: &[String]) -> bool {
        self.parts.iter().any(|part| dimensions.iter().any(|name| part.length(name).is_some()))
    }

    /// The attributes of its parts, without most repeats.
    pub(crate) fn attribute_sets(&self) -> impl Iterator<Item = &Attributes> {
        distinct(self.parts.iter().map(|part| &part.array.attributes))
    }
}

impl Part {
    /// A part that lies in no file.
    pub(crate) fn computed(input: usize, name: &str, dimension: &str, values: Values) -> Self {
        let array = Array::new(name.into(), vec![dimension.into()], Piece::computed(values));
        Self { input, array }
    }

    pub(crate) fn length(&self, dimension: &str) -> Option<u64> {
        Some(self.array.shape[self.array.dimensions.iter().position(|name| name == dimension)?])
    }

    pub(crate) fn element_count(&self) -> u64 {
        grid::element_count(&self.array.shape).unwrap_or(u64::MAX)
    }

    /// Whether it is text spelled out along its last dimension.
    pub(crate) fn is_characters(&self) -> bool {
        self.array.dtype == DataType::FixedString(1) && !self.array.shape.is_empty()
    }

    /// Whether it labels the dimension of its name, perhaps with text in characters.
    pub(crate) fn is_coordinate(&self) -> bool {
        let spelled = self.is_characters() && self.array.shape.len() == 2;
        self.array.is_coordinate() || (spelled && self.array.dimensions[0] == self.array.name)
    }

    /// Puts a dimension of length 1 before the others.
    pub(crate) fn gain(&mut self, dimension: &str, encodings: &mut Recent) {
        let array = &mut self.array;
        array.dimensions.insert(0, dimension.into());
        array.shape.insert(0, 1);
        let pieces = std::mem::take(&mut array.pieces).into_iter();
        array.pieces = pieces.map(|piece| piece.with_new_axis(0, 0)).collect();
        array.pieces.iter_mut().for_each(|piece| encodings.share(piece));
    }

    /// Replaces its pieces with `values`, which have its shape.
    pub(crate) fn replace(&mut self, values: Values) {
        self.array.dtype = values.dtype.clone();
        self.array.pieces = vec![Piece::computed(values.reshaped(self.array.shape.clone()))];
    }
}

/// The last encoding met, so that pieces which shared one still do after the same change.
#[derive(Default)]
pub(crate) struct Recent(Option<Arc<Encoding>>);

impl Recent {
    pub(crate) fn share(&mut self, piece: &mut Piece) {
        match &self.0 {
            Some(last) if *last == piece.encoding => piece.encoding = Arc::clone(last),
            _ => self.0 = Some(Arc::clone(&piece.encoding)),
        }
    }
}

pub(crate) fn is_grid_mapping(attributes: &Attributes) -> bool {
    ["grid_mapping_name", "crs_wkt", "spatial_ref"].iter().any(|a| attributes.get(a).is_some())
}

fn distinct<'a>(
    sets: impl Iterator<Item = &'a Attributes>,
) -> impl Iterator<Item = &'a Attributes> {
    let mut last = None;
    sets.filter(move |set| last.replace(*set) != Some(*set))
}
