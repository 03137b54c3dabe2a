//! The groups, dimensions and variables of a DMR++.

use std::collections::{HashMap, HashSet};

use hdfref_core::{Error, ErrorKind, Limits, Result};
use hdfref_model::{Array, Attributes, ByteOrder, DataType, Dimension, Group};

use super::attributes::{self, no_such_type, number};
use super::storage::Reader;
use super::xml::Node;
use crate::catalog::Listing;
use crate::path::{join, split, upwards};

/// The children of a group that are no variables.
const DECLARATIONS: [&str; 4] = ["Attribute", "Dimension", "Enumeration", "Group"];

struct Lister<'a, 't> {
    storage: Reader<'a>,
    listing: Listing,
    /// What has been declared so far, by path.
    lengths: HashMap<String, u64>,
    enumerations: HashMap<String, &'t Node<'t>>,
}

pub(super) fn list<'t>(root: &'t Node<'t>, storage: Reader<'_>) -> Result<Listing> {
    let mut lister = Lister {
        storage,
        listing: Listing::default(),
        lengths: HashMap::new(),
        enumerations: HashMap::new(),
    };
    lister.add_group(root, "/".into(), 0).map(|()| lister.listing)
}

/// The name of `node`, as part of a path.
fn name_of(node: &Node<'_>) -> Result<String> {
    let name = node
        .get("name")
        .filter(|it| !matches!(*it, "" | "." | ".."))
        .map(|it| it.replace('/', "%2F"));
    name.ok_or_else(|| Error::corrupt(format!("a {} element has no name", node.tag)))
}

/// What `reference` names among the `declared`, seen from `group`, with its path.
fn find<'d, T>(
    declared: &'d HashMap<String, T>,
    group: &str,
    reference: &str,
) -> Result<(&'d String, &'d T)> {
    let reference = reference.replace('\\', "");
    let found = declared
        .get_key_value(&reference)
        .or_else(|| upwards(group).find_map(|it| declared.get_key_value(&join(it, &reference))));
    found.ok_or_else(|| {
        Error::corrupt(format!("it refers to {}, which is not declared", reference.escape_debug()))
    })
}

