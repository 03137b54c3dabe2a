//! Objects and chunks equal libhdf5's, over a slice and over a supply that makes each walk wait.
#![cfg(test)]

mod support;

use hdfref_core::{ErrorKind, Limits, Result};
use hdfref_parse::internal::{
    ChunkListing, DatasetHeader, Format, ObjectHeader, Reader, Stride, Superblock, Target, walk,
};
use hdfref_parse::{Chunk, File};
use serde_json::{Value, json};
use support::{Cost, Trickle, read};

const FILES: [&str; 19] = [
    "cache_image",
    "deep_trees",
    "dense",
    "earliest",
    "external",
    "indexes",
    "indexes_layout5",
    "large_indexes",
    "left_open",
    "links",
    "shared_messages",
    "sizes_16_8",
    "sizes_2_2",
    "sizes_4_4",
    "sizes_4_8",
    "sizes_8_4",
    "types",
    "user_block",
    "virtual",
];

/// A file that is read over a [`Trickle`].
struct Case<'a> {
    bytes: &'a [u8],
    supply: Trickle<'a>,
    superblock: Superblock,
    limits: Limits,
}

impl<'a> Case<'a> {
    fn open(bytes: &'a [u8]) -> Self {
        let (supply, limits) = (Trickle::new(bytes), Limits::default());
        let Ok(Format::Hdf5(superblock)) = supply.run(Format::read(&supply, &limits)).0 else {
            panic!("not HDF5")
        };
        Self { bytes, supply, superblock, limits }
    }

    fn reader(&self) -> Reader<'_> {
        Reader::new(&self.supply, &self.superblock, &self.limits)
    }

    /// The object at `path`, found one name at a time.
    fn header<'r>(&self, reader: &Reader<'r>, path: &str) -> ObjectHeader<'r> {
        let mut header =
            self.supply.run(ObjectHeader::read(reader, self.superblock.root)).0.unwrap();
        for name in path.split('/').filter(|name| !name.is_empty()) {
            let link = self.supply.run(header.link(reader, name.as_bytes())).0.unwrap();
            let Target::Hard(address) = link.unwrap().target else {
                panic!("{path} is not a hard link")
            };
            header = self.supply.run(ObjectHeader::read(reader, address)).0.unwrap();
        }
        header
    }

    fn chunks(&self, path: &str, selection: Option<&[Stride]>) -> (Vec<Value>, Cost) {
        let (reader, mut found) = (self.reader(), Vec::new());
        let dataset =
            self.supply.run(DatasetHeader::read(&reader, &self.header(&reader, path))).0.unwrap();
        let (listed, cost) = self.supply.run(async {
            let mut listing = ChunkListing::new(&reader, &dataset, selection).await?;
            while !listing.is_done() {
                listing
                    .visit(&reader, 5, &mut |chunk| found.push(describe(self.bytes, chunk)))
                    .await?;
            }
            Result::<()>::Ok(())
        });
        listed.unwrap();
        (sorted(found), cost)
    }
}

fn expected(name: &str) -> Vec<Value> {
    serde_json::from_slice(&read(&format!("{name}.json"))).unwrap()
}

fn describe(file: &[u8], chunk: Chunk<'_>) -> Value {
    let stored = &file[usize::try_from(chunk.offset()).unwrap()..]
        [..usize::try_from(chunk.length()).unwrap()];
    let hex: String = stored.iter().map(|byte| format!("{byte:02x}")).collect();
    json!([chunk.origin().collect::<Vec<_>>(), chunk.filter_mask(), hex])
}

fn origin(chunk: &Value) -> Vec<u64> {
    serde_json::from_value(chunk[0].clone()).unwrap()
}

fn sorted(mut chunks: Vec<Value>) -> Vec<Value> {
    chunks.sort_by_key(origin);
    chunks
}

fn point(origin: &[u64]) -> Vec<Stride> {
    origin.iter().map(|at| Stride { start: *at, step: 1, count: 1 }).collect()
}

#[test]
fn a_slice_gives_libhdf5s_objects_and_chunks() {
    for name in FILES {
        let (bytes, mut wanted) = (read(&format!("{name}.h5")), expected(name));
        wanted.retain(|entry| entry["kind"] != "link");
        let file = File::open(&bytes).unwrap();
        let objects: Vec<_> = file.objects().unwrap().map(Result::unwrap).collect();
        assert_eq!(objects.len(), wanted.len(), "{name}");
        for (object, wanted) in objects.iter().zip(&wanted) {
            let kind = format!("{:?}", object.kind()).to_lowercase();
            assert_eq!(
                (&json!(object.path()), &json!(kind)),
                (&wanted["path"], &wanted["kind"]),
                "{name}"
            );
            let described = file.describe(object).unwrap();
            assert_eq!(described.is_some(), kind == "dataset");
            // A virtual dataset's shape may follow its sources, which only a reader can open.
            if let Some(shape) = wanted.get("shape").filter(|_| name != "virtual") {
                assert_eq!(&json!(described.unwrap().shape()), shape, "{name} {}", object.path());
            }
            let mut found = Vec::new();
            file.chunks(object, |chunk| found.push(describe(&bytes, chunk))).unwrap();
            if let Some(chunks) = wanted.get("chunks") {
                assert_eq!(&json!(sorted(found)), chunks, "{name} {}", object.path());
            }
        }
    }
}

