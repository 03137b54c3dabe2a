//! Gives HDF4's dimensions, which all arrays share by name, one length and one group each.
//!
//! A dimension and its scale go to the deepest group that holds all the arrays along it. HDF-EOS
//! calls a dimension `NAME:GRID`; within that grid it is just `NAME`.

use std::collections::{BTreeMap, HashMap, HashSet};

use hdfref_model::{Array, Dimension};

use super::values::{self, Names};
use crate::catalog::Listing;
use crate::eos::Structure;
use crate::path::{is_within, join, upwards};

/// A stored name and a length. Along an unlimited dimension, each array has its own.
type Key = (String, u64);

fn keys(array: &Array) -> impl Iterator<Item = Key> {
    array.dimensions.iter().cloned().zip(array.shape.iter().copied())
}

pub(super) fn arrange(
    listing: &mut Listing,
    structures: &[Structure],
    scales: Vec<(Array, bool)>,
    unlimited: &HashSet<String>,
) {
    let groups = &mut listing.dataset.groups;
    let owners: HashMap<String, &Structure> =
        structures.iter().map(|it| (join("/", &values::name(it.name.as_bytes())), it)).collect();
    // The group of each dimension, and its place in the order of first use.
    let mut homes: HashMap<Key, (usize, String)> = HashMap::new();
    for group in groups.iter_mut() {
        for array in &mut group.arrays {
            if let Some(structure) = owners.get(&group.path) {
                name_as_stated(array, structure);
            }
            for key in keys(array) {
                let place = homes.len();
                let (_, home) = homes.entry(key).or_insert_with(|| (place, group.path.clone()));
                let common =
                    upwards(home).find(|above| is_within(&group.path, above)).unwrap_or("/");
                *home = common.to_owned();
            }
        }
    }
    let mut scales_by_key = HashMap::new();
    for (scale, is_written) in scales {
        // An unwritten scale along an unlimited dimension has no length of its own.
        let key = keys(&scale).next().unwrap_or_default();
        let place = homes.len();
        homes.entry(key.clone()).or_insert_with(|| (place, "/".into()));
        scales_by_key.entry(key).or_insert((scale, is_written));
    }

    // Parents come first, so that no name hides one above it.
    let numbers: HashMap<String, usize> =
        groups.iter().enumerate().map(|(at, it)| (it.path.clone(), at)).collect();
    let in_order: BTreeMap<_, _> = homes
        .into_iter()
        .map(|(key, (place, home))| ((numbers.get(&home).copied(), place), key))
        .collect();
    let (mut names, mut taken) = (HashMap::<Key, String>::new(), HashMap::<String, Names>::new());
    let mut of_objects: HashMap<String, HashSet<(String, bool)>> = HashMap::new();
    for group in groups.iter() {
        let (parent, name) = crate::path::split(&group.path);
        of_objects.entry(parent.into()).or_default().insert((name.into(), false));
        let arrays = group.arrays.iter().map(|it| {
            (
                it.name.clone(),
                it.shape.len() == 1
                    && it.dimensions.iter().all(|axis| axis.split(':').next() == Some(&it.name)),
            )
        });
        of_objects.entry(group.path.clone()).or_default().extend(arrays);
    }
    let mut defined: HashSet<(String, String)> = HashSet::new();
    for ((home, _), key) in in_order {
        let Some(group) = home.and_then(|at| groups.get_mut(at)) else { continue };
        let suffix =
            owners.get(&group.path).map(|it| format!(":{}", values::name(it.name.as_bytes())));
        let wanted = suffix
            .and_then(|it| key.0.strip_suffix(&it))
            .filter(|it| !it.is_empty())
            .unwrap_or(&key.0);
        let scale = scales_by_key.remove(&key);
        // Only an array along it alone may share its name, and then only if it has no scale.
        let is_object = |name: &String, lies_along| {
            of_objects.get(&group.path).is_some_and(|it| it.contains(&(name.clone(), lies_along)))
        };
        let own = taken.entry(group.path.clone()).or_default();
        let mut candidates = std::iter::repeat_with(|| own.claim(wanted));
        let name = candidates.find(|name| {
            let is_above =
                upwards(&group.path).any(|above| defined.contains(&(above.into(), name.clone())));
            !(is_above || is_object(name, false) || scale.is_some() && is_object(name, true))
        });
        let name = name.unwrap_or_default();
        defined.insert((group.path.clone(), name.clone()));
        group.dimensions.push(Dimension {
            name: name.clone(),
            length: key.1,
            unlimited: unlimited.contains(&key.0),
        });
        if let Some((scale, is_written)) = scale {
            listing.placeholders.extend((!is_written).then(|| join(&group.path, &name)));
            group.arrays.push(Array { name: name.clone(), ..scale });
        }
        names.insert(key, name);
    }
    for array in groups.iter_mut().flat_map(|group| &mut group.arrays) {
        array.dimensions =
            keys(array).map(|key| names.get(&key).cloned().unwrap_or(key.0)).collect();
    }
}

/// Gives a field the dimensions that its grid or swath states. One that is a Vdata has none else.
fn name_as_stated(array: &mut Array, structure: &Structure) {
    if let Some(stated) =
        structure.dimensions_of(&array.name).filter(|it| it.len() == array.shape.len())
    {
        let in_full = |name: &String| values::name(format!("{name}:{}", structure.name).as_bytes());
        array.dimensions = stated.iter().map(in_full).collect();
    }
}