impl<'t> Lister<'_, 't> {
    /// Made-up dimensions are numbered from `made_up`, as in plain HDF5.
    fn add_group(&mut self, node: &'t Node<'t>, path: String, made_up: usize) -> Result<()> {
        let mut group =
            Group { attributes: self.attributes(node, &path)?, path, ..Group::default() };
        let unlimited = node
            .all("Attribute")
            .filter(|it| it.get("name") == Some("DODS_EXTRA"))
            .flat_map(|it| it.all("Attribute"));
        let unlimited: HashSet<&str> = unlimited
            .flat_map(|it| it.all("Value"))
            .flat_map(|it| it.text.split_whitespace())
            .collect();
        let mut names = HashSet::new();
        for child in &node.children {
            self.storage.budget.charge(group.path.len() as u64)?;
            match child.tag {
                "Dimension" => {
                    let (name, length) = (name_of(child)?, child.parsed("size")?);
                    if self.lengths.insert(join(&group.path, &name), length).is_some() {
                        return Err(Error::corrupt("two dimensions have one name"));
                    }
                    group.dimensions.push(Dimension {
                        unlimited: unlimited.contains(&*name),
                        name,
                        length,
                    });
                }
                "Enumeration" => {
                    self.enumerations.insert(join(&group.path, &name_of(child)?), child);
                }
                "Attribute" => {}
                _ if !names.insert(name_of(child)?) => {
                    return Err(Error::corrupt("two members of a group have one name"));
                }
                _ => {}
            }
        }
        let mut anonymous = Anonymous { next: made_up, by_length: HashMap::new() };
        for child in node.children.iter().filter(|it| !DECLARATIONS.contains(&it.tag)) {
            let path = join(&group.path, &name_of(child)?);
            match self.variable(child, &path, &mut group.dimensions, &mut anonymous) {
                Ok(array) => group.arrays.push(array),
                Err(error)
                    if matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported) =>
                {
                    self.listing.problems.push((path, error))
                }
                Err(error) => return Err(error.in_object(&path)),
            }
        }
        let path = group.path.clone();
        self.listing.dataset.groups.push(group);
        node.all("Group").try_for_each(|child| {
            self.add_group(child, join(&path, &name_of(child)?), anonymous.next)
        })
    }

    fn attributes(&mut self, owner: &Node<'_>, path: &str) -> Result<Attributes> {
        let (attributes, unreadable) = attributes::read(owner);
        self.storage.budget.charge((path.len() as u64).saturating_mul(unreadable.len() as u64))?;
        self.listing
            .problems
            .extend(unreadable.into_iter().map(|(name, error)| (format!("{path}@{name}"), error)));
        Ok(attributes)
    }

    fn variable(
        &mut self,
        node: &Node<'_>,
        path: &str,
        defined: &mut Vec<Dimension>,
        anonymous: &mut Anonymous,
    ) -> Result<Array> {
        let ((group, name), mut dimensions, mut shape) = (split(path), Vec::new(), Vec::new());
        Limits::check(
            "the rank",
            node.all("Dim").count() as u64,
            self.storage.job.limits.max_rank,
            "max_rank",
        )?;
        let dtype = self.dtype(node, group)?;
        for axis in node.all("Dim") {
            let length = match axis.get("name") {
                Some(reference) => *find(&self.lengths, group, reference)?.1,
                None => axis.parsed("size")?,
            };
            // A dimension that is hidden from here, or lies in another branch, cannot lend its name.
            let named = axis
                .get("name")
                .and_then(|it| find(&self.lengths, group, it).ok())
                .map(|(path, _)| path);
            let in_sight = named.filter(|path| {
                find(&self.lengths, group, split(path).1).is_ok_and(|it| it.0 == *path)
            });
            let name = match in_sight {
                Some(path) => split(path).1.into(),
                None => anonymous.name(length, &dimensions, defined, |name| {
                    find(&self.lengths, group, name).is_ok()
                }),
            };
            dimensions.push(name);
            shape.push(length);
        }
        let piece = self.storage.piece(node, dtype, shape)?;
        Ok(Array {
            attributes: self.attributes(node, path)?,
            ..Array::new(name.into(), dimensions, piece)
        })
    }

    fn dtype(&self, node: &Node<'_>, group: &str) -> Result<DataType> {
        let is_big = node.child("chunks").and_then(|it| it.get("byteOrder")) == Some("BE");
        let order = if is_big { ByteOrder::Big } else { ByteOrder::Little };
        let number = |name: &str| number(name, order).ok_or_else(|| no_such_type(name));
        match (node.tag, node.child("FixedLengthStringArray")) {
            ("Char", _) => Ok(DataType::FixedString(1)),
            // Other padding leaves bytes after the text, which would show.
            ("String", Some(fixed)) if fixed.get("pad") != Some("space_pad") => {
                match fixed.parsed("string_length")? {
                    0 => Err(Error::corrupt("its strings have no bytes")),
                    length => Ok(DataType::FixedString(length)),
                }
            }
            ("String" | "URL", _) => Ok(DataType::String),
            ("Enum", _) => {
                let (_, declared) =
                    find(&self.enumerations, group, node.get("enum").unwrap_or_default())?;
                let member = |it: &Node<'_>| {
                    let name: String = it.parsed("name")?;
                    self.storage.budget.charge(name.len() as u64)?;
                    Ok((name, it.parsed("value")?))
                };
                let base = number(declared.get("basetype").unwrap_or("Int32"))?;
                let dtype = DataType::Enum {
                    base,
                    members: declared.all("EnumConst").map(member).collect::<Result<_>>()?,
                };
                Ok(dtype.with_booleans().unwrap_or(dtype))
            }
            (name, _) => number(name).map(Into::into),
        }
    }
}

/// The made-up dimensions of one group.
struct Anonymous {
    next: usize,
    by_length: HashMap<u64, Vec<String>>,
}

impl Anonymous {
    /// The first of this `length` that is not `taken`, or else a new one that joins the `defined`.
    fn name(
        &mut self,
        length: u64,
        taken: &[String],
        defined: &mut Vec<Dimension>,
        is_declared: impl Fn(&str) -> bool,
    ) -> String {
        let alike = self.by_length.entry(length).or_default();
        if let Some(name) = alike.iter().find(|name| !taken.contains(name)) {
            return name.clone();
        }
        loop {
            let name = format!("phony_dim_{}", self.next);
            self.next = self.next.saturating_add(1);
            if !is_declared(&name) {
                alike.push(name.clone());
                defined.push(Dimension { name: name.clone(), length, unlimited: false });
                return name;
            }
        }
    }
}
