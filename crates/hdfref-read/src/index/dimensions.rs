//! Gives every axis a dimension, as the netCDF library does when it opens a file.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::successors;

use hdfref_core::{Budget, Error, Locate, Result, Setting, message};
use hdfref_model::{Array, DataTree, DataType, Dimension, Group, Names, grid};
use hdfref_parse::internal::Address;

use super::found::{FoundDataset, FoundGroup, Survey};
use super::tail;

/// The dimensions that one group defines, as numbers into the table.
#[derive(Default)]
struct Scope {
    parent: Option<usize>,
    by_name: BTreeMap<String, usize>,
    by_id: BTreeMap<i128, usize>,
    by_scale: BTreeMap<Address, usize>,
    by_extent: BTreeMap<(u64, bool), Vec<usize>>,
    /// The names of its datasets, which a made-up dimension must not take.
    phony_names: BTreeSet<String>,
    /// The number that the made-up dimensions of the groups below start from, in plain HDF5.
    next_id: i128,
}

/// All dimensions of a file, each with the group that defines it.
struct Table {
    dimensions: Vec<(usize, Dimension)>,
    /// The id of each, in whose order netCDF lists them.
    ids: Vec<i128>,
    scopes: Vec<Scope>,
    next_id: i128,
    /// Whether a variable may be shorter than its unlimited dimension.
    by_netcdf: bool,
}

/// The dimension of each axis of each dataset of one group.
type Axes = Vec<Vec<usize>>;

/// The dataset of what `survey` found.
pub(super) fn arrange(survey: Survey, budget: &Budget) -> Result<DataTree> {
    let Survey { groups: found, types, skipped, by_netcdf } = survey;
    // Of equal types, the first gives the name.
    let types: HashMap<_, _> = types.into_iter().rev().map(|(name, dtype)| (dtype, name)).collect();
    let mut table = Table::new(&found, by_netcdf);
    let mut axes: Vec<Axes> = vec![Vec::new(); found.len()];
    let order = if by_netcdf { members_first(&found) } else { (0..found.len()).collect() };
    for number in order {
        if let Some((group, axes)) = found.get(number).zip(axes.get_mut(number)) {
            *axes = table.assign_all(number, group);
        }
    }

    let mut own_dimensions: Vec<Vec<Dimension>> = vec![Vec::new(); found.len()];
    let mut listed: Vec<_> = table.dimensions.iter().zip(&table.ids).collect();
    listed.sort_by_key(|(_, id)| **id);
    for ((group, dimension), _) in listed {
        own_dimensions.get_mut(*group).into_iter().for_each(|own| own.push(dimension.clone()));
    }

    let mut groups = Vec::new();
    for ((group, axes), dimensions) in found.into_iter().zip(axes).zip(own_dimensions) {
        let FoundGroup { path, attributes, datasets, .. } = group;
        let mut arrays = Vec::with_capacity(datasets.len());
        for (dataset, axes) in datasets.into_iter().zip(axes) {
            let before = arrays.last().map(|it: &Array| &it.dimensions);
            let array = table.finish(dataset, &axes, before, &types).in_object(&path)?;
            let names = array.iter().flat_map(|it| it.dimensions.iter().chain(&it.type_name));
            budget.charge(names.map(|name| name.len() as u64).sum())?;
            arrays.extend(array);
        }
        check_names(&arrays).in_object(&path)?;
        groups.push(Group { path, attributes, dimensions, arrays });
    }
    Ok(DataTree { groups, inputs: Vec::new(), skipped })
}

/// The groups' numbers, each after all below it, which is how netCDF numbers made-up dimensions.
fn members_first(groups: &[FoundGroup]) -> Vec<usize> {
    let mut members = vec![Vec::new(); groups.len()];
    for (number, group) in groups.iter().enumerate() {
        group
            .parent
            .and_then(|parent| members.get_mut(parent))
            .into_iter()
            .for_each(|list| list.push(number));
    }
    let (mut order, mut stack) = (Vec::new(), vec![0]);
    while let Some(number) = stack.pop() {
        order.push(number);
        stack.extend(members.get(number).into_iter().flatten());
    }
    order.reverse();
    order
}