#[test]
fn a_supply_that_waits_gives_the_same() {
    for name in FILES {
        let (bytes, wanted) = (read(&format!("{name}.h5")), expected(name));
        let case = Case::open(&bytes);
        let entries = case.supply.run(walk(&case.reader(), case.superblock.root, b"/")).0.unwrap();
        let paths: Vec<_> =
            entries.iter().map(|entry| str::from_utf8(&entry.path).unwrap()).collect();
        assert_eq!(
            paths,
            wanted.iter().map(|entry| entry["path"].as_str().unwrap()).collect::<Vec<_>>()
        );
        for (path, wanted) in
            paths.iter().zip(&wanted).filter(|(_, wanted)| wanted["kind"] != "link")
        {
            case.header(&case.reader(), path);
            for chunk in wanted["chunks"].as_array().into_iter().flatten() {
                assert_eq!(
                    case.chunks(path, Some(&point(&origin(chunk)))).0,
                    std::slice::from_ref(chunk),
                    "{name} {path}"
                );
            }
            if let Some(chunks) = wanted.get("chunks") {
                assert_eq!(&json!(case.chunks(path, None).0), chunks, "{name} {path}");
            }
        }
    }
}

#[test]
fn a_strided_region_gives_exactly_its_chunks() {
    let selection =
        [Stride { start: 2, step: 5, count: 3 }, Stride { start: 9, step: 2, count: 2 }];
    for (name, path) in [("deep_trees.h5", "/full"), ("large_indexes.h5", "/btree2")] {
        let found = Case::open(&read(name)).chunks(path, Some(&selection)).0;
        let origins: Vec<_> = found.iter().map(origin).collect();
        assert_eq!(origins, [[2, 9], [2, 11], [7, 9], [7, 11], [12, 9], [12, 11]]);
    }
}

#[test]
fn round_trips_grow_with_depth_and_a_lookup_follows_one_path() {
    let bytes = read("deep_trees.h5");
    let case = Case::open(&bytes);
    // Nodes hold two to four children, so 256 chunks lie at most eight levels down.
    let (_, all) = case.chunks("/full", None);
    assert!(all.rounds <= 8 && all.ranges > 64, "{all:?}");
    for at in 0..256 {
        let (_, one) = case.chunks("/full", Some(&point(&[at / 16, at % 16])));
        assert_eq!((one.rounds, one.ranges), (all.rounds, all.rounds));
    }
    let bytes = read("large_indexes.h5");
    let case = Case::open(&bytes);
    // The header, the index block, the secondary blocks and the pages.
    assert_eq!(case.chunks("/extensible_paged", None).1.rounds, 4);
    assert_eq!(case.chunks("/extensible_paged", Some(&point(&[134_200]))).1.ranges, 4);
    assert_eq!(case.chunks("/fixed_paged", Some(&point(&[2099]))).1.ranges, 3);
    assert_eq!(case.chunks("/btree2", None).1.rounds, 3);
}

#[test]
fn one_name_costs_less_than_a_listing() {
    let bytes = read("dense.h5");
    let case = Case::open(&bytes);
    let reader = case.reader();
    let group = case.header(&reader, "/many");
    let (links, all) = case.supply.run(group.links(&reader));
    let (link, one) = case.supply.run(group.link(&reader, b"250"));
    assert!(links.unwrap().contains(&link.unwrap().unwrap()));
    // The headers of the heap and the tree, and two levels of each.
    assert!(one.ranges <= 6 && all.ranges > 15 && all.rounds <= 5, "{one:?} {all:?}");
    assert_eq!(case.supply.run(group.link(&reader, b"17")).0.unwrap(), None);
}

#[test]
fn limits_name_their_flags() {
    let bytes = read("earliest.h5");
    let usual = Limits::default();
    for (limits, flag) in [
        (Limits { max_depth: 1, ..usual }, "max_depth"),
        (Limits { max_objects: 4, ..usual }, "max_objects"),
        (Limits { max_work: 0, ..usual }, "max_work"),
    ] {
        let case = Case { limits, ..Case::open(&bytes) };
        let error =
            case.supply.run(walk(&case.reader(), case.superblock.root, b"/")).0.unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(flag), "{error}");
    }
}

