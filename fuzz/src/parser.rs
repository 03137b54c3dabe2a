//! The parser over whole files, and over datatypes.

use hdfref_codec::Decoder;
use hdfref_core::{Result, Slice, Supply};
use hdfref_parse::internal::{
    Address, Attribute, ChunkListing, DataLayout, DatasetHeader, Datatype, Filter, Format, Input,
    Mapping, MessageKind, ObjectHeader, Reader, Stride, Superblock, Target, Widths, walk,
};
use hdfref_parse::{File, ObjectKind};

use crate::digest::Digest;
use crate::supply::finish;
use crate::{LIMITS, image, testdata};

/// Walks a squeezed file: its objects, links, attributes, mappings and chunks.
pub fn structures(input: &[u8]) {
    let bytes = image::expand(input);
    let digest = finish(digest(&Slice(&bytes)));
    // The public API has the default limits, so it gets only files that kept to the tight ones.
    if digest.is_some()
        && let Ok(file) = File::open(&bytes)
    {
        for object in file.objects().into_iter().flatten().flatten() {
            assert!(object.path_as_bytes().starts_with(b"/"), "{object:?} in {file:?}");
            let chunks = file.chunks(&object, |_| assert_eq!(object.kind(), ObjectKind::Dataset));
            assert!(chunks.err().is_none_or(|error| error.object().is_some()));
        }
    }
}

/// Parses a datatype message.
pub fn datatype(input: &[u8]) {
    if let Ok(datatype) = Datatype::parse(&mut Input::new(input, Widths::USUAL), &LIMITS) {
        assert!(datatype.size > 0);
    }
}

/// The hash of a whole file, unless it is past a limit.
async fn digest(supply: &dyn Supply) -> Option<u64> {
    let mut digest = Digest::default();
    match digest.outcome(Format::read(supply, &LIMITS).await) {
        Some(Format::Hdf5(superblock)) => objects(&reader(supply, &superblock), &mut digest).await,
        Some(Format::Netcdf3(header)) => digest.add(format!("{header:?}")),
        None => {}
    }
    digest.finish()
}

async fn objects(reader: &Reader<'_>, digest: &mut Digest) {
    let entries = digest.outcome(walk(reader, reader.superblock.root, b"/").await);
    for entry in entries.unwrap_or_default() {
        digest.add((&entry.path, entry.kind));
        digest.outcome(entry.problem.map_or(Ok(()), Err));
        if let Target::Hard(address) = entry.target
            && let Some(header) = digest.outcome(ObjectHeader::read(reader, address).await)
        {
            members(reader, &header, digest).await;
            if entry.kind == Some(ObjectKind::Dataset)
                && let Some(dataset) = digest.outcome(DatasetHeader::read(reader, &header).await)
            {
                storage(reader, &dataset, digest).await;
            }
        }
    }
}

/// Lists an object's links and attributes, and looks some of the links up by name.
pub(crate) async fn members<'a>(
    reader: &Reader<'a>,
    header: &ObjectHeader<'a>,
    digest: &mut Digest,
) {
    let links = digest.outcome(header.links(reader).await).unwrap_or_default();
    let names = links.iter().step_by(1 + links.len() / 3).map(|link| &link.name[..]);
    for name in names.chain([&b"absent"[..]]) {
        let found = digest.outcome(header.link(reader, name).await).flatten();
        assert!(found.is_none_or(|link| link.name == name));
    }
    for message in digest.outcome(header.attributes(reader).await).unwrap_or_default() {
        let name = digest.outcome(Attribute::name(reader, &message));
        let value = digest.outcome(Attribute::read(reader, &message).await);
        digest.add((name, value.map(|value| (value.dataspace.shape, value.data))));
    }
}

/// Reads a dataset's mappings, or lists its chunks: all, then those of a selection.
pub(crate) async fn storage(reader: &Reader<'_>, dataset: &DatasetHeader, digest: &mut Digest) {
    if let DataLayout::Virtual(Some(id)) = dataset.layout {
        for mapping in digest.outcome(Mapping::read_all(reader, id).await).unwrap_or_default() {
            digest.add((mapping.file, mapping.dataset));
        }
    }
    let middle = |length: &u64| Stride { start: length / 3, step: 3, count: length.div_ceil(8) };
    let strides: Vec<_> = dataset.dataspace.shape.iter().map(middle).collect();
    for selection in [None, Some(&strides[..])] {
        let listed = chunks(reader, dataset, selection).await;
        let chunks = digest.outcome(listed);
        digest.add(chunks);
    }
}

/// Lists chunks, and holds them to what a listing promises.
async fn chunks(
    reader: &Reader<'_>,
    dataset: &DatasetHeader,
    selection: Option<&[Stride]>,
) -> Result<Vec<(Vec<u64>, u64, u32)>> {
    let mut listing = ChunkListing::new(reader, dataset, selection).await?;
    let mut found = Vec::new();
    while !listing.is_done() && found.len() < 1 << 14 {
        let mut sink = |chunk: hdfref_parse::Chunk<'_>| {
            assert!(chunk.offset() + chunk.length() <= reader.size());
            assert!(chunk.origin().zip(&dataset.dataspace.shape).all(|(at, length)| at < *length));
            found.push((chunk.position().to_vec(), chunk.offset(), chunk.filter_mask()));
        };
        listing.visit(reader, 100, &mut sink).await?;
    }
    found.sort_unstable();
    assert!(found.is_sorted_by(|a, b| a.0 < b.0), "a chunk comes twice");
    assert!(found.iter().all(|chunk| chunk.0.len() == listing.grid().len()));
    Ok(found)
}

pub(crate) fn reader<'a>(supply: &'a dyn Supply, superblock: &'a Superblock) -> Reader<'a> {
    Reader::new(supply, superblock, &LIMITS).with_unfilter(unfilter)
}

fn unfilter(filters: &[Filter], mask: u32, stored: &[u8], size: u64) -> Result<Vec<u8>> {
    let filters: Vec<_> = filters
        .iter()
        .map(|it| hdfref_codec::Filter::from_hdf5(it.id, it.parameters.clone(), ""))
        .collect();
    let mut plain = vec![0; size as usize];
    Decoder::default().decode(&filters, mask, stored, &mut plain).map(|()| plain)
}

/// Calls `visit` with the header of each object of an undamaged file.
pub(crate) fn for_each_object(file: &[u8], mut visit: impl FnMut(&Reader<'_>, ObjectHeader<'_>)) {
    let supply = Slice(file);
    let Ok(Format::Hdf5(superblock)) = finish(Format::read(&supply, &LIMITS)) else { return };
    let header =
        |address: Address| finish(ObjectHeader::read(&reader(&supply, &superblock), address));
    for entry in
        finish(walk(&reader(&supply, &superblock), superblock.root, b"/")).unwrap_or_default()
    {
        if let Target::Hard(address) = entry.target
            && let Ok(header) = header(address)
        {
            visit(&reader(&supply, &superblock), header);
        }
    }
}

/// Each test file, squeezed.
pub fn file_seeds() -> Vec<Vec<u8>> {
    testdata::files().iter().map(|file| image::squeeze(file)).collect()
}

/// The datatype message of each object.
pub fn datatype_seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for file in testdata::files() {
        for_each_object(&file, |_, header| {
            seeds.extend(header.find(MessageKind::DATATYPE).map(|message| message.bytes.to_vec()));
        });
    }
    seeds
}
