//! Renames variables, dimensions and groups, and the references to them.

use std::cell::Cell;
use std::collections::HashSet;

use hdfref_cf::links::{TO_DIMENSIONS, TO_VARIABLES, with_names};
use hdfref_core::{Error, Result, Setting, message};
use hdfref_model::{Attribute, Attributes, DataTree, Dimension, Group, Values};

use crate::lists::{BY, STARTS};
use crate::nesting::{ancestry, definer};
use crate::pair::Pair;

/// All renames at once, so that names may be swapped. Each knows whether it has matched.
pub(super) struct Renaming<'a>(Vec<(&'a Pair, Cell<bool>)>);

/// A group's new names, and the attributes that go with them.
struct Renamed {
    path: String,
    attributes: Attributes,
    dimensions: Vec<Dimension>,
    arrays: Vec<(String, Vec<String>, Attributes)>,
}

impl<'a> Renaming<'a> {
    pub(super) fn new(pairs: &'a [Pair]) -> Result<Self> {
        let parent = |path: &'a str| path.trim_matches('/').rsplit_once('/').map(|it| it.0);
        for Pair(old, new) in pairs {
            if matches!(last(new), "" | "." | "..")
                || (new.contains('/') && parent(old) != parent(new))
            {
                let cause =
                    message![Setting::pair("rename", old, new), " gives no name in the same group"];
                return Err(Error::invalid(cause));
            }
        }
        Ok(Self(pairs.iter().map(|pair| (pair, Cell::new(false))).collect()))
    }

    pub(super) fn unmatched(&self) -> impl Iterator<Item = &'a Pair> {
        self.0.iter().filter(|(_, has_matched)| !has_matched.get()).map(|(pair, _)| *pair)
    }

    pub(super) fn apply(&mut self, dataset: &mut DataTree) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let renamed = dataset.groups.iter().map(|group| self.group(dataset, group));
        let renamed: Vec<Renamed> = renamed.collect::<Result<_>>()?;
        for (group, Renamed { path, attributes, dimensions, arrays }) in
            dataset.groups.iter_mut().zip(renamed)
        {
            (group.path, group.attributes, group.dimensions) = (path, attributes, dimensions);
            for (array, new) in group.arrays.iter_mut().zip(arrays) {
                (array.name, *array.dimensions, array.attributes) = new;
            }
        }
        let groups = dataset.groups.iter().map(|group| group.path.clone());
        let arrays = dataset.arrays().map(|(group, array)| group.path_of(&array.name));
        let mut seen = HashSet::new();
        match groups.chain(arrays).find(|path| !seen.insert(path.clone())) {
            Some(path) => Err(taken(&path)),
            None => Ok(()),
        }
    }

    /// The rule for the member `name` of the group at `parent`.
    fn rule(&self, parent: &str, name: &str) -> Option<&(&'a Pair, Cell<bool>)> {
        self.0.iter().find(|(Pair(old, _), _)| match old.trim_end_matches('/').rsplit_once('/') {
            Some((group, own)) => {
                own == name && group.trim_matches('/') == parent.trim_matches('/')
            }
            None => old.trim_end_matches('/') == name,
        })
    }

    /// What the member `name` of the group at `parent` is called from now on.
    fn member(&self, parent: &str, name: &str) -> String {
        let Some((Pair(_, new), has_matched)) = self.rule(parent, name) else { return name.into() };
        has_matched.set(true);
        last(new).into()
    }

    /// The same for a mention of it, which is no match.
    fn mention(&self, parent: &str, name: &str) -> Option<String> {
        self.rule(parent, name).map(|(Pair(_, new), _)| last(new).into())
    }

    /// `path`, as seen from `group`, with each name in it replaced by `rename`.
    fn path(group: &str, path: &str, rename: impl Fn(&str, &str) -> String) -> String {
        let mut parent = if path.starts_with('/') { String::new() } else { group.to_owned() };
        let step = |name: &str| {
            let new = rename(&parent, name);
            parent = match name {
                "" | "." => return new,
                ".." => parent.rsplit_once('/').map_or("", |it| it.0).into(),
                _ => format!("{}/{name}", parent.trim_end_matches('/')),
            };
            new
        };
        Vec::from_iter(path.split('/').map(step)).join("/")
    }

    fn group(&self, dataset: &DataTree, group: &Group) -> Result<Renamed> {
        let mut dimensions: Vec<Dimension> = Vec::new();
        for old in &group.dimensions {
            let new = Dimension { name: self.member(&group.path, &old.name), ..old.clone() };
            match dimensions.iter().find(|known| known.name == new.name) {
                None => dimensions.push(new),
                Some(known) if known.length == new.length => {}
                Some(_) => return Err(taken(&group.path_of(&new.name))),
            }
        }
        let dimension = |name: &String| self.member(&definer(dataset, group, name).path, name);
        let arrays = group.arrays.iter().map(|array| {
            let dimensions = array.dimensions.iter().map(dimension).collect();
            (
                self.member(&group.path, &array.name),
                dimensions,
                self.links(dataset, group, &array.attributes),
            )
        });
        Ok(Renamed {
            path: Self::path("", &group.path, |parent, name| self.member(parent, name)),
            attributes: self.links(dataset, group, &group.attributes),
            dimensions,
            arrays: arrays.collect(),
        })
    }

    /// `attributes`, of `group` or a variable in it, with the new names of all that they mention.
    fn links(&self, dataset: &DataTree, group: &Group, attributes: &Attributes) -> Attributes {
        let dimension = |name: &str| self.mention(&definer(dataset, group, name).path, name);
        let variable = |word: &str| {
            if word.contains('/') {
                let rename =
                    |parent: &str, name: &str| self.mention(parent, name).unwrap_or(name.into());
                return Some(Self::path(&group.path, word, rename));
            }
            let mut near_to_far = ancestry(dataset, group).chain(&dataset.groups);
            self.mention(
                &near_to_far.find(|it| it.array(word).is_some()).unwrap_or(group).path,
                word,
            )
        };
        let mut renamed = attributes.clone();
        for Attribute { name, values } in attributes.iter() {
            let text = values.as_text().unwrap_or_default();
            let new = match name.as_str() {
                name if TO_VARIABLES.contains(&name) => with_names(name, text, variable),
                name if name == "cell_methods" || TO_DIMENSIONS.contains(&name) => {
                    with_names(name, text, dimension)
                }
                _ => text.into(),
            };
            if new != text {
                renamed.set(name, Values::text(&new));
            }
            for joint in [BY, STARTS] {
                if let Some((base, along)) = name.rsplit_once(joint)
                    && let Some(along) = dimension(along)
                {
                    renamed.remove(name);
                    renamed.set(&format!("{base}{joint}{along}"), values.clone());
                }
            }
        }
        renamed
    }
}

fn last(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

fn taken(path: &str) -> Error {
    let cause = message![Setting::named("rename"), " would give two things this name"];
    let remedy = message!["rename the other too, or leave it out with ", Setting::named("drop")];
    Error::invalid(cause).in_object(path).with_remedy(remedy)
}
