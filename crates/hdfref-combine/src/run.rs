//! Steps that move along a dimension, and the pieces that move with them.

use std::ops::Range;

use hdfref_core::Result;
use hdfref_model::Piece;

/// Neighbouring steps of one input that stay neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The first step's index in the input.
    pub from: u64,
    /// Its index in the result.
    pub to: u64,
    /// How many steps there are.
    pub count: u64,
}

impl Run {
    /// Its steps in the input.
    pub fn origin(self) -> Range<u64> {
        self.from..self.from.saturating_add(self.count)
    }

    /// Its steps in the result.
    pub fn target(self) -> Range<u64> {
        self.to..self.to.saturating_add(self.count)
    }

    /// Adds `run` to the end of `runs`, as part of the last one where it continues that.
    pub(crate) fn append(runs: &mut Vec<Self>, run: Self) {
        match runs.last_mut() {
            Some(last) if (last.origin().end, last.target().end) == (run.from, run.to) => {
                last.count = last.count.saturating_add(run.count);
            }
            _ if run.count > 0 => runs.push(run),
            _ => {}
        }
    }

    /// Where step `from` goes, among `runs` that are sorted by where they come from.
    pub(crate) fn destination(runs: &[Self], from: u64) -> Option<u64> {
        Some(Self::within(runs, from..from.checked_add(1)?).next()?.to)
    }

    /// What `runs`, sorted by where they come from, take of `steps`.
    pub(crate) fn within(runs: &[Self], steps: Range<u64>) -> impl Iterator<Item = Self> {
        let Range { start, end } = steps;
        let first = runs.partition_point(|run| run.origin().end <= start);
        let touched = runs.get(first..).unwrap_or_default().iter();
        touched.take_while(move |run| run.from < end && start < end).map(move |run| {
            let from = run.from.max(start);
            let to = run.to.saturating_add(from.abs_diff(run.from));
            Self { from, to, count: end.min(run.origin().end).abs_diff(from) }
        })
    }
}

/// Adds to `out` what `block` takes of `piece`, moved to where it goes.
///
/// `block` has runs for some axes, sorted by where they come from.
pub(crate) fn cut(piece: &Piece, block: &[(usize, Vec<Run>)], out: &mut Vec<Piece>) -> Result<()> {
    let Some(((axis, runs), rest)) = block.split_first() else {
        out.push(piece.clone());
        return Ok(());
    };
    let Some((start, length)) = piece.origin.get(*axis).zip(piece.shape.get(*axis)) else {
        return Ok(());
    };
    for run in Run::within(runs, *start..start.saturating_add(*length)) {
        let mut part =
            piece.slice(*axis, Run { from: run.from.abs_diff(*start), ..run }.origin())?;
        part.origin.iter_mut().skip(*axis).take(1).for_each(|at| *at = run.to);
        cut(&part, rest, out)?;
    }
    Ok(())
}
