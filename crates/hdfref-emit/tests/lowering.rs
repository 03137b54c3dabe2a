//! Random arrays of pieces, read and lowered. A naive Zarr reader here judges what is written.

#![cfg(test)]

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use hdfref_codec::{Codec, Decoder, Encoder, Filter};
use hdfref_core::{Limits, Result};
use hdfref_emit::{Abilities, Options, Origin, Plan, Version, json};
use hdfref_io::{Job, Sources, Workers};
use hdfref_model::{
    Array, ByteOrder, ChunkRef, DataTree, Encoding, Group, Number, PageBuilder, Piece, Place,
    Scalar, Source, Span, Values, read_all, read_region,
};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::Value;

const FILE: &str = "/data.bin";
const UNWRITTEN: i32 = -7;

/// How one piece is stored.
#[derive(Clone, Debug)]
struct Storage {
    length: u64,
    chunk_shape: [u64; 2],
    deflated: bool,
    big_endian: bool,
    /// Elements before the piece in its first chunk, along the joined axis.
    skip: u64,
    /// A bit for each chunk that is not written, and one for each that skips its filter.
    holes: u64,
    unfiltered: u64,
}

/// Pieces side by side along `axis`, each `width` long on the other.
#[derive(Clone, Debug)]
struct Case {
    axis: usize,
    width: u64,
    pieces: Vec<Storage>,
}

fn case() -> impl Strategy<Value = Case> {
    let rarely = || prop_oneof![4 => Just(0), 1 => any::<u64>()];
    let storage = move || {
        (
            1..9u64,
            [1..5u64, 1..5u64],
            any::<bool>(),
            prop::bool::weighted(0.1),
            rarely(),
            rarely(),
            rarely(),
        )
            .prop_map(
                |(length, chunk_shape, deflated, big_endian, skip, holes, unfiltered)| Storage {
                    length,
                    chunk_shape,
                    deflated,
                    big_endian,
                    skip: skip % 3,
                    holes,
                    unfiltered,
                },
            )
    };
    (0..2usize, 1..7u64, storage(), vec((storage(), prop::bool::weighted(0.8)), 1..5)).prop_map(
        |(axis, width, usual, pieces)| {
            let like_usual = |(own, is_usual): (Storage, bool)| match is_usual {
                true => Storage {
                    chunk_shape: usual.chunk_shape,
                    deflated: usual.deflated,
                    big_endian: false,
                    ..own
                },
                false => own,
            };
            Case { axis, width, pieces: pieces.into_iter().map(like_usual).collect() }
        },
    )
}

fn pairs([rows, columns]: [u64; 2]) -> impl Iterator<Item = [u64; 2]> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [row, column]))
}

fn at(shape: &[u64], [row, column]: [u64; 2]) -> usize {
    usize::try_from(row * shape[1] + column).unwrap()
}

/// The array, the file that its chunks lie in, and its values.
fn build(Case { axis, width, pieces }: &Case) -> (Array, Vec<u8>, Vec<i32>) {
    let oriented =
        |along: u64, across: u64| if *axis == 0 { [along, across] } else { [across, along] };
    let shape = oriented(pieces.iter().map(|piece| piece.length).sum(), *width);
    let place = Place::File(Arc::new(Source { location: FILE.into(), ..Source::default() }));
    let (mut file, mut expected, mut built, mut start) =
        (Vec::new(), vec![UNWRITTEN; pairs(shape).count()], Vec::new(), 0);
    for storage in pieces {
        let number = Number::I32.with_order(if storage.big_endian {
            ByteOrder::Big
        } else {
            ByteOrder::Little
        });
        let numbers = |values: Vec<i32>| {
            Values::numbers(number, values.into_iter().map(|it| Scalar::Int(it.into()))).unwrap()
        };
        let filters =
            Vec::from_iter(storage.deflated.then(|| Filter::new(Codec::Deflate, vec![1])));
        let (stored, chunk) =
            (oriented(storage.skip + storage.length, *width), storage.chunk_shape);
        let mut chunks = PageBuilder::default();
        for (index, position) in
            (0..).zip(pairs([0, 1].map(|axis| stored[axis].div_ceil(chunk[axis]))))
        {
            if storage.holes >> (index % 64) & 1 == 1 {
                continue;
            }
            let value = |within: [u64; 2]| {
                let mut element = [0, 1].map(|axis| position[axis] * chunk[axis] + within[axis]);
                if element[0] >= stored[0]
                    || element[1] >= stored[1]
                    || element[*axis] < storage.skip
                {
                    return i32::MIN;
                }
                element[*axis] = element[*axis] - storage.skip + start;
                let value = i32::try_from(at(&shape, element)).unwrap() + 1;
                expected[at(&shape, element)] = value;
                value
            };
            let plain = numbers(pairs(chunk).map(value).collect()).bytes;
            let mask = u32::from(storage.deflated && storage.unfiltered >> (index % 64) & 1 == 1);
            let bytes = if mask == 1 {
                plain
            } else {
                Encoder::default().encode(&filters, &plain).unwrap()
            };
            chunks.push(ChunkRef {
                index,
                place: &place,
                offset: file.len() as u64,
                length: bytes.len() as u64,
                mask,
            });
            file.extend(bytes);
        }
        let encoding = Encoding {
            filters,
            ..Encoding::plain(numbers(vec![UNWRITTEN]).reshaped(Vec::new()), &chunk)
        };
        let whole =
            Piece::new(Vec::from(stored), Arc::new(encoding), chunks.finish().unwrap().into());
        built.push(
            whole
                .slice(*axis, storage.skip..stored[*axis])
                .unwrap()
                .at(Vec::from(oriented(start, 0))),
        );
        start += storage.length;
    }
    let first = Array::new("v".into(), vec!["y".into(), "x".into()], built[0].clone());
    (
        Array { shape: shape.into(), dtype: Number::I32.into(), pieces: built, ..first },
        file,
        expected,
    )
}

