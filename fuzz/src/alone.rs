//! Each chunk index and each heap on its own.
//!
//! An input is a 32-bit address, then a squeezed file. Its seeds hold only the bytes that the one
//! structure needs, so that no mutation is spent on anything else.

use hdfref_core::{Slice, Supply};
use hdfref_parse::internal::{
    Address, Collection, DataLayout, DatasetHeader, Format, IndexKind, MessageKind, ObjectHeader,
    Reader,
};

use crate::digest::Digest;
use crate::parser::{for_each_object, members, reader, storage};
use crate::supply::{Recorder, finish};
use crate::{LIMITS, image, testdata};

/// A structure that has a target of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    BTree1,
    BTree2,
    FixedArray,
    ExtensibleArray,
    /// A single chunk, or chunks that lie in order.
    Unindexed,
    /// With the B-tree that names its objects.
    FractalHeap,
    /// With the symbol table that points into it.
    LocalHeap,
    /// With the mappings that a virtual dataset keeps in it.
    GlobalHeap,
}

macro_rules! bodies {
    ($($name:ident: $part:ident,)*) => {
        $(pub fn $name(input: &[u8]) {
            run(Part::$part, input);
        })*
    };
}

bodies! {
    btree1: BTree1,
    btree2: BTree2,
    fixed_array: FixedArray,
    extensible_array: ExtensibleArray,
    unindexed: Unindexed,
    fractal_heap: FractalHeap,
    local_heap: LocalHeap,
    global_heap: GlobalHeap,
}

fn run(part: Part, input: &[u8]) {
    if let Some((address, image)) = input.split_first_chunk() {
        visit(part, &Slice(&image::expand(image)), u32::from_le_bytes(*address));
    }
}

/// Reads the `part` that lies at `address` or belongs to the object there, if there is one.
fn visit(part: Part, supply: &dyn Supply, address: u32) -> Option<()> {
    let Ok(Format::Hdf5(superblock)) = finish(Format::read(supply, &LIMITS)) else { return None };
    finish(read(part, &reader(supply, &superblock), Address(address.into())))
}

async fn read(part: Part, reader: &Reader<'_>, address: Address) -> Option<()> {
    if part == Part::GlobalHeap
        && let Ok(collection) = Collection::read(reader, address).await
    {
        let owned = collection.clone().into_owned();
        assert!((0..16).all(|index| collection.object(index).ok() == owned.object(index).ok()));
        return Some(());
    }
    let (header, digest) =
        (ObjectHeader::read(reader, address).await.ok()?, &mut Digest::default());
    if matches!(part, Part::FractalHeap | Part::LocalHeap) {
        let is_old = header.find(MessageKind::SYMBOL_TABLE).is_some();
        (is_old == (part == Part::LocalHeap)).then_some(())?;
        members(reader, &header, digest).await;
    } else {
        let dataset = DatasetHeader::read(reader, &header).await.ok()?;
        (part_of(&dataset.layout)? == part).then_some(())?;
        storage(reader, &dataset, digest).await;
    }
    Some(())
}

fn part_of(layout: &DataLayout) -> Option<Part> {
    match layout {
        DataLayout::Virtual(_) => Some(Part::GlobalHeap),
        DataLayout::Chunked(layout) => Some(match layout.index {
            IndexKind::BTree1 => Part::BTree1,
            IndexKind::BTree2 => Part::BTree2,
            IndexKind::FixedArray => Part::FixedArray,
            IndexKind::ExtensibleArray => Part::ExtensibleArray,
            IndexKind::Single | IndexKind::Implicit => Part::Unindexed,
        }),
        _ => None,
    }
}

/// Each `part` of the test files, with all other bytes blanked.
pub fn seeds(part: Part) -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for file in testdata::files() {
        let mut addresses = positions(&file, b"GCOL");
        for_each_object(&file, |_, header| addresses.push(header.address.0 as u32));
        for address in addresses {
            let recorder = Recorder::new(&file);
            let seen = visit(part, &recorder, address).map(|()| recorder.into_seen());
            let holds_it =
                |seen: &Vec<u8>| part != Part::FractalHeap || !positions(seen, b"BTHD").is_empty();
            let image = seen.filter(holds_it).map(|seen| image::squeeze(&seen));
            seeds.extend(image.map(|image| [&address.to_le_bytes(), &image[..]].concat()));
        }
    }
    seeds
}

fn positions(file: &[u8], signature: &[u8; 4]) -> Vec<u32> {
    (0..).zip(file.windows(4)).filter(|(_, bytes)| bytes == signature).map(|(at, _)| at).collect()
}
