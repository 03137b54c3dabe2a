//! What Python selects of a dataset, and reading that.

use hdfref::{Client, Dataset, Pick, Slice, Values};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyEllipsis, PyInt, PySlice, PyTuple};

use crate::run::Runner;

/// A read of up to this many elements is over before anyone reaches for Ctrl-C.
const BRIEF: u64 = 4 << 20;

#[derive(FromPyObject)]
pub(crate) enum Axis {
    /// A start, a count and a step.
    Span(u64, u64, u64),
    /// Indexes, as native 64-bit integers.
    List(PyBackedBytes),
}

/// What is taken along each axis.
#[derive(FromPyObject)]
pub(crate) struct Picks(Vec<Axis>);

impl Picks {
    /// What a `key` of integers, rising slices and one `...` picks in `shape`, and the shape of the
    /// result. Any other key, and any wrong one, is left to Python.
    pub(crate) fn of_simple(key: &Bound<'_, PyAny>, shape: &[u64]) -> Option<(Self, Vec<u64>)> {
        let parts =
            key.cast::<PyTuple>().map_or_else(|_| vec![key.clone()], |it| it.iter().collect());
        let (mut axes, mut kept, mut lengths) = (Vec::new(), Vec::new(), shape.iter().copied());
        let mut spare = Some((shape.len() + 1).checked_sub(parts.len())?);
        let whole = |length: u64, axes: &mut Vec<Axis>, kept: &mut Vec<u64>| {
            axes.push(Axis::Span(0, length, 1));
            kept.push(length);
        };
        for part in parts {
            if part.is_exact_instance_of::<PyInt>() {
                let (index, length) = (part.extract::<i64>().ok()?, lengths.next()?);
                let index = u64::try_from(index).ok().or(length.checked_add_signed(index));
                axes.push(Axis::Span(index.filter(|index| *index < length)?, 1, 1));
            } else if let Ok(slice) = part.cast::<PySlice>() {
                let range = slice.indices(lengths.next()?.try_into().ok()?).ok()?;
                let (count, step) = (range.slicelength as u64, range.step.try_into().ok()?);
                axes.push(Axis::Span(range.start.try_into().ok()?, count, step));
                kept.push(count);
            } else {
                part.cast::<PyEllipsis>().ok()?;
                lengths.by_ref().take(spare.take()?).for_each(|it| whole(it, &mut axes, &mut kept));
            }
        }
        lengths.for_each(|length| whole(length, &mut axes, &mut kept));
        Some((Self(axes), kept))
    }

    pub(crate) fn read(
        self,
        py: Python<'_>,
        runner: &Runner,
        dataset: &Dataset<'static>,
    ) -> PyResult<Values> {
        let mut elements = 1u64;
        let mut pick = |axis: &Axis| -> Pick {
            let (count, pick) = match *axis {
                Axis::Span(_, 0, _) => (0, (0..0).into()),
                Axis::Span(start, count, step) => {
                    let last = start.saturating_add((count - 1).saturating_mul(step));
                    // What lies between may have to be decoded too.
                    (last - start + 1, Slice::from(start..=last).step_by(step).into())
                }
                Axis::List(ref bytes) => {
                    let indexes = bytes.as_chunks().0.iter().map(|it| i64::from_ne_bytes(*it));
                    (indexes.len() as u64, Vec::from_iter(indexes).into())
                }
            };
            elements = elements.saturating_mul(count);
            pick
        };
        let picks = Vec::from_iter(self.0.iter().map(&mut pick));
        let read = |client: &Client<'static>| dataset.through(client).read_values(picks);
        if elements <= BRIEF { runner.run_briefly(py, read) } else { runner.run(py, read) }
    }
}
