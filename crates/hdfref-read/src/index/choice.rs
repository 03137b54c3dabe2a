//! Which variables are taken, and which others they cannot do without.

use std::collections::{HashMap, HashSet};

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_model::{Array, DataTree, Dimension};

use crate::path::{from_root, is_within, join, split, upwards};

/// CF attributes that name the variables which their own needs.
const COMPANIONS: [&str; 6] =
    ["bounds", "cell_measures", "climatology", "coordinates", "formula_terms", "grid_mapping"];

/// The variables that a user wants, by their paths in the result.
pub trait Choice: Sync {
    /// Whether a variable at `path` is asked for, unless it is dropped.
    fn asks_for(&self, path: &str) -> bool;
    /// Whether a variable at `path` is left out, even if another one needs it.
    fn drops(&self, path: &str) -> bool;
    /// Whether a group at `path` may hold a variable that is asked for and not dropped.
    fn searches(&self, path: &str) -> bool;
}

/// For each variable that `array` of `group` needs, the paths that it may have, the nearest first.
pub(super) fn companions<'a>(
    group: &'a str,
    array: &'a Array,
) -> impl Iterator<Item = Vec<String>> {
    let named = COMPANIONS.iter().filter_map(|name| array.attributes.text(name));
    let named = named.flat_map(str::split_whitespace).map(|name| name.trim_end_matches(':'));
    array.dimensions.iter().map(String::as_str).chain(named).map(move |name| {
        if !name.contains('/') {
            return upwards(group).map(|above| join(above, name)).collect();
        }
        let follow = |start: &str| {
            name.split('/').fold(start.to_owned(), |at, step| match step {
                "" | "." => at,
                ".." => split(&at).0.into(),
                _ => join(&at, step),
            })
        };
        // A group that was made the root has brought what it inherits to its own top.
        vec![follow(if name.starts_with('/') { "/" } else { group }), join("/", split(name).1)]
    })
}

/// The paths of the arrays that are `asked` for, and of all that these need, but for the `dropped`.
fn with_companions(
    dataset: &DataTree,
    asked: impl Fn(&str) -> bool,
    dropped: impl Fn(&str) -> bool,
) -> HashSet<String> {
    let all: HashMap<String, &Array> =
        dataset.arrays().map(|(group, array)| (group.path_of(&array.name), array)).collect();
    let skipped: HashSet<&str> = dataset.skipped.iter().map(|it| it.path.as_str()).collect();
    let exists = |path: &String| all.contains_key(path) || skipped.contains(path.as_str());
    let mut due: Vec<String> = all.keys().filter(|path| asked(path)).cloned().collect();
    let mut paths = HashSet::new();
    while let Some(path) = due.pop() {
        if let Some(array) = all.get(&path).filter(|_| !paths.contains(&path) && !dropped(&path)) {
            let needed = companions(split(&path).0, array);
            due.extend(needed.filter_map(|places| places.into_iter().find(exists)));
        }
        paths.insert(path);
    }
    paths
}

/// Leaves in `dataset` only what `choice` takes.
pub fn narrow(dataset: &mut DataTree, choice: &dyn Choice) {
    let needed = with_companions(dataset, |path| choice.asks_for(path), |path| choice.drops(path));
    let stays =
        |path: &str| !choice.drops(path) && (choice.asks_for(path) || needed.contains(path));
    let mut inhabited = HashSet::new();
    for group in &mut dataset.groups {
        group.arrays.retain(|array| stays(&join(&group.path, &array.name)));
        if !group.arrays.is_empty() {
            inhabited.extend(upwards(&group.path).map(str::to_owned));
        }
    }
    dataset
        .groups
        .retain(|it| it.path == "/" || inhabited.contains(&it.path) || choice.searches(&it.path));
    // An attribute is skipped as `PATH@NAME`.
    let of_what_stays = |path: &str| path.rsplit_once('@').is_some_and(|(owner, _)| stays(owner));
    dataset
        .skipped
        .retain(|it| stays(&it.path) || (of_what_stays(&it.path) && !choice.drops(&it.path)));
}

/// The part of `dataset` at and below the group at `path`, as its root.
///
/// The dimensions that it inherits come along, and so do the variables of the groups above that its
/// own need.
///
/// # Errors
/// If there is no such group.
pub fn rooted_at(mut dataset: DataTree, path: &str) -> Result<DataTree> {
    let root = join("/", path.trim_matches('/'));
    if root == "/" {
        return Ok(dataset);
    }
    let needed = with_companions(&dataset, |path| is_within(split(path).0, &root), |_| false);
    let (mut groups, others): (Vec<_>, Vec<_>) =
        dataset.groups.into_iter().partition(|group| is_within(&group.path, &root));
    let mut used: HashSet<String> =
        groups.iter().flat_map(|it| &it.arrays).flat_map(|it| it.dimensions.to_vec()).collect();
    groups.iter_mut().for_each(|group| group.path = from_root(&group.path, &root).into());
    let top =
        groups.first_mut().filter(|top| top.path == "/").ok_or_else(|| no_such_group(&root))?;
    for above in others.into_iter().rev().filter(|group| is_within(&root, &group.path)) {
        for array in
            above.arrays.into_iter().filter(|it| needed.contains(&join(&above.path, &it.name)))
        {
            let clashes = |own: &Dimension| {
                array
                    .dimensions
                    .iter()
                    .zip(&array.shape)
                    .any(|it| *it.0 == own.name && *it.1 != own.length)
            };
            if top.array(&array.name).is_none() && !top.dimensions.iter().any(clashes) {
                used.extend(array.dimensions.iter().cloned());
                top.arrays.push(array);
            }
        }
        let mut dimensions = above.dimensions;
        dimensions.retain(|it| {
            used.contains(&it.name) && top.dimensions.iter().all(|own| own.name != it.name)
        });
        top.dimensions.splice(..0, dimensions);
    }
    dataset.skipped.retain_mut(|skipped| {
        skipped.path = match skipped.path.strip_prefix(&root) {
            Some(rest) if rest.starts_with(['/', '@']) => join("/", rest.trim_start_matches('/')),
            _ if needed.contains(&skipped.path) => join("/", split(&skipped.path).1),
            _ => return false,
        };
        true
    });
    Ok(DataTree { groups, ..dataset })
}

pub(super) fn no_such_group(path: &str) -> Error {
    Error::new(ErrorKind::NotFound, "there is no such group")
        .in_object(path)
        .with_remedy("`hdfref ls` lists the groups")
}
