//! Copies a box of elements between two strided buffers.

use hdfref_core::{Error, Result};

use crate::Span;

/// One axis of a copy: how many steps, and how many bytes each takes on either side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stride {
    pub(crate) count: usize,
    pub(crate) from: usize,
    pub(crate) to: usize,
}

impl Stride {
    /// The axis that reads `span` by steps of `from` bytes and writes by steps of `to`.
    #[inline]
    pub(crate) fn new(span: Span, from: u64, to: u64) -> Self {
        // A length past `usize` cannot be in a buffer, so the copy fails its bounds check.
        let narrow = |value: u64| usize::try_from(value).unwrap_or(usize::MAX);
        Self {
            count: narrow(span.count),
            from: narrow(from.saturating_mul(span.step)),
            to: narrow(to),
        }
    }

    pub(crate) fn between(selection: &[Span], from: &[u64], to: &[u64]) -> Vec<Self> {
        selection
            .iter()
            .zip(from)
            .zip(to)
            .map(|((span, from), to)| Self::new(*span, *from, *to))
            .collect()
    }
}

/// Copies elements of `size` bytes from the start of `source` to the start of `target`.
#[inline]
pub(crate) fn copy_box(
    source: &[u8],
    target: &mut [u8],
    mut axes: &[Stride],
    size: usize,
) -> Result<()> {
    if axes.iter().any(|axis| axis.count == 0) {
        return Ok(());
    }
    let mut run = size;
    while let Some((last, outer)) = axes.split_last()
        && (last.count == 1 || (last.from == run && last.to == run))
    {
        run = run.saturating_mul(last.count);
        axes = outer;
    }
    let copied = match run {
        // Short runs of a known length become single moves, in place of calls to memcpy.
        1 => copy_runs::<1>(source, target, axes, run),
        2 => copy_runs::<2>(source, target, axes, run),
        4 => copy_runs::<4>(source, target, axes, run),
        8 => copy_runs::<8>(source, target, axes, run),
        16 => copy_runs::<16>(source, target, axes, run),
        _ => copy_runs::<0>(source, target, axes, run),
    };
    copied.ok_or_else(|| Error::corrupt("a chunk holds fewer bytes than its shape needs"))
}

fn copy_runs<const KNOWN: usize>(
    source: &[u8],
    target: &mut [u8],
    axes: &[Stride],
    run: usize,
) -> Option<()> {
    let run = if KNOWN == 0 { run } else { KNOWN };
    let Some((axis, inner)) = axes.split_first() else {
        target.get_mut(..run)?.copy_from_slice(source.get(..run)?);
        return Some(());
    };
    let (mut from, mut to) = (0, 0);
    for _ in 0..axis.count {
        let (source, target) = (source.get(from..)?, target.get_mut(to..)?);
        if inner.is_empty() {
            target.get_mut(..run)?.copy_from_slice(source.get(..run)?);
        } else {
            copy_runs::<KNOWN>(source, target, inner, run)?;
        }
        (from, to) = (from.saturating_add(axis.from), to.saturating_add(axis.to));
    }
    Some(())
}
