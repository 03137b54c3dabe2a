//! Packing and then indexing gives back the dataset that was packed.
#![cfg(test)]

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_codec::{Codec, Encoder, Filter};
use hdfref_core::{ErrorKind, Limits, Result};
use hdfref_io::sink::{Condition, MemorySink, Sink};
use hdfref_io::{Job, Monitor, Sources, Stage, Workers};
use hdfref_model::{
    Array, Attribute, Attributes, ByteOrder, ChunkRef, DataTree, DataType, Dimension, Encoding,
    Group, Number, PageBuilder, Piece, Place, Scalar, Span, Values, grid, read_all,
};
use hdfref_pack::{Options, Packed, pack};
use hdfref_read::{IndexOptions, index};
use proptest::collection::vec;
use proptest::prelude::*;

/// A packed file as it reads back.
struct Back {
    packed: Packed,
    file: Vec<u8>,
    dataset: DataTree,
    values: Vec<Values>,
}

fn round_trip(dataset: &DataTree, monitor: &dyn Monitor) -> Result<Back> {
    let (sink, sources) = (MemorySink::new("/packed"), Sources::default());
    let session = sources.session();
    let (workers, limits) = (Workers::default(), Limits::default());
    let job = Job { monitor, ..Job::new(&session, &workers, &limits) };
    fn sendable<T: Send>(walk: T) -> T {
        walk
    }
    let draft = sink.draft_file("out.nc")?;
    let packed = session.block_on(sendable(pack(job, dataset, &Options::default(), &*draft)))?;
    draft.publish("out.nc", &Condition::Always)?;
    let (file, mut sources) =
        (sink.objects().remove("out.nc").unwrap().to_vec(), Sources::default());
    sources.mount_bytes("out.nc", file.clone());
    let session = sources.session();
    let job = Job::new(&session, &workers, &limits);
    let dataset = session.block_on(index(job, "out.nc", &IndexOptions::default()))?;
    let values = dataset
        .arrays()
        .map(|(_, array)| session.block_on(read_all(job, array)).unwrap())
        .collect();
    Ok(Back { packed, file, dataset, values })
}

fn dataset_of(arrays: Vec<Array>, dimensions: Vec<Dimension>, attributes: Attributes) -> DataTree {
    let root = Group { path: "/".into(), attributes, dimensions, arrays };
    DataTree { groups: vec![root], ..DataTree::default() }
}

fn counting(number: Number, from: u64, shape: &[u64]) -> Values {
    let count = grid::element_count(shape).unwrap();
    let items = (from..from + count).map(|value| Scalar::Int((value % 251).into()));
    Values::numbers(number, items).unwrap().reshaped(shape.to_vec())
}

/// One input file's share of an array.
#[derive(Clone, Debug)]
struct Part {
    length: u64,
    fill: u64,
    /// Bit `i % 64` is set if chunk `i` is unwritten.
    holes: u64,
    has_other_filters: bool,
}

/// An array that is joined from `parts` along `axis`.
#[derive(Clone, Debug)]
struct Case {
    number: Number,
    /// Each axis' length, its chunk length, and whether it is unlimited.
    axes: Vec<(u64, u64, bool)>,
    axis: usize,
    filters: Vec<Codec>,
    parts: Vec<Part>,
}

fn case() -> impl Strategy<Value = Case> {
    let big = Number::I32.with_order(ByteOrder::Big);
    let number = prop::sample::select(vec![Number::U8, Number::F32, Number::F64, big]);
    let filters =
        prop::sample::subsequence(vec![Codec::Shuffle, Codec::Deflate, Codec::Fletcher32], 0..=3);
    let part = (1..9u64, 0..2u64, prop_oneof![Just(0), any::<u64>()], prop::bool::weighted(0.2))
        .prop_map(|(length, fill, holes, has_other_filters)| Part {
            length,
            fill,
            holes,
            has_other_filters,
        });
    (number, vec((1..9u64, 1..5u64, any::<bool>()), 1..4), 0..3usize, filters, vec(part, 1..4))
        .prop_map(|(number, axes, axis, filters, parts)| Case {
            number,
            axis: axis % axes.len(),
            axes,
            filters,
            parts,
        })
}

