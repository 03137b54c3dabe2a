//! The groups, dimensions, types and variables of a NetCDF-4 file.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use hdfref_model::{self as model, Array, Attribute, DataType, Skipped};

use super::names::{LONGEST_NAME, NOT_A_COORDINATE, check_link_name};
use crate::chunks::ChunkLengths;
use crate::storage::Storage;

/// All the objects of a file. They refer to each other by their places in these lists.
#[derive(Default)]
pub(crate) struct Schema<'a> {
    /// The root, then the others, each after its parent.
    pub(crate) groups: Vec<Group<'a>>,
    pub(crate) dimensions: Vec<Dimension>,
    /// Each after the types of its members.
    pub(crate) types: Vec<NamedType>,
    pub(crate) variables: Vec<Variable<'a>>,
    pub(crate) skipped: Vec<Skipped>,
    pub(super) chunks: ChunkLengths,
}

pub(crate) struct Group<'a> {
    pub(crate) source: &'a model::Group,
    pub(crate) name: &'a str,
    pub(crate) parent: Option<usize>,
    pub(crate) attributes: Vec<Attribute>,
    /// Its dimensions, by the names that arrays ask for.
    pub(super) dimensions: HashMap<String, Vec<usize>>,
    /// The names of its groups, dimensions and types, which must all differ.
    pub(super) names: HashSet<String>,
}

pub(crate) struct Variable<'a> {
    pub(crate) group: usize,
    pub(crate) array: Cow<'a, Array>,
    /// Its name as HDF5 has it.
    pub(crate) link: String,
    pub(crate) dimensions: Vec<usize>,
    /// Whether it stands for its first dimension too.
    pub(crate) is_scale: bool,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) storage: Storage,
}

/// Its place in the schema is its NetCDF id.
pub(crate) struct Dimension {
    pub(crate) group: usize,
    pub(crate) name: String,
    pub(crate) length: u64,
    pub(crate) is_unlimited: bool,
    /// The variable that is its dimension scale.
    pub(crate) variable: Option<usize>,
}

pub(crate) struct NamedType {
    /// The lowest group that all its users are in or below.
    pub(crate) group: usize,
    pub(crate) name: String,
    pub(crate) dtype: DataType,
    pub(super) is_made_up: bool,
}

impl Schema<'_> {
    /// `group` and those above it, upwards.
    pub(super) fn scope(&self, group: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(group), |group| self.groups[*group].parent)
    }
}

impl Group<'_> {
    /// Takes `wanted`, or else the nearest name that is valid and free.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        if check_link_name(wanted).is_ok() && self.names.insert(wanted.into()) {
            return wanted.into();
        }
        let stem =
            wanted[..wanted.floor_char_boundary(LONGEST_NAME - 32)].replace(['/', '\0'], "_");
        let stem = stem.trim_start_matches(NOT_A_COORDINATE);
        let mut numbered = (1u64..).map(|number| format!("{stem}_{number}"));
        numbered.find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }
}
