//! Makes a tree of HDF4's Vgroups, which may share members and hold each other.
//!
//! An array appears in each group that lists it, and in the root if none does. A group appears
//! once. The Vgroups in which HDF-EOS sorts the fields of a grid or swath are merged into it, so
//! that data and their geolocation open together.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use hdfref_core::{Budget, Limits, Result};
use hdfref_model::{Array, Attributes, Encoding, Group, Manifest, Piece, Values, grid};
use hdfref_parse::internal::hdf4::{self, Column, Contents, Element, Member, Sds, Table};

use super::chunks::{Hdf4Chunks, Hdf4File, filters};
use super::values::{self, Names};
use crate::catalog::Listing;
use crate::path::join;

/// What one more name for an object counts as, in bytes of work.
const WORK_FOR_A_NAME: u64 = 256;

pub(super) struct Tree {
    /// It has no dimensions yet.
    pub(super) listing: Listing,
    /// The scales, which have no place yet, each with whether it was written.
    pub(super) scales: Vec<(Array, bool)>,
    /// The names of the dimensions that may grow.
    pub(super) unlimited: HashSet<String>,
}

struct Grower<'g> {
    contents: &'g Contents,
    file: &'g Arc<Hdf4File>,
    budget: &'g Budget,
    limits: &'g Limits,
    entered: BTreeSet<usize>,
    tree: Tree,
}

pub(super) fn grow(
    contents: &Contents,
    file: &Arc<Hdf4File>,
    budget: &Budget,
    limits: &Limits,
) -> Result<Tree> {
    let tree = Tree { listing: Listing::default(), scales: Vec::new(), unlimited: HashSet::new() };
    let mut grower = Grower { contents, file, budget, limits, entered: BTreeSet::new(), tree };
    let listed: BTreeSet<Member> =
        contents.groups.iter().flat_map(|it| it.members.iter().copied()).collect();
    let arrays = (0..contents.arrays.len())
        .map(Member::Sds)
        .chain((0..contents.tables.len()).map(Member::Table));
    let mut top = Vec::from_iter(arrays.filter(|member| !listed.contains(member)));
    // Groups that only hold each other come last, and are entered if nothing has led to them.
    let mut groups = Vec::from_iter((0..contents.groups.len()).map(Member::Group));
    groups.sort_by_key(|group| listed.contains(group));
    top.append(&mut groups);
    grower.add_group("/".into(), values::attributes(&contents.attributes), &top, 0)?;
    for (name, sds) in &contents.arrays {
        if let Some(sds) = sds.as_ref().ok().filter(|sds| sds.is_scale) {
            match grower.sds(values::name(name), sds, &Attributes::default()) {
                Ok(scale) => grower.tree.scales.push((scale, sds.data.length() > 0)),
                Err(error) => {
                    grower.tree.listing.problems.push((join("/", &values::name(name)), error))
                }
            }
        }
    }
    Ok(grower.tree)
}

fn sorts_fields(group: &hdf4::Group) -> bool {
    matches!(&group.class[..], b"GRID Vgroup" | b"SWATH Vgroup")
}