impl Case {
    /// The dataset, and the values that it stands for.
    fn build(&self) -> (DataTree, Values) {
        let mut shape: Vec<u64> = self.axes.iter().map(|axis| axis.0).collect();
        shape[self.axis] = self.parts.iter().map(|part| part.length).sum();
        let mut expected = Values::zeroed(self.number.into(), shape.clone()).unwrap();
        let (mut origin, mut pieces) = (vec![0; shape.len()], Vec::new());
        for part in &self.parts {
            let (piece, values) = self.piece(part, origin[self.axis]);
            expected.paste(&origin, &values).unwrap();
            pieces.push(piece.at(origin.clone()));
            origin[self.axis] += part.length;
        }
        let dimension = |axis: usize| Dimension {
            name: format!("d{axis}"),
            length: shape[axis],
            unlimited: self.axes[axis].2,
        };
        let dimensions: Vec<Dimension> = (0..shape.len()).map(dimension).collect();
        let names = dimensions.iter().map(|it| it.name.clone()).collect();
        let first = Array::new("v".into(), names, pieces[0].clone());
        (
            dataset_of(vec![Array { shape, pieces, ..first }], dimensions, Attributes::default()),
            expected,
        )
    }

    fn piece(&self, part: &Part, seed: u64) -> (Piece, Values) {
        let (mut shape, chunk_shape): (Vec<u64>, Vec<u64>) =
            self.axes.iter().map(|axis| (axis.0, axis.1)).unzip();
        shape[self.axis] = part.length;
        let filter = |id: &Codec| match *id {
            Codec::Fletcher32 => Filter::new(*id, Vec::new()),
            _ => Filter::new(*id, vec![self.number.size().try_into().unwrap()]),
        };
        let filters = self.filters.iter().skip(part.has_other_filters.into()).map(filter).collect();
        let encoding = Encoding {
            filters,
            ..Encoding::plain(counting(self.number, part.fill, &[]), &chunk_shape)
        };

        let counts = grid::chunk_counts(&shape, &chunk_shape);
        let padded: Vec<u64> =
            counts.iter().zip(&chunk_shape).map(|(count, chunk)| count * chunk).collect();
        let mut values = encoding.fill.repeated(&padded).unwrap();
        let (mut chunks, mut cursor) = (PageBuilder::default(), grid::Cursor::new(&counts));
        for index in (0..grid::element_count(&counts).unwrap())
            .filter(|index| part.holes >> (index % 64) & 1 == 0)
        {
            let chunk = counting(self.number, seed * 31 + index * 7, &chunk_shape);
            let corner: Vec<u64> =
                cursor.seek(index).iter().zip(&chunk_shape).map(|(at, chunk)| at * chunk).collect();
            values.paste(&corner, &chunk).unwrap();
            let stored = Encoder::default().encode(&encoding.filters, &chunk.bytes).unwrap();
            let length = stored.len() as u64;
            chunks.push(ChunkRef {
                index,
                place: &Place::Memory(Arc::new(stored)),
                offset: 0,
                length,
                mask: 0,
            });
        }
        let values = values.select(&Span::all(&shape)).unwrap();
        (Piece::new(shape, Arc::new(encoding), chunks.finish().unwrap().into()), values)
    }
}

