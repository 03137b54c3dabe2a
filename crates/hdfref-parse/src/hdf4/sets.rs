//! All Vgroups and Vdatas of a file, of which its newer objects are built.
//!
//! HDF4 specification, "Vsets".

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use hdfref_core::{Error, Result, try_join, try_join_all};

use super::descriptor::tag;
use super::objects::Attribute;
use super::reader::Hdf4Reader;
use super::special::Element;
use super::vset::{Vdata, Vgroup};
use crate::address::{Address, to_usize};

/// The class of a Vdata that holds one attribute.
pub(super) const ATTRIBUTE: &[u8] = b"Attr0.0";
/// Starts the class of a Vdata that lists an array's chunks, which is read only when they are due.
pub(super) const CHUNK_TABLE: &[u8] = b"_HDF_CHK_TBL_";

pub(super) struct Sets<'r> {
    pub(super) reader: &'r Hdf4Reader<'r>,
    pub(super) groups: BTreeMap<u16, Vgroup>,
    pub(super) tables: BTreeMap<u16, Vdata>,
}

impl<'r> Sets<'r> {
    pub(super) async fn read(reader: &'r Hdf4Reader<'r>) -> Result<Self> {
        let group =
            async |at| Ok((at, reader.parse((tag::VGROUP, at), "Vgroup", Vgroup::parse).await?));
        let table =
            async |at| Ok((at, reader.parse((tag::VDATA, at), "Vdata", Vdata::parse).await?));
        let groups =
            Vec::from_iter(reader.directory.references(tag::VGROUP).into_iter().map(group));
        let tables = Vec::from_iter(reader.directory.references(tag::VDATA).into_iter().map(table));
        let (groups, tables) =
            try_join::<_, _, Error>(try_join_all(groups), try_join_all(tables)).await?;
        Ok(Self {
            reader,
            groups: groups.into_iter().collect(),
            tables: tables.into_iter().collect(),
        })
    }

    /// The Vgroups among the members of `group`, with their references.
    pub(super) fn groups_in<'s>(
        &'s self,
        group: &'s Vgroup,
    ) -> impl Iterator<Item = (u16, &'s Vgroup)> {
        references(group, tag::VGROUP).filter_map(|at| Some((at, self.groups.get(&at)?)))
    }

    /// The Vdatas among the members of `group`, with their references.
    pub(super) fn tables_in<'s>(
        &'s self,
        group: &'s Vgroup,
    ) -> impl Iterator<Item = (u16, &'s Vdata)> {
        references(group, tag::VDATA).filter_map(|at| Some((at, self.tables.get(&at)?)))
    }

    /// The element `reference` with this `tag`, which is empty if there is none.
    pub(super) async fn data(&self, tag: u16, reference: Option<u16>) -> Result<Element> {
        match reference.filter(|at| self.reader.directory.find((tag, *at)).is_some()) {
            Some(reference) => self.reader.element((tag, reference)).await,
            None => Ok(Element::Plain(Address(0).span(0))),
        }
    }

    /// The attribute that the Vdata `reference` holds.
    pub(super) async fn attribute(&self, reference: u16) -> Result<Attribute> {
        let table = self.tables.get(&reference);
        let (table, column) = table
            .and_then(|table| Some((table, table.columns.first()?)))
            .ok_or_else(|| Error::corrupt("an attribute's table is missing or has no field"))?;
        let size = table.records.saturating_mul(table.record_size);
        let limit = self.reader.limits.max_attribute_size;
        hdfref_core::Limits::check("an attribute's size", size, limit, "max_attribute_size")?;
        self.reader.budget.charge(table.name.len() as u64)?;
        let mut data = Vec::new();
        if size > 0 {
            let bytes = self.reader.bytes((tag::RECORDS, reference)).await?;
            let whole =
                bytes.get(..to_usize(size)?).filter(|_| size.is_multiple_of(column.number.size()));
            data =
                whole.ok_or_else(|| Error::corrupt("an attribute's values are cut short"))?.into();
        }
        Ok(Attribute { name: table.name.clone(), number: column.number, data })
    }

    /// The attributes of `group`: those that are its members, then those that its header lists.
    pub(super) async fn attributes(&self, group: &Vgroup) -> Result<Vec<Attribute>> {
        let members = self.tables_in(group).filter(|(_, table)| table.class == ATTRIBUTE);
        let references = members.map(|(at, _)| at).chain(group.attributes.iter().copied());
        let reads = Vec::from_iter(references.map(|at| self.attribute(at)));
        try_join_all(reads).await
    }
}

/// The references of the members of `group` that have this `tag`.
pub(super) fn references(group: &Vgroup, tag: u16) -> impl Iterator<Item = u16> {
    group.members.iter().filter(move |id| id.0 == tag).map(|id| id.1)
}
