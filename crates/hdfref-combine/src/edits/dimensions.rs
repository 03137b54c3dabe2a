//! Names the axes of variables, and makes variables coordinates.

use hdfref_core::{Error, Result, Setting, message};
use hdfref_model::{Array, Attributes, DataTree, Dimension, Group, Values};

use crate::nesting::{ancestry, below};
use crate::pair::Pair;
use crate::pattern::selects;

/// Says whether any variable matched. A wildcard passes over those with another number of axes.
pub(super) fn name(dataset: &mut DataTree, Pair(wanted, names): &Pair) -> Result<bool> {
    let edit = || Setting::pair("dims", wanted, names);
    let names: Vec<String> = names.split(',').map(|name| name.trim().into()).collect();
    if names.iter().any(|name| name.is_empty() || name.contains('/')) {
        return Err(Error::invalid(message![edit(), " has a name that no dimension can have"]));
    }
    let mut edited = Vec::new();
    for (index, group) in dataset.groups.iter_mut().enumerate() {
        let (prefix, mut old) = (group.path_of(""), Vec::new());
        for array in
            group.arrays.iter_mut().filter(|it| selects(wanted, &format!("{prefix}{}", it.name)))
        {
            if array.shape.len() == names.len() {
                old.extend(std::mem::replace(&mut *array.dimensions, names.clone()));
            } else if !wanted.contains(['*', '?']) {
                let cause = message![edit(), format!(" does not fit its shape {:?}", array.shape)];
                return Err(Error::invalid(cause).in_object(&format!("{prefix}{}", array.name)));
            }
        }
        edited.extend((!old.is_empty()).then_some((index, old)));
    }
    for (index, old) in &edited {
        let Some(group) = dataset.groups.get(*index) else { continue };
        let dimensions = dimensions_of(dataset, group, old, &names).ok_or_else(|| {
            let cause = message![edit(), " gives one name to axes of different lengths"];
            Error::invalid(cause).in_object(&group.path)
        })?;
        dataset
            .groups
            .get_mut(*index)
            .into_iter()
            .for_each(|it| it.dimensions.clone_from(&dimensions));
    }
    Ok(!edited.is_empty())
}

/// What `group` must define, now that some of its axes are called `new` in place of `old`.
fn dimensions_of(
    dataset: &DataTree,
    group: &Group,
    old: &[String],
    new: &[String],
) -> Option<Vec<Dimension>> {
    let lengths_in = |group: &Group, name: &String| -> Vec<u64> {
        let axes = group.arrays.iter().flat_map(|array| array.dimensions.iter().zip(&array.shape));
        axes.filter(|(own, _)| *own == name).map(|(_, length)| *length).collect()
    };
    let is_used = |name: &String| {
        let mut seeing = dataset.groups.iter().filter(|it| below(&it.path, &group.path).is_some());
        seeing.any(|group| !lengths_in(group, name).is_empty())
    };
    let mut dimensions = group.dimensions.clone();
    dimensions.retain(|it| !old.contains(&it.name) || is_used(&it.name));
    for name in new {
        let lengths = lengths_in(group, name);
        let length = *lengths.first().filter(|first| lengths.iter().all(|it| it == *first))?;
        let mut above = ancestry(dataset, group).skip(1).flat_map(|group| &group.dimensions);
        match dimensions.iter_mut().find(|known| known.name == *name) {
            Some(known) => known.length = length,
            None if above.find(|it| it.name == *name).is_some_and(|it| it.length == length) => {}
            None => dimensions.push(Dimension { name: name.clone(), length, unlimited: false }),
        }
    }
    Some(dimensions)
}

/// Lists the variables that match among the `coordinates` of those that have all their dimensions,
/// or else of their group, as xarray does. Says whether any matched.
pub(super) fn make_coordinate(dataset: &mut DataTree, wanted: &str) -> bool {
    let mut matched = false;
    for group in &mut dataset.groups {
        let prefix = group.path_of("");
        let is_wanted = |array: &Array| selects(wanted, &format!("{prefix}{}", array.name));
        matched |= group.arrays.iter().any(is_wanted);
        let chosen = group.arrays.iter().filter(|array| is_wanted(array) && !array.is_coordinate());
        for (name, dimensions) in
            Vec::from_iter(chosen.map(|it| (it.name.clone(), it.dimensions.clone())))
        {
            let is_described = |array: &&mut Array| {
                let has_all = dimensions.iter().all(|it| array.dimensions.contains(it));
                has_all && !is_wanted(array) && !array.is_coordinate()
            };
            let mut described = group.arrays.iter_mut().filter(is_described).peekable();
            if described.peek().is_none() {
                add_coordinate(&mut group.attributes, &name);
            }
            described.for_each(|array| add_coordinate(&mut array.attributes, &name));
        }
    }
    matched
}

fn add_coordinate(attributes: &mut Attributes, name: &str) {
    let own = attributes.text("coordinates").unwrap_or_default();
    if own.split_whitespace().all(|word| word != name) {
        attributes.set("coordinates", Values::text(format!("{own} {name}").trim_start()));
    }
}
