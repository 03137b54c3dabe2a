//! Where along one joined dimension each input's steps go.

use std::ops::Range;

use hdfref_cf::Clock;

use crate::ids::{InputId, PerInput};
use crate::run::Run;
use crate::values::keys::Key;

/// The places of all inputs along one axis.
///
/// The ends of all runs cut the axis into segments, each of which an input covers or does not.
#[derive(Default)]
pub(crate) struct Placement {
    /// For each input, by rising place in the result.
    pub(crate) runs: PerInput<Vec<Run>>,
    /// Where each segment begins, and then where the last one ends.
    cuts: Vec<u64>,
    /// The label of each step, if labels gave the order.
    pub(crate) labels: Vec<Key>,
    pub(crate) clock: Option<Clock>,
    /// What gave the order, in words.
    pub(crate) basis: String,
}

impl Placement {
    pub(crate) fn new(runs: PerInput<Vec<Run>>, basis: String) -> Self {
        let ends = runs.iter().flatten().flat_map(|run| [run.to, run.target().end]);
        let mut cuts: Vec<u64> = [0].into_iter().chain(ends).collect();
        cuts.sort_unstable();
        cuts.dedup();
        Self { runs, cuts, basis, ..Self::default() }
    }

    pub(crate) fn length(&self) -> u64 {
        self.cuts.last().copied().unwrap_or(0)
    }

    pub(crate) fn segment_count(&self) -> u64 {
        self.cuts.len().saturating_sub(1) as u64
    }

    /// The steps of the result that `segment` spans.
    pub(crate) fn steps(&self, segment: u64) -> Range<u64> {
        match usize::try_from(segment).ok().and_then(|segment| self.cuts.get(segment..)) {
            Some([start, end, ..]) => *start..*end,
            _ => 0..0,
        }
    }

    /// The segments that `input` covers, rising.
    pub(crate) fn segments(&self, input: InputId) -> impl Iterator<Item = u64> {
        let cut = |step: u64| self.cuts.partition_point(|cut| *cut < step) as u64;
        self.runs[input].iter().flat_map(move |run| cut(run.to)..cut(run.target().end))
    }

    /// The steps of `input` that make up `segment`, if it covers that.
    pub(crate) fn run_in(&self, input: InputId, segment: u64) -> Option<Run> {
        let (Range { start, end }, runs) = (self.steps(segment), &self.runs[input]);
        let run = runs.get(runs.partition_point(|run| run.target().end <= start))?;
        let from = run.from.checked_add(start.checked_sub(run.to)?)?;
        Some(Run { from, to: start, count: end.abs_diff(start) })
    }

    /// The runs of `input`, sorted by where they come from.
    pub(crate) fn runs_by_origin(&self, input: InputId) -> Vec<Run> {
        let mut runs = self.runs[input].clone();
        runs.sort_unstable_by_key(|run| run.from);
        runs
    }

    /// The first step of the result that comes from `input`.
    pub(crate) fn start(&self, input: InputId) -> Option<u64> {
        Some(self.runs[input].first()?.to)
    }

    /// The label of `step`, or else its index.
    pub(crate) fn show(&self, step: u64) -> String {
        let label = usize::try_from(step).ok().and_then(|step| self.labels.get(step));
        label.map_or_else(|| format!("index {step}"), |label| label.show(self.clock))
    }
}
