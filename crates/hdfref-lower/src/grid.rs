//! The one chunk grid of an output array, regular or rectilinear.

use std::ops::Range;

use hdfref_model::Span;

/// `count` neighbouring cells of one `size`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    /// Elements in each cell.
    pub size: u64,
    /// How many cells.
    pub count: u64,
    /// The first element of the first of them.
    pub start: u64,
    /// The number of that cell.
    pub first: u64,
}

/// The cells along one axis. The last may overhang the array.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Axis {
    runs: Vec<Run>,
}

impl Axis {
    /// Cells of `size` that cover `length`.
    pub fn regular(length: u64, size: u64) -> Self {
        let size = size.max(1);
        Self { runs: vec![Run { size, count: length.div_ceil(size), start: 0, first: 0 }] }
    }

    /// Appends `count` cells of `size`.
    pub fn push(&mut self, size: u64, count: u64) {
        let (start, first) = (self.end(), self.len());
        match self.runs.last_mut() {
            _ if size == 0 || count == 0 => {}
            Some(last) if last.size == size => last.count = last.count.saturating_add(count),
            _ => self.runs.push(Run { size, count, start, first }),
        }
    }

    /// The runs of equal cells.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The number of cells.
    pub fn len(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.first.saturating_add(run.count))
    }

    /// Whether there is no cell.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The element after the last cell.
    pub fn end(&self) -> u64 {
        self.runs
            .last()
            .map_or(0, |run| run.start.saturating_add(run.size.saturating_mul(run.count)))
    }

    /// The size of the largest cell.
    pub fn largest(&self) -> u64 {
        self.runs.iter().map(|run| run.size).max().unwrap_or(1)
    }

    /// The cell that holds `element`.
    pub(crate) fn cell_at(&self, element: u64) -> u64 {
        self.run_where(|run| run.start <= element).map_or(0, |run| {
            run.first.saturating_add(
                element.saturating_sub(run.start).checked_div(run.size).unwrap_or(0),
            )
        })
    }

    /// The run that `cell` is in.
    pub fn run_of(&self, cell: u64) -> Option<Run> {
        self.run_where(|run| run.first <= cell).copied()
    }

    /// The elements of `cell`, overhang included.
    pub fn span(&self, cell: u64) -> Span {
        self.run_of(cell).map_or(Span::new(0, 0), |run| {
            Span::new(
                run.start.saturating_add(cell.saturating_sub(run.first).saturating_mul(run.size)),
                run.size,
            )
        })
    }

    /// The cells that hold part of `elements`, which is not empty.
    pub(crate) fn cells_over(&self, elements: &Range<u64>) -> Range<u64> {
        self.cell_at(elements.start)..self.cell_at(elements.end.saturating_sub(1)).saturating_add(1)
    }

    /// The cell at `start`, if it is the first of `count` cells of `size`.
    pub fn aligned(&self, start: u64, size: u64, count: u64) -> Option<u64> {
        let run = self.run_where(|run| run.start <= start)?;
        let cell = self.cell_at(start);
        let within = cell.checked_add(count)? <= run.first.saturating_add(run.count);
        (run.size == size && within && self.span(cell).start == start).then_some(cell)
    }

    fn run_where(&self, not_after: impl Fn(&Run) -> bool) -> Option<&Run> {
        self.runs.get(self.runs.partition_point(not_after).checked_sub(1)?)
    }
}

/// The cells of an array: the product of its axes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid {
    /// One for each axis of the array.
    pub axes: Vec<Axis>,
}

impl Grid {
    /// Cells of `cell_shape` that cover `shape`.
    pub fn regular(shape: &[u64], cell_shape: &[u64]) -> Self {
        Self {
            axes: shape
                .iter()
                .zip(cell_shape)
                .map(|(length, size)| Axis::regular(*length, *size))
                .collect(),
        }
    }

    /// Whether every cell has the same shape.
    pub fn is_regular(&self) -> bool {
        self.axes.iter().all(|axis| axis.runs.len() <= 1)
    }

    /// The cells along each axis.
    pub fn counts(&self) -> Vec<u64> {
        self.axes.iter().map(Axis::len).collect()
    }

    /// The shape of the largest cell, which in a regular grid is that of all.
    pub fn cell_shape(&self) -> Vec<u64> {
        self.axes.iter().map(Axis::largest).collect()
    }

    /// The elements of the cell at `position`, overhang included.
    pub fn cell(&self, position: &[u64]) -> Vec<Span> {
        self.axes.iter().zip(position).map(|(axis, cell)| axis.span(*cell)).collect()
    }
}