impl Grower<'_> {
    fn add_group(
        &mut self,
        path: String,
        attributes: Attributes,
        members: &[Member],
        depth: u64,
    ) -> Result<()> {
        Limits::check("the nesting of groups", depth, self.limits.max_depth, "max_depth")?;
        let (contents, mut names, mut arrays) = (self.contents, Names::default(), Vec::new());
        for member in members {
            let (stored, made) = match *member {
                Member::Sds(at) => match contents.arrays.get(at) {
                    Some((_, Ok(Sds { is_scale: true, .. }))) | None => continue,
                    Some((name, sds)) => (name, Ok(sds)),
                },
                Member::Table(at) => match contents.tables.get(at) {
                    Some((name, table)) => (name, Err(table)),
                    None => continue,
                },
                Member::Group(_) => continue,
            };
            let name = names.claim(&values::name(stored));
            let own = join(&path, &name);
            self.budget.charge(WORK_FOR_A_NAME.saturating_add(own.len() as u64))?;
            let array = match made {
                Ok(sds) => sds
                    .as_ref()
                    .map_err(Clone::clone)
                    .and_then(|sds| self.sds(name, sds, &attributes)),
                Err(table) => {
                    table.as_ref().map_err(Clone::clone).and_then(|table| self.table(name, table))
                }
            };
            match array {
                Ok(array) => arrays.push(array),
                Err(error) => self.tree.listing.problems.push((own, error)),
            }
        }
        let group = Group { path: path.clone(), attributes, dimensions: Vec::new(), arrays };
        self.tree.listing.dataset.groups.push(group);
        for member in members {
            if let Member::Group(at) = *member
                && let Some(group) = contents.groups.get(at).filter(|_| self.entered.insert(at))
            {
                let own = join(&path, &names.claim(&values::name(&group.name)));
                self.budget.charge(WORK_FOR_A_NAME.saturating_add(own.len() as u64))?;
                let (attributes, members) = self.merged(group);
                self.add_group(own, attributes, &members, depth.saturating_add(1))?;
            }
        }
        Ok(())
    }

    /// The attributes and members of `group`, with those of the Vgroups that only sort its fields.
    fn merged(&mut self, group: &hdf4::Group) -> (Attributes, Vec<Member>) {
        let (mut attributes, mut members) = (group.attributes.clone(), Vec::new());
        for member in &group.members {
            if let Member::Group(at) = *member
                && let Some(part) = self.contents.groups.get(at).filter(|it| sorts_fields(it))
                && self.entered.insert(at)
            {
                attributes.extend(part.attributes.iter().cloned());
                members.extend(&part.members);
            } else {
                members.push(*member);
            }
        }
        (values::attributes(&attributes), members)
    }

    fn charge(
        &self,
        attributes: &[hdf4::Attribute],
        names: impl Iterator<Item = usize>,
    ) -> Result<()> {
        let sizes =
            attributes.iter().flat_map(|it| [it.name.len(), it.data.len(), 64]).chain(names);
        self.budget.charge(sizes.fold(0, usize::saturating_add) as u64)
    }

    fn sds(&mut self, name: String, sds: &Sds, of_group: &Attributes) -> Result<Array> {
        self.charge(&sds.attributes, sds.dimensions.iter().map(|it| it.name.len()))?;
        let dimensions = Vec::from_iter(sds.dimensions.iter().map(|it| values::name(&it.name)));
        let unlimited = sds.dimensions.iter().filter(|it| it.unlimited);
        self.tree.unlimited.extend(unlimited.map(|it| values::name(&it.name)));
        let (dtype, mut attributes) =
            (values::dtype(sds.number), values::attributes(&sds.attributes));
        let stated = attributes.get("_FillValue").filter(|it| it.len() == 1);
        let fill = match (&sds.data, stated) {
            (Element::Chunked(chunks), _) if chunks.fill.len() == dtype.size() => {
                chunks.fill.clone()
            }
            // libhdf4 copies the bytes, whatever their type.
            (_, Some(stated))
                if stated.bytes.len() == dtype.size()
                    && stated.dtype.number().map(|it| it.order())
                        == dtype.number().map(|it| it.order()) =>
            {
                stated.bytes.clone()
            }
            (_, stated) => stated
                .and_then(|it| it.clone().cast(&dtype).ok())
                .map_or_else(|| sds.number.default_fill(), |it| it.bytes),
        };
        // HDF-EOS keeps a field's fill value with its grid or swath, and not always with the field.
        if let Some(value) = of_group.get(&format!("_FV_{name}")).filter(|_| stated.is_none()) {
            attributes.set("_FillValue", value.clone());
        }
        let shape = sds.dimensions.iter().map(|it| it.length).collect();
        let outline =
            self.outline(shape, Values::new(dtype, Vec::new(), fill), &sds.data, Vec::new())?;
        Ok(Array { attributes, ..Array::new(name, dimensions, outline) })
    }

    fn table(&mut self, name: String, table: &Table) -> Result<Array> {
        self.charge(&table.attributes, [].into_iter())?;
        for column in &table.columns {
            self.budget.charge(
                column.order.saturating_mul((column.name.len() as u64).saturating_add(64)),
            )?;
        }
        self.budget.charge(table.record_size)?;
        let (dtype, shape) = values::table_layout(table)?;
        let dimensions = ["records", "values"]
            .iter()
            .take(shape.len())
            .map(|axis| format!("{name}_{axis}"))
            .collect();
        let columns = if table.is_by_column { table.columns.clone() } else { Vec::new() };
        let outline =
            self.outline(shape, Values::zeroed(dtype, Vec::new())?, &table.data, columns)?;
        Ok(Array {
            attributes: values::attributes(&table.attributes),
            ..Array::new(name, dimensions, outline)
        })
    }

    /// A piece with the encoding of `data`, whose chunks are found when they are due.
    fn outline(
        &mut self,
        shape: Vec<u64>,
        fill: Values,
        data: &Element,
        columns: Vec<Column>,
    ) -> Result<Piece> {
        let element_size = fill.dtype.size();
        grid::byte_count(&shape, element_size)?;
        let (chunk_shape, coder) = match data {
            Element::Chunked(it)
                if it.chunk_shape.len() != shape.len()
                    || it.element_size != element_size as u64 =>
            {
                return Err(hdfref_core::Error::corrupt(
                    "its chunks do not suit its rank or its type",
                ));
            }
            Element::Chunked(it) => (&it.chunk_shape, it.coder),
            Element::Compressed { coder, .. } => (&shape, *coder),
            _ => (&shape, hdf4::Coder::None),
        };
        let filters = filters(coder, grid::byte_count(chunk_shape, element_size)?, element_size);
        let encoding = Encoding { filters, ..Encoding::plain(fill, chunk_shape) };
        let chunks = Hdf4Chunks {
            file: Arc::clone(self.file),
            data: data.clone(),
            chunk_shape: chunk_shape.clone(),
            columns,
        };
        let outline = Piece::new(shape, Arc::new(encoding), Manifest::default());
        self.tree.listing.defer(&outline, Arc::new(chunks));
        Ok(outline)
    }
}
