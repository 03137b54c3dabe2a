//! Works out which input gives each cell of a variable, and moves the pieces there.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_model::{Piece, Span, Values};

use crate::axes::Cells;
use crate::ids::InputId;
use crate::run::{Run, cut};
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

/// Which inputs cover which cells.
pub(super) struct Claims {
    /// By cell. Of several for one cell, the first owns it.
    claims: Vec<(u64, InputId)>,
    count: u64,
}

impl Claims {
    /// Of parts that cover the same cell, the one with the lowest `rank` owns it.
    pub(super) fn new<R: Ord>(
        cells: Cells<'_>,
        parts: &[Part],
        rank: impl Fn(InputId) -> R,
    ) -> Self {
        let mut claims = Vec::with_capacity(parts.len());
        for part in parts {
            cells.visit(part.input, &mut |cell| claims.push((cell, part.input)));
        }
        claims.sort_unstable_by_key(|(cell, input)| (*cell, rank(*input)));
        Self { claims, count: cells.count() }
    }

    /// Each cell that is covered, its owner, and the other claims on it.
    pub(super) fn by_cell(&self) -> impl Iterator<Item = (u64, InputId, &[(u64, InputId)])> {
        let cells = self.claims.chunk_by(|a, b| a.0 == b.0).filter_map(<[_]>::split_first);
        cells.map(|((cell, owner), rivals)| (*cell, *owner, rivals))
    }

    /// The runs of cells that no part covers.
    pub(super) fn holes(&self) -> Vec<Range<u64>> {
        let mut next = 0;
        let covered = self.by_cell().map(|(cell, ..)| cell).chain([self.count]);
        let gaps = covered.map(|cell| std::mem::replace(&mut next, cell.saturating_add(1))..cell);
        gaps.filter(|gap| !gap.is_empty()).collect()
    }

    /// Drops the parts that own no cell. Gives the cells of each input that owns only some of its.
    pub(super) fn settle(self, parts: &mut Vec<Part>) -> HashMap<InputId, Vec<u64>> {
        let mut owners: Vec<InputId> = self.by_cell().map(|(_, owner, _)| owner).collect();
        // Without any cell, one part stays to give the empty variable its type.
        owners.extend(parts.first().filter(|_| self.claims.is_empty()).map(|part| part.input));
        owners.sort_unstable();
        parts.retain(|part| owners.binary_search(&part.input).is_ok());
        let rivals = self.by_cell().flat_map(|(.., rivals)| rivals).map(|(_, input)| *input);
        let losers: HashSet<InputId> =
            rivals.filter(|it| owners.binary_search(it).is_ok()).collect();
        let mut trimmed: HashMap<InputId, Vec<u64>> = HashMap::new();
        for (cell, owner, _) in self.by_cell().filter(|(_, owner, _)| losers.contains(owner)) {
            trimmed.entry(owner).or_default().push(cell);
        }
        trimmed
    }
}

impl Joints<'_> {
    /// Each of `along` with the item of `all` that stands for its joined dimension.
    pub(super) fn set<T, U>(
        self,
        all: &mut [T],
        along: impl IntoIterator<Item = U>,
        set: impl Fn(&mut T, U),
    ) {
        for (position, value) in self.positions.iter().zip(along) {
            if let Some(item) = all.get_mut(*position) {
                set(item, value);
            }
        }
    }

    /// The elements of `part` that lie in `cell`.
    pub(super) fn selection(self, part: &Part, cell: u64) -> Vec<Span> {
        let mut selection = Span::all(&part.array.shape);
        let runs = self.cells.runs(part.input, cell).unwrap_or_default();
        self.set(&mut selection, runs, |span, run| *span = Span::new(run.from, run.count));
        selection
    }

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
                let starts = axes.iter().map(|axis| axis.placement.start(input).unwrap_or(0));
                self.set(&mut piece.origin, starts, |at, start| *at = at.saturating_add(start));
                out.push(piece);
            }
            return Ok(());
        }
        let whole = || vec![axes.iter().map(|axis| axis.placement.runs_by_origin(input)).collect()];
        for block in owned.map_or_else(whole, |cells| self.blocks(input, cells)) {
            let block: Vec<_> = self.positions.iter().copied().zip(block).collect();
            array.pieces.iter().try_for_each(|piece| cut(piece, &block, out))?;
        }
        Ok(())
    }

    /// `cells` as blocks: runs for each axis, all of whose combinations are among the cells.
    fn blocks(self, input: InputId, cells: &[u64]) -> Vec<Vec<Vec<Run>>> {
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
        cells.chunk_by(|a, b| self.end_of_row(*a) == self.end_of_row(*b)).map(block).collect()
    }

    /// Adds pieces of `fill` to `out` that cover `holes` in an array of `shape`.
    pub(super) fn fill(
        self,
        holes: Vec<Range<u64>>,
        shape: &[u64],
        fill: &Values,
        out: &mut Vec<Piece>,
    ) -> Result<()> {
        let most = out.len().saturating_add(MOST_HOLES);
        for mut hole in holes {
            while !hole.is_empty() {
                if out.len() == most {
                    let error =
                        Error::new(ErrorKind::Limit, format!("it has over {MOST_HOLES} holes"));
                    return Err(error.with_remedy("join along fewer dimensions"));
                }
                let end = hole.end.min(self.end_of_row(hole.start));
                let [first, last] =
                    [hole.start, end.saturating_sub(1)].map(|it| self.cells.steps(it));
                let (mut origin, mut shape) = (vec![0; shape.len()], shape.to_vec());
                self.set(&mut origin, &first, |at, first| *at = first.start);
                self.set(&mut shape, first.iter().zip(last), |length, (first, last)| {
                    *length = last.end.abs_diff(first.start);
                });
                out.push(Piece::filled(shape, fill.clone()).at(origin));
                hole.start = end;
            }
        }
        Ok(())
    }

    /// The cell after those that lie in a row with `cell`, along the last axis.
    fn end_of_row(self, cell: u64) -> u64 {
        let row = self.cells.0.last().map_or(1, |axis| axis.placement.segment_count());
        cell.saturating_add(1).checked_next_multiple_of(row).unwrap_or(u64::MAX)
    }
}
