//! A joined dimension, and the cells that several of them make.

use std::ops::Range;

use super::placement::Placement;
use crate::ids::{AxisId, InputId, PerInput, ScopeId, VariableId};
use crate::run::Run;

#[derive(Default)]
pub(crate) struct Axis {
    pub(crate) name: String,
    /// The highest group that defines it.
    pub(crate) scope: ScopeId,
    /// The groups below that repeat it.
    pub(crate) repeats: Vec<ScopeId>,
    /// Its length in each input that has it.
    pub(crate) lengths: PerInput<Option<u64>>,
    /// The variable that labels it.
    pub(crate) coordinate: Option<VariableId>,
    /// Whether combining made it, so that each step is one file.
    pub(crate) is_new: bool,
    /// The first of the axes that variables link it to.
    pub(crate) mosaic: AxisId,
    pub(crate) placement: Placement,
}

impl Axis {
    pub(crate) fn scopes(&self) -> impl Iterator<Item = ScopeId> {
        [self.scope].into_iter().chain(self.repeats.iter().copied())
    }

    /// Some steps in words, such as `lat 10.0 to 20.0`.
    pub(crate) fn describe(&self, steps: Range<u64>) -> String {
        let ends = [steps.start, steps.end.saturating_sub(1)];
        match ends.map(|step| self.placement.show(step)) {
            [first, last] if first == last => format!("{} {first}", self.name),
            [first, last] => format!("{} {first} to {last}", self.name),
        }
    }

    /// Whether all of `input` goes into one run.
    pub(crate) fn keeps_whole(&self, input: InputId) -> bool {
        let runs = self.placement.runs[input].as_slice();
        matches!(runs, [run] if Some(run.count) == self.lengths[input])
    }
}

/// The cells that the segments of several axes make, numbered in C order.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a>(pub(crate) &'a [&'a Axis]);

impl Cells<'_> {
    /// How many there are, saturating.
    pub(crate) fn count(self) -> u64 {
        self.0.iter().fold(1, |count, axis| count.saturating_mul(axis.placement.segment_count()))
    }

    /// Visits each cell that `input` covers, rising.
    pub(crate) fn visit(self, input: InputId, visit: &mut impl FnMut(u64)) {
        self.visit_from(0, input, visit);
    }

    fn visit_from(self, prefix: u64, input: InputId, visit: &mut impl FnMut(u64)) {
        let Some((Axis { placement, .. }, rest)) = self.0.split_first() else {
            return visit(prefix);
        };
        for segment in placement.segments(input) {
            let cell = prefix.saturating_mul(placement.segment_count()).saturating_add(segment);
            Cells(rest).visit_from(cell, input, visit);
        }
    }

    /// Where `input` starts along each axis.
    pub(crate) fn starts(self, input: InputId) -> Vec<Option<u64>> {
        self.0.iter().map(|axis| axis.placement.start(input)).collect()
    }

    /// The segment of each axis that `cell` lies in.
    fn segments(self, cell: u64) -> Vec<u64> {
        let counts: Vec<u64> = self.0.iter().map(|axis| axis.placement.segment_count()).collect();
        let mut segments = vec![0; counts.len()];
        hdfref_model::grid::position_of(cell, &counts, &mut segments);
        segments
    }

    /// The steps of the result along each axis that make up `cell`.
    pub(crate) fn steps(self, cell: u64) -> Vec<Range<u64>> {
        let segments = self.0.iter().zip(self.segments(cell));
        segments.map(|(axis, segment)| axis.placement.steps(segment)).collect()
    }

    /// The steps of `input` along each axis that make up `cell`, if it covers that.
    pub(crate) fn runs(self, input: InputId, cell: u64) -> Option<Vec<Run>> {
        let segments = self.0.iter().zip(self.segments(cell));
        segments.map(|(axis, segment)| axis.placement.run_in(input, segment)).collect()
    }

    /// The place of `cell` on each axis, in words.
    pub(crate) fn describe(self, cell: u64) -> String {
        let places = self.0.iter().zip(self.steps(cell)).map(|(axis, steps)| axis.describe(steps));
        Vec::from_iter(places).join(", ")
    }
}
