//! Datasets built in memory, and a way to combine and read them.

#![allow(dead_code, reason = "each test file uses its own share")]
#![allow(clippy::unwrap_used, reason = "a failure here fails the test")]

use std::sync::{Arc, Mutex};

use hdfref_combine::{Input, Options, combine};
use hdfref_core::{Limits, Result, Spelling};
use hdfref_io::{Job, Monitor, SourceOptions, Sources, Workers};
use hdfref_model::{
    Array, Attribute, ChunkRef, DataTree, Dimension, Encoding, Group, Number, PageBuilder, Piece,
    Place, Scalar, Source, Span, Values, grid, read_all,
};

#[derive(Default)]
struct Notes(Mutex<Vec<String>>);

impl Monitor for Notes {
    fn note(&self, message: &str) {
        self.0.lock().unwrap().push(message.into());
    }
}

pub(crate) fn with_job<T>(work: impl AsyncFnOnce(Job<'_>) -> Result<T>) -> Result<T> {
    run(&Notes::default(), work)
}

fn run<T>(notes: &Notes, work: impl AsyncFnOnce(Job<'_>) -> Result<T>) -> Result<T> {
    let session = Sources::new(SourceOptions::default()).session();
    let (workers, limits) = (Workers::default(), Limits::default());
    session.block_on(work(Job { monitor: notes, ..Job::new(&session, &workers, &limits) }))
}

/// The combined dataset and its notes.
pub(crate) fn try_join(inputs: Vec<Input>, options: &Options) -> Result<(DataTree, String)> {
    fn sendable<T: Send>(future: T) -> T {
        future
    }
    let notes = Notes::default();
    let combined = run(&notes, async |job| sendable(combine(job, inputs, options)).await)?;
    combined.dataset.arrays().for_each(|(_, array)| array.validate().unwrap());
    Ok((combined.dataset, notes.0.into_inner().unwrap().join("\n")))
}

pub(crate) fn join(inputs: Vec<Input>, options: &Options) -> DataTree {
    try_join(inputs, options).unwrap().0
}

pub(crate) fn refusal(inputs: Vec<Input>, options: &Options) -> String {
    try_join(inputs, options)
        .map(|(_, notes)| notes)
        .unwrap_err()
        .message()
        .spelled(Spelling::CommandLine)
}

pub(crate) fn along(dimensions: &[&str]) -> Options {
    Options { concat: dimensions.iter().map(|name| (*name).into()).collect(), ..Options::default() }
}

pub(crate) fn values(dataset: &DataTree, name: &str) -> Values {
    let array = dataset.array(&format!("/{name}")).unwrap();
    run(&Notes::default(), async |job| read_all(job, array).await).unwrap()
}

pub(crate) fn floats(dataset: &DataTree, name: &str) -> Vec<f64> {
    values(dataset, name).scalars().map(Scalar::as_f64).collect()
}

pub(crate) fn numbers(number: Number, items: &[f64]) -> Values {
    Values::numbers(number, items.iter().map(|item| Scalar::Float(number.round(*item)))).unwrap()
}

/// An array whose values lie in chunks of `chunk_shape`, padded at the edges.
pub(crate) fn chunked(
    name: &str,
    dimensions: &[&str],
    values: &Values,
    chunk_shape: &[u64],
) -> Array {
    let fill = Values::zeroed(values.dtype.clone(), Vec::new()).unwrap();
    let encoding = Arc::new(Encoding::plain(fill.clone(), chunk_shape));
    let counts = grid::chunk_counts(&values.shape, &encoding.chunk_shape);
    let mut chunks = PageBuilder::default();
    for index in 0..counts.iter().product() {
        let mut position = vec![0; counts.len()];
        grid::position_of(index, &counts, &mut position);
        let axes = position.iter().zip(&encoding.chunk_shape).zip(&values.shape);
        let held: Vec<Span> =
            axes.map(|((at, c), length)| Span::new(at * c, (length - at * c).min(*c))).collect();
        let mut chunk = fill.repeated(&encoding.chunk_shape).unwrap();
        chunk.paste(&vec![0; counts.len()], &values.select(&held).unwrap()).unwrap();
        let (length, place) = (chunk.bytes.len() as u64, Place::Memory(Arc::new(chunk.bytes)));
        chunks.push(ChunkRef { index, place: &place, offset: 0, length, mask: 0 });
    }
    let piece = Piece::new(values.shape.clone(), encoding, chunks.finish().unwrap().into());
    Array::new(name.into(), dimensions.iter().map(|name| (*name).into()).collect(), piece)
}

/// A one-dimensional array in chunks of two.
pub(crate) fn vector(name: &str, dimension: &str, number: Number, items: &[f64]) -> Array {
    chunked(name, &[dimension], &numbers(number, items), &[2])
}

pub(crate) fn scalar(name: &str, value: f64) -> Array {
    chunked(name, &[], &numbers(Number::F64, &[value]).reshaped(Vec::new()), &[])
}

pub(crate) fn with(mut array: Array, name: &str, values: Values) -> Array {
    array.attributes.set(name, values);
    array
}

pub(crate) fn file(name: &str, arrays: Vec<Array>) -> Input {
    file_with(name, arrays, [])
}

pub(crate) fn file_with<const N: usize>(
    name: &str,
    arrays: Vec<Array>,
    attributes: [(&str, Values); N],
) -> Input {
    let mut dimensions: Vec<Dimension> = Vec::new();
    for (name, length) in arrays.iter().flat_map(|a| a.dimensions.iter().zip(&a.shape)) {
        if dimensions.iter().all(|known| known.name != *name) {
            dimensions.push(Dimension { name: name.clone(), length: *length, unlimited: false });
        }
    }
    let attributes = attributes.map(|(name, values)| Attribute { name: name.into(), values });
    let root = Group {
        path: "/".into(),
        attributes: attributes.into_iter().collect(),
        dimensions,
        arrays,
    };
    let source = Arc::new(Source { location: format!("/data/{name}"), ..Source::default() });
    let dataset =
        DataTree { groups: vec![root], inputs: vec![Arc::clone(&source)], skipped: Vec::new() };
    Input::new(source.location.clone(), dataset)
}