/// Dropping a prefix or escaping a byte could give two variables one name.
fn check_names(arrays: &[Array]) -> Result<()> {
    let mut names: Vec<&str> = arrays.iter().map(|array| array.name.as_str()).collect();
    names.sort_unstable();
    match names.array_windows().find(|[a, b]| a == b) {
        Some([name, _]) => {
            Err(Error::unsupported(format!("two of its variables would be called {name}"))
                .with_remedy(message!["leave them out with ", Setting::named("drop")]))
        }
        None => Ok(()),
    }
}

impl Table {
    /// The dimensions that scales define.
    fn new(groups: &[FoundGroup], by_netcdf: bool) -> Self {
        let mut table = Self {
            dimensions: Vec::new(),
            ids: Vec::new(),
            scopes: Vec::new(),
            next_id: 0,
            by_netcdf,
        };
        for (number, group) in groups.iter().enumerate() {
            let names = group.datasets.iter().map(|dataset| &dataset.name);
            let phony_names =
                names.filter(|name| name.starts_with("phony_dim_")).cloned().collect();
            table.scopes.push(Scope { parent: group.parent, phony_names, ..Scope::default() });
            for scale in group.datasets.iter().filter(|dataset| dataset.marks.is_scale) {
                let (mut length, unlimited) = extent(scale, 0);
                if unlimited && scale.marks.without_variable {
                    length = 0;
                }
                length = length.max(scale.reach);
                let id = scale.marks.id.unwrap_or(table.next_id);
                table.define(
                    number,
                    Dimension { name: scale.name.clone(), length, unlimited },
                    id,
                    Some(scale.address),
                );
            }
        }
        table
    }

    fn define(
        &mut self,
        group: usize,
        dimension: Dimension,
        id: i128,
        scale: Option<Address>,
    ) -> usize {
        let number = self.dimensions.len();
        self.next_id = self.next_id.max(id.saturating_add(1));
        if let Some(scope) = self.scopes.get_mut(group) {
            scope.by_name.insert(dimension.name.clone(), number);
            scope
                .by_extent
                .entry((dimension.length, dimension.unlimited))
                .or_default()
                .push(number);
            if let Some(scale) = scale {
                // A scale with several names has one id, which netCDF gives to the last.
                scope.by_id.insert(id, number);
                scope.by_scale.entry(scale).or_insert(number);
            }
        }
        self.dimensions.push((group, dimension));
        self.ids.push(id);
        number
    }

    fn get(&self, number: usize) -> Option<&(usize, Dimension)> {
        self.dimensions.get(number)
    }

    /// What `find` gives in `group`, or else in the nearest group above it.
    fn nearest(&self, group: usize, find: impl Fn(&Scope) -> Option<&usize>) -> Option<usize> {
        successors(self.scopes.get(group), |scope| self.scopes.get(scope.parent?))
            .find_map(find)
            .copied()
    }

    /// The axes of the datasets of the group `number`.
    ///
    /// netCDF numbers dimensions through the whole file. In plain HDF5 each group goes on from its
    /// parent, so that its names are the same whichever other groups a file has.
    fn assign_all(&mut self, number: usize, group: &FoundGroup) -> Axes {
        if !self.by_netcdf {
            let above = group.parent.and_then(|it| self.scopes.get(it)).map_or(0, |it| it.next_id);
            let scales = group.datasets.iter().filter(|dataset| dataset.marks.is_scale).count();
            self.next_id = above.saturating_add(scales as i128);
        }
        let axes = group.datasets.iter().map(|dataset| self.assign(number, dataset)).collect();
        if let Some(scope) = self.scopes.get_mut(number) {
            scope.next_id = self.next_id;
        }
        axes
    }

    /// The dimension of each axis of a `dataset` in `group`. Unlimited ones grow to hold it.
    fn assign(&mut self, group: usize, dataset: &FoundDataset) -> Vec<usize> {
        let mut axes = Vec::with_capacity(dataset.shape.len());
        if dataset.marks.is_scale && dataset.marks.without_variable
            || dataset.array.is_none() && !self.by_netcdf
        {
            return axes;
        }
        for (axis, length) in dataset.shape.iter().enumerate() {
            let number = self
                .stated(group, dataset, axis)
                .unwrap_or_else(|| self.made_up(group, extent(dataset, axis), &axes));
            if let Some((_, dimension)) = self.dimensions.get_mut(number) {
                dimension.length = dimension.length.max(*length);
            }
            axes.push(number);
        }
        axes
    }

