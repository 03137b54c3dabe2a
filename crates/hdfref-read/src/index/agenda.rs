//! Decides which links of an HDF5 file are followed: those that are asked for, and then those that
//! the variables found turn out to need. The others wait, and most are never read.

use std::collections::{BTreeMap, HashMap, HashSet};

use hdfref_model::DataType;
use hdfref_parse::internal::{Address, Link, Target};

use super::choice::{Choice, companions};
use super::found::FoundDataset;
use crate::path::{from_root, is_within, join, split, upwards};

/// Starts the name of a variable that is called like a dimension without being its coordinate.
const NOT_A_COORDINATE: &str = "_nc4_non_coord_";

/// What is wanted of a dataset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Interest {
    None,
    /// The dimension that it defines, if it is a scale.
    Dimension,
    /// Its variable if it is a scale, and otherwise nothing yet.
    Scale,
    Variable,
}

/// A link that is still to be followed.
pub(super) struct Visit {
    pub(super) parent: usize,
    pub(super) ordinal: usize,
    pub(super) path: String,
    pub(super) link: Link,
    pub(super) interest: Interest,
    /// Whether a group is entered.
    pub(super) enters: bool,
}

pub(super) struct Agenda<'a> {
    root: &'a str,
    choice: Option<&'a dyn Choice>,
    due: Vec<Visit>,
    /// By the path that their variables would have.
    waiting: BTreeMap<String, Visit>,
    /// The paths of the hard links to each object.
    names: HashMap<Address, Vec<String>>,
    /// The paths of the variables that are needed, and of the groups on the way to them.
    needed: HashSet<String>,
}

/// The name of the variable in the dataset called `name`.
pub(super) fn variable_name(name: &str) -> &str {
    name.strip_prefix(NOT_A_COORDINATE).filter(|rest| !rest.is_empty()).unwrap_or(name)
}

fn variable_path(path: &str) -> String {
    let (group, name) = split(path);
    join(group, variable_name(name))
}

impl<'a> Agenda<'a> {
    pub(super) fn new(root: &'a str, choice: Option<&'a dyn Choice>) -> Self {
        let (due, waiting, names, needed) = Default::default();
        Self { root, choice, due, waiting, names, needed }
    }

    /// Whether the whole file is taken.
    pub(super) fn takes_all(&self) -> bool {
        self.root == "/" && self.choice.is_none()
    }

    /// Adds a link of a group that was entered.
    pub(super) fn add(&mut self, parent: usize, ordinal: usize, path: String, link: Link) {
        let mut visit =
            Visit { parent, ordinal, path, link, interest: Interest::Variable, enters: true };
        if self.takes_all() {
            return self.due.push(visit);
        }
        if let Target::Hard(address) = visit.link.target {
            self.names.entry(address).or_default().push(visit.path.clone());
        }
        let (path, is_inside) = (variable_path(&visit.path), is_within(&visit.path, self.root));
        let shown = from_root(&path, self.root);
        let is_asked =
            is_inside && self.choice.is_none_or(|it| it.asks_for(shown) & !it.drops(shown));
        visit.interest = if is_asked { Interest::Variable } else { Interest::None };
        visit.enters = is_within(self.root, &visit.path)
            || (is_inside && self.choice.is_none_or(|it| it.searches(shown)));
        match () {
            () if self.needed.contains(&path) => self.wake(visit),
            () if is_asked || visit.enters => self.due.push(visit),
            () => self.put_off(visit),
        }
    }

    /// Keeps a link that is of no interest so far.
    pub(super) fn put_off(&mut self, visit: Visit) {
        if self.needed.contains(&variable_path(&visit.path)) {
            return self.wake(visit);
        }
        self.waiting.insert(visit.path.clone(), visit);
    }

    fn wake(&mut self, visit: Visit) {
        let (path, is_inside) = (variable_path(&visit.path), is_within(&visit.path, self.root));
        let shown =
            if is_inside { from_root(&path, self.root).into() } else { join("/", split(&path).1) };
        let is_dropped = self.choice.is_some_and(|choice| choice.drops(&shown));
        let interest = if is_dropped { Interest::Dimension } else { Interest::Variable };
        self.due.push(Visit { interest, enters: visit.enters || is_inside, ..visit });
    }

    fn need(&mut self, path: &str) {
        for path in upwards(path) {
            let (group, name) = split(path);
            if !self.needed.insert(join(group, variable_name(name))) {
                return;
            }
            let name = variable_name(name);
            for stored in [join(group, name), join(group, &format!("{NOT_A_COORDINATE}{name}"))] {
                if let Some(visit) = self.waiting.remove(&stored) {
                    self.wake(visit);
                }
            }
        }
    }

    /// Adds what the `dataset` that was found in `group` needs.
    pub(super) fn add_needs(&mut self, group: &str, dataset: &FoundDataset, by_netcdf: bool) {
        let Some(array) = dataset.array.as_ref().filter(|_| !self.takes_all()) else { return };
        companions(group, array).flatten().for_each(|path| self.need(&path));
        // A type's name, and a dimension that no attached scale gives, may come from any link.
        let is_builtin = matches!(array.dtype, DataType::Number(_)) || array.dtype.is_text();
        let mut needs_all = by_netcdf && !is_builtin;
        for axis in usize::from(dataset.marks.is_scale)..dataset.shape.len() {
            let scale = dataset.marks.scales.get(axis).copied().flatten();
            let mut names = scale.and_then(|it| self.names.get(&it)).cloned().unwrap_or_default();
            names.retain(|path| is_within(group, split(path).0));
            needs_all |= names.is_empty() && (by_netcdf || scale.is_some());
            names.iter().for_each(|path| self.need(path));
        }
        if needs_all && self.needed.insert(join(group, "/")) {
            let in_sight = self.waiting.extract_if(.., |path, _| is_within(group, split(path).0));
            let measure = |(_, visit)| Visit { interest: Interest::Scale, enters: false, ..visit };
            self.due.extend(in_sight.map(measure));
        }
    }

    /// The links to follow next, all at once.
    pub(super) fn next_round(&mut self) -> Vec<Visit> {
        std::mem::take(&mut self.due)
    }
}
