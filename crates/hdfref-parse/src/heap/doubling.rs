//! The doubling table that lays out a fractal heap's managed space.
//!
//! HDF5 format specification, III.G.

use hdfref_core::{Error, Result};

use crate::address::{exact_log2, overflow};

/// Rows of equal blocks, in which each row after the second has blocks twice as large.
#[derive(Clone, Copy, Debug)]
pub(super) struct DoublingTable {
    width_bits: u32,
    start_bits: u32,
    /// Rows whose blocks hold objects. Later rows hold tables of their own.
    pub(super) direct_rows: u32,
}

/// The block of a table that holds some offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cell {
    /// Its number, counted along the rows.
    pub(super) entry: u64,
    /// The offset of its first byte.
    pub(super) start: u64,
    pub(super) size: u64,
    /// For a nested table, its rows: always fewer than come before this cell.
    pub(super) rows: Option<u32>,
}

impl DoublingTable {
    pub(super) fn new(width: u16, start_size: u64, largest_direct: u64) -> Result<Self> {
        let width_bits = exact_log2("its width", width.into())?;
        let start_bits = exact_log2("its first block's size", start_size)?;
        let doublings =
            exact_log2("its largest block's size", largest_direct)?.checked_sub(start_bits);
        let doublings = doublings.ok_or_else(|| Error::corrupt("its blocks shrink"))?;
        Ok(Self { width_bits, start_bits, direct_rows: doublings.saturating_add(2) })
    }

    /// The number of blocks in `rows` rows.
    pub(super) fn entries(self, rows: u32) -> u64 {
        u64::from(rows) << self.width_bits
    }

    pub(super) fn start_size(self) -> u64 {
        1 << self.start_bits
    }

    pub(super) fn locate(self, offset: u64) -> Result<Cell> {
        let first_row_bits = self.start_bits.saturating_add(self.width_bits);
        let first_rows = offset.checked_shr(first_row_bits).unwrap_or_default();
        let row = first_rows.checked_ilog2().map_or(0, |bits| bits.saturating_add(1));
        let size_bits = self.start_bits.saturating_add(row.saturating_sub(1));
        let size = 1u64.checked_shl(size_bits).ok_or_else(overflow)?;
        let column = (offset >> size_bits) & !(u64::MAX << self.width_bits);
        Ok(Cell {
            entry: self.entries(row) | column,
            start: offset >> size_bits << size_bits,
            size,
            rows: (row >= self.direct_rows).then(|| row.saturating_sub(self.width_bits)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::DoublingTable;

    #[test]
    fn cells_tile_the_space_as_a_running_sum_does() {
        let table = DoublingTable::new(4, 512, 2048).unwrap();
        let mut start = 0;
        for entry in 0..40u64 {
            let size = 512 << (entry / 4).saturating_sub(1);
            for offset in [start, start + size - 1] {
                let cell = table.locate(offset).unwrap();
                assert_eq!((cell.entry, cell.start, cell.size), (entry, start, size));
                assert_eq!(cell.rows.is_some(), size > 2048);
                assert!(cell.rows.is_none_or(|rows| (4 * 512) << (rows - 1) == size));
            }
            start += size;
        }
    }
}
