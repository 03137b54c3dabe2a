//! Works out which input gives each cell of a variable, and moves the pieces there.

use std::collections::HashMap;
use std::ops::Range;

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_model::{Piece, Values};

use crate::layout::{Cells, Run};
use crate::table::Part;

/// Pieces that may stand in for the holes of one variable.
const MOST_HOLES: usize = 1 << 20;

/// The joined dimensions of one variable.
#[derive(Clone, Copy)]
pub(super) struct Joints<'a> {
    /// Where each stands among its dimensions.
    pub(super) positions: &'a [usize],
    pub(super) cells: Cells<'a>,
}

/// Which parts cover which cells.
pub(super) struct Claims {
    /// A cell and the index of a part, by cell. Of several for one cell, the first owns it.
    claims: Vec<(u64, usize)>,
    count: u64,
}

impl Claims {
    /// Of parts that cover the same cell, the one with the lowest `priority` owns it.
    pub(super) fn new(cells: Cells<'_>, parts: &[Part], priority: impl Fn(usize) -> usize) -> Self {
        let mut claims = Vec::with_capacity(parts.len());
        for (index, part) in parts.iter().enumerate() {
            cells.visit(part.input, &mut |cell| claims.push((cell, index)));
        }
        claims.sort_unstable_by_key(|(cell, index)| (*cell, priority(parts[*index].input)));
        Self { claims, count: cells.count() }
    }

    fn by_cell(&self) -> impl Iterator<Item = &[(u64, usize)]> {
        self.claims.chunk_by(|a, b| a.0 == b.0)
    }

    /// The claims on each cell that has several.
    pub(super) fn contests(&self) -> impl Iterator<Item = &[(u64, usize)]> {
        self.by_cell().filter(|claims| claims.len() > 1)
    }

    /// The runs of cells that no part covers.
    pub(super) fn holes(&self) -> Vec<Range<u64>> {
        let mut next = 0;
        let covered = self.by_cell().map(|claims| claims[0].0).chain([self.count]);
        let gaps = covered.map(|cell| std::mem::replace(&mut next, cell.saturating_add(1))..cell);
        gaps.filter(|gap| !gap.is_empty()).collect()
    }

    /// Drops the parts that own no cell. Gives the cells of each input that owns only some of its.
    pub(super) fn settle(self, parts: &mut Vec<Part>) -> HashMap<usize, Vec<u64>> {
        let (mut owns, mut loses) = (vec![false; parts.len()], vec![false; parts.len()]);
        for claims in self.by_cell() {
            owns[claims[0].1] = true;
            claims[1..].iter().for_each(|(_, index)| loses[*index] = true);
        }
        let mut trimmed: HashMap<usize, Vec<u64>> = HashMap::new();
        for (cell, index) in self.by_cell().map(|claims| claims[0]).filter(|(_, i)| loses[*i]) {
            trimmed.entry(parts[index].input).or_default().push(cell);
        }
        // Without any cell, one part stays to give the empty variable its type.
        owns[0] |= self.claims.is_empty();
        let mut owns = owns.into_iter();
        parts.retain(|_| owns.next().unwrap_or(true));
        trimmed
    }
}

impl Joints<'_> {
    /// Adds the pieces of `part` to `out`, in their places: all of it, or only the `owned` cells.
    pub(super) fn place(
        self,
        part: Part,
        owned: Option<&Vec<u64>>,
        out: &mut Vec<Piece>,
    ) -> Result<()> {
        let (axes, Part { input, array }) = (self.cells.0, part);
        if owned.is_none() && axes.iter().all(|axis| axis.keeps_whole(input)) {
            for mut piece in array.pieces {
                for (position, axis) in self.positions.iter().zip(axes) {
                    piece.origin[*position] += axis.layout.runs[input][0].to;
                }
                out.push(piece);
            }
            return Ok(());
        }
        let whole = || vec![axes.iter().map(|axis| axis.layout.runs_by_origin(input)).collect()];
        for block in owned.map_or_else(whole, |cells| self.blocks(input, cells)) {
            array.pieces.iter().try_for_each(|piece| cut(piece, self.positions, &block, out))?;
        }
        Ok(())
    }

    /// `cells` as blocks: runs for each axis, all of whose combinations are among the cells.
    fn blocks(self, input: usize, cells: &[u64]) -> Vec<Vec<Vec<Run>>> {
        let row = self.row_length();
        let block = |cells: &[u64]| {
            let mut block: Vec<Vec<Run>> = vec![Vec::new(); self.positions.len()];
            for runs in cells.iter().filter_map(|cell| self.cells.runs(input, *cell)) {
                for (known, run) in block.iter_mut().zip(runs) {
                    if known.last() != Some(&run) {
                        Run::append(known, run);
                    }
                }
            }
            block.iter_mut().for_each(|runs| runs.sort_unstable_by_key(|run| run.from));
            block
        };
        cells.chunk_by(|a, b| a / row == b / row).map(block).collect()
    }

    /// Adds pieces of `fill` to `out` that cover `holes` in an array of `shape`.
    pub(super) fn fill(
        self,
        holes: Vec<Range<u64>>,
        shape: &[u64],
        fill: &Values,
        out: &mut Vec<Piece>,
    ) -> Result<()> {
        let (row, most) = (self.row_length(), out.len() + MOST_HOLES);
        for mut hole in holes {
            while !hole.is_empty() {
                if out.len() == most {
                    let error =
                        Error::new(ErrorKind::Limit, format!("it has over {MOST_HOLES} holes"));
                    return Err(error.with_remedy("join along fewer dimensions"));
                }
                let end = hole.end.min((hole.start / row + 1) * row);
                let corners =
                    self.cells.segments(hole.start).into_iter().zip(self.cells.segments(end - 1));
                let (mut origin, mut shape) = (vec![0; shape.len()], shape.to_vec());
                for ((first, last), (at, axis)) in
                    corners.zip(self.positions.iter().zip(self.cells.0))
                {
                    origin[*at] = axis.layout.steps(first).start;
                    shape[*at] = axis.layout.steps(last).end - origin[*at];
                }
                out.push(Piece::filled(shape, fill.clone()).at(origin));
                hole.start = end;
            }
        }
        Ok(())
    }

    /// The cells along the last axis.
    fn row_length(self) -> u64 {
        self.cells.0.last().map_or(1, |axis| axis.layout.segment_count().max(1))
    }
}

/// Adds to `out` what `block` takes of `piece`, moved to where it goes.
fn cut(piece: &Piece, positions: &[usize], block: &[Vec<Run>], out: &mut Vec<Piece>) -> Result<()> {
    let ([axis, positions @ ..], [runs, block @ ..]) = (positions, block) else {
        out.push(piece.clone());
        return Ok(());
    };
    let (start, end) = (piece.origin[*axis], piece.origin[*axis] + piece.shape[*axis]);
    let first = runs.partition_point(|run| run.from + run.count <= start);
    for run in runs[first..].iter().take_while(|run| run.from < end) {
        let (low, high) = (run.from.max(start), end.min(run.from + run.count));
        let mut part = piece.slice(*axis, low - start..high - start)?;
        part.origin[*axis] = run.to + (low - run.from);
        cut(&part, positions, block, out)?;
    }
    Ok(())
}
