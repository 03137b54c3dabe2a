//! The objects that users see in an HDF4 file.

use alloc::vec::Vec;

use super::number::NumberType;
use super::special::Element;
use super::vset::Column;

/// A named list of values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// Its name.
    pub name: Vec<u8>,
    /// Its values' type.
    pub number: NumberType,
    /// Its values, as they are stored.
    pub data: Vec<u8>,
}

impl Attribute {
    pub(super) fn text(name: &str, text: &[u8]) -> Self {
        Self { name: name.into(), number: NumberType::CHAR, data: text.into() }
    }
}

/// One axis of an array. Arrays share a dimension by its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    /// Its name.
    pub name: Vec<u8>,
    /// Its length. Along an unlimited one, each array has its own.
    pub length: u64,
    /// Whether it may grow.
    pub unlimited: bool,
}

/// A scientific dataset: an array.
#[derive(Clone, Debug)]
pub struct Sds {
    /// Its axes.
    pub dimensions: Vec<Dimension>,
    /// Its elements' type.
    pub number: NumberType,
    /// Its attributes.
    pub attributes: Vec<Attribute>,
    /// Whether it is the scale of its one dimension, or only holds that one's attributes.
    pub is_scale: bool,
    /// Its elements.
    pub data: Element,
}

/// A Vdata that a user wrote.
#[derive(Clone, Debug)]
pub struct Table {
    /// How many records it has.
    pub records: u64,
    /// Bytes of one.
    pub record_size: u64,
    /// Whether all values of a column lie together, and not all those of a record.
    pub is_by_column: bool,
    /// Its fields.
    pub columns: Vec<Column>,
    /// Its attributes. Those of a field are called `FIELD.NAME`.
    pub attributes: Vec<Attribute>,
    /// Its records.
    pub data: Element,
}

/// A Vgroup that a user wrote.
#[derive(Clone, Debug)]
pub struct Group {
    /// Its name.
    pub name: Vec<u8>,
    /// Its class, which its writer chose.
    pub class: Vec<u8>,
    /// Its attributes.
    pub attributes: Vec<Attribute>,
    /// What it holds. An object may be in any number of groups, and groups may hold each other.
    pub members: Vec<Member>,
}

/// An object, by its place among those of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Member {
    /// An array.
    Sds(usize),
    /// A table.
    Table(usize),
    /// A group.
    Group(usize),
}