fn run<T>(file: &[u8], operation: impl AsyncFnOnce(Job<'_>) -> Result<T>) -> T {
    let mut sources = Sources::default();
    sources.mount_bytes(FILE, file);
    let (session, limits) = (sources.session(), Limits::default());
    session.block_on(operation(Job::new(&session, &Workers::default(), &limits))).unwrap()
}

fn integers(bytes: &[u8]) -> Vec<i32> {
    bytes.as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).collect()
}

/// The values of `v`, found as the Zarr specifications say: by the key of each element's chunk.
fn read_as_zarr(set: &Value, file: &[u8], version: Version) -> Vec<i32> {
    let is_v2 = version == Version::V2;
    let metadata: Value = serde_json::from_str(
        set["refs"][if is_v2 { "v/.zarray" } else { "v/zarr.json" }].as_str().unwrap(),
    )
    .unwrap();
    let shape: [u64; 2] = serde_json::from_value(metadata["shape"].clone()).unwrap();
    let grid = &metadata["chunk_grid"]["configuration"];
    let edges = |axis: usize| -> Vec<u64> {
        let repeated = |size: &Value, count: u64| {
            (0..count).map(|_| size.as_u64().unwrap()).collect::<Vec<_>>()
        };
        match grid["chunk_shapes"][axis].as_array() {
            Some(runs) => runs
                .iter()
                .flat_map(|run| {
                    if run.is_array() {
                        repeated(&run[0], run[1].as_u64().unwrap())
                    } else {
                        repeated(run, 1)
                    }
                })
                .collect(),
            None => repeated(
                if is_v2 { &metadata["chunks"][axis] } else { &grid["chunk_shape"][axis] },
                shape[axis],
            ),
        }
    };
    let codecs = metadata[if is_v2 { "filters" } else { "codecs" }].to_string();
    let filters = [("shuffle", Codec::Shuffle), ("zlib", Codec::Deflate)]
        .into_iter()
        .filter(|(name, _)| codecs.contains(name));
    let filters: Vec<Filter> = filters.map(|(_, id)| Filter::new(id, vec![4])).collect();

    let element = |element: [u64; 2]| {
        let [(row, y, height), (column, x, width)] = [0, 1].map(|axis| {
            let cells = (0..)
                .zip(edges(axis))
                .flat_map(|(cell, size)| (0..size).map(move |within| (cell, within, size)));
            cells.into_iter().nth(usize::try_from(element[axis]).unwrap()).unwrap()
        });
        let stored = match &set["refs"]
            [if is_v2 { format!("v/{row}.{column}") } else { format!("v/c/{row}/{column}") }]
        {
            Value::Null => {
                return metadata["fill_value"]
                    .as_i64()
                    .map_or(0, |fill| i32::try_from(fill).unwrap());
            }
            Value::String(inline) => {
                BASE64.decode(inline.strip_prefix("base64:").unwrap()).unwrap()
            }
            range => {
                let (_, offset, length): (String, usize, usize) =
                    serde_json::from_value(range.clone()).unwrap();
                file[offset..offset + length].to_vec()
            }
        };
        let mut plain = vec![0; 4 * pairs([height, width]).count()];
        Decoder::default().decode(&filters, 0, &stored, &mut plain).unwrap();
        integers(&plain)[at(&[height, width], [y, x])]
    };
    pairs(shape).map(element).collect()
}

proptest! {
    #[test]
    fn any_selection_reads_as_the_original(case in case(), picks in [(any::<u64>(), any::<u64>(), 1..6u64), (any::<u64>(), any::<u64>(), 1..6u64)]) {
        let (array, file, expected) = build(&case);
        let selection = [0, 1].map(|axis| {
            let ((start, count, step), length) = (picks[axis], array.shape[axis]);
            Span { start: start % length, count: 1 + count % (length - start % length).div_ceil(step), step }
        });
        let wanted = pairs(selection.map(|span| span.count)).map(|nth| expected[at(&array.shape, [0, 1].map(|axis| selection[axis].at(nth[axis])))]);
        let read = run(&file, async |job| read_region(job, &array, &selection).await);
        prop_assert_eq!(integers(&read.bytes), wanted.collect::<Vec<_>>());
    }

    #[test]
    fn references_hold_the_original_and_load_again(case in case(), version in prop_oneof![Just(Version::V2), Just(Version::V3)]) {
        let (array, file, expected) = build(&case);
        let dataset = DataTree { groups: vec![Group { path: "/".into(), arrays: vec![array], ..Group::default() }], ..DataTree::default() };
        let options = Options { zarr: Some(version), inline_below: 0, ..Options::default() };
        let mut json = Vec::new();
        run(&file, async |job| {
            let mut plan = Plan::new(job, &dataset, &options, Abilities { sidecar: false, ..json::ABILITIES }).await?;
            plan.copy(job, &mut std::io::sink()).await?;
            plan.write_json(job, &mut json, None).await
        });
        prop_assert_eq!(&read_as_zarr(&serde_json::from_slice(&json)?, &file, version), &expected);

        let loaded = run(&file, async |job| {
            let loaded = json::read(job, &json, Origin { location: "/set.json", may_name_local_files: true }).await?;
            read_all(job, loaded.dataset.array("/v").unwrap()).await
        });
        prop_assert_eq!(integers(&loaded.bytes), expected);
    }
}
