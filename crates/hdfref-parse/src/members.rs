//! An object's links and attributes, wherever they are stored.
//!
//! HDF5 format specification, IV.A.2.c, g and r for links, and m and v for attributes.

use alloc::boxed::Box;
use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Result};

use crate::attribute::Attribute;
use crate::dense::Dense;
use crate::header::ObjectHeader;
use crate::message::{Link, Message, MessageKind};
use crate::reader::Reader;
use crate::shared;
use crate::symbol_table::SymbolTable;

impl<'a> ObjectHeader<'a> {
    /// A group's links: in the order of creation where it tracks that, otherwise by name.
    pub async fn links(&self, reader: &Reader<'a>) -> Result<Vec<Link>> {
        let mut links = match self.symbol_table(reader)? {
            Some(table) => table.links(reader).await?,
            None => self.new_style_links(reader, None).await?,
        };
        Limits::check(
            "the number of links",
            links.len() as u64,
            reader.limits.max_objects,
            "max_objects",
        )?;
        links.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        if links.array_windows().any(|[a, b]| a.name == b.name) {
            return Err(Error::corrupt("two links of the group have the same name"));
        }
        links.sort_by_key(|link| link.creation_order);
        Ok(links)
    }

    /// The link called `name`, found without listing the group.
    pub async fn link(&self, reader: &Reader<'a>, name: &[u8]) -> Result<Option<Link>> {
        if let Some(table) = self.symbol_table(reader)? {
            return table.find(reader, name).await;
        }
        Ok(self
            .new_style_links(reader, Some(name))
            .await?
            .into_iter()
            .find(|link| link.name == name))
    }

    fn symbol_table(&self, reader: &Reader<'_>) -> Result<Option<SymbolTable>> {
        let message = self.find(MessageKind::SYMBOL_TABLE);
        message.map(|message| message.parse(reader, SymbolTable::parse)).transpose()
    }

    /// All links, or at least the one called `name`.
    async fn new_style_links(&self, reader: &Reader<'a>, name: Option<&[u8]>) -> Result<Vec<Link>> {
        let parse = |message: &Message<'_>| message.parse(reader, Link::parse);
        match Dense::of(reader, self.find(MessageKind::LINK_INFO))? {
            Some(dense) => dense.links(reader, name).await?.iter().map(parse).collect(),
            None => self.all(MessageKind::LINK).map(parse).collect(),
        }
    }

    /// The attribute messages: in the order of creation where the object tracks that, otherwise as
    /// they lie in its header, or by name where they lie in a heap.
    pub async fn attributes(&self, reader: &Reader<'a>) -> Result<Vec<Message<'a>>> {
        let mut messages: Vec<Message<'a>>;
        if let Some(dense) = Dense::of(reader, self.find(MessageKind::ATTRIBUTE_INFO))? {
            messages = Box::pin(dense.attributes(reader)).await?;
            if !self.tracks_attribute_order() {
                messages
                    .sort_by_cached_key(|it| Attribute::name(reader, it).ok().map(<[u8]>::to_vec));
            }
        } else {
            messages = self.all(MessageKind::ATTRIBUTE).cloned().collect();
            for message in &mut messages {
                if message.shared {
                    *message = shared::resolve(reader, message.clone()).await?;
                }
            }
        }
        if self.tracks_attribute_order() {
            messages.sort_by_key(|message| message.creation_order);
        }
        Ok(messages)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{at_once, with_object};
    use alloc::string::ToString;

    fn names([first, second]: [u8; 2]) -> Result<Vec<Vec<u8>>> {
        let links: [(u8, &[u8]); 2] = [(6, &[1, 0, 1, first, 8, 0]), (6, &[1, 0, 1, second, 8, 0])];
        let links = with_object(&links, |reader, header| at_once(header.links(reader)))?;
        Ok(links.into_iter().map(|link| link.name).collect())
    }

    #[test]
    fn links_come_by_name_and_only_once() {
        assert_eq!(names(*b"ba").unwrap(), [b"a", b"b"]);
        assert!(names(*b"aa").unwrap_err().to_string().contains("the same name"));
    }
}