fn attributes() -> impl Strategy<Value = Attributes> {
    let values = prop_oneof![
        "[ -~é]{1,20}".prop_map(|text| Values::text(&text)),
        vec("[a-z]{0,5}", 2..4).prop_map(Values::strings),
        prop_oneof![9 => 1..9u64, 1 => 400..20_000u64].prop_map(|length| counting(
            Number::F64,
            0,
            &[length]
        )),
    ];
    let named = |(place, values)| Attribute { name: format!("a{}", place * 7919 % 1000), values };
    vec(values, 0..100).prop_map(move |all| all.into_iter().enumerate().map(named).collect())
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn joined_parts_keep_their_values_and_dimensions(case in case()) {
        let (dataset, expected) = case.build();
        let back = round_trip(&dataset, &()).unwrap();
        prop_assert_eq!(&back.values, &[expected]);
        prop_assert_eq!(&back.dataset.groups[0].dimensions, &dataset.groups[0].dimensions);
        prop_assert_eq!(&back.dataset.groups[0].arrays[0].dimensions, &dataset.groups[0].arrays[0].dimensions);
        prop_assert_eq!(back.file.len() as u64, back.packed.bytes);
    }

    #[test]
    fn aligned_chunks_keep_their_bytes(mut case in case()) {
        case.filters.push(Codec::Deflate);
        for part in &mut case.parts {
            *part = Part { length: part.length * case.axes[case.axis].1, fill: 1, has_other_filters: false, ..*part };
        }
        let (dataset, _) = case.build();
        let back = round_trip(&dataset, &()).unwrap();
        let stored = |dataset: &DataTree| {
            let chunks = dataset.groups[0].arrays[0].pieces.iter().flat_map(|piece| piece.chunks.resident().unwrap().iter());
            let bytes = |chunk: ChunkRef<'_>| match chunk.place {
                Place::Memory(bytes) => bytes.to_vec(),
                Place::File(_) => {
                    assert!(chunk.offset >= back.packed.metadata_bytes);
                    back.file[chunk.offset.try_into().unwrap()..][..chunk.length.try_into().unwrap()].to_vec()
                }
            };
            let mut all: Vec<Vec<u8>> = chunks.map(bytes).collect();
            all.sort();
            all
        };
        prop_assert_eq!(stored(&back.dataset), stored(&dataset));
        prop_assert_eq!(back.packed.reencoded_chunks, 0);
    }

    #[test]
    fn attributes_keep_their_order_and_types(attributes in attributes()) {
        let back = round_trip(&dataset_of(Vec::new(), Vec::new(), attributes.clone()), &()).unwrap();
        prop_assert_eq!(&back.dataset.groups[0].attributes, &attributes);
    }
}

#[test]
fn thousands_of_variables_keep_their_order() {
    let array = |place| {
        Array::new(
            format!("v{}", 5000 - place),
            vec!["x".into()],
            Piece::computed(counting(Number::U8, place, &[2])),
        )
    };
    let dataset = dataset_of((0..5000).map(array).collect(), Vec::new(), Attributes::default());
    let back = round_trip(&dataset, &()).unwrap();
    assert!(
        back.dataset.arrays().map(|(_, it)| &it.name).eq(dataset.arrays().map(|(_, it)| &it.name))
    );
    assert!(back.values.into_iter().eq((0..5000).map(|place| counting(Number::U8, place, &[2]))));
}

#[test]
fn what_netcdf_lacks_is_named() {
    let table = Attribute { name: "table".into(), values: counting(Number::U8, 0, &[2, 2]) };
    let empty = DataType::Compound { size: 1, fields: Vec::new() };
    let records = Array::new(
        "records".into(),
        Vec::new(),
        Piece::computed(Values::zeroed(empty, Vec::new()).unwrap()),
    );
    let dataset = dataset_of(vec![records], Vec::new(), [table].into_iter().collect());
    let error = round_trip(&dataset, &()).err().unwrap().to_string();
    assert!(
        ["table", "/records", "skip_unsupported"].iter().all(|word| error.contains(word)),
        "{error}"
    );
}

/// Cancels as soon as any chunk is written.
struct Impatient(AtomicU64);

impl Monitor for Impatient {
    fn progress(&self, stage: Stage, _done: u64, _total: u64) {
        self.0.fetch_add((stage == Stage::Copy).into(), Ordering::Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) > 0
    }
}

#[test]
fn cancelling_stops_the_copy() {
    let part = Part { length: 8, fill: 0, holes: 0, has_other_filters: false };
    let case = Case {
        number: Number::F64,
        axes: vec![(8, 1, false)],
        axis: 0,
        filters: Vec::new(),
        parts: vec![part],
    };
    let error = round_trip(&case.build().0, &Impatient(AtomicU64::new(0))).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
}
