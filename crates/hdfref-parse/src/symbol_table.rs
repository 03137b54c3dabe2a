//! Old-style groups: a B-tree over nodes of symbols, whose names lie in a local heap.
//!
//! HDF5 format specification, III.B, III.C and IV.A.2.r.

use alloc::vec;
use alloc::vec::Vec;

use hdfref_core::{Locate, Result, try_join};

use crate::address::{Address, Extent, table_size};
use crate::btree1::{self, BTree1};
use crate::field::{
    address, le_u16, le_u32, length, optional_address, signature, uint, undefined_address,
    until_nul, unused, version,
};
use crate::heap::{LocalHeap, Strings};
use crate::input::Input;
use crate::message::{Link, Target};
use crate::reader::Reader;

const NODE: &str = "symbol table node";
const CACHES_SOFT_LINK: u32 = 2;

#[derive(Clone, Copy)]
pub(crate) struct SymbolTable {
    tree: Address,
    heap: Address,
}

/// A link whose strings are still offsets into the heap.
#[derive(Clone, Copy)]
struct Symbol {
    name: u64,
    target: SymbolTarget,
}

#[derive(Clone, Copy)]
enum SymbolTarget {
    Object(Address),
    Path(u64),
}

impl SymbolTable {
    pub(crate) fn parse(input: &mut Input<'_>) -> Result<Self> {
        let (tree, heap) = input.parse((address(input.widths()), address(input.widths())))?;
        Ok(Self { tree, heap })
    }

    pub(crate) async fn links(self, reader: &Reader<'_>) -> Result<Vec<Link>> {
        let strings = async { LocalHeap::read(reader, self.heap).await?.load(reader).await };
        let (strings, symbols) = try_join(strings, self.symbols(reader)).await?;
        symbols.into_iter().map(|symbol| symbol.link(reader, &strings)).collect()
    }

    async fn symbols(self, reader: &Reader<'_>) -> Result<Vec<Symbol>> {
        let tree = BTree1::of_group(reader);
        let (mut spans, mut level) = (vec![tree.span(reader, self.tree)], None);
        loop {
            let (mut queue, mut below, expected) =
                (reader.queue(&spans, |span| *span), Vec::new(), level);
            while let Some((span, bytes)) = queue.next().await {
                let added = bytes.and_then(|bytes| {
                    let node = tree.node(&bytes, expected)?;
                    level = node.level.checked_sub(1);
                    node.children().try_for_each(|child| child.map(|child| below.push(child)))
                });
                added.in_structure(btree1::NAME, span.address.0)?;
            }
            if level.is_none() || below.is_empty() {
                return read_nodes(reader, &below).await;
            }
            spans = below.into_iter().map(|child| tree.span(reader, child)).collect();
        }
    }

    /// Follows one path of the tree, and reads only the names along it.
    pub(crate) async fn find(self, reader: &Reader<'_>, name: &[u8]) -> Result<Option<Link>> {
        let (tree, heap) = (BTree1::of_group(reader), LocalHeap::read(reader, self.heap).await?);
        let enough = (name.len() as u64).saturating_add(1);
        let (mut address, mut level) = (self.tree, None);
        loop {
            let bytes = reader
                .fetch(tree.span(reader, address))
                .await
                .in_structure(btree1::NAME, address.0)?;
            let node = tree.node(&bytes, level).in_structure(btree1::NAME, address.0)?;
            let offsets = node.upper_keys().map(uint).collect::<Result<Vec<u64>>>()?;
            let keys = heap.peek(reader, &offsets, enough).await?;
            match node.children().zip(keys).find(|(_, last)| name <= until_nul(last)) {
                Some((child, _)) => address = child?,
                None => return Ok(None),
            }
            level = node.level.checked_sub(1);
            if level.is_none() {
                break;
            }
        }
        let symbols = read_nodes(reader, &[address]).await?;
        let offsets: Vec<u64> = symbols.iter().map(|symbol| symbol.name).collect();
        let names = heap.peek(reader, &offsets, enough).await?;
        match symbols.into_iter().zip(names).find(|(_, found)| until_nul(found) == name) {
            Some((Symbol { target: SymbolTarget::Object(object), .. }, _)) => {
                Link::new(name, Target::Hard(object), None).map(Some)
            }
            Some((soft, _)) => soft.link(reader, &heap.load(reader).await?).map(Some),
            None => Ok(None),
        }
    }
}

async fn read_nodes(reader: &Reader<'_>, nodes: &[Address]) -> Result<Vec<Symbol>> {
    let capacity = u64::from(reader.superblock.ranks.symbols).saturating_mul(2);
    let size = table_size(8, capacity, reader.widths().size(24, 1, 1));
    let spans: Vec<Extent> = nodes.iter().map(|node| reader.clip(node.span(size))).collect();
    let (mut queue, mut symbols) = (reader.queue(&spans, |span| *span), Vec::new());
    while let Some((span, bytes)) = queue.next().await {
        let parsed = bytes.and_then(|bytes| parse_node(&mut reader.input(&bytes)));
        symbols.extend(parsed.in_structure(NODE, span.address.0)?);
    }
    Ok(symbols)
}

fn parse_node(input: &mut Input<'_>) -> Result<Vec<Symbol>> {
    let widths = input.widths();
    let (.., count) = input.parse((signature(b"SNOD"), version(1..=1), unused(1), le_u16))?;
    input.list(count, |input| {
        let (name, object, cached, _, path, _) = input.parse((
            length(widths),           // the name's place in the heap
            optional_address(widths), // object header
            le_u32,                   // what the scratch pad holds
            unused(4),
            le_u32, // a soft link's place in the heap
            unused(12),
        ))?;
        let target = if cached == CACHES_SOFT_LINK {
            SymbolTarget::Path(path.into())
        } else {
            SymbolTarget::Object(object.ok_or_else(undefined_address)?)
        };
        Ok(Symbol { name, target })
    })
}

impl Symbol {
    fn link(self, reader: &Reader<'_>, strings: &Strings<'_>) -> Result<Link> {
        let target = match self.target {
            SymbolTarget::Object(object) => Target::Hard(object),
            SymbolTarget::Path(path) => Target::Soft(strings.string(reader, path)?.to_vec()),
        };
        Link::new(strings.string(reader, self.name)?, target, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::whole;

    #[test]
    fn a_soft_link_keeps_its_path_in_the_scratch_pad() {
        let hard = [&[8, 0, 64, 0][..], &[0; 24]].concat();
        let soft = [&[16, 0, 0xff, 0xff, 2, 0, 0, 0, 0, 0, 0, 0, 24][..], &[0; 15]].concat();
        let symbols = whole(&[&b"SNOD\x01\0\x02\0"[..], &hard, &soft].concat(), parse_node);
        assert!(matches!(
            symbols[0],
            Symbol { name: 8, target: SymbolTarget::Object(Address(1064)) }
        ));
        assert!(matches!(symbols[1], Symbol { name: 16, target: SymbolTarget::Path(24) }));
    }
}
