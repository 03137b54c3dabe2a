//! A joined dimension, and where along it each input's steps go.

use std::ops::Range;

use super::keys::Key;
use hdfref_cf::time::Clock;

/// Neighbouring steps of one input that stay neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    /// The first step's index in the input.
    pub(crate) from: u64,
    /// Its index in the result.
    pub(crate) to: u64,
    pub(crate) count: u64,
}

impl Run {
    /// Adds `run` to the end of `runs`, as part of the last one where it continues that.
    pub(crate) fn append(runs: &mut Vec<Self>, run: Self) {
        match runs.last_mut() {
            Some(last) if (last.from + last.count, last.to + last.count) == (run.from, run.to) => {
                last.count += run.count;
            }
            _ if run.count > 0 => runs.push(run),
            _ => {}
        }
    }

    /// Where step `from` goes, among `runs` that are sorted by where they come from.
    pub(crate) fn destination(runs: &[Self], from: u64) -> Option<u64> {
        let run = runs.get(runs.partition_point(|run| run.from + run.count <= from))?;
        Some(run.to + from.checked_sub(run.from)?)
    }
}

#[derive(Default)]
pub(crate) struct Axis {
    pub(crate) name: String,
    /// The groups that define it. The first is the highest.
    pub(crate) scopes: Vec<usize>,
    /// Its length in each input that has it.
    pub(crate) lengths: Vec<Option<u64>>,
    /// The variable that labels it.
    pub(crate) coordinate: Option<usize>,
    /// Whether combining made it, so that each step is one file.
    pub(crate) is_new: bool,
    /// A number that it shares with the axes that variables link it to.
    pub(crate) mosaic: usize,
    pub(crate) layout: Layout,
}

/// The places of all inputs along one axis.
///
/// The ends of all runs cut the axis into segments, each of which an input covers or does not.
#[derive(Default)]
pub(crate) struct Layout {
    /// For each input, by rising place in the result.
    pub(crate) runs: Vec<Vec<Run>>,
    /// Where each segment begins, and then where the last one ends.
    cuts: Vec<u64>,
    /// The label of each step, if labels gave the order.
    pub(crate) labels: Vec<Key>,
    pub(crate) clock: Option<Clock>,
    /// What gave the order, in words.
    pub(crate) basis: String,
}

impl Layout {
    pub(crate) fn new(runs: Vec<Vec<Run>>, basis: String) -> Self {
        let ends = runs.iter().flatten().flat_map(|run| [run.to, run.to + run.count]);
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
        let cut = |index: u64| self.cuts[usize::try_from(index).unwrap_or(usize::MAX)];
        cut(segment)..cut(segment + 1)
    }

    /// The segments that `input` covers, rising.
    pub(crate) fn segments(&self, input: usize) -> impl Iterator<Item = u64> {
        let cut = |step: u64| self.cuts.partition_point(|cut| *cut < step) as u64;
        self.runs[input].iter().flat_map(move |run| cut(run.to)..cut(run.to + run.count))
    }

    /// The steps of `input` that make up `segment`, if it covers that.
    pub(crate) fn run_in(&self, input: usize, segment: u64) -> Option<Run> {
        let (steps, runs) = (self.steps(segment), &self.runs[input]);
        let run = runs.get(runs.partition_point(|run| run.to + run.count <= steps.start))?;
        let from = run.from + steps.start.checked_sub(run.to)?;
        Some(Run { from, to: steps.start, count: steps.end - steps.start })
    }

    /// The runs of `input`, sorted by where they come from.
    pub(crate) fn runs_by_origin(&self, input: usize) -> Vec<Run> {
        let mut runs = self.runs[input].clone();
        runs.sort_unstable_by_key(|run| run.from);
        runs
    }

    /// The first step of the result that comes from `input`.
    pub(crate) fn start(&self, input: usize) -> Option<u64> {
        Some(self.runs.get(input)?.first()?.to)
    }

    /// The label of `step`, or else its index.
    pub(crate) fn show(&self, step: u64) -> String {
        let label = usize::try_from(step).ok().and_then(|step| self.labels.get(step));
        label.map_or_else(|| format!("index {step}"), |label| label.show(self.clock))
    }
}

impl Axis {
    /// Some steps in words, such as `lat 10.0 to 20.0`.
    pub(crate) fn describe(&self, steps: Range<u64>) -> String {
        let [first, last] = [steps.start, steps.end.saturating_sub(1)].map(|s| self.layout.show(s));
        if first == last {
            format!("{} {first}", self.name)
        } else {
            format!("{} {first} to {last}", self.name)
        }
    }

    /// Whether all of `input` goes into one run.
    pub(crate) fn keeps_whole(&self, input: usize) -> bool {
        matches!(self.layout.runs[input].as_slice(), [run] if Some(run.count) == self.lengths[input])
    }
}

/// The cells that the segments of several axes make, numbered in C order.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a>(pub(crate) &'a [&'a Axis]);

impl Cells<'_> {
    /// How many there are, saturating.
    pub(crate) fn count(self) -> u64 {
        self.0.iter().fold(1, |count, axis| count.saturating_mul(axis.layout.segment_count()))
    }

    /// Visits each cell that `input` covers, rising.
    pub(crate) fn visit(self, input: usize, visit: &mut impl FnMut(u64)) {
        self.visit_from(0, input, visit);
    }

    fn visit_from(self, prefix: u64, input: usize, visit: &mut impl FnMut(u64)) {
        let Some((Axis { layout, .. }, rest)) = self.0.split_first() else { return visit(prefix) };
        for segment in layout.segments(input) {
            let cell = prefix.saturating_mul(layout.segment_count()).saturating_add(segment);
            Cells(rest).visit_from(cell, input, visit);
        }
    }

    /// The segment of each axis that `cell` lies in.
    pub(crate) fn segments(self, cell: u64) -> Vec<u64> {
        let counts: Vec<u64> = self.0.iter().map(|axis| axis.layout.segment_count()).collect();
        let mut segments = vec![0; counts.len()];
        hdfref_model::grid::position_of(cell, &counts, &mut segments);
        segments
    }

    /// The steps of `input` along each axis that make up `cell`, if it covers that.
    pub(crate) fn runs(self, input: usize, cell: u64) -> Option<Vec<Run>> {
        let segments = self.0.iter().zip(self.segments(cell));
        segments.map(|(axis, segment)| axis.layout.run_in(input, segment)).collect()
    }

    /// The place of `cell` on each axis, in words.
    pub(crate) fn describe(self, cell: u64) -> String {
        let segments = self.0.iter().zip(self.segments(cell));
        let places: Vec<_> =
            segments.map(|(axis, s)| axis.describe(axis.layout.steps(s))).collect();
        places.join(", ")
    }
}
