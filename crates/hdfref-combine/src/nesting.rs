//! What a name means inside a group: the nearest group above that has it.

use hdfref_model::{DataTree, Group};

/// `group` and those above it, nearest first.
pub(crate) fn ancestry<'a>(
    dataset: &'a DataTree,
    group: &'a Group,
) -> impl Iterator<Item = &'a Group> {
    std::iter::successors(Some(group), |group| dataset.group(group.parent_path()?))
}

/// The group that defines `dimension` as `group` sees it.
pub(crate) fn definer<'a>(dataset: &'a DataTree, group: &'a Group, dimension: &str) -> &'a Group {
    let defines = |group: &&Group| group.dimensions.iter().any(|it| it.name == dimension);
    ancestry(dataset, group).find(defines).unwrap_or(group)
}

/// What follows the path `top` in `path`, if that is `top` or lies below it.
pub(crate) fn below<'a>(path: &'a str, top: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(top.trim_end_matches('/'))?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest.trim_end_matches('/'))
}