#[test]
fn a_truncated_file_is_named_with_both_sizes() {
    for name in ["earliest.h5", "user_block.h5", "classic.nc", "cdf5.nc"] {
        let bytes = read(name);
        let error = File::open(&bytes[..bytes.len() - 4]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Truncated, "{error}");
        assert!(error.to_string().contains(&format!("but has {}", bytes.len() - 4)), "{error}");
    }
    let bytes = read("earliest.h5");
    assert!(
        File::open(&bytes[..2000])
            .unwrap_err()
            .to_string()
            .contains(&format!("should have {}", bytes.len()))
    );
    for bytes in [bytes, read("indexes.h5"), read("cdf5.nc")] {
        for length in 0..200 {
            assert_eq!(
                File::open(&bytes[..length]).unwrap_err().kind(),
                ErrorKind::Truncated,
                "{length}"
            );
        }
    }
}

#[test]
fn other_formats_are_named() {
    for (start, name) in [
        (&b"\x0e\x03\x13\x01"[..], "HDF4"),
        (b"GRIB\0\0\0\x02", "GRIB"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"PK\x03\x04", "zip"),
        (b"\n<!DOCTYPE HTML>", "HTML"),
        (b"<?xml version=\"1.0\"?><Error>", "XML"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"", "empty"),
    ] {
        let error = File::open(start).unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
    }
}

#[test]
fn a_flipped_bit_fails_the_checksum_of_each_structure() {
    let structures = [
        (
            "large_indexes.h5",
            &["OHDR", "FAHD", "FADB", "EAHD", "EAIB", "EASB", "EADB", "BTHD", "BTIN", "BTLF"][..],
        ),
        ("dense.h5", &["FRHP", "FHIB", "FHDB"]),
        ("shared_messages.h5", &["SMTB"]),
        ("cache_image.h5", &["MDCI"]),
    ];
    for (name, signatures) in structures {
        for signature in signatures {
            let mut bytes = read(name);
            let places: Vec<_> = (0..bytes.len())
                .filter(|at| bytes[*at..].starts_with(signature.as_bytes()))
                .collect();
            let past_prefix = if signature.starts_with("FH") { 23 } else { 18 };
            places.iter().for_each(|at| bytes[at + past_prefix] ^= 1);
            let listed = File::open(&bytes)
                .and_then(|file| file.objects()?.try_for_each(|it| file.chunks(&it?, |_| {})));
            let error = listed.expect_err(signature).to_string();
            assert!(error.contains("checksum"), "{signature}: {error}");
        }
    }
}

#[test]
fn leaves_in_the_wrong_order_are_refused_even_in_parts_of_their_own() {
    let list = |bytes: &[u8]| {
        let case = Case::open(bytes);
        let (reader, mut found) = (case.reader(), Vec::new());
        let header = case.header(&reader, "/full");
        let listed = case.supply.run(async {
            let dataset = DatasetHeader::read(&reader, &header).await?;
            let listing = ChunkListing::new(&reader, &dataset, None).await?;
            for part in listing.parts(1) {
                listing
                    .visit_part(&reader, part, &mut |it| found.push(describe(bytes, it)))
                    .await?;
            }
            Result::<()>::Ok(())
        });
        listed.0.map(|()| sorted(found))
    };
    let mut bytes = read("deep_trees.h5");
    let wanted = expected("deep_trees").into_iter().find(|it| it["path"] == "/full").unwrap();
    assert_eq!(json!(list(&bytes).unwrap()), wanted["chunks"]);

    let nodes = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"TREE\x01"));
    let root = nodes.max_by_key(|at| bytes[at + 5]).unwrap();
    // Swaps the root's first two children, each of which follows a key of 32 bytes.
    (0..8).for_each(|byte| bytes.swap(root + 56 + byte, root + 96 + byte));
    assert_eq!(list(&bytes).unwrap_err().cause(), &"its chunks are out of order".into());
}

#[test]
fn a_tree_that_points_at_itself_is_refused() {
    let mut bytes = read("deep_trees.h5");
    let nodes = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"TREE\x01"));
    let root = nodes.max_by_key(|at| bytes[at + 5]).unwrap();
    // The first child follows the node's prefix and a key of a size, a mask and three coordinates.
    bytes[root + 24 + 32..][..8].copy_from_slice(&(root as u64).to_le_bytes());
    let file = File::open(&bytes).unwrap();
    let failures: Vec<_> =
        file.objects().unwrap().filter_map(|it| file.chunks(&it.unwrap(), |_| {}).err()).collect();
    assert!(matches!(&failures[..], [error] if error.object() == Some("/full")), "{failures:?}");
}
