//! Parts inputs into runs, each of which combines without a copy.

use std::collections::HashMap;

use hdfref_cf::{Clock, Coding};
use hdfref_core::{Locate, Result};
use hdfref_io::Job;
use hdfref_model::{Array, DataTree, Encoding, Span};

use crate::context::{WINDOW, read};
use crate::input::Input;
use crate::values::keys::{self, Key};

/// Arrays below this size are written into the set itself, so their encoding does not matter.
const INLINED_BYTES: u64 = 1 << 10;

/// The runs in their order along the dimension `along`, or else along time.
pub(super) async fn runs(
    job: Job<'_>,
    inputs: Vec<Input>,
    along: Option<&str>,
) -> Result<Vec<Vec<Input>>> {
    let along = along.or_else(|| time_of(&inputs.first()?.dataset)).unwrap_or_default().to_owned();
    let starts: Vec<_> = inputs.iter().map(|input| start(job, input, &along)).collect();
    let mut ordered: Vec<_> =
        job.workers.try_join(WINDOW, starts).await?.into_iter().zip(inputs).collect();
    ordered.sort_by(|a, b| a.0.cmp(&b.0));

    let (mut lengths, mut last) = (Vec::<usize>::new(), HashMap::<String, &Array>::new());
    for (_, Input { dataset, .. }) in &ordered {
        let large = dataset
            .arrays()
            .filter(|(_, it)| !it.is_coordinate() && it.logical_size() >= INLINED_BYTES);
        let arrays: Vec<_> =
            large.map(|(group, array)| (group.path_of(&array.name), array)).collect();
        let fits = |(path, array): &(String, &Array)| {
            last.get(path).is_none_or(|it| continues(it, array, &along))
        };
        match lengths.last_mut().filter(|_| arrays.iter().all(fits)) {
            Some(length) => *length = length.saturating_add(1),
            None => {
                lengths.push(1);
                last.clear();
            }
        }
        last.extend(arrays);
    }
    let mut inputs = ordered.into_iter().map(|(_, input)| input);
    Ok(lengths.into_iter().map(|length| inputs.by_ref().take(length).collect()).collect())
}

/// The dimension of times, or else an unlimited one.
fn time_of(dataset: &DataTree) -> Option<&str> {
    let mut arrays = dataset.arrays().map(|(_, array)| array);
    let time = arrays.find(|it| it.is_coordinate() && Clock::of(&it.attributes).is_some());
    let unlimited = || dataset.groups.iter().flat_map(|it| &it.dimensions).find(|it| it.unlimited);
    time.map(|array| array.name.as_str()).or_else(|| Some(&unlimited()?.name))
}

/// The first label of `input` along the dimension.
async fn start(job: Job<'_>, input: &Input, along: &str) -> Result<Option<Key>> {
    let coordinate = input.dataset.arrays().map(|(_, array)| array).find(|it| it.name == along);
    let Some(array) = coordinate.filter(|it| !it.shape.contains(&0)) else { return Ok(None) };
    let first =
        read(job, array, &vec![Span::new(0, 1); array.shape.len()]).await.in_file(&input.name)?;
    Ok(keys::absolute(array, &first).into_iter().flatten().next())
}

/// Whether the chunks of `next` can follow those of `last` as they are.
fn continues(last: &Array, next: &Array, along: &str) -> bool {
    let axis = last.dimensions.iter().position(|name| name == along);
    let across = |lengths: &[u64]| {
        Vec::from_iter(lengths.iter().enumerate().filter(|it| Some(it.0) != axis).map(|it| *it.1))
    };
    let units = |array: &Array| Clock::of(&array.attributes);
    let means_the_same = (&last.dimensions, &last.dtype, Coding::of(last), units(last))
        == (&next.dimensions, &next.dtype, Coding::of(next), units(next));
    let (Some(a), Some(b)) = (last.pieces.last(), next.pieces.first()) else { return true };
    let codecs = |encoding: &Encoding| Vec::from_iter(encoding.filters.iter().map(|it| it.codec));
    let (shape, other) = (&a.encoding.chunk_shape, &b.encoding.chunk_shape);
    // Unfiltered chunks can be cut anywhere along their first axis.
    let is_free = a.encoding.filters.is_empty() && axis == Some(0);
    let ends_with_a_chunk = axis.and_then(|axis| a.shape.get(axis).zip(shape.get(axis)));
    let tiles = shape == other
        && ends_with_a_chunk.is_none_or(|(length, chunk)| length.is_multiple_of(*chunk));
    means_the_same
        && across(&last.shape) == across(&next.shape)
        && codecs(&a.encoding) == codecs(&b.encoding)
        && (tiles || (is_free && across(shape) == across(other)))
}