    /// The dimension that the file gives an axis, if that can be true.
    fn stated(&self, group: usize, dataset: &FoundDataset, axis: usize) -> Option<usize> {
        let marks = &dataset.marks;
        let suits = |number: &usize| {
            self.get(*number).is_some_and(|(_, dimension)| {
                let in_sight = self.nearest(group, |scope| scope.by_name.get(&dimension.name))
                    == Some(*number);
                in_sight
                    && (dimension.length == extent(dataset, axis).0
                        || dimension.unlimited && self.by_netcdf)
            })
        };
        let by_id =
            || marks.ids.get(axis).and_then(|id| self.nearest(group, |scope| scope.by_id.get(id)));
        let by_scale = || {
            marks
                .scales
                .get(axis)?
                .and_then(|at| self.nearest(group, |scope| scope.by_scale.get(&at)))
        };
        if marks.is_scale && axis == 0 {
            let scope = self.scopes.get(group)?;
            let of_id = marks.id.and_then(|id| scope.by_id.get(&id)).copied().filter(suits);
            return of_id.or_else(|| scope.by_name.get(&dataset.name).copied());
        }
        by_id().filter(suits).or_else(|| by_scale().filter(suits))
    }

    /// The group's first dimension of this `extent` that is not `taken`, or else a new one.
    fn made_up(&mut self, group: usize, extent: (u64, bool), taken: &[usize]) -> usize {
        let scope = self.scopes.get(group);
        let alike = scope.and_then(|scope| scope.by_extent.get(&extent)).into_iter().flatten();
        if let Some(number) = alike.copied().find(|number| !taken.contains(number)) {
            return number;
        }
        let is_free = |name: &String| {
            !scope.is_some_and(|scope| scope.phony_names.contains(name))
                && self.nearest(group, |scope| scope.by_name.get(name)).is_none()
        };
        let named = (self.next_id..i128::MAX)
            .map(|id| (id, format!("phony_dim_{id}")))
            .find(|(_, name)| is_free(name));
        let ((id, name), (length, unlimited)) = (named.unwrap_or_default(), extent);
        self.define(group, Dimension { name, length, unlimited }, id, None)
    }

    /// The variable of `dataset`, with its dimensions' names and lengths.
    /// Most have the names of the variable `before`, and share them.
    fn finish(
        &self,
        dataset: FoundDataset,
        axes: &[usize],
        before: Option<&Names>,
        types: &HashMap<DataType, String>,
    ) -> Result<Option<Array>> {
        let Some(mut array) = dataset.array else {
            return Ok(None);
        };
        let dimensions =
            || axes.iter().filter_map(|number| self.get(*number)).map(|(_, dimension)| dimension);
        let names = || dimensions().map(|dimension| &dimension.name);
        let same = before.filter(|before| before.iter().eq(names()));
        array.dimensions = same.cloned().unwrap_or_else(|| names().cloned().collect());
        if !matches!(array.dtype, DataType::Number(_) | DataType::FixedString(_) | DataType::String)
        {
            array.type_name = types.get(&array.dtype).cloned();
        }
        if dimensions().zip(&array.shape).any(|(dimension, length)| dimension.length != *length) {
            let shape: Vec<u64> = dimensions().map(|dimension| dimension.length).collect();
            grid::element_count(&shape).in_object(&array.name)?;
            tail::extend(&mut array, shape, dataset.has_fill, dataset.padded_with_fill)?;
        }
        Ok(Some(array))
    }
}

/// The length of an axis, and whether it is unlimited.
fn extent(dataset: &FoundDataset, axis: usize) -> (u64, bool) {
    (
        dataset.shape.get(axis).copied().unwrap_or_default(),
        dataset.unlimited.get(axis).copied().unwrap_or_default(),
    )
}
